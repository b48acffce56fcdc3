//! A course of lectures, with everything that a board can hold. A lecture is two pages of a PDF
//! with 300 strokes, a diagram of 40 labelled boxes and arrows, and ten sticky notes. Every third
//! has a photo of its own.

use std::io::{BufWriter, Write};
use std::path::Path;

use anyhow::Result;
use base64::Engine;
use serde_json::json;

use super::generators::{book, scribble};

/// Writes `course.jsonl`, its PDF as `slides.pdf`, and that with a new first page as `revised.pdf`.
pub fn write(folder: &Path, lectures: u32) -> Result<()> {
    let (slides, mut random) = (book(1..=2 * lectures as i32), fastrand::Rng::with_seed(9));
    std::fs::write(folder.join("slides.pdf"), &slides)?;
    std::fs::write(folder.join("revised.pdf"), book(0..=2 * lectures as i32))?;
    let mut output = BufWriter::new(std::fs::File::create(folder.join("course.jsonl"))?);
    let mut put = |record: serde_json::Value| writeln!(output, "{record}");
    let [slides, photo] = [slides, photo()?].map(|bytes| base64::prelude::BASE64_STANDARD.encode(bytes));
    put(json!({"type": "file", "id": "slides", "data": slides}))?;
    let columns = lectures.isqrt();
    for lecture in 0..lectures {
        let at = |x: u32, y: u32| [lecture % columns * 2600 + x, lecture / columns * 2400 + y].map(f64::from);
        for page in 0..2 {
            let ([x, y], number) = (at(0, 1150 * page), 2 * lecture + page + 1);
            put(
                json!({"type": "page", "box": [x, y, 793, 1123], "file": "slides", "page": number, "page_size": [595, 842]}),
            )?;
        }
        for letter in 0..300 {
            let points = scribble(&mut random, at(90 + letter % 50 * 18, 950 + letter / 50 * 30));
            let group = (letter < 40).then(|| format!("{lecture}.{}", letter / 20));
            put(json!({"type": "stroke", "points": points, "width": 2, "color": "#1d4ed8", "group": group}))?;
        }
        let (id, centre) = (
            |step: u32| format!("{lecture}.{step}"),
            |step: u32| at(1100 + step % 5 * 260, 100 + step / 5 * 180),
        );
        for step in 0..20 {
            let (shape, next) = (["rectangle", "ellipse"][step as usize % 2], (step + 1) % 20);
            put(
                json!({"type": "shape", "id": id(step), "shape": shape, "centre": centre(step), "size": [170, 80], "text": format!("Step {step}")}),
            )?;
            let anchors = [step, next].map(|end| json!({"to": id(end), "at": centre(end)}));
            put(
                json!({"type": "shape", "points": [centre(step), centre(next)], "heads": ["none", "arrow"], "anchors": anchors}),
            )?;
        }
        for note in 0..10 {
            let text = format!("Note {note} of lecture {lecture}: ask why the tree is never rebuilt");
            put(
                json!({"type": "text", "text": text, "centre": at(1100 + note % 5 * 260, 1000 + note / 5 * 240), "size": [200, 200], "fill": "#fff3a3"}),
            )?;
        }
        if lecture % 3 == 0 {
            put(json!({"type": "file", "id": id(99), "data": photo}))?;
            put(json!({"type": "image", "file": id(99), "centre": at(1600, 1850), "size": [1000, 750]}))?;
        }
    }
    Ok(output.flush()?)
}

/// Three megapixels.
fn photo() -> Result<Vec<u8>> {
    let pixel =
        |x: u32, y: u32| image::Rgb([x / 8, y / 6, (x / 90 * 67) ^ (y / 90 * 45)].map(|level| level as u8));
    let mut bytes = std::io::Cursor::new(Vec::new());
    image::RgbImage::from_fn(2000, 1500, pixel).write_to(&mut bytes, image::ImageFormat::Jpeg)?;
    Ok(bytes.into_inner())
}
