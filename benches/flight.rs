//! Flights over ink that has not been seen, and dives from the whole board to one word and back.
//!
//! It runs what the window runs, in real time, up to the composed frame. Beside it are the two plain
//! ways of drawing. `cargo bench --bench flight -- spot` runs the boards with that in their name.

#[path = "support/boards.rs"]
mod boards;
#[path = "support/generators.rs"]
mod generators;
#[path = "support/handwriting.rs"]
mod handwriting;
#[path = "support/sessions.rs"]
mod sessions;

use std::path::Path;
use std::time::{Duration, Instant};

use quadrille::document::DocumentLayer;
use quadrille::geometry::outline::outline;
use quadrille::geometry::{Camera, PixelSize, View, WorldRect};
use quadrille::render::{PAPER, Pixmap, paint_view};
use quadrille::session::Session;
use quadrille::store::BoardFile;

const FRAMES: u32 = 300;
const FRAME: Duration = Duration::from_nanos(1_000_000_000 / 120);
/// In logical pixels a second: a screen's width in two thirds of a second.
const FLYING_SPEED: f64 = 3000.0;
const WORD_ZOOM: f64 = 10.0;

/// Sets the camera for a moment from 0 to 1.
type Route = fn(&mut Camera, WorldRect, f64);

fn fly(camera: &mut Camera, board: WorldRect, moment: f64) {
    let distance = (moment - 0.5) * FLYING_SPEED * (FRAME * FRAMES).as_secs_f64();
    camera.look_at(board.center() + board.size().to_vector().normalize() * distance, 1.0);
}

fn dive(camera: &mut Camera, board: WorldRect, moment: f64) {
    let whole = camera.zoom_to_fit(board).min(0.1);
    camera.look_at(board.center(), WORD_ZOOM * (whole / WORD_ZOOM).powf((2.0 * moment - 1.0).abs()));
}

fn main() -> anyhow::Result<()> {
    let wanted = std::env::args().skip(1).find(|word| !word.starts_with('-')).unwrap_or_default();
    println!(
        "| board | screen | route | frame, ms: median / p99 / worst | not sharp | soft or blank | then sharp in, ms | culled, no tiles, ms: median / worst | everything, ms |"
    );
    println!("|---|---|---|---|---|---|---|---|---|");
    for (name, make) in boards::ALL.into_iter().filter(|board| board.0.contains(&wanted)) {
        let folder = tempfile::tempdir()?;
        let path = folder.path().join("board.quad");
        if make(&BoardFile::create(&path)?)?.is_none() {
            continue;
        }
        for (screen, camera) in [
            ("1080p", Camera::new(PixelSize::new(1920, 1080), 1.0)),
            ("4K", Camera::new(PixelSize::new(3840, 2160), 2.0)),
        ] {
            for (route_name, route) in [("flight", fly as Route), ("dive", dive)] {
                println!(
                    "| {name} | {screen} | {route_name} | {} | {} |",
                    with_tiles(&path, camera, route)?,
                    plainly(&path, camera, route)?
                );
            }
        }
    }
    Ok(())
}

fn milliseconds(work: impl FnOnce()) -> f64 {
    let started = Instant::now();
    work();
    started.elapsed().as_secs_f64() * 1e3
}

fn with_tiles(path: &Path, mut camera: Camera, route: Route) -> anyhow::Result<String> {
    let (file, thread) = (BoardFile::read(path)?, std::thread::current());
    let board = file.load()?.bounds().unwrap_or_default();
    route(&mut camera, board, 0.0);
    let mut session = Session::open(
        file,
        sessions::host(path, move || thread.unpark()),
        camera,
        Some((camera.centre(), camera.zoom())),
    )?;
    let mut screen = Pixmap::filled(camera.view().size, PAPER);
    // As in the window, finished work is taken in between frames too.
    let work_until = |session: &mut Session, due: Instant| {
        while let Some(left) = due.checked_duration_since(Instant::now()) {
            let again = session.update(Instant::now());
            std::thread::park_timeout(
                again.map_or(left, |again| left.min(again.saturating_duration_since(Instant::now()))),
            );
        }
    };
    let until_sharp = |session: &mut Session| {
        while (session.frame(0), session.renderer().statistics().sharp).1 < 1.0 {
            work_until(session, Instant::now() + Duration::from_millis(1));
        }
    };
    until_sharp(&mut session);

    let (started, mut times, mut not_sharp, mut soft) = (Instant::now(), Vec::new(), 0.0, 0.0);
    for number in 1..=FRAMES {
        work_until(&mut session, started + FRAME * number);
        times.push(milliseconds(|| {
            route(session.editor.camera_mut(), board, f64::from(number) / f64::from(FRAMES));
            session.update(Instant::now());
            let frame = session.frame(0);
            frame.compose(frame.area(), screen.pixels_mut());
        }));
        let statistics = session.renderer().statistics();
        not_sharp += 100.0 * (1.0 - statistics.sharp) / f64::from(FRAMES);
        soft += 100.0 * statistics.soft / f64::from(FRAMES);
    }
    let settle = milliseconds(|| until_sharp(&mut session));
    times.sort_by(f64::total_cmp);
    let [median, p99, worst] = [50, 99, 100].map(|percent| times[(times.len() - 1) * percent / 100]);
    Ok(format!("{median:.1} / {p99:.1} / {worst:.1} | {not_sharp:.1}% | {soft:.1}% | {settle:.0}"))
}

/// These take so long that only some frames of the route are drawn: nine, and the middle one.
fn plainly(path: &Path, mut camera: Camera, route: Route) -> anyhow::Result<String> {
    let (layer, assets) = (BoardFile::read(path)?.load()?, sessions::assets());
    let mut view_at = |moment| {
        route(&mut camera, layer.bounds().unwrap_or_default(), moment);
        camera.view()
    };
    let views: Vec<_> = (0..9).map(|step| view_at(f64::from(step) / 8.0)).collect();
    let mut culled: Vec<_> = views
        .iter()
        .map(|view| milliseconds(|| drop(paint_view(&layer, view, &Default::default(), &assets))))
        .collect();
    culled.sort_by(f64::total_cmp);
    Ok(format!("{:.0} / {:.0} | {:.0}", culled[4], culled[8], draw_everything(&layer, &views[4])?))
}

/// Every stroke is outlined and handed to Skia. Loading is not timed, and pages are left out.
fn draw_everything(layer: &DocumentLayer, view: &View) -> anyhow::Result<f64> {
    let chunks: Vec<_> = layer
        .items()
        .filter_map(|(_, item)| item.strokes())
        .map(|(chunk, _)| chunk.strokes())
        .collect::<Result<_, _>>()?;
    let (mut paint, everywhere) = (skia_safe::Paint::default(), view.surface().inflate(1e7, 1e7));
    paint.set_anti_alias(true);
    Ok(milliseconds(|| {
        Pixmap::filled(view.size, PAPER).draw(|canvas| {
            for stroke in chunks.iter().flat_map(|strokes| strokes.iter()) {
                let path = outline(
                    stroke.scaled_discs(view.scale),
                    view.to_screen(stroke.head.origin).to_vector(),
                    everywhere,
                );
                canvas.draw_path(&path, paint.set_color(stroke.head.style.color));
            }
        });
    }))
}
