//! Exported PDFs, as poppler and qpdf read them. `scripts/setup --tests` installs both on Linux.
#![cfg(target_os = "linux")]

use std::path::Path;
use std::process::Command;

use euclid::default::{Box2D, Point2D};
use serde_json::{Value, json};

use crate::formats::{corpus, jpeg_turned, lines_of, manifest, warnings_of};
use crate::rig::{Folder, read_png};

const UNITS_PER_POINT: f64 = 4.0 / 3.0;
const MAGENTA: [u8; 3] = [255, 0, 255];
const RED: [u8; 3] = [255, 0, 0];
const BLUE: [u8; 3] = [0, 0, 255];
const SQUARE: &str = "/MediaBox[0 0 300 300]";
const CROPPED: &str = "/MediaBox[0 0 500 700]/CropBox[50 20 350 620]";
const PASSWORD: &str = "sesame";

/// Pages are given as their entries and their content. They are objects 10, 12, 14 and so on, and
/// `others` count from 100.
pub fn pdf(catalog: &str, pages: &[(&str, &str)], others: &[&str]) -> Vec<u8> {
    let kids: String = (0..pages.len()).map(|index| format!("{} 0 R ", 10 + 2 * index)).collect();
    let mut objects = vec![
        (1, format!("<</Type/Catalog/Pages 2 0 R{catalog}>>")),
        (
            2,
            format!(
                "<</Type/Pages/Count {}/Kids[{kids}]/Resources<</Font<</F 3 0 R>>/Properties<</L 100 0 R>>>>>>",
                pages.len()
            ),
        ),
        (3, "<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>".into()),
    ];
    for (number, (entries, content)) in (10..).step_by(2).zip(pages) {
        objects.push((number, format!("<</Type/Page/Parent 2 0 R/Contents {} 0 R{entries}>>", number + 1)));
        objects.push((number + 1, format!("<</Length {}>>stream\n{content}\nendstream", content.len())));
    }
    objects.extend((100..).zip(others.iter().chain(&["<<>>"]).map(|&other| other.to_owned())));
    let (mut text, mut table) = ("%PDF-1.7\n".to_owned(), "xref\n0 1\n0000000000 65535 f \n".to_owned());
    for (number, object) in &objects {
        table += &format!("{number} 1\n{:010} 00000 n \n", text.len());
        text += &format!("{number} 0 obj\n{object}\nendobj\n");
    }
    let size = 101 + others.len();
    format!("{text}{table}trailer<</Root 1 0 R/Size {size}>>\nstartxref\n{}\n%%EOF\n", text.len())
        .into_bytes()
}

fn words(text: &str) -> String {
    format!("BT/F 24 Tf 60 200 Td({text})Tj ET")
}

/// Two pages, labelled i and ii, with an outline, a link between them and one to the web.
fn book(title: &str) -> Vec<u8> {
    pdf(
        "/Outlines 101 0 R/PageLabels<</Nums[0<</S/r>>]>>",
        &[(&format!("{SQUARE}/Annots[103 0 R 104 0 R]"), &words(title)), (SQUARE, &words("Ending"))],
        &[
            "<<>>",
            "<</First 102 0 R/Last 102 0 R/Count 1>>",
            &format!("<</Title({title} chapter)/Parent 101 0 R/Dest[12 0 R/Fit]>>"),
            "<</Subtype/Link/Border[0 0 0]/Rect[50 190 200 230]/Dest[12 0 R/Fit]>>",
            "<</Subtype/Link/Border[0 0 0]/Rect[0 0 20 20]/A<</S/URI/URI(https://example.org/)>>>>",
        ],
    )
}

