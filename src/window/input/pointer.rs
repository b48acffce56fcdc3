//! From winit's mouse, wheel and touch events, and the platform's pen, to the editor's.

use std::time::{Duration, Instant};

use winit::event::{MouseButton, MouseScrollDelta, WindowEvent};

use super::native::{Native, PenSample};
use super::stylus::Stylus;
use super::touch::Fingers;
use crate::editor::{Button, Input, Tool};
use crate::geometry::{ScreenPoint, ScreenVector};

/// X11 does not say when a pen leaves, so it counts as near for this long after it last moved.
const PEN_LINGERS: Duration = Duration::from_millis(700);
/// X11 is asked this often whether a hovering pointer is a pen.
const ASKING_INTERVAL: Duration = Duration::from_millis(100);

/// At this share of full pressure, the wacom driver too takes the tip to be down.
const LIGHTEST_TOUCH: f64 = 0.013;

/// A pen whose events come through winit, as a mouse's with one more axis.
pub(in crate::window) struct Pen {
    pub pressure_axis: u32,
    pub pressure_range: std::ops::Range<f64>,
    pub is_eraser: bool,
}

/// What winit does not tell about the device in use.
pub(in crate::window) trait Devices {
    /// Returns `None` for a mouse.
    fn pen(&self) -> Option<Pen>;
    /// The same for the device that has just pressed a button at this place, however long ago that was.
    fn pen_that_pressed(&mut self, at: ScreenPoint) -> Option<Pen>;
    /// Returns whether this wheel event is a second report of the one before.
    fn is_echo(&mut self) -> bool;
}

#[derive(Default)]
pub(in crate::window) struct Pointer {
    pub barrel_tools: Option<[Tool; 2]>,
    pub display_scale: f64,
    devices: Option<Box<dyn Devices>>,
    position: ScreenPoint,
    /// A move is held back for one event. A pen's pressure may follow it, or a touch that caused it.
    pending: Option<ScreenPoint>,
    /// The latest raw value of each axis is kept, since a press comes after the pressure that caused it.
    axes: [f64; 8],
    pen: Option<Pen>,
    /// These are the left, the middle and the right button.
    buttons: [bool; 3],
    asked: Option<Instant>,
    stylus: Stylus,
    pen_seen: Option<Instant>,
    /// It is set while the platform's module reports a pen in range.
    has_native_pen: bool,
    fingers: Fingers,
}

impl Pointer {
    pub fn new(devices: Option<Box<dyn Devices>>) -> Self {
        Self { devices, display_scale: 1.0, ..Self::default() }
    }

    /// A palm on the screen must not move the board or press a control.
    pub fn is_pen_near(&self) -> bool {
        self.has_native_pen
            || self.stylus.is_pressed()
            || self.pen_seen.is_some_and(|seen| seen.elapsed() < PEN_LINGERS)
    }

    pub fn translate(&mut self, event: &WindowEvent, emit: &mut impl FnMut(Input)) {
        match *event {
            // macOS reports a pen as a mouse too.
            WindowEvent::CursorMoved { .. } | WindowEvent::MouseInput { .. }
                if cfg!(target_os = "macos") && self.has_native_pen => {}
            WindowEvent::CursorMoved { position, .. } => {
                self.end_batch(emit);
                self.pending = Some(ScreenPoint::new(position.x, position.y));
            }
            WindowEvent::AxisMotion { axis, value, .. } => {
                if let Some(latest) = self.axes.get_mut(axis as usize) {
                    *latest = value;
                }
                if self.pen.as_ref().is_some_and(|pen| pen.pressure_axis == axis) {
                    self.pending.get_or_insert(self.position);
                    self.end_batch(emit);
                }
            }
            WindowEvent::MouseInput { button, state, .. } => {
                self.end_batch(emit);
                self.click(button, state.is_pressed(), emit);
            }
            WindowEvent::CursorLeft { .. } => {
                self.end_batch(emit);
                emit(Input::Leave);
            }
            // A release may be lost with the focus.
            WindowEvent::Focused(false) => {
                self.end_batch(emit);
                self.buttons = [false; 3];
                self.stylus.release(emit);
            }
            WindowEvent::MouseWheel { delta, .. }
                if !self.devices.as_mut().is_some_and(|devices| devices.is_echo()) =>
            {
                self.end_batch(emit);
                emit(Input::Wheel(match delta {
                    MouseScrollDelta::LineDelta(x, y) => ScreenVector::new(x.into(), y.into()),
                    MouseScrollDelta::PixelDelta(by) => {
                        ScreenVector::new(by.x, by.y) / (Input::NOTCH_PIXELS * self.display_scale)
                    }
                }));
            }
            WindowEvent::PinchGesture { delta, .. } if delta > -1.0 => {
                emit(Input::Pinch { factor: 1.0 + delta, by: ScreenVector::zero(), at: None })
            }
            WindowEvent::Touch(touch) => {
                self.pending.take_if(|at| *at == ScreenPoint::new(touch.location.x, touch.location.y));
                if self.is_pen_near() {
                    self.fingers = Fingers::default();
                } else {
                    self.fingers.follow(touch).into_iter().for_each(emit);
                }
            }
            WindowEvent::KeyboardInput { .. } | WindowEvent::ModifiersChanged(_) => self.end_batch(emit),
            _ => {}
        }
    }

