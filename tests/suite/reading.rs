//! A PDF as a document: searching, selecting, links, arranging pages, and revised versions.

use pdf_writer::types::{ActionType, AnnotationType};
use pdf_writer::{Name, Pdf, Rect, Ref, Str, TextStr};
use quadrille::document::ObjectKind;
use quadrille::geometry::{WorldPoint, WorldRect};
use quadrille::session::Job;
use quadrille::store::BoardFile;
use serde_json::json;

use crate::formats::lines_of;
use crate::rig::{Folder, Rig, SAMPLE_PDF, color_at, samples_of, wait_for};

pub const SLIDES: [&str; 4] = [
    "Rivers carry silt|down to the delta",
    "Glaciers carve valleys|and leave moraines behind",
    "Volcanoes build islands|from cooling basalt",
    "Deserts move dunes|wherever the wind blows",
];
/// The middles of the first page's links, in points from its top left corner.
const LINKS: [(f64, f64); 3] = [(50.0, 250.0), (150.0, 250.0), (250.0, 250.0)];

/// Pages of 400 by 300 points, with `|` between lines, and `~` before one that is invisible. The
/// first has a comment, and links to the last page, the web and a file. One that ends in `!` is 600 high.
pub fn slides(pages: &[&str]) -> Vec<u8> {
    let (mut pdf, [catalog, tree, font, comment]) = (Pdf::new(), [1, 2, 3, 4].map(Ref::new));
    let (links, ids) = ([5, 6, 7].map(Ref::new), (10..).step_by(2).map(Ref::new).take(pages.len()));
    pdf.catalog(catalog).pages(tree);
    pdf.pages(tree).kids(ids.clone()).count(pages.len() as i32);
    pdf.type1_font(font).base_font(Name(b"Helvetica"));
    pdf.annotation(comment)
        .subtype(AnnotationType::Text)
        .rect(Rect::new(360.0, 260.0, 380.0, 280.0))
        .contents(TextStr("Frühstück 東京大学 한국어"));
    for ((id, (x, _)), address) in
        links.into_iter().zip(LINKS).zip(["", "https://example.org/", "file:///notes.txt"])
    {
        let mut link = pdf.annotation(id);
        link.subtype(AnnotationType::Link).rect(Rect::new(x as f32 - 20.0, 40.0, x as f32 + 20.0, 60.0));
        match address {
            "" => link
                .action()
                .action_type(ActionType::GoTo)
                .destination()
                .page(ids.clone().last().unwrap())
                .fit(),
            _ => _ = link.action().action_type(ActionType::Uri).uri(Str(address.as_bytes())),
        }
    }
    for (number, (id, lines)) in ids.zip(pages).enumerate() {
        let height = if lines.ends_with('!') { 600.0 } else { 300.0 };
        let show = |line: &str| {
            format!("{} Tr ({}) Tj T* ", 3 * u8::from(line.starts_with('~')), line.trim_start_matches('~'))
        };
        let (stream, lines) = (Ref::new(id.get() + 1), lines.split('|').map(show).collect::<String>());
        pdf.stream(stream, format!("BT /F 20 Tf 30 TL 40 240 Td {lines} ET").as_bytes());
        let mut page = pdf.page(id);
        page.parent(tree).media_box(Rect::new(0.0, 0.0, 400.0, height)).contents(stream);
        page.annotations(links.into_iter().chain([comment]).filter(|_| number == 0));
        page.resources().fonts().pair(Name(b"F"), font);
    }
    pdf.finish()
}

pub fn reading(pages: &[&str], options: &[&str]) -> (Folder, Rig) {
    let folder = Folder::new();
    folder.write("slides.pdf", slides(pages));
    folder.run(&[&["import", "board.quad", "slides.pdf"], options].concat());
    let mut rig = Rig::open(BoardFile::open(&folder.path("board.quad")).unwrap());
    show_page(&mut rig, 0);
    (folder, rig)
}

pub fn pages(rig: &Rig) -> Vec<WorldRect> {
    rig.layer().pages().map(|(_, page)| page.rect).collect()
}

pub fn show_page(rig: &mut Rig, number: usize) {
    rig.look_at(pages(rig)[number].center().to_tuple(), 1.0).settle();
}

