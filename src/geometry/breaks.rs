//! Where to cut a run of writing into sheets, so that each cut falls in white space.

use std::ops::Range;

/// A sheet is filled to at least this share, even if the only white space lies before that.
const LEAST_FILL: f64 = 0.5;

/// Returns the place within `window` that the fewest `spans` cross, and of those the last.
pub fn clearest_cut(spans: &[Range<f64>], window: Range<f64>) -> f64 {
    let near = spans.iter().filter(|span| span.end > window.start && span.start < window.end);
    let mut edges = Vec::from_iter(near.flat_map(|span| [(span.start, 1), (span.end, -1)]));
    edges.push((window.end, 0));
    edges.sort_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
    let (mut crossing, mut from, mut best) = (0i64, window.start, (i64::MAX, window.end));
    for (at, step) in edges.into_iter().take_while(|edge| edge.0 <= window.end) {
        if at > from && crossing <= best.0 {
            best = (crossing, if at == window.end { at } else { (from + at) / 2.0 });
        }
        (crossing, from) = (crossing + step, from.max(at));
    }
    best.1
}

/// Divides `spans` into parts of at most `length`. Each part starts where something does, so long blanks are
/// left out. Returns `None` if there would be more than `most`.
pub fn parts(mut spans: Vec<Range<f64>>, length: f64, most: usize) -> Option<Vec<Range<f64>>> {
    spans.sort_by(|a, b| b.start.total_cmp(&a.start));
    let (mut parts, mut open) = (Vec::<Range<f64>>::new(), Vec::new());
    while let Some(first) = open.first().or(spans.last()) {
        let start = parts.last().map_or(first.start, |last| last.end.max(first.start));
        open.extend(std::iter::from_fn(|| spans.pop_if(|span| span.start < start + length)));
        let end = clearest_cut(&open, start + LEAST_FILL * length..start + length);
        open.retain(|span| span.end > end);
        parts.push(start..end);
        if parts.len() > most {
            return None;
        }
    }
    Some(parts)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cuts_fall_between_lines_and_blanks_are_left_out() {
        let lines = [0.0..30.0, 40.0..70.0, 80.0..110.0, 5000.0..5030.0];
        assert_eq!(parts(lines.into(), 100.0, 9).unwrap(), [0.0..75.0, 80.0..180.0, 5000.0..5100.0]);
        assert_eq!(
            parts(vec![0.0..250.0, 1.0..2.0], 100.0, 9).unwrap(),
            [0.0..100.0, 100.0..200.0, 200.0..300.0]
        );
        assert_eq!(parts(vec![0.0..1e9, 1.0..2.0], 100.0, 9), None);
    }
}
