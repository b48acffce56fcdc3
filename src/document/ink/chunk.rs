//! Immutable groups of neighbouring strokes: the unit of loading, saving and sharing.

use std::sync::atomic::{AtomicI64, Ordering};
use std::sync::{Arc, LazyLock, OnceLock, Weak};

use arc_swap::ArcSwapWeak;
use parking_lot::Mutex;

use crate::document::Parent;
use crate::document::item::random_id;
use crate::document::{ChunkLod, Stroke, Strokes, Tags};
use crate::geometry::{Transform, WorldPoint, WorldRect};

pub const MOST_STROKES: usize = 1024;
const MOST_BYTES: usize = 1 << 20;

/// An id is below 2^59, so that the store can put a level of detail in the top bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize)]
pub struct ChunkId(pub i64);

impl ChunkId {
    /// Ids are consecutive from a random start, so they are unique among runs and neighbours in the file.
    pub(crate) fn fresh() -> Self {
        static NEXT: LazyLock<AtomicI64> = LazyLock::new(|| AtomicI64::new((random_id() >> 6) as i64));
        Self(NEXT.fetch_add(1, Ordering::Relaxed))
    }
}

/// What is known of a chunk without loading it.
#[derive(Clone, Copy, Debug, serde::Serialize, serde::Deserialize)]
pub struct ChunkInfo {
    pub id: ChunkId,
    pub count: u32,
    /// All strokes of a chunk have the same tags.
    pub tags: Tags,
    pub bounds: WorldRect,
    pub lowest_order: i64,
    pub highest_order: i64,
    /// This is the side of a cell at the finest level of detail. No stroke is wider.
    pub lod_side: Option<f64>,
}
impl ChunkInfo {
    /// Describes a new chunk of these strokes.
    pub fn of(strokes: &Strokes, tags: Tags) -> Self {
        let (heads, count) = (|| strokes.heads.iter(), strokes.heads.len());
        let bounds = WorldRect::from_points(heads().flat_map(|head| [head.bounds.min, head.bounds.max]));
        let orders = || heads().map(|head| head.z_key.order);
        let (lowest_order, highest_order) = orders().min().zip(orders().max()).unwrap_or_default();
        let lod_side =
            ChunkLod::finest_side(bounds, count, heads().map(|head| head.breadth()).fold(0.0, f64::max));
        Self {
            id: ChunkId::fresh(),
            count: count as u32,
            tags,
            bounds,
            lowest_order,
            highest_order,
            lod_side,
        }
    }
}

#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct Unreadable(pub String);

impl Unreadable {
    /// This is no fault: the ink is on its way from a peer.
    pub const NOT_ARRIVED: &str = "some of the ink has not arrived yet";
}

/// Where chunks come from. It keeps recent results alive, within a budget of its own.
pub trait ChunkSource: Send + Sync {
    fn strokes(&self, chunk: &ChunkInfo) -> Result<Arc<Strokes>, Unreadable>;
    /// Levels of detail are a cache, so one may be missing.
    fn lods(&self, wanted: &[(ChunkId, u8)]) -> Vec<Option<Arc<ChunkLod>>>;

    /// Keeps strokes that were made from its own alive, within the same budget.
    fn retain(&self, strokes: Strokes) -> Arc<Strokes>;
}

enum Storage {
    Memory(Arc<Strokes>, Vec<Arc<ChunkLod>>),
    Stored(Arc<dyn ChunkSource>),
    /// The chunk has followed its page. The strokes are kept here if the original's are in memory.
    Moved {
        original: Arc<Chunk>,
        by: Transform,
        kept: OnceLock<Arc<Strokes>>,
    },
}

pub struct Chunk {
    pub info: ChunkInfo,
    storage: Storage,
    /// It is held while the disk is read, so that two painters share one read. Nothing else waits for it.
    loading: Mutex<()>,
    loaded: ArcSwapWeak<Strokes>,
    loaded_lods: Mutex<[Weak<ChunkLod>; ChunkLod::LEVELS as usize]>,
}

impl Chunk {
    /// Makes a chunk in memory. `strokes` must not be empty.
    pub fn new(strokes: Strokes, tags: Tags) -> Self {
        let info = ChunkInfo::of(&strokes, tags);
        let bounds = info.bounds;
        let lods = info.lod_side.map_or_else(Vec::new, |side| ChunkLod::all_levels(&strokes, bounds, side));
        Self::at(info, Storage::Memory(Arc::new(strokes), lods.into_iter().map(Arc::new).collect()))
    }

