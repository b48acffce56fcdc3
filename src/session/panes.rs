//! The one or two windows' views of the board. The editor works in one, and the other is parked.

use std::time::Instant;

use super::Session;
use crate::editor::{Input, Viewer, Viewpoint};
use crate::geometry::{Camera, PixelSize, View};
use crate::render::{Frame, Pane, Renderer};

/// In logical pixels.
const MINIMAP: PixelSize = PixelSize::new(200, 140);

pub(super) struct Parked {
    pane: Pane,
    viewpoint: Viewpoint,
    /// An audience's view follows the editor's, and is never worked in.
    is_audience: bool,
}

impl Session {
    /// In place of any second pane that there is.
    pub fn open_second_pane(&mut self, mut camera: Camera, is_audience: bool) {
        camera.look_at(self.editor.camera.centre(), self.editor.camera.zoom());
        self.parked =
            Some(Parked { pane: self.pane.sibling(), viewpoint: Viewpoint::new(camera), is_audience });
    }

    pub fn has_parked_pane(&self) -> bool {
        self.parked.is_some()
    }

    pub fn close_parked_pane(&mut self) {
        self.parked = None;
    }

    /// Has the editor work in the other pane from now on.
    pub fn switch_panes(&mut self) {
        self.editor.handle(Input::LostFocus);
        self.editor.handle(Input::Leave);
        self.swap_panes();
    }

    /// Lets `look` see the session as the parked pane does.
    pub fn with_parked_pane<T>(&mut self, look: impl FnOnce(&mut Self) -> T) -> T {
        self.swap_panes();
        let result = look(self);
        self.swap_panes();
        result
    }

    fn swap_panes(&mut self) {
        if let Some(parked) = &mut self.parked {
            std::mem::swap(&mut self.pane, &mut parked.pane);
            self.editor.swap_viewpoint(&mut parked.viewpoint);
        }
    }

    pub fn renderer(&self) -> &Renderer {
        self.pane.renderer()
    }

    pub fn minimap(&self) -> Option<(Frame, View)> {
        self.pane.minimap()
    }

    pub fn frame(&mut self) -> Frame {
        let mut scene = self.editor.scene(Viewer::Own);
        scene.guides.extend(self.search.marks(self.editor.camera.view().area(0.0)));
        self.pane.frame(&self.editor.camera, &scene)
    }

    pub fn parked_frame(&mut self) -> Option<Frame> {
        let Parked { pane, viewpoint, is_audience } = self.parked.as_mut()?;
        let mut scene = self.editor.scene(if *is_audience { Viewer::Audience } else { Viewer::Other });
        scene.guides.extend(self.search.marks(viewpoint.camera.view().area(0.0)).filter(|_| !*is_audience));
        Some(pane.frame(&viewpoint.camera, &scene))
    }

    pub(super) fn renderers(&mut self) -> impl Iterator<Item = &mut Renderer> {
        self.pane.renderers().chain(self.parked.iter_mut().flat_map(|parked| parked.pane.renderers()))
    }

    pub(super) fn panes_are_idle(&self) -> bool {
        self.pane.is_idle() && self.parked.as_ref().is_none_or(|parked| parked.pane.is_idle())
    }

    pub(super) fn update_panes(&mut self, now: Instant) -> Option<Instant> {
        let (lifted, paper, camera) = (self.editor.lifted(), self.editor.settings.paper, self.editor.camera);
        let all = self.editor.layer().bounds().filter(|_| self.shows_minimap);
        let minimap = |camera: &Camera| {
            let (all, size) = (all?, (MINIMAP.to_f64() * camera.display_scale()).round());
            // In steps, so that drawing at the edge of the board does not repaint it at every stroke.
            let fit = (0.94 * (size.width / all.width()).min(size.height / all.height())).min(0.25);
            Some(View::centred(all.center(), ((4.0 * fit.log2()).floor() / 4.0).exp2(), size.to_u32()))
        };
        let mut next = None;
        if let Some(Parked { pane, viewpoint, is_audience }) = &mut self.parked {
            if *is_audience {
                viewpoint.camera.fill_with(self.editor.area_on_show());
            }
            pane.is_dark = self.is_dark && !*is_audience;
            pane.set_minimap(minimap(&viewpoint.camera).filter(|_| !*is_audience));
            next =
                pane.update(self.editor.layer_mut(), &viewpoint.camera.view(), paper, lifted.as_ref(), now);
        }
        self.pane.is_dark = self.is_dark;
        self.pane.set_minimap(minimap(&camera));
        let own = self.pane.update(self.editor.layer_mut(), &camera.view(), paper, lifted.as_ref(), now);
        if self.pane.renderer().is_sharp() {
            self.editor.landed();
        }
        next.into_iter().chain(own).min()
    }
}
