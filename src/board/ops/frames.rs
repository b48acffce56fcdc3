//! Adding, resizing and reordering frames.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::bindings::bindings_of;
use crate::board::{Board, Missing, Parenting, Transaction};
use crate::document::{Item, ItemId, ItemPatch, Object, ObjectKind, PageFinder};

/// Adds a frame, or gives one a new box. Nothing else moves: it takes in what now lies within it, and lets go
/// of what does not.
pub fn place_frame(board: &Board, frame: Arc<Object>) -> Result<Transaction, Missing> {
    let (id, old) = (frame.z_key.id, board.layer.page_finder());
    let mut keys = FxHashSet::from_iter(board.layer.notes_of(id));
    board.layer.query(frame.place.bounds(), |key, item| {
        let is_on_page = item.tags().parent.is_some_and(|parent| old.number_of(parent.page).is_some())
            && old.under(item.exact_bounds().center()).is_some();
        keys.extend((item.count() > 0 && item.as_parent().is_none() && !is_on_page).then_some(key));
    });
    let frames = old.frames.iter().filter(|other| other.z_key.id != id).chain([&frame]).cloned().collect();
    let parenting = Parenting::Placed(PageFinder::new(old.pages.clone()).with_frames(frames).into());
    // An arrow that comes in from outside must learn where its target now belongs.
    let (groups, bindings) = (
        vec![(Vec::from_iter(keys.iter().copied()), ItemPatch::default())],
        bindings_of(board, &keys, true)?,
    );
    let mut transaction =
        Transaction { parenting, ..super::patch_with_arrows(board, groups, &bindings, &keys) };
    transaction.remove.extend(board.layer.frame_with_id(id));
    transaction.add.push(Item::Object(frame));
    Ok(transaction)
}

/// Makes a frame the next or the previous slide. Returns `None` if there is no such place.
pub fn move_frame(board: &Board, id: ItemId, step: isize) -> Option<Transaction> {
    let frames = &board.layer.page_finder().frames;
    let from = frames.iter().position(|frame| frame.z_key.id == id)?;
    let position = |steps: isize| Some(frames.get(from.checked_add_signed(steps)?)?.slide_position());
    let passed = position(step)?;
    let between = position(2 * step).map_or(passed + step as f64, |beyond| passed.midpoint(beyond));
    // Two frames may have one position after a merge, and are then passed together.
    let position = Some(if between == passed { passed + step as f64 / 2.0 } else { between });
    let moved = Object { kind: ObjectKind::Frame { position }, ..Object::clone(&frames[from]) };
    Some(Transaction::replace(
        vec![board.layer.frame_with_id(id)?],
        vec![Item::Object(moved.checked().ok()?)],
    ))
}
