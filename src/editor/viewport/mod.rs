//! Where one window looks, and moving that: by wheel and key, to pages and bookmarks, and back again.

mod presentation;

use super::{Input, Modifiers, Wheel};
use crate::board::Board;
use crate::document::{Bookmark, Item};
use crate::geometry::{
    Camera, HEADROOM, PixelSize, ScreenPoint, ScreenVector, View, WorldPoint, WorldRect, WorldVector,
    union_of, world_rect,
};
pub use presentation::PRESENTER_PANEL;
use presentation::Presentation;

const ZOOM_PER_NOTCH: f64 = 1.1;
/// A narrower page, such as a LaTeX slide, is first shown enlarged to this.
const USUAL_PAGE_WIDTH: f64 = 790.0;
const LONGEST_HISTORY: usize = 200;

/// Back returns from a jump to any of these but the caret.
#[derive(Clone, Copy)]
pub enum Destination {
    /// The page with this number, from 0, is shown from this share of the way down it.
    Page(usize, f64),
    Bookmark(usize),
    Fit(WorldRect),
    /// A search hit or a link's source comes to the middle, large enough to read.
    Reveal(WorldRect),
    /// The view moves only as far as it must, for these two.
    IntoView(WorldRect),
    Caret(WorldRect),
}

pub struct Viewport {
    pub camera: Camera,
    /// These are the centres and zooms that jumps have left.
    back: Vec<(WorldPoint, f64)>,
    forward: Vec<(WorldPoint, f64)>,
    presentation: Option<Presentation>,
    /// It is set while an audience has a window of its own.
    pub has_audience: bool,
    pub is_blacked_out: bool,
    /// A sidebar covers this many logical pixels at the right.
    pub(super) sidebar_width: f64,
}

impl Viewport {
    pub fn new(camera: Camera) -> Self {
        Self {
            camera,
            back: Vec::new(),
            forward: Vec::new(),
            presentation: None,
            has_audience: false,
            is_blacked_out: false,
            sidebar_width: 0.0,
        }
    }

    pub fn resize(&mut self, board: &Board, size: PixelSize, display_scale: f64) {
        let page = self.presented_page();
        self.camera.resize(size, display_scale);
        match page {
            Some(page) => self.show_slide(board, page),
            None => self.step_slide(board, 0),
        };
    }

    pub(super) fn wheel(
        &mut self,
        notches: ScreenVector,
        modifiers: Modifiers,
        wheel: Wheel,
        at: Option<ScreenPoint>,
    ) {
        if modifiers.command != (wheel == Wheel::Zoom && !modifiers.shift) {
            return self.zoom(notches.y, at);
        }
        // macOS has already turned a shifted wheel sideways.
        self.pan(if modifiers.shift && notches.x == 0.0 { notches.yx() } else { notches });
    }

    fn pan(&mut self, notches: ScreenVector) {
        self.camera.pan(notches * Input::NOTCH_PIXELS * self.camera.display_scale());
    }

    pub(super) fn nudge(&mut self, board: &Board, x: f64, y: f64) {
        if self.is_presenting() {
            return self.step_page(board, (x + y).signum() as isize);
        }
        self.pan(-ScreenVector::new(x, y).with_max_length(4.0));
    }

    pub(super) fn zoom(&mut self, notches: f64, around: Option<ScreenPoint>) {
        self.camera.zoom_by(ZOOM_PER_NOTCH.powf(notches), around);
    }

    pub(super) fn clear_sidebar(&mut self, board: &Board) {
        let page = self.current_page(board).and_then(|number| board.layer().page(number));
        if let Some(page) = page.filter(|_| !self.is_presenting()) {
            self.uncover(page.rect);
        }
    }

    /// Moves `area` out from under the sidebar, as far as there is room at its left.
    fn uncover(&mut self, area: WorldRect) {
        let (view, pixel) = (self.camera.view().area(0.0), self.camera.pixel());
        let (covered, room) = (
            area.max.x - view.max.x + self.sidebar_width * pixel,
            area.min.x - view.min.x - HEADROOM * pixel,
        );
        let by = covered.min(room).clamp(0.0, self.sidebar_width * pixel);
        self.camera.pan(ScreenVector::new((-by * self.camera.view().scale).round(), 0.0));
    }

