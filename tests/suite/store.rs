//! Saving as one goes, and getting it all back.

use quadrille::editor::{Button, Command};
use quadrille::formats::Source;
use quadrille::geometry::as_box;
use quadrille::store::BoardFile;

use crate::rig::{Folder, Rig, SAMPLE_PDF, read_png, samples_of, wait_for};

pub const FORMAT_1: &[u8] = include_bytes!("../../fixtures/format-1.quad");
/// What it exports as.
pub const EVERY_KIND: &str = include_str!("../../fixtures/notes.jsonl");

#[test]
fn the_file_follows_random_edits_while_open_and_after_closing() {
    let (folder, mut random) = (Folder::new(), fastrand::Rng::with_seed(11));
    folder.board(&[Source::Demo { strokes: 3000 }]).close().unwrap();
    let on_disk = || samples_of(&BoardFile::read(&folder.path("board.quad")).unwrap().load().unwrap());
    for _ in 0..3 {
        let mut rig = Rig::open(BoardFile::open(&folder.path("board.quad")).unwrap());
        for step in 0..160 {
            let path: Vec<_> = (0..3).map(|_| (800.0 * random.f64(), 600.0 * random.f64())).collect();
            match random.u8(..16) {
                _ if step == 80 => {
                    rig.session.start(quadrille::session::Job::Import(
                        vec![Source::Demo { strokes: 700 }],
                        Default::default(),
                    ));
                    rig.settle();
                    rig.drag(Button::EraserEnd, &path)
                        .command(Command::Undo)
                        .command(Command::Undo)
                        .command(Command::Redo)
                }
                0 => rig.drag(Button::EraserEnd, &path[..1]),
                1 | 2 => rig.command(Command::Undo),
                3 => rig.command(Command::Redo),
                _ => rig.drag(Button::Primary, &path),
            };
        }
        rig.settle();
        let expected = samples_of(rig.layer());
        wait_for("the edits reach the file by themselves", || on_disk() == expected);
        rig.session.close().unwrap();
        assert!(on_disk() == expected);
    }
}

#[test]
fn what_was_erased_or_undone_is_gone_from_the_closed_file() {
    let folder = Folder::new();
    let mut rig = Rig::open(folder.board(&[]));
    let holds = |bytes: &[u8]| memchr::memmem::find(&folder.read("board.quad"), bytes).is_some();
    rig.drag(Button::Primary, &[(10.0, 10.0)]).drag(Button::Primary, &[(523.456, 300.0)]);
    let secret = samples_of(rig.layer())[1][0].position.x.to_le_bytes();
    rig.drag(Button::EraserEnd, &[(523.0, 300.0)])
        .session
        .start(quadrille::session::Job::Import(vec![Source::File(SAMPLE_PDF.into())], Default::default()));
    rig.settle();
    assert!(rig.command(Command::Undo).session.flush());
    assert!(holds(&secret) && holds(b"Finding things"));
    rig.session.close().unwrap();
    assert!(!holds(&secret) && !holds(b"Finding things"));
    assert_eq!(folder.json(&["info", "board.quad"])["strokes"], 1);
}

#[test]
fn a_few_strokes_erased_from_a_full_chunk_are_gone_from_the_closed_file_again_and_again() {
    let folder = Folder::new();
    folder.board(&[Source::Demo { strokes: 1000 }]).close().unwrap();
    for round in 0..12 {
        let mut rig = Rig::open(BoardFile::open(&folder.path("board.quad")).unwrap());
        let points = |rig: &Rig| {
            let chunks = rig.layer().items().filter_map(|(_, item)| item.strokes());
            let all = chunks.flat_map(|(chunk, range)| {
                range.map(|index| chunk.strokes().unwrap().get(index).bytes.to_vec())
            });
            std::collections::BTreeSet::from_iter(all)
        };
        let (before, at) = (points(&rig), crate::reading::starts(&rig)[50 * round]);
        rig.look_at(at.to_tuple(), 1.0).keys("E").stroke(&[(400.0, 300.0), (560.0, 300.0)]);
        let (erased, lines) = (&before - &points(&rig), rig.to_jsonl());
        rig.session.close().unwrap();
        let file = folder.read("board.quad");
        assert!(
            !erased.is_empty() && erased.iter().all(|points| memchr::memmem::find(&file, points).is_none())
        );
        assert_eq!(crate::merging::exported(&folder, "board.quad"), lines);
        folder.run(&["check", "board.quad"]);
    }
}

