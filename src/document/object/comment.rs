//! What someone has said about a mark, and the replies to that.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Comment {
    pub text: String,
    /// It is `None` for the user's own, and empty for one from a PDF that names nobody.
    pub author: Option<String>,
    pub date: Option<Timestamp>,
    /// A reply has no replies of its own.
    pub replies: Vec<Comment>,
}

impl Comment {
    /// Returns what the user says now.
    pub fn new(text: String) -> Self {
        Self { text, date: Timestamp::from_second(Timestamp::now().as_second()).ok(), ..Self::default() }
    }

    /// Returns itself and then its replies.
    pub fn thread(&self) -> impl Iterator<Item = &Self> {
        [self].into_iter().chain(&self.replies)
    }

    /// Returns a thread that starts with an object's own text, and has this comment as its first reply. An
    /// annotation has only one text.
    pub fn under(mut self, own_text: &str) -> Self {
        let said = Self {
            text: std::mem::replace(&mut self.text, own_text.into()),
            replies: Vec::new(),
            ..self.clone()
        };
        self.replies.splice(..0, (!said.is_empty()).then_some(said));
        self
    }

    /// Undoes [`Self::under`].
    pub fn first_reply(mut self) -> Self {
        if self.replies.is_empty() {
            return Self { text: String::new(), ..self };
        }
        let first = self.replies.remove(0);
        Self { replies: self.replies, ..first }
    }

    /// An empty comment only dates its mark.
    pub fn is_empty(&self) -> bool {
        self.text.trim().is_empty() && self.replies.is_empty()
    }

    pub fn named_author(&self) -> Option<&str> {
        self.author.as_deref().filter(|name| !name.is_empty())
    }
}
