//! Selecting, and all that can be done with a selection.

use quadrille::document::Restyle;
use quadrille::editor::{Button, Command, Input, SelectionCommand};
use quadrille::formats::Source;
use quadrille::geometry::Color;
use quadrille::store::BoardFile;

use crate::rig::{Folder, Rig, SAMPLE_PDF, color_at, direct, look_the_same, samples_of};

/// Three upright strokes, at x = 200, 400 and 600 on screen.
fn three(folder: &Folder) -> Rig {
    let mut rig = Rig::open(folder.board(&[]));
    for x in [200.0, 400.0, 600.0] {
        rig.stroke(&[(x, 250.0), (x, 350.0)]);
    }
    rig.keys("V");
    rig
}

fn starts(rig: &Rig) -> Vec<(f64, f64)> {
    samples_of(rig.layer())
        .iter()
        .map(|stroke| rig.view().to_screen(stroke[0].position).round().to_tuple())
        .collect()
}

#[test]
fn a_click_a_box_a_lasso_and_a_double_click_each_select() {
    let folder = Folder::new();
    let mut rig = three(&folder);
    assert_eq!(rig.stroke(&[(203.0, 300.0)]).selected(), 1);
    assert_eq!(rig.shift(true).stroke(&[(400.0, 300.0)]).selected(), 2);
    assert_eq!(rig.stroke(&[(200.0, 300.0)]).shift(false).selected(), 1);
    assert_eq!(rig.stroke(&[(300.0, 100.0)]).selected(), 0);
    // A box takes what is wholly in it.
    assert_eq!(rig.stroke(&[(100.0, 200.0), (500.0, 400.0)]).selected(), 2);
    assert_eq!(rig.keys("Esc").stroke(&[(100.0, 200.0), (700.0, 300.0)]).selected(), 0);
    // This loop goes round the outer two, and under the middle one.
    let horseshoe = [
        (150.0, 200.0),
        (250.0, 200.0),
        (250.0, 400.0),
        (550.0, 400.0),
        (550.0, 200.0),
        (650.0, 200.0),
        (650.0, 450.0),
        (150.0, 450.0),
    ];
    assert_eq!(starts(rig.keys("Q").stroke(&horseshoe).keys("Delete")), [(400.0, 250.0)]);

    rig.keys("Ctrl+Z P")
        .stroke(&[(190.0, 300.0), (300.0, 300.0)])
        .stroke(&[(305.0, 300.0), (410.0, 300.0)])
        .keys("V");
    assert_eq!(rig.double_click((200.0, 260.0)).selected(), 4);
}

#[test]
fn dragging_inside_the_selection_moves_it_and_shows_it_on_the_way() {
    let folder = Folder::new();
    let mut rig = three(&folder);
    rig.stroke(&[(100.0, 200.0), (500.0, 400.0)]).hold(Button::Primary, &[(300.0, 300.0), (330.0, 450.0)]);
    crate::rig::wait_for("the ink is under the pointer, and no longer where it was", || {
        let picture = rig.wait(5).session.frame(0).to_pixmap();
        color_at(&picture, (230.0, 450.0)) == [0x1d; 3] && color_at(&picture, (200.0, 300.0)) == [255; 3]
    });
    assert_eq!(
        starts(rig.input(Input::Release(Button::Primary))),
        [(230.0, 400.0), (430.0, 400.0), (600.0, 250.0)]
    );
    let before = rig.to_jsonl();
    rig.wait(500)
        .hold(Button::Primary, &[(300.0, 450.0), (100.0, 100.0)])
        .keys("Esc")
        .input(Input::Release(Button::Primary))
        .keys("Esc");
    assert!(
        rig.to_jsonl() == before
            && look_the_same(rig.settle().pixels(), direct(rig.layer(), &rig.view()).pixels(), 800)
    );
}

