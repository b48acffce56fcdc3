//! What people see as they work: the dark theme, emoji, ink from a mouse, and what an eraser leaves.

use quadrille::document::ObjectKind;
use quadrille::editor::{Button, Input, Key, Modifiers, Typed};
use quadrille::formats::Source;
use quadrille::session::ClipboardData;
use serde_json::{Value, json};

use crate::formats::{base64, encoded, lines_of};
use crate::rig::{Folder, Rig, color_at, plain_png, samples_of};

/// A point of the board is at the same point of the screen.
fn showing(items: &[Value]) -> (Folder, Rig) {
    let folder = Folder::new();
    folder.write("in.jsonl", lines_of(items));
    let sources = Vec::from_iter((!items.is_empty()).then(|| Source::File(folder.path("in.jsonl"))));
    let mut rig = Rig::open(folder.board(&sources));
    rig.look_at((400.0, 300.0), 1.0).settle();
    (folder, rig)
}

#[test]
fn in_the_dark_pictures_notes_and_highlights_keep_their_colours_and_so_does_ink_on_them() {
    let (_folder, mut rig) = showing(&[
        json!({"type": "file", "id": "f", "data": base64(&plain_png(8, 8, [240, 200, 30]))}),
        json!({"type": "image", "file": "f", "centre": [100, 100], "size": [100, 100]}),
        json!({"type": "text", "text": "", "centre": [300, 100], "size": [100, 100], "fill": "#fff7b2"}),
        json!({"type": "stroke", "points": [[450, 100], [550, 100]], "width": 30, "color": "#ffe60080", "highlighter": true}),
    ]);
    let kept = [(100.0, 80.0), (300.0, 80.0), (500.0, 100.0)];
    let light = rig.settle();
    rig.session.is_dark = true;
    rig.keys("P").hold(Button::Primary, &[(20.0, 130.0), (420.0, 130.0)]);
    let wet = rig.settle();
    let dry = rig.input(Input::Release(Button::Primary)).settle();
    for dark in [wet, dry] {
        assert_eq!(kept.map(|at| color_at(&dark, at)), kept.map(|at| color_at(&light, at)));
        let [on_picture, on_board, on_note, paper] =
            [100.0, 200.0, 300.0, 700.0].map(|x| color_at(&dark, (x, 130.0))[0]);
        assert_eq!([on_picture, on_note, paper, on_board], [0x1d, 0x1d, 0x1b, 208]);
    }
    rig.session.is_dark = false;
    assert_eq!(color_at(&rig.settle(), (200.0, 130.0)), [0x1d; 3]);
}

/// `scripts/setup --tests` installs a font for them on Linux.
#[cfg(target_os = "linux")]
#[test]
fn emoji_have_their_colours_in_both_themes_and_in_a_pdf() {
    let is_colorful = |pixel: &&u32| pixel.to_be_bytes()[1].abs_diff(pixel.to_be_bytes()[3]) > 40;
    for emoji in ["😀", "❤\u{fe0f}", "1\u{fe0f}\u{20e3}", "👍🏽"] {
        let (folder, mut rig) = showing(&[
            json!({"type": "text", "text": emoji, "centre": [100, 100], "font_size": 80, "bold": true}),
        ]);
        let light = rig.settle();
        assert!(light.pixels().iter().filter(is_colorful).count() > 1500, "{emoji}");
        rig.session.is_dark = true;
        assert_eq!(color_at(&rig.settle(), (100.0, 100.0)), color_at(&light, (100.0, 100.0)));
        folder.run(&["export", "board.quad", "out.pdf"]);
        crate::pdf_export::tool(&folder, "pdftoppm -r 96 -png -singlefile out.pdf out");
        assert!(
            crate::rig::read_png(&folder.path("out.png")).1.iter().filter(is_colorful).count() > 1500,
            "{emoji}"
        );
        assert!(folder.read("out.pdf").len() < 200_000);
    }
}

