//! What a board or an export holds can be seen in it. Secrets are planted wherever a file can hide
//! them, and everything that comes out is decoded and searched.

pub mod search;
mod secrets;

use std::os::unix::fs::PermissionsExt;

use base64::prelude::{BASE64_STANDARD, Engine};
use quadrille::document::ObjectKind;
use quadrille::formats::{Export, Source};
use quadrille::session::Job;
use quadrille::store::BoardFile;
use serde_json::{Value, json};

use crate::formats::{lines_of, warnings_of};
use crate::pdf_export::tool;
use crate::rig::{Folder, Rig, SAMPLE_PDF, mean_difference, read_png};
use search::{PASSWORD, secrets_in};

const FORMATS: [&str; 4] = ["pdf", "svg", "png", "jsonl"];

#[track_caller]
fn assert_clean(folder: &Folder, name: &str, case: &str) {
    assert_eq!(secrets_in(&folder.read(name)), [""; 0], "{name}, {case}");
}

/// Exports in each format that can take `options`.
#[track_caller]
fn assert_exports_clean(folder: &Folder, board: &str, options: &[&str]) {
    for format in FORMATS.into_iter().filter(|&format| format != "jsonl" || options.is_empty()) {
        let name = format!("out.{format}");
        warnings_of(folder, &[&["export", board, &name], options].concat(), PASSWORD);
        assert_clean(folder, &name, &format!("{board} {options:?}"));
    }
}

fn file_line(bytes: &[u8]) -> Value {
    json!({"type": "file", "id": "f", "data": BASE64_STANDARD.encode(bytes)})
}

/// The same PDF without a password, with restrictions only, and under each cipher.
fn variants_of(folder: &Folder, pdf: &[u8]) -> Vec<String> {
    folder.write("plain.pdf", pdf);
    let ciphers = [
        " owner 256",
        "pw owner 40",
        "pw owner 128 --use-aes=n --print=none",
        "pw owner 128 --use-aes=y",
        "pw owner 256",
    ];
    let encrypt = |(number, cipher)| {
        tool(
            folder,
            &format!(
                "qpdf --allow-weak-crypto --preserve-unreferenced --encrypt {cipher} -- plain.pdf {number}.pdf"
            ),
        );
        format!("{number}.pdf")
    };
    ["plain.pdf".into()].into_iter().chain(ciphers.into_iter().enumerate().map(encrypt)).collect()
}

fn picture_of(folder: &Folder, board: &str, options: &[&str]) -> (u32, Vec<u32>) {
    warnings_of(folder, &[&["export", board, "look.png"], options].concat(), PASSWORD);
    let (size, pixels) = read_png(&folder.path("look.png"));
    (size.width, pixels)
}

#[test]
fn the_search_finds_what_is_planted() {
    let found = secrets_in(&secrets::exam()).join(" ");
    for place in secrets::PDF_PLACES.iter().chain(&["pixels"]) {
        assert!(found.contains(place), "{place} is not among {found}");
    }
    let folder = Folder::new();
    folder.write("exam.pdf", secrets::exam());
    folder.run(&["import", "board.quad", "exam.pdf"]);
    for name in ["out.svg", "out.pdf"] {
        folder.run(&["export", "board.quad", name, "--view", "200,632,1", "--size", "400x400"]);
        assert_eq!(secrets_in(&folder.read(name)), ["paint", "pixels"], "{name}");
    }
    for (name, picture) in secrets::pictures_with_metadata() {
        assert!(!secrets_in(&picture).is_empty(), "{name}");
    }
}

#[test]
fn pages_that_are_left_out_are_neither_stored_nor_exported() {
    let folder = Folder::new();
    for name in variants_of(&folder, &secrets::exam()) {
        let [part, whole] = ["part", "whole"].map(|kind| format!("{kind}-{name}.quad"));
        warnings_of(&folder, &["import", &part, &name, "--pages", "1"], PASSWORD);
        assert_clean(&folder, &part, &name);
        assert_exports_clean(&folder, &part, &[]);
        let encryption = |name: &str| tool(&folder, &format!("qpdf --password=pw --show-encryption {name}"));
        if name != "0.pdf" {
            assert_eq!(encryption("out.pdf"), encryption(&name));
        }

        warnings_of(&folder, &["import", &whole, &name], PASSWORD);
        assert!(search::files_in(&folder.read(&whole)) == [folder.read(&name)]);
        assert!(
            picture_of(&folder, &part, &["--page", "1"]) == picture_of(&folder, &whole, &["--page", "1"])
        );
        assert_exports_clean(&folder, &whole, &["--page", "1"]);
        assert_exports_clean(&folder, &whole, &["--view", "200,200,1", "--size", "400x400"]);
    }
}

