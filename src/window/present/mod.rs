//! Putting finished frames on the screen.

mod cpu;

pub(super) use cpu::CpuPresenter as Presenter;
