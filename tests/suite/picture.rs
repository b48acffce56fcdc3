//! The picture stays true, and its cost follows what is visible.

use quadrille::document::{DocumentLayer, Edit, Sample, StrokeStyle, Strokes};
use quadrille::editor::{Button, Command};
use quadrille::formats::Source;
use quadrille::geometry::{Color, MAX_ZOOM, PixelSize, View, WorldPoint};
use quadrille::render::{Pixmap, TILE};

use crate::rig::{Folder, Rig, SCREEN, darkness, direct, ink, ink_in, look_the_same};

#[track_caller]
fn assert_same_picture(tiled: &Pixmap, direct: &Pixmap) {
    assert!(look_the_same(tiled.pixels(), direct.pixels(), SCREEN.width));
    let (ours, theirs) = (ink_in(tiled.pixels()), ink_in(direct.pixels()));
    assert!((ours - theirs).abs() <= 0.003 * theirs + 0.5, "ink {ours} for {theirs}");
}

/// The mean darkness of each channel, in square blocks.
fn blocks(pixmap: &Pixmap, side: usize) -> Vec<[f64; 3]> {
    let width = pixmap.size().width as usize;
    let mut sums = vec![[0.0; 3]; pixmap.pixels().len() / (side * side)];
    for (at, &pixel) in pixmap.pixels().iter().enumerate().filter(|(_, pixel)| **pixel != u32::MAX) {
        let sum = &mut sums[at / width / side * (width / side) + at % width / side];
        sum.iter_mut().zip(darkness(pixel)).for_each(|(sum, dark)| *sum += dark / (side * side) as f64);
    }
    sums
}

#[test]
fn the_items_visited_for_a_view_follow_what_is_visible_and_not_the_board() {
    let visited = |strokes| {
        let folder = Folder::new();
        let mut rig = Rig::open(folder.board(&[Source::Demo { strokes }]));
        rig.settle();
        let (mut candidates, mut loaded) = (0, 0);
        rig.layer().query(rig.view().area(0.0), |_, _| candidates += 1);
        rig.layer().query(rig.view().area(0.0), |_, item| loaded += item.strokes().unwrap().1.len());
        assert_eq!(candidates, loaded, "every stroke in view has a key of its own");

        let before = rig.session.renderer().statistics();
        rig.drag(Button::EraserEnd, &[(100.0, 100.0), (250.0, 500.0)]).settle();
        let after = rig.session.renderer().statistics();
        assert!(
            (1..=24).contains(&(after.tiles_painted - before.tiles_painted)),
            "an edit repaints only where it is"
        );
        (candidates, rig.layer().index().len(), after.items_visited)
    };
    let (small, large) = (visited(6_000), visited(300_000));
    // The visits are for all tiles together, the backdrops over 24 times the view included.
    for (candidates, keys, visits) in [small, large] {
        assert!(
            (100..600).contains(&candidates) && keys < 12_000 && visits < 30_000,
            "{small:?} and {large:?}"
        );
    }
}

#[test]
fn after_random_edits_the_tiles_equal_a_direct_drawing_at_every_level() {
    let (folder, mut random) = (Folder::new(), fastrand::Rng::with_seed(7));
    let mut rig = Rig::open(folder.board(&[Source::Demo { strokes: 12_000 }]));
    let zooms = [0.03, 0.11, 0.25, 0.5, 1.0, 3.7];
    for round in 0..36 {
        for _ in 0..random.usize(1..6) {
            let path: Vec<_> = (0..random.usize(1..5))
                .map(|_| (250.0 + 300.0 * random.f64(), 200.0 + 200.0 * random.f64()))
                .collect();
            rig.line_width(1.5 + 8.0 * random.f32());
            rig.session.editor.tool_settings.pen.color = Color::rgb(random.u32(..0x100_0000));
            match random.u8(..6) {
                0 | 1 => rig.drag(Button::Primary, &path),
                2 | 3 => rig.drag(Button::EraserEnd, &path),
                4 => rig.command(Command::Undo).command(Command::Undo),
                _ => rig.command(Command::Redo),
            };
        }
        // Every other round stays put, and the rest return to levels that were cached before the edits.
        if round % 2 == 1 {
            rig.look_at((0.0, 0.0), zooms[random.usize(..zooms.len())]);
        }
        let tiled = rig.settle();
        assert_same_picture(&tiled, &direct(rig.layer(), &rig.view()));
    }
}

#[test]
fn a_stand_in_never_shows_what_was_erased_or_lacks_what_was_drawn() {
    let folder = Folder::new();
    let mut rig = Rig::open(folder.board(&[]));
    rig.session.editor.tool_settings.pen.width = 20.0;
    for zoom in [2.0, 0.6, 1.0] {
        rig.look_at((0.0, 0.0), zoom).settle();
    }
    let first_frames = |rig: &mut Rig| {
        [2.0, 0.6, 0.1, 1.0].map(|zoom| {
            ink_in(rig.look_at((0.0, 0.0), zoom).session.frame(0).to_pixmap().pixels()) / (zoom * zoom)
        })
    };
    rig.drag(Button::Primary, &[(350.0, 300.0), (450.0, 300.0)]);
    assert!(
        first_frames(&mut rig).iter().all(|ink| (1500.0..2800.0).contains(ink)),
        "{:?}",
        first_frames(&mut rig)
    );
    rig.command(Command::Undo).settle();
    assert_eq!(first_frames(&mut rig), [0.0; 4]);
}

