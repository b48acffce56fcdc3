//! Covering the screen with the tiles that exist. Where the right one is missing, a scaled tile of
//! another level stands in.

use super::plan::LEVEL_REACH;
use super::{Level, Quality, TILE, Tiles, each_in};
use crate::geometry::{ScreenPoint, ScreenRect, View};
use crate::render::Sprite;

/// Finer levels would put too many tiles on the screen.
const MOST_REDUCTION: f64 = 8.0;

impl Tiles {
    /// Returns images that cover `view` exactly once, and the shares of it that are sharp and soft.
    pub fn cover(&self, view: &View) -> (Vec<Sprite>, f64, f64) {
        let blur = |level: &Level| match (view.scale / level.scale).log2() {
            magnified if magnified > 0.0 => magnified,
            reduced => -reduced / 2.0,
        };
        let mut levels: Vec<_> =
            self.levels.iter().filter(|level| level.scale <= view.scale * MOST_REDUCTION).collect();
        levels.sort_by(|a, b| blur(a).total_cmp(&blur(b)));

        let (mut sprites, mut sharp, mut holes) = (Vec::new(), 0, vec![view.surface().to_i64()]);
        let mut fair = 0;
        for level in levels {
            let (side, origin) =
                (f64::from(TILE) * view.scale / level.scale, view.origin.to_f64().to_vector());
            for hole in std::mem::take(&mut holes) {
                let range = (hole.to_f64().translate(origin) / side).round_out().to_i64();
                let painted = |at| level.tiles.get(&at).filter(|tile| tile.quality != Quality::Missing);
                if each_in(range).all(|at| painted(at).is_none()) {
                    holes.push(hole);
                    continue;
                }
                for at in each_in(range) {
                    let corner = |x: i64, y: i64| ScreenPoint::new(x as f64, y as f64) * side - origin;
                    let place = ScreenRect::new(corner(at.0, at.1), corner(at.0 + 1, at.1 + 1));
                    let Some(clip) = place.round().to_i64().intersection(&hole) else { continue };
                    let Some(tile) = painted(at) else {
                        holes.push(clip);
                        continue;
                    };
                    let fresh = if tile.quality == Quality::Fresh { clip.area() } else { 0 };
                    sharp += if level.scale == view.scale { fresh } else { 0 };
                    fair += if view.scale <= level.scale * LEVEL_REACH { fresh } else { 0 };
                    sprites.push(Sprite { image: tile.pixels.clone(), place, clip });
                }
            }
        }
        sprites.extend(holes.into_iter().map(|clip| Sprite { image: None, place: clip.to_f64(), clip }));
        let share = |pixels: i64| pixels as f64 / view.surface().area();
        (sprites, share(sharp), 1.0 - share(fair))
    }
}
