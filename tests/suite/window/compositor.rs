//! A headless Wayland compositor with a tablet and a touchpad, which no real one can be given
//! without hardware. It takes one client, shows nothing, and plays what it is told.

use std::path::Path;
use std::sync::Arc;

use wayland_protocols::wp::pointer_gestures::zv1::server::{
    zwp_pointer_gesture_pinch_v1 as pinch, zwp_pointer_gestures_v1 as gestures,
};
use wayland_protocols::wp::tablet::zv2::server::{
    zwp_tablet_manager_v2 as manager, zwp_tablet_seat_v2 as tablet_seat, zwp_tablet_tool_v2 as tool,
    zwp_tablet_v2 as tablet,
};
use wayland_protocols::xdg::shell::server::{xdg_surface, xdg_toplevel, xdg_wm_base};
use wayland_server::protocol::{
    wl_buffer, wl_callback, wl_compositor, wl_pointer, wl_region, wl_seat, wl_shm, wl_shm_pool, wl_surface,
};
use wayland_server::{
    Client, DataInit, Dispatch, Display, DisplayHandle, GlobalDispatch, ListeningSocket, New, Resource,
};

#[derive(Default)]
struct State {
    window: Option<wl_surface::WlSurface>,
    toplevel: Option<xdg_surface::XdgSurface>,
    tablet: Option<tablet::ZwpTabletV2>,
    /// The pen, then the eraser.
    tools: Vec<tool::ZwpTabletToolV2>,
    pinch: Option<pinch::ZwpPointerGesturePinchV1>,
    attached: Option<wl_buffer::WlBuffer>,
    pen_cursor: Option<wl_surface::WlSurface>,
    /// The surfaces that have been given a picture.
    filled: Vec<wl_surface::WlSurface>,
    frames: u32,
    callbacks: Vec<wl_callback::WlCallback>,
}

pub struct Compositor {
    display: Display<State>,
    socket: ListeningSocket,
    state: State,
}

impl Compositor {
    pub fn at(socket: &Path) -> Self {
        let display = Display::new().unwrap();
        let handle = display.handle();
        handle.create_global::<State, wl_compositor::WlCompositor, ()>(4, ());
        handle.create_global::<State, wl_shm::WlShm, ()>(1, ());
        handle.create_global::<State, xdg_wm_base::XdgWmBase, ()>(1, ());
        handle.create_global::<State, wl_seat::WlSeat, ()>(5, ());
        handle.create_global::<State, manager::ZwpTabletManagerV2, ()>(1, ());
        handle.create_global::<State, gestures::ZwpPointerGesturesV1, ()>(1, ());
        Self {
            display,
            socket: ListeningSocket::bind_absolute(socket.into()).unwrap(),
            state: State::default(),
        }
    }

    /// Answers the client. Returns whether its window is showing.
    pub fn serve(&mut self) -> bool {
        if let Some(stream) = self.socket.accept().unwrap() {
            self.display.handle().insert_client(stream, Arc::new(())).unwrap();
        }
        self.display.dispatch_clients(&mut self.state).unwrap();
        self.state.callbacks.drain(..).for_each(|callback| callback.done(0));
        self.display.flush_clients().unwrap();
        self.state.frames > 0 && self.state.pinch.is_some() && !self.state.tools.is_empty()
    }

    /// Points are x, y and pressure. `button` is Linux's code for one that is held throughout.
    pub fn stroke(&mut self, is_eraser: bool, button: Option<u32>, points: &[[f64; 3]]) {
        let pen = &self.state.tools[usize::from(is_eraser)];
        pen.proximity_in(1, self.state.tablet.as_ref().unwrap(), self.state.window.as_ref().unwrap());
        button.into_iter().for_each(|button| pen.button(2, button, tool::ButtonState::Pressed));
        for (number, &[x, y, pressure]) in points.iter().enumerate() {
            pen.motion(x, y);
            pen.pressure((pressure * 65535.0) as u32);
            (number == 0).then(|| pen.down(3));
            pen.frame(0);
        }
        pen.up();
        pen.proximity_out();
        pen.frame(0);
        self.serve();
    }

    pub fn pen_has_cursor(&self) -> bool {
        self.state.pen_cursor.as_ref().is_some_and(|cursor| self.state.filled.contains(cursor))
    }

    pub fn pinch(&mut self, factor: f64) {
        let pinch = self.state.pinch.as_ref().unwrap();
        pinch.begin(4, 0, self.state.window.as_ref().unwrap(), 2);
        pinch.update(0, 0.0, 0.0, factor, 0.0);
        pinch.end(5, 0, 0);
        self.serve();
    }
}

