//! Moving the camera: by wheel and key, to pages and bookmarks, and back and forward.

use super::effects::Missing;
use super::presenting::Presentation;
use super::{Editor, Input, Wheel};
use crate::document::{Bookmark, Item};
use crate::geometry::{
    Camera, HEADROOM, PixelSize, ScreenVector, WorldPoint, WorldRect, WorldVector, nearest, union_of,
    world_rect,
};

const ZOOM_PER_NOTCH: f64 = 1.1;
/// A narrower page, such as a LaTeX slide, is first shown enlarged to this.
const USUAL_PAGE_WIDTH: f64 = 790.0;
const LONGEST_TRAIL: usize = 200;

/// The places that jumps have left.
#[derive(Default)]
pub(super) struct Trail {
    back: Vec<(WorldPoint, f64)>,
    forward: Vec<(WorldPoint, f64)>,
}

impl Trail {
    pub fn leave(&mut self, camera: &Camera) {
        self.forward.clear();
        self.back.push((camera.centre(), camera.zoom()));
        self.back.dedup();
        self.back.drain(..self.back.len().saturating_sub(LONGEST_TRAIL));
    }

    pub fn step(&mut self, camera: &mut Camera, is_forward: bool) {
        let (from, to) = if is_forward {
            (&mut self.forward, &mut self.back)
        } else {
            (&mut self.back, &mut self.forward)
        };
        if let Some((centre, zoom)) = from.pop() {
            to.push((camera.centre(), camera.zoom()));
            camera.look_at(centre, zoom);
        }
    }
}

/// Where a window looks, while the editor works in another.
pub struct Viewpoint {
    pub camera: Camera,
    trail: Trail,
    presentation: Option<Presentation>,
}

impl Viewpoint {
    pub fn new(camera: Camera) -> Self {
        Self { camera, trail: Trail::default(), presentation: None }
    }
}

impl Editor {
    pub fn swap_viewpoint(&mut self, other: &mut Viewpoint) {
        std::mem::swap(&mut self.camera, &mut other.camera);
        std::mem::swap(&mut self.trail, &mut other.trail);
        std::mem::swap(&mut self.presentation, &mut other.presentation);
    }

    pub fn resize(&mut self, size: PixelSize, display_scale: f64) {
        self.camera.resize(size, display_scale);
        if self.presentation.is_some() {
            self.step_page(0);
        }
    }

    pub(super) fn wheel(&mut self, notches: ScreenVector) {
        if self.modifiers.command != (self.preferences.wheel == Wheel::Zoom && !self.modifiers.shift) {
            return self.zoom(notches.y, true);
        }
        // macOS has already turned a shifted wheel sideways.
        self.pan(if self.modifiers.shift && notches.x == 0.0 { notches.yx() } else { notches });
    }

    fn pan(&mut self, notches: ScreenVector) {
        self.camera.pan(notches * Input::NOTCH_PIXELS * self.camera.display_scale());
    }

    pub(super) fn nudge_view(&mut self, x: f64, y: f64) {
        if self.presentation.is_some() {
            return self.step_page((x + y).signum() as isize);
        }
        self.pan(-ScreenVector::new(x, y).with_max_length(4.0));
    }

    pub(super) fn zoom(&mut self, notches: f64, at_pointer: bool) {
        self.camera.zoom_by(ZOOM_PER_NOTCH.powf(notches), self.pointer.filter(|_| at_pointer));
    }

    pub(super) fn fit(&mut self, area: WorldRect) {
        self.trail.leave(&self.camera);
        self.camera.look_at(area.center(), self.camera.zoom_to_fit(area));
    }

    pub(super) fn fit_all(&mut self) {
        let Some(all) = self.layer.bounds() else { return self.camera.look_at(WorldPoint::zero(), 1.0) };
        self.fit(all);
        // A board too large even for the least zoom may have nothing at its centre.
        if let Some(nearest) = self.nearest_item().filter(|_| self.is_lost()) {
            self.camera.look_at(nearest.center(), self.camera.zoom());
        }
    }

