//! A pen on Windows. winit 0.30 reports it as a finger, so its messages are read before winit sees them.
//!
//! SAFETY, for every call here: each pointer is to a local of the size that the call expects.
#![expect(unsafe_code, reason = "this is the foreign interface")]

use std::ffi::c_void;

use windows_sys::Win32::Foundation::{POINT, RECT};
use windows_sys::Win32::Graphics::Gdi::ClientToScreen;
use windows_sys::Win32::UI::Input::Pointer::{
    GetPointerDeviceRects, GetPointerPenInfo, GetPointerPenInfoHistory, POINTER_FLAG_INCONTACT,
    POINTER_FLAG_INRANGE, POINTER_FLAG_THIRDBUTTON, POINTER_PEN_INFO,
};
use windows_sys::Win32::UI::WindowsAndMessaging::{
    MSG, PEN_FLAG_BARREL, PEN_FLAG_ERASER, PEN_FLAG_INVERTED, PEN_MASK_PRESSURE, WM_POINTERDOWN,
    WM_POINTERLEAVE, WM_POINTERUP, WM_POINTERUPDATE,
};
use winit::window::WindowId;

use super::native::{Native, PenSample};

const FULL_PRESSURE: f64 = 1024.0;

/// This is winit's message hook. It returns false, so that winit still handles every message.
pub fn hook(forward: impl Fn(WindowId, Native) + 'static) -> impl FnMut(*const c_void) -> bool {
    move |message| {
        // SAFETY: winit passes the message that it is about to dispatch.
        let message = unsafe { &*message.cast::<MSG>() };
        if matches!(message.message, WM_POINTERDOWN | WM_POINTERUPDATE | WM_POINTERUP | WM_POINTERLEAVE) {
            // winit names a window by its handle.
            events(message)
                .into_iter()
                .for_each(|event| forward(WindowId::from(message.hwnd.addr() as u64), event));
        }
        false
    }
}

/// A finger or a mouse has no events here.
fn events(message: &MSG) -> Vec<Native> {
    let (id, mut latest) = ((message.wParam & 0xffff) as u32, POINTER_PEN_INFO::default());
    if unsafe { GetPointerPenInfo(id, &mut latest) } == 0 {
        return Vec::new();
    }
    if message.message == WM_POINTERLEAVE || latest.pointerInfo.pointerFlags & POINTER_FLAG_INRANGE == 0 {
        return vec![Native::PenLeft];
    }
    // Samples that came faster than messages were read are in the history, the latest first.
    let mut count = latest.pointerInfo.historyCount.max(1);
    let (mut history, mut origin) = (vec![latest; count as usize], POINT::default());
    unsafe {
        GetPointerPenInfoHistory(id, &mut count, history.as_mut_ptr());
        ClientToScreen(message.hwnd, &mut origin);
    }
    history.truncate(count as usize);
    let sample = |pen: &POINTER_PEN_INFO| {
        let [x, y] = on_screen(pen);
        Native::Pen(PenSample {
            at: [x - f64::from(origin.x), y - f64::from(origin.y)],
            is_logical: false,
            pressure: if pen.penMask & PEN_MASK_PRESSURE == 0 {
                1.0
            } else {
                f64::from(pen.pressure) / FULL_PRESSURE
            },
            is_down: pen.pointerInfo.pointerFlags & POINTER_FLAG_INCONTACT != 0,
            is_eraser: pen.penFlags & (PEN_FLAG_ERASER | PEN_FLAG_INVERTED) != 0,
            barrel: [
                pen.penFlags & PEN_FLAG_BARREL != 0,
                pen.pointerInfo.pointerFlags & POINTER_FLAG_THIRDBUTTON != 0,
            ],
        })
    };
    history.iter().rev().map(sample).collect()
}

/// It uses the tablet's own finer units, where there are any.
fn on_screen(pen: &POINTER_PEN_INFO) -> [f64; 2] {
    let (info, [mut tablet, mut screen]) = (&pen.pointerInfo, [RECT::default(); 2]);
    if unsafe { GetPointerDeviceRects(info.sourceDevice, &mut tablet, &mut screen) } == 0 {
        return [info.ptPixelLocation.x, info.ptPixelLocation.y].map(f64::from);
    }
    let along = |at: i32, length: i32, start: i32, end: i32| {
        f64::from(start) + f64::from(at) * f64::from(end - start) / f64::from(length.max(1))
    };
    [
        along(info.ptHimetricLocation.x, tablet.right - tablet.left, screen.left, screen.right),
        along(info.ptHimetricLocation.y, tablet.bottom - tablet.top, screen.top, screen.bottom),
    ]
}
