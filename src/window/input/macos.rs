//! A pen on macOS. winit 0.30 reports it as a mouse, so a monitor reads each event before winit does.
#![expect(unsafe_code, reason = "this is the foreign interface")]

use std::cell::Cell;
use std::ptr::NonNull;

use block2::RcBlock;
use objc2::MainThreadMarker;
use objc2::rc::Retained;
use objc2_app_kit::{
    NSEvent, NSEventButtonMask, NSEventMask, NSEventSubtype, NSEventType, NSPointingDeviceType,
};
use winit::window::WindowId;

use super::native::{Native, PenSample};

/// Lasts for good. Must be called on the main thread.
pub fn listen(forward: impl Fn(WindowId, Native) + 'static) {
    // Only the event with which a pen comes into range says which end it is.
    let (is_eraser, last_window) = (Cell::new(false), Cell::new(None));
    let monitor = RcBlock::new(move |pointer: NonNull<NSEvent>| {
        // SAFETY: AppKit passes the event that it is about to dispatch.
        let event = unsafe { pointer.as_ref() };
        let kind = event.r#type();
        let is = |own, subtype| {
            kind == own
                || (!matches!(kind, NSEventType::TabletPoint | NSEventType::TabletProximity)
                    && event.subtype() == subtype)
        };
        if is(NSEventType::TabletProximity, NSEventSubtype::TabletProximity) {
            is_eraser.set(event.pointingDeviceType() == NSPointingDeviceType::Eraser);
            if let Some(window) = last_window.take()
                && !event.isEnteringProximity()
            {
                forward(window, Native::PenLeft);
            }
        } else if is(NSEventType::TabletPoint, NSEventSubtype::TabletPoint)
            && let Some((window, sample)) = sample(event, is_eraser.get())
        {
            last_window.set(Some(window));
            forward(window, Native::Pen(sample));
        } else if let Some(window) = last_window.take() {
            // This is the mouse or the trackpad. Some drivers never say that the pen has left.
            forward(window, Native::PenLeft);
        }
        pointer.as_ptr()
    });
    let left = NSEventMask::LeftMouseDown | NSEventMask::LeftMouseDragged | NSEventMask::LeftMouseUp;
    let right = NSEventMask::RightMouseDown | NSEventMask::RightMouseDragged | NSEventMask::RightMouseUp;
    let other = NSEventMask::OtherMouseDown | NSEventMask::OtherMouseDragged | NSEventMask::OtherMouseUp;
    let kinds = left
        | right
        | other
        | NSEventMask::MouseMoved
        | NSEventMask::TabletPoint
        | NSEventMask::TabletProximity;
    NSEvent::setMouseCoalescingEnabled(false);
    // SAFETY: the monitor returns the event that it was given, as AppKit requires.
    std::mem::forget(unsafe { NSEvent::addLocalMonitorForEventsMatchingMask_handler(kinds, &monitor) });
}

fn sample(event: &NSEvent, is_eraser: bool) -> Option<(WindowId, PenSample)> {
    let window = event.window(MainThreadMarker::new()?)?;
    // winit's view is flipped, so its origin is at the top.
    let (at, buttons) =
        (window.contentView()?.convertPoint_fromView(event.locationInWindow(), None), event.buttonMask());
    let sample = PenSample {
        at: [at.x, at.y],
        is_logical: true,
        pressure: event.pressure().into(),
        is_down: buttons.contains(NSEventButtonMask::PenTip)
            && event.r#type() != NSEventType::LeftMouseUp
            && at.y >= 0.0,
        is_eraser,
        barrel: [
            buttons.contains(NSEventButtonMask::PenLowerSide),
            buttons.contains(NSEventButtonMask::PenUpperSide),
        ],
    };
    // winit names a window by its address.
    Some((WindowId::from(Retained::as_ptr(&window).addr() as u64), sample))
}
