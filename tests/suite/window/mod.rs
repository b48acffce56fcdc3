//! The real binary in a real window, under a pen, a mouse and fingers.

mod compositor;
mod desk;
mod drivers;
mod faults;
mod pens;
mod sway;

use std::path::PathBuf;

use quadrille::document::Sample;
use quadrille::store::BoardFile;
use serde_json::json;

use crate::rig::{SAMPLE_PDF, as_exported, ink_in, look_the_same, samples_of, wait_for};
use desk::Desk;

/// The columns that the style panel may cover.
const STYLE_PANEL: usize = 252;

impl Desk {
    /// A window that uses the GPU is a child of the process that was started.
    fn has_gpu_driver(&self) -> bool {
        let read =
            |id: &str, name: &str| std::fs::read_to_string(format!("/proc/{id}/{name}")).unwrap_or_default();
        let children = read(&self.process_id().to_string(), &format!("task/{}/children", self.process_id()));
        children.split_whitespace().any(|child| read(child, "maps").contains("libvulkan"))
    }

    fn last_board(&self) -> PathBuf {
        wait_for("a board is remembered", || self.folder.drafts().last_board().is_some());
        self.folder.drafts().last_board().unwrap()
    }

    /// Waits until the file, which is saved continuously, holds `count` strokes.
    fn strokes(&self, count: usize) -> Vec<Vec<Sample>> {
        let read = || samples_of(&BoardFile::read(&self.last_board()).unwrap().load().unwrap());
        wait_for(&format!("the file holds {count} strokes"), || read().len() == count);
        read()
    }

    /// Waits until the window, clear of its controls, shows what `export` gives for a view.
    fn shows(&self, view: &str, [width, height]: [u16; 2]) {
        let expected =
            as_exported(&self.folder, &self.last_board(), view, (width.into(), height.into()).into());
        let middle = |pixels: &[u32]| {
            let rows = pixels.chunks(width.into()).take(usize::from(height) - 150).skip(150);
            Vec::from_iter(rows.flat_map(|row| &row[STYLE_PANEL..]).copied())
        };
        wait_for(&format!("the window shows {view}"), || {
            let shown = self.screenshot([0, 0, width, height]);
            let [expected, shown] = [middle(&expected(&shown)), middle(&shown)];
            ink_in(&expected) > 100.0
                && look_the_same(&shown, &expected, u32::from(width) - STYLE_PANEL as u32)
        });
    }
}

#[test]
fn import_write_pan_zoom_quit_and_find_it_all_again() {
    let mut desk = Desk::new();
    desk.open(&[SAMPLE_PDF, "--size", "1000x800", "--view", "500,400,1"]);
    desk.shows("500,400,1", [1000, 800]);

    let wave: Vec<_> = (0..200)
        .map(f64::from)
        .map(|step| [200.0 + step * 3.1, 500.0 + 60.0 * (step / 9.0).sin(), 0.05 + step / 220.0])
        .collect();
    desk.play(&json!({"points": wave, "interval": 0.002}));
    let pen = desk.strokes(1).remove(0);
    for [x, y, _] in &wave {
        assert!(
            pen.iter().any(|sample| sample.position.distance_to((*x, *y).into()) < 0.1),
            "the sample at {x}, {y} was dropped"
        );
    }
    assert!(
        pen[0].pressure < 0.45
            && pen[pen.len() - 1].pressure > 0.95
            && pen.is_sorted_by(|a, b| a.pressure <= b.pressure)
    );

    desk.xdotool(
        "mousemove 80 300 mousedown 1 mousemove 120 300 mousemove 120 400 mouseup 1 mousemove 90 600 click 1",
    );
    let mouse: Vec<_> =
        desk.strokes(3)[1].iter().map(|sample| (sample.position.to_tuple(), sample.pressure)).collect();
    assert_eq!(mouse, [((80.0, 300.0), 1.0), ((120.0, 300.0), 1.0), ((120.0, 400.0), 1.0)]);
    desk.play(&json!({"points": [[70, 600, 1], [130, 600, 1]], "tool": "eraser"}));
    desk.strokes(2);
    desk.xdotool("key ctrl+z");
    desk.strokes(3);
    desk.shows("500,400,1", [1000, 800]);

    desk.xdotool("mousemove 500 400 click 5 keydown shift click 4 keyup shift");
    desk.shows("400,500,1", [1000, 800]);
    desk.xdotool("mousedown 2 mousemove 450 420 mouseup 2 keydown space mousedown 1 mousemove 500 400 mouseup 1 keyup space");
    desk.xdotool("keydown ctrl click 4 click 4 keyup ctrl");
    desk.shows("400,500,1.21", [1000, 800]);
    desk.quit();

    // With no file the last board returns, and so it does with the same PDF.
    for files in [&[][..], &[SAMPLE_PDF]] {
        desk.open(&[files, &["--size", "1000x800"]].concat());
        desk.shows("400,500,1.21", [1000, 800]);
        desk.strokes(3);
        desk.quit();
    }
}

