//! Frames: what they carry, and as slides and exports.

use quadrille::editor::{Command, SelectionCommand};

use crate::diagrams::{blank, boxes, draw_boxes};
use crate::merging::{edit, exported, merge, open};
use crate::parents::reopened;
use crate::rig::{Folder, Rig, read_png, samples_of};

fn starts(rig: &Rig) -> Vec<(f64, f64)> {
    samples_of(rig.layer()).iter().map(|stroke| stroke[0].position.round().to_tuple()).collect()
}

/// One stroke was there before the frame, one is drawn in it, and one lies outside.
fn framed() -> (Folder, Rig) {
    let (folder, mut rig) = blank();
    rig.stroke(&[(150.0, 150.0), (200.0, 150.0)])
        .keys("W")
        .stroke(&[(100.0, 100.0), (400.0, 300.0)])
        .keys("P");
    rig.stroke(&[(320.0, 250.0), (370.0, 250.0)]).stroke(&[(500.0, 150.0), (550.0, 150.0)]).keys("V");
    (folder, rig)
}

#[test]
fn a_frame_carries_its_contents_but_resizing_it_moves_nothing() {
    let (folder, mut rig) = framed();
    rig.stroke(&[(130.0, 100.0), (130.0, 200.0)]);
    assert_eq!(starts(&rig), [(150.0, 250.0), (320.0, 350.0), (500.0, 150.0)]);
    rig.stroke(&[(96.0, 300.0), (246.0, 300.0)]);
    assert_eq!(
        (boxes(&rig)[0].min.x, starts(&rig)[..2].to_vec()),
        (250.0, vec![(150.0, 250.0), (320.0, 350.0)])
    );
    assert_eq!(starts(rig.keys("Shift+Down"))[..2], [(150.0, 250.0), (320.0, 370.0)]);
    assert_eq!((starts(rig.keys("Ctrl+D")).len(), starts(rig.keys("Delete")).len()), (4, 3));
    let mut rig = reopened(&folder, rig);
    rig.look_at((400.0, 300.0), 1.0)
        .keys("V")
        .stroke(&[(280.0, 220.0)])
        .command(Command::Selection(SelectionCommand::Unframe))
        .finish();
    assert_eq!((boxes(&rig).len(), starts(&rig).len()), (0, 3));
}

#[test]
fn ink_that_one_copy_draws_in_a_frame_goes_where_the_other_has_moved_it() {
    let (folder, rig) = framed();
    rig.session.close().unwrap();
    folder.write("copy.quad", folder.read("board.quad"));
    edit(&folder, "board.quad", |rig| {
        _ = rig.look_at((400.0, 300.0), 1.0).keys("V").stroke(&[(130.0, 100.0), (130.0, 300.0)])
    });
    edit(&folder, "copy.quad", |rig| {
        _ = rig.look_at((400.0, 300.0), 1.0).stroke(&[(200.0, 200.0), (250.0, 200.0)])
    });
    merge(&folder);
    assert_eq!(starts(&open(&folder, "board.quad"))[3], (200.0, 400.0));
}

#[test]
fn frames_are_slides_in_an_order_that_can_be_changed_and_export_alone() {
    let (folder, mut rig) = framed();
    draw_boxes(rig.keys("W").stroke(&[(100.0, 380.0), (300.0, 480.0)]), &[(150.0, 400.0)]);
    let shown = |rig: &mut Rig| rig.session.editor.camera().centre().round().to_tuple();
    rig.stroke(&[(130.0, 380.0)]).command(Command::Selection(SelectionCommand::MoveSlide(-1))).finish();
    assert_eq!(
        [shown(rig.look_at((900.0, 0.0), 0.3).keys("F5")), shown(rig.keys("PageDown"))],
        [(200.0, 430.0), (250.0, 200.0)]
    );
    rig.session.close().unwrap();
    let text = exported(&folder, "board.quad");
    folder.run(&["import", "again.quad", "out.jsonl"]);
    assert_eq!(
        (exported(&folder, "again.quad"), folder.json(&["info", "again.quad"])["frames"].as_u64()),
        (text, Some(2))
    );
    for (name, size) in [("frame 1", (300, 200)), ("1", (200, 100))] {
        folder.run(&["export", "again.quad", "out.png", "--frame", name]);
        let (found, pixels) = read_png(&folder.path("out.png"));
        assert!(found.to_tuple() == size && pixels[0] == u32::MAX && pixels.contains(&0xff1d_1d1d));
    }
    folder.refuses(&["export", "again.quad", "out.png", "--frame", "Plan"], &["2 frames", "Plan"]);
    folder.run(&["export", "again.quad", "out.pdf"]);
    folder.run(&["import", "slides.quad", "out.pdf"]);
    let pages = folder.json(&["info", "slides.quad"])["pages"].clone();
    assert_eq!([0, 1].map(|page| pages[page][2].as_f64().unwrap().round()), [200.0, 300.0]);
}

#[test]
fn a_transparent_export_has_no_paper() {
    let (folder, mut rig) = framed();
    rig.command(Command::Paper(quadrille::document::Ruling::Squared));
    rig.session.close().unwrap();
    folder.run(&["export", "board.quad", "out.png", "--transparent", "--frame", "1"]);
    let picture = image::load_from_memory(&folder.read("out.png")).unwrap().into_rgba8();
    assert_eq!(
        (picture[(75, 50)].0, picture.pixels().filter(|pixel| pixel[3] > 0).count() < 600),
        ([0x1d, 0x1d, 0x1d, 0xff], true)
    );
    folder.run(&["export", "board.quad", "out.svg", "--transparent"]);
    assert!(!String::from_utf8(folder.read("out.svg")).unwrap().contains("<rect"));
    folder.refuses(&["export", "board.quad", "out.pdf", "--transparent"], &["PNG or an SVG"]);
}
