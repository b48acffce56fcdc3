//! Users' pictures, decoded at the size that they are shown at, and kept within budgets.

use std::hash::Hash;
use std::sync::{Arc, OnceLock};

use anyhow::Result;
use euclid::default::Size2D;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use skia_safe::{Canvas, FilterMode, Image, MipmapMode, Paint, SamplingOptions};

use super::previews;
use super::pyramid::Pyramid;
use crate::byte_lru::ByteLru;
use crate::document::Attachment;
use crate::render::decode::bands::{BAND_HALVINGS, decode_bands, halved_size};
use crate::render::decode::raster::{Header, raster};
use crate::render::decode::svg::Vector;
use crate::render::pixmap::image_memory;
use crate::render::{Pixmap, matrix};

const WHOLE_BYTES: usize = 96 << 20;
const COPY_BYTES: usize = 160 << 20;
const INSPECTED_BYTES: usize = 32 << 20;
/// Pyramids are on the disk. Each counts as at least the smaller number, which bounds the files that are open.
const PYRAMID_BYTES: usize = 3 << 30;
const LEAST_PYRAMID_BYTES: u64 = 64 << 20;
/// A copy in memory is between these lengths, in pixels. Larger sizes are in a pyramid.
const SHORTEST_COPY: f64 = 16.0;
const LONGEST_COPY: u32 = 2048;

pub enum Decoded {
    Raster(Image),
    Vector(Vector),
}

impl Decoded {
    /// Returns its upright size in pixels.
    pub fn size(&self) -> Size2D<f32> {
        match self {
            Self::Raster(image) => Size2D::new(image.width(), image.height()).to_f32(),
            Self::Vector(vector) => vector.size,
        }
    }

    /// Draws it from (0, 0) to its size.
    pub(crate) fn draw(&self, canvas: &Canvas, paint: &Paint) {
        let sampling = SamplingOptions::new(FilterMode::Linear, MipmapMode::Linear);
        match self {
            Self::Raster(image) => {
                canvas.draw_image_with_sampling_options(image, (0, 0), sampling, Some(paint))
            }
            Self::Vector(vector) => {
                canvas.draw_picture(&vector.drawing, None, (paint.alpha_f() < 1.0).then_some(paint))
            }
        };
    }

    fn memory(&self) -> usize {
        match self {
            Self::Raster(image) => image_memory(image),
            Self::Vector(vector) => 2 * vector.drawing.approximate_bytes_used(),
        }
    }
}

type Outcome<T> = Result<Arc<T>, String>;

/// What to draw for a picture.
pub(crate) enum Shown {
    Whole(Arc<Decoded>),
    /// It is drawn from this level.
    Tiled(Arc<Pyramid>, u32),
}

/// What reading all of a picture has shown.
pub struct Inspected {
    /// This is its upright size in pixels.
    pub size: Size2D<f32>,
    pub is_opaque: bool,
    pub preview: Option<Arc<[u8]>>,
    pub vector: Option<Arc<Decoded>>,
}

/// Threads that want one value at once share the work of making it.
struct SharedCache<Key, T, const BUDGET: usize>(Mutex<ByteLru<Key, Arc<OnceLock<Outcome<T>>>, BUDGET>>);

impl<Key: Hash + Eq, T, const BUDGET: usize> Default for SharedCache<Key, T, BUDGET> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<Key: Hash + Eq + Copy, T, const BUDGET: usize> SharedCache<Key, T, BUDGET> {
    fn get(&self, key: Key) -> Option<Outcome<T>> {
        self.0.lock().get(&key)?.get().cloned()
    }

