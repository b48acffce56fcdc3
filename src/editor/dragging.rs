//! The gestures that depend on what is on the board: selecting, moving, and making objects.

use std::sync::Arc;

use super::carrying::Carried;
use super::effects::Missing;
use super::selection::Handle;
use super::spot::{CLICK_SLACK, PointerSample};
use super::{Editor, Tool};
use crate::document::{ItemKey, Object};
use crate::geometry::{Lasso, Placement, WorldPoint, WorldRect};

/// The share of a stroke that a lasso must hold, since nobody draws one exactly.
const LASSO_SHARE: f64 = 0.6;

#[derive(Clone, Copy)]
pub(super) enum Phase {
    Start { tool: Tool, is_double: bool },
    Move,
    End,
    Cancel,
}

pub(super) struct Drag {
    pub start: PointerSample,
    pub at: WorldPoint,
    /// Whether it has gone further than a click does.
    pub has_moved: bool,
    pub kind: Kind,
}

pub(super) enum Kind {
    Box,
    Lasso(Vec<WorldPoint>),
    /// Carries the selection once it has moved.
    Handle(Handle, Option<Box<Carried>>),
    Shaping {
        tool: Tool,
        preview: Option<Arc<Object>>,
    },
    Bending {
        point: usize,
        preview: Option<Arc<Object>>,
    },
    /// Marking out a new text or note.
    Writing(Tool),
    /// Within the text being typed.
    Caret,
    /// Over a PDF's text. If it highlights, that happens when it ends.
    Passage {
        highlights: bool,
    },
    Lifting,
    Spent,
}

impl Drag {
    pub fn rect(&self) -> WorldRect {
        WorldRect::from_points([self.start.at, self.at])
    }
}

impl Editor {
    pub(super) fn drag(&mut self, phase: Phase, spot: PointerSample) -> Result<(), Missing> {
        if let Phase::Start { tool, is_double } = phase {
            let kind = self.start_drag(tool, is_double, spot)?;
            self.drag = Some(Drag { start: spot, at: spot.at, has_moved: false, kind });
            return Ok(());
        }
        let Some(mut drag) = self.drag.take() else { return Ok(()) };
        let outcome = match phase {
            Phase::Move => self.continue_drag(&mut drag, spot),
            Phase::End => self.end_drag(&mut drag, spot),
            _ => {
                self.hide(Default::default());
                Ok(())
            }
        };
        self.drag = (outcome.is_err() || matches!(phase, Phase::Move)).then_some(drag);
        outcome
    }

    fn start_drag(&mut self, tool: Tool, is_double: bool, spot: PointerSample) -> Result<Kind, Missing> {
        if self.press_in_text(spot, is_double) {
            return Ok(Kind::Caret);
        }
        if tool.selects() {
            return self.start_selecting(tool, is_double, spot);
        }
        let ends_typing = self.is_typing();
        self.deselect();
        Ok(match tool {
            Tool::Highlighter => self
                .start_passage(spot.at, false)
                .map_or(Kind::Spent, |()| Kind::Passage { highlights: true }),
            Tool::Lift => Kind::Lifting,
            Tool::Text | Tool::Note => match self.text_holder_at(spot.at, tool) {
                Some(key) => {
                    self.edit_text(key);
                    self.press_in_text(spot, false);
                    Kind::Caret
                }
                None if ends_typing && tool == Tool::Note => Kind::Spent,
                None => Kind::Writing(tool),
            },
            _ => Kind::Shaping { tool, preview: None },
        })
    }

    fn start_selecting(&mut self, tool: Tool, is_double: bool, spot: PointerSample) -> Result<Kind, Missing> {
        let picked = self.pick(spot.at, spot.pixel)?.filter(|&key| !self.is_locked(key));
        self.stop_typing();
        if is_double {
            self.double_click(picked, spot)?;
            return Ok(Kind::Spent);
        }
        self.passage = None;
        match (self.selection.grip_at(spot.at, spot.pixel), picked) {
            (Some(Handle::Point(point)), _) => return Ok(Kind::Bending { point, preview: None }),
            (Some(grip), _) => return Ok(Kind::Handle(grip, None)),
            (None, Some(key)) if tool == Tool::Select && !spot.alt => {
                self.select_more([key], spot.shift);
                self.selection.just_added = Some(key);
                return Ok(Kind::Handle(Handle::Inside, None));
            }
            _ if !spot.shift => self.deselect(),
            _ => {}
        }
        Ok(if tool == Tool::Lasso || spot.alt {
            Kind::Lasso(vec![spot.at])
        } else if !spot.shift && self.start_passage(spot.at, false).is_some() {
            Kind::Passage { highlights: false }
        } else {
            Kind::Box
        })
    }

    fn select_more(&mut self, keys: impl IntoIterator<Item = ItemKey>, keeps: bool) {
        let mut keys = self.with_groups(keys);
        keys.extend(self.selection.keys.iter().filter(|_| keeps && !self.selection.contents.is_locked));
        self.select(keys);
    }

