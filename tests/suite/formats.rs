//! Other programs' notes, pictures and the open format, in and out.

use std::io::{Cursor, Write};
use std::path::{Path, PathBuf};

use base64::Engine;
use image::{ImageFormat, Rgb, RgbImage, Rgba, RgbaImage};
use serde_json::{Value, json};

use crate::rig::{Folder, SAMPLE_PDF, plain_png, read_png};

const XOURNAL: &str = r##"<?xml version="1.0"?>
<xournal creator="by hand" fileversion="4">
<page width="300" height="600">
<background type="solid" color="#ffffffff" style="graph"/>
<layer>
<stroke tool="pen" color="#ff0000ff" width="3 1.5 3">30 30 60 30 90 60</stroke>
<stroke tool="highlighter" color="#ffff007f" width="9" style="dash">30 90 90 90</stroke>
</layer>
<layer><text font="Sans Bold" size="12" x="30" y="120" color="blue">a &lt; b</text></layer>
</page>
</xournal>
"##;

pub fn corpus() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared/corpus")
}

/// Its rows, without the heading.
pub fn manifest() -> Vec<Vec<String>> {
    let text = std::fs::read_to_string(corpus().join("MANIFEST.tsv")).unwrap();
    text.lines().skip(1).map(|line| line.split('\t').map(String::from).collect()).collect()
}

/// What a command that must succeed has to say.
#[track_caller]
pub fn warnings_of(folder: &Folder, arguments: &[&str], password: &str) -> String {
    let output = folder.command(arguments).env("QUADRILLE_PDF_PASSWORD", password).output().unwrap();
    let warnings = String::from_utf8(output.stderr).unwrap();
    assert!(output.status.success(), "{arguments:?}: {warnings}");
    warnings
}

pub fn lines_of(items: &[Value]) -> String {
    items.iter().map(|item| format!("{item}\n")).collect()
}

/// Blue and twice as wide as high, with a red corner at the top left.
pub fn encoded(format: ImageFormat) -> Vec<u8> {
    let color = |x, y| Rgb(if x < 16 && y < 16 { [255, 0, 0] } else { [0, 0, 255] });
    let mut bytes = Cursor::new(Vec::new());
    RgbImage::from_fn(96, 48, color).write_to(&mut bytes, format).unwrap();
    bytes.into_inner()
}

pub fn jpeg_turned(orientation: u8) -> Vec<u8> {
    let (jpeg, start) = (
        encoded(ImageFormat::Jpeg),
        b"\xff\xe1\0\x22Exif\0\0MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0",
    );
    [&jpeg[..2], start, &[orientation], &[0; 6], &jpeg[2..]].concat()
}

/// Whether that JPEG's red corner is on the right and at the bottom, and whether it stands tall.
pub fn upright(orientation: u8) -> ((bool, bool), bool) {
    ((matches!(orientation, 2 | 3 | 6 | 7), matches!(orientation, 3 | 4 | 7 | 8)), orientation > 4)
}

fn gzipped(text: &str) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), Default::default());
    encoder.write_all(text.as_bytes()).unwrap();
    encoder.finish().unwrap()
}

pub fn base64(bytes: &[u8]) -> String {
    base64::prelude::BASE64_STANDARD.encode(bytes)
}

fn file_line(id: &str, bytes: &[u8]) -> Value {
    json!({"type": "file", "id": id, "data": base64(bytes)})
}

/// A new board, from one file.
pub struct Imported {
    pub folder: Folder,
    pub warnings: String,
    lines: Vec<Value>,
}

impl Imported {
    #[track_caller]
    pub fn new(name: &str, contents: impl AsRef<[u8]>) -> Self {
        let folder = Folder::new();
        folder.write(name, contents);
        Self::within(folder, name)
    }

    #[track_caller]
    pub fn within(folder: Folder, name: &str) -> Self {
        let warnings = warnings_of(&folder, &["import", "board.quad", name], "");
        folder.run(&["export", "board.quad", "out.jsonl"]);
        let lines =
            serde_json::Deserializer::from_slice(&folder.read("out.jsonl")).into_iter().flatten().collect();
        Self { folder, warnings, lines }
    }