    pub fn take_native(&mut self, event: &Native, emit: &mut impl FnMut(Input)) {
        match *event {
            Native::Pen(sample) => {
                self.has_native_pen = true;
                self.follow_pen(sample, emit);
            }
            Native::PenLeft => {
                (self.has_native_pen, self.pen_seen) = (false, Some(Instant::now()));
                self.stylus.release(emit);
                emit(Input::Leave);
            }
            #[cfg(target_os = "linux")]
            Native::Pinch(factor, by) => emit(Input::Pinch { factor, by: by.into(), at: None }),
            #[cfg(target_os = "linux")]
            Native::Dropped(_) => {}
        }
    }

    /// Sends on the move that was held back.
    pub fn end_batch(&mut self, emit: &mut impl FnMut(Input)) {
        let Some(position) = self.pending.take() else { return };
        self.position = position;
        if self.buttons == [false; 3] && self.asked.is_none_or(|asked| asked.elapsed() > ASKING_INTERVAL) {
            self.ask_for_pen();
        }
        match self.sample() {
            Some(sample) => self.follow_pen(sample, emit),
            None => emit(Input::Move { at: position, pressure: None }),
        }
    }

    fn click(&mut self, button: MouseButton, is_pressed: bool, emit: &mut impl FnMut(Input)) {
        let known = [
            (MouseButton::Left, Button::Primary),
            (MouseButton::Middle, Button::Middle),
            (MouseButton::Right, Button::Secondary),
        ];
        let Some(number) = known.iter().position(|known| known.0 == button) else { return };
        if is_pressed && let Some(devices) = &mut self.devices {
            let pen = devices.pen_that_pressed(self.position);
            if self.buttons == [false; 3] {
                (self.pen, self.asked) = (pen, Some(Instant::now()));
            }
        }
        self.buttons[number] = is_pressed;
        match self.sample() {
            Some(sample) => self.follow_pen(sample, emit),
            None if is_pressed => {
                emit(Input::Press { at: self.position, button: known[number].1, pressure: None })
            }
            None => emit(Input::Release(known[number].1)),
        }
    }

    fn ask_for_pen(&mut self) {
        (self.pen, self.asked) =
            (self.devices.as_ref().and_then(|devices| devices.pen()), Some(Instant::now()));
    }

    fn sample(&self) -> Option<PenSample> {
        let Pen { pressure_axis, pressure_range: range, is_eraser } = self.pen.as_ref()?;
        let pressure = (self.axes.get(*pressure_axis as usize)? - range.start) / (range.end - range.start);
        let [tip, barrel @ ..] = self.buttons;
        // With wacom's TPCButton, a side button comes in the place of the tip's.
        let is_down = tip || (barrel.contains(&true) && pressure > LIGHTEST_TOUCH);
        Some(PenSample {
            at: self.position.to_array(),
            is_logical: false,
            pressure,
            is_down,
            is_eraser: *is_eraser,
            barrel,
        })
    }

    fn follow_pen(&mut self, sample: PenSample, emit: &mut impl FnMut(Input)) {
        (self.pen_seen, self.fingers) = (Some(Instant::now()), Fingers::default());
        self.stylus.follow(sample, self.barrel_tools.unwrap_or([Tool::Hand; 2]), self.display_scale, emit);
    }
}
