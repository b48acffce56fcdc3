//! The commands that act on the selection.

use rustc_hash::{FxHashMap, FxHashSet};

use super::carrying::ArrowBinding;
use super::effects::{Done, Effect, Missing};
use super::previewing::Previewed;
use super::{Editor, SelectionCommand as Command, Tool};
use crate::document::{ChunkSink, Edit, Item, ItemKey, ItemPatch, ObjectKind, keep_in_memory, random_id};
use crate::geometry::{Transform, WorldRect, WorldVector, index_box, union_of};
use crate::spatial::Quadtree;

/// A revision of more items than this is made off the input thread.
const MOST_AT_ONCE: u64 = 500;
/// In logical pixels: where a duplicate goes, and how near strokes must be to be aligned as one.
const DUPLICATE_OFFSET: f64 = 16.0;
const WORD_GAP: f64 = 8.0;

/// The rest of an edit whose items are being revised.
pub(super) struct Pending {
    pub remove: Vec<ItemKey>,
    /// Of the history when the edit began.
    depth: usize,
    /// Those that are selected with the revised items, and the others.
    selected: Vec<Item>,
    others: Vec<Item>,
}

impl Editor {
    pub(super) fn arrange(&mut self, command: Command) -> Result<(), Missing> {
        self.stop_typing();
        let (pixel, contents) = (self.pixel(), self.selection.contents);
        let count = contents.count as u32;
        match command {
            Command::All => self.select_all(),
            Command::Next(step) => self.select_next(step)?,
            Command::Page | Command::Document => self.select_current_pages(command == Command::Document)?,
            Command::Highlight => self.highlight_passage(),
            Command::Lift => self.lift_passage(),
            Command::Activate => match self.selection.single {
                Some((key, _)) if !contents.is_locked => self.activate(key),
                None if let Some(key) = self.just_placed.take() => self.activate(key),
                _ => self.use_tool_in_view()?,
            },
            _ if self.selection.is_empty() => {}
            Command::ToggleLock => {
                self.revise_selection(ItemPatch {
                    locked: Some(!contents.is_locked),
                    ..ItemPatch::default()
                });
            }
            Command::Duplicate => {
                // A page's copy goes beside it, since on top it would take the original's ink too.
                let beside = self
                    .selection
                    .bounds()
                    .filter(|_| contents.has_pages)
                    .map(|all| WorldVector::new(all.width() * 1.05, 0.0));
                let by = beside.unwrap_or(WorldVector::splat(DUPLICATE_OFFSET * pixel)).to_transform();
                let copying = ItemPatch::copying(by, self.layer.ids().split_off(count));
                self.revise_selection(ItemPatch { locked: Some(false), ..copying });
            }
            _ if contents.is_locked => self.refuse("the selection is locked; unlock it first"),
            Command::Delete => {
                self.replace(self.selection.removable(&self.layer), Vec::new());
                self.history.end_step();
                self.deselect();
            }
            Command::ToFront | Command::ToBack => {
                let ids = if command == Command::ToFront {
                    self.layer.ids().split_off(count)
                } else {
                    self.layer.ids_below(count)
                };
                self.revise_selection(ItemPatch { restack: Some(ids), ..ItemPatch::default() });
            }
            Command::Group => {
                self.revise_selection(ItemPatch { group: Some(random_id() | 1), ..ItemPatch::default() })
            }
            Command::Ungroup if !contents.has_groups => {}
            Command::Ungroup => self.revise_selection(ItemPatch { group: Some(0), ..ItemPatch::default() }),
            Command::Align { axis, share } => self.align(axis, share)?,
            Command::Nudge(x, y) => self.transform((Transform::translation(x * pixel, y * pixel), false))?,
            Command::Stretch(across, down) if contents.has_pages && across != down => {}
            Command::Stretch(across, down) => self
                .transform(self.stretch(self.selection.frame().unwrap_or_default().centre, (across, down)))?,
            Command::Rotate(degrees) => {
                let degrees = if contents.has_pages { 90f64.copysign(degrees) } else { degrees };
                self.transform((self.rotation(degrees.to_radians()), false))?
            }
        }
        Ok(())
    }

    fn select_all(&mut self) {
        let keys: Vec<_> = self
            .layer
            .items()
            .filter(|(_, item)| item.count() > 0 && !item.tags().locked)
            .map(|(key, _)| key)
            .collect();
        self.deselect();
        self.select(keys);
        self.selection.spares_pages = self.selection.contents.count > self.layer.page_count() as u64;
        self.tool = Tool::Select;
    }

