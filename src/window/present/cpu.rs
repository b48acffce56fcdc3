//! Presenting through softbuffer: only what changed is composed, and only that is sent.

use std::collections::VecDeque;
use std::num::NonZeroU32;
use std::sync::Arc;

use anyhow::{Result, anyhow};
use winit::window::Window;

use crate::geometry::PixelRect;
use crate::render::Frame;

/// Wayland alternates two buffers, so the one at hand may hold the frame before last.
const OLDEST_BUFFER: usize = 2;

pub struct CpuPresenter {
    surface: softbuffer::Surface<Arc<Window>, Arc<Window>>,
    /// The latest frame is first.
    earlier: VecDeque<Frame>,
}

impl CpuPresenter {
    pub fn new(window: Arc<Window>) -> Result<Self> {
        let context = softbuffer::Context::new(window.clone()).map_err(failure)?;
        Ok(Self {
            surface: softbuffer::Surface::new(&context, window).map_err(failure)?,
            earlier: VecDeque::new(),
        })
    }

    /// `is_exposed` means that the screen has lost what it showed.
    pub fn present(&mut self, frame: &Frame, is_exposed: bool) -> Result<()> {
        self.surface
            .resize(side(frame.size.width.into()), side(frame.size.height.into()))
            .map_err(failure)?;
        let mut buffer = self.surface.buffer_mut().map_err(failure)?;
        let since = |earlier: Option<&Frame>| {
            earlier.map_or_else(|| vec![frame.area()], |earlier| frame.damage_since(earlier))
        };
        for area in since(usize::from(buffer.age()).checked_sub(1).and_then(|age| self.earlier.get(age))) {
            frame.compose(area, &mut buffer);
        }
        let rect = |area: PixelRect| softbuffer::Rect {
            x: area.min.x as u32,
            y: area.min.y as u32,
            width: side(area.width()),
            height: side(area.height()),
        };
        let damage: Vec<_> =
            since(if is_exposed { None } else { self.earlier.front() }).into_iter().map(rect).collect();
        buffer.present_with_damage(&damage).map_err(failure)?;
        self.earlier.truncate(OLDEST_BUFFER - 1);
        self.earlier.push_front(frame.clone());
        Ok(())
    }
}

fn side(length: i64) -> NonZeroU32 {
    NonZeroU32::new(length as u32).unwrap_or(NonZeroU32::MIN)
}

/// softbuffer's errors cannot cross threads, as anyhow's must.
fn failure(error: softbuffer::SoftBufferError) -> anyhow::Error {
    anyhow!("cannot draw in the window: {error}")
}
