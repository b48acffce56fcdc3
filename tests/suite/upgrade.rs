//! Boards of format 1, which version 0.1.0 wrote.

use memchr::memmem;
use quadrille::editor::Key;
use quadrille::store::BoardFile;

use crate::merging::{edit, exported, merge, open, text, type_at};
use crate::rig::Folder;
use crate::store::FORMAT_1;

const DOT: &str = r##"{"type":"stroke","points":[[9000,2]],"width":2,"color":"#000"}"##;
/// Version 0.1.0 imported page 2 of `sample.pdf` and a photo that tells its place, and was then killed while
/// a stroke was being drawn, after another had been erased. It must not lie beside that PDF, or opening
/// the PDF would find these notes.
const KILLED: &[u8] = include_bytes!("../../fixtures/killed/format-1.quad");

fn with_board(bytes: &[u8]) -> Folder {
    let folder = Folder::new();
    folder.write("board.quad", bytes);
    folder.write("copy.quad", bytes);
    folder.write("dot.jsonl", DOT);
    folder
}

fn format_of(folder: &Folder, board: &str) -> i32 {
    BoardFile::read(&folder.path(board)).unwrap().format()
}

#[test]
fn only_an_edit_upgrades_a_board_and_the_old_file_is_kept() {
    let folder = with_board(FORMAT_1);
    let before = exported(&folder, "board.quad");
    for command in
        [&["info"][..], &["check"], &["search", "one"], &["export", "out.pdf"], &["merge", "copy.quad"]]
    {
        folder.run(&[&[command[0], "board.quad"], &command[1..]].concat());
    }
    assert!(folder.read("board.quad") == FORMAT_1);
    edit(&folder, "board.quad", |rig| _ = rig.keys("PageDown Ctrl+A").settle());
    assert_eq!(format_of(&folder, "board.quad"), 1);

    let old_file = folder.read("board.quad");
    edit(&folder, "board.quad", |rig| {
        assert!(rig.keys("Ctrl+A Right Ctrl+Z").session.flush());
        assert!(rig.session.notices.shown.iter().any(|notice| notice.text.contains("Earlier versions")));
    });
    assert_eq!((format_of(&folder, "board.quad"), exported(&folder, "board.quad")), (2, before));
    (0..6).for_each(|_| _ = folder.run(&["replace", "board.quad", crate::rig::SAMPLE_PDF]));
    let oldest = folder.drafts().versions().pop().unwrap().restore(&folder.drafts()).unwrap();
    assert!(std::fs::read(oldest).unwrap() == old_file);
}

#[test]
fn a_killed_board_opens_whole_and_its_first_edit_drops_what_could_not_be_seen() {
    let folder = with_board(KILLED);
    let holds = |words: &str| memmem::find(&folder.read("board.quad"), words.as_bytes()).is_some();
    let (before, length) =
        (exported(&folder, "board.quad"), std::fs::read(crate::rig::SAMPLE_PDF).unwrap().len());
    let has_whole_pdf = || {
        let query = format!("SELECT count(*) FROM files WHERE length = {length}");
        rusqlite::Connection::open(folder.path("board.quad"))
            .unwrap()
            .query_row(&query, [], |row| row.get::<_, bool>(0))
            .unwrap()
    };
    assert!(
        folder.json(&["info", "board.quad"])["strokes"] == 4 && holds("Secret Street") && has_whole_pdf()
    );
    folder.run(&["import", "board.quad", "dot.jsonl"]);
    assert!(!holds("Secret Street") && !has_whole_pdf());
    let strokes = |lines: &str| {
        Vec::from_iter(lines.lines().filter(|line| line.contains("\"stroke\"")).map(String::from))
    };
    assert_eq!(strokes(&exported(&folder, "board.quad"))[..4], strokes(&before));
    assert!(!merge(&folder).contains("may have returned"));
}