    /// In reading order, so that the keyboard alone can reach anything.
    fn select_next(&mut self, step: isize) -> Result<(), Missing> {
        let view = self.camera.view().area(0.0);
        let mut keys = self.find(view, |_| Some(true), |_| true)?;
        if keys.iter().filter_map(|&key| self.layer.get(key)).map(Item::count).sum::<u64>()
            < 20 * MOST_AT_ONCE
        {
            keys = self.find(view, |_| None, |_| true).and_then(|keys| self.singly(keys))?;
        }
        let place = |key| {
            self.layer
                .get(key)
                .map(|item| item.exact_bounds().center() / self.pixel())
                .map(|at| ((at.y / 40.0).floor() as i64, at.x as i64))
        };
        keys.sort_by_cached_key(|&key| (place(key), key));
        if step < 0 {
            keys.reverse();
        }
        let after = keys.iter().rposition(|key| self.selection.keys.contains(key)).map_or(0, |last| last + 1);
        self.select(self.with_groups(keys.get(after).or(keys.first()).copied()));
        Ok(())
    }

    fn select_current_pages(&mut self, whole_document: bool) -> Result<(), Missing> {
        let Some(current) =
            self.current_page().and_then(|number| self.layer.pages().nth(number)).map(|page| page.1.clone())
        else {
            return Ok(());
        };
        let file = |page: &crate::document::Page| page.pdf().map(|pdf| pdf.file.id);
        let is_wanted = |page: &crate::document::Page| {
            page.z_key == current.z_key || (whole_document && file(page) == file(&current))
        };
        self.select_pages(
            self.layer.pages().filter(|(_, page)| is_wanted(page)).map(|(key, _)| key).collect(),
            false,
        )?;
        self.tool = Tool::Select;
        Ok(())
    }

    /// An excerpt leads back to its source, and anything else that can hold text is typed in.
    pub(super) fn activate(&mut self, key: ItemKey) {
        match self.layer.get(key).and_then(Item::object).map(|object| object.kind.clone()) {
            Some(ObjectKind::Excerpt { source, part }) => self.show_source(&source, part),
            Some(ObjectKind::Picture { .. }) | None => {}
            Some(_) => self.edit_text(key),
        }
    }

    fn transform(&mut self, (by, keeps_weight): (Transform, bool)) -> Result<(), Missing> {
        let (keys, tethers) =
            (self.selection.keys.iter().copied().collect(), self.tethers(&self.selection.keys, true)?);
        self.revise(
            vec![(keys, ItemPatch { by, keeps_weight, ..ItemPatch::default() })],
            tethers,
            Default::default(),
        );
        Ok(())
    }

    fn align(&mut self, axis: usize, share: f64) -> Result<(), Missing> {
        let tethers = self.tethers(&self.selection.keys, false)?;
        let tethered: FxHashSet<_> = tethers.iter().map(|tether| tether.key).collect();
        let blocks = self.blocks(self.selection.keys.difference(&tethered).copied().collect());
        let line = |rect: WorldRect| rect.min.lerp(rect.max, share).to_array()[axis];
        let Some(goal) = union_of(blocks.iter().map(|block| block.1)).map(line) else { return Ok(()) };
        let moved = |(keys, bounds)| {
            let mut by = [0.0; 2];
            by[axis] = goal - line(bounds);
            (keys, ItemPatch::moving(WorldVector::from(by).to_transform()))
        };
        self.revise(blocks.into_iter().map(moved).collect(), tethers, Default::default());
        Ok(())
    }

    /// What is aligned as one: a group, a word of handwriting, or a page with what is on it.
    fn blocks(&self, keys: Vec<ItemKey>) -> Vec<(Vec<ItemKey>, WorldRect)> {
        let items: Vec<_> = keys.iter().filter_map(|&key| Some((key, self.layer.get(key)?))).collect();
        let mut leaders: Vec<_> = (0..items.len()).collect();
        let leader = |leaders: &mut Vec<usize>, mut index: usize| {
            while leaders[index] != index {
                leaders[index] = leaders[leaders[index]];
                index = leaders[index];
            }
            index
        };
        let mut join = |a, b| {
            let (a, b) = (leader(&mut leaders, a), leader(&mut leaders, b));
            leaders[a] = b;
        };
        let mut groups = FxHashMap::default();
        for (index, (_, item)) in items.iter().enumerate().filter(|(_, (_, item))| item.tags().group != 0) {
            join(index, *groups.entry(item.tags().group).or_insert(index));
        }
        let gap = WORD_GAP * self.pixel() / 2.0;
        let near: Quadtree<usize> = items
            .iter()
            .map(|(_, item)| index_box(item.exact_bounds().inflate(gap, gap)))
            .enumerate()
            .collect();
        near.pairs(|a, b| {
            let (first, second) = (items[a].1, items[b].1);
            if (first.strokes().is_some() && second.strokes().is_some())
                || first.page().is_some() != second.page().is_some()
            {
                join(a, b);
            }
        });
        let mut blocks = FxHashMap::<_, (Vec<_>, WorldRect)>::default();
        for (index, (key, item)) in items.into_iter().enumerate() {
            // A shape is aligned by its box, whatever its line or its label.
            let bounds = item.object().map_or_else(|| item.exact_bounds(), |object| object.place.bounds());
            let block = blocks.entry(leader(&mut leaders, index)).or_insert((Vec::new(), bounds));
            block.0.push(key);
            block.1 = union_of([block.1, bounds]).unwrap_or(bounds);
        }
        blocks.into_values().collect()
    }