/// From points on a page to the screen.
pub fn on_page(rig: &Rig, number: usize, (x, y): (f64, f64)) -> (f64, f64) {
    let page = pages(rig)[number];
    rig.on_screen(page.min + euclid::vec2(x, y) * page.width() / 400.0)
}

pub fn drag_on(rig: &mut Rig, number: usize, points: &[(f64, f64)]) {
    let points: Vec<_> = points.iter().map(|&point| on_page(rig, number, point)).collect();
    rig.wait(1000).stroke(&points).finish();
}

pub fn starts(rig: &Rig) -> Vec<WorldPoint> {
    samples_of(rig.layer()).iter().map(|samples| samples[0].position).collect()
}

fn search(rig: &mut Rig, query: &str) -> Vec<Option<usize>> {
    rig.session.search_for(query);
    wait_for("the search ends", || !rig.wait(1).session.search.is_running);
    rig.session.search.hits.iter().map(|hit| hit.page).collect()
}

#[test]
fn search_sees_past_ligatures_hyphens_and_accents_and_into_comments_hidden_and_typed_text() {
    let (_folder, mut rig) =
        reading(&["The \\256rst inter-|national meeting", "~scanned words|First again"], &[]);
    rig.look_at((-3000.0, 0.0), 1.0).keys("T").stroke(&[(400.0, 300.0)]).type_text("Café first").keys("Esc");
    assert_eq!(search(&mut rig, "FIRST"), [Some(0), Some(1), None]);
    for (query, page) in [
        ("international meeting", Some(0)),
        ("fruhstuck", Some(0)),
        ("京大", Some(0)),
        ("scanned", Some(1)),
        ("cafe", None),
    ] {
        assert_eq!(search(&mut rig, query), [page], "{query}");
    }
    assert_eq!(search(&mut rig, "하"), []);
}

#[test]
fn hits_are_marked_and_stepped_through_and_a_single_letter_keeps_the_zoom() {
    let (folder, mut rig) = reading(&SLIDES, &[]);
    assert_eq!(search(&mut rig, "the"), [Some(0), Some(3)]);
    rig.session.search.step(1, &mut rig.session.editor);
    let hit = rig.session.search.hits[1].bounds();
    let [red, _, blue] = color_at(&rig.settle(), rig.on_screen(hit.min + euclid::vec2(3.0, 1.5)));
    assert!(red > 240 && blue < 200);
    assert_eq!(rig.session.editor.current_page(), Some(3));
    search(&mut rig, "i");
    assert_eq!(rig.session.editor.camera().zoom(), 1.0);
    assert!(folder.run(&["search", "board.quad", "basalt"]).starts_with("page 3: "));
}

#[test]
fn a_passage_is_copied_in_reading_order_highlighted_by_line_and_lifted() {
    let (_folder, mut rig) = reading(&SLIDES, &[]);
    let across = [(43.0, 54.0), (100.0, 70.0), (186.0, 84.0)];
    drag_on(rig.keys("V"), 0, &across);
    let copied = rig.keys("Ctrl+C").session.host.clipboard.get(true);
    assert_eq!(copied.text, Some(SLIDES[0].replace('|', "\n")));
    let lines = |rig: &Rig| rig.objects()[0].kind.highlight().unwrap().lines.len();
    assert_eq!(lines(rig.keys("Ctrl+M")), 2);
    drag_on(rig.keys("Ctrl+Z Shift+M M"), 0, &across);
    assert_eq!(lines(&rig), 2);

    drag_on(rig.keys("Ctrl+Z V"), 0, &across);
    let excerpt = rig.keys("Shift+F").objects().remove(0);
    assert!(matches!(excerpt.kind, ObjectKind::Excerpt { .. }));
    assert!(excerpt.bounds().min.x > pages(&rig)[0].max.x);
    assert!(rig.view().area(0.0).contains_box(&excerpt.bounds()));
    rig.look_at((excerpt.place.centre.x, excerpt.place.centre.y), 1.0)
        .keys("Esc")
        .wait(1000)
        .double_click((400.0, 300.0));
    assert!(pages(&rig)[0].contains(rig.session.editor.camera().centre()));
}

