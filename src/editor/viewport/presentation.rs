//! Presenting: one page, frame or bookmark at a time, and what an audience sees of it.

use std::time::Instant;

use super::Viewport;
use crate::board::Board;
use crate::document::PageFinder;
use crate::editor::Tool;
use crate::geometry::{Camera, HEADROOM, WORLD_LIMIT, WorldRect, union_of};
use crate::render::OverlayShape;

/// If the audience has a window of its own, the presenter's keeps this many logical pixels at its right for
/// the next slide and the notes.
pub const PRESENTER_PANEL: f64 = 340.0;

#[derive(Clone, Copy, PartialEq)]
enum Slides {
    Pages,
    Frames,
    Bookmarks,
}

/// A frame that is hidden or private is no slide.
fn frames(board: &Board) -> impl Iterator<Item = WorldRect> {
    let (layers, frames) = (board.settings.layers.public(), &board.layer().page_finder().frames);
    frames.iter().filter(move |frame| !layers.is_hidden(frame.tags.layer)).map(|frame| frame.place.bounds())
}

#[derive(Clone)]
pub(super) struct Presentation {
    slides: Slides,
    current: usize,
    /// The camera was like this when it came to rest on the current slide.
    at_rest: Camera,
    started: Instant,
    tool_before: Tool,
    zoom_before: f64,
}

impl Presentation {
    fn count(&self, board: &Board) -> usize {
        match self.slides {
            Slides::Pages => board.layer().page_count(),
            Slides::Frames => frames(board).count(),
            Slides::Bookmarks => board.settings.bookmarks.len(),
        }
    }

    fn area(&self, board: &Board, number: usize) -> Option<WorldRect> {
        match self.slides {
            Slides::Pages => board.layer().page(number).map(|page| page.rect),
            Slides::Frames => frames(board).nth(number),
            Slides::Bookmarks => board
                .settings
                .bookmarks
                .get(number)
                .map(|bookmark| bookmark.area_among(board.layer().page_finder())),
        }
    }
}

impl Viewport {
    pub fn is_presenting(&self) -> bool {
        self.presentation.is_some()
    }

    /// Returns whether an audience sees this very window.
    pub fn is_public(&self) -> bool {
        self.is_presenting() && !self.has_audience
    }

    /// Returns the frame that is being presented.
    pub fn presented_frame(&self, board: &Board) -> Option<WorldRect> {
        self.presentation
            .as_ref()
            .filter(|presentation| presentation.slides == Slides::Frames)
            .and(self.slide(board))
    }

    pub fn presenting_since(&self) -> Option<Instant> {
        self.presentation.as_ref().map(|presentation| presentation.started)
    }

    pub(in crate::editor) fn restart_timer(&mut self, now: Instant) {
        self.presentation.iter_mut().for_each(|presentation| presentation.started = now);
    }

    /// Returns the page that is being presented, while the view rests on it.
    pub(super) fn presented_page(&self) -> Option<usize> {
        let presentation = self.presentation.as_ref()?;
        (presentation.slides == Slides::Pages && presentation.at_rest == self.camera)
            .then_some(presentation.current)
    }

    pub(super) fn presents_pages(&self) -> bool {
        self.presentation.as_ref().is_some_and(|presentation| presentation.slides == Slides::Pages)
    }

    fn slide_number(&self, board: &Board) -> Option<usize> {
        let presentation = self.presentation.as_ref()?;
        if presentation.slides == Slides::Pages {
            self.current_page(board)
        } else {
            Some(presentation.current)
        }
    }

    /// Returns whether there are slides to step through.
    pub(super) fn step_slide(&mut self, board: &Board, step: isize) -> bool {
        self.slide_number(board)
            .is_some_and(|current| self.show_slide(board, current.saturating_add_signed(step)))
    }

    pub(super) fn show_slide(&mut self, board: &Board, number: usize) -> bool {
        let Some(presentation) = &mut self.presentation else { return false };
        presentation.current = number.min(presentation.count(board).saturating_sub(1));
        let Some(slide) = presentation.area(board, presentation.current) else { return false };
        self.camera.fill_with(slide);
        if self.has_audience {
            // The presenter also sees what is written in the margins.
            let page =
                board.layer().page(presentation.current).filter(|_| presentation.slides == Slides::Pages);
            let notes = Vec::from_iter(page.iter().flat_map(|page| board.layer().notes_of(page.z_key.id)));
            let all = union_of(board.items(&notes).map(|(_, item)| item.exact_bounds()).chain([slide]))
                .unwrap_or(slide);
            let window = self.camera.view().size.to_f64() / self.camera.display_scale();
            let room =
                (window - euclid::size2(PRESENTER_PANEL + HEADROOM / 2.0, 2.0 * HEADROOM)).max(window / 3.0);
            let zoom = (room.width / all.width()).min(room.height / all.height());
            self.camera.look_at(all.center() + euclid::vec2(PRESENTER_PANEL / 2.0 / zoom, 0.0), zoom);
        }
        presentation.at_rest = self.camera;
        true
    }

