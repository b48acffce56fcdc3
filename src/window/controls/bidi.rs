//! Right-to-left text in the controls. egui shapes such a word properly, but sets all words from left
//! to right, so they are put in the order in which they should show.

use std::ops::Range;

use egui::text::{CCursor, CCursorRange, LayoutJob, LayoutSection};
use egui::text_edit::TextEditOutput;
use egui::{Color32, FontId, Rect, Stroke, Ui, vec2};
use unicode_bidi::ParagraphBidiInfo;

pub(super) fn has_right_to_left(text: &str) -> bool {
    !text.is_ascii() && ParagraphBidiInfo::new(text, None).has_rtl()
}

/// Returns the stretches of a line from left to right, in bytes, and whether each runs from right to left.
fn pieces(text: &str) -> Vec<(Range<usize>, bool)> {
    let (levels, runs) = ParagraphBidiInfo::new(text, None).visual_runs(0..text.len());
    let mut pieces = Vec::new();
    for run in runs {
        let (is_rtl, first, mut start) = (levels[run.start].is_rtl(), pieces.len(), run.start);
        for word in unicode_segmentation::UnicodeSegmentation::split_word_bounds(&text[run]) {
            pieces.push((start..start + word.len(), is_rtl));
            start += word.len();
        }
        if is_rtl {
            pieces[first..].reverse();
        }
    }
    pieces
}

/// The job must be of one line.
pub(super) fn in_visual_order(job: LayoutJob) -> LayoutJob {
    if !has_right_to_left(&job.text) {
        return job;
    }
    let mut visual = LayoutJob { text: String::new(), sections: Vec::new(), ..job.clone() };
    for (piece, _) in pieces(&job.text) {
        // A word keeps one format, since its letters would not join across two.
        let own = job.sections.iter().rfind(|section| section.byte_range.start.0 <= piece.start);
        let start = visual.text.len();
        visual.text += &job.text[piece];
        let byte_range = start.into()..visual.text.len().into();
        visual.sections.extend(own.map(|own| LayoutSection { byte_range, ..own.clone() }));
    }
    visual
}

/// Paints the text, the selection and the caret of a field that has drawn none of them, and takes its clicks.
pub(super) fn show_field(ui: &Ui, text: &str, font: &FontId, mut field: TextEditOutput) {
    let lay_out = |text: &str| ui.painter().layout_no_wrap(text.into(), font.clone(), Color32::PLACEHOLDER);
    let words = Vec::from_iter(
        pieces(text).into_iter().map(|(range, is_rtl)| (lay_out(&text[range.clone()]), range, is_rtl)),
    );
    let (room, width) = (field.text_clip_rect, words.iter().map(|word| word.0.size().x).sum::<f32>());
    // The end of the text stays in view, where one is typing.
    let is_rtl = ParagraphBidiInfo::new(text, None).paragraph_level.is_rtl();
    let mut left =
        if is_rtl == (width < room.width()) { room.right() - width - 1.0 } else { room.left() + 1.0 };
    let painter = ui.painter_at(room.expand(1.0));
    let selected = field
        .cursor_range
        .map_or(0..0, |range| range.as_sorted_char_range().start.0..range.as_sorted_char_range().end.0);

    // These say where each character begins and ends.
    let mut edges = vec![(0.0, 0.0); text.chars().count()];
    for (galley, range, is_rtl) in words {
        let (word, first) = (&text[range.clone()], text[..range.start].chars().count());
        let step = galley.size().x / word.chars().count() as f32 * if is_rtl { -1.0 } else { 1.0 };
        let start = if is_rtl { left + galley.size().x } else { left };
        for (index, edge) in edges.iter_mut().enumerate().skip(first).take(word.chars().count()) {
            let from = start + step * (index - first) as f32;
            *edge = (from, from + step);
            if selected.contains(&index) {
                let across = from.min(from + step)..=from.max(from + step);
                painter.rect_filled(
                    Rect::from_x_y_ranges(across, room.y_range()),
                    0,
                    ui.visuals().selection.bg_fill,
                );
            }
        }
        let size = galley.size();
        painter.galley(
            egui::pos2(left, room.center().y) - vec2(0.0, size.y / 2.0),
            galley,
            ui.visuals().text_color(),
        );
        left += size.x;
    }
    let caret_at =
        |index: usize| index.checked_sub(1).map_or(edges[0].0, |before| edges[before.min(edges.len() - 1)].1);
    if let Some(range) = field.cursor_range {
        painter.vline(
            caret_at(range.primary.index.0),
            room.y_range(),
            Stroke::new(1.5, ui.visuals().text_color()),
        );
    }
    let nearest = |at: egui::Pos2| {
        let distance = |index: &usize| (caret_at(*index) - at.x).abs();
        CCursor::new((0..=edges.len()).min_by(|a, b| distance(a).total_cmp(&distance(b))).unwrap_or(0))
    };
    if let Some((from, to)) =
        ui.input(|input| input.pointer.press_origin()).zip(field.response.interact_pointer_pos())
    {
        field.state.cursor.set_char_range(Some(CCursorRange::two(nearest(from), nearest(to))));
        field.state.store(ui.ctx(), field.response.id);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_run_from_right_to_left_around_latin_ones() {
        let job = LayoutJob::simple_singleline("קרא ספר of ours".into(), FontId::default(), Color32::BLACK);
        assert_eq!(in_visual_order(job).text, "of ours ספר קרא");
    }
}
