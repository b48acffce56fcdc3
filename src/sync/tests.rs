//! Random histories of four copies of a board, through the real editor and real files. Every stroke has a
//! colour of its own and every typed word a number, by which the checks know them.
//!
//! `QUADRILLE_MERGE_SEEDS=0..10000` runs more of them.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use fastrand::Rng;

use super::Merge;
use crate::board::Board;
use crate::document::{Drawable, ItemId, LoadedItems, keep_in_memory};
use crate::editor::{
    Button, Command, Editor, Effect, Input, Key, PageCommand, SelectionCommand, Tool, Typed,
};
use crate::geometry::{Camera, Color, PixelSize, WorldPoint, WorldVector};
use crate::store::{BoardFile, Replica};

const LENGTH: f64 = 200.0;
const STEPS: usize = 40;
/// The text lies here, far from every page.
const NOTE: WorldPoint = WorldPoint::new(-5000.0, 0.0);

struct OpenCopy {
    file: BoardFile,
    editor: Editor,
    now: Instant,
}

/// A piece of ink has its page, its start from that page's corner, and its length.
type Piece = (Option<ItemId>, [i64; 2], i64);

/// What can be seen of a board.
#[derive(Debug, Default, PartialEq)]
struct Contents {
    /// Each stroke that was drawn has its pieces here.
    ink: BTreeMap<u32, Vec<Piece>>,
    pages: Vec<(ItemId, [i64; 2])>,
    text: Option<(String, [i64; 2])>,
}

fn contents(board: &Board) -> Contents {
    let (items, mut contents, mut ids) = (board.layer().snapshot(), Contents::default(), BTreeSet::new());
    let (loaded, rounded) =
        (LoadedItems::new(items.iter()).unwrap(), |at: WorldVector| at.round().to_i64().to_array());
    contents.pages =
        loaded.pages.iter().map(|page| (page.z_key.id, rounded(page.rect.min.to_vector()))).collect();
    for drawable in loaded.drawables(&board.settings.layers) {
        assert!(ids.insert(drawable.z_key().id), "an item is there twice");
        let parent = drawable
            .tags()
            .parent
            .map(|parent| board.layer().parent(parent.page).expect("a note has lost its page"));
        match drawable {
            Drawable::Stroke(stroke, _) => {
                let start = stroke.head.origin - parent.map_or(WorldPoint::zero(), |parent| parent.corner);
                let length = stroke.samples().last().unwrap().position.distance_to(stroke.head.origin);
                let piece = (parent.map(|parent| parent.page), rounded(start), length.round() as i64);
                contents
                    .ink
                    .entry(u32::from_be_bytes(stroke.head.style.color.0) >> 8)
                    .or_default()
                    .push(piece);
            }
            Drawable::Object(text) => {
                contents.text =
                    Some((text.text.clone().unwrap().content, rounded(text.place.bounds().min.to_vector())))
            }
        }
    }
    contents
}

impl OpenCopy {
    fn open(path: &Path) -> Self {
        let file = BoardFile::open(path).unwrap();
        let editor = Editor::new(Board::load(&file).unwrap(), Camera::new(PixelSize::splat(1000), 1.0));
        Self { file, editor, now: Instant::now() }
    }

    fn input(&mut self, input: Input) {
        self.now += Duration::from_millis(if matches!(input, Input::Press { .. }) { 1000 } else { 1 });
        self.editor.tick(self.now);
        self.editor.handle(input);
        while self.editor.is_waiting() {
            for effect in self.editor.take_effects() {
                if let Effect::Work(work) = effect {
                    self.editor.resume(work(&keep_in_memory));
                }
            }
        }
    }

    fn change_page(&mut self, command: PageCommand) {
        self.input(Input::Command(Command::Page(command)));
    }

    fn select(&mut self, command: SelectionCommand) {
        self.input(Input::Command(Command::Selection(command)));
    }

    fn drag(&mut self, tool: Tool, from: WorldPoint, by: (f64, f64)) {
        self.input(Input::Command(Command::Cancel));
        self.input(Input::Command(Command::Choose(tool)));
        self.editor.camera_mut().look_at(from, 1.0);
        self.input(Input::Press { at: (500.0, 500.0).into(), button: Button::Primary, pressure: None });
        self.input(Input::Move { at: (500.0 + by.0, 500.0 + by.1).into(), pressure: None });
        self.input(Input::Release(Button::Primary));
    }

    fn save(&mut self) -> Contents {
        self.input(Input::Command(Command::Cancel));
        self.editor.board.save_to(&self.file).unwrap();
        contents(&self.editor.board)
    }