    pub fn next_slide(&self, board: &Board) -> Option<WorldRect> {
        self.presentation.as_ref()?.area(board, self.slide_number(board)? + 1)
    }

    /// The presenter's view changes when the audience gets a window of its own, or loses it.
    pub fn set_audience(&mut self, board: &Board, has_audience: bool) {
        if std::mem::replace(&mut self.has_audience, has_audience) != has_audience {
            self.is_blacked_out = false;
            self.step_slide(board, 0);
        }
    }

    /// It steps through the frames if one is in view and no page is at the centre, or if there are no pages. It
    /// steps through the bookmarks if there is nothing else, or the view is at one away from the pages.
    /// Returns the tool to go on with.
    pub(in crate::editor) fn toggle_presentation(&mut self, board: &Board, tool: Tool, now: Instant) -> Tool {
        let (centre, layer) = (self.camera.centre(), board.layer());
        let slide = self.presented_page().and_then(|number| layer.page(number));
        self.is_blacked_out = false;
        if let Some(Presentation { tool_before, zoom_before, .. }) = self.presentation.take() {
            self.camera.look_at(slide.map_or(centre, |page| page.rect.center()), zoom_before);
            return tool_before;
        }
        let areas = board.settings.bookmarks.iter().map(|bookmark| bookmark.area_among(layer.page_finder()));
        let distances = areas.map(|area| area.center().distance_to(centre)).enumerate();
        let (bookmark, distance) =
            distances.min_by(|(_, a), (_, b)| a.total_cmp(b)).unwrap_or((0, f64::INFINITY));
        let is_at_bookmark = distance < 2.0 * self.camera.pixel() && board.page_at(centre).is_none();
        let page = self.current_page(board).filter(|_| !is_at_bookmark);
        let view = self.camera.view().area(0.0);
        let frame =
            frames(board).position(|frame| frame.contains(centre) && frame.area() > view.area() / 9.0);
        let has_frames = frames(board)
            .any(|frame| page.is_none() || (frame.intersects(&view) && board.page_at(centre).is_none()));
        let (slides, current) = match page {
            _ if has_frames && !is_at_bookmark => (Slides::Frames, frame.unwrap_or(0)),
            Some(page) => (Slides::Pages, page),
            None => (Slides::Bookmarks, bookmark),
        };
        let at_rest = self.camera;
        self.presentation = Some(Presentation {
            slides,
            current,
            at_rest,
            started: now,
            tool_before: tool,
            zoom_before: at_rest.zoom(),
        });
        self.step_slide(board, 0);
        Tool::Laser
    }

    /// Returns the page, the frame or the bookmark that an audience may see. There is none when the view is on the open
    /// board.
    fn slide(&self, board: &Board) -> Option<WorldRect> {
        match &self.presentation {
            Some(presentation) if presentation.slides == Slides::Frames => {
                presentation.area(board, presentation.current)
            }
            Some(presentation) if presentation.slides == Slides::Bookmarks => {
                presentation.area(board, presentation.current).filter(|_| presentation.at_rest == self.camera)
            }
            _ => {
                let page = board.layer().page(self.current_page(board)?)?.rect;
                PageFinder::surroundings(page).intersects(&self.camera.view().area(0.0)).then_some(page)
            }
        }
    }

    /// An audience sees as much of the slide as is in view, or all of it while the presenter is in its margin.
    pub fn area_for_audience(&self, board: &Board) -> WorldRect {
        let view = self.camera.view().area(0.0);
        match self.slide(board) {
            Some(slide) if slide.contains(self.camera.centre()) => slide.intersection_unchecked(&view),
            slide => slide.unwrap_or(view),
        }
    }

    /// These cover all but the slide, or everything in a blackout.
    pub(in crate::editor) fn masks(&self, board: &Board) -> Vec<OverlayShape> {
        let WorldRect { min, max } = WorldRect::zero().inflate(100.0 * WORLD_LIMIT, 100.0 * WORLD_LIMIT);
        let sides = match self.slide(board) {
            _ if self.is_blacked_out => vec![(min, max)],
            None => Vec::new(),
            Some(slide) => vec![
                (min, (max.x, slide.min.y).into()),
                (min, (slide.min.x, max.y).into()),
                ((min.x, slide.max.y).into(), max),
                ((slide.max.x, min.y).into(), max),
            ],
        };
        sides.into_iter().map(|(min, max)| OverlayShape::Mask(WorldRect::new(min, max))).collect()
    }
}
