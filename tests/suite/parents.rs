//! Notes belong to their page, and pages to their document.

use quadrille::document::Item;
use quadrille::editor::{Command, SelectionCommand};
use quadrille::geometry::{WorldPoint, WorldRect};
use quadrille::store::BoardFile;
use serde_json::{Value, json};

use crate::reading::{SLIDES, drag_on, pages, reading, replace_with, show_page, starts};
use crate::rig::{Folder, Rig};

/// Returns the number of each note's page, from the bottom of the stack to the top.
pub fn parents(rig: &Rig) -> Vec<Option<usize>> {
    let mut notes = Vec::new();
    for (_, item) in rig.layer().items().filter(|(_, item)| item.count() > 0 && item.page().is_none()) {
        let page = item.tags().parent.map(|parent| rig.layer().page_finder().number_of(parent.page).unwrap());
        notes.extend(item.z_key().map(|z_key| (z_key, page)));
        if let Some((chunk, range)) = item.strokes() {
            notes.extend(range.map(|index| (chunk.strokes().unwrap().get(index).head.z_key, page)));
        }
    }
    notes.sort();
    notes.into_iter().map(|note| note.1).collect()
}

pub fn reopened(folder: &Folder, rig: Rig) -> Rig {
    rig.session.close().unwrap();
    Rig::open(BoardFile::open(&folder.path("board.quad")).unwrap())
}

fn of_lines(lines: &[Value]) -> (Folder, Rig) {
    let folder = Folder::new();
    folder.write("in.jsonl", Vec::from_iter(lines.iter().map(Value::to_string)).join("\n"));
    folder.run(&["import", "board.quad", "in.jsonl"]);
    let rig = Rig::open(BoardFile::open(&folder.path("board.quad")).unwrap());
    (folder, rig)
}

fn dash(x: f64, y: f64) -> Value {
    json!({"type": "stroke", "points": [[x, y], [x + 20.0, y + 10.0]], "width": 2, "color": "#000"})
}

fn sheet(x: f64, y: f64) -> Value {
    json!({"type": "page", "box": [x, y, 500, 500]})
}

fn on_selection(rig: &mut Rig, command: SelectionCommand) -> &mut Rig {
    rig.command(Command::Selection(command)).finish()
}

fn write_line(rig: &mut Rig, from: f64, to: f64, y: f64) {
    for step in 0..=((to - from) / 30.0) as u32 {
        let start = WorldPoint::new(from + 30.0 * f64::from(step), y);
        let points = [start, start + euclid::vec2(20.0, 10.0)].map(|point| rig.on_screen(point));
        rig.stroke(&points);
    }
}

#[test]
fn a_line_in_the_margin_between_two_columns_goes_whole_to_the_page_in_view() {
    let (folder, mut rig) = of_lines(&[sheet(0.0, 0.0), sheet(800.0, 0.0)]);
    write_line(rig.look_at((900.0, 250.0), 1.0), 530.0, 770.0, 100.0);
    write_line(rig.look_at((400.0, 250.0), 1.0), 530.0, 770.0, 400.0);
    assert_eq!(parents(&rig), [[Some(1); 9], [Some(0); 9]].concat());
    assert_eq!(parents(&reopened(&folder, rig)), [[Some(1); 9], [Some(0); 9]].concat());
}

#[test]
fn a_line_that_runs_onto_the_next_page_or_out_of_the_margin_stays_whole() {
    let (_folder, mut rig) = of_lines(&[sheet(0.0, 0.0), sheet(532.0, 0.0)]);
    write_line(rig.look_at((500.0, 250.0), 1.0), 440.0, 620.0, 100.0);
    write_line(rig.look_at((1500.0, 250.0), 1.0), 1450.0, 1660.0, 100.0);
    write_line(&mut rig, 1800.0, 1800.0, 300.0);
    assert_eq!(parents(&rig), [&[Some(0); 7][..], &[Some(1); 8], &[None]].concat());
}

#[test]
fn imported_lines_and_diagrams_go_to_one_page_each() {
    let line = (0..9).map(|step| dash(530.0 + 30.0 * f64::from(step), 100.0));
    let shape =
        |id, x| json!({"type": "shape", "id": id, "shape": "ellipse", "centre": [x, 400], "size": [30, 30]});
    let arrow = json!({"type": "shape", "points": [[560, 400], [760, 400]], "anchors": [{"to": "a", "at": [540, 400]}, {"to": "b", "at": [780, 400]}]});
    let others = [shape("a", 540), shape("b", 780), arrow, dash(900.0, 300.0), dash(9000.0, 0.0)];
    let (_folder, rig) =
        of_lines(&Vec::from_iter([sheet(0.0, 0.0), sheet(800.0, 0.0)].into_iter().chain(line).chain(others)));
    assert_eq!(parents(&rig), [&[Some(0); 12][..], &[Some(1), None]].concat());
}

