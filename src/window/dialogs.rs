//! The desktop's file dialogs, each waited for on a thread so that the board stays alive.

use std::path::{Path, PathBuf};

use rfd::AsyncFileDialog;
use winit::event_loop::EventLoopProxy;

use super::Message;
use crate::formats::{Arrangement, Export, IMPORTED_EXTENSIONS, Source};
use crate::session::Job;

pub(super) enum Choice {
    Nothing,
    Board(PathBuf),
    Name(PathBuf),
    Merge(PathBuf),
    Models(PathBuf),
    Job(Box<Job>),
}

pub(super) struct Dialogs {
    proxy: EventLoopProxy<Message>,
    is_open: bool,
}

impl Dialogs {
    pub fn new(proxy: EventLoopProxy<Message>) -> Self {
        Self { proxy, is_open: false }
    }

    pub fn closed(&mut self, choice: Choice) -> Choice {
        self.is_open = false;
        choice
    }

    pub fn import(&mut self, arrangement: Arrangement) {
        let dialog = dialog("Import", "PDFs, notes and pictures", &IMPORTED_EXTENSIONS);
        self.wait_for(async move {
            let sources = dialog.pick_files().await?.iter().map(|file| Source::File(file.into())).collect();
            Some(Choice::Job(Job::Import(sources, arrangement).into()))
        });
    }

    pub fn revised_pdf(&mut self, old: u64) {
        let dialog = dialog("Choose the revised PDF", "PDF", &["pdf"]);
        self.wait_for(async move {
            Some(Choice::Job(Job::Replace(old, dialog.pick_file().await?.into()).into()))
        });
    }

    pub fn export(&mut self, export: Export, extension: &'static str, stem: &str) {
        let name = format!("{stem}.{extension}");
        let dialog = dialog("Export", &extension.to_uppercase(), &[extension]).set_file_name(name);
        self.wait_for(async move {
            let typed: PathBuf = dialog.save_file().await?.into();
            let is_complete =
                crate::formats::EXPORTED_EXTENSIONS.contains(&crate::files::extension(&typed).as_str());
            Some(Choice::Job(
                Job::Export(export, if is_complete { typed } else { with_extension(typed, extension) })
                    .into(),
            ))
        });
    }

    pub fn open_board(&mut self, current: &Path) {
        self.choose_board("Open a board", current, Choice::Board);
    }

    pub fn copy_to_merge(&mut self, current: &Path) {
        self.choose_board("Choose the copy to merge", current, Choice::Merge);
    }

    pub fn models_folder(&mut self) {
        let dialog = AsyncFileDialog::new().set_title("Choose the folder with the two PP-OCRv6 models");
        self.wait_for(async move { Some(Choice::Models(dialog.pick_folder().await?.into())) });
    }

    /// Starts in the folder of the board that is open.
    fn choose_board(&mut self, title: &str, current: &Path, choice: fn(PathBuf) -> Choice) {
        // zenity takes a folder without a closing slash for a file's name.
        let folder = std::path::absolute(current).ok().and_then(|board| Some(board.parent()?.join("")));
        let dialog =
            folder.into_iter().fold(dialog(title, BOARDS, &["quad"]), AsyncFileDialog::set_directory);
        self.wait_for(async move { Some(choice(dialog.pick_file().await?.into())) });
    }

    pub fn name_board(&mut self, stem: &str) {
        let dialog = dialog("Save as", BOARDS, &["quad"]).set_file_name(format!("{stem}.quad"));
        self.wait_for(
            async move { Some(Choice::Name(with_extension(dialog.save_file().await?.into(), "quad"))) },
        );
    }

    fn wait_for(&mut self, dialog: impl Future<Output = Option<Choice>> + Send + 'static) {
        if !std::mem::replace(&mut self.is_open, true) {
            let proxy = self.proxy.clone();
            std::thread::spawn(move || {
                drop(proxy.send_event(Message::Chosen(pollster::block_on(dialog).unwrap_or(Choice::Nothing))))
            });
        }
    }
}

const BOARDS: &str = "quadrille boards";

fn dialog(title: &str, kind: &str, extensions: &[&str]) -> AsyncFileDialog {
    // Linux matches patterns by case.
    let extensions: Vec<_> =
        extensions.iter().flat_map(|lower| [lower.to_string(), lower.to_uppercase()]).collect();
    AsyncFileDialog::new().set_title(title).add_filter(kind, &extensions)
}

/// The dialog asked before replacing only the name as it was typed, so no other may be replaced.
fn with_extension(typed: PathBuf, extension: &str) -> PathBuf {
    if crate::files::extension(&typed) == extension {
        return typed;
    }
    crate::files::unused_name(&typed, &crate::files::name(&typed), extension)
}
