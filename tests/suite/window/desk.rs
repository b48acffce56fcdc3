//! A private X display with a virtual pen, and the real program in a window on it.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

use serde_json::{Value, json};
use x11rb::connection::Connection;
use x11rb::protocol::Event;
use x11rb::protocol::xproto::{
    ClientMessageEvent, ConnectionExt, EventMask, ImageFormat, PropMode, SELECTION_NOTIFY_EVENT,
    SelectionNotifyEvent, WindowClass,
};
use x11rb::rust_connection::RustConnection;
use x11rb::wrapper::ConnectionExt as _;

use crate::rig::{Folder, wait_for};

pub struct Desk {
    pub folder: Folder,
    /// For the program, besides the display.
    pub environment: Vec<(&'static str, String)>,
    /// The command that starts the program, if any.
    pub wrapper: Vec<&'static str>,
    pen: Child,
    replies: BufReader<ChildStdout>,
    display: String,
    program: Option<Child>,
    window: u32,
}

impl Desk {
    pub fn new() -> Self {
        let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/support/virtual_pen.py");
        let mut pen = Command::new("python3")
            .args([script, "--size", "1400x1000", "--", "sleep", "900"])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let replies = BufReader::new(pen.stdout.take().unwrap());
        let mut desk = Self {
            folder: Folder::new(),
            environment: vec![("WINIT_X11_SCALE_FACTOR", "1".into())],
            wrapper: Vec::new(),
            pen,
            replies,
            display: String::new(),
            program: None,
            window: 0,
        };
        // These tests watch and kill one process, whether or not the machine has a GPU.
        desk.folder.drafts().write_state("gpu-failed", b"");
        desk.display = desk.play(&json!({"sleep": 0}));
        desk
    }

    /// Plays a step of `virtual_pen.py` to its end. Returns the display's name.
    pub fn play(&mut self, step: &Value) -> String {
        self.play_all(&[step])
    }

    /// With no pause between the steps.
    pub fn play_all(&mut self, steps: &[&Value]) -> String {
        let step = steps.iter().map(|step| step.to_string()).collect::<Vec<_>>().join("\n");
        writeln!(self.pen.stdin.as_ref().unwrap(), "{step}\n{}", json!({"run": ["printenv", "DISPLAY"]}))
            .unwrap();
        let mut reply = String::new();
        assert!(self.replies.read_line(&mut reply).unwrap() > 0, "the virtual pen has stopped");
        reply.trim().into()
    }

    pub fn xdotool(&self, words: &str) -> String {
        let words = words.replace("WINDOW", &self.window.to_string());
        let output = Command::new("timeout")
            .args(["60", "xdotool"])
            .args(words.split(' '))
            .env("DISPLAY", &self.display)
            .output()
            .unwrap();
        assert!(output.status.success(), "xdotool {words}");
        String::from_utf8(output.stdout).unwrap()
    }

    /// The window lies at the screen's corner, and shows its controls by the time this returns.
    pub fn open(&mut self, arguments: &[&str]) {
        self.start(arguments);
        self.wait_for_controls();
    }

    pub fn wait_for_controls(&self) {
        wait_for("the controls show", || {
            self.screenshot([0, 0, 800, 60]).iter().any(|&pixel| pixel & 0xff_ffff == 0xe0_e8fd)
        });
    }

    /// Without waiting for the controls.
    pub fn start(&mut self, arguments: &[&str]) {
        self.launch(arguments);
        self.find_window();
    }

    pub fn launch(&mut self, arguments: &[&str]) {
        self.program = Some(
            self.folder
                .command_under(&self.wrapper, arguments)
                .env("DISPLAY", &self.display)
                .envs(self.environment.clone())
                .spawn()
                .unwrap(),
        );
    }

    pub fn find_window(&mut self) {
        self.window = self.xdotool("search --sync --onlyvisible --name .quadrille").trim().parse().unwrap();
        self.xdotool("windowmove WINDOW 0 0 windowfocus --sync WINDOW");
    }

    pub fn process_id(&self) -> u32 {
        self.program.as_ref().unwrap().id()
    }

    pub fn quit(&mut self) {
        self.xdotool("key ctrl+q");
        self.expect_success();
    }

    pub fn expect_success(&mut self) {
        assert_eq!(self.exit_status(), Some(0));
    }

    pub fn exit_status(&mut self) -> Option<i32> {
        let program = self.program.as_mut().unwrap();
        wait_for("the program ends", || program.try_wait().unwrap().is_some());
        program.wait().unwrap().code()
    }

