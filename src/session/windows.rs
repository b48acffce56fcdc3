//! What each window shows of the board. Windows are numbered as the editor's viewports are.

use std::sync::Arc;
use std::time::Instant;

use super::detail_loader::DetailLoader;
use super::search::Search;
use crate::board::BoardChange;
use crate::document::Item;
use crate::editor::{self, Destination, Editor, Viewer};
use crate::geometry::{Camera, PixelSize, View, WorldRect};
use crate::render::{Assets, Frame, Pane, Renderer};

/// The size is in logical pixels.
const MINIMAP: PixelSize = PixelSize::new(200, 140);

struct WindowState {
    pane: Pane,
    loader: DetailLoader,
    /// An audience's view follows the active window's, and is never worked in.
    is_audience: bool,
}

impl WindowState {
    fn new(pane: Pane, is_audience: bool) -> Self {
        Self { loader: DetailLoader::new(pane.renderer.pool.sibling()), pane, is_audience }
    }
}

pub(super) struct Windows(Vec<WindowState>);

impl Windows {
    pub fn new(first: Pane) -> Self {
        Self(vec![WindowState::new(first, false)])
    }

    pub fn add(&mut self, is_audience: bool) {
        self.0.push(WindowState::new(self.0[0].pane.sibling(), is_audience));
    }

    pub fn remove(&mut self, window: usize) {
        self.0.remove(window);
    }

    pub fn pane(&self, window: usize) -> &Pane {
        &self.0[window].pane
    }

    pub fn is_idle(&self, window: usize) -> bool {
        self.0[window].pane.is_idle() && !self.0[window].loader.is_busy()
    }

    pub fn frame(
        &mut self,
        window: usize,
        editor: &Editor,
        search: &Search,
        people: &mut super::people::People,
    ) -> Frame {
        let (WindowState { pane, is_audience, .. }, camera) =
            (&mut self.0[window], &editor.viewports[window].camera);
        let viewer = if *is_audience { Viewer::Audience } else { Viewer::Window(window) };
        let mut overlay = editor::overlay(editor, viewer);
        if !*is_audience {
            overlay.shapes.extend(search.highlights(camera.view().area(0.0)));
        }
        people.add_to(&mut overlay, !pane.is_public, editor.now());
        pane.frame(camera, &overlay)
    }

    pub fn renderers(&mut self) -> impl Iterator<Item = &mut Renderer> {
        self.0.iter_mut().flat_map(|window| window.pane.renderers())
    }

    /// Loads and paints everything again, and drops the detail that is on its way. The old tiles show
    /// meanwhile.
    pub fn start_over(&mut self) {
        for window in &mut self.0 {
            window.loader = DetailLoader::new(window.pane.renderer.pool.sibling());
        }
        self.renderers().for_each(Renderer::repaint_all);
    }

    pub fn reload_detail(&mut self) {
        self.0.iter_mut().for_each(|window| window.loader.invalidate());
    }

    pub fn repaint(&mut self, change: &BoardChange) {
        for renderer in self.renderers() {
            match change {
                BoardChange::Edited(edit, _) | BoardChange::Received(edit, _) => renderer.repaint(edit),
                BoardChange::Drawn(edit) => {
                    for (strokes, tags) in edit
                        .added
                        .iter()
                        .filter_map(|item| Some((item.strokes()?.0.cached_strokes()?, item.tags())))
                    {
                        strokes.iter().for_each(|stroke| renderer.add_on_top(stroke, tags.layer));
                    }
                }
                BoardChange::Previewed(area) => renderer.damage(*area),
            }
        }
        let has_detail = |item: &Item| matches!(item, Item::Packed(_) | Item::Page { .. });
        if matches!(change, BoardChange::Edited(edit, _) | BoardChange::Received(edit, _) if edit.added.iter().any(has_detail))
        {
            self.reload_detail();
        }
    }

    pub fn update(
        &mut self,
        editor: &mut Editor,
        (assets, readings): (&Arc<Assets>, &Arc<crate::store::Readings>),
        is_dark: bool,
        shows_minimap: bool,
        expected: &[Destination],
        now: Instant,
    ) -> Option<Instant> {
        let mut next = Vec::new();
        self.0.iter_mut().for_each(|window| window.loader.receive(&mut editor.board));
        let has_audience = self.0.iter().any(|window| window.is_audience);
        editor.viewports.iter_mut().for_each(|viewport| viewport.set_audience(&editor.board, has_audience));
        editor.follow_presentation();
        let (dragged, all) = (editor.dragged_items(), editor.board.layer().bounds());
        for (number, WindowState { pane, loader, is_audience }) in self.0.iter_mut().enumerate() {
            if *is_audience {
                let area = editor.viewport().area_for_audience(&editor.board);
                editor.viewports[number].camera.fill_with(area);
            }
            let camera = editor.viewports[number].camera;
            pane.may_lag = !editor.is_in_gesture();
            pane.renderer.expected = if *is_audience {
                Vec::from_iter(editor.viewport().next_page_area(&editor.board).map(|area| {
                    let mut next = camera;
                    next.fill_with(area);
                    next.view()
                }))
            } else {
                editor.viewports[number].expected_views(
                    &editor.board,
                    if number == editor.active_window() { expected } else { &[] },
                )
            };
            pane.is_dark = is_dark && !*is_audience;
            pane.is_public = *is_audience || editor.viewports[number].is_public();
            let shows_minimap = shows_minimap && !*is_audience;
            pane.set_minimap(if shows_minimap { all.map(|all| minimap_view(all, &camera)) } else { None });
            next.extend(pane.update(&editor.board, editor.hidden(), &camera.view(), dragged.as_ref(), now));
            if pane.renderer.has_settled() {
                loader.load_around(&mut editor.board, &camera.view(), assets, readings);
            }
        }
        if self.pane(editor.active_window()).renderer.is_sharp() {
            editor.tiles_are_current();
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