#[test]
fn links_lead_to_pages_and_back_and_only_web_and_mail_addresses_open() {
    let (_folder, mut rig) = reading(&SLIDES, &[]);
    drag_on(rig.keys("V"), 0, &[LINKS[0]]);
    assert_eq!(rig.session.editor.current_page(), Some(3));
    assert_eq!(rig.keys("Alt+Left").session.editor.current_page(), Some(0));
    drag_on(&mut rig, 0, &[LINKS[1]]);
    drag_on(&mut rig, 0, &[LINKS[2]]);
    assert_eq!(rig.session.addresses, ["https://example.org/"]);
    assert!(rig.session.notices.shown.iter().any(|notice| notice.text.contains("file:///notes.txt")));
}

#[test]
fn pages_are_chosen_and_laid_out_on_import() {
    let laid_out = |options: &[&str]| pages(&reading(&SLIDES, options).1);
    let [row, column, grid, spreads] =
        ["row", "column", "grid", "spreads"].map(|layout| laid_out(&["--layout", layout]));
    assert!(row.is_sorted_by(|a, b| a.max.x < b.min.x && a.min.y == b.min.y));
    assert!(column.is_sorted_by(|a, b| a.max.y < b.min.y && a.min.x == b.min.x));
    assert!(grid[0].min.y == grid[1].min.y && grid[3].min.y > grid[0].max.y);
    assert_eq!(spreads.array_windows().filter(|[a, b]| a.min.y == b.min.y).count(), 1);
    assert!(laid_out(&["--layout", "row", "--notes"])[1].min.x > row[1].min.x + row[0].width() / 3.0);
    let (_folder, mut rig) = reading(&SLIDES, &["--pages", "1,3-"]);
    assert_eq!((pages(&rig).len(), search(&mut rig, "basalt")), (3, vec![Some(1)]));
}

#[test]
fn a_page_resists_the_eraser_and_cutting_but_takes_its_ink_and_margin_notes_when_deleted_on_purpose() {
    let (_folder, mut rig) = reading(&SLIDES, &[]);
    drag_on(&mut rig, 0, &[(100.0, 150.0), (200.0, 150.0)]);
    drag_on(&mut rig, 0, &[(420.0, 150.0), (460.0, 150.0)]);
    drag_on(rig.keys("E"), 0, &[(20.0, 54.0), (300.0, 54.0)]);
    rig.keys("Ctrl+A Ctrl+X Ctrl+V");
    assert_eq!((pages(&rig).len(), starts(&rig).len()), (4, 2));
    show_page(rig.keys("Ctrl+Z Ctrl+Z"), 0);
    rig.keys("Shift+P Delete");
    assert_eq!((pages(&rig).len(), starts(&rig).len()), (3, 0));
    rig.keys("Ctrl+Z");
    assert_eq!((pages(&rig).len(), starts(&rig).len()), (4, 2));
}

#[test]
fn ink_follows_its_slide_into_a_revised_pdf_and_one_undo_reverts_it_all() {
    let (folder, mut rig) = reading(&SLIDES, &[]);
    for number in 0..4 {
        show_page(&mut rig, number);
        drag_on(&mut rig, number, &[(100.0, 150.0), (200.0, 150.0)]);
    }
    let before = starts(&rig);
    let reworded = "Rivers carry silt|down to the wide delta";
    folder.write(
        "revised.pdf",
        slides(&["A new title|for this year", SLIDES[3], reworded, "Questions", SLIDES[1]]),
    );
    rig.session.start(Job::Replace(rig.session.pdf_in_view().unwrap(), folder.path("revised.pdf")));
    let after = starts(rig.finish());
    let finder =
        quadrille::document::PageFinder::new(rig.layer().pages().map(|(_, page)| page.clone()).collect());
    let owners: Vec<_> = after.iter().map(|&at| finder.owner(WorldRect::new(at, at), None)).collect();
    assert_eq!(owners, [Some(2), Some(4), None, Some(1)]);
    assert!(rig.view().area(0.0).contains(after[2]), "what is set aside is in view");
    assert_eq!((starts(rig.keys("Ctrl+Z")), pages(&rig).len(), rig.objects().len()), (before, 4, 0));
}

