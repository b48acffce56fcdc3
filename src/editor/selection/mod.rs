//! What is selected.

mod drag;
mod handles;

use std::sync::Arc;

use rustc_hash::FxHashSet;

pub(super) use drag::{DragPreview, SelectionDrag};
pub(super) use handles::Handle;

use crate::board::Board;
use crate::board::pdf_text::PdfTextSelection;
use crate::document::{Item, ItemKey, Object};
use crate::geometry::{Placement, WorldRect, union_of};

/// The kinds of item in a selection decide which controls are offered.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct SelectionInfo {
    pub count: u64,
    pub has_ink: bool,
    pub has_shapes: bool,
    pub has_text: bool,
    pub has_groups: bool,
    /// It is set only if every item is locked.
    pub is_locked: bool,
    pub has_pages: bool,
    /// These are the numbers of the first and the last page that any of the items belongs to, from 0.
    pub on_pages: Option<(usize, usize)>,
}

#[derive(Default)]
pub struct Selection {
    pub(super) keys: FxHashSet<ItemKey>,
    pub info: SelectionInfo,
    pub pdf_text: Option<PdfTextSelection>,
    /// The frame is tight around the items.
    pub(super) frame: Option<Placement>,
    /// This box is around the selected pages, without their notes.
    pub(super) pages: Option<WorldRect>,
    /// It is set if one object is selected by itself.
    pub(super) single: Option<(ItemKey, Arc<Object>)>,
    /// Pages that came with "select all" are spared by Delete, while there is anything else.
    pub(super) spares_pages: bool,
    /// The shape that was just drawn is not selected, but Enter labels it.
    pub(super) last_drawn: Option<ItemKey>,
}

impl Selection {
    pub(super) fn new(board: &Board, keys: FxHashSet<ItemKey>) -> Self {
        let (mut info, mut pages) =
            (SelectionInfo { is_locked: !keys.is_empty(), ..SelectionInfo::default() }, Vec::new());
        for (_, item) in board.items(&keys) {
            info.count += item.count();
            info.has_ink |= item.strokes().is_some();
            info.has_shapes |= item.object().is_some_and(|object| object.kind.is_shape());
            info.has_text |= item.object().is_some_and(|object| object.text.is_some());
            info.has_groups |= item.tags().group != 0;
            info.is_locked &= item.tags().locked;
            pages.extend(item.page().map(|page| page.rect));
            info.has_pages |= item.page().is_some();
            if let Some(number) =
                item.tags().parent.and_then(|parent| board.layer().page_finder().number_of(parent.page))
            {
                info.on_pages = Some(
                    info.on_pages
                        .map_or((number, number), |(first, last)| (first.min(number), last.max(number))),
                );
            }
        }
        let single = match keys.iter().next() {
            Some(&key) if keys.len() == 1 => board.object(key).map(|object| (key, object.clone())),
            _ => None,
        };
        let frame = match &single {
            Some((_, object)) if object.kind.line().is_none() => Some(object.place),
            _ => union_of(board.items(&keys).map(|(_, item)| item.exact_bounds())).map(Placement::upright),
        };
        Self { keys, info, frame, pages: union_of(pages), single, ..Self::default() }
    }

    pub fn is_empty(&self) -> bool {
        self.keys.is_empty()
    }

    pub fn bounds(&self) -> Option<WorldRect> {
        self.frame.map(Placement::bounds)
    }

    pub(super) fn single_object(&self) -> Option<&Object> {
        self.single.as_ref().map(|(_, object)| &**object)
    }

    /// If they are `to_remove`, as by Delete and Cut, spared pages are left out, with their locked notes.
    pub fn items<'a>(&self, board: &'a Board, to_remove: bool) -> impl Iterator<Item = (ItemKey, &'a Item)> {
        let spares_pages = to_remove && self.spares_pages;
        board
            .items(&self.keys)
            .filter(move |(_, item)| !(spares_pages && (item.page().is_some() || item.tags().locked)))
    }
}
