//! Damaged boards: finding the damage, and saving the rest.

use quadrille::store::BoardFile;

use super::{CAPPED, DOT, PAGE_BYTES, altered, connect, exported, refuses_under, strokes_in};
use crate::rig::{Folder, Rig};
use crate::store::{EVERY_KIND, FORMAT_1, in_format_1};

/// Checks that `board.quad` is found at fault and left alone, and returns what was said of it.
#[track_caller]
fn repair(folder: &Folder) -> String {
    let before = folder.read("board.quad");
    refuses_under(CAPPED, folder, &["check", "board.quad"], &["board.quad", "--repair"]);
    let said = folder.run(&["check", "board.quad", "--repair", "repaired.quad"]);
    assert!(folder.run(&["check", "repaired.quad"]).contains("sound") && folder.read("board.quad") == before);
    said
}

fn zero_page(folder: &Folder, number: usize) {
    let mut bytes = folder.read("board.quad");
    bytes[(number - 1) * PAGE_BYTES..][..PAGE_BYTES].fill(0);
    folder.write("board.quad", bytes);
}

fn root_page(folder: &Folder, table: &str) -> usize {
    let query = "SELECT rootpage FROM sqlite_schema WHERE name = ?";
    connect(folder).query_row(query, [table], |row| row.get::<_, u32>(0)).unwrap() as usize
}

#[test]
fn a_damaged_row_costs_only_its_own_items() {
    for (sql, cause, lines_lost) in [
        (
            "UPDATE chunk_data SET data = x'00' WHERE id IN (SELECT id FROM chunks WHERE count > 1)",
            "costs 68 strokes",
            68,
        ),
        ("UPDATE objects SET record = replace(record, 'A note', 'A nose')", "checksum", 1),
        (
            "UPDATE pieces SET data = x'00' WHERE file IN (SELECT id FROM files WHERE name = 'four.png')",
            "four.png",
            3,
        ),
        ("UPDATE files SET length = 1999999999 WHERE name = 'four.png'", "four.png", 3),
        ("UPDATE settings SET record = '{x'", "bookmarks", 1),
        (
            "UPDATE settings SET record = replace(record, '[0.0,220.0,640.0', '[1e308,220.0,1e308')",
            "bookmarks",
            1,
        ),
    ] {
        let folder = altered(sql);
        assert!(repair(&folder).contains(cause), "{sql}");
        let left = exported(&folder, "repaired.quad").lines().count();
        assert_eq!(EVERY_KIND.lines().count() - left, lines_lost, "{sql}");
    }
}

#[test]
fn ink_that_is_listed_wrongly_or_not_at_all_is_found_and_salvaged() {
    for sql in [
        "UPDATE chunks SET x0 = x0 + 1e5, x1 = x1 + 1e5",
        "UPDATE chunks SET highest_order = lowest_order - 1",
        "UPDATE chunks SET count = 1000",
        "UPDATE chunks SET count = 4000000000 WHERE count > 1",
        "UPDATE chunks SET x1 = 9e999 WHERE count > 1",
        "UPDATE chunks SET listed = 7 WHERE count > 1",
        "DELETE FROM chunks WHERE count > 1",
        "DELETE FROM stamp",
    ] {
        let folder = altered(sql);
        repair(&folder);
        assert_eq!(in_format_1(&exported(&folder, "repaired.quad")), in_format_1(EVERY_KIND), "{sql}");
    }
    let folder = altered("INSERT INTO erased SELECT id, 0 FROM chunks WHERE count > 1; DELETE FROM chunks");
    assert!(repair(&folder).contains("69 strokes"));
    assert_eq!(strokes_in(&folder, "repaired.quad"), 69);
}

#[test]
fn ink_kept_for_undo_or_for_an_import_is_no_fault_and_is_not_salvaged() {
    let folder = altered("UPDATE chunks SET listed = 0 WHERE count > 1");
    assert!(folder.run(&["check", "board.quad"]).contains("sound"));
    connect(&folder).execute_batch("DELETE FROM chunks WHERE locked").unwrap();
    repair(&folder);
    assert_eq!(strokes_in(&folder, "repaired.quad"), 2);
}

#[test]
fn whichever_page_of_the_file_is_zeroed_the_rest_is_repaired() {
    let sound = altered("");
    for page in 2..=FORMAT_1.len() / PAGE_BYTES {
        let folder = altered("");
        zero_page(&folder, page);
        repair(&folder);
        let info = folder.json(&["info", "repaired.quad"]);
        let unless_in = |table, count| if page == root_page(&sound, table) { 0 } else { count };
        assert_eq!(info["strokes"], unless_in("chunk_data", 70), "page {page}");
        assert_eq!(info["shapes"], unless_in("objects", 7), "page {page}");
    }
}

#[test]
fn a_board_whose_erased_list_is_lost_opens_read_only_with_its_ink() {
    let folder = altered("");
    zero_page(&folder, root_page(&folder, "erased"));
    let before = folder.read("board.quad");
    let rig = Rig::open(BoardFile::open(&folder.path("board.quad")).unwrap());
    assert!(rig.session.notices.shown[0].text.contains("read-only") && rig.layer().stroke_count() == 70);
    rig.session.close().unwrap();
    assert!(folder.read("board.quad") == before);
}

#[test]
fn strokes_without_length_pressure_or_room_survive_saving_and_every_export() {
    let folder = Folder::new();
    let near = ["[[1,2,0]]", "[[5,5],[5,5],[5,5]]", "[[0,0,0],[9,9,0]]"]
        .map(|points| DOT.replace("[[1,2]]", points));
    folder.write("near.jsonl", near.join("\n"));
    folder.run(&["import", "near.quad", "near.jsonl"]);
    for name in ["out.png", "out.svg", "out.pdf"] {
        folder.run(&["export", "near.quad", name]);
    }
    assert_eq!(exported(&folder, "near.quad").lines().count(), 3);
    // Its box is smaller than the gap between two numbers out there.
    folder.write("far.jsonl", DOT.replace("[[1,2]],\"width\":2", "[[1e9,1e9,0]],\"width\":1e-6"));
    folder.run(&["import", "far.quad", "far.jsonl"]);
    assert!(folder.run(&["check", "far.quad"]).contains("sound, with 1 items"));
}

#[test]
fn a_selection_squeezed_to_nothing_and_back_survives() {
    let folder = Folder::new();
    let mut rig = Rig::open(folder.board(&[]));
    rig.stroke(&[(300.0, 300.0), (400.0, 340.0)]).keys("ctrl+a");
    for chord in ["ctrl+left", "ctrl+right"] {
        rig.keys(&[chord; 200].join(" "));
    }
    rig.session.close().unwrap();
    assert!(folder.run(&["check", "board.quad"]).contains("sound, with 1 items"));
    folder.run(&["export", "board.quad", "out.svg"]);
}
