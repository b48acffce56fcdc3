//! Putting finished frames on the screen: by the GPU where there is a real one, else by softbuffer.

mod cpu;
mod gpu;

use std::sync::Arc;

use anyhow::Result;
use crossbeam_channel::Receiver;
use winit::window::Window;

use super::recovery::Recovery;
use crate::editor::PresenterChoice;
use crate::render::Frame;
use cpu::CpuPresenter;
use gpu::{Gpu, GpuPresenter};

enum Active {
    Cpu(CpuPresenter),
    Gpu(Box<GpuPresenter>),
}

pub(super) struct Presenter {
    window: Arc<Window>,
    recovery: Arc<Recovery>,
    /// It is made when needed. A window can have only one at a time.
    active: Option<Active>,
    /// Waking a driver takes longer than opening a board, so softbuffer shows the first frames.
    found: Receiver<Gpu>,
}

impl Presenter {
    pub fn new(window: Arc<Window>, choice: PresenterChoice, recovery: Arc<Recovery>) -> Self {
        let (sender, found) = crossbeam_channel::bounded(1);
        if choice != PresenterChoice::Cpu {
            let (recovery, window) = (recovery.clone(), Arc::downgrade(&window));
            std::thread::spawn(move || match recovery.timing(|| Gpu::find(choice == PresenterChoice::Gpu)) {
                Ok(gpu) => {
                    let _ = sender.send(gpu);
                    if let Some(window) = window.upgrade() {
                        window.request_redraw();
                    }
                }
                Err(error) => tracing::info!("the CPU presents, as no GPU was found: {error:#}"),
            });
        }
        Self { window, recovery, active: None, found }
    }

    pub fn name(&self) -> &'static str {
        if let Some(Active::Gpu(_)) = self.active { "gpu" } else { "cpu" }
    }

    /// Returns whether the GPU is ready to take over.
    pub fn has_news(&self) -> bool {
        !self.found.is_empty()
    }

    /// `is_exposed` means that the screen has lost what it showed.
    pub fn present(&mut self, frame: &Frame, is_exposed: bool) -> Result<()> {
        if let Ok(gpu) = self.found.try_recv() {
            self.active = None;
            match self.recovery.timing(|| GpuPresenter::new(gpu, self.window.clone())) {
                Ok(presenter) => self.active = Some(Active::Gpu(presenter.into())),
                Err(error) => {
                    tracing::warn!("the CPU presents, as the GPU cannot show the window: {error:#}")
                }
            }
        }
        loop {
            match &mut self.active {
                None => self.active = Some(Active::Cpu(CpuPresenter::new(self.window.clone())?)),
                Some(Active::Cpu(cpu)) => return cpu.present(frame, is_exposed),
                Some(Active::Gpu(gpu)) => {
                    let Err(error) = self.recovery.timing(|| gpu.present(frame)) else { return Ok(()) };
                    tracing::warn!("the CPU presents from now on, as the GPU failed: {error:#}");
                    // Tiles live in main memory, so a GPU that fails takes nothing with it. But on Windows,
                    // softbuffer never works again in a window that has had a swap chain.
                    self.recovery.timing(|| self.active = None);
                    if cfg!(windows) && self.recovery.restart() {
                        return Ok(());
                    }
                }
            }
        }
    }
}

impl Drop for Presenter {
    fn drop(&mut self) {
        self.recovery.timing(|| self.active = None);
    }
}