pub fn replace_with<'a>(folder: &Folder, rig: &'a mut Rig, pages: &[&str]) -> &'a mut Rig {
    folder.write("revised.pdf", slides(pages));
    show_page(rig, 0);
    rig.session.start(Job::Replace(rig.session.pdf_in_view().unwrap(), folder.path("revised.pdf")));
    rig.finish()
}

#[test]
fn replaced_pages_keep_their_size_and_turns_and_never_overlap() {
    const TALL: &str = "Tides rise and fall|twice a day!";
    let first = [SLIDES[0], TALL, SLIDES[1], SLIDES[2]];
    let second = [&["A new title|for this year"], &first[..]].concat();
    let looks = |rig: &Rig| {
        Vec::from_iter(rig.layer().pages().map(|(_, page)| (page.rect.size().round(), page.turns)))
    };
    for layout in ["column", "row", "grid", "spreads"] {
        let (folder, mut rig) = reading(&first, &["--layout", layout]);
        let upright = looks(&rig)[0];
        drag_on(&mut rig, 0, &[(100.0, 50.0), (200.0, 50.0)]);
        rig.keys("Shift+P Ctrl+] Escape");
        let (before, on_page) = (looks(&rig), starts(&rig)[0] - pages(&rig)[0].min);
        for _ in 0..2 {
            let after = pages(replace_with(&folder, &mut rig, &second));
            assert_eq!(looks(&rig), [&[upright], &before[..]].concat(), "{layout}");
            assert!((starts(&rig)[0] - after[1].min - on_page).length() < 0.1, "{layout}");
            assert!((0..5).all(|a| (0..a).all(|b| !after[a].intersects(&after[b]))), "{layout}: {after:?}");
            assert_eq!(looks(replace_with(&folder, &mut rig, &first)), before, "{layout}");
        }
    }
}

#[test]
fn margin_notes_never_land_on_the_facing_page() {
    let (folder, mut rig) = reading(&SLIDES, &["--layout", "spreads"]);
    drag_on(&mut rig, 0, &[(420.0, 150.0), (460.0, 150.0)]);
    let beside = starts(&rig)[0] - pages(&rig)[0].min;
    let after =
        pages(replace_with(&folder, &mut rig, &[&["A new title|for this year"], &SLIDES[..]].concat()));
    assert!((starts(&rig)[0] - after[1].min - beside).length() < 0.1);
    assert!(after.iter().all(|page| !page.contains(starts(&rig)[0])));
}

#[test]
fn a_note_that_already_crossed_two_pages_does_not_undo_their_layout() {
    let (folder, mut rig) = reading(&SLIDES, &["--layout", "row"]);
    drag_on(&mut rig, 0, &[(200.0, 150.0), (500.0, 150.0)]);
    let after =
        pages(replace_with(&folder, &mut rig, &[&["A new title|for this year"], &SLIDES[..]].concat()));
    assert!(after.iter().all(|page| page.min.y == after[0].min.y));
    assert!(after[1].contains(starts(&rig)[0]));
}

#[test]
fn work_that_ends_while_a_text_is_typed_leaves_the_text_open() {
    let (folder, mut rig) = reading(&SLIDES, &[]);
    let (path, pdf) = (folder.path("slides.pdf"), rig.session.pdf_in_view().unwrap());
    let file_of = |rig: &Rig| rig.layer().page(0).unwrap().pdf().unwrap().file.id;
    let old_file = file_of(&rig);
    let import = Job::Import(vec![quadrille::formats::Source::File(path.clone())], Default::default());
    for (job, x) in [(import, 200.0), (Job::Replace(pdf, path), 500.0)] {
        rig.keys("T");
        // Holding the file keeps the job from ending.
        assert!(rig.session.flush());
        let other = rusqlite::Connection::open(folder.path("board.quad")).unwrap();
        other.execute_batch("BEGIN IMMEDIATE").unwrap();
        rig.session.start(job);
        rig.drag(quadrille::editor::Button::Primary, &[(x, 300.0)]).type_text("abc");
        drop(other);
        wait_for("the job is done", || rig.wait(1).session.jobs.progress.is_none());
        rig.type_text("def").keys("Escape");
        assert_eq!(rig.objects().last().unwrap().text.as_ref().unwrap().content, "abcdef");
    }
    assert!(pages(&rig).len() == 8 && file_of(&rig) != old_file);
}