#[test]
fn no_frame_is_blank_after_a_fast_pan_or_zoom() {
    let folder = Folder::new();
    let mut rig = Rig::open(folder.board(&[Source::Demo { strokes: 100_000 }]));
    rig.settle();
    for (centre, zoom) in [((3000.0, 2000.0), 1.0), ((0.0, 0.0), 0.1), ((-5000.0, 0.0), 0.7)] {
        let stand_in = ink_in(rig.look_at(centre, zoom).session.frame(0).to_pixmap().pixels());
        let ratio = stand_in / ink_in(direct(rig.layer(), &rig.view()).pixels());
        assert!((0.85..1.15).contains(&ratio), "{ratio} of the ink at {centre:?}");
    }
}

#[test]
fn zoomed_out_the_ink_is_that_of_a_reduced_picture_in_the_same_places_and_colours() {
    const SIDE: u32 = 4096;
    let folder = Folder::new();
    let layer = folder.board(&[Source::Demo { strokes: 30_000 }]).load().unwrap();
    let picture = |reduction: u32| {
        direct(
            &layer,
            &View::centred(
                WorldPoint::zero(),
                1.0 / f64::from(reduction),
                PixelSize::splat(SIDE / reduction),
            ),
        )
    };
    let truth = blocks(&picture(1), 512);
    for reduction in [2, 4, 8, 16, 32, 64, 128] {
        let reduced = blocks(&picture(reduction), (512 / reduction) as usize);
        for (reduced, truth) in reduced.as_flattened().iter().zip(truth.as_flattened()) {
            // A little ink crosses into the next block when a block is only a few pixels.
            let spill = 0.00008 * f64::from(reduction) + 0.001;
            assert!(
                (0.85 * truth - spill..=1.5 * truth + spill).contains(reduced),
                "{reduced} for {truth} at 1/{reduction}"
            );
        }
    }
}

#[test]
fn the_weight_of_ink_does_not_jump_between_levels_of_detail() {
    let folder = Folder::new();
    assert_even_weight(&folder.board(&[Source::Demo { strokes: 3_000 }]).load().unwrap(), 0.08);
}

#[test]
#[ignore = "needs the corpus in ../shared"]
fn real_handwriting_keeps_its_weight_too() {
    let mut layer = DocumentLayer::default();
    let strokes = crate::handwriting::repeated(1914)
        .unwrap()
        .map(|points| (3.0, Color::INK, points.into_iter().map(Into::into).collect()));
    let items = ink(&layer, strokes);
    let _ = layer.apply(Edit::insert(items));
    // It doubles back on itself more, which a coverage buffer counts twice.
    assert_even_weight(&layer, 0.12);
}

/// From 100% to 0.3%, in steps of 7%.
fn assert_even_weight(layer: &DocumentLayer, largest_step: f64) {
    let area = layer.bounds().unwrap();
    let weight = |scale: f64| {
        ink_in(direct(layer, &View::of_area(area.inflate(3.0 / scale, 3.0 / scale), scale)).pixels())
            / (scale * scale)
    };
    let full = weight(1.0);
    let weights: Vec<_> = (0..80).map(|step| weight(0.93f64.powi(step)) / full).collect();
    assert!(weights.iter().all(|weight| (0.85..1.5).contains(weight)), "{weights:.2?}");
    assert!(weights.windows(2).all(|pair| (pair[0] / pair[1] - 1.0).abs() < largest_step), "{weights:.2?}");
}

#[test]
fn there_are_no_seams_between_tiles() {
    let folder = Folder::new();
    let mut rig = Rig::open(folder.board(&[Source::Demo { strokes: 400_000 }]));
    for zoom in [0.02, 0.055, 0.09, 0.3, 0.8, 6.0] {
        let tiled = rig.look_at((13.0, -170.0), zoom).settle();
        let (view, whole) = (rig.view(), direct(rig.layer(), &rig.view()));
        assert_same_picture(&tiled, &whole);
        let along_edges = |pixmap: &Pixmap| {
            let is_edge = |at: i64| (at + 1).rem_euclid(TILE.into()) < 2;
            let width = i64::from(SCREEN.width);
            let on_edges = (0..)
                .zip(pixmap.pixels())
                .filter(|(at, _)| is_edge(view.origin.x + at % width) || is_edge(view.origin.y + at / width));
            ink_in(&on_edges.map(|(_, &pixel)| pixel).collect::<Vec<_>>())
        };
        assert!((along_edges(&tiled) / along_edges(&whole) - 1.0).abs() < 0.01, "at {zoom}");
    }
}

