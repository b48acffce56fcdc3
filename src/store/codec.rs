//! The bytes of a chunk. These types are the file format: changing them needs a new version.

use anyhow::{Context, Result, ensure};
use postcard::experimental::serialized_size;
use serde::{Deserialize, Serialize};

use crate::document::{ItemId, StrokeHead, StrokeStyle, Strokes, ZKey};
use crate::geometry::{Color, Dash, WorldPoint, WorldRect, WorldVector};

#[derive(Serialize, Deserialize)]
struct FileChunk<'a> {
    strokes: Vec<FileStroke>,
    #[serde(with = "serde_bytes")]
    points: &'a [u8],
}

/// The first three fields are relative to the stroke before.
#[derive(Serialize, Deserialize)]
struct FileStroke {
    batch_xor: u64,
    serial_step: i32,
    order_step: i64,
    color: [u8; 4],
    /// It is 0 for a stroke that has been blanked.
    width: f32,
    /// A plain pen has no extras.
    extras: Option<FileExtras>,
    grain: i8,
    origin: [f64; 2],
    /// The left, top, right and bottom are in steps from the origin.
    extent: [i64; 4],
    ink_area: f32,
    point_bytes: u32,
}

#[derive(Serialize, Deserialize)]
struct FileExtras {
    fill: [u8; 4],
    dash: Dash,
    highlights: bool,
}

const BEFORE_FIRST: ZKey = ZKey { order: 0, id: ItemId { batch: 0, serial: 0 } };

pub(super) fn encode(strokes: &Strokes) -> Vec<u8> {
    let mut before = BEFORE_FIRST;
    let file_stroke = |head: &StrokeHead| {
        let (z_key, before) = (head.z_key, std::mem::replace(&mut before, head.z_key));
        let StrokeStyle { width, color, fill, dash, highlights } = head.style;
        let steps = |corner: WorldPoint| ((corner - head.origin) / StrokeHead::step(head.grain)).round();
        let corners = [head.bounds.min, head.bounds.max].map(steps);
        let [[left, top], [right, bottom]] = corners.map(|corner| corner.to_array().map(|at| at as i64));
        let extras = FileExtras { fill: fill.0, dash, highlights };
        FileStroke {
            batch_xor: z_key.id.batch ^ before.id.batch,
            serial_step: z_key.id.serial.wrapping_sub(before.id.serial) as i32,
            order_step: z_key.order.wrapping_sub(before.order),
            color: color.0,
            width,
            extras: (head.style != StrokeStyle::pen(width, color)).then_some(extras),
            grain: head.grain,
            origin: head.origin.to_array(),
            extent: [left, top, right, bottom],
            ink_area: head.ink_area,
            point_bytes: head.bytes.len() as u32,
        }
    };
    // Strokes that were read from a blanked chunk have gaps between their points.
    let points = Vec::from_iter(strokes.iter().map(|stroke| stroke.bytes)).concat();
    seal(&FileChunk { strokes: strokes.heads.iter().map(file_stroke).collect(), points: &points })
}

pub(super) fn decode(sealed: &[u8]) -> Result<Strokes> {
    let file: FileChunk<'_> = unseal(sealed)?;
    let (mut z_key, mut end) = (BEFORE_FIRST, 0u32);
    let mut heads = Vec::with_capacity(file.strokes.len());
    for stroke in file.strokes {
        z_key.id.batch ^= stroke.batch_xor;
        z_key.id.serial = z_key.id.serial.wrapping_add_signed(stroke.serial_step);
        z_key.order = z_key.order.wrapping_add(stroke.order_step);
        let bytes = end..end.saturating_add(stroke.point_bytes);
        end = bytes.end;
        if stroke.width == 0.0 {
            continue;
        }
        let (origin, [left, top, right, bottom]) = (WorldPoint::from(stroke.origin), stroke.extent);
        let corner =
            |x: i64, y: i64| origin + WorldVector::new(x as f64, y as f64) * StrokeHead::step(stroke.grain);
        let mut style = StrokeStyle::pen(stroke.width, Color(stroke.color));
        if let Some(FileExtras { fill, dash, highlights }) = stroke.extras {
            style = StrokeStyle { fill: Color(fill), dash, highlights, ..style };
        }
        let bounds = WorldRect::new(corner(left, top), corner(right, bottom));
        let FileStroke { ink_area, grain, .. } = stroke;
        let head = StrokeHead { z_key, style, origin, bounds, ink_area, grain, bytes };
        ensure!(head.is_valid() && end as usize <= file.points.len(), "a stroke in it is out of range");
        heads.push(head);
    }
    Ok(Strokes { heads, bytes: file.points.to_vec() })
}

