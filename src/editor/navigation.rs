//! Moving the camera.

use super::{Input, Modifiers};
use crate::document::{DocumentLayer, Item};
use crate::geometry::{Camera, HEADROOM, ScreenPoint, ScreenVector, WorldPoint, WorldRect, world_rect};

const ZOOM_PER_NOTCH: f64 = 1.1;
/// A narrower page, such as a LaTeX slide, is first shown enlarged to this.
const USUAL_PAGE_WIDTH: f64 = 790.0;

pub(super) fn wheel(
    camera: &mut Camera,
    notches: ScreenVector,
    modifiers: Modifiers,
    pointer: Option<ScreenPoint>,
) {
    if modifiers.command {
        return zoom(camera, notches.y, pointer);
    }
    // macOS has already turned a shifted wheel sideways.
    let notches = if modifiers.shift && notches.x == 0.0 { notches.yx() } else { notches };
    camera.pan(notches * Input::NOTCH_PIXELS * camera.display_scale());
}

pub(super) fn zoom(camera: &mut Camera, notches: f64, pointer: Option<ScreenPoint>) {
    camera.zoom_by(ZOOM_PER_NOTCH.powf(notches), pointer);
}

pub(super) fn fit(camera: &mut Camera, layer: &DocumentLayer) {
    let Some(all) = layer.bounds() else { return camera.look_at(WorldPoint::zero(), 1.0) };
    camera.look_at(all.center(), camera.zoom_to_fit(all));
    // A board too large even for the least zoom may have nothing at its centre.
    let nearest =
        layer.index().nearest(all.center().to_f32().to_tuple().into()).and_then(|(key, _)| layer.get(key));
    if let Some(item) =
        nearest.map(|item| world_rect(item.bounds())).filter(|item| !camera.view().area(0.0).intersects(item))
    {
        camera.look_at(item.center(), camera.zoom());
    }
}

/// Shows the first page among `items`, or else all of them.
pub(super) fn show<'a>(camera: &mut Camera, items: impl Iterator<Item = &'a Item>) {
    let (mut first_page, mut all) = (None, None::<WorldRect>);
    for item in items {
        all = Some(world_rect(item.bounds()).union(&all.unwrap_or_default()));
        if let Item::Page { page, .. } = item {
            first_page = first_page.into_iter().chain([page]).min_by_key(|page| page.identity);
        }
    }
    if let Some(page) = first_page {
        // An upright page is read at its full width, and a slide or a poster is seen whole.
        let top = WorldRect::from_size(
            (page.rect.width(), page.rect.height().min(page.rect.width() * 0.75)).into(),
        );
        show_page(camera, page.rect, camera.zoom_to_fit(top).min((USUAL_PAGE_WIDTH / top.width()).max(1.0)));
    } else if let Some(all) = all {
        camera.look_at(all.center(), camera.zoom_to_fit(all).min(1.0));
    }
}

/// The place depends on the page alone, so stepping never drifts.
pub(super) fn step_page(camera: &mut Camera, layer: &DocumentLayer, step: isize) {
    let pages: Vec<_> = layer.pages().map(|(_, page)| page.rect).collect();
    let distance = |&index: &usize| {
        camera.centre().clamp(pages[index].min, pages[index].max).distance_to(camera.centre())
    };
    if let Some(current) = (0..pages.len()).min_by(|a, b| distance(a).total_cmp(&distance(b))) {
        show_page(camera, pages[current.saturating_add_signed(step).min(pages.len() - 1)], camera.zoom());
    }
}

fn show_page(camera: &mut Camera, page: WorldRect, zoom: f64) {
    let below_top =
        (f64::from(camera.view().size.height) / camera.display_scale() / 2.0 - HEADROOM).max(0.0) / zoom;
    camera.look_at(WorldPoint::new(page.center().x, page.center().y.min(page.min.y + below_top)), zoom);
}
