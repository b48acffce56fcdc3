//! What winit 0.30 does not report, as each platform's module yields it.

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct PenSample {
    /// The position counts from the window's top left corner.
    pub at: [f64; 2],
    /// It is set if the position is in logical pixels, and not device pixels.
    pub is_logical: bool,
    /// The pressure runs from 0 to 1.
    pub pressure: f64,
    pub is_down: bool,
    pub is_eraser: bool,
    pub barrel: [bool; 2],
}

#[derive(Debug)]
pub enum Native {
    Pen(PenSample),
    PenLeft,
    /// Fingers on a touchpad have spread by this factor and moved this far.
    #[cfg(target_os = "linux")]
    Pinch(f64, [f64; 2]),
    #[cfg(target_os = "linux")]
    Dropped(Vec<std::path::PathBuf>),
}
