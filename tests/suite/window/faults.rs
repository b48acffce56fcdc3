//! What saving promises, with the faults injected into the real program.

use std::os::unix::fs::PermissionsExt;
use std::time::Duration;

use quadrille::formats::Source;
use quadrille::store::BoardFile;

use super::desk::Desk;
use crate::rig::{SAMPLE_PDF, as_a_user, ink_in, samples_of, wait_for};

/// Far from what is on the board, with the window's corner at (100000, 0).
const OPEN: [&str; 5] = ["in/board.quad", "--size", "1000x800", "--view", "100500,400,1"];

impl Desk {
    /// With `in/board.quad`, made from `sources`.
    fn with_board(sources: &[Source]) -> Self {
        let desk = Self::new();
        desk.folder.board(sources).close().unwrap();
        std::fs::create_dir(desk.folder.path("in")).unwrap();
        std::fs::rename(desk.folder.path("board.quad"), desk.folder.path(OPEN[0])).unwrap();
        desk
    }

    fn draw_line(&self, y: u32) {
        self.xdotool(&format!("mousemove 260 {y} mousedown 1 mousemove 800 {y} mouseup 1"));
    }

    fn strokes_in(&self, board: &str) -> u64 {
        self.folder.json(&["info", board])["strokes"].as_u64().unwrap()
    }

    fn limit_files(&self, bytes: &str) {
        let words = [format!("--pid={}", self.process_id()), format!("--fsize={bytes}:")];
        assert!(std::process::Command::new("prlimit").args(words).status().unwrap().success());
    }

    /// Whether there are red words where notices go.
    fn shows_error(&self) -> bool {
        let is_red = |pixel: &&u32| matches!(pixel.to_be_bytes(), [_, 170..=215, ..=90, ..=90]);
        self.screenshot([190, 600, 620, 140]).iter().filter(is_red).count() > 100
    }
}

/// `benches/screen/kills.py` does this a thousand times, and measures how much is lost.
#[test]
fn a_kill_while_drawing_leaves_a_sound_board_with_the_strokes_in_order() {
    let (mut desk, mut random) =
        (Desk::with_board(&[Source::Demo { strokes: 50_000 }]), fastrand::Rng::with_seed(1));
    let mut before = 50_000;
    for kill in 0..5 {
        desk.open(&OPEN);
        desk.draw_line(100);
        wait_for("the first stroke is saved unasked", || desk.strokes_in(OPEN[0]) == before + 1);
        (1..random.u32(2..30)).for_each(|line| desk.draw_line(100 + 10 * line));
        std::thread::sleep(Duration::from_millis(random.u64(..120)));
        desk.kill();
        desk.folder.run(&["check", OPEN[0]]);
        let all = samples_of(&BoardFile::read(&desk.folder.path(OPEN[0])).unwrap().load().unwrap());
        let rows: Vec<_> = all[before as usize..].iter().map(|stroke| stroke[0].position.y as u32).collect();
        assert!(
            !rows.is_empty() && rows.iter().copied().eq((100..).step_by(10).take(rows.len())),
            "{kill}: {rows:?}"
        );
        before = all.len() as u64;
    }
}

#[test]
fn a_stroke_that_a_kill_cut_short_is_there_for_every_command() {
    let mut desk = Desk::with_board(&[]);
    desk.open(&OPEN);
    desk.xdotool("mousemove 200 300 mousedown 1 mousemove 800 300");
    let connection = rusqlite::Connection::open(desk.folder.path(OPEN[0])).unwrap();
    wait_for("it is saved", || connection.query_row("SELECT id FROM chunks", [], |_| Ok(())).is_ok());
    assert_eq!(desk.strokes_in(OPEN[0]), 0);
    desk.kill();
    desk.folder.run(&["check", OPEN[0], "--repair", "repaired.quad"]);
    assert_eq!([OPEN[0], "repaired.quad"].map(|board| desk.strokes_in(board)), [1, 1]);
}

