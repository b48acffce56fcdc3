//! A frame is a list of finished images and where they go. Presenters only place them.

use std::sync::Arc;

use super::paint::dark::DARK_PAPER;
use super::{PAPER, Pixmap};
use crate::geometry::{PixelPoint, PixelRect, PixelSize, ScreenRect};

#[derive(Clone)]
pub struct Sprite {
    /// `None` is plain paper.
    pub image: Option<Arc<Pixmap>>,
    /// The whole image would lie here.
    pub place: ScreenRect,
    /// Only this part of `place` is shown.
    pub clip: PixelRect,
}

impl Sprite {
    /// Places an image at its own size.
    pub fn at(image: Arc<Pixmap>, corner: PixelPoint) -> Self {
        let clip = PixelRect::from_origin_and_size(corner, image.size().to_i64());
        Self { image: Some(image), place: clip.to_f64(), clip }
    }
}

impl PartialEq for Sprite {
    fn eq(&self, other: &Self) -> bool {
        let version = |sprite: &Self| sprite.image.as_ref().map(|image| image.version());
        self.clip == other.clip
            && version(self) == version(other)
            && (self.image.is_none() || self.place == other.place)
    }
}

#[derive(Clone, Default, PartialEq)]
pub struct Frame {
    pub size: PixelSize,
    /// These are opaque, and together they cover every pixel exactly once.
    pub board: Vec<Sprite>,
    /// A tool lays these over the board, from the bottom up. They are translucent.
    pub ink: Vec<Sprite>,
    /// If it is set, plain paper is dark.
    pub is_dark: bool,
    /// These are the controls, from the bottom up. They are translucent and never scaled.
    pub overlays: Vec<Sprite>,
}

impl Frame {
    /// More changed areas than this are presented as the whole frame.
    const MOST_DAMAGE: usize = 12;

    /// Returns the paper's colour as a pixel.
    pub fn paper(&self) -> u32 {
        if self.is_dark { DARK_PAPER } else { PAPER }
    }

    pub fn area(&self) -> PixelRect {
        PixelRect::from_size(self.size.to_i64())
    }

    /// Returns the areas in which this frame differs from `earlier`.
    pub fn damage_since(&self, earlier: &Self) -> Vec<PixelRect> {
        let only_in = |these: &[Sprite], those: &[Sprite]| -> Vec<_> {
            let new = these.iter().filter(|sprite| !those.contains(sprite));
            let areas = new.filter_map(|sprite| sprite.clip.intersection(&self.area()));
            areas.take(Self::MOST_DAMAGE + 1).collect()
        };
        let mut damage = only_in(&self.board, &earlier.board);
        let changes =
            |(now, before): (&Vec<_>, &Vec<_>)| [only_in(now, before), only_in(before, now)].concat();
        for area in [(&self.ink, &earlier.ink), (&self.overlays, &earlier.overlays)].map(changes).concat() {
            if !damage.iter().any(|known| known.contains_box(&area)) {
                damage.push(area);
            }
        }
        if (self.size, self.is_dark) != (earlier.size, earlier.is_dark) || damage.len() > Self::MOST_DAMAGE {
            vec![self.area()]
        } else {
            damage
        }
    }

    /// Fills `area` of `target`, which has the frame's size.
    pub fn compose(&self, area: PixelRect, target: &mut [u32]) {
        let stride = self.size.width as usize;
        for sprite in &self.board {
            place(sprite, area, target, stride, self.paper(), <[u32]>::copy_from_slice);
        }
        for sprite in self.ink.iter().chain(&self.overlays) {
            place(sprite, area, target, stride, self.paper(), blend);
        }
    }

    pub fn to_pixmap(&self) -> Pixmap {
        let mut pixmap = Pixmap::filled(self.size, PAPER);
        self.compose(self.area(), pixmap.pixels_mut());
        pixmap
    }
}

fn place(
    sprite: &Sprite,
    area: PixelRect,
    target: &mut [u32],
    stride: usize,
    paper: u32,
    put: impl Fn(&mut [u32], &[u32]),
) {
    let Some(area) = sprite.clip.intersection(&area).map(|area| area.to_usize()) else { return };
    let rows = target[area.min.y * stride..].chunks_mut(stride);
    let rows = rows.map(|row| &mut row[area.x_range()]).zip(area.y_range());
    let Some(image) = &sprite.image else { return rows.for_each(|(row, _)| row.fill(paper)) };

    let (size, corner) = (image.size().to_f64(), sprite.place.min);
    let (across, down) = (size.width / sprite.place.width(), size.height / sprite.place.height());
    let column = |x: usize| (((x as f64 + 0.5 - corner.x) * across) as usize).min(size.width as usize - 1);
    let source = |y: usize| {
        let row = (((y as f64 + 0.5 - corner.y) * down) as usize).min(size.height as usize - 1);
        &image.pixels()[row * size.width as usize..][..size.width as usize]
    };
    if sprite.place.size() == size {
        let first = column(area.min.x);
        return rows.for_each(|(row, y)| put(row, &source(y)[first..first + row.len()]));
    }
    // Only tiles are scaled, and only as stand-ins for a moment, so the nearest pixel will do.
    // A byte indexes a tile's row without a bounds check.
    let columns: Vec<u8> = area.x_range().map(|x| column(x) as u8).collect();
    for (row, y) in rows {
        let source: &[u32; super::TILE as usize] = source(y).try_into().expect("only tiles are scaled");
        row.iter_mut().zip(&columns).for_each(|(pixel, &column)| *pixel = source[usize::from(column)]);
    }
}

/// Blends by source-over, two channels at a time.
fn blend(below: &mut [u32], above: &[u32]) {
    for (below, &above) in below.iter_mut().zip(above) {
        let fade = |pair: u32| {
            let product = (pair & 0x00ff_00ff) * (255 - (above >> 24)) + 0x0080_0080;
            (product + (product >> 8 & 0x00ff_00ff)) >> 8 & 0x00ff_00ff
        };
        *below = above.wrapping_add(fade(*below) | fade(*below >> 8) << 8);
    }
}
