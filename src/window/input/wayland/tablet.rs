//! Pens on Wayland, and their cursor.

use std::io::Write;
use std::os::fd::AsFd;

use anyhow::Result;
use wayland_client::globals::GlobalList;
use wayland_client::protocol::wl_buffer::WlBuffer;
use wayland_client::protocol::wl_compositor::WlCompositor;
use wayland_client::protocol::wl_shm::{Format, WlShm};
use wayland_client::protocol::wl_shm_pool::WlShmPool;
use wayland_client::protocol::wl_surface::WlSurface;
use wayland_client::{Connection, Dispatch, Proxy, QueueHandle, WEnum, delegate_noop, event_created_child};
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

use super::{State, window_of};
use crate::window::cursors::{PEN_RADIUS, ring};
use crate::window::input::native::{Native, PenSample};

/// These are Linux's `BTN_STYLUS` and `BTN_STYLUS2`.
const BARREL_BUTTONS: [u32; 2] = [0x14b, 0x14c];
/// The compositor reduces it for a coarser display.
const CURSOR_SCALE: i32 = 2;

#[derive(Default)]
pub(super) struct Tool {
    window: Option<winit::window::WindowId>,
    sample: PenSample,
    has_pressure: bool,
    is_leaving: bool,
    cursor: Option<WlSurface>,
}

/// Some compositors show nothing for a pen that has set no cursor, and cannot be asked for a standard one.
pub(super) struct PenCursor {
    compositor: WlCompositor,
    picture: WlBuffer,
    side: i32,
}

impl PenCursor {
    pub fn new(globals: &GlobalList, handle: &QueueHandle<State>) -> Result<Self> {
        let (ring, mut file) = (ring(PEN_RADIUS, CURSOR_SCALE as f32), tempfile::tempfile()?);
        let side = ring.size().width as i32;
        file.write_all(bytemuck::cast_slice(ring.pixels()))?;
        let pool = globals.bind::<WlShm, _, _>(handle, 1..=1, ())?.create_pool(
            file.as_fd(),
            4 * side * side,
            handle,
            (),
        );
        // A buffer's size must be a multiple of its scale, and the ring's last row and column are clear.
        let even = side - side % CURSOR_SCALE;
        let picture = pool.create_buffer(0, even, even, 4 * side, Format::Argb8888, handle, ());
        pool.destroy();
        Ok(Self { compositor: globals.bind(handle, 3..=3, ())?, picture, side })
    }

    fn show(
        &self,
        tool: &ZwpTabletToolV2,
        surface: &mut Option<WlSurface>,
        serial: u32,
        handle: &QueueHandle<State>,
    ) {
        let surface = surface.get_or_insert_with(|| self.compositor.create_surface(handle, ()));
        let middle = self.side / 2 / CURSOR_SCALE;
        tool.set_cursor(serial, Some(surface), middle, middle);
        surface.set_buffer_scale(CURSOR_SCALE);
        surface.attach(Some(&self.picture), 0, 0);
        surface.damage(0, 0, self.side, self.side);
        surface.commit();
    }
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
                if let Some(cursor) = &state.pen_cursor {
                    cursor.show(proxy, &mut own.cursor, serial, handle);
                }
            }
            tool::Event::ProximityOut => own.is_leaving = true,
            tool::Event::Down { serial } => {
                own.sample.is_down = true;
                state.transfers.note_input(serial);
            }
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

/// Handles objects whose events matter only because they bring new objects.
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
delegate_noop!(State: ignore WlCompositor);
delegate_noop!(State: ignore WlSurface);
delegate_noop!(State: ignore WlShm);
delegate_noop!(State: ignore WlShmPool);
delegate_noop!(State: ignore WlBuffer);
