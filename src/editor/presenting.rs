//! Presenting: one page or bookmark at a time, filling the window.

use super::{Editor, Tool};
use crate::geometry::{Color, WorldRect, nearest};
use crate::render::OverlayShape;

pub(super) struct Presentation {
    /// The pages, or else the bookmarks.
    pub stops: Vec<WorldRect>,
    pub are_pages: bool,
    pub current: usize,
    tool_before: Tool,
    zoom_before: f64,
}

impl Editor {
    pub fn is_presenting(&self) -> bool {
        self.presentation.is_some()
    }

    /// It steps through the bookmarks if there are no pages, or the view is at one away from them.
    pub(super) fn toggle_presenting(&mut self) {
        self.end_gesture();
        if let Some(Presentation { tool_before, zoom_before, .. }) = self.presentation.take() {
            self.camera.look_at(self.camera.centre(), zoom_before);
            return self.choose(tool_before);
        }
        let (centre, bookmarks) =
            (self.camera.centre(), self.settings.bookmarks.iter().map(|bookmark| bookmark.area));
        let is_at_bookmark =
            bookmarks.clone().any(|area| area.center().distance_to(centre) < 2.0 * self.pixel());
        let are_pages =
            self.page_at(centre).is_some() || (!is_at_bookmark && self.layer.pages().next().is_some());
        let stops: Vec<_> = if are_pages {
            self.layer.pages().map(|(_, page)| page.rect).collect()
        } else {
            bookmarks.collect()
        };
        let current = nearest(
            stops
                .iter()
                .map(|stop| if are_pages { *stop } else { WorldRect::new(stop.center(), stop.center()) }),
            centre,
        )
        .unwrap_or(0);
        self.presentation = Some(Presentation {
            stops,
            are_pages,
            current,
            tool_before: self.tool,
            zoom_before: self.camera.zoom(),
        });
        self.choose(Tool::Laser);
        self.step_page(0);
    }

    /// What an audience should see: the slide if the view rests on one, and else the view.
    pub fn area_on_show(&self) -> WorldRect {
        self.slide().unwrap_or(self.camera.view().area(0.0))
    }

    fn slide(&self) -> Option<WorldRect> {
        let presentation = self.presentation.as_ref()?;
        let (slide, mut fitted) = (*presentation.stops.get(presentation.current)?, self.camera);
        fitted.fill_with(slide);
        (fitted == self.camera).then_some(slide)
    }

    /// While a slide is shown, these cover the slides around it.
    pub(super) fn curtains(&self) -> Vec<OverlayShape> {
        let Some((presentation, slide)) =
            self.presentation.as_ref().filter(|presentation| presentation.are_pages).zip(self.slide())
        else {
            return Vec::new();
        };
        let around = slide.inflate(slide.width(), slide.height());
        let others =
            presentation.stops.iter().filter(|other| !other.intersects(&slide) && other.intersects(&around));
        others
            .map(|other| {
                OverlayShape::patch(other.inflate(4.0 * self.pixel(), 4.0 * self.pixel()), Color::WHITE)
            })
            .collect()
    }
}