#[test]
fn a_page_keeps_only_its_own_part_of_what_it_shares_with_another() {
    for (number, sheet) in secrets::split_sheets().into_iter().enumerate() {
        let folder = Folder::new();
        assert!(!secrets_in(&sheet).is_empty(), "{number}");
        folder.write("sheet.pdf", sheet);
        folder.run(&["import", "whole.quad", "sheet.pdf"]);
        folder.run(&["import", "part.quad", "sheet.pdf", "--pages", "1"]);
        assert_clean(&folder, "part.quad", &format!("sheet {number}"));
        let [whole, part] =
            ["whole.quad", "part.quad"].map(|board| picture_of(&folder, board, &["--page", "1"]).1);
        assert!(crate::rig::ink_in(&whole) > 50.0 && mean_difference(&whole, &part) < 0.6, "{number}");
    }
}

#[test]
#[ignore = "needs the corpus in ../shared"]
fn the_first_page_of_each_real_pdf_looks_the_same_without_the_others() {
    for row in crate::formats::manifest()
        .into_iter()
        .filter(|row| row[0].ends_with(".pdf") && !row[0].contains("password"))
    {
        let (folder, source) = (Folder::new(), crate::formats::corpus().join(&row[0]));
        folder.write("source.pdf", std::fs::read(source).unwrap());
        tool(&folder, "qpdf --warning-exit-0 --no-warn source.pdf --pages . 1,1 -- twice.pdf");
        folder.run(&["import", "whole.quad", "twice.pdf"]);
        folder.run(&["import", "part.quad", "twice.pdf", "--pages", "1"]);
        let [whole, part] = ["whole.quad", "part.quad"]
            .map(|board| picture_of(&folder, board, &["--page", "1", "--dpi", "50"]).1);
        assert!(mean_difference(&whole, &part) < 0.3, "{}: {}", row[0], mean_difference(&whole, &part));
    }
}

#[test]
fn what_is_blacked_out_on_a_picture_is_reported() {
    let picture = json!({"type": "image", "file": "f", "centre": [0, 0], "size": [80, 80]});
    let covers = [
        (
            json!({"type": "shape", "shape": "rectangle", "centre": [0, 0], "size": [30, 9], "fill": "#000"}),
            true,
        ),
        (json!({"type": "stroke", "points": [[0, 0], [30, 0]], "width": 12, "color": "#000"}), true),
        (json!({"type": "stroke", "points": [[0, 0], [30, 0]], "width": 2, "color": "#000"}), false),
    ];
    for (cover, hides) in covers {
        let folder = Folder::new();
        folder.write(
            "in.jsonl",
            lines_of(&[file_line(&secrets::half_secret(image::ImageFormat::Png)), picture.clone(), cover]),
        );
        folder.run(&["import", "board.quad", "in.jsonl"]);
        for name in ["out.pdf", "out.svg"] {
            assert_eq!(
                warnings_of(&folder, &["export", "board.quad", name], "").contains("covered part"),
                hides
            );
        }
    }
}

