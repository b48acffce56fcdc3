//! All that one window shows of a board: its tiles, what a tool lays over them, and the minimap.

use std::sync::Arc;
use std::time::Instant;

use super::overlay::OverlayTiles;
use super::overlay::drag::DragRenderer;
use super::overlay::wet_ink::WetInk;
use super::renderer::Role;
use super::{Assets, DraggedItems, Frame, Overlay, Renderer};
use crate::document::{DocumentLayer, Ruling};
use crate::geometry::{Camera, View};

pub struct Pane {
    pub is_dark: bool,
    board: Renderer,
    minimap: Option<(Renderer, View)>,
    floating: Option<DragRenderer>,
    wet_ink: WetInk,
    guides: OverlayTiles,
}

impl Pane {
    /// `wake` is called from other threads when [`Self::update`] has something to do.
    pub fn new(assets: Arc<Assets>, wake: impl Fn() + Send + Sync + 'static) -> Self {
        Self::around(Renderer::new(assets, wake))
    }

    /// Another, which shares this one's threads.
    pub fn sibling(&self) -> Self {
        Self::around(self.board.sibling(Role::Window))
    }

    fn around(board: Renderer) -> Self {
        Self {
            is_dark: false,
            board,
            minimap: None,
            floating: None,
            wet_ink: WetInk::default(),
            guides: OverlayTiles::default(),
        }
    }

    pub fn renderer(&self) -> &Renderer {
        &self.board
    }

    /// Those that show the board itself, and so must hear of its edits.
    pub fn renderers(&mut self) -> impl Iterator<Item = &mut Renderer> {
        [&mut self.board].into_iter().chain(self.minimap.as_mut().map(|minimap| &mut minimap.0))
    }

    pub fn set_minimap(&mut self, view: Option<View>) {
        let renderer = self.minimap.take().map(|minimap| minimap.0);
        self.minimap = view.map(|view| (renderer.unwrap_or_else(|| self.board.sibling(Role::Minimap)), view));
    }

    pub fn minimap(&self) -> Option<(Frame, View)> {
        let (renderer, view) = self.minimap.as_ref()?;
        Some((Frame { size: view.size, board: renderer.tiles_over(view), ..Frame::default() }, *view))
    }

    /// Takes in finished work and hands out more. Returns when to call again, if not woken before.
    pub fn update(
        &mut self,
        layer: &mut DocumentLayer,
        view: &View,
        paper: Ruling,
        lifted: Option<&DraggedItems>,
        now: Instant,
    ) -> Option<Instant> {
        let kept = self.floating.take();
        self.floating = lifted.map(|lifted| {
            kept.filter(|floating| floating.shows(lifted))
                .unwrap_or_else(|| DragRenderer::new(lifted, self.board.sibling(Role::DragRenderer)))
        });
        let floating = self
            .floating
            .as_mut()
            .zip(lifted)
            .and_then(|(floating, lifted)| floating.update(&lifted.by, view, self.is_dark, now));
        self.board.set_paper(paper);
        let is_dark = self.is_dark;
        self.renderers().for_each(|renderer| renderer.set_dark(is_dark));
        let board = self.board.update(layer, view, now);
        let minimap = self.minimap.as_mut().and_then(|(renderer, view)| renderer.update(layer, view, now));
        [floating, board, minimap].into_iter().flatten().min()
    }

    /// The board as well as it can be shown now.
    pub fn frame(&mut self, camera: &Camera, scene: &Overlay) -> Frame {
        let (view, mut ink) = (camera.view(), Vec::new());
        if let Some((floating, lifted)) = self.floating.as_mut().zip(scene.lifted.as_ref()) {
            ink.extend(floating.overlays(&lifted.by, &view));
        }
        ink.extend(self.wet_ink.overlays(
            scene.wet.as_ref().and_then(|wet| wet.iter().next()),
            &view,
            &self.board,
        ));
        ink.extend(self.guides.overlays(&scene.guides, &view, camera.display_scale(), self.is_dark));
        Frame { ink, ..self.board.frame(&view) }
    }

    /// Whether the last update left nothing to do until the view or the board changes.
    pub fn is_idle(&self) -> bool {
        self.board.is_idle() && self.minimap.as_ref().is_none_or(|minimap| minimap.0.is_idle())
    }
}