#[test]
fn the_user_sees_and_changes_a_notes_page_and_json_lines_keeps_that() {
    let (folder, mut rig) =
        of_lines(&[sheet(0.0, 0.0), sheet(800.0, 0.0), dash(520.0, 100.0), dash(520.0, 300.0)]);
    rig.look_at((520.0, 200.0), 1.0).keys("V").stroke(&[(410.0, 205.0)]);
    assert_eq!(rig.session.editor.selection().info.on_pages, Some((0, 0)));
    on_selection(rig.look_at((1000.0, 200.0), 1.0), SelectionCommand::Attach).keys("Right");
    rig.look_at((520.0, 200.0), 1.0).keys("Esc").stroke(&[(410.0, 405.0)]);
    assert_eq!(parents(on_selection(&mut rig, SelectionCommand::Detach)), [Some(1), None]);

    folder.write("out.jsonl", rig.to_jsonl());
    folder.run(&["import", "again.quad", "out.jsonl"]);
    let again = Rig::open(BoardFile::open(&folder.path("again.quad")).unwrap());
    assert_eq!((parents(&again), again.to_jsonl()), (vec![Some(1), None], rig.to_jsonl()));

    // A note that is dropped on another page belongs to that.
    rig.keys("Esc").stroke(&[(410.0, 405.0), (200.0, 405.0)]);
    assert_eq!(parents(&rig), [Some(1), Some(0)]);
    assert_eq!(parents(rig.keys("Ctrl+Z Ctrl+Z Ctrl+Z Ctrl+Z")), [Some(0); 2]);
}

#[test]
fn a_margin_note_is_aligned_and_copied_with_its_page() {
    let (_folder, mut rig) =
        of_lines(&[sheet(0.0, 0.0), sheet(60.0, 600.0), dash(160.0, 700.0), dash(620.0, 750.0)]);
    on_selection(rig.keys("Ctrl+A"), SelectionCommand::Align { axis: 0, share: 0.0 });
    assert_eq!(starts(&rig), [(100.0, 700.0).into(), (560.0, 750.0).into()]);
    rig.look_at((250.0, 850.0), 1.0).keys("Shift+P Ctrl+D Ctrl+C Ctrl+V");
    assert_eq!(parents(&rig), [1, 1, 2, 2, 3, 3].map(Some));
}

#[test]
fn inserting_reordering_turning_and_deleting_pages_takes_the_notes_along_and_rewrites_no_ink() {
    let (folder, mut rig) = reading(&SLIDES, &[]);
    for number in 0..4 {
        show_page(&mut rig, number);
        drag_on(rig.keys("P"), number, &[(100.0, 150.0), (200.0, 150.0)]);
    }
    rig.keys("Ctrl+Shift+B T").stroke(&[(700.0, 300.0)]).type_text("Why?").keys("Esc");
    let mut rig = reopened(&folder, rig);
    let stored = || {
        let connection = rusqlite::Connection::open(folder.path("board.quad")).unwrap();
        let query = "SELECT (SELECT group_concat(id || hex(parent)) FROM chunks), (SELECT group_concat(record) FROM objects WHERE record LIKE '%Why%')";
        connection.query_row(query, [], |row| <(String, String)>::try_from(row)).unwrap()
    };
    let (ink, places, offset) = (stored(), pages(&rig), starts(&rig)[3] - pages(&rig)[3].min);
    let text_offset = rig.objects()[0].place.centre - places[3].min;

    show_page(&mut rig, 0);
    assert_eq!(
        (parents(rig.keys("Ctrl+Shift+Enter")), &pages(&rig)[..4]),
        ([1, 2, 3, 4, 4].map(Some).into(), &places[..])
    );
    show_page(&mut rig, 4);
    assert_eq!(parents(rig.keys("Ctrl+Shift+PageUp Ctrl+Shift+PageUp")), [1, 3, 4, 2, 2].map(Some));
    let check = |rig: &Rig| {
        let bookmark = rig.session.editor.board.settings.bookmarks[0].area_among(rig.layer().page_finder());
        assert!(
            (starts(rig)[3] - places[2].min - offset).length() < 1e-6
                && bookmark.center().distance_to(places[2].center()) < 1.0
        );
        assert!((rig.objects()[0].place.centre - places[2].min - text_offset).length() < 1e-6);
    };
    check(&rig);
    let mut rig = reopened(&folder, rig);
    check(&rig);

    show_page(&mut rig, 2);
    let upright = rig.to_jsonl();
    let turned = starts(rig.keys("Shift+P Ctrl+] <"));
    let page = pages(&rig)[2];
    assert!(turned[3].distance_to((page.max.x - 0.8 * offset.y, page.min.y + 0.8 * offset.x).into()) < 1e-6);
    assert!(rig.session.flush() && stored() == ink);
    let saved = BoardFile::read(&folder.path("board.quad")).unwrap().load().unwrap();
    assert!(crate::rig::samples_of(&saved)[3][0].position.distance_to(turned[3]) < 1e-6);
    assert_eq!(rig.keys("Ctrl+Z Ctrl+Z").to_jsonl(), upright);

    assert_eq!((parents(rig.keys("Shift+P Delete")), pages(&rig)), ([1, 2, 3].map(Some).into(), places));
}

