//! Selecting by a click, a box or a lasso.

use super::text::new_text;
use super::{
    Cursor, Outcome, Phase, PointerEvent, Timing, ToolContext, ToolGroup, ToolInfo, ToolState, drag,
};
use crate::board::AnnotationRef;
use crate::board::pdf_text::{self, PdfTextSelection};
use crate::document::{AnnotationKind, ItemKey, StepId};
use crate::editor::StyleKind;
use crate::editor::actions::{Action, Combine};
use crate::editor::selection::{DragPreview, Handle};
use crate::geometry::{Lasso, Placement, WorldPoint, WorldRect};
use crate::render::OverlayShape;

/// A lasso need hold only this share of a stroke, since nobody draws one exactly.
const LASSO_SHARE: f64 = 0.6;

pub(super) const SELECT: ToolInfo = ToolInfo {
    name: ("select", "Select", "V"),
    icon: "M6 4l12.5 7.2-5.6 1.7-2.6 5.6zM13.2 13.4l4.3 5.1",
    group: ToolGroup::Pointer,
    style: StyleKind::None,
    cursor: Cursor::Arrow,
    timing: Timing::InOrder,
    start: || Box::new(Select::Idle { is_lasso: false }),
};

pub(super) const LASSO: ToolInfo = ToolInfo {
    name: ("lasso", "Lasso", "Q"),
    icon: "M7.6 14.6C5.4 13.6 4 12 4 10.2 4 7.2 7.6 4.8 12 4.8s8 2.4 8 5.4-3.6 5.4-8 5.4h-1M9.2 13.9a1.7 1.7 0 1 0 .01 0M9 17.4c0 1.6-1 2.6-2.6 2.8",
    cursor: Cursor::Crosshair,
    start: || Box::new(Select::Idle { is_lasso: true }),
    ..SELECT
};

enum Select {
    Idle {
        is_lasso: bool,
    },
    Marquee(Option<WorldRect>),
    Lasso(Vec<WorldPoint>),
    /// The release must not take away an item that this very press has added.
    Pressed {
        handle: Handle,
        cursor: Cursor,
        added: Option<ItemKey>,
    },
    Dragging(Box<dyn ToolState>, Cursor),
    PdfText(PdfTextSelection),
    Done,
}

impl ToolState for Select {
    fn handle(&mut self, cx: &mut ToolContext<'_>, event: PointerEvent) -> Outcome {
        match (&mut *self, event.phase) {
            (&mut Self::Idle { is_lasso }, _) => self.press(cx, event, is_lasso),
            (Self::Dragging(drag, _), _) => drag.handle(cx, event),
            (_, Phase::Release) => self.release(cx, event),
            (Self::Lasso(points), _) => {
                points.push(event.now.at);
                Ok(Vec::new())
            }
            _ if event.has_moved => self.drag(cx, event),
            _ => Ok(Vec::new()),
        }
    }

    fn preview(&self) -> Option<DragPreview> {
        match self {
            Self::Dragging(drag, _) => drag.preview(),
            _ => None,
        }
    }

    fn guides(&self) -> Vec<OverlayShape> {
        match self {
            Self::Marquee(Some(area)) => OverlayShape::marquee(*area),
            Self::Lasso(points) => OverlayShape::path(points),
            Self::Dragging(drag, _) => drag.guides(),
            _ => Vec::new(),
        }
    }

    fn cursor(&self) -> Option<Cursor> {
        match self {
            Self::Pressed { cursor, .. } | Self::Dragging(_, cursor) => Some(*cursor),
            Self::PdfText(_) => Some(Cursor::Text),
            _ => None,
        }
    }
}

