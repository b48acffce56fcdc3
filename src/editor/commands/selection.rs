//! The commands that choose a selection or act on it.

use super::SelectionCommand as Command;
use crate::board::{Missing, Transaction, ops};
use crate::document::{
    Comment, Grouping, Item, ItemKey, ItemPatch, Markup, Object, ObjectKind, Page, StrokeStyle, random_id,
};
use crate::editor::actions::{Action, Combine};
use crate::editor::selection::crop;
use crate::editor::tools::{Outcome, Phase, PointerEvent, PointerSample, ToolContext};
use crate::editor::{Button, Destination, StyleKind, Tool, tool_unit};
use crate::geometry::{Placement, Transform, WorldPoint, WorldSize, WorldVector, union_of};

/// These distances are in logical pixels.
const DUPLICATE_OFFSET: f64 = 16.0;
const WORD_GAP: f64 = 8.0;
const BUBBLE_SIDE: f64 = 24.0;
/// These gaps are in the tools' units.
const SHAPE_GAP: f64 = 80.0;
const NOTE_GAP: f64 = 20.0;
const HALF_NEW_SHAPE: WorldVector = WorldVector::new(80.0, 50.0);
/// With more items than this in view, Tab goes by whole chunks of strokes.
const MOST_SINGLE_ITEMS: u64 = 10_000;

/// `pointer` is the model for the events of a tool that the keyboard uses.
pub fn run(cx: &mut ToolContext<'_>, command: Command, tool: Tool, pointer: PointerSample) -> Outcome {
    let (selection, pixel, layer) = (cx.selection, cx.camera.pixel(), cx.board.layer());
    let (keys, info, has_pages) = (&selection.keys, selection.info, selection.pages.is_some());
    let patch = |patch| ops::patch(&cx.board, keys, patch);
    let transaction = match command {
        Command::All => return Ok(vec![Action::SelectAll, Action::SwitchTo(Tool::Select)]),
        Command::Next(step) => {
            let keys = next_in_view(cx, step)?.map(|key| cx.board.with_ink_on(key)).transpose()?;
            return Ok(vec![Action::Select(keys.unwrap_or_default(), Combine::Replace)]);
        }
        Command::Page | Command::Document => return select_pages(cx, command == Command::Document),
        Command::Highlight(markup) => {
            // It stays selected, so that a comment or a colour can follow.
            return Ok(selection
                .pdf_text
                .map(|text| Action::highlighting(cx, text, markup, Action::CommitAndSelect))
                .unwrap_or_default());
        }
        Command::Comment => return Ok(comment(cx, pointer.at)),
        Command::Activate if let [annotation] = selection.annotations[..] => {
            return Ok(Action::activating_annotation(&cx.board, annotation));
        }
        Command::Excerpt => return Ok(excerpt_text(cx).unwrap_or_default()),
        Command::Activate => {
            return match (&selection.single, selection.last_drawn) {
                (&Some((key, _)), _) | (None, Some(key)) if !info.is_locked => {
                    Ok(Vec::from_iter(Action::activating(&cx.board, key)))
                }
                _ => use_tool_in_view(cx, tool, pointer),
            };
        }

        Command::Connect(x, y) => return Ok(connect(cx, (x, y).into())),
        _ if selection.is_empty() => return Ok(Vec::new()),
        Command::ToggleLock
            if cx.board.items(keys).any(|(_, item)| cx.board.locks(item) && !item.tags().locked)
                && info.is_locked =>
        {
            return Ok(vec![Action::refusing("its layer is locked; unlock that in the list of layers")]);
        }
        Command::ToggleLock => patch(ItemPatch { locked: Some(!info.is_locked), ..ItemPatch::default() }),
        Command::Duplicate => {
            // A page's copy goes beside it, since the original's ink would show on top of it.
            let by = match selection.bounds() {
                Some(all) if has_pages => WorldVector::new(all.width() * 1.05, 0.0),
                _ => WorldVector::splat(DUPLICATE_OFFSET * pixel),
            };
            let copies = ItemPatch::copying(by.to_transform(), layer.ids_above(info.count as u32));
            patch(ItemPatch { locked: Some(false), ..copies })
        }
        _ if info.is_locked => return Ok(vec![Action::refusing("the selection is locked; unlock it first")]),
        Command::Delete => {
            let keys = selection.items(&cx.board, true).map(|(key, _)| key).collect();
            let mut transaction = ops::delete(&cx.board, keys);
            ops::remove_annotations(&cx.board, &selection.annotations, &mut transaction);
            return Ok(vec![Action::Commit(transaction), Action::Deselect]);
        }
        Command::Crop => return Ok(vec![Action::ToggleCrop]),
        Command::Uncrop | Command::Unframe | Command::MoveSlide(_) => {
            return Ok(match (command, &selection.single) {
                (Command::Uncrop, Some((key, picture))) if info.is_picture => {
                    let replace = |whole| {
                        Action::CommitAndSelect(Transaction::replace(vec![*key], vec![Item::Object(whole)]))
                    };
                    vec![crop::uncropped(picture).checked().map_or_else(Action::refusing, replace)]
                }
                (Command::Unframe, Some((key, _))) if info.is_frame => {
                    vec![
                        Action::Commit(ops::delete(&cx.board, [*key].into_iter().collect())),
                        Action::Deselect,
                    ]
                }
                (Command::MoveSlide(step), Some((_, frame))) => Vec::from_iter(
                    ops::move_frame(&cx.board, frame.z_key.id, step).map(Action::CommitAndSelect),
                ),
                _ => Vec::new(),
            });
        }
        Command::Distribute(axis) => ops::distribute(&cx.board, keys, axis, WORD_GAP * pixel)?,
        Command::ToFront => {
            patch(ItemPatch { restack: Some(layer.ids_above(info.count as u32)), ..ItemPatch::default() })
        }
        Command::ToBack => {
            patch(ItemPatch { restack: Some(layer.ids_below(info.count as u32)), ..ItemPatch::default() })
        }
        Command::Attach => ops::attach(&cx.board, keys, layer.page_finder().nearest(cx.camera.centre()))?,
        Command::Detach => ops::attach(&cx.board, keys, None)?,
        Command::Group => {
            patch(ItemPatch { grouping: Some(Grouping::Group(random_id() | 1)), ..ItemPatch::default() })
        }
        Command::Ungroup if !info.has_groups => return Ok(Vec::new()),
        Command::Ungroup => patch(ItemPatch { grouping: Some(Grouping::Ungroup), ..ItemPatch::default() }),
        Command::Align { axis, share } => ops::align(&cx.board, keys, axis, share, WORD_GAP * pixel)?,
        Command::Nudge(x, y) => {
            ops::transform(&cx.board, keys, ItemPatch::moving(Transform::translation(x * pixel, y * pixel)))?
        }
        Command::Stretch(across, down) if has_pages && across != down => return Ok(Vec::new()),
        Command::Stretch(across, down) => {
            let centre = selection.frame.unwrap_or_default().centre;
            ops::transform(&cx.board, keys, selection.stretch(centre, (across, down)))?
        }
        Command::Rotate(degrees) => {
            let degrees = if has_pages { 90f64.copysign(degrees) } else { degrees };
            ops::transform(&cx.board, keys, selection.rotation(degrees.to_radians()))?
        }
    };
    let is_move = matches!(
        command,
        Command::Duplicate
            | Command::Distribute(_)
            | Command::Align { .. }
            | Command::Nudge(..)
            | Command::Stretch(..)
            | Command::Rotate(_)
    );
    Ok(vec![Action::CommitAndSelect(if is_move {
        transaction.dropped(&cx.board, &cx.camera)
    } else {
        transaction
    })])
}

