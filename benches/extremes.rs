//! Boards at the extremes: huge photos, hundreds of photos, half a million texts, and one very long text.
//! It reads its memory and CPU time from Linux's /proc. `cargo bench --bench extremes -- photos` runs a part.

#[path = "support/driver.rs"]
#[expect(dead_code, reason = "it makes no gesture")]
mod driver;
#[path = "support/sessions.rs"]
#[expect(dead_code, reason = "it imports through the command line")]
mod sessions;

use std::io::Write;
use std::path::Path;
use std::process::Command as Process;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use base64::Engine;
use image::{Rgb, RgbImage, codecs::jpeg::JpegEncoder};
use quadrille::editor::{Command, Input, SelectionCommand, Typed};
use quadrille::session::Session;
use serde_json::{Value, json};

use driver::Driver;

fn photo(width: u32, height: u32, seed: u32) -> Result<Vec<u8>> {
    let (mut random, mut jpeg) = (fastrand::Rng::with_seed(seed.into()), Vec::new());
    let pixel = |x: u32, y: u32| {
        Rgb([x / 16 + seed, y / 12, (x + y) / 40].map(|level| (level % 220) as u8 + random.u8(..12)))
    };
    RgbImage::from_fn(width, height, pixel)
        .write_with_encoder(JpegEncoder::new_with_quality(&mut jpeg, 85))?;
    Ok(jpeg)
}

fn picture(number: usize, jpeg: &[u8], [x, y, width]: [f64; 3]) -> [Value; 2] {
    let (id, data) = (number.to_string(), base64::prelude::BASE64_STANDARD.encode(jpeg));
    [
        json!({"type": "file", "id": id, "name": "photo.jpg", "data": data}),
        json!({"type": "image", "file": id, "centre": [x, y], "size": [width, 0.75 * width]}),
    ]
}

fn import(folder: &Path, lines: impl IntoIterator<Item = Value>) -> Result<()> {
    let mut file = std::io::BufWriter::new(std::fs::File::create(folder.join("in.jsonl"))?);
    lines.into_iter().try_for_each(|line| writeln!(file, "{line}")).and_then(|()| file.flush())?;
    let mut import = Process::new(env!("CARGO_BIN_EXE_quadrille"));
    ensure!(
        import
            .args(["import", "board.quad", "in.jsonl"])
            .env("HOME", folder)
            .current_dir(folder)
            .status()?
            .success()
    );
    Ok(())
}

fn cpu_seconds() -> Result<f64> {
    let stat = std::fs::read_to_string("/proc/self/stat")?;
    let ticks = stat.rsplit(')').next().unwrap_or_default().split_whitespace().skip(11).take(2);
    Ok(ticks.map(str::parse::<f64>).sum::<Result<f64, _>>()? / 100.0)
}

fn peak_megabytes() -> Result<f64> {
    let status = std::fs::read_to_string("/proc/self/status")?;
    let kilobytes = status.split("VmHWM:").nth(1).and_then(|rest| rest.split_whitespace().next());
    Ok(kilobytes.context("there is no peak")?.parse::<f64>()? / 1e3)
}

/// Prints a row for `work`, which returns its longest hold on input.
fn row(name: &str, work: impl FnOnce() -> Result<f64>) -> Result<()> {
    std::fs::write("/proc/self/clear_refs", "5")?;
    let (started, cpu) = (Instant::now(), cpu_seconds()?);
    let (hold, milliseconds) = (work()?, started.elapsed().as_secs_f64() * 1e3);
    println!(
        "| {name} | {milliseconds:.0} | {hold:.0} | {:.2} | {:.0} |",
        cpu_seconds()? - cpu,
        peak_megabytes()?
    );
    Ok(())
}

fn open(folder: &Path, name: &str) -> Result<Driver> {
    let mut driver = None;
    row(name, || Ok(driver.insert(Driver::open(&folder.join("board.quad"))?).finish(|_| ()).0))?;
    driver.context("it did not open")
}

fn look(driver: &mut Driver, name: &str, centre: (f64, f64), zoom: f64) -> Result<()> {
    driver.rest();
    row(name, || Ok(driver.finish(|session| session.editor.camera_mut().look_at(centre.into(), zoom)).0))
}

