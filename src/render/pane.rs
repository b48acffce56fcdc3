//! All that one window shows of a board: its tiles, what a tool lays over them, and the minimap.

use std::sync::Arc;
use std::time::{Duration, Instant};

use rustc_hash::FxHashSet;

use super::overlay::OverlayTiles;
use super::overlay::drag::DragRenderer;
use super::overlay::wet_ink::WetInk;
use super::renderer::Role;
use super::{Assets, DraggedItems, Frame, Overlay, Renderer};
use crate::board::Board;
use crate::document::ItemKey;
use crate::geometry::{Camera, View};

/// A page is waited for no longer than this.
const LONGEST_LAG: Duration = Duration::from_millis(400);

pub struct Pane {
    /// If it is set, the last picture stays up while the pages of a new view are drawn, so that no blank one
    /// flashes by.
    pub may_lag: bool,
    /// This is the last view that was fit to show. There is none once waiting has taken too long.
    shown: Option<View>,
    /// This view has been waited for since then. The camera may have moved on.
    awaited: Option<(View, Instant)>,
    pub is_dark: bool,
    /// It is set if an audience sees the window, which then shows no private layer.
    pub is_public: bool,
    pub renderer: Renderer,
    minimap: Option<(Renderer, View)>,
    drag_renderer: Option<DragRenderer>,
    wet_ink: WetInk,
    /// These are the strokes that other people are drawing.
    others: rustc_hash::FxHashMap<crate::document::ItemId, WetInk>,
    shapes: OverlayTiles,
}

impl Pane {
    /// `wake` is called from other threads when [`Self::update`] has something to do.
    pub fn new(assets: Arc<Assets>, wake: impl Fn() + Send + Sync + 'static) -> Self {
        Self::around(Renderer::new(assets, wake))
    }

    /// Returns another pane, which shares this one's threads.
    pub fn sibling(&self) -> Self {
        Self::around(self.renderer.sibling(Role::Window))
    }

    fn around(renderer: Renderer) -> Self {
        let (wet_ink, others, shapes) = Default::default();
        Self {
            may_lag: false,
            shown: None,
            awaited: None,
            is_dark: false,
            is_public: false,
            renderer,
            minimap: None,
            drag_renderer: None,
            wet_ink,
            others,
            shapes,
        }
    }

    /// Returns the renderers that show the board itself, and so must hear of its edits.
    pub fn renderers(&mut self) -> impl Iterator<Item = &mut Renderer> {
        [&mut self.renderer].into_iter().chain(self.minimap.as_mut().map(|minimap| &mut minimap.0))
    }

    pub fn set_minimap(&mut self, view: Option<View>) {
        let renderer = self.minimap.take().map(|minimap| minimap.0);
        self.minimap =
            view.map(|view| (renderer.unwrap_or_else(|| self.renderer.sibling(Role::Minimap)), view));
    }

    pub fn minimap(&self) -> Option<(Frame, View)> {
        let (renderer, view) = self.minimap.as_ref()?;
        Some((Frame { size: view.size, board: renderer.tiles_over(view), ..Frame::default() }, *view))
    }

    /// Takes in finished work and hands out more. Returns when to call again, if not woken before.
    pub fn update(
        &mut self,
        board: &Board,
        hidden: &FxHashSet<ItemKey>,
        view: &View,
        dragged: Option<&DraggedItems>,
        now: Instant,
    ) -> Option<Instant> {
        let (mut next, is_dark) = (Vec::new(), self.is_dark);
        let (own, is_public) = (&board.settings.layers, self.is_public);
        let layers = if is_public { &own.public() } else { own };
        self.renderers().for_each(|renderer| renderer.set_layers(layers, !is_public));
        self.drag_renderer.take_if(|renderer| dragged.is_none_or(|dragged| !renderer.shows(dragged)));
        if let Some(dragged) = dragged {
            let new = || DragRenderer::new(dragged, self.renderer.sibling(Role::Drag));
            next.extend(self.drag_renderer.get_or_insert_with(new).update(
                &dragged.by,
                view,
                layers,
                is_dark,
                now,
            ));
        }
        self.renderer.set_paper(board.settings.paper);
        self.renderers().for_each(|renderer| renderer.set_dark(is_dark));
        next.extend(self.follow(board, hidden, view, now));
        if let Some((renderer, view)) = &mut self.minimap {
            next.extend(renderer.update(board.layer(), hidden, view, now));
        }
        next.into_iter().min()
    }

    fn follow(
        &mut self,
        board: &Board,
        hidden: &FxHashSet<ItemKey>,
        view: &View,
        now: Instant,
    ) -> Option<Instant> {
        self.shown.take_if(|shown| !self.may_lag || shown.size != view.size);
        let mut goal = self.awaited.take().filter(|_| self.shown.is_some()).unwrap_or((*view, now));
        loop {
            self.renderer.kept = self.shown.filter(|shown| *shown != goal.0);
            let next = self.renderer.update(board.layer(), hidden, &goal.0, now);
            if self.renderer.lacks_pages() && self.renderer.kept.is_some() && now < goal.1 + LONGEST_LAG {
                self.awaited = Some(goal);
                return next.into_iter().chain([goal.1 + LONGEST_LAG]).min();
            }
            self.shown = (!self.renderer.lacks_pages()).then_some(goal.0);
            if goal.0 == *view {
                return next;
            }
            goal = (*view, now);
        }
    }

    /// Returns whether the picture has yet to follow the camera.
    pub fn lags(&self) -> bool {
        self.awaited.is_some()
    }

    /// Returns the board as well as it can be shown now.
    pub fn frame(&mut self, camera: &Camera, overlay: &Overlay) -> Frame {
        let (view, mut ink) = (self.awaited.and(self.shown).unwrap_or(camera.view()), Vec::new());
        if let Some((drag_renderer, dragged)) = self.drag_renderer.as_mut().zip(overlay.dragged.as_ref()) {
            ink.extend(drag_renderer.overlays(&dragged.by, &view));
        }
        let mut earlier = std::mem::take(&mut self.others);
        for stroke in overlay.others.iter().flat_map(|strokes| strokes.iter()) {
            let id = stroke.head.z_key.id;
            let tiles = self.others.entry(id).or_insert_with(|| earlier.remove(&id).unwrap_or_default());
            ink.extend(tiles.overlays(Some(stroke), &view, &self.renderer));
        }
        let wet = overlay.wet.as_ref().and_then(|wet| wet.iter().next());
        ink.extend(self.wet_ink.overlays(wet, &view, &self.renderer));
        ink.extend(self.shapes.overlays(&overlay.shapes, &view, camera.display_scale(), self.is_dark));
        Frame { ink, ..self.renderer.frame(&view, view != camera.view()) }
    }

    /// Returns whether the last update left nothing to do until the view or the board changes.
    pub fn is_idle(&self) -> bool {
        self.renderer.is_idle()
            && !self.lags()
            && self.minimap.as_ref().is_none_or(|minimap| minimap.0.is_idle())
    }
}