    fn merge(&mut self, other: &Path) -> bool {
        let theirs = Replica::of(&BoardFile::read(other).unwrap()).unwrap();
        let merge = Merge::of(&Replica::of(&self.file).unwrap(), &theirs).unwrap();
        let has_changes = !merge.is_empty();
        merge.save(&self.file).unwrap();
        self.editor.start_merge();
        self.editor.end_merge(Some(Board::load(&self.file).unwrap()));
        has_changes
    }
}

/// What anyone has done, as far as the checks need to know.
#[derive(Default)]
struct Record {
    drawn: BTreeMap<u32, Vec<Piece>>,
    /// These strokes have been moved, cut, or brought back by undo.
    changed: BTreeSet<u32>,
    /// Some ink of these strokes has been taken away, and a whole piece of the next.
    shortened: BTreeSet<u32>,
    erased: BTreeSet<u32>,
    typed: BTreeSet<String>,
    deleted: BTreeSet<String>,
    retyped: BTreeSet<String>,
}

impl Record {
    fn note(&mut self, before: &Contents, after: &Contents) {
        let length = |contents: &Contents, label| {
            contents.ink.get(label).map_or(0, |pieces| pieces.iter().map(|piece| piece.2).sum())
        };
        for label in before
            .ink
            .keys()
            .chain(after.ink.keys())
            .filter(|label| before.ink.get(label) != after.ink.get(label))
        {
            match after.ink.get(label) {
                Some(pieces) if !self.drawn.contains_key(label) => {
                    _ = self.drawn.insert(*label, pieces.clone())
                }
                Some(_) => _ = self.changed.insert(*label),
                None => _ = self.erased.insert(*label),
            }
            // Two copies may each erase one of two pieces, which leaves nothing.
            let count = |contents: &Contents| contents.ink.get(label).map_or(0, Vec::len);
            if count(after) < count(before) && length(after, label) < length(before, label) {
                self.erased.insert(*label);
            }
            self.shortened.extend((length(after, label) < length(before, label)).then_some(*label));
        }
        let [old, new] = [before, after].map(|contents| BTreeSet::from_iter(words(contents)));
        self.deleted.extend(old.difference(&new).cloned());
        for word in new.difference(&old) {
            self.retyped.extend(self.typed.replace(word.clone()));
        }
    }

    fn check(&self, all: &Contents) {
        for (label, drawn) in &self.drawn {
            let pieces = all.ink.get(label);
            let length: i64 = pieces.into_iter().flatten().map(|piece| piece.2).sum();
            assert!(length <= LENGTH as i64 + 2, "stroke {label} has doubled");
            assert!(
                self.shortened.contains(label) || length >= LENGTH as i64 - 2,
                "stroke {label} has lost ink"
            );
            assert!(self.erased.contains(label) || pieces.is_some(), "stroke {label} is lost");
            if !self.changed.contains(label) {
                let expected = (!self.erased.contains(label)).then_some(drawn);
                assert_eq!(pieces, expected, "stroke {label} has returned, or has left its page");
            }
        }
        for word in self.typed.difference(&self.retyped) {
            let count = words(all).filter(|found| found == word).count();
            assert!(
                count == 1 || (count == 0 && self.deleted.contains(word)),
                "{word} is there {count} times in {:?}",
                all.text
            );
        }
    }
}

fn words(contents: &Contents) -> impl Iterator<Item = String> {
    contents.text.iter().flat_map(|(text, _)| text.split_whitespace()).map(String::from)
}

