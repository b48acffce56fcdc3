//! The laser's trail, which fades and is never saved.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use crate::geometry::{Color, WorldPoint};
use crate::render::OverlayShape;

const LIFETIME: Duration = Duration::from_millis(1200);
const FADE_STEP: Duration = Duration::from_millis(16);
const RED: Color = Color::rgb(0xff2d3d);
/// In logical pixels.
const WIDTH: f64 = 5.0;

#[derive(Default)]
pub(super) struct Laser {
    /// The oldest first.
    pieces: VecDeque<([WorldPoint; 2], Instant)>,
    tip: Option<WorldPoint>,
}

impl Laser {
    /// The next point starts a new line.
    pub fn lift(&mut self) {
        self.tip = None;
    }

    pub fn add(&mut self, at: WorldPoint, now: Instant) {
        self.pieces.push_back(([self.tip.replace(at).unwrap_or(at), at], now));
    }

    /// Returns when the trail changes next.
    pub fn fade(&mut self, now: Instant) -> Option<Instant> {
        self.pieces.retain(|piece| now < piece.1 + LIFETIME);
        (!self.pieces.is_empty()).then(|| now + FADE_STEP)
    }

    /// With a dot at the pointer, which is all that an audience sees of it.
    pub fn guides(&self, pointer: Option<WorldPoint>, now: Instant) -> impl Iterator<Item = OverlayShape> {
        let trail = self.pieces.iter().map(move |&(ends, drawn)| {
            let left = 1.0 - (now - drawn).div_duration_f64(LIFETIME);
            // In steps, so that most frames repaint only the tip.
            OverlayShape::Line {
                ends,
                width: WIDTH * ((2.0 * left).min(1.0) * 10.0).ceil().max(1.0) / 10.0,
                color: RED,
            }
        });
        let dot = |at| {
            [(3.6, RED.with_alpha(0x48)), (1.8, RED)].map(|(size, color)| OverlayShape::Line {
                ends: [at; 2],
                width: size * WIDTH,
                color,
            })
        };
        trail.chain(pointer.into_iter().flat_map(dot))
    }
}