    pub fn stored(info: ChunkInfo, source: Arc<dyn ChunkSource>) -> Self {
        Self::at(info, Storage::Stored(source))
    }

    fn at(info: ChunkInfo, storage: Storage) -> Self {
        let (loading, loaded_lods) = Default::default();
        Self { info, storage, loading, loaded: Weak::new().into(), loaded_lods }
    }

    /// Returns the chunk as it is stored, wherever its page has moved since.
    pub fn original(self: &Arc<Self>) -> &Arc<Self> {
        if let Storage::Moved { original, .. } = &self.storage { original } else { self }
    }

    /// Returns the same chunk, with the same id, lying where `parent` does. It reads no stroke.
    pub(crate) fn following(self: &Arc<Self>, parent: Parent) -> Arc<Self> {
        let (original, mut info) = (self.original().clone(), self.original().info);
        let Some(by) = info.tags.parent.and_then(|then| then.movement_to(&parent)) else { return original };
        (info.tags.parent, info.bounds) = (Some(parent), by.outer_transformed_box(&info.bounds));
        // A grid of coverage is not turned, so a turned chunk is drawn stroke by stroke.
        info.lod_side = info.lod_side.map(|side| side * by.m11).filter(|&side| side > 0.0);
        Self::at(info, Storage::Moved { original, by, kept: OnceLock::new() }).into()
    }

    /// Returns the strokes of [`Self::original`] as they lie in this chunk.
    pub(crate) fn placed(&self, stored: &Arc<Strokes>) -> Arc<Strokes> {
        if let Storage::Moved { by, .. } = &self.storage {
            stored.transformed(by).into()
        } else {
            stored.clone()
        }
    }

    /// It may read the disk, so the input thread uses [`Self::cached_strokes`].
    pub fn strokes(&self) -> Result<Arc<Strokes>, Unreadable> {
        let _loading = self.source().map(|_| self.loading.lock());
        let strokes = match (self.cached_strokes(), &self.storage, self.source()) {
            (Some(strokes), ..) => return Ok(strokes),
            (None, Storage::Moved { original, by, .. }, Some(source)) => {
                source.retain(original.strokes()?.transformed(by))
            }
            (None, _, source) => source.expect("what is not in memory has a source").strokes(&self.info)?,
        };
        self.loaded.store(Arc::downgrade(&strokes));
        Ok(strokes)
    }

    fn source(&self) -> Option<&Arc<dyn ChunkSource>> {
        match &self.storage {
            Storage::Memory(..) => None,
            Storage::Stored(source) => Some(source),
            Storage::Moved { original, .. } => original.source(),
        }
    }

    /// Returns the strokes if they are in memory.
    pub fn cached_strokes(&self) -> Option<Arc<Strokes>> {
        match &self.storage {
            Storage::Memory(strokes, _) => Some(strokes.clone()),
            Storage::Moved { original, by, kept } if let Storage::Memory(strokes, _) = &original.storage => {
                Some(kept.get_or_init(|| strokes.transformed(by).into()).clone())
            }
            Storage::Stored(_) | Storage::Moved { .. } => self.loaded.load().upgrade(),
        }
    }

    /// Returns the coarsest level of detail whose cells are no larger than a pixel at `scale`.
    pub fn lod_level(&self, scale: f64) -> Option<u8> {
        let cells_per_pixel = 1.0 / (self.info.lod_side? * scale);
        (cells_per_pixel >= 1.0).then(|| (cells_per_pixel.log2() as u8).min(ChunkLod::LEVELS - 1))
    }

    /// Returns a level of detail if it is in memory.
    pub fn cached_lod(&self, level: u8) -> Option<Arc<ChunkLod>> {
        match &self.storage {
            Storage::Memory(_, lods) => lods.get(usize::from(level)).cloned(),
            Storage::Stored(_) => self.loaded_lods.lock().get(usize::from(level))?.upgrade(),
            Storage::Moved { original, by, .. } => Some(original.cached_lod(level)?.transformed(by).into()),
        }
    }

