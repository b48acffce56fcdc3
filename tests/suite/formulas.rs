//! Typing LaTeX, and formulas in files.

use quadrille::editor::Input;
use serde_json::json;

use crate::formats::lines_of;
use crate::parents::reopened;
use crate::rig::{Folder, Rig, assets, ink_in};

/// RaTeX would take all the memory for this.
const TOO_LARGE: &str = r"\begin{alignat}{999999999}a\end{alignat}";

fn type_latex<'a>(rig: &'a mut Rig, latex: &str) -> &'a mut Rig {
    rig.input(Input::Latex(latex.into())).finish()
}

fn sources(rig: &Rig) -> Vec<String> {
    rig.objects().iter().filter_map(|object| object.own_text().map(String::from)).collect()
}

fn mistake(rig: &Rig) -> Option<String> {
    rig.session.editor.formula.as_ref()?.error.as_ref().map(ToString::to_string)
}

#[test]
fn a_formula_is_previewed_as_it_is_typed_edited_again_and_undone_in_one_step() {
    let folder = Folder::new();
    let mut rig = Rig::open(folder.board(&[]));
    type_latex(rig.keys("X").stroke(&[(400.0, 300.0)]), "a");
    let small = ink_in(rig.settle().pixels());
    assert!(mistake(type_latex(&mut rig, r"a+\nope")).unwrap().contains("at character 3"));
    assert_eq!(sources(&rig), ["a"]);
    assert_eq!(mistake(type_latex(&mut rig, r"a+\frac{1}{2}")), None);
    assert!(ink_in(rig.keys("Esc").settle().pixels()) > 0.0 && small > 0.0);
    assert!(sources(rig.keys("Ctrl+Z")).is_empty());

    rig.keys("Ctrl+Y");
    let mut rig = reopened(&folder, rig);
    rig.keys("V").double_click((405.0, 300.0));
    assert_eq!(rig.session.editor.formula.as_ref().unwrap().latex, r"a+\frac{1}{2}");
    assert_eq!(sources(type_latex(&mut rig, "b^2").keys("Esc")), ["b^2"]);
    assert_eq!(sources(rig.keys("Ctrl+Z")), [r"a+\frac{1}{2}"]);
}

#[test]
fn bad_latex_harms_nothing_and_what_was_typed_is_kept() {
    let folder = Folder::new();
    let mut rig = Rig::open(folder.board(&[]));
    rig.keys("X").stroke(&[(400.0, 300.0)]);
    let deep = "{".repeat(5000);
    for latex in [
        TOO_LARGE,
        r"\def\a{\a\a}\a",
        &deep,
        r"\rule{99999999999em}{1em}",
        r"\input{/etc/passwd}",
        r"\frac{1",
    ] {
        assert!(mistake(type_latex(&mut rig, latex)).is_some(), "{latex:.40}");
    }
    let mut rig = reopened(&folder, rig);
    assert_eq!(sources(&rig), [r"\frac{1"]);
    assert!(ink_in(rig.settle().pixels()) > 20.0);
    folder.write("in.jsonl", lines_of(&[json!({"type": "formula", "latex": TOO_LARGE, "centre": [0, 0]})]));
    folder.refuses(&["import", "other.quad", "in.jsonl"], &["line 1", "LaTeX"]);
}

#[test]
fn a_formula_is_vectors_in_exports_and_survives_json_lines() {
    let folder = Folder::new();
    folder.write("in.jsonl", r#"{"type":"formula","latex":"e^{i\\pi}+1=0","centre":[400,200]}"#);
    folder.run(&["import", "board.quad", "in.jsonl"]);
    assert_eq!(folder.json(&["info", "board.quad"])["formulas"], 1);
    for (name, picture) in [("out.svg", "<image"), ("out.pdf", "/Subtype /Image")] {
        folder.run(&["export", "board.quad", name]);
        assert!(
            folder.read(name).len() > 1000 && !String::from_utf8_lossy(&folder.read(name)).contains(picture)
        );
    }
    folder.run(&["export", "board.quad", "out.jsonl"]);
    folder.run(&["import", "again.quad", "out.jsonl"]);
    folder.run(&["export", "again.quad", "again.jsonl"]);
    assert_eq!(folder.read("again.jsonl"), folder.read("out.jsonl"));
}

#[test]
fn the_usual_constructions_are_typeset() {
    let workers = assets().workers;
    for latex in [
        r"\[ \int_0^\infty e^{-x^2}\,dx \]",
        r"\begin{pmatrix}a&b\\c&d\end{pmatrix}",
        r"\begin{cases}1&\text{größer 東}\\0\end{cases}",
        r"\newcommand{\V}{\mathbb{V}}\widehat{xy}\in\V",
        r"\ce{H2O}\color{red}\sqrt[3]{x}",
    ] {
        assert!(workers.typeset(latex).is_ok_and(|formula| formula.size.width > 1000.0), "{latex}");
    }
}
