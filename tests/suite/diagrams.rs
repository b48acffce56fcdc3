//! Arrows, snapping, labels, sticky notes, cropping and nested groups.

use quadrille::document::{ArrowHead, Line, Restyle, Route};
use quadrille::editor::{Button, Command, Input, Modifiers, SelectionCommand};
use quadrille::geometry::{WorldPoint, WorldRect};

use crate::parents::reopened;
use crate::rig::{Folder, Rig, color_at, plain_png, samples_of};

/// The view's corner is the board's origin, so that screen and board agree.
pub fn blank() -> (Folder, Rig) {
    let folder = Folder::new();
    let mut rig = Rig::open(folder.board(&[]));
    rig.look_at((400.0, 300.0), 1.0);
    (folder, rig)
}

pub fn holding(rig: &mut Rig, command: bool, alt: bool) -> &mut Rig {
    rig.input(Input::Modifiers(Modifiers { command, alt, shift: false }))
}

/// Draws boxes of 100 by 60 at these corners, without snapping.
pub fn draw_boxes<'a>(rig: &'a mut Rig, corners: &[(f64, f64)]) -> &'a mut Rig {
    holding(rig.keys("R"), true, false);
    corners.iter().for_each(|&(x, y)| _ = rig.stroke(&[(x, y), (x + 100.0, y + 60.0)]));
    holding(rig, false, false).keys("V")
}

pub fn boxes(rig: &Rig) -> Vec<WorldRect> {
    rig.objects()
        .iter()
        .filter(|object| object.kind.line().is_none())
        .map(|object| object.place.bounds())
        .collect()
}

fn corners(rig: &Rig) -> Vec<(f64, f64)> {
    boxes(rig).iter().map(|rect| rect.min.round().to_tuple()).collect()
}

fn arrows(rig: &Rig) -> Vec<Line> {
    rig.objects().iter().filter_map(|object| object.kind.line().cloned()).collect()
}

pub fn restyle(rig: &mut Rig, restyle: Restyle) -> &mut Rig {
    rig.command(Command::Restyle(restyle)).finish()
}

#[track_caller]
fn assert_joins(arrow: &Line, ends: [WorldRect; 2]) {
    for (tip, rect) in [arrow.points[0], arrow.points[arrow.points.len() - 1]].into_iter().zip(ends) {
        assert!(rect.inflate(8.0, 8.0).contains(tip) && !rect.contains(tip), "{tip:?} is not at {rect:?}");
    }
}

#[test]
fn an_arrow_bends_by_its_middle_and_stays_attached() {
    let (_folder, mut rig) = blank();
    draw_boxes(&mut rig, &[(100.0, 200.0), (500.0, 200.0)])
        .keys("A")
        .hold(Button::Primary, &[(150.0, 230.0), (550.0, 230.0)]);
    let [red, _, blue] = color_at(&rig.settle(), (550.0, 196.0));
    assert!(blue > red + 30, "the target lights up");
    rig.input(Input::Release(Button::Primary))
        .wait(500)
        .keys("V")
        .stroke(&[(300.0, 230.0)])
        .stroke(&[(350.0, 230.0), (350.0, 120.0)]);
    assert_eq!((arrows(&rig)[0].route, arrows(&rig)[0].points[1]), (Route::Curved, (350.0, 120.0).into()));
    rig.keys("Esc").stroke(&[(550.0, 260.0), (550.0, 460.0)]);
    assert_joins(&arrows(&rig)[0], [boxes(&rig)[0], boxes(&rig)[1]]);
    assert_eq!(arrows(&rig)[0].points[1], (350.0, 220.0).into());
    rig.keys("Ctrl+Z Esc").stroke(&[(350.0, 120.0)]).stroke(&[
        (350.0, 120.0),
        (350.0, 200.0),
        (350.0, 183.0),
    ]);
    restyle(restyle(&mut rig, Restyle::Route(Route::Straight)), Restyle::Reverse);
    assert_eq!(
        (arrows(&rig)[0].points.len(), arrows(&rig)[0].heads),
        (2, [ArrowHead::Arrow, ArrowHead::None])
    );
}

#[test]
fn an_elbow_keeps_its_right_angles_wherever_its_boxes_go_and_is_saved_with_its_bends() {
    let (folder, mut rig) = blank();
    draw_boxes(&mut rig, &[(100.0, 100.0), (500.0, 300.0)]).keys("A");
    restyle(&mut rig, Restyle::Route(Route::Elbow)).stroke(&[(150.0, 130.0), (550.0, 330.0)]).keys("V");
    assert_eq!(arrows(&rig)[0].points[1..3], [(350.0, 130.0).into(), (350.0, 330.0).into()]);
    for to in [(150.0, 500.0), (60.0, 300.0), (700.0, 80.0)] {
        let from = boxes(&rig)[1].min + quadrille::geometry::WorldVector::new(20.0, 60.0);
        rig.keys("Esc").stroke(&[from.to_tuple(), to]);
        let arrow = &arrows(&rig)[0];
        assert_joins(arrow, [boxes(&rig)[0], boxes(&rig)[1]]);
        assert!(arrow.points.array_windows().all(|[a, b]| (a.x - b.x).abs().min((a.y - b.y).abs()) < 1e-6));
    }
    let before = arrows(&rig);
    assert_eq!(arrows(&reopened(&folder, rig)), before);
}

