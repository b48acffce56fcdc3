//! Finding words in handwriting, scans and pictures.

mod corpus;
mod models;

use std::path::PathBuf;

use quadrille::board::Transaction;
use quadrille::editor::{Command, PageCommand};
use quadrille::store::BoardFile;
use serde_json::{Value, json};

use crate::formats::{lines_of, warnings_of};
use crate::pdf_export::tool;
use crate::reading::{drag_on, show_page, slides};
use crate::rig::{Folder, Rig, wait_for};

/// `scripts/setup --tests` puts them there.
fn test_models() -> PathBuf {
    let home = || PathBuf::from(std::env::var_os("HOME").unwrap()).join(".cache");
    std::env::var_os("XDG_CACHE_HOME").map_or_else(home, PathBuf::from).join("quadrille-build/test-models")
}

fn with_models() -> Folder {
    let folder = Folder::new();
    quadrille::recognition::choose_folder(&folder.drafts(), &test_models()).unwrap();
    folder
}

/// Returns the strokes of capitals that are `size` high. Each pair of digits is a point on a grid of 4 by 6.
fn written(words: &str, (left, top): (f64, f64), size: f64) -> Vec<Vec<(f64, f64)>> {
    let shape = |letter| match letter {
        'A' => "062046 1434",
        'C' => "4130100105163645",
        'E' => "40000646 0333",
        'I' => "2026 1030 1636",
        'L' => "000646",
        'M' => "0600234046",
        'N' => "06004640",
        'R' => "06003041423303 2346",
        'S' => "413010010213334445361605",
        'T' => "0040 2026",
        'V' => "002640",
        'Y' => "002340 2326",
        _ => "",
    };
    let strokes_of = |(place, letter): (usize, char)| {
        shape(letter).split_whitespace().map(move |digits| {
            let at = |digit: u8| f64::from(digit - b'0') * size / 6.0;
            let point = |&[x, y]: &[u8; 2]| (left + 0.9 * size * place as f64 + at(x), top + at(y));
            digits.as_bytes().as_chunks().0.iter().map(point).collect()
        })
    };
    words.chars().enumerate().flat_map(strokes_of).collect()
}

fn import_writing(folder: &Folder, lines: &[(&str, (f64, f64), f64)]) {
    let strokes = lines.iter().flat_map(|&(words, at, size)| {
        let stroke =
            move |points| json!({"type": "stroke", "points": points, "width": size / 12.0, "color": "#000"});
        written(words, at, size).into_iter().map(stroke)
    });
    folder.write("in.jsonl", lines_of(&Vec::from_iter(strokes)));
    folder.run(&["import", "board.quad", "in.jsonl"]);
}