#[test]
fn a_page_that_was_moved_out_stays_and_an_arrow_between_pages_stays_attached() {
    let (folder, mut rig) = reading(&SLIDES, &[]);
    show_page(&mut rig, 3);
    on_selection(rig.keys("Shift+P"), SelectionCommand::Nudge(2000.0, 0.0));
    let before = pages(&rig);
    rig.look_at(before[0].union(&before[1]).center().to_tuple(), 1.0)
        .keys("A")
        .stroke(&[(400.0, 150.0), (400.0, 450.0)]);
    let ends = |rig: &Rig| rig.objects()[0].kind.line().unwrap().points.clone();
    let drawn = ends(&rig);
    show_page(&mut rig, 0);
    let step = pages(rig.keys("Ctrl+Enter"))[2].min - before[1].min;
    assert_eq!(ends(&rig), [drawn[0], drawn[1] + step]);
    let rig = reopened(&folder, rig);
    assert_eq!((pages(&rig)[4], ends(&rig)), (before[3], vec![drawn[0], drawn[1] + step]));
}

#[test]
fn a_lifted_figure_lands_in_free_room() {
    let (_folder, mut rig) = reading(&SLIDES, &["--layout", "row"]);
    for _ in 0..2 {
        show_page(&mut rig, 1);
        drag_on(rig.keys("Esc F"), 1, &[(30.0, 30.0), (300.0, 120.0)]);
    }
    let boxes = Vec::from_iter(rig.objects().iter().map(|figure| figure.bounds()).chain(pages(&rig)));
    assert!(
        boxes
            .iter()
            .enumerate()
            .all(|(index, one)| boxes[..index].iter().all(|other| !one.intersects(other)))
    );
    assert_eq!(parents(&rig), [Some(1); 2]);
}

#[test]
fn replacing_keeps_the_chosen_pages_the_added_paper_the_bookmarks_and_the_figures() {
    let (folder, mut rig) = reading(&SLIDES, &["--pages", "1,3-"]);
    show_page(&mut rig, 1);
    drag_on(rig.keys("Ctrl+Shift+B F"), 1, &[(30.0, 30.0), (300.0, 120.0)]);
    show_page(&mut rig, 1);
    drag_on(rig.keys("Esc Ctrl+Enter P"), 2, &[(100.0, 100.0), (200.0, 100.0)]);
    replace_with(
        &folder,
        &mut rig,
        &["A new title|for this year", SLIDES[0], SLIDES[1], SLIDES[2], SLIDES[3], "Questions"],
    );
    let numbers = Vec::from_iter(rig.layer().pages().map(|(_, page)| page.pdf().map(|pdf| pdf.number())));
    assert_eq!(
        (numbers, parents(&rig)),
        (vec![Some(1), Some(2), Some(4), None, Some(5), Some(6)], vec![Some(2), Some(3)])
    );
    let bookmark = rig.session.editor.board.settings.bookmarks[0].area_among(rig.layer().page_finder());
    assert!(bookmark.center().distance_to(pages(&rig)[2].center()) < 1.0);
    let (figure, page) = (Item::Object(rig.objects()[0].clone()), rig.layer().page(2).unwrap());
    let source = |pdf: Option<&_>| pdf.map(|pdf: &quadrille::document::PdfPage| (pdf.file.id, pdf.index));
    assert!(
        source(figure.pdf_page()) == source(page.pdf())
            && page.rect.y_range().contains(&figure.exact_bounds().center().y)
    );
}

#[test]
fn replacing_ten_times_changes_no_size() {
    let (folder, mut rig) = reading(&SLIDES, &[]);
    show_page(&mut rig, 1);
    drag_on(&mut rig, 1, &[(100.0, 150.0), (200.0, 150.0)]);
    let sizes = |rig: &Rig| {
        let ink = rig
            .layer()
            .items()
            .filter(|(_, item)| item.strokes().is_some())
            .map(|(_, item)| item.exact_bounds());
        Vec::from_iter(pages(rig).into_iter().chain(ink).map(|rect: WorldRect| (rect.size() * 1e3).round()))
    };
    let (before, taller) = (sizes(&rig), SLIDES.map(|slide| format!("{slide}!")));
    for _ in 0..5 {
        replace_with(&folder, &mut rig, &taller.each_ref().map(String::as_str));
        assert_eq!(sizes(replace_with(&folder, &mut rig, &SLIDES)), before);
    }
}