#[test]
fn deleted_pages_are_gone_once_the_board_is_closed_and_its_figures_keep_only_themselves() {
    let folder = Folder::new();
    folder.write("exam.pdf", secrets::exam());
    let mut rig = Rig::open(folder.board(&[Source::File(folder.path("exam.pdf"))]));
    // The top of page 2, which ends in the middle of its picture.
    rig.look_at((200.0, 632.0), 1.0).settle();
    rig.keys("F").stroke(&[(205.0, 105.0), (595.0, 250.0)]).keys("Esc");
    for page in [2, 1] {
        let centre = rig.layer().pages().nth(page).unwrap().1.rect.center();
        // The figure lies in the page's margin, and is to stay.
        rig.look_at(centre.to_tuple(), 1.0).keys("Shift+P").shift(true);
        if let Some(kind) = rig.objects().first().filter(|_| page == 1) {
            let at = rig.on_screen(kind.place.centre);
            rig.stroke(&[at]);
        }
        rig.shift(false).keys("Delete");
    }
    assert_eq!((rig.layer().page_count(), rig.objects().len()), (1, 1));
    rig.session.save_as(folder.path("copy.quad")).unwrap();
    assert!(rig.session.flush());
    assert_exports_clean(&folder, "copy.quad", &[]);
    let (width, before) = picture_of(&folder, "copy.quad", &[]);
    assert_eq!(rig.session.close().unwrap(), [""; 0]);
    for board in ["board.quad", "copy.quad"] {
        assert_clean(&folder, board, "after closing");
        let after = picture_of(&folder, board, &[]).1;
        let green = |pixels: &[u32]| pixels.iter().filter(|&&pixel| pixel == 0xff00_a000).count() as f64;
        assert!(green(&before) > 5000.0 && (green(&after) / green(&before) - 1.0).abs() < 0.05, "{width}");
    }
}

