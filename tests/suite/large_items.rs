//! Pictures and texts that are too large, or too many, to be handled whole.

use std::io::Cursor;

use base64::Engine;
use image::{ImageEncoder, ImageFormat, Rgb, RgbImage, codecs::jpeg::JpegEncoder};
use quadrille::editor::{Input, Key, Typed};
use quadrille::formats::Source;
use quadrille::geometry::View;
use quadrille::store::BoardFile;
use serde_json::{Value, json};

use crate::rig::{Folder, Rig, color_at, direct, in_fresh_tiles, look_the_same};

fn import(folder: &Folder, lines: &[Value]) -> Rig {
    folder.write("in.jsonl", Vec::from_iter(lines.iter().map(Value::to_string)).join("\n"));
    Rig::open(folder.board(&[Source::File(folder.path("in.jsonl"))]))
}

/// Its sides are odd, so that every halving has a row and a column left over.
fn squares() -> RgbImage {
    RgbImage::from_fn(4301, 701, |x, y| {
        Rgb([(x / 100 * 37) as u8, (y / 100 * 35) as u8, (x / 100 * 5) as u8])
    })
}

fn encoded(picture: &RgbImage, format: ImageFormat) -> Vec<u8> {
    let mut bytes = Cursor::new(Vec::new());
    picture.write_to(&mut bytes, format).unwrap();
    bytes.into_inner()
}

#[test]
fn a_large_picture_has_the_right_colours_at_every_zoom_and_no_seams() {
    let (picture, mut turned) = (squares(), Vec::new());
    let mut encoder = JpegEncoder::new_with_quality(&mut turned, 95);
    // This says to turn it clockwise.
    encoder
        .set_exif_metadata(b"II*\0\x08\0\0\0\x01\0\x12\x01\x03\0\x01\0\0\0\x06\0\0\0\0\0\0\0".into())
        .unwrap();
    image::imageops::rotate270(&picture).write_with_encoder(encoder).unwrap();
    let files =
        [ImageFormat::Png, ImageFormat::WebP, ImageFormat::Tiff].map(|format| encoded(&picture, format));
    for (number, file) in files.into_iter().chain([turned]).enumerate() {
        let folder = Folder::new();
        folder.write("picture.png", file);
        let layer = folder.board(&[Source::File(folder.path("picture.png"))]).load().unwrap();
        let corner = layer.items().find_map(|(_, item)| item.object()).unwrap().place.bounds().min;
        for (zoom, (x, y)) in [
            (3.0, (2050, 250)),
            (1.0, (4250, 650)),
            (0.4, (550, 50)),
            (0.2, (3350, 450)),
            (0.03, (1250, 350)),
        ] {
            let view = View::centred(corner + euclid::vec2(x, y).to_f64(), zoom, (600, 400).into());
            let shown = direct(&layer, &view);
            let (color, wanted) = (color_at(&shown, (300.0, 200.0)), picture[(x, y)].0);
            let slack = if zoom < 0.1 { 16 } else { 3 };
            assert!(
                (0..3).all(|at| color[at].abs_diff(wanted[at]) <= slack),
                "{number} at {zoom}: {color:?}, {wanted:?}"
            );
            assert!(look_the_same(shown.pixels(), &in_fresh_tiles(&layer, &view), 600), "{number} at {zoom}");
        }
    }
}

#[test]
fn a_far_view_needs_only_the_preview_which_goes_with_its_picture() {
    let folder = Folder::new();
    folder
        .write("photo.jpg", encoded(&RgbImage::from_pixel(1200, 900, Rgb([200, 40, 40])), ImageFormat::Jpeg));
    folder.run(&["import", "board.quad", "photo.jpg"]);
    folder.run(&["import", "copy.quad", "board.quad"]);
    rusqlite::Connection::open(folder.path("copy.quad")).unwrap().execute("DELETE FROM pieces", []).unwrap();
    let layer = BoardFile::read(&folder.path("copy.quad")).unwrap().load().unwrap();
    let far = direct(&layer, &View::centred((600.0, 450.0).into(), 0.1, (200, 200).into()));
    assert!(matches!(color_at(&far, (100.0, 100.0)), [197..=203, 37..=43, 37..=43]));

    let query = "SELECT count(*) FROM previews";
    let previews = || {
        rusqlite::Connection::open(folder.path("board.quad")).unwrap().query_row(query, [], |row| row.get(0))
    };
    assert_eq!(previews(), Ok(1));
    let mut rig = Rig::open(BoardFile::open(&folder.path("board.quad")).unwrap());
    rig.keys("Ctrl+A Delete");
    rig.session.close().unwrap();
    assert_eq!(previews(), Ok(0));
}