    fn nearest_item(&self) -> Option<WorldRect> {
        let (key, _) = self.layer.index().nearest(self.camera.centre().to_f32().to_tuple().into())?;
        Some(world_rect(self.layer.get(key)?.bounds()))
    }

    /// Whether the board has items and none is in view.
    pub fn is_lost(&self) -> bool {
        let view = self.camera.view().area(0.0);
        let mut is_lost = self.nearest_item().is_some_and(|nearest| !nearest.intersects(&view));
        if is_lost {
            self.layer.query(view, |_, _| is_lost = false);
        }
        is_lost
    }

    pub(super) fn find_content(&mut self) {
        if let Some(nearest) = self.nearest_item() {
            let all = self.layer.bounds().map_or(1.0, |all| self.camera.zoom_to_fit(all));
            let zoom = self.camera.zoom().max(all.min(1.0)).min(self.camera.zoom_to_fit(nearest));
            self.jump_to(nearest.center(), zoom);
        }
    }

    /// The nearest centre from which `area` is clear of the bars, unless it already is.
    pub(super) fn centre_that_shows(&self, area: WorldRect) -> Option<WorldPoint> {
        let (view, room) = (self.camera.view().area(0.0), HEADROOM * self.pixel());
        let wanted = area.inflate(room, room);
        let by = (wanted.max - view.max).max(WorldVector::zero())
            + (wanted.min - view.min).min(WorldVector::zero());
        (!view.contains_box(&wanted)).then(|| self.camera.centre() + by)
    }

    /// To the nearest page after this one, or before it, that has anything on it or in its margins.
    pub(super) fn step_to_notes(&mut self, step: isize) -> Result<(), Missing> {
        let (finder, current) = (self.page_finder(), self.current_page().unwrap_or(0));
        let onward =
            std::iter::successors(current.checked_add_signed(step), |number| number.checked_add_signed(step));
        for number in onward.take_while(|&number| number < finder.pages.len()) {
            let page = &finder.pages[number];
            let notes = self.ink_of(&finder, std::slice::from_ref(page))?;
            let top = notes
                .iter()
                .filter_map(|&key| Some(self.layer.get(key)?.exact_bounds().min.y))
                .reduce(f64::min);
            if let Some(top) = top {
                // From a little above them, unless they are in the top third.
                let share = (top - page.rect.min.y) / page.rect.height();
                self.go_to_page(number, if share < 1.0 / 3.0 { 0.0 } else { share - 0.1 });
                return Ok(());
            }
        }
        self.refuse(format!("no {} page has notes", if step > 0 { "later" } else { "earlier" }));
        Ok(())
    }

    /// A move that Back undoes.
    pub fn jump_to(&mut self, centre: WorldPoint, zoom: f64) {
        self.trail.leave(&self.camera);
        self.camera.look_at(centre, zoom);
    }

    /// Whether Back and Forward lead anywhere.
    pub fn can_retrace(&self) -> (bool, bool) {
        (!self.trail.back.is_empty(), !self.trail.forward.is_empty())
    }

    /// Brings a search hit or a link's source to the middle, large enough to read.
    pub fn reveal(&mut self, area: WorldRect) {
        // A single letter is narrow, and only a line that runs downward is narrower still.
        let letters = area.height().min(4.0 * area.width()) * self.camera.zoom();
        let zoom =
            if letters < 8.0 { self.camera.zoom() * 16.0 / letters.max(1e-9) } else { self.camera.zoom() };
        let zoom = zoom.min(self.camera.zoom_to_fit(area));
        let width = self.camera.view().area(0.0).width() * self.camera.zoom() / zoom;
        let page = self.page_at(area.center()).map(|page| page.1.rect).filter(|page| page.width() <= width);
        self.jump_to(WorldPoint::new(page.unwrap_or(area).center().x, area.center().y), zoom);
    }

