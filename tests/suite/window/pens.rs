//! Pens, palms and keyboards, through the real window.

use quadrille::store::BoardFile;
use serde_json::json;

use super::compositor::Compositor;
use super::desk::Desk;
use crate::rig::{Folder, SAMPLE_PDF, ink_in, samples_of, wait_for};

#[test]
fn on_wayland_a_pen_draws_erases_and_pans_and_a_touchpad_pinches() {
    let folder = Folder::new();
    folder.board(&[]).close().unwrap();
    let mut compositor = Compositor::at(&folder.path("wayland"));
    let mut program = folder
        .command(&["board.quad", "--size", "1000x800", "--view", "500,400,1"])
        .env("WAYLAND_DISPLAY", folder.path("wayland"))
        .spawn()
        .unwrap();
    wait_for("the window shows", || {
        compositor.serve() || program.try_wait().unwrap().is_some_and(|status| panic!("{status}"))
    });
    let strokes = |compositor: &mut Compositor, count| {
        let read = || samples_of(&BoardFile::read(&folder.path("board.quad")).unwrap().load().unwrap());
        wait_for(&format!("the file holds {count} strokes"), || compositor.serve() && read().len() == count);
        read()
    };
    compositor.stroke(false, None, &[[200.25, 300.0, 0.1], [300.0, 300.0, 1.0]]);
    let drawn = strokes(&mut compositor, 1).remove(0);
    assert!(
        drawn[0].position.to_tuple() == (200.25, 300.0)
            && drawn[0].pressure < 0.5
            && drawn[1].pressure == 1.0
    );
    compositor.stroke(true, None, &[[250.0, 250.0, 1.0], [250.0, 350.0, 1.0]]);
    strokes(&mut compositor, 0);

    compositor.stroke(false, Some(0x14b), &[[400.0, 400.0, 0.5], [300.0, 400.0, 0.5]]);
    compositor.pinch(2.0);
    compositor.stroke(false, None, &[[700.0, 400.0, 0.5]]);
    assert_eq!(strokes(&mut compositor, 1)[0][0].position.to_tuple(), (700.0, 400.0));
    assert!(compositor.pen_has_cursor());
    program.kill().unwrap();
    program.wait().unwrap();
}

#[test]
fn a_press_on_the_controls_never_draws_and_a_hovering_pen_adds_nothing() {
    let mut desk = Desk::new();
    desk.open(&["--size", "1000x800", "--view", "500,400,1"]);
    desk.play(&json!({"points": [[500, 34, 0.5], [500, 300, 0.5], [1200, 300, 0.5]]}));
    desk.play(&json!({"points": [[300, 300, 0], [600, 500, 0]]}));
    desk.xdotool("key p mousemove 500 34 mousedown 1 mousemove 1200 300 mouseup 1 mousemove 300 300 mousemove 400 400 click 1");
    assert_eq!(desk.strokes(1)[0][0].position.to_tuple(), (400.0, 400.0));
}

#[test]
fn a_palm_is_ignored_while_the_pen_is_near_and_the_barrel_buttons_pan_and_select() {
    let mut desk = Desk::new();
    desk.open(&[SAMPLE_PDF, "--size", "1000x800", "--view", "500,400,1"]);
    desk.shows("500,400,1", [1000, 800]);
    let palm = json!({"touch": [[1, "down", 350, 500], [1, "move", 700, 250], [1, "up", 700, 250]]});
    let [first, second] = [300, 320].map(|y| json!({"points": [[200, y, 0.5], [260, y, 0.5], [262, y, 0]]}));
    desk.play_all(&[&first, &palm, &second]);
    assert_eq!(desk.strokes(2)[1][0].position.round().to_tuple(), (200.0, 320.0));
    desk.shows("500,400,1", [1000, 800]);
    desk.play_all(&[&json!({"sleep": 1}), &palm]);
    desk.shows("150,650,1", [1000, 800]);
    desk.play(&json!({"points": [[700, 250, 0], [350, 500, 0]], "button": 2}));
    desk.shows("500,400,1", [1000, 800]);
    desk.play(&json!({"points": [[150, 280, 1], [350, 280, 1], [350, 310, 1], [150, 310, 1]], "button": 3}));
    desk.xdotool("key Delete");
    desk.strokes(1);
}

