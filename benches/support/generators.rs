//! What generated boards are made of.

use std::ops::RangeInclusive;

use pdf_writer::{Name, Pdf, Rect, Ref};

/// Thirty points, about twenty units across.
pub fn scribble(random: &mut fastrand::Rng, [x, y]: [f64; 2]) -> Vec<[f64; 2]> {
    let (phase, loops) = (6.0 * random.f64(), 0.2 + 0.2 * random.f64());
    (0..30)
        .map(f64::from)
        .map(|step| {
            [x + 0.4 * step + 4.0 * (phase + loops * step).cos(), y + 9.0 * (phase + loops * step).sin()]
        })
        .collect()
}

/// A4 pages of forty lines of text, which give these page numbers.
pub fn book(numbers: RangeInclusive<i32>) -> Vec<u8> {
    let (mut pdf, [catalog, tree, font]) = (Pdf::new(), [1, 2, 3].map(Ref::new));
    let pages = numbers.clone().count() as i32;
    let ids = (0..pages).map(|page| (Ref::new(4 + 2 * page), Ref::new(5 + 2 * page)));
    pdf.catalog(catalog).pages(tree);
    pdf.pages(tree).kids(ids.clone().map(|ids| ids.0)).count(pages);
    pdf.type1_font(font).base_font(Name(b"Times-Roman"));
    for (number, (page, stream)) in numbers.zip(ids) {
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
