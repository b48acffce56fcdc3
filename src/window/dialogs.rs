//! The desktop's file dialogs, each waited for on a thread so that the board stays alive.

use std::path::{Path, PathBuf};

use rfd::AsyncFileDialog;
use winit::event_loop::EventLoopProxy;

use super::Message;
use crate::formats::IMPORTED_EXTENSIONS;

pub(super) enum Choice {
    Nothing,
    Files(Vec<PathBuf>),
    Name(PathBuf),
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

    pub fn import(&mut self) {
        // Linux matches patterns by case.
        let extensions: Vec<_> =
            IMPORTED_EXTENSIONS.iter().flat_map(|lower| [lower.to_string(), lower.to_uppercase()]).collect();
        let dialog = AsyncFileDialog::new().set_title("Import").add_filter("PDF and JSON Lines", &extensions);
        self.wait_for(async move {
            Some(Choice::Files(dialog.pick_files().await?.iter().map(PathBuf::from).collect()))
        });
    }

    /// Starts in the folder of the board that is open.
    pub fn open_board(&mut self, current: &Path) {
        // zenity takes a folder without a closing slash for a file's name.
        let folder = std::path::absolute(current).ok().and_then(|board| Some(board.parent()?.join("")));
        let dialog = folder.into_iter().fold(boards("Open a board"), AsyncFileDialog::set_directory);
        self.wait_for(async move { Some(Choice::Files(vec![dialog.pick_file().await?.into()])) });
    }

    pub fn name_board(&mut self) {
        let dialog = boards("Name the board").set_file_name("Board.quad");
        self.wait_for(async move { Some(Choice::Name(with_extension(dialog.save_file().await?.into()))) });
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

fn boards(title: &str) -> AsyncFileDialog {
    AsyncFileDialog::new().set_title(title).add_filter("quadrille boards", &["quad"])
}

/// The dialog asked before replacing only the name as it was typed, so no other may be replaced.
fn with_extension(typed: PathBuf) -> PathBuf {
    if crate::store::is_board_name(&typed) {
        return typed;
    }
    let numbered =
        (2..).map(|number| typed.with_file_name(format!("{} {number}.quad", crate::files::name(&typed))));
    [typed.with_added_extension("quad")]
        .into_iter()
        .chain(numbered)
        .find(|path| !path.exists())
        .expect("the numbers do not run out")
}