/// A field on each of two pages. Their values are in their parents, and they have no appearance.
fn form(value: &str) -> Vec<u8> {
    let widget =
        |parent| format!("<</Type/Annot/Subtype/Widget/F 4/Rect[20 100 280 130]/Parent {parent} 0 R>>");
    pdf(
        "/AcroForm<</Fields[101 0 R]/NeedAppearances true/DA(/F 12 Tf 0 g)/DR<</Font<</F 3 0 R>>>>>>",
        &[(&format!("{SQUARE}/Annots[104 0 R]"), ""), (&format!("{SQUARE}/Annots[105 0 R]"), "")],
        &[
            "<<>>",
            "<</T(person)/Kids[102 0 R 103 0 R]>>",
            &format!("<</T(name)/FT/Tx/V({value})/Parent 101 0 R/Kids[104 0 R]>>"),
            "<</T(salary)/FT/Tx/V(Private)/Parent 101 0 R/Kids[105 0 R]>>",
            &widget(102),
            &widget(103),
        ],
    )
}

/// A blue square, and a red one on a layer that is hidden.
fn layered(view: &str) -> Vec<u8> {
    let content = "0 0 1 rg 0 0 50 50 re f/OC/L BDC 1 0 0 rg 100 100 50 50 re f EMC";
    let catalog = format!("/OCProperties<</OCGs[100 0 R]/D<<{view}>>>>");
    pdf(&catalog, &[(SQUARE, content), (SQUARE, content)], &["<</Type/OCG/Name(Answers)>>"])
}

/// The output of another program, which must have no complaint.
#[track_caller]
pub fn tool(folder: &Folder, line: &str) -> String {
    let words: Vec<_> = line.split(' ').collect();
    let output = Command::new(words[0]).args(&words[1..]).current_dir(folder.path("")).output();
    let output = output.expect("run scripts/setup --tests");
    assert!(
        output.status.success() && output.stderr.is_empty(),
        "{line}: {}",
        String::from_utf8_lossy(&output.stderr)
    );
    String::from_utf8_lossy(&output.stdout).into_owned()
}

fn board_of(files: &[Vec<u8>]) -> Folder {
    let folder = Folder::new();
    for (number, file) in files.iter().enumerate() {
        folder.write(&format!("{number}.pdf"), file);
        folder.run(&["import", "board.quad", &format!("{number}.pdf")]);
    }
    folder
}

/// Writes `out.pdf`, which must lose nothing and be sound.
#[track_caller]
fn export(folder: &Folder, options: &[&str]) {
    assert_eq!(warnings_of(folder, &[&["export", "board.quad", "out.pdf"], options].concat(), ""), "");
    tool(folder, "qpdf --check out.pdf");
}

/// On the board, from points on a page as it is shown.
fn on_page(folder: &Folder, page: usize, x: f64, y: f64) -> [f64; 2] {
    let rect = &folder.json(&["info", "board.quad"])["pages"][page - 1];
    [(0, x), (1, y)].map(|(axis, points)| rect[axis].as_f64().unwrap() + points * UNITS_PER_POINT)
}

fn dot(at: [f64; 2]) -> Value {
    json!({"type": "stroke", "points": [at], "width": 12, "color": "#f0f"})
}

/// A page of `out.pdf` at two pixels to a point.
struct UiState {
    width: usize,
    pixels: Vec<[u8; 3]>,
}

impl UiState {
    fn page(folder: &Folder, page: usize) -> Self {
        tool(folder, &format!("pdftoppm -cropbox -r 144 -f {page} -l {page} -singlefile -png out.pdf shown"));
        let (size, pixels) = read_png(&folder.path("shown.png"));
        let pixels = pixels.iter().map(|pixel| [16, 8, 0].map(|shift| (pixel >> shift) as u8)).collect();
        Self { width: size.width as usize, pixels }
    }

    /// In points.
    fn around(&self, color: [u8; 3]) -> Option<Box2D<f64>> {
        let is_like = |pixel: &[u8; 3]| (0..3).all(|channel| pixel[channel].abs_diff(color[channel]) < 40);
        let middle =
            |at: usize| Point2D::new((at % self.width) as f64 + 0.5, (at / self.width) as f64 + 0.5) / 2.0;
        let points: Vec<_> =
            (0..self.pixels.len()).filter(|&at| is_like(&self.pixels[at])).map(middle).collect();
        (!points.is_empty()).then(|| Box2D::from_points(points))
    }