    pub fn kill(&mut self) {
        if let Some(mut program) = self.program.take() {
            let _ = program.kill();
            program.wait().unwrap();
        }
    }

    fn connect(&self) -> (RustConnection, u32) {
        let (connection, screen) = x11rb::connect(Some(&self.display)).unwrap();
        let root = connection.setup().roots[screen].root;
        (connection, root)
    }

    /// Left, top, width and height.
    pub fn screenshot(&self, [x, y, width, height]: [u16; 4]) -> Vec<u32> {
        let (connection, root) = self.connect();
        let image = connection
            .get_image(ImageFormat::Z_PIXMAP, root, x as i16, y as i16, width, height, !0)
            .unwrap()
            .reply()
            .unwrap();
        image.data.as_chunks().0.iter().map(|&pixel| u32::from_le_bytes(pixel)).collect()
    }

    /// As a window manager does when the close button is clicked.
    pub fn close_window(&self) {
        let (x, _) = self.connect();
        let atom = |name: &str| x.intern_atom(false, name.as_bytes()).unwrap().reply().unwrap().atom;
        let message = ClientMessageEvent::new(
            32,
            self.window,
            atom("WM_PROTOCOLS"),
            [atom("WM_DELETE_WINDOW"), 0, 0, 0, 0],
        );
        x.send_event(false, self.window, EventMask::NO_EVENT, message).unwrap().check().unwrap();
    }

    /// Returns the text on the clipboard, if any.
    pub fn clipboard(&self) -> String {
        let (x, root) = self.connect();
        let atom = |name: &str| x.intern_atom(false, name.as_bytes()).unwrap().reply().unwrap().atom;
        let (own, [clipboard, text]) = (x.generate_id().unwrap(), ["CLIPBOARD", "UTF8_STRING"].map(atom));
        x.create_window(0, own, root, 0, 0, 1, 1, 0, WindowClass::INPUT_ONLY, 0, &Default::default())
            .unwrap();
        x.convert_selection(own, clipboard, text, text, x11rb::CURRENT_TIME).unwrap().check().unwrap();
        while !matches!(x.wait_for_event().unwrap(), Event::SelectionNotify(_)) {}
        String::from_utf8(x.get_property(true, own, text, text, 0, 1 << 16).unwrap().reply().unwrap().value)
            .unwrap()
    }

    /// As a file manager would, by the XDND protocol.
    pub fn drop_file(&self, uri: &str) {
        let (x, root) = self.connect();
        let atom = |name: &str| x.intern_atom(false, name.as_bytes()).unwrap().reply().unwrap().atom;
        let (source, uri_list) = (x.generate_id().unwrap(), atom("text/uri-list"));
        x.create_window(0, source, root, 0, 0, 1, 1, 0, WindowClass::INPUT_ONLY, 0, &Default::default())
            .unwrap();
        x.set_selection_owner(source, atom("XdndSelection"), x11rb::CURRENT_TIME).unwrap();
        let tell = |kind, words: [u32; 5]| {
            x.send_event(
                false,
                self.window,
                EventMask::NO_EVENT,
                ClientMessageEvent::new(32, self.window, atom(kind), words),
            )
            .unwrap()
            .check()
            .unwrap()
        };
        tell("XdndEnter", [source, 5 << 24, uri_list, 0, 0]);
        tell("XdndPosition", [source, 0, 300 << 16 | 300, 0, atom("XdndActionCopy")]);
        loop {
            match x.wait_for_event().unwrap() {
                Event::SelectionRequest(asked) => {
                    x.change_property8(
                        PropMode::REPLACE,
                        asked.requestor,
                        asked.property,
                        uri_list,
                        format!("{uri}\r\n").as_bytes(),
                    )
                    .unwrap();
                    let (time, requestor, selection, target, property) =
                        (asked.time, asked.requestor, asked.selection, asked.target, asked.property);
                    let answer = SelectionNotifyEvent {
                        response_type: SELECTION_NOTIFY_EVENT,
                        sequence: 0,
                        time,
                        requestor,
                        selection,
                        target,
                        property,
                    };
                    x.send_event(false, requestor, EventMask::NO_EVENT, answer).unwrap();
                    tell("XdndDrop", [source, 0, 0, 0, 0]);
                }
                Event::ClientMessage(message) if message.type_ == atom("XdndFinished") => return,
                _ => {}
            }
        }
    }
}

impl Drop for Desk {
    fn drop(&mut self) {
        self.kill();
        // Its input closing is what ends it.
        let _ = self.pen.wait();
    }
}
