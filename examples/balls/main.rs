//! Ten thousand bouncing balls, and four broad phases to find their collisions with.
//!
//! `cargo run --release --example balls`

mod broad_phase;
mod scene;

use std::error::Error;
use std::num::NonZeroU32;
use std::rc::Rc;
use std::time::{Duration, Instant};

use quadrille::geometry::PixelSize;
use quadrille::render::Pixmap;
use skia_safe::{Canvas, Color, Font, FontMgr, FontStyle, Paint, PaintStyle, Rect};
use winit::application::ApplicationHandler;
use winit::dpi::LogicalSize;
use winit::event::WindowEvent;
use winit::event_loop::{ActiveEventLoop, ControlFlow, EventLoop};
use winit::keyboard::{Key, NamedKey};
use winit::window::{Window, WindowId};

use broad_phase::BroadPhase;
use scene::{Ball, FIELD, Layout};

const FRAME: Duration = Duration::from_micros(16_667);
const READOUT_HEIGHT: f32 = 56.0;
const KEYS: &str =
    "1-4 broad phase    V cells    Up/Down count    C clump    M mix sizes    Space pause    Esc quit";

struct Demo {
    surface: Option<softbuffer::Surface<Rc<Window>, Rc<Window>>>,
    font: Font,
    phases: [Box<dyn BroadPhase>; 4],
    chosen: usize,
    layout: Layout,
    balls: Vec<Ball>,
    pairs: Vec<(u32, u32)>,
    /// Smoothed, so that it can be read.
    milliseconds: Option<f64>,
    shows_cells: bool,
    is_paused: bool,
    next_frame: Instant,
}

fn main() -> Result<(), Box<dyn Error>> {
    let layout = Layout { count: 10_000, clumped: false, mixed: false };
    let typeface = FontMgr::new()
        .legacy_make_typeface("monospace", FontStyle::normal())
        .ok_or("no font is installed")?;
    Ok(EventLoop::new()?.run_app(&mut Demo {
        surface: None,
        font: Font::new(typeface, 14.0),
        phases: broad_phase::all(),
        chosen: 3,
        layout,
        balls: layout.balls(),
        pairs: Vec::new(),
        milliseconds: None,
        shows_cells: false,
        is_paused: false,
        next_frame: Instant::now(),
    })?)
}

impl Demo {
    fn press(&mut self, key: Key<&str>) {
        match key {
            Key::Character(digit @ ("1" | "2" | "3" | "4")) => {
                self.chosen = usize::from(digit.as_bytes()[0] - b'1')
            }
            Key::Character("v" | "V") => self.shows_cells ^= true,
            Key::Named(NamedKey::Space) => self.is_paused ^= true,
            Key::Character("c" | "C") => {
                self.lay_out(Layout { clumped: !self.layout.clumped, ..self.layout })
            }
            Key::Character("m" | "M") => self.lay_out(Layout { mixed: !self.layout.mixed, ..self.layout }),
            Key::Named(NamedKey::ArrowUp) => {
                self.lay_out(Layout { count: (self.layout.count + 1000).min(50_000), ..self.layout })
            }
            Key::Named(NamedKey::ArrowDown) => {
                self.lay_out(Layout { count: (self.layout.count - 1000).max(1000), ..self.layout })
            }
            _ => {}
        }
        self.milliseconds = None;
    }

    fn lay_out(&mut self, layout: Layout) {
        (self.layout, self.balls) = (layout, layout.balls());
    }

    /// Returns the readout.
    fn step(&mut self) -> String {
        scene::advance(&mut self.balls, if self.is_paused { 0.0 } else { FRAME.as_secs_f32() });
        self.pairs.clear();
        let (phase, started) = (&mut self.phases[self.chosen], Instant::now());
        phase.candidates(&self.balls, &mut self.pairs);
        let took = started.elapsed().as_secs_f64() * 1e3;
        let took =
            *self.milliseconds.insert(self.milliseconds.map_or(took, |before| 0.9 * before + 0.1 * took));
        let hits = scene::collide(&mut self.balls, &self.pairs);
        format!(
            "{:<13}{took:>7.2} ms {:>8} balls {:>9} candidates {hits:>9} true hits",
            phase.name(),
            self.balls.len(),
            self.pairs.len()
        )
    }

    fn draw(&self, canvas: &Canvas, readout: &str) {
        let mut paint = Paint::default();
        paint.set_anti_alias(true).set_color(Color::new(0xff60_a5fa));
        for ball in &self.balls {
            canvas.draw_circle(ball.centre, ball.radius, &paint);
        }
        if self.shows_cells {
            let mut line = Paint::default();
            line.set_style(PaintStyle::Stroke).set_color(Color::new(0xe0fb_bf24));
            self.phases[self.chosen].cells().iter().for_each(|cell| _ = canvas.draw_rect(cell, &line));
        }
        canvas.draw_rect(
            Rect::from_xywh(0.0, FIELD.height, FIELD.width, READOUT_HEIGHT),
            paint.set_color(Color::BLACK),
        );
        canvas.draw_str(readout, (12.0, FIELD.height + 23.0), &self.font, paint.set_color(Color::WHITE));
        canvas.draw_str(KEYS, (12.0, FIELD.height + 44.0), &self.font, paint.set_color(Color::GRAY));
    }