    fn at(&self, x: usize, y: usize) -> [u8; 3] {
        self.pixels[2 * y * self.width + 2 * x]
    }
}

/// Of each page, in whole points, before its rotation.
fn sizes(folder: &Folder) -> Vec<[i32; 2]> {
    let size = |line: &str| {
        let words: Vec<_> = line.strip_prefix("Page ")?.split_once("size:")?.1.split_whitespace().collect();
        Some([0, 2].map(|at| words[at].parse::<f64>().unwrap().round() as i32))
    };
    tool(folder, "pdfinfo -l 999 out.pdf").lines().filter_map(size).collect()
}

fn structure(folder: &Folder, key: &str) -> Value {
    serde_json::from_str::<Value>(&tool(folder, &format!("qpdf --json --json-key={key} out.pdf"))).unwrap()
        [key]
        .take()
}

/// Adds them to `board.quad`.
#[track_caller]
fn import_lines(folder: &Folder, items: &[Value]) {
    folder.write("items.jsonl", lines_of(items));
    folder.run(&["import", "board.quad", "items.jsonl"]);
}

#[test]
fn ink_lands_within_a_point_at_every_rotation_of_a_cropped_page() {
    let entries = [0, 90, 180, 270].map(|angle| format!("{CROPPED}/Rotate {angle}"));
    let pages = entries.each_ref().map(|entries| (entries.as_str(), "0 0 1 rg 100 490 20 20 re f"));
    let targets = [(60.0, 120.0), (480.0, 60.0), (240.0, 480.0), (120.0, 240.0)];
    // The first PDF is changed in place, and the pages of the second are copied.
    let folder = board_of(&[pdf("", &pages, &[]), pdf("", &pages, &[])]);
    let dots: Vec<_> = (1..=8)
        .zip(targets.iter().cycle())
        .map(|(page, &(x, y))| dot(on_page(&folder, page, x, y)))
        .collect();
    import_lines(&folder, &dots);
    export(&folder, &[]);
    assert_eq!(sizes(&folder), [[300, 600]; 8]);
    for page in 1..=8 {
        let shown = UiState::page(&folder, page);
        let [ink, target] = [MAGENTA, BLUE].map(|color| shown.around(color).unwrap().center());
        assert!(ink.distance_to(target) < 1.0, "page {page}: {ink:?} is not on {target:?}");
        assert_eq!(shown.width, [1200, 600][page % 2]);
    }
}

#[test]
fn a_highlight_is_see_through_and_no_darker_where_it_crosses_itself() {
    let old = "<</Subtype/Highlight/C[0 1 1]/Rect[20 20 80 40]/QuadPoints[20 40 80 40 20 20 80 20]>>";
    let folder = board_of(&[pdf("", &[(&format!("{SQUARE}/Annots[100 0 R]"), "70 70 20 20 re f")], &[old])]);
    let points =
        [(50.0, 250.0), (250.0, 50.0), (250.0, 250.0), (50.0, 50.0)].map(|(x, y)| on_page(&folder, 1, x, y));
    import_lines(
        &folder,
        &[
            json!({"type": "stroke", "points": points, "width": 20, "color": "#ffee0080", "highlighter": true}),
        ],
    );
    export(&folder, &[]);
    let shown = UiState::page(&folder, 1);
    assert!(shown.at(80, 220).iter().all(|&channel| channel < 20));
    assert!(shown.at(200, 100)[0] > 240 && shown.at(200, 100)[2] < 160);
    assert_eq!(shown.at(150, 150), shown.at(200, 100));
    assert_eq!(shown.at(50, 270), [0, 255, 255]);
}