#[test]
fn the_window_is_right_at_another_scale_and_after_a_resize() {
    let mut desk = Desk::new();
    desk.environment = vec![("WINIT_X11_SCALE_FACTOR", "1.5".into())];
    desk.open(&[SAMPLE_PDF, "--size", "600x400", "--view", "500,300,1"]);
    desk.shows("500,300,1.5", [900, 600]);
    desk.xdotool("windowsize --sync WINDOW 1301 901");
    desk.shows("500,300,1.5", [1301, 901]);
    desk.xdotool("mousemove 950 600 click 1");
    assert!(desk.strokes(1)[0][0].position.distance_to((700.0, 400.0).into()) < 0.7);
}

#[test]
fn fingers_pan_and_pinch() {
    let mut desk = Desk::new();
    desk.open(&[SAMPLE_PDF, "--size", "1000x800", "--view", "500,400,1"]);
    desk.shows("500,400,1", [1000, 800]);
    desk.xdotool("mousemove 500 400");
    desk.play(&json!({"pinch": 4.0}));
    desk.shows("500,400,4", [1000, 800]);
    desk.play(&json!({"touch": [[1, "down", 350, 500], [1, "move", 700, 250], [1, "up", 700, 250]]}));
    desk.shows("412.5,462.5,4", [1000, 800]);
    desk.strokes(0);
}

#[test]
fn the_toolbar_takes_clicks_and_a_dropped_file_is_imported() {
    let mut desk = Desk::new();
    desk.open(&["--size", "1000x800"]);
    let column = desk.screenshot([92, 0, 1, 800]);
    let red = column.iter().position(|pixel| pixel & 0xff_ffff == 0xdc_2626).unwrap();
    let ring = |desk: &Desk| desk.screenshot([76, red as u16 + 7, 8, 1]);
    let unchosen = ring(&desk);
    desk.play(&json!({"points": [[92, red + 6, 0.5], [92, red + 6, 0.6]], "interval": 0.05}));
    wait_for("red is chosen", || ring(&desk) != unchosen);
    desk.play(&json!({"points": [[300, 300, 1], [400, 300, 1]]}));
    desk.strokes(1);
    wait_for("the stroke is red", || desk.screenshot([350, 300, 1, 1])[0] & 0xff_ffff == 0xdc_2626);

    std::fs::copy(SAMPLE_PDF, desk.folder.path("my slides.pdf")).unwrap();
    desk.drop_file(&format!("file://{}", desk.folder.path("my%20slides.pdf").display()));
    wait_for("the pages are on the board", || {
        BoardFile::read(&desk.last_board()).unwrap().load().unwrap().pages().count() == 3
    });
    wait_for("the first page shows", || ink_in(&desk.screenshot([0, 100, 1000, 500])) > 5000.0);
}

#[test]
fn a_draft_survives_a_kill_and_a_termination_saves_the_stroke_under_way() {
    let mut desk = Desk::new();
    desk.open(&["--size", "1000x800"]);
    desk.xdotool("mousemove 100 300 mousedown 1 mousemove 900 300 mouseup 1");
    desk.strokes(1);
    desk.kill();
    desk.open(&["--size", "1000x800", "--view", "0,0,1"]);
    desk.shows("0,0,1", [1000, 800]);

    desk.xdotool("mousemove 100 500 mousedown 1 mousemove 900 500");
    wait_for("the wet stroke shows", || ink_in(&desk.screenshot([880, 495, 10, 10])) > 10.0);
    assert!(
        std::process::Command::new("sh")
            .args(["-c", &format!("kill {}", desk.process_id())])
            .status()
            .unwrap()
            .success()
    );
    desk.expect_success();
    desk.strokes(2);
}