#[test]
fn closing_the_window_at_once_keeps_the_last_stroke_and_the_pdf() {
    let mut desk = Desk::with_board(&[Source::File(SAMPLE_PDF.into())]);
    desk.open(&OPEN);
    desk.draw_line(300);
    desk.close_window();
    desk.expect_success();
    assert!(desk.folder.run(&["check", OPEN[0]]).contains("sound, with 4 items"));
}

#[cfg(debug_assertions)]
#[test]
fn a_panic_finishes_the_pending_writes() {
    let mut desk = Desk::with_board(&[]);
    desk.environment.push(("QUADRILLE_PANICS", "1".into()));
    desk.open(&OPEN);
    desk.xdotool("mousemove 200 300 mousedown 1 mousemove 800 300 mouseup 1 key F3");
    assert_eq!((desk.exit_status(), desk.strokes_in(OPEN[0])), (Some(101), 1));
}

#[test]
fn a_full_disk_shows_an_error_until_there_is_room_and_loses_nothing() {
    let mut desk = Desk::with_board(&[Source::Demo { strokes: 100 }]);
    desk.open(&OPEN);
    desk.limit_files("1024");
    desk.draw_line(300);
    wait_for("the error shows", || desk.shows_error());
    desk.draw_line(320);
    desk.xdotool("key Escape");
    wait_for("both strokes show", || ink_in(&desk.screenshot([500, 290, 1, 40])) > 5.0);
    assert!(desk.shows_error() && desk.strokes_in(OPEN[0]) == 100);
    desk.limit_files("unlimited");
    wait_for("the error goes", || !desk.shows_error());
    wait_for("both are saved", || desk.strokes_in(OPEN[0]) == 102);
}

#[test]
fn work_that_its_file_cannot_take_shows_an_error_and_ends_up_in_a_draft() {
    let mut desk = Desk::with_board(&[Source::Demo { strokes: 100 }]);
    desk.wrapper = as_a_user();
    let [folder, board, other] = ["in", OPEN[0], "other.quad"].map(|name| desk.folder.path(name));
    let (original, set_mode) = (desk.folder.read(OPEN[0]), |mode| {
        std::fs::set_permissions(&folder, PermissionsExt::from_mode(mode))
    });
    let faults: [(&str, &dyn Fn() -> std::io::Result<()>); 4] = [
        ("read-only", &|| set_mode(0o555)),
        ("moved", &|| std::fs::rename(&board, &other)),
        ("deleted", &|| std::fs::remove_file(&board)),
        ("replaced", &|| {
            std::fs::write(&other, crate::store::FORMAT_1).and_then(|()| std::fs::rename(&other, &board))
        }),
    ];
    for (name, fault) in faults {
        desk.folder.write(OPEN[0], &original);
        desk.open(&OPEN);
        fault().unwrap();
        let in_place = std::fs::read(&board).ok();
        desk.draw_line(300);
        wait_for(name, || desk.shows_error());
        // The first try only warns.
        desk.xdotool("key ctrl+q ctrl+q");
        assert_eq!(desk.exit_status(), Some(1), "{name}");
        assert_eq!(desk.strokes_in(desk.last_board().to_str().unwrap()), 101, "{name}");
        assert!(std::fs::read(&board).ok() == in_place, "{name}");
        set_mode(0o755).unwrap();
    }
}

#[test]
fn the_window_stays_open_if_not_even_a_draft_can_take_the_work() {
    let mut desk = Desk::with_board(&[]);
    desk.open(&OPEN);
    desk.limit_files("1024");
    desk.draw_line(300);
    wait_for("the error shows", || desk.shows_error());
    desk.xdotool("key ctrl+q ctrl+q");
    desk.draw_line(150);
    wait_for("it still draws", || ink_in(&desk.screenshot([500, 140, 1, 20])) > 1.0);
    desk.limit_files("unlimited");
    wait_for("both are saved", || desk.strokes_in(OPEN[0]) == 2);
}