#[test]
fn text_links_outlines_and_labels_survive_alone_and_together() {
    let titles = ["Alpha", "Beta"];
    for count in [1, 2] {
        let folder = board_of(&titles.map(book)[..count]);
        let typed = json!({"type": "text", "text": "Größe <&>", "centre": on_page(&folder, 1, 150.0, 200.0)});
        import_lines(&folder, &[typed]);
        export(&folder, &[]);
        let (text, html) =
            (tool(&folder, "pdftotext out.pdf -"), tool(&folder, "pdftohtml -xml -stdout -i out.pdf"));
        assert!(text.contains("Größe <&>"), "{text}");
        for (title, last) in titles[..count].iter().zip([2, 4]) {
            assert!(html.contains(&format!("#{last}\">{title}</a>")), "{html}");
            assert!(html.contains(&format!("<item page=\"{last}\">{title} chapter")), "{html}");
        }
        assert_eq!(tool(&folder, "pdfinfo -url out.pdf").matches("https://example.org/").count(), count);
    }
}

#[test]
fn each_page_keeps_its_own_label() {
    let folder = board_of(&[book("Alpha"), pdf("", &[(SQUARE, "")], &[]), book("Beta")]);
    let labels = || -> Vec<_> {
        let entries = structure(&folder, "pagelabels");
        let text = |entry: &Value| {
            entry["label"]["/P"].as_str().map_or(entry["label"]["/St"].to_string(), |text| text[2..].into())
        };
        entries.as_array().unwrap().iter().map(text).collect()
    };
    export(&folder, &[]);
    assert_eq!(labels(), ["i", "ii", "3", "i", "ii"]);
    export(&folder, &["--page", "2"]);
    assert_eq!(labels(), ["ii"]);
}

#[test]
fn filled_forms_keep_their_values_apart_and_a_page_brings_only_its_own() {
    let folder = board_of(&[form("Alice"), form("Bob"), form("Carol")]);
    let fields = || -> Vec<_> {
        let fields = structure(&folder, "acroform")["fields"].take();
        let text = |field: &Value| {
            format!("{}={}", field["fullname"].as_str().unwrap(), &field["value"].as_str().unwrap()[2..])
        };
        fields.as_array().unwrap().iter().map(text).collect()
    };
    export(&folder, &[]);
    let names: Vec<_> = fields().into_iter().step_by(2).collect();
    assert_eq!(names, ["person.name=Alice", "person (2).name=Bob", "person (3).name=Carol"]);
    let text = tool(&folder, "pdftotext out.pdf -");
    assert_eq!(
        Vec::from_iter(text.split_whitespace()),
        ["Alice", "Private", "Bob", "Private", "Carol", "Private"]
    );

    export(&folder, &["--page", "3"]);
    assert_eq!(fields(), ["person.name=Bob"]);
    assert!(memchr::memmem::find(&folder.read("out.pdf"), b"Private").is_none());
}

#[test]
fn hidden_layers_stay_hidden_and_the_others_show() {
    let folder = board_of(&["/OFF[100 0 R]", "/OFF[100 0 R]", "/BaseState/OFF", ""].map(layered));
    let colors = |page| [BLUE, RED].map(|color| UiState::page(&folder, page).around(color).is_some());
    export(&folder, &[]);
    assert_eq!([1, 4, 5, 7].map(colors), [[true, false], [true, false], [true, false], [true, true]]);
    export(&folder, &["--page", "2"]);
    assert_eq!(colors(1), [true, false]);
}

#[test]
fn a_copied_pop_up_still_belongs_to_its_note() {
    let note = "<</Type/Annot/Subtype/Text/Rect[9 9 29 29]/Contents(Why)/Popup 101 0 R>>";
    let pop_up = "<</Type/Annot/Subtype/Popup/Rect[40 40 140 90]/Parent 100 0 R>>";
    let folder = board_of(&[pdf(
        "",
        &[(&format!("{SQUARE}/Annots[100 0 R 101 0 R]"), ""), (SQUARE, "")],
        &[note, pop_up],
    )]);
    export(&folder, &["--page", "1"]);
    let objects = structure(&folder, "qpdf")[1].take();
    let pop_up =
        objects.as_object().unwrap().values().find(|object| object["value"]["/Subtype"] == "/Popup").unwrap();
    assert_eq!(
        objects[format!("obj:{}", pop_up["value"]["/Parent"].as_str().unwrap())]["value"]["/Contents"],
        "u:Why"
    );
}

fn needs_password(folder: &Folder) -> bool {
    Command::new("qpdf").arg("--requires-password").arg(folder.path("out.pdf")).status().unwrap().success()
}

