//! What people see of each other and nobody saves: names, pointers, views, and ink while it is drawn.

use serde::{Deserialize, Serialize};

use crate::document::{ItemId, Stroke, StrokeHead, StrokeStyle, Strokes, ZKey};
use crate::editor::Pointing;
use crate::geometry::{Color, Dash, WorldPoint, WorldRect, is_on_board};

/// The host is 0.
pub type PersonId = u32;

/// The pen starts another stroke long before its points take this much.
const LONGEST_INK: usize = 256 << 10;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub enum Signal {
    /// Only the host says these two.
    Joined {
        name: String,
        may_edit: bool,
    },
    Left,
    Renamed(String),
    Pointer(Option<(WorldPoint, Pointing)>),
    View(WorldRect),
    /// Everyone is to follow this person.
    Gather,
    PenDown(InkStart),
    /// The stroke's points keep this many of their bytes, and go on with these.
    Ink(u32, #[serde(with = "serde_bytes")] Vec<u8>),
    PenUp,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct InkStart {
    pub id: ItemId,
    origin: WorldPoint,
    grain: i8,
    width: f32,
    color: [u8; 4],
    dash: Dash,
    highlights: bool,
}

impl Signal {
    pub(super) fn is_allowed(&self, may_edit: bool) -> bool {
        match self {
            Self::Joined { .. } | Self::Left => false,
            Self::Pointer(None | Some((_, Pointing::Plain))) | Self::View(_) | Self::Renamed(_) => true,
            _ => may_edit,
        }
    }

    pub(super) fn is_valid(&self) -> bool {
        match self {
            Self::Pointer(Some((at, _))) => is_on_board(*at),
            Self::View(area) => is_view(*area),
            _ => true,
        }
    }
}

pub(super) fn is_view(area: WorldRect) -> bool {
    is_on_board(area.center()) && !area.is_empty() && area.size().is_finite()
}

/// Returns a name that is fit to show, however it was sent.
pub(super) fn plain_name(name: &str) -> String {
    let letters = name.trim().chars().filter(|letter| !letter.is_control());
    letters.take(super::protocol::LONGEST_NAME).collect()
}

/// A stroke that is being drawn, as far as it has been sent. Only the end of its points changes, so only that is
/// sent again.
#[derive(Default)]
pub struct WetStroke {
    pub start: Option<InkStart>,
    bytes: Vec<u8>,
}

impl WetStroke {
    /// Returns what brings others up to date with `stroke`.
    pub fn signals(&mut self, stroke: Option<Stroke<'_>>) -> Vec<Signal> {
        let Some(Stroke { head, bytes }) = stroke else {
            return Vec::from_iter(self.start.take().map(|_| Signal::PenUp));
        };
        let (StrokeHead { z_key, origin, grain, .. }, StrokeStyle { width, color, dash, highlights, .. }) =
            (head, head.style);
        let start = InkStart {
            id: z_key.id,
            origin: *origin,
            grain: *grain,
            width,
            color: color.0,
            dash,
            highlights,
        };
        let mut signals = Vec::from_iter((self.start != Some(start)).then_some(Signal::PenDown(start)));
        signals.iter().for_each(|signal| self.receive(signal));
        if self.bytes != bytes {
            let kept = self.bytes.iter().zip(bytes).take_while(|(old, new)| old == new).count();
            self.receive(signals.push_mut(Signal::Ink(kept as u32, bytes[kept..].into())));
        }
        signals
    }

    pub fn receive(&mut self, signal: &Signal) {
        match *signal {
            Signal::PenDown(start) => *self = Self { start: Some(start), bytes: Vec::new() },
            Signal::Ink(kept, ref more)
                if kept as usize <= self.bytes.len() && kept as usize + more.len() <= LONGEST_INK =>
            {
                self.bytes.truncate(kept as usize);
                self.bytes.extend(more);
            }
            _ => {}
        }
    }

    /// Returns `None` unless it is a sound stroke.
    pub fn to_strokes(&self) -> Option<Strokes> {
        let InkStart { id, origin, grain, width, color, dash, highlights } = self.start?;
        let (z_key, style) = (
            ZKey { order: 0, id },
            StrokeStyle { dash, highlights, ..StrokeStyle::pen(width, Color(color)) },
        );
        let head =
            StrokeHead { z_key, style, origin, bounds: WorldRect::zero(), ink_area: 0.0, grain, bytes: 0..0 };
        let (samples, mut strokes) =
            (Vec::from_iter(Stroke { head: &head, bytes: &self.bytes }.samples()), Strokes::default());
        strokes.push(z_key, style, &samples).ok().map(|()| strokes)
    }
}
