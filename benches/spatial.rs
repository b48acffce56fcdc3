//! The quadtree beside its rivals. `cargo bench --bench spatial -- 1000000` runs one size.

#[path = "support/handwriting.rs"]
mod handwriting;
#[path = "support/textbook.rs"]
mod textbook;

use std::hint::black_box;
use std::ops::ControlFlow;
use std::time::Instant;

use quadrille::spatial::{Point, Quadtree, Rect};
use rstar::primitives::{GeomWithData, Rectangle};
use rstar::{AABB, RTree};
use static_aabb2d_index::{StaticAABB2DIndex, StaticAABB2DIndexBuilder};
use textbook::{Textbook, touches};

#[global_allocator]
static HEAP: cap::Cap<std::alloc::System> = cap::Cap::new(std::alloc::System, usize::MAX);

/// The key is as large as a slotmap's, and is the item's position in the list.
type Item = (u64, Rect);

const AREA_PER_BOX: f32 = 1500.0;
const EDITS: usize = 1_000_000;
/// Each figure is the median of these, taken in turns so that all contestants meet the same noise.
const ROUNDS: usize = 5;

trait Index {
    /// The sum of the keys found, which all contestants must agree on.
    fn query(&mut self, area: &Rect) -> u64;
    fn replace(&mut self, old: Item, new: Item);
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Editable,
    /// Rebuilt, untimed, where the others are edited.
    Packed,
    /// Builds nothing, and gets fewer queries and edits, since each reads everything.
    Scan,
}