#[test]
fn a_password_outranks_mere_restrictions_and_both_are_reported() {
    let folder = board_of(&[book("Mine")]);
    tool(&folder, "qpdf --encrypt  owner 256 --print=none -- 0.pdf restricted.pdf");
    tool(&folder, &format!("qpdf --encrypt {PASSWORD} owner 256 -- 0.pdf locked.pdf"));
    let export_with = |name| {
        warnings_of(&folder, &["import", "board.quad", name], PASSWORD);
        warnings_of(&folder, &["export", "board.quad", "out.pdf"], PASSWORD)
    };
    assert!(
        export_with("restricted.pdf").contains("no page of the export allows printing")
            && !needs_password(&folder)
    );
    assert!(export_with("locked.pdf").contains("not those of restricted.pdf") && needs_password(&folder));
}

#[test]
fn a_signature_is_kept_with_its_bytes_or_left_out_with_a_remark() {
    let field = "<</Type/Annot/Subtype/Widget/FT/Sig/T(s)/Rect[0 0 9 9]/V 101 0 R>>";
    let pages = [(&*format!("{SQUARE}/Annots[100 0 R]"), ""), (SQUARE, "")];
    let signed = pdf(
        "/AcroForm<</Fields[100 0 R]/SigFlags 3>>",
        &pages,
        &[field, "<</Type/Sig/ByteRange[0 9 19 9]/Contents<3082>>>"],
    );
    let folder = board_of(std::slice::from_ref(&signed));
    import_lines(&folder, &[dot([20.0, 20.0])]);
    export(&folder, &[]);
    assert!(folder.read("out.pdf").starts_with(&signed));

    folder.write("book.pdf", book("Alpha"));
    folder.run(&["import", "board.quad", "book.pdf"]);
    for options in [&[][..], &["--page", "1"]] {
        let warnings = warnings_of(&folder, &[&["export", "board.quad", "out.pdf"], options].concat(), "");
        assert!(warnings.contains("the signature of 0.pdf is left out"), "{warnings}");
        assert!(!structure(&folder, "qpdf").to_string().contains("ByteRange"));
    }
}

#[test]
fn the_source_is_not_replaced_by_fewer_pages_nor_a_protected_file_at_all() {
    let (folder, source) = (Folder::new(), book("Alpha"));
    folder.write("book.pdf", &source);
    folder.write("renamed.pdf", &source);
    folder.run(&["import", "part.quad", "book.pdf", "--pages", "1"]);
    folder.run(&["import", "whole.quad", "book.pdf"]);
    for target in ["book.pdf", "renamed.pdf"] {
        folder.refuses(&["export", "part.quad", target], &[target, "would lose"]);
        folder.refuses(&["export", "whole.quad", target, "--page", "2"], &[target, "would lose"]);
        folder.refuses(&["export", "whole.quad", target, "--view", "0,0,1"], &[target, "would lose"]);
        assert!(folder.read(target) == source);
    }
    folder.run(&["export", "whole.quad", "book.pdf"]);
    folder.refuses(&["export", "part.quad", "book.pdf"], &["would lose"]);
    for _ in 0..2 {
        folder.run(&["export", "part.quad", "first.pdf"]);
    }
    std::fs::set_permissions(folder.path("first.pdf"), std::os::unix::fs::PermissionsExt::from_mode(0o444))
        .unwrap();
    folder.refuses(&["export", "whole.quad", "first.pdf"], &["write-protected"]);
}

