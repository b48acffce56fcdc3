//! What winit 0.30 leaves out on X11, asked over connections of our own: pens, wheels and pinches.
//!
//! A pen's movement is not selected here. Its master device would fall silent while the tip is down,
//! and a slave device's coordinates lag by one event. Only presses are, to learn which device made each.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use anyhow::Result;
use winit::raw_window_handle::{HasWindowHandle, RawWindowHandle};
use winit::window::{Window, WindowId};
use x11rb::connection::Connection;
use x11rb::protocol::Event;
use x11rb::protocol::xinput::{self, ConnectionExt as _, DeviceClass, DeviceType, Fp3232, XIEventMask};
use x11rb::protocol::xproto::ConnectionExt as _;
use x11rb::rust_connection::RustConnection;

use super::Native;
use super::pointer::{Devices, Pen};
use crate::geometry::ScreenPoint;

/// Wheel events this close together are taken to come from one device.
const ONE_TURN: Duration = Duration::from_millis(300);

/// A press that lies this many pixels from one of winit's is taken to be that one.
const SAME_PRESS: f64 = 32.0;

struct X11 {
    connection: RustConnection,
    window: u32,
    /// winit has not reported these presses yet. Each comes with its device.
    presses: VecDeque<(u16, ScreenPoint)>,
    /// These say when the wheel last turned, and whether it is one that echoes.
    wheel: Option<(Instant, bool)>,
    expects_echo: bool,
}

/// Returns `None` on Wayland, or if the server has no XInput 2.
pub(in crate::window) fn connect(
    window: &Window,
    forward: impl Fn(WindowId, Native) + Send + 'static,
) -> Option<Box<dyn Devices>> {
    let RawWindowHandle::Xlib(handle) = window.window_handle().ok()?.as_raw() else { return None };
    let connect = || {
        let connection = x11rb::connect(None).ok()?.0;
        let version = connection.xinput_xi_query_version(2, 4).ok()?.reply().ok()?;
        Some((connection, version.minor_version))
    };
    let ((connection, minor_version), id, window) = (connect()?, window.id(), handle.window as u32);
    if minor_version >= 4 {
        std::thread::spawn(move || forward_pinches(&connect()?.0, window, |pinch| forward(id, pinch)).ok());
    }
    let devices = X11 { connection, window, presses: VecDeque::new(), wheel: None, expects_echo: false };
    devices.select_presses().ok()?;
    Some(Box::new(devices))
}

impl X11 {
    /// The master pointer takes on the classes of whichever device moved it last.
    fn classes_in_use(&self) -> Result<Vec<DeviceClass>> {
        let masters = self.connection.xinput_xi_query_device(xinput::Device::ALL_MASTER)?.reply()?.infos;
        Ok(masters
            .into_iter()
            .filter(|master| master.type_ == DeviceType::MASTER_POINTER)
            .flat_map(|master| master.classes)
            .collect())
    }

    fn select_presses(&self) -> Result<()> {
        let devices = self.connection.xinput_xi_query_device(xinput::Device::ALL)?.reply()?.infos;
        let select = |deviceid, kind| xinput::EventMask { deviceid, mask: vec![kind] };
        let slaves = devices.iter().filter(|device| device.type_ == DeviceType::SLAVE_POINTER);
        let presses = slaves.map(|device| select(device.deviceid, XIEventMask::BUTTON_PRESS));
        let masks =
            Vec::from_iter(presses.chain([select(xinput::Device::ALL.into(), XIEventMask::HIERARCHY)]));
        Ok(self.connection.xinput_xi_select_events(self.window, &masks)?.check()?)
    }

    fn device_that_pressed(&mut self, at: ScreenPoint) -> Result<Option<u16>> {
        // Once this is answered, every earlier event has arrived.
        self.connection.get_input_focus()?.reply()?;
        while let Some(event) = self.connection.poll_for_event()? {
            match event {
                Event::XinputButtonPress(press) if press.detail <= 3 => {
                    let at = ScreenPoint::new(press.event_x.into(), press.event_y.into()) / 65536.0;
                    self.presses.push_back((press.sourceid, at));
                }
                Event::XinputHierarchy(_) => self.select_presses()?,
                _ => {}
            }
        }
        // A window manager may have kept earlier ones from winit.
        let Some(own) = self.presses.iter().position(|press| press.1.distance_to(at) <= SAME_PRESS) else {
            self.presses.pop_front();
            return Ok(None);
        };
        Ok(self.presses.drain(..=own).next_back().map(|press| press.0))
    }