    pub(super) fn go_to(&mut self, board: &Board, destination: Destination) {
        let (mut camera, zoom) = (self.camera, self.camera.zoom());
        match destination {
            Destination::Page(number, _) if self.presents_pages() => {
                self.remember_place();
                self.show_slide(board, number);
                return;
            }
            Destination::Page(number, down) => {
                let Some(mut page) = board.layer().page(number).map(|page| page.rect) else { return };
                let is_readable = page.width() * zoom > USUAL_PAGE_WIDTH / 3.0;
                let zoom = if is_readable { zoom } else { reading_zoom(&camera, page) };
                if camera.zoom_to_fit(page) < zoom && down > 0.0 {
                    page = page.translate((0.0, page.height() * down.min(1.0)).into());
                }
                show_page(&mut camera, page, zoom);
            }
            Destination::Bookmark(number) => {
                let Some(bookmark) = board.settings.bookmarks.get(number) else { return };
                camera.fill_with(bookmark.area_among(board.layer().page_finder()));
            }
            Destination::Fit(area) => camera.look_at(area.center(), camera.zoom_to_fit(area)),
            Destination::Reveal(area) => {
                // A single letter is narrow, and only a line that runs downward is narrower still.
                let letters = area.height().min(4.0 * area.width()) * zoom;
                let readable = if letters < 8.0 { zoom * 16.0 / letters.max(1e-9) } else { zoom };
                let new_zoom = readable.min(camera.zoom_to_fit(area));
                let width = camera.view().area(0.0).width() * zoom / new_zoom;
                let page = board.page_at(area.center()).map(|(_, page)| page.rect);
                let page = page.filter(|page| page.width() <= width);
                camera.look_at(WorldPoint::new(page.unwrap_or(area).center().x, area.center().y), new_zoom);
            }
            Destination::IntoView(area) | Destination::Caret(area) => {
                let (view, room) = (camera.view().area(0.0), HEADROOM * camera.pixel());
                let wanted = area.inflate(room, room);
                if view.contains_box(&wanted) {
                    return;
                }
                let by = (wanted.max - view.max).max(WorldVector::zero())
                    + (wanted.min - view.min).min(WorldVector::zero());
                camera.look_at(camera.centre() + by, zoom);
            }
        }
        if !matches!(destination, Destination::Caret(_)) {
            self.remember_place();
        }
        self.camera = camera;
        if matches!(destination, Destination::Page(..) | Destination::Reveal(_)) {
            self.clear_sidebar(board);
        }
        if let (Destination::Reveal(area), false) = (destination, self.is_presenting()) {
            self.uncover(area);
        }
    }

    /// Returns what it would show at each of the `destinations`, and on the next page.
    pub fn expected_views(&self, board: &Board, destinations: &[Destination]) -> Vec<View> {
        let after = |step: &dyn Fn(&mut Self)| {
            let mut copy = Self {
                back: Vec::new(),
                forward: Vec::new(),
                presentation: self.presentation.clone(),
                ..*self
            };
            step(&mut copy);
            copy.camera.view()
        };
        let jumps = destinations.iter().map(|&destination| after(&|copy| copy.go_to(board, destination)));
        let next_page = (board.layer().page_count() > 0).then(|| after(&|copy| copy.step_page(board, 1)));
        jumps.chain(next_page).collect()
    }

    pub fn next_page_area(&self, board: &Board) -> Option<WorldRect> {
        Some(board.layer().page(self.presented_page()? + 1)?.rect)
    }

    fn remember_place(&mut self) {
        self.forward.clear();
        self.back.push((self.camera.centre(), self.camera.zoom()));
        self.back.dedup();
        self.back.drain(..self.back.len().saturating_sub(LONGEST_HISTORY));
    }

    pub(super) fn retrace(&mut self, is_forward: bool) {
        let (back, forward) = (&mut self.back, &mut self.forward);
        let (from, to) = if is_forward { (forward, back) } else { (back, forward) };
        if let Some((centre, zoom)) = from.pop() {
            to.push((self.camera.centre(), self.camera.zoom()));
            self.camera.look_at(centre, zoom);
        }
    }

    /// Returns whether Back and Forward lead anywhere.
    pub fn can_retrace(&self) -> (bool, bool) {
        (!self.back.is_empty(), !self.forward.is_empty())
    }