#[cfg(target_os = "linux")]
#[test]
fn an_upgrade_is_all_or_nothing_under_a_kill() {
    let folder = with_board(FORMAT_1);
    let (before, board, mut formats) =
        (exported(&folder, "board.quad"), folder.path("board.quad"), Vec::new());
    for write in 1..40 {
        folder.write("board.quad", FORMAT_1);
        let kill = format!("inject=pwrite64:signal=KILL:when={write}");
        let tracer = ["strace", "-f", "-o", "/dev/null", "-P", board.to_str().unwrap(), "-e", &kill];
        folder.command_under(&tracer, &["import", "board.quad", "dot.jsonl"]).output().unwrap();
        folder.run(&["check", "board.quad"]);
        assert!(exported(&folder, "board.quad").starts_with(&before), "{write}");
        formats.push(format_of(&folder, "board.quad"));
    }
    assert!(formats.contains(&1) && formats.contains(&2));
}

#[test]
fn copies_that_were_upgraded_apart_merge_and_what_one_erased_stays_erased() {
    let folder = with_board(FORMAT_1);
    let count = open(&folder, "board.quad").layer().stroke_count();
    edit(&folder, "board.quad", |rig| {
        _ = rig.look_at((250.0, 150.0), 1.0).keys("E").stroke(&[(400.0, 300.0)])
    });
    assert!(merge(&folder).contains("Nothing new"));
    folder.run(&["import", "copy.quad", "dot.jsonl"]);
    assert_eq!(merge(&folder), "copy.quad: Added: 1 stroke.\n");
    assert_eq!(open(&folder, "board.quad").layer().stroke_count(), count);
}

#[test]
fn copies_that_had_parted_under_format_1_are_united_without_doubling() {
    let folder = with_board(FORMAT_1);
    let whole = folder.json(&["info", "board.quad"]);
    for (board, sql) in [
        ("board.quad", "UPDATE chunks SET listed = 0 WHERE id = (SELECT min(id) FROM chunks)"),
        ("copy.quad", "DELETE FROM objects WHERE record LIKE '%ellipse%'"),
    ] {
        rusqlite::Connection::open(folder.path(board)).unwrap().execute_batch(sql).unwrap();
    }
    folder.run(&["import", "copy.quad", "dot.jsonl"]);
    let said = merge(&folder);
    assert!(said.contains("erased ink may have returned") && !said.contains("Changed"), "{said}");
    let merged = folder.json(&["info", "board.quad"]);
    assert_eq!(merged["strokes"], whole["strokes"].as_u64().unwrap() + 1);
    assert!(["shapes", "texts", "images", "pages"].iter().all(|kind| merged[kind] == whole[kind]));
}

#[test]
fn a_text_and_bookmarks_that_had_parted_lose_nothing_and_double_nothing() {
    for types_in_both in [false, true] {
        let folder = with_board(FORMAT_1);
        let bookmark = |name| format!(r#"{{"name":"{name}","box":[0,0,9,9]}}"#);
        for (board, words, bookmarks) in [
            ("board.quad", "buy milk", bookmark("Y")),
            ("copy.quad", "buy milk old", ["X", "Y"].map(bookmark).join(",")),
        ] {
            let record = format!(r#"{{"type":"text","text":"{words}","centre":[0,-200]}}"#);
            let connection = rusqlite::Connection::open(folder.path(board)).unwrap();
            connection
                .execute(
                    "INSERT INTO objects VALUES (5, 5, -9, NULL, ?, ?)",
                    (&record, crc32fast::hash(record.as_bytes())),
                )
                .unwrap();
            connection
                .execute("UPDATE settings SET record = ?", [format!(r#"{{"bookmarks":[{bookmarks}]}}"#)])
                .unwrap();
        }
        edit(&folder, "board.quad", |rig| type_at(rig, Key::End, " new"));
        if types_in_both {
            edit(&folder, "copy.quad", |rig| type_at(rig, Key::End, "er"));
        }
        merge(&folder);
        let (mut rig, both) = (
            open(&folder, "board.quad"),
            if types_in_both { "buy milk new older" } else { "buy milk new old" },
        );
        assert_eq!((text(&rig), rig.session.editor.board.settings.bookmarks.len()), (both.into(), 2));
        type_at(&mut rig, Key::End, "!");
        rig.session.close().unwrap();
        merge(&folder);
        assert_eq!(text(&open(&folder, "reverse.quad")), format!("{both}!"));
    }
}
