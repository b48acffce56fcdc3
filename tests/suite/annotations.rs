//! Highlights and comments, and a PDF's annotations on their way in and out.
#![cfg(target_os = "linux")]

use quadrille::editor::{CommentEdit, Input};
use quadrille::store::BoardFile;
use serde_json::{Value, json};

use crate::formats::{lines_of, warnings_of};
use crate::leaks::search::secrets_in;
use crate::pdf_export::{pdf, tool};
use crate::reading::{SLIDES, drag_on, on_page, reading, show_page, starts};
use crate::rig::{Folder, Rig, color_at, mean_difference, read_png};

const BOTH_LINES: [(f64, f64); 3] = [(43.0, 54.0), (100.0, 70.0), (186.0, 84.0)];
const IN_RIVERS: (f64, f64) = (70.0, 54.0);
const ON_THE_BOX: (f64, f64) = (250.0, 200.0);
const ON_THE_INK: (f64, f64) = (90.0, 200.0);

/// One page of 400 by 300 points, as a supervisor would send it back.
fn reviewed() -> Vec<u8> {
    let signed = "/Type/Annot/F 4/T(Reviewer)/M(D:20270104120000Z)";
    let annotations = [
        "/Subtype/Highlight/C[1 1 0]/Rect[38 234 100 258]/QuadPoints[38 258 100 258 38 234 100 234]/Contents(Which ones?)",
        "/Subtype/Text/Rect[9 9 29 29]/IRT 101 0 R/Contents(All of them)",
        "/Subtype/Square/C[0 0 1]/BS<</W 4>>/Rect[248 60 340 140]/Contents(SECRET-remark)",
        "/Subtype/Ink/C[1 0 0]/BS<</W 4>>/Rect[36 56 144 104]/InkList[[40 100 140 100][40 60 140 60]]",
        "/Subtype/FreeText/Rect[200 10 380 40]/DA(0 g/F 14 Tf)/Contents(Cite Darwin)",
    ]
    .map(|entries| format!("<<{signed}{entries}>>"));
    let page = "/MediaBox[0 0 400 300]/Annots[101 0 R 102 0 R 103 0 R 104 0 R 105 0 R]";
    let others = Vec::from_iter(["<<>>"].into_iter().chain(annotations.iter().map(String::as_str)));
    pdf("", &[(page, "BT/F 20 Tf 40 240 Td(Rivers carry silt)Tj ET")], &others)
}

fn opened(folder: &Folder, board: &str) -> Rig {
    let mut rig = Rig::open(BoardFile::open(&folder.path(board)).unwrap());
    show_page(&mut rig, 0);
    rig
}

fn reviewing() -> (Folder, Rig) {
    let folder = Folder::new();
    folder.write("paper.pdf", reviewed());
    folder.run(&["import", "board.quad", "paper.pdf"]);
    let rig = opened(&folder, "board.quad");
    (folder, rig)
}

