//! The command line, on the real binary.

use serde_json::json;

use crate::rig::{Folder, SAMPLE_PDF, ink_in, read_png};

const LINE: &str =
    r##"{"type":"stroke","points":[[10.0,20.0,0.5],[12.5,21.0,0.8]],"width":2.0,"color":"#1d1d1d"}"##;
const DOT: &str = r##"{"type":"stroke","points":[[-300.0,-40.25,1.0]],"width":20.0,"color":"#ff000080"}"##;

fn exported(folder: &Folder, name: &str, contents: impl AsRef<[u8]>) -> String {
    let board = format!("{name}.quad");
    folder.write(name, contents);
    folder.run(&["import", &board, name]);
    folder.run(&["export", &board, "out.jsonl"]);
    String::from_utf8(folder.read("out.jsonl")).unwrap()
}

#[test]
fn json_lines_come_back_as_they_went_in_and_in_order() {
    let lines: String =
        (0..5000).map(|x| LINE.replace("10.0", &format!("{}.0", x * 7919 % 5000)) + "\n").collect();
    let text = format!("{DOT}\n{lines}");
    assert!(exported(&Folder::new(), "in.jsonl", &text) == text);
}

#[test]
fn exporting_and_importing_again_changes_nothing() {
    let folder = Folder::new();
    folder.board(&[quadrille::formats::Source::Demo { strokes: 2000 }]).close().unwrap();
    folder.run(&["export", "board.quad", "first.jsonl"]);
    assert!(
        exported(&folder, "again.jsonl", folder.read("first.jsonl")).as_bytes() == folder.read("first.jsonl")
    );
}

#[test]
fn a_file_as_people_save_or_type_it_reads_like_a_clean_one() {
    let (folder, clean) = (Folder::new(), format!("{LINE}\n{DOT}\n"));
    let typed = r##" { "color": "#FF000080", "note": [1], "width": 2e1, "points": [ [-300, -40.25] ], "type": "stroke" }"##;
    let utf16: Vec<u8> = format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(exported(&folder, "Мои заметки.JSONL", format!("\u{feff}\r\n{LINE}\r\n  \r\n{typed}")), clean);
    assert_eq!(exported(&folder, "cr.jsonl", clean.replace('\n', "\r").replace("stroke", "Stroke")), clean);
    assert_eq!(exported(&folder, "powershell.jsonl", utf16), clean);
    assert!(exported(&folder, "short.jsonl", LINE.replace("#1d1d1d", "#F0a")).contains("#ff00aa"));
}

#[test]
fn bad_input_names_the_file_the_line_and_the_cause_and_changes_nothing() {
    let folder = Folder::new();
    folder.write("good.jsonl", LINE);
    folder.run(&["import", "board.quad", "good.jsonl"]);
    let (before, pdf) = (folder.read("board.quad"), std::fs::read(SAMPLE_PDF).unwrap());
    let third_line = |line: &str| format!("{LINE}\n\n{line}").into_bytes();
    let many_points = format!("[{}[0,0]]", "[0,0],".repeat(1_000_000));
    let cases: [(&str, Vec<u8>, &[&str]); 19] = [
        ("empty.jsonl", vec![], &["empty"]),
        ("blank.jsonl", b"\n \n".into(), &["empty"]),
        ("cut.jsonl", third_line(&LINE[..40]), &["line 3", "cut off"]),
        ("type.jsonl", third_line(&LINE.replace("stroke", "strike")), &["line 3", "strike"]),
        ("field.jsonl", third_line(&LINE.replace("width", "widht")), &["line 3", "width"]),
        ("colour.jsonl", third_line(&LINE.replace("#1d1d1d", "#1d1d1")), &["line 3", "#1d1d1"]),
        ("point.jsonl", third_line(&LINE.replace("12.5,21.0,0.8", "12.5")), &["line 3", "[x, y]"]),
        ("nan.jsonl", third_line(&LINE.replace("12.5", "NaN")), &["line 3", "not JSON"]),
        ("far.jsonl", third_line(&LINE.replace("12.5", "2e9")), &["line 3", "billion"]),
        ("width.jsonl", third_line(&LINE.replace("2.0,", "-1,")), &["line 3", "width"]),
        ("pressure.jsonl", third_line(&LINE.replace("0.8", "80")), &["line 3", "pressure"]),
        ("none.jsonl", third_line(&DOT.replace("[[-300.0,-40.25,1.0]]", "[]")), &["line 3", "point"]),
        (
            "many.jsonl",
            third_line(&DOT.replace("[[-300.0,-40.25,1.0]]", &many_points)),
            &["line 3", "1 million"],
        ),
        ("binary.jsonl", pdf[9..].into(), &["line 1", "not JSON"]),
        ("empty.pdf", vec![], &["empty"]),
        ("text.pdf", LINE.into(), &["not a PDF"]),
        ("half.pdf", pdf[..pdf.len() / 2].into(), &["cut off"]),
        ("most.pdf", pdf[..pdf.len() - 700].into(), &["cut off"]),
        ("notes.docx", LINE.into(), &["cannot be imported"]),
    ];
    for (name, contents, words) in cases {
        folder.write(name, contents);
        for board in ["board.quad", "new.quad"] {
            folder.refuses(&["import", board, "good.jsonl", SAMPLE_PDF, name], &[words, &[name]].concat());
        }
        assert!(folder.read("board.quad") == before && !folder.path("new.quad").exists(), "{name}");
    }
    folder.refuses(&["import", "board.quad", "missing.pdf"], &["missing.pdf", "no such file"]);
    folder.refuses(&["import", "text.pdf", "good.jsonl"], &["text.pdf", "not a quadrille board"]);
    folder.refuses(&["import", "slides.pdf", "good.jsonl"], &["slides.pdf", ".quad"]);
}

