//! A page's letters and their boxes, packed for the index. With them, a hit needs neither its board nor
//! PDFium.

use std::io::Read;

use anyhow::Result;
use euclid::default::Box2D;

use crate::document::{Letter, PageText};

/// Boxes are rounded to this many steps a point.
const STEPS: f32 = 8.0;

/// A letter's box is told from the last one's, since it mostly starts where that ends and is as high.
type Packed = (String, Vec<Option<[i32; 4]>>);

pub(super) fn pack(text: &PageText) -> Result<Vec<u8>> {
    let mut last = [0i32; 4];
    let change = |letter: &Letter| {
        let Box2D { min, max } = Some(letter.bounds).filter(|bounds| *bounds != Box2D::zero())?;
        let own = [min.x, min.y, max.x, max.y].map(|edge| (edge * STEPS).round() as i32);
        let [_, top, right, bottom] = std::mem::replace(&mut last, own);
        let from = [right, top, own[0], bottom];
        Some(std::array::from_fn(|side| own[side].wrapping_sub(from[side])))
    };
    let packed: Packed = (
        text.letters.iter().map(|letter| letter.character).collect(),
        text.letters.iter().map(change).collect(),
    );
    let mut bytes = Vec::new();
    flate2::read::DeflateEncoder::new(&postcard::to_stdvec(&packed)?[..], flate2::Compression::new(3))
        .read_to_end(&mut bytes)?;
    Ok(bytes)
}

pub(super) fn unpack(bytes: &[u8]) -> Option<PageText> {
    let mut plain = Vec::new();
    flate2::bufread::DeflateDecoder::new(bytes).read_to_end(&mut plain).ok()?;
    let ((characters, changes), mut last): (Packed, _) = (postcard::from_bytes(&plain).ok()?, [0i32; 4]);
    let letter = |(character, change): (char, Option<[i32; 4]>)| {
        let Some([left, top, width, bottom]) = change else { return Letter::unplaced(character) };
        let left = last[2].wrapping_add(left);
        last = [left, last[1].wrapping_add(top), left.wrapping_add(width), last[3].wrapping_add(bottom)];
        let [left, top, right, bottom] = last.map(|edge| edge as f32 / STEPS);
        Letter { character, bounds: Box2D::new((left, top).into(), (right, bottom).into()) }
    };
    Some(PageText { letters: characters.chars().zip(changes).map(letter).collect(), ..PageText::default() })
}
