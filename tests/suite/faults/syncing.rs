//! Boards that are copied, replaced and renamed, as sync clients and people do.

use std::process::Stdio;

use quadrille::editor::Button;
use quadrille::formats::Source;
use quadrille::session::Job;
use quadrille::store::BoardFile;

use super::{DOT, altered, connect, exported, names_in, strokes_in};
use crate::pdf_export::pdf;
use crate::rig::{Folder, Rig, SAMPLE_PDF, wait_for};

/// Leaves `board.quad` in the middle of a commit, with its journal. The program is killed at its
/// `write`th write to the board itself.
fn kill_in_commit(folder: &Folder, write: u32) {
    let (board, kill) = (folder.path("board.quad"), format!("inject=pwrite64:signal=KILL:when={write}"));
    let tracer = ["strace", "-f", "-o", "/dev/null", "-P", board.to_str().unwrap(), "-e", &kill];
    let status =
        folder.command_under(&tracer, &["import", "board.quad", "many.jsonl"]).stderr(Stdio::null()).status();
    assert!(!status.unwrap().success() && folder.path("board.quad-journal").exists());
}

#[test]
fn a_journal_is_rolled_back_into_its_own_board_and_into_no_other() {
    let folder = altered("");
    folder.write("dot.jsonl", DOT);
    folder.write("many.jsonl", format!("{DOT}\n").repeat(3000));
    let (original, before) = (folder.read("board.quad"), exported(&folder, "board.quad"));
    folder.write("newer.quad", &original);
    folder.run(&["import", "newer.quad", "dot.jsonl"]);
    let newer = folder.read("newer.quad");
    for backup in ["a.quad", "backup.quad", "z.quad"] {
        folder.write(backup, &original);
    }
    for write in [1, 2, 4, 6, 8, 10] {
        for is_renamed in [true, false] {
            folder.write("board.quad", &original);
            kill_in_commit(&folder, write);
            let [torn, journal] = ["board.quad", "board.quad-journal"].map(|name| folder.read(name));
            if is_renamed {
                std::fs::rename(folder.path("board.quad"), folder.path("conflict.quad")).unwrap();
            }
            folder.write("board.quad", &newer);
            folder.run(&["info", "board.quad"]);
            assert!(
                folder.read("board.quad") == newer && !folder.path("board.quad-journal").exists(),
                "{write}"
            );

            // The killed board is whole wherever it turns up with its journal.
            if !is_renamed {
                folder.write("conflict.quad", torn);
                folder.write("conflict.quad-journal", journal);
            }
            folder.run(&["check", "conflict.quad"]);
            assert!(exported(&folder, "conflict.quad") == before, "{write}");
            std::fs::remove_file(folder.path("conflict.quad")).unwrap();
        }
    }
}

#[test]
fn a_journal_that_arrives_beside_an_open_board_is_not_applied() {
    let other = altered("");
    let connection = connect(&other);
    connection.execute_batch("BEGIN; DELETE FROM objects; DELETE FROM chunks").unwrap();
    connection.cache_flush().unwrap();

    let folder = Folder::new();
    let mut rig = Rig::open(folder.board(&[Source::Demo { strokes: 900 }]));
    folder.write("board.quad-journal", other.read("board.quad-journal"));
    assert!(rig.stroke(&[(9.0, 9.0)]).session.flush());
    rig.session.close().unwrap();
    assert!(folder.run(&["check", "board.quad"]).contains("sound, with 901 items"));
}

#[test]
fn both_versions_survive_when_an_open_board_is_replaced() {
    for (is_renamed, draws_first, saves) in (0..8).map(|case| (case & 1 > 0, case & 2 > 0, case & 4 > 0)) {
        let (folder, theirs) = (Folder::new(), Folder::new());
        theirs.board(&[Source::Demo { strokes: 7 }]).close().unwrap();
        let mut rig =
            Rig::open(folder.board(&[Source::Demo { strokes: 5000 }, Source::File(SAMPLE_PDF.into())]));
        // Far away, so that nothing of the board is in memory.
        rig.look_at((1e7, 0.0), 1.0).settle();
        rig.wait(1);
        if draws_first {
            rig.stroke(&[(9.0, 9.0)]);
        }
        assert!(rig.session.flush());
        if is_renamed {
            std::fs::remove_file(folder.path("board.quad")).unwrap();
        }
        folder.write("board.quad", theirs.read("board.quad"));
        if !draws_first {
            rig.drag(Button::Primary, &[(9.0, 9.0)]);
        }

        let mine = if saves {
            rig.session.save_as(folder.path("board.quad")).unwrap();
            rig.session.close().unwrap();
            folder.path("board (my version).quad")
        } else {
            assert!(!rig.session.may_leave() && rig.session.may_leave() && rig.session.close().is_err());
            folder.drafts().last_board().unwrap()
        };
        assert!(folder.read("board.quad") == theirs.read("board.quad"));
        assert!(folder.run(&["check", mine.to_str().unwrap()]).contains("sound, with 5004 items"));
    }
}

