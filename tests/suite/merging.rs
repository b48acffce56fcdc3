//! Merging copies of a board: by command, in the window, and in a folder that a sync client changes.
//! Random histories are in `src/sync/tests.rs`.

use memchr::memmem;
use quadrille::editor::{Button, Input, Key, Typed};
use quadrille::formats::Source;
use quadrille::session::{Offer, Topic};
use quadrille::store::BoardFile;

use crate::parents::parents;
use crate::reading::{SLIDES, drag_on, pages, reading, show_page, slides};
use crate::rig::{Folder, Rig, wait_for};

pub fn open(folder: &Folder, name: &str) -> Rig {
    Rig::open(BoardFile::open(&folder.path(name)).unwrap())
}

pub fn edit(folder: &Folder, name: &str, change: impl FnOnce(&mut Rig)) {
    let mut rig = open(folder, name);
    change(&mut rig);
    rig.session.close().unwrap();
}

pub fn exported(folder: &Folder, board: &str) -> String {
    folder.run(&["export", board, "out.jsonl"]);
    String::from_utf8(folder.read("out.jsonl")).unwrap()
}

/// Merges `copy.quad` into `board.quad`, and checks that the other way gives the same, that the copy is
/// left alone, and that merging again changes nothing. Returns what the command said.
pub fn merge(folder: &Folder) -> String {
    let copy = folder.read("copy.quad");
    folder.write("reverse.quad", &copy);
    folder.run(&["merge", "reverse.quad", "board.quad"]);
    let (said, merged) = (folder.run(&["merge", "board.quad", "copy.quad"]), folder.read("board.quad"));
    let [ours, theirs] = ["board.quad", "reverse.quad"].map(|board| {
        folder.run(&["check", board]);
        folder.run(&["export", board, "out.png", "--dpi", "48"]);
        (folder.json(&["info", board]), folder.read("out.png"))
    });
    assert!(ours == theirs, "{} and {}", ours.0, theirs.0);
    assert!(folder.run(&["merge", "board.quad", "copy.quad"]).contains("Nothing new"));
    assert!(folder.read("board.quad") == merged && folder.read("copy.quad") == copy);
    said
}

pub fn type_at(rig: &mut Rig, key: Key, text: &str) {
    let at = rig.on_screen(rig.objects()[0].place.centre);
    rig.keys("T").stroke(&[at]).input(Input::Type(Typed::Key(key, Default::default()))).type_text(text);
}

pub fn text(rig: &Rig) -> String {
    rig.objects()[0].text.clone().unwrap().content
}

/// Both boards have three strokes and a text.
fn two_copies() -> Folder {
    let folder = Folder::new();
    let mut rig = Rig::open(folder.board(&[]));
    (1..4).for_each(|row| _ = rig.stroke(&[100.0, 300.0].map(|x| (x, 100.0 * f64::from(row)))));
    rig.keys("T").stroke(&[(400.0, 500.0)]).type_text("hush hush plan").keys("Esc");
    rig.session.close().unwrap();
    folder.write("copy.quad", folder.read("board.quad"));
    folder
}

#[test]
fn the_changes_of_both_copies_come_together_and_the_result_says_where_they_met() {
    let folder = two_copies();
    edit(&folder, "board.quad", |rig| {
        rig.keys("E").stroke(&[(200.0, 100.0)]).keys("V").stroke(&[(200.0, 200.0), (200.0, 230.0)]);
        type_at(rig, Key::Home, "The ");
    });
    edit(&folder, "copy.quad", |rig| {
        rig.stroke(&[(500.0, 50.0), (600.0, 50.0)])
            .keys("E")
            .stroke(&[(200.0, 200.0)])
            .stroke(&[(200.0, 300.0)]);
        type_at(rig, Key::End, " works");
        let at = rig.on_screen(rig.objects()[0].place.centre);
        rig.keys("Esc V").stroke(&[at, (at.0, at.1 + 40.0)]).keys("Ctrl+Shift+B");
    });
    let (before, corner) =
        (exported(&folder, "board.quad"), open(&folder, "copy.quad").objects()[0].place.bounds().min);
    let said = merge(&folder);
    assert!(
        said.starts_with("copy.quad: Added: 1 stroke, 1 bookmark. Changed: 1 text. Deleted: 1 stroke."),
        "{said}"
    );
    assert!(
        said.contains("Both copies had changed a text at") && said.contains("a stroke at -200,-70"),
        "{said}"
    );
    let rig = open(&folder, "board.quad");
    assert_eq!((text(&rig), rig.layer().stroke_count()), ("The hush hush plan works".into(), 2));
    assert!(rig.objects()[0].place.bounds().min.distance_to(corner) < 1e-6);
    let earlier = folder.drafts().versions()[0].restore(&folder.drafts()).unwrap();
    assert_eq!(exported(&folder, earlier.to_str().unwrap()), before);
}