    pub(super) fn add_bookmark(&mut self) {
        let name = match self.page_at(self.camera.centre()).and(self.current_page()) {
            Some(number) => format!("Page {}", number + 1),
            None => format!("Bookmark {}", self.settings.bookmarks.len() + 1),
        };
        self.settings.bookmarks.push(Bookmark { name, area: self.camera.view().area(0.0) });
    }

    pub fn show_bookmark(&mut self, number: usize) {
        self.trail.leave(&self.camera);
        self.settings.bookmarks.get(number).inspect(|bookmark| self.camera.fill_with(bookmark.area));
    }

    /// Shows the first page among `items`, or else all of them.
    pub fn show(&mut self, items: &[Item]) {
        show(&mut self.camera, items.iter());
    }

    /// Shows the first page, or else all the ink.
    pub fn show_beginning(&mut self) {
        show(&mut self.camera, self.layer.items().map(|(_, item)| item));
    }

    /// The nearest to the centre of the view, from 0.
    pub fn current_page(&self) -> Option<usize> {
        nearest(self.layer.pages().map(|(_, page)| page.rect), self.camera.centre())
    }

    /// Shows a page, counted from 0, from `below_top` of the way down it.
    pub fn go_to_page(&mut self, number: usize, below_top: f64) {
        let Some(mut page) = self.layer.pages().nth(number).map(|(_, page)| page.rect) else { return };
        self.trail.leave(&self.camera);
        if let Some(presentation) = self.presentation.as_mut().filter(|presentation| presentation.are_pages) {
            presentation.current = number;
            return self.step_page(0);
        }
        let is_readable = page.width() * self.camera.zoom() > USUAL_PAGE_WIDTH / 3.0;
        let zoom = if is_readable { self.camera.zoom() } else { reading_zoom(&self.camera, page) };
        if self.camera.zoom_to_fit(page) < zoom && below_top > 0.0 {
            page = page.translate((0.0, page.height() * below_top.min(1.0)).into());
        }
        show_page(&mut self.camera, page, zoom);
    }

    /// The place depends on the page alone, so stepping never drifts. Without pages, it goes by screens.
    pub(super) fn step_page(&mut self, step: isize) {
        if let Some(Presentation { stops, current, .. }) =
            self.presentation.as_mut().filter(|presentation| !presentation.stops.is_empty())
        {
            *current = current.saturating_add_signed(step).min(stops.len() - 1);
            return self.camera.fill_with(stops[*current]);
        }
        let Some(current) = self.current_page() else {
            return self.camera.pan(ScreenVector::new(
                0.0,
                (-0.9 * f64::from(self.camera.view().size.height)).round() * step as f64,
            ));
        };
        if let Some((_, page)) = self.layer.pages().take(current.saturating_add_signed(step) + 1).last() {
            let zoom = self.camera.zoom();
            show_page(&mut self.camera, page.rect, zoom);
        }
    }
}

fn show<'a>(camera: &mut Camera, items: impl Iterator<Item = &'a Item>) {
    let items: Vec<_> = items.collect();
    if let Some(page) = items.iter().filter_map(|item| item.page()).min_by_key(|page| page.z_key) {
        show_page(camera, page.rect, reading_zoom(camera, page.rect));
    } else if let Some(all) = union_of(items.iter().map(|item| world_rect(item.bounds()))) {
        camera.look_at(all.center(), camera.zoom_to_fit(all).min(1.0));
    }
}

/// An upright page is read at its full width, and a slide or a poster is seen whole.
fn reading_zoom(camera: &Camera, page: WorldRect) -> f64 {
    let top = WorldRect::from_size((page.width(), page.height().min(page.width() * 0.75)).into());
    camera.zoom_to_fit(top).min((USUAL_PAGE_WIDTH / top.width()).max(1.0))
}

fn show_page(camera: &mut Camera, page: WorldRect, zoom: f64) {
    let below_top =
        (f64::from(camera.view().size.height) / camera.display_scale() / 2.0 - HEADROOM).max(0.0) / zoom;
    camera.look_at(WorldPoint::new(page.center().x, page.center().y.min(page.min.y + below_top)), zoom);
}