#[test]
fn tiny_text_stays_text_and_covered_text_is_reported() {
    let folder = board_of(&[book("Alpha")]);
    import_lines(&folder, &[json!({"type": "text", "text": "minute", "font_size": 0.8, "centre": [50, 50]})]);
    export(&folder, &[]);
    assert!(tool(&folder, "pdftotext out.pdf -").contains("minute"));

    let cover = |centre| json!({"type": "shape", "shape": "rectangle", "centre": centre, "size": [90, 40], "fill": "#000"});
    import_lines(&folder, &[cover(on_page(&folder, 1, 200.0, 250.0))]);
    export(&folder, &[]);
    import_lines(&folder, &[cover(on_page(&folder, 2, 90.0, 92.0))]);
    for name in ["out.pdf", "out.svg"] {
        assert!(
            warnings_of(&folder, &["export", "board.quad", name], "").contains("covered text, as on page 2")
        );
    }
    import_lines(&folder, &[cover([50.0, 50.0])]);
    assert!(
        warnings_of(&folder, &["export", "board.quad", "out.pdf", "--page", "1"], "")
            .contains("covered text is")
    );
}

#[test]
fn a_pruned_pdf_keeps_the_outline_links_and_labels_of_its_pages() {
    let link = |target: &str, bottom: u32| {
        format!("<</Subtype/Link/Rect[50 {bottom} 200 {}]/A<</S/GoTo/D({target})>>>>", bottom + 40)
    };
    let heading = |title: &str, rest: &str| format!("<</Title({title})/Dest({title})/Parent 101 0 R{rest}>>");
    let folder = Folder::new();
    folder.write("book.pdf", pdf(
        "/Outlines 101 0 R/PageLabels<</Nums[0<</S/r>>]>>/Names<</Dests<</Names[(Last)[14 0 R/XYZ 0 99 0](Middle)[12 0 R/Fit]]>>>>",
        &[(&format!("{SQUARE}/Annots[{}{}]", link("Middle", 90), link("Last", 190)), &words("Start")), (SQUARE, ""), (SQUARE, "")],
        &["<<>>", "<</First 102 0 R/Last 102 0 R>>", &heading("Middle", "/First 103 0 R/Last 103 0 R"), &heading("Last", "")],
    ));
    folder.run(&["import", "board.quad", "book.pdf", "--pages", "1,3"]);
    export(&folder, &[]);
    let html = tool(&folder, "pdftohtml -xml -stdout -i out.pdf");
    assert!(
        html.contains("#2\">Start</a>") && html.contains("<item page=\"2\">Last") && !html.contains("Middle"),
        "{html}"
    );
    assert_eq!(structure(&folder, "pagelabels")[1]["label"]["/P"], "u:iii");
    assert!(folder.run(&["info", "board.quad", "--page", "2"]).contains("page 3 of book.pdf"));
}

#[test]
#[ignore = "needs the corpus in ../shared"]
fn every_page_of_the_corpus_looks_the_same_once_its_pdf_is_pruned() {
    for row in manifest().into_iter().filter(|row| row[0].starts_with("pdf/")) {
        let (folder, password) = (Folder::new(), row[5].as_str());
        folder.write("source.pdf", std::fs::read(corpus().join(&row[0])).unwrap());
        // With one page more, a PDF of a single page has something to lose too.
        let longer = [
            "--warning-exit-0",
            "--no-warn",
            &format!("--password={password}"),
            "source.pdf",
            "--pages",
            ".",
            "1-z,1",
            "--",
            "long.pdf",
        ];
        assert!(Command::new("qpdf").args(longer).current_dir(folder.path("")).status().unwrap().success());
        let last = row[4].parse::<u32>().unwrap().min(20).to_string();
        warnings_of(
            &folder,
            &["import", "board.quad", "long.pdf", "--pages", &format!("1-{last}")],
            password,
        );
        warnings_of(&folder, &["export", "board.quad", "out.pdf"], password);
        let pictures = |name| {
            let options = ["-cropbox", "-scale-to", "500", "-l", &last, "-upw", password, name];
            Command::new("pdftoppm").args(options).current_dir(folder.path("")).output().unwrap().stdout
        };
        let [pruned, whole] = ["out.pdf", "long.pdf"].map(pictures);
        // PDFium rounds numbers as it saves, which can shade an edge.
        let is_alike = pruned.iter().zip(&whole).all(|(a, b)| a.abs_diff(*b) < 32);
        assert!(!pruned.is_empty() && pruned.len() == whole.len() && is_alike, "{}", row[0]);
    }
}

