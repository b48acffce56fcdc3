//! Sizes, colours, copied styles, and emphasis and lists within a text.

use quadrille::document::{Emphasis, Restyle, Text};
use quadrille::editor::{Command, Input, Key, Modifiers, Typed};
use quadrille::geometry::{Color, Dash};

use crate::diagrams::{blank, draw_boxes, restyle};
use crate::merging::{edit, merge, open, type_at};
use crate::parents::reopened;
use crate::rig::{Rig, color_at, ink_in};

const RED: Color = Color::rgb(0xdc2626);

fn press(rig: &mut Rig, key: Key, shift: bool) -> &mut Rig {
    rig.input(Input::Type(Typed::Key(key, Modifiers { shift, ..Default::default() })))
}

fn toggle(rig: &mut Rig, emphasis: Emphasis) -> &mut Rig {
    rig.command(Command::Toggle(emphasis))
}

fn text(rig: &Rig) -> Text {
    rig.objects()[0].text.clone().unwrap()
}

fn marked(rig: &Rig) -> Vec<(Emphasis, String)> {
    let text = text(rig);
    text.marks.iter().map(|(emphasis, range)| (emphasis, text.content[range].into())).collect()
}

#[test]
fn sizes_stay_the_same_between_25_and_400_percent_and_follow_the_zoom_beyond() {
    for (zoom, expected) in [(0.025, 10.0), (0.25, 1.0), (0.6, 1.0), (4.0, 1.0), (40.0, 0.1)] {
        let (_folder, mut rig) = blank();
        draw_boxes(rig.look_at((0.0, 0.0), zoom), &[(100.0, 100.0)])
            .keys("T")
            .stroke(&[(400.0, 400.0)])
            .type_text("a");
        let sizes = [
            f64::from(rig.objects()[0].style.width) / 3.0,
            rig.objects()[1].text.as_ref().unwrap().size / 20.0,
        ];
        assert!(sizes.iter().all(|size| (size / expected - 1.0).abs() < 1e-6), "{zoom}: {sizes:?}");
    }
}

#[test]
fn outline_fill_and_text_have_their_own_colours_and_styles_carry_on_and_are_copied() {
    let (_folder, mut rig) = blank();
    draw_boxes(&mut rig, &[(100.0, 100.0), (300.0, 100.0)])
        .stroke(&[(120.0, 100.0)])
        .keys("Enter")
        .type_text("a")
        .keys("Esc");
    let styles = [
        Restyle::Fill(Color::rgb(0x123456)),
        Restyle::TextColor(Color::WHITE),
        Restyle::Color(RED),
        Restyle::Dash(Dash::Dotted),
    ];
    rig.stroke(&[(120.0, 100.0)]);
    styles.iter().for_each(|&style| _ = restyle(&mut rig, style));
    assert!(styles.iter().all(|style| rig.session.editor.styles_in_use().values.contains(style)));
    rig.keys("Ctrl+Alt+C Ctrl+A");
    assert_eq!(rig.session.editor.styles_in_use().values.get(styles[2]), None, "they differ");
    draw_boxes(rig.keys("Esc").stroke(&[(320.0, 100.0)]).keys("Ctrl+Alt+V"), &[(500.0, 100.0)]);
    assert!(
        rig.objects()
            .iter()
            .all(|object| object.style == rig.objects()[0].style && object.style.color == RED)
    );
}

