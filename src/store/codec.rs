//! The bytes of a chunk. These types are the file format: changing them needs a new version.

use anyhow::{Context, Result, ensure};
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
    seal(&FileChunk { strokes: strokes.heads.iter().map(file_stroke).collect(), points: &strokes.bytes })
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
