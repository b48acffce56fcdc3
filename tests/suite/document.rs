//! Keys, edits and the packing of points.

use proptest::prelude::*;
use quadrille::document::{
    DocumentLayer, Edit, History, IdAllocator, Item, ItemKey, Sample, StepId, StrokeStyle, Strokes,
};
use quadrille::geometry::{Color, WorldPoint, WorldRect};

use crate::rig::{ink, samples_of, seeded};

fn dots(layer: &DocumentLayer, places: impl Iterator<Item = (f64, f64)>) -> Edit {
    Edit::insert(ink(layer, places.map(|at| (2.0, Color::INK, vec![at]))))
}

fn keys_at(layer: &DocumentLayer, at: (f64, f64)) -> Vec<ItemKey> {
    let mut keys = Vec::new();
    layer.query(WorldRect::new(at.into(), at.into()), |key, _| keys.push(key));
    keys
}

fn unpack_all(layer: &mut DocumentLayer) {
    let packed: Vec<_> =
        layer
            .items()
            .filter_map(|(key, item)| {
                if let Item::Packed(chunk) = item { Some((key, chunk.strokes().unwrap())) } else { None }
            })
            .collect();
    packed.iter().for_each(|(key, strokes)| _ = layer.unpack(*key, strokes));
}

#[test]
fn a_key_survives_erase_and_undo_and_a_stale_key_finds_nothing() {
    let (mut layer, mut history) = (DocumentLayer::default(), History::default());
    let mut step = |layer: &mut DocumentLayer, edit| {
        let _ = history.apply(layer, edit, StepId::next());
    };
    let edit = dots(&layer, [(10.0, 10.0)].into_iter());
    step(&mut layer, edit);
    let key = keys_at(&layer, (10.0, 10.0))[0];

    step(&mut layer, Edit::remove(vec![key]));
    let edit = dots(&layer, [(50.0, 50.0)].into_iter());
    step(&mut layer, edit);
    let undone_key = keys_at(&layer, (50.0, 50.0))[0];
    assert!(layer.get(key).is_none(), "the new item must not answer to the erased key");

    history.undo(&mut layer);
    history.undo(&mut layer);
    assert_eq!(keys_at(&layer, (10.0, 10.0)), [key]);

    // A new edit drops the redo steps, which frees the undone item's slot for others.
    for x in 0..10 {
        let edit = dots(&layer, [(f64::from(x), 99.0)].into_iter());
        let _ = history.apply(&mut layer, edit, StepId::next());
    }
    assert!(layer.get(undone_key).is_none());
    assert!(layer.apply(Edit::remove(vec![undone_key])).removed.is_empty());
    assert_eq!(layer.stroke_count(), 11);
}

#[test]
fn an_import_can_be_undone_and_redone_after_it_was_unpacked_and_erased_from() {
    let (mut layer, mut history) = (DocumentLayer::default(), History::default());
    let edit = dots(&layer, (0..3000).map(|index| (f64::from(index) * 10.0, 0.0)));
    let _ = history.apply(&mut layer, edit, StepId::next());
    let whole = samples_of(&layer);
    unpack_all(&mut layer);
    let erased = keys_at(&layer, (500.0, 0.0));
    let _ = history.apply(&mut layer, Edit::remove(erased.clone()), StepId::next());

    history.undo(&mut layer);
    assert_eq!(samples_of(&layer), whole);
    history.undo(&mut layer);
    assert_eq!((layer.stroke_count(), layer.index().len()), (0, 0));
    history.redo(&mut layer);
    assert_eq!(keys_at(&layer, (500.0, 0.0)), erased);
    history.redo(&mut layer);
    let mut indexed = 0;
    layer.query(layer.bounds().unwrap(), |_, item| indexed += item.count());
    assert_eq!((layer.stroke_count(), indexed), (2999, 2999));
}

#[test]
fn looking_at_everything_does_not_keep_everything_unpacked() {
    let mut layer = DocumentLayer::default();
    let edit = dots(
        &layer,
        (0..200_000).map(|index| (f64::from(index % 500) * 10.0, f64::from(index / 500) * 10.0)),
    );
    let _ = layer.apply(edit);
    unpack_all(&mut layer);
    let erased = layer.apply(Edit::remove(keys_at(&layer, (4990.0, 3990.0))));
    let kept = keys_at(&layer, (0.0, 0.0));

    layer.trim(WorldRect::zero().inflate(50.0, 50.0), |_| false);
    assert!(layer.index().len() < 101_000, "{} keys", layer.index().len());
    assert_eq!(keys_at(&layer, (0.0, 0.0)), kept);
    let _ = layer.apply(erased.inverse);
    assert_eq!((layer.stroke_count(), samples_of(&layer).len()), (200_000, 200_000));
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn points_keep_to_within_a_hundredth_of_the_width(
        corner in prop_oneof![Just(0.0), -9e8..9e8],
        power in -3.0f32..4.0,
        offsets in prop::collection::vec((-1e4..1e4, -1e4..1e4, 0.0..=1.0), 1..60),
    ) {
        let style = StrokeStyle::pen(10f32.powf(power), Color::INK);
        let samples: Vec<_> = offsets.iter().map(|&(x, y, pressure)| Sample { position: WorldPoint::new(corner + x, corner + y), pressure }).collect();
        let mut strokes = Strokes::default();
        strokes.push(IdAllocator::above(0).allocate(), style, &samples).unwrap();
        let stroke = strokes.get(0);
        prop_assert_eq!(stroke.samples().count(), samples.len());
        for ((kept, disc), given) in stroke.samples().zip(stroke.discs()).zip(&samples) {
            prop_assert!(kept.position.distance_to(given.position) <= 0.01 * f64::from(style.width));
            prop_assert!((kept.pressure - given.pressure).abs() <= 0.005);
            prop_assert!(stroke.head.bounds.contains_box(&disc.bounds()));
        }
    }
}
