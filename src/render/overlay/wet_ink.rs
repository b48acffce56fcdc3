//! The stroke that is being drawn, as small translucent tiles above the board's own.

use std::sync::Arc;

use kurbo::BezPath;
use rustc_hash::FxHashMap;

use super::{SIDE, small_tile};
use crate::document::Stroke;
use crate::geometry::{Disc, View, World, WorldRect};
use crate::render::paint::dark::paint_stroke_on_dark;
use crate::render::paint::ink::InkPainter;
use crate::render::{Frame, Pixmap, Renderer, Sprite};

/// It holds its pixels, and the tiles of the board that it was painted on.
type WetTile = (Arc<Pixmap>, Vec<Sprite>);

#[derive(Default)]
pub(crate) struct WetInk {
    scale: f64,
    painted: Vec<Disc<World>>,
    /// `None` has ink but is not painted, since it changed out of view.
    tiles: FxHashMap<(i64, i64), Option<WetTile>>,
}

impl WetInk {
    /// Repaints only where `stroke` differs from the last call's.
    pub fn overlays(&mut self, stroke: Option<Stroke<'_>>, view: &View, board: &Renderer) -> Vec<Sprite> {
        if stroke.is_none() || self.scale != view.scale {
            *self = Self { scale: view.scale, ..Self::default() };
        }
        let Some(stroke) = stroke else { return Vec::new() };
        let discs: Vec<_> = stroke.discs().collect();
        let pairs = discs.iter().zip(&self.painted);
        let same =
            pairs.take_while(|(new, old)| new.centre == old.centre && new.radius == old.radius).count();
        if same < discs.len().max(self.painted.len()) {
            // It goes two discs back, since a join changes with the segment after it.
            let before = std::mem::replace(&mut self.painted, discs.clone());
            for tail in [&before[same.saturating_sub(2)..], &discs[same.saturating_sub(2)..]] {
                for (from, to) in tail.iter().zip(tail.iter().skip(1).chain(tail.last())) {
                    self.touch(from.bounds().union(&to.bounds()), view);
                }
            }
        }
        let mut overlays = Vec::new();
        for (&at, pixels) in &mut self.tiles {
            let tile = small_tile(at, view.scale);
            if tile.pixels().intersects(&view.pixels()) {
                // A highlighter tints what is under it, so it is painted on a copy of that.
                let exempt = board.undarkened_outlines(&tile);
                let tints = stroke.head.style.highlights && exempt.is_none();
                let under = if tints { board.tiles_over(&tile) } else { Vec::new() };
                pixels.take_if(|(_, painted_on)| *painted_on != under);
                let (pixels, _) = pixels
                    .get_or_insert_with(|| (paint(stroke, &tile, &under, exempt.as_deref()).into(), under));
                overlays.push(Sprite::at(pixels.clone(), tile.origin - view.origin.to_vector()));
            }
        }
        overlays
    }

    /// Looks no further than a screen beyond the view, which a zoom in mid-stroke makes necessary.
    fn touch(&mut self, area: WorldRect, view: &View) {
        if let Some(area) = area.intersection(&view.area(view.size.width.into())) {
            let range =
                ((area * view.scale).inflate(2.0, 2.0) / SIDE as f64).round_out().cast_unit().to_i64();
            self.tiles.extend(crate::render::tiles::each_in(range).map(|at| (at, None)));
        }
    }
}

fn paint(stroke: Stroke<'_>, tile: &View, under: &[Sprite], exempt: Option<&[BezPath]>) -> Pixmap {
    let mut pixmap = Pixmap::filled(tile.size, 0);
    let frame = Frame { size: tile.size, board: under.to_vec(), ..Frame::default() };
    frame.compose(frame.area(), pixmap.pixels_mut());
    paint_onto(&mut pixmap, stroke, tile, exempt);
    pixmap
}

/// In the dark theme, `exempt` has the outlines of what keeps its colours.
pub(crate) fn paint_onto(pixmap: &mut Pixmap, stroke: Stroke<'_>, view: &View, exempt: Option<&[BezPath]>) {
    pixmap.draw(|canvas| {
        if let Some(outlines) = exempt {
            return paint_stroke_on_dark(canvas, view, stroke, outlines);
        }
        let mut ink = InkPainter::new(canvas, view);
        ink.stroke(stroke);
        ink.finish();
    });
}