#[test]
fn a_protected_pdf_is_pruned_when_its_password_is_at_hand_and_says_so_until_then() {
    let folder = Folder::new();
    let locked = variants_of(&folder, &secrets::exam()).pop().unwrap();
    warnings_of(&folder, &["import", "board.quad", &locked], PASSWORD);
    let connection = rusqlite::Connection::open(folder.path("board.quad")).unwrap();
    connection.execute_batch("DELETE FROM objects WHERE record NOT LIKE '%\"page\":1,%'").unwrap();
    folder.write("dot.jsonl", r##"{"type":"stroke","points":[[1,2]],"width":2,"color":"#000"}"##);

    folder.refuses(&["export", "board.quad", "out.jsonl"], &["still holds pages", "password"]);
    assert!(warnings_of(&folder, &["import", "board.quad", "dot.jsonl"], "").contains("still holds pages"));
    assert_eq!(warnings_of(&folder, &["import", "board.quad", "dot.jsonl"], PASSWORD), "");
    assert_clean(&folder, "board.quad", "with the password");
    folder.refuses(&["export", "board.quad", "out.png"], &["needs a password"]);
}

#[test]
fn a_figure_brings_only_itself_and_keeps_its_protection() {
    let folder = Folder::new();
    for name in variants_of(&folder, &secrets::exam()).into_iter().step_by(5) {
        let kind = json!({"type": "image", "file": "f", "page": 2, "page_size": [300, 300], "part": [0, 0, 1, 0.4], "centre": [0, 0], "size": [400, 160]});
        folder.write("figure.jsonl", lines_of(&[file_line(&folder.read(&name)), kind]));
        let board = format!("{name}.quad");
        warnings_of(&folder, &["import", &board, "figure.jsonl"], PASSWORD);
        assert_clean(&folder, &board, &name);
        assert_exports_clean(&folder, &board, &[]);
        let is_locked = !folder.command(&["export", &board, "out.png"]).output().unwrap().status.success();
        assert_eq!(is_locked, name != "plain.pdf");
    }
}

#[test]
fn a_view_has_only_the_letters_ink_and_pixels_in_it() {
    let folder = Folder::new();
    folder.write(
        "line.pdf",
        crate::pdf_export::pdf(
            "",
            &[("/MediaBox[0 0 600 300]", "BT/F 20 Tf 20 250 Td(IIIII WWWWWWWWWWWWWWWWW)Tj ET")],
            &[],
        ),
    );
    let items = [
        json!({"type": "text", "text": "Plain                 SECRET-beside\n\n\n\n\nSECRET-below", "centre": [170, 170]}),
        json!({"type": "stroke", "points": [[10, 10], [300, 10], [777.25, 40], [20, 20]], "width": 2, "color": "#000"}),
        json!({"type": "stroke", "points": [[10, 15], [300, 15], [400, 15], [888.25, 40]], "width": 2, "color": "#000"}),
        file_line(&secrets::half_secret(image::ImageFormat::Png)),
        json!({"type": "image", "file": "f", "centre": [60, 160], "size": [80, 80], "angle": 0.2}),
    ];
    folder.write("items.jsonl", lines_of(&items));
    folder.run(&["import", "board.quad", "line.pdf", "items.jsonl"]);
    assert_exports_clean(&folder, "board.quad", &["--view", "34,70,1", "--size", "68x140"]);
    let svg = String::from_utf8(folder.read("out.svg")).unwrap();
    assert_eq!((svg.matches("<use").count(), svg.matches("<path id=\"g").count()), (5, 1));
    assert!(svg.contains(">Pl") && !svg.contains("488.25"), "{svg}");
    assert_eq!(tool(&folder, "pdftotext out.pdf -").split_whitespace().count(), 1);
}

#[test]
fn metadata_is_dropped_at_import_and_the_picture_is_untouched() {
    for (name, picture) in secrets::pictures_with_metadata() {
        let folder = Folder::new();
        folder.write(name, &picture);
        folder.write(
            "in.jsonl",
            lines_of(&[
                file_line(&picture),
                json!({"type": "image", "file": "f", "centre": [0, 0], "size": [80, 80]}),
            ]),
        );
        for (board, source) in [("file.quad", name), ("lines.quad", "in.jsonl")] {
            folder.run(&["import", board, source]);
            assert_clean(&folder, board, name);
            assert_exports_clean(&folder, board, &[]);
        }
        if !name.ends_with("svg") {
            let upright = |bytes: &[u8]| {
                use image::ImageDecoder;
                let reader = image::ImageReader::new(std::io::Cursor::new(bytes)).with_guessed_format();
                let mut decoder = reader.unwrap().into_decoder().unwrap();
                (
                    decoder.orientation().unwrap(),
                    decoder.icc_profile().unwrap(),
                    image::DynamicImage::from_decoder(decoder).unwrap(),
                )
            };
            assert!(upright(&search::files_in(&folder.read("file.quad"))[0]) == upright(&picture), "{name}");
        }

        // As version 0.1.0 stored it.
        let connection = rusqlite::Connection::open(folder.path("file.quad")).unwrap();
        connection
            .execute("UPDATE pieces SET data = ?, checksum = ?", (&picture, crc32fast::hash(&picture)))
            .unwrap();
        connection
            .execute_batch(&format!("UPDATE files SET length = {}; DROP TABLE checked_files", picture.len()))
            .unwrap();
        assert_exports_clean(&folder, "file.quad", &[]);
        Rig::open(BoardFile::open(&folder.path("file.quad")).unwrap()).session.close().unwrap();
        assert_clean(&folder, "file.quad", name);
    }
}

#[test]
fn a_crop_can_be_undone_on_its_own_board_and_nowhere_else() {
    use image::ImageFormat::{Gif, Jpeg, Png, WebP};
    for picture in
        [Png, Jpeg, WebP, Gif].map(secrets::half_secret).into_iter().chain([secrets::half_secret_svg()])
    {
        let folder = Folder::new();
        let mirrored = json!({"type": "image", "file": "f", "part": [1, 0, 0, 0.4], "centre": [0, 0], "size": [160, 64], "angle": 0.3});
        folder.write("in.jsonl", lines_of(&[file_line(&picture), mirrored]));
        folder.run(&["import", "board.quad", "in.jsonl"]);
        assert!(!secrets_in(&folder.read("board.quad")).is_empty());
        assert_exports_clean(&folder, "board.quad", &[]);
        folder.run(&["import", "lines.quad", "out.jsonl"]);
        folder.run(&["import", "merged.quad", "board.quad"]);
        assert_clean(&folder, "merged.quad", "imported");
        let ((width, before), (_, after)) =
            (picture_of(&folder, "board.quad", &[]), picture_of(&folder, "lines.quad", &[]));
        assert!(before.len() == after.len() && mean_difference(&before, &after) < 0.5, "{width}");

        let mut rig = Rig::open(BoardFile::open(&folder.path("board.quad")).unwrap());
        rig.keys("Ctrl+A Ctrl+C Ctrl+V");
        assert!(matches!(rig.objects()[1].kind, ObjectKind::Picture { part, .. } if part.max.y == 0.4));
        let mut other =
            Rig::with_host(BoardFile::create(&folder.path("other.quad")).unwrap(), rig.session.host.clone());
        assert_eq!(other.keys("Ctrl+V").objects().len(), 1);
        other.session.close().unwrap();
        assert_clean(&folder, "other.quad", "pasted");
    }
}

#[test]
fn a_selection_or_a_copy_of_a_page_has_only_that_page() {
    let folder = Folder::new();
    folder.write("exam.pdf", secrets::exam());
    let mut rig = Rig::open(folder.board(&[Source::File(folder.path("exam.pdf"))]));
    rig.look_at((200.0, 200.0), 1.0).keys("Shift+P Ctrl+C");
    for name in FORMATS.map(|format| format!("out.{format}")) {
        let items = rig
            .session
            .editor
            .selection()
            .items(&rig.session.editor.board, false)
            .map(|(_, item)| item.clone())
            .collect();
        rig.session.start(Job::Export(Export::of(items, Default::default()), folder.path(&name)));
        rig.finish();
        assert_clean(&folder, &name, "a selection");
    }
    let copy = folder.drafts().beside("clipboard").read_dir().unwrap().next().unwrap().unwrap().path();
    assert_clean(&folder, copy.to_str().unwrap(), "the clipboard");
    let mut other =
        Rig::with_host(BoardFile::create(&folder.path("other.quad")).unwrap(), rig.session.host.clone());
    assert_eq!(other.keys("Ctrl+V").layer().page_count(), 1);
    assert!(other.session.flush());
    assert_clean(&folder, "other.quad", "pasted");
}

#[test]
fn no_copy_is_more_open_than_its_source() {
    let folder = Folder::new();
    let mode = |name: &str| folder.path(name).metadata().unwrap().permissions().mode() & 0o777;
    let set_mode = |name: &str, mode| {
        std::fs::set_permissions(folder.path(name), PermissionsExt::from_mode(mode)).unwrap()
    };
    folder.write("private.pdf", std::fs::read(SAMPLE_PDF).unwrap());
    set_mode("private.pdf", 0o600);
    folder.run(&["import", "board.quad", "private.pdf"]);
    folder.run(&["check", "board.quad", "--repair", "repaired.quad"]);
    folder.run(&["export", "board.quad", "out.jsonl"]);
    folder.run(&["import", "open.quad", SAMPLE_PDF]);
    folder.run(&["import", "over.quad", SAMPLE_PDF]);
    let usual = mode("open.quad");
    set_mode("over.quad", 0o600);

    let mut rig = Rig::open(BoardFile::open(&folder.path("board.quad")).unwrap());
    rig.stroke(&[(9.0, 9.0)]).keys("Ctrl+A Ctrl+X").session.save_as(folder.path("named.quad")).unwrap();
    rig.session.close().unwrap();
    let mut rig = Rig::open(BoardFile::open(&folder.path("open.quad")).unwrap());
    rig.session.save_as(folder.path("over.quad")).unwrap();
    rig.session.close().unwrap();

    let data = ".local/share/quadrille";
    for name in ["board.quad", "repaired.quad", "out.jsonl", "named.quad", "over.quad", data] {
        assert_eq!(mode(name) & 0o077, 0, "{name}");
    }
    for kept in ["versions", "clipboard"].map(|name| folder.path(data).join(name).read_dir().unwrap().next())
    {
        assert_eq!(kept.unwrap().unwrap().metadata().unwrap().permissions().mode() & 0o077, 0);
    }
    folder.write("any", "");
    assert_eq!(usual, mode("any") & (mode(SAMPLE_PDF) | 0o222));
}

#[test]
fn control_codes_in_names_and_values_are_shown_as_text() {
    let (folder, name) = (Folder::new(), "a\u{1b}]0;title\u{7}\u{9b}2J.pdf");
    folder.write(name, std::fs::read(SAMPLE_PDF).unwrap());
    folder.write("bad.jsonl", r#"{"type":"\u001b[2J"}"#);
    folder.run(&["import", "\u{1b}[31m.quad", name]);
    let commands: [&[&str]; 5] = [
        &["info", "\u{1b}[31m.quad", "--page", "1"],
        &["check", "\u{1b}[31m.quad"],
        &["import", "b.quad", "bad.jsonl"],
        &["info", name],
        &["info", "b.quad", "--page", "\u{9b}2J"],
    ];
    for arguments in commands {
        let output = folder.command(arguments).output().unwrap();
        let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert!(
            text.contains("\\u00") && text.chars().all(|each| each == '\n' || !each.is_control()),
            "{text:?}"
        );
    }
}
