//! Gestures on the real editor.

use quadrille::editor::{Button, Command, Input, Modifiers, Tool};
use quadrille::formats::Source;
use quadrille::geometry::{MAX_ZOOM, MIN_ZOOM, ScreenPoint, ScreenVector, WorldPoint};

use crate::rig::{Folder, Rig, SAMPLE_PDF, SCREEN, in_fresh_tiles, ink_in, look_the_same, samples_of};

impl Rig {
    fn wheel(&mut self, notches: f64, shift: bool, command: bool) -> &mut Self {
        self.input(Input::Modifiers(Modifiers { shift, command, alt: false }))
            .input(Input::Wheel(ScreenVector::new(0.0, notches)))
    }
}

#[test]
fn ink_passes_through_every_sample_at_any_zoom_distance_and_display_scale() {
    let spiral: Vec<_> = (0..240)
        .map(|step| f64::from(step) / 12.0)
        .map(|turn| (400.0 + 12.0 * turn * turn.cos(), 300.0 + 12.0 * turn * turn.sin()))
        .collect();
    for (centre, zoom, display_scale) in
        [(0.0, 1.0, 1.0), (0.0, MIN_ZOOM, 1.25), (1e8, MAX_ZOOM, 2.0), (-9.99e8, MAX_ZOOM, 1.5)]
    {
        let folder = Folder::new();
        let mut rig = Rig::open(folder.board(&[]));
        rig.session.editor.camera_mut().resize(SCREEN, display_scale);
        rig.look_at((centre, centre), zoom).line_width(3.0).input(Input::Press {
            at: spiral[0].into(),
            button: Button::Primary,
            pressure: Some(0.1),
        });
        for (step, &at) in (0..).zip(&spiral) {
            rig.input(Input::Move { at: at.into(), pressure: Some(f64::from(step) / 240.0) });
        }
        let view = rig.input(Input::Release(Button::Primary)).view();
        let [stroke] = &samples_of(rig.layer())[..] else { panic!("one stroke was drawn") };
        for &at in &spiral {
            assert!(
                stroke.iter().any(|sample| view.to_screen(sample.position).distance_to(at.into()) < 0.1),
                "{at:?} at {zoom}"
            );
        }
        assert!(stroke[0].pressure < 0.5 && stroke[stroke.len() - 1].pressure > 0.95);
    }
}

#[test]
fn a_fast_curve_is_rounded_but_a_corner_stays() {
    let folder = Folder::new();
    let mut rig = Rig::open(folder.board(&[]));
    let circle: Vec<_> = (0..=12)
        .map(|step| f64::from(step) * std::f64::consts::TAU / 12.0)
        .map(|turn| (400.0 + 200.0 * turn.cos(), 300.0 + 200.0 * turn.sin()))
        .collect();
    rig.drag(Button::Primary, &circle)
        .drag(Button::Primary, &[(400.0, 300.0), (500.0, 300.0), (500.0, 400.0)]);
    let strokes = samples_of(rig.layer());
    // Straight lines between the samples would sag by 6.8. The two ends have no neighbour to follow.
    for pair in strokes[0].windows(2).filter(|pair| pair[0].position.x < 170.0) {
        assert!((pair[0].position.lerp(pair[1].position, 0.5).to_vector().length() - 200.0).abs() < 0.5);
    }
    assert_eq!(
        strokes[1].iter().map(|sample| sample.position.to_tuple()).collect::<Vec<_>>(),
        [(0.0, 0.0), (100.0, 0.0), (100.0, 100.0)]
    );
}

#[test]
fn every_tap_leaves_a_dot_that_grows_with_pressure() {
    let folder = Folder::new();
    let (mut rig, mut before, mut last_dot) = (Rig::open(folder.board(&[])), 0.0, 0.0);
    for (x, pressure) in [(100.0, 0.0), (200.0, 0.5), (300.0, 1.0)] {
        rig.input(Input::Press { at: (x, 100.0).into(), button: Button::Primary, pressure: Some(pressure) })
            .input(Input::Release(Button::Primary));
        let now = ink_in(rig.settle().pixels());
        assert!(now - before > last_dot + 0.3, "a dot of {} after one of {last_dot}", now - before);
        (last_dot, before) = (now - before, now);
    }
}

