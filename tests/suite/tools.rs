//! The highlighter, the erasers, shapes, arrows, text and pictures, on the real editor.

use std::f64::consts::TAU;

use quadrille::document::{Object, ObjectKind, Restyle, Shape};
use quadrille::editor::{Button, Command, Input, Key, Modifiers, Typed};
use quadrille::geometry::{Color, MAX_ZOOM, MIN_ZOOM, WorldPoint};
use quadrille::session::ClipboardData;
use quadrille::store::BoardFile;

use crate::rig::{
    Folder, Rig, SAMPLE_PDF, color_at, direct, ink_in, look_the_same, plain_png, read_png, samples_of,
};

fn ring(centre: (f64, f64), radii: (f64, f64), steps: u32) -> Vec<(f64, f64)> {
    let turns = (0..=steps).map(|step| f64::from(step) * TAU / f64::from(steps));
    turns.map(|turn| (centre.0 + radii.0 * turn.cos(), centre.1 + radii.1 * turn.sin())).collect()
}

/// Through the corners, with a wobble.
fn rough(corners: &[(f64, f64)]) -> Vec<(f64, f64)> {
    let along = corners.windows(2).flat_map(|side| {
        (0..=20).map(|step| WorldPoint::from(side[0]).lerp(side[1].into(), f64::from(step) / 20.0))
    });
    (0..)
        .map(f64::from)
        .zip(along)
        .map(|(step, at)| (at.x + 3.0 * (step / 3.0).sin(), at.y + 3.0 * (step / 4.0).cos()))
        .collect()
}

pub fn points_of(object: &Object) -> &[WorldPoint] {
    let ObjectKind::Line(line) = &object.kind else { panic!("it is not a line") };
    &line.points
}

fn text_of(object: &Object) -> &str {
    &object.text.as_ref().unwrap().content
}

#[test]
fn a_curve_is_stored_alike_on_an_empty_board_and_on_a_full_one() {
    let [empty, full] = [0, 200_000].map(|strokes| {
        let folder = Folder::new();
        let mut rig = Rig::open(folder.board(&[quadrille::formats::Source::Demo { strokes }]));
        rig.drag(Button::Primary, &[(10.0, 10.0)])
            .drag(Button::Primary, &ring((400.0, 300.0), (200.0, 200.0), 240));
        samples_of(rig.layer()).pop().unwrap()
    });
    assert!(empty == full && empty.len() >= 240);
}

#[test]
fn taps_look_the_same_exported_and_a_large_eraser_takes_them() {
    let folder = Folder::new();
    let mut rig = Rig::open(folder.board(&[]));
    for (x, pressure) in
        [(100.0, Some(0.0)), (150.0, Some(0.05)), (200.0, Some(0.5)), (250.0, Some(1.0)), (300.0, None)]
    {
        rig.input(Input::Press { at: (x, 100.0).into(), button: Button::Primary, pressure })
            .input(Input::Release(Button::Primary));
    }
    assert!(rig.session.flush());
    folder.run(&["export", "board.quad", "dots.png", "--view", "0,0,1", "--size", "800x600"]);
    assert!(look_the_same(rig.settle().pixels(), &read_png(&folder.path("dots.png")).1, 800));
    assert_eq!(rig.keys("Shift+E").stroke(&[(90.0, 104.0), (210.0, 104.0)]).layer().stroke_count(), 2);
    assert_eq!(rig.keys("E").stroke(&[(90.0, 104.0), (310.0, 104.0)]).layer().stroke_count(), 0);
}

#[test]
fn a_trembling_pen_is_smoothed_and_its_tip_does_not_lag() {
    let folder = Folder::new();
    let mut rig = Rig::open(folder.board(&[]));
    let at =
        |step: u32| (400.0 + f64::from(step), 300.0 + if step.is_multiple_of(2) { 0.3 } else { -0.3 }).into();
    rig.input(Input::Press { at: at(0), button: Button::Primary, pressure: Some(0.5) });
    (1..=60).for_each(|step| _ = rig.input(Input::Move { at: at(step), pressure: Some(0.5) }));
    let stroke = samples_of(rig.input(Input::Release(Button::Primary)).layer()).remove(0);
    assert!(
        stroke.iter().filter(|sample| (8.0..52.0).contains(&sample.position.x)).all(|sample| sample
            .position
            .y
            .abs()
            < 0.1)
    );
    assert!(stroke.last().unwrap().position.distance_to((60.0, 0.3).into()) < 0.05);
}

