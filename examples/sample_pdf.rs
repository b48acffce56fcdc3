//! Writes `fixtures/sample.pdf`: text, a vector figure, a picture, a rotated page, and a gradient,
//! which is one of the things that PDFium has to draw.

use pdf_writer::types::FunctionShadingType;
use pdf_writer::{Content, Name, Pdf, Rect, Ref, Str};

const A4: Rect = Rect { x1: 0.0, y1: 0.0, x2: 595.0, y2: 842.0 };
const FONTS: [(Name<'_>, Name<'_>); 2] =
    [(Name(b"Body"), Name(b"Times-Roman")), (Name(b"Head"), Name(b"Helvetica-Bold"))];
const PICTURE: [i32; 2] = [240, 135];

fn main() -> std::io::Result<()> {
    let mut numbers = (1..).map(Ref::new);
    let mut next = || numbers.next().expect("the numbers do not run out");
    let (mut pdf, [catalog, tree, picture, ramp, gradient, body, head]) =
        (Pdf::new(), [(); 7].map(|()| next()));
    pdf.catalog(catalog).pages(tree);
    for (id, (_, name)) in [body, head].into_iter().zip(FONTS) {
        pdf.type1_font(id).base_font(name).encoding_predefined(Name(b"WinAnsiEncoding"));
    }
    pdf.image_xobject(picture, &landscape())
        .width(PICTURE[0])
        .height(PICTURE[1])
        .bits_per_component(8)
        .color_space()
        .device_rgb();
    pdf.exponential_function(ramp).domain([0.0, 1.0]).c0([0.11, 0.31, 0.85]).c1([0.96, 0.62, 0.04]).n(1.0);
    pdf.function_shading(gradient)
        .shading_type(FunctionShadingType::Axial)
        .coords([72.0, 0.0, 523.0, 0.0])
        .function(ramp)
        .color_space()
        .device_rgb();

    let mut pages = Vec::new();
    for (content, rotation) in [(first_page(), 0), (rotated_page(), 90), (gradient_page(), 0)] {
        let (id, stream) = (next(), next());
        pdf.stream(stream, &content.finish());
        let mut page = pdf.page(id);
        let mut resources = page.parent(tree).media_box(A4).rotate(rotation).contents(stream).resources();
        resources.fonts().pair(FONTS[0].0, body).pair(FONTS[1].0, head);
        resources.x_objects().pair(Name(b"Picture"), picture);
        resources.shadings().pair(Name(b"Gradient"), gradient);
        pages.push(id);
    }
    pdf.pages(tree).count(pages.len() as i32).kids(pages);
    std::fs::write(concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/sample.pdf"), pdf.finish())
}

fn section(content: &mut Content, top: f32, size: f32, heading: &str, text: &str) {
    content
        .set_fill_gray(0.1)
        .begin_text()
        .set_font(FONTS[1].0, size)
        .next_line(72.0, top)
        .show(Str(heading.as_bytes()));
    content.set_font(FONTS[0].0, 13.0).next_line(0.0, -8.0);
    for line in text.lines() {
        content.next_line(0.0, -18.0).show(Str(line.as_bytes()));
    }
    content.end_text();
}

fn first_page() -> Content {
    let mut content = Content::new();
    let text = "A board may hold millions of strokes, yet a screen shows only a few thousand.\n\
                A quadtree finds them: it cuts the plane in four, and cuts again wherever many\n\
                things lie close together. A search then skips every square that it does not touch.";
    section(&mut content, 760.0, 24.0, "Finding things in the plane", text);

    let mut random = fastrand::Rng::with_seed(4);
    let clump = |random: &mut fastrand::Rng, centre: f32| centre + 44.0 * (random.f32() + random.f32() - 1.0);
    let mut dots: Vec<_> = (0..46).map(|_| [clump(&mut random, 340.0), clump(&mut random, 590.0)]).collect();
    dots.extend((0..14).map(|_| [182.0 + 232.0 * random.f32(), 424.0 + 232.0 * random.f32()]));
    content.set_stroke_rgb(0.45, 0.5, 0.58).set_line_width(0.75);
    squares(&mut content, [178.0, 420.0], 240.0, &dots);
    content.set_fill_rgb(0.11, 0.31, 0.85);
    for [x, y] in dots {
        let (radius, pull) = (2.2, 2.9);
        content.move_to(x - radius, y).cubic_to(x - radius, y + pull, x + radius, y + pull, x + radius, y);
        content.cubic_to(x + radius, y - pull, x - radius, y - pull, x - radius, y).fill_nonzero();
    }

    section(
        &mut content,
        376.0,
        15.0,
        "Try it",
        "Write on this page, or beside it. Zoom in: the text and the figure stay sharp.",
    );
    content
        .save_state()
        .transform([400.0, 0.0, 0.0, 225.0, 98.0, 96.0])
        .x_object(Name(b"Picture"))
        .restore_state();
    content
}

fn squares(content: &mut Content, [left, bottom]: [f32; 2], side: f32, dots: &[[f32; 2]]) {
    content.rect(left, bottom, side, side).stroke();
    if dots
        .iter()
        .filter(|[x, y]| (left..left + side).contains(x) && (bottom..bottom + side).contains(y))
        .count()
        > 3
    {
        let half = side / 2.0;
        for corner in
            [[left, bottom], [left + half, bottom], [left, bottom + half], [left + half, bottom + half]]
        {
            squares(content, corner, half, dots);
        }
    }
}

/// Stored upright and shown on its side, as landscape pages often are.
fn rotated_page() -> Content {
    let mut content = Content::new();
    content.transform([0.0, 1.0, -1.0, 0.0, A4.x2, 0.0]);
    section(
        &mut content,
        510.0,
        24.0,
        "A page on its side",
        "Each level of a quadtree has four times the squares of the one above.",
    );
    for (level, length) in [(0.0, 2.5), (1.0, 10.0), (2.0, 40.0), (3.0, 160.0), (4.0, 640.0)] {
        content.set_fill_rgb(0.08, 0.5, 0.24).rect(72.0, 380.0 - 64.0 * level, length, 40.0).fill_nonzero();
    }
    content.set_dash_pattern([4.0, 3.0], 0.0).move_to(72.0, 100.0).line_to(770.0, 100.0).stroke();
    content
}

fn gradient_page() -> Content {
    let mut content = Content::new();
    section(&mut content, 760.0, 24.0, "Room to write", "The rest of this page is yours.");
    content.rect(72.0, 710.0, 451.0, 6.0).clip_nonzero().end_path().shading(Name(b"Gradient"));
    content
}

/// Hills under an evening sky, as RGB rows.
fn landscape() -> Vec<u8> {
    let pixel = |at: i32| {
        let (x, y) = ((at % PICTURE[0]) as f32, (at / PICTURE[0]) as f32);
        let mix = |below: [f32; 3], above: [f32; 3], share: f32| {
            [0, 1, 2]
                .map(|channel| below[channel] + (above[channel] - below[channel]) * share.clamp(0.0, 1.0))
        };
        let sky = mix(
            mix([120.0, 160.0, 220.0], [255.0, 205.0, 150.0], y / 85.0),
            [255.0, 245.0, 215.0],
            15.0 - (x - 170.0).hypot(y - 52.0),
        );
        let hill = |below, (height, shade): (f32, f32)| {
            mix(
                below,
                [shade * 0.6, shade, shade * 1.1],
                y - height - 8.0 * (x / 31.0 + height).sin() - 3.0 * (x / 11.0).cos(),
            )
        };
        [(76.0, 150.0), (95.0, 110.0), (114.0, 70.0)].into_iter().fold(sky, hill).map(|channel| channel as u8)
    };
    (0..PICTURE[0] * PICTURE[1]).flat_map(pixel).collect()
}
