//! Notebooks, arranging pages, inserting space, the ruler, and notes on paper.

use quadrille::document::{Layout, PaperSize, Ruling};
use quadrille::editor::{Command, PageCommand};
use quadrille::geometry::WorldPoint;

use crate::parents::{parents, reopened};
use crate::reading::{SLIDES, drag_on, pages, reading, show_page, slides, starts};
use crate::rig::{Folder, Rig, samples_of};

fn change(rig: &mut Rig, command: PageCommand) -> &mut Rig {
    rig.command(Command::Page(command)).finish()
}

fn notebook(size: PaperSize) -> (Folder, Rig) {
    let folder = Folder::new();
    let mut rig = Rig::open(folder.board(&[]));
    change(&mut rig, PageCommand::Notebook(size, Ruling::Ruled));
    (folder, rig)
}

/// Drags straight down from a share of the way down the first page, which may lie beyond it.
fn drag_down(rig: &mut Rig, share: f64, by: f64) -> &mut Rig {
    let page = pages(rig)[0];
    let at = WorldPoint::new(page.center().x, page.min.y + share * page.height());
    rig.look_at(at.to_tuple(), 1.0).stroke(&[(400.0, 300.0), (400.0, 300.0 + by / 2.0), (400.0, 300.0 + by)])
}

#[test]
fn a_notebook_grows_as_one_writes_and_its_blank_last_page_is_not_exported() {
    for (size, width) in [(PaperSize::A4, 794.0), (PaperSize::Letter, 816.0), (PaperSize::Wide, 1280.0)] {
        let (folder, mut rig) = notebook(size);
        assert_eq!((pages(drag_down(&mut rig, 0.2, 20.0)).len(), pages(&rig)[0].width().round()), (1, width));
        assert_eq!(pages(drag_down(&mut rig, 0.9, 20.0)).len(), 2);
        assert_eq!((pages(rig.keys("Ctrl+Z")).len(), starts(&rig).len()), (1, 1));
        assert_eq!(parents(drag_down(&mut rig, 1.3, 20.0)), [Some(0), Some(1)]);
        let mut rig = reopened(&folder, rig);
        assert_eq!(pages(drag_down(&mut rig, 1.95, 20.0)).len(), 3);
        rig.session.close().unwrap();
        folder.run(&["export", "board.quad", "out.pdf"]);
        folder.run(&["import", "again.quad", "out.pdf"]);
        assert_eq!(folder.json(&["info", "again.quad"])["pages"].as_array().unwrap().len(), 2);
    }
}

#[test]
fn pages_are_duplicated_turned_moved_deleted_and_laid_out_anew_in_one_step_each() {
    let (folder, mut rig) = reading(&SLIDES, &[]);
    drag_on(&mut rig, 0, &[(100.0, 150.0), (200.0, 150.0)]);
    let before = rig.to_jsonl();
    let cases = [
        (PageCommand::Duplicate, vec![Some(0), Some(1)], 5),
        (PageCommand::Rotate, vec![Some(0)], 4),
        (PageCommand::Move { from: 0, to: 2 }, vec![Some(2)], 4),
        (PageCommand::Delete, vec![], 3),
        (PageCommand::Layout(Layout::Grid, true), vec![Some(0)], 4),
    ];
    for (command, expected, count) in cases {
        show_page(&mut rig, 0);
        let places = pages(change(&mut rig, command));
        assert!(
            rig.to_jsonl() != before && (parents(&rig), places.len()) == (expected.clone(), count),
            "{command:?}"
        );
        assert!(starts(&rig).iter().zip(expected).all(|(&ink, page)| places[page.unwrap()].contains(ink)));
        assert!(
            places
                .iter()
                .enumerate()
                .all(|(at, one)| places[..at].iter().all(|other| !one.intersects(other)))
        );
        assert!(rig.session.flush());
        assert_eq!(folder.json(&["info", "board.quad"])["pages"].as_array().unwrap().len(), count);
        assert_eq!(rig.keys("Ctrl+Z").to_jsonl(), before, "{command:?}");
    }
}

#[test]
fn a_row_that_grows_pushes_the_next_document_aside_with_its_notes() {
    let (folder, mut rig) = reading(&SLIDES, &["--layout", "row"]);
    folder.write("other.pdf", slides(&SLIDES[..1]));
    show_page(rig.import(folder.path("other.pdf")), 4);
    drag_on(&mut rig, 4, &[(100.0, 150.0), (200.0, 150.0)]);
    show_page(&mut rig, 0);
    for _ in 0..8 {
        let places = pages(rig.keys("Ctrl+Enter"));
        let (other, own) = places.split_last().unwrap();
        assert!(own.iter().all(|page| !page.intersects(other)) && other.contains(starts(&rig)[0]));
    }
    let (outlines, layer) = (&rig.session.outlines, rig.layer());
    assert_eq!((outlines.name_of(layer, 12), outlines.find_page(layer, 12, "1")), ("1".into(), Some(12)));
    assert_eq!(outlines.find_page(layer, 12, "#1"), Some(0));
    assert!(rig.session.flush());
    folder.run(&["export", "board.quad", "out.pdf", "--document", "13"]);
    folder.run(&["import", "again.quad", "out.pdf"]);
    assert_eq!(folder.json(&["info", "again.quad"])["pages"].as_array().unwrap().len(), 1);
}

