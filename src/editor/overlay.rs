//! What the editor shows above the board, and the shape of the pointer.

use super::selection::{Handle, crop};
use super::{Cursor, Editor, Tool};
use crate::board::pdf_text::{self, PdfTextSelection};
use crate::geometry::Transform;
use crate::render::{HandleLook, Overlay, OverlayShape, Preview};

#[derive(Clone, Copy, PartialEq)]
pub enum Viewer {
    /// This is the window with the given number.
    Window(usize),
    /// An audience sees what is made and the laser, but no frames, handles or carets.
    Audience,
}

pub fn overlay(editor: &Editor, viewer: Viewer) -> Overlay {
    let (tool, selection, pixel) = (editor.tool_state(), &editor.selection, editor.camera().pixel());
    let (live, mut shapes) = (tool.and_then(|tool| tool.preview()), Vec::new());
    let previews = || editor.dropped.iter().chain(&live);
    let window = if let Viewer::Window(window) = viewer { window } else { editor.active };
    let (viewport, layers) = (&editor.viewports[window], &editor.board.settings.layers);
    let is_public = viewer == Viewer::Audience || viewport.is_public();
    let is_shown = |layer: u64| !(layers.is_hidden(layer) || (is_public && layers.is_private(layer)));
    // What is still being drawn is on no layer yet.
    let shows_new = is_shown(editor.board.tags_for_new(None).layer);
    for preview in previews().filter(|preview| shows_new || preview.by.is_some()) {
        let objects = preview.objects.iter().filter(|object| {
            (preview.by.is_none() && object.tags.layer == 0 && selection.is_empty())
                || is_shown(object.tags.layer)
        });
        shapes.extend(objects.map(|object| OverlayShape::Preview(Preview(object.clone()))));
    }

    if let Some(text) = selection.pdf_text.filter(|_| shows_new) {
        let is_highlighting = editor.is_in_gesture() && editor.active_tool() == Tool::Highlighter;
        let color =
            if is_highlighting { editor.tool_settings.highlighter.color } else { OverlayShape::ACCENT };
        for (_, line) in text.lines(&editor.board) {
            shapes.push(OverlayShape::fill(line, color.with_alpha(0x48)));
        }
    }
    if viewer != Viewer::Audience {
        shapes.extend(editor.text.iter().flat_map(|text| text.guides()));
        let formula =
            editor.formula.as_ref().map(|formula| formula.bounds().inflate(4.0 * pixel, 4.0 * pixel));
        shapes.extend(formula.into_iter().flat_map(OverlayShape::marquee));
        shapes.extend(
            editor
                .tool_settings
                .ruler
                .filter(|_| window == editor.active)
                .into_iter()
                .flat_map(|ruler| ruler.shapes(editor.camera())),
        );
        shapes.extend(tool.iter().flat_map(|tool| tool.guides()));
        let is_moving = live.is_some() || editor.queue.has_pending_edit();
        let by = match previews().last() {
            Some(preview) if is_moving => preview.by,
            _ => Some(Transform::identity()),
        };
        let outline = by.and_then(|by| selection.outline(&by, pixel));
        shapes.extend(outline.into_iter().flat_map(OverlayShape::frame));
        if let Some((first, _)) = selection
            .info
            .on_pages
            .filter(|&(first, last)| first == last && !selection.info.has_pages && !is_moving)
        {
            // The page that the selection belongs to lights up at its edge.
            let edge = editor
                .board
                .layer()
                .page(first)
                .map(|page| OverlayShape::halo(crate::geometry::Placement::upright(page.rect)));
            shapes.extend(edge.into_iter().flatten());
        }
        if !is_moving {
            shapes.extend(
                selection
                    .single_object()
                    .filter(|_| selection.is_cropping)
                    .into_iter()
                    .flat_map(crop::guides),
            );
            shapes.extend(selection.handles(pixel).into_iter().map(|(handle, at)| match handle {
                Handle::Connect(..) => OverlayShape::Handle(at, HandleLook::Plus),
                Handle::Bend(_) => OverlayShape::Handle(at, HandleLook::Faint),
                Handle::Edge(..) if selection.is_cropping => OverlayShape::Handle(at, HandleLook::Solid),
                _ => OverlayShape::Handle(at, HandleLook::Ring),
            }));
        }
    }

    if is_public {
        shapes.extend(viewport.masks(&editor.board));
    }
    if !(is_public && viewport.is_blacked_out) {
        let has_laser_dot = editor.active_tool() == Tool::Laser && editor.pointer.position.is_some();
        shapes.extend(editor.laser.shapes(has_laser_dot.then(|| editor.insertion_point()), editor.now));
    }
    let wet = if live.is_none() && shows_new { editor.wet_stroke() } else { None };
    Overlay { wet, others: Vec::new(), dragged: editor.dragged_items(), shapes }
}

pub fn cursor(editor: &Editor) -> Cursor {
    let (tool, at, board) = (editor.active_tool(), editor.insertion_point(), &editor.board);
    match (tool, editor.selection.handle_at(at, editor.camera().pixel())) {
        _ if editor.is_in_gesture() => {
            editor.tool_state().and_then(|tool| tool.cursor()).unwrap_or(tool.info().cursor)
        }
        _ if editor
            .tool_settings
            .ruler
            .is_some_and(|ruler| ruler.grabbed_at(editor.camera(), at).is_some()) =>
        {
            Cursor::Grab
        }
        (_, Some(handle)) if tool != Tool::Hand && !editor.selection.is_highlight() => {
            editor.selection.cursor_for(handle)
        }
        (Tool::Select | Tool::Hand, _) if pdf_text::link_at(board, at).is_some() => Cursor::Link,
        (Tool::Select, _) if PdfTextSelection::at(board, at, false).is_some() => Cursor::Text,
        _ => tool.info().cursor,
    }
}

/// Returns the PDF and the target of the link under the pointer, if a click would follow it.
pub fn hovered_link(editor: &Editor) -> Option<(i64, &crate::document::Target)> {
    let is_pointing = matches!(editor.active_tool(), Tool::Select | Tool::Hand) && !editor.is_in_gesture();
    editor
        .pointer
        .position
        .filter(|_| is_pointing)
        .and_then(|_| pdf_text::link_at(&editor.board, editor.insertion_point()))
}