    pub fn all(&self, kind: &str) -> Vec<&Value> {
        self.lines.iter().filter(|line| line["type"] == kind).collect()
    }

    pub fn export(&self, name: &str) -> Vec<u8> {
        self.folder.run(&["export", "board.quad", name]);
        self.folder.read(name)
    }

    /// Where the exported PNG has about this colour, from (0, 0) to (1, 1).
    pub fn places_of(&self, color: [u8; 3]) -> Vec<(f64, f64)> {
        self.export("out.png");
        let (size, pixels) = read_png(&self.folder.path("out.png"));
        let is_like = |pixel: u32| {
            pixel.to_be_bytes()[1..].iter().zip(color).all(|(own, other)| own.abs_diff(other) < 40)
        };
        let place = |at: u32| {
            (
                f64::from(at % size.width) / f64::from(size.width),
                f64::from(at / size.width) / f64::from(size.height),
            )
        };
        (0..).zip(pixels).filter(|each| is_like(each.1)).map(|each| place(each.0)).collect()
    }
}

#[test]
#[ignore = "needs the corpus in ../shared"]
fn the_notes_and_pictures_of_the_corpus_import_with_their_counts() {
    let rows: Vec<_> = manifest().into_iter().filter(|row| !row[0].ends_with(".pdf")).collect();
    assert!(!rows.is_empty());
    for row in rows {
        let board = Imported::within(Folder::new(), corpus().join(&row[0]).to_str().unwrap());
        let listed = |names: &[&str]| -> usize {
            let parts = row[4].split(", ").chain(row[6].split("; ")).filter_map(|part| part.split_once(' '));
            parts.filter(|part| names.contains(&part.1)).filter_map(|part| part.0.parse::<usize>().ok()).sum()
        };
        let labels = board.all("shape").iter().filter(|shape| shape["text"].is_string()).count();
        let [strokes, shapes, texts, images, pages] =
            ["stroke", "shape", "text", "image", "page"].map(|kind| board.all(kind).len());
        let expected = [
            listed(&["strokes", "brush strokes", "freedraw"]),
            listed(&["shapes", "ellipse", "arrow", "line", "rectangle", "diamond"]),
            listed(&["texts", "text"]),
            listed(&["images", "image", "vector images", "bitmap images"])
                + usize::from(row[0].starts_with("image/")),
        ];
        // Such a stroke may be left out, or come in several pieces.
        let uneven = board
            .warnings
            .split(" x stroke with parts of no width")
            .next()
            .and_then(|start| start.rsplit(' ').next()?.parse().ok());
        assert!(strokes.abs_diff(expected[0]) <= uneven.unwrap_or(0), "{}: {strokes}", row[0]);
        assert_eq!([shapes, texts + labels, images], expected[1..], "{}", row[0]);
        assert_eq!(board.all("formula").len(), listed(&["LaTeX formulas"]), "{}", row[0]);
        assert!(!row[0].starts_with("xournal/") || pages == listed(&["pages"]), "{}", row[0]);
    }
}

#[test]
fn xournal_notes_are_the_same_plain_gzipped_zipped_or_saved_by_an_editor() {
    let plain = Imported::new("notes.xopp", XOURNAL);
    let [lower, upper, page, pen, highlighter, text] = &plain.lines[..] else { panic!("{:?}", plain.lines) };
    assert_eq!(
        (&lower["name"], &upper["name"], &text["layer"]),
        (&json!("Layer 1"), &json!("Layer 2"), &upper["id"])
    );
    assert_eq!((&page["box"], &page["ruling"]), (&json!([0.0, 0.0, 400.0, 800.0]), &json!("squared")));
    assert_eq!(
        (&pen["points"][0], &pen["width"], &pen["color"]),
        (&json!([40.0, 40.0, 0.5]), &json!(4.0), &json!("#ff0000"))
    );
    assert_eq!((&highlighter["highlighter"], &highlighter["dash"]), (&json!(true), &json!("dashed")));
    assert_eq!((&text["text"], &text["bold"]), (&json!("a < b"), &json!(true)));
    assert_eq!(plain.warnings, "");

    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    zip.start_file("content.xml", zip::write::SimpleFileOptions::default()).unwrap();
    zip.write_all(XOURNAL.as_bytes()).unwrap();
    let edited = XOURNAL
        .replace('\n', "\r\n\r\n")
        .replace("#ff0000ff", "#F00")
        .replace("<layer>", "<layer new=\"1\">");
    for (name, contents) in [
        ("notes.xoj", gzipped(XOURNAL)),
        ("notes.xopp", zip.finish().unwrap().into_inner()),
        ("Мои заметки.XOPP", format!("\u{feff}{edited}").into_bytes()),
    ] {
        let mut lines = Imported::new(name, contents).lines;
        for page in lines.iter_mut().filter(|line| line["type"] == "page") {
            assert_eq!(std::mem::replace(&mut page["document_title"], "notes.xopp".into()), name);
        }
        assert_eq!(lines, plain.lines, "{name}");
    }
}

