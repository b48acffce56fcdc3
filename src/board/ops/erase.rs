//! The two erasers. Both spare pages, pictures, notes and whatever is locked.

use crate::board::{AnnotationRef, Board, BoardQuery, Missing, Transaction};
use crate::document::{
    Drawable, Item, ItemKey, Object, ObjectKind, Sample, Stroke, StrokeHead, StrokeStyle, Strokes, Tags,
    ZKey, keep_in_memory, pack_tagged,
};
use crate::geometry::hit::Sweep;
use crate::geometry::{Color, WorldRect};

/// Removes all that the sweep touches, or if it `cuts`, only the parts that it covers.
pub fn erase(board: &mut BoardQuery<'_>, sweep: Sweep, cuts: bool) -> Result<Transaction, Missing> {
    let mut keys = board.touched_by(sweep, |object| is_erased(object, &sweep, cuts))?;
    keys.retain(|&key| !board.is_locked(key));
    if !cuts {
        let mut transaction = Transaction::replace(keys, Vec::new());
        super::remove_annotations(board, &touched_annotations(board, &sweep, false, false), &mut transaction);
        return Ok(transaction);
    }
    keys.retain(|&key| board.with_stroke(key, |stroke| stroke.head.style.color.is_visible()) != Some(false));
    // A stroke that has left the cache is loaded again, since it must not go without its pieces.
    let wholes = Missing::gather(keys.iter().map(|&key| strokes_to_cut(board, key)))?;
    let (mut transaction, mut pieces) = (Transaction::default(), Vec::new());
    for (key, tags, whole) in wholes.into_iter().flatten() {
        transaction.remove.push(key);
        transaction.add.extend(board.object(key).and_then(|shape| fill_of(shape)));
        let left = pieces_of(board, &whole, &sweep);
        if let Some(whole) = whole.heads.first() {
            transaction.pieces.extend(left.ids().into_iter().map(|piece| (piece, whole.z_key.id)));
        }
        pieces.push((tags, left));
    }
    transaction.add.extend(keep_in_memory(pack_tagged(&pieces)));
    Ok(transaction)
}

fn is_erased(object: &Object, sweep: &Sweep, cuts: bool) -> bool {
    match &object.kind {
        ObjectKind::Text { .. } | ObjectKind::Highlight(_) | ObjectKind::Formula(_) => {
            !cuts && object.touches(sweep)
        }
        kind => {
            // Cutting a shape turns it into strokes, which have no label and no comment.
            let can_be_cut = object.text.is_none()
                && object.comment_texts().next().is_none()
                && object.style.color.is_visible();
            kind.is_shape() && (can_be_cut || !cuts) && object.line_touches(sweep)
        }
    }
}

/// Returns the PDF's annotations that must become items before the eraser takes a part of them.
pub fn partly_erased_annotations(board: &Board, sweep: &Sweep, cuts: bool) -> Vec<AnnotationRef> {
    touched_annotations(board, sweep, cuts, true)
}

/// Ink that has a comment goes as a whole, with that comment.
fn touched_annotations(board: &Board, sweep: &Sweep, cuts: bool, in_part: bool) -> Vec<AnnotationRef> {
    board.find_annotations(sweep.bounds(), |drawables| {
        let is_touched = |drawable: &Drawable<'_>| match drawable {
            Drawable::Stroke(stroke, _) => sweep.touches(stroke.discs()),
            Drawable::Object(object) => is_erased(object, sweep, cuts),
        };
        let is_writing =
            drawables.len() > 1 && drawables.iter().all(|drawable| matches!(drawable, Drawable::Stroke(..)));
        (cuts || is_writing) == in_part && drawables.iter().any(is_touched)
    })
}

fn strokes_to_cut(board: &Board, key: ItemKey) -> Result<Option<(ItemKey, Tags, Strokes)>, Missing> {
    let Some(item) = board.layer.get(key) else { return Ok(None) };
    let whole = match item.strokes() {
        Some((chunk, range)) => {
            board.strokes_of(chunk)?.map(|all| Strokes::from_iter([all.get(range.start)]))
        }
        None => item.object().map(|object| as_strokes(object)),
    };
    Ok(whole.map(|whole| (key, item.tags(), whole)))
}

fn pieces_of(board: &Board, whole: &Strokes, sweep: &Sweep) -> Strokes {
    let mut pieces = Strokes::default();
    for stroke in whole.iter() {
        // Only the line is cut. A fill stays whole, just beneath it.
        let (style, order) = (stroke.head.style, stroke.head.z_key.order);
        let fill =
            style.fill.is_visible().then(|| (order - 1, without_line(style), stroke.samples().collect()));
        let line = StrokeStyle { fill: Color::CLEAR, ..style };
        let cut = joined_where_they_cross(spared(stroke, sweep), style);
        let cut = cut.into_iter().map(|samples| (order, line, samples));
        for (order, style, samples) in fill.into_iter().chain(cut) {
            // Only a piece that rounds past the board's edge fails, and it was being erased.
            let _ = pieces.push(ZKey { id: board.layer.next_z_key().id, order }, style, &samples);
        }
    }
    pieces
}

fn without_line(style: StrokeStyle) -> StrokeStyle {
    StrokeStyle { color: Color::CLEAR, ..style }
}

fn fill_of(shape: &Object) -> Option<Item> {
    let z_key = ZKey { order: shape.z_key.order - 1, ..shape.z_key };
    let fill = Object { z_key, style: without_line(shape.style), ..shape.clone() };
    if shape.style.fill.is_visible() { fill.checked().ok().map(Item::Object) } else { None }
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
    let pieces = wider.spares(&stroke.discs().collect::<Vec<_>>()).into_iter().map(piece);
    pieces.filter(|piece: &Vec<Sample>| piece.iter().any(|sample| sample.pressure > 0.0)).collect()
}
