//! What a session tells the user.

use std::path::PathBuf;

use crate::store::Drafts;

const MOST_NOTICES: usize = 4;
const MOST_WARNINGS: usize = 8;

#[derive(Clone, Copy, PartialEq)]
pub enum Severity {
    /// It goes when the next gesture begins. The others stay until they are dismissed.
    Passing,
    Lasting,
    Error,
}

#[derive(Clone, PartialEq)]
pub struct Notice {
    pub text: String,
    pub severity: Severity,
    pub topic: Topic,
}

/// The topic lets the session take a notice back once it no longer holds.
#[derive(Clone, PartialEq)]
pub enum Topic {
    Other,
    Offer(Offer),
    UnfinishedImport,
    Upgrade,
    /// These four warn against leaving the board.
    Unsaved,
    NoCopy,
    Busy,
    LockedPages(i64),
}

/// A notice may offer to do one of these.
#[derive(Clone, Debug, PartialEq)]
pub enum Offer {
    /// Move the notes from the board's PDF of this name to the file as it is now.
    CarryOver { old: String, revised: PathBuf },
    /// Open another board, which has notes on this PDF.
    Open { board: PathBuf, pdf: String },
    /// Merge this other copy of the board.
    Merge(PathBuf),
}

#[derive(Default)]
pub struct Notices {
    pub shown: Vec<Notice>,
}

impl Notices {
    pub fn show(&mut self, text: String, severity: Severity) {
        self.show_on(Topic::Other, text, severity);
    }

    /// Errors are the last to make room for newer notices.
    pub(super) fn show_on(&mut self, topic: Topic, text: String, severity: Severity) {
        self.shown.retain(|notice| notice.text != text);
        if self.shown.len() == MOST_NOTICES {
            self.shown
                .remove(self.shown.iter().position(|notice| notice.severity != Severity::Error).unwrap_or(0));
        }
        self.shown.push(Notice { text, severity, topic });
    }

    pub fn fail(&mut self, error: &anyhow::Error) {
        self.show(format!("{error:#}"), Severity::Error);
    }

    pub fn offer(&mut self, offer: Offer, drafts: &Drafts) {
        let text = match &offer {
            Offer::CarryOver { revised, .. } => {
                let notes = "These are your notes on the earlier version.";
                format!("{} has changed since you wrote on it. {notes}", crate::files::name(revised))
            }
            Offer::Merge(copy) => format!(
                "{} is another copy of this board. Its changes can be merged in.",
                crate::files::name(copy)
            ),
            Offer::Open { board, pdf } => format!("You have notes on {pdf} in {}.", drafts.title(board)),
        };
        self.show_on(Topic::Offer(offer), text, Severity::Lasting);
    }

    /// Shows an import's or an export's warnings as one notice.
    pub fn warn(&mut self, mut warnings: Vec<String>) {
        if warnings.len() > MOST_WARNINGS {
            warnings
                .splice(MOST_WARNINGS.., [format!("and {} more like these", warnings.len() - MOST_WARNINGS)]);
        }
        if !warnings.is_empty() {
            self.show(warnings.join("\n"), Severity::Lasting);
        }
    }

    /// Shows a warning that a second try overrides. Returns whether it was showing already.
    pub(super) fn confirm(&mut self, topic: Topic, text: &str) -> bool {
        let was_shown = self.shown.iter().any(|notice| notice.topic == topic);
        self.show_on(topic, text.into(), Severity::Error);
        was_shown
    }

    pub(super) fn withdraw(&mut self, topic: Topic) {
        self.shown.retain(|notice| notice.topic != topic);
    }

    pub(super) fn error_count(&self) -> usize {
        self.shown.iter().filter(|notice| notice.severity == Severity::Error).count()
    }
}
