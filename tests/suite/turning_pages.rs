//! A page appears once, sharp, and is painted before it is asked for.

use quadrille::document::{DrawnBy, Item};
use quadrille::editor::{Destination, Input};
use quadrille::formats::Source;
use quadrille::geometry::ScreenVector;
use quadrille::render::Pixmap;
use serde_json::json;

use crate::reading::{pages, reading};
use crate::rig::{Folder, Rig, SAMPLE_PDF, darkness, direct, ink_in, look_the_same, wait_for};

const TEXTS: [&str; 9] = ["alpha", "bravo", "charlie", "delta", "echo", "foxtrot", "golf", "hotel", "india"];

/// The strength of a picture's edges for its amount of ink, along rows and along columns.
fn sharpness(picture: &Pixmap) -> [f64; 2] {
    let levels = Vec::from_iter(picture.pixels().iter().map(|&pixel| darkness(pixel)[1]));
    let edges = |step: usize| levels.iter().zip(&levels[step..]).map(|(a, b)| (a - b).powi(2)).sum::<f64>();
    [1, picture.size().width as usize].map(|step| edges(step) / ink_in(picture.pixels()))
}

/// Returns whether two pictures of text have the same weight, and letters in the same places.
fn look_alike(a: &[u32], b: &[u32]) -> bool {
    let moved = a.iter().zip(b).map(|(&a, &b)| (darkness(a)[1] - darkness(b)[1]).abs()).sum::<f64>();
    (ink_in(a) / ink_in(b) - 1.0).abs() < 0.05 && moved < 0.2 * ink_in(b)
}

/// Each different picture from now until rest. No time passes until the view is sharp.
fn pictures_until_rest(rig: &mut Rig) -> Vec<Vec<u32>> {
    let mut seen = Vec::new();
    wait_for("the session comes to rest", || {
        let milliseconds = if rig.wait(0).session.renderer().is_sharp() { 10 } else { 0 };
        seen.push(rig.wait(milliseconds).session.frame(0).to_pixmap().pixels().to_vec());
        seen.dedup();
        rig.session.is_idle()
    });
    seen
}

#[test]
fn text_is_as_sharp_by_pdfium_as_by_its_items_and_lifted() {
    let folder = Folder::new();
    let file = folder.board(&[Source::File(SAMPLE_PDF.into())]);
    let (by_pdfium, mut rig) = (file.load().unwrap(), Rig::open(file));
    for zoom in [0.8, 1.0, 1.3] {
        rig.look_at((560.0, 160.0), zoom).settle();
        let view = quadrille::geometry::View {
            size: (400, 60).into(),
            origin: rig.view().origin + euclid::vec2(200, 270),
            ..rig.view()
        };
        let [ours, theirs] = [rig.layer(), &by_pdfium].map(|layer| direct(layer, &view));
        assert!(look_alike(ours.pixels(), theirs.pixels()), "at {zoom}");
        for (ours, theirs) in sharpness(&ours).into_iter().zip(sharpness(&theirs)) {
            assert!((0.85..1.18).contains(&(ours / theirs)), "{ours} and {theirs} at {zoom}");
        }
    }

    let mut lines = Vec::from_iter(rig.to_jsonl().lines().map(String::from));
    let page = pages(&rig)[0];
    let (part, size) = ([0.1, 0.11, 0.9, 0.18], [0.8 * page.width(), 0.07 * page.height()]);
    lines.push(json!({"type": "image", "file": "1", "page": 1, "page_size": [page.width() * 0.75, page.height() * 0.75], "part": part, "centre": [5000.3, 0.4], "size": size}).to_string());
    folder.write("lifted.jsonl", lines.join("\n"));
    folder.run(&["import", "lifted.quad", "lifted.jsonl"]);
    let layer = quadrille::store::BoardFile::read(&folder.path("lifted.quad")).unwrap().load().unwrap();
    let [lifted, source] = [(5000.3, 0.4), (page.center().x, 0.145 * page.height())].map(|centre| {
        sharpness(&direct(&layer, &quadrille::geometry::View::centred(centre.into(), 1.0, (500, 70).into())))
    });
    assert!((0..2).all(|axis| lifted[axis] > 0.92 * source[axis]), "{lifted:?} and {source:?}");
}

#[test]
fn a_jump_goes_from_the_old_page_straight_to_the_last_picture_of_the_new() {
    let (_folder, mut rig) = reading(&TEXTS, &[]);
    let before = rig.settle().pixels().to_vec();
    rig.session.editor.go_to(Destination::Page(6, 0.0));
    let mut seen = pictures_until_rest(&mut rig);
    seen.retain(|picture| *picture != before);
    assert_eq!(seen.len(), 1);
    assert!(look_alike(&seen[0], direct(rig.layer(), &rig.view()).pixels()) && ink_in(&seen[0]) > 100.0);
    let drawn_by = rig.layer().at(rig.session.editor.camera().centre());
    assert!(
        drawn_by.iter().any(|(_, item)| matches!(item, Item::Page { drawn_by: Some(DrawnBy::Items), .. }))
    );
}

#[test]
fn a_scroll_that_outruns_pdfium_shows_only_finished_views() {
    let (_folder, mut rig) = reading(&TEXTS, &[]);
    let mut finished = vec![rig.settle()];
    let bare = quadrille::document::DocumentLayer::of_copies(rig.layer().snapshot().iter());
    for _ in 0..8 {
        let shown = rig.input(Input::Wheel(ScreenVector::new(0.0, -3.0))).session.frame(0).to_pixmap();
        finished.push(direct(&bare, &rig.view()));
        assert!(finished.iter().any(|view| look_the_same(view.pixels(), shown.pixels(), 800)));
    }
    assert!(look_the_same(rig.settle().pixels(), finished[8].pixels(), 800));
}

#[test]
fn the_next_page_a_typed_number_and_the_next_hit_are_sharp_at_once() {
    let (_folder, mut rig) = reading(&TEXTS, &[]);
    let is_sharp_at_once = |rig: &mut Rig| rig.wait(0).session.renderer().is_sharp();
    rig.session.editor.handle(Input::Command(quadrille::editor::Command::StepPage(1)));
    assert!(is_sharp_at_once(&mut rig));

    rig.session.typed_page = Some(7);
    rig.settle();
    rig.session.editor.go_to(Destination::Page(7, 0.0));
    assert!(is_sharp_at_once(&mut rig));

    rig.session.editor.go_to(Destination::Page(0, 0.0));
    rig.session.search_for("ha");
    rig.settle();
    let from = rig.session.editor.current_page();
    rig.session.search.step(1, &mut rig.session.editor);
    assert!(is_sharp_at_once(&mut rig) && rig.session.editor.current_page() != from);
}
