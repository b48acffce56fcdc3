//! Merging two copies of a million strokes with 10,000 edits each, and inserting a page before 2,000
//! pages with 200,000 strokes.

#[path = "support/driver.rs"]
#[expect(dead_code, reason = "only some of the driver is used here")]
mod driver;
#[path = "support/sessions.rs"]
mod sessions;

use std::fmt::Write;
use std::path::Path;
use std::time::Instant;

use anyhow::{Result, ensure};
use quadrille::editor::{Button, Command, Input, PageCommand, Tool};
use quadrille::formats::Source;
use quadrille::geometry::{Camera, PixelSize, WorldVector};
use quadrille::session::Session;
use quadrille::store::BoardFile;

use driver::Driver;

const EDITS: u32 = 10_000;
const ROUNDS: usize = 5;

fn median(mut times: Vec<f64>) -> f64 {
    times.sort_by(f64::total_cmp);
    times[times.len() / 2]
}

/// Draws, erases, erases parts and moves, at `places` random places on the board.
fn edit(path: &Path, seed: u64, places: u32) -> Result<()> {
    let camera = Camera::new(PixelSize::splat(200), 1.0);
    let mut session = Session::open(BoardFile::open(path)?, sessions::host(path, || ()), camera, None)?;
    let (all, mut random) =
        (session.editor.board.layer().bounds().unwrap_or_default(), fastrand::Rng::with_seed(seed));
    for place in 1..=places {
        let centre = all.min + WorldVector::new(random.f64() * all.width(), random.f64() * all.height());
        while (session.editor.board.history().depth() as u32) < place * EDITS / places {
            let tool = [Tool::Pen, Tool::Eraser, Tool::PartEraser, Tool::Select][random.usize(..4)];
            session
                .editor
                .camera_mut()
                .look_at(centre + WorldVector::new(random.f64(), random.f64()) * 400.0, 4.0);
            for input in [
                Input::Command(Command::Cancel),
                Input::Command(Command::Choose(tool)),
                Input::Press { at: (100.0, 100.0).into(), button: Button::Primary, pressure: None },
                Input::Move { at: (110.0, 104.0).into(), pressure: None },
                Input::Release(Button::Primary),
            ] {
                // A second apart, no two presses are a double click.
                session.editor.tick(Instant::now() + std::time::Duration::from_secs(random.u64(..1 << 20)));
                session.editor.handle(input);
            }
            while session.editor.is_waiting() {
                session.update(Instant::now());
            }
        }
    }
    session.close().map(drop)
}

fn merge(places: u32) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let [ours, theirs, board] =
        ["ours", "theirs", "board"].map(|name| folder.path().join(format!("{name}.quad")));
    sessions::import(&BoardFile::create(&ours)?, Source::Demo { strokes: 1_000_000 })?;
    std::fs::copy(&ours, &theirs)?;
    edit(&ours, 1, places)?;
    edit(&theirs, 2, places)?;
    let (mut times, mut said) = (Vec::new(), String::new());
    for _ in 0..ROUNDS {
        std::fs::copy(&ours, &board)?;
        std::fs::File::open(&board)?.sync_all()?;
        let (mut command, started) =
            (std::process::Command::new(env!("CARGO_BIN_EXE_quadrille")), Instant::now());
        let output =
            command.arg("merge").args([&board, &theirs]).env("XDG_DATA_HOME", folder.path()).output()?;
        times.push(started.elapsed().as_secs_f64());
        ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        said = String::from_utf8(output.stdout)?;
    }
    let bytes = board.metadata()?.len() / BoardFile::read(&board)?.load()?.stroke_count();
    std::fs::copy(&ours, &board)?;
    let mut window = Driver::open(&board)?;
    window.rest();
    let (turn, done) = window.finish(|session| session.merge(theirs.clone()));
    println!("| {places} | {:.2} | {:.2} | {turn:.0} | {bytes} |", median(times), done / 1e3);
    eprintln!("{said}");
    Ok(())
}

fn insert_page() -> Result<()> {
    let (folder, mut lines) = (tempfile::tempdir()?, String::new());
    for page in 0..2000 {
        let top = 1155 * page;
        writeln!(lines, r#"{{"type":"page","box":[0,{top},794,1123]}}"#)?;
        for (x, y) in (0..100).map(|stroke| (60 + 90 * (stroke % 10), top + 60 + 100 * (stroke / 10))) {
            let points = Vec::from_iter((0..30).map(|step| [x + step, y + step * step % 17]));
            writeln!(lines, r##"{{"type":"stroke","points":{points:?},"width":2,"color":"#000"}}"##)?;
        }
    }
    let [source, path] = ["in.jsonl", "board.quad"].map(|name| folder.path().join(name));
    std::fs::write(&source, lines)?;
    sessions::import(&BoardFile::create(&path)?, Source::File(source))?;
    let (mut window, length, mut times) =
        (Driver::open(&path)?, path.metadata()?.len(), [(); 3].map(|()| Vec::new()));
    for _ in 0..ROUNDS {
        window.rest();
        let (turn, shown) = window.command(Command::Page(PageCommand::Add { is_after: false }));
        window.rest();
        let started = Instant::now();
        window.session.editor.handle(Input::Command(Command::Page(PageCommand::Add { is_after: false })));
        ensure!(window.session.flush(), "it was not saved");
        for (times, time) in times.iter_mut().zip([turn, shown, started.elapsed().as_secs_f64() * 1e3]) {
            times.push(time);
        }
    }
    let ([turn, shown, saved], growth) = (times.map(median), path.metadata()?.len() - length);
    println!(
        "Inserting a page: longest turn {turn:.1} ms, shown in {shown:.1} ms, on disk in {saved:.1} ms."
    );
    println!("Ten of them grew the file by {growth} bytes.\n");
    Ok(())
}

fn main() -> Result<()> {
    insert_page()?;
    println!(
        "| Places edited | `merge`, s | In the window, s | Longest turn, ms | Bytes a stroke |\n|---|---|---|---|---|"
    );
    [20, EDITS].into_iter().try_for_each(merge)
}
