//! PNG export, written in strips.

use std::io::Write;
use std::path::Path;

use anyhow::{Result, anyhow, ensure};

use super::Progress;
use crate::document::DocumentLayer;
use crate::geometry::View;
use crate::render::{Pages, Problem, paint_still};

const MAX_PIXELS: u64 = 500_000_000;
/// Beyond what readers accept, and a strip this wide would fill the memory.
const MAX_SIDE: u32 = 1_000_000;
const UNITS_PER_METRE: f64 = 96.0 / 0.0254;

/// PDFs in view that need a password must be unlocked first.
pub fn write_png(
    layer: &mut DocumentLayer,
    view: &View,
    pages: &Pages,
    path: &Path,
    progress: &dyn Progress,
) -> Result<()> {
    super::write_whole(path, |output| {
        let (width, height) = view.size.to_tuple();
        ensure!(
            view.size.to_u64().area() <= MAX_PIXELS && width.max(height) <= MAX_SIDE,
            "the picture would be {width} x {height} pixels, and the limit is 500 megapixels and a million a side; ask for a lower --dpi, a --page or a --view"
        );
        let mut encoder = png::Encoder::new(output, width, height);
        let density = (view.scale * UNITS_PER_METRE).round().max(1.0) as u32;
        encoder.set_color(png::ColorType::Rgb);
        encoder.set_compression(png::Compression::Fast);
        encoder.set_pixel_dims(Some(png::PixelDimensions {
            xppu: density,
            yppu: density,
            unit: png::Unit::Meter,
        }));
        let mut file = encoder.write_header()?;
        let mut rows = file.stream_writer_with_size(1 << 16)?;

        progress.begin(&format!("Writing {}", crate::files::name(path)), height.into());
        paint_still(layer, view, pages, |strip| {
            let strip = strip.map_err(|problem| match problem {
                Problem::NeedsPassword(pdf) => anyhow!("{} needs its password", pdf.name),
                Problem::Unreadable(cause) => anyhow!(cause),
            })?;
            let rgb: Vec<_> = strip
                .pixels()
                .iter()
                .map(|pixel| pixel.to_be_bytes())
                .map(|[_, red, green, blue]| [red, green, blue])
                .collect();
            rows.write_all(rgb.as_flattened())?;
            progress.advance(strip.size().height.into())
        })?;
        rows.finish()?;
        Ok(file.finish()?)
    })
}
