//! A GPU driver that crashes or hangs costs neither the board nor the window.

use serde_json::json;

use super::desk::Desk;
use crate::formats::lines_of;
use crate::rig::{ink_in, wait_for};

const OPEN: [&str; 1] = ["board.quad"];

fn survives(fault: &str, strikes_at_start: bool) {
    let mut desk = Desk::new();
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/support/faulty_driver.rs");
    let [library, manifest] = ["driver.so", "driver.json"].map(|name| desk.folder.path(name));
    let built = std::process::Command::new("rustc")
        .args(["--edition=2024", "--crate-type=cdylib", source, "-o"])
        .arg(&library)
        .status();
    assert!(built.unwrap().success());
    desk.folder.write(
        "driver.json",
        json!({"file_format_version": "1.0.0", "ICD": {"library_path": library, "api_version": "1.1.0"}})
            .to_string(),
    );
    desk.environment
        .extend([("VK_ICD_FILENAMES", manifest.display().to_string()), ("DRIVER_FAULT", fault.into())]);
    let mark = desk.folder.drafts().beside("gpu-failed");
    std::fs::remove_file(&mark).unwrap();
    desk.folder.write(
        "in.jsonl",
        lines_of(&[json!({"type": "stroke", "points": [[0, 0], [300, 0]], "width": 9, "color": "#000"})]),
    );
    desk.folder.run(&["import", "board.quad", "in.jsonl"]);

    let mut strokes = 1;
    let mut draw = |desk: &Desk| {
        strokes += 1;
        desk.xdotool(&format!(
            "mousemove 300 {0} mousedown 1 mousemove 600 {0} mouseup 1",
            100 + 30 * strokes
        ));
        desk.strokes(strokes);
        wait_for("the stroke shows", || {
            ink_in(&desk.screenshot([450, 95 + 30 * strokes as u16, 1, 10])) > 1.0
        });
    };
    if strikes_at_start {
        desk.launch(&OPEN);
    } else {
        // Only this setting accepts a driver that draws in software.
        std::fs::create_dir_all(desk.folder.path(".config/quadrille")).unwrap();
        desk.folder.write(".config/quadrille/settings.toml", "presenter = \"gpu\"");
        desk.environment.push(("DRIVER_TRIGGER", "trigger".into()));
        desk.open(&OPEN);
        wait_for("the GPU presents", || desk.folder.path("driver-presents").exists());
        draw(&desk);
        desk.folder.write("trigger", "");
        desk.xdotool("key F3");
    }
    wait_for("the window is opened again", || mark.exists());
    desk.find_window();
    desk.wait_for_controls();
    assert!(desk.xdotool("getwindowname WINDOW").starts_with("board "));
    draw(&desk);
    desk.quit();

    let loads = desk.folder.read("driver-loads");
    desk.open(&OPEN);
    draw(&desk);
    desk.quit();
    assert_eq!(desk.folder.read("driver-loads"), loads);
}

#[test]
fn a_driver_that_aborts_as_it_loads() {
    survives("abort", true);
}

#[test]
fn a_driver_that_hangs_as_it_loads() {
    survives("hang", true);
}

#[test]
fn a_driver_that_aborts_in_the_middle_of_work() {
    survives("abort", false);
}

#[test]
fn a_driver_that_hangs_in_the_middle_of_work() {
    survives("hang", false);
}

#[test]
fn a_window_on_the_gpu_ends_with_the_process_that_was_started() {
    for signal in ["TERM", "KILL"] {
        let mut desk = Desk::new();
        desk.open(&["--presenter", "gpu"]);
        desk.xdotool("mousemove 300 300 mousedown 1 mousemove 600 300");
        wait_for("the wet stroke shows", || ink_in(&desk.screenshot([590, 295, 1, 10])) > 1.0);
        desk.play(&json!({"run": ["sh", "-c", format!("kill -{signal} {}", desk.process_id())]}));
        assert_eq!(desk.exit_status(), (signal == "TERM").then_some(0));
        wait_for("the window goes", || desk.screenshot([450, 200, 1, 1])[0] & 0xff_ffff == 0);
        desk.strokes(1);
    }
}
