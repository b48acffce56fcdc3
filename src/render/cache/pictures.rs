//! Users' pictures, decoded when they are first needed and kept within a budget.

use std::sync::{Arc, OnceLock};

use euclid::default::Size2D;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use skia_safe::{Canvas, FilterMode, Image, MipmapMode, Paint, SamplingOptions};

use crate::byte_lru::ByteLru;
use crate::document::Attachment;
use crate::geometry::PixelSize;
use crate::render::decode::raster::{decode_pixels, raster};
use crate::render::decode::svg::Vector;
use crate::render::pixmap::{image_memory, resized};

const WHOLE_BYTES: usize = 192 << 20;
const REDUCED_BYTES: usize = 96 << 20;
/// A reduced copy is between these lengths, in pixels.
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
    pub(crate) fn draw(&self, canvas: &Canvas, opacity: f32) {
        let mut paint = Paint::default();
        paint.set_anti_alias(true).set_alpha_f(opacity);
        let sampling = SamplingOptions::new(FilterMode::Linear, MipmapMode::Linear);
        match self {
            Self::Raster(image) => {
                canvas.draw_image_with_sampling_options(image, (0, 0), sampling, Some(&paint))
            }
            Self::Vector(vector) => {
                canvas.draw_picture(&vector.drawing, None, (opacity < 1.0).then_some(&paint))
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

type Outcome = Result<Arc<Decoded>, String>;

#[derive(Default)]
pub struct Pictures {
    /// They are kept by file. Tiles that want one picture at once share one decoding.
    whole: Mutex<ByteLru<i64, Arc<OnceLock<Outcome>>, WHOLE_BYTES>>,
    /// They are kept by file and by how often it was halved. A view of many photos needs only these.
    reduced: Mutex<ByteLru<(i64, u32), Arc<Decoded>, REDUCED_BYTES>>,
    /// These are the sizes of the rasters that have been decoded.
    sizes: Mutex<FxHashMap<i64, PixelSize>>,
}

impl Pictures {
    /// Returns what to draw for a picture that is shown `length` pixels long, and whether that is final.
    /// Unless it `waits` for decoding, there may be nothing yet, or only a coarser copy.
    pub(crate) fn shown_at(&self, file: &Attachment, length: f64, waits: bool) -> Option<(Outcome, bool)> {
        let copy = |halvings| self.reduced.lock().get(&(file.id, halvings));
        if let Some(copy) = self.halvings(file, length).and_then(copy) {
            return Some((Ok(copy), true));
        }
        let whole = if waits { Some(self.decoded(file)) } else { self.cached(file) };
        let Some(whole) = whole else {
            let size = *self.sizes.lock().get(&file.id)?;
            return (1..=longest(size).ilog2()).find_map(copy).map(|copy| (Ok(copy), false));
        };
        let reduced = whole.as_ref().ok().and_then(|whole| self.reduce(file, whole, length));
        Some((reduced.map_or(whole, Ok), true))
    }

    pub fn decoded(&self, file: &Attachment) -> Outcome {
        let (slot, read) = (self.slot(file), || decode(&file.bytes()?).map(Arc::new));
        let outcome = slot.get_or_init(|| read().map_err(|error| format!("{error:#}"))).clone();
        self.whole.lock().put(file.id, slot, outcome.as_ref().map_or(0, |picture| picture.memory()));
        if let Ok(picture @ Decoded::Raster(_)) = outcome.as_deref() {
            self.sizes.lock().insert(file.id, picture.size().to_u32().cast_unit());
        }
        outcome
    }

    pub fn cached(&self, file: &Attachment) -> Option<Outcome> {
        self.whole.lock().get(&file.id)?.get().cloned()
    }

    /// Returns `None` if it is best drawn whole, or its size is not known yet.
    fn halvings(&self, file: &Attachment, length: f64) -> Option<u32> {
        let own = longest(*self.sizes.lock().get(&file.id)?);
        let halvings = (f64::from(own) / length.max(SHORTEST_COPY)).log2() as u32;
        (halvings > 0 && own >> halvings <= LONGEST_COPY).then_some(halvings)
    }

    /// Makes the smaller copies too, so that zooming out need not decode it again.
    fn reduce(&self, file: &Attachment, whole: &Decoded, length: f64) -> Option<Arc<Decoded>> {
        let Decoded::Raster(image) = whole else { return None };
        let make = |halvings: u32| {
            let size = (whole.size().to_u32() / (1 << halvings)).max(Size2D::splat(1)).cast_unit();
            let copy = Arc::new(Decoded::Raster(resized(image, size)));
            self.reduced.lock().put((file.id, halvings), copy.clone(), copy.memory());
            copy
        };
        (self.halvings(file, length)?..=self.halvings(file, 0.0)?).map(make).reduce(|largest, _| largest)
    }

    fn slot(&self, file: &Attachment) -> Arc<OnceLock<Outcome>> {
        let mut whole = self.whole.lock();
        whole.get(&file.id).unwrap_or_else(|| {
            let slot = Arc::<OnceLock<_>>::default();
            whole.put(file.id, slot.clone(), 0);
            slot
        })
    }
}

/// Checks that a picture can be shown, for less than making it ready costs.
pub fn check_picture(bytes: &[u8]) -> anyhow::Result<()> {
    match image::guess_format(bytes) {
        Ok(_) => decode_pixels(bytes).map(drop),
        Err(_) => Vector::parse(bytes).map(drop),
    }
}

fn longest(size: PixelSize) -> u32 {
    size.width.max(size.height)
}

fn decode(bytes: &[u8]) -> anyhow::Result<Decoded> {
    match image::guess_format(bytes) {
        Ok(_) => raster(bytes).map(Decoded::Raster),
        Err(_) => Vector::parse(bytes).map(Decoded::Vector),
    }
}
