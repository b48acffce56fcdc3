//! The desktop's clipboard, with several forms of one thing at once.

#[cfg(target_os = "linux")]
pub(super) mod media_types;
#[cfg(not(target_os = "linux"))]
mod native;
#[cfg(target_os = "linux")]
mod x11;

use std::sync::Arc;

use crate::session::Clipboard;

/// It serves every desktop but Wayland, whose clipboard comes with its other input.
pub(super) fn of_desktop() -> Arc<dyn Clipboard> {
    #[cfg(target_os = "linux")]
    return Arc::new(x11::X11Clipboard::default());
    #[cfg(not(target_os = "linux"))]
    return Arc::new(native::NativeClipboard);
}
