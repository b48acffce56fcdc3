//! From winit's mouse, pen, wheel and touch events to the editor's.

use winit::event::{MouseButton, MouseScrollDelta, WindowEvent};

use super::touch::Fingers;
use crate::editor::{Button, Input, Modifiers};
use crate::geometry::{ScreenPoint, ScreenVector};

/// A pen that is touching the screen.
pub(super) struct Pen {
    pub pressure_axis: u32,
    pub pressure_range: std::ops::Range<f64>,
    pub is_eraser: bool,
}

/// What winit does not tell about the device in use.
pub(super) trait Devices {
    /// `None` for a mouse.
    fn pen(&self) -> Option<Pen>;
    /// Whether this wheel event is a second report of the one before.
    fn is_echo(&mut self) -> bool;
}

pub(super) struct Pointer {
    devices: Option<Box<dyn Devices>>,
    position: ScreenPoint,
    /// The latest raw value of each axis, since a press comes after the pressure that caused it.
    axes: [f64; 8],
    pen: Option<Pen>,
    /// A pen's position comes first and its pressure after, unless the pressure has not changed.
    awaits_pressure: bool,
    fingers: Fingers,
}

impl Pointer {
    pub fn new(devices: Option<Box<dyn Devices>>) -> Self {
        Self {
            devices,
            position: ScreenPoint::zero(),
            axes: [0.0; 8],
            pen: None,
            awaits_pressure: false,
            fingers: Fingers::default(),
        }
    }

    pub fn translate(
        &mut self,
        event: &WindowEvent,
        modifiers: Modifiers,
        display_scale: f64,
        emit: &mut impl FnMut(Input),
    ) {
        match *event {
            WindowEvent::CursorMoved { position, .. } => {
                self.end_batch(emit);
                self.position = ScreenPoint::new(position.x, position.y);
                self.awaits_pressure = self.pen.is_some();
                if self.pen.is_none() {
                    emit(Input::Move { at: self.position, pressure: None });
                }
            }
            WindowEvent::AxisMotion { axis, value, .. } => {
                self.axes.get_mut(axis as usize).into_iter().for_each(|latest| *latest = value);
                if self.pen.as_ref().is_some_and(|pen| pen.pressure_axis == axis) {
                    self.awaits_pressure = true;
                    self.end_batch(emit);
                }
            }
            WindowEvent::MouseInput { button: MouseButton::Left, state, .. } if state.is_pressed() => {
                self.pen = self.devices.as_ref().and_then(|devices| devices.pen());
                emit(Input::Press { at: self.position, button: self.tip(), pressure: self.pressure() });
            }
            WindowEvent::MouseInput { button: MouseButton::Left, .. } => {
                self.end_batch(emit);
                emit(Input::Release(self.tip()));
                self.pen = None;
            }
            WindowEvent::MouseInput {
                button: button @ (MouseButton::Middle | MouseButton::Right),
                state,
                ..
            } => {
                let button = if button == MouseButton::Middle { Button::Middle } else { Button::Secondary };
                emit(if state.is_pressed() {
                    Input::Press { at: self.position, button, pressure: None }
                } else {
                    Input::Release(button)
                });
            }
            WindowEvent::CursorLeft { .. } => emit(Input::Leave),
            WindowEvent::MouseWheel { delta, .. }
                if !self.devices.as_mut().is_some_and(|devices| devices.is_echo()) =>
            {
                let notches = match delta {
                    MouseScrollDelta::LineDelta(x, y) => ScreenVector::new(x.into(), y.into()),
                    MouseScrollDelta::PixelDelta(by) => {
                        ScreenVector::new(by.x, by.y) / (Input::NOTCH_PIXELS * display_scale)
                    }
                };
                emit(Input::Wheel { notches, modifiers });
            }
            WindowEvent::PinchGesture { delta, .. } if delta > -1.0 => {
                emit(Input::Pinch { factor: 1.0 + delta, by: ScreenVector::zero(), at: None })
            }
            // A palm on the screen must not move the board under the pen.
            WindowEvent::Touch(touch) => {
                self.fingers.follow(touch).filter(|_| self.pen.is_none()).into_iter().for_each(emit)
            }
            _ => {}
        }
    }

    /// Completes a pen sample whose pressure did not change.
    pub fn end_batch(&mut self, emit: &mut impl FnMut(Input)) {
        if std::mem::take(&mut self.awaits_pressure) {
            emit(Input::Move { at: self.position, pressure: self.pressure() });
        }
    }

    fn tip(&self) -> Button {
        if self.pen.as_ref().is_some_and(|pen| pen.is_eraser) { Button::EraserEnd } else { Button::Primary }
    }

    fn pressure(&self) -> Option<f64> {
        let Pen { pressure_axis, pressure_range: range, .. } = self.pen.as_ref()?;
        Some((self.axes.get(*pressure_axis as usize)? - range.start) / (range.end - range.start))
    }
}
