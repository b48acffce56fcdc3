//! PDFs: layout, extraction, and who draws a page.

use std::path::Path;

use pdf_writer::{Pdf, Rect, Ref};
use quadrille::document::PageFinder;
use quadrille::document::{DocumentLayer, DrawnBy, Item, PdfItemKind};
use quadrille::editor::{Button, Command, SelectionCommand};
use quadrille::formats::Source;
use quadrille::geometry::WorldRect;
use quadrille::geometry::union_of;
use quadrille::session::Job;
use quadrille::store::BoardFile;
use serde_json::json;

use crate::rig::{Folder, Rig, SAMPLE_PDF, direct, ink_in, read_png, wait_for};

/// Pages that each show `content`, with an off-centre crop box and the given rotations.
fn pdf_of(rotations: &[i32], content: &str) -> Vec<u8> {
    let (mut pdf, [catalog, tree, stream]) = (Pdf::new(), [1, 2, 3].map(Ref::new));
    let ids: Vec<_> = (4..).map(Ref::new).take(rotations.len()).collect();
    pdf.catalog(catalog).pages(tree);
    pdf.pages(tree).kids(ids.iter().copied()).count(ids.len() as i32);
    pdf.stream(stream, content.as_bytes());
    for (&id, &rotation) in ids.iter().zip(rotations) {
        pdf.page(id)
            .parent(tree)
            .media_box(Rect::new(0.0, 0.0, 500.0, 700.0))
            .crop_box(Rect::new(50.0, 20.0, 350.0, 620.0))
            .rotate(rotation)
            .contents(stream);
    }
    pdf.finish()
}

pub fn page_rects(folder: &Folder, board: &str) -> Vec<WorldRect> {
    let pages: Vec<[f64; 4]> = serde_json::from_value(folder.json(&["info", board])["pages"].take()).unwrap();
    pages
        .into_iter()
        .map(|[x, y, width, height]| WorldRect::from_origin_and_size((x, y).into(), (width, height).into()))
        .collect()
}

#[test]
fn text_paths_and_images_become_items_and_pdfium_draws_what_they_cannot_show() {
    let folder = Folder::new();
    let mut rig = Rig::open(folder.board(&[Source::File(SAMPLE_PDF.into())]));
    rig.look_at((560.0, 300.0), 1.0).settle();
    let mut heading = Vec::new();
    rig.layer().query(WorldRect::new((300.0, 95.0).into(), (310.0, 100.0).into()), |_, item| match item {
        Item::PdfItem { extracted, index }
            if let PdfItemKind::Text { text, .. } = &extracted.content.pdf_items[*index as usize].kind =>
        {
            heading.push(text.clone())
        }
        Item::Page { drawn_by, .. } => assert_eq!(*drawn_by, Some(DrawnBy::Items)),
        _ => panic!("only the heading is here"),
    });
    assert_eq!(heading, ["Finding things in the plane"]);

    let page = |number| folder.json(&["info", "board.quad", "--page", number]);
    assert_eq!(page("1"), json!({"text_items": 6, "path_items": 129, "image_items": 1, "drawn_by": "items"}));
    assert_eq!(page("2")["drawn_by"], "items");
    assert_eq!(page("3"), json!({"text_items": 2, "path_items": 0, "image_items": 0, "drawn_by": "pdfium"}));
}

#[test]
fn a_page_has_the_same_weight_whoever_draws_it_and_at_any_zoom() {
    let folder = Folder::new();
    let file = folder.board(&[Source::File(SAMPLE_PDF.into())]);
    let (by_pdfium, mut rig) = (file.load().unwrap(), Rig::open(file));
    for (centre, zoom) in [
        ((560.0, 300.0), 1.0),
        ((400.0, 150.0), 3.0),
        ((272.0, 100.0), 40.0),
        ((264.3, 100.0), 1000.0),
        ((560.0, 1500.0), 0.1),
    ] {
        let ratio = ink_in(rig.look_at(centre, zoom).settle().pixels())
            / ink_in(direct(&by_pdfium, &rig.view()).pixels());
        assert!((0.93..1.07).contains(&ratio), "{ratio} at {zoom}");
    }
}

#[test]
fn a_page_that_only_looks_understood_fails_the_check() {
    let folder = Folder::new();
    // PDFium does not tell that this clip leaves a hole.
    folder.write("clip.pdf", pdf_of(&[0], "100 100 200 200 re 150 150 100 100 re W* n 0 0 500 700 re f"));
    folder.run(&["import", "board.quad", "clip.pdf"]);
    assert_eq!(
        folder.json(&["info", "board.quad", "--page", "1"]),
        json!({"text_items": 0, "path_items": 1, "image_items": 0, "drawn_by": "pdfium"})
    );
}

