//! The editor against a model that shares no code with it. The model is a plain map of dots and pages on
//! a grid, and acts at once. The editor's background work is finished at random moments instead.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use fastrand::Rng;

use super::*;
use crate::document::{ItemId, Page, Paper, Ruling, Sheet, pack};
use crate::geometry::WorldRect;

const CELL: f64 = 40.0;
const GRID: i32 = 36;
/// These are the centres of two pages, in cells. The first is always nearer to the middle of the view.
const PAGES: [Cell; 2] = [(18, 16), (18, 300)];
/// A page's notes lie within this many cells of its centre, across and down.
const MARGINS: Cell = (12, 5);
const PAGE_SIDE: f64 = 8.2 * CELL;

type Cell = (i32, i32);
/// Every item has a colour of its own, which the model knows it by. The pages are 0 and 1.
type Label = u32;

#[derive(Clone, PartialEq)]
struct State {
    cells: BTreeMap<Label, Cell>,
    /// These dots belong to the first page.
    notes: BTreeSet<Label>,
}

impl State {
    /// Returns whether a cell is on or beside the first page, and whether it is on it.
    fn position(&self, (x, y): Cell) -> (bool, bool) {
        let (across, down) = ((x - self.cells[&0].0).abs(), (y - self.cells[&0].1).abs());
        (across <= MARGINS.0 && down <= MARGINS.1, across.max(down) <= 4)
    }

    fn put(&mut self, label: Label, cell: Cell) {
        let (position, old) = (self.position(cell), self.cells.insert(label, cell));
        if old.is_none_or(|old| self.position(old) != position) {
            _ = if position.0 { self.notes.insert(label) } else { self.notes.remove(&label) };
        }
    }

    fn chosen(&self, is_chosen: impl Fn(Label, Cell) -> bool) -> Vec<(Label, Cell)> {
        self.cells.clone().into_iter().filter(|&(label, cell)| is_chosen(label, cell)).collect()
    }

    /// A file has notes as they lie on their page.
    fn as_saved(&self) -> BTreeSet<(Label, Cell)> {
        let origin = |label| if self.notes.contains(label) { self.cells[&0] } else { (0, 0) };
        self.cells
            .iter()
            .map(|(label, cell)| (*label, (cell.0 - origin(label).0, cell.1 - origin(label).1)))
            .collect()
    }
}

/// It keeps nothing in memory, so every edit of its strokes has to wait.
struct Disk(Arc<Strokes>);

impl ChunkSource for Disk {
    fn strokes(&self, _: &ChunkInfo) -> Result<Arc<Strokes>, Unreadable> {
        Ok(Arc::new(self.0.iter().collect()))
    }

    fn retain(&self, strokes: Strokes) -> Arc<Strokes> {
        strokes.into()
    }

    fn lods(&self, wanted: &[(ChunkId, u8)]) -> Vec<Option<Arc<ChunkLod>>> {
        vec![None; wanted.len()]
    }
}

fn store(chunks: Vec<Chunk>) -> Vec<Item> {
    let stored = |chunk: Chunk| Chunk::stored(chunk.info, Arc::new(Disk(chunk.strokes().unwrap())));
    keep_in_memory(chunks.into_iter().map(stored).collect())
}

fn point((x, y): Cell, offset: f64) -> (f64, f64) {
    (f64::from(x) * CELL + offset, f64::from(y) * CELL + offset)
}

fn describe(item: &Item) -> Vec<(Label, Cell, ItemId)> {
    let cell = |at: WorldPoint| (at / CELL).round().to_i32().to_tuple();
    let label = |Color([red, green, blue, _]): Color| u32::from_be_bytes([0, red, green, blue]);
    if let Some(page) = item.page() {
        let Sheet::Paper(paper) = &page.sheet else { panic!("the pages are paper") };
        return vec![(label(paper.color), cell(page.rect.center()), page.z_key.id)];
    }
    let (chunk, range) = item.strokes().unwrap();
    let strokes = chunk.strokes().unwrap();
    let heads = range.map(|index| strokes.get(index).head);
    heads.map(|head| (label(head.style.color), cell(head.origin), head.z_key.id)).collect()
}

