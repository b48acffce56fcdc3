//! What is selected.

pub(super) mod crop;
mod drag;
mod handles;

use std::sync::Arc;

use rustc_hash::FxHashSet;

pub(super) use drag::{DragPreview, SelectionDrag};
pub(super) use handles::Handle;

use super::StyleKind;
use crate::board::pdf_text::PdfTextSelection;
use crate::board::{AnnotationRef, Board, ops};
use crate::document::{Comment, Item, ItemKey, Object, StepId, StrokeStyle, Styles};

/// The styles of more strokes than this are not looked at.
const MOST_STROKES_COMPARED: usize = 5000;
use crate::geometry::{Color, Placement, WorldRect, union_of};

/// The kinds of item in a selection decide which controls are offered.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct SelectionInfo {
    pub is_picture: bool,
    pub is_frame: bool,
    /// It is set if a connected shape can be added.
    pub is_connectable: bool,
    pub count: u64,
    pub has_ink: bool,
    pub has_shapes: bool,
    pub has_text: bool,
    pub has_formulas: bool,
    /// These are highlights and the bubbles of comments.
    pub has_highlights: bool,
    pub has_groups: bool,
    /// It is set only if every item is locked.
    pub is_locked: bool,
    pub has_pages: bool,
    /// These are the numbers of the first and the last page that any of the items belongs to, from 0.
    pub on_pages: Option<(usize, usize)>,
}

/// What a comment on the selection is about, and what has been said.
#[derive(Clone, PartialEq)]
pub struct CommentSubject {
    pub quote: String,
    pub comment: Comment,
    /// If it is not set, the comment is shown only when the user asks to write one.
    pub is_shown: bool,
    is_highlight: bool,
}

#[derive(Default)]
pub struct Selection {
    /// These are the styles that any of its items has, and those on which they agree.
    pub(super) styles: (Styles, Styles),
    pub(super) style_kind: StyleKind,
    /// This box snaps to others. Ink by itself has none.
    pub(super) snap_box: Option<WorldRect>,
    pub is_cropping: bool,
    /// It is set if one shape was clicked, so that a letter starts its label.
    pub(super) awaits_label: bool,
    pub(super) keys: FxHashSet<ItemKey>,
    /// These are still in their PDF.
    pub(super) annotations: Vec<AnnotationRef>,
    /// It is there if the selection has one object, or is one annotation.
    pub subject: Option<CommentSubject>,
    /// This is that one object.
    pub(super) commented: Option<(ItemKey, Arc<Object>)>,
    /// Typing in its comment goes on in this undo step.
    pub(super) comment_step: Option<StepId>,
    pub info: SelectionInfo,
    pub pdf_text: Option<PdfTextSelection>,
    /// The frame is tight around the items.
    pub(super) frame: Option<Placement>,
    /// This box is around the selected pages, without their notes.
    pub(super) pages: Option<WorldRect>,
    /// It is set if one object is selected by itself, or with what it carries.
    pub(super) single: Option<(ItemKey, Arc<Object>)>,
    /// Pages that came with "select all" are spared by Delete, while there is anything else.
    pub(super) spares_pages: bool,
    /// The shape that was just drawn is not selected, but Enter labels it.
    pub(super) last_drawn: Option<ItemKey>,
    pub(super) last_typed: Option<ItemKey>,
}