/// Overwrites the strokes at these indices with zeroes, all but their ids and lengths. No other byte moves,
/// so SQLite need write only the pages that held them. Returns how many strokes the chunk has room for.
pub(super) fn blank(sealed: &mut [u8], is_erased: impl Fn(u32) -> bool) -> Result<usize> {
    let file: FileChunk<'_> = unseal(sealed)?;
    let (strokes, mut points) = (file.strokes, sealed.len() - 4 - file.points.len());

    let (mut header, mut index) = (serialized_size(&strokes.len())?, 0);
    for stroke in &strokes {
        let (_, rest) = postcard::take_from_bytes::<FileStroke>(&sealed[header..])?;
        let end = sealed.len() - rest.len();
        if stroke.width != 0.0 && is_erased(index) {
            let color = header + serialized_size(&(stroke.batch_xor, stroke.serial_step, stroke.order_step))?;
            let ink_area = end - serialized_size(&(stroke.ink_area, stroke.point_bytes))?;
            let (extras, extent) = (color + 8, ink_area - serialized_size(&stroke.extent)?);
            for range in [
                color..extras,
                extras + 1..extent,
                ink_area..ink_area + 4,
                points..points + stroke.point_bytes as usize,
            ] {
                sealed.get_mut(range).context("a stroke in it is out of range")?.fill(0);
            }
            // The top bit of each byte says whether the number goes on.
            sealed[extent..ink_area].iter_mut().for_each(|byte| *byte &= 0x80);
        }
        (header, points, index) =
            (end, points + stroke.point_bytes as usize, index + u32::from(stroke.width != 0.0));
    }
    let (bytes, checksum) = sealed.split_last_chunk_mut().context("it is cut off")?;
    *checksum = crc32fast::hash(bytes).to_le_bytes();
    Ok(strokes.len())
}

/// Encodes a value with postcard, and appends its CRC-32.
pub(super) fn seal(value: &impl Serialize) -> Vec<u8> {
    let mut bytes = postcard::to_stdvec(value).expect("writing to memory succeeds");
    bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
    bytes
}

pub(super) fn unseal<'a, T: Deserialize<'a>>(sealed: &'a [u8]) -> Result<T> {
    let (bytes, checksum) = sealed.split_last_chunk().context("it is cut off")?;
    ensure!(crc32fast::hash(bytes) == u32::from_le_bytes(*checksum), "its checksum is wrong");
    Ok(postcard::from_bytes(bytes)?)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::document::{IdAllocator, Sample};

    #[test]
    fn blanked_strokes_leave_only_their_ids_and_lengths() {
        let sealed = |secret: f64| {
            let (mut strokes, mut ids) = (Strokes::default(), IdAllocator::default());
            for index in 0..5 {
                let shift = if index % 2 == 1 { secret } else { 0.0 };
                let samples = [(shift, 3.0), (9.0 + 1.5 * shift, 7.0)]
                    .map(|at| Sample { position: at.into(), pressure: 1.0 });
                let z_key = ZKey { id: ItemId { batch: 7, serial: index }, ..ids.allocate() };
                let color = Color::rgb(shift as u32);
                let style = if index < 2 {
                    StrokeStyle::pen(2.0, color)
                } else {
                    StrokeStyle::highlighter(2.0, color)
                };
                strokes.push(z_key, style, &samples).unwrap();
            }
            let mut sealed = encode(&strokes);
            // The second round counts among the strokes that are left.
            assert_eq!([1, 2].map(|erased| blank(&mut sealed, |index| index == erased).unwrap()), [5, 5]);
            sealed
        };
        assert_eq!(sealed(1.0), sealed(2.0));
        // A peer stores what it has read from such a chunk.
        let left = decode(&encode(&decode(&sealed(1.0)).unwrap())).unwrap();
        assert_eq!(Vec::from_iter(left.ids().iter().map(|id| id.serial)), [0, 2, 4]);
        assert!(
            left.iter().all(|stroke| stroke
                .samples()
                .last()
                .unwrap()
                .position
                .distance_to((9.0, 7.0).into())
                < 0.02)
        );
    }
}
