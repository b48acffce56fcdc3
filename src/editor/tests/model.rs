//! The editor against a model that shares no code with it. The model is a plain map of dots and pages on
//! a grid, and acts at once. The editor's background work is finished at random moments instead.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use fastrand::Rng;

use super::*;
use crate::document::{ItemId, Page, Paper, Ruling, Sheet, pack};
use crate::geometry::WorldRect;
use crate::store::Change;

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
type State = BTreeMap<Label, Cell>;

/// It keeps nothing in memory, so every edit of its strokes has to wait.
struct Disk(Arc<Strokes>);

impl ChunkSource for Disk {
    fn strokes(&self, _: &ChunkInfo) -> Result<Arc<Strokes>, Unreadable> {
        Ok(Arc::new(self.0.iter().collect()))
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
        let state: State = (0..).zip(PAGES.into_iter().chain(cells)).collect();
        let (mut ids, mut strokes, mut items) =
            (crate::document::IdAllocator::default(), Strokes::default(), Vec::new());
        for (&label, &cell) in &state {
            let (position, color) = (point(cell, 0.0).into(), Color::rgb(label));
            if label < 2 {
                let rect = WorldRect::new(position, position).inflate(PAGE_SIDE / 2.0, PAGE_SIDE / 2.0);
                let sheet = Sheet::Paper(Paper { color, ..Paper::white(Ruling::Plain) });
                items.push(Item::of_page(Page { z_key: ids.allocate(), sheet, rect, turns: 0 }));
            } else {
                strokes
                    .push(ids.allocate(), StrokeStyle::pen(2.0, color), &[Sample { position, pressure: 1.0 }])
                    .unwrap();
            }
        }
        items.extend(store(pack(strokes.iter(), Default::default())));
        let mut camera = Camera::new(PixelSize::splat(1440), 1.0);
        camera.look_at(WorldPoint::splat(720.0), 1.0);
        Self {
            editor: Editor::new(Board::new(DocumentLayer::new(items), Default::default()), camera),
            random: Rng::with_seed(seed),
            next_label: state.len() as Label,
            saved: state.clone().into_iter().collect(),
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
        let mut shift = |is_chosen: &dyn Fn(Label, Cell) -> bool| {
            state
                .iter_mut()
                .filter(|(label, cell)| is_chosen(**label, **cell))
                .for_each(|(_, cell)| cell.0 += step)
        };
        match self.random.u8(..10) {
            0 => {
                self.on_selection(SelectionCommand::All);
                self.on_selection(nudge);
                shift(&|_, _| true);
            }
            1 => {
                self.on_selection(SelectionCommand::Page);
                self.on_selection(nudge);
                let (page_x, page_y) = self.history[self.depth][&0];
                shift(&|_, (x, y)| (x - page_x).abs() <= MARGINS.0 && (y - page_y).abs() <= MARGINS.1);
            }
            // With nothing selected, a nudge would pan.
            choice @ 2..5
                if self.history[self.depth].iter().any(|(&label, &cell)| is_in_box(label, cell)) =>
            {
                self.input(Input::Command(Command::Cancel));
                self.drag(Tool::Select, point((left, top), -CELL / 2.0), point((right, bottom), CELL / 2.0));
                if choice == 2 && (right - left) * (bottom - top) < 60 {
                    self.on_selection(SelectionCommand::Delete);
                    state.retain(|&label, &mut cell| !is_in_box(label, cell));
                } else {
                    self.on_selection(nudge);
                    shift(&is_in_box);
                }
            }
            5 => {
                self.drag(Tool::Eraser, point((left, top), 0.0), point((right, top), 0.0));
                state.retain(|&label, &mut cell| !(is_in_box(label, cell) && cell.1 == top));
            }
            6 => {
                self.input(Input::Command(if step < 0 { Command::Undo } else { Command::Redo }));
                self.depth = self.depth.saturating_add_signed(step as isize).min(self.history.len() - 1);
                return;
            }
            _ => {
                self.editor.tool_settings.pen.color = Color::rgb(self.next_label);
                self.drag(Tool::Pen, point((left, top), 0.0), point((left, top), 0.0));
                state.insert(self.next_label, (left, top));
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
        let (expected, mut found) = (Vec::from_iter(self.history[self.depth].clone()), Vec::new());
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

        for change in self.editor.board.take_changes().into_iter().flat_map(BoardChange::into_file_changes) {
            let (Change::Added(item) | Change::Removed(item)) = &change else { continue };
            for (label, cell, _) in describe(item) {
                if let Change::Added(_) = change {
                    self.saved.insert((label, cell))
                } else {
                    self.saved.remove(&(label, cell))
                };
            }
        }
        assert!(self.saved.iter().eq(&expected), "seed {seed}: the file differs");
    }
}

#[test]
fn edits_mean_the_same_whenever_their_background_work_finishes() {
    for seed in 0..24 {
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