#[test]
fn the_part_eraser_changes_nothing_away_from_itself() {
    let square = [[200, 200], [500, 200], [500, 400], [200, 400], [200, 200]];
    let crossing = [[200, 200], [500, 200], [400, 100], [400, 300]];
    let items = [
        json!({"type": "shape", "shape": "ellipse", "centre": [300, 300], "size": [200, 200], "fill": "#f4a261"}),
        json!({"type": "stroke", "points": square, "width": 2, "color": "#000", "fill": "#f4a26180"}),
        json!({"type": "stroke", "points": crossing, "width": 24, "color": "#ffe000", "highlighter": true}),
        json!({"type": "stroke", "points": crossing, "width": 24, "color": "#0000ff80"}),
    ];
    for item in items {
        let (_folder, mut rig) = showing(std::slice::from_ref(&item));
        let before = rig.settle();
        rig.keys("Shift+E")
            .stroke(&[(300.0, 180.0), (300.0, 220.0)])
            .stroke(&[(310.0, 180.0), (310.0, 220.0)]);
        rig.stroke(&[(450.0, 180.0), (450.0, 220.0)]).input(Input::Leave);
        let after = rig.settle();
        let differs = |(x, y): (u32, u32)| {
            let [before, after] = [&before, &after].map(|picture| color_at(picture, (x.into(), y.into())));
            before.into_iter().zip(after).any(|(before, after)| before.abs_diff(after) > 110)
        };
        let changed =
            Vec::from_iter((80..420).flat_map(|y| (180..520).map(move |x| (x, y))).filter(|&at| differs(at)));
        let is_near =
            |&(x, y): &(u32, u32)| (x.abs_diff(305) < 45 || x.abs_diff(450) < 40) && y.abs_diff(200) < 45;
        assert!(!changed.is_empty() && changed.iter().all(is_near), "{item}");
        assert_eq!(color_at(&after, (400.0, 200.0)), color_at(&before, (400.0, 200.0)), "{item}");
        assert_eq!(color_at(&after, (300.0, 199.0)), [255; 3], "{item}");
    }
}

#[test]
fn a_click_in_an_empty_box_takes_the_box_within_it() {
    let boxed = |size: u32, text: Option<&str>| json!({"type": "shape", "shape": "rectangle", "centre": [400, 300], "size": [size, size], "text": text});
    for inner in [None, Some("inner")] {
        let (_folder, mut rig) = showing(&[boxed(100, inner), boxed(400, Some("outer"))]);
        for (x, size) in [(350.0, 100.0), (370.0, 100.0), (250.0, 400.0)] {
            rig.keys("Esc V").wait(1000).stroke(&[(x, 330.0)]);
            assert_eq!(rig.session.editor.selection().bounds().unwrap().width(), size, "{x}");
        }
    }
}

#[test]
fn a_slow_mouse_draws_no_stairs_and_keeps_its_corners() {
    let slope = |step: u32| (f64::from(step), f64::from(step) / 9.0);
    let arc = |step: u32| {
        (100.0 * (f64::from(step) / 100.0).sin(), 100.0 - 100.0 * (f64::from(step) / 100.0).cos())
    };
    for is_arc in [false, true] {
        let path = |step| if is_arc { arc(step) } else { slope(step) };
        let miss = |x: f64, y: f64| if is_arc { x.hypot(y - 100.0) - 100.0 } else { y - x / 9.0 };
        let (_folder, mut rig) = showing(&[]);
        rig.stroke(&Vec::from_iter((0..200).map(path).map(|(x, y)| (x.round() + 100.0, y.round() + 100.0))));
        let samples = samples_of(rig.layer()).remove(0);
        let misses = samples[15..samples.len() - 15]
            .iter()
            .map(|sample| miss(sample.position.x - 100.0, sample.position.y - 100.0));
        // Rounding alone gives 0.08.
        let variance = misses.clone().map(|miss| miss * miss).sum::<f64>() / misses.count() as f64;
        assert!(variance < 0.012, "{variance}");
    }
    let (_folder, mut rig) = showing(&[]);
    rig.stroke(&Vec::from_iter(
        (0..80).map(|step| (100.0 + f64::from(step.min(40)), 60.0 + f64::from(step.max(40)))),
    ));
    assert!(
        samples_of(rig.layer())[0]
            .iter()
            .any(|sample| sample.position.distance_to((140.0, 100.0).into()) < 0.8)
    );
}

