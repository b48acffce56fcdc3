//! Writing PNG, in strips.

use std::io::Write;

use anyhow::{Result, anyhow, ensure};

use super::Export;

use crate::formats::IoContext;
use crate::render::{MAX_PIXELS, PaintOptions, Problem, paint_offscreen};

/// Readers accept no more, and a strip this wide would fill the memory.
const MAX_SIDE: u32 = 1_000_000;
const UNITS_PER_METRE: f64 = 96.0 / 0.0254;

pub(super) fn write(export: &Export, output: &mut dyn Write, io: IoContext<'_>) -> Result<()> {
    let view = export.view(export.scale)?;
    let (width, height) = view.size.to_tuple();
    ensure!(
        view.size.to_u64().area() <= MAX_PIXELS && width.max(height) <= MAX_SIDE,
        "the picture would be {width} x {height} pixels, and the limit is 500 megapixels and a million a side; ask for a lower --dpi, a --page or a --view"
    );
    let mut encoder = png::Encoder::new(output, width, height);
    let density = (view.scale * UNITS_PER_METRE).round().max(1.0) as u32;
    encoder.set_color(if export.is_transparent { png::ColorType::Rgba } else { png::ColorType::Rgb });
    encoder.set_compression(png::Compression::Fast);
    let density = png::PixelDimensions { xppu: density, yppu: density, unit: png::Unit::Meter };
    encoder.set_pixel_dims(Some(density));
    let mut file = encoder.write_header()?;
    let mut rows = file.stream_writer_with_size(1 << 16)?;
    io.progress.begin("Painting", height.into());
    let options =
        PaintOptions { is_transparent: export.is_transparent, ..PaintOptions::of(&export.settings) };
    paint_offscreen(export.within(view.area(super::PNG_MARGIN)), &view, &options, io.assets, |strip| {
        let strip = strip.map_err(|problem| match problem {
            Problem::NeedsPassword(pdf) => anyhow!("{} needs its password", pdf.name),
            Problem::Unreadable(cause) => anyhow!(cause),
        })?;
        if export.is_transparent {
            rows.write_all(&strip.to_rgba())?;
        } else {
            let pixels = strip.pixels().iter().map(|pixel| pixel.to_be_bytes());
            let rgb: Vec<_> = pixels.map(|[_, red, green, blue]| [red, green, blue]).collect();
            rows.write_all(rgb.as_flattened())?;
        }
        io.progress.advance(strip.size().height.into())
    })?;
    rows.finish()?;
    Ok(file.finish()?)
}

/// The pixels are rows of RGBA that is not premultiplied.
pub fn encode_png(width: u32, height: u32, pixels: &[u8]) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, width, height);
    encoder.set_color(png::ColorType::Rgba);
    encoder.set_compression(png::Compression::Fast);
    let mut file = encoder.write_header()?;
    file.write_image_data(pixels)?;
    file.finish()?;
    Ok(bytes)
}