#[test]
fn a_board_that_is_replaced_unedited_or_saved_over_is_kept_as_a_version() {
    let (folder, theirs) = (Folder::new(), Folder::new());
    theirs.board(&[Source::Demo { strokes: 7 }]).close().unwrap();
    let latest = || {
        let restored = folder.drafts().versions()[0].restore(&folder.drafts()).unwrap();
        strokes_in(&folder, restored.to_str().unwrap())
    };
    let mut rig = Rig::open(folder.board(&[Source::Demo { strokes: 50 }]));
    folder.write("synced", theirs.read("board.quad"));
    std::fs::rename(folder.path("synced"), folder.path("board.quad")).unwrap();
    assert!(rig.session.may_leave());
    rig.session.close().unwrap();
    assert_eq!((latest(), strokes_in(&folder, "board.quad")), (50, 7));

    let mut rig = Rig::open(BoardFile::create(&folder.path("new.quad")).unwrap());
    rig.stroke(&[(9.0, 9.0)]).session.save_as(folder.path("board.quad")).unwrap();
    rig.session.close().unwrap();
    assert_eq!((latest(), strokes_in(&folder, "board.quad")), (7, 1));
}

#[test]
fn work_goes_on_when_the_very_same_board_is_put_back() {
    let folder = Folder::new();
    let mut rig = Rig::open(folder.board(&[]));
    assert!(rig.stroke(&[(9.0, 9.0)]).session.flush());
    folder.write("synced", folder.read("board.quad"));
    std::fs::rename(folder.path("synced"), folder.path("board.quad")).unwrap();
    assert!(rig.stroke(&[(99.0, 9.0)]).session.flush());
    assert_eq!(strokes_in(&folder, "board.quad"), 2);
}

#[test]
fn each_copy_of_a_board_has_its_own_versions() {
    let folder = altered("");
    for copy in (1..=6).map(|number| format!("{number}.quad")) {
        folder.write(&copy, folder.read("board.quad"));
        folder.run(&["replace", &copy, SAMPLE_PDF]);
    }
    (0..6).for_each(|_| _ = folder.run(&["replace", "6.quad", SAMPLE_PDF]));
    let names: String = folder
        .drafts()
        .versions()
        .into_iter()
        .map(|version| version.name)
        .filter(|name| !name.contains("format 1"))
        .collect();
    assert_eq!(names, "6666654321");
}

#[test]
fn a_pdf_leads_back_to_its_notes() {
    let (folder, version) = (Folder::new(), |words: &str| {
        pdf("", &[("/MediaBox[0 0 300 300]", &format!("BT/F 9 Tf 9 9 Td({words})Tj ET"))], &[])
    });
    std::fs::create_dir(folder.path("notes")).unwrap();
    let drafts = folder.drafts();
    let notes_on =
        |name: &str| drafts.notes_on(&folder.path(name)).map(|notes| (notes.board, notes.is_outdated));
    folder.write("a.pdf", version("First"));
    let mut rig = Rig::open(BoardFile::create_draft(&drafts).unwrap());
    let draft = rig.import(folder.path("a.pdf")).session.path().to_owned();
    assert!(rig.session.flush() && notes_on("a.pdf").is_none());

    assert!(rig.keys("P").stroke(&[(400.0, 300.0)]).session.flush());
    folder.write("renamed.pdf", version("First"));
    assert_eq!(notes_on("renamed.pdf"), Some((draft, false)));
    rig.session.save_as(folder.path("notes/named.quad")).unwrap();
    assert!(rig.session.flush());
    assert_eq!(notes_on("renamed.pdf"), Some((folder.path("notes/named.quad"), false)));

    folder.write("a.pdf", version("First, recompiled"));
    assert_eq!(notes_on("a.pdf"), Some((folder.path("notes/named.quad"), true)));
    rig.session.carry_over("a.pdf", folder.path("a.pdf"));
    assert!(rig.finish().session.flush());
    assert!(folder.run(&["search", "notes/named.quad", "recompiled"]).contains("page 1"));
    let export = quadrille::formats::Export::of(rig.layer().snapshot(), Default::default());
    rig.session.start(Job::Export(export, folder.path("a.pdf")));
    rig.finish();
    rig.session.close().unwrap();
    std::fs::rename(folder.path("notes/named.quad"), folder.path("notes/moved.quad")).unwrap();
    drafts.remember(&folder.path("notes/moved.quad"));
    assert_eq!(notes_on("a.pdf"), Some((folder.path("notes/moved.quad"), false)));

    // A board that a script made lies beside its PDF.
    folder.write("b.pdf", version("Second"));
    folder.write("dot.jsonl", DOT);
    assert_eq!(notes_on("b.pdf"), None);
    folder.run(&["import", "scripted.quad", "b.pdf", "dot.jsonl"]);
    assert_eq!(notes_on("b.pdf"), Some((folder.path("scripted.quad"), false)));

    // A PDF that is renamed, opened and then recompiled is known by its new name.
    std::fs::rename(folder.path("b.pdf"), folder.path("c.pdf")).unwrap();
    assert_eq!(notes_on("c.pdf"), Some((folder.path("scripted.quad"), false)));
    folder.write("c.pdf", version("Second, recompiled"));
    assert_eq!(notes_on("c.pdf"), Some((folder.path("scripted.quad"), true)));

    // Boards with some of the pages: one in another folder, and one that came from another machine.
    folder.write("d.pdf", std::fs::read(SAMPLE_PDF).unwrap());
    folder.run(&["import", "notes/part.quad", "d.pdf", "dot.jsonl", "--pages", "2"]);
    assert_eq!(notes_on("d.pdf"), Some((folder.path("notes/part.quad"), false)));
    std::fs::remove_file(drafts.beside("sources.json")).unwrap();
    std::fs::rename(folder.path("notes/part.quad"), folder.path("part.quad")).unwrap();
    assert_eq!(notes_on("d.pdf"), Some((folder.path("part.quad"), false)));
}

