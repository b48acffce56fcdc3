//! The two erasers. Both spare pages, pictures, notes and whatever is locked.

use super::Editor;
use super::effects::Missing;
use crate::document::{
    Item, ItemKey, Object, ObjectKind, Sample, Stroke, StrokeHead, StrokeStyle, Strokes, Tags, ZKey,
    keep_in_memory, pack_tagged,
};
use crate::geometry::hit::Sweep;
use crate::geometry::{Color, WorldRect};

impl Editor {
    pub(super) fn erase(&mut self, sweep: Sweep, parts: bool) -> Result<(), Missing> {
        let mut keys = self.touched_by(sweep, |object| match object.kind {
            ObjectKind::Text { .. } => !parts && object.touches(&sweep),
            // Cutting a shape turns it into strokes, which have no label.
            ref figure => {
                let can_be_cut = object.text.is_none() && object.style.color.is_visible();
                figure.is_shape() && (can_be_cut || !parts) && object.line_touches(&sweep)
            }
        })?;
        keys.retain(|&key| !self.is_locked(key));
        let (mut pieces, mut fills) = (Vec::new(), Vec::new());
        if parts {
            keys.retain(|&key| {
                self.with_stroke(key, |stroke| stroke.head.style.color.is_visible()) != Some(false)
            });
            // A stroke that is no longer at hand is loaded again. It must not go without its pieces.
            let wholes = Missing::gather(keys.iter().map(|&key| self.strokes_to_cut(key)))?;
            let readable = keys.into_iter().zip(wholes).filter_map(|(key, whole)| Some((key, whole?)));
            (keys, pieces) =
                readable.map(|(key, (tags, whole))| (key, (tags, self.pieces_of(&whole, &sweep)))).unzip();
            fills.extend(keys.iter().filter_map(|&key| fill_of(self.layer.get(key)?.object()?)));
        }
        self.replace(keys, [fills, keep_in_memory(pack_tagged(&pieces))].concat());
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
            // Only the line is cut. A fill stays whole, just beneath it.
            let (style, order) = (stroke.head.style, stroke.head.z_key.order);
            let fill =
                style.fill.is_visible().then(|| (order - 1, without_line(style), stroke.samples().collect()));
            let line = StrokeStyle { fill: Color::CLEAR, ..style };
            let cut = joined_where_they_cross(spared(stroke, sweep), style)
                .into_iter()
                .map(|samples| (order, line, samples));
            for (order, style, samples) in fill.into_iter().chain(cut) {
                // Only a piece that rounds past the board's edge fails, and it was being erased.
                let _ = pieces.push(ZKey { id: self.layer.ids().allocate().id, order }, style, &samples);
            }
        }
        pieces
    }
}

fn without_line(style: StrokeStyle) -> StrokeStyle {
    StrokeStyle { color: Color::CLEAR, ..style }
}

fn fill_of(shape: &Object) -> Option<Item> {
    let z_key = ZKey { order: shape.z_key.order - 1, ..shape.z_key };
    let fill = shape.style.fill.is_visible().then(|| Object {
        z_key,
        style: without_line(shape.style),
        ..shape.clone()
    });
    fill?.checked().ok().map(Item::Object)
}

/// Two translucent strokes are darker where they cross, and one stroke is not. So pieces that may
/// cross stay one stroke, which passes from each to the next with no width.
fn joined_where_they_cross(pieces: Vec<Vec<Sample>>, style: StrokeStyle) -> Vec<Vec<Sample>> {
    let reach = f64::from(style.width) / 2.0;
    let bounds = |piece: &Vec<Sample>| {
        WorldRect::from_points(piece.iter().map(|sample| sample.position)).inflate(reach, reach)
    };
    let boxes = Vec::from_iter(pieces.iter().map(bounds));
    let may_cross =
        boxes.iter().enumerate().any(|(index, one)| boxes[..index].iter().any(|other| one.intersects(other)));
    if (style.color.0[3] == 0xff && !style.highlights) || !may_cross {
        return pieces;
    }
    let lifted = |sample: &Sample| Sample { pressure: 0.0, ..*sample };
    let with_ends =
        |piece: &Vec<Sample>| [&[lifted(&piece[0])], &piece[..], &[lifted(&piece[piece.len() - 1])]].concat();
    vec![pieces.iter().flat_map(with_ends).collect()]
}

fn as_strokes(object: &Object) -> Strokes {
    let mut strokes = Strokes::default();
    for contour in object.contours() {
        let samples: Vec<_> =
            contour.into_iter().map(|position| Sample { position, pressure: 1.0 }).collect();
        let _ = strokes.push(object.z_key, StrokeStyle { fill: Color::CLEAR, ..object.style }, &samples);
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
    wider
        .spares(&stroke.discs().collect::<Vec<_>>())
        .into_iter()
        .map(piece)
        .filter(|piece: &Vec<Sample>| piece.iter().any(|sample| sample.pressure > 0.0))
        .collect()
}
