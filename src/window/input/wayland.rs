//! What winit 0.30 leaves out on Wayland: tablets, pinches and dropped files. They are bound on
//! winit's own connection, and read by a thread.

use std::io::Read;
use std::os::fd::AsFd;

use anyhow::Result;
use wayland_backend::client::Backend;
use wayland_client::globals::{GlobalListContents, registry_queue_init};
use wayland_client::protocol::wl_data_device::{self, WlDataDevice};
use wayland_client::protocol::wl_data_device_manager::{DndAction, WlDataDeviceManager};
use wayland_client::protocol::wl_data_offer::WlDataOffer;
use wayland_client::protocol::wl_pointer::WlPointer;
use wayland_client::protocol::wl_registry::{self, WlRegistry};
use wayland_client::protocol::wl_seat::{self, Capability, WlSeat};
use wayland_client::protocol::wl_surface::WlSurface;
use wayland_client::{Connection, Dispatch, Proxy, QueueHandle, WEnum, delegate_noop, event_created_child};
use wayland_protocols::wp::cursor_shape::v1::client::wp_cursor_shape_device_v1::{
    Shape, WpCursorShapeDeviceV1,
};
use wayland_protocols::wp::cursor_shape::v1::client::wp_cursor_shape_manager_v1::WpCursorShapeManagerV1;
use wayland_protocols::wp::pointer_gestures::zv1::client::zwp_pointer_gesture_pinch_v1::{
    self as pinch, ZwpPointerGesturePinchV1,
};
use wayland_protocols::wp::pointer_gestures::zv1::client::zwp_pointer_gestures_v1::ZwpPointerGesturesV1;
use wayland_protocols::wp::tablet::zv2::client::zwp_tablet_manager_v2::ZwpTabletManagerV2;
use wayland_protocols::wp::tablet::zv2::client::zwp_tablet_pad_group_v2::{
    self as pad_group, ZwpTabletPadGroupV2,
};
use wayland_protocols::wp::tablet::zv2::client::zwp_tablet_pad_ring_v2::ZwpTabletPadRingV2;
use wayland_protocols::wp::tablet::zv2::client::zwp_tablet_pad_strip_v2::ZwpTabletPadStripV2;
use wayland_protocols::wp::tablet::zv2::client::zwp_tablet_pad_v2::{self as pad, ZwpTabletPadV2};
use wayland_protocols::wp::tablet::zv2::client::zwp_tablet_seat_v2::{self as seat, ZwpTabletSeatV2};
use wayland_protocols::wp::tablet::zv2::client::zwp_tablet_tool_v2::{self as tool, ZwpTabletToolV2};
use wayland_protocols::wp::tablet::zv2::client::zwp_tablet_v2::ZwpTabletV2;
use winit::event_loop::OwnedDisplayHandle;
use winit::raw_window_handle::{HasDisplayHandle, RawDisplayHandle};
use winit::window::WindowId;

use super::native::{Native, PenSample};

/// Linux's `BTN_STYLUS` and `BTN_STYLUS2`.
const BARREL_BUTTONS: [u32; 2] = [0x14b, 0x14c];
const FILE_LIST: &str = "text/uri-list";

struct State {
    forward: Box<dyn Fn(WindowId, Native) + Send>,
    tools: rustc_hash::FxHashMap<ZwpTabletToolV2, Tool>,
    shapes: Option<WpCursorShapeManagerV1>,
    gestures: Option<ZwpPointerGesturesV1>,
    pinch: Option<(WindowId, f64)>,
    offer: Option<(WindowId, WlDataOffer)>,
}

#[derive(Default)]
struct Tool {
    window: Option<WindowId>,
    sample: PenSample,
    has_pressure: bool,
    is_leaving: bool,
    cursor: Option<WpCursorShapeDeviceV1>,
}

/// Does nothing on X11.
pub fn listen(
    display: OwnedDisplayHandle,
    forward: impl Fn(WindowId, Native) + Send + 'static,
) -> Result<()> {
    let RawDisplayHandle::Wayland(handle) = display.display_handle()?.as_raw() else { return Ok(()) };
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
    if let Ok(transfers) = globals.bind::<WlDataDeviceManager, _, _>(handle, 3..=3, ()) {
        transfers.get_data_device(&seat, handle, ());
    }
    let (shapes, gestures) = (globals.bind(handle, 1..=1, ()).ok(), globals.bind(handle, 1..=1, ()).ok());
    let mut state = State {
        forward: Box::new(forward),
        tools: Default::default(),
        shapes,
        gestures,
        pinch: None,
        offer: None,
    };
    std::thread::spawn(move || while queue.blocking_dispatch(&mut state).is_ok() {});
    Ok(())
}

/// winit names a window by the address of its surface.
fn window_of(surface: &WlSurface) -> WindowId {
    WindowId::from(surface.id().as_ptr().addr() as u64)
}