#[test]
fn added_pages_go_on_below_what_is_in_their_way() {
    for tool in ["P", "R"] {
        let (folder, mut rig) = reading(&SLIDES[..2], &[]);
        let below = pages(&rig)[1].center() + euclid::vec2(0.0, 500.0);
        rig.look_at(below.to_tuple(), 1.0).keys(tool).stroke(&[(380.0, 280.0), (420.0, 320.0)]);
        let after = pages(replace_with(&folder, &mut rig, &SLIDES));
        assert!(
            after[1].max.y < below.y && below.y + 20.0 < after[2].min.y && after[2].max.y < after[3].min.y
        );
        assert_eq!(rig.keys("Shift+D").selected(), 4, "it has not become their notes");
    }
}

#[test]
fn ink_that_was_never_loaded_follows_its_pages_in_the_same_edit() {
    // Together, too many to move at once.
    const DOTS: usize = 20;
    let words: Vec<_> =
        (0..=30).map(|number| format!("Slide s{number} on t{number}|and u{number}")).collect();
    let words: Vec<_> = words.iter().map(String::as_str).collect();
    let (folder, rig) = reading(&words[1..], &[]);
    let dots_on =
        |pages: &[WorldRect]| Vec::from_iter(pages.iter().flat_map(|page| [page.center().round(); DOTS]));
    // A group has a chunk of its own.
    let dot = |(number, at): (usize, WorldPoint)| json!({"type": "stroke", "points": [at], "width": 2, "color": "#000", "group": number / DOTS});
    folder.write(
        "ink.jsonl",
        lines_of(&Vec::from_iter(dots_on(&pages(&rig)).into_iter().enumerate().map(dot))),
    );
    rig.session.close().unwrap();
    folder.run(&["import", "board.quad", "ink.jsonl"]);
    folder.write("revised.pdf", slides(&words));

    let mut rig = Rig::open(BoardFile::open(&folder.path("board.quad")).unwrap());
    show_page(&mut rig, 0);
    rig.session.start(Job::Replace(rig.session.pdf_in_view().unwrap(), folder.path("revised.pdf")));
    wait_for("the new first page is there", || rig.wait(1).layer().page_count() == 31);
    assert_eq!(Vec::from_iter(starts(&rig).into_iter().map(WorldPoint::round)), dots_on(&pages(&rig)[1..]));
    assert_eq!(rig.keys("Shift+D").selected(), 31 + 30 * DOTS as u64);
}

#[test]
fn presenting_from_a_bookmark_on_a_page_steps_through_the_pages() {
    let (_folder, mut rig) = reading(&SLIDES, &[]);
    assert_eq!(rig.keys("Ctrl+Shift+B F5 PageDown").session.editor.current_page(), Some(1));
}

#[test]
fn a_password_is_asked_for_again_when_wrong_and_is_never_saved() {
    for (bits, cipher) in [("128", "--use-aes=y"), ("256", "--print=full")] {
        let folder = Folder::new();
        let lock = |password: &str, name: &str| {
            let arguments = ["--encrypt", password, "owner", bits, cipher, "--", SAMPLE_PDF];
            assert!(
                std::process::Command::new("qpdf")
                    .args(arguments)
                    .arg(folder.path(name))
                    .status()
                    .unwrap()
                    .success()
            );
            folder.path(name)
        };
        let mut rig = Rig::open(folder.board(&[]));
        for answers in [[Some("wrong"), None], [Some("wrong"), Some("open sesame")]] {
            assert_eq!(pages(&rig).len(), 0);
            let source = quadrille::formats::Source::File(lock("open sesame", "locked.pdf"));
            rig.session.start(Job::Import(vec![source], Default::default()));
            for answer in answers {
                wait_for("a password is asked for", || !rig.wait(1).session.passwords.is_empty());
                let request = rig.session.passwords.remove(0);
                answer.into_iter().for_each(|password| request.answer.send(password.into()).unwrap());
            }
            rig.finish();
        }
        assert_eq!(pages(rig.import(lock("", "owned.pdf"))).len(), 6);
        drop(rig);
        assert!(memchr::memmem::find(&folder.read("board.quad"), b"open sesame").is_none());
    }
}
