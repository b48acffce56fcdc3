//! The real program under a real Wayland compositor, which has a virtual mouse and keyboard but no pen.

use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use quadrille::store::BoardFile;
use wayland_client::globals::{GlobalListContents, registry_queue_init};
use wayland_client::protocol::wl_pointer::{Axis, ButtonState};
use wayland_client::protocol::wl_registry::{Event, WlRegistry};
use wayland_client::{Connection, Dispatch, QueueHandle, delegate_noop};
use wayland_protocols_wlr::virtual_pointer::v1::client::zwlr_virtual_pointer_manager_v1::ZwlrVirtualPointerManagerV1;
use wayland_protocols_wlr::virtual_pointer::v1::client::zwlr_virtual_pointer_v1::ZwlrVirtualPointerV1;

use crate::rig::{
    Folder, SAMPLE_PDF, as_exported, ink_in, look_the_same, plain_png, samples_of, to_jsonl, wait_for,
};

const SIZE: [u32; 2] = [1000, 800];
const LEFT_BUTTON: u32 = 0x110;

struct Mouse;
delegate_noop!(Mouse: ZwlrVirtualPointerManagerV1);
delegate_noop!(Mouse: ZwlrVirtualPointerV1);

impl Dispatch<WlRegistry, GlobalListContents> for Mouse {
    fn event(
        _: &mut Self,
        _: &WlRegistry,
        _: Event,
        _: &GlobalListContents,
        _: &Connection,
        _: &QueueHandle<Self>,
    ) {
    }
}

struct Sway {
    folder: Folder,
    socket: PathBuf,
    connection: Connection,
    pointer: ZwlrVirtualPointerV1,
    /// The compositor, what keeps a keyboard plugged in, and the program.
    processes: Vec<Child>,
}

impl Sway {
    fn new(scale: u32) -> Self {
        let (folder, [width, height]) = (Folder::new(), SIZE.map(|side| side * scale));
        folder.write("config", format!("output * resolution {width}x{height} scale {scale}\ndefault_border none\nxwayland disable\nswaybg_command -\nseat * hide_cursor 100"));
        std::fs::set_permissions(folder.path(""), PermissionsExt::from_mode(0o777)).unwrap();
        // sway refuses to run as root.
        let mut compositor = Command::new("sway");
        if rustix::process::geteuid().is_root() {
            std::os::unix::process::CommandExt::uid(&mut compositor, 65534);
            std::os::unix::process::CommandExt::gid(&mut compositor, 65534);
        }
        compositor.env_clear().envs([
            ("WLR_BACKENDS", "headless"),
            ("WLR_RENDERER", "pixman"),
            ("WLR_LIBINPUT_NO_DEVICES", "1"),
        ]);
        compositor
            .env("XDG_RUNTIME_DIR", folder.path(""))
            .arg("--config")
            .arg(folder.path("config"))
            .arg("--unsupported-gpu");
        let (compositor, socket) =
            (compositor.stderr(Stdio::null()).spawn().unwrap(), folder.path("wayland-1"));
        wait_for("sway starts", || UnixStream::connect(&socket).is_ok());
        let connection = Connection::from_socket(UnixStream::connect(&socket).unwrap()).unwrap();
        let (globals, queue) = registry_queue_init::<Mouse>(&connection).unwrap();
        let manager: ZwlrVirtualPointerManagerV1 = globals.bind(&queue.handle(), 1..=1, ()).unwrap();
        let pointer = manager.create_virtual_pointer(None, &queue.handle(), ());
        connection.roundtrip().unwrap();
        let mut sway = Self { folder, socket, connection, pointer, processes: vec![compositor] };
        sway.processes.push(sway.client("wtype -s 900000").spawn().unwrap());
        sway
    }

    fn client(&self, line: &str) -> Command {
        let (mut words, folder) = (line.split(' '), self.folder.path(""));
        let mut command = Command::new(words.next().unwrap());
        command
            .args(words)
            .current_dir(folder)
            .env("WAYLAND_DISPLAY", &self.socket)
            .env("XDG_RUNTIME_DIR", self.folder.path(""));
        command
    }

    fn run(&self, line: &str) {
        assert!(
            self.client(line).stdout(Stdio::null()).stderr(Stdio::null()).status().unwrap().success(),
            "{line}"
        );
    }

    fn open(&mut self, arguments: &[&str]) {
        let mut program = self.folder.command(arguments);
        program
            .env("WAYLAND_DISPLAY", &self.socket)
            .env("XDG_RUNTIME_DIR", self.folder.path(""))
            .env("WAYLAND_DEBUG", "client");
        self.processes.push(
            program.stderr(std::fs::File::create(self.folder.path("requests")).unwrap()).spawn().unwrap(),
        );
        wait_for("the controls show", || self.screenshot().contains(&0xffe0_e8fd));
    }

    fn quit(&mut self) {
        // The window may be gone before the key is released.
        self.run("wtype -M ctrl q");
        let program = self.processes.last_mut().unwrap();
        wait_for("the program ends", || program.try_wait().unwrap().is_some());
        assert!(program.wait().unwrap().success());
    }

    fn screenshot(&self) -> Vec<u32> {
        self.run("grim -l 0 screen.png");
        let picture = image::open(self.folder.path("screen.png")).unwrap().into_rgb8();
        picture
            .pixels()
            .map(|&image::Rgb([red, green, blue])| u32::from_be_bytes([0xff, red, green, blue]))
            .collect()
    }

    fn send(&self, event: impl FnOnce(&ZwlrVirtualPointerV1)) {
        event(&self.pointer);
        self.pointer.frame();
        self.connection.roundtrip().unwrap();
    }