#[test]
fn rotated_and_cropped_pages_are_extracted_in_the_right_place() {
    let folder = Folder::new();
    folder.write("turned.pdf", pdf_of(&[0, 90, 180, 270], "50 590 30 30 re f"));
    folder.run(&["import", "board.quad", "turned.pdf"]);
    for (page, size, corner) in [
        ("1", (300, 600), (9, 9)),
        ("2", (600, 300), (590, 9)),
        ("3", (300, 600), (290, 590)),
        ("4", (600, 300), (9, 290)),
    ] {
        assert_eq!(folder.json(&["info", "board.quad", "--page", page])["drawn_by"], "items");
        folder.run(&["export", "board.quad", "page.png", "--page", page, "--dpi", "72"]);
        let (actual, pixels) = read_png(&folder.path("page.png"));
        assert_eq!((actual.to_tuple(), pixels[(corner.1 * size.0 + corner.0) as usize]), (size, 0xff00_0000));
        assert!((ink_in(&pixels) - 900.0).abs() < 70.0);
    }
}

#[test]
fn pages_lie_in_one_column_by_default_and_the_next_document_clear_of_their_margins() {
    let folder = Folder::new();
    folder.write("long.pdf", pdf_of(&[0, 90].repeat(60), ""));
    folder.run(&["import", "board.quad", SAMPLE_PDF]);
    folder.run(&["import", "board.quad", "long.pdf", "--layout", "columns"]);
    let pages = page_rects(&folder, "board.quad");
    assert_eq!(pages.len(), 123);
    assert!(
        pages[..3].windows(2).all(
            |pair| pair[0].max.y < pair[1].min.y && (pair[0].center().x - pair[1].center().x).abs() < 1.0
        )
    );
    assert_eq!(pages[3..].iter().filter(|page| page.min.y == 0.0).count(), 5);
    assert!(
        pages
            .iter()
            .enumerate()
            .all(|(index, page)| pages[..index].iter().all(|earlier| !earlier.intersects(page)))
    );

    let margins =
        |pages: &[WorldRect]| union_of(pages.iter().map(|&page| PageFinder::surroundings(page))).unwrap();
    assert!(!margins(&pages[..3]).intersects(&margins(&pages[3..])));
    for (board, layout) in [("default.quad", &[][..]), ("auto.quad", &["--layout", "auto"])] {
        folder.run(&[&["import", board, "long.pdf"], layout].concat());
        assert!(page_rects(&folder, board).windows(2).all(|pair| pair[0].max.y < pair[1].min.y));
    }

    folder.write("endless.pdf", pdf_of(&[0; 20_001], ""));
    folder.refuses(&["import", "board.quad", "endless.pdf"], &["endless.pdf", "20,000"]);
}

#[test]
#[ignore = "needs the corpus in ../shared"]
fn every_pdf_of_the_corpus_imports_and_its_first_page_exports() {
    let corpus = Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared/corpus");
    let (manifest, folder) = (std::fs::read_to_string(corpus.join("MANIFEST.tsv")).unwrap(), Folder::new());
    let rows: Vec<Vec<_>> = manifest
        .lines()
        .filter(|line| line.starts_with("pdf/"))
        .map(|line| line.split('\t').collect())
        .collect();
    assert!(!rows.is_empty());
    for (number, row) in rows.iter().enumerate() {
        let (path, page_count, password, board) =
            (corpus.join(row[0]), row[4], row[5], format!("{number}.quad"));
        let import = ["import", &board, path.to_str().unwrap()];
        if !password.is_empty() {
            folder.refuses(&import, &[row[0], "QUADRILLE_PDF_PASSWORD"]);
        }
        for arguments in [&import[..], &["export", &board, "page.png", "--page", "1", "--dpi", "30"]] {
            assert!(
                folder.command(arguments).env("QUADRILLE_PDF_PASSWORD", password).status().unwrap().success(),
                "{arguments:?}"
            );
        }
        assert_eq!(page_rects(&folder, &board).len().to_string(), page_count, "{}", row[0]);
        assert!(ink_in(&read_png(&folder.path("page.png")).1) > 0.0, "{}", row[0]);
        assert!(
            password.is_empty() || memchr::memmem::find(&folder.read(&board), password.as_bytes()).is_none()
        );
    }
}

#[test]
fn a_page_of_very_many_marks_appears_and_takes_ink_in_the_meantime() {
    let folder = Folder::new();
    let mark = |number| format!("{} {} .5 .5 re f\n", 50 + number % 300, 20 + number / 300);
    folder.write("dense.pdf", pdf_of(&[0], &(0..150_000).map(mark).collect::<String>()));
    let mut rig = Rig::open(folder.board(&[Source::File(folder.path("dense.pdf"))]));
    rig.look_at((200.0, 400.0), 1.0).stroke(&[(20.0, 20.0), (40.0, 20.0)]);
    assert_eq!((rig.layer().stroke_count(), rig.session.renderer().is_sharp()), (1, false));
    assert!(ink_in(rig.settle().pixels()) > 20_000.0);
}