#[test]
fn what_was_deleted_leaves_no_trace_and_does_not_return_from_an_old_copy() {
    let folder = two_copies();
    edit(&folder, "board.quad", |rig| type_at(rig, Key::End, " xyzzy"));
    folder.write("later.quad", folder.read("board.quad"));
    edit(&folder, "board.quad", |rig| {
        type_at(rig, Key::Home, "A ");
        (0..10).for_each(|_| _ = rig.input(Input::Type(Typed::Key(Key::Delete, Default::default()))));
        rig.keys("Esc E").stroke(&[(200.0, 100.0)]);
    });
    let holds = |board: &str, word: &str| memmem::find(&folder.read(board), word.as_bytes()).is_some();
    assert!(
        merge(&folder).contains("Nothing new")
            && !holds("board.quad", "hush")
            && !holds("reverse.quad", "hush")
    );
    assert_eq!(text(&open(&folder, "reverse.quad")), "A plan xyzzy");

    edit(&folder, "board.quad", |rig| _ = rig.keys("Ctrl+A Delete"));
    folder.run(&["merge", "board.quad", "copy.quad", "later.quad"]);
    folder.run(&["merge", "later.quad", "board.quad"]);
    for board in ["board.quad", "later.quad"] {
        assert!(
            folder.run(&["check", board]).contains("with 0 items")
                && !holds(board, "xyzzy")
                && !holds(board, "plan")
        );
    }
}

#[test]
fn a_text_or_a_shape_that_one_copy_deletes_or_cuts_survives_an_edit_in_the_other() {
    let folder = two_copies();
    edit(&folder, "board.quad", |rig| _ = rig.keys("R").stroke(&[(500.0, 100.0), (700.0, 300.0)]));
    folder.write("copy.quad", folder.read("board.quad"));
    edit(&folder, "board.quad", |rig| {
        type_at(rig, Key::End, " one");
        rig.keys("Esc V").stroke(&[(420.0, 500.0)]).keys("Delete Shift+E").stroke(&[(600.0, 100.0)]);
        assert!(rig.objects().is_empty() && rig.layer().stroke_count() > 3);
    });
    edit(&folder, "copy.quad", |rig| {
        type_at(rig, Key::End, " two");
        rig.keys("Esc V").stroke(&[(600.0, 100.0), (600.0, 120.0)]);
    });
    assert!(merge(&folder).contains("Both copies had changed"));
    let rig = open(&folder, "board.quad");
    assert_eq!(
        (text(&rig), rig.objects().len(), rig.layer().stroke_count()),
        ("hush hush plan two".into(), 2, 3)
    );
}