    fn frame(&mut self) -> Result<(), Box<dyn Error>> {
        let Some(size) = self.surface.as_ref().map(|surface| surface.window().inner_size()) else {
            return Ok(());
        };
        let Some((width, height)) = NonZeroU32::new(size.width).zip(NonZeroU32::new(size.height)) else {
            return Ok(());
        };
        let (readout, mut pixmap) =
            (self.step(), Pixmap::filled(PixelSize::new(size.width, size.height), 0xff0f_172a));
        let scale =
            (size.width as f32 / FIELD.width).min(size.height as f32 / (FIELD.height + READOUT_HEIGHT));
        pixmap.draw(|canvas| self.draw(canvas.scale((scale, scale)), &readout));
        let surface = self.surface.as_mut().expect("the window was just measured");
        surface.resize(width, height)?;
        let mut buffer = surface.buffer_mut()?;
        buffer.copy_from_slice(pixmap.pixels());
        Ok(buffer.present()?)
    }
}

impl ApplicationHandler for Demo {
    fn resumed(&mut self, event_loop: &ActiveEventLoop) {
        let attributes = Window::default_attributes()
            .with_title("balls - quadrille")
            .with_inner_size(LogicalSize::new(FIELD.width, FIELD.height + READOUT_HEIGHT));
        let window = Rc::new(event_loop.create_window(attributes).expect("a window opens"));
        let surface = softbuffer::Context::new(window.clone())
            .and_then(|context| softbuffer::Surface::new(&context, window));
        self.surface = Some(surface.expect("the window can be drawn in"));
    }

    fn window_event(&mut self, event_loop: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        match event {
            WindowEvent::CloseRequested => event_loop.exit(),
            WindowEvent::KeyboardInput { event, .. } if event.logical_key == NamedKey::Escape => {
                event_loop.exit()
            }
            WindowEvent::KeyboardInput { event, .. } if event.state.is_pressed() => {
                self.press(event.logical_key.as_ref())
            }
            _ => {}
        }
    }

    fn about_to_wait(&mut self, event_loop: &ActiveEventLoop) {
        if Instant::now() >= self.next_frame {
            self.next_frame = Instant::now() + FRAME;
            self.frame().expect("the window can be drawn in");
        }
        event_loop.set_control_flow(ControlFlow::WaitUntil(self.next_frame));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn all_four_find_the_same_contacts() {
        for (clumped, mixed, shift) in
            [(false, false, 0.0), (true, false, 0.0), (false, true, 0.0), (true, true, -400.0)]
        {
            let mut balls = Layout { count: 1500, clumped, mixed }.balls();
            balls.iter_mut().for_each(|ball| ball.centre.offset((shift, shift)));
            let mut phases = broad_phase::all();
            for _ in 0..3 {
                let contacts = phases.each_mut().map(|phase| {
                    let mut pairs = Vec::new();
                    phase.candidates(&balls, &mut pairs);
                    let touching =
                        pairs.into_iter().filter(|&(a, b)| balls[a as usize].touches(&balls[b as usize]));
                    let mut contacts: Vec<_> = touching.map(|(a, b)| (a.min(b), a.max(b))).collect();
                    contacts.sort_unstable();
                    contacts
                });
                assert!(contacts[0].len() > 50 && contacts.iter().all(|each| *each == contacts[0]));
                scene::advance(&mut balls, 0.1);
            }
        }
    }

    #[test]
    fn collisions_keep_energy_and_momentum() {
        let mut balls = Layout { count: 1000, clumped: true, mixed: true }.balls();
        let totals = |balls: &[Ball]| {
            let sum = |of: fn(&Ball) -> f32| {
                balls.iter().map(|ball| f64::from(ball.radius.powi(2) * of(ball))).sum::<f64>()
            };
            [
                sum(|ball| ball.velocity.dot(ball.velocity)),
                sum(|ball| ball.velocity.x),
                sum(|ball| ball.velocity.y),
            ]
        };
        let (before, first, mut pairs) = (totals(&balls), balls.clone(), Vec::new());
        broad_phase::all()[3].candidates(&balls, &mut pairs);
        assert!(scene::collide(&mut balls, &pairs) > 100);
        assert!(balls.iter().zip(&first).any(|(after, first)| after.velocity != first.velocity));
        assert!(totals(&balls).iter().zip(before).all(|(after, before)| (after / before - 1.0).abs() < 1e-3));
    }
}