#[test]
fn inserting_space_pushes_down_what_is_below_and_onto_a_new_page() {
    let (_folder, mut rig) = notebook(PaperSize::A4);
    for share in [0.1, 0.3, 0.7] {
        drag_down(&mut rig, share, 20.0);
    }
    let before = starts(&rig);
    let moved =
        |rig: &Rig| Vec::from_iter(starts(rig).iter().zip(&before).map(|(new, old)| (new.y - old.y).round()));
    assert_eq!(moved(drag_down(rig.keys("I"), 0.2, 200.0)), [0.0, 200.0, 200.0]);
    assert_eq!(parents(drag_down(&mut rig, 0.2, 200.0)), [Some(0), Some(0), Some(1)]);
    assert!(pages(&rig)[1].contains(starts(&rig)[2]) && moved(&rig)[1] == 400.0);
    assert_eq!((moved(rig.keys("Ctrl+Z")), pages(&rig).len()), (vec![0.0, 200.0, 200.0], 1));
}

#[test]
fn the_pen_follows_the_ruler_which_a_drag_moves_and_turns() {
    let folder = Folder::new();
    let mut rig = Rig::open(folder.board(&[]));
    let last = |rig: &Rig| {
        quadrille::geometry::WorldRect::from_points(
            samples_of(rig.layer()).pop().unwrap().iter().map(|it| it.position),
        )
    };
    rig.keys("Shift+R").stroke(&[(200.0, 262.0), (300.0, 250.0), (400.0, 275.0), (500.0, 240.0)]);
    assert!(last(&rig).height() < 0.05 && last(&rig).width() > 299.0);
    rig.stroke(&[(400.0, 300.0), (450.0, 300.0)]).stroke(&[(795.0, 300.0), (600.0, 500.0), (451.0, 590.0)]);
    rig.stroke(&[(410.0, 100.0), (395.0, 200.0), (430.0, 400.0)]);
    assert!(starts(&rig).len() == 2 && last(&rig).width() < 0.05 && last(&rig).height() > 299.0);
}

#[cfg(target_os = "linux")]
mod on_paper {
    use serde_json::json;

    use crate::formats::lines_of;
    use crate::pdf_export::tool;
    use crate::rig::{Folder, SAMPLE_PDF};

    #[test]
    fn wide_notes_fit_the_paper_and_no_line_is_cut() {
        let folder = Folder::new();
        let line = |number: u32| json!({"type": "text", "text": format!("L{number} {}end", "word ".repeat(18)), "centre": [0, 37 * number]});
        folder.write("in.jsonl", lines_of(&Vec::from_iter((0..100).map(line))));
        folder.run(&["import", "board.quad", "in.jsonl"]);
        for (paper, name) in [("a4", "(A4)"), ("letter", "(letter)")] {
            folder.run(&["export", "board.quad", "out.pdf", "--paper", paper]);
            assert!(tool(&folder, "pdfinfo out.pdf").contains(name));
            // Only what lies within margins of 10 mm is read.
            let text = tool(&folder, "pdftotext -layout -x 28 -y 28 -W 555 -H 786 out.pdf -");
            let lines = Vec::from_iter(text.lines().map(str::trim).filter(|line| !line.is_empty()));
            assert_eq!(lines.len(), 100);
            assert!(
                (0..)
                    .zip(lines)
                    .all(|(at, line)| line.starts_with(&format!("L{at} ")) && line.ends_with("end"))
            );
            assert!((3..=4).contains(&text.matches('\u{c}').count()));
        }
    }

    #[test]
    fn a_page_is_fitted_to_the_paper_with_its_margin_note() {
        let folder = Folder::new();
        folder.run(&["import", "board.quad", SAMPLE_PDF]);
        folder.write(
            "in.jsonl",
            lines_of(&[json!({"type": "text", "text": "Marginal", "centre": [1000, 300]})]),
        );
        folder.run(&["import", "board.quad", "in.jsonl"]);
        folder.run(&["export", "board.quad", "out.pdf", "--fit", "--paper", "letter"]);
        assert_eq!(tool(&folder, "pdfinfo -l 9 out.pdf").matches("(letter)").count(), 3);
        assert!(tool(&folder, "pdftotext -l 1 out.pdf -").contains("Marginal"));
    }
}
