//! The link from a note to its page. A frame is a parent in the same way.

use std::cmp::Ordering;

use serde::{Deserialize, Serialize};

use super::{Page, turned_square};
use crate::document::ItemId;
use crate::geometry::{Transform, WorldPoint, is_on_board};

/// The page that an item belongs to, and where that page lay when the item's coordinates were written.
/// The item is shown moved as far as the page has moved since, so moving a page rewrites none of its notes.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Parent {
    pub page: ItemId,
    /// This is the corner that is at the top left when the page is upright.
    pub corner: WorldPoint,
    /// This is the page's width when it is upright.
    pub width: f64,
    pub turns: u8,
}

impl Parent {
    /// While a file is being imported, this says that an item belongs to no page, wherever it lies.
    pub const NO_PAGE: Self = Self::named(ItemId { batch: 0, serial: 0 });

    pub fn of(page: &Page) -> Self {
        let (share, rect) = (turned_square(page.turns).transform_point(WorldPoint::zero()), page.rect);
        let pick = |share, min, max| if share == 0.0 { min } else { max };
        let corner =
            WorldPoint::new(pick(share.x, rect.min.x, rect.max.x), pick(share.y, rect.min.y, rect.max.y));
        Self { page: page.z_key.id, corner, width: page.upright_size().width, turns: page.turns }
    }

    /// Stands for a page that an import has yet to find.
    pub const fn named(page: ItemId) -> Self {
        Self { page, corner: WorldPoint::new(0.0, 0.0), width: 0.0, turns: 0 }
    }

    pub fn is_valid(&self) -> bool {
        is_on_board(self.corner / 2.0) && self.width > 0.0 && self.width.is_finite() && self.turns < 4
    }

    /// Returns how the page's notes move with it, or `None` if it is where it was.
    pub fn movement_to(&self, now: &Self) -> Option<Transform> {
        // A page's box is saved as a corner and a size, which rounds its far sides.
        let scale = Some(now.width / self.width).filter(|scale| (scale - 1.0).abs() > 1e-6).unwrap_or(1.0);
        let has_moved = scale != 1.0 || self.turns != now.turns || self.corner.distance_to(now.corner) > 1e-6;
        if !has_moved || !scale.is_finite() {
            return None;
        }
        let turn = Transform { m31: 0.0, m32: 0.0, ..turned_square((4 + now.turns - self.turns) % 4) };
        let about_corner = turn.then_scale(scale, scale).pre_translate(-self.corner.to_vector());
        Some(about_corner.then_translate(now.corner.to_vector()))
    }

    fn key(&self) -> (ItemId, [u64; 3], u8) {
        (self.page, [self.corner.x, self.corner.y, self.width].map(f64::to_bits), self.turns)
    }
}

impl Ord for Parent {
    fn cmp(&self, other: &Self) -> Ordering {
        self.key().cmp(&other.key())
    }
}

impl PartialOrd for Parent {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Parent {
    fn eq(&self, other: &Self) -> bool {
        self.key() == other.key()
    }
}

impl Eq for Parent {}

impl std::hash::Hash for Parent {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.key().hash(state);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::document::{IdAllocator, Paper, Ruling, Sheet};
    use crate::geometry::WorldRect;

    #[test]
    fn notes_move_as_their_page_does() {
        let rect = WorldRect::new((100.0, 50.0).into(), (300.0, 450.0).into());
        let page =
            Page::new(IdAllocator::default().allocate(), Sheet::Paper(Paper::white(Ruling::Plain)), rect);
        let quarter = Transform::new(0.0, 2.0, -2.0, 0.0, 7.0, -3.0);
        for by in [Transform::translation(5.0, 9.0), quarter, quarter.then(&quarter)] {
            assert_eq!(Parent::of(&page).movement_to(&Parent::of(&page.transformed(&by))), Some(by));
        }
        assert_eq!(Parent::of(&page).movement_to(&Parent::of(&page)), None);
    }
}