#[test]
fn a_bad_board_is_refused_and_left_alone() {
    let folder = Folder::new();
    folder.run(&["import", "newer.quad", SAMPLE_PDF]);
    folder.write("cut.quad", &folder.read("newer.quad")[..100_000]);
    folder.write("empty.quad", "");
    folder.write("text.quad", LINE.repeat(9));
    let sql = |name, sql| rusqlite::Connection::open(folder.path(name)).unwrap().execute_batch(sql).unwrap();
    sql("newer.quad", "PRAGMA user_version = 3");
    sql("other.quad", "CREATE TABLE recipes (name)");
    for (name, cause) in [
        ("newer.quad", "newer"),
        ("cut.quad", "cut off"),
        ("empty.quad", "empty"),
        ("text.quad", "not a quadrille"),
        ("other.quad", "not a quadrille"),
    ] {
        let before = folder.read(name);
        for command in [&["info", name][..], &["export", name, "out.png"], &["import", name, SAMPLE_PDF]] {
            folder.refuses(command, &[name, cause]);
        }
        assert!(folder.read(name) == before);
    }
    folder.refuses(&["info", "missing.quad"], &["missing.quad", "no such file"]);
}

#[test]
fn info_counts_and_measures() {
    let folder = Folder::new();
    folder.board(&[]).close().unwrap();
    let empty = json!({"format": 2, "strokes": 0, "shapes": 0, "texts": 0, "images": 0, "formulas": 0, "frames": 0, "highlights": 0, "bounds": null, "pages": []});
    assert_eq!(folder.json(&["info", "board.quad"]), empty);
    folder.write("dot.jsonl", DOT);
    folder.run(&["import", "board.quad", "dot.jsonl"]);
    let bounds: [f64; 4] =
        serde_json::from_value(folder.json(&["info", "board.quad"])["bounds"].take()).unwrap();
    assert!(
        bounds
            .iter()
            .zip([-310.0, -50.25, 20.0, 20.0])
            .all(|(actual, expected)| (actual - expected).abs() < 1.0),
        "{bounds:?}"
    );
    assert!(folder.run(&["info", "board.quad"]).contains("Strokes: 1"));
    folder.refuses(&["info", "board.quad", "--page", "1"], &["board.quad", "no page 1"]);
}

#[test]
fn png_export_shows_the_board_or_a_view_and_keeps_to_the_limit() {
    let folder = Folder::new();
    exported(&folder, "dot.jsonl", DOT);
    let picture = |options: &[&str]| {
        folder.run(&[&["export", "dot.jsonl.quad", "out.PNG"], options].concat());
        read_png(&folder.path("out.PNG"))
    };
    let half_a_disc = |radius: f64| std::f64::consts::PI * radius * radius / 2.0;
    assert!((ink_in(&picture(&["--dpi", "192"]).1) / half_a_disc(20.0) - 1.0).abs() < 0.03);
    let (size, pixels) = picture(&["--view", "-300,-40.25,4", "--size", "301x200"]);
    assert_eq!((size.to_tuple(), pixels[100 * 301 + 150]), ((301, 200), 0xffff_7f7f));
    assert!((ink_in(&pixels) / half_a_disc(40.0) - 1.0).abs() < 0.03);

    let before = folder.read("out.PNG");
    folder.refuses(
        &["export", "dot.jsonl.quad", "out.PNG", "--view", "0,0,1", "--size", "30000x30000"],
        &["out.PNG", "500 megapixels"],
    );
    folder.refuses(&["export", "dot.jsonl.quad", "out.PNG", "--view", "0,0,5000"], &["zoom"]);
    folder.refuses(&["export", "dot.jsonl.quad", "nowhere/out.png"], &["nowhere/out.png", "folder"]);
    folder.refuses(&["export", "dot.jsonl.quad", "out.bmp"], &["out.bmp", ".png"]);
    assert!(folder.read("out.PNG") == before);
}

#[test]
fn help_needs_no_display_and_the_window_points_to_export() {
    let folder = Folder::new();
    assert!(folder.run(&["--help"]).contains("export") && folder.run(&["--version"]).contains("quadrille"));
    folder.refuses(&[SAMPLE_PDF], &["no display", "export"]);
    for wrong in
        [&["import", "board.quad"][..], &["--view", "1,2"], &["export", "a.quad", "b.png", "--page", "0"]]
    {
        assert_eq!(folder.command(wrong).output().unwrap().status.code(), Some(2), "{wrong:?}");
    }
}
