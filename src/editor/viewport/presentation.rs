//! Presenting: one page or bookmark at a time, filling the window.

use super::Viewport;
use crate::board::Board;
use crate::editor::Tool;
use crate::geometry::{Color, WorldRect};
use crate::render::OverlayShape;

pub(super) struct Presentation {
    /// These are the pages, or else the bookmarks.
    slides: Vec<WorldRect>,
    are_pages: bool,
    current: usize,
    tool_before: Tool,
    zoom_before: f64,
}

impl Presentation {
    pub fn step(&mut self, step: isize) -> Option<WorldRect> {
        self.current = self.current.saturating_add_signed(step).min(self.slides.len().checked_sub(1)?);
        Some(self.slides[self.current])
    }
}

impl Viewport {
    pub(super) fn turn_to_slide(&mut self, page: usize) -> Option<WorldRect> {
        let presentation = self.presentation.as_mut().filter(|presentation| presentation.are_pages)?;
        presentation.current = page;
        presentation.step(0)
    }
    pub fn is_presenting(&self) -> bool {
        self.presentation.is_some()
    }

    /// It steps through the bookmarks if there are no pages, or the view is at one away from them.
    /// Returns the tool to go on with.
    pub(in crate::editor) fn toggle_presentation(&mut self, board: &Board, tool: Tool) -> Tool {
        let (centre, layer) = (self.camera.centre(), board.layer());
        if let Some(Presentation { tool_before, zoom_before, .. }) = self.presentation.take() {
            self.camera.look_at(centre, zoom_before);
            return tool_before;
        }
        let bookmarks: Vec<_> = board
            .settings
            .bookmarks
            .iter()
            .map(|bookmark| bookmark.area_among(layer.page_finder()))
            .collect();
        let distances = bookmarks.iter().map(|area| area.center().distance_to(centre)).enumerate();
        let (bookmark, distance) =
            distances.min_by(|(_, a), (_, b)| a.total_cmp(b)).unwrap_or((0, f64::INFINITY));
        let is_at_bookmark = distance < 2.0 * self.camera.pixel() && board.page_at(centre).is_none();
        let (slides, are_pages, current) = match self.current_page(board) {
            Some(page) if !is_at_bookmark => (layer.pages().map(|(_, page)| page.rect).collect(), true, page),
            _ => (bookmarks, false, bookmark),
        };
        let (tool_before, zoom_before) = (tool, self.camera.zoom());
        self.presentation = Some(Presentation { slides, are_pages, current, tool_before, zoom_before });
        self.step_page(board, 0);
        Tool::Laser
    }

    /// An audience sees the slide if the view rests on one, and else the view.
    pub fn area_for_audience(&self) -> WorldRect {
        self.slide().unwrap_or(self.camera.view().area(0.0))
    }

    fn slide(&self) -> Option<WorldRect> {
        let presentation = self.presentation.as_ref()?;
        let (slide, mut fitted) = (*presentation.slides.get(presentation.current)?, self.camera);
        fitted.fill_with(slide);
        (fitted == self.camera).then_some(slide)
    }

    /// While a page is shown as a slide, these cover the pages around it.
    pub(in crate::editor) fn masks(&self, board: &Board) -> Vec<OverlayShape> {
        let (Some(Presentation { are_pages: true, .. }), Some(slide)) = (&self.presentation, self.slide())
        else {
            return Vec::new();
        };
        let (finder, margin) = (board.layer().page_finder(), 4.0 * self.camera.pixel());
        let around = finder.overlapping(slide.inflate(slide.width(), slide.height()));
        let others = around.into_iter().map(|number| finder.pages[number].rect);
        let others = others.filter(|other| !other.intersects(&slide));
        others.map(|other| OverlayShape::fill(other.inflate(margin, margin), Color::WHITE)).collect()
    }
}