#[test]
fn nothing_jitters_at_the_greatest_zoom_a_billion_units_out() {
    let picture = |corner: f64, pan: f64| {
        let folder = Folder::new();
        let mut rig = Rig::open(folder.board(&[]));
        let zigzag = (0..12)
            .map(|step| (corner + f64::from(step) * 0.04 - 0.2, corner + f64::from(step % 2) * 0.3 - 0.15))
            .collect();
        let long = vec![(corner - 1e6, corner + 0.2), (corner + 0.25, corner + 0.2)];
        let items =
            ink(rig.session.editor.board.layer(), [(0.004, Color::INK, zigzag), (0.01, Color::INK, long)]);
        rig.session.editor.finish_import(items, false);
        let pixmap = rig.look_at((corner, corner + pan / MAX_ZOOM), MAX_ZOOM).settle();
        let width = SCREEN.width as usize;
        pixmap.pixels()[(50 - pan as usize) * width..][..500 * width].to_vec()
    };
    let (near, far) = (picture(0.0, 0.0), picture(999_999_999.0, 0.0));
    assert!(ink_in(&near) > 10_000.0 && look_the_same(&near, &far, SCREEN.width));
    for pan in [1.0, 2.0, 37.0] {
        assert!(far == picture(999_999_999.0, pan), "panned by {pan}");
    }
}

#[test]
fn a_stroke_fills_exactly_the_area_that_its_nib_sweeps() {
    let (mut random, view) =
        (fastrand::Rng::with_seed(3), View::centred(WorldPoint::zero(), 1.0, PixelSize::splat(96)));
    for _ in 0..150 {
        let (reach, mut at) = ([2.0, 8.0, 40.0][random.usize(..3)], WorldPoint::zero());
        let step = |_| {
            at += quadrille::geometry::WorldVector::new(random.f64() - 0.5, random.f64() - 0.5) * reach;
            Sample { position: at, pressure: 0.1 + 0.9 * random.f64() }
        };
        let samples: Vec<_> = (0..8).map(step).collect();
        let (mut layer, mut strokes) = (DocumentLayer::default(), Strokes::default());
        strokes
            .push(
                layer.next_z_key(),
                StrokeStyle::pen(2.0 + 24.0 * random.f32(), Color([0, 0, 0, 128])),
                &samples,
            )
            .unwrap();
        let discs: Vec<_> = strokes.get(0).discs().collect();
        let swept: Vec<_> = discs
            .windows(2)
            .flat_map(|pair| (0..=100).map(|step| pair[0].lerp(pair[1], f64::from(step) / 100.0)))
            .collect();
        let _ = layer.apply(Edit::insert(vec![quadrille::document::Item::of_chunk(
            quadrille::document::Chunk::new(strokes, Default::default()).into(),
        )]));
        for (at, &pixel) in (0..).zip(direct(&layer, &view).pixels()) {
            let point = view.to_world((f64::from(at % 96) + 0.5, f64::from(at / 96) + 0.5).into());
            let outside = swept
                .iter()
                .map(|disc| disc.centre.distance_to(point) - disc.radius)
                .fold(f64::MAX, f64::min);
            let dark = darkness(pixel)[0];
            assert!(outside < 1.2 || dark == 0.0, "ink {outside} outside {samples:?}");
            // Neither a hole nor a double coat. Skia leaves a trace where two edges cross inside.
            assert!(outside > -1.2 || (0.3..0.51).contains(&dark), "{dark} inside {samples:?}");
        }
    }
}

#[test]
fn a_wide_stroke_covers_earlier_fine_ink_and_lies_under_later() {
    let mut layer = DocumentLayer::default();
    let lines = |left: f64| {
        (0..400).map(move |row| {
            (2.0, Color::INK, vec![(left, f64::from(row) * 5.0), (left + 900.0, f64::from(row) * 5.0)])
        })
    };
    let cover = (4000.0, Color::rgb(0xffffff), vec![(0.0, 1000.0), (2000.0, 1000.0)]);
    let items = ink(&layer, lines(0.0).chain([cover]).chain(lines(1100.0)));
    let _ = layer.apply(Edit::insert(items));
    for scale in [0.005, 0.05, 0.3] {
        let half = |x: f64| {
            ink_in(direct(&layer, &View::centred((x, 1000.0).into(), scale, PixelSize::splat(2))).pixels())
        };
        assert!(half(450.0) == 0.0 && half(1550.0) > 0.3, "at {scale}");
    }
}

#[test]
fn a_great_pile_is_finished_after_its_draft() {
    let folder = Folder::new();
    let mut rig = Rig::open(folder.board(&[]));
    let bottom = (6.0, Color::rgb(0xff0000), vec![(20.0, 60.0), (120.0, 60.0)]);
    let pile = (0..4000).map(|_| (2.0, Color::INK, vec![(20.0, 20.0), (40.0, 30.0)]));
    let items = ink(rig.session.editor.board.layer(), [bottom].into_iter().chain(pile));
    rig.session.editor.finish_import(items, false);
    let tiled = rig.look_at((0.0, 0.0), 1.0).settle();
    assert!(tiled.pixels().contains(&0xffff_0000));
    assert_same_picture(&tiled, &direct(rig.layer(), &rig.view()));
}
