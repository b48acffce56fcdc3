//! The pictures of a pruned PDF: without what a page's edge or a clip cuts off, and without metadata.

use euclid::default::{Box2D, Size2D, Transform2D};
use image::ExtendedColorType;
use image::codecs::jpeg::JpegEncoder;
use lopdf::{Dictionary, Document, Object, ObjectId, Stream, dictionary};

use super::areas::{Areas, UNIT_SQUARE};
use super::{Changes, Source, compressed};
use crate::geometry::pixels_touched;
use crate::pdf::objects::{array, name, references_in};
use crate::pdf::worker::raster::OpenPage;
use crate::pdf::{PdfError, Region};

/// A strip of this share of a picture is too thin to read, and not worth compressing it again for.
const THINNEST_STRIP: f64 = 0.005;
const JPEG_QUALITY: u8 = 90;
/// The boxes of a JPEG 2000 file that hold notes.
const JPX_NOTES: [&[u8]; 6] = [b"xml ", b"uuid", b"uinf", b"jp2i", b"asoc", b"free"];

/// Returns a form that draws only the picture's pixels in `areas`, or `None` if those are all.
pub(super) fn cropped(
    source: &Source<'_>,
    id: ObjectId,
    picture: &Dictionary,
    areas: &Areas,
    changes: &mut Changes,
) -> Result<Option<Stream>, PdfError> {
    let document = source.document;
    let side = |key: &[u8]| picture.get_deref(key, document).and_then(Object::as_i64).unwrap_or(0) as u32;
    let size = Size2D::new(side(b"Width"), side(b"Height"));
    // Less than a pixel cannot be cut off.
    let slack = THINNEST_STRIP.max(1.0 / f64::from(size.width.min(size.height)));
    if size.is_empty() || areas.cover(UNIT_SQUARE, slack) {
        return Ok(None);
    }
    let [width, height] = size.to_f64().to_array();
    let to_pixels = Transform2D::new(width, 0.0, 0.0, -height, 0.0, height);
    let shown = areas.iter().filter_map(|area| pixels_touched(to_pixels.outer_transformed_box(&area), size));
    let shown = Vec::from_iter(shown);
    let mut form = dictionary! { "Subtype" => "Form", "BBox" => [0, 0, 1, 1].map(Object::from).to_vec() };
    let Some(part) = shown.iter().copied().reduce(|a, b| a.union(&b)) else {
        return Ok(Some(Stream::new(form, Vec::new())));
    };

    let mut pixels = decoded(source, id, size, part).ok_or(PdfError::DamagedPage)?;
    if shown.len() > 1 {
        for (index, pixel) in pixels.iter_mut().enumerate() {
            let at = part.min + euclid::vec2(index as u32 % part.width(), index as u32 / part.width());
            if !shown.iter().any(|area| area.contains(at)) {
                *pixel = [255; 4];
            }
        }
    }
    let new = encoded(document, picture, &pixels, part.size(), changes).ok_or(PdfError::DamagedPage)?;
    form.set("Resources", dictionary! { "XObject" => dictionary! { "Part" => changes.add(new) } });
    let placed = to_pixels.inverse().unwrap_or_default().outer_transformed_box(&part.to_f64());
    let content =
        format!("{} 0 0 {} {} {} cm/Part Do", placed.width(), placed.height(), placed.min.x, placed.min.y);
    Ok(Some(Stream::new(form, content.into())))
}

/// Returns premultiplied BGRA. PDFium reads every kind of picture, given a page that has it.
fn decoded(source: &Source<'_>, id: ObjectId, size: Size2D<u32>, part: Box2D<u32>) -> Option<Vec<[u8; 4]>> {
    let (mut alone, mut waiting) = (Document::new(), vec![id]);
    while let Some(id) = waiting.pop() {
        let (false, Some(mut object)) = (alone.has_object(id), source.document.objects.get(&id).cloned())
        else {
            continue;
        };
        if let Ok(stream) = object.as_stream_mut() {
            stream.dict.remove(b"OC");
        }
        references_in(&object, &mut waiting);
        alone.objects.insert(id, object);
    }
    alone.max_id = alone.objects.keys().next_back()?.0;
    let content = format!("{} 0 0 {} 0 0 cm/Whole Do", size.width, size.height);
    let content = alone.add_object(Stream::new(Dictionary::new(), content.into()));
    let page = alone.add_object(dictionary! {
        "Type" => "Page",
        "MediaBox" => [0, 0, size.width, size.height].map(Object::from).to_vec(),
        "Contents" => content,
        "Resources" => dictionary! { "XObject" => dictionary! { "Whole" => id } },
    });
    let pages =
        alone.add_object(dictionary! { "Type" => "Pages", "Count" => 1, "Kids" => vec![page.into()] });
    let catalog = alone.add_object(dictionary! { "Type" => "Catalog", "Pages" => pages });
    alone.trailer.set("Root", catalog);
    let mut bytes = Vec::new();
    alone.save_to(&mut bytes).ok()?;

    let document = source.pdfium.load_pdf_from_byte_vec(bytes, None).ok()?;
    let region = Region {
        page: size.to_i32().to_array(),
        corner: part.min.to_i32().to_array(),
        size: part.size().to_i32().to_array(),
        is_clear: true,
        is_oversampled: false,
    };
    let pixels = OpenPage::new(&document, document.pages().first().ok()?).render(region).ok()?;
    Some(bytemuck::cast_vec(pixels))
}