#[test]
fn the_handles_scale_and_rotate_and_nothing_can_be_scaled_away() {
    let folder = Folder::new();
    let mut rig = three(&folder);
    let frame = |rig: &Rig| rig.view().rect_to_screen(rig.session.editor.selection().bounds().unwrap());
    let corner = frame(rig.keys("Ctrl+A")).max.to_tuple();
    rig.stroke(&[(corner.0 + 4.0, corner.1 + 4.0), (corner.0 + 4.0 - 201.5, corner.1 + 4.0 - 51.5)]);
    assert!((frame(&rig).width() - 201.5).abs() < 0.3 && (frame(&rig).height() - 51.5).abs() < 0.3);

    let (top, centre) = (frame(&rig).min.y, frame(&rig).center());
    rig.shift(true).stroke(&[(centre.x, top - 28.0), (centre.x + 200.0, centre.y + 9.0)]).shift(false);
    assert!((frame(&rig).height() - 201.5).abs() < 0.3 && (frame(&rig).center() - centre).length() < 0.1);

    // It is scaled through no width, and back.
    let side = frame(&rig);
    rig.stroke(&[(side.max.x + 4.0, side.center().y), (side.min.x + 4.0, side.center().y), (0.0, 0.0)]);
    assert!(frame(&rig).width() > 1.0 && rig.session.notices.shown.is_empty());
    assert_eq!(samples_of(rig.keys("Ctrl+Right > <").layer()).len(), 3);
}

#[test]
fn restyling_duplicating_and_restacking() {
    let folder = Folder::new();
    let mut rig = Rig::open(folder.board(&[]));
    rig.keys("6")
        .stroke(&[(300.0, 300.0), (500.0, 300.0)])
        .keys("3")
        .stroke(&[(400.0, 200.0), (400.0, 400.0)])
        .keys("V");
    let crossing = |rig: &mut Rig| color_at(&rig.settle(), (400.0, 300.0));
    assert_eq!(crossing(&mut rig), [0xdc, 0x26, 0x26]);
    assert_eq!(crossing(rig.stroke(&[(320.0, 300.0)]).keys("]")), [0x1d; 3]);
    assert_eq!(crossing(rig.command(Command::Restyle(Restyle::Color(Color::rgb(0x0000ff))))), [0, 0, 255]);
    assert_eq!(crossing(rig.keys("[")), [0xdc, 0x26, 0x26]);
    assert_eq!(starts(rig.keys("Ctrl+D")), [(300.0, 300.0), (400.0, 200.0), (316.0, 316.0)]);
}

#[test]
fn a_group_is_selected_as_one_and_what_is_locked_stays_put() {
    let folder = Folder::new();
    let mut rig = three(&folder);
    rig.keys("R")
        .stroke(&[(50.0, 50.0), (120.0, 120.0)])
        .keys("V")
        .stroke(&[(10.0, 10.0), (500.0, 400.0)])
        .keys("G Esc");
    rig.stroke(&[(600.0, 300.0)]).keys("Ctrl+L Esc").session.flush();
    rig.session.close().unwrap();

    let mut rig = Rig::open(BoardFile::open(&folder.path("board.quad")).unwrap());
    assert_eq!(rig.keys("V").stroke(&[(400.0, 300.0)]).selected(), 3);
    assert_eq!(rig.keys("Shift+G Esc").stroke(&[(400.0, 300.0)]).selected(), 1);
    assert_eq!(rig.keys("Ctrl+A").selected(), 3);
    rig.keys("Esc")
        .stroke(&[(600.0, 300.0), (700.0, 500.0)])
        .keys("E")
        .stroke(&[(550.0, 300.0), (650.0, 300.0)]);
    assert_eq!(starts(rig.keys("V").stroke(&[(600.0, 300.0)]).keys("Delete"))[2], (600.0, 250.0));
    assert_eq!(starts(rig.keys("Ctrl+L Delete")).len(), 2);
}

#[test]
fn aligning_keeps_a_word_together() {
    let folder = Folder::new();
    let mut rig = Rig::open(folder.board(&[]));
    rig.stroke(&[(100.0, 100.0), (100.0, 140.0)])
        .stroke(&[(400.0, 300.0), (400.0, 340.0)])
        .stroke(&[(408.0, 310.0), (408.0, 340.0)]);
    rig.keys("Ctrl+A").command(Command::Selection(SelectionCommand::Align { axis: 0, share: 0.0 })).finish();
    assert_eq!(starts(&rig), [(100.0, 100.0), (100.0, 300.0), (108.0, 310.0)]);
}

#[test]
fn the_keyboard_alone_makes_selects_and_moves() {
    let folder = Folder::new();
    let mut rig = Rig::open(folder.board(&[]));
    rig.keys("R Enter Shift+Left Shift+Up Shift+Up Shift+Up Ctrl+Right O Enter Esc Tab Enter")
        .type_text("First")
        .keys("V");
    let [first, second] = &rig.objects()[..] else { panic!("two shapes were made") };
    assert_eq!(
        (first.place.centre.to_tuple(), first.place.size.width, first.text.is_some(), second.text.is_some()),
        ((-20.0, -60.0), 200.0, true, false)
    );
}