    /// Without a `device`, it is the one in use now.
    fn find_pen(&self, device: Option<u16>) -> Result<Option<Pen>> {
        let label = self.connection.intern_atom(false, b"Abs Pressure")?.reply()?.atom;
        let classes = match device {
            Some(device) => {
                let devices = self.connection.xinput_xi_query_device(device)?.reply()?.infos;
                devices.into_iter().flat_map(|device| device.classes).collect()
            }
            None => self.classes_in_use()?,
        };
        let pressure = classes.iter().find_map(|class| {
            Some((class.sourceid, class.data.as_valuator().filter(|axis| axis.label == label)?))
        });
        let number = |fixed: Fp3232| f64::from(fixed.integral) + f64::from(fixed.frac) / 2f64.powi(32);
        let Some((source, axis)) = pressure.filter(|(_, axis)| number(axis.min) < number(axis.max)) else {
            return Ok(None);
        };
        let devices = self.connection.xinput_xi_query_device(source)?.reply()?.infos;
        let is_eraser = devices
            .iter()
            .any(|device| String::from_utf8_lossy(&device.name).to_lowercase().contains("eraser"));
        Ok(Some(Pen {
            pressure_axis: axis.number.into(),
            pressure_range: number(axis.min)..number(axis.max),
            is_eraser,
        }))
    }
}

impl Devices for X11 {
    fn pen(&self) -> Option<Pen> {
        self.find_pen(None).ok().flatten()
    }

    fn pen_that_pressed(&mut self, at: ScreenPoint) -> Option<Pen> {
        let device = self.device_that_pressed(at).ok().flatten();
        self.find_pen(device).ok().flatten()
    }

    /// A device without scroll axes (VNC, XTEST, old drivers) sends a notch as a button, and winit
    /// reports both its press and its release.
    fn is_echo(&mut self) -> bool {
        let known = self.wheel.filter(|(last, _)| last.elapsed() < ONE_TURN).map(|(_, echoes)| echoes);
        let echoes = known.unwrap_or_else(|| {
            self.classes_in_use()
                .is_ok_and(|classes| classes.iter().all(|class| class.data.as_scroll().is_none()))
        });
        self.wheel = Some((Instant::now(), echoes));
        let is_echo = self.expects_echo && known.is_some();
        self.expects_echo = echoes && !is_echo;
        is_echo
    }
}

/// Forwards a touchpad's pinches, which are new in XInput 2.4, until the connection ends.
fn forward_pinches(connection: &RustConnection, window: u32, forward: impl Fn(Native)) -> Result<()> {
    let kinds = [
        xinput::GESTURE_PINCH_BEGIN_EVENT,
        xinput::GESTURE_PINCH_UPDATE_EVENT,
        xinput::GESTURE_PINCH_END_EVENT,
    ];
    let mask = kinds.iter().map(|kind| 1u32 << kind).sum::<u32>().into();
    connection
        .xinput_xi_select_events(
            window,
            &[xinput::EventMask { deviceid: xinput::Device::ALL_MASTER.into(), mask: vec![mask] }],
        )?
        .check()?;
    let (number, mut spread) = (|fixed: i32| f64::from(fixed) / 65536.0, 1.0);
    loop {
        match connection.wait_for_event()? {
            Event::XinputGesturePinchBegin(_) => spread = 1.0,
            Event::XinputGesturePinchUpdate(pinch) if pinch.scale > 0 => {
                let factor = number(pinch.scale) / std::mem::replace(&mut spread, number(pinch.scale));
                forward(Native::Pinch(factor, [pinch.delta_x, pinch.delta_y].map(number)));
            }
            _ => {}
        }
    }
}
