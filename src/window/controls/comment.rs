//! The comment on what is selected, with its replies.

use egui::{Align2, Key, TextEdit, Ui, vec2};

use super::context::UiContext;
use super::request::Request;
use super::style::{PAST_BAR, Palette, panel, scrolling};
use crate::document::Comment;
use crate::editor::{CommentEdit, Input};

const WIDTH: f32 = 220.0;
const LONGEST_QUOTE: usize = 160;

/// What is in the two fields.
#[derive(Default)]
pub(super) struct CommentCard {
    text: String,
    reply: String,
}

/// Returns who said it and when, as far as that is known.
pub(super) fn signature(comment: &Comment) -> String {
    let name = comment.named_author().or(comment.author.is_none().then_some("You")).map(String::from);
    Vec::from_iter(name.into_iter().chain(comment.date.map(super::style::date))).join(", ")
}

impl CommentCard {
    /// It keeps `inset` from the window's right edge.
    pub fn show(&mut self, cx: &mut UiContext<'_>, inset: f32) {
        let Some(subject) =
            cx.shown.subject.as_ref().filter(|subject| subject.is_shown && !cx.shown.is_presenting)
        else {
            return *self = Self::default();
        };
        let (comment, [text_id, reply_id]) =
            (&subject.comment, ["comment field", "reply field"].map(egui::Id::unique));
        let is_writable = !cx.shown.is_read_only;
        // What someone else has marked or said is answered, and not changed.
        let own_name = cx.session.editor.preferences.author.as_deref();
        let is_own = comment.named_author().is_none_or(|name| Some(name) == own_name);
        let own_reply = comment.replies.last().filter(|reply| reply.author.is_none() && is_writable);
        let earlier = &comment.replies[..comment.replies.len() - usize::from(own_reply.is_some())];
        let focused = cx.context.memory(|memory| memory.focused());
        if focused != Some(text_id) {
            self.text.clone_from(&comment.text);
        }
        if focused != Some(reply_id) {
            self.reply = own_reply.map(|reply| reply.text.clone()).unwrap_or_default();
        }
        panel(cx.context, "comment", (Align2::RIGHT_TOP, vec2(-inset, PAST_BAR)), WIDTH, |ui| {
            let palette = Palette::of(ui);
            scrolling(ui, 2.0 * PAST_BAR + 40.0).show(ui, |ui| {
                if !subject.quote.is_empty() {
                    let more = if subject.quote.chars().count() > LONGEST_QUOTE { "…" } else { "" };
                    cx.paragraph(
                        ui,
                        &format!("“{:.LONGEST_QUOTE$}{more}”", subject.quote),
                        12.5,
                        palette.faint,
                    );
                    ui.add_space(4.0);
                }
                if !comment.is_empty() || !is_own {
                    cx.paragraph(ui, &signature(comment), 12.0, palette.faint);
                }
                if is_own && is_writable {
                    if field(cx, ui, &mut self.text, text_id, "Add a comment").changed() {
                        cx.requests
                            .push(Request::Input(Input::Comment(CommentEdit::Text(self.text.clone()))));
                    }
                } else if !comment.text.is_empty() {
                    cx.paragraph(ui, &comment.text, 13.0, palette.text);
                }
                for reply in earlier {
                    ui.separator();
                    cx.paragraph(ui, &signature(reply), 12.0, palette.faint);
                    cx.paragraph(ui, &reply.text, 13.0, palette.text);
                }
                let came_with_pdf = comment.author.is_some() && !comment.is_empty();
                if is_writable && (!is_own || came_with_pdf || !comment.replies.is_empty()) {
                    ui.add_space(4.0);
                    if field(cx, ui, &mut self.reply, reply_id, "Reply").changed() {
                        cx.requests
                            .push(Request::Input(Input::Comment(CommentEdit::Reply(self.reply.clone()))));
                    }
                }
            });
        });
        // There may have been no field to take the keyboard.
        *cx.wants_focus &= is_writable;
    }
}

fn field(cx: &mut UiContext<'_>, ui: &mut Ui, text: &mut String, id: egui::Id, name: &str) -> egui::Response {
    let is_early = cx.take_early_text(ui, text);
    let field = TextEdit::multiline(text)
        .id(id)
        .hint_text(name)
        .desired_rows(2)
        .desired_width(f32::INFINITY)
        .margin(vec2(8.0, 6.0));
    let mut response = ui.add(field);
    cx.name_field(ui, &response, text, name);
    if is_early {
        response.mark_changed();
    }
    if response.has_focus() && ui.input(|input| input.modifiers.command && input.key_pressed(Key::Enter)) {
        response.surrender_focus();
    }
    response
}
