//! The layers that users name: their order, and hiding, locking and keeping them private.

use quadrille::document::Layer;
use quadrille::editor::{Button, Input, LayerCommand};
use quadrille::geometry::Camera;

use crate::diagrams::blank;
use crate::merging::{edit, exported, merge, open};
use crate::parents::reopened;
use crate::rig::{Folder, Rig, SCREEN, color_at, read_png, wait_for};

const RED: u32 = 0xffdc_2626;
const SECRET: &str = "zanzibar";

fn layers(rig: &Rig) -> Vec<Layer> {
    rig.session.editor.board.listed_layers()
}

fn run(rig: &mut Rig, command: LayerCommand) -> &mut Rig {
    rig.input(Input::Layers(command)).finish()
}

fn change(rig: &mut Rig, number: usize, change: impl FnOnce(&mut Layer)) -> &mut Rig {
    let mut layer = layers(rig).remove(number);
    change(&mut layer);
    run(rig, LayerCommand::Change(layer))
}

/// A frame has black ink, and on a private layer red ink and a text.
fn with_private_notes() -> (Folder, Rig) {
    let (folder, mut rig) = blank();
    rig.keys("W").stroke(&[(50.0, 50.0), (750.0, 550.0)]).keys("P").stroke(&[(100.0, 100.0), (300.0, 100.0)]);
    change(run(&mut rig, LayerCommand::Add), 1, |layer| layer.private = true);
    rig.keys("3")
        .stroke(&[(100.0, 200.0), (300.0, 200.0)])
        .keys("N")
        .stroke(&[(500.0, 300.0)])
        .type_text(SECRET)
        .keys("Esc");
    (folder, rig)
}

#[test]
fn layers_stack_hide_and_lock_and_a_deleted_one_comes_back_by_undo() {
    let (folder, mut rig) = blank();
    run(&mut rig, LayerCommand::Add).keys("3").stroke(&[(100.0, 100.0), (300.0, 100.0)]);
    run(&mut rig, LayerCommand::Choose(0)).keys("2").stroke(&[(200.0, 50.0), (200.0, 150.0)]);
    let mut rig = reopened(&folder, rig);
    let top = |rig: &mut Rig| color_at(&rig.look_at((400.0, 300.0), 1.0).settle(), (200.0, 100.0));
    let (red, blue, upper) = ([0xdc, 0x26, 0x26], [0x1d, 0x4e, 0xd8], layers(&rig)[1].id);
    assert_eq!([top(&mut rig), top(run(&mut rig, LayerCommand::Move(0, upper)))], [red, blue]);
    assert_eq!(top(change(&mut rig, 1, |layer| layer.hidden = true)), red);
    change(&mut rig, 0, |layer| layer.locked = true)
        .keys("E")
        .stroke(&[(200.0, 100.0)])
        .keys("Ctrl+A Delete");
    assert_eq!(rig.layer().stroke_count(), 2);
    assert_eq!(
        top(rig.keys("P").stroke(&[(500.0, 50.0), (550.0, 50.0)])),
        blue,
        "drawing shows the layer again"
    );
    change(&mut rig, 0, |layer| (layer.locked, layer.private) = (false, true));
    assert_eq!(
        (layers(run(&mut rig, LayerCommand::Delete(upper))).len(), rig.layer().stroke_count()),
        (1, 2)
    );
    assert!(layers(rig.keys("Ctrl+Z"))[0].private && rig.layer().stroke_count() == 3);
}

#[test]
fn an_audience_sees_nothing_of_a_private_layer_not_even_while_it_is_drawn() {
    let (_folder, mut rig) = with_private_notes();
    let has_red = |rig: &mut Rig, window| rig.session.frame(window).to_pixmap().pixels().contains(&RED);
    assert!(
        rig.settle().pixels().contains(&RED)
            && !has_red(rig.keys("F5"), 0)
            && !rig.settle().pixels().contains(&RED)
    );
    assert_eq!(rig.keys("E").stroke(&[(150.0, 150.0), (150.0, 400.0)]).keys("Esc").layer().stroke_count(), 2);
    rig.session.add_window(Camera::new(SCREEN, 1.0), true);
    rig.look_at((400.0, 300.0), 1.0)
        .keys("3")
        .hold(Button::Primary, &[(100.0, 400.0), (300.0, 400.0)])
        .settle();
    assert!(has_red(&mut rig, 0) && !has_red(&mut rig, 1));
    assert!(!has_red(rig.input(Input::Release(Button::Primary)), 1));
    rig.keys("Ctrl+A").hold(Button::Primary, &[(200.0, 300.0), (220.0, 330.0)]);
    let has_frames_ink =
        |rig: &mut Rig| color_at(&rig.session.frame(1).to_pixmap(), (220.0, 130.0))[0] < 0x40;
    wait_for("both windows show the drag", || has_red(rig.wait(10), 0) && has_frames_ink(&mut rig));
    assert!(!has_red(&mut rig, 1));
}