#[test]
fn a_second_process_is_read_only_and_says_so() {
    let (mut desk, mut second) = (Desk::with_board(&[]), Desk::new());
    desk.open(&OPEN);
    second.start(&[&[desk.folder.path(OPEN[0]).to_str().unwrap()], &OPEN[1..]].concat());
    assert!(second.xdotool("getwindowname WINDOW").contains("read-only"));
    desk.folder.refuses(&["import", OPEN[0], SAMPLE_PDF], &["open in another"]);
    desk.draw_line(300);
    desk.quit();
    second.draw_line(400);
    second.quit();
    assert_eq!(desk.strokes(1)[0][0].position.y, 300.0);
}

#[test]
fn the_window_opens_only_local_sockets() {
    let mut desk = Desk::with_board(&[Source::File(SAMPLE_PDF.into())]);
    desk.wrapper = vec!["strace", "-f", "--seccomp-bpf", "-e", "trace=socket", "-o", "calls"];
    desk.open(&OPEN[..3]);
    desk.draw_line(300);
    desk.xdotool("key ctrl+a ctrl+c ctrl+v");
    desk.strokes(2);
    desk.quit();
    let calls = String::from_utf8(desk.folder.read("calls")).unwrap();
    assert!(calls.contains("AF_UNIX") && !calls.contains("AF_INET"), "{calls}");
}

#[test]
fn what_is_deleted_leaves_the_file_and_the_window_restores_the_earlier_version() {
    let mut desk = Desk::with_board(&[Source::File(SAMPLE_PDF.into()), Source::Demo { strokes: 500 }]);
    let connection = rusqlite::Connection::open(desk.folder.path(OPEN[0])).unwrap();
    let secrets = ["chunk_data", "caches", "pieces"].map(|table| -> Vec<u8> {
        connection
            .query_row(&format!("SELECT substr(data, 1, 48) FROM {table}"), [], |row| row.get(0))
            .unwrap()
    });
    let held = |desk: &Desk| {
        secrets.each_ref().map(|secret| memchr::memmem::find(&desk.folder.read(OPEN[0]), secret).is_some())
    };
    assert_eq!(held(&desk), [true; 3]);
    desk.open(&OPEN);
    // The first spares the pages.
    desk.xdotool("key ctrl+a Delete ctrl+a Delete");
    desk.quit();
    assert_eq!(held(&desk), [false; 3]);

    std::fs::create_dir_all(desk.folder.path(".config/quadrille")).unwrap();
    desk.folder.write(".config/quadrille/settings.toml", "keys.versions = \"F9\"");
    desk.open(&OPEN);
    desk.xdotool("key F9");
    wait_for("the version opens", || desk.xdotool("key Return getwindowname WINDOW").contains("restored"));
    desk.strokes(500);
}

#[test]
fn a_draft_gets_its_pdf_again_only_if_it_has_none() {
    let mut desk = Desk::new();
    let words = [SAMPLE_PDF, "--size", "1000x800"];
    desk.open(&words);
    let draft = desk.last_board();
    let draft = draft.to_str().unwrap();
    let pages = |desk: &Desk| desk.folder.json(&["info", draft])["pages"].as_array().unwrap().len();
    desk.draw_line(300);
    desk.quit();
    rusqlite::Connection::open(draft).unwrap().execute("DELETE FROM objects", []).unwrap();
    desk.open(&words);
    desk.quit();
    assert_eq!(pages(&desk), 3);

    desk.folder.write("revised.pdf", [&std::fs::read(SAMPLE_PDF).unwrap(), &b"\n"[..]].concat());
    desk.folder.run(&["replace", draft, "revised.pdf"]);
    desk.open(&words);
    assert_eq!(pages(&desk), 3);
}
