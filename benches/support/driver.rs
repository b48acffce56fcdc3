//! Drives a session as the window's loop does, up to the composed frame.

use std::path::Path;
use std::time::{Duration, Instant};

use quadrille::editor::{Button, Command, Input, Tool};
use quadrille::geometry::{Camera, PixelSize, ScreenPoint};
use quadrille::render::{Frame, PAPER, Pixmap};
use quadrille::session::Session;
use quadrille::store::BoardFile;

use super::sessions;

const SCREEN: PixelSize = PixelSize::new(1920, 1080);

pub struct Driver {
    pub session: Session,
    shown: Frame,
    screen: Pixmap,
}

impl Driver {
    pub fn open(path: &Path) -> anyhow::Result<Self> {
        let (file, thread) = (BoardFile::open(path)?, std::thread::current());
        let session = Session::open(
            file,
            sessions::host(path, move || thread.unpark()),
            Camera::new(SCREEN, 1.0),
            None,
        )?;
        Ok(Self { session, shown: Frame::default(), screen: Pixmap::filled(SCREEN, PAPER) })
    }

    /// One turn of the window's loop, in milliseconds.
    pub fn turn(&mut self, act: impl FnOnce(&mut Session)) -> f64 {
        let started = Instant::now();
        act(&mut self.session);
        self.session.update(Instant::now());
        let frame = self.session.frame(0);
        frame
            .damage_since(&self.shown)
            .into_iter()
            .for_each(|area| frame.compose(area, self.screen.pixels_mut()));
        self.shown = frame;
        started.elapsed().as_secs_f64() * 1e3
    }

    pub fn step(&mut self, input: Input) -> f64 {
        self.turn(|session| session.editor.handle(input))
    }

    /// The longest turn, and the time until the work is done and the picture is sharp.
    pub fn finish(&mut self, act: impl FnOnce(&mut Session)) -> (f64, f64) {
        let (started, mut longest) = (Instant::now(), self.turn(act));
        while self.session.is_working() || !self.session.renderer().is_sharp() {
            std::thread::park_timeout(Duration::from_millis(1));
            longest = longest.max(self.turn(|_| ()));
        }
        (longest, started.elapsed().as_secs_f64() * 1e3)
    }

    pub fn command(&mut self, command: Command) -> (f64, f64) {
        self.finish(|session| session.editor.handle(Input::Command(command)))
    }

    pub fn rest(&mut self) {
        while (self.turn(|_| ()), !self.session.is_idle()).1 {
            std::thread::park_timeout(Duration::from_millis(2));
        }
    }

    /// Returns what [`Self::finish`] does, for the release at the end of a drag.
    #[allow(dead_code, reason = "only some benchmarks use it")]
    pub fn drag(&mut self, tool: Tool, from: ScreenPoint, to: ScreenPoint) -> (f64, f64) {
        self.hold(tool, &[from, from.lerp(to, 0.5), to]);
        self.finish(|session| session.editor.handle(Input::Release(Button::Primary)))
    }

    fn hold(&mut self, tool: Tool, points: &[ScreenPoint]) -> f64 {
        self.step(Input::Command(Command::Choose(tool)));
        let press = self.step(Input::Press { at: points[0], button: Button::Primary, pressure: None });
        press + points.iter().map(|&at| self.step(Input::Move { at, pressure: None })).sum::<f64>()
    }

    /// Presses, moves and releases. Returns the time until all of it shows.
    pub fn gesture(&mut self, tool: Tool, points: &[ScreenPoint]) -> f64 {
        self.hold(tool, points)
            + self.finish(|session| session.editor.handle(Input::Release(Button::Primary))).1
    }
}
