//! Cutting curves and pixels down to what lies in view.

use euclid::default::Size2D;
use kurbo::{BezPath, PathEl, Rect};
use skia_safe::{Paint, PaintStyle};

use crate::geometry::PixelSize;
use crate::render::Pixmap;

/// Returns whether two boxes touch. Either may be as thin as a line.
pub(super) fn touches(a: Rect, b: Rect) -> bool {
    a.x0 <= b.x1 && b.x0 <= a.x1 && a.y0 <= b.y1 && b.y0 <= a.y1
}

/// Returns the subpaths that reach into `area`, where the path looks the same without the others. Of an
/// open one that is not filled, it keeps only the segments that do.
pub(in crate::formats) fn subpaths_within(path: &BezPath, area: Rect, is_filled: bool) -> BezPath {
    let mut kept = BezPath::new();
    for elements in path.elements().chunk_by(|_, next| !matches!(next, PathEl::MoveTo(_))) {
        let subpath = BezPath::from_vec(elements.into());
        let bounds = subpath.control_box();
        if !touches(bounds, area) {
            continue;
        }
        if is_filled
            || area.contains_rect(bounds)
            || elements.len() == 1
            || elements.contains(&PathEl::ClosePath)
        {
            kept.extend(subpath);
            continue;
        }
        let is_shown = |segment: &kurbo::PathSeg| touches(kurbo::Shape::bounding_box(segment), area);
        kept.extend(BezPath::from_path_segments(subpath.segments().filter(is_shown)));
    }
    kept
}

/// Clears the pixels that lie more than one pixel outside any of `outlines`, which are in pixels too.
pub(super) fn clear_outside(
    pixels: &mut [[u8; 4]],
    size: Size2D<u32>,
    outlines: impl Iterator<Item = skia_safe::Path>,
) {
    let whole = skia_safe::Rect::from_wh(size.width as f32, size.height as f32);
    for outline in outlines {
        if !outline.is_inverse_fill_type()
            && outline.conservatively_contains_rect(whole.with_inset((1.0, 1.0)))
        {
            continue;
        }
        let mut mask = Pixmap::filled(PixelSize::from_untyped(size), 0);
        mask.draw(|canvas| {
            canvas.draw_path(&outline, &Paint::default());
            canvas.draw_path(&outline, Paint::default().set_style(PaintStyle::Stroke).set_stroke_width(2.0));
        });
        for (pixel, _) in pixels.iter_mut().zip(mask.pixels()).filter(|(_, inside)| **inside == 0) {
            *pixel = [0; 4];
        }
    }
}

#[cfg(test)]
mod tests {
    use euclid::default::Box2D;

    use super::*;
    use crate::geometry::pixels_touched;

    #[test]
    fn a_line_keeps_only_its_segments_in_view_and_a_fill_keeps_whole_subpaths() {
        let path = BezPath::from_svg("M0 0L5 0L20 0L30 0M50 50L60 60").unwrap();
        let area = Rect::new(-1.0, -1.0, 10.0, 10.0);
        assert_eq!(subpaths_within(&path, area, false).to_svg(), "M0,0 L5,0 L20,0");
        assert_eq!(subpaths_within(&path, area, true).to_svg(), "M0,0 L5,0 L20,0 L30,0");
    }

    #[test]
    fn a_crop_on_a_pixel_edge_takes_no_more() {
        let shown = Box2D::new((9.9999, 0.5).into(), (200.0001, 900.0).into());
        assert_eq!(
            pixels_touched(shown, (800, 600).into()),
            Some(Box2D::new((10, 0).into(), (200, 600).into()))
        );
    }
}