    pub(super) fn fit_all(&mut self, board: &Board) {
        let Some(all) = board.layer().bounds() else { return self.camera.look_at(WorldPoint::zero(), 1.0) };
        self.go_to(board, Destination::Fit(all));
        // A board too large even for the least zoom may have nothing at its centre.
        if self.is_lost(board)
            && let Some(nearest) = self.nearest_item(board)
        {
            self.camera.look_at(nearest.center(), self.camera.zoom());
        }
    }

    fn nearest_item(&self, board: &Board) -> Option<WorldRect> {
        let (key, _) = board.layer().index().nearest(self.camera.centre().to_f32().to_tuple().into())?;
        Some(world_rect(board.layer().get(key)?.bounds()))
    }

    /// Returns whether the board has items and none is in view.
    pub fn is_lost(&self, board: &Board) -> bool {
        let view = self.camera.view().area(0.0);
        let mut is_lost = self.nearest_item(board).is_some_and(|nearest| !nearest.intersects(&view));
        if is_lost {
            board.layer().query(view, |_, _| is_lost = false);
        }
        is_lost
    }

    pub(super) fn find_content(&mut self, board: &Board) {
        if let Some(nearest) = self.nearest_item(board) {
            let all = board.layer().bounds().map_or(1.0, |all| self.camera.zoom_to_fit(all));
            let zoom = self.camera.zoom().max(all.min(1.0)).min(self.camera.zoom_to_fit(nearest));
            self.remember_place();
            self.camera.look_at(nearest.center(), zoom);
        }
    }

    pub(super) fn bookmark(&self, board: &Board) -> Bookmark {
        let name = match board.page_at(self.camera.centre()).and(self.current_page(board)) {
            Some(number) => format!("Page {}", number + 1),
            None => format!("Bookmark {}", board.settings.bookmarks.len() + 1),
        };
        Bookmark::new(name, self.camera.view().area(0.0), board.layer().page_finder())
    }

    pub(super) fn jump_to_items(&mut self, items: &[Item]) {
        self.remember_place();
        self.show_items(items.iter());
    }

    /// Shows the first page among `items`, or else all of them.
    pub fn show_items<'a>(&mut self, items: impl Iterator<Item = &'a Item>) {
        let (items, camera) = (Vec::from_iter(items), &mut self.camera);
        if let Some(page) = items.iter().filter_map(|item| item.page()).min_by_key(|page| page.order()) {
            show_page(camera, page.rect, reading_zoom(camera, page.rect));
        } else if let Some(all) = union_of(items.iter().map(|item| world_rect(item.bounds()))) {
            camera.look_at(all.center(), camera.zoom_to_fit(all).min(1.0));
        }
    }

    /// Returns the page nearest to the centre of the view, from 0.
    pub fn current_page(&self, board: &Board) -> Option<usize> {
        let presented = self.presented_page().filter(|&page| page < board.layer().page_count());
        presented.or_else(|| board.layer().page_finder().nearest(self.camera.centre()))
    }

    /// The place depends on the page alone, so stepping never drifts. Without pages, it goes by screens.
    pub(super) fn step_page(&mut self, board: &Board, step: isize) {
        let (layer, zoom) = (board.layer(), self.camera.zoom());
        if self.step_slide(board, step) {
            return;
        }
        if let Some(current) = self.current_page(board)
            && let Some(page) = layer.page(current.saturating_add_signed(step).min(layer.page_count() - 1))
        {
            show_page(&mut self.camera, page.rect, zoom);
            self.clear_sidebar(board);
        } else {
            let screen = (0.9 * f64::from(self.camera.view().size.height)).round();
            self.camera.pan(ScreenVector::new(0.0, -screen * step as f64));
        }
    }
}

/// Finds the nearest page after `current`, or before it, that has anything on it or in its margins.
pub(super) fn page_with_notes(board: &Board, current: usize, step: isize) -> Option<Destination> {
    for number in std::iter::successors(Some(current), |number| number.checked_add_signed(step)).skip(1) {
        let Some(page) = board.layer().page(number).cloned() else { break };
        let notes = Vec::from_iter(board.layer().notes_of(page.z_key.id));
        if let Some(top) = board.items(&notes).map(|(_, item)| item.exact_bounds().min.y).reduce(f64::min) {
            // The view starts a little above them, unless they are in the top third.
            let share = (top - page.rect.min.y) / page.rect.height();
            return Some(Destination::Page(number, if share < 1.0 / 3.0 { 0.0 } else { share - 0.1 }));
        }
    }
    None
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
