//! What the tools cost the input thread, on a thousand strokes and on a million, and what a drag of
//! 100,000 selected strokes costs beside a pan. Each step includes composing what it changed.

#[path = "support/sessions.rs"]
mod sessions;

use std::time::{Duration, Instant};

use quadrille::document::Restyle;
use quadrille::editor::{Button, Command, Input, SelectionCommand, Tool, Typed};
use quadrille::formats::Source;
use quadrille::geometry::{Camera, Color, PixelSize, ScreenPoint, WorldVector};
use quadrille::render::{Frame, PAPER, Pixmap};
use quadrille::store::BoardFile;
use quadrille::window::{Job, Session};

const SCREEN: PixelSize = PixelSize::new(1920, 1080);
/// The window's own cap.
const FRAME: Duration = Duration::from_nanos(1_000_000_000 / 240);
const ROUNDS: u32 = 41;

struct Bench {
    session: Session,
    shown: Frame,
    screen: Pixmap,
    _folder: tempfile::TempDir,
}

impl Bench {
    fn new(source: Source) -> anyhow::Result<Self> {
        let folder = tempfile::tempdir()?;
        let (path, thread) = (folder.path().join("board.quad"), std::thread::current());
        let file = BoardFile::create(&path)?;
        sessions::import(&file, source)?;
        let session = Session::open(
            file,
            sessions::host(&path, move || thread.unpark()),
            Camera::new(SCREEN, 1.0),
            None,
        )?;
        Ok(Self { session, shown: Frame::default(), screen: Pixmap::filled(SCREEN, PAPER), _folder: folder })
    }

    /// One turn of the window's loop, in milliseconds.
    fn turn(&mut self, act: impl FnOnce(&mut Session)) -> f64 {
        let started = Instant::now();
        act(&mut self.session);
        self.session.update(Instant::now());
        let frame = self.session.frame();
        frame
            .damage_since(&self.shown)
            .into_iter()
            .for_each(|area| frame.compose(area, self.screen.pixels_mut()));
        self.shown = frame;
        started.elapsed().as_secs_f64() * 1e3
    }

    fn step(&mut self, input: Input) -> f64 {
        self.turn(|session| session.editor.handle(input))
    }

    /// The longest turn, and the time until the work is done and the picture is sharp.
    fn finish(&mut self, act: impl FnOnce(&mut Session)) -> (f64, f64) {
        let (started, mut longest) = (Instant::now(), self.turn(act));
        while self.session.is_working() || !self.session.renderer().is_sharp() {
            std::thread::park_timeout(Duration::from_millis(1));
            longest = longest.max(self.turn(|_| ()));
        }
        (longest, started.elapsed().as_secs_f64() * 1e3)
    }

    fn command(&mut self, command: Command) -> (f64, f64) {
        self.finish(|session| session.editor.handle(Input::Command(command)))
    }

    fn rest(&mut self) {
        while (self.turn(|_| ()), !self.session.is_at_rest()).1 {
            std::thread::park_timeout(Duration::from_millis(2));
        }
    }

    /// Presses, moves and releases. Returns the time until all of it shows.
    fn gesture(&mut self, tool: Tool, points: &[ScreenPoint]) -> f64 {
        self.step(Input::Command(Command::Choose(tool)));
        let press = self.step(Input::Press { at: points[0], button: Button::Primary, pressure: None });
        let moves: f64 = points.iter().map(|&at| self.step(Input::Move { at, pressure: None })).sum();
        press + moves + self.finish(|session| session.editor.handle(Input::Release(Button::Primary))).1
    }

    /// Frames a second under the cap, while the pointer circles with a button held.
    fn circle(&mut self, button: Button) -> f64 {
        let at = |frame: u32| {
            ScreenPoint::new(
                760.0 + 200.0 * (f64::from(frame) / 60.0).cos(),
                540.0 + 200.0 * (f64::from(frame) / 60.0).sin(),
            )
        };
        self.step(Input::Press { at: at(0), button, pressure: None });
        let (started, mut due) = (Instant::now(), Instant::now());
        for frame in 1..=480 {
            std::thread::sleep(due.saturating_duration_since(Instant::now()));
            due = (due + FRAME).max(Instant::now() + FRAME / 2);
            self.step(Input::Move { at: at(frame), pressure: None });
        }
        480.0 / started.elapsed().as_secs_f64()
    }
}

fn median(mut times: Vec<f64>) -> f64 {
    times.sort_by(f64::total_cmp);
    times[times.len() / 2]
}

/// Drawing, erasing, erasing parts, picking and undoing, over the same ink whatever the board's size.
fn tools(strokes: u32) -> anyhow::Result<Vec<f64>> {
    let mut bench = Bench::new(Source::Demo { strokes })?;
    let corner = bench.session.editor.layer().exact_bounds().unwrap_or_default().min;
    bench.session.editor.camera.look_at((corner + WorldVector::new(330.0, 250.0)).round(), 2.8);
    let mut times = vec![Vec::new(); 5];
    for round in 0..ROUNDS {
        let start = ScreenPoint::new(200.0 + 31.0 * f64::from(round), 200.0 + 15.0 * f64::from(round));
        let wave: Vec<_> = (0..30)
            .map(f64::from)
            .map(|step| start + euclid::vec2(5.0 * step, 60.0 * (step / 4.0).sin()))
            .collect();
        for (kind, tool) in [Tool::Pen, Tool::Eraser, Tool::PartEraser].into_iter().enumerate() {
            bench.rest();
            times[kind].push(bench.gesture(tool, &wave));
            bench.rest();
            times[4].push(bench.command(Command::Undo).1);
        }
        bench.rest();
        times[3].push(bench.gesture(Tool::Select, &wave[15..16]));
    }
    Ok(times.into_iter().map(median).collect())
}