#[test]
fn pages_resist_stray_selection_and_take_their_ink_along_when_moved_on_purpose() {
    let folder = Folder::new();
    let mut rig = Rig::open(folder.board(&[Source::File(SAMPLE_PDF.into())]));
    let page = |rig: &Rig| rig.layer().pages().next().unwrap().1.rect;
    let (first, centre) = (page(&rig), page(&rig).center());
    rig.look_at(centre.to_tuple(), 0.4)
        .stroke(&[(420.0, 310.0), (440.0, 310.0)])
        .stroke(&[(700.0, 310.0), (720.0, 310.0)])
        .keys("V");
    assert_eq!(rig.stroke(&[(10.0, 10.0), (790.0, 590.0)]).selected(), 2);
    assert_eq!((rig.keys("Ctrl+A Delete").layer().page_count(), rig.layer().stroke_count()), (3, 0));

    assert_eq!(rig.keys("Ctrl+Z Shift+P").selected(), 3);
    assert_eq!(starts(rig.keys("Shift+Right")), [(440.0, 310.0), (720.0, 310.0)]);
    assert!((page(&rig).min.x - first.min.x - 50.0).abs() < 1e-6);
    let upright = rig.keys("Shift+Left Esc").settle();
    let (x, y) = starts(rig.keys("Shift+P Ctrl+] Esc"))[0];
    assert!((x - 390.0).hypot(y - 320.0) <= 1.5);
    assert!((page(&rig).width() - first.height()).abs() < 1e-6);
    // The page's own picture has turned with it.
    let (turned, darkness) =
        (rig.settle(), |color: [u8; 3]| 765 - color.iter().map(|&channel| i32::from(channel)).sum::<i32>());
    let block = |picture, place: &dyn Fn(f64, f64) -> (f64, f64), x: i32, y: i32| {
        (0..400)
            .map(|at| darkness(color_at(picture, place(f64::from(x + at % 20), f64::from(y + at / 20)))))
            .sum::<i32>()
    };
    for (x, y) in (-5..5).flat_map(|x| (-5..5).map(move |y| (20 * x, 20 * y))) {
        let (before, after) = (
            block(&upright, &|x, y| (400.0 + x, 300.0 + y), x, y),
            block(&turned, &|x, y| (399.0 - y, 300.0 + x), x, y),
        );
        assert!((before - after).abs() < 20_000, "{x}, {y}: {before} and {after}");
    }
    assert_eq!((rig.keys("Shift+P Delete").layer().page_count(), rig.layer().stroke_count()), (2, 0));
}

#[test]
fn a_move_is_one_undo_step_however_it_ends() {
    let endings: [fn(&mut Rig) -> &mut Rig; 3] = [
        |rig| rig.input(Input::Release(Button::Primary)),
        |rig| rig.keys("P"),
        |rig| rig.input(Input::LostFocus),
    ];
    for end in endings {
        let folder = Folder::new();
        let mut rig = three(&folder);
        end(rig.hold(Button::Primary, &[(200.0, 300.0), (230.0, 300.0), (260.0, 300.0)]))
            .wait(500)
            .keys("P")
            .stroke(&[(50.0, 50.0)]);
        assert_eq!(starts(rig.keys("Ctrl+Z")), [(260.0, 250.0), (400.0, 250.0), (600.0, 250.0)]);
        assert_eq!(starts(rig.keys("Ctrl+Z"))[0], (200.0, 250.0));
    }
}

#[test]
fn a_large_drop_is_made_off_the_input_thread_and_later_edits_keep_their_order() {
    let folder = Folder::new();
    let mut rig = Rig::open(folder.board(&[Source::Demo { strokes: 60_000 }]));
    let before = rig.look_at((0.0, 0.0), 0.05).to_jsonl();
    assert!(rig.keys("V").stroke(&[(5.0, 5.0), (500.0, 595.0)]).selected() > 20_000);
    rig.hold(Button::Primary, &[(350.0, 300.0), (300.0, 280.0)])
        .session
        .editor
        .handle(Input::Release(Button::Primary));
    assert!(rig.session.editor.is_waiting());
    rig.session.editor.handle(Input::Wheel((0.0, 1.0).into()));
    assert_eq!(rig.session.editor.camera().centre().y.round(), -2000.0);
    rig.command(Command::Preset(0)).stroke(&[(10.0, 10.0)]);
    assert_eq!(rig.layer().stroke_count(), 60_001);
    assert!(rig.keys("Ctrl+Z").to_jsonl() != before && rig.keys("Ctrl+Z").to_jsonl() == before);
}