#[test]
fn after_a_stall_each_stroke_has_the_tool_that_made_it() {
    let mut desk = Desk::new();
    desk.open(&["--size", "1000x800", "--view", "500,400,1"]);
    let signal = |desk: &mut Desk, name: &str| {
        desk.play(&json!({"run": ["sh", "-c", format!("kill -{name} {}", desk.process_id())]}))
    };
    signal(&mut desk, "STOP");
    desk.play(&json!({"points": [[200, 300, 0.5], [400, 300, 0.5]]}));
    desk.play(&json!({"points": [[200, 500, 0.5], [400, 500, 0.5]]}));
    desk.play(&json!({"points": [[300, 450, 0.5], [300, 550, 0.5], [600, 600, 0]], "tool": "eraser"}));
    signal(&mut desk, "CONT");
    wait_for("the first stroke shows", || ink_in(&desk.screenshot([300, 295, 1, 10])) > 1.0);
    desk.quit();
    assert_eq!(desk.strokes(1)[0][0].position.y.round(), 300.0);
}

#[test]
fn a_side_button_that_comes_in_the_place_of_the_tip_has_its_tool() {
    let mut desk = Desk::new();
    desk.open(&["--size", "1000x800", "--view", "500,400,1"]);
    desk.play(&json!({"points": [[200, 300, 0.5], [300, 300, 0.5]]}));
    desk.strokes(1);
    desk.play(&json!({"points": [[150, 280, 1], [350, 280, 1], [350, 320, 1], [150, 320, 1]], "tip": 3}));
    desk.xdotool("key Delete");
    desk.strokes(0);
}

#[test]
fn large_contents_pass_through_the_x11_clipboard_in_every_form() {
    let mut desk = Desk::new();
    let mut random = fastrand::Rng::with_seed(3);
    image::RgbImage::from_fn(700, 500, |_, _| image::Rgb([random.u8(..), 0, random.u8(..)]))
        .save(desk.folder.path("noise.png"))
        .unwrap();
    desk.open(&["--size", "1000x800", "--view", "500,400,1"]);
    let shell = |desk: &mut Desk, line: &str| {
        desk.play(&json!({"run": ["sh", "-c", format!("cd {}; {line}", desk.folder.path("").display())]}))
    };
    shell(&mut desk, "xclip -selection clipboard -t image/png noise.png >/dev/null 2>&1");
    desk.xdotool("mousemove 500 400 key ctrl+v");
    wait_for("the picture is pasted", || ink_in(&desk.screenshot([450, 350, 100, 100])) > 5000.0);
    desk.xdotool("key t mousemove 300 100 click 1 type word");
    desk.xdotool("key Escape ctrl+a ctrl+c");
    wait_for("the text is on offer", || {
        shell(&mut desk, "xclip -selection clipboard -o >text 2>&1; true");
        desk.folder.read("text") == b"word"
    });
    shell(
        &mut desk,
        "xclip -selection clipboard -o -t image/png >out.png; xclip -selection clipboard -o -t image/svg+xml >out.svg",
    );
    assert!(image::open(desk.folder.path("out.png")).unwrap().width() > 1000);
    assert!(
        desk.folder.read("out.svg").len() > 500_000 && desk.folder.read("out.svg").ends_with(b"</svg>\n")
    );
}

#[test]
fn ink_lands_under_the_pointer_at_every_display_scale() {
    let mut desk = Desk::new();
    for (count, scale) in (1..).zip(["1.25", "2"]) {
        desk.environment = vec![("WINIT_X11_SCALE_FACTOR", scale.into())];
        desk.open(&["--size", "640x480", "--view", "0,0,1"]);
        desk.xdotool("key ctrl+plus key ctrl+0 key shift+1 key ctrl+0 mousemove 700 300 click 1");
        desk.strokes(count);
        wait_for("the dot is under the pointer", || ink_in(&desk.screenshot([699, 299, 2, 2])) > 3.0);
        desk.quit();
    }
}

