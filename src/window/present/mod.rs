//! Putting finished frames on the screen: by the GPU where there is a real one, else by softbuffer.

mod cpu;
mod gpu;

use std::sync::Arc;

use anyhow::{Context, Result};
use crossbeam_channel::Receiver;
use winit::window::Window;

use crate::render::Frame;
use cpu::CpuPresenter;
use gpu::{Gpu, GpuPresenter};

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum PresenterChoice {
    Gpu,
    Cpu,
}

enum Active {
    Cpu(CpuPresenter),
    Gpu(Box<GpuPresenter>),
}

pub(super) struct Presenter {
    window: Arc<Window>,
    /// Made when needed. A window can have only one at a time.
    active: Option<Active>,
    /// Waking a driver takes longer than opening a board, so softbuffer shows the first frames.
    found: Receiver<Gpu>,
}

impl Presenter {
    pub fn new(window: Arc<Window>, choice: Option<PresenterChoice>) -> Result<Self> {
        let (sender, found) = crossbeam_channel::bounded(1);
        let mut active = None;
        match choice {
            None if may_have_gpu() => {
                std::thread::spawn(move || match Gpu::find(false) {
                    Ok(gpu) => drop(sender.send(gpu)),
                    Err(error) => tracing::info!("the CPU presents, as no GPU was found: {error:#}"),
                });
            }
            None | Some(PresenterChoice::Cpu) => {}
            Some(PresenterChoice::Gpu) => {
                let presenter = Gpu::find(true).and_then(|gpu| GpuPresenter::new(gpu, window.clone()));
                active = Some(Active::Gpu(
                    presenter.context("no GPU can show it; leave out --presenter gpu")?.into(),
                ));
            }
        }
        Ok(Self { window, active, found })
    }

    pub fn name(&self) -> &'static str {
        if let Some(Active::Gpu(_)) = self.active { "gpu" } else { "cpu" }
    }

    /// `is_exposed` means that the screen has lost what it showed.
    pub fn present(&mut self, frame: &Frame, is_exposed: bool) -> Result<()> {
        if let Ok(gpu) = self.found.try_recv() {
            self.active = None;
            self.active = GpuPresenter::new(gpu, self.window.clone())
                .inspect_err(|error| {
                    tracing::warn!("the CPU presents, as the GPU cannot show the window: {error:#}")
                })
                .ok()
                .map(|presenter| Active::Gpu(presenter.into()));
        }
        loop {
            match &mut self.active {
                None => self.active = Some(Active::Cpu(CpuPresenter::new(self.window.clone())?)),
                Some(Active::Cpu(cpu)) => return cpu.present(frame, is_exposed),
                // Tiles live in main memory, so a GPU that fails takes nothing with it.
                Some(Active::Gpu(gpu)) => match gpu.present(frame) {
                    Ok(()) => return Ok(()),
                    Err(error) => {
                        tracing::warn!("the CPU presents from now on, as the GPU failed: {error:#}");
                        self.active = None;
                    }
                },
            }
        }
    }
}

/// Linux reaches a GPU through one of these. Without any, loading the drivers only costs memory.
fn may_have_gpu() -> bool {
    !cfg!(target_os = "linux")
        || ["/dev/dri", "/dev/nvidiactl", "/dev/dxg"]
            .iter()
            .any(|device| std::path::Path::new(device).exists())
}
