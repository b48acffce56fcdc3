//! What winit 0.30 leaves out on Wayland: tablets, pinches, dropped files and the clipboard. They are
//! bound on winit's own connection, and read by a thread.

mod tablet;
mod transfers;

use std::sync::Arc;

use anyhow::Result;
use wayland_backend::client::Backend;
use wayland_client::globals::{GlobalListContents, registry_queue_init};
use wayland_client::protocol::wl_data_offer::WlDataOffer;
use wayland_client::protocol::wl_keyboard::{self, WlKeyboard};
use wayland_client::protocol::wl_pointer::{self, WlPointer};
use wayland_client::protocol::wl_registry::{self, WlRegistry};
use wayland_client::protocol::wl_seat::{self, Capability, WlSeat};
use wayland_client::protocol::wl_surface::WlSurface;
use wayland_client::{Connection, Dispatch, Proxy, QueueHandle, WEnum, delegate_noop};
use wayland_protocols::wp::pointer_gestures::zv1::client::zwp_pointer_gesture_pinch_v1::{
    self as pinch, ZwpPointerGesturePinchV1,
};
use wayland_protocols::wp::pointer_gestures::zv1::client::zwp_pointer_gestures_v1::ZwpPointerGesturesV1;
use wayland_protocols::wp::tablet::zv2::client::zwp_tablet_manager_v2::ZwpTabletManagerV2;
use wayland_protocols::wp::tablet::zv2::client::zwp_tablet_tool_v2::ZwpTabletToolV2;
use winit::event_loop::OwnedDisplayHandle;
use winit::raw_window_handle::{HasDisplayHandle, RawDisplayHandle};
use winit::window::WindowId;

use super::native::Native;
use crate::session::Clipboard;
use tablet::{PenCursor, Tool};
use transfers::Transfers;

struct State {
    forward: Box<dyn Fn(WindowId, Native) + Send>,
    tools: rustc_hash::FxHashMap<ZwpTabletToolV2, Tool>,
    pen_cursor: Option<PenCursor>,
    gestures: Option<ZwpPointerGesturesV1>,
    pinch: Option<(WindowId, f64)>,
    pointer: Option<WlPointer>,
    keyboard: Option<WlKeyboard>,
    transfers: Arc<Transfers>,
    /// This offer is being dragged over a window.
    dragged: Option<(WindowId, WlDataOffer)>,
}

/// Returns the clipboard. Does nothing on X11.
pub fn listen(
    display: OwnedDisplayHandle,
    forward: impl Fn(WindowId, Native) + Send + 'static,
) -> Result<Option<Arc<dyn Clipboard>>> {
    let RawDisplayHandle::Wayland(handle) = display.display_handle()?.as_raw() else { return Ok(None) };
    std::mem::forget(display);
    #[expect(unsafe_code, reason = "winit gives out its connection only as a pointer")]
    // SAFETY: the handle that was just forgotten keeps the display alive for good.
    let connection =
        Connection::from_backend(unsafe { Backend::from_foreign_display(handle.display.as_ptr().cast()) });
    let (globals, mut queue) = registry_queue_init::<State>(&connection)?;
    let handle = &queue.handle();
    let seat: WlSeat = globals.bind(handle, 1..=1, ())?;
    if let Ok(tablets) = globals.bind::<ZwpTabletManagerV2, _, _>(handle, 1..=1, ()) {
        tablets.get_tablet_seat(&seat, handle, ());
    }
    let transfers = Arc::new(Transfers::new(connection, &globals, &seat, handle));
    let mut state = State {
        forward: Box::new(forward),
        tools: Default::default(),
        pen_cursor: PenCursor::new(&globals, handle)
            .inspect_err(|error| tracing::warn!("a pen has no cursor: {error}"))
            .ok(),
        gestures: globals.bind(handle, 1..=1, ()).ok(),
        pinch: None,
        pointer: None,
        keyboard: None,
        transfers: transfers.clone(),
        dragged: None,
    };
    std::thread::spawn(move || while queue.blocking_dispatch(&mut state).is_ok() {});
    Ok(Some(transfers))
}

/// winit names a window by the address of its surface.
fn window_of(surface: &WlSurface) -> WindowId {
    WindowId::from(surface.id().as_ptr().addr() as u64)
}

impl Dispatch<WlSeat, ()> for State {
    fn event(
        state: &mut Self,
        seat: &WlSeat,
        event: wl_seat::Event,
        _: &(),
        _: &Connection,
        handle: &QueueHandle<Self>,
    ) {
        let wl_seat::Event::Capabilities { capabilities: WEnum::Value(has) } = event else { return };
        // A device that goes and comes back has to be asked for again.
        let (keyboard, pointer) = (state.keyboard.take(), state.pointer.take());
        if has.contains(Capability::Keyboard) {
            state.keyboard = Some(keyboard.unwrap_or_else(|| seat.get_keyboard(handle, ())));
        }
        if has.contains(Capability::Pointer) {
            state.pointer = Some(pointer.unwrap_or_else(|| {
                let pointer = seat.get_pointer(handle, ());
                if let Some(gestures) = &state.gestures {
                    gestures.get_pinch_gesture(&pointer, handle, ());
                }
                pointer
            }));
        }
    }
}

impl Dispatch<WlKeyboard, ()> for State {
    fn event(
        state: &mut Self,
        _: &WlKeyboard,
        event: wl_keyboard::Event,
        _: &(),
        _: &Connection,
        _: &QueueHandle<Self>,
    ) {
        if let wl_keyboard::Event::Enter { serial, .. } | wl_keyboard::Event::Key { serial, .. } = event {
            state.transfers.note_input(serial);
        }
    }
}

impl Dispatch<WlPointer, ()> for State {
    fn event(
        state: &mut Self,
        _: &WlPointer,
        event: wl_pointer::Event,
        _: &(),
        _: &Connection,
        _: &QueueHandle<Self>,
    ) {
        if let wl_pointer::Event::Button { serial, .. } = event {
            state.transfers.note_input(serial);
        }
    }
}

impl Dispatch<ZwpPointerGesturePinchV1, ()> for State {
    fn event(
        state: &mut Self,
        _: &ZwpPointerGesturePinchV1,
        event: pinch::Event,
        _: &(),
        _: &Connection,
        _: &QueueHandle<Self>,
    ) {
        match (event, &mut state.pinch) {
            (pinch::Event::Begin { surface, .. }, pinch) => *pinch = Some((window_of(&surface), 1.0)),
            (pinch::Event::Update { dx, dy, scale, .. }, Some((window, spread))) if scale > 0.0 => {
                (state.forward)(*window, Native::Pinch(scale / std::mem::replace(spread, scale), [dx, dy]));
            }
            _ => {}
        }
    }
}

delegate_noop!(State: ignore ZwpPointerGesturesV1);

impl Dispatch<WlRegistry, GlobalListContents> for State {
    fn event(
        _: &mut Self,
        _: &WlRegistry,
        _: wl_registry::Event,
        _: &GlobalListContents,
        _: &Connection,
        _: &QueueHandle<Self>,
    ) {
    }
}
