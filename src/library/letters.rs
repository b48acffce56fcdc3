//! A page's letters and their boxes, packed for the index. With them, a hit needs neither its board nor
//! PDFium.

use std::io::Read;

use std::ops::Range;

use anyhow::Result;
use euclid::default::Box2D;
use serde::{Deserialize, Serialize};

use crate::document::{Letter, PageText};

/// Boxes are rounded to this many steps a point.
const STEPS: f32 = 8.0;

/// Boxes are packed in blocks of this many, since a hit needs only its own few.
const BLOCK: usize = 512;

/// A letter's box is told from the last one's, since it mostly starts where that ends and is as high.
type Change = Option<[i32; 4]>;

#[derive(Serialize, Deserialize)]
pub(super) struct PackedLetters<'a> {
    characters: &'a [u8],
    #[serde(borrow)]
    blocks: Vec<&'a [u8]>,
}

fn deflate(plain: &[u8]) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    flate2::bufread::DeflateEncoder::new(plain, flate2::Compression::new(3)).read_to_end(&mut bytes)?;
    Ok(bytes)
}

fn inflate(bytes: &[u8]) -> Option<Vec<u8>> {
    let mut plain = Vec::with_capacity(4 * bytes.len());
    flate2::bufread::DeflateDecoder::new(bytes).read_to_end(&mut plain).ok().map(|_| plain)
}

pub(super) fn pack(text: &PageText) -> Result<Vec<u8>> {
    let pack_block = |letters: &[Letter]| {
        let mut last = [0i32; 4];
        let change = |letter: &Letter| -> Change {
            let Box2D { min, max } = Some(letter.bounds).filter(|bounds| *bounds != Box2D::zero())?;
            let own = [min.x, min.y, max.x, max.y].map(|edge| (edge * STEPS).round() as i32);
            let [_, top, right, bottom] = std::mem::replace(&mut last, own);
            let from = [right, top, own[0], bottom];
            Some(std::array::from_fn(|side| own[side].wrapping_sub(from[side])))
        };
        deflate(&postcard::to_stdvec(&Vec::from_iter(letters.iter().map(change)))?)
    };
    let blocks = text.letters.chunks(BLOCK).map(pack_block).collect::<Result<Vec<_>>>()?;
    let characters =
        deflate(String::from_iter(text.letters.iter().map(|letter| letter.character)).as_bytes())?;
    Ok(postcard::to_stdvec(&PackedLetters {
        characters: &characters,
        blocks: blocks.iter().map(Vec::as_slice).collect(),
    })?)
}

impl<'a> PackedLetters<'a> {
    pub fn read(bytes: &'a [u8]) -> Option<Self> {
        postcard::from_bytes(bytes).ok()
    }

    pub fn characters(&self) -> Vec<char> {
        String::from_utf8_lossy(&inflate(self.characters).unwrap_or_default()).chars().collect()
    }

    /// Returns the boxes of some of the letters.
    pub fn boxes(&self, range: Range<usize>) -> Vec<Box2D<f32>> {
        let unpack = |block: &&[u8]| {
            let changes: Vec<Change> =
                inflate(block).and_then(|plain| postcard::from_bytes(&plain).ok()).unwrap_or_default();
            changes.into_iter().scan([0i32; 4], |last, change| {
                let Some([left, top, width, bottom]) = change else { return Some(Box2D::zero()) };
                let left = last[2].wrapping_add(left);
                *last =
                    [left, last[1].wrapping_add(top), left.wrapping_add(width), last[3].wrapping_add(bottom)];
                let [left, top, right, bottom] = last.map(|edge| edge as f32 / STEPS);
                Some(Box2D::new((left, top).into(), (right, bottom).into()))
            })
        };
        self.blocks
            .iter()
            .skip(range.start / BLOCK)
            .flat_map(unpack)
            .skip(range.start % BLOCK)
            .take(range.len())
            .collect()
    }
}
