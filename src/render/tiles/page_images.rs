//! PDFium's pictures of whole pages. Each is drawn once, often before it is in view, and its tiles are cut from it.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use std::time::{Duration, Instant};

use rustc_hash::FxHashMap;

use super::JobHandle;
use crate::document::{DocumentLayer, DrawnBy, Item, Page};
use crate::geometry::View;
use crate::render::paint::pages::whole_region;
use crate::render::{Assets, Lane, PaintPool};

/// Besides those that are wanted, the latest are kept up to this many bytes, and at least one is.
const SPARE_BYTES: usize = 4 << 20;

/// It holds the page's cache key, and its size in pixels.
type Id = ((i64, u32, u64), [i32; 2]);

type Outcome = (Id, Option<Vec<u8>>, Duration);

#[derive(Clone)]
pub(crate) struct PageImage {
    pub id: Id,
    pub pixels: Arc<Vec<u8>>,
}

pub(in crate::render) enum Lookup {
    Ready(PageImage),
    Pending,
    /// Each tile must ask PDFium by itself, and will report any failure.
    Absent,
}

enum State {
    Queued { job: JobHandle, is_urgent: bool },
    Ready(Arc<Vec<u8>>),
    Failed,
}

struct Entry {
    state: State,
    /// It was last asked for in this round.
    wanted: u64,
}

pub(in crate::render) struct PageImages {
    entries: FxHashMap<Id, Entry>,
    round: u64,
    /// A page of more bytes is mostly out of view, and is drawn tile by tile.
    most_bytes: usize,
    /// The latest picture took this long.
    pub last_time: Duration,
    /// A job that was cancelled has no outcome.
    pool: PaintPool<Option<Outcome>>,
    assets: Arc<Assets>,
}

/// Returns the pages of PDFs in a view that are of a size to be read there, the nearest to its centre first.
pub(in crate::render) fn readable_pages<'a>(
    layer: &'a DocumentLayer,
    view: &View,
) -> Vec<(&'a Page, Option<DrawnBy>)> {
    let (area, mut pages) = (view.area(0.0), Vec::new());
    if layer.page_count() > 0 {
        layer.query_snap_targets(area, |_, item| {
            if let Item::Page { page, drawn_by } = item
                && page.pdf().and_then(|_| whole_region(page, view.scale)).is_some()
            {
                pages.push((&**page, *drawn_by));
            }
        });
    }
    pages.sort_by_key(|(page, _)| (page.rect.center().distance_to(area.center()) * view.scale) as u64);
    pages
}

impl PageImages {
    pub fn new(pool: PaintPool<Option<Outcome>>, assets: Arc<Assets>) -> Self {
        Self {
            entries: FxHashMap::default(),
            round: 0,
            most_bytes: 0,
            last_time: Duration::ZERO,
            pool,
            assets,
        }
    }

    pub fn begin_round(&mut self, view: &View) {
        (self.round, self.most_bytes) = (self.round + 1, (3 * view.size.to_usize().area()).max(SPARE_BYTES));
        for (id, pixels, time) in std::iter::from_fn(|| self.pool.next_outcome()).flatten() {
            self.last_time = time;
            let state = pixels.map_or(State::Failed, |pixels| State::Ready(pixels.into()));
            self.entries.insert(id, Entry { state, wanted: self.round });
        }
    }

    /// With an `urgency`, a picture that is not there is asked for.
    pub fn get(&mut self, page: &Page, scale: f64, urgency: Option<bool>) -> Lookup {
        let region = whole_region(page, scale).filter(|region| region.bytes() <= self.most_bytes);
        let Some((pdf, region)) = page.pdf().zip(region) else { return Lookup::Absent };
        let id = (pdf.cache_key(), region.size);
        if let Some(entry) = self.entries.get_mut(&id) {
            entry.wanted = self.round;
            match &entry.state {
                State::Ready(pixels) => return Lookup::Ready(PageImage { id, pixels: pixels.clone() }),
                State::Failed => return Lookup::Absent,
                // One that has become urgent is queued again, unless it has been started.
                State::Queued { job, is_urgent: false }
                    if urgency == Some(true) && !job.cancelled.swap(true, Ordering::Relaxed) => {}
                State::Queued { .. } => return Lookup::Pending,
            }
        }
        let Some(is_urgent) = urgency else { return Lookup::Absent };
        self.entries.remove(&id);
        if self.pool.has_room(Lane::Blocking, is_urgent) {
            let (pdf, assets, cancelled) =
                (pdf.clone(), self.assets.clone(), Arc::new(AtomicBool::new(false)));
            let job = JobHandle { cancelled: cancelled.clone(), outdated: false };
            self.entries.insert(id, Entry { state: State::Queued { job, is_urgent }, wanted: self.round });
            let render = move || {
                let started = Instant::now();
                (id, assets.workers.render_at_once(&pdf, region).ok(), started.elapsed())
            };
            self.pool.run(Lane::Blocking, is_urgent, move || {
                (!cancelled.swap(true, Ordering::Relaxed)).then(render)
            });
        }
        Lookup::Pending
    }

    /// Cancels what is no longer wanted, and drops the oldest pictures.
    pub fn end_round(&mut self) {
        let mut spare = Vec::from_iter(self.entries.extract_if(|_, entry| entry.wanted != self.round));
        spare.sort_by_key(|(_, entry)| std::cmp::Reverse(entry.wanted));
        let mut bytes = 0;
        for (id, entry) in spare {
            let State::Ready(pixels) = &entry.state else { continue };
            bytes += pixels.capacity();
            if bytes <= SPARE_BYTES.max(pixels.capacity()) {
                self.entries.insert(id, entry);
            }
        }
    }

    /// A page that needed a password may be readable now.
    pub fn forget_failures(&mut self) {
        self.entries.retain(|_, entry| matches!(entry.state, State::Ready(_)));
    }

    pub fn is_busy(&self) -> bool {
        self.entries.values().any(|entry| matches!(entry.state, State::Queued { .. }))
    }
}
