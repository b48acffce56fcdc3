//! From presses, moves and releases to the events of one tool.

use std::time::{Duration, Instant};

use super::actions::{Action, Combine};
use super::queue::Step;
use super::tools::{CLICK_SLACK, Phase, PointerEvent, PointerSample, Timing, ToolGroup, ToolState};
use super::{Button, Cursor, Editor, Modifiers, Tool};
use crate::geometry::ScreenPoint;

const DOUBLE_CLICK: Duration = Duration::from_millis(400);
const LONG_PRESS: Duration = Duration::from_millis(600);
/// A drag within this many logical pixels of the window's edge scrolls the view, by up to this many a second.
const SCROLLING_EDGE: f64 = 16.0;
const SCROLLING_SPEED: f64 = 700.0;
const SCROLLING_STEP: Duration = Duration::from_millis(8);

#[derive(Default)]
pub(super) struct Pointer {
    pub position: Option<ScreenPoint>,
    pub modifiers: Modifiers,
    pub is_space_held: bool,
    last_press: Option<(Instant, ScreenPoint)>,
    gesture: Option<Gesture>,
    /// A drag at the window's edge last scrolled the view then.
    scrolled: Option<Instant>,
}

struct Gesture {
    tool: Tool,
    latest: PointerEvent,
    /// Only an immediate tool has its state here. The queue has that of any other.
    state: Option<Box<dyn ToolState>>,
}

impl Editor {
    pub fn is_in_gesture(&self) -> bool {
        self.pointer.gesture.is_some()
    }

    /// Returns the tool that the pointer is using, or would use if it were pressed.
    pub(super) fn active_tool(&self) -> Tool {
        self.pointer.gesture.as_ref().map_or(self.tool_for(Button::Primary), |gesture| gesture.tool)
    }

    pub(super) fn tool_state(&self) -> Option<&dyn ToolState> {
        let immediate = self.pointer.gesture.as_ref().and_then(|gesture| gesture.state.as_deref());
        immediate.or(self.queue.tool_state.as_deref())
    }

    pub(super) fn tick_tool(&mut self) -> Option<Instant> {
        let own = self.pointer.gesture.as_mut().and_then(|gesture| gesture.state.as_mut()?.tick(self.now));
        [own, self.scroll_at_edge(), self.await_long_press()].into_iter().flatten().min()
    }

    fn scroll_at_edge(&mut self) -> Option<Instant> {
        let (last, gesture, camera) =
            (self.pointer.scrolled.take(), self.pointer.gesture.as_ref()?, *self.camera());
        let (edge, tool) = (SCROLLING_EDGE * camera.display_scale(), gesture.tool.info());
        let (inner, at) = (camera.view().surface().inflate(-edge, -edge), gesture.latest.now.on_screen);
        let depth = ((at.clamp(inner.min, inner.max) - at) / edge).with_max_length(1.5);
        if depth.length() == 0.0
            || !gesture.latest.has_moved
            || tool.timing == Timing::Immediate
            || tool.group == ToolGroup::Ink
        {
            return None;
        }
        let last = last.unwrap_or(self.now);
        self.pointer.scrolled = Some(last);
        if self.now >= last + SCROLLING_STEP {
            let seconds = (self.now - last).as_secs_f64().min(0.1);
            self.camera_mut().pan((depth * SCROLLING_SPEED * camera.display_scale() * seconds).round());
            self.pointer.scrolled = Some(self.now);
            self.repeat_move();
        }
        self.pointer.scrolled.map(|last| last + SCROLLING_STEP)
    }

    /// Only a pen needs this, and only with a tool that leaves no mark.
    fn await_long_press(&mut self) -> Option<Instant> {
        let Gesture { tool, latest, .. } = self.pointer.gesture.as_ref()?;
        let (start, due) = (latest.start, latest.start.time + LONG_PRESS);
        (tool.keeps_selection()
            && self.tool.keeps_selection()
            && !latest.has_moved
            && start.pressure.is_some())
        .then_some(())?;
        if self.now < due {
            return Some(due);
        }
        self.cancel_gesture();
        self.enqueue(Step::OpenMenu(start));
        None
    }

    /// A selection stays if the menu is opened on it.
    pub(super) fn open_menu(&mut self, pointer: PointerSample) -> super::tools::Outcome {
        let keeps = self.is_typing()
            || self.selection.pdf_text.is_some()
            || self.selection.bounds().is_some_and(|all| {
                all.inflate(4.0 * pointer.pixel, 4.0 * pointer.pixel).contains(pointer.at)
            });
        let mut actions = Vec::new();
        if !keeps {
            let mut board = self.tool_context().board;
            let keys =
                board.pick(pointer.at, pointer.pixel)?.map(|key| board.with_ink_on(key)).transpose()?;
            let annotation = board.pick_annotation(pointer.at, pointer.pixel).filter(|_| keys.is_none());
            actions.push(Action::SelectWith(
                keys.unwrap_or_default(),
                Vec::from_iter(annotation),
                Combine::Replace,
            ));
        }
        self.menu_request = Some(pointer.on_screen);
        Ok(actions)
    }