#[test]
fn a_second_opening_is_read_only_and_an_import_is_refused() {
    let folder = Folder::new();
    let first = folder.board(&[Source::Demo { strokes: 10 }]);
    let mut second = Rig::open(BoardFile::open(&folder.path("board.quad")).unwrap());
    assert!(second.session.notices.shown[0].text.contains("read-only"));
    assert_eq!(second.drag(Button::Primary, &[(1.0, 1.0), (9.0, 9.0)]).layer().stroke_count(), 10);
    folder.refuses(&["import", "board.quad", SAMPLE_PDF], &["board.quad", "open in another"]);
    first.close().unwrap();
    folder.run(&["import", "board.quad", SAMPLE_PDF]);
}

#[test]
fn naming_a_draft_moves_it_and_keeps_the_history() {
    let folder = Folder::new();
    folder.board(&[Source::File(SAMPLE_PDF.into()), Source::Demo { strokes: 2000 }]).close().unwrap();
    let draft = folder.drafts().named("Draft").unwrap();
    std::fs::rename(folder.path("board.quad"), &draft).unwrap();
    let mut rig = Rig::open(BoardFile::open(&draft).unwrap());
    rig.drag(Button::Primary, &[(1.0, 1.0)])
        .drag(Button::Primary, &[(9.0, 9.0)])
        .session
        .save_as(folder.path("Заметки 1.quad"))
        .unwrap();
    assert!(rig.session.flush());
    assert_eq!(rig.session.host.drafts.last_board(), Some(folder.path("Заметки 1.quad")));
    rig.command(Command::Undo).look_at((500.0, 2400.0), 1.0).settle();
    assert!(rig.session.notices.shown.is_empty() && !draft.exists());
    rig.session.close().unwrap();
    let info = folder.json(&["info", "Заметки 1.quad"]);
    assert_eq!((&info["strokes"], info["pages"].as_array().unwrap().len()), (&2001.into(), 3));
}

#[test]
fn a_board_deleted_while_open_says_so_and_can_be_saved_elsewhere() {
    let folder = Folder::new();
    let mut rig = Rig::open(folder.board(&[Source::Demo { strokes: 2000 }]));
    std::fs::remove_file(folder.path("board.quad")).unwrap();
    assert!(!rig.drag(Button::Primary, &[(1.0, 1.0)]).session.flush());
    rig.settle();
    assert!(rig.session.unsaved().unwrap().contains("moved"));
    rig.session.save_as(folder.path("rescued.quad")).unwrap();
    rig.session.close().unwrap();
    assert_eq!(folder.json(&["info", "rescued.quad"])["strokes"], 2001);
}

#[test]
fn a_damaged_chunk_is_reported_and_costs_only_its_own_strokes() {
    let folder = Folder::new();
    folder.board(&[Source::Demo { strokes: 4096 }]).close().unwrap();
    let damage = "UPDATE chunk_data SET data = zeroblob(9) || substr(data, 10) WHERE id = (SELECT min(id) FROM chunks)";
    rusqlite::Connection::open(folder.path("board.quad")).unwrap().execute(damage, []).unwrap();
    folder.refuses(&["export", "board.quad", "out.jsonl"], &["board.quad", "damaged"]);
    assert!(!folder.path("out.jsonl").exists());

    let mut rig = Rig::open(BoardFile::open(&folder.path("board.quad")).unwrap());
    assert!(crate::rig::ink_in(rig.look_at((0.0, 0.0), 0.2).settle().pixels()) > 5000.0);
    assert!(rig.session.notices.shown[0].text.contains("damaged"));
}

/// Returns JSON Lines without the fields that came with format 2.
pub fn in_format_1(lines: &str) -> Vec<serde_json::Map<String, serde_json::Value>> {
    let mut records: Vec<serde_json::Map<_, _>> =
        lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    for record in &mut records {
        let is_page = record["type"] == "page";
        record.retain(|field, _| {
            !(field == "parent" || field.starts_with("document") || (is_page && field == "id"))
        });
    }
    records
}

