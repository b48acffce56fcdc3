//! The other people on a shared board: what is shown of them, and what they are told of this window.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use crate::document::{Item, ItemId, Strokes};
use crate::editor::{Editor, LaserTrail, Pointing};
use crate::geometry::{Color, View, WorldPoint, WorldRect};
use crate::render::{Overlay, OverlayShape};
use crate::share::protocol::MOST_PEOPLE;
use crate::share::{PersonId, Signal, WetStroke};

const COLORS: [u32; 10] =
    [0x2563eb, 0xdb2777, 0x059669, 0xd97706, 0x7c3aed, 0x0891b2, 0xdc2626, 0x65a30d, 0xc026d3, 0x78716c];
/// Signals go out at most this often.
const SIGNAL_INTERVAL: Duration = Duration::from_millis(8);
/// A finished stroke shows this long while it is on its way to the board, and then this long until tiles have it.
const AWAITED: Duration = Duration::from_secs(2);
const UNPAINTED: Duration = Duration::from_millis(120);
const MOST_FINISHED: usize = 8;

pub struct Person {
    pub name: Arc<str>,
    pub may_edit: bool,
    pub color: Color,
    pub pointer: Option<(WorldPoint, Pointing)>,
    view: Option<WorldRect>,
    laser: LaserTrail,
    wet: WetStroke,
    /// This is the wet stroke as it is painted, unless it has changed since.
    drawing: Option<Arc<Strokes>>,
    /// Each shows until then, and says whether the board has it.
    finished: Vec<(Arc<Strokes>, Instant, bool)>,
}

#[derive(Default)]
pub struct People {
    pub all: BTreeMap<PersonId, Person>,
    pub following: Option<PersonId>,
    /// It goes up whenever someone comes or goes.
    pub revision: u64,
    /// Following last put the view here. Finding it elsewhere means that the user has moved it.
    followed_view: Option<View>,
    sent: Sent,
}

#[derive(Default)]
struct Sent {
    at: Option<Instant>,
    pointer: Option<(WorldPoint, Pointing)>,
    view: Option<WorldRect>,
    wet: WetStroke,
}

impl Person {
    fn lift_pen(&mut self, now: Instant) {
        let finished =
            std::mem::take(&mut self.wet).to_strokes().filter(|_| self.finished.len() < MOST_FINISHED);
        self.finished.extend(finished.map(|strokes| (strokes.into(), now + AWAITED, false)));
    }
}

impl People {
    /// Everything is sent anew on the next connection.
    pub(super) fn clear(&mut self) {
        *self = Self { revision: self.revision + 1, following: self.following, ..Self::default() };
    }

    pub fn follow(&mut self, person: Option<PersonId>) {
        (self.following, self.followed_view) = (person, None);
    }

    pub(super) fn receive(&mut self, id: PersonId, signal: Signal, now: Instant) {
        if let (Signal::Joined { name, may_edit }, true) = (&signal, self.all.len() <= MOST_PEOPLE) {
            let (color, (pointer, view, laser, wet, drawing, finished)) =
                (Color::rgb(COLORS[id as usize % COLORS.len()]), Default::default());
            self.all.insert(
                id,
                Person {
                    name: name.as_str().into(),
                    may_edit: *may_edit,
                    color,
                    pointer,
                    view,
                    laser,
                    wet,
                    drawing,
                    finished,
                },
            );
            self.revision += 1;
        }
        let Some(person) = self.all.get_mut(&id) else { return };
        match signal {
            Signal::Joined { .. } => {}
            Signal::Renamed(name) => (person.name, self.revision) = (name.into(), self.revision + 1),
            Signal::Left => {
                self.all.remove(&id);
                self.following.take_if(|followed| *followed == id);
                self.revision += 1;
            }
            Signal::Pointer(pointer) => {
                if let (Some((from, Pointing::Tracing)), Some((to, Pointing::Tracing))) =
                    (person.pointer, pointer)
                {
                    person.laser.add([from, to], now);
                }
                person.pointer = pointer;
            }
            Signal::View(view) => person.view = Some(view),
            Signal::Gather => self.follow(Some(id)),
            Signal::PenDown(_) | Signal::Ink(..) | Signal::PenUp => {
                let is_same_stroke =
                    |start: &crate::share::InkStart| person.wet.start.is_some_and(|old| old.id == start.id);
                if !matches!(&signal, Signal::Ink(..))
                    && !matches!(&signal, Signal::PenDown(start) if is_same_stroke(start))
                {
                    person.lift_pen(now);
                }
                person.wet.receive(&signal);
                person.drawing = None;
            }
        }
    }