    fn drag(&self, points: &[(u32, u32)]) {
        for (number, &(x, y)) in points.iter().enumerate() {
            self.send(|pointer| pointer.motion_absolute(0, x, y, SIZE[0], SIZE[1]));
            if number == 0 {
                self.send(|pointer| pointer.button(0, LEFT_BUTTON, ButtonState::Pressed));
            }
        }
        self.send(|pointer| pointer.button(0, LEFT_BUTTON, ButtonState::Released));
    }

    fn holds(&self, what: &str, check: impl Fn(&quadrille::document::DocumentLayer) -> bool) {
        wait_for(what, || check(&BoardFile::read(&self.folder.path("board.quad")).unwrap().load().unwrap()));
    }

    /// Clear of its controls, the window has what `export` gives for a view.
    fn shows(&self, view: &str, scale: u32) {
        let [width, height] = SIZE.map(|side| side * scale);
        let expected =
            as_exported(&self.folder, &self.folder.path("board.quad"), view, (width, height).into());
        let (margin, left) = (150 * scale as usize, super::STYLE_PANEL * scale as usize);
        let middle = |pixels: Vec<u32>| {
            let rows = pixels.chunks(width as usize).take(height as usize - margin).skip(margin);
            Vec::from_iter(rows.flat_map(|row| &row[left..]).copied())
        };
        wait_for(&format!("the window shows {view}"), || {
            let shown = self.screenshot();
            let expected = middle(expected(&shown));
            ink_in(&expected) > 100.0 && look_the_same(&middle(shown), &expected, width - left as u32)
        });
    }
}

impl Drop for Sway {
    fn drop(&mut self) {
        for process in self.processes.iter_mut().rev() {
            let _ = process.kill().and_then(|()| process.wait());
        }
    }
}

#[test]
fn write_undo_type_scroll_quit_and_find_it_all_again() {
    for (scale, presenter) in [(1, "cpu"), (2, "cpu"), (1, "gpu")] {
        let mut sway = Sway::new(scale);
        sway.open(&["board.quad", SAMPLE_PDF, "--view", "500,400,1", "--presenter", presenter]);
        sway.shows(&format!("500,400,{scale}"), scale);
        sway.drag(&[(200, 300), (400, 300)]);
        sway.drag(&[(200, 500), (400, 500)]);
        sway.holds("two strokes", |layer| samples_of(layer).len() == 2);
        sway.run("wtype -M ctrl z -m ctrl t");
        sway.holds(
            "the first stroke",
            |layer| matches!(&samples_of(layer)[..], [one] if one[0].position.to_tuple() == (200.0, 300.0)),
        );
        sway.drag(&[(600, 500)]);
        sway.run("wtype grüße -k Escape -k Escape");
        sway.holds("the text", |layer| to_jsonl(layer).contains("grüße"));
        sway.send(|pointer| pointer.axis_discrete(0, Axis::VerticalScroll, 15.0, 1));
        sway.shows(&format!("500,500,{scale}"), scale);
        sway.quit();
        sway.open(&["board.quad"]);
        sway.shows(&format!("500,500,{scale}"), scale);
    }
}

#[test]
fn the_clipboard_works_without_x11_or_data_control() {
    let mut sway = Sway::new(1);
    sway.folder.board(&[]).close().unwrap();
    sway.open(&["board.quad", "--view", "500,400,1"]);
    sway.run("wl-copy words");
    sway.run("wtype -M ctrl v");
    sway.holds("the pasted text", |layer| to_jsonl(layer).contains("words"));
    sway.folder.write("photo.png", plain_png(40, 40, [200, 0, 0]));
    let photo = std::fs::File::open(sway.folder.path("photo.png")).unwrap();
    assert!(
        sway.client("wl-copy --type image/png")
            .stdin(photo)
            .stderr(Stdio::null())
            .status()
            .unwrap()
            .success()
    );
    // A picture that covered the text would keep the copy from having an SVG.
    sway.run("wtype -k Next");
    sway.run("wtype -M ctrl v");
    sway.holds("the pasted picture", |layer| layer.item_count() == 2);

    sway.run("wtype -M ctrl a c");
    let paste =
        |kind: &str| sway.client(&format!("wl-paste --no-newline --type {kind}")).output().unwrap().stdout;
    wait_for("the text is on offer", || paste("text/plain") == b"words");
    assert!(paste("image/png").starts_with(b"\x89PNG") && paste("image/svg+xml").ends_with(b"</svg>\n"));
    sway.run("wtype -M ctrl v");
    sway.holds("the copies", |layer| layer.item_count() == 4);
    assert!(!String::from_utf8(sway.folder.read("requests")).unwrap().contains("data_control_device"));
}

#[test]
fn each_frame_waits_for_the_compositor_to_ask() {
    let mut sway = Sway::new(1);
    sway.open(&["board.quad", SAMPLE_PDF]);
    let before = sway.folder.read("requests").len();
    for _ in 0..200 {
        sway.send(|pointer| pointer.motion_absolute(0, 500, 400, SIZE[0], SIZE[1]));
        sway.send(|pointer| pointer.axis(0, Axis::VerticalScroll, 1.0));
        std::thread::sleep(std::time::Duration::from_millis(2));
    }
    let requests = String::from_utf8_lossy(&sway.folder.read("requests")[before..]).into_owned();
    let count = |part: &str| requests.lines().filter(|line| line.contains(part)).count();
    let (frames, callbacks) = (count(".attach("), count(".done("));
    assert!(frames > 2 && frames <= callbacks + 3, "{frames} frames for {callbacks} callbacks");
}