#[test]
fn one_key_or_click_adds_a_connected_shape_and_a_letter_labels_it() {
    let (_folder, mut rig) = blank();
    draw_boxes(&mut rig, &[(100.0, 100.0)]).stroke(&[(120.0, 100.0)]);
    assert!(rig.session.editor.awaits_label());
    rig.input(Input::StartLabel)
        .type_text("One")
        .keys("Alt+Enter")
        .input(Input::StartLabel)
        .type_text("Two")
        .keys("Esc");
    rig.stroke(&[(120.0, 100.0)]).stroke(&[(226.0, 130.0)]).keys("Ctrl+Shift+Down");
    assert_eq!(corners(&rig), [(100.0, 100.0), (280.0, 100.0), (280.0, 200.0), (280.0, 340.0)]);
    for (arrow, ends) in arrows(&rig).iter().zip([[0, 1], [0, 2], [2, 3]]) {
        assert_joins(arrow, ends.map(|end| boxes(&rig)[end]));
    }
    assert_eq!(Vec::from_iter(rig.objects().iter().filter_map(|object| object.own_text())), ["One", "Two"]);
    assert_eq!(rig.keys("Ctrl+Z").objects().len(), 5);
}

#[test]
fn shapes_snap_to_edges_centres_equal_gaps_and_the_grid_unless_ctrl_is_held() {
    let (_folder, mut rig) = blank();
    draw_boxes(&mut rig, &[(100.0, 100.0), (240.0, 100.0), (500.0, 400.0)]);
    let drop_at = |rig: &mut Rig, (x, y): (f64, f64)| {
        let from = corners(rig)[2];
        rig.keys("Esc").stroke(&[(from.0 + 20.0, from.1), (x + 20.0, y + 30.0), (x + 20.0, y)]);
        corners(rig)[2]
    };
    assert_eq!(drop_at(&mut rig, (384.0, 103.0)), (380.0, 100.0));
    assert_eq!(drop_at(&mut rig, (193.0, 311.0)), (190.0, 311.0));
    assert_eq!(drop_at(holding(&mut rig, true, false), (384.0, 103.0)), (384.0, 103.0));
    holding(&mut rig, false, false).command(Command::Paper(quadrille::document::Ruling::Squared));
    assert_eq!(drop_at(&mut rig, (515.0, 450.0)), (512.0, 448.0));
    rig.hold(Button::Primary, &[(532.0, 448.0), (262.0, 303.0)]);
    let [red, green, _] = color_at(&rig.settle(), (240.0, 230.0));
    assert!(red > green + 40, "a guide joins the edges that are in line");
}

#[test]
fn a_selection_is_distributed_copied_by_alt_and_scrolls_the_view_at_the_edge() {
    let (_folder, mut rig) = blank();
    draw_boxes(&mut rig, &[(50.0, 100.0), (170.0, 150.0), (175.0, 300.0), (600.0, 100.0)])
        .keys("Ctrl+A Alt+H");
    let lefts = Vec::from_iter(boxes(&rig).iter().map(|rect| rect.min.x));
    assert_eq!(lefts, [50.0, 322.5, 327.5, 600.0]);
    holding(rig.keys("Esc"), false, true).stroke(&[(70.0, 100.0), (70.0, 450.0)]);
    assert_eq!((corners(&rig)[0], corners(&rig)[4], rig.selected()), ((50.0, 100.0), (50.0, 450.0), 1));
    holding(&mut rig, false, false).hold(Button::Primary, &[(70.0, 450.0), (799.0, 450.0)]);
    (0..50).for_each(|_| _ = rig.wait(20));
    rig.input(Input::Release(Button::Primary)).finish();
    let scrolled = rig.session.editor.camera().centre().x - 400.0;
    assert!(scrolled > 500.0 && (corners(&rig)[4].0 - 779.0 - scrolled).abs() < 7.0);
    assert_eq!(corners(rig.keys("Ctrl+Z"))[4], (50.0, 450.0));
}