    /// These items have reached the board.
    pub(super) fn dry(&mut self, added: &[Item], now: Instant) {
        let ink = added
            .iter()
            .filter_map(|item| item.strokes()?.0.cached_strokes())
            .flat_map(|strokes| strokes.ids());
        let ids = rustc_hash::FxHashSet::<ItemId>::from_iter(
            ink.chain(added.iter().filter_map(|item| Some(item.z_key()?.id))),
        );
        for person in self.all.values_mut() {
            if person.wet.start.is_some_and(|start| ids.contains(&start.id)) {
                person.lift_pen(now);
                person.drawing = None;
            }
            for (_, until, has_arrived) in
                person.finished.iter_mut().filter(|(strokes, ..)| ids.contains(&strokes.heads[0].z_key.id))
            {
                (*until, *has_arrived) = (now + UNPAINTED, true);
            }
        }
    }

    /// Drops what has faded, or what tiles that `are_current` show. Returns when to call again.
    pub(super) fn fade(&mut self, are_current: bool, now: Instant) -> Option<Instant> {
        let fade = |person: &mut Person| {
            person.finished.retain(|&(_, until, has_arrived)| now < until && !(has_arrived && are_current));
            person.finished.iter().map(|finished| finished.1).chain(person.laser.fade(now)).min()
        };
        self.all.values_mut().filter_map(fade).min()
    }

    pub(super) fn move_view(&mut self, editor: &mut Editor) {
        if self
            .followed_view
            .is_some_and(|view| view != editor.camera().view() && view.size == editor.camera().view().size)
        {
            self.follow(None);
        }
        if let Some(view) =
            self.following.and_then(|id| self.all.get(&id)?.view).filter(|_| !editor.is_in_gesture())
        {
            editor.camera_mut().fill_with(view);
            self.followed_view = Some(editor.camera().view());
        }
    }

    /// Returns what others have yet to hear, or when to ask again.
    pub(super) fn signals(&mut self, editor: &Editor, now: Instant) -> Result<Vec<Signal>, Instant> {
        let sent = &mut self.sent;
        if let Some(due) = sent.at.map(|at| at + SIGNAL_INTERVAL).filter(|&due| now < due) {
            return Err(due);
        }
        // A follower's view and pointer move with the leader's, and a pointer would trace private ink.
        let is_hidden = self.following.is_some() && !editor.is_in_gesture()
            || editor.draws_privately() && editor.is_inking();
        let (pointer, view) = (editor.pointing().filter(|_| !is_hidden), editor.camera().view().area(0.0));
        let wet = editor.public_wet_stroke();
        let mut signals = sent.wet.signals(wet.as_ref().and_then(|wet| wet.iter().next()));
        signals.extend(
            (std::mem::replace(&mut sent.pointer, pointer) != pointer).then_some(Signal::Pointer(pointer)),
        );
        signals.extend(
            (self.following.is_none() && sent.view.replace(view) != Some(view)).then_some(Signal::View(view)),
        );
        sent.at = (!signals.is_empty()).then_some(now);
        Ok(signals)
    }

    /// An audience sees ink and lasers, but no cursors.
    pub(super) fn add_to(&mut self, overlay: &mut Overlay, shows_cursors: bool, now: Instant) {
        let mut shapes = Vec::new();
        for person in self.all.values_mut() {
            if person.drawing.is_none() {
                person.drawing = person.wet.to_strokes().map(Arc::new);
            }
            overlay
                .others
                .extend(person.finished.iter().map(|finished| &finished.0).chain(&person.drawing).cloned());
            let dot = person.pointer.filter(|(_, pointing)| *pointing != Pointing::Plain).map(|(at, _)| at);
            shapes.extend(person.laser.shapes(dot, now));
            let cursor =
                |(at, _)| OverlayShape::Cursor { at, name: person.name.clone(), color: person.color };
            shapes.extend(person.pointer.filter(|_| shows_cursors).map(cursor));
        }
        // They lie under the masks that hide all but a slide.
        overlay.shapes.splice(..0, shapes);
    }
}
