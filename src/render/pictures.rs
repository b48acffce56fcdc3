//! Users' pictures, decoded when they are first needed and kept within a budget.

use std::collections::VecDeque;
use std::io::Cursor;
use std::sync::Arc;
use std::sync::OnceLock;

use anyhow::{Context, Result, anyhow, ensure};
use euclid::default::Size2D;
use image::{DynamicImage, ImageDecoder, ImageReader};
use parking_lot::Mutex;
use skia_safe::{Canvas, FilterMode, Image, MipmapMode, Paint, SamplingOptions};

use super::vector::Vector;
use crate::document::{Attachment, Picture};

pub const MAX_PIXELS: u64 = 500_000_000;
const KEPT_BYTES: usize = 192 << 20;

pub enum Decoded {
    Raster(Image),
    Vector(Vector),
}

impl Decoded {
    /// Upright, in pixels.
    pub fn size(&self) -> Size2D<f32> {
        match self {
            Self::Raster(image) => Size2D::new(image.width(), image.height()).to_f32(),
            Self::Vector(vector) => vector.size,
        }
    }

    /// From (0, 0) to its size.
    pub(super) fn draw(&self, canvas: &Canvas, opacity: f32) {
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
            Self::Raster(image) => image.image_info().compute_min_byte_size() * 4 / 3,
            Self::Vector(vector) => vector.drawing.approximate_bytes_used(),
        }
    }
}

type Outcome = Result<Arc<Decoded>, String>;

/// By file, the latest used last. Tiles that want one picture at once share one decoding.
#[derive(Default)]
pub struct Pictures(Mutex<VecDeque<(i64, Arc<OnceLock<Outcome>>)>>);

impl Pictures {
    pub(super) fn at_hand(&self, file: &Attachment) -> Option<Outcome> {
        self.slot(file).get().cloned()
    }

    pub fn decoded(&self, file: &Attachment) -> Outcome {
        let read = || decode(&file.bytes()?).map(Arc::new);
        let outcome = self.slot(file).get_or_init(|| read().map_err(|error| format!("{error:#}"))).clone();
        let memory = |slot: &OnceLock<Outcome>| {
            slot.get().and_then(|outcome| outcome.as_ref().ok()).map_or(0, |picture| picture.memory())
        };
        let mut kept = self.0.lock();
        let mut bytes: usize = kept.iter().map(|(_, slot)| memory(slot)).sum();
        while bytes > KEPT_BYTES && kept.len() > 1 {
            bytes -= kept.pop_front().map_or(0, |(_, slot)| memory(&slot)).min(bytes);
        }
        outcome
    }

    fn slot(&self, file: &Attachment) -> Arc<OnceLock<Outcome>> {
        let mut kept = self.0.lock();
        let found =
            kept.iter().rposition(|entry| entry.0 == file.id).and_then(|position| kept.remove(position));
        kept.push_back_mut(found.unwrap_or((file.id, Arc::default()))).1.clone()
    }
}

fn decode(bytes: &[u8]) -> Result<Decoded> {
    match image::guess_format(bytes) {
        Ok(_) => raster(bytes).map(Decoded::Raster),
        Err(_) => Vector::parse(bytes).map(Decoded::Vector),
    }
}

/// Upright, whatever way the camera was held. Of an animation, the first frame.
pub(super) fn raster(bytes: &[u8]) -> Result<Image> {
    let damaged =
        |error: image::ImageError| anyhow!("the picture is cut off, damaged or of an unusual kind ({error})");
    let mut reader = ImageReader::new(Cursor::new(bytes)).with_guessed_format()?;
    reader.no_limits();
    let mut decoder = reader.into_decoder().map_err(damaged)?;
    let (width, height) = decoder.dimensions();
    ensure!(
        u64::from(width) * u64::from(height) <= MAX_PIXELS,
        "the picture has {width} x {height} pixels, and the limit is 500 megapixels; reduce it first"
    );
    let orientation = decoder.orientation().map_err(damaged)?;
    let mut picture = DynamicImage::from_decoder(decoder).map_err(damaged)?;
    picture.apply_orientation(orientation);
    let mut rgba = picture.into_rgba8();
    rgba.as_chunks_mut::<4>().0.iter_mut().for_each(|pixel| pixel.swap(0, 2));
    let picture = Picture::ready(rgba.width() as i32, rgba.height() as i32, rgba.into_raw());
    Ok(picture.context("the picture is too large to show")?.0)
}
