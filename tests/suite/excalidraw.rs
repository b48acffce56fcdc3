//! Drawings that go to Excalidraw's format and come back.

use serde_json::Value;

use crate::diagrams::{blank, draw_boxes};
use crate::rig::{Folder, look_the_same, read_png};

fn elements(bytes: &[u8]) -> Vec<Value> {
    let file: Value = serde_json::from_slice(bytes).unwrap();
    file["elements"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|element| element["isDeleted"] != true)
        .cloned()
        .collect()
}

/// Returns what each element is and what it is tied to, in no particular order.
fn outline(elements: &[Value]) -> Vec<String> {
    let has = |id: &Value| !id.is_null() && elements.iter().any(|other| other["id"] == *id);
    let describe = |element: &Value| {
        let ends = ["startBinding", "endBinding"].map(|end| has(&element[end]["elementId"]));
        let heads = ["startArrowhead", "endArrowhead"]
            .map(|end| element["type"] == "arrow" && !element[end].is_null());
        let words = element.get("originalText").or(element.get("text"));
        let is_shape = !["text", "image", "freedraw"].contains(&element["type"].as_str().unwrap());
        let look = (
            is_shape.then_some(&element["roughness"]),
            &element["fontFamily"],
            element["points"].as_array().map(Vec::len),
        );
        format!("{} {ends:?} {heads:?} {words:?} {look:?} {}", element["type"], has(&element["frameId"]))
    };
    let mut all = Vec::from_iter(elements.iter().map(describe));
    all.sort();
    all
}

/// Exports `board.quad`, and checks that importing that gives the same picture. Returns the elements.
fn there_and_back(folder: &Folder) -> Vec<Value> {
    folder.run(&["export", "board.quad", "out.excalidraw"]);
    folder.run(&["import", "back.quad", "out.excalidraw"]);
    let info = folder.json(&["info", "board.quad"]);
    let [x, y, width, height] = [0, 1, 2, 3].map(|index| info["bounds"][index].as_f64().unwrap());
    let view = format!(
        "{},{},{}",
        x + width / 2.0,
        y + height / 2.0,
        (1900.0 / width).min(1060.0 / height).min(1.0)
    );
    let [before, after] = ["board.quad", "back.quad"].map(|board| {
        folder.run(&["export", board, "out.png", "--view", &view]);
        read_png(&folder.path("out.png")).1
    });
    let differing = before
        .chunks(1920 * 4)
        .zip(after.chunks(1920 * 4))
        .filter(|(a, b)| !look_the_same(a, b, 1920))
        .count();
    assert_eq!(differing, 0, "strips differ");
    elements(&folder.read("out.excalidraw"))
}

#[test]
fn a_diagram_keeps_its_labels_arrows_frame_and_nested_groups() {
    let (folder, mut rig) = blank();
    draw_boxes(&mut rig, &[(100.0, 100.0)])
        .stroke(&[(120.0, 100.0)])
        .keys("Enter")
        .type_text("A label that wraps")
        .keys("Alt+Enter Ctrl+A G");
    rig.keys("Esc P")
        .stroke(&[(100.0, 300.0), (200.0, 320.0), (300.0, 300.0)])
        .keys("Ctrl+A G W")
        .stroke(&[(50.0, 30.0), (600.0, 400.0)]);
    rig.session.close().unwrap();
    let written = there_and_back(&folder);
    let of = |kind: &str| written.iter().find(|element| element["type"] == kind).unwrap();
    assert!(
        of("text")["containerId"] == of("rectangle")["id"]
            && of("arrow")["startBinding"]["elementId"] == of("rectangle")["id"]
    );
    assert_eq!(["arrow", "freedraw"].map(|kind| of(kind)["groupIds"].as_array().unwrap().len()), [2, 1]);
    assert!(of("freedraw")["frameId"] == of("frame")["id"] && of("frame")["name"] == "Frame 1");
    folder.run(&["export", "back.quad", "again.excalidraw"]);
    let again = elements(&folder.read("again.excalidraw"));
    let depths = |all: &[Value]| {
        Vec::from_iter(all.iter().map(|element| element["groupIds"].as_array().unwrap().len()))
    };
    assert_eq!((outline(&again), depths(&again)), (outline(&written), depths(&written)));
}

#[test]
#[ignore = "needs the corpus in ../shared"]
fn the_corpus_goes_there_and_back_whole() {
    let corpus = crate::formats::corpus().join("excalidraw");
    for path in corpus.read_dir().unwrap().map(|entry| entry.unwrap().path()) {
        println!("{}", path.display());
        let folder = Folder::new();
        folder.run(&["import", "board.quad", path.to_str().unwrap()]);
        let [written, original] =
            [there_and_back(&folder), elements(&std::fs::read(&path).unwrap())].map(|all| outline(&all));
        let differences = Vec::from_iter(written.iter().zip(&original).filter(|(a, b)| a != b).take(3));
        assert!(written == original, "{} and {}: {differences:?}", written.len(), original.len());
    }
}