/// Every action of the window whose work can grow with the board.
fn actions(strokes: u32) -> anyhow::Result<Vec<(&'static str, (f64, f64))>> {
    let mut bench = Bench::new(Source::Demo { strokes })?;
    let on_selection = Command::Selection;
    let mut times = vec![
        ("fit all", bench.command(Command::FitAll)),
        ("minimap", bench.finish(|session| session.shows_minimap = true)),
    ];
    bench.rest();
    bench.gesture(Tool::Text, &[ScreenPoint::new(900.0, 500.0)]);
    bench.step(Input::Type(Typed::Text("Some".into())));
    times.push((
        "type a word",
        bench.finish(|session| session.editor.handle(Input::Type(Typed::Text(" words".into())))),
    ));
    times.push(("search", bench.finish(|session| session.search_for("nothing"))));
    times.push(("select all", bench.command(on_selection(SelectionCommand::All))));
    times.push(("move all", bench.command(on_selection(SelectionCommand::Nudge(20.0, 0.0)))));
    times.push(("undo that", bench.command(Command::Undo)));
    bench.command(on_selection(SelectionCommand::All));
    times.push(("recolour all", bench.command(Command::Restyle(Restyle::Color(Color::rgb(0x1d4ed8))))));
    times.push(("rotate all", bench.command(on_selection(SelectionCommand::Rotate(15.0)))));
    times.push(("copy all", bench.finish(|session| session.copy(false))));
    times.push(("delete all", bench.command(on_selection(SelectionCommand::Delete))));
    times.push(("paste that", bench.finish(|session| session.start(Job::Paste))));
    let started = Instant::now();
    bench.session.close()?;
    times.push(("close, after all that", (0.0, started.elapsed().as_secs_f64() * 1e3)));
    Ok(times)
}

fn drag() -> anyhow::Result<()> {
    let mut bench = Bench::new(Source::Demo { strokes: 1_000_000 })?;
    bench.session.editor.camera.look_at(Default::default(), 0.1);
    bench.rest();
    let corners = [(60.0, 90.0), (1860.0, 90.0), (1860.0, 990.0), (60.0, 990.0)];
    let select = bench.gesture(Tool::Lasso, &corners.map(ScreenPoint::from));
    let count = bench.session.editor.selection().contents.count;
    bench.rest();
    let panning = bench.circle(Button::Middle);
    bench.step(Input::Release(Button::Middle));
    bench.rest();
    let dragging = bench.circle(Button::Primary);
    let drop = bench.finish(|session| session.editor.handle(Input::Release(Button::Primary)));
    bench.rest();
    let undo = bench.command(Command::Undo);
    println!(
        "\n{count} strokes are selected in {select:.0} ms. Panning: {panning:.0} frames a second. Dragging them: {dragging:.0}."
    );
    println!(
        "Dropping: longest turn {:.0} ms, done in {:.0} ms. Undoing: {:.0} and {:.0}.",
        drop.0, drop.1, undo.0, undo.1
    );
    Ok(())
}

fn search() -> anyhow::Result<()> {
    let book = std::path::Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("../shared/corpus/pdf/latex-textbook-300-pages.pdf");
    if !book.exists() {
        println!("\nSearch is skipped: there is no corpus.");
        return Ok(());
    }
    let mut bench = Bench::new(Source::File(book.clone()))?;
    bench.rest();
    let mut timed = |query: &str| {
        let started = Instant::now();
        bench.session.search_for(query);
        while (bench.session.update(Instant::now()), bench.session.search.is_running).1 {
            std::thread::park_timeout(Duration::from_millis(1));
        }
        started.elapsed().as_secs_f64() * 1e3
    };
    let [first, later @ ..] =
        ["function", "algorithm", "spanning tree", "array", "Dijkstra", "complexity"].map(&mut timed);
    let started = Instant::now();
    std::process::Command::new("pdftotext").arg(book).arg("-").output()?;
    let rival = started.elapsed().as_secs_f64() * 1e3;
    println!(
        "\nThe book: pdftotext {rival:.0} ms, the first search {first:.0} ms, later ones {:.1} ms.",
        median(later.into())
    );
    Ok(())
}

fn main() -> anyhow::Result<()> {
    let wanted = |part: &str| {
        std::env::args().skip(1).find(|word| !word.starts_with('-')).is_none_or(|word| word == part)
    };
    if wanted("tools") {
        let (small, large) = (tools(1000)?, tools(1_000_000)?);
        println!("| until it shows, ms | 1,000 strokes | 1,000,000 | ratio |\n|---|---|---|---|");
        for ((name, small), large) in
            ["draw", "erase", "erase parts", "pick", "undo"].into_iter().zip(small).zip(large)
        {
            println!("| {name} | {small:.2} | {large:.2} | {:.2} |", large / small);
        }
    }
    if wanted("actions") {
        let sizes = [actions(1000)?, actions(100_000)?, actions(1_000_000)?];
        println!("\n| ms: longest turn / done | 1,000 strokes | 100,000 | 1,000,000 |\n|---|---|---|---|");
        for (row, (name, _)) in sizes[0].iter().enumerate() {
            println!(
                "| {name} | {} |",
                sizes
                    .each_ref()
                    .map(|times| format!("{:.0} / {:.0}", times[row].1.0, times[row].1.1))
                    .join(" | ")
            );
        }
    }
    wanted("drag").then(drag).transpose()?;
    wanted("search").then(search).transpose().map(drop)
}