struct Trial {
    editor: Editor,
    random: Rng,
    /// These are the model's states so far, and its place among them.
    history: Vec<State>,
    depth: usize,
    next_label: Label,
    ids: BTreeMap<Label, ItemId>,
    /// A file would hold this, if it were sent the board's changes.
    saved: BTreeSet<(Label, Cell)>,
}

impl Trial {
    fn new(seed: u64) -> Self {
        let cells = (0..GRID * GRID).map(|index| (index % GRID, index / GRID));
        let mut state = State { cells: (0..).zip(PAGES).collect(), notes: BTreeSet::new() };
        (2..).zip(cells).for_each(|(label, cell)| state.put(label, cell));
        let (mut ids, mut strokes, mut items) =
            (crate::document::IdAllocator::default(), Strokes::default(), Vec::new());
        for (&label, &cell) in &state.cells {
            let (position, color) = (point(cell, 0.0).into(), Color::rgb(label));
            if label < 2 {
                let rect = WorldRect::new(position, position).inflate(PAGE_SIDE / 2.0, PAGE_SIDE / 2.0);
                let sheet = Sheet::Paper(Paper { color, ..Paper::white(Ruling::Plain) });
                items.push(Item::of_page(Page::new(ids.allocate(), sheet, rect)));
            } else {
                strokes
                    .push(ids.allocate(), StrokeStyle::pen(2.0, color), &[Sample { position, pressure: 1.0 }])
                    .unwrap();
            }
        }
        let (ink, finder) = (
            store(pack(strokes.iter(), Default::default())),
            DocumentLayer::new(items.clone()).page_finder().clone(),
        );
        let (near, adopted) = crate::document::adopt(&ink, finder, &store).unwrap();
        items.extend(
            (0..).zip(ink).filter(|(index, _)| !near.contains(index)).map(|(_, item)| item).chain(adopted),
        );
        let mut camera = Camera::new(PixelSize::splat(1440), 1.0);
        camera.look_at(WorldPoint::splat(720.0), 1.0);
        Self {
            editor: Editor::new(Board::new(DocumentLayer::new(items), Default::default()), camera),
            random: Rng::with_seed(seed),
            next_label: state.cells.len() as Label,
            saved: state.as_saved(),
            history: vec![state],
            depth: 0,
            ids: BTreeMap::new(),
        }
    }

    fn input(&mut self, input: Input) {
        self.editor.tick(self.editor.now + Duration::from_secs(1));
        self.editor.handle(input);
        if self.random.u8(..6) == 0 {
            self.finish_some_work();
        }
    }

    fn finish_some_work(&mut self) {
        for effect in self.editor.take_effects() {
            match effect {
                Effect::Work(work) => self.editor.resume(work(&store)),
                Effect::Refused(cause) => panic!("{cause}"),
                _ => {}
            }
        }
    }

    fn drag(&mut self, tool: Tool, from: (f64, f64), to: (f64, f64)) {
        self.input(Input::Command(Command::Choose(tool)));
        self.input(Input::Press { at: from.into(), button: Button::Primary, pressure: None });
        self.input(Input::Move { at: to.into(), pressure: None });
        self.input(Input::Release(Button::Primary));
    }

    fn on_selection(&mut self, command: SelectionCommand) {
        self.input(Input::Command(Command::Selection(command)));
    }

