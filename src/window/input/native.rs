//! What winit 0.30 does not report, as each platform's module yields it.

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct PenSample {
    /// In the window, from its top left corner.
    pub at: [f64; 2],
    /// Whether that is in logical pixels, and not device pixels.
    pub is_logical: bool,
    /// From 0 to 1.
    pub pressure: f64,
    pub is_down: bool,
    pub is_eraser: bool,
    pub barrel: [bool; 2],
}

#[derive(Debug)]
pub enum Native {
    Pen(PenSample),
    PenLeft,
    /// On a touchpad: by how much the fingers spread, and how far they moved.
    #[cfg(target_os = "linux")]
    Pinch(f64, [f64; 2]),
    #[cfg(target_os = "linux")]
    Dropped(Vec<std::path::PathBuf>),
}