#[test]
fn ink_shows_at_once_and_does_not_jump_at_lift_off() {
    let folder = Folder::new();
    let mut rig = Rig::open(folder.board(&[]));
    rig.settle();
    let wave: Vec<_> = (0..150)
        .map(|step| (40.0 + f64::from(step) * 4.7, 300.0 + 90.0 * (f64::from(step) / 7.0).sin()))
        .collect();
    rig.hold(Button::Primary, &wave[..1]);
    for &at in &wave {
        let frame = rig.input(Input::Move { at: at.into(), pressure: None }).session.frame(0).to_pixmap();
        assert!(
            ink_in(&[frame.pixels()[at.1 as usize * SCREEN.width as usize + at.0 as usize]]) > 0.5,
            "no ink under the tip at {at:?}"
        );
    }
    let wet = rig.session.frame(0).to_pixmap();
    let dry = rig.input(Input::Release(Button::Primary)).session.frame(0).to_pixmap();
    assert!(look_the_same(wet.pixels(), dry.pixels(), SCREEN.width));
}

#[test]
fn a_fast_eraser_skips_nothing_spares_the_page_and_is_one_undo_step() {
    let folder = Folder::new();
    let mut rig = Rig::open(folder.board(&[Source::File(SAMPLE_PDF.into())]));
    rig.look_at((560.0, 400.0), 1.0).settle();
    for x in (0..50).map(|line| 100.0 + 12.0 * f64::from(line)) {
        rig.drag(Button::Primary, &[(x, 100.0), (x, 300.0)]);
    }
    // Its box is crossed, but its ink is not.
    rig.drag(Button::Primary, &[(20.0, 100.0), (20.0, 400.0), (780.0, 400.0)]);
    rig.command(Command::Choose(Tool::Eraser))
        .drag(Button::Primary, &[(60.0, 200.0), (400.0, 210.0), (760.0, 200.0)]);
    assert_eq!((rig.layer().stroke_count(), rig.layer().pages().count()), (1, 3));
    assert_eq!(rig.command(Command::Undo).layer().stroke_count(), 51);
    assert_eq!(rig.command(Command::Redo).layer().stroke_count(), 1);
}

#[test]
fn an_eraser_waits_for_ground_that_is_not_loaded_and_edits_keep_their_order() {
    let folder = Folder::new();
    let mut rig = Rig::open(folder.board(&[Source::Demo { strokes: 20_000 }]));
    let editor = &mut rig.session.editor;
    for (button, from, to) in
        [(Button::EraserEnd, (0.0, 0.0), (800.0, 600.0)), (Button::Primary, (0.0, 0.0), (800.0, 600.0))]
    {
        editor.handle(Input::Press { at: from.into(), button, pressure: None });
        editor.handle(Input::Move { at: to.into(), pressure: None });
        editor.handle(Input::Release(button));
    }
    assert!(editor.is_waiting());
    rig.settle();
    let count = rig.layer().stroke_count();
    assert!(count < 19_995);
    assert_eq!(rig.command(Command::Undo).layer().stroke_count(), count - 1);
    assert_eq!(rig.command(Command::Undo).layer().stroke_count(), 20_000);
}

#[test]
fn an_interrupted_stroke_ends_where_it_was_and_escape_drops_one() {
    let folder = Folder::new();
    let mut rig = Rig::open(folder.board(&[]));
    rig.hold(Button::Primary, &[(400.0, 300.0), (450.0, 300.0)]).input(Input::LostFocus);
    rig.input(Input::Move { at: (700.0, 500.0).into(), pressure: None });
    rig.hold(Button::Primary, &[(10.0, 10.0), (50.0, 30.0)])
        .command(Command::Cancel)
        .input(Input::Release(Button::Primary));
    let [stroke] = &samples_of(rig.layer())[..] else { panic!("one stroke was kept") };
    assert_eq!(stroke.last().unwrap().position, WorldPoint::new(50.0, 0.0));
}

