//! Searching 200 boards with 20,000 pages between them, by command and on the home screen.

#[path = "support/sessions.rs"]
mod sessions;

use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use pdf_writer::{Name, Pdf, Rect, Ref};
use quadrille::formats::Source;
use quadrille::geometry::{Camera, PixelSize};
use quadrille::session::{Question, Session};
use quadrille::store::BoardFile;

const BOARDS: u64 = 200;
const PAGES: i32 = 100;
const VOCABULARY: f64 = 100_000.0;
const ROUNDS: usize = 5;

/// Words of a higher rank are longer, as in a real language.
fn word(rank: u32) -> String {
    let mut random = fastrand::Rng::with_seed(rank.into());
    (0..2 + rank.ilog2() / 2 + random.u32(..2)).map(|_| random.lowercase()).collect()
}

/// Each page has 45 lines of 12 words, which follow Zipf's law.
fn book(seed: u64) -> Vec<u8> {
    let (mut pdf, mut random, [catalog, tree, font]) =
        (Pdf::new(), fastrand::Rng::with_seed(seed), [1, 2, 3].map(Ref::new));
    let ids = (0..PAGES).map(|page| Ref::new(10 + 2 * page));
    pdf.catalog(catalog).pages(tree);
    pdf.pages(tree).kids(ids.clone()).count(PAGES);
    pdf.type1_font(font).base_font(Name(b"Times-Roman"));
    for id in ids {
        let mut line =
            |_| format!("({}) '", [(); 12].map(|()| word(VOCABULARY.powf(random.f64()) as u32)).join(" "));
        let (stream, lines) = (Ref::new(id.get() + 1), String::from_iter((0..45).map(&mut line)));
        pdf.stream(stream, format!("BT /F 10 Tf 15 TL 60 780 Td {lines} ET").as_bytes());
        let mut page = pdf.page(id);
        page.parent(tree).media_box(Rect::new(0.0, 0.0, 595.0, 842.0)).contents(stream);
        page.resources().fonts().pair(Name(b"F"), font);
    }
    pdf.finish()
}

/// Returns how many hits there are.
fn command(home: &Path, words: &str) -> Result<usize> {
    let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_quadrille"));
    let output = command.args(["search", "boards", words]).current_dir(home).env("HOME", home).output()?;
    ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    Ok(memchr::memchr_iter(b'\n', &output.stdout).count())
}

fn rest(session: &mut Session) {
    while (session.update(Instant::now()), !session.is_idle()).1 {
        std::thread::park_timeout(Duration::from_millis(1));
    }
}

fn milliseconds(work: impl FnOnce()) -> f64 {
    let started = Instant::now();
    work();
    started.elapsed().as_secs_f64() * 1e3
}

fn median(mut measure: impl FnMut() -> f64) -> f64 {
    let mut times = [(); ROUNDS].map(|()| measure());
    times.sort_by(f64::total_cmp);
    times[ROUNDS / 2]
}

fn main() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let (home, thread) = (folder.path(), std::thread::current());
    let (board, source) = (|number| home.join(format!("boards/{number}.quad")), home.join("book.pdf"));
    std::fs::create_dir(home.join("boards"))?;
    for number in 0..BOARDS {
        std::fs::write(&source, book(number))?;
        sessions::import(&BoardFile::create(&board(number))?, Source::File(source.clone()))?;
    }
    let indexing = milliseconds(|| _ = command(home, "first").unwrap());
    let size = home.join(".local/share/quadrille/library/index.sqlite").metadata()?.len();
    println!("Indexing takes {:.1} s, and the index has {} MB.", indexing / 1e3, size >> 20);

    let host = sessions::host(&home.join("any.quad"), move || thread.unpark());
    host.drafts.remember(&board(0));
    let mut session =
        Session::open(BoardFile::open(&board(0))?, host, Camera::new(PixelSize::new(1920, 1080), 1.0), None)?;
    for time in ["first", "second"] {
        let opening = milliseconds(|| (session.open_library(), rest(&mut session)).1);
        println!("The home screen has all its thumbnails after {opening:.0} ms the {time} time.");
    }
    println!("\n| Search for | Hits | `search`, ms | Home screen, ms |\n|---|---|---|---|");
    let searches = [
        ("An absent word", "quadrille".into()),
        ("A rare word", word(90_000)),
        ("A common word", word(600)),
        ("A very common word", word(50)),
        ("A phrase", format!("{} {}", word(40), word(30))),
    ];
    for (name, words) in searches {
        let (hits, by_command) =
            (command(home, &words)?, median(|| milliseconds(|| _ = command(home, &words))));
        let mut ask = |words: &str| {
            session.library.ask(Question { words: words.into(), only_notes: false });
            rest(&mut session);
        };
        let on_screen = median(|| (ask(""), milliseconds(|| ask(&words))).1);
        println!("| {name} | {hits} | {by_command:.0} | {on_screen:.0} |");
    }
    Ok(())
}