fn edit(copy: &mut OpenCopy, random: &mut Rng, label: u32) {
    let (layer, seen) = (copy.editor.board.layer(), contents(&copy.editor.board));
    let page = layer.page(random.usize(..layer.page_count().max(1))).map(|page| page.rect);
    let middle = |(page, [x, y], length): Piece| {
        let corner =
            page.and_then(|page| layer.parent(page)).map_or(WorldPoint::zero(), |parent| parent.corner);
        corner + WorldVector::new(x as f64 + length as f64 / 2.0, y as f64)
    };
    let on_ink = random.choice(Vec::from_iter(seen.ink.values().flatten().copied())).map(middle);
    let on_text = seen.text.as_ref().map(|(_, [x, y])| WorldPoint::new(*x as f64 + 8.0, *y as f64 + 10.0));
    match (random.u8(..20), on_ink, page, on_text) {
        (0..2, Some(at), ..) => copy.drag(Tool::Eraser, at, (0.0, 0.0)),
        (2..5, Some(at), ..) => copy.drag(Tool::PartEraser, at, (f64::from(random.u8(..9)), 0.0)),
        (5..7, Some(at), ..) => copy.drag(Tool::Select, at, (f64::from(random.i32(10..400)), 7.0)),
        (7..10, .., Some(at)) => {
            copy.drag(Tool::Text, at, (0.0, 0.0));
            copy.input(Input::Type(Typed::Key(
                if random.bool() { Key::Home } else { Key::End },
                Default::default(),
            )));
            copy.input(Input::Type(Typed::Text(format!("w{label}. "))));
        }
        (10, .., Some(at)) => {
            copy.drag(Tool::Select, at, (0.0, f64::from(random.u8(..2)) * 50.0));
            if random.u8(..3) == 0 {
                copy.select(SelectionCommand::Delete);
            }
        }
        (11..14, _, Some(page), _) => {
            copy.editor.camera_mut().look_at(page.center(), 1.0);
            let (delete, nudge) = (SelectionCommand::Delete, SelectionCommand::Nudge(20.0, 0.0));
            let commands = [
                [SelectionCommand::Page, delete],
                [SelectionCommand::Page, nudge],
                [SelectionCommand::Document, nudge],
            ][random.usize(..3)];
            match random.u8(..4) {
                0 => copy.change_page(PageCommand::Add { is_after: random.bool() }),
                1 => copy.change_page(PageCommand::Step(if random.bool() { 1 } else { -1 })),
                _ => commands.into_iter().for_each(|command| copy.select(command)),
            }
        }
        (14..17, ..) => {
            copy.input(Input::Command(if random.u8(..3) == 0 { Command::Redo } else { Command::Undo }))
        }
        _ => {
            let corner =
                page.filter(|_| random.bool()).map_or(WorldPoint::new(5000.0, 0.0), |page| page.min.round());
            copy.editor.tool_settings.pen.color = Color::rgb(label);
            copy.drag(Tool::Pen, corner + WorldVector::new(50.0, 20.0 * f64::from(label + 1)), (LENGTH, 0.0));
        }
    }
}

fn run(seed: u64) {
    let (folder, mut random, mut record) =
        (tempfile::tempdir().unwrap(), Rng::with_seed(seed), Record::default());
    let paths: [PathBuf; 5] = std::array::from_fn(|number| folder.path().join(format!("{number}.quad")));
    BoardFile::create(&paths[0]).unwrap().close().unwrap();
    let mut first = OpenCopy::open(&paths[0]);
    (0..3).for_each(|_| first.change_page(PageCommand::Add { is_after: true }));
    first.drag(Tool::Text, NOTE, (0.0, 0.0));
    first.input(Input::Type(Typed::Text("start ".into())));
    record.note(&Contents::default(), &first.save());
    let mut copies = vec![first];
    for step in 0..STEPS as u32 {
        if step == 6 {
            for path in &paths[1..4] {
                std::fs::copy(&paths[0], path).unwrap();
                copies.push(OpenCopy::open(path));
            }
        }
        let [own, other] = [(); 2].map(|()| random.usize(..copies.len()));
        let before = contents(&copies[own].editor.board);
        match random.u8(..10) {
            0 => {
                let OpenCopy { file, editor, .. } = copies.remove(own);
                drop(editor);
                file.close().unwrap();
                copies.insert(own, OpenCopy::open(&paths[own]));
                assert_eq!(contents(&copies[own].editor.board), before, "closing has changed the board");
            }
            1 if own != other => {
                std::fs::copy(&paths[other], &paths[4]).unwrap();
                let mut reverse = OpenCopy::open(&paths[4]);
                reverse.merge(&paths[own]);
                copies[own].merge(&paths[other]);
                assert_eq!(
                    contents(&copies[own].editor.board),
                    contents(&reverse.editor.board),
                    "the order matters"
                );
                assert!(!copies[own].merge(&paths[other]), "merging again has changed something");
            }
            _ => {
                edit(&mut copies[own], &mut random, step);
                record.note(&before, &copies[own].save());
            }
        }
    }
    // What survives its deletion gathers the edits that each copy still has, which may take a second round.
    let pairs = [(0, 1), (0, 2), (0, 3), (1, 0), (2, 0), (3, 0)];
    let comes_to_rest = (0..4)
        .any(|_| pairs.into_iter().filter(|&(own, other)| copies[own].merge(&paths[other])).count() == 0);
    assert!(comes_to_rest, "the copies go on changing each other");
    let all = contents(&copies[0].editor.board);
    copies
        .iter()
        .for_each(|copy| assert_eq!(contents(&copy.editor.board), all, "the copies differ at the end"));
    record.check(&all);
}

#[test]
fn four_copies_with_random_histories_end_the_same_with_nothing_doubled_or_lost() {
    let seeds = std::env::var("QUADRILLE_MERGE_SEEDS").unwrap_or("0..25".into());
    let (first, end) = seeds.split_once("..").unwrap();
    let failed = (first.parse().unwrap()..end.parse().unwrap())
        .filter(|&seed| std::panic::catch_unwind(|| run(seed)).is_err());
    assert_eq!(Vec::from_iter(failed), [0u64; 0], "these seeds fail");
}
