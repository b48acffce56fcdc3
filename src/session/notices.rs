//! What a session tells the user.

use std::path::PathBuf;

use super::{Job, Session};

const MOST_NOTICES: usize = 4;
const MOST_WARNINGS: usize = 8;

#[derive(Clone, Copy, PartialEq)]
pub enum Severity {
    /// Goes when the next gesture begins. The others stay until they are dismissed.
    Passing,
    Lasting,
    Error,
}

#[derive(Clone, PartialEq)]
pub struct Notice {
    pub text: String,
    pub tone: Severity,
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
    pub fn say(&mut self, text: String, tone: Severity) {
        self.notices.retain(|notice| notice.text != text);
        if self.notices.len() == MOST_NOTICES {
            self.notices
                .remove(self.notices.iter().position(|notice| notice.tone != Severity::Error).unwrap_or(0));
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
        self.say(text, Severity::Lasting);
        self.notices.last_mut().expect("it was just said").offer = Some(offer);
    }

    /// Accepts [`Offer::CarryOver`].
    pub fn carry_over(&mut self, old: &str, revised: PathBuf) {
        let pdf =
            self.editor.layer().pages().find_map(|(_, page)| page.pdf().filter(|pdf| pdf.file.name == old));
        match pdf.map(|pdf| pdf.file.id) {
            Some(pdf) => self.start(Job::Replace(pdf, revised)),
            None => self.say(format!("{old} is no longer on the board."), Severity::Passing),
        }
    }

    pub fn fail(&mut self, error: &anyhow::Error) {
        self.say(format!("{error:#}"), Severity::Error);
    }

    /// As one notice.
    pub fn warning(&mut self, warnings: &[String]) {
        let more = (warnings.len() > MOST_WARNINGS)
            .then(|| format!("and {} more like these", warnings.len() - MOST_WARNINGS));
        if !warnings.is_empty() {
            self.say(
                warnings.iter().take(MOST_WARNINGS).cloned().chain(more).collect::<Vec<_>>().join("\n"),
                Severity::Lasting,
            );
        }
    }

    pub(super) fn drop_passing_notices(&mut self) {
        let is_in_gesture = self.editor.is_in_gesture();
        if !std::mem::replace(&mut self.was_in_gesture, is_in_gesture) && is_in_gesture {
            self.notices.retain(|notice| notice.tone != Severity::Passing);
        }
    }
}
