//! Kills, full disks, and files that change under the program.

use std::fs::Permissions;
use std::os::unix::fs::PermissionsExt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::process::Stdio;

use fastrand::Rng;
use memchr::memmem;
use quadrille::editor::Button;
use quadrille::formats::Source;
use quadrille::store::BoardFile;

use super::{PAGE_BYTES, altered, connect, exported, names_in, refuses_under, rounds, strokes_in};
use crate::rig::{Folder, Rig, SAMPLE_PDF, plain_png};
use crate::store::{EVERY_KIND, FORMAT_1};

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
    let as_user = &format!("exec {}", crate::rig::as_a_user().join(" "));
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
    let folder = altered("PRAGMA user_version = 3");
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
fn versions_of_all_boards_stay_within_two_gigabytes() {
    let (folder, versions) = (altered(""), ".local/share/quadrille/versions");
    std::fs::create_dir_all(folder.path(versions)).unwrap();
    for board in 1..=6 {
        // Sparse, so they take no room.
        let file =
            std::fs::File::create(folder.path(&format!("{versions}/{board} {board} other.quad"))).unwrap();
        file.set_len(450_000_000).unwrap();
    }
    folder.run(&["replace", "board.quad", SAMPLE_PDF]);
    let mut kept = folder.drafts().versions();
    assert_eq!(kept.remove(1).name, "board (format 1)");
    assert_eq!(kept[0].name, "board");
    assert_eq!(kept[1..].iter().map(|version| version.board).collect::<Vec<_>>(), [6, 5, 4, 3]);
}

#[test]
fn the_journal_of_a_killed_board_is_not_rolled_into_a_new_one_of_its_name() {
    let folder = altered("");
    let connection = connect(&folder);
    connection.execute_batch("BEGIN; DELETE FROM objects; DELETE FROM chunks").unwrap();
    connection.cache_flush().unwrap();
    let journal = folder.read("board.quad-journal");
    drop(connection);

    folder.write("new.quad-journal", &journal);
    folder.run(&["import", "new.quad", SAMPLE_PDF]);
    folder.write("copy.quad-journal", &journal);
    let mut rig = Rig::open(BoardFile::open(&folder.path("new.quad")).unwrap());
    rig.session.save_as(folder.path("copy.quad")).unwrap();
    rig.session.close().unwrap();
    for board in ["new.quad", "copy.quad"] {
        assert!(folder.run(&["check", board]).contains("sound, with 3 items"), "{board}");
    }
}

#[test]
fn no_part_of_deleted_ink_or_pdfs_stays_between_what_is_kept() {
    let folder = Folder::new();
    let sources = [Source::File(SAMPLE_PDF.into()), Source::Demo { strokes: 12_000 }];
    folder.board(&sources).close().unwrap();
    let connection = connect(&folder);
    connection.execute_batch("UPDATE chunks SET listed = id % 2; DELETE FROM objects").unwrap();
    let joined = |query: &str| -> Vec<u8> {
        let mut statement = connection.prepare(query).unwrap();
        statement.query_map([], |row| row.get::<_, Vec<u8>>(0)).unwrap().flatten().flatten().collect()
    };
    let kept = joined("SELECT data FROM chunk_data WHERE id % 2 = 1");
    let deleted = joined("SELECT data FROM chunk_data WHERE id % 2 = 0 UNION ALL SELECT data FROM pieces");
    // Generated letters repeat, and a PDF has runs of zeroes.
    let is_telling =
        |sample: &&[u8; 64]| !sample.ends_with(&[0; 8]) && memmem::find(&kept, *sample).is_none();
    let samples: Vec<_> = deleted.as_chunks::<64>().0.iter().step_by(16).filter(is_telling).collect();
    let traces = || {
        let file = folder.read("board.quad");
        samples.iter().filter(|sample| memmem::find(&file, **sample).is_some()).count()
    };
    assert!(traces() > 300);
    BoardFile::open(&folder.path("board.quad")).unwrap().close().unwrap();
    assert_eq!(traces(), 0);
}