#[test]
fn notes_stay_on_their_pages_and_a_page_that_was_written_on_survives_its_deletion() {
    let (folder, rig) = reading(&SLIDES, &[]);
    rig.session.close().unwrap();
    folder.write("copy.quad", folder.read("board.quad"));
    edit(&folder, "board.quad", |rig| {
        for number in [3, 1] {
            show_page(rig, number);
            rig.keys("Shift+P Delete");
        }
        show_page(rig, 0);
        rig.keys("Ctrl+Shift+Enter");
    });
    edit(&folder, "copy.quad", |rig| {
        for number in [1, 2] {
            show_page(rig, number);
            drag_on(rig, number, &[(100.0, 150.0), (200.0, 150.0)]);
        }
        show_page(rig, 0);
        rig.keys("Shift+P Delete");
    });
    assert!(merge(&folder).contains("Both copies had changed page 2"));
    let rig = open(&folder, "board.quad");
    let numbers = Vec::from_iter(rig.layer().pages().map(|(_, page)| page.pdf().map(|pdf| pdf.number())));
    assert_eq!((numbers, parents(&rig)), (vec![None, Some(2), Some(3)], vec![Some(1), Some(2)]));
    assert!(pages(&rig).array_windows().all(|[above, below]| below.min.y - above.max.y == 32.0));
    let is_found = |slide: &str| {
        !folder.run(&["search", "board.quad", slide.split('|').next_back().unwrap()]).is_empty()
    };
    assert_eq!(SLIDES.map(is_found), [false, true, true, false]);
    folder.run(&["export", "board.quad", "out.pdf"]);
}

#[test]
fn one_revision_taken_twice_does_not_double_and_two_imports_do_not_overlap() {
    let (folder, mut rig) = reading(&SLIDES, &[]);
    drag_on(&mut rig, 0, &[(100.0, 150.0), (200.0, 150.0)]);
    rig.session.close().unwrap();
    folder.write("copy.quad", folder.read("board.quad"));
    folder.write("revised.pdf", slides(&[&SLIDES[1..], &["Questions", "Thank you"]].concat()));
    for board in ["board.quad", "copy.quad"] {
        folder.run(&["replace", board, "revised.pdf"]);
        folder.write("other.pdf", slides(&[board]));
        folder.run(&["import", board, "other.pdf"]);
    }
    merge(&folder);
    let rig = open(&folder, "board.quad");
    let files = std::collections::BTreeSet::from_iter(
        rig.layer().pages().map(|(_, page)| page.pdf().unwrap().file.id),
    );
    assert_eq!((files.len(), rig.objects().len(), rig.layer().stroke_count()), (3, 2, 1));
    let all = pages(&rig);
    assert!(
        all.len() == 7
            && all
                .iter()
                .enumerate()
                .all(|(index, one)| all[..index].iter().all(|other| !one.intersects(other)))
    );
}

#[test]
fn a_text_that_survives_its_deletion_is_the_same_in_whatever_order_three_copies_merge() {
    let folder = two_copies();
    edit(&folder, "board.quad", |rig| type_at(rig, Key::End, " one"));
    folder.write("third.quad", folder.read("board.quad"));
    edit(&folder, "board.quad", |rig| _ = rig.keys("Ctrl+A Delete"));
    edit(&folder, "copy.quad", |rig| type_at(rig, Key::Home, "Two "));
    for order in [["board.quad", "third.quad"], ["third.quad", "board.quad"]] {
        folder.write("all.quad", folder.read("copy.quad"));
        folder.run(&[&["merge", "all.quad"], &order[..]].concat());
        assert_eq!(text(&open(&folder, "all.quad")), "Two hush hush plan one");
    }
}

#[test]
fn an_arrow_follows_the_stroke_that_the_other_copy_has_moved() {
    let folder = two_copies();
    edit(&folder, "board.quad", |rig| {
        _ = rig.keys("A").stroke(&[(600.0, 50.0), (400.0, 80.0), (200.0, 100.0)])
    });
    edit(&folder, "copy.quad", |rig| {
        _ = rig.keys("V").stroke(&[(200.0, 100.0), (200.0, 130.0), (200.0, 150.0)])
    });
    merge(&folder);
    let rig = open(&folder, "board.quad");
    let tip = rig.objects().iter().find_map(|object| object.kind.line().map(|line| line.points[1])).unwrap();
    assert!(tip.distance_to((-200.0, -150.0).into()) < 2.0, "{tip:?}");
}

