//! The editor while its work is held back, which a real thread cannot be made to do.

mod model;

use std::sync::Arc;

use crossbeam_channel::{Receiver, Sender};

use super::*;
use crate::board::BoardChange;
use crate::document::{
    Chunk, ChunkId, ChunkInfo, ChunkLod, ChunkSource, DocumentLayer, Sample, StrokeStyle, Strokes,
    Unreadable, keep_in_memory,
};
use crate::geometry::{Color, PixelSize};
use crate::store::Change;

fn editor_with(chunk: impl FnOnce(Strokes) -> Chunk, count: u32) -> Editor {
    let (mut ids, mut strokes) = (crate::document::IdAllocator::above(0), Strokes::default());
    for row in 0..count {
        let samples =
            [-100.0, 100.0].map(|x| Sample { position: (x, 20.0 * f64::from(row)).into(), pressure: 1.0 });
        strokes.push(ids.allocate(), StrokeStyle::pen(2.0, Color::INK), &samples).unwrap();
    }
    let mut camera = Camera::new(PixelSize::splat(400), 1.0);
    camera.look_at(WorldPoint::zero(), 1.0);
    let layer = DocumentLayer::new(vec![Item::of_chunk(chunk(strokes).into())]);
    Editor::new(Board::new(layer, Default::default()), camera)
}

fn large_board_being_rotated() -> Editor {
    let mut editor = editor_with(|strokes| Chunk::new(strokes, Default::default()), 600);
    for command in [SelectionCommand::All, SelectionCommand::Rotate(15.0)] {
        editor.handle(Input::Command(Command::Selection(command)));
    }
    assert!(editor.is_waiting());
    editor
}

fn drag(editor: &mut Editor, tool: Tool, [from, to]: [(f64, f64); 2]) {
    editor.handle(Input::Command(Command::Choose(tool)));
    editor.handle(Input::Press { at: from.into(), button: Button::Primary, pressure: None });
    editor.handle(Input::Move { at: to.into(), pressure: None });
    editor.handle(Input::Release(Button::Primary));
}

/// How many items have been handed over for saving.
fn saved(editor: &mut Editor) -> usize {
    let count = |change| {
        if let Change::Edited { removed, added, .. } = change { removed.len() + added.len() } else { 0 }
    };
    editor.board.take_changes().into_iter().filter_map(BoardChange::into_file_change).map(count).sum()
}

fn finish(editor: &mut Editor) {
    while editor.is_waiting() {
        for effect in editor.take_effects() {
            if let Effect::Work(work) = effect {
                editor.resume(work(&keep_in_memory));
            }
        }
    }
}

/// The count of items and the width of the old ink, after each undo.
fn undo_all(editor: &mut Editor) -> Vec<(u64, bool)> {
    std::iter::from_fn(|| {
        (editor.board.history().depth() > 0).then(|| editor.handle(Input::Command(Command::Undo)))?;
        Some((editor.board.layer().item_count(), editor.board.layer().bounds()?.width() > 1000.0))
    })
    .collect()
}

#[test]
fn new_work_is_shown_and_saved_during_a_large_edit_and_undone_before_it() {
    let mut editor = large_board_being_rotated();
    drag(&mut editor, Tool::Pen, [(10.0, 10.0), (50.0, 10.0)]);
    drag(&mut editor, Tool::Rectangle, [(10.0, 30.0), (50.0, 60.0)]);
    drag(&mut editor, Tool::Text, [(300.0, 90.0); 2]);
    editor.handle(Input::Type(Typed::Text("a".into())));
    assert_eq!((editor.is_waiting(), editor.board.layer().item_count(), saved(&mut editor)), (true, 603, 3));
    finish(&mut editor);
    editor.handle(Input::Type(Typed::Text("b".into())));
    editor.handle(Input::Command(Command::Cancel));
    assert_eq!(undo_all(&mut editor), [(602, true), (601, true), (600, true), (600, false)]);
}

#[test]
fn ink_behind_other_waiting_steps_is_shown_and_saved_but_not_taken_by_them() {
    let mut editor = large_board_being_rotated();
    for command in [SelectionCommand::Rotate(15.0), SelectionCommand::All, SelectionCommand::Delete] {
        editor.handle(Input::Command(Command::Selection(command)));
    }
    drag(&mut editor, Tool::Pen, [(10.0, 10.0), (50.0, 10.0)]);
    assert_eq!((editor.board.layer().item_count(), saved(&mut editor)), (601, 1));
    finish(&mut editor);
    assert_eq!((editor.board.layer().item_count(), editor.board.history().depth()), (1, 4));
}

#[test]
fn work_that_panics_changes_nothing_and_lets_the_rest_go_on() {
    let mut editor = large_board_being_rotated();
    editor.handle(Input::Command(Command::Selection(SelectionCommand::Delete)));
    editor.resume(WorkResult::Panicked);
    assert!(editor.effects.iter().any(|effect| matches!(effect, Effect::Refused(_))));
    assert_eq!(
        (editor.is_waiting(), editor.board.history().depth(), editor.board.layer().item_count()),
        (false, 1, 0)
    );
}

/// Says when it is asked for its strokes, and waits to be let go on.
struct SlowDisk(Arc<Strokes>, Sender<()>, Receiver<()>);

impl ChunkSource for SlowDisk {
    fn strokes(&self, _: &ChunkInfo) -> Result<Arc<Strokes>, Unreadable> {
        let _ = (self.1.send(()), self.2.recv());
        Ok(self.0.clone())
    }

    fn retain(&self, strokes: Strokes) -> Arc<Strokes> {
        strokes.into()
    }

    fn lods(&self, wanted: &[(ChunkId, u8)]) -> Vec<Option<Arc<ChunkLod>>> {
        vec![None; wanted.len()]
    }
}

#[test]
fn the_part_eraser_never_takes_a_whole_stroke_while_painters_use_its_chunk() {
    let ((asked, was_asked), (release, released)) =
        (crossbeam_channel::unbounded(), crossbeam_channel::unbounded());
    let stored = |strokes: Strokes| {
        let info = Chunk::new(strokes.iter().collect(), Default::default()).info;
        Chunk::stored(info, Arc::new(SlowDisk(strokes.into(), asked, released)))
    };
    let mut editor = editor_with(stored, 200);
    let chunk = editor.board.layer().snapshot()[0].strokes().unwrap().0.clone();
    let is_done = std::sync::atomic::AtomicBool::new(false);
    std::thread::scope(|threads| {
        threads.spawn(|| {
            while !is_done.load(std::sync::atomic::Ordering::Relaxed) {
                chunk.strokes().unwrap();
            }
        });
        was_asked.recv().unwrap();
        drag(&mut editor, Tool::PartEraser, [(200.0, 200.0); 2]);
        drop(release);
        for row in 1..200 {
            finish(&mut editor);
            drag(&mut editor, Tool::PartEraser, [(200.0, 200.0 + 20.0 * f64::from(row)); 2]);
        }
        finish(&mut editor);
        is_done.store(true, std::sync::atomic::Ordering::Relaxed);
    });
    assert_eq!(editor.board.layer().item_count(), 400);
}