#[test]
fn a_background_pdf_is_found_beside_the_notes_or_named_as_missing() {
    let notes = XOURNAL.replace(
        r#"type="solid""#,
        r#"type="pdf" domain="absolute" filename="C:\old\slides.pdf" pageno="2""#,
    );
    let without = Imported::new("notes.xopp", &notes);
    assert!(without.warnings.contains("slides.pdf"), "{}", without.warnings);
    assert_eq!((without.all("stroke").len(), without.all("file").len()), (2, 0));

    let folder = Folder::new();
    folder.write("notes.xopp", notes);
    folder.write("slides.pdf", std::fs::read(SAMPLE_PDF).unwrap());
    let with = Imported::within(folder, "notes.xopp");
    assert_eq!((&with.all("page")[0]["origin"]["page"], with.warnings.as_str()), (&json!(2), ""));
}

#[test]
fn rnote_notes_come_in_their_order_without_the_trash_and_the_unknown_is_counted() {
    let style = json!({"smooth": {"stroke_width": 3, "stroke_color": {"r": 1, "g": 0, "b": 0, "a": 1}}});
    let (start, end) = (json!({"pos": [1, 2], "pressure": 0.5}), json!({"pos": [31, 2], "pressure": 1}));
    let old_path = json!([{"line": {"start": start, "end": end}}]);
    let new_path = json!({"start": start, "segments": [{"lineto": {"end": end}}]});
    for (snapshot, path) in [("store_snapshot", old_path), ("engine_snapshot", new_path)] {
        let stroke = json!({"brushstroke": {"path": path, "style": style}});
        let ellipse = json!({"shapestroke": {"shape": {"ellipse": {"radii": [20, 10]}}, "style": style}});
        let text = json!({"textstroke": {"text": "Hello", "text_style": {"color": {"a": 1}}}});
        let slots = |values: &[Value]| Vec::from_iter(values.iter().map(|value| json!({"value": value})));
        let notes = json!({"data": {snapshot: {
            "stroke_components": slots(&[ellipse, stroke.clone(), stroke, text, json!({"hologram": {}})]),
            "chrono_components": slots(&[2, 1, 3, 4, 5].map(|time| json!({"t": time}))),
            "trash_components": slots(&[false, false, true].map(|trashed| json!({"trashed": trashed}))),
        }}});
        let board = Imported::new("notes.rnote", gzipped(&notes.to_string()));
        let [stroke, ellipse, text] = &board.lines[..] else { panic!("{:?}", board.lines) };
        assert_eq!(
            (&stroke["points"], &stroke["color"]),
            (&json!([[1.0, 2.0, 0.5], [31.0, 2.0, 1.0]]), &json!("#ff0000"))
        );
        assert_eq!((&ellipse["size"], &text["text"]), (&json!([40.0, 20.0]), &json!("Hello")));
        assert!(board.warnings.contains("1 x item of the kind \"hologram\""), "{}", board.warnings);
    }
}

