//! Searching many boards, and what the index keeps.
#![cfg(target_os = "linux")]

use quadrille::session::Question;
use quadrille::store::BoardFile;
use serde_json::{Value, json};

use crate::formats::{lines_of, warnings_of};
use crate::pdf_export::tool;
use crate::reading::{SLIDES, show_page, slides};
use crate::rig::{Folder, Rig};

/// Makes `term/geology.quad`, of slides, and `term/week/ideas.quad`, of one typed note.
fn term() -> Folder {
    let folder = Folder::new();
    std::fs::create_dir_all(folder.path("term/week")).unwrap();
    folder.write("slides.pdf", slides(&SLIDES));
    folder.write(
        "in.jsonl",
        lines_of(&[json!({"type": "text", "text": "Is basalt porous?", "centre": [0, 0]})]),
    );
    folder.run(&["import", "term/geology.quad", "slides.pdf"]);
    folder.run(&["import", "term/week/ideas.quad", "in.jsonl"]);
    folder
}

fn hits(folder: &Folder, arguments: &[&str]) -> Vec<Value> {
    let output = folder.run(&[&["search", "--json"], arguments].concat());
    output.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn is_indexed(folder: &Folder, word: &str) -> bool {
    memchr::memmem::find(&folder.read(".local/share/quadrille/library/index.sqlite"), word.as_bytes())
        .is_some()
}

#[test]
fn a_folder_is_searched_as_each_of_its_boards_would_be() {
    let folder = term();
    for _ in 0..2 {
        let found = hits(&folder, &["term", "BASALT"]);
        let places =
            Vec::from_iter(found.iter().map(|hit| json!([hit["board"], hit["document"], hit["page"]])));
        assert_eq!(
            places,
            [json!(["term/geology.quad", "slides.pdf", 3]), json!(["term/week/ideas.quad", null, null])]
        );
        let alone = &hits(&folder, &["term/geology.quad", "BASALT"])[0];
        let edge = |hit: &Value, side: usize| hit["rect"][side].as_f64().unwrap();
        assert!(
            alone["text"] == found[0]["text"]
                && (0..4).all(|side| (edge(alone, side) - edge(&found[0], side)).abs() < 0.5)
        );
    }
    assert_eq!(hits(&folder, &["term", "basalt", "--notes"]).len(), 1);
    folder.write("term/broken.quad", "not a board");
    folder.write(".local/share/quadrille/library/index.sqlite", "not an index");
    assert!(warnings_of(&folder, &["search", "term", "basalt"], "").contains("broken.quad"));
    assert_eq!(hits(&folder, &["term", "basalt"]).len(), 2);
}

#[test]
fn the_index_keeps_nothing_deleted_or_protected() {
    let folder = term();
    folder.write("open.pdf", slides(&["Confidential tectonics"]));
    tool(&folder, "qpdf --encrypt pw owner 256 -- open.pdf locked.pdf");
    warnings_of(&folder, &["import", "term/exam.quad", "locked.pdf"], "pw");
    assert!(warnings_of(&folder, &["search", "term", "tectonics"], "pw").contains("locked.pdf"));
    assert!(
        is_indexed(&folder, "glaciers") && is_indexed(&folder, "porous") && !is_indexed(&folder, "tectonics")
    );

    let mut rig = Rig::open(BoardFile::open(&folder.path("term/geology.quad")).unwrap());
    show_page(&mut rig, 1);
    std::fs::remove_file(folder.path("term/week/ideas.quad")).unwrap();
    rig.keys("Shift+P Delete");
    rig.session.close().unwrap();
    assert!(!is_indexed(&folder, "glaciers") && !is_indexed(&folder, "porous"));
    assert_eq!(hits(&folder, &["term", "basalt"])[0]["page"], 2);
}

#[test]
fn the_home_screen_lists_boards_with_thumbnails_and_searches_them() {
    let folder = term();
    let open = |name| Rig::open(BoardFile::open(&folder.path(name)).unwrap());
    for name in ["term/geology.quad", "term/week/ideas.quad"] {
        folder.drafts().remember(&folder.path(name));
    }
    let mut rig = open("term/geology.quad");
    rig.session.open_library();
    rig.session.library.ask(Question { words: "basalt".into(), only_notes: false });
    rig.settle();
    let library = &rig.session.library;
    assert_eq!((library.boards.len(), library.hits.len()), (2, 2));
    assert!(
        library.thumbnails.values().all(|png| image::load_from_memory(png)
            .unwrap()
            .into_luma8()
            .iter()
            .any(|&grey| grey < 100))
    );
    let mut names = Vec::from_iter(library.boards.iter().filter_map(|entry| entry.summary.likely_name()));
    names.sort();
    assert_eq!(names, ["Is basalt porous?", "slides"]);
}