#[test]
fn a_highlighter_leaves_ink_dark_tints_a_scan_and_does_not_darken_where_it_crosses_itself() {
    let folder = Folder::new();
    folder.write("scan.png", plain_png(100, 100, [220, 220, 220]));
    let mut rig = Rig::open(folder.board(&[]));
    rig.import(folder.path("scan.png"))
        .keys("6")
        .stroke(&[(150.0, 250.0), (150.0, 350.0)])
        .keys("7")
        .settle();
    let wet = rig
        .hold(Button::Primary, &[(100.0, 300.0), (600.0, 300.0), (250.0, 150.0), (250.0, 400.0)])
        .session
        .frame(0)
        .to_pixmap();
    let dry = rig.input(Input::Release(Button::Primary)).settle();
    assert!(look_the_same(wet.pixels(), dry.pixels(), 800));
    let [ink, paper, crossing, scan] = [150.0, 200.0, 250.0, 400.0].map(|x| color_at(&dry, (x, 300.0)));
    assert!(
        ink.iter().all(|&channel| channel <= 0x1d) && paper[0] == 255 && paper[2] < 140 && crossing == paper
    );
    assert!(scan[0] == 220 && scan[2] < 120);
}

#[test]
fn the_part_eraser_cuts_all_that_it_sweeps_and_one_undo_mends_it() {
    let folder = Folder::new();
    let mut rig = Rig::open(folder.board(&[quadrille::formats::Source::File(SAMPLE_PDF.into())]));
    rig.look_at((560.0, 400.0), 1.0);
    for x in (0..50).map(|line| 100.0 + 12.0 * f64::from(line)) {
        rig.drag(Button::Primary, &[(x, 100.0), (x, 300.0)]);
    }
    let before = rig.to_jsonl();
    rig.keys("Shift+E").stroke(&[(60.0, 200.0), (760.0, 200.0)]);
    let pieces = samples_of(rig.layer());
    assert_eq!((pieces.len(), rig.layer().page_count()), (100, 3));
    let gap = |piece: &Vec<quadrille::document::Sample>| {
        piece.iter().map(|sample| (sample.position.y - 300.0).abs()).fold(f64::MAX, f64::min)
    };
    assert!(pieces.iter().all(|piece| (9.4..9.7).contains(&gap(piece))));
    assert_eq!(rig.keys("Ctrl+Z").to_jsonl(), before);
}

#[test]
fn the_part_eraser_cuts_a_shape_and_both_spare_pictures_and_notes() {
    let folder = Folder::new();
    folder.write("photo.png", plain_png(60, 60, [0, 90, 200]));
    let mut rig = Rig::open(folder.board(&[]));
    rig.import(folder.path("photo.png"))
        .keys("N")
        .stroke(&[(650.0, 300.0)])
        .keys("L")
        .stroke(&[(100.0, 200.0), (100.0, 400.0)]);
    rig.keys("Shift+E")
        .stroke(&[(50.0, 300.0), (790.0, 300.0)])
        .keys("E")
        .stroke(&[(200.0, 300.0), (790.0, 300.0)]);
    assert_eq!((rig.layer().stroke_count(), rig.objects().len()), (2, 2));
}

#[test]
fn shapes_follow_the_pointer_at_any_zoom_and_distance_and_come_back_so() {
    for (centre, zoom) in [(0.0, MIN_ZOOM), (0.0, 1.0), (1e8, MIN_ZOOM), (1e8, 1.0), (1e8, MAX_ZOOM)] {
        let folder = Folder::new();
        let mut rig = Rig::open(folder.board(&[]));
        rig.look_at((centre, centre), zoom)
            .line_width(3.0)
            .keys("R")
            .stroke(&[(100.5, 100.5), (500.5, 400.5)]);
        rig.keys("P").stroke(&ring((300.0, 250.0), (90.0, 90.0), 200)).session.flush();
        let (view, drawn) = (rig.view(), rig.settle());
        rig.session.close().unwrap();
        let reopened = direct(&BoardFile::read(&folder.path("board.quad")).unwrap().load().unwrap(), &view);
        assert!(look_the_same(drawn.pixels(), reopened.pixels(), 800), "{centre} at {zoom}");
        for (at, is_ink) in [
            ((100.0, 250.0), true),
            ((103.0, 250.0), false),
            ((300.0, 400.0), true),
            ((300.0, 397.0), false),
            ((390.0, 250.0), true),
        ] {
            assert_eq!(color_at(&reopened, at)[0] < 0x40, is_ink, "{at:?}, {centre} at {zoom}");
        }
    }
}

