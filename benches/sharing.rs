//! Live sharing: many people drawing, many viewers following, joining a large board, and reconnecting. It must run
//! in a network namespace of its own, as `scripts/bench` does.

#[path = "support/driver.rs"]
#[expect(dead_code, reason = "only some of the driver is used here")]
mod driver;
#[path = "support/server.rs"]
mod server;
#[path = "support/sessions.rs"]
mod sessions;

use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use parking_lot::Mutex;
use quadrille::document::{IdAllocator, Sample, StrokeStyle, Strokes};
use quadrille::editor::{Button, Input, Pointing, Tool};
use quadrille::formats::Source;
use quadrille::geometry::{Color, ScreenPoint, WorldPoint, WorldRect};
use quadrille::share::protocol::{self, ALPN, Hello, News};
use quadrille::share::{Invitation, Signal, Status, WetStroke, open_copy};
use quadrille::store::BoardFile;
use quadrille::sync::delta::Delta;

use driver::Driver;
use server::Server;

const TICK: Duration = Duration::from_nanos(1_000_000_000 / 60);
const TICKS: usize = 600;
/// Each stroke takes a second.
const TICKS_A_STROKE: usize = 60;

fn cpu_seconds(server: &Server) -> Result<f64> {
    let status = std::fs::read_to_string(format!("/proc/{}/stat", server.process.id()))?;
    Ok(status.split(' ').skip(13).take(2).filter_map(|ticks| ticks.parse::<f64>().ok()).sum::<f64>() / 100.0)
}

fn join(copy: &Path, invitation: &Invitation) -> Result<Driver> {
    drop(open_copy(copy, invitation)?);
    let mut window = Driver::open(copy)?;
    window.session.join(invitation.clone())?;
    Ok(window)
}

/// Runs the window's loop, at no more than 240 frames a second. Returns the seconds that it took.
fn run_until(window: &mut Driver, mut is_done: impl FnMut(&mut Driver) -> bool) -> f64 {
    let started = Instant::now();
    while !is_done(window) {
        assert!(started.elapsed().as_secs() < 300, "it never happened");
        std::thread::park_timeout(Duration::from_millis(5));
        let spent = window.turn(|_| ());
        std::thread::sleep(Duration::from_secs_f64((1.0 / 240.0 - spent / 1e3).max(0.0)));
    }
    started.elapsed().as_secs_f64()
}

fn is_up_to_date(window: &mut Driver) -> bool {
    window.session.shared.status == Some(Status::UpToDate)
}

/// A scripted person, who takes in all that the host sends and does `act` at each of `ticks`.
async fn scripted(
    invitation: Invitation,
    name: String,
    (start, ticks): (Instant, usize),
    mut act: impl FnMut(usize) -> (Vec<Signal>, Option<Strokes>),
) -> Result<()> {
    let endpoint = protocol::bind(None, None).await?;
    let connection = endpoint.connect(invitation.address(), ALPN).await?;
    let (mut signals, bundles) = connection.open_bi().await?;
    signals.write_all(&protocol::encode(&Hello { secret: invitation.secret, name })).await?;
    for mut stream in [bundles, connection.accept_uni().await?] {
        tokio::spawn(async move { while protocol::read_bytes(&mut stream, u32::MAX).await.is_ok() {} });
    }
    let mut edits = connection.open_uni().await?;
    for tick in 0..ticks {
        tokio::time::sleep_until((start + TICK * tick as u32).into()).await;
        let (own, stroke) = act(tick);
        signals.write_all(&protocol::encode(&own)).await?;
        if let Some(stroke) = stroke {
            edits.write_all(&protocol::encode(&News::Edit(Delta::of_new(&stroke).into()))).await?;
        }
    }
    std::future::pending().await
}