#[test]
fn an_arrow_stays_attached_when_each_copy_moves_one_of_its_boxes() {
    let folder = Folder::new();
    let mut rig = Rig::open(folder.board(&[]));
    for x in [100.0, 600.0] {
        rig.keys("R").stroke(&[(x, 250.0), (x + 100.0, 350.0)]);
    }
    rig.keys("A").stroke(&[(150.0, 300.0), (650.0, 300.0)]);
    rig.session.close().unwrap();
    folder.write("copy.quad", folder.read("board.quad"));
    for (board, x, y) in [("board.quad", 150.0, 50.0), ("copy.quad", 650.0, 450.0)] {
        edit(&folder, board, |rig| _ = rig.keys("V").stroke(&[(x, 250.0), (x, y)]));
    }
    merge(&folder);
    let objects = open(&folder, "board.quad").objects();
    for (end, shape) in objects[2].kind.line().unwrap().points.iter().zip(&objects) {
        assert!(shape.place.centre.y.abs() == 200.0 && shape.bounds().inflate(6.0, 6.0).contains(*end));
    }
}

#[test]
fn a_document_stays_whole_and_in_order_when_one_copy_moves_it_and_the_other_changes_its_pages() {
    let (folder, rig) = reading(&SLIDES, &[]);
    rig.session.close().unwrap();
    folder.write("copy.quad", folder.read("board.quad"));
    edit(&folder, "board.quad", |rig| {
        show_page(rig, 2);
        rig.keys("Ctrl+Enter Shift+D Shift+Right Shift+Right");
    });
    folder.write(
        "revised.pdf",
        slides(&[&["A new title|for this year"], &SLIDES[..], &["Questions"]].concat()),
    );
    folder.run(&["replace", "copy.quad", "revised.pdf"]);
    merge(&folder);
    let rig = open(&folder, "board.quad");
    let numbers =
        Vec::from_iter(rig.layer().pages().map(|(_, page)| page.pdf().map_or(0, |pdf| pdf.number())));
    assert_eq!((numbers, pages(&rig)[0].min.x), (vec![1, 2, 3, 4, 0, 5, 6], 40.0));
    assert!(pages(&rig).array_windows().all(|[above, below]| below.min - above.min == (0.0, 432.0).into()));
}

#[test]
fn an_unrelated_damaged_or_newer_board_is_refused_and_nothing_changes() {
    let folder = two_copies();
    edit(&folder, "copy.quad", |rig| _ = rig.stroke(&[(9.0, 9.0)]).keys("E").stroke(&[(200.0, 100.0)]));
    let (before, good) = (folder.read("board.quad"), folder.read("copy.quad"));
    let refuses = |words: &[&str]| {
        let bad = folder.read("bad.quad");
        folder.refuses(&["merge", "board.quad", "copy.quad", "bad.quad"], &[&["bad.quad"], words].concat());
        assert!(folder.read("board.quad") == before && folder.read("bad.quad") == bad);
    };
    for (sql, words) in [
        ("UPDATE stamp SET board = 7", "another board"),
        ("PRAGMA user_version = 3", "newer quadrille"),
        ("UPDATE chunk_data SET data = x'00'", "damaged"),
        ("UPDATE ledger SET data = x'0102030405'", "damaged"),
        ("UPDATE objects SET checksum = 1", "damaged"),
    ] {
        folder.write("bad.quad", &good);
        rusqlite::Connection::open(folder.path("bad.quad")).unwrap().execute_batch(sql).unwrap();
        refuses(&[words]);
        folder.refuses(&["merge", "bad.quad", "board.quad"], &[words]);
    }
    for (old, new) in [("\"wraps\"", "\"glow\":1,\"wraps\""), ("\"type\":\"text\"", "\"type\":\"glow\"")] {
        folder.write("bad.quad", &good);
        let connection = rusqlite::Connection::open(folder.path("bad.quad")).unwrap();
        let record = connection
            .query_row("SELECT record FROM objects", [], |row| row.get::<_, String>(0))
            .unwrap()
            .replace(old, new);
        connection
            .execute(
                "UPDATE objects SET record = ?, checksum = ?",
                (&record, crc32fast::hash(record.as_bytes())),
            )
            .unwrap();
        refuses(&["glow", "newer quadrille"]);
    }
    folder.write("bad.quad", &good[..good.len() / 2]);
    refuses(&["damaged"]);
    folder.refuses(&["merge", "board.quad", "board.quad"], &["the board itself"]);
    folder.refuses(&["import", "board.quad", "copy.quad"], &["copy.quad", "quadrille merge"]);
    assert!(folder.read("board.quad") == before);
}

