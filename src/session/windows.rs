//! What each window shows of the board. Windows are numbered as the editor's viewports are.

use std::time::Instant;

use super::Session;
use super::detail_loader::DetailLoader;
use crate::board::BoardChange;
use crate::document::Item;
use crate::editor::{self, Viewer, Viewport};
use crate::geometry::{Camera, PixelSize, View, WorldRect};
use crate::render::{Frame, Pane, Renderer};

/// The size is in logical pixels.
const MINIMAP: PixelSize = PixelSize::new(200, 140);

pub(super) struct WindowState {
    pane: Pane,
    pub loader: DetailLoader,
    /// An audience's view follows the active window's, and is never worked in.
    is_audience: bool,
}

impl WindowState {
    pub fn new(pane: Pane, is_audience: bool) -> Self {
        Self { loader: DetailLoader::new(pane.renderer.pool.sibling()), pane, is_audience }
    }

    /// The board has been read anew, so its keys mean other items. Tiles show until they are painted again.
    pub fn start_over(&mut self) {
        self.loader = DetailLoader::new(self.pane.renderer.pool.sibling());
        self.pane.renderers().for_each(Renderer::repaint_all);
    }

    pub fn is_idle(&self) -> bool {
        self.pane.is_idle() && !self.loader.is_busy()
    }
}

impl Session {
    /// The new window starts where the active one looks.
    pub fn add_window(&mut self, mut camera: Camera, is_audience: bool) {
        camera.look_at(self.editor.camera().centre(), self.editor.camera().zoom());
        self.editor.viewports.push(Viewport::new(camera));
        self.windows.push(WindowState::new(self.windows[0].pane.sibling(), is_audience));
    }

    pub fn remove_window(&mut self, window: usize) {
        self.editor.remove_window(window);
        self.windows.remove(window);
    }

    /// Returns the active window's.
    pub fn renderer(&self) -> &Renderer {
        &self.windows[self.editor.active_window()].pane.renderer
    }

    pub fn minimap(&self, window: usize) -> Option<(Frame, View)> {
        self.windows[window].pane.minimap()
    }

    pub fn frame(&mut self, window: usize) -> Frame {
        let (WindowState { pane, is_audience, .. }, camera) =
            (&mut self.windows[window], &self.editor.viewports[window].camera);
        let viewer = if *is_audience { Viewer::Audience } else { Viewer::Window(window) };
        let mut overlay = editor::overlay(&self.editor, viewer);
        if !*is_audience {
            overlay.shapes.extend(self.search.highlights(camera.view().area(0.0)));
        }
        pane.frame(camera, &overlay)
    }

    pub(super) fn renderers(&mut self) -> impl Iterator<Item = &mut Renderer> {
        self.windows.iter_mut().flat_map(|window| window.pane.renderers())
    }

    pub(super) fn repaint(&mut self, change: &BoardChange) {
        for renderer in self.renderers() {
            match change {
                BoardChange::Edited(edit, _) => renderer.repaint(edit),
                BoardChange::Drawn(edit) => {
                    for strokes in edit.added.iter().filter_map(|item| item.strokes()?.0.cached_strokes()) {
                        strokes.iter().for_each(|stroke| renderer.add_on_top(stroke));
                    }
                }
                BoardChange::Previewed(area) => renderer.damage(*area),
            }
        }
        let has_detail = |item: &Item| matches!(item, Item::Packed(_) | Item::Page { .. });
        if matches!(change, BoardChange::Edited(edit, _) if edit.added.iter().any(has_detail)) {
            self.windows.iter_mut().for_each(|window| window.loader.invalidate());
        }
    }

    pub(super) fn update_windows(&mut self, now: Instant) -> Option<Instant> {
        let (editor, mut next) = (&mut self.editor, Vec::new());
        let damage: Vec<_> =
            self.windows.iter_mut().flat_map(|window| window.loader.receive(&mut editor.board)).collect();
        let (dragged, all) = (editor.dragged_items(), editor.board.layer().bounds());
        for (number, WindowState { pane, loader, is_audience }) in self.windows.iter_mut().enumerate() {
            if *is_audience {
                let area = editor.viewport().area_for_audience();
                editor.viewports[number].camera.fill_with(area);
            }
            let camera = editor.viewports[number].camera;
            damage.iter().for_each(|&area| pane.renderer.damage(area));
            pane.is_dark = self.is_dark && !*is_audience;
            let shows_minimap = self.shows_minimap && !*is_audience;
            pane.set_minimap(if shows_minimap { all.map(|all| minimap_view(all, &camera)) } else { None });
            next.extend(pane.update(&editor.board, editor.hidden(), &camera.view(), dragged.as_ref(), now));
            if pane.renderer.has_settled() {
                loader.load_around(&mut editor.board, &camera.view(), &self.host.assets);
            }
        }
        if self.renderer().is_sharp() {
            self.editor.tiles_are_current();
        }
        next.into_iter().min()
    }
}

fn minimap_view(all: WorldRect, camera: &Camera) -> View {
    let size = (MINIMAP.to_f64() * camera.display_scale()).round();
    let fit = (0.94 * (size.width / all.width()).min(size.height / all.height())).min(0.25);
    // The scale goes in steps, so that drawing at the edge of the board does not repaint it at every stroke.
    View::centred(all.center(), ((4.0 * fit.log2()).floor() / 4.0).exp2(), size.to_u32())
}
