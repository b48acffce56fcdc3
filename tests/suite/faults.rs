//! Kills, full disks, damaged boards and strangers' files. For a longer run, set `QUADRILLE_KILLS`
//! or `QUADRILLE_MUTATIONS` to a count.
#![cfg(target_os = "linux")]

use std::fs::{File, Permissions};
use std::io::{Cursor, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::process::{Command, Stdio};

use fastrand::Rng;
use memchr::memmem;
use quadrille::document::DocumentLayer;
use quadrille::editor::Button;
use quadrille::formats::{Help, Import, Source};
use quadrille::geometry::{View, WorldRect};
use quadrille::render::{Assets, paint_directly};
use quadrille::store::{BoardFile, Check};
use rusqlite::Connection;

use crate::rig::{Folder, PROGRAM, Rig, SAMPLE_PDF, assets, plain_png};
use crate::store::{EVERY_KIND, FORMAT_1};

const PAGE_BYTES: usize = 8192;
/// Memory in KiB, and processor seconds. The program's own mappings count towards the memory.
const CAPPED: &str = "ulimit -v 1800000; ulimit -t 60; exec";
const DOT: &str = r##"{"type":"stroke","points":[[1,2]],"width":2,"color":"#000"}"##;

fn rounds(variable: &str, usual: u64) -> u64 {
    std::env::var(variable).map_or(usual, |count| count.parse().unwrap())
}

fn connect(folder: &Folder) -> Connection {
    let connection = Connection::open(folder.path("board.quad")).unwrap();
    connection.execute_batch("PRAGMA synchronous = OFF").unwrap();
    connection
}

/// With the fixture as `board.quad`, after `sql`.
fn altered(sql: &str) -> Folder {
    let folder = Folder::new();
    folder.write("board.quad", FORMAT_1);
    connect(&folder).execute_batch(sql).unwrap();
    folder
}

fn exported(folder: &Folder, board: &str) -> String {
    folder.run(&["export", board, "out.jsonl"]);
    String::from_utf8(folder.read("out.jsonl")).unwrap()
}

fn strokes_in(folder: &Folder, board: &str) -> u64 {
    folder.json(&["info", board])["strokes"].as_u64().unwrap()
}

fn names_in(folder: &Folder) -> std::collections::BTreeSet<std::ffi::OsString> {
    folder.path("").read_dir().unwrap().map(|entry| entry.unwrap().file_name()).collect()
}

/// Like [`Folder::refuses`], with the shell's words `before` the program's name.
#[track_caller]
fn refuses_under(before: &str, folder: &Folder, arguments: &[&str], words: &[&str]) {
    let output = Command::new("sh")
        .args(["-c", &format!("{before} \"$0\" \"$@\""), PROGRAM])
        .args(arguments)
        .current_dir(folder.path(""))
        // Each thread reserves address space, so the cap would otherwise depend on the machine.
        .envs([("RAYON_NUM_THREADS", "2"), ("MALLOC_ARENA_MAX", "2")])
        .env("HOME", folder.path(""))
        .output()
        .unwrap();
    let message = String::from_utf8_lossy(&output.stderr);
    assert_eq!((output.status.code(), message.lines().count()), (Some(1), 1), "{arguments:?}: {message}");
    assert!(words.iter().all(|word| message.contains(word)), "{words:?} are not all in: {message}");
}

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
fn a_kill_during_compaction_or_import_leaves_all_of_the_import_or_none() {
    let (folder, mut random) = (Folder::new(), Rng::with_seed(8));
    folder.board(&[Source::Demo { strokes: 6000 }]).close().unwrap();
    folder.write("more.jsonl", exported(&folder, "board.quad") + EVERY_KIND);
    // As a killed window leaves it, so that opening begins with a compaction.
    connect(&folder).execute_batch("INSERT INTO erased SELECT id, 0 FROM chunks").unwrap();
    let (untidy, before) = (folder.read("board.quad"), exported(&folder, "board.quad"));
    let (import, started) = (["import", "board.quad", "more.jsonl"], std::time::Instant::now());
    folder.run(&import);
    let (duration, after) = (started.elapsed(), exported(&folder, "board.quad"));
    assert!(after.len() > before.len());

    for kill in 0..rounds("QUADRILLE_KILLS", 10) {
        folder.write("board.quad", &untidy);
        let mut child = folder.command(&import).stderr(Stdio::null()).spawn().unwrap();
        std::thread::sleep(duration.mul_f64(random.f64()));
        // Every other kill is aimed at a transaction, which chance would seldom hit.
        while kill % 2 == 0
            && !folder.path("board.quad-journal").exists()
            && child.try_wait().unwrap().is_none()
        {
            std::thread::yield_now();
        }
        child.kill().unwrap();
        child.wait().unwrap();
        folder.run(&["check", "board.quad"]);
        let found = exported(&folder, "board.quad");
        assert!(found == before || found == after, "kill {kill}");
        let reopened = BoardFile::open(&folder.path("board.quad")).unwrap();
        assert_eq!(reopened.read_only_reason(), None, "kill {kill}");
    }
}

#[test]
fn closing_at_once_or_panicking_finishes_the_pending_writes() {
    let folder = Folder::new();
    let mut rig = Rig::open(folder.board(&[Source::File(SAMPLE_PDF.into())]));
    rig.drag(Button::Primary, &[(1.0, 1.0)]);
    rig.session.close().unwrap();
    assert_eq!(strokes_in(&folder, "board.quad"), 1);

    let mut rig = Rig::open(BoardFile::open(&folder.path("board.quad")).unwrap());
    let panics = AssertUnwindSafe(move || {
        rig.drag(Button::Primary, &[(9.0, 9.0)]);
        std::panic::resume_unwind(Box::new(()))
    });
    assert!(catch_unwind::<_, ()>(panics).is_err());
    assert_eq!(strokes_in(&folder, "board.quad"), 2);
}

#[test]
fn a_full_disk_is_reported_and_leaves_no_file_changed_or_cut_off() {
    let folder = altered("");
    let outputs = ["out.png", "out.svg", "out.pdf", "out.jsonl"];
    outputs.iter().for_each(|name| folder.write(name, "earlier"));
    let (names, limit) = (names_in(&folder), |bytes: usize| format!("ulimit -f {}; exec", bytes / 512));
    for room in [1024, FORMAT_1.len() / 2, FORMAT_1.len() + PAGE_BYTES] {
        for board in ["board.quad", "new.quad"] {
            refuses_under(&limit(room), &folder, &["import", board, SAMPLE_PDF], &[board, "disk"]);
        }
        folder.run(&["check", "board.quad"]);
        assert!(folder.read("board.quad") == FORMAT_1, "{room}");
    }
    for name in outputs {
        refuses_under(&limit(1024), &folder, &["export", "board.quad", name], &[name, "too large"]);
        assert_eq!(folder.read(name), b"earlier");
    }
    refuses_under(
        &limit(1024),
        &folder,
        &["check", "board.quad", "--repair", "new.quad"],
        &["new.quad", "disk"],
    );
    folder.run(&["import", "board.quad", SAMPLE_PDF]);
    assert_eq!(names_in(&folder), names);
}

#[test]
fn a_board_in_a_read_only_folder_is_read_and_never_changed() {
    let folder = altered("");
    let set_mode = |mode| std::fs::set_permissions(folder.path(""), Permissions::from_mode(mode)).unwrap();
    // Root heeds permissions only once it gives up the right not to.
    let is_root = folder.path("").metadata().unwrap().uid() == 0;
    let as_user =
        if is_root { "exec setpriv --bounding-set=-dac_override --inh-caps=-dac_override" } else { "exec" };
    set_mode(0o555);
    refuses_under(
        as_user,
        &folder,
        &["import", "board.quad", SAMPLE_PDF],
        &["board.quad", "folder cannot be written"],
    );
    refuses_under(as_user, &folder, &["import", "new.quad", SAMPLE_PDF], &["new.quad", "denied"]);
    refuses_under(as_user, &folder, &["export", "board.quad", "out.jsonl"], &["out.jsonl", "denied"]);
    set_mode(0o755);
    assert!(folder.read("board.quad") == FORMAT_1 && names_in(&folder).len() == 1);
}

#[test]
fn a_board_moved_while_open_stays_unsaved_until_it_is_back() {
    let folder = Folder::new();
    let mut rig = Rig::open(folder.board(&[Source::Demo { strokes: 10 }]));
    let before = folder.read("board.quad");
    std::fs::rename(folder.path("board.quad"), folder.path("moved.quad")).unwrap();
    assert!(!rig.drag(Button::Primary, &[(1.0, 1.0)]).session.flush());
    assert!(rig.wait(600_000).session.unsaved().unwrap().contains("moved"));
    assert!(folder.read("moved.quad") == before && !folder.path("board.quad").exists());

    std::fs::rename(folder.path("moved.quad"), folder.path("board.quad")).unwrap();
    assert!(rig.session.flush());
    assert_eq!((rig.wait(1).session.unsaved(), strokes_in(&folder, "board.quad")), (None, 11));
}

#[test]
fn a_copy_renamed_over_an_open_board_is_never_overwritten() {
    let folder = Folder::new();
    let mut rig = Rig::open(folder.board(&[Source::Demo { strokes: 10 }]));
    folder.write("synced", FORMAT_1);
    std::fs::rename(folder.path("synced"), folder.path("board.quad")).unwrap();
    assert!(!rig.drag(Button::Primary, &[(1.0, 1.0)]).session.flush());
    rig.session.save_as(folder.path("mine.quad")).unwrap();
    rig.session.close().unwrap();
    assert!(folder.read("board.quad") == FORMAT_1);
    assert_eq!(strokes_in(&folder, "mine.quad"), 11);
}

#[test]
fn two_pdfs_of_one_name_travel_with_the_board() {
    let (folder, elsewhere) = (Folder::new(), Folder::new());
    std::fs::create_dir(folder.path("other")).unwrap();
    std::fs::copy(SAMPLE_PDF, folder.path("slides.pdf")).unwrap();
    folder.write("old.quad", FORMAT_1);
    folder.run(&["export", "old.quad", "other/slides.pdf", "--page", "1"]);
    folder.run(&["import", "board.quad", "slides.pdf", "other/slides.pdf"]);
    elsewhere.write("Мои заметки.quad", folder.read("board.quad"));
    drop(folder);
    for (text, page) in [("Finding things", "page 1:"), ("Format one", "page 4:")] {
        assert!(elsewhere.run(&["search", "Мои заметки.quad", text]).contains(page), "{text}");
    }
}

#[test]
fn a_newer_board_is_not_checked_repaired_or_opened() {
    let folder = altered("PRAGMA user_version = 2");
    let before = folder.read("board.quad");
    folder.refuses(&["check", "board.quad", "--repair", "new.quad"], &["board.quad", "newer"]);
    assert!(BoardFile::open(&folder.path("board.quad")).is_err());
    assert!(folder.read("board.quad") == before && names_in(&folder).len() == 1);
}

#[test]
fn what_an_earlier_sitting_saved_is_gone_once_deleted_but_for_a_version_kept_elsewhere() {
    let (folder, picture) = (Folder::new(), plain_png(40, 30, [12, 34, 56]));
    folder.write("holiday.png", &picture);
    folder.write("text.jsonl", r#"{"type":"text","centre":[0,0],"text":"the combination"}"#);
    let files = ["holiday.png", "text.jsonl"].map(|name| Source::File(folder.path(name)));
    folder.board(&[&files[..], &[Source::Demo { strokes: 500 }]].concat()).close().unwrap();
    let start = |table| -> Vec<u8> {
        let query = format!("SELECT substr(data, 1, 48) FROM {table}");
        connect(&folder).query_row(&query, [], |row| row.get(0)).unwrap()
    };
    let secrets =
        [start("chunk_data"), start("caches"), picture, b"holiday".into(), b"the combination".into()];
    let held = || secrets.each_ref().map(|secret| memmem::find(&folder.read("board.quad"), secret).is_some());
    assert_eq!(held(), [true; 5]);

    let (before, mut rig) =
        (exported(&folder, "board.quad"), Rig::open(BoardFile::open(&folder.path("board.quad")).unwrap()));
    assert_eq!(rig.keys("ctrl+a delete").layer().item_count(), 0);
    rig.session.close().unwrap();
    assert_eq!(held(), [false; 5]);
    let restored = folder.drafts().versions()[0].restore(&folder.drafts()).unwrap();
    assert!(exported(&folder, restored.to_str().unwrap()) == before);
}

#[test]
fn only_the_latest_versions_are_kept() {
    let folder = Folder::new();
    folder.board(&[]).close().unwrap();
    for sitting in 1..=7 {
        let mut rig = Rig::open(BoardFile::open(&folder.path("board.quad")).unwrap());
        rig.stroke(&[(50.0 * f64::from(sitting), 100.0)]).stroke(&[(400.0, 400.0)]).keys("ctrl+z");
        rig.session.close().unwrap();
    }
    let drafts = folder.drafts();
    let restored = drafts.versions().into_iter().map(|version| version.restore(&drafts).unwrap());
    let counts: Vec<_> = restored.map(|draft| strokes_in(&folder, draft.to_str().unwrap())).collect();
    assert_eq!((counts, strokes_in(&folder, "board.quad")), (vec![8, 7, 6, 5, 4], 7));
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
        assert_eq!(exported(&folder, "repaired.quad"), EVERY_KIND, "{sql}");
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
    assert!(rig.session.notices[0].text.contains("read-only") && rig.layer().stroke_count() == 70);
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

/// A gzip and a zip of a few megabytes, each of which unpacks to 4.1 GB of spaces.
fn bombs() -> [Vec<u8>; 2] {
    const BLOCK_BYTES: usize = 16 << 20;
    const BLOCKS: usize = 245;
    let mut encoder = flate2::write::DeflateEncoder::new(Vec::new(), flate2::Compression::default());
    encoder.write_all(&vec![b' '; BLOCK_BYTES]).unwrap();
    encoder.flush().unwrap();
    // The limit is passed before the missing end and its checksum are reached.
    let deflated = encoder.get_ref().repeat(BLOCKS);

    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    let stored = zip::write::SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored);
    zip.start_file("content.xml", stored).unwrap();
    zip.write_all(&deflated).unwrap();
    let mut zip = zip.finish().unwrap().into_inner();
    // In both headers: the method becomes deflate, and the size the unpacked one.
    for method in [8, memmem::rfind(&zip, b"PK\x01\x02").unwrap() + 10] {
        zip[method] = 8;
        zip[method + 14..][..4].copy_from_slice(&((BLOCKS * BLOCK_BYTES) as u32).to_le_bytes());
    }
    [[&[0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 3], &deflated[..]].concat(), zip]
}

#[test]
fn what_passes_a_limit_is_refused_within_a_cap_on_memory_and_time() {
    let (folder, [gzip, zip]) = (altered(""), bombs());
    let mut vast_png = plain_png(1, 1, [0; 3]);
    vast_png[16..24].copy_from_slice(&[30_000u32.to_be_bytes(); 2].concat());
    let checksum = crc32fast::hash(&vast_png[12..29]);
    vast_png[29..33].copy_from_slice(&checksum.to_be_bytes());
    let long_pdf = format!(
        "%PDF-1.4\n1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj\n2 0 obj<</Type/Pages/Count 20001/Kids[{}]>>endobj\n\
         3 0 obj<</Type/Page/Parent 2 0 R/MediaBox[0 0 9 9]>>endobj\ntrailer<</Root 1 0 R>>\n%%EOF",
        "3 0 R ".repeat(20_001)
    );
    let nested = |open: &str, close: &str| open.repeat(200_000) + &close.repeat(200_000);
    let xournal = |pages: String| format!("<xournal>{pages}</xournal>").into_bytes();
    let brackets = nested("[", "]");
    let cases: [(&str, Vec<u8>, &str); 13] = [
        ("bomb.rnote", gzip, "4 GB"),
        ("bomb.xopp", zip, "4 GB"),
        ("vast.png", vast_png, "500 megapixels"),
        ("long.pdf", long_pdf.into(), "20,000"),
        ("long.xopp", xournal("<page width=\"9\" height=\"9\"/>".repeat(20_001)), "20,000"),
        ("long.jsonl", DOT.replace("[1,2]", &vec!["[1,2]"; 1_000_001].join(",")).into(), "1 million"),
        ("far.jsonl", DOT.replace("[1,2]", "[1000000001,2]").into(), "billion"),
        ("far.excalidraw", EXCALIDRAW.replacen("\"x\":10", "\"x\":2e9", 1).into(), "billion"),
        ("deep.xopp", xournal(nested("<layer>", "</layer>")), "nest"),
        ("deep.jsonl", format!("{{\"type\":\"text\",\"id\":{brackets}}}").into(), "limit"),
        ("deep.rnote", format!("{{\"data\":{{\"document\":{brackets}}}}}").into(), "limit"),
        ("deep.excalidraw", format!("{{\"elements\":{brackets}}}").into(), "Excalidraw"),
        (
            "deep.svg",
            format!("<svg xmlns=\"http://www.w3.org/2000/svg\">{}</svg>", nested("<g>", "</g>")).into(),
            "",
        ),
    ];
    for (name, contents, cause) in cases {
        folder.write(name, contents);
        refuses_under(CAPPED, &folder, &["import", "board.quad", name], &[name, cause]);
    }
    // Sparse, so they take no room.
    for (name, cause) in [("huge.pdf", "2 GB"), ("huge.png", "2 GB"), ("huge.jsonl", "128 MB")] {
        File::create(folder.path(name)).unwrap().set_len(2_000_000_001).unwrap();
        refuses_under(CAPPED, &folder, &["import", "board.quad", name], &[name, cause]);
    }
    let vast_export = ["export", "board.quad", "out.png", "--view", "0,0,1", "--size", "30000x30000"];
    refuses_under(CAPPED, &folder, &vast_export, &["500 megapixels"]);
    assert!(folder.read("board.quad") == FORMAT_1);
}

#[test]
fn a_board_whose_lengths_lie_is_refused_within_the_cap() {
    let folder = altered(
        "WITH RECURSIVE ids(id) AS (SELECT 1 UNION ALL SELECT id + 1 FROM ids WHERE id < 48829)
         INSERT INTO chunks SELECT id, 1, 1024, 0, 0, 9, 9, 0, 0, NULL, 0, 0 FROM ids",
    );
    folder.write("dot.jsonl", DOT);
    refuses_under(CAPPED, &folder, &["import", "board.quad", "dot.jsonl"], &["50 million"]);
    refuses_under(CAPPED, &folder, &["export", "board.quad", "out.jsonl"], &["board.quad"]);

    let folder = altered("");
    let countless_strokes = sealed(vec![0xff, 0xff, 0xff, 0xff, 0xff, 0x7f]);
    connect(&folder).execute("UPDATE chunk_data SET data = ?", [countless_strokes]).unwrap();
    refuses_under(CAPPED, &folder, &["export", "board.quad", "out.jsonl"], &["board.quad", "damaged"]);

    let endless = "DROP TABLE erased; CREATE VIEW erased AS
        WITH RECURSIVE rows(chunk, stroke) AS (SELECT 1, 1 UNION ALL SELECT * FROM rows) SELECT * FROM rows";
    refuses_under(CAPPED, &altered(endless), &["info", "board.quad"], &["board.quad"]);
}

const XOURNAL: &str = r##"<xournal><page width="595" height="842"><background type="solid" color="white" style="graph" config="r1=14"/>
<layer><stroke tool="pen" color="#102030ff" width="2 1.5 0.5" style="dash" fill="128">10 20 30 40 50 20</stroke>
<stroke tool="highlighter" color="yellow" width="9">10 60 90 60</stroke>
<text font="Sans Bold" size="12" x="20" y="90" color="red">Tea &amp; cake</text></layer></page></xournal>"##;
const RNOTE: &str = r#"{"data":{"engine_snapshot":{"document":{"background":{"pattern":"grid","pattern_size":[32,32]}},"stroke_components":[
{"value":{"brushstroke":{"style":{"smooth":{"stroke_width":2,"pressure_curve":"sqrt","stroke_color":{"r":0,"g":0,"b":0,"a":1}}},
"path":{"start":{"pos":[10,20],"pressure":0.5},"segments":[{"cubbezto":{"cp1":[20,0],"cp2":[40,60],"end":{"pos":[60,20],"pressure":1}}}]}}}},
{"value":{"shapestroke":{"style":{"smooth":{"stroke_width":2,"line_style":"dotted","stroke_color":{"a":1}}},"shape":{"ellipse":{"radii":[30,20],"affine":[1,0,0,1,90,90]}}}}},
{"value":{"textstroke":{"text":"Tea","affine":[1,0,0,1,9,9],"text_style":{"font_size":16,"max_width":90,"color":{"a":1}}}}}],
"chrono_components":[{"value":{"t":1,"layer":{"user_layer":0}}}]}}}"#;
const EXCALIDRAW: &str = r##"{"elements":[
{"id":"a","type":"rectangle","x":10,"y":20,"width":90,"height":60,"angle":0.5,"strokeColor":"#123","strokeWidth":2,"strokeStyle":"dashed","opacity":80,"roundness":{"type":3}},
{"id":"b","type":"text","x":20,"y":30,"width":40,"height":20,"text":"Tea","fontSize":16,"containerId":"a"},
{"id":"c","type":"arrow","x":110,"y":50,"points":[[0,0],[40,9],[80,0]],"roundness":{"type":2},"startBinding":{"elementId":"a"}},
{"id":"d","type":"freedraw","x":5,"y":99,"strokeWidth":1,"points":[[0,0],[9,9],[20,0]],"pressures":[0.2,0.9,0.4],"groupIds":["g"]}]}"##;