    fn get_or_make(&self, key: Key, bytes: fn(&T) -> usize, make: impl FnOnce() -> Result<T>) -> Outcome<T> {
        let mut kept = self.0.lock();
        let slot = kept.get(&key).unwrap_or_else(|| {
            let slot = Arc::<OnceLock<_>>::default();
            kept.put(key, slot.clone(), 0);
            slot
        });
        drop(kept);
        let outcome = slot.get_or_init(|| make().map(Arc::new).map_err(|error| format!("{error:#}"))).clone();
        self.0.lock().put(key, slot, outcome.as_deref().map_or(0, bytes));
        outcome
    }
}

/// Everything is kept by the id of its file.
#[derive(Default)]
pub struct Pictures {
    /// These are SVGs, and what an export needs at its full size.
    whole: SharedCache<i64, Decoded, WHOLE_BYTES>,
    /// They are also kept by how often they were halved.
    copies: SharedCache<(i64, u32), Decoded, COPY_BYTES>,
    pyramids: SharedCache<i64, Pyramid, PYRAMID_BYTES>,
    inspected: SharedCache<i64, Inspected, INSPECTED_BYTES>,
    /// This is the longer side of each, which an SVG does not have.
    lengths: Mutex<FxHashMap<i64, Option<u32>>>,
}

impl Pictures {
    /// Returns what to draw for a picture that is shown `length` pixels long, and whether that is final.
    /// Unless it `waits` for decoding, there may be nothing yet, or only a coarser copy.
    pub(crate) fn shown_at(
        &self,
        file: &Attachment,
        length: f64,
        waits: bool,
    ) -> Option<(Result<Shown, String>, bool)> {
        let preview = std::cell::LazyCell::new(|| file.preview());
        let known = self.lengths.lock().get(&file.id).copied();
        let own = match known.or_else(|| previews::length(preview.as_ref()?).map(Some)) {
            Some(own) => own,
            None if !waits => return None,
            None => match length_of(file) {
                Ok(own) => own,
                Err(error) => return Some((Err(format!("{error:#}")), true)),
            },
        };
        self.lengths.lock().insert(file.id, own);
        let Some(own) = own else {
            return Some((
                if waits { self.decoded(file) } else { self.whole.get(file.id)? }.map(Shown::Whole),
                true,
            ));
        };
        let halvings = (f64::from(own) / length.max(SHORTEST_COPY)).log2() as u32;
        let tiled_levels = own.div_ceil(LONGEST_COPY).next_power_of_two().ilog2();
        let wanted = if halvings < tiled_levels {
            let pyramid =
                if waits { Some(self.pyramid(file, tiled_levels)) } else { self.pyramids.get(file.id) };
            pyramid.map(|pyramid| pyramid.map(|pyramid| Shown::Tiled(pyramid, halvings)))
        } else {
            let kept = self.copies.get((file.id, halvings));
            let copy = kept.or_else(|| self.copy_of_preview(file.id, own, halvings, &preview));
            copy.or_else(|| waits.then(|| self.copy(file, halvings))).map(|copy| copy.map(Shown::Whole))
        };
        wanted.map(|shown| (shown, true)).or_else(|| {
            let other = (0..=own.ilog2()).find_map(|halvings| self.copies.get((file.id, halvings)));
            let other =
                other.or_else(|| self.copy_of_preview(file.id, own, previews::halvings(own), &preview));
            Some((other?.map(Shown::Whole), false))
        })
    }

    pub fn decoded(&self, file: &Attachment) -> Outcome<Decoded> {
        self.whole.get_or_make(file.id, Decoded::memory, || match file.bytes()? {
            bytes if is_raster(&bytes) => raster(&bytes).map(Decoded::Raster),
            bytes => Vector::parse(&bytes).map(Decoded::Vector),
        })
    }

