//! The quadtree against a plain scan, and its cost on awkward input, in counts.

use std::cell::Cell;
use std::cmp::Ordering;

use proptest::prelude::*;
use quadrille::spatial::{Point, Quadtree, Rect};

use crate::rig::seeded;

fn touches(a: Rect, b: Rect) -> bool {
    a.left <= b.right && b.left <= a.right && a.top <= b.bottom && b.top <= a.bottom
}

fn found(tree: &Quadtree<u32>, area: Rect) -> Vec<u32> {
    let mut keys = Vec::new();
    tree.query(area, |key| keys.push(key));
    keys.sort_unstable();
    keys
}

fn node_count<K: Copy + Ord>(tree: &Quadtree<K>) -> usize {
    let mut count = 0;
    tree.walk(|_| {
        count += 1;
        true
    });
    count
}

fn coordinate() -> impl Strategy<Value = f32> {
    prop_oneof![
        6 => -500.0f32..500.0,
        // Cells are powers of two, so these lie on dividing lines.
        3 => (-8i32..8, 0u32..7).prop_map(|(steps, power)| (steps << power) as f32),
        1 => -1e9f32..1e9,
        1 => prop::sample::select(vec![0.0, -0.0, 1e-30, -1e-9, 7e10, -3e20, f32::MAX, f32::MIN]),
    ]
}

fn rect() -> impl Strategy<Value = Rect> {
    let side = || prop_oneof![2 => Just(0.0f32), 6 => 0.0f32..30.0, 1 => 0.0f32..3000.0];
    prop_oneof![
        8 => (coordinate(), coordinate(), side(), side()).prop_map(|(x, y, width, height)| Rect::from_xywh(x, y, width, height)),
        1 => (coordinate(), coordinate(), coordinate(), coordinate()).prop_map(|(a, b, c, d)| Rect::new(a, b, c, d).sorted()),
        3 => Just(Rect::from_xywh(4.0, 4.0, 8.0, 8.0)),
    ]
}

#[derive(Clone, Debug)]
enum Step {
    Insert(Rect),
    Remove(prop::sample::Index),
    Move(prop::sample::Index, Rect),
}

fn step() -> impl Strategy<Value = Step> {
    prop_oneof![
        rect().prop_map(Step::Insert),
        any::<prop::sample::Index>().prop_map(Step::Remove),
        (any::<prop::sample::Index>(), rect()).prop_map(|(at, to)| Step::Move(at, to))
    ]
}

fn assert_agrees(tree: &Quadtree<u32>, plain: &[(u32, Rect)], areas: &[Rect]) {
    assert_eq!(tree.len(), plain.len());
    for &area in areas {
        let mut expected: Vec<_> =
            plain.iter().filter(|item| touches(item.1, area)).map(|item| item.0).collect();
        expected.sort_unstable();
        assert_eq!(found(tree, area), expected);

        let point = Point::new(area.left, area.top);
        let gap = |low: f32, high: f32, at: f32| f64::from(at.clamp(low, high)) - f64::from(at);
        let distance =
            |rect: Rect| gap(rect.left, rect.right, point.x).hypot(gap(rect.top, rect.bottom, point.y));
        let least = plain.iter().map(|item| distance(item.1)).reduce(f64::min);
        let nearest = tree.nearest(point);
        assert_eq!(nearest.is_some(), least.is_some());
        if let Some(((key, reported), least)) = nearest.zip(least) {
            let actual = distance(plain.iter().find(|item| item.0 == key).unwrap().1);
            assert!((actual - least).abs().max((reported - least).abs()) <= 1e-6 + 1e-12 * least);
        }
    }
    let (mut pairs, mut expected) = (Vec::new(), Vec::new());
    tree.pairs(|a, b| pairs.push((a.min(b), a.max(b))));
    for (index, a) in plain.iter().enumerate() {
        expected.extend(
            plain[..index].iter().filter(|b| touches(a.1, b.1)).map(|b| (a.0.min(b.0), a.0.max(b.0))),
        );
    }
    pairs.sort_unstable();
    expected.sort_unstable();
    assert!(pairs == expected, "{} pairs instead of {}", pairs.len(), expected.len());
}

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn agrees_with_a_plain_scan(first in prop::collection::vec(rect(), 0..900), steps in prop::collection::vec(step(), 0..900), areas in prop::collection::vec(rect(), 20)) {
        let mut plain: Vec<_> = (0..).zip(first).collect();
        let mut tree: Quadtree<_> = plain.iter().copied().collect();
        assert_agrees(&tree, &plain, &areas);
        for (new_key, step) in (10_000..).zip(steps) {
            let mut key = new_key;
            if let Step::Remove(at) | Step::Move(at, _) = step && !plain.is_empty() {
                let (old_key, bounds) = plain.swap_remove(at.index(plain.len()));
                prop_assert!(tree.remove(old_key, bounds));
                prop_assert!(!tree.remove(old_key, bounds));
                key = old_key;
            }
            if let Step::Insert(bounds) | Step::Move(_, bounds) = step {
                tree.insert(key, bounds);
                plain.push((key, bounds));
            }
        }
        assert_agrees(&tree, &plain, &areas);
        while let Some((key, bounds)) = plain.pop() {
            prop_assert!(tree.remove(key, bounds));
            if plain.len() == 20 {
                prop_assert_eq!(node_count(&tree), 1, "siblings merge again");
                assert_agrees(&tree, &plain, &areas);
            }
        }
        prop_assert_eq!((node_count(&tree), tree.bounds()), (1, None));
    }
}

