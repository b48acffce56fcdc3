//! A `DocumentLayer` of 250,000 strokes in a winit window. Each frame asks its quadtree for what is in
//! view, and Skia draws only that. Scroll to pan: `cargo run --release --example culling`.

use std::num::NonZeroU32;
use std::rc::Rc;

use anyhow::{Context, Result, anyhow};
use quadrille::document::{Chunk, DocumentLayer, IdAllocator, Item, Sample, StrokeStyle, Strokes};
use quadrille::geometry::{Camera, Color, PixelSize, View, WorldPoint, outline::outline};
use quadrille::render::{PAPER, Pixmap};
use winit::application::ApplicationHandler;
use winit::event::{MouseScrollDelta, WindowEvent};
use winit::event_loop::{ActiveEventLoop, EventLoop};
use winit::window::{Window, WindowId};

/// Draws what `view` shows, and returns how many strokes that is.
fn draw(layer: &DocumentLayer, view: &View, canvas: &skia_safe::Canvas) -> usize {
    let (mut paint, mut drawn) = (skia_safe::Paint::default(), 0);
    layer.query(view.area(0.0), |_key, item| {
        let Some(strokes) = item.strokes().and_then(|(chunk, _)| chunk.cached_strokes()) else { return };
        for stroke in strokes.iter() {
            let origin = view.to_screen(stroke.head.origin).to_vector();
            let path = outline(stroke.scaled_discs(view.scale), origin, view.surface());
            canvas.draw_path(&path, paint.set_anti_alias(true).set_color(stroke.head.style.color));
            drawn += 1;
        }
    });
    drawn
}

fn tick_mark(number: u32, ids: &mut IdAllocator) -> Result<Item> {
    let corner = WorldPoint::new(f64::from(number % 500) - 250.0, f64::from(number / 500) - 250.0) * 60.0;
    let samples = [(0.0, 20.0), (12.0, 36.0), (36.0, 0.0)]
        .map(|offset| Sample { position: corner + euclid::Vector2D::from(offset), pressure: 1.0 });
    let mut strokes = Strokes::default();
    strokes.push(ids.allocate(), StrokeStyle::pen(2.0 + (number % 7) as f32, Color::INK), &samples)?;
    Ok(Item::of_chunk(Chunk::new(strokes, Default::default()).into()))
}

struct App {
    layer: DocumentLayer,
    camera: Camera,
    surface: Option<softbuffer::Surface<Rc<Window>, Rc<Window>>>,
}

impl App {
    fn redraw(&mut self) -> Result<()> {
        let surface = self.surface.as_mut().context("there is no window")?;
        let (width, height) = surface.window().inner_size().into();
        let Some(size) = NonZeroU32::new(width).zip(NonZeroU32::new(height)) else { return Ok(()) };
        self.camera.resize(PixelSize::new(width, height), surface.window().scale_factor());
        let mut pixmap = Pixmap::filled(self.camera.view().size, PAPER);
        let drawn = pixmap.draw(|canvas| draw(&self.layer, &self.camera.view(), canvas));
        surface.window().set_title(&format!("{drawn} of {} strokes drawn", self.layer.stroke_count()));
        let shown = surface.resize(size.0, size.1).and_then(|()| {
            let mut buffer = surface.buffer_mut()?;
            buffer.copy_from_slice(pixmap.pixels());
            buffer.present()
        });
        shown.map_err(|error| anyhow!("{error}"))
    }
}

impl ApplicationHandler for App {
    fn resumed(&mut self, event_loop: &ActiveEventLoop) {
        let window = Rc::new(event_loop.create_window(Default::default()).expect("a window opens"));
        let context = softbuffer::Context::new(window.clone()).expect("the display can be drawn on");
        self.surface = softbuffer::Surface::new(&context, window).ok();
    }

    fn window_event(&mut self, event_loop: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        match event {
            WindowEvent::CloseRequested => event_loop.exit(),
            WindowEvent::RedrawRequested => self.redraw().expect("the frame is shown"),
            WindowEvent::MouseWheel { delta, .. } if let Some(surface) = &self.surface => {
                self.camera.pan(match delta {
                    MouseScrollDelta::LineDelta(x, y) => euclid::vec2(x, y).to_f64() * 50.0,
                    MouseScrollDelta::PixelDelta(by) => euclid::vec2(by.x, by.y),
                });
                surface.window().request_redraw();
            }
            _ => {}
        }
    }
}

fn main() -> Result<()> {
    let mut ids = IdAllocator::default();
    let items = (0..250_000).map(|number| tick_mark(number, &mut ids)).collect::<Result<_>>()?;
    let (layer, camera) = (DocumentLayer::new(items), Camera::new(PixelSize::new(800, 600), 1.0));
    Ok(EventLoop::new()?.run_app(&mut App { layer, camera, surface: None })?)
}
