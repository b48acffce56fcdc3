//! Which page of a revised PDF each page of the old one has become, by their words and their look.

use anyhow::Result;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::folded;
use crate::document::PdfPage;
use crate::pdf::{PdfWorkers, Region};

/// A page's look is a grid of this many cells a side, each the mean of a block of pixels.
const SIDE: usize = 32;
const BLOCK: usize = 4;
/// Pages further apart than this are compared only if they share rare words.
const NEAR: usize = 150;
const RARE: usize = 12;
/// A pair must be this alike, with words on both pages and without.
const LIKE_WITH_WORDS: f32 = 0.4;
const LIKE_WITHOUT: f32 = 0.62;

struct PageSignature {
    /// These are words and pairs of words, with weights whose squares add up to 1.
    words: FxHashMap<u64, f32>,
    look: Vec<f32>,
}

/// Returns each old page's position among the new. `read` hears of each page, and may stop the work.
pub fn match_pages(
    old: &[PdfPage],
    new: &[PdfPage],
    workers: &PdfWorkers,
    read: impl Fn() -> Result<()> + Sync,
) -> Result<Vec<Option<usize>>> {
    let signatures = old.par_iter().chain(new).map(|page| read().map(|()| signature(page, workers)));
    let mut signatures = signatures.collect::<Result<Vec<_>>>()?;
    let holders = weigh_words(&mut signatures);
    // What all the slides share says nothing about which one this is.
    let usual = |cell: usize| {
        let mut values: Vec<_> = signatures.iter().map(|signature| signature.look[cell]).collect();
        if values.len() < 6 {
            0.0
        } else {
            *values.select_nth_unstable_by(signatures.len() / 2, f32::total_cmp).1
        }
    };
    let template: Vec<_> = (0..SIDE * SIDE).map(usual).collect();

    let pairs_of = |from: usize| {
        let sharing = signatures[from].words.keys().map(|word| &holders[word]);
        let sharing = sharing.filter(|pages| pages.len() <= RARE).flatten();
        let near = from.saturating_sub(NEAR)..(from + NEAR).min(new.len());
        let mut candidates: Vec<_> =
            sharing.filter_map(|page| page.checked_sub(old.len())).chain(near).collect();
        candidates.sort_unstable();
        candidates.dedup();
        let (signatures, template) = (&signatures, &template);
        candidates.into_iter().filter_map(move |to| {
            Some((likeness(&signatures[from], &signatures[old.len() + to], template)?, from, to))
        })
    };
    let mut pairs: Vec<_> = (0..old.len()).into_par_iter().flat_map_iter(pairs_of).collect();
    // Among equals, the pages keep their order.
    pairs.sort_by(|a, b| b.0.total_cmp(&a.0).then((a.1, a.2).cmp(&(b.1, b.2))));
    let (mut matches, mut is_taken) = (vec![None; old.len()], vec![false; new.len()]);
    for (_, from, to) in pairs {
        if matches[from].is_none() && !std::mem::replace(&mut is_taken[to], true) {
            matches[from] = Some(to);
        }
    }
    Ok(matches)
}

/// A page that cannot be read is blank.
fn signature(page: &PdfPage, workers: &PdfWorkers) -> PageSignature {
    let text = workers.texts(&[page]).remove(0).unwrap_or_default();
    let text = folded(&text.to_text(0..text.own_count));
    let words = text.split(|character: char| !character.is_alphanumeric());
    // A script without spaces counts letter by letter.
    let words: Vec<_> = words.flat_map(|word| word.split_inclusive(|each| each >= '\u{2e80}')).collect();
    let hash = |words: &[&str]| std::hash::BuildHasher::hash_one(&rustc_hash::FxBuildHasher, words);
    let mut look = vec![0.0; SIDE * SIDE];
    let pixels = workers.render(page, Region::whole([(SIDE * BLOCK) as i32; 2])).unwrap_or_default();
    for (at, &[blue, green, red, _]) in pixels.as_chunks::<4>().0.iter().enumerate() {
        let darkness = 1.0 - (f32::from(blue) + 2.0 * f32::from(green) + f32::from(red)) / 1020.0;
        look[at / (SIDE * BLOCK * BLOCK) * SIDE + at % (SIDE * BLOCK) / BLOCK] +=
            darkness / (BLOCK * BLOCK) as f32;
    }
    let words = words.windows(1).chain(words.windows(2)).map(|words| (hash(words), 1.0)).collect();
    PageSignature { words, look }
}

/// The fewer pages have a word, the more it counts. Returns the pages that have each.
fn weigh_words(signatures: &mut [PageSignature]) -> FxHashMap<u64, Vec<usize>> {
    let (mut holders, count) = (FxHashMap::<_, Vec<_>>::default(), signatures.len() as f32);
    for (number, signature) in signatures.iter().enumerate() {
        signature.words.keys().for_each(|&word| holders.entry(word).or_default().push(number));
    }
    for PageSignature { words, .. } in signatures {
        // An unchanged word is on two pages, and a changed one must not count for more.
        for (word, weight) in words.iter_mut() {
            *weight = ((count + 1.0) / holders[word].len().max(2) as f32).ln();
        }
        let length = words.values().map(|weight| weight * weight).sum::<f32>().sqrt();
        words.values_mut().for_each(|weight| *weight /= length);
    }
    holders
}

/// Returns a number from 0 to 1, or `None` if they are not the same page.
fn likeness(a: &PageSignature, b: &PageSignature, template: &[f32]) -> Option<f32> {
    let cells = a.look.iter().zip(&b.look).zip(template);
    let (apart, own) = cells.fold((0.0, 0.05), |(apart, own), ((a, b), usual)| {
        (apart + (a - b).abs(), own + (a - usual).abs() + (b - usual).abs())
    });
    let look = 1.0 - apart / own;
    if a.words.is_empty() || b.words.is_empty() {
        return (look >= LIKE_WITHOUT).then_some(look);
    }
    let words: f32 = a.words.iter().filter_map(|(word, weight)| Some(weight * b.words.get(word)?)).sum();
    // A figure with only a page number for text is known by its look.
    let trust = if a.words.len().max(b.words.len()) < 8 { 0.35 } else { 0.7 };
    Some(trust * words + (1.0 - trust) * look)
        .filter(|&likeness| likeness >= LIKE_WITH_WORDS + (0.7 - trust) / 3.0)
}