#[test]
fn zooming_into_a_page_again_and_again_never_blanks_it_and_keeps_few_tiles() {
    let folder = Folder::new();
    folder.write("plan.pdf", pdf_of(&[0], "0 0 500 700 re f"));
    let mut rig = Rig::open(folder.board(&[Source::File(folder.path("plan.pdf"))]));
    rig.look_at((200.0, 400.0), 1.0).settle();
    for round in (0..25).map(f64::from) {
        for zoom in [1000.0, 30.0 + round, 1.0] {
            rig.look_at((190.0 + round, 400.0), zoom).wait(1);
            assert_eq!(
                crate::rig::color_at(&rig.session.frame(0).to_pixmap(), (400.0, 300.0)),
                [0; 3],
                "at {zoom}"
            );
            rig.settle();
        }
    }
    assert!(rig.session.renderer().tile_bytes() < 80 << 20);
}

fn write_large_pdf(folder: &Folder) {
    folder.write("large.pdf", pdf_of(&[0], &("0 0 500 700 re f".to_owned() + &" ".repeat(33 << 20))));
}

/// Imports `large.pdf` as far as showing it. The copy cannot end until the result is dropped.
fn begin_long_import(folder: &Folder, rig: &mut Rig) -> rusqlite::Connection {
    write_large_pdf(folder);
    assert!(rig.session.flush());
    let other = rusqlite::Connection::open(folder.path("board.quad")).unwrap();
    other.execute_batch("BEGIN IMMEDIATE").unwrap();
    rig.session.start(Job::Import(vec![Source::File(folder.path("large.pdf"))], Default::default()));
    wait_for("the page is there", || rig.wait(1).layer().page_count() == 1);
    other
}

#[test]
fn a_large_pdf_is_shown_while_it_is_copied_and_is_saved_only_then() {
    for is_cancelled in [false, true] {
        let folder = Folder::new();
        let mut rig = Rig::open(folder.board(&[]));
        let other = begin_long_import(&folder, &mut rig);
        let shown = DocumentLayer::of_copies(rig.layer().snapshot().iter());

        rig.drag(Button::Primary, &[(400.0, 300.0)]);
        rig.command(Command::Selection(SelectionCommand::Page))
            .command(Command::Selection(SelectionCommand::Delete));
        assert!(rig.session.notices.shown[0].text.contains("still being copied"));
        let view = rig.view();
        rig.session.jobs.progress.iter().filter(|_| is_cancelled).for_each(|task| task.cancel());
        drop(other);
        assert_eq!((rig.finish().layer().page_count(), rig.view()), (usize::from(!is_cancelled), view));
        assert!(ink_in(direct(&shown, &view).pixels()) > 100_000.0);
        let undone = rig.keys("ctrl+z").layer();
        assert_eq!((undone.stroke_count(), undone.page_count()), (0, usize::from(!is_cancelled)));
        rig.keys("ctrl+y");
        rig.session.close().unwrap();
        let items = if is_cancelled { "sound, with 1 items" } else { "sound, with 2 items" };
        assert!(folder.run(&["check", "board.quad"]).contains(items));
    }
}

#[test]
fn a_pdf_whose_import_was_cut_short_goes_back_under_its_notes() {
    let folder = Folder::new();
    let mut rig = Rig::open(folder.board(&[]));
    rig.stroke(&[(100.0, 100.0), (200.0, 200.0)]);
    let other = begin_long_import(&folder, &mut rig);
    let place = |layer: &DocumentLayer| layer.pages().next().map(|(_, page)| page.rect);
    let shown = place(rig.layer());
    assert_eq!(rig.command(Command::Undo).layer().stroke_count(), 1, "undo does not pass over the import");
    rig.drag(Button::Primary, &[(400.0, 300.0)]);
    rig.session.jobs.progress.iter().for_each(|task| task.cancel());
    drop(other);
    rig.session.close().unwrap();

    let open = || Rig::open(BoardFile::open(&folder.path("board.quad")).unwrap());
    let rig = open();
    assert!(place(rig.layer()).is_none() && rig.session.notices.shown[0].text.contains("cut short"));
    drop(rig);
    folder.run(&["import", "board.quad", "large.pdf"]);
    let rig = open();
    assert_eq!((place(rig.layer()), rig.session.notices.shown.len()), (shown, 0));
}

#[test]
fn a_pdf_that_is_rewritten_during_its_import_is_refused() {
    let folder = Folder::new();
    let mut rig = Rig::open(folder.board(&[]));
    let other = begin_long_import(&folder, &mut rig);
    write_large_pdf(&folder);
    drop(other);
    assert_eq!(rig.finish().layer().page_count(), 0);
    assert!(rig.session.notices.shown.iter().any(|notice| notice.text.contains("large.pdf was changed")));
}

#[test]
fn what_is_cut_during_an_import_reaches_the_clipboard_before_the_board_closes() {
    let folder = Folder::new();
    let mut rig = Rig::open(folder.board(&[]));
    rig.stroke(&[(100.0, 100.0), (200.0, 200.0)]).keys("Ctrl+A");
    let (other, host) = (begin_long_import(&folder, &mut rig), rig.session.host.clone());
    rig.session.copy(true);
    assert_eq!(rig.layer().stroke_count(), 0);
    drop(other);
    rig.session.close().unwrap();
    let mut rig = Rig::with_host(BoardFile::create(&folder.path("next.quad")).unwrap(), host);
    assert_eq!(rig.keys("Ctrl+V").layer().stroke_count(), 1);
}
