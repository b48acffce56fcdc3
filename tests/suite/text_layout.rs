//! Text looks the same on every machine, and keeps its size in a box that another font measured.

use serde_json::json;

use crate::formats::lines_of;
use crate::rig::Folder;

/// The text's lines, and how much it is scaled across and down, from an SVG of it.
fn laid_out(item: serde_json::Value) -> (Vec<String>, [f64; 2]) {
    let folder = Folder::new();
    folder.write("in.jsonl", lines_of(&[item]));
    folder.run(&["import", "board.quad", "in.jsonl"]);
    folder.run(&["export", "board.quad", "out.svg"]);
    let svg = String::from_utf8(folder.read("out.svg")).unwrap();
    let lines = svg.split("preserve\">").skip(1).map(|rest| rest.split('<').next().unwrap().into());
    let matrix: Vec<_> = svg.rsplit("matrix(").next().unwrap().split(' ').collect();
    (lines.collect(), [0, 3].map(|at| matrix[at].parse::<f64>().unwrap() * 32.0 / 20.0))
}

#[test]
fn text_from_a_narrower_font_keeps_its_height_and_its_lines() {
    // Each box is what Liberation Sans needs at 20 units.
    let boxes = [
        (json!({"text": "Messaging", "size": [96, 25], "wraps": false}), vec!["Messaging"]),
        (json!({"text": "Messaging", "size": [96, 25]}), vec!["Messaging"]),
        (json!({"text": "Messaging", "size": [116, 200], "fill": "#ff0"}), vec!["Messaging"]),
        (json!({"text": "two words and then more", "size": [130, 50]}), vec!["two words and", "then more"]),
    ];
    for (mut item, expected) in boxes {
        (item["type"], item["centre"]) = (json!("text"), json!([0, 0]));
        let (lines, [across, down]) = laid_out(item.clone());
        assert!(
            lines == expected && (down - 1.0).abs() < 1e-6 && across > 0.85,
            "{item}: {lines:?} {across} {down}"
        );
    }
    let (lines, scale) =
        laid_out(json!({"type": "text", "text": "m".repeat(20), "centre": [0, 0], "size": [200, 50]}));
    assert_eq!((lines.len(), scale), (2, [1.0; 2]));
}

#[test]
#[cfg(target_os = "linux")]
fn a_board_looks_the_same_without_any_system_font() {
    let folder = Folder::new();
    let styled = |number: i32| {
        let family = ["sans", "serif", "mono"][number as usize % 3];
        let text = "Größe λόγος слово שלום";
        json!({"type": "text", "text": text, "family": family, "bold": number & 1 > 0, "italic": number & 2 > 0, "centre": [0, 30 * number]})
    };
    folder.write("in.jsonl", lines_of(&Vec::from_iter((0..12).map(styled))));
    folder.write("fonts.conf", "<fontconfig/>");
    folder.run(&["import", "usual.quad", "in.jsonl"]);
    folder.run(&["export", "usual.quad", "usual.png"]);
    for arguments in [["import", "bare.quad", "in.jsonl"], ["export", "bare.quad", "bare.png"]] {
        assert!(
            folder
                .command(&arguments)
                .env("FONTCONFIG_FILE", folder.path("fonts.conf"))
                .status()
                .unwrap()
                .success()
        );
    }
    let usual = crate::rig::read_png(&folder.path("usual.png"));
    assert!(usual == crate::rig::read_png(&folder.path("bare.png")) && crate::rig::ink_in(&usual.1) > 5000.0);
}