/// It uses as few channels as the pixels need, and is lossy only if the `old` picture was.
fn encoded(
    document: &Document,
    old: &Dictionary,
    pixels: &[[u8; 4]],
    size: Size2D<u32>,
    changes: &mut Changes,
) -> Option<Stream> {
    let described = |space: &str, bits: u8| {
        dictionary! {
            "Subtype" => "Image", "Width" => size.width, "Height" => size.height,
            "ColorSpace" => space, "BitsPerComponent" => bits,
        }
    };
    let bits = |is_set: fn(&[u8; 4]) -> bool| {
        let byte = |eight: &[[u8; 4]]| {
            (0..).zip(eight).map(|(bit, pixel)| u8::from(is_set(pixel)) << (7 - bit)).sum::<u8>()
        };
        pixels.chunks(size.width as usize).flat_map(|row| row.chunks(8).map(byte)).collect()
    };
    if old.get_deref(b"ImageMask", document).and_then(Object::as_bool).unwrap_or(false) {
        let mut stencil = described("DeviceGray", 1);
        stencil.remove(b"ColorSpace");
        stencil.set("ImageMask", true);
        return Some(compressed(stencil, bits(|pixel| pixel[3] < 128)));
    }
    if pixels.iter().all(|pixel| matches!(pixel, [0, 0, 0, 255] | [255, 255, 255, 255])) {
        return Some(compressed(described("DeviceGray", 1), bits(|pixel| pixel[0] == 255)));
    }

    let is_grey = pixels.iter().all(|[blue, green, red, _]| blue == green && green == red);
    let (space, kind, channels): (_, _, &[usize]) = match is_grey {
        true => ("DeviceGray", ExtendedColorType::L8, &[0]),
        false => ("DeviceRGB", ExtendedColorType::Rgb8, &[2, 1, 0]),
    };
    let straight = |pixel: &[u8; 4], channel: usize| match pixel[3] {
        0 | 255 => pixel[channel],
        alpha => (255 * u16::from(pixel[channel]) / u16::from(alpha)) as u8,
    };
    let colors = pixels.iter().flat_map(|pixel| channels.iter().map(|&channel| straight(pixel, channel)));
    let (colors, mut entries) = (Vec::from_iter(colors), described(space, 8));
    if pixels.iter().any(|pixel| pixel[3] < 255) {
        let mask = compressed(described("DeviceGray", 8), pixels.iter().map(|pixel| pixel[3]).collect());
        entries.set("SMask", changes.add(mask));
    }
    if !matches!(filters(document, old).last(), Some(&(b"DCTDecode" | b"JPXDecode"))) {
        return Some(compressed(entries, colors));
    }
    let mut jpeg = Vec::new();
    JpegEncoder::new_with_quality(&mut jpeg, JPEG_QUALITY)
        .encode(&colors, size.width, size.height, kind)
        .ok()?;
    entries.set("Filter", "DCTDecode");
    Some(Stream::new(entries, jpeg))
}

/// They are in the order in which they decode.
fn filters<'a>(document: &'a Document, entries: &'a Dictionary) -> Vec<&'a [u8]> {
    match array(document, entries, "Filter") {
        [] => vec![name(document, entries, "Filter")],
        several => several.iter().filter_map(|filter| filter.as_name().ok()).collect(),
    }
}

/// A photo goes into a PDF as the camera's own file, with its place and its thumbnail.
pub(super) fn strip_metadata(document: &Document, stream: &mut Stream) {
    let mut filters = filters(document, &stream.dict);
    let Some(filter @ (b"DCTDecode" | b"JPXDecode")) = filters.pop() else { return };
    let filter = Object::Name(filter.into());
    let strip = |file: &[u8]| {
        if file.starts_with(b"\xff\xd8") { Some(crate::jpeg::strip(file, false)) } else { strip_jpx(file) }
    };
    if filters.is_empty() {
        if let Some(stripped) = strip(&stream.content) {
            stream.set_content(stripped);
        }
        return;
    }
    // Some programs wrap it in further filters.
    let outer = Vec::from_iter(filters.into_iter().map(|filter| Object::Name(filter.into())));
    let wrapped = Stream::new(dictionary! { "Filter" => outer }, stream.content.clone());
    if !stream.dict.has(b"DecodeParms")
        && let Some(stripped) = wrapped.get_plain_content().ok().and_then(|file| strip(&file))
    {
        stream.dict.set("Filter", filter);
        stream.set_content(stripped);
    }
}

/// Returns `None` for a bare codestream, which has no boxes.
fn strip_jpx(mut file: &[u8]) -> Option<Vec<u8>> {
    let mut kept = Vec::new();
    (file.get(4..8)? == b"jP  ").then_some(())?;
    while let Some((length, rest)) = file.split_first_chunk() {
        // The lengths 0 and 1 are for a box that runs to the end, and for a very long one.
        let length = Some(u32::from_be_bytes(*length) as usize).filter(|&length| length >= 8);
        let whole = file.split_off(..length.unwrap_or(usize::MAX).min(file.len()))?;
        if !JPX_NOTES.iter().any(|kind| rest.starts_with(kind)) {
            kept.extend(whole);
        }
    }
    Some(kept)
}
