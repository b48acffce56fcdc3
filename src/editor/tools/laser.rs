//! The laser, whose trail fades and is never saved.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use super::{Cursor, Outcome, Phase, PointerEvent, Timing, ToolContext, ToolGroup, ToolInfo, ToolState};
use crate::editor::{StyleKind, actions::Action};
use crate::geometry::{Color, WorldPoint};
use crate::render::OverlayShape;

pub(super) const LASER: ToolInfo = ToolInfo {
    name: ("laser", "Laser", "K"),
    icon: "M4 20l7.5-7.5M15 7.6a1.4 1.4 0 1 0 .01 0M15 3v1.5M21 9h-1.5M19.2 4.8l-1 1M19.2 13.2l-1-1M10.8 4.8l1 1",
    group: ToolGroup::Other,
    style: StyleKind::None,
    cursor: Cursor::Pen,
    timing: Timing::Immediate,
    start: || Box::new(Laser { tip: None }),
};

const LIFETIME: Duration = Duration::from_millis(1200);
const FADE_STEP: Duration = Duration::from_millis(16);
const RED: Color = Color::rgb(0xff2d3d);
/// The trail is this many logical pixels wide.
const WIDTH: f64 = 5.0;

struct Laser {
    tip: Option<WorldPoint>,
}

impl ToolState for Laser {
    fn handle(&mut self, _: &mut ToolContext<'_>, event: PointerEvent) -> Outcome {
        let to = event.now.at;
        Ok(match (self.tip.replace(to), event.phase) {
            (Some(from), Phase::Move) => vec![Action::Laser([from, to])],
            _ => Vec::new(),
        })
    }
}

#[derive(Default)]
pub struct LaserTrail {
    /// The oldest comes first.
    segments: VecDeque<([WorldPoint; 2], Instant)>,
}

impl LaserTrail {
    pub fn add(&mut self, ends: [WorldPoint; 2], now: Instant) {
        self.segments.push_back((ends, now));
    }

    /// Returns when the trail changes next.
    pub fn fade(&mut self, now: Instant) -> Option<Instant> {
        self.segments.retain(|(_, drawn)| now < *drawn + LIFETIME);
        (!self.segments.is_empty()).then(|| now + FADE_STEP)
    }

    /// Returns the trail and a dot at the pointer, which is all that an audience sees of the pointer.
    pub fn shapes(&self, pointer: Option<WorldPoint>, now: Instant) -> impl Iterator<Item = OverlayShape> {
        let trail = self.segments.iter().map(move |&(ends, drawn)| {
            let left = 1.0 - (now - drawn).div_duration_f64(LIFETIME);
            // It thins in steps, so that most frames repaint only the tip.
            let width = WIDTH * ((2.0 * left).min(1.0) * 10.0).ceil().max(1.0) / 10.0;
            OverlayShape::Line { ends, width, color: RED }
        });
        let disc = |at, size, color| OverlayShape::Line { ends: [at; 2], width: size * WIDTH, color };
        let dot = move |at| [disc(at, 3.6, RED.with_alpha(0x48)), disc(at, 1.8, RED)];
        trail.chain(pointer.into_iter().flat_map(dot))
    }
}
