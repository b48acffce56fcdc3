//! Writing the comment of what is selected, and editing a PDF's own annotations.

use super::Editor;
use super::actions::Action;
use crate::board::{AnnotationRef, Transaction, UndoStep, ops};
use crate::document::{Comment, Item, Object, StepId, normalize_text};

#[derive(Clone, Debug, PartialEq)]
pub enum CommentEdit {
    /// It replaces the comment's text.
    Text(String),
    /// It replaces the user's own reply if that is the last, and is otherwise added. An empty one is removed.
    Reply(String),
}

impl Editor {
    /// Turns a PDF's annotations into items, in an undo step that the edit which follows will join. Those that
    /// were selected still are. Returns whether it could be done.
    pub(super) fn convert_annotations(&mut self, annotations: &[AnnotationRef], step: StepId) -> bool {
        let were_selected = self.selection.annotations.iter().any(|selected| annotations.contains(selected));
        let keys = self.commit(
            ops::convert_annotations(&self.board, annotations)
                .map(|converted| converted.in_step(UndoStep::Id(step))),
        );
        if keys.is_empty() {
            return false;
        }
        self.queue.open_step = Some(step);
        if were_selected {
            self.select(self.selection.keys.iter().chain(&keys).copied().collect());
        }
        true
    }

    /// Returns whether the selection is all items now.
    pub(super) fn convert_selection(&mut self) -> bool {
        self.selection.annotations.is_empty()
            || self.convert_annotations(&self.selection.annotations.clone(), StepId::next())
    }

    /// All that is typed into one comment is one undo step.
    pub(super) fn edit_comment(&mut self, edit: &CommentEdit) {
        let earlier = self.selection.comment_step;
        let Some((key, old)) = self.convert_selection().then(|| self.selection.commented.clone()).flatten()
        else {
            return;
        };
        let mut comment = old.comment.as_deref().cloned().unwrap_or_default();
        match edit {
            CommentEdit::Text(text) => {
                comment = Comment {
                    author: comment.author,
                    replies: comment.replies,
                    ..Comment::new(normalize_text(text))
                }
            }
            CommentEdit::Reply(text) => {
                comment.replies.pop_if(|last| last.author.is_none());
                comment
                    .replies
                    .extend(Some(Comment::new(normalize_text(text))).filter(|new| !new.is_empty()));
            }
        }
        let step = earlier.or(self.queue.open_step).unwrap_or_else(StepId::next);
        let object = Object { comment: Some(comment.into()), ..Object::clone(&old) }.checked();
        let transaction = object
            .map(|new| Transaction::replace(vec![key], vec![Item::Object(new)]).in_step(UndoStep::Id(step)));
        let keys = self.commit(transaction.map_err(Into::into));
        if !keys.is_empty() {
            self.select(
                self.selection.keys.iter().filter(|&&other| other != key).chain(&keys).copied().collect(),
            );
            self.selection.comment_step = Some(step);
            self.perform(Action::ShowComment);
        }
    }
}