#[test]
fn excalidraw_keeps_labels_bindings_and_groups_and_leaves_out_what_was_deleted() {
    let drawing = json!({"type": "excalidraw", "elements": [
        {"id": "box", "type": "rectangle", "width": 100, "height": 60, "groupIds": ["g"], "strokeColor": "#f00", "new": [1]},
        {"id": "label", "type": "text", "containerId": "box", "text": "two\nwords", "originalText": "two words"},
        {"id": "ring", "type": "ellipse", "x": 300, "width": 60, "height": 60, "angle": 0.5, "groupIds": ["g"]},
        {"id": "gone", "type": "diamond", "width": 9, "height": 9, "isDeleted": true},
        {"id": "arrow", "type": "arrow", "x": 100, "y": 30, "points": [[0, 0], [200, 0]],
            "startBinding": {"elementId": "box"}, "endBinding": {"elementId": "gone"}},
    ]});
    let board = Imported::new("drawing.excalidraw", drawing.to_string());
    let [rectangle, ellipse, arrow] = &board.lines[..] else { panic!("{:?}", board.lines) };
    assert_eq!(
        (&rectangle["text"], &rectangle["color"], &ellipse["angle"]),
        (&json!("two\nwords"), &json!("#ff0000"), &json!(0.5))
    );
    assert!(rectangle["group"].is_string() && rectangle["group"] == ellipse["group"]);
    assert!(
        rectangle["id"].is_string()
            && arrow["anchors"][0]["to"] == rectangle["id"]
            && arrow["anchors"][1].is_null()
    );
    let edited = format!("\u{feff}{drawing:#}").replace('\n', "\r\n");
    assert_eq!(Imported::new("DRAWING.EXCALIDRAW", edited).lines, board.lines);
}

#[test]
fn json_lines_give_back_every_kind_of_item() {
    let items = [
        json!({"type": "board", "paper": "dotted", "bookmarks": [{"name": "Start", "box": [0, 0, 80, 60]}]}),
        file_line("pdf", &std::fs::read(SAMPLE_PDF).unwrap()),
        file_line("png", &plain_png(4, 4, [0, 99, 0])),
        json!({"type": "page", "file": "pdf", "page": 3, "page_size": [400, 300], "box": [0, 0, 300, 400], "turns": 1}),
        json!({"type": "page", "ruling": "ruled", "box": [0, 500, 300, 400]}),
        json!({"type": "image", "file": "png", "centre": [50, 50], "size": [40, 40], "opacity": 0.5, "locked": true}),
        json!({"type": "image", "file": "pdf", "page": 1, "page_size": [400, 300], "part": [0, 0, 0.5, 0.5], "centre": [400, 50], "size": [80, 60]}),
        json!({"type": "shape", "shape": "diamond", "id": 7, "group": "g", "centre": [-90, 0], "size": [80, 60], "text": "Label"}),
        json!({"type": "shape", "points": [[-50, 0], [0, 90]], "heads": ["none", "arrow"], "anchors": [{"to": 7, "at": [-90, 0]}, null]}),
        json!({"type": "text", "text": "日本語\n\"two\"", "centre": [0, -90], "angle": 0.25}),
        json!({"type": "text", "text": "Note", "fill": "#fe8", "centre": [200, -90], "size": [99, 99]}),
        json!({"type": "stroke", "points": [[1, 2, 0.5], [30, 40]], "width": 9, "color": "#ff0", "highlighter": true, "group": "g"}),
    ];
    let first = Imported::new("in.jsonl", lines_of(&items));
    let second = Imported::new("again.jsonl", first.folder.read("out.jsonl"));
    let kinds = |lines: &[Value]| Vec::from_iter(lines.iter().map(|line| line["type"].clone()));
    // The excerpt's page is not on the board, so it gets a file of its own.
    assert_eq!(kinds(&first.lines), kinds(&[&items[..2], &items[1..]].concat()));
    assert!(first.lines == second.lines && first.export("out.png") == second.export("out.png"));
}

#[test]
fn json_lines_may_have_capitals_nulls_and_whole_numbers_with_a_point() {
    let stroke = |point: Value| json!({"type": "stroke", "points": [point], "width": 2, "color": "#000"});
    let page = |one: Value| json!({"type": "page", "id": one, "box": [0, 0, 90, 60], "turns": one});
    let arrow =
        json!({"type": "shape", "points": [[-50, 0], [9, 9]], "anchors": [null, {"to": 1, "at": [9, 9]}]});
    let typed = [
        json!({"type": "Board", "paper": null, "bookmarks": null}),
        json!({"type": "BOARD", "paper": "ruled"}),
        stroke(json!([1, 2, null])),
        page(json!(1.0)),
        arrow.clone(),
    ];
    let clean = [json!({"type": "board", "paper": "ruled"}), stroke(json!([1, 2])), page(json!(1)), arrow];
    assert_eq!(
        Imported::new("a.jsonl", lines_of(&typed)).lines,
        Imported::new("a.jsonl", lines_of(&clean)).lines
    );
}