#[test]
fn a_very_long_stroke_is_still_one_undo_step() {
    let folder = Folder::new();
    let mut rig = Rig::open(folder.board(&[]));
    let scribble: Vec<_> = (0..9000).map(|step| (f64::from(step % 700), f64::from(step / 20))).collect();
    rig.drag(Button::Primary, &scribble);
    assert!(samples_of(rig.layer()).concat().len() >= 9000);
    assert_eq!(rig.command(Command::Undo).layer().stroke_count(), 0);
}

#[test]
fn the_board_pans_and_zooms_about_the_pointer_within_the_limits() {
    let folder = Folder::new();
    let mut rig = Rig::open(folder.board(&[]));
    let centre = |rig: &mut Rig| rig.session.editor.camera().centre().to_tuple();
    assert_eq!(centre(rig.wheel(-1.0, false, false)), (0.0, 100.0));
    assert_eq!(centre(rig.wheel(2.0, true, false)), (-200.0, 100.0));
    assert_eq!(centre(rig.drag(Button::Middle, &[(100.0, 100.0), (70.0, 140.0)])), (-170.0, 60.0));
    assert_eq!(
        centre(rig.input(Input::Space(true)).drag(Button::Primary, &[(300.0, 100.0), (130.0, 160.0)])),
        (0.0, 0.0)
    );
    assert_eq!(rig.layer().stroke_count(), 0);

    let (pointer, before) = (ScreenPoint::new(130.0, 160.0), rig.view());
    let zoomed = rig.wheel(1.0, false, true).view();
    assert!(
        (zoomed.scale - 1.1).abs() < 1e-9
            && zoomed.to_screen(before.to_world(pointer)).distance_to(pointer) < 0.75
    );
    assert_eq!(rig.wheel(-1.0, false, true).view(), before);
    assert!((rig.wheel(500.0, false, true).view().scale / MAX_ZOOM - 1.0).abs() < 1e-9);
    assert!((rig.wheel(-500.0, false, true).view().scale / MIN_ZOOM - 1.0).abs() < 1e-9);
    assert_eq!(rig.command(Command::ActualSize).view().scale, 1.0);
}

#[test]
fn fit_all_finds_the_way_back_and_page_steps_do_not_drift() {
    let folder = Folder::new();
    let mut rig = Rig::open(folder.board(&[Source::File(SAMPLE_PDF.into())]));
    let view = rig.look_at((5e8, -5e8), 300.0).command(Command::FitAll).view();
    assert!(view.area(0.0).contains_box(&rig.layer().bounds().unwrap()));
    let second = rig.look_at((500.0, 300.0), 1.0).command(Command::StepPage(1)).view();
    assert!(rig.layer().pages().nth(1).unwrap().1.rect.contains(second.area(0.0).center()));
    for step in [1, -1, -1, 1].repeat(20) {
        rig.command(Command::StepPage(step));
    }
    assert_eq!(rig.view(), second);
}

#[test]
fn a_selection_and_its_edits_hold_while_painters_and_loaders_work_on_the_same_ink() {
    let folder = Folder::new();
    let mut rig = Rig::open(folder.board(&[Source::Demo { strokes: 300_000 }]));
    let all = rig.layer().bounds().unwrap();
    // The view rests in enough places for the first unpacked chunks to be packed again.
    let roam = |rig: &mut Rig| {
        for step in 0..36 {
            let share = WorldPoint::new(f64::from(step % 6), f64::from(step / 6)) / 5.0;
            rig.look_at((all.min.x + share.x * all.width(), all.min.y + share.y * all.height()), 0.3)
                .settle();
        }
    };
    rig.look_at(all.center().to_tuple(), 1.0).settle();
    let selected = rig.keys("Q").stroke(&[(1.0, 1.0), (799.0, 1.0), (799.0, 599.0), (1.0, 599.0)]).selected();
    roam(&mut rig);
    assert!(selected > 50 && rig.keys("Delete").layer().stroke_count() == 300_000 - selected);

    // These edits come while the tiles for the ones before are still being painted.
    rig.look_at(all.center().to_tuple(), 1.0);
    for command in [Command::Undo, Command::Redo].repeat(20) {
        rig.command(command);
    }
    let picture = rig.command(Command::Undo).settle();
    assert!(look_the_same(picture.pixels(), &in_fresh_tiles(rig.layer(), &rig.view()), SCREEN.width));
}