    /// Does the same random thing to the editor and to the model.
    fn act(&mut self) {
        let mut state = self.history[self.depth].clone();
        let mut span = || [self.random.i32(0..GRID), self.random.i32(0..GRID)];
        let ([left, right], [top, bottom]) = (span(), span());
        let (left, right, top, bottom) = (left.min(right), left.max(right), top.min(bottom), top.max(bottom));
        let step = if self.random.bool() { 1 } else { -1 };
        let is_in_box =
            |label, (x, y): Cell| label >= 2 && (left..=right).contains(&x) && (top..=bottom).contains(&y);
        let nudge = SelectionCommand::Nudge(f64::from(step) * CELL, 0.0);
        let (before, in_box) = (state.clone(), state.chosen(is_in_box));
        let shifted = |(label, (x, y)): (Label, Cell)| (label, (x + step, y));
        match self.random.u8(..10) {
            0 => {
                self.on_selection(SelectionCommand::All);
                self.on_selection(nudge);
                state.cells.extend(before.chosen(|_, _| true).into_iter().map(shifted));
            }
            1 => {
                self.on_selection(SelectionCommand::Page);
                self.on_selection(nudge);
                state.cells.extend(
                    before
                        .chosen(|label, _| label == 0 || before.notes.contains(&label))
                        .into_iter()
                        .map(shifted),
                );
            }
            // With nothing selected, a nudge would pan.
            choice @ 2..5 if !in_box.is_empty() => {
                self.input(Input::Command(Command::Cancel));
                self.drag(Tool::Select, point((left, top), -CELL / 2.0), point((right, bottom), CELL / 2.0));
                if choice == 2 && (right - left) * (bottom - top) < 60 {
                    self.on_selection(SelectionCommand::Delete);
                    state.cells.retain(|&label, &mut cell| !is_in_box(label, cell));
                } else {
                    self.on_selection(nudge);
                    in_box.into_iter().map(shifted).for_each(|(label, cell)| state.put(label, cell));
                }
            }
            5 => {
                self.drag(Tool::Eraser, point((left, top), 0.0), point((right, top), 0.0));
                state.cells.retain(|&label, &mut cell| !(is_in_box(label, cell) && cell.1 == top));
            }
            6 => {
                self.input(Input::Command(if step < 0 { Command::Undo } else { Command::Redo }));
                self.depth = self.depth.saturating_add_signed(step as isize).min(self.history.len() - 1);
                return;
            }
            // Ink gets its page from what is on the screen, which the model knows only once all work is done.
            _ if state.position((state.cells[&0].0, top)).0
                && (self.editor.is_waiting() || !state.chosen(|_, cell| cell == (left, top)).is_empty()) => {}
            _ => {
                self.editor.tool_settings.pen.color = Color::rgb(self.next_label);
                self.drag(Tool::Pen, point((left, top), 0.0), point((left, top), 0.0));
                state.put(self.next_label, (left, top));
                self.next_label += 1;
            }
        }
        if state != self.history[self.depth] {
            self.depth += 1;
            self.history.splice(self.depth.., [state]);
        }
    }

    #[track_caller]
    fn compare(&mut self, seed: u64) {
        while self.editor.is_waiting() {
            self.finish_some_work();
        }
        let (expected, mut found) = (Vec::from_iter(self.history[self.depth].cells.clone()), Vec::new());
        for (label, cell, id) in self.editor.board.layer().snapshot().iter().flat_map(describe) {
            assert_eq!(*self.ids.entry(label).or_insert(id), id, "seed {seed}: an item changed its id");
            found.push((label, cell));
        }
        found.sort_unstable();
        assert!(found == expected, "seed {seed}: the board differs at depth {}", self.depth);
        assert_eq!(
            BTreeSet::from_iter(self.ids.values()).len(),
            self.ids.len(),
            "seed {seed}: two items share an id"
        );
        assert_eq!(self.editor.board.history().depth(), self.depth, "seed {seed}");

        let as_saved = |item: &Item| {
            let corner =
                item.tags().parent.map(|parent| parent.corner + euclid::Vector2D::splat(PAGE_SIDE / 2.0));
            let origin = (corner.unwrap_or_default() / CELL).round().to_i32();
            describe(item).into_iter().map(move |(label, (x, y), _)| (label, (x - origin.x, y - origin.y)))
        };
        for change in self.editor.board.take_changes().into_iter().filter_map(BoardChange::into_file_change) {
            let Change::Edited { removed, added, .. } = change else { continue };
            removed.iter().flat_map(as_saved).for_each(|dot| _ = self.saved.remove(&dot));
            self.saved.extend(added.iter().flat_map(as_saved));
        }
        assert!(self.saved == self.history[self.depth].as_saved(), "seed {seed}: the file differs");
    }
}

#[test]
fn edits_mean_the_same_whenever_their_background_work_finishes() {
    std::thread::scope(|threads| {
        for seeds in [0..12, 12..24] {
            threads.spawn(|| try_seeds(seeds));
        }
    });
}

fn try_seeds(seeds: std::ops::Range<u64>) {
    for seed in seeds {
        let mut trial = Trial::new(seed);
        for _ in 0..6 {
            (0..10).for_each(|_| trial.act());
            trial.compare(seed);
        }
        assert!(trial.depth > 20);
        while trial.depth > 0 {
            trial.input(Input::Command(Command::Undo));
            trial.depth -= 1;
            trial.compare(seed);
        }
    }
}