    fn tool_for(&self, button: Button) -> Tool {
        let tool = match button {
            _ if self.pointer.is_space_held => Tool::Hand,
            Button::Primary => self.tool,
            Button::EraserEnd if self.tool == Tool::PartEraser => Tool::PartEraser,
            Button::EraserEnd => Tool::Eraser,
            Button::Barrel(number) => self.preferences.barrel[number],
            Button::Middle | Button::Secondary => Tool::Hand,
        };
        if self.board.read_only && !tool.works_read_only() { Tool::Hand } else { tool }
    }

    pub(super) fn press(&mut self, at: ScreenPoint, button: Button, pressure: Option<f64>) {
        // A second press of the same button means that its release was lost.
        if self.pointer.gesture.as_ref().is_some_and(|gesture| gesture.latest.button != button) {
            return;
        }
        self.end_gesture();
        let (start, mut tool) = (self.sample_at(at, pressure), self.tool_for(button));
        let slack = CLICK_SLACK * self.camera().display_scale();
        let is_second = |(time, place): (Instant, ScreenPoint)| {
            self.now < time + DOUBLE_CLICK && place.distance_to(at) <= slack
        };
        let is_double = self.pointer.last_press.is_some_and(is_second);
        self.pointer.last_press = (!is_double).then_some((self.now, at));
        // What a barrel button selected, or what was pasted, can be dragged without a change of tool.
        // While steps are waiting, the selection may be about to go.
        let is_on_selection = self.queue.is_empty()
            && !self.selection.is_highlight()
            && self.selection.handle_at(start.at, start.pixel).is_some();
        if button == Button::Primary && !tool.keeps_selection() && is_on_selection {
            tool = Tool::Select;
        }
        if !tool.works_read_only() && tool.info().cursor != Cursor::Eraser && !self.prepare_layer() {
            return;
        }
        let latest =
            PointerEvent { phase: Phase::Press, button, start, now: start, has_moved: false, is_double };
        let ruler = self.tool_settings.ruler.filter(|_| button == Button::Primary);
        let ruler_drag = ruler.and_then(|ruler| ruler.grabbed_at(self.camera(), start.at));
        if ruler_drag.is_some() {
            tool = Tool::Hand;
        }
        let state = ruler_drag.or_else(|| (tool.info().timing == Timing::Immediate).then(tool.info().start));
        self.pointer.gesture = Some(Gesture { tool, latest, state });
        self.send(Phase::Press, Some(at), pressure);
        self.move_to(at, pressure);
    }

    pub(super) fn move_to(&mut self, at: ScreenPoint, pressure: Option<f64>) {
        self.pointer.position = Some(at);
        self.send(Phase::Move, Some(at), pressure);
    }

    /// A drag follows the modifiers and the view even if the pointer is still, but leaves no ink.
    pub(super) fn repeat_move(&mut self) {
        let tool = self.active_tool().info();
        if tool.timing != Timing::Immediate && tool.group != ToolGroup::Ink {
            self.send(Phase::Move, None, None);
        }
    }

    pub(super) fn release(&mut self, button: Button) {
        if self.pointer.gesture.as_ref().is_some_and(|gesture| gesture.latest.button == button) {
            self.send(Phase::Release, None, None);
        }
    }

    /// An interrupted gesture keeps what it did, but the hand follows no link then.
    pub(super) fn end_gesture(&mut self) {
        self.pointer.gesture.take_if(|gesture| gesture.tool == Tool::Hand);
        self.send(Phase::Release, None, None);
    }

    pub(super) fn cancel_gesture(&mut self) {
        if self.pointer.gesture.take().is_some_and(|gesture| gesture.state.is_none()) {
            self.enqueue(Step::CancelGesture);
        }
    }

    /// Without `at`, the pointer is where it last was on the screen.
    fn send(&mut self, phase: Phase, at: Option<ScreenPoint>, pressure: Option<f64>) {
        let Some(mut gesture) = self.pointer.gesture.take() else { return };
        let (before, now) =
            (gesture.latest, self.sample_at(at.unwrap_or(gesture.latest.now.on_screen), pressure));
        let has_moved = before.has_moved || before.start.at.distance_to(now.at) > CLICK_SLACK * now.pixel;
        let (tool, event) = (gesture.tool, PointerEvent { phase, now, has_moved, ..before });
        gesture.latest = event;
        let outcome = gesture.state.as_mut().map(|state| state.handle(&mut self.tool_context(), event));
        self.pointer.gesture = (phase != Phase::Release).then_some(gesture);
        let Some(outcome) = outcome else { return self.enqueue(Step::Pointer(tool, event)) };
        for action in outcome.unwrap_or_default() {
            match action {
                Action::Pan(_) | Action::Laser(_) | Action::GoTo(_) | Action::PlaceRuler(_) => {
                    self.perform(action)
                }
                _ => self.enqueue(Step::Perform(action)),
            }
        }
    }

    pub(super) fn sample_at(&self, on_screen: ScreenPoint, pressure: Option<f64>) -> PointerSample {
        let (camera, Modifiers { shift, alt, command }) = (self.camera(), self.pointer.modifiers);
        let (at, shift) = (camera.view().to_world(on_screen), shift || self.tool_settings.constrains);
        PointerSample { at, on_screen, pixel: camera.pixel(), pressure, time: self.now, shift, alt, command }
    }
}