fn large_photos(folder: &Path) -> Result<()> {
    let photos = [photo(8000, 6000, 0)?, photo(8000, 6000, 1)?];
    import(
        folder,
        (0..2).flat_map(|number| picture(number, &photos[number], [8000.0 * number as f64, 0.0, 8000.0])),
    )?;
    let mut driver = open(folder, "Open two photos of 48 megapixels")?;
    look(&mut driver, "Zoom to their own pixels, with both in view", (4000.0, 0.0), 1.0)?;
    look(&mut driver, "Jump to another part", (4000.0, 2000.0), 1.0)
}

fn many_photos(folder: &Path) -> Result<()> {
    let photos = (0..5).map(|seed| photo(2000, 1500, seed)).collect::<Result<Vec<_>>>()?;
    let place = |number: usize| [(number % 21) as f64 * 420.0, (number / 21) as f64 * 320.0, 400.0];
    import(folder, (0..333).flat_map(|number| picture(number, &photos[number % 5], place(number))))?;
    open(folder, "Open 333 photos of 3 megapixels, all in view").map(drop)
}

fn texts(count: usize) -> impl Iterator<Item = Value> {
    (0..count).map(|number| {
        let centre = [number % 400 * 260, number / 400 * 50];
        json!({"type": "text", "text": format!("This is note {number}"), "centre": centre})
    })
}

fn many_texts(folder: &Path) -> Result<()> {
    import(folder, texts(500_000))?;
    let mut driver = open(folder, "Open 500,000 texts, all in view")?;
    look(&mut driver, "Zoom to 10%", (50_000.0, 30_000.0), 0.1)?;
    look(&mut driver, "Zoom to 100%", (50_000.0, 30_000.0), 1.0)
}

fn many_objects(folder: &Path) -> Result<()> {
    import(folder, texts(50_000))?;
    let mut driver = open(folder, "Open 50,000 texts")?;
    let commands = [
        ("Select them all", Command::Selection(SelectionCommand::All)),
        ("Send them back", Command::Selection(SelectionCommand::ToBack)),
        ("Undo that", Command::Undo),
    ];
    commands.into_iter().try_for_each(|(name, command)| row(name, || Ok(driver.command(command).0)))
}

fn long_text(folder: &Path) -> Result<()> {
    import(folder, [json!({"type": "text", "text": "a few words again ".repeat(11_111), "centre": [0, 0]})])?;
    let mut driver = open(folder, "Open one line of 200 KB")?;
    row("Search it, with 10,000 hits", || Ok(driver.finish(|session| session.search_for("words")).0))?;
    driver.session.close()?;
    std::fs::remove_file(folder.join("board.quad"))?;
    import(
        folder,
        [
            json!({"type": "text", "text": "a few words again, and a line ends here\n".repeat(5000), "centre": [0, 0]}),
        ],
    )?;
    let mut driver = open(folder, "Open 200 KB in 5,000 lines")?;
    row("Search that", || Ok(driver.finish(|session| session.search_for("words")).0))?;
    driver.finish(|session| session.search_for(""));
    driver.command(Command::Selection(SelectionCommand::All));
    row("Start typing in it", || Ok(driver.finish(|session| session.editor.handle(Input::StartLabel)).0))?;
    ensure!(driver.session.editor.is_typing());
    let letter = |session: &mut Session| session.editor.handle(Input::Type(Typed::Text("x".into())));
    driver.finish(letter);
    driver.rest();
    row("Type a second letter", || Ok(driver.finish(letter).0))
}

fn main() -> Result<()> {
    type Part = fn(&Path) -> Result<()>;
    let parts: [(&str, Part); 5] = [
        ("large-photos", large_photos),
        ("many-photos", many_photos),
        ("many-texts", many_texts),
        ("many-objects", many_objects),
        ("long-text", long_text),
    ];
    let wanted = std::env::args().skip(1).find(|word| !word.starts_with('-')).unwrap_or_default();
    if let Some((_, part)) = parts.iter().find(|part| part.0 == wanted) {
        return part(tempfile::tempdir()?.path());
    }
    println!("| | until sharp, ms | longest hold on input, ms | CPU, s | peak MB |\n|---|---|---|---|---|");
    // Each has a process of its own, so that none counts another's memory.
    for (name, _) in parts.iter().filter(|part| part.0.contains(&wanted)) {
        ensure!(Process::new(std::env::current_exe()?).arg(name).status()?.success());
    }
    Ok(())
}
