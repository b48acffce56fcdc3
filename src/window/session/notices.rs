//! What a session tells the user.

use std::path::PathBuf;

use super::{Job, Session};

const MOST_NOTICES: usize = 4;
const MOST_REMARKS: usize = 8;

#[derive(Clone, Copy, PartialEq)]
pub enum Tone {
    /// Goes when the next gesture begins. The others stay until they are dismissed.
    Passing,
    Lasting,
    Error,
}

#[derive(Clone, PartialEq)]
pub struct Notice {
    pub text: String,
    pub tone: Tone,
    pub offer: Option<Offer>,
}

/// What a notice offers to do.
#[derive(Clone, Debug, PartialEq)]
pub enum Offer {
    /// Move the notes from the board's PDF of this name to the file as it is now.
    CarryOver { old: String, revised: PathBuf },
    /// Open another board, which has notes on this PDF.
    Open { board: PathBuf, pdf: String },
}

impl Session {
    /// Errors are the last to make room for newer notices.
    pub fn say(&mut self, text: String, tone: Tone) {
        self.notices.retain(|notice| notice.text != text);
        if self.notices.len() == MOST_NOTICES {
            self.notices
                .remove(self.notices.iter().position(|notice| notice.tone != Tone::Error).unwrap_or(0));
        }
        self.notices.push(Notice { text, tone, offer: None });
    }

    pub fn offer(&mut self, offer: Offer) {
        let text = match &offer {
            Offer::CarryOver { revised, .. } => {
                format!(
                    "{} has changed since you wrote on it. These are your notes on the earlier version.",
                    crate::files::name(revised)
                )
            }
            Offer::Open { board, pdf } => {
                format!("You have notes on {pdf} in {}.", self.host.drafts.title(board))
            }
        };
        self.say(text, Tone::Lasting);
        self.notices.last_mut().expect("it was just said").offer = Some(offer);
    }

    /// Accepts [`Offer::CarryOver`].
    pub fn carry_over(&mut self, old: &str, revised: PathBuf) {
        let pdf =
            self.editor.layer().pages().find_map(|(_, page)| page.pdf().filter(|pdf| pdf.file.name == old));
        match pdf.map(|pdf| pdf.file.id) {
            Some(pdf) => self.start(Job::Replace(pdf, revised)),
            None => self.say(format!("{old} is no longer on the board."), Tone::Passing),
        }
    }

    pub fn fail(&mut self, error: &anyhow::Error) {
        self.say(format!("{error:#}"), Tone::Error);
    }

    /// As one notice.
    pub fn remark(&mut self, remarks: &[String]) {
        let more = (remarks.len() > MOST_REMARKS)
            .then(|| format!("and {} more like these", remarks.len() - MOST_REMARKS));
        if !remarks.is_empty() {
            self.say(
                remarks.iter().take(MOST_REMARKS).cloned().chain(more).collect::<Vec<_>>().join("\n"),
                Tone::Lasting,
            );
        }
    }

    pub(super) fn drop_passing_notices(&mut self) {
        let is_in_gesture = self.editor.is_in_gesture();
        if !std::mem::replace(&mut self.was_in_gesture, is_in_gesture) && is_in_gesture {
            self.notices.retain(|notice| notice.tone != Tone::Passing);
        }
    }
}
