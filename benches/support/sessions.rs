//! What a session needs, without a desktop.

use std::sync::{Arc, Mutex};

use anyhow::Result;
use quadrille::formats::{Import, IoContext, Source};
use quadrille::pdf::PdfWorkers;
use quadrille::render::Assets;
use quadrille::session::{Clipboard, ClipboardData, Host};
use quadrille::store::{BoardFile, Drafts};

#[derive(Default)]
struct MemoryClipboard(Mutex<ClipboardData>);

impl Clipboard for MemoryClipboard {
    fn set(&self, data: ClipboardData) -> Result<()> {
        *self.0.lock().unwrap() = data;
        Ok(())
    }

    fn get(&self, _: bool) -> ClipboardData {
        self.0.lock().unwrap().clone()
    }
}

pub fn assets() -> Assets {
    Assets::new(PdfWorkers::new(env!("CARGO_BIN_EXE_quadrille").into()))
}

/// Its data folder is beside `board`, as a user's is when that is their home.
pub fn host(board: &std::path::Path, wake: impl Fn() + Send + Sync + 'static) -> Host {
    let drafts = Drafts::within(&board.with_file_name(".local/share/quadrille"));
    Host {
        assets: assets().into(),
        drafts,
        clipboard: Arc::new(MemoryClipboard::default()),
        wake: Arc::new(wake),
    }
}

pub fn import(file: &BoardFile, source: Source) -> Result<()> {
    let io =
        IoContext { assets: &assets(), ask: &|_, _| anyhow::bail!("no password is needed"), progress: &() };
    file.add(Import::new(&quadrille::board::Board::load(file)?, file.stager()?).run(&[source], io)?.items)
}