/// `active` people draw, or else one moves the view that all follow. One real session watches.
fn crowd(folder: &Path, active: usize, viewers: usize) -> Result<(String, f64)> {
    let server = Server::start(&folder.join("host.quad"))?;
    let mut window = join(&folder.join("copy.quad"), &server.invitations[1])?;
    run_until(&mut window, is_up_to_date);
    window.session.editor.camera_mut().look_at((960.0, 540.0).into(), 1.0);
    let (runtime, start) = (
        tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build()?,
        Instant::now() + Duration::from_secs(4),
    );
    let sent = Arc::new(Mutex::new(vec![Vec::new(); active]));
    for person in 0..active {
        let (sent, mut wet, mut ids, mut samples) =
            (sent.clone(), WetStroke::default(), IdAllocator::default(), Vec::new());
        let mut z_key = ids.allocate();
        let act = move |tick: usize| {
            sent.lock()[person].push(Instant::now());
            let (step, line) = ((tick + person * 7) % TICKS_A_STROKE, (tick + person * 7) / TICKS_A_STROKE);
            let x = (person % 10 * 190 + 2 * step) as f64;
            let at = WorldPoint::new(
                x,
                (person / 10 * 210 + 17 * line + 20) as f64 + (8.0 * (x / 4.0).sin()).round(),
            );
            // The watcher reads the tick from the fraction.
            let pointer =
                Signal::Pointer(Some((at + euclid::vec2(tick as f64 * 1e-4, 0.0), Pointing::Plain)));
            if viewers > 0 {
                let view =
                    WorldRect::from_origin_and_size((tick as f64, 0.0).into(), (1920.0, 1080.0).into());
                return (
                    (tick == 0)
                        .then_some(Signal::Gather)
                        .into_iter()
                        .chain([pointer, Signal::View(view)])
                        .collect(),
                    None,
                );
            }
            samples.push(Sample { position: at, pressure: 0.7 });
            let (mut stroke, is_last) = (Strokes::default(), step + 1 == TICKS_A_STROKE || tick + 1 == TICKS);
            stroke.push(z_key, StrokeStyle::pen(2.0, Color::INK), &samples).expect("the samples are valid");
            let mut signals = [wet.signals(stroke.iter().next()), vec![pointer]].concat();
            if is_last {
                signals.extend(wet.signals(None));
                (z_key, samples) = (ids.allocate(), Vec::new());
            }
            (signals, is_last.then_some(stroke))
        };
        let own_start = start + TICK.mul_f64(person as f64 / active as f64);
        runtime.spawn(scripted(server.invitations[0].clone(), person.to_string(), (own_start, TICKS), act));
    }
    for _ in 0..viewers {
        runtime.spawn(scripted(server.invitations[1].clone(), "viewer".into(), (start, 0), |_| {
            (Vec::new(), None)
        }));
    }
    run_until(&mut window, |_| Instant::now() >= start);
    let (cpu, mut seen, mut delays, mut frames) = (cpu_seconds(&server)?, vec![0; active], Vec::new(), 0);
    let seconds = run_until(&mut window, |window| {
        let (now, sent) = (Instant::now(), sent.lock());
        for person in window.session.shared.people.all.values() {
            let Some((number, (at, _))) = person.name.parse::<usize>().ok().zip(person.pointer) else {
                continue;
            };
            let shown = (at.x.fract() * 1e4).round() as usize + 1;
            delays.extend(
                sent[number][std::mem::replace(&mut seen[number], shown)..shown]
                    .iter()
                    .map(|&then| (now - then).as_secs_f64() * 1e3),
            );
        }
        frames += 1;
        seen.iter().all(|&count| count == TICKS)
    });
    let cpu = cpu_seconds(&server)? - cpu;
    ensure!(window.session.shared.people.all.len() == active + viewers, "someone was dropped");
    let strokes = if viewers > 0 {
        0
    } else {
        (0..active).map(|person| (TICKS + person * 7 % TICKS_A_STROKE).div_ceil(TICKS_A_STROKE)).sum()
    };
    run_until(&mut window, |window| window.session.editor.board.layer().stroke_count() == strokes as u64);
    delays.sort_by(f64::total_cmp);
    let [median, worst] = [0.5, 0.99].map(|share| delays[(share * delays.len() as f64) as usize]);
    Ok((format!("{median:.0} | {worst:.0} | {:.0} | {cpu:.2}", f64::from(frames) / seconds), cpu))
}

fn peak_megabytes() -> Result<u64> {
    let status = std::fs::read_to_string("/proc/self/status")?;
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).context("no peak")?;
    Ok(peak.trim().trim_end_matches(" kB").parse::<u64>()? / 1024)
}

/// It runs as a process of its own, so that the peak of memory is the guest's.
fn visit(copy: &Path, invitation: &str, is_overview: bool) -> Result<()> {
    let started = Instant::now();
    let mut window = join(copy, &invitation.parse()?)?;
    run_until(&mut window, |window| window.session.editor.board.layer().item_count() > 0);
    if !is_overview {
        let centre = window.session.editor.camera().centre();
        window.turn(|session| session.editor.camera_mut().look_at(centre, 1.0));
    }
    run_until(&mut window, |window| {
        let (editor, mut is_here) = (&window.session.editor, true);
        editor.board.layer().query(editor.camera().view().area(0.0), |_, item| {
            is_here =
                is_here && (is_overview || item.strokes().is_none_or(|(chunk, _)| chunk.strokes().is_ok()))
        });
        is_here && window.session.renderer().is_sharp()
    });
    let (seen, early) = (started.elapsed().as_secs_f64(), peak_megabytes()?);
    run_until(&mut window, is_up_to_date);
    println!("{seen:.2} | {early} | {:.1} | {}", started.elapsed().as_secs_f64(), peak_megabytes()?);
    Ok(())
}

