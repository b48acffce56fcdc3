//! Random edits of every kind are undone, redone, saved and reopened exactly. The editor's own tests
//! compare edits with an independent model.

use std::hash::{DefaultHasher, Hash, Hasher};

use quadrille::document::{ObjectKind, Restyle};
use quadrille::editor::Command;
use quadrille::formats::Source;
use quadrille::geometry::WorldRect;
use quadrille::store::BoardFile;

use crate::rig::{Folder, Rig, in_fresh_tiles, look_the_same, plain_png, to_jsonl};

fn random_edit(rig: &mut Rig, random: &mut fastrand::Rng) {
    let path: Vec<_> = (0..random.usize(2..6))
        .map(|_| (f64::from(random.u32(..800)), f64::from(random.u32(..600))))
        .collect();
    match random.u8(..10) {
        0..3 => rig
            .keys(random.choice(["1", "3", "7", "R", "O", "L", "A", "A", "E", "Shift+E"]).unwrap())
            .stroke(&path),
        3 => {
            rig.keys(random.choice(["T", "N"]).unwrap()).stroke(&path[..1]).type_text("Some words").keys("V")
        }
        4..7 => rig.keys(random.choice(["V", "V", "Q"]).unwrap()).stroke(&path),
        7 => rig.command(Command::Restyle(Restyle::Width(1.0 + random.f32() * 6.0))).finish(),
        _ => rig.keys(
            random
                .choice(
                    "Delete Ctrl+D G Shift+G [ ] Ctrl+L < Ctrl+] Ctrl+Right Tab"
                        .split(' ')
                        .collect::<Vec<_>>(),
                )
                .unwrap(),
        ),
    };
}

/// Of all that is on the board, however its strokes are packed.
fn state(rig: &Rig) -> u64 {
    let mut sum = 0u64;
    for (chunk, range) in rig.layer().items().filter_map(|(_, item)| item.strokes()) {
        let (strokes, tags) = (chunk.strokes().unwrap(), chunk.info.tags);
        for stroke in range.map(|index| strokes.get(index)) {
            let (head, mut hasher) = (stroke.head, DefaultHasher::new());
            let numbers = [head.origin.x, head.origin.y, head.style.width.into()].map(f64::to_bits);
            (head.z_key.order, numbers, head.style.color.0, stroke.bytes, tags.group, tags.locked)
                .hash(&mut hasher);
            sum = sum.wrapping_add(hasher.finish());
        }
    }
    let mut hasher = DefaultHasher::new();
    for object in rig.objects() {
        let line = if let ObjectKind::Line(line) = &object.kind { Some(line) } else { None };
        format!("{:?}", (object.z_key, object.tags, object.place, object.style, &object.text, line))
            .hash(&mut hasher);
    }
    sum ^ hasher.finish()
}

#[test]
fn five_hundred_mixed_edits_undo_redo_save_and_reopen_exactly() {
    let (folder, mut random) = (Folder::new(), fastrand::Rng::with_seed(5));
    folder.write("photo.png", plain_png(80, 80, [0, 120, 0]));
    folder.board(&[Source::Demo { strokes: 1200 }, Source::File(folder.path("photo.png"))]).close().unwrap();
    let on_disk = || to_jsonl(&BoardFile::read(&folder.path("board.quad")).unwrap().load().unwrap());
    for _ in 0..2 {
        let mut rig = Rig::open(BoardFile::open(&folder.path("board.quad")).unwrap());
        let (first, mut states, mut at) = (rig.to_jsonl(), vec![state(&rig)], 0usize);
        for step in 0..300 {
            match random.u8(..12) {
                0 => (_, at) = (rig.keys("Ctrl+Z"), at.saturating_sub(1)),
                1 => (_, at) = (rig.keys("Ctrl+Y"), (at + 1).min(states.len() - 1)),
                _ => random_edit(&mut rig, &mut random),
            }
            // An edit is one step, or none if it found nothing to do.
            if rig.session.editor.board.history().depth() > at {
                at += 1;
                states.splice(at.., [state(&rig)]);
            }
            assert_eq!(
                (rig.session.editor.board.history().depth(), state(&rig)),
                (at, states[at]),
                "step {step}"
            );
        }
        states[at + 1..].iter().for_each(|&later| assert_eq!(state(rig.keys("Ctrl+Y")), later));
        let last = rig.keys("Esc").to_jsonl();
        assert!(states.len() > 100 && rig.session.flush() && on_disk() == last);
        assert!(look_the_same(
            rig.settle().pixels(),
            in_fresh_tiles(rig.layer(), &rig.view()).as_slice(),
            800
        ));
        let mut indexed = 0;
        rig.layer().query(WorldRect::zero().inflate(1e9, 1e9), |_, item| indexed += item.count());
        assert_eq!(indexed, rig.layer().item_count());

        states.iter().rev().skip(1).for_each(|&earlier| assert_eq!(state(rig.keys("Ctrl+Z")), earlier));
        assert!(rig.to_jsonl() == first && rig.session.flush() && on_disk() == first);
        states[1..].iter().for_each(|&later| assert_eq!(state(rig.keys("Ctrl+Y")), later));
        rig.session.close().unwrap();
        assert!(on_disk() == last);
    }
}
