//! Large and awkward boards.

use anyhow::Result;
use quadrille::document::{Sample, StrokeStyle, Strokes, pack};
use quadrille::formats::Source;
use quadrille::geometry::Color;
use quadrille::store::BoardFile;

use super::generators::{book, scribble};
use super::sessions::import;

/// Fills an empty board, or returns `None` if what it needs is not here.
type Maker = fn(&BoardFile) -> Result<Option<()>>;

pub const ALL: [(&str, Maker); 5] = [
    ("a million generated", |file| import(file, Source::Demo { strokes: 1_000_000 }).map(Some)),
    ("a million real", |file| {
        super::handwriting::repeated(1_000_000).map(|strokes| draw(file, strokes)).transpose()
    }),
    ("100,000 on one spot", |file| {
        let mut random = fastrand::Rng::with_seed(1);
        draw(file, (0..100_000).map(|_| scribble(&mut random, [0.0, 0.0]))).map(Some)
    }),
    ("2,000 spanning 100,000", |file| {
        import(file, Source::Demo { strokes: 100_000 })?;
        let (board, mut random) = (file.load()?.bounds().unwrap_or_default(), fastrand::Rng::with_seed(1));
        let across = |_| {
            let (from, to) = (random.f64(), random.f64());
            let point = |t: f64| {
                [
                    board.min.x + board.width() * t,
                    board.min.y + board.height() * (from + (to - from) * t) + 40.0 * (t * 50.0).sin(),
                ]
            };
            (0..=200).map(|step| point(f64::from(step) / 200.0)).collect()
        };
        draw(file, (0..2000).map(across)).map(Some)
    }),
    ("2,000 pages with ink", |file| {
        let path = file.path().with_file_name("book.pdf");
        std::fs::write(&path, book(1..=2000))?;
        import(file, Source::File(path))?;
        let (corners, mut random): (Vec<_>, _) =
            (file.load()?.pages().map(|(_, page)| page.rect.min).collect(), fastrand::Rng::with_seed(1));
        let places = corners.iter().flat_map(|corner| {
            (0..100).map(|letter| {
                [
                    corner.x + 90.0 + f64::from(letter % 34) * 18.0,
                    corner.y + 950.0 + f64::from(letter / 34) * 40.0,
                ]
            })
        });
        draw(file, places.map(|place| scribble(&mut random, place))).map(Some)
    }),
];

fn draw(file: &BoardFile, lines: impl Iterator<Item = Vec<[f64; 2]>>) -> Result<()> {
    let (layer, mut strokes) = (file.load()?, Strokes::default());
    for points in lines {
        let samples: Vec<_> =
            points.into_iter().map(|point| Sample { position: point.into(), pressure: 1.0 }).collect();
        strokes.push(layer.next_z_key(), StrokeStyle::pen(2.0, Color::INK), &samples)?;
    }
    file.add(file.stager()?.chunks(&pack(strokes.iter(), Default::default()))?)
}
