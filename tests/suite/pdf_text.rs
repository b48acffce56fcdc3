//! A PDF's text comes out in the order in which people read it.

use serde_json::json;

use crate::formats::{corpus, lines_of};
use crate::page_texts::page_texts;
use crate::pdf_export::{pdf, tool};
use crate::rig::{Folder, read_png};

const SHEET: &str = "/MediaBox[0 0 595 842]";

fn imported(file: &[u8]) -> Folder {
    let folder = Folder::new();
    folder.write("in.pdf", file);
    folder.run(&["import", "board.quad", "in.pdf"]);
    folder
}

fn text_in(folder: &Folder) -> String {
    page_texts(&folder.path("board.quad")).unwrap().concat()
}

fn finds(folder: &Folder, words: &str) -> bool {
    folder.command(&["search", "board.quad", words]).output().unwrap().stdout.starts_with(b"page 1")
}

fn lines(lines: &[(u32, u32, &str)]) -> Folder {
    let content: String =
        lines.iter().map(|(x, y, words)| format!("BT/F 14 Tf {x} {y} Td[({words})]TJ ET ")).collect();
    imported(&pdf("", &[(SHEET, &content)], &[]))
}

#[test]
fn columns_that_are_stored_by_rows_are_read_one_after_the_other() {
    let folder = lines(&[
        (50, 760, "Pears are picked while still hard"),
        (320, 760, "Ferries wait for the tide to turn"),
        (50, 742, "and ripen slowly in the dark."),
        (320, 742, "before they leave the quay."),
    ]);
    let expected = "Pears are picked while still hard\nand ripen slowly in the dark.\nFerries wait for the tide to turn\nbefore they leave the quay.";
    assert_eq!(text_in(&folder), expected);
}

#[test]
fn an_accent_joins_the_letter_that_it_is_drawn_on() {
    let folder = lines(&[(60, 760, r"probl)-110(\301)443(eme sch)-110(\310)443(oner")]);
    assert_eq!(text_in(&folder), "problème schöner");
    assert!(finds(&folder, "problème"));
}

#[test]
fn a_hyphen_at_the_end_of_a_line_stays_only_if_it_belongs_to_the_word() {
    let folder = lines(&[(60, 760, "the well-known COVID-"), (60, 742, "19 pan-"), (60, 724, "demic")]);
    assert_eq!(text_in(&folder), "the well-known COVID-19 pandemic");
    assert!(["well known", "COVID-19", "pandemic"].into_iter().all(|words| finds(&folder, words)));
}

#[test]
fn vertical_writing_runs_from_the_right() {
    let font = "<</Type/Font/Subtype/Type0/BaseFont/HeiseiMin-W3/Encoding/UniJIS-UCS2-V/DescendantFonts[<</Type/Font\
        /Subtype/CIDFontType0/BaseFont/HeiseiMin-W3/CIDSystemInfo<</Registry(Adobe)/Ordering(Japan1)/Supplement 2>>>>]>>";
    let content = "BT/V 24 Tf 360 780 Td<99283078>Tj ET BT/V 24 Tf 400 780 Td<753a306e56f366f8>Tj ET";
    let folder =
        imported(&pdf("", &[(&format!("{SHEET}/Resources<</Font<</V 100 0 R>>>>"), content)], &[font]));
    assert_eq!(text_in(&folder), "町の図書\n館へ");
    assert!(finds(&folder, "図書館"));
}

#[test]
fn typed_text_in_any_direction_survives_an_export_onto_a_page_or_without_one() {
    let words = ["مرحبا بالعالم", "קרא ספר 12 פעמים", "plain words"];
    let text = |(row, words)| json!({"type": "text", "text": words, "centre": [300, 100 + 60 * row], "font_size": 28});
    for sources in [&["in.jsonl"][..], &["page.pdf", "in.jsonl"]] {
        let folder = Folder::new();
        folder.write("page.pdf", pdf("", &[(SHEET, "")], &[]));
        folder.write("in.jsonl", lines_of(&Vec::from_iter((0..).zip(words).map(text))));
        folder.run(&[&["import", "typed.quad"], sources].concat());
        folder.run(&["export", "typed.quad", "out.pdf"]);
        folder.run(&["import", "board.quad", "out.pdf"]);
        assert_eq!(text_in(&folder), words.join("\n"), "{sources:?}");
        assert!(finds(&folder, "קרא ספר") && finds(&folder, "مرحبا"));
    }
}

#[test]
fn an_export_embeds_only_the_letters_that_it_uses() {
    let folder = Folder::new();
    folder.write("pages.pdf", pdf("", &[(SHEET, ""); 40], &[]));
    folder.run(&["import", "board.quad", "pages.pdf"]);
    let pages = crate::pdf::page_rects(&folder, "board.quad");
    let words = pages.iter().map(|page| json!({"type": "text", "text": "Word", "centre": page.center()}));
    folder.write("in.jsonl", lines_of(&Vec::from_iter(words)));
    folder.run(&["import", "board.quad", "in.jsonl"]);
    folder.run(&["export", "board.quad", "out.pdf"]);
    assert_eq!(tool(&folder, "pdftotext out.pdf -").matches("Word").count(), 40);
    assert!(folder.read("out.pdf").len() < 400_000, "{}", folder.read("out.pdf").len());
}

#[test]
fn a_choice_is_found_by_what_it_shows() {
    let field = "<</Type/Annot/Subtype/Widget/FT/Ch/Ff 131072/T(c)/V(k2)/Opt[[(k1)(Leek)][(k2)(Turnip)]]\
        /Rect[100 600 400 640]/F 4/DA(/F 14 Tf 0 g)>>";
    let form = "/AcroForm<</Fields[100 0 R]/NeedAppearances true/DR<</Font<</F 3 0 R>>>>>>";
    let folder = imported(&pdf(form, &[(&format!("{SHEET}/Annots[100 0 R]"), "")], &[field]));
    assert_eq!(["Turnip", "k2", "Leek"].map(|words| finds(&folder, words)), [true, false, false]);
}

#[test]
fn annotations_without_an_appearance_are_drawn() {
    let kinds = [
        "/Line/L[100 500 400 480]/C[1 0 0]",
        "/Polygon/Vertices[100 480 200 500 300 480]/C[1 0 0]",
        "/PolyLine/Vertices[100 480 200 500 300 480]/C[1 0 0]",
        "/FreeText/Contents(Look here)/DA(/Helv 20 Tf 1 0 0 rg)",
    ];
    for kind in kinds {
        let annotation = format!("<</Type/Annot/F 4/Rect[90 470 410 510]/BS<</W 3>>/Subtype{kind}>>");
        let folder = imported(&pdf("", &[(&format!("{SHEET}/Annots[100 0 R]"), "")], &[&annotation]));
        folder.run(&["export", "board.quad", "out.png"]);
        let red =
            read_png(&folder.path("out.png")).1.into_iter().filter(|&pixel| pixel == 0xffff_0000).count();
        assert!(red > 200, "{kind}: {red}");
        assert_eq!(finds(&folder, "look here"), kind.contains("Look"));
    }
}

#[test]
#[ignore = "needs the corpus in ../shared"]
fn real_vertical_text_is_found_across_its_lines() {
    let folder = imported(&std::fs::read(corpus().join("pdf/japanese-vertical.pdf")).unwrap());
    let theirs: String = tool(&folder, "pdftotext -l 1 in.pdf -").split_whitespace().collect();
    let ours: String = text_in(&folder).split_whitespace().collect();
    assert!(ours.contains(&theirs.chars().take(10).collect::<String>()), "{ours}");
}