fn notes(folder: &Folder, board: &str) -> Vec<Value> {
    let output = folder.run(&["notes", board, "--json"]);
    output.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn field(records: &[Value], name: &str) -> Vec<String> {
    records.iter().map(|record| record[name].as_str().unwrap_or_default().replace("u:", "")).collect()
}

/// Returns the annotations that the first page lists, as qpdf reads them.
fn annotations_in(folder: &Folder, name: &str) -> Vec<Value> {
    annotations_on(folder, name, 0)
}

fn annotations_on(folder: &Folder, name: &str, page: usize) -> Vec<Value> {
    tool(folder, &format!("qpdf --password=pw --check {name}"));
    let all: Value =
        serde_json::from_str(&tool(folder, &format!("qpdf --password=pw --json {name}"))).unwrap();
    let resolve = |value: &Value| match value.as_str() {
        Some(reference) => all["qpdf"][1][format!("obj:{reference}")]["value"].clone(),
        None => value.clone(),
    };
    let listed = resolve(&resolve(&all["pages"][page]["object"])["/Annots"]);
    let mut listed = Vec::from_iter(listed.as_array().into_iter().flatten().map(resolve));
    listed.retain(|it| it["/Subtype"] != "/Link" && it["/F"].as_u64().unwrap_or(0) & 2 == 0);
    listed
}

fn as_poppler_draws(folder: &Folder, name: &str) -> Vec<u32> {
    tool(folder, &format!("pdftoppm -r 96 -singlefile -png {name} shown"));
    read_png(&folder.path("shown.png")).1
}

fn say(rig: &mut Rig, edit: CommentEdit) -> &mut Rig {
    rig.input(Input::Comment(edit)).finish()
}

/// Has one of each kind of mark, on a page without annotations of its own.
fn marked() -> Folder {
    let folder = Folder::new();
    folder.write(
        "paper.pdf",
        pdf("", &[("/MediaBox[0 0 400 300]", "BT/F 20 Tf 40 240 Td(Rivers carry silt)Tj ET")], &[]),
    );
    folder.run(&["import", "board.quad", "paper.pdf"]);
    let items = [
        json!({"type": "highlight", "lines": [[[50, 55], [132, 55], [132, 88], [50, 88]]], "quote": "Rivers", "comment": "Größer?\nYes"}),
        json!({"type": "stroke", "points": [[40, 200, 0.3], [90, 240, 1], [140, 200, 0.6]], "width": 6, "color": "#f0f"}),
        json!({"type": "shape", "shape": "rectangle", "centre": [250, 220], "size": [80, 50], "text": "Box"}),
        json!({"type": "shape", "shape": "ellipse", "centre": [400, 220], "size": [80, 50], "fill": "#0f08"}),
        json!({"type": "shape", "points": [[200, 300], [300, 330]], "heads": ["none", "arrow"]}),
        json!({"type": "text", "text": "Typed", "centre": [100, 340]}),
        json!({"type": "comment", "centre": [450, 60], "comment": "A bubble"}),
        json!({"type": "formula", "latex": "e^{i\\pi}", "centre": [420, 340]}),
    ];
    folder.write("items.jsonl", lines_of(&items));
    folder.run(&["import", "board.quad", "items.jsonl"]);
    folder
}

#[test]
fn a_highlight_is_one_item_with_its_quotation_and_a_drag_over_it_selects_the_text() {
    let (folder, mut rig) = reading(&SLIDES[1..], &[]);
    show_page(&mut rig, 1);
    drag_on(rig.keys("V"), 1, &[(43.0, 54.0), (100.0, 70.0), (205.0, 84.0)]);
    say(rig.keys("C"), CommentEdit::Text("Ha".into()));
    say(&mut rig, CommentEdit::Text("Hawaii".into())).keys("Esc");
    let before = rig.to_jsonl();
    drag_on(&mut rig, 1, &[(43.0, 54.0), (132.0, 54.0)]);
    assert_eq!(rig.keys("Ctrl+C").session.host.clipboard.get(true).text.unwrap().trim(), "Volcanoes");
    assert_eq!((rig.objects().len(), rig.to_jsonl()), (1, before));
    assert!(rig.keys("Ctrl+U").session.flush());

    let listed = notes(&folder, "board.quad");
    assert_eq!(field(&listed, "kind"), ["comment", "highlight", "underline"]);
    assert_eq!(listed[1]["quote"], "Volcanoes build islands from cooling basalt");
    assert_eq!((&listed[1]["page"], &listed[1]["comment"]), (&json!(2), &json!("Hawaii")));
    assert_eq!(folder.json(&["info", "board.quad"])["highlights"], 2);
    folder.run(&["export", "board.quad", "notes.md"]);
    let markdown = String::from_utf8(folder.read("notes.md")).unwrap();
    assert!(
        markdown.contains("## Page 2\n\n> Volcanoes build islands from cooling basalt\n\nHawaii\n"),
        "{markdown}"
    );
    assert_eq!(rig.keys("Ctrl+Z Ctrl+Z").objects()[0].comment_texts().count(), 0);
    assert!(rig.keys("Ctrl+Z").objects().is_empty());
}

#[test]
fn a_comment_stays_text_in_markdown() {
    let folder = Folder::new();
    let said = "# <script>*a*</script>\n\n    1. [b](c)";
    folder.write("in.jsonl", lines_of(&[json!({"type": "comment", "centre": [0, 0], "comment": said})]));
    folder.run(&["import", "board.quad", "in.jsonl"]);
    folder.run(&["export", "board.quad", "notes.md"]);
    let expected = "# On no page\n\n\\# \\<script\\>\\*a\\*\\</script\\>  \n1\\. \\[b\\](c)\n";
    assert_eq!(String::from_utf8(folder.read("notes.md")).unwrap(), expected);
}

#[test]
fn marks_are_exported_as_standard_annotations_and_name_only_a_chosen_author() {
    let folder = marked();
    folder.run(&["export", "board.quad", "out.pdf"]);
    let written = annotations_in(&folder, "out.pdf");
    let kinds = ["/Highlight", "/Ink", "/Square", "/Circle", "/Line", "/FreeText", "/Text", "/Stamp"];
    assert_eq!(field(&written, "/Subtype"), kinds);
    assert_eq!(
        field(&written, "/Contents"),
        ["Größer?\nYes", "", "Box", "", "", "Typed", "A bubble", "e^{i\\pi}"]
    );
    assert!(
        written.iter().all(|it| it["/AP"]["/N"].is_string() && it["/M"].is_string() && it["/T"].is_null())
    );

    std::fs::create_dir_all(folder.path(".config/quadrille")).unwrap();
    folder.write(".config/quadrille/settings.toml", "author = \"Student\"");
    folder.run(&["export", "board.quad", "out.pdf"]);
    assert_eq!(field(&annotations_in(&folder, "out.pdf"), "/T"), ["Student"; 8]);

    folder.run(&["export", "board.quad", "flat.pdf", "--flatten"]);
    assert!(annotations_in(&folder, "flat.pdf").is_empty());
    folder.run(&["export", "board.quad", "own.png", "--page", "1"]);
    let [annotated, flat] = ["out.pdf", "flat.pdf"].map(|name| as_poppler_draws(&folder, name));
    assert!(mean_difference(&annotated, &flat) < 0.3);
    let (own, count) = (read_png(&folder.path("own.png")).1, |all: &[u32]| crate::rig::ink_in(all));
    assert!((count(&own) / count(&flat) - 1.0).abs() < 0.1, "{} {}", count(&own), count(&flat));
}

#[test]
fn nothing_doubles_or_drifts_over_three_round_trips_even_if_all_is_edited() {
    let folder = marked();
    folder.run(&["export", "board.quad", "0.pdf"]);
    let (first, look) = (annotations_in(&folder, "0.pdf"), as_poppler_draws(&folder, "0.pdf"));
    for trip in 1..=3 {
        let (board, out) = (format!("{trip}.quad"), format!("{trip}.pdf"));
        folder.run(&["import", &board, &format!("{}.pdf", trip - 1)]);
        if trip > 1 {
            let mut rig = opened(&folder, &board);
            drag_on(rig.keys("V"), 0, &[(-20.0, -20.0), (420.0, 320.0)]);
            assert_eq!((rig.keys("Right Left").objects().len(), starts(&rig).len()), (7, 1));
            rig.session.close().unwrap();
        }
        folder.run(&["export", &board, &out]);
        let again = annotations_in(&folder, &out);
        assert!(trip > 1 || again == first);
        let sorted = |all: &[Value]| {
            std::collections::BTreeSet::from_iter(
                field(all, "/Subtype").into_iter().zip(field(all, "/Contents")),
            )
        };
        assert_eq!((again.len(), sorted(&again)), (first.len(), sorted(&first)));
        assert!(mean_difference(&as_poppler_draws(&folder, &out), &look) < 0.4, "trip {trip}");
    }
}

#[test]
fn a_colleagues_comments_are_listed_searched_and_answered() {
    let (folder, mut rig) = reviewing();
    let listed = notes(&folder, "board.quad");
    assert_eq!(field(&listed, "kind"), ["highlight", "comment", "text"]);
    assert_eq!((&listed[0]["quote"], &listed[0]["author"]), (&json!("Rivers"), &json!("Reviewer")));
    assert_eq!(listed[0]["replies"][0]["comment"], "All of them");
    assert!(folder.run(&["search", "board.quad", "which ones"]).starts_with("page 1"));

    drag_on(rig.keys("V"), 0, &[IN_RIVERS]);
    say(&mut rig, CommentEdit::Reply("The Nile".into())).keys("Esc");
    assert!(rig.session.flush());
    assert_eq!(folder.run(&["search", "board.quad", "which ones"]).lines().count(), 1);
    folder.run(&["export", "board.quad", "out.pdf"]);
    let written = annotations_in(&folder, "out.pdf");
    assert_eq!(field(&written[3..], "/Contents"), ["Which ones?", "All of them", "The Nile"]);
    assert_eq!(field(&written[3..], "/T"), ["Reviewer", "Reviewer", ""]);
    assert!(written[4]["/IRT"].is_string() && written[4]["/IRT"] == written[5]["/IRT"]);
    assert_eq!(written[..3], annotations_in(&folder, "paper.pdf")[2..]);
    assert!(rig.keys("Ctrl+Z").objects().is_empty() && rig.session.flush());
    assert_eq!(notes(&folder, "board.quad"), listed);
}

#[test]
fn a_colleagues_marks_are_moved_and_erased_in_one_undo_step_each() {
    let (_folder, mut rig) = reviewing();
    let look = |rig: &mut Rig, at| color_at(&rig.keys("Esc").settle(), on_page(rig, 0, at));
    let (untouched, white) = (rig.to_jsonl(), [255; 3]);
    assert_eq!([look(&mut rig, ON_THE_BOX), look(&mut rig, ON_THE_INK)], [[0, 0, 255], [255, 0, 0]]);

    drag_on(rig.keys("V"), 0, &[ON_THE_BOX, (240.0, 200.0), (220.0, 200.0)]);
    assert_eq!([look(&mut rig, ON_THE_BOX), look(&mut rig, (220.0, 200.0))], [white, [0, 0, 255]]);
    assert_eq!(rig.keys("Ctrl+Z").to_jsonl(), untouched);

    drag_on(rig.keys("E"), 0, &[(90.0, 190.0), (90.0, 210.0)]);
    assert_eq!([look(&mut rig, ON_THE_INK), look(&mut rig, (90.0, 240.0))], [white, [255, 0, 0]]);
    assert_eq!(rig.keys("Ctrl+Z").to_jsonl(), untouched);
    assert_eq!([look(&mut rig, ON_THE_BOX), look(&mut rig, ON_THE_INK)], [[0, 0, 255], [255, 0, 0]]);
}

#[test]
fn a_deleted_comment_is_in_no_export_and_leaves_the_closed_board() {
    let (folder, mut rig) = reviewing();
    drag_on(rig.keys("V"), 0, &[ON_THE_BOX]);
    assert!(rig.keys("Delete").session.flush() && !secrets_in(&folder.read("board.quad")).is_empty());
    for name in ["out.pdf", "out.jsonl", "out.md", "out.svg"] {
        folder.run(&["export", "board.quad", name]);
        assert_eq!(secrets_in(&folder.read(name)), [""; 0], "{name}");
    }
    rig.session.close().unwrap();
    assert_eq!(secrets_in(&folder.read("board.quad")), [""; 0]);
    assert_eq!(field(&notes(&folder, "board.quad"), "comment"), ["Which ones?", "Cite Darwin"]);
}

#[test]
fn flattening_keeps_the_look_of_a_colleagues_marks_and_none_of_their_comments() {
    let (folder, _rig) = reviewing();
    folder.run(&["export", "board.quad", "flat.pdf", "--flatten"]);
    assert!(
        annotations_in(&folder, "flat.pdf").is_empty() && secrets_in(&folder.read("flat.pdf")).is_empty()
    );
    let flat = as_poppler_draws(&folder, "flat.pdf");
    assert!([0xff00_00ff, 0xffff_0000, 0xffff_ff00].iter().all(|color| flat.contains(color)));
}

#[test]
fn a_protected_pdfs_words_stay_out_of_the_board_and_its_export_is_readable() {
    for cipher in ["128 --use-aes=y", "256"] {
        let folder = Folder::new();
        folder.write("open.pdf", reviewed());
        tool(&folder, &format!("qpdf --encrypt pw owner {cipher} -- open.pdf locked.pdf"));
        warnings_of(&folder, &["import", "board.quad", "locked.pdf"], "pw");
        let mut rig = Rig::open(BoardFile::open(&folder.path("board.quad")).unwrap());
        let file = rig.layer().page(0).unwrap().pdf().unwrap().file.clone();
        rig.session.host.assets.workers.unlock(&file, &|_, _| Ok("pw".into())).unwrap();
        show_page(&mut rig, 0);
        drag_on(rig.keys("V"), 0, &[(104.0, 54.0), (148.0, 54.0)]);
        say(rig.keys("C"), CommentEdit::Text("Mine".into())).keys("Esc");
        drag_on(&mut rig, 0, &[ON_THE_BOX, (240.0, 200.0), (220.0, 200.0)]);
        assert_eq!(rig.objects().len(), 1);
        rig.session.close().unwrap();
        assert!(
            ["carry", "SECRET"].iter().all(|word| memchr::memmem::find(
                &folder.read("board.quad"),
                word.as_bytes()
            )
            .is_none())
        );

        let listed = folder.command(&["notes", "board.quad"]).env("QUADRILLE_PDF_PASSWORD", "pw").output();
        assert!(String::from_utf8(listed.unwrap().stdout).unwrap().contains("\"carry\" | Mine"));
        warnings_of(&folder, &["export", "board.quad", "out.pdf"], "pw");
        let said = field(&annotations_in(&folder, "out.pdf"), "/Contents");
        assert_eq!((&*said[0], &*said[5]), ("Which ones?", "Mine"));
    }
}

#[test]
fn two_copies_that_answer_one_comment_merge_into_one_thread() {
    let (folder, rig) = reviewing();
    rig.session.close().unwrap();
    folder.write("copy.quad", folder.read("board.quad"));
    for (board, answer, erased) in
        [("board.quad", "The Nile", ON_THE_BOX), ("copy.quad", "The Rhine", ON_THE_INK)]
    {
        let mut rig = opened(&folder, board);
        drag_on(rig.keys("V"), 0, &[IN_RIVERS]);
        drag_on(say(&mut rig, CommentEdit::Reply(answer.into())).keys("Esc"), 0, &[erased]);
        rig.keys("Delete");
        rig.session.close().unwrap();
    }
    folder.run(&["merge", "board.quad", "copy.quad"]);
    let listed = notes(&folder, "board.quad");
    assert_eq!(field(&listed, "comment"), ["Which ones?", "Cite Darwin"]);
    let mut replies = field(listed[0]["replies"].as_array().unwrap(), "comment");
    replies.sort();
    assert_eq!(replies, ["All of them", "The Nile", "The Rhine"]);
    folder.run(&["export", "board.quad", "out.pdf"]);
    assert!(!field(&annotations_in(&folder, "out.pdf"), "/Subtype").contains(&"/Ink".into()));
}

#[test]
fn two_copies_that_comment_on_one_highlight_keep_both_sets_of_words() {
    let (folder, mut rig) = reading(&SLIDES, &[]);
    drag_on(rig.keys("V"), 0, &BOTH_LINES);
    rig.keys("Ctrl+M");
    rig.session.close().unwrap();
    folder.write("copy.quad", folder.read("board.quad"));
    for (board, said) in [("board.quad", "Nile "), ("copy.quad", "Rhine ")] {
        let mut rig = opened(&folder, board);
        drag_on(rig.keys("V"), 0, &[IN_RIVERS]);
        say(&mut rig, CommentEdit::Text(said.into()));
        rig.session.close().unwrap();
    }
    folder.run(&["merge", "board.quad", "copy.quad"]);
    let said = field(&notes(&folder, "board.quad"), "comment");
    assert!(said.iter().any(|said| said.contains("Nile") && said.contains("Rhine")), "{said:?}");
}

#[test]
fn pages_that_share_one_list_of_annotations_each_get_only_their_own_marks() {
    let folder = Folder::new();
    let page = ("/MediaBox[0 0 400 300]/Annots 101 0 R", "BT/F 20 Tf 40 240 Td(Rivers carry silt)Tj ET");
    folder.write("paper.pdf", pdf("", &[page; 3], &["<<>>", "[]"]));
    folder.run(&["import", "board.quad", "paper.pdf"]);
    let mut rig = opened(&folder, "board.quad");
    for (number, key) in [(0, "P"), (2, "R")] {
        show_page(&mut rig, number);
        drag_on(rig.keys(key), number, &[(60.0, 120.0), (160.0, 200.0)]);
    }
    assert!(rig.session.flush());
    // One is added to the original's bytes, and the other is written afresh.
    folder.run(&["export", "board.quad", "all.pdf"]);
    folder.run(&["export", "board.quad", "one.pdf", "--page", "3"]);
    let kinds = |name, page| field(&annotations_on(&folder, name, page), "/Subtype").concat();
    assert_eq!([0, 1, 2].map(|page| kinds("all.pdf", page)), ["/Ink", "", "/Square"]);
    assert_eq!(kinds("one.pdf", 0), "/Square");
}

#[test]
fn a_comment_goes_to_the_highlight_that_was_just_made() {
    let (_folder, mut rig) = reading(&SLIDES, &[]);
    show_page(&mut rig, 0);
    drag_on(rig.keys("V"), 0, &BOTH_LINES);
    rig.keys("Ctrl+M C").input(Input::Comment(CommentEdit::Text("Why?".into()))).finish();
    let [only] = &rig.objects()[..] else { panic!("the comment is an item of its own") };
    assert!(only.kind.highlight().is_some() && only.comment_texts().eq(["Why?"]));
}

#[test]
fn a_highlight_follows_its_words_into_a_revised_pdf() {
    let (folder, mut rig) =
        reading(&["Rivers carry silt|down to the delta", "Tides rise and fall|twice a day"], &[]);
    for page in 0..2 {
        show_page(&mut rig, page);
        drag_on(rig.keys("Esc V"), page, &BOTH_LINES);
        rig.keys("Ctrl+M Esc");
    }
    let tops = |rig: &Rig| Vec::from_iter(rig.objects().iter().map(|mark| mark.place.bounds().min.y));
    let before = tops(&rig);
    let revised = ["Rivers|Rivers carry silt|down to the delta", "Tides rise and ebb|twice a day"];
    let after = tops(crate::reading::replace_with(&folder, &mut rig, &revised));
    assert!((after[0] - before[0] - 40.0).abs() < 1.0 && after[1] == before[1], "{before:?} {after:?}");
    assert!(rig.session.notices.shown.iter().any(|it| it.text.contains("words have changed: 1.")));
    assert_eq!(tops(rig.keys("Ctrl+Z")), before);
}

#[test]
fn a_snip_follows_its_words_into_a_revised_pdf() {
    let (folder, mut rig) = reading(&["Rivers carry silt|down to the delta"], &[]);
    show_page(&mut rig, 0);
    drag_on(rig.keys("F"), 0, &[(30.0, 35.0), (100.0, 70.0), (250.0, 100.0)]);
    let top = |rig: &Rig| match rig.objects()[0].kind {
        quadrille::document::ObjectKind::Excerpt { part, .. } => 300.0 * part.min.y,
        _ => panic!("it is no snip"),
    };
    let before = top(&rig);
    let after =
        top(crate::reading::replace_with(&folder, &mut rig, &["Rivers|Rivers carry silt|down to the delta"]));
    assert!((after - before - 30.0).abs() < 0.5, "{before} {after}");
}

#[test]
fn a_symbol_from_tex_does_not_push_an_underline_into_the_next_line() {
    let font = "<</Type/Font/Subtype/Type1/BaseFont/CMSY10/FirstChar 97/LastChar 97/Widths[500]/FontDescriptor 101 0 R>>";
    let descriptor = "<</Type/FontDescriptor/FontName/CMSY10/Flags 32/Ascent 775/Descent -960/CapHeight 700\
        /ItalicAngle 0/StemV 40/FontBBox[-29 -960 1116 775]>>";
    let page = "/MediaBox[0 0 400 300]/Resources<</Font<</S 100 0 R>>>>";
    let folder = Folder::new();
    folder.write("paper.pdf", pdf("", &[(page, "BT/S 20 Tf 40 240 Td(aaa)Tj ET")], &[font, descriptor]));
    folder.run(&["import", "board.quad", "paper.pdf"]);
    let height = folder.json(&["search", "board.quad", "aaa"])["rect"][3].as_f64().unwrap();
    assert!(height < 1.2 * 20.0 * 96.0 / 72.0, "{height}");
}

#[test]
fn markdown_names_a_page_by_its_label_and_a_pdf_can_leave_out_margin_notes() {
    let folder = Folder::new();
    let page = ("/MediaBox[0 0 400 300]", "BT/F 20 Tf 40 240 Td(Rivers carry silt)Tj ET");
    folder.write("paper.pdf", pdf("/PageLabels<</Nums[0<</S/r/St 4>>]>>", &[page], &[]));
    folder.run(&["import", "board.quad", "paper.pdf"]);
    let mut rig = opened(&folder, "board.quad");
    for (x, words) in [(100.0, "Inside"), (420.0, "Beside")] {
        drag_on(rig.keys("T"), 0, &[(x, 150.0)]);
        rig.type_text(words).keys("Esc");
    }
    rig.session.close().unwrap();
    folder.run(&["export", "board.quad", "out.md"]);
    assert!(String::from_utf8(folder.read("out.md")).unwrap().contains("## Page iv\n"));
    for (options, has_margin) in
        [(&[][..], true), (&["--only-pages"], false), (&["--only-pages", "--page", "1"], false)]
    {
        folder.run(&[&["export", "board.quad", "out.pdf", "--flatten"], options].concat());
        let text = tool(&folder, "pdftotext out.pdf -");
        assert!(text.contains("Inside") && text.contains("Beside") == has_margin, "{options:?}: {text}");
    }
}