    fn double_click(&mut self, picked: Option<ItemKey>, spot: PointerSample) -> Result<(), Missing> {
        let picked = picked.or_else(|| self.text_holder_at(spot.at, Tool::Text));
        let is_object = |key| self.layer.get(key).is_some_and(|item| item.object().is_some());
        match picked.map(|key| (key, is_object(key))) {
            Some((key, true)) => self.activate(key),
            Some((key, _)) => {
                let piece = self.connected_ink(key)?;
                self.select_more(piece, spot.shift);
            }
            None if self.start_passage(spot.at, true).is_some() => {}
            None => match self.page_at(spot.at) {
                Some((key, _)) => self.select_pages(vec![key], spot.shift)?,
                None => self.start_text(Tool::Text, WorldRect::new(spot.at, spot.at), spot.pixel),
            },
        }
        Ok(())
    }

    pub(super) fn select_pages(&mut self, mut keys: Vec<ItemKey>, keeps: bool) -> Result<(), Missing> {
        let pages: Vec<_> = keys.iter().filter_map(|&key| self.layer.get(key)?.page().cloned()).collect();
        keys.extend(self.ink_of(&self.page_finder(), &pages)?);
        self.select_more(keys, keeps);
        Ok(())
    }

    fn continue_drag(&mut self, drag: &mut Drag, spot: PointerSample) -> Result<(), Missing> {
        drag.at = spot.at;
        drag.has_moved |= drag.start.at.distance_to(spot.at) > CLICK_SLACK * spot.pixel;
        match &mut drag.kind {
            Kind::Lasso(points) => points.push(spot.at),
            _ if !drag.has_moved => {}
            Kind::Handle(..) | Kind::Bending { .. } if self.read_only => {}
            Kind::Handle(grip, carried) => {
                let carried = match carried {
                    Some(carried) => carried,
                    None => carried.insert(self.pick_up()?.into()),
                };
                let (by, keeps_weight) = self.transform_for(*grip, drag.start.at, spot);
                carried.move_to(by, keeps_weight);
            }
            Kind::Shaping { tool, preview } => *preview = self.shape(*tool, drag.start, spot)?,
            Kind::Bending { point, preview } => {
                let bent = self.bend(*point, spot)?;
                if std::mem::replace(preview, bent).is_none() {
                    self.hide(self.selection.keys.clone());
                }
            }
            Kind::Caret => self.drag_in_text(spot.at),
            Kind::Passage { .. } => self.extend_passage(spot.at),
            _ => {}
        }
        Ok(())
    }

    fn end_drag(&mut self, drag: &mut Drag, spot: PointerSample) -> Result<(), Missing> {
        let (rect, start) = (drag.rect(), drag.start);
        match &mut drag.kind {
            Kind::Box | Kind::Lasso(_) | Kind::Passage { highlights: false } if !drag.has_moved => {
                self.click(start)?
            }
            Kind::Box => self.select_within(Placement::upright(rect).corners().into(), 1.0, start.shift)?,
            Kind::Lasso(points) => self.select_within(points.clone(), LASSO_SHARE, start.shift)?,
            Kind::Handle(Handle::Inside, None) if !drag.has_moved => self.click_in_selection(start)?,
            Kind::Handle(_, carried) => {
                carried.take().into_iter().for_each(|carried| self.put_down(*carried))
            }
            Kind::Shaping { preview, .. } => {
                preview.take().into_iter().for_each(|object| self.place(object));
                self.history.end_step();
            }
            Kind::Bending { preview, .. } => self.finish_bend(preview.take()),
            Kind::Writing(tool) => self.start_text(
                *tool,
                if drag.has_moved { rect } else { WorldRect::new(start.at, start.at) },
                spot.pixel,
            ),
            Kind::Passage { highlights: true } => self.highlight_passage(),
            Kind::Lifting => self.lift_area(start.at, drag.has_moved.then_some(rect)),
            Kind::Caret | Kind::Passage { .. } | Kind::Spent => {}
        }
        Ok(())
    }

    fn select_within(&mut self, points: Vec<WorldPoint>, share: f64, keeps: bool) -> Result<(), Missing> {
        let mut keys = self.enclosed_by(&Lasso::new(points), share)?;
        keys.retain(|&key| !self.is_locked(key));
        self.select_more(keys, keeps);
        Ok(())
    }

    /// Only a click selects something locked, so that it can be unlocked.
    fn click(&mut self, spot: PointerSample) -> Result<(), Missing> {
        self.passage = None;
        match self.pick(spot.at, spot.pixel)? {
            Some(key) => self.select_more([key], spot.shift && !self.is_locked(key)),
            None => self.follow_link_at(spot.at),
        }
        Ok(())
    }

    fn click_in_selection(&mut self, spot: PointerSample) -> Result<(), Missing> {
        let picked = self.pick(spot.at, spot.pixel)?.filter(|&key| !self.is_locked(key));
        let members = self.with_groups(picked);
        if !spot.shift {
            self.select(members);
        } else if self.selection.just_added != picked {
            let toggled: Vec<_> = self.selection.keys.symmetric_difference(&members).copied().collect();
            self.select(toggled);
        }
        self.selection.just_added = None;
        Ok(())
    }
}
