//! What the tools cost the input thread, on a thousand strokes and on a million, and what a drag of
//! 100,000 selected strokes costs beside a pan. Each step includes composing what it changed.

#[path = "support/driver.rs"]
mod driver;
#[path = "support/sessions.rs"]
mod sessions;

use std::time::{Duration, Instant};

use quadrille::editor::{Button, Command, Input, Tool};
use quadrille::formats::Source;
use quadrille::geometry::{ScreenPoint, WorldVector};
use quadrille::store::BoardFile;
use tempfile::TempDir;

use driver::Driver;

/// The window's own cap.
const FRAME: Duration = Duration::from_nanos(1_000_000_000 / 240);
const ROUNDS: u32 = 41;

fn open(source: Source) -> anyhow::Result<(Driver, TempDir)> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("board.quad");
    sessions::import(&BoardFile::create(&path)?, source)?;
    Ok((Driver::open(&path)?, folder))
}

/// Frames a second under the cap, while the pointer circles with a button held.
fn circle(bench: &mut Driver, button: Button) -> f64 {
    let at = |frame: u32| {
        ScreenPoint::new(
            760.0 + 200.0 * (f64::from(frame) / 60.0).cos(),
            540.0 + 200.0 * (f64::from(frame) / 60.0).sin(),
        )
    };
    bench.step(Input::Press { at: at(0), button, pressure: None });
    let (started, mut due) = (Instant::now(), Instant::now());
    for frame in 1..=480 {
        std::thread::sleep(due.saturating_duration_since(Instant::now()));
        due = (due + FRAME).max(Instant::now() + FRAME / 2);
        bench.step(Input::Move { at: at(frame), pressure: None });
    }
    480.0 / started.elapsed().as_secs_f64()
}

fn median(mut times: Vec<f64>) -> f64 {
    times.sort_by(f64::total_cmp);
    times[times.len() / 2]
}

/// Drawing, erasing, erasing parts, picking, undoing and snapping, over the same ink whatever the board's size.
fn tools(strokes: u32) -> anyhow::Result<Vec<f64>> {
    let (mut bench, _folder) = open(Source::Demo { strokes })?;
    let corner = bench.session.editor.board.layer().exact_bounds().unwrap_or_default().min;
    bench.session.editor.camera_mut().look_at((corner + WorldVector::new(330.0, 250.0)).round(), 2.8);
    let mut times = vec![Vec::new(); 6];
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
        bench.rest();
        // Each box stays, for the later ones to snap to.
        times[5].push(bench.gesture(Tool::Rectangle, &wave));
    }
    Ok(times.into_iter().map(median).collect())
}

fn drag() -> anyhow::Result<()> {
    let (mut bench, _folder) = open(Source::Demo { strokes: 1_000_000 })?;
    bench.session.editor.camera_mut().look_at(Default::default(), 0.1);
    bench.rest();
    let corners = [(60.0, 90.0), (1860.0, 90.0), (1860.0, 990.0), (60.0, 990.0)];
    let select = bench.gesture(Tool::Lasso, &corners.map(ScreenPoint::from));
    let count = bench.session.editor.selection().info.count;
    bench.rest();
    let panning = circle(&mut bench, Button::Middle);
    bench.step(Input::Release(Button::Middle));
    bench.rest();
    let dragging = circle(&mut bench, Button::Primary);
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
    let (mut bench, _folder) = open(Source::File(book.clone()))?;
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
            ["draw", "erase", "erase parts", "pick", "undo", "draw a box that snaps"]
                .into_iter()
                .zip(small)
                .zip(large)
        {
            println!("| {name} | {small:.2} | {large:.2} | {:.2} |", large / small);
        }
    }
    wanted("drag").then(drag).transpose()?;
    wanted("search").then(search).transpose().map(drop)
}