#[test]
fn a_password_survives_or_the_export_says_what_it_loses() {
    for cipher in ["128 --use-aes=y", "256"] {
        let folder = Folder::new();
        folder.write("open.pdf", book("Secret"));
        folder.write("layers.pdf", layered("/OFF[100 0 R]"));
        tool(&folder, &format!("qpdf --encrypt {PASSWORD} owner {cipher} -- open.pdf locked.pdf"));
        let run = |arguments: &[&str]| warnings_of(&folder, arguments, PASSWORD);
        run(&["import", "board.quad", "locked.pdf"]);
        import_lines(&folder, &[dot(on_page(&folder, 1, 20.0, 20.0))]);
        for options in [&[][..], &["--page", "1"]] {
            run(&[&["export", "board.quad", "out.pdf"], options].concat());
            assert!(
                tool(&folder, &format!("pdfinfo -upw {PASSWORD} out.pdf")).contains("Encrypted:       yes")
            );
            assert!(tool(&folder, &format!("pdftotext -upw {PASSWORD} out.pdf -")).contains("Secret"));
        }
        assert!(
            run(&["export", "board.quad", "out.pdf", "--view", "200,200,1"]).contains("has its password")
        );
        assert!(needs_password(&folder));
        for name in ["out.png", "out.svg"] {
            assert!(
                run(&["export", "board.quad", name])
                    .contains("locked.pdf is protected, but this export shows it without a password")
            );
        }

        // The open format holds the PDF as it is, so it needs no password.
        folder.run(&["export", "board.quad", "all.jsonl"]);
        folder.run(&["import", "copy.quad", "all.jsonl"]);

        run(&["import", "board.quad", "layers.pdf"]);
        assert!(
            run(&["export", "board.quad", "out.pdf"]).contains("has its password") && needs_password(&folder)
        );
        tool(&folder, &format!("qpdf --password={PASSWORD} --decrypt --replace-input out.pdf"));
        assert_eq!([BLUE, RED].map(|color| UiState::page(&folder, 3).around(color).is_some()), [true, false]);
    }
}

#[test]
fn a_note_in_the_margin_widens_its_page_without_uncovering_what_was_cropped() {
    let folder =
        board_of(&[pdf("", &[(CROPPED, "1 0 0 rg 355 0 145 700 re f 0 0 1 rg 50 600 20 20 re f")], &[])]);
    import_lines(&folder, &[dot(on_page(&folder, 1, 380.0, 300.0))]);
    export(&folder, &[]);
    let shown = UiState::page(&folder, 1);
    assert!(matches!(sizes(&folder)[..], [[385..420, 600]]));
    assert!(shown.around(MAGENTA).unwrap().center().distance_to((380.0, 300.0).into()) < 1.0);
    assert!(shown.around(BLUE).unwrap().center().distance_to((10.0, 10.0).into()) < 1.0);
    assert_eq!(shown.around(RED), None);
}

#[test]
fn pages_keep_their_sizes_and_far_ink_gets_sheets_of_its_own() {
    let own = [[595, 842], [842, 595], [842, 1191], [960, 540]];
    let boxes = own.map(|[width, height]| format!("/MediaBox[0 0 {width} {height}]"));
    let folder = board_of(&[pdf("", &boxes.each_ref().map(|entries| (entries.as_str(), "")), &[])]);
    import_lines(&folder, &[dot([-9e8, -9e8]), dot([50_000.0, 0.0])]);
    export(&folder, &[]);
    assert_eq!((sizes(&folder).len(), &sizes(&folder)[..4]), (6, &own[..]));
    for page in [5, 6] {
        let ink = UiState::page(&folder, page).around(MAGENTA).unwrap();
        assert!((ink.width() - 9.0).abs() < 1.5 && (ink.height() - 9.0).abs() < 1.5, "{ink:?}");
    }
}

