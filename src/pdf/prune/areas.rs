//! The parts of a page, a form, a pattern or a picture that can be seen, in its own coordinates.

use euclid::default::{Box2D, Point2D};

pub(super) const EVERYWHERE: Box2D<f64> = Box2D::new(Point2D::new(-1e30, -1e30), Point2D::new(1e30, 1e30));
pub(super) const UNIT_SQUARE: Box2D<f64> = Box2D::new(Point2D::new(0.0, 0.0), Point2D::new(1.0, 1.0));
/// More than this many are joined into one, which keeps the work for each operation small.
const MOST_AREAS: usize = 64;

/// Either box may be as thin as a line.
pub(super) fn overlap(a: Box2D<f64>, b: Box2D<f64>) -> Option<Box2D<f64>> {
    Some(a.intersection_unchecked(&b)).filter(|shared| !shared.is_negative())
}

#[derive(Clone, Default)]
pub(super) struct Areas(Vec<Box2D<f64>>);

impl Areas {
    pub fn of(area: Box2D<f64>) -> Self {
        Self(vec![area])
    }

    pub fn iter(&self) -> impl Iterator<Item = Box2D<f64>> + Clone {
        self.0.iter().copied()
    }

    pub fn bounds(&self) -> Box2D<f64> {
        Box2D::from_points(self.iter().flat_map(|area| [area.min, area.max]))
    }

    /// Returns whether that shows anything more.
    pub fn add(&mut self, new: Box2D<f64>) -> bool {
        let holds = |outer: Box2D<f64>, inner| outer.intersection_unchecked(&inner) == inner;
        if self.iter().any(|old| holds(old, new)) {
            return false;
        }
        self.0.retain(|&old| !holds(new, old));
        self.0.push(new);
        if self.0.len() > MOST_AREAS {
            self.0 = vec![self.bounds()];
        }
        true
    }

    /// Returns whether all of `whole` shows, but for strips that are thinner than `slack`.
    pub fn cover(&self, whole: Box2D<f64>, slack: f64) -> bool {
        let areas = self.iter().map(|area| area.inflate(slack, slack));
        // A gap would begin at the corner of the whole, or just past the far edges of some areas.
        let lefts = areas.clone().map(|area| area.max.x).chain([whole.min.x]);
        let tops = areas.clone().map(|area| area.max.y).chain([whole.min.y]);
        lefts
            .flat_map(|x| tops.clone().map(move |y| Point2D::new(x, y)))
            .filter(|&corner| whole.contains(corner))
            .all(|corner| areas.clone().any(|area| area.contains(corner)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn strips_cover_a_square_only_without_a_gap() {
        let strip = |top: f64, bottom: f64| Box2D::new((0.0, top).into(), (1.0, bottom).into());
        let mut areas = Areas::of(strip(0.0, 0.3));
        assert!(areas.add(strip(0.6, 1.0)) && !areas.add(strip(0.7, 0.8)));
        assert!(!areas.cover(UNIT_SQUARE, 0.01));
        assert!(areas.add(strip(0.305, 0.6)) && areas.cover(UNIT_SQUARE, 0.01));
    }
}