#[test]
fn every_shape_grows_around_its_label_without_breaking_a_word_and_its_arrow_follows() {
    for tool in ["R", "O", "D", "Shift+T", "Y"] {
        let (folder, mut rig) = blank();
        draw_boxes(&mut rig, &[(20.0, 270.0)]).keys(tool).stroke(&[(470.0, 270.0), (530.0, 330.0)]);
        rig.keys("A").stroke(&[(70.0, 300.0), (500.0, 300.0)]).keys("T").stroke(&[(500.0, 300.0)]);
        let rig = {
            rig.type_text("Authentication of each new user").keys("Esc");
            reopened(&folder, rig)
        };
        let shape = &rig.objects()[1];
        let (text, layout, to_world) = shape.layout().unwrap();
        assert_eq!(text.content[layout.get(0).unwrap().text_range()].trim(), "Authentication", "{tool}");
        assert!((to_world.m11 - text.scale()).abs() < 1e-3 && shape.place.centre == (500.0, 300.0).into());
        assert!(shape.text_box().corners().into_iter().all(|corner| shape.place.contains(corner)));
        let tip = arrows(&rig)[0].points[1];
        assert!(!shape.encloses(tip) && shape.encloses(WorldPoint::new(tip.x + 10.0, tip.y)), "{tool}");
    }
}

#[test]
fn a_sticky_note_carries_its_ink_and_has_a_key_for_the_next() {
    let (_folder, mut rig) = blank();
    rig.stroke(&[(150.0, 260.0), (200.0, 260.0)]).keys("N").stroke(&[(200.0, 200.0)]).type_text("first");
    rig.keys("Alt+Enter").type_text("second").keys("Esc P").stroke(&[(150.0, 200.0), (220.0, 220.0)]);
    assert_eq!(corners(&rig), [(100.0, 100.0), (320.0, 100.0)]);
    rig.keys("V").stroke(&[(120.0, 280.0), (120.0, 530.0)]);
    restyle(&mut rig, Restyle::Color(quadrille::geometry::Color::rgb(0x4ade80))).keys("Down");
    let starts = Vec::from_iter(samples_of(rig.layer()).iter().map(|stroke| stroke[0].position.to_tuple()));
    assert_eq!(starts, [(150.0, 260.0), (150.0, 451.0)]);
    assert_eq!(color_at(&rig.settle(), (185.0, 461.0)), [0x1d; 3]);
}

#[test]
fn a_picture_is_cropped_by_its_handles_and_can_be_made_whole_again() {
    let (folder, mut rig) = blank();
    folder.write("red.png", plain_png(200, 100, [200, 0, 0]));
    let whole = boxes(rig.import(folder.path("red.png")))[0];
    let handle = (whole.max.x + 4.0, whole.center().y);
    rig.double_click(whole.center().to_tuple()).stroke(&[handle, (handle.0 - 50.0, handle.1)]);
    assert_eq!((boxes(&rig)[0].min, boxes(&rig)[0].width()), (whole.min, whole.width() - 50.0));
    assert!(rig.to_jsonl().contains(r#""size":[150.0,100.0]"#) && rig.session.editor.selection().is_cropping);
    let mut rig = reopened(&folder, rig);
    rig.keys("Ctrl+A").command(Command::Selection(SelectionCommand::Uncrop)).finish();
    assert_eq!(boxes(&rig)[0], whole);
}

#[test]
fn groups_nest_and_come_apart_one_level_at_a_time() {
    let (folder, mut rig) = blank();
    draw_boxes(&mut rig, &[(100.0, 100.0), (250.0, 100.0)])
        .keys("P")
        .stroke(&[(100.0, 180.0), (300.0, 180.0)])
        .keys("Ctrl+A G Esc");
    draw_boxes(&mut rig, &[(100.0, 300.0)]).keys("Ctrl+A G");
    let mut rig = reopened(&folder, rig);
    let picked =
        |rig: &mut Rig| rig.look_at((400.0, 300.0), 1.0).keys("V Esc").stroke(&[(120.0, 100.0)]).selected();
    assert_eq!([picked(&mut rig), picked(rig.keys("Shift+G")), picked(rig.keys("Shift+G"))], [4, 3, 1]);
    assert_eq!(picked(holding(rig.keys("Ctrl+Z Ctrl+Z"), true, false)), 1);
}

#[test]
fn a_right_click_or_a_long_press_asks_for_the_menu_and_a_right_drag_pans() {
    let (_folder, mut rig) = blank();
    draw_boxes(&mut rig, &[(100.0, 100.0)])
        .keys("P")
        .drag(Button::Secondary, &[(300.0, 300.0), (350.0, 300.0), (300.0, 300.0)]);
    assert!(rig.session.editor.menu_request.is_none());
    rig.drag(Button::Secondary, &[(120.0, 100.0)]).finish();
    assert_eq!((rig.session.editor.menu_request.take(), rig.selected()), (Some((120.0, 100.0).into()), 1));
    rig.keys("V")
        .input(Input::Press { at: (500.0, 400.0).into(), button: Button::Primary, pressure: Some(0.5) })
        .wait(700);
    assert_eq!((rig.session.editor.menu_request, rig.selected()), (Some((500.0, 400.0).into()), 0));
}