macro_rules! globals {
    ($($interface:ty => $greet:expr),* $(,)?) => {$(
        impl GlobalDispatch<$interface, ()> for State {
            fn bind(_: &mut Self, _: &DisplayHandle, _: &Client, new: New<$interface>, _: &(), init: &mut DataInit<'_, Self>) {
                let greet: fn($interface) = $greet;
                greet(init.init(new, ()));
            }
        }
    )*};
}

globals! {
    wl_compositor::WlCompositor => drop,
    wl_shm::WlShm => |memory| memory.format(wl_shm::Format::Xrgb8888),
    xdg_wm_base::XdgWmBase => drop,
    wl_seat::WlSeat => |seat| seat.capabilities(wl_seat::Capability::Pointer),
    manager::ZwpTabletManagerV2 => drop,
    gestures::ZwpPointerGesturesV1 => drop,
}

/// Requests that are not listed need no answer.
macro_rules! requests {
    ($state:ident, $own:ident, $init:ident, $client:ident, $handle:ident; $($interface:ty { $($request:pat $(if $guard:expr)? => $answer:expr),* })*) => {$(
        impl Dispatch<$interface, ()> for State {
            #[allow(unused_variables, unreachable_patterns, clippy::single_match, clippy::match_single_binding, reason = "one pattern serves every interface")]
            fn request($state: &mut Self, $client: &Client, $own: &$interface, request: <$interface as Resource>::Request, _: &(), $handle: &DisplayHandle, $init: &mut DataInit<'_, Self>) {
                match request {
                    $($request $(if $guard)? => {
                        let _ = $answer;
                    })*
                    _ => {}
                }
            }
        }
    )*};
}

requests! {
    state, own, init, client, handle;
    wl_compositor::WlCompositor {
        wl_compositor::Request::CreateSurface { id } => init.init(id, ()),
        wl_compositor::Request::CreateRegion { id } => init.init(id, ())
    }
    wl_surface::WlSurface {
        wl_surface::Request::Frame { callback } => state.callbacks.push(init.init(callback, ())),
        wl_surface::Request::Attach { buffer: Some(_), .. } if state.window.as_ref() != Some(own) => state.filled.push(own.clone()),
        wl_surface::Request::Attach { buffer, .. } => std::mem::replace(&mut state.attached, buffer).map(|old| (old.release(), state.frames += 1)),
        wl_surface::Request::Commit => state.toplevel.take().map(|surface| surface.configure(1))
    }
    wl_shm::WlShm { wl_shm::Request::CreatePool { id, .. } => init.init(id, ()) }
    wl_shm_pool::WlShmPool { wl_shm_pool::Request::CreateBuffer { id, .. } => init.init(id, ()) }
    xdg_wm_base::XdgWmBase {
        xdg_wm_base::Request::GetXdgSurface { id, surface } => (state.window, state.toplevel) = (Some(surface), Some(init.init(id, ())))
    }
    xdg_surface::XdgSurface { xdg_surface::Request::GetToplevel { id } => init.init(id, ()).configure(0, 0, Vec::new()) }
    wl_seat::WlSeat { wl_seat::Request::GetPointer { id } => init.init(id, ()) }
    gestures::ZwpPointerGesturesV1 { gestures::Request::GetPinchGesture { id, .. } => state.pinch = Some(init.init(id, ())) }
    manager::ZwpTabletManagerV2 {
        manager::Request::GetTabletSeat { tablet_seat, .. } => {
            let (seat, tablet) = (init.init(tablet_seat, ()), client.create_resource::<_, _, State>(handle, 1, ()).unwrap());
            seat.tablet_added(&tablet);
            state.tablet = Some(tablet);
            for kind in [tool::Type::Pen, tool::Type::Eraser] {
                let pen = state.tools.push_mut(client.create_resource::<_, _, State>(handle, 1, ()).unwrap());
                seat.tool_added(pen);
                pen._type(kind);
                pen.capability(tool::Capability::Pressure);
                pen.done();
            }
        }
    }
    wl_region::WlRegion {}
    wl_buffer::WlBuffer {}
    wl_callback::WlCallback {}
    wl_pointer::WlPointer {}
    xdg_toplevel::XdgToplevel {}
    tablet_seat::ZwpTabletSeatV2 {}
    tablet::ZwpTabletV2 {}
    tool::ZwpTabletToolV2 { tool::Request::SetCursor { surface, .. } => state.pen_cursor = surface }
    pinch::ZwpPointerGesturePinchV1 {}
}