#[test]
fn a_board_without_pages_is_one_sheet_or_a4_sheets_with_none_blank() {
    let folder = Folder::new();
    import_lines(&folder, &[[-1000.0, -700.0], [1000.0, -700.0], [-1000.0, 700.0], [1000.0, 700.0]].map(dot));
    export(&folder, &[]);
    assert_eq!(sizes(&folder).len(), 1);
    let ink = UiState::page(&folder, 1).around(MAGENTA).unwrap();
    assert!((ink.width() - 1509.0).abs() < 1.5 && (ink.height() - 1059.0).abs() < 1.5, "{ink:?}");
    export(&folder, &["--a4"]);
    assert_eq!(sizes(&folder), [[595, 842]; 4]);
    assert!((1..=4).all(|page| UiState::page(&folder, page).around(MAGENTA).is_some()));
}

#[test]
fn exporting_over_the_source_keeps_its_pages() {
    let folder = Folder::new();
    folder.write("out.pdf", book("Alpha"));
    folder.run(&["import", "board.quad", "out.pdf"]);
    import_lines(&folder, &[dot(on_page(&folder, 2, 20.0, 20.0))]);
    for _ in 0..2 {
        export(&folder, &[]);
        assert_eq!(
            Vec::from_iter(tool(&folder, "pdftotext out.pdf -").split_whitespace()),
            ["Alpha", "Ending"]
        );
        assert!(UiState::page(&folder, 2).around(MAGENTA).is_some());
    }
}

#[test]
fn a_photo_stays_a_jpeg_and_stands_as_it_does_on_the_board() {
    for orientation in 1..=8 {
        let folder = Folder::new();
        folder.write("photo.jpg", jpeg_turned(orientation));
        folder.run(&["import", "board.quad", "photo.jpg"]);
        export(&folder, &[]);
        assert!(tool(&folder, "pdfimages -list out.pdf").contains(" jpeg "));
        let shown = UiState::page(&folder, 1);
        let [red, blue] = [RED, BLUE].map(|color| shown.around(color).unwrap());
        let corner = (red.center().x > blue.center().x, red.center().y > blue.center().y);
        assert_eq!(
            (corner, blue.width() < blue.height()),
            crate::formats::upright(orientation),
            "{orientation}"
        );
    }
}

#[test]
#[ignore = "needs the corpus in ../shared"]
fn ten_strokes_grow_a_book_by_less_than_a_quarter() {
    let source = std::fs::read(corpus().join("pdf/latex-textbook-300-pages.pdf")).unwrap();
    let folder = board_of(std::slice::from_ref(&source));
    import_lines(&folder, &Vec::from_iter((1..=10).map(|page| dot(on_page(&folder, 25 * page, 99.0, 99.0)))));
    export(&folder, &[]);
    assert!(folder.read("out.pdf").len() < source.len() * 5 / 4);
    assert!(tool(&folder, "pdftotext out.pdf -") == tool(&folder, "pdftotext 0.pdf -"));
}

#[test]
#[ignore = "needs the corpus in ../shared"]
fn real_forms_layers_and_notes_look_the_same_behind_another_pdf() {
    let picture = |folder: &Folder, path: &Path, page: &str| {
        let options = ["-r", "50", "-f", page, "-l", page, "-singlefile", "-png"];
        Command::new("pdftoppm").args(options).arg(path).arg(folder.path("shown")).output().unwrap();
        let pixels = read_png(&folder.path("shown.png")).1;
        std::fs::remove_file(folder.path("shown.png")).unwrap();
        pixels
    };
    let is_chosen =
        |row: &Vec<String>| ["widgets", "layers", "annotations"].iter().any(|word| row[6].contains(word));
    let rows: Vec<_> =
        manifest().into_iter().filter(|row| row[0].starts_with("pdf/")).filter(is_chosen).collect();
    assert!(!rows.is_empty());
    for row in rows {
        let source = corpus().join(&row[0]);
        let folder = board_of(&[pdf("", &[(SQUARE, "")], &[]), std::fs::read(&source).unwrap()]);
        assert_eq!(warnings_of(&folder, &["export", "board.quad", "out.pdf"], ""), "");
        assert!(
            picture(&folder, &folder.path("out.pdf"), "2") == picture(&folder, &source, "1"),
            "{}",
            row[0]
        );
    }
}