type Contestant = (&'static str, Kind, fn(&[Item]) -> Box<dyn Index>);

const CONTESTANTS: [Contestant; 5] = [
    ("quadrille", Kind::Editable, |items| Box::new(items.iter().copied().collect::<Quadtree<_>>())),
    ("rstar", Kind::Editable, |items| {
        Box::new(RTree::bulk_load(items.iter().copied().map(rstar_item).collect()))
    }),
    ("packed Hilbert R-tree", Kind::Packed, |items| {
        let mut builder = StaticAABB2DIndexBuilder::new(items.len());
        items.iter().for_each(|(_, rect)| _ = builder.add(rect.left, rect.top, rect.right, rect.bottom));
        Box::new((builder.build().expect("the count is right"), Vec::new()))
    }),
    ("textbook quadtree", Kind::Editable, |items| {
        let root =
            around(items.iter().flat_map(|(_, rect)| [[rect.left, rect.top], [rect.right, rect.bottom]]));
        Box::new(Textbook::new(root.with_outset((2000.0, 2000.0)), 16, items.iter().copied()))
    }),
    ("plain scan", Kind::Scan, |items| Box::new(items.to_vec())),
];

impl Index for Quadtree<u64> {
    fn query(&mut self, area: &Rect) -> u64 {
        let mut sum = 0;
        Quadtree::query(self, *area, |key| sum += key);
        sum
    }

    fn replace(&mut self, old: Item, new: Item) {
        assert!(self.remove(old.0, old.1));
        self.insert(new.0, new.1);
    }
}

type RstarItem = GeomWithData<Rectangle<[f32; 2]>, u64>;

fn rstar_item((key, rect): Item) -> RstarItem {
    GeomWithData::new(Rectangle::from_corners([rect.left, rect.top], [rect.right, rect.bottom]), key)
}

impl Index for RTree<RstarItem> {
    fn query(&mut self, area: &Rect) -> u64 {
        let mut sum = 0;
        let _ = self.locate_in_envelope_intersecting_int(
            AABB::from_corners([area.left, area.top], [area.right, area.bottom]),
            |item| {
                sum += item.data;
                ControlFlow::<()>::Continue(())
            },
        );
        sum
    }

    fn replace(&mut self, old: Item, new: Item) {
        assert!(self.remove(&rstar_item(old)).is_some());
        self.insert(rstar_item(new));
    }
}

/// With its reusable stack.
impl Index for (StaticAABB2DIndex<f32>, Vec<usize>) {
    fn query(&mut self, area: &Rect) -> u64 {
        let mut sum = 0;
        self.0.visit_query_with_stack(
            area.left,
            area.top,
            area.right,
            area.bottom,
            &mut |key: usize| sum += key as u64,
            &mut self.1,
        );
        sum
    }

    fn replace(&mut self, _: Item, _: Item) {
        unreachable!("a packed tree cannot be edited");
    }
}

impl Index for Textbook<u64> {
    fn query(&mut self, area: &Rect) -> u64 {
        let mut sum = 0;
        Textbook::query(self, area, &mut |key| sum += key);
        sum
    }

    fn replace(&mut self, old: Item, new: Item) {
        assert!(self.remove(old));
        self.insert(new);
    }
}

impl Index for Vec<Item> {
    fn query(&mut self, area: &Rect) -> u64 {
        self.iter().filter(|item| touches(&item.1, area)).map(|item| item.0).sum()
    }

    fn replace(&mut self, old: Item, new: Item) {
        *self.iter_mut().find(|item| item.0 == old.0).expect("the item is there") = new;
    }
}

fn around(points: impl Iterator<Item = [f32; 2]>) -> Rect {
    let nothing = Rect::new(f32::MAX, f32::MAX, f32::MIN, f32::MIN);
    points.fold(nothing, |all, [x, y]| {
        Rect::new(all.left.min(x), all.top.min(y), all.right.max(x), all.bottom.max(y))
    })
}

fn boxes(layout: &str, count: usize, random: &mut fastrand::Rng) -> Option<Vec<Item>> {
    let side = (count as f32 * AREA_PER_BOX).sqrt();
    let anywhere = |random: &mut fastrand::Rng| Point::new(random.f32() - 0.5, random.f32() - 0.5) * side;
    let clumps: Vec<_> =
        (0..count.div_ceil(5000)).map(|_| (anywhere(random), 300.0 + 1200.0 * random.f32())).collect();
    let made = |_| {
        let (centre, spread) = clumps[random.usize(..clumps.len())];
        let mut bell = || (random.f32() + random.f32() + random.f32() - 1.5) * spread;
        let corner = if layout == "clumped" { centre + Point::new(bell(), bell()) } else { anywhere(random) };
        Rect::from_xywh(corner.x, corner.y, 6.0 + 24.0 * random.f32(), 6.0 + 24.0 * random.f32())
    };
    Some(if layout == "handwriting" {
        (0..)
            .zip(
                handwriting::repeated(count)?
                    .map(|points| around(points.into_iter().map(|point| point.map(|value| value as f32)))),
            )
            .collect()
    } else {
        (0..).zip((0..count).map(made)).collect()
    })
}

/// Microseconds for each of `count` operations.
fn time<T>(count: usize, work: impl FnOnce() -> T) -> (f64, T) {
    let started = Instant::now();
    let result = black_box(work());
    (started.elapsed().as_secs_f64() * 1e6 / count as f64, result)
}

const COLUMNS: [&str; 8] = [
    "load, ms",
    "1920x1080, µs",
    "12x12, µs",
    "remove + insert, µs",
    "then 1920x1080, µs",
    "then 12x12, µs",
    "bytes an item",
    "then bytes",
];

struct Workload {
    items: Vec<Item>,
    /// Large and small, each centred on some item.
    queries: [Vec<Rect>; 2],
    /// Each moves a random item to beside another.
    edits: Vec<(Item, Item)>,
    edited: Vec<Item>,
}

impl Workload {
    fn new(items: Vec<Item>, random: &mut fastrand::Rng) -> Self {
        let mut some_box = || {
            items[random.usize(..items.len())]
                .1
                .with_offset((60.0 * random.f32() - 30.0, 60.0 * random.f32() - 30.0))
        };
        let mut queries = |count, reach: (f32, f32)| {
            (0..count)
                .map(|_| Rect::from_point_and_size(some_box().center(), (0.0, 0.0)).with_outset(reach))
                .collect()
        };
        let queries = [queries(2000, (960.0, 540.0)), queries(100_000, (6.0, 6.0))];
        let (places, mut edited): (Vec<_>, _) = ((0..EDITS).map(|_| some_box()).collect(), items.clone());
        let edit = |place| {
            let key = random.usize(..edited.len());
            (std::mem::replace(&mut edited[key], (key as u64, place)), edited[key])
        };
        Self { edits: places.into_iter().map(edit).collect(), items, queries, edited }
    }

    /// One round: the figures under [`COLUMNS`], and a checksum of the answers.
    fn run(&self, (_, kind, build): Contestant) -> ([f64; 8], [u64; 4]) {
        let share = |all: usize| if kind == Kind::Scan { 20 } else { all };
        let ask = |index: &mut dyn Index| {
            self.queries.each_ref().map(|areas| {
                let (took, _) = time(share(areas.len()), || {
                    areas[..share(areas.len())]
                        .iter()
                        .map(|area| index.query(area))
                        .fold(0, u64::wrapping_add)
                });
                (took, areas[..20].iter().map(|area| index.query(area)).sum())
            })
        };
        let empty = HEAP.allocated();
        let bytes = || (HEAP.allocated() - empty) as f64 / self.items.len() as f64;
        let (load, mut index) = time(1000, || build(&self.items));
        let (bytes_before, [large, small]) = (bytes(), ask(&mut *index));
        let edits = &self.edits[..share(EDITS)];
        let edit = if kind == Kind::Packed {
            f64::NAN
        } else {
            time(edits.len(), || edits.iter().for_each(|&(old, new)| index.replace(old, new))).0
        };
        if kind != Kind::Editable {
            index = build(&self.edited);
        }
        let [large_after, small_after] = ask(&mut *index);
        let load = if kind == Kind::Scan { f64::NAN } else { load };
        (
            [load, large.0, small.0, edit, large_after.0, small_after.0, bytes_before, bytes()],
            [large.1, small.1, large_after.1, small_after.1],
        )
    }
}

fn main() {
    let asked: Vec<usize> = std::env::args().filter_map(|word| word.parse().ok()).collect();
    for count in if asked.is_empty() { vec![10_000, 1_000_000, 10_000_000] } else { asked } {
        for layout in ["even", "clumped", "handwriting"] {
            let mut random = fastrand::Rng::with_seed(1);
            let Some(items) = boxes(layout, count, &mut random) else { continue };
            let workload = Workload::new(items, &mut random);
            let rounds: Vec<_> = (0..if count > 1_000_000 { 1 } else { ROUNDS })
                .map(|_| CONTESTANTS.map(|contestant| workload.run(contestant)))
                .collect();
            assert!(
                rounds.iter().flatten().all(|result| result.1 == rounds[0][0].1),
                "the contestants disagree"
            );
            let median = |contestant: usize, column: usize| {
                let mut figures: Vec<_> = rounds.iter().map(|round| round[contestant].0[column]).collect();
                figures.sort_by(f64::total_cmp);
                figures[figures.len() / 2]
            };
            println!(
                "\n| {count}, {layout} | {} |\n|{}",
                COLUMNS.join(" | "),
                "---|".repeat(COLUMNS.len() + 1)
            );
            for (contestant, (name, ..)) in CONTESTANTS.iter().enumerate() {
                println!(
                    "| {name} | {} |",
                    (0..COLUMNS.len())
                        .map(|column| three_digits(median(contestant, column)))
                        .collect::<Vec<_>>()
                        .join(" | ")
                );
            }
            let lead = |column| {
                (1..CONTESTANTS.len()).map(|rival| median(rival, column)).fold(f64::NAN, f64::min)
                    / median(0, column)
            };
            println!(
                "| **lead over the best rival** | {} | | |",
                (0..6).map(|column| format!("**{:.1}x**", lead(column))).collect::<Vec<_>>().join(" | ")
            );
        }
    }
}

fn three_digits(kind: f64) -> String {
    if kind.is_nan() {
        "-".into()
    } else {
        format!("{kind:.*}", (2.0 - kind.log10().floor()).max(0.0) as usize)
    }
}