fn large_board(folder: &Path, strokes: u32) -> Result<()> {
    let (board, copy) = (folder.join("host.quad"), folder.join("copy.quad"));
    let file = BoardFile::create(&board)?;
    sessions::import(&file, Source::Demo { strokes })?;
    file.close()?;
    let server = Server::start(&board)?;
    for view in ["reading", "overview"] {
        let mut guest = Command::new(std::env::current_exe()?);
        let output =
            guest.arg("visit").arg(&copy).args([&server.invitations[0].to_string(), view]).output()?;
        ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        println!("| {strokes} | {view} | {} |", String::from_utf8(output.stdout)?.trim());
        std::fs::remove_file(&copy)?;
    }
    Ok(())
}

/// The longest of five times from a killed host's return until it has a guest's stroke, and the guest's own time to
/// draw, alone and sharing.
fn reconnecting(folder: &Path) -> Result<()> {
    let board = folder.join("host.quad");
    let mut server = Server::start(&board)?;
    let (mut window, mut longest) = (join(&folder.join("copy.quad"), &server.invitations[0])?, 0.0f64);
    for count in 1..=5 {
        run_until(&mut window, is_up_to_date);
        drop(server);
        window.gesture(Tool::Pen, &[(100.0, 100.0).into(), (200.0, 200.0).into()]);
        std::thread::sleep(Duration::from_millis(900 * (count - 1)));
        server = Server::start(&board)?;
        let has_it = |_: &mut Driver| {
            BoardFile::read(&board).and_then(|file| file.load()).is_ok_and(|all| all.stroke_count() == count)
        };
        longest = longest.max(run_until(&mut window, has_it));
    }
    let turn_time = |window: &mut Driver| {
        window.step(Input::Press { at: (300.0, 300.0).into(), button: Button::Primary, pressure: None });
        let mut times = Vec::from_iter((0..300).map(f64::from).map(|step| {
            std::thread::sleep(Duration::from_millis(4));
            window.step(Input::Move {
                at: ScreenPoint::new(300.0 + 2.0 * step, 300.0 + 20.0 * (step / 5.0).sin()),
                pressure: None,
            })
        }));
        window.step(Input::Release(Button::Primary));
        times.sort_by(f64::total_cmp);
        times[times.len() / 2]
    };
    let shared = turn_time(&mut window);
    window.session.disconnect();
    println!("\nAfter a killed host's return, copies agree within {longest:.2} s.");
    println!(
        "A pen sample takes {shared:.2} ms to its frame while sharing, and {:.2} ms alone.",
        turn_time(&mut window)
    );
    Ok(())
}

fn main() -> Result<()> {
    let arguments = Vec::from_iter(std::env::args().skip(1).filter(|it| it != "--bench"));
    if let [_, copy, invitation, view] = &arguments[..] {
        return visit(copy.as_ref(), invitation, view == "overview");
    }
    let (is_wanted, folder) = (|part: &str| arguments.iter().all(|wanted| wanted == part), tempfile::tempdir);
    if is_wanted("crowd") {
        println!(
            "| For ten seconds | To a frame, median ms | 99th percentile | Watcher's fps | Host's CPU, s |\n|---|---|---|---|---|"
        );
        let (row, ours) = crowd(folder()?.path(), 50, 0)?;
        println!("| 50 people draw | {row} |");
        if let Some(script) = std::env::var_os("TLDRAW_SYNC") {
            let theirs: f64 = String::from_utf8(
                Command::new("node").arg(script).stderr(Stdio::inherit()).output()?.stdout,
            )?
            .trim()
            .parse()?;
            println!(
                "| The same, with tldraw's server | - | - | - | {theirs:.2} ({:.1}x ours) |",
                theirs / ours
            );
        }
        println!("| 200 viewers follow one presenter | {} |", crowd(folder()?.path(), 1, 200)?.0);
    }
    if is_wanted("join") {
        println!(
            "\n| Strokes | View | Seen in, s | Peak MB by then | All here in, s | Peak MB |\n|---|---|---|---|---|---|"
        );
        [1_000_000, 10_000_000].into_iter().try_for_each(|strokes| large_board(folder()?.path(), strokes))?;
    }
    if is_wanted("reconnect") {
        reconnecting(folder()?.path())?;
    }
    Ok(())
}