    /// Checks that a picture can be shown, without holding all of its pixels.
    pub fn inspect(&self, file: &Attachment) -> Outcome<Inspected> {
        let bytes = |it: &Inspected| {
            it.preview.as_ref().map_or(0, |preview| preview.len())
                + it.vector.as_deref().map_or(0, Decoded::memory)
        };
        self.inspected.get_or_make(file.id, bytes, || {
            let bytes = file.bytes()?;
            if !is_raster(&bytes) {
                let vector = self.decoded(file).map_err(anyhow::Error::msg)?;
                return Ok(Inspected {
                    size: vector.size(),
                    is_opaque: false,
                    preview: None,
                    vector: Some(vector),
                });
            }
            let header = Header::of(&bytes)?;
            let length = header.length();
            let (copy, is_opaque) = reduce(&bytes, &header, previews::halvings(length))?;
            let is_lossy = image::guess_format(&bytes).ok() == Some(image::ImageFormat::Jpeg);
            let preview = (previews::halvings(length) > 0).then(|| previews::encode(length, &copy, is_lossy));
            let size = header.upright_size(header.size).to_f32().to_untyped();
            Ok(Inspected { size, is_opaque, preview: preview.flatten().map(Arc::from), vector: None })
        })
    }

    fn pyramid(&self, file: &Attachment, levels: u32) -> Outcome<Pyramid> {
        let bytes = |pyramid: &Pyramid| pyramid.bytes().max(LEAST_PYRAMID_BYTES) as usize;
        self.pyramids.get_or_make(file.id, bytes, || {
            let bytes = file.bytes()?;
            Pyramid::build(&bytes, Header::of(&bytes)?, levels)
        })
    }

    fn copy(&self, file: &Attachment, halvings: u32) -> Outcome<Decoded> {
        self.copies.get_or_make((file.id, halvings), Decoded::memory, || {
            let bytes = file.bytes()?;
            Ok(ready(&reduce(&bytes, &Header::of(&bytes)?, halvings)?.0))
        })
    }

    fn copy_of_preview(
        &self,
        file: i64,
        length: u32,
        halvings: u32,
        preview: &impl std::ops::Deref<Target = Option<Arc<[u8]>>>,
    ) -> Option<Outcome<Decoded>> {
        let more = halvings.checked_sub(previews::halvings(length))?;
        let copy = (0..more).fold(previews::decode(preview.as_ref()?)?, |copy, _| copy.halved());
        Some(self.copies.get_or_make((file, halvings), Decoded::memory, || Ok(ready(&copy))))
    }
}

fn is_raster(bytes: &[u8]) -> bool {
    image::guess_format(bytes).is_ok()
}

fn length_of(file: &Attachment) -> Result<Option<u32>> {
    let bytes = file.bytes()?;
    is_raster(&bytes).then(|| Ok(Header::of(&bytes)?.length())).transpose()
}

fn ready(copy: &Pixmap) -> Decoded {
    let image = copy.to_image();
    Decoded::Raster(image.with_default_mipmaps().unwrap_or(image))
}

/// Returns a picture upright and halved so often, and whether all of it is opaque.
fn reduce(bytes: &[u8], header: &Header, halvings: u32) -> Result<(Pixmap, bool)> {
    let (in_bands, mut pixels, mut is_opaque) = (halvings.min(BAND_HALVINGS), Vec::new(), true);
    decode_bands(bytes, header, in_bands, |band, done| {
        is_opaque &= band.is_opaque();
        pixels.extend_from_slice((done..in_bands).fold(band, |band, _| band.halved()).pixels());
        Ok(())
    })?;
    let size = halved_size(header.size, in_bands);
    anyhow::ensure!(pixels.len() == size.to_usize().area() && !size.is_empty(), "the picture is damaged");
    let stored = (in_bands..halvings).fold(Pixmap::new(size, pixels), |copy, _| copy.halved());
    let turn = header.upright(stored.size());
    if turn == Default::default() {
        return Ok((stored, is_opaque));
    }
    let mut upright = Pixmap::filled(header.upright_size(stored.size()), 0);
    upright.draw(|canvas| _ = canvas.concat(&matrix(turn)).draw_image(stored.to_image(), (0, 0), None));
    Ok((upright, is_opaque))
}