fn sealed(mut bytes: Vec<u8>) -> Vec<u8> {
    bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
    bytes
}

fn scramble(bytes: &mut Vec<u8>, random: &mut Rng) {
    let start = random.usize(..bytes.len());
    let stretch = start..bytes.len().min(start + random.usize(1..12));
    match random.u8(..6) {
        0 => drop(bytes.drain(stretch)),
        1 => drop(bytes.splice(start..start, bytes[stretch].to_vec())),
        2 => bytes[stretch].fill(0xff),
        _ => bytes[start] = random.u8(..),
    }
}

/// Mostly swaps numbers, since text that no longer parses reaches little of our own code.
fn mutated(text: &str, random: &mut Rng) -> Vec<u8> {
    const NUMBERS: &str = "0 -1 1e-320 1e-7 999999999 -1e9 4294967296 1e39 1e308 -1e308 1e999 NaN inf null";
    let (mut bytes, numbers) = (text.as_bytes().to_vec(), NUMBERS.split(' ').collect::<Vec<_>>());
    for _ in 0..random.u8(1..3) {
        let starts =
            (1..bytes.len()).filter(|&at| bytes[at].is_ascii_digit() && b" :,[\"".contains(&bytes[at - 1]));
        let start = random.choice(starts.collect::<Vec<_>>()).unwrap();
        let length = bytes[start..].iter().take_while(|byte| b"0123456789.e-".contains(byte)).count();
        bytes.splice(start..start + length, random.choice(&numbers).unwrap().bytes());
    }
    if random.u8(..4) == 0 {
        scramble(&mut bytes, random);
    }
    bytes
}