    pub(super) fn revise_selection(&mut self, revision: ItemPatch) {
        self.revise(
            vec![(self.selection.keys.iter().copied().collect(), revision)],
            Vec::new(),
            Default::default(),
        );
    }

    /// Replaces each part by its revision, or adds that if it is a copy, and selects the result.
    /// The arrows follow and `others` take the place of `remove` in the same edit, which ends an undo step.
    pub(super) fn revise(
        &mut self,
        parts: Vec<(Vec<ItemKey>, ItemPatch)>,
        tethers: Vec<ArrowBinding>,
        (remove, others): (Vec<ItemKey>, Vec<Item>),
    ) {
        if parts.iter().any(|(keys, _)| self.previewed.is_touched(keys, &[])) {
            return self.finish_revision(Err(anyhow::anyhow!(Previewed::REFUSAL)));
        }
        self.history.end_step();
        let mut pending = Pending { remove, depth: self.history.depth(), selected: Vec::new(), others };
        if !tethers.is_empty() {
            let revisions: FxHashMap<_, _> = parts
                .iter()
                .flat_map(|(keys, revision)| keys.iter().map(move |&key| (key, revision)))
                .collect();
            for tether in &tethers {
                let Some(arrow) = tether.follow(|key| revisions.get(&key).map(|&&revision| revision)) else {
                    continue;
                };
                pending.remove.push(tether.key);
                (if self.selection.keys.contains(&tether.key) {
                    &mut pending.selected
                } else {
                    &mut pending.others
                })
                .push(Item::Object(arrow));
            }
        }
        let (tethered, mut work) = (pending.remove.iter().copied().collect::<FxHashSet<_>>(), Vec::new());
        for (mut keys, revision) in parts {
            keys.retain(|key| !tethered.contains(key));
            work.push((
                keys.iter().filter_map(|&key| self.layer.get(key).cloned()).collect::<Vec<_>>(),
                revision,
            ));
            pending.remove.extend(keys.into_iter().filter(|_| revision.salt == 0));
        }
        let items = || work.iter().flat_map(|(items, _)| items);
        let is_quick = items().map(Item::count).sum::<u64>() <= MOST_AT_ONCE
            && items().filter_map(Item::strokes).all(|(chunk, _)| chunk.cached_strokes().is_some());
        self.layer.hold(pending.remove.iter().chain(&self.selection.keys).copied());
        self.waiting.revision = Some(pending);
        let run = move |sink: ChunkSink<'_>| -> anyhow::Result<Vec<Item>> {
            work.iter().try_fold(Vec::new(), |mut revised, (items, revision)| {
                revised.extend(revision.of(items, sink)?);
                Ok(revised)
            })
        };
        if is_quick {
            self.finish_revision(run(&keep_in_memory))
        } else {
            self.wait_for(move |sink| Done::Revised(run(sink)))
        }
    }

    pub(super) fn finish_revision(&mut self, revised: anyhow::Result<Vec<Item>>) {
        self.hide(FxHashSet::default());
        match self
            .waiting
            .revision
            .take()
            .zip(revised.map_err(|error| self.refuse(format!("{error:#}"))).ok())
        {
            // What was made meanwhile stays above it in the history, and may still be under way.
            Some((Pending { remove, depth, selected, others }, revised)) if self.history.depth() > depth => {
                let items = [selected, revised, others].concat();
                if self.allows(&remove, &items) {
                    let applied =
                        self.history.apply_earlier(depth, &mut self.layer, Edit::replace(remove, items));
                    self.effects.push(Effect::Changed(applied));
                }
                return self.layer.hold(self.selection.keys.iter().copied());
            }
            Some((Pending { remove, mut selected, others, .. }, revised)) => {
                selected.extend(revised);
                let (count, spares_pages) = (selected.len(), self.selection.spares_pages);
                selected.extend(others);
                let keys = self.replace(remove, selected);
                if !keys.is_empty() && !self.selection.is_empty() {
                    self.select(keys.into_iter().take(count));
                    self.selection.spares_pages = spares_pages;
                }
            }
            None => self.landing = None,
        }
        self.history.end_step();
    }
}