/// The fixture is `notes.jsonl` as version 0.1.0 imported it, so neither may change.
#[test]
fn the_format_1_fixture_opens_whole() {
    let folder = Folder::new();
    folder.write("old.quad", FORMAT_1);
    assert!(folder.run(&["check", "old.quad"]).contains("sound, with 86 items"));
    folder.run(&["export", "old.quad", "out.jsonl"]);
    assert_eq!(in_format_1(&String::from_utf8(folder.read("out.jsonl")).unwrap()), in_format_1(EVERY_KIND));
    assert_eq!(folder.run(&["search", "old.quad", "format one"]).lines().count(), 2);

    folder.run(&["export", "old.quad", "out.png", "--view", "450,300,1", "--size", "900x600"]);
    let (_, pixels) = read_png(&folder.path("out.png"));
    for (what, (x, y), color) in [
        ("PDF page", (90, 130), 0x0066cc),
        ("turned page", (730, 90), 0x0066cc),
        ("paper page", (600, 188), 0xfffdf0),
        ("dot", (250, 150), 0x1d1d1d),
        ("filled stroke", (375, 155), 0x80c0ff),
        ("rectangle", (25, 262), 0xffe0e0),
        ("note", (120, 550), 0xfff3a0),
        ("picture", (185, 455), 0xff0000),
        ("excerpt", (450, 545), 0x0066cc),
    ] {
        assert_eq!(pixels[y * 900 + x] & 0xff_ffff, color, "{what}");
    }
    // The PDF's text is left out of the comparison, since its fonts are not embedded. So is the text
    // that overflows its box, which was reduced in that picture and is condensed now.
    let (_, reference) = read_png(concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/format-1.png").as_ref());
    let texts = [
        [10.0, 25.0, 160.0, 40.0],
        [795.0, 20.0, 40.0, 150.0],
        [405.0, 475.0, 150.0, 40.0],
        [185.0, 355.0, 150.0, 70.0],
    ]
    .map(as_box::rect);

    // The sides of the PDF's box were rounded outward in that picture, and lie on half pixels now.
    let sides = [
        [26.0, 93.0, 1.0, 80.0],
        [687.0, 26.0, 80.0, 1.0],
        [413.0, 543.0, 2.0, 7.0],
        [547.0, 543.0, 1.0, 7.0],
    ];
    let texts = [texts, sides.map(as_box::rect)].concat();

    // Pages had a thin edge in that picture, and cast a shadow now.
    let layer = BoardFile::read(&folder.path("old.quad")).unwrap().load().unwrap();
    let pages = Vec::from_iter(layer.pages().map(|(_, page)| page.rect));
    let without_text = |pixels: Vec<u32>| -> Vec<_> {
        let is_left_out = |at: i32| {
            let at = euclid::point2(at % 900, at / 900).cast();
            let is_in_shadow = pages.iter().any(|page| page.inflate(12.0, 12.0).contains(at))
                && !pages.iter().any(|page| page.contains(at));
            is_in_shadow || texts.iter().any(|text| text.contains(at))
        };
        (0..).zip(pixels).map(|(at, pixel)| if is_left_out(at) { 0 } else { pixel }).collect()
    };
    assert!(crate::rig::look_the_same(&without_text(pixels), &without_text(reference), 900));
    assert!(folder.read("old.quad") == FORMAT_1);
}

#[test]
fn another_board_put_in_place_while_open_is_never_overwritten_and_the_work_is_recovered() {
    let folder = Folder::new();
    let mut rig = Rig::open(folder.board(&[Source::Demo { strokes: 2000 }, Source::File(SAMPLE_PDF.into())]));
    let other = FORMAT_1;
    rig.settle();
    assert!(rig.drag(Button::Primary, &[(1.0, 1.0)]).session.flush());
    folder.write("board.quad", other);
    assert!(!rig.drag(Button::Primary, &[(9.0, 9.0)]).session.may_leave());
    rig.settle();
    assert!(rig.session.unsaved().unwrap().contains("replaced") && rig.session.may_leave());

    let message = rig.session.close().unwrap_err().to_string();
    let recovered = folder.drafts().last_board().unwrap();
    assert!(message.contains(recovered.to_str().unwrap()) && folder.read("board.quad") == other);
    assert_eq!(folder.json(&["info", recovered.to_str().unwrap()])["strokes"], 2002);
    assert_eq!(folder.json(&["info", recovered.to_str().unwrap(), "--page", "1"])["image_items"], 1);
}

#[test]
fn a_deleted_board_can_be_saved_under_its_own_name_and_a_read_only_one_under_another() {
    let folder = Folder::new();
    let mut first = Rig::open(folder.board(&[Source::Demo { strokes: 100 }]));
    let mut second = Rig::open(BoardFile::open(&folder.path("board.quad")).unwrap());
    second.session.save_as(folder.path("copy.quad")).unwrap();
    std::fs::remove_file(folder.path("board.quad")).unwrap();
    first.session.save_as(folder.path("board.quad")).unwrap();
    for (mut rig, name) in [(first, "board.quad"), (second, "copy.quad")] {
        assert!(rig.drag(Button::Primary, &[(1.0, 1.0)]).session.flush());
        assert_eq!(folder.json(&["info", name])["strokes"], 101);
    }
}

#[test]
fn a_recovered_copy_says_what_it_lacks() {
    let (folder, other) = (Folder::new(), Folder::new());
    let mut rig = Rig::open(folder.board(&[Source::Demo { strokes: 2000 }]));
    other.board(&[Source::Demo { strokes: 5 }]).close().unwrap();
    // Nothing has been painted yet, so none of the strokes are in memory.
    folder.write("board.quad", other.read("board.quad"));
    rig.drag(Button::Primary, &[(1.0, 1.0)]);
    let message = rig.session.close().unwrap_err().to_string();
    assert!(message.contains("2000 items are missing"), "{message}");
}
