//! Large and awkward boards.

use anyhow::Result;
use pdf_writer::{Name, Pdf, Rect, Ref};
use quadrille::document::{Sample, StrokeStyle, Strokes, pack};
use quadrille::formats::Source;
use quadrille::geometry::Color;
use quadrille::store::BoardFile;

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
        std::fs::write(&path, book(2000))?;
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
    let (mut layer, mut strokes) = (file.load()?, Strokes::default());
    for points in lines {
        let samples: Vec<_> =
            points.into_iter().map(|point| Sample { position: point.into(), pressure: 1.0 }).collect();
        strokes.push(layer.stamper().stamp(), StrokeStyle::pen(2.0, Color::INK), &samples)?;
    }
    file.add(file.stager()?.chunks(&pack(strokes.iter(), Default::default()))?)
}

/// Thirty points, about twenty units across.
fn scribble(random: &mut fastrand::Rng, [x, y]: [f64; 2]) -> Vec<[f64; 2]> {
    let (phase, loops) = (6.0 * random.f64(), 0.2 + 0.2 * random.f64());
    (0..30)
        .map(f64::from)
        .map(|step| {
            [x + 0.4 * step + 4.0 * (phase + loops * step).cos(), y + 9.0 * (phase + loops * step).sin()]
        })
        .collect()
}

/// A4 pages of forty lines of text.
fn book(pages: i32) -> Vec<u8> {
    let (mut pdf, [catalog, tree, font]) = (Pdf::new(), [1, 2, 3].map(Ref::new));
    let ids = (0..pages).map(|page| (Ref::new(4 + 2 * page), Ref::new(5 + 2 * page)));
    pdf.catalog(catalog).pages(tree);
    pdf.pages(tree).kids(ids.clone().map(|ids| ids.0)).count(pages);
    pdf.type1_font(font).base_font(Name(b"Times-Roman"));
    for (number, (page, stream)) in (1..).zip(ids) {
        let line = |line| {
            format!(
                "(Line {line} of page {number}: a quadtree cuts the plane in four wherever many things lie close together.) '\n"
            )
        };
        pdf.stream(
            stream,
            format!("BT /F 11 Tf 15 TL 72 780 Td {} ET", (1..=40).map(line).collect::<String>()).as_bytes(),
        );
        pdf.page(page)
            .parent(tree)
            .media_box(Rect::new(0.0, 0.0, 595.0, 842.0))
            .contents(stream)
            .resources()
            .fonts()
            .pair(Name(b"F"), font);
    }
    pdf.finish()
}