#[test]
fn shift_makes_squares_circles_and_even_angles_and_a_click_makes_nothing() {
    let folder = Folder::new();
    let mut rig = Rig::open(folder.board(&[]));
    rig.keys("R").stroke(&[(700.0, 50.0)]).shift(true).stroke(&[(400.0, 300.0), (300.0, 360.0)]);
    rig.keys("O")
        .stroke(&[(400.0, 300.0), (450.0, 180.0)])
        .keys("L")
        .stroke(&[(400.0, 300.0), (600.0, 310.0)]);
    let [square, circle, line] = &rig.objects()[..] else { panic!("three shapes were drawn") };
    assert_eq!(
        (square.place.size.to_tuple(), circle.place.size.to_tuple()),
        ((100.0, 100.0), (120.0, 120.0))
    );
    assert_eq!(points_of(line)[1].y, 0.0);
}

#[test]
fn holding_still_cleans_up_a_rough_shape_but_not_handwriting() {
    let folder = Folder::new();
    let mut rig = Rig::open(folder.board(&[]));
    let letter = ring((50.0, 50.0), (9.0, 11.0), 30);
    let zigzag = rough(&[(100.0, 500.0), (200.0, 400.0), (300.0, 500.0), (400.0, 400.0)]);
    for points in [
        rough(&[(100.0, 100.0), (400.0, 104.0), (398.0, 300.0), (102.0, 296.0), (101.0, 108.0)]),
        ring((600.0, 200.0), (100.0, 93.0), 60),
        rough(&[(100.0, 350.0), (700.0, 380.0)]),
        rough(&[(500.0, 550.0), (600.0, 400.0), (720.0, 560.0), (505.0, 552.0)]),
        letter,
        zigzag,
    ] {
        rig.hold(Button::Primary, &points).wait(700).input(Input::Release(Button::Primary));
    }
    rig.hold(Button::Primary, &ring((300.0, 200.0), (50.0, 50.0), 60))
        .wait(400)
        .input(Input::Release(Button::Primary));
    let [rectangle, circle, line, triangle] = &rig.objects()[..] else { panic!("four shapes were held") };
    assert!(
        matches!(rectangle.kind, ObjectKind::Shape { shape: Shape::Rectangle, .. })
            && rectangle.place.angle == 0.0
            && (rectangle.place.size.width - 298.0).abs() < 6.0
    );
    assert!(
        matches!(circle.kind, ObjectKind::Shape { shape: Shape::Ellipse, .. })
            && circle.place.size.width == circle.place.size.height
    );
    assert_eq!((points_of(line).len(), points_of(triangle).len(), rig.layer().stroke_count()), (2, 4, 3));
}

#[test]
fn an_arrow_stays_on_what_it_points_at() {
    let folder = Folder::new();
    let mut rig = Rig::open(folder.board(&[]));
    rig.keys("R")
        .stroke(&[(100.0, 250.0), (200.0, 350.0)])
        .keys("O")
        .stroke(&[(500.0, 250.0), (600.0, 350.0)]);
    rig.keys("A").stroke(&[(150.0, 300.0), (550.0, 300.0)]);
    let ends = |rig: &Rig| {
        [0, 1].map(|end| rig.view().to_screen(points_of(&rig.objects()[2])[end]).round().to_tuple())
    };
    assert_eq!(ends(&rig), [(206.0, 300.0), (494.0, 300.0)]);
    // The ellipse goes under the rectangle, and the arrow swings round to face it.
    rig.keys("V").stroke(&[(550.0, 250.0), (150.0, 480.0)]);
    assert_eq!(ends(&rig), [(150.0, 356.0), (150.0, 474.0)]);
    rig.keys("Ctrl+Z");
    assert_eq!(ends(&rig), [(206.0, 300.0), (494.0, 300.0)]);

    rig.session.close().unwrap();
    let mut rig = Rig::open(BoardFile::open(&folder.path("board.quad")).unwrap());
    rig.keys("V").stroke(&[(100.0, 300.0)]).keys("Shift+Left");
    assert_eq!(ends(&rig), [(186.0, 300.0), (494.0, 300.0)]);
    // Copies are attached to each other, and not to the originals.
    rig.keys("Ctrl+A Ctrl+D Shift+Down Esc").stroke(&[(550.0, 250.0)]).keys("Shift+Right");
    assert_eq!(points_of(&rig.objects()[5])[1].x.round(), 110.0);
    assert_eq!(ends(&rig)[1], (514.0, 300.0));
}

#[test]
fn an_arrow_follows_ink_too() {
    let folder = Folder::new();
    let mut rig = Rig::open(folder.board(&[]));
    rig.stroke(&[(500.0, 280.0), (520.0, 320.0)]).keys("A").stroke(&[(100.0, 100.0), (510.0, 300.0)]);
    rig.keys("V").stroke(&[(480.0, 260.0), (560.0, 360.0)]).keys("Shift+Down");
    assert_eq!(rig.on_screen(points_of(&rig.objects()[0])[1]), (510.0, 320.0));
}

