//! Finding the paths and pictures of an SVG that are transparent, or partly or wholly out of view.

use std::sync::Arc;

use euclid::default::Box2D;
use kurbo::{Affine, BezPath, Rect};
use rustc_hash::FxHashMap;
use usvg::{Group, Node, Paint, Pattern, Tree};

use crate::formats::visible::clip::{subpaths_within, touches};

pub(super) enum Cut {
    Everything,
    /// This is what is left of a path.
    Path(BezPath),
    /// These are the part of a picture that shows, in shares of it, and its size.
    Picture(Box2D<f64>, [f64; 2]),
}

/// Returns the id of each path and picture that does not show whole within `window`, and what goes.
pub(super) fn cuts(tree: &Tree, window: Rect) -> Vec<(String, Cut)> {
    let mut found = Found::default();
    add_cuts(tree.root(), Affine::IDENTITY, Some(window), "", &mut found);
    let (mut cuts, shown) = (found.cuts, found.patterns);
    for pattern in tree.patterns() {
        // One that only a mask or another pattern uses is taken to show whole.
        let window = shown.get(&Arc::as_ptr(pattern)).copied().unwrap_or(tile_of(pattern));
        let mut found = Found::default();
        add_cuts(pattern.root(), Affine::IDENTITY, Some(window), "", &mut found);
        cuts.extend(found.cuts);
    }
    cuts
}

#[derive(Default)]
struct Found {
    cuts: Vec<(String, Cut)>,
    /// Each box is around what shows of a pattern's tile. Design tools crop a photo by making a pattern of
    /// it.
    patterns: FxHashMap<*const Pattern, Rect>,
}

impl Found {
    fn add_patterns(&mut self, path: &usvg::Path, window: Rect) {
        for paint in
            path.fill().map(usvg::Fill::paint).into_iter().chain(path.stroke().map(usvg::Stroke::paint))
        {
            let Paint::Pattern(pattern) = paint else { continue };
            let placed = affine(pattern.transform().pre_translate(pattern.rect().x(), pattern.rect().y()));
            let painted = placed.inverse().transform_rect_bbox(
                path.stroke_bounding_box().map_or(window, |own| window.intersect(rect(own))),
            );
            let tile = tile_of(pattern);
            let corner = (painted.center().x / tile.x1).floor() * tile.x1;
            let in_tile =
                painted - kurbo::Vec2::new(corner, (painted.center().y / tile.y1).floor() * tile.y1);
            let is_within = tile.inflate(tile.x1 * 1e-3, tile.y1 * 1e-3).contains_rect(in_tile);
            let shown = if is_within { in_tile.intersect(tile) } else { tile };
            let all = self.patterns.entry(Arc::as_ptr(pattern)).or_insert(shown);
            *all = all.union(shown);
        }
    }
}

fn tile_of(pattern: &Pattern) -> Rect {
    Rect::new(0.0, 0.0, pattern.rect().width().into(), pattern.rect().height().into())
}

/// `outer` leads from the space of the group's parent to that of `window`, which is `None` if nothing shows.
fn add_cuts(group: &Group, outer: Affine, mut window: Option<Rect>, outer_id: &str, found: &mut Found) {
    // usvg moves the id of a picture to a group that it puts around it.
    let id = if group.id().is_empty() { outer_id } else { group.id() };
    let placed = outer * affine(group.transform());
    let clip = group.clip_path().and_then(|clip| {
        Some(affine(clip.transform()).transform_rect_bbox(rect(clip.root().bounding_box()?)))
    });
    let mask = group.mask().map(|mask| {
        let drawn = mask.root().layer_bounding_box().map_or(Rect::ZERO, |drawn| rect(drawn.to_rect()));
        rect(mask.rect().to_rect()).intersect(drawn)
    });
    for limit in clip.into_iter().chain(mask).map(|limit| placed.transform_rect_bbox(limit)) {
        window = window.filter(|&window| touches(window, limit)).map(|window| window.intersect(limit));
    }
    if group.opacity().get() <= 0.0 || placed.determinant() == 0.0 {
        window = None;
    }
    let own = window.map(|window| placed.inverse().transform_rect_bbox(window));
    for node in group.children() {
        let cut = match (node, own) {
            (Node::Group(inner), _) => {
                add_cuts(inner, placed, window, id, found);
                continue;
            }
            (Node::Text(text), _) => {
                add_cuts(text.flattened(), placed, window, id, found);
                continue;
            }
            (Node::Path(path), Some(own)) if path.is_visible() => {
                found.add_patterns(path, own);
                cut_path(path, own)
            }
            (Node::Image(picture), Some(own)) if picture.is_visible() => {
                let [width, height] = [picture.size().width(), picture.size().height()].map(f64::from);
                let all = Box2D::from_size((1.0, 1.0).into());
                let shown = Box2D::new((own.x0, own.y0).into(), (own.x1, own.y1).into());
                match shown.scale(1.0 / width, 1.0 / height).intersection(&all) {
                    Some(shown) if shown.inflate(1e-4, 1e-4).contains_box(&all) => None,
                    Some(shown) => Some(Cut::Picture(shown, [width, height])),
                    None => Some(Cut::Everything),
                }
            }
            _ => Some(Cut::Everything),
        };
        found.cuts.extend(cut.map(|cut| ((if node.id().is_empty() { id } else { node.id() }).into(), cut)));
    }
}

fn cut_path(path: &usvg::Path, window: Rect) -> Option<Cut> {
    let line = path.stroke().filter(|line| line.opacity().get() > 0.0);
    if line.is_none() && path.fill().is_none_or(|fill| fill.opacity().get() == 0.0) {
        return Some(Cut::Everything);
    }
    let reach =
        line.map_or(0.0, |line| f64::from(line.width().get() * line.miterlimit().get().max(2.0) / 2.0));
    if window.inflate(reach, reach).contains_rect(rect(path.data().bounds())) {
        return None;
    }
    let whole = crate::render::svg_curves(path.data());
    let keeps_subpaths = path.fill().is_some() || line.is_some_and(|line| line.dasharray().is_some());
    match subpaths_within(&whole, window.inflate(reach, reach), keeps_subpaths) {
        rest if rest.is_empty() => Some(Cut::Everything),
        rest => (rest != whole).then_some(Cut::Path(rest)),
    }
}

fn affine(usvg::Transform { sx, kx, ky, sy, tx, ty }: usvg::Transform) -> Affine {
    Affine::new([sx, ky, kx, sy, tx, ty].map(f64::from))
}

fn rect(rect: usvg::Rect) -> Rect {
    Rect::new(rect.left().into(), rect.top().into(), rect.right().into(), rect.bottom().into())
}