#[test]
fn a_stroke_suits_the_ground_that_most_of_it_is_on_and_highlighters_and_formulas_show_on_black() {
    let (folder, mut rig) = blank();
    folder.write("dark.jsonl", r##"{"type":"page","box":[0,0,400,600],"fill":"#000000"}"##);
    rig.import(folder.path("dark.jsonl")).look_at((400.0, 300.0), 1.0).keys("P");
    rig.stroke(&[380.0, 450.0, 520.0, 590.0, 660.0].map(|x| (x, 100.0)));
    let picture = rig.keys("M").stroke(&[(100.0, 200.0), (300.0, 200.0)]).settle();
    assert_eq!(color_at(&picture, (550.0, 100.0)), [0x1d; 3]);
    assert!(color_at(&picture, (200.0, 200.0))[0] > 0x40);
    rig.keys("X")
        .stroke(&[(100.0, 400.0)])
        .input(quadrille::editor::Input::Latex("x".into()))
        .finish()
        .keys("Esc");
    assert_eq!(rig.objects()[0].style.color, Color::WHITE);
}

#[test]
fn the_usual_pen_turns_white_on_a_dark_ground() {
    let (folder, mut rig) = blank();
    folder.write("dark.jsonl", r##"{"type":"page","box":[0,0,400,600],"fill":"#202030"}"##);
    rig.import(folder.path("dark.jsonl")).look_at((400.0, 300.0), 1.0).keys("P");
    let picture =
        rig.stroke(&[(100.0, 100.0), (200.0, 100.0)]).stroke(&[(500.0, 300.0), (600.0, 300.0)]).settle();
    assert_eq!([(150.0, 100.0), (550.0, 300.0)].map(|at| color_at(&picture, at)), [[0xff; 3], [0x1d; 3]]);
}

#[test]
fn emphasis_stays_on_its_letters_through_typing_undo_saving_and_json_lines() {
    let (folder, mut rig) = blank();
    toggle(rig.keys("T").stroke(&[(100.0, 100.0)]), Emphasis::Heading).type_text("Tïtle");
    press(&mut rig, Key::Enter, false).type_text("plain ");
    toggle(toggle(&mut rig, Emphasis::Bold).type_text("bö").type_text("ld"), Emphasis::Bold)
        .type_text(" end");
    (0..3).for_each(|_| _ = press(&mut rig, Key::Left, true));
    let plain = ink_in(rig.settle().pixels());
    assert!(ink_in(toggle(&mut rig, Emphasis::Underline).settle().pixels()) > plain + 10.0);
    press(&mut rig, Key::Home, false).type_text("é, ");
    let expected = [
        (Emphasis::Bold, "böld".into()),
        (Emphasis::Underline, "end".into()),
        (Emphasis::Heading, "Tïtle".into()),
    ];
    assert_eq!(marked(&rig), expected);
    press(press(&mut rig, Key::End, true), Key::Delete, false);
    assert_eq!((marked(&rig).len(), marked(rig.keys("Ctrl+Z"))), (1, expected.to_vec()));
    let rig = reopened(&folder, rig);
    assert!(rig.to_jsonl().contains(r#"{"style":"bold","from":15,"to":19}"#));
    folder.write("text.jsonl", rig.to_jsonl());
    folder.run(&["import", "again.quad", "text.jsonl"]);
    assert_eq!(marked(&open(&folder, "again.quad")), expected);
    folder.run(&["export", "again.quad", "out.svg"]);
    assert!(
        String::from_utf8(folder.read("out.svg")).unwrap().contains(r#"font-weight="bold">böld</tspan>"#)
    );
}

#[test]
fn a_list_continues_indents_and_ends() {
    let (_folder, mut rig) = blank();
    rig.keys("T").stroke(&[(100.0, 100.0)]).type_text("9. a");
    press(&mut rig, Key::Enter, false).type_text("b");
    press(press(&mut rig, Key::Enter, false), Key::Enter, false).type_text("c").command(Command::ToggleList);
    press(press(&mut rig, Key::Enter, false), Key::Tab, false).type_text("d");
    press(press(&mut rig, Key::Enter, false), Key::Tab, true).type_text("e");
    assert_eq!(text(&rig).content, "9. a\n10. b\n• c\n    • d\n• e");
}

#[test]
fn the_emphasis_of_two_copies_merges_onto_the_same_words() {
    let (folder, mut rig) = blank();
    rig.keys("T").stroke(&[(400.0, 300.0)]).type_text("one two").keys("Esc");
    rig.session.close().unwrap();
    folder.write("copy.quad", folder.read("board.quad"));
    edit(&folder, "board.quad", |rig| {
        type_at(rig, Key::Home, "");
        toggle(rig, Emphasis::Italic).type_text("zero");
        toggle(rig, Emphasis::Italic).type_text(" ");
    });
    edit(&folder, "copy.quad", |rig| {
        type_at(rig, Key::End, "");
        (0..3).for_each(|_| _ = press(rig, Key::Left, true));
        toggle(rig, Emphasis::Bold);
    });
    merge(&folder);
    assert_eq!(
        marked(&open(&folder, "board.quad")),
        [(Emphasis::Bold, "two".into()), (Emphasis::Italic, "zero".into())]
    );
}

#[test]
fn a_brief_notice_fades_and_an_imports_report_is_one_line() {
    let (folder, mut rig) = blank();
    folder.write(
        "odd.excalidraw",
        r#"{"elements":[{"type":"embeddable"},{"type":"ellipse","width":9,"height":9,"roughness":1}]}"#,
    );
    rig.import(folder.path("odd.excalidraw")).keys("Ctrl+A Ctrl+L Delete");
    let shown = |rig: &Rig| {
        Vec::from_iter(
            rig.session
                .notices
                .shown
                .iter()
                .map(|notice| (notice.text.lines().count(), notice.details.len())),
        )
    };
    assert_eq!((shown(&rig), shown(rig.wait(10_000))), (vec![(1, 2), (1, 0)], vec![(1, 2)]));
}