#[test]
fn json_lines_that_no_export_could_show_are_refused_with_their_line() {
    let (folder, pdf) = (Folder::new(), std::fs::read(SAMPLE_PDF).unwrap());
    let image = json!({"type": "image", "file": "a", "centre": [0, 0], "size": [9, 9]});
    let page = json!({"type": "page", "file": "a", "page": 4, "page_size": [9, 9], "box": [0, 0, 9, 9]});
    let excerpt = json!({"type": "image", "file": "a", "page": 4, "page_size": [9, 9], "centre": [0, 0], "size": [9, 9]});
    for (bytes, item, cause) in [
        (&[0, 0, 0][..], &image, "not a PNG"),
        (&[0, 0, 0], &page, "damaged"),
        (&pdf, &page, "no page 4"),
        (&pdf, &excerpt, "no page 4"),
    ] {
        folder.write("bad.jsonl", lines_of(&[file_line("a", bytes), item.clone()]));
        folder.refuses(&["import", "board.quad", "bad.jsonl"], &["bad.jsonl", "line 2", cause]);
    }
}

#[test]
fn a_photo_stands_upright_on_the_board_and_in_svg_where_it_stays_a_jpeg() {
    for orientation in 1..=8 {
        let board = Imported::new("photo.JFIF", jpeg_turned(orientation));
        let svg = String::from_utf8(board.export("out.svg")).unwrap();
        assert!(svg.contains(&base64(&encoded(ImageFormat::Jpeg))), "it is as it was, without its EXIF");
        for shown in [&board, &Imported::new("again.svg", svg)] {
            let ((x, y), size) = (shown.places_of([255, 0, 0])[0], &shown.all("image")[0]["size"]);
            assert_eq!(
                ((x > 0.5, y > 0.5), size[0].as_f64() < size[1].as_f64()),
                upright(orientation),
                "{orientation}"
            );
        }
    }
}

#[test]
fn what_was_erased_to_transparency_is_not_stored_or_exported() {
    let picture = |hidden: fn(u8) -> u8| {
        let pixel = |x| if x < 8 { [0, 0, 255, 255] } else { [hidden(x), 0, 0, 0] };
        RgbaImage::from_fn(16, 16, |x, _| Rgba(pixel(x as u8)))
    };
    let file = |picture: RgbaImage, format| {
        let mut bytes = Cursor::new(Vec::new());
        picture.write_to(&mut bytes, format).unwrap();
        bytes.into_inner()
    };
    let holds = |board: &Imported, export, expected: &[u8]| {
        String::from_utf8(board.export(export)).unwrap().contains(&base64(expected))
    };
    let cleared = file(picture(|_| 0), ImageFormat::Png);
    for name in ["erased.png", "erased.webp", "erased.tiff"] {
        let board = Imported::new(name, file(picture(|x| 10 * x), ImageFormat::from_path(name).unwrap()));
        assert!(holds(&board, "out.jsonl", &cleared) && holds(&board, "out.svg", &cleared), "{name}");
    }
    let uniform = file(picture(|_| 255), ImageFormat::Png);
    assert!(
        holds(&Imported::new("uniform.png", uniform.clone()), "out.jsonl", &uniform),
        "it is stored as it is"
    );
}

#[test]
fn a_picture_that_is_cut_off_is_refused_or_reported() {
    for (name, format) in
        [("a.jpg", ImageFormat::Jpeg), ("a.gif", ImageFormat::Gif), ("a.png", ImageFormat::Png)]
    {
        let whole = encoded(format);
        let board = Imported::new(name, [&whole[..], b"what a camera appends"].concat());
        assert_eq!(board.warnings, "");
        board.folder.write(name, &whole[..whole.len() - 30]);
        board.folder.refuses(&["import", "board.quad", name], &[name, "cut off"]);
    }
    let jpeg = encoded(ImageFormat::Jpeg);
    let image = format!(
        r#"<image left="0" top="0" right="9" bottom="9">{}</image></layer>"#,
        base64(&jpeg[..jpeg.len() - 30])
    );
    assert!(
        Imported::new("notes.xopp", XOURNAL.replacen("</layer>", &image, 1))
            .warnings
            .contains("1 x picture that is cut off")
    );
}