impl Select {
    fn press(&mut self, cx: &mut ToolContext<'_>, event: PointerEvent, is_lasso: bool) -> Outcome {
        let now = event.now;
        // A highlight leaves the press to the text under it, and only a click selects it.
        let picked = cx.board.pick(now.at, now.pixel)?;
        let is_highlight = |key| cx.board.object(key).is_some_and(|object| object.kind.highlight().is_some());
        let picked = picked.filter(|&key| !cx.board.is_locked(key) && !is_highlight(key));
        // A second click on a handle that adds a shape adds another.
        let is_adding = matches!(cx.selection.handle_at(now.at, now.pixel), Some(Handle::Connect(..)));
        let is_lasso = is_lasso || (now.alt && picked.is_none());
        if event.is_double && !is_adding {
            let actions = double_click(cx, event, picked)?;
            *self = Self::Done;
            return Ok(actions);
        }
        let mut actions = Vec::new();
        let text = PdfTextSelection::at(&cx.board, now.at, false);
        let handle =
            cx.selection.handle_at(now.at, now.pixel).filter(|_| is_lasso || !cx.selection.is_highlight());
        let annotation = cx.board.pick_annotation(now.at, now.pixel).filter(|&annotation| {
            match cx.board.annotation(annotation).map(|(_, annotation)| &annotation.kind) {
                Some(AnnotationKind::Highlight { .. }) => false,
                // A stamp may cover much of its page.
                Some(AnnotationKind::Stamp(_)) => text.is_none(),
                _ => true,
            }
        });
        *self = match (handle, picked) {
            (_, Some(key))
                if now.command
                    && cx.board.layer().get(key).is_some_and(|item| item.tags().group != 0)
                    && !cx.selection.keys.contains(&key) =>
            {
                actions.push(Action::Select(vec![key], Combine::Only));
                Self::Pressed { handle: Handle::Inside, cursor: Cursor::Move, added: picked }
            }
            // The inside of a selected frame is left to what is in it.
            (Some(handle), _)
                if handle != Handle::Inside
                    || !cx.selection.is_frame()
                    || picked.is_none_or(|key| cx.board.object(key).is_some_and(|it| it.kind.is_frame())) =>
            {
                Self::Pressed { handle, cursor: cx.selection.cursor_for(handle), added: None }
            }
            (_, Some(key)) if !is_lasso => {
                actions.push(Action::Select(cx.board.with_ink_on(key)?, Combine::adding_if(now.shift)));
                Self::Pressed { handle: Handle::Inside, cursor: Cursor::Move, added: picked }
            }
            (None, _) if !is_lasso && let Some(annotation) = annotation => {
                actions.push(Action::SelectWith(Vec::new(), vec![annotation], Combine::adding_if(now.shift)));
                Self::Pressed { handle: Handle::Inside, cursor: Cursor::Move, added: None }
            }
            _ => {
                if !now.shift || cx.selection.is_empty() {
                    actions.push(Action::Deselect);
                }
                match text {
                    _ if is_lasso => Self::Lasso(Vec::new()),
                    Some(text) if !now.shift => Self::PdfText(text),
                    _ => Self::Marquee(None),
                }
            }
        };
        Ok(actions)
    }

    fn drag(&mut self, cx: &mut ToolContext<'_>, event: PointerEvent) -> Outcome {
        let mut actions = Vec::new();
        match self {
            Self::Marquee(area) => *area = Some(event.rect()),
            Self::PdfText(text) => {
                text.extend(&cx.board, event.now.at);
                actions.push(Action::SelectPdfText(*text));
            }
            _ if cx.board.read_only => {}
            Self::Pressed { .. } if !cx.selection.annotations.is_empty() => actions
                .push(Action::ConvertAndRepeat(cx.selection.annotations.clone(), StepId::next(), event)),
            &mut Self::Pressed { handle, cursor, .. } => {
                let (mut drag, first) = drag::start(cx, handle, event)?;
                actions = [first].into_iter().chain(drag.handle(cx, event)?).collect();
                *self = Self::Dragging(drag, cursor);
            }
            _ => {}
        }
        Ok(actions)
    }