#[test]
fn an_svg_holds_a_picture_once_however_often_it_shows_it() {
    let (folder, png) = (Folder::new(), crate::rig::plain_png(40, 40, [0, 90, 200]));
    let file = |id: &str| json!({"type": "file", "id": id, "name": "a.png", "data": base64::prelude::BASE64_STANDARD.encode(&png)});
    let shown = |id: &str, x: u32, right: f64| json!({"type": "image", "file": id, "centre": [x, 0], "size": [40, 40], "part": [0, 0, right, 1]});
    let uses = (0..6).map(|number| {
        if number < 3 { shown("whole", 50 * number, 1.0) } else { shown("cropped", 50 * number, 0.5) }
    });
    import(&folder, &Vec::from_iter([file("whole"), file("cropped")].into_iter().chain(uses)))
        .session
        .close()
        .unwrap();
    folder.run(&["export", "board.quad", "out.svg"]);
    let svg = String::from_utf8(folder.read("out.svg")).unwrap();
    assert_eq!((svg.matches("base64").count(), svg.matches("<use").count()), (2, 6));

    let layer = folder.run(&["import", "back.quad", "out.svg"]);
    folder.run(&["export", "back.quad", "back.png"]);
    let blue = crate::rig::read_png(&folder.path("back.png"))
        .1
        .iter()
        .filter(|&&pixel| pixel == 0xff00_5ac8)
        .count();
    assert!(blue > 6 * 38 * 38, "{blue} {layer}");
}

#[test]
fn keys_reach_a_long_text_in_order_and_its_hits_are_marked_one_by_one() {
    let (folder, line) = (Folder::new(), "a few words again ".repeat(600));
    let mut rig = import(&folder, &[json!({"type": "text", "text": line, "centre": [0, 0]})]);
    rig.session.search_for("words");
    let hits = rig.finish().session.search.hits.clone();
    let pitch = rig.objects()[0].place.size.width / 600.0;
    assert!(
        hits.len() == 600
            && hits.iter().all(|hit| hit.boxes.len() == 1 && hit.boxes[0].width() < pitch / 2.0)
    );
    let mut lefts = Vec::from_iter(hits.iter().map(|hit| hit.boxes[0].min.x));
    lefts.sort_by(f64::total_cmp);
    assert!(lefts.array_windows().all(|[a, b]| (b - a - pitch).abs() < 1.0));

    // The keys come while the text is still being laid out.
    rig.keys("Ctrl+A").session.editor.handle(Input::StartLabel);
    assert!(rig.session.editor.is_typing() && rig.session.editor.is_waiting());
    let key = |key| Typed::Key(key, Default::default());
    let text = |text: &str| Typed::Text(text.into());
    for typed in
        [key(Key::End), text("o"), text("x"), key(Key::Backspace), text("n"), text("e"), key(Key::Escape)]
    {
        rig.session.editor.handle(Input::Type(typed));
    }
    assert_eq!(rig.finish().objects()[0].own_text(), Some(&*format!("{line}one")));
    assert!(!rig.session.editor.is_typing() && rig.keys("Ctrl+Z").objects()[0].own_text() == Some(&*line));
}

#[test]
fn a_kill_between_deleting_and_shrinking_is_finished_at_the_next_opening() {
    let folder = Folder::new();
    folder.board(&[Source::Demo { strokes: 3000 }]).close().unwrap();
    let connection = rusqlite::Connection::open(folder.path("board.quad")).unwrap();
    let tables = ["chunks", "chunk_data", "caches"].map(|table| format!("DELETE FROM {table};")).concat();
    connection.execute_batch(&format!("PRAGMA auto_vacuum = INCREMENTAL; {tables}")).unwrap();
    drop(connection);
    let before = folder.read("board.quad").len();
    BoardFile::open(&folder.path("board.quad")).unwrap().close().unwrap();
    assert!(folder.read("board.quad").len() < before / 2);
}
