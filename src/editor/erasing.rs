//! The two erasers. Both spare pages, pictures, notes and whatever is locked.

use super::Editor;
use super::effects::Missing;
use crate::document::{
    Figure, Identity, ItemKey, Object, Sample, Stroke, StrokeHead, Strokes, Tags, keep_in_memory, pack_tagged,
};
use crate::geometry::hit::Sweep;

impl Editor {
    pub(super) fn erase(&mut self, sweep: Sweep, parts: bool) -> Result<(), Missing> {
        let mut keys = self.touched_by(sweep, |object| match object.figure {
            Figure::Text { .. } => !parts && object.touches(&sweep),
            // Cutting a shape turns it into strokes, which have no label.
            ref figure => {
                figure.is_shape() && !(parts && object.text.is_some()) && object.line_touches(&sweep)
            }
        })?;
        keys.retain(|&key| !self.is_locked(key));
        let mut pieces = Vec::new();
        if parts {
            // A stroke that is no longer at hand is loaded again. It must not go without its pieces.
            let wholes = Missing::gather(keys.iter().map(|&key| self.strokes_to_cut(key)))?;
            let readable = keys.into_iter().zip(wholes).filter_map(|(key, whole)| Some((key, whole?)));
            (keys, pieces) =
                readable.map(|(key, (tags, whole))| (key, (tags, self.pieces_of(&whole, &sweep)))).unzip();
        }
        self.replace(keys, keep_in_memory(pack_tagged(&pieces)));
        Ok(())
    }

    fn strokes_to_cut(&self, key: ItemKey) -> Result<Option<(Tags, Strokes)>, Missing> {
        let Some(item) = self.layer.get(key) else { return Ok(None) };
        let whole = match item.strokes() {
            Some((chunk, range)) => {
                self.strokes_of(chunk)?.map(|all| Strokes::from_iter([all.get(range.start)]))
            }
            None => item.object().map(|object| as_strokes(object)),
        };
        Ok(whole.map(|whole| (item.tags(), whole)))
    }

    fn pieces_of(&mut self, whole: &Strokes, sweep: &Sweep) -> Strokes {
        let mut pieces = Strokes::default();
        for stroke in whole.iter() {
            for samples in spared(stroke, sweep) {
                let identity = Identity { id: self.layer.stamper().stamp().id, ..stroke.head.identity };
                // Only a piece that rounds past the board's edge fails, and it was being erased.
                let _ = pieces.push(identity, stroke.head.style, &samples);
            }
        }
        pieces
    }
}

fn as_strokes(object: &Object) -> Strokes {
    let mut strokes = Strokes::default();
    for contour in object.contours() {
        let samples: Vec<_> =
            contour.into_iter().map(|position| Sample { position, pressure: 1.0 }).collect();
        let _ = strokes.push(object.identity, object.style, &samples);
    }
    strokes
}

fn spared(stroke: Stroke<'_>, sweep: &Sweep) -> Vec<Vec<Sample>> {
    let (samples, origin, step) =
        (stroke.samples().collect::<Vec<_>>(), stroke.head.origin, StrokeHead::step(stroke.head.grain));
    let at = |position: f64| {
        let (from, to, t) =
            (samples[position.floor() as usize], samples[position.ceil() as usize], position.fract());
        // On the stroke's own grid, so that cutting it again and again moves none of its points.
        let position = origin + ((from.position.lerp(to.position, t) - origin) / step).round() * step;
        Sample { position, pressure: (from.pressure + (to.pressure - from.pressure) * t).clamp(0.0, 1.0) }
    };
    // A hair more than the eraser, or its next sample would cut the same ends again.
    let wider = Sweep { radius: sweep.radius + 2.0 * step, ..*sweep };
    let piece = |(from, to): (f64, f64)| {
        let inner = (from.floor() as u32 + 1..to.ceil() as u32).map(f64::from);
        [from].into_iter().chain(inner).chain([to]).map(at).collect()
    };
    wider.spares(&stroke.discs().collect::<Vec<_>>()).into_iter().map(piece).collect()
}