fn check_finite_and_paint(layer: &DocumentLayer, assets: &Assets) {
    for (_, item) in layer.items() {
        let bounds = item.exact_bounds();
        assert!(bounds.min.is_finite() && bounds.max.is_finite());
        for strokes in item.strokes().and_then(|(chunk, _)| chunk.strokes().ok()).iter() {
            let mut samples = strokes.iter().flat_map(|stroke| stroke.samples());
            assert!(samples.all(|sample| sample.position.is_finite() && sample.pressure.is_finite()));
        }
    }
    let view = View::of_area(WorldRect::from_size((640.0, 560.0).into()), 0.3);
    paint_directly(layer, &view, Default::default(), assets);
}

#[test]
fn no_mutated_file_panics_or_brings_in_a_number_that_is_not_finite() {
    let (folder, assets) = (Folder::new(), assets());
    let help = Help { assets: &assets, ask: &|_, _| anyhow::bail!("no password is needed"), progress: &() };
    let file = folder.board(&[]);
    // Without PDFs, which others parse, and without most of the strokes, which are alike.
    let is_wanted = |line: &&str| !["page_size", "page.pdf", ",0.3]]"].iter().any(|word| line.contains(word));
    let lines = EVERY_KIND.lines().filter(is_wanted).collect::<Vec<_>>().join("\n");
    let mut panicked = Vec::new();
    for (name, text) in
        [("in.jsonl", &*lines), ("in.xopp", XOURNAL), ("in.rnote", RNOTE), ("in.excalidraw", EXCALIDRAW)]
    {
        let import = |bytes: &[u8]| {
            folder.write(name, bytes);
            let import = Import::new(&mut DocumentLayer::new(Vec::new()), file.stager().unwrap());
            let imported = import.run(&[Source::File(folder.path(name))], help);
            imported.map(|imported| check_finite_and_paint(&DocumentLayer::new(imported.items), &assets))
        };
        import(text.as_bytes()).unwrap();
        for seed in 0..rounds("QUADRILLE_MUTATIONS", 400) {
            let bytes = mutated(text, &mut Rng::with_seed(seed));
            if catch_unwind(AssertUnwindSafe(|| import(&bytes))).is_err() {
                eprintln!("{name}, seed {seed}:\n{}", String::from_utf8_lossy(&bytes));
                panicked.push((name, seed));
            }
        }
    }
    assert_eq!(panicked, []);
}

#[test]
fn no_mutated_chunk_panics_even_with_a_right_checksum() {
    let (folder, assets) = (altered("DELETE FROM objects; DELETE FROM chunks WHERE count = 1"), assets());
    let (path, connection) = (folder.path("board.quad"), connect(&folder));
    let query = "SELECT id, data FROM chunk_data JOIN chunks USING (id)";
    let (id, data): (i64, Vec<u8>) = connection.query_row(query, [], |row| row.try_into()).unwrap();
    let panics = |&seed: &u64| {
        let mut bytes = data[..data.len() - 4].to_vec();
        scramble(&mut bytes, &mut Rng::with_seed(seed));
        connection.execute("UPDATE chunk_data SET data = ? WHERE id = ?", (sealed(bytes), id)).unwrap();
        let read = || {
            check_finite_and_paint(&BoardFile::read(&path).unwrap().load().unwrap(), &assets);
            Check::of(&path).unwrap().save_survivors(&folder.path("repaired.quad")).unwrap();
        };
        catch_unwind(AssertUnwindSafe(read)).is_err()
    };
    assert_eq!((0..rounds("QUADRILLE_MUTATIONS", 400)).filter(panics).collect::<Vec<_>>(), [0u64; 0]);
}
