//! The stroke that is being drawn, as small translucent tiles above the board's own.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::ink::InkPainter;
use super::{Pixmap, Placed};
use crate::document::Stroke;
use crate::geometry::{Disc, PixelPoint, PixelSize, View, World, WorldRect};

/// Small, so that a new sample repaints and presents few pixels.
const SIDE: i64 = 128;

#[derive(Default)]
pub(super) struct WetInk {
    scale: f64,
    painted: Vec<Disc<World>>,
    /// `None` has ink but is not painted, since it changed out of view.
    tiles: FxHashMap<(i64, i64), Option<Arc<Pixmap>>>,
}

impl WetInk {
    /// Repaints only where `stroke` differs from the last call's.
    pub fn overlays(&mut self, stroke: Option<Stroke<'_>>, view: &View) -> Vec<Placed> {
        if stroke.is_none() || self.scale != view.scale {
            *self = Self { scale: view.scale, ..Self::default() };
        }
        let Some(stroke) = stroke else { return Vec::new() };
        let discs: Vec<_> = stroke.discs().collect();
        let same = discs
            .iter()
            .zip(&self.painted)
            .take_while(|(new, old)| new.centre == old.centre && new.radius == old.radius)
            .count();
        if same < discs.len().max(self.painted.len()) {
            // Two discs back, since a join changes with the segment after it.
            let before = std::mem::replace(&mut self.painted, discs.clone());
            for tail in [&before[same.saturating_sub(2)..], &discs[same.saturating_sub(2)..]] {
                for (from, to) in tail.iter().zip(tail.iter().skip(1).chain(tail.last())) {
                    self.touch(from.bounds().union(&to.bounds()), view);
                }
            }
        }
        let mut overlays = Vec::new();
        for (&at, pixels) in &mut self.tiles {
            let tile = View {
                scale: view.scale,
                origin: PixelPoint::from(at) * SIDE,
                size: PixelSize::splat(SIDE as u32),
            };
            if tile.pixels().intersects(&view.pixels()) {
                let pixels = pixels.get_or_insert_with(|| Arc::new(paint(stroke, &tile)));
                overlays.push(Placed::at(pixels.clone(), tile.origin - view.origin.to_vector()));
            }
        }
        overlays
    }

    /// Looks no further than a screen beyond the view, which a zoom in mid-stroke makes necessary.
    fn touch(&mut self, area: WorldRect, view: &View) {
        if let Some(area) = area.intersection(&view.area(view.size.width.into())) {
            let range =
                ((area * view.scale).inflate(2.0, 2.0) / SIDE as f64).round_out().cast_unit().to_i64();
            self.tiles.extend(super::tiles::each_in(range).map(|at| (at, None)));
        }
    }
}

fn paint(stroke: Stroke<'_>, tile: &View) -> Pixmap {
    let mut pixmap = Pixmap::filled(tile.size, 0);
    paint_onto(&mut pixmap, stroke, tile);
    pixmap
}

pub(super) fn paint_onto(pixmap: &mut Pixmap, stroke: Stroke<'_>, view: &View) {
    pixmap.draw(|canvas| {
        let mut ink = InkPainter::new(canvas, view);
        ink.stroke(stroke);
        ink.finish();
    });
}
