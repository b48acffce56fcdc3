//! Small pictures of parts of the board, painted in the background: pages in the sidebar, a link's target, and
//! the next slide.

use std::num::NonZeroUsize;
use std::sync::Arc;

use lru::LruCache;

use crate::board::Board;
use crate::document::{DocumentLayer, ItemId};
use crate::geometry::{View, WorldRect};
use crate::render::{Assets, Lane, PaintPool, Pixmap, paint_view};

const MOST_KEPT: NonZeroUsize = NonZeroUsize::new(96).unwrap();
/// Few are painted at once, so that those which are scrolled past never are.
const MOST_PENDING: usize = 4;

/// A page keeps its picture while a new one is painted, wherever it has moved.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Subject {
    Page(ItemId),
    Area([i64; 4]),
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
    pool: PaintPool<(Subject, Pixmap)>,
    assets: Arc<Assets>,
}

impl Subject {
    pub fn area(area: WorldRect) -> Self {
        Self::Area([area.min.x, area.min.y, area.max.x, area.max.y].map(|edge| edge as i64))
    }
}

impl Previews {
    pub(super) fn new(pool: PaintPool<(Subject, Pixmap)>, assets: Arc<Assets>) -> Self {
        Self { revision: 0, kept: LruCache::new(MOST_KEPT), pending: 0, pool, assets }
    }

    /// Returns the latest picture of `subject`, and has one of `view` painted unless that is it.
    pub fn get(&mut self, board: &Board, subject: Subject, view: View) -> Option<Arc<Pixmap>> {
        let preview = self.kept.get_or_insert_mut(subject, || Preview {
            view,
            picture: None,
            is_stale: true,
            is_pending: false,
        });
        if (preview.is_stale || preview.view != view) && !preview.is_pending && self.pending < MOST_PENDING {
            (preview.view, preview.is_stale, preview.is_pending, self.pending) =
                (view, false, true, self.pending + 1);
            let (mut items, assets, paper) = (Vec::new(), self.assets.clone(), board.settings.paper);
            board
                .layer()
                .query(view.area(0.0), |_, item| items.extend((item.count() > 0).then(|| item.clone())));
            let paint = move || {
                (subject, paint_view(&DocumentLayer::of_copies(items.iter()), &view, paper, &assets).0)
            };
            self.pool.run(Lane::Blocking, false, paint);
        }
        preview.picture.clone()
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
