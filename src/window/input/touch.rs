//! Fingers on a touch screen: one or more pan, and two or more pinch.

use winit::event::{Touch, TouchPhase};

use crate::editor::Input;
use crate::geometry::{ScreenPoint, ScreenVector};

#[derive(Default)]
pub(super) struct Fingers(Vec<(u64, ScreenPoint)>);

impl Fingers {
    pub fn follow(&mut self, touch: Touch) -> Option<Input> {
        let (before, count) = (self.grip(), self.0.len());
        self.0.retain(|finger| finger.0 != touch.id);
        // A finger that came down while it was ignored, as a palm, stays ignored.
        if touch.phase == TouchPhase::Started || (touch.phase == TouchPhase::Moved && self.0.len() < count) {
            self.0.push((touch.id, ScreenPoint::new(touch.location.x, touch.location.y)));
        }
        let after = self.grip();
        let factor = if before.1.min(after.1) >= 1.0 { after.1 / before.1 } else { 1.0 };
        (count > 0 && self.0.len() == count).then(|| Input::Pinch {
            factor,
            by: after.0 - before.0,
            at: Some(after.0),
        })
    }

    /// Returns the middle of the fingers, and their summed distance from it.
    fn grip(&self) -> (ScreenPoint, f64) {
        let middle = (self.0.iter().map(|finger| finger.1.to_vector()).sum::<ScreenVector>()
            / self.0.len().max(1) as f64)
            .to_point();
        (middle, self.0.iter().map(|finger| finger.1.distance_to(middle)).sum())
    }
}