#[test]
fn at_rest_no_thread_runs() {
    let mut desk = Desk::new();
    desk.open(&["demo", "--strokes", "20000", "--size", "1000x800"]);
    desk.xdotool("key F3 mousemove 500 400 click 5 click 1 mousemove 500 34");
    let wakings = || {
        let threads = std::fs::read_dir(format!("/proc/{}/task", desk.process_id())).unwrap();
        let statuses =
            threads.filter_map(|thread| std::fs::read_to_string(thread.ok()?.path().join("status")).ok());
        statuses
            .map(|status| status.lines().filter(|line| line.contains("ctxt_switches")).collect::<String>())
            .collect::<Vec<_>>()
    };
    // A program that polled every few seconds would never stay quiet for this long.
    wait_for("six seconds pass without any thread being scheduled", || {
        let before = wakings();
        (0..12).all(|_| {
            std::thread::sleep(std::time::Duration::from_millis(500));
            before == wakings()
        })
    });
}

#[test]
fn the_gpu_and_softbuffer_give_the_same_picture() {
    let mut desk = Desk::new();
    // Timing decides which of two ways draws a PDF's page, so both windows get a picture of one.
    desk.folder.run(&["import", "pdf.quad", SAMPLE_PDF]);
    desk.folder.run(&["export", "pdf.quad", "page.png", "--page", "1"]);
    let [on_cpu, on_gpu] = ["cpu", "gpu"].map(|presenter| {
        desk.open(&["page.png", "--size", "900x700", "--view", "500,300,1", "--presenter", presenter]);
        wait_for("the presenter is ready", || desk.has_gpu_driver() == (presenter == "gpu"));
        desk.xdotool(
            "windowsize --sync WINDOW 1000 800 mousemove 500 400 keydown ctrl click 4 keyup ctrl click 5",
        );
        desk.shows("500,390.90909,1.1", [1000, 800]);
        desk.xdotool("mousemove 100 300 mousedown 1 mousemove 900 500");
        let mut last = Vec::new();
        wait_for("the wet stroke shows, and the picture is still", || {
            std::thread::sleep(std::time::Duration::from_millis(500));
            let before = std::mem::replace(&mut last, desk.screenshot([0, 0, 1000, 800]));
            before == last && ink_in(&desk.screenshot([893, 495, 6, 6])) > 3.0
        });
        desk.xdotool("key Escape mouseup 1");
        desk.quit();
        last
    });
    let channels = |pixel: &u32| pixel.to_le_bytes().into_iter().take(3);
    let differences =
        on_cpu.iter().flat_map(channels).zip(on_gpu.iter().flat_map(channels)).map(|(a, b)| a.abs_diff(b));
    assert!(differences.max() <= Some(1));
}

#[test]
fn two_windows_draw_together() {
    use crate::sharing::network::isolated;
    isolated(|| {
        let [mut host, mut guest] = [(); 2].map(|()| Desk::new());
        host.open(&[SAMPLE_PDF, "--size", "1000x800", "--view", "500,400,1"]);
        host.xdotool("key question sleep 0.5 type share");
        host.xdotool("sleep 0.5 key Return sleep 1 type Ada");

        let mut invitation = String::new();
        wait_for("the invitation is on the clipboard", || {
            host.xdotool("sleep 0.5 key Return sleep 0.2");
            invitation = host.clipboard();
            invitation.starts_with("quadrille:")
        });
        host.xdotool("key Escape");
        guest.open(&["join", &invitation, "--size", "1000x800"]);
        for (count, desk, height) in [(1, &guest, 300), (2, &host, 500)] {
            wait_for("the copy is whole", || {
                !BoardFile::read(&desk.last_board()).unwrap().settings().is_incomplete
            });
            desk.xdotool(&format!(
                "mousemove 400 {height} mousedown 1 mousemove 600 {height} mouseup 1 mousemove 20 700"
            ));
            assert_eq!(host.strokes(count), guest.strokes(count));
        }
        guest.shows("500,400,1", [1000, 800]);
        guest.quit();
        host.quit();
    });
}
