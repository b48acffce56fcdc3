//! Plain pixels that Skia can draw on.

use std::sync::atomic::{AtomicU64, Ordering};

use skia_safe::{
    AlphaType, Canvas, ColorType, Data, FilterMode, Image, ImageInfo, MipmapMode, Paint, SamplingOptions,
};

use crate::geometry::{PixelSize, ScreenRect, skia_rect};

/// The pixels are premultiplied BGRA, which is `0xAARRGGBB` in each number.
#[derive(Clone)]
pub struct Pixmap {
    version: u64,
    size: PixelSize,
    pixels: Vec<u32>,
}

impl Pixmap {
    pub fn filled(size: PixelSize, pixel: u32) -> Self {
        Self::new(size, vec![pixel; size.to_usize().area()])
    }

    pub(super) fn new(size: PixelSize, pixels: Vec<u32>) -> Self {
        Self { version: next_version(), size, pixels }
    }

    /// Each pixel is the mean of four. An odd last row or column stands in for its missing neighbour.
    pub(super) fn halved(&self) -> Self {
        let mean = |four: [u32; 4]| {
            let pair = |shift: u32| {
                let sum = four
                    .iter()
                    .fold(0x0002_0002u32, |sum, pixel| sum.wrapping_add(pixel >> shift & 0x00ff_00ff));
                (sum >> 2 & 0x00ff_00ff) << shift
            };
            pair(0) | pair(8)
        };
        let (size, width) =
            (PixelSize::from(self.size.to_array().map(|side| side.div_ceil(2))), self.size.width as usize);
        let mut pixels = Vec::with_capacity(size.to_usize().area());
        for rows in self.pixels.chunks(2 * width) {
            let [(upper, upper_rest), (lower, lower_rest)] =
                [&rows[..width], &rows[rows.len() - width..]].map(<[u32]>::as_chunks);
            pixels.extend(upper.iter().zip(lower).map(|(&[a, b], &[c, d])| mean([a, b, c, d])));
            pixels.extend(upper_rest.iter().zip(lower_rest).map(|(&a, &c)| mean([a, a, c, c])));
        }
        Self::new(size, pixels)
    }

    pub(super) fn is_opaque(&self) -> bool {
        self.pixels.iter().fold(u32::MAX, |all, pixel| all & pixel) >> 24 == 0xff
    }

    /// A PDF gives such an image no mask.
    pub(super) fn to_opaque_image(&self) -> Image {
        let info = image_info(self.size.to_i32().to_array()).with_alpha_type(AlphaType::Opaque);
        let pixels = Data::new_copy(bytemuck::cast_slice(&self.pixels));
        skia_safe::images::raster_from_data(&info, pixels, info.min_row_bytes())
            .expect("a pixmap is never empty")
    }

    /// Two pixmaps with one version have the same pixels.
    pub fn version(&self) -> u64 {
        self.version
    }

    pub fn size(&self) -> PixelSize {
        self.size
    }

    pub fn pixels(&self) -> &[u32] {
        &self.pixels
    }

    pub fn is_clear(&self) -> bool {
        self.pixels.chunks(256).all(|run| run.iter().fold(0, |any, pixel| any | pixel) == 0)
    }

    pub fn to_image(&self) -> Image {
        image_of(self.size.to_i32().to_array(), bytemuck::cast_slice(&self.pixels))
            .expect("a pixmap is never empty")
    }

    /// The result is not premultiplied.
    pub fn to_rgba(&self) -> Vec<u8> {
        let straight = |pixel: &u32| {
            let [alpha, red, green, blue] = pixel.to_be_bytes();
            let channel = |value: u8| (u16::from(value) * 255 / u16::from(alpha.max(1))) as u8;
            [channel(red), channel(green), channel(blue), alpha]
        };
        self.pixels.iter().flat_map(straight).collect()
    }

    pub fn pixels_mut(&mut self) -> &mut [u32] {
        self.version = next_version();
        &mut self.pixels
    }

    pub fn draw<T>(&mut self, draw: impl FnOnce(&Canvas) -> T) -> T {
        static SELECT_VECTOR_ROUTINES: std::sync::Once = std::sync::Once::new();
        SELECT_VECTOR_ROUTINES.call_once(skia_safe::graphics::init);
        let info = image_info(self.size.to_i32().to_array());
        let pixels = bytemuck::cast_slice_mut(self.pixels_mut());
        let mut surface =
            skia_safe::surfaces::wrap_pixels(&info, pixels, None, None).expect("a pixmap is never empty");
        draw(surface.canvas())
    }
}

pub(super) fn image_of(size: [i32; 2], pixels: &[u8]) -> Option<Image> {
    let info = image_info(size);
    skia_safe::images::raster_from_data(&info, Data::new_copy(pixels), info.min_row_bytes())
}

pub(super) fn draw_image(canvas: &Canvas, image: &Image, place: ScreenRect) {
    let sampling = SamplingOptions::new(FilterMode::Linear, MipmapMode::Nearest);
    canvas.draw_image_rect_with_sampling_options(image, None, skia_rect(place), sampling, &Paint::default());
}

/// The copy has mipmaps of its own.
pub(super) fn resized(image: &Image, size: PixelSize) -> Image {
    let mut pixmap = Pixmap::filled(size, 0);
    pixmap.draw(|canvas| draw_image(canvas, image, ScreenRect::from_size(size.to_f64())));
    let image = pixmap.to_image();
    image.with_default_mipmaps().unwrap_or(image)
}

/// The size includes its mipmaps.
pub(super) fn image_memory(image: &Image) -> usize {
    image.image_info().compute_min_byte_size() * 4 / 3
}

fn image_info([width, height]: [i32; 2]) -> ImageInfo {
    ImageInfo::new((width, height), ColorType::BGRA8888, AlphaType::Premul, None)
}

fn next_version() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(0);
    NEXT.fetch_add(1, Ordering::Relaxed)
}
