//! Fingers on a touch screen: one or more pan, and two or more pinch. One that rests and lifts asks for the menu.

use std::time::{Duration, Instant};

use winit::event::{Touch, TouchPhase};

use crate::editor::Input;
use crate::geometry::{ScreenPoint, ScreenVector};

const LONG_PRESS: Duration = Duration::from_millis(500);
/// A resting finger stays within this many pixels.
const REST_SLACK: f64 = 12.0;

#[derive(Default)]
pub(super) struct Fingers {
    down: Vec<(u64, ScreenPoint)>,
    /// One finger alone has rested here since then.
    rest: Option<(ScreenPoint, Instant)>,
}

impl Fingers {
    pub fn follow(&mut self, touch: Touch) -> Option<Input> {
        let (before, count) = (self.grip(), self.down.len());
        let at = ScreenPoint::new(touch.location.x, touch.location.y);
        self.rest = match touch.phase {
            TouchPhase::Started => (count == 0).then(|| (at, Instant::now())),
            _ => self.rest.filter(|(start, _)| start.distance_to(at) <= REST_SLACK),
        };
        self.down.retain(|finger| finger.0 != touch.id);
        // A finger that came down while it was ignored, as a palm, stays ignored.
        if touch.phase == TouchPhase::Started || (touch.phase == TouchPhase::Moved && self.down.len() < count)
        {
            self.down.push((touch.id, at));
        }
        if touch.phase == TouchPhase::Ended
            && self.rest.take().is_some_and(|(_, since)| since.elapsed() >= LONG_PRESS)
        {
            return Some(Input::LongPress(at));
        }
        let after = self.grip();
        let factor = if before.1.min(after.1) >= 1.0 { after.1 / before.1 } else { 1.0 };
        (count > 0 && self.down.len() == count).then(|| Input::Pinch {
            factor,
            by: after.0 - before.0,
            at: Some(after.0),
        })
    }

    /// Returns the middle of the fingers, and their summed distance from it.
    fn grip(&self) -> (ScreenPoint, f64) {
        let middle = (self.down.iter().map(|finger| finger.1.to_vector()).sum::<ScreenVector>()
            / self.down.len().max(1) as f64)
            .to_point();
        (middle, self.down.iter().map(|finger| finger.1.distance_to(middle)).sum())
    }
}