#[test]
fn typing_wraps_is_saved_as_it_goes_and_is_one_undo_step() {
    let folder = Folder::new();
    let mut rig = Rig::open(folder.board(&[]));
    let key = |key| Input::Type(Typed::Key(key, Modifiers::default()));
    rig.keys("T")
        .stroke(&[(100.0, 100.0), (300.0, 140.0)])
        .type_text("Words that are too long for one line")
        .type_text("s!");
    rig.input(key(Key::Backspace)).input(key(Key::Home)).type_text("> ");
    let text = rig.objects().remove(0);
    assert_eq!(text_of(&text).replace("> ", ""), "Words that are too long for one lines");
    assert!(text.place.size.width == 200.0 && text.place.size.height >= 50.0);
    assert!(rig.session.flush());
    assert_eq!(folder.json(&["info", "board.quad"])["texts"], 1);
    assert!(ink_in(rig.input(key(Key::Escape)).settle().pixels()) > 500.0);
    assert!(rig.keys("Ctrl+Z").objects().is_empty());
    // A text that is left empty is not kept.
    assert!(
        rig.stroke(&[(500.0, 500.0)])
            .type_text("a")
            .input(key(Key::Backspace))
            .keys("P")
            .objects()
            .is_empty()
    );
}

#[test]
fn an_input_method_composes_and_other_scripts_run_their_own_way() {
    let folder = Folder::new();
    let mut rig = Rig::open(folder.board(&[]));
    rig.keys("T")
        .stroke(&[(100.0, 100.0)])
        .type_text("a")
        .input(Input::Type(Typed::Composing("ni".into(), Some((2, 2)))));
    assert_eq!(text_of(&rig.objects()[0]), "ani");
    rig.input(Input::Type(Typed::Composing(String::new(), None))).type_text("你");
    assert_eq!(text_of(&rig.objects()[0]), "a你");

    rig.stroke(&[(100.0, 300.0), (700.0, 340.0)]).type_text("שלום");
    let before = rig.session.editor.text.as_ref().unwrap().caret().min.x;
    assert!(
        before > 200.0
            && rig.type_text(" مرحبا").session.editor.text.as_ref().unwrap().caret().min.x < before
    );
    // Every letter has a glyph, from whichever font.
    let text = rig.objects().remove(1);
    let layout = text.layout().unwrap().1;
    let runs = layout.lines().flat_map(|line| line.runs()).collect::<Vec<_>>();
    assert!(
        runs.iter()
            .flat_map(|run| run.clusters())
            .flat_map(|cluster| cluster.glyphs())
            .all(|glyph| glyph.id != 0)
    );
}

#[test]
fn a_note_grows_with_its_text_and_a_shape_takes_a_label() {
    let folder = Folder::new();
    let mut rig = Rig::open(folder.board(&[]));
    rig.keys("N")
        .stroke(&[(200.0, 200.0)])
        .type_text(&"line\n".repeat(12))
        .command(Command::Restyle(Restyle::Color(Color::rgb(0x38bdf8))));
    rig.keys("R")
        .stroke(&[(500.0, 200.0), (700.0, 300.0)])
        .keys("V")
        .double_click((600.0, 250.0))
        .type_text("Label")
        .keys("P");
    let [note, labelled] = &rig.objects()[..] else { panic!("there is a note and a shape") };
    assert!(
        note.place.size.height > 300.0
            && note.place.bounds().min.to_tuple() == (-300.0, -200.0)
            && text_of(labelled) == "Label"
    );
    assert_eq!(color_at(&rig.settle(), (280.0, 200.0)), Color::rgb(0x38bdf8).as_paper().0[..3]);
    assert!(rig.session.flush());
    let info = folder.json(&["info", "board.quad"]);
    assert_eq!((&info["shapes"], &info["texts"]), (&1.into(), &2.into()));
}

#[test]
fn what_other_programs_copied_is_pasted_as_a_picture_or_a_text() {
    let folder = Folder::new();
    let mut rig = Rig::open(folder.board(&[]));
    rig.session
        .host
        .clipboard
        .set(ClipboardData { picture: Some(plain_png(40, 30, [200, 0, 0])), ..ClipboardData::default() })
        .unwrap();
    rig.input(Input::Move { at: (100.0, 100.0).into(), pressure: None }).keys("Ctrl+V");
    rig.session.host.clipboard.set(ClipboardData::of_text("one\r\ntwo\r\n".into())).unwrap();
    rig.input(Input::Move { at: (500.0, 300.0).into(), pressure: None }).keys("Ctrl+V");
    assert_eq!(
        (color_at(&rig.settle(), (100.0, 100.0)), text_of(&rig.objects()[1])),
        ([200, 0, 0], "one\ntwo")
    );
}