/// Adds a shape with an arrow to it, or a sticky note, next to the one that is selected or was just drawn.
pub fn connect(cx: &ToolContext<'_>, direction: WorldVector) -> Vec<Action> {
    let drawn = cx
        .selection
        .last_typed
        .or(cx.selection.last_drawn)
        .and_then(|key| cx.board.object(key))
        .map(|object| &**object);
    let drawn = drawn.filter(|object| matches!(object.kind, ObjectKind::Shape { .. } | ObjectKind::Note));
    let Some(source) = cx.selection.connectable().or(drawn) else { return Vec::new() };
    let (is_note, pixel) = (matches!(source.kind, ObjectKind::Note), cx.camera.pixel());
    let gap = tool_unit(pixel) * if is_note { NOTE_GAP } else { SHAPE_GAP };
    let next = cx.board.with_parent(&ops::next_to(&cx.board, source, direction, gap), &cx.camera);
    let show = Action::GoTo(Destination::IntoView(next.place.bounds()));
    if is_note {
        return vec![Action::StartText(next.into()), show];
    }
    let arrow = ops::arrow_between(
        &cx.board,
        [source, &next],
        cx.settings.arrow(),
        cx.settings.style(StyleKind::Arrow, pixel),
    );
    match (next.checked(), cx.board.with_parent(&arrow, &cx.camera).checked()) {
        (Ok(next), Ok(arrow)) => {
            let both = Transaction {
                also_add: vec![Item::Object(arrow)],
                ..Transaction::add(vec![Item::Object(next)])
            };
            vec![
                Action::SwitchTo(crate::editor::Tool::Select),
                Action::CommitAndSelect(both),
                Action::AwaitLabel,
                show,
            ]
        }
        (Err(cause), _) | (_, Err(cause)) => vec![Action::refusing(cause)],
    }
}