    /// Returns the wanted level of each chunk. Levels are small, so those on disk are read together.
    pub fn lods<'a>(wanted: &[(&'a Self, u8)]) -> Vec<Option<Arc<ChunkLod>>> {
        let original = |&(chunk, level): &(&'a Self, u8)| match &chunk.storage {
            Storage::Moved { original, .. } => (&**original, level),
            _ => (chunk, level),
        };
        let moved = |(lod, (chunk, _)): (Option<Arc<ChunkLod>>, &(&Self, u8))| match &chunk.storage {
            Storage::Moved { by, .. } => Some(lod?.transformed(by).into()),
            _ => lod,
        };
        Self::stored_lods(&Vec::from_iter(wanted.iter().map(original)))
            .into_iter()
            .zip(wanted)
            .map(moved)
            .collect()
    }

    fn stored_lods(wanted: &[(&Self, u8)]) -> Vec<Option<Arc<ChunkLod>>> {
        let mut found: Vec<_> = wanted.iter().map(|(chunk, level)| chunk.cached_lod(*level)).collect();
        let source_of = |index: usize| {
            if let Storage::Stored(source) = &wanted[index].0.storage { Some((index, source)) } else { None }
        };
        let missing: Vec<_> =
            (0..wanted.len()).filter(|&index| found[index].is_none()).filter_map(source_of).collect();
        for batch in missing.chunk_by(|a, b| Arc::ptr_eq(a.1, b.1)) {
            let names: Vec<_> =
                batch.iter().map(|&(index, _)| (wanted[index].0.info.id, wanted[index].1)).collect();
            for (&(index, _), lod) in batch.iter().zip(batch[0].1.lods(&names)) {
                let (chunk, level) = wanted[index];
                chunk.loaded_lods.lock()[usize::from(level)] =
                    lod.as_ref().map(Arc::downgrade).unwrap_or_default();
                found[index] = lod;
            }
        }
        found
    }
}

/// Groups strokes into chunks of neighbours, on all cores.
pub fn pack<'a>(strokes: impl Iterator<Item = Stroke<'a>>, tags: Tags) -> Vec<Chunk> {
    let mut placed: Vec<_> =
        strokes.map(|stroke| (stroke.head.bounds.center().to_array(), reach(stroke), stroke)).collect();
    split(&mut placed, tags)
}

/// A stroke's centre and its reach, copied out so that sorting does not chase pointers.
type Entry<'a> = ([f64; 2], f64, Stroke<'a>);

/// Width counts for much, since one wide stroke makes its whole chunk's levels of detail coarse.
fn reach(stroke: Stroke<'_>) -> f64 {
    stroke.head.bounds.width().max(stroke.head.bounds.height()).max(64.0 * stroke.head.breadth())
}

fn split(strokes: &mut [Entry<'_>], tags: Tags) -> Vec<Chunk> {
    let fits = |strokes: &[Entry<'_>]| {
        strokes.len() <= MOST_STROKES
            && strokes.iter().map(|placed| placed.2.bytes.len()).sum::<usize>() <= MOST_BYTES
    };
    if strokes.is_empty() {
        return Vec::new();
    }
    if strokes.len() == 1 || fits(strokes) {
        strokes.sort_unstable_by_key(|placed| placed.2.head.z_key);
        return vec![Chunk::new(strokes.iter().map(|placed| placed.2).collect(), tags)];
    }
    let spread = WorldRect::from_points(strokes.iter().map(|placed| WorldPoint::from(placed.0))).size();
    // Strokes that reach across the whole group would stretch every chunk that they landed in.
    let is_small = |placed: &Entry<'_>| placed.1 <= spread.width.max(spread.height) / 2.0;
    let mut middle = strokes.iter().filter(|placed| is_small(placed)).count();
    if 0 < middle && middle < strokes.len() {
        strokes.sort_unstable_by_key(|placed| !is_small(placed));
    } else {
        // The split is at a multiple of a chunk's size, so that chunks come out full.
        middle = (strokes.len().div_ceil(MOST_STROKES) / 2 * MOST_STROKES)
            .max(strokes.len().min(MOST_STROKES) / 2);
        let axis = usize::from(spread.height > spread.width);
        strokes.select_nth_unstable_by(middle, |a, b| a.0[axis].total_cmp(&b.0[axis]));
    }
    let (first, second) = strokes.split_at_mut(middle);
    let (mut chunks, more) = rayon::join(|| split(first, tags), || split(second, tags));
    chunks.extend(more);
    chunks
}