#[test]
fn an_export_does_not_replace_a_source_that_has_grown() {
    let (folder, page) = (Folder::new(), ("/MediaBox[0 0 300 300]", ""));
    folder.write("paper.pdf", pdf("", &[page], &[]));
    folder.write("dot.jsonl", DOT);
    folder.run(&["import", "board.quad", "paper.pdf", "dot.jsonl"]);
    (0..2).for_each(|_| _ = folder.run(&["export", "board.quad", "paper.pdf"]));
    folder.write("paper.pdf", pdf("", &[page; 2], &[]));
    folder.refuses(&["export", "board.quad", "paper.pdf"], &["would lose"]);
}

#[test]
fn links_are_followed_and_nothing_is_left_behind() {
    let folder = Folder::new();
    folder.board(&[Source::Demo { strokes: 60_000 }]).close().unwrap();
    let (names, long) = (names_in(&folder), "a".repeat(245) + ".quad");
    folder.refuses(&["import", &long, SAMPLE_PDF], &["name is too long", "247"]);
    let mut export = folder.command(&["export", "board.quad", "out.svg"]).spawn().unwrap();
    let handles = format!("/proc/{}/fd", export.id());
    wait_for("the export is being written", || {
        let mut open = std::fs::read_dir(&handles)
            .unwrap()
            .flatten()
            .filter_map(|handle| handle.path().read_link().ok());
        open.any(|path| path.starts_with(folder.path("")) && !path.ends_with("board.quad"))
    });
    export.kill().unwrap();
    export.wait().unwrap();
    assert_eq!(names_in(&folder), names);

    std::os::unix::fs::symlink("real.quad", folder.path("link.quad")).unwrap();
    let mut rig = Rig::open(BoardFile::create(&folder.path("small.quad")).unwrap());
    rig.stroke(&[(9.0, 9.0)]).session.save_as(folder.path("link.quad")).unwrap();
    rig.session.close().unwrap();
    assert!(folder.path("link.quad").is_symlink() && strokes_in(&folder, "real.quad") == 1);
}

#[test]
fn damaged_settings_are_reported_and_never_overwritten() {
    let folder = altered("UPDATE settings SET record = substr(record, 1, 20)");
    let before = folder.read("board.quad");
    folder.refuses(&["export", "board.quad", "out.jsonl"], &["settings are damaged", "--repair"]);
    folder.refuses(&["import", "board.quad", SAMPLE_PDF], &["settings are damaged"]);
    let mut rig = Rig::open(BoardFile::open(&folder.path("board.quad")).unwrap());
    assert!(rig.keys("Ctrl+Shift+B").session.notices.shown[0].text.contains("settings are damaged"));
    rig.session.close().unwrap();
    assert!(folder.read("board.quad") == before);
}

#[test]
fn imported_pages_never_lie_on_the_boards_own() {
    let folder = altered("");
    folder.write("same.jsonl", exported(&folder, "board.quad"));
    folder.write("dot.jsonl", DOT);
    let (before, strokes) =
        (crate::pdf::page_rects(&folder, "board.quad"), strokes_in(&folder, "board.quad"));
    let warnings =
        crate::formats::warnings_of(&folder, &["import", "board.quad", "dot.jsonl", "same.jsonl"], "");
    assert!(warnings.contains("same.jsonl: its pages would lie on the board's own"), "{warnings}");
    let after = crate::pdf::page_rects(&folder, "board.quad");
    assert_eq!((&after[..before.len()], strokes_in(&folder, "board.quad")), (&before[..], 2 * strokes + 1));
    let by = after[before.len()].min - before[0].min;
    assert!(warnings.contains(&format!("({}, {})", by.x, by.y)));
    assert!(after[before.len()..].iter().all(|new| before.iter().all(|old| !old.intersects(new))));
    assert!(exported(&folder, "board.quad").contains("[[1.0,2.0,1.0]]"));
}
