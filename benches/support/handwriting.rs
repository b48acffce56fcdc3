//! Real handwriting from the corpus, which is not ours to ship.

const PATH: &str =
    concat!(env!("CARGO_MANIFEST_DIR"), "/../shared/corpus/excalidraw/freehand-lecture.excalidraw");
/// Room for one copy of the lecture.
const SHEET: [f64; 2] = [3600.0, 3400.0];

#[derive(serde::Deserialize)]
struct Drawing {
    elements: Vec<Element>,
}

#[derive(serde::Deserialize)]
struct Element {
    x: f64,
    y: f64,
    points: Vec<[f64; 2]>,
}

/// The points of `count` strokes: one lecture's notes, repeated in a square of sheets.
pub fn repeated(count: usize) -> Option<impl Iterator<Item = Vec<[f64; 2]>>> {
    let text = std::fs::read(PATH)
        .inspect_err(|_| println!("Real handwriting is skipped: there is no corpus."))
        .ok()?;
    let strokes = serde_json::from_slice::<Drawing>(&text).expect("the corpus is sound").elements;
    let columns = count.div_ceil(strokes.len()).isqrt();
    Some((0..count).map(move |index| {
        let (sheet, stroke) = (index / strokes.len(), &strokes[index % strokes.len()]);
        let corner =
            [stroke.x + SHEET[0] * (sheet % columns) as f64, stroke.y + SHEET[1] * (sheet / columns) as f64];
        stroke.points.iter().map(|[x, y]| [corner[0] + x, corner[1] + y]).collect()
    }))
}
