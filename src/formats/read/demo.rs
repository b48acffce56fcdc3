//! Generated handwriting: sheets of loops and arches on a 16:9 board around the origin.

use std::f64::consts::{PI, TAU};

use anyhow::Result;
use rayon::prelude::*;

use super::Import;
use crate::document::{IdAllocator, Sample, StrokeStyle, Strokes};
use crate::formats::Progress;
use crate::geometry::{Color, WorldPoint, WorldSize, WorldVector};

const STROKES_A_SHEET: u32 = 600;
const SHEET: WorldSize = WorldSize::new(800.0, 1100.0);
const MARGIN: f64 = 60.0;
const LINE_PITCH: f64 = 40.0;
const PENS: [Color; 5] =
    [Color::INK, Color::INK, Color::rgb(0x1d4ed8), Color::rgb(0xb91c1c), Color::rgb(0x15803d)];

/// Each has a height, a swing back and an advance, which make strokes like e, l, g, n and i.
const LETTERS: [(f64, f64, f64); 6] = [
    (12.0, 4.5, 14.0),
    (25.0, 5.5, 15.0),
    (-17.0, 5.0, 14.0),
    (12.0, -1.2, 16.0),
    (13.0, 1.8, 11.0),
    (11.0, 4.0, 13.0),
];

/// Returns the numbers of columns and rows of sheets.
fn grid(strokes: u32) -> (u32, u32) {
    let sheets = strokes.div_ceil(STROKES_A_SHEET).max(1);
    let columns =
        ((f64::from(sheets) * 16.0 / 9.0 * SHEET.height / SHEET.width).sqrt().round() as u32).min(sheets);
    (columns, sheets.div_ceil(columns))
}

fn demo_size(strokes: u32) -> WorldSize {
    let (columns, rows) = grid(strokes);
    WorldSize::new(SHEET.width * f64::from(columns), SHEET.height * f64::from(rows))
}

pub(super) fn import(import: &mut Import, strokes: u32, progress: &dyn Progress) -> Result<()> {
    progress.begin("Writing the demo board", strokes.into());
    import.result.is_at_drop_target = false;
    let (columns, corner) = (grid(strokes).0, WorldPoint::zero() - demo_size(strokes) / 2.0);
    let sheet = |number: u32| {
        let count = STROKES_A_SHEET.min(strokes - number * STROKES_A_SHEET);
        let (column, row) = (f64::from(number % columns), f64::from(number / columns));
        let offset = WorldVector::new(SHEET.width * column, SHEET.height * row);
        (number, corner + offset, count, import.ids.split_off(count))
    };
    let sheets: Vec<_> = (0..strokes.div_ceil(STROKES_A_SHEET)).map(sheet).collect();
    for round in sheets.chunks(64) {
        let write = |&(number, corner, count, ids)| write_sheet(number, corner, count, ids);
        for strokes in round.par_iter().map(write).collect::<Vec<_>>() {
            progress.advance(strokes.heads.len() as u64)?;
            import.add_strokes(Default::default(), strokes)?;
        }
    }
    Ok(())
}

fn write_sheet(number: u32, corner: WorldPoint, count: u32, mut ids: IdAllocator) -> Strokes {
    let mut random = fastrand::Rng::with_seed(number.into());
    let style = StrokeStyle::pen(2.0 + random.u8(..8) as f32 / 10.0, PENS[random.usize(..PENS.len())]);
    let (mut strokes, mut pen, mut samples) =
        (Strokes::default(), WorldVector::new(MARGIN, MARGIN + LINE_PITCH), Vec::new());
    for _ in 0..count {
        let (height, swing, advance) = LETTERS[random.usize(..LETTERS.len())];
        let (height, points) = (height * (0.85 + 0.3 * random.f64()), 22 + height.abs() as u32 / 2);
        samples.clear();
        samples.extend((0..=points).map(|point| {
            let t = f64::from(point) / f64::from(points);
            let rise = height * (1.0 - (TAU * t).cos()) / 2.0;
            let across = advance * t + swing * (TAU * t).sin() + 0.25 * rise;
            let position = corner + pen + WorldVector::new(across, -rise);
            Sample { position, pressure: 0.5 + 0.4 * (PI * t * t).sin() }
        }));
        strokes.push(ids.allocate(), style, &samples).expect("a demo board is within the limits");
        pen.x += advance;
        if random.f64() < 0.22 || pen.x > SHEET.width - MARGIN {
            pen.x += 16.0;
            let ends_paragraph = random.f64() < 0.03 && pen.y < SHEET.height * 0.6;
            if ends_paragraph || pen.x > SHEET.width - 2.0 * MARGIN {
                pen = WorldVector::new(MARGIN, pen.y + LINE_PITCH * if ends_paragraph { 1.6 } else { 1.0 });
            }
        }
    }
    strokes
}