impl Dispatch<ZwpTabletToolV2, ()> for State {
    fn event(
        state: &mut Self,
        proxy: &ZwpTabletToolV2,
        event: tool::Event,
        _: &(),
        _: &Connection,
        handle: &QueueHandle<Self>,
    ) {
        let own = state.tools.entry(proxy.clone()).or_default();
        match event {
            tool::Event::Type { tool_type } => {
                own.sample.is_eraser = tool_type == WEnum::Value(tool::Type::Eraser)
            }
            tool::Event::Capability { capability } => {
                own.has_pressure |= capability == WEnum::Value(tool::Capability::Pressure)
            }
            tool::Event::ProximityIn { serial, surface, .. } => {
                own.window = Some(window_of(&surface));
                if let Some(shapes) = &state.shapes {
                    own.cursor
                        .get_or_insert_with(|| shapes.get_tablet_tool_v2(proxy, handle, ()))
                        .set_shape(serial, Shape::Crosshair);
                }
            }
            tool::Event::ProximityOut => own.is_leaving = true,
            tool::Event::Down { .. } => own.sample.is_down = true,
            tool::Event::Up => own.sample.is_down = false,
            tool::Event::Motion { x, y } => own.sample.at = [x, y],
            tool::Event::Pressure { pressure } => own.sample.pressure = f64::from(pressure) / 65535.0,
            tool::Event::Button { button, state, .. }
                if let Some(number) = BARREL_BUTTONS.iter().position(|&known| known == button) =>
            {
                own.sample.barrel[number] = state == WEnum::Value(tool::ButtonState::Pressed);
            }
            tool::Event::Frame { .. } if let Some(window) = own.window => {
                let pressure = if own.has_pressure { own.sample.pressure } else { 1.0 };
                (state.forward)(window, Native::Pen(PenSample { is_logical: true, pressure, ..own.sample }));
                if std::mem::take(&mut own.is_leaving) {
                    (own.window, own.sample.is_down, own.sample.barrel) = (None, false, [false; 2]);
                    (state.forward)(window, Native::PenLeft);
                }
            }
            tool::Event::Removed => {
                state.tools.remove(proxy);
                proxy.destroy();
            }
            _ => {}
        }
    }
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
        if let wl_seat::Event::Capabilities { capabilities: WEnum::Value(has) } = event
            && let Some(gestures) = state.gestures.take_if(|_| has.contains(Capability::Pointer))
        {
            gestures.get_pinch_gesture(&seat.get_pointer(handle, ()), handle, ());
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

impl Dispatch<WlDataDevice, ()> for State {
    fn event(
        state: &mut Self,
        _: &WlDataDevice,
        event: wl_data_device::Event,
        _: &(),
        connection: &Connection,
        _: &QueueHandle<Self>,
    ) {
        match event {
            wl_data_device::Event::Enter { serial, surface, id: Some(offer), .. } => {
                offer.accept(serial, Some(FILE_LIST.into()));
                offer.set_actions(DndAction::Copy, DndAction::Copy);
                state.offer = Some((window_of(&surface), offer));
            }
            wl_data_device::Event::Drop if let Some((window, offer)) = state.offer.take() => {
                if let Ok(list) = receive(&offer, connection).map(|list| files_in(&list))
                    && !list.is_empty()
                {
                    offer.finish();
                    (state.forward)(window, Native::Dropped(list));
                }
                offer.destroy();
            }
            wl_data_device::Event::Leave => {
                state.offer.take().into_iter().for_each(|(_, offer)| offer.destroy())
            }
            wl_data_device::Event::Selection { id: Some(offer) } => offer.destroy(),
            _ => {}
        }
    }

    event_created_child!(State, WlDataDevice, [wl_data_device::EVT_DATA_OFFER_OPCODE => (WlDataOffer, ())]);
}

fn receive(offer: &WlDataOffer, connection: &Connection) -> Result<String> {
    let ((mut reader, writer), mut list) = (std::io::pipe()?, String::new());
    offer.receive(FILE_LIST.into(), writer.as_fd());
    connection.flush()?;
    drop(writer);
    reader.read_to_string(&mut list)?;
    Ok(list)
}

fn files_in(list: &str) -> Vec<std::path::PathBuf> {
    list.lines()
        .filter_map(|line| {
            url::Url::parse(line).ok().filter(|url| url.scheme() == "file")?.to_file_path().ok()
        })
        .collect()
}

/// For objects whose events matter only because they bring new objects.
macro_rules! only_children {
    ($parent:ty, $data:ty $(, $opcode:path => $child:ty)*) => {
        impl Dispatch<$parent, $data> for State {
            fn event(_: &mut Self, _: &$parent, _: <$parent as Proxy>::Event, _: &$data, _: &Connection, _: &QueueHandle<Self>) {}
            event_created_child!(State, $parent, [$($opcode => ($child, ())),*]);
        }
    };
}

only_children!(ZwpTabletSeatV2, (), seat::EVT_TABLET_ADDED_OPCODE => ZwpTabletV2, seat::EVT_TOOL_ADDED_OPCODE => ZwpTabletToolV2, seat::EVT_PAD_ADDED_OPCODE => ZwpTabletPadV2);
only_children!(ZwpTabletPadV2, (), pad::EVT_GROUP_OPCODE => ZwpTabletPadGroupV2);
only_children!(ZwpTabletPadGroupV2, (), pad_group::EVT_RING_OPCODE => ZwpTabletPadRingV2, pad_group::EVT_STRIP_OPCODE => ZwpTabletPadStripV2);
delegate_noop!(State: ignore ZwpTabletManagerV2);
delegate_noop!(State: ignore ZwpTabletV2);
delegate_noop!(State: ignore ZwpTabletPadRingV2);
delegate_noop!(State: ignore ZwpTabletPadStripV2);
delegate_noop!(State: ignore ZwpPointerGesturesV1);
delegate_noop!(State: ignore WpCursorShapeManagerV1);
delegate_noop!(State: ignore WpCursorShapeDeviceV1);
delegate_noop!(State: ignore WlPointer);
delegate_noop!(State: ignore WlDataDeviceManager);
delegate_noop!(State: ignore WlDataOffer);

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