#[test]
fn a_copy_gives_other_programs_a_picture_and_another_board_everything() {
    let (folder, other) = (Folder::new(), Folder::new());
    let mut first = Rig::open(folder.board(&[quadrille::formats::Source::File(SAMPLE_PDF.into())]));
    for (number, color) in [[255, 0, 0], [0, 255, 0], [0, 0, 255]].into_iter().enumerate() {
        folder.write("photo.png", plain_png(3000 + number as u32, 20, color));
        first
            .import(folder.path("photo.png"))
            .keys("P")
            .stroke(&[(300.0, 100.0 * number as f64), (500.0, 400.0)]);
    }
    let expected = first.keys("Ctrl+A Ctrl+C").to_jsonl();
    let ClipboardData { picture, svg, .. } = first.session.host.clipboard.get(false);
    assert!(image::load_from_memory(&picture.unwrap()).unwrap().width() > 500);
    assert!(svg.unwrap().ends_with(b"</svg>\n"));

    let mut second = Rig::with_host(other.board(&[]), first.session.host.clone());
    second.keys("Ctrl+V");
    first.session.close().unwrap();
    second.session.close().unwrap();
    drop(folder);
    assert_eq!(
        crate::rig::to_jsonl(&BoardFile::read(&other.path("board.quad")).unwrap().load().unwrap()),
        expected
    );
}

#[test]
fn undo_while_typing_takes_back_a_word_and_a_click_away_from_a_note_makes_no_other() {
    let folder = Folder::new();
    let mut rig = Rig::open(folder.board(&[]));
    rig.keys("N").stroke(&[(200.0, 200.0)]);
    "one two".chars().for_each(|letter| _ = rig.type_text(&letter.to_string()));
    let words =
        |rig: &Rig| rig.objects().iter().map(|note| note.text.clone().unwrap().content).collect::<Vec<_>>();
    assert_eq!(words(rig.keys("Ctrl+Z")), ["one"]);
    assert_eq!(words(rig.keys("Ctrl+Shift+Z").type_text("!")), ["one two!"]);
    assert_eq!(words(rig.wait(1000).stroke(&[(600.0, 400.0)])), ["one two!"]);
}

#[test]
fn a_long_typing_keeps_one_earlier_state_and_is_undone_and_redone_whole() {
    let folder = Folder::new();
    let mut rig = Rig::open(folder.board(&[]));
    rig.keys("t").stroke(&[(300.0, 300.0)]).type_text("a");
    let first = std::sync::Arc::downgrade(&rig.objects()[0]);
    (0..50).for_each(|_| _ = rig.type_text("b"));
    rig.keys("esc").session.flush();
    rig.settle();
    assert!(first.upgrade().is_none());
    let typed = rig.to_jsonl();
    assert!(rig.keys("ctrl+z").objects().is_empty());
    assert_eq!(rig.keys("ctrl+y").to_jsonl(), typed);
}

#[test]
fn undoing_a_move_keeps_the_selection_and_a_refusal_goes_with_the_next_gesture() {
    let folder = Folder::new();
    let mut rig = Rig::open(folder.board(&[]));
    assert_eq!(rig.stroke(&[(300.0, 300.0)]).keys("ctrl+a right ctrl+z").selected(), 1);
    assert!(rig.keys("ctrl+l delete").session.notices.shown[0].text.contains("locked"));
    assert!(rig.stroke(&[(500.0, 500.0)]).session.notices.shown.is_empty());
}

#[test]
fn enter_labels_the_shape_just_drawn_and_the_view_follows_the_caret() {
    let folder = Folder::new();
    let mut rig = Rig::open(folder.board(&[]));
    rig.keys("r").stroke(&[(300.0, 300.0), (500.0, 400.0)]).keys("enter").type_text("Label");
    assert!(
        rig.session
            .editor
            .styles_in_use()
            .values
            .contains(&Restyle::Align(quadrille::document::Align::Center))
    );
    assert_eq!(rig.objects().iter().map(|shape| shape.text.is_some()).collect::<Vec<_>>(), [true]);

    rig.keys("esc t").stroke(&[(700.0, 100.0)]).type_text("A line that runs far past the edge of the window");
    assert!(rig.view().area(0.0).contains_box(&rig.session.editor.text.as_ref().unwrap().caret()));
}