fn search(folder: &Folder, path: &str, words: &str) -> Vec<Value> {
    let output = folder.run(&["search", path, words, "--json"]);
    output.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// Returns its left, top, right and bottom.
fn rect(hit: &Value) -> [f64; 4] {
    let [x, y, width, height]: [f64; 4] = serde_json::from_value(hit["rect"].clone()).unwrap();
    [x, y, x + width, y + height]
}

fn has_text(folder: &Folder, file: &str, text: &str) -> bool {
    memchr::memmem::find(&folder.read(file), text.as_bytes()).is_some()
}

fn read_in_background(rig: &mut Rig) -> &mut Rig {
    rig.settle();
    wait_for("all is recognised", || !rig.wait(100).session.recognition.is_busy());
    rig
}

fn open(folder: &Folder) -> Rig {
    Rig::open(BoardFile::open(&folder.path("board.quad")).unwrap())
}

/// Makes `scan.pdf`, whose pages are only pictures.
fn scan(folder: &Folder) {
    folder.write(
        "slides.pdf",
        slides(&["Volcanoes build islands|from cooling basalt", "Glaciers carve valleys"]),
    );
    tool(folder, "pdftoppm -r 100 -png slides.pdf page");
    let mut pdf = pdf_writer::Pdf::new();
    let id = pdf_writer::Ref::new;
    pdf.catalog(id(1)).pages(id(2));
    pdf.pages(id(2)).kids([id(10), id(20)]).count(2);
    for number in [1, 2] {
        let pixels = image::open(folder.path(&format!("page-{number}.png"))).unwrap().into_luma8();
        let (page, content, picture) = (id(10 * number), id(10 * number + 1), id(10 * number + 2));
        pdf.stream(content, b"400 0 0 300 0 0 cm /I Do");
        let mut image = pdf.image_xobject(picture, &pixels);
        image.width(pixels.width() as i32).height(pixels.height() as i32).bits_per_component(8);
        image.color_space().device_gray();
        drop(image);
        let mut page = pdf.page(page);
        page.parent(id(2)).media_box(pdf_writer::Rect::new(0.0, 0.0, 400.0, 300.0)).contents(content);
        page.resources().x_objects().pair(pdf_writer::Name(b"I"), picture);
    }
    folder.write("scan.pdf", pdf.finish());
}

#[test]
fn handwriting_of_any_size_and_anywhere_is_found_and_marked_on_the_word() {
    let folder = with_models();
    let lines = [
        ("RIVERS CARRY SILT", (0.0, 0.0), 20.0),
        ("LAVA MELTS ICE", (0.0, 32.0), 20.0),
        ("TINY CRYSTALS", (500_000.0, -300_000.0), 0.3),
        ("VAST CLIMATE", (0.0, 5000.0), 3000.0),
    ];
    import_writing(&folder, &lines);
    let said = warnings_of(&folder, &["search", "board.quad", "carry"], "");
    assert!(
        said.contains("did not cover") && said.contains("pen strokes") && said.contains("recognise"),
        "{said}"
    );
    folder.run(&["recognise", "board.quad"]);
    for path in ["board.quad", "."] {
        assert_eq!(warnings_of(&folder, &["search", path, "carry"], ""), "");
        for (words, (left, top), size) in lines {
            let word = words.split(' ').nth(1).unwrap();
            let [hit] = &search(&folder, path, &word.to_lowercase())[..] else { panic!("{word} in {path}") };
            let start = left + 0.9 * size * words.find(word).unwrap() as f64;
            let wanted = [start, top, start + 0.9 * size * word.len() as f64, top + size];
            assert!(rect(hit).iter().zip(wanted).all(|(a, b)| (a - b).abs() < size), "{hit}");
            assert_eq!(hit["guess"], false);
        }
        assert!(search(&folder, path, "holiday").is_empty());
    }
    folder.run(&["recognise", "board.quad", "--forget"]);
    assert!(search(&folder, ".", "carry").is_empty() && !has_text(&folder, "board.quad", "CARRY"));
    assert!(!has_text(&folder, ".local/share/quadrille/library/index.sqlite", "CARRY"));
}

#[test]
fn certain_hits_come_before_guesses() {
    let folder = with_models();
    import_writing(&folder, &[("CRYSTELS", (0.0, 0.0), 20.0), ("CRYSTALS", (0.0, 200.0), 20.0)]);
    folder.run(&["recognise", "board.quad"]);
    for path in ["board.quad", "."] {
        let hits = search(&folder, path, "crystals");
        let found =
            Vec::from_iter(hits.iter().map(|hit| (hit["guess"].as_bool().unwrap(), rect(hit)[1] > 100.0)));
        assert_eq!(found, [(false, true), (true, false)]);
    }
    assert!(folder.run(&["search", "board.quad", "crystals"]).lines().nth(1).unwrap().contains("(guess)"));
}

#[test]
fn the_window_reads_what_is_drawn_follows_edits_and_keeps_nothing_that_was_erased() {
    let folder = with_models();
    let mut rig = Rig::open(folder.board(&[]));
    let write = |rig: &mut Rig, words, at| {
        for corners in written(words, at, 30.0) {
            // The pen would round corners that have no points near them.
            let along = |&[a, b]: &[(f64, f64); 2]| {
                (0..=8).map(move |step| {
                    (a.0 + (b.0 - a.0) * f64::from(step) / 8.0, a.1 + (b.1 - a.1) * f64::from(step) / 8.0)
                })
            };
            rig.wait(300).stroke(&Vec::from_iter(corners.array_windows().flat_map(along)));
        }
    };
    let hits = |rig: &mut Rig, words| {
        rig.session.search_for(words);
        let tops = Vec::from_iter(rig.finish().session.search.hits.iter().map(|hit| hit.bounds().min.y));
        rig.look_at((0.0, 0.0), 1.0);
        tops
    };
    write(&mut rig, "RIVERS", (50.0, 100.0));
    write(&mut rig, "SECRET CAVE", (50.0, 300.0));
    write(&mut rig, "LAVA MELTS ICE EVERY YEAR", (50.0, 500.0));
    assert_eq!(hits(read_in_background(&mut rig), "rivers").len(), 1);
    write(&mut rig, "CARRY SILT", (240.0, 100.0));
    let before = hits(read_in_background(&mut rig), "rivers carry");

    assert_eq!((before.len(), rig.session.search.unread.to_string()), (1, String::new()));

    rig.keys("V").stroke(&[(20.0, 80.0), (600.0, 150.0)]).keys("Shift+Down Esc");
    assert!(hits(&mut rig, "rivers").is_empty(), "a hit must not stay where the ink no longer is");
    assert!(hits(read_in_background(&mut rig), "rivers carry")[0] > before[0] + 5.0);
    assert!(rig.session.flush() && has_text(&folder, "board.quad", "SECRET"));
    rig.stroke(&[(20.0, 280.0), (600.0, 350.0)]).keys("Delete");
    assert!(hits(&mut rig, "secret").is_empty());
    assert_eq!(hits(rig.keys("Ctrl+Z"), "secret").len(), 1);
    rig.keys("Ctrl+Y");
    rig.session.close().unwrap();

    // Closing has put the strokes into other chunks.
    assert_eq!(warnings_of(&folder, &["search", "board.quad", "silt"], ""), "");
    assert!(search(&folder, "board.quad", "silt").len() == 1 && !has_text(&folder, "board.quad", "SECRET"));
}

#[test]
fn a_scans_words_can_be_found_selected_copied_and_highlighted_and_go_with_their_page() {
    let folder = with_models();
    scan(&folder);
    folder.run(&["import", "board.quad", "scan.pdf"]);
    assert!(warnings_of(&folder, &["search", "board.quad", "basalt"], "").contains("2 pages without text"));
    let mut rig = open(&folder);
    show_page(&mut rig, 0);
    rig.session.search_for("islands from");
    assert!(rig.finish().session.search.hits.is_empty());
    assert_eq!(read_in_background(&mut rig).finish().session.search.hits[0].boxes.len(), 2);
    show_page(&mut rig, 0);
    drag_on(rig.keys("V"), 0, &[(45.0, 54.0), (100.0, 70.0), (205.0, 84.0)]);
    let copied = rig.keys("Ctrl+C").session.host.clipboard.get(true).text.unwrap();
    assert_eq!(copied, "Volcanoes build islands\nfrom cooling basalt");
    assert!(rig.keys("Ctrl+U").session.flush());
    assert_eq!(folder.json(&["notes", "board.quad"])["quote"], "Volcanoes build islands from cooling basalt");

    rig.keys("Ctrl+Z").command(Command::Page(PageCommand::Delete)).finish();
    rig.session.close().unwrap();
    assert!(!has_text(&folder, "board.quad", "Volcanoes"));
    assert_eq!(search(&folder, "board.quad", "glaciers")[0]["page"], 1);
}

#[test]
fn a_picture_is_read_whichever_way_up_and_a_protected_scan_leaves_nothing_in_the_file() {
    let folder = with_models();
    scan(&folder);
    let upright = image::open(folder.path("page-2.png")).unwrap();
    for (number, picture) in
        [upright.rotate90(), upright.rotate180(), upright.rotate270(), upright].iter().enumerate()
    {
        picture.save(folder.path(&format!("{number}.png"))).unwrap();
    }
    tool(&folder, "qpdf scan.pdf --pages . 1 -- --encrypt pw owner 256 -- locked.pdf");
    warnings_of(&folder, &["import", "board.quad", "locked.pdf", "0.png", "1.png", "2.png", "3.png"], "pw");
    assert!(warnings_of(&folder, &["recognise", "board.quad"], "pw").contains("locked.pdf: it is protected"));
    assert_eq!(search(&folder, ".", "carve valleys").len(), 4);

    let mut rig = open(&folder);
    rig.look_at(crate::reading::pages(&rig)[0].center().to_tuple(), 1.0);
    wait_for("the password is asked for", || !rig.wait(1).session.passwords.is_empty());
    rig.session.passwords.remove(0).answer.send("pw".into()).unwrap();
    rig.session.search_for("volcanoes");
    wait_for("the protected page is read", || rig.wait(100).session.search.hits.len() == 1);
    let board = &mut rig.session.editor.board;
    let pictures = board.layer().items().filter(|(_, item)| item.object().is_some()).map(|(key, _)| key);
    board.commit(Transaction::replace(pictures.collect(), Vec::new())).unwrap();
    assert!(rig.session.flush() && has_text(&folder, "board.quad", "Glaciers"));
    assert!(!has_text(&folder, "board.quad", "Volcanoes"));
    rig.session.close().unwrap();
    assert!(!has_text(&folder, "board.quad", "Glaciers"));
}

#[test]
fn damaged_readings_count_as_missing_and_an_older_board_is_not_changed_by_being_read() {
    let folder = with_models();
    import_writing(&folder, &[("RIVERS CARRY SILT", (0.0, 0.0), 20.0)]);
    folder.run(&["recognise", "board.quad"]);
    rusqlite::Connection::open(folder.path("board.quad"))
        .unwrap()
        .execute("UPDATE readings SET data = x'00'", [])
        .unwrap();
    assert!(search(&folder, "board.quad", "silt").is_empty());
    folder.run(&["recognise", "board.quad"]);
    assert_eq!(search(&folder, "board.quad", "silt").len(), 1);

    folder.write("board.quad", include_bytes!("../../../fixtures/format-1.quad"));
    let mut rig = open(&folder);
    read_in_background(&mut rig).session.search_for("words");
    assert!(rig.finish().session.search.unread.is_empty());
    rig.session.close().unwrap();
    assert!(BoardFile::read(&folder.path("board.quad")).unwrap().awaits_upgrade());
    assert!(!has_text(&folder, "board.quad", "readings"));
}