/// A comment on text makes a highlight. With nothing selected, it gets a bubble of its own at `at`.
fn comment(cx: &ToolContext<'_>, at: WorldPoint) -> Vec<Action> {
    let (selection, tint) = (cx.selection, cx.settings.highlighter.color);
    let added = match selection.pdf_text {
        Some(text) => ops::highlight(&cx.board, text, Markup::Highlight, tint),
        None if selection.subject.is_some() => return vec![Action::FocusComment],
        None => {
            let centre = selection.bounds().map_or(at, |all| WorldPoint::new(all.max.x, all.min.y));
            let place =
                Placement { centre, size: WorldSize::splat(BUBBLE_SIDE * cx.camera.pixel()), angle: 0.0 };
            let bubble = Object::new(
                cx.board.layer().next_z_key(),
                ObjectKind::Comment,
                place,
                StrokeStyle::pen(1.0, tint.with_alpha(0xff)),
            );
            let bubble = Object { comment: Some(Comment::new(String::new()).into()), ..bubble };
            cx.board
                .with_parent(&bubble, &cx.camera)
                .checked()
                .map(|bubble| Transaction::add(vec![Item::Object(bubble)]))
        }
    };
    match added {
        Ok(mut added) => {
            // Text that runs over two pages has its comment on the first.
            added.also_add = added.add.split_off(added.add.len().min(1));
            vec![Action::CommitAndSelect(added), Action::FocusComment]
        }
        Err(cause) => vec![Action::refusing(cause)],
    }
}

/// It goes in reading order, so that the keyboard alone can reach anything.
fn next_in_view(cx: &mut ToolContext<'_>, step: isize) -> Result<Option<ItemKey>, Missing> {
    let view = cx.camera.view().area(0.0);
    let mut keys = cx.board.find(view, |_| Some(true), |_| true)?;
    if cx.board.items(&keys).map(|(_, item)| item.count()).sum::<u64>() < MOST_SINGLE_ITEMS {
        keys = cx.board.find(view, |_| None, |_| true)?;
        keys = cx.board.split_chunks(keys)?;
    }
    let place = |(key, item): (ItemKey, &Item)| {
        let at = item.exact_bounds().center() / cx.camera.pixel();
        ((at.y / 40.0).floor() as i64, at.x as i64, key)
    };
    let mut places: Vec<_> = cx.board.items(&keys).map(place).collect();
    places.sort_unstable();
    if step < 0 {
        places.reverse();
    }
    let next =
        places.iter().rposition(|(_, _, key)| cx.selection.keys.contains(key)).map_or(0, |last| last + 1);
    Ok(places.get(next).or(places.first()).map(|&(_, _, key)| key))
}

fn select_pages(cx: &mut ToolContext<'_>, whole_document: bool) -> Outcome {
    let layer = cx.board.layer();
    let nearest = layer.page_finder().nearest(cx.camera.centre());
    let Some(current) = nearest.and_then(|number| layer.page(number)) else { return Ok(Vec::new()) };
    let is_wanted = |page: &Page| {
        page.z_key == current.z_key || (whole_document && page.document.id == current.document.id)
    };
    let pages = layer.pages().filter(|(_, page)| is_wanted(page)).map(|(key, _)| key).collect();
    Ok(vec![Action::Select(pages, Combine::Replace), Action::SwitchTo(Tool::Select)])
}

/// Only the part of the selected text that is on its first page is taken.
fn excerpt_text(cx: &ToolContext<'_>) -> Option<Vec<Action>> {
    let lines = cx.selection.pdf_text?.lines(&cx.board);
    let first = lines.iter().map(|(page, _)| page).min_by_key(|page| page.order())?;
    let area = union_of(lines.iter().filter(|(page, _)| page.z_key == first.z_key).map(|(_, line)| *line))?;
    Some(Action::adding_excerpt(&cx.board, first, area.inflate(1.0, 1.0)))
}

/// Plays a drag of the usual size to the tool, at the centre of the view.
fn use_tool_in_view(cx: &mut ToolContext<'_>, tool: Tool, pointer: PointerSample) -> Outcome {
    let half = match tool.info().style {
        _ if tool == Tool::Frame => HALF_NEW_SHAPE * 4.0,
        StyleKind::Shape => HALF_NEW_SHAPE,
        StyleKind::Line | StyleKind::Arrow => WorldVector::new(HALF_NEW_SHAPE.x, 0.0),
        StyleKind::Text | StyleKind::Note | StyleKind::Formula => WorldVector::zero(),
        StyleKind::None | StyleKind::Pen | StyleKind::Highlighter => return Ok(Vec::new()),
    };
    let sample = |by: WorldVector| PointerSample {
        at: cx.camera.centre() + by,
        shift: false,
        command: true,
        ..pointer
    };
    let [start, now] = [-half * pointer.pixel, half * pointer.pixel].map(sample);
    let (mut state, mut actions) = ((tool.info().start)(), Vec::new());
    for phase in [Phase::Press, Phase::Move, Phase::Release] {
        let event =
            PointerEvent { phase, button: Button::Primary, start, now, has_moved: true, is_double: false };
        actions.extend(state.handle(cx, event)?);
    }
    if let Some(Action::Place(object)) = actions.pop_if(|last| matches!(last, Action::Place(_))) {
        actions.push(Action::CommitAndSelect(Transaction::add(vec![Item::Object(object)])));
    }
    Ok(actions)
}
