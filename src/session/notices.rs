//! What a session tells the user.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use crate::store::Drafts;

const MOST_NOTICES: usize = 4;
const MOST_WARNINGS: usize = 8;
const MOST_DETAILS: usize = 200;
/// A brief notice stays this long, and longer for each of its letters. Then it fades.
const LEAST_STAY: Duration = Duration::from_secs(3);
const STAY_A_LETTER: Duration = Duration::from_millis(40);
const FADE: Duration = Duration::from_millis(400);
const FADE_STEP: Duration = Duration::from_millis(40);

#[derive(Clone, Copy, PartialEq)]
pub enum Severity {
    /// It fades, or goes when the next gesture begins. The others stay until they are dismissed.
    Passing,
    Lasting,
    Error,
}

#[derive(Clone, PartialEq)]
pub struct Notice {
    pub text: String,
    pub severity: Severity,
    pub topic: Topic,
    /// These lines are shown on request.
    pub details: Vec<String>,
    pub opacity: f32,
    /// It is known once the notice has been shown.
    fades_at: Option<Instant>,
}

/// The topic lets the session take a notice back once it no longer holds.
#[derive(Clone, PartialEq)]
pub enum Topic {
    Other,
    Offer(Offer),
    UnfinishedImport,
    Upgrade,
    Sharing,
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
    /// Join a shared board, through the relay that its invitation names.
    Join(Box<crate::share::Invitation>),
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
        self.shown.push(Notice { text, severity, topic, details: Vec::new(), opacity: 1.0, fades_at: None });
    }

    /// Fades the brief notices that have been shown long enough. Returns when to call again.
    pub(super) fn expire(&mut self, now: Instant) -> Option<Instant> {
        let brief = self
            .shown
            .iter_mut()
            .filter(|notice| notice.severity == Severity::Passing && notice.topic == Topic::Other);
        let next = brief.map(|notice| {
            let start =
                *notice.fades_at.get_or_insert(now + LEAST_STAY + STAY_A_LETTER * notice.text.len() as u32);
            notice.opacity = 1.0 - now.saturating_duration_since(start).div_duration_f32(FADE);
            start.max(now) + FADE_STEP
        });
        let next = next.min();
        self.shown.retain(|notice| notice.opacity > 0.0);
        next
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
            Offer::Join(invitation) => invitation.relay_question().unwrap_or_default(),
            Offer::Open { board, pdf } => format!("You have notes on {pdf} in {}.", drafts.title(board)),
        };
        self.show_on(Topic::Offer(offer), text, Severity::Lasting);
    }

    /// Shows warnings as one notice.
    pub fn warn(&mut self, warnings: Vec<String>) {
        if !warnings.is_empty() {
            self.show(first_of(warnings, MOST_WARNINGS).join("\n"), Severity::Lasting);
        }
    }

    /// Shows an import's warnings as one line, which has them as its details.
    pub fn report_import(&mut self, warnings: Vec<String>) {
        if !warnings.is_empty() {
            self.show("Imported. Some things were changed or left out.".into(), Severity::Lasting);
            if let Some(notice) = self.shown.last_mut() {
                notice.details = first_of(warnings, MOST_DETAILS);
            }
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

fn first_of(mut lines: Vec<String>, most: usize) -> Vec<String> {
    if lines.len() > most {
        lines.splice(most.., [format!("and {} more like these", lines.len() - most)]);
    }
    lines
}