#[test]
fn an_svg_never_loads_another_file_and_may_be_gzipped() {
    let folder = Folder::new();
    folder.write("other.png", plain_png(4, 4, [255, 0, 0]));
    let svg = format!(
        r#"<svg xmlns="http://www.w3.org/2000/svg" width="40" height="40"><rect width="40" height="40" fill="blue"/>
        <image href="other.png" width="9" height="9"/><image href="{}" width="9" height="9"/></svg>"#,
        folder.path("other.png").display()
    );
    folder.write("drawing.svgz", gzipped(&svg));
    let board = Imported::within(folder, "drawing.svgz");
    assert!(board.warnings.contains("2 x SVG link"), "{}", board.warnings);
    for shown in [&board, &Imported::new("again.svg", board.export("out.svg"))] {
        assert_eq!([[255, 0, 0], [0, 0, 255]].map(|color| shown.places_of(color).len()), [0, 1600]);
    }
}

#[test]
fn text_stays_text_in_svg() {
    let typed = json!({"type": "text", "text": "a <b> & ]]> 日本語\nمرحبا\u{1}", "centre": [0, 0]});
    let svg = String::from_utf8(Imported::new("in.jsonl", typed.to_string()).export("out.svg")).unwrap();
    let lines =
        svg.split("</text>").filter(|part| part.contains("<text")).filter_map(|part| part.rsplit('>').next());
    let lines: Vec<_> = lines.map(|line| quick_xml::escape::unescape(line).unwrap()).collect();
    assert_eq!(lines, ["a <b> & ]]> 日本語", "مرحبا\u{fffd}"]);
}

#[test]
fn marks_in_every_quadrant_export_whole_however_far_out_they_are() {
    let marks = [
        (-50.0, -50.0, [255, 0, 0]),
        (50.0, -50.0, [0, 255, 0]),
        (-50.0, 50.0, [0, 0, 255]),
        (50.0, 50.0, [0, 0, 0]),
    ];
    for far in [0.0, -9e8, 9e8] {
        let items = marks.map(|(x, y, [red, green, blue])| {
            let color = format!("#{red:02x}{green:02x}{blue:02x}");
            json!({"type": "stroke", "points": [[far + x, y - far]], "width": 20, "color": color})
        });
        let board = Imported::new("in.jsonl", lines_of(&items));
        for shown in [&board, &Imported::new("again.svg", board.export("out.svg"))] {
            for (x, y, color) in marks {
                let places = shown.places_of(color);
                assert!((270..330).contains(&places.len()), "{} at {far}", places.len());
                assert!(places.iter().all(|place| (place.0 > 0.5, place.1 > 0.5) == (x > 0.0, y > 0.0)));
            }
        }
    }
}

#[cfg(unix)]
#[test]
fn an_export_follows_a_link_and_keeps_the_permissions_of_what_it_replaces() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let board = Imported::new("notes.xopp", XOURNAL);
    let folder = &board.folder;
    folder.write("private.svg", "old");
    std::fs::set_permissions(folder.path("private.svg"), PermissionsExt::from_mode(0o640)).unwrap();
    for (link, target) in [("link.svg", "private.svg"), ("early.svg", "later.svg")] {
        symlink(target, folder.path(link)).unwrap();
        board.export(link);
        assert!(folder.path(link).is_symlink() && folder.read(target).starts_with(b"<?xml"));
    }
    assert_eq!(folder.path("private.svg").metadata().unwrap().permissions().mode() & 0o777, 0o640);
    for (link, target) in [("board.svg", "board.quad"), ("circle.svg", "circle.svg")] {
        symlink(target, folder.path(link)).unwrap();
        folder.refuses(&["export", "board.quad", link], &[link]);
    }
    assert_eq!(folder.json(&["info", "board.quad"])["strokes"], 2);
}