    fn release(&mut self, cx: &mut ToolContext<'_>, event: PointerEvent) -> Outcome {
        let PointerEvent { start, has_moved, .. } = event;
        let mut select_within = |points, share| {
            let lasso = Lasso::new(points);
            let (keys, annotations) =
                (cx.board.enclosed_by(&lasso, share)?, cx.board.annotations_enclosed_by(&lasso, share));
            Ok(vec![Action::SelectWith(keys, annotations, Combine::adding_if(start.shift))])
        };
        Ok(match self {
            Self::Marquee(Some(area)) => select_within(Placement::upright(*area).corners().into(), 1.0)?,
            Self::Lasso(points) if has_moved => select_within(points.clone(), LASSO_SHARE)?,
            // Only a click selects something locked, so that it can be unlocked.
            Self::Marquee(_) | Self::Lasso(_) | Self::PdfText(_) if !has_moved => {
                match cx.board.pick(start.at, start.pixel)? {
                    Some(key) if cx.board.is_locked(key) => vec![Action::Select(vec![key], Combine::Replace)],
                    Some(key) => vec![
                        Action::Select(cx.board.with_ink_on(key)?, Combine::adding_if(start.shift)),
                        Action::AwaitLabel,
                    ],
                    None => Vec::from_iter(match cx.board.pick_annotation(start.at, start.pixel) {
                        Some(annotation)
                            if !(is_stamp(cx, annotation)
                                && pdf_text::link_at(&cx.board, start.at).is_some()) =>
                        {
                            Some(Action::SelectWith(
                                Vec::new(),
                                vec![annotation],
                                Combine::adding_if(start.shift),
                            ))
                        }
                        _ => Action::following_link_at(&cx.board, start.at),
                    }),
                }
            }
            &mut Self::Pressed { handle: Handle::Connect(x, y), .. } if !has_moved => {
                crate::editor::commands::selection::connect(cx, (x, y).into())
            }
            Self::Pressed { handle: Handle::Inside, added, .. } if !has_moved => {
                let picked = cx.board.pick(start.at, start.pixel)?.filter(|&key| !cx.board.is_locked(key));
                let keys = picked.map(|key| cx.board.with_ink_on(key)).transpose()?.unwrap_or_default();
                match start.shift {
                    false if start.command => vec![Action::Select(keys, Combine::Only)],
                    false => {
                        let annotation =
                            cx.board.pick_annotation(start.at, start.pixel).filter(|_| picked.is_none());
                        vec![
                            Action::SelectWith(keys, Vec::from_iter(annotation), Combine::Replace),
                            Action::AwaitLabel,
                        ]
                    }
                    true if picked == *added => Vec::new(),
                    true => vec![Action::Select(keys, Combine::Toggle)],
                }
            }
            _ => Vec::new(),
        })
    }
}

/// It edits an object, or else selects connected ink, a word of a PDF or a page, or else starts a text.
fn double_click(cx: &mut ToolContext<'_>, event: PointerEvent, picked: Option<ItemKey>) -> Outcome {
    let (now, combine) = (event.now, Combine::adding_if(event.now.shift));
    Ok(match picked.or_else(|| cx.board.text_at(now.at, false)) {
        Some(key) if cx.board.object(key).is_some() => Vec::from_iter(Action::activating(&cx.board, key)),
        Some(key) => vec![Action::Select(cx.board.connected_ink(key)?, combine)],
        None if let [annotation] = cx.selection.annotations[..]
            && !cx.selection.is_highlight() =>
        {
            Action::activating_annotation(&cx.board, annotation)
        }
        None if let Some(word) = PdfTextSelection::at(&cx.board, now.at, true) => {
            vec![Action::Deselect, Action::SelectPdfText(word)]
        }
        None if let Some((page, _)) = cx.board.page_at(now.at) => {
            vec![Action::Select(vec![page], combine)]
        }
        None => vec![Action::StartText(new_text(cx, StyleKind::Text, event.rect(), now.pixel).into())],
    })
}

fn is_stamp(cx: &ToolContext<'_>, annotation: AnnotationRef) -> bool {
    cx.board
        .annotation(annotation)
        .is_some_and(|(_, annotation)| matches!(annotation.kind, AnnotationKind::Stamp(_)))
}