#[test]
#[should_panic(expected = "finite")]
fn refuses_a_box_that_is_not_finite() {
    Quadtree::new().insert(0, Rect::from_wh(f32::NAN, 1.0));
}

#[test]
fn an_endless_query_finds_everything_and_a_nan_finds_nothing() {
    let tree = Quadtree::from_keys(0..101, |key| Rect::from_xywh(key as f32, 0.0, 1.0, 1.0));
    assert_eq!(
        found(&tree, Rect::new(f32::NEG_INFINITY, f32::NEG_INFINITY, f32::INFINITY, f32::INFINITY)).len(),
        101
    );
    assert_eq!(found(&tree, Rect::from_wh(f32::NAN, 1.0)), [0u32; 0]);
}

/// The nodes that a query enters and the items that it tests, less those that it returns, and the
/// greatest depth that it reaches, which is also the cost of an insertion or a removal there.
fn wasted_work(tree: &Quadtree<u32>, area: Rect) -> (usize, usize) {
    let (mut work, mut depth) = (0, 0);
    tree.walk(|node| {
        let enters = touches(node.bounds, area);
        if enters {
            (work, depth) = (work + 1 + node.items, depth.max(node.depth));
        }
        enters
    });
    (work - found(tree, area).len(), depth)
}

#[test]
fn awkward_boards_cost_little_beyond_what_a_query_returns() {
    const COUNT: u32 = 200_000;
    fn on_grid(key: u32, pitch: f32, side: f32) -> Rect {
        Rect::from_xywh((key % 450) as f32 * pitch, (key / 450) as f32 * pitch, side, side)
    }
    type Board = (&'static str, fn(u32) -> Rect);
    let boards: [Board; 8] = [
        ("on the dividing lines", |key| on_grid(key, 32.0, 2.0).with_offset((-1.0, -1.0))),
        ("one huge among tiny", |key| {
            if key == 0 { Rect::from_xywh(-1e8, -1e8, 2e8, 2e8) } else { on_grid(key, 5.0, 0.01) }
        }),
        ("negative and far", |key| {
            on_grid(key, 256.0, 100.0).with_offset((-1e9, if key % 2 == 0 { 1e9 } else { -1e9 }))
        }),
        ("arriving in a line", |key| Rect::from_xywh(key as f32 * 15.0, 0.0, 14.0, 20.0)),
        ("arriving on a diagonal", |key| Rect::from_xywh(key as f32 * -9.0, key as f32 * 9.0, 0.0, 0.0)),
        ("lines that span the board", |key| Rect::from_xywh(-1e6, key as f32 * 3.0, 2e6, 0.0)),
        ("a mesh of lines", |key| {
            if key % 2 == 0 {
                Rect::from_xywh(0.0, key as f32, 2e5, 0.0)
            } else {
                Rect::from_xywh(key as f32, 0.0, 0.0, 2e5)
            }
        }),
        ("one inside the other", |key| Rect::default().with_outset((key as f32, key as f32))),
    ];
    for (name, bounds_of) in boards {
        let mut grown = Quadtree::new();
        (0..COUNT).for_each(|key| grown.insert(key, bounds_of(key)));
        for mut tree in [grown, Quadtree::from_keys(0..COUNT, bounds_of)] {
            for key in (1..COUNT).step_by(39_997) {
                let corner = bounds_of(key);
                let (wasted, depth) = wasted_work(&tree, Rect::from_xywh(corner.left, corner.top, 1.0, 1.0));
                // Nodes that hold only hits are not waste in proportion to the tree, but to the answer.
                let allowed =
                    600 + found(&tree, Rect::from_xywh(corner.left, corner.top, 1.0, 1.0)).len() / 8;
                assert!(wasted <= allowed && depth <= 24, "{name}: {wasted} wasted, {depth} deep");
            }
            assert!((0..COUNT).all(|key| tree.remove(key, bounds_of(key))), "{name}");
            assert_eq!(node_count(&tree), 1, "{name}");
        }
    }
}

thread_local! {
    static COMPARISONS: Cell<u64> = const { Cell::new(0) };
}

#[derive(Clone, Copy, Eq)]
struct Counted(u32);

impl Ord for Counted {
    fn cmp(&self, other: &Self) -> Ordering {
        COMPARISONS.set(COMPARISONS.get() + 1);
        self.0.cmp(&other.0)
    }
}

impl PartialOrd for Counted {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Counted {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

#[test]
fn a_million_identical_boxes_come_and_go_in_few_comparisons_each() {
    const COUNT: u32 = 1_000_000;
    let (spot, beside) = (Rect::from_xywh(5.0, 5.0, 10.0, 10.0), Rect::from_xywh(15.5, 5.0, 1.0, 1.0));
    let mut tree = Quadtree::new();
    (0..COUNT).for_each(|key| tree.insert(Counted(key), spot));
    tree.insert(Counted(COUNT), beside);
    assert_eq!(node_count(&tree), 3);
    tree.walk(|node| {
        assert!(node.items <= 1 || node.bounds == spot, "a query beside the pile would enter it");
        true
    });
    let mut count = 0;
    tree.query(spot, |_| count += 1);
    assert_eq!(count, COUNT);

    let mut keys: Vec<_> = (0..COUNT).collect();
    fastrand::Rng::with_seed(1).shuffle(&mut keys);
    assert!(
        keys.into_iter().all(|key| tree.remove(Counted(key), spot)) && tree.remove(Counted(COUNT), beside)
    );
    assert!(COMPARISONS.get() < 150 * u64::from(COUNT), "{} comparisons", COMPARISONS.get());
    assert_eq!(node_count(&tree), 1);
}
