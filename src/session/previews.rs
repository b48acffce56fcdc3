//! Small pictures of parts of the board, painted in the background: pages in the sidebar, a link's target, and
//! the next slide.

use std::num::NonZeroUsize;
use std::sync::Arc;

use lru::LruCache;

use crate::board::Board;
use crate::document::{DocumentLayer, Item, ItemId};
use crate::geometry::{View, WorldRect};
use crate::render::{Assets, Lane, PaintOptions, PaintPool, Pixmap, paint_view};

const MOST_KEPT: NonZeroUsize = NonZeroUsize::new(96).unwrap();
/// Few are painted at once, so that those which are scrolled past never are.
const MOST_PENDING: usize = 4;

/// A page keeps its picture while a new one is painted, wherever it has moved.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Subject {
    Page(ItemId),
    Area([i64; 4]),
    /// It is shown as an audience would see it.
    Slide([i64; 4]),
    /// The number stands for all that was chosen for the export.
    Export(u64),
}

struct Preview {
    view: View,
    picture: Option<Arc<Pixmap>>,
    is_stale: bool,
    is_pending: bool,
}

pub struct Previews {
    /// It changes whenever one of them should be asked for again.
    pub revision: u64,
    kept: LruCache<Subject, Preview>,
    pending: usize,
    layers: (crate::document::Layers, bool),
    pool: PaintPool<(Subject, Pixmap)>,
    assets: Arc<Assets>,
}

impl Subject {
    pub fn area(area: WorldRect) -> Self {
        Self::Area(Self::edges(area))
    }

    pub fn slide(area: WorldRect) -> Self {
        Self::Slide(Self::edges(area))
    }

    fn edges(area: WorldRect) -> [i64; 4] {
        [area.min.x, area.min.y, area.max.x, area.max.y].map(|edge| edge as i64)
    }
}

impl Previews {
    pub(super) fn new(pool: PaintPool<(Subject, Pixmap)>, assets: Arc<Assets>) -> Self {
        Self {
            revision: 0,
            kept: LruCache::new(MOST_KEPT),
            pending: 0,
            layers: Default::default(),
            pool,
            assets,
        }
    }

    /// Returns the latest picture of `subject`, and has one of `view` painted unless that is it.
    pub fn get(&mut self, board: &Board, subject: Subject, view: View) -> Option<Arc<Pixmap>> {
        self.get_with(subject, view, || {
            let (mut items, mut options) = (Vec::new(), PaintOptions::of(&board.settings));
            board
                .layer()
                .query(view.area(0.0), |_, item| items.extend((item.count() > 0).then(|| item.clone())));
            if matches!(subject, Subject::Slide(_)) || board.hides_private {
                options.layers = options.layers.public();
            }
            (items, options)
        })
    }

    /// `contents` is asked only if a picture is to be painted.
    pub fn get_with(
        &mut self,
        subject: Subject,
        view: View,
        contents: impl FnOnce() -> (Vec<Item>, PaintOptions),
    ) -> Option<Arc<Pixmap>> {
        let preview = self.kept.get_or_insert_mut(subject, || Preview {
            view,
            picture: None,
            is_stale: true,
            is_pending: false,
        });
        if (preview.is_stale || preview.view != view) && !preview.is_pending && self.pending < MOST_PENDING {
            (preview.view, preview.is_stale, preview.is_pending, self.pending) =
                (view, false, true, self.pending + 1);
            let ((items, options), assets) = (contents(), self.assets.clone());
            let paint = move || {
                (subject, paint_view(&DocumentLayer::of_copies(items.iter()), &view, &options, &assets).0)
            };
            self.pool.run(Lane::Blocking, false, paint);
        }
        preview.picture.clone()
    }

    /// Returns whether the picture of `subject` is up to date.
    pub fn is_current(&self, subject: Subject) -> bool {
        self.kept.peek(&subject).is_some_and(|preview| !preview.is_pending && !preview.is_stale)
    }

    /// All pictures are out of date once other layers show.
    pub(super) fn follow_layers(&mut self, board: &Board) {
        if self.layers.0 != board.settings.layers || self.layers.1 != board.hides_private {
            self.layers = (board.settings.layers.clone(), board.hides_private);
            self.damage(None);
        }
    }

    pub(super) fn is_busy(&self) -> bool {
        self.pending > 0
    }

    pub(super) fn receive(&mut self) {
        while let Some((subject, picture)) = self.pool.next_outcome() {
            (self.pending, self.revision) = (self.pending - 1, self.revision + 1);
            if let Some(preview) = self.kept.peek_mut(&subject) {
                (preview.picture, preview.is_pending) = (Some(picture.into()), false);
            }
        }
    }

    /// Without an area, all of them are out of date.
    pub(super) fn damage(&mut self, area: Option<WorldRect>) {
        for (_, preview) in self
            .kept
            .iter_mut()
            .filter(|(_, preview)| area.is_none_or(|area| area.intersects(&preview.view.area(0.0))))
        {
            self.revision += u64::from(!std::mem::replace(&mut preview.is_stale, true));
        }
    }
}
