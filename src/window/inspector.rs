//! F3: the quadtree's nodes, the visible items' boxes and the tiles, with counts and timings.

use std::sync::Arc;
use std::time::{Duration, Instant};

use skia_safe::{Canvas, Color, Paint, PaintStyle};

use crate::document::{DocumentLayer, Item};
use crate::geometry::{
    PixelPoint, ScreenPoint, ScreenRect, ScreenVector, View, WorldRect, index_box, skia_rect, world_rect,
};
use crate::render::{Pixmap, Sprite, TILE};
use crate::session::Session;

const NODE: Color = Color::new(0xc0db_2777);
const VISIBLE: Color = Color::new(0xa005_9669);
const CULLED: Color = Color::new(0x8094_a3b8);
const TILES: Color = Color::new(0x9025_63eb);
/// Smaller boxes would only cover the picture.
const SMALLEST_NODE: f64 = 12.0;
const MOST_BOXES: usize = 20_000;
/// The inset shows this many times the view's width, in this share of it.
const INSET_REACH: f64 = 3.0;
const INSET_SHARE: f64 = 0.26;

#[derive(Default)]
pub(super) struct Inspector {
    /// The picture is kept with what it was drawn for: the view, the size of the index and the tiles painted.
    drawn: Option<((View, usize, u64), Sprite)>,
    readout: String,
}

impl Inspector {
    pub fn readout(&self) -> String {
        self.readout.clone()
    }

    /// Returns the overlay, and whether it and the readout have just changed.
    pub fn overlay(&mut self, session: &Session, frame_time: Duration, presenter: &str) -> (Sprite, bool) {
        let (layer, view) = (session.editor.board.layer(), session.editor.camera().view());
        let state = (view, layer.index().len(), session.renderer().statistics().tiles_painted);
        if let Some((_, sprite)) = self.drawn.as_ref().filter(|drawn| drawn.0 == state) {
            return (sprite.clone(), false);
        }
        let mut pixmap = Pixmap::filled(view.size, 0);
        pixmap.draw(|canvas| {
            draw_tiles(canvas, &view);
            draw_index(canvas, layer, &view, view.area(0.0));
            draw_inset(canvas, layer, &view, session.editor.camera().display_scale());
        });
        self.readout = readout(session, &view, frame_time, presenter);
        (self.drawn.insert((state, Sprite::at(Arc::new(pixmap), PixelPoint::zero()))).1.clone(), true)
    }
}

fn readout(session: &Session, view: &View, frame_time: Duration, presenter: &str) -> String {
    let (layer, statistics) = (session.editor.board.layer(), session.renderer().statistics());
    let (mut keys, started) = (0, Instant::now());
    layer.index().query(index_box(view.area(0.0)), |_| keys += 1);
    let query_time = started.elapsed();
    let (mut visible, mut pdf_items, mut packed) = (0, 0, 0);
    layer.query(view.area(0.0), |_, item| {
        packed += u64::from(matches!(item, Item::Packed(_)));
        match item {
            Item::PdfItem { .. } => pdf_items += 1,
            item => visible += item.count(),
        }
    });
    let millis = |time: Duration| format!("{:.3} ms", time.as_secs_f64() * 1e3);
    let rows = [
        ("visible", visible.to_string()),
        ("culled", (layer.item_count() - visible).to_string()),
        ("total", layer.item_count().to_string()),
        ("keys hit", format!("{keys} of {}", layer.index().len())),
        ("  chunks", packed.to_string()),
        ("  PDF items", pdf_items.to_string()),
        ("tiles kept", format!("{} MB", session.renderer().tile_bytes() >> 20)),
        ("query", millis(query_time)),
        ("paint a tile", millis(statistics.paint_time.div_f64(statistics.tiles_painted.max(1) as f64))),
        ("frame", millis(frame_time)),
        ("presenter", presenter.into()),
    ];
    rows.map(|(name, value)| format!("{name:<13}{value:>17}")).join("\n")
}

fn outline(canvas: &Canvas, rect: ScreenRect, view: &View, color: Color) {
    if let Some(rect) = rect.intersection(&view.surface().inflate(2.0, 2.0)) {
        canvas.draw_rect(skia_rect(rect), Paint::default().set_style(PaintStyle::Stroke).set_color(color));
    }
}

fn draw_tiles(canvas: &Canvas, view: &View) {
    let side = i64::from(TILE);
    let starts = |origin: i64, length: u32| {
        (-origin.rem_euclid(side)..length.into()).step_by(TILE as usize).map(|start| start as f64)
    };
    for corner in starts(view.origin.y, view.size.height)
        .flat_map(|y| starts(view.origin.x, view.size.width).map(move |x| ScreenPoint::new(x, y)))
    {
        outline(canvas, ScreenRect::new(corner, corner + ScreenVector::splat(TILE.into())), view, TILES);
    }
}

/// Draws the items and nodes in `view`. Those that miss `viewport` are the culled ones.
fn draw_index(canvas: &Canvas, layer: &DocumentLayer, view: &View, viewport: WorldRect) {
    let mut boxes = 0..MOST_BOXES;
    layer.query(view.area(0.0), |_, item| {
        if boxes.next().is_some() {
            let bounds = world_rect(item.bounds());
            outline(
                canvas,
                view.rect_to_screen(bounds),
                view,
                if bounds.intersects(&viewport) { VISIBLE } else { CULLED },
            );
        }
    });
    layer.index().walk(|node| {
        let rect = view.rect_to_screen(world_rect(node.bounds));
        let shows = rect.intersects(&view.surface()) && rect.width().max(rect.height()) >= SMALLEST_NODE;
        if shows {
            outline(canvas, rect, view, NODE);
        }
        shows
    });
}

fn draw_inset(canvas: &Canvas, layer: &DocumentLayer, view: &View, display_scale: f64) {
    let (viewport, size) = (view.area(0.0), (view.size.to_f64() * INSET_SHARE).ceil());
    let inset = View::centred(viewport.center(), view.scale * INSET_SHARE / INSET_REACH, size.to_u32());
    let corner =
        (view.size.to_f64() - size).to_vector() - ScreenVector::splat((12.0 * display_scale).round());
    canvas
        .translate(corner.to_f32().to_tuple())
        .clip_rect(skia_rect(inset.surface()), None, false)
        .clear(Color::WHITE);
    draw_index(canvas, layer, &inset, viewport);
    for (rect, color) in [(inset.rect_to_screen(viewport), Color::BLACK), (inset.surface(), Color::GRAY)] {
        canvas.draw_rect(
            skia_rect(rect),
            Paint::default().set_style(PaintStyle::Stroke).set_stroke_width(2.0).set_color(color),
        );
    }
}