/// These are the keys' places: 52 is Z on a US keyboard, 29 is Y, 25 is W and 28 is T.
#[test]
fn shortcuts_work_on_other_layouts_and_typing_never_switches_tools() {
    let mut desk = Desk::new();
    desk.open(&["--size", "1000x800", "--view", "500,400,1"]);
    desk.xdotool("mousemove 100 700 click 1");
    for (layout, undo) in [("ru", 52), ("ara", 52), ("de", 29), ("fr", 25)] {
        desk.xdotool("mousemove 300 300 mousedown 1 mousemove 400 300 mouseup 1");
        desk.strokes(2);
        desk.play(&json!({"run": ["setxkbmap", layout]}));
        desk.xdotool(&format!("keydown 37 key {undo} keyup 37"));
        desk.strokes(1);
    }
    for layout in ["ara", "th", "il", "gr"] {
        desk.play(&json!({"run": ["setxkbmap", layout]}));
        desk.xdotool("key 33 mousemove 300 300 mousedown 1 mousemove 400 300 mouseup 1");
        desk.strokes(2);
        desk.xdotool("keydown 37 key 52 keyup 37");
        desk.strokes(1);
        desk.xdotool("keydown 37 keydown 50 key 52 keyup 50 keyup 37");
        desk.strokes(2);
        // Q is the lasso. The X server merges moves that are not waited for.
        desk.xdotool(
            "key 24 mousemove 250 250 mousedown 1 mousemove --sync 450 250 mousemove --sync 450 350",
        );
        desk.xdotool("mousemove --sync 250 350 mouseup 1");
        desk.xdotool("key Delete");
        desk.strokes(1);
    }
    desk.play(&json!({"run": ["setxkbmap", "ru"]}));
    desk.xdotool("key 28 mousemove 500 500 click 1 key 26 33 52");
    wait_for("the letters are typed", || {
        crate::rig::to_jsonl(&BoardFile::read(&desk.last_board()).unwrap().load().unwrap())
            .contains("\"узя\"")
    });
}

#[test]
fn the_keyboard_alone_searches_runs_commands_and_reaches_the_controls() {
    let mut desk = Desk::new();
    desk.folder.write("settings.toml", "\u{feff}[keys]\r\nellipse = \"X\"\r\n");
    std::fs::create_dir_all(desk.folder.path(".config/quadrille")).unwrap();
    std::fs::rename(desk.folder.path("settings.toml"), desk.folder.path(".config/quadrille/settings.toml"))
        .unwrap();
    desk.open(&[SAMPLE_PDF, "--size", "1000x800", "--view", "-5000,0,1"]);
    let board = |desk: &Desk| desk.folder.json(&["info", desk.last_board().to_str().unwrap()]);
    desk.xdotool("key x Return Escape key question type --delay 40 rectang");
    desk.xdotool("key --delay 150 Return Return Escape");
    wait_for("two shapes are made", || board(&desk)["shapes"] == 2);
    // From the menu button, past the library, select, lasso and hand, to the pen.
    desk.xdotool("key --delay 150 F6 Tab Tab Tab Tab Tab Return Escape mousemove 200 600 click 1");
    desk.strokes(1);
    desk.xdotool("key ctrl+f type --delay 40 finding");
    let is_orange = |pixel: &u32| matches!(pixel.to_be_bytes(), [_, 240..=255, 170..210, 120..160]);
    wait_for("a hit is marked", || {
        desk.screenshot([60, 300, 580, 200]).iter().filter(|pixel| is_orange(pixel)).count() > 200
    });
}

#[test]
fn the_desktop_clipboard_carries_items_and_a_second_window_shows_the_same_board() {
    let mut desk = Desk::new();
    desk.open(&["--size", "1000x800", "--view", "0,0,1"]);
    desk.xdotool("mousemove 400 400 mousedown 1 mousemove 600 400 mouseup 1 key ctrl+a ctrl+x");
    desk.xdotool("mousemove 500 600 key ctrl+v");
    wait_for("the stroke is pasted", || ink_in(&desk.screenshot([400, 599, 200, 2])) > 300.0);
    wait_for("it is saved there", || desk.strokes(1)[0][0].position.round().to_tuple() == (-100.0, 200.0));
    desk.xdotool("key shift+F5");
    let audience = desk.xdotool("search --sync --onlyvisible --name audience");
    desk.xdotool(&format!("windowmove {0} 0 0 windowsize --sync {0} 500 400", audience.trim()));
    wait_for("the audience sees it, without the controls", || {
        ink_in(&desk.screenshot([200, 298, 100, 4])) > 100.0
            && ink_in(&desk.screenshot([0, 0, 500, 290])) == 0.0
    });
}