#[test]
fn what_is_written_during_a_presentation_reaches_the_audiences_window() {
    let (_folder, mut rig) = with_private_notes();
    rig.session.add_window(Camera::new(SCREEN, 1.0), true);
    rig.wait(1).keys("F5 3").stroke(&[(200.0, 350.0), (300.0, 350.0)]);
    wait_for("the audience sees it", || rig.wait(10).session.frame(1).to_pixmap().pixels().contains(&RED));
    let private = layers(&rig)[1].id;
    assert_eq!(rig.keys("Esc").session.editor.board.current_layer(), Some(private));
}

#[test]
fn no_export_but_json_lines_has_a_private_layer_and_a_pasted_copy_stays_private() {
    let (folder, mut rig) = with_private_notes();
    rig.keys("Ctrl+A Ctrl+C Esc Ctrl+V");
    assert!(!rig.session.host.clipboard.get(false).text.unwrap().contains(SECRET));
    rig.session.close().unwrap();
    folder.run(&["import", "whole.quad", "board.quad"]);
    assert_eq!(exported(&folder, "board.quad").matches(SECRET).count(), 2);
    folder.run(&["import", "backup.quad", "out.jsonl"]);
    let layers = |board| {
        let lines = exported(&folder, board);
        let lines = lines.lines().map(|line| serde_json::from_str::<serde_json::Value>(line).unwrap());
        Vec::from_iter(lines.map(|line| ["type", "layer", "private", "text"].map(|key| line[key].clone())))
    };
    assert_eq!(layers("backup.quad"), layers("board.quad"));
    for board in ["board.quad", "whole.quad", "backup.quad"] {
        for name in ["out.svg", "out.md", "out.excalidraw"] {
            folder.run(&["export", board, name]);
            let text = String::from_utf8(folder.read(name)).unwrap();
            assert!(!text.contains(SECRET) && !text.contains("dc2626"), "{board} {name}");
        }
        folder.run(&["export", board, "out.pdf"]);
        folder.run(&["import", "printed.quad", "out.pdf"]);
        folder.run(&["export", board, "out.png"]);
        let pixels = read_png(&folder.path("out.png")).1;
        assert!(
            pixels.contains(&0xff1d_1d1d)
                && !pixels.contains(&RED)
                && !folder.run(&["notes", board]).contains(SECRET)
        );
    }
    assert_eq!(folder.run(&["search", "printed.quad", SECRET]), "");
}

#[test]
fn json_lines_names_layers_and_frames_and_a_mistyped_layer_is_refused() {
    let folder = Folder::new();
    let lines = r#"{"type":"layer","id":"mine","name":"Speaker notes","private":true}
        {"type":"frame","id":"f","name":"Plan","box":[0,0,800,450]}
        {"type":"formula","latex":"e^{i\\pi}+1=0","centre":[400,200],"parent":"f","layer":"mine"}"#;
    folder.write("plan.jsonl", lines);
    folder.run(&["import", "board.quad", "plan.jsonl"]);
    let rig = open(&folder, "board.quad");
    let [frame, formula] = &rig.objects()[..] else { panic!() };
    assert_eq!(
        (formula.tags.parent, formula.tags.layer, frame.own_text()),
        (frame.as_parent(), layers(&rig)[1].id, Some("Plan"))
    );
    folder.write("typo.jsonl", lines.replace(r#""layer":"mine""#, r#""layer":"mien""#));
    folder.refuses(&["import", "other.quad", "typo.jsonl"], &["line 3", "mien"]);
}

#[test]
fn renaming_a_layer_in_one_copy_does_not_undo_making_it_private_in_the_other() {
    let (folder, mut rig) = blank();
    run(&mut rig, LayerCommand::Add).stroke(&[(100.0, 100.0), (300.0, 100.0)]);
    run(&mut rig, LayerCommand::Choose(0)).stroke(&[(100.0, 200.0), (300.0, 200.0)]);
    rig.session.close().unwrap();
    folder.write("copy.quad", folder.read("board.quad"));
    edit(&folder, "board.quad", |rig| _ = change(rig, 1, |layer| layer.private = true));
    edit(&folder, "copy.quad", |rig| {
        _ = run(change(rig, 1, |layer| layer.name = "Answers".into()), LayerCommand::Add)
    });
    assert!(merge(&folder).contains("layer"));
    let merged = layers(&open(&folder, "board.quad"));
    assert_eq!((merged.len(), &*merged[1].name, merged[1].private), (3, "Answers", true));
}

#[test]
fn the_layers_of_xournal_come_in_by_name() {
    let folder = Folder::new();
    let layer = |name: &str| {
        format!(r#"<layer{name}><stroke tool="pen" color="red" width="2">10 10 50 50</stroke></layer>"#)
    };
    let page =
        format!(r#"<page width="200" height="200">{}{}</page>"#, layer(""), layer(r#" name="Answers""#));
    folder.write("notes.xopp", format!("<xournal>{page}{page}</xournal>"));
    folder.run(&["import", "board.quad", "notes.xopp"]);
    let rig = open(&folder, "board.quad");
    let found = Vec::from_iter(
        layers(&rig).into_iter().map(|layer| (rig.layer().count_on_layer(layer.id), layer.name)),
    );
    assert_eq!(found, [(2, "Layer 1".into()), (2, "Answers".into())]);
}