#[test]
fn a_copy_that_takes_the_open_files_place_is_merged_in_while_work_goes_on() {
    for (is_renamed, has_own_work) in [(true, true), (false, true), (true, false), (false, false)] {
        let folder = two_copies();
        edit(&folder, "copy.quad", |rig| type_at(rig.stroke(&[(500.0, 50.0)]), Key::Home, "Their "));
        let (mut rig, theirs) = (open(&folder, "board.quad"), folder.read("copy.quad"));
        rig.settle();
        assert!(rig.wait(1).session.flush());
        if has_own_work {
            type_at(rig.wait(1).keys("E").stroke(&[(200.0, 100.0)]), Key::End, " and");
            wait_for("the edits are saved", || exported(&folder, "board.quad").contains("plan and"));
        }
        if is_renamed {
            std::fs::rename(folder.path("copy.quad"), folder.path("board.quad")).unwrap();
        } else {
            folder.write("board.quad", &theirs);
        }
        wait_for(&format!("it is merged with no input: {is_renamed}, {has_own_work}"), || {
            text(rig.wait(1)).starts_with("Their")
        });
        assert!(
            rig.session.notices.shown[0].text.contains("Added: 1 stroke") && rig.session.unsaved().is_none()
        );
        if !has_own_work {
            assert!(rig.finish().session.flush() && folder.read("board.quad") == theirs, "nothing goes back");
            continue;
        }
        rig.type_text(" mine").keys("Esc P").stroke(&[(600.0, 50.0)]);
        rig.session.close().unwrap();
        let rig = open(&folder, "board.quad");
        assert_eq!((text(&rig), rig.layer().stroke_count()), ("Their hush hush plan and mine".into(), 4));
    }
}

#[test]
fn a_conflict_copy_or_an_imported_one_is_offered_and_ink_drawn_during_the_merge_is_kept() {
    let folder = Folder::new();
    folder.board(&[Source::Demo { strokes: 3000 }]).close().unwrap();
    folder.write("copy.quad", folder.read("board.quad"));
    folder.write("board (1).quad", folder.read("board.quad"));
    edit(&folder, "copy.quad", |rig| _ = rig.stroke(&[(500.0, 50.0)]));
    let (mut rig, conflict) =
        (open(&folder, "board.quad"), folder.path("board.sync-conflict-20270106-101500-ABCDEFG.quad"));
    let offers =
        |rig: &Rig| Vec::from_iter(rig.session.notices.shown.iter().map(|notice| notice.topic.clone()));
    assert!(offers(rig.finish()).is_empty(), "a copy with nothing new is not offered");
    std::fs::copy(folder.path("copy.quad"), &conflict).unwrap();
    wait_for("the conflict copy is offered", || {
        offers(rig.wait(1)) == [Topic::Offer(Offer::Merge(conflict.clone()))]
    });
    assert!(
        offers(rig.import(folder.path("copy.quad")))
            .contains(&Topic::Offer(Offer::Merge(folder.path("copy.quad"))))
    );

    rig.session.merge(conflict);
    assert!(rig.wait(1).session.is_merging());
    rig.drag(Button::Primary, &[(9.0, 9.0), (90.0, 9.0)]).finish();
    assert_eq!((rig.layer().stroke_count(), rig.keys("Ctrl+Z").layer().stroke_count()), (3002, 3001));
    rig.keys("Ctrl+Y");
    rig.session.close().unwrap();
    assert!(folder.run(&["check", "board.quad"]).contains("sound, with 3002 items"));
}