impl Selection {
    pub(super) fn new(board: &Board, keys: FxHashSet<ItemKey>, annotations: Vec<AnnotationRef>) -> Self {
        let converted = items_of(board, &annotations);
        // They are gone through several times, which is far quicker in the order in which they lie in memory.
        let mut sorted = Vec::from_iter(&keys);
        sorted.sort_unstable();
        let sorted = Vec::from_iter(board.items(sorted).map(|(_, item)| item).chain(&converted));
        let items = || sorted.iter().copied();
        let (mut info, mut pages) =
            (SelectionInfo { is_locked: items().next().is_some(), ..SelectionInfo::default() }, Vec::new());
        for item in items() {
            info.has_formulas |= item.object().is_some_and(|object| object.formula_em().is_some());
            info.has_highlights |= item
                .object()
                .is_some_and(|object| object.kind.has_only_color() && object.formula_em().is_none());
            info.count += item.count();
            info.has_ink |= item.strokes().is_some();
            info.has_shapes |= item.object().is_some_and(|object| object.kind.is_shape());
            info.has_text |= item.object().is_some_and(|object| object.text.is_some());
            info.has_groups |= item.tags().group != 0;
            info.is_locked &= board.locks(item);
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
        let single = carrier(board, &keys).filter(|_| annotations.is_empty());
        let kind = single.as_ref().map(|(_, object)| &object.kind);
        info.is_picture = matches!(kind, Some(crate::document::ObjectKind::Picture { .. }));
        info.is_frame = kind.is_some_and(|kind| kind.is_frame());
        let boxes = || items().filter_map(Item::object).filter(|object| object.kind.line().is_none());
        let snap_box = match &single {
            Some((_, object)) => object.kind.line().is_none().then(|| object.place.bounds()),
            None => union_of(boxes().map(|object| object.place.bounds())).filter(|_| !info.has_pages),
        };
        let (styles, style_kind) = match &single {
            Some((_, object)) => styles_of([&Item::Object(object.clone())].into_iter()),
            None => styles_of(items()),
        };
        let frame = match &single {
            Some((_, object)) if object.kind.line().is_none() => Some(object.place),
            _ => union_of(items().map(Item::exact_bounds)).map(Placement::upright),
        };
        let mut objects = items().filter_map(Item::object);
        let only_object = objects.next().filter(|object| {
            objects.next().is_none() && (info.count == 1 || object.comment_texts().next().is_some())
        });
        let subject = only_object.map(|object| CommentSubject {
            quote: object.kind.highlight().map(|highlight| highlight.quote.clone()).unwrap_or_default(),
            comment: object.comment.as_deref().cloned().unwrap_or_default(),
            is_highlight: object.kind.highlight().is_some(),
            is_shown: info.has_highlights || object.comment_texts().next().is_some(),
        });
        let commented =
            only_object.and_then(|_| keys.iter().find_map(|&key| Some((key, board.object(key)?.clone()))));
        drop(objects);
        let mut selection = Self {
            keys,
            annotations,
            subject,
            commented,
            info,
            frame,
            pages: union_of(pages),
            single,
            styles,
            style_kind,
            snap_box,
            ..Self::default()
        };
        selection.info.is_connectable = selection.connectable().is_some();
        selection
    }

    pub(super) fn is_frame(&self) -> bool {
        self.info.is_frame
    }

    /// A drag over a highlight selects its text, even if the highlight is selected.
    pub(super) fn is_highlight(&self) -> bool {
        self.info.count == 1 && self.subject.as_ref().is_some_and(|subject| subject.is_highlight)
    }

    /// Returns what a copy of it holds. That includes its annotations, as the items that they would become.
    pub fn copies(&self, board: &Board, to_remove: bool) -> Vec<Item> {
        let mut open = self.annotations.clone();
        open.retain(|&annotation| {
            board.annotation(annotation).is_some_and(|(page, _)| !board.is_protected(page))
        });
        self.items(board, to_remove).map(|(_, item)| item.clone()).chain(items_of(board, &open)).collect()
    }

    pub fn is_empty(&self) -> bool {
        self.keys.is_empty() && self.annotations.is_empty()
    }

    pub fn bounds(&self) -> Option<WorldRect> {
        self.frame.map(Placement::bounds)
    }

    pub fn single_object(&self) -> Option<&Object> {
        self.single.as_ref().map(|(_, object)| &**object)
    }

    /// If they are `to_remove`, as by Delete and Cut, spared pages are left out, with their locked notes.
    pub fn items<'a>(&self, board: &'a Board, to_remove: bool) -> impl Iterator<Item = (ItemKey, &'a Item)> {
        let spares_pages = to_remove && self.spares_pages;
        board.items(&self.keys).filter(move |(_, item)| {
            !(spares_pages && (item.page().is_some() || board.locks(item) || !board.shows(item.tags())))
        })
    }
}

fn items_of(board: &Board, annotations: &[AnnotationRef]) -> Vec<Item> {
    let found = annotations.iter().filter_map(|&annotation| board.annotation(annotation));
    found
        .flat_map(|(page, annotation)| {
            ops::items_of_annotation(board, page, annotation, 0).unwrap_or_else(|stand_in| vec![stand_in])
        })
        .collect()
}

/// Returns the one object among `keys`, or the frame or the sticky note that carries all the rest.
fn carrier(board: &Board, keys: &FxHashSet<ItemKey>) -> Option<(ItemKey, Arc<Object>)> {
    let objects = || board.items(keys).filter_map(|(key, item)| Some((key, item.object()?)));
    let (key, object) = objects().find(|(_, object)| object.kind.is_frame()).or_else(|| objects().next())?;
    let is_carried = |item: &Item| {
        item.tags().parent.is_some_and(|parent| parent.page == object.z_key.id)
            || (item.strokes().is_some() && object.carries(item.exact_bounds()))
    };
    board.items(keys).all(|(other, item)| other == key || is_carried(item)).then(|| (key, object.clone()))
}

/// Returns the styles that any of the items has, those on which they agree, and the tool that makes them.
fn styles_of<'a>(items: impl Iterator<Item = &'a Item>) -> ((Styles, Styles), StyleKind) {
    let (mut all, mut kinds, mut budget) =
        ((Styles::default(), Styles::default()), Vec::new(), MOST_STROKES_COMPARED);
    let mut add = |styles: Styles, kind: StyleKind| {
        styles.tally(&mut all);
        kinds.extend((!kinds.contains(&kind)).then_some(kind));
    };
    for item in items {
        if let Some(object) = item.object() {
            add(Styles::of_object(object), StyleKind::of(object));
        } else if let Some((chunk, range)) = item.strokes() {
            budget = budget.saturating_sub(range.len());
            let Some(strokes) = (budget > 0).then(|| chunk.cached_strokes()).flatten() else {
                // Ink that is not at hand counts as being of several styles.
                [Color::INK, Color::WHITE].into_iter().zip([1.0, 2.0]).for_each(|(color, width)| {
                    add(Styles::of_ink(StrokeStyle::pen(width, color)), StyleKind::Pen)
                });
                continue;
            };
            for style in range.map(|index| strokes.get(index).head.style) {
                add(
                    Styles::of_ink(style),
                    if style.highlights { StyleKind::Highlighter } else { StyleKind::Pen },
                );
            }
        }
    }
    (all, if let [only] = kinds[..] { only } else { StyleKind::Shape })
}