#[test]
fn the_lightest_tap_of_a_pen_is_plainly_visible() {
    let (_folder, mut rig) = showing(&[]);
    rig.input(Input::Press { at: (100.0, 100.0).into(), button: Button::Primary, pressure: Some(0.001) });
    assert!(color_at(&rig.input(Input::Release(Button::Primary)).settle(), (100.0, 100.0))[0] < 80);
}

#[test]
fn a_word_is_selected_toward_the_arrow_in_either_direction_of_writing() {
    for (text, key, word) in [("one two three", Key::Left, "three"), ("واحد اثنان ثلاثة", Key::Right, "ثلاثة")]
    {
        let (_folder, mut rig) = showing(&[]);
        let by_word = Modifiers { shift: true, command: true, alt: false };
        rig.keys("T").stroke(&[(300.0, 300.0)]).type_text(text).input(Input::Type(Typed::Key(key, by_word)));
        assert_eq!(rig.session.editor.text.as_ref().unwrap().selected_text(), Some(word));
        let back = if key == Key::Left { Key::Right } else { Key::Left };
        rig.input(Input::Type(Typed::Key(Key::Home, Modifiers { command: true, ..Modifiers::default() })));
        rig.input(Input::Type(Typed::Key(back, by_word)));
        assert_eq!(
            rig.session.editor.text.as_ref().unwrap().selected_text().map(str::trim),
            text.split(' ').next()
        );
    }
}

#[test]
fn an_input_method_does_not_pull_the_view_back_to_the_text() {
    let (_folder, mut rig) = showing(&[]);
    rig.keys("T").stroke(&[(300.0, 300.0)]).type_text("word").look_at((400.0, 5000.0), 1.0);
    rig.input(Input::Type(Typed::Composing(String::new(), None)));
    assert_eq!(rig.session.editor.camera().centre().y, 5000.0);
}

#[test]
fn the_clipboard_gives_text_and_takes_svg_jpeg_and_excalidraw() {
    let text = |y: u32, words: &str| json!({"type": "text", "text": words, "centre": [100, y]});
    let (_folder, mut rig) = showing(&[text(200, "second"), text(100, "first")]);
    assert_eq!(rig.keys("Ctrl+A Ctrl+X").session.host.clipboard.get(false).text.unwrap(), "first\nsecond");

    let svg =
        r#"<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"><rect width="9" height="9"/></svg>"#;
    let scene = json!({"type": "excalidraw/clipboard", "elements": [{"type": "ellipse", "id": "a", "width": 9, "height": 9}]});
    let clippings = [
        ClipboardData { svg: Some(svg.into()), ..ClipboardData::default() },
        ClipboardData::of_text(svg.into()),
        ClipboardData { picture: Some(encoded(image::ImageFormat::Jpeg)), ..ClipboardData::default() },
        ClipboardData::of_text(scene.to_string()),
        ClipboardData::of_text(r#"{"type": "other"}"#.into()),
    ];
    for data in clippings {
        rig.session.host.clipboard.set(data).unwrap();
        rig.keys("Ctrl+V");
    }
    let figures = Vec::from_iter(rig.objects().iter().map(|object| object.kind.clone()));
    assert!(
        figures[..3].iter().all(ObjectKind::is_image)
            && matches!(
                figures[3..],
                [
                    ObjectKind::Shape { shape: quadrille::document::Shape::Ellipse, .. },
                    ObjectKind::Text { .. }
                ]
            )
    );
}
