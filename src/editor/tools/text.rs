//! Starting a text or a sticky note, or going back into one.

use super::{Cursor, Outcome, Phase, PointerEvent, Timing, ToolContext, ToolGroup, ToolInfo, ToolState};
use crate::document::{Object, ObjectKind};
use crate::editor::{StyleKind, actions::Action};
use crate::geometry::{Color, Placement, WorldRect, WorldSize};
use crate::render::OverlayShape;

/// A new note has sides of this many of the tools' units.
const NOTE_SIDE: f64 = 200.0;

pub(super) const TEXT: ToolInfo = ToolInfo {
    name: ("text", "Text", "T"),
    icon: "M5.5 7.5V5h13v2.5M12 5v14M9.3 19h5.4",
    group: ToolGroup::Other,
    style: StyleKind::Text,
    cursor: Cursor::Text,
    timing: Timing::Independent,
    start: || Box::new(TextTool::Placing(StyleKind::Text, None)),
};

pub(super) const NOTE: ToolInfo = ToolInfo {
    name: ("note", "Sticky note", "N"),
    icon: "M14 19.5H6A1.5 1.5 0 0 1 4.5 18V6A1.5 1.5 0 0 1 6 4.5h12A1.5 1.5 0 0 1 19.5 6v8zM14 19.5V14h5.5",
    style: StyleKind::Note,
    cursor: Cursor::Crosshair,
    start: || Box::new(TextTool::Placing(StyleKind::Note, None)),
    ..TEXT
};

pub enum TextTool {
    /// A drag marks out the box, and a click gives the usual size.
    Placing(StyleKind, Option<WorldRect>),
    /// A press in the text that is being typed starts here, whichever tool is chosen.
    MovingCaret,
    Done,
}

impl ToolState for TextTool {
    fn handle(&mut self, cx: &mut ToolContext<'_>, event: PointerEvent) -> Outcome {
        Ok(match (&mut *self, event.phase) {
            (&mut Self::Placing(style, _), Phase::Press) => {
                let is_note = style == StyleKind::Note;
                if let Some(key) = cx.board.text_at(event.now.at, is_note) {
                    *self = Self::MovingCaret;
                    let caret = Action::MoveCaret(PointerEvent { is_double: false, ..event });
                    return Ok(vec![Action::EditText(key), caret]);
                }
                // The click that ends one note does not start another.
                if cx.is_typing && is_note {
                    *self = Self::Done;
                }
                vec![Action::Deselect]
            }
            (Self::Placing(_, area), Phase::Move) => {
                *area = event.has_moved.then(|| event.rect());
                Vec::new()
            }
            (&mut Self::Placing(style, area), Phase::Release) => {
                let area = area.unwrap_or(WorldRect::new(event.start.at, event.start.at));
                vec![Action::StartText(new_text(cx, style, area, event.now.pixel).into())]
            }
            (Self::MovingCaret, Phase::Press) => vec![Action::MoveCaret(event)],
            (Self::MovingCaret, Phase::Move) if event.has_moved => vec![Action::MoveCaret(event)],
            (Self::MovingCaret | Self::Done, _) => Vec::new(),
        })
    }

    fn guides(&self) -> Vec<OverlayShape> {
        if let Self::Placing(_, Some(area)) = self { OverlayShape::marquee(*area) } else { Vec::new() }
    }

    fn cursor(&self) -> Option<Cursor> {
        matches!(self, Self::MovingCaret).then_some(Cursor::Text)
    }
}

/// Returns an empty text or note in `rect`, or of the usual size if that is hardly more than a point.
pub fn new_text(cx: &ToolContext<'_>, kind: StyleKind, rect: WorldRect, pixel: f64) -> Object {
    let (style, is_note) = (cx.settings.style(kind, pixel), kind == StyleKind::Note);
    let color = match cx.settings.text_color {
        _ if is_note && style.fill.is_dark() => Color::WHITE,
        _ if is_note => Color::INK,
        color => crate::editor::ground::visible_ink(&cx.board, rect.min, color),
    };
    let text = cx.settings.text(pixel, color);
    let at = |centre, side| Placement { centre, size: WorldSize::splat(side), angle: 0.0 };
    let (kind, place) = match (is_note, rect.width() < 24.0 * pixel) {
        (true, true) => (ObjectKind::Note, at(rect.min, NOTE_SIDE * crate::editor::tool_unit(pixel))),
        (true, false) => (ObjectKind::Note, Placement::upright(rect)),
        // The pointer is at the middle of the first line.
        (false, true) => {
            (ObjectKind::Text { wraps: false }, at(rect.min - euclid::vec2(0.0, text.size * 0.625), 0.0))
        }
        (false, false) => (ObjectKind::Text { wraps: true }, Placement::upright(rect)),
    };
    Object { text: Some(text), ..Object::new(cx.board.layer().next_z_key(), kind, place, style) }
}
