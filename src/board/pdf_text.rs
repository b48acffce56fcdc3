//! A PDF's text on the board: its letters, its links, and a selection of it. All of this works on the
//! pages whose items have been extracted.

use std::ops::Range;
use std::sync::Arc;

use euclid::default::Point2D;

use super::Board;
use crate::document::{ExtractedPage, Page, PageOrder, PdfPage, Target};
use crate::geometry::{WorldPoint, WorldRect};

/// A press hits a letter within this many points.
const LETTER_RADIUS: f32 = 5.0;

/// Each end is a page and a letter of it, and both are selected.
#[derive(Clone, Copy)]
pub struct PdfTextSelection {
    anchor: (PageOrder, usize),
    focus: (PageOrder, usize),
}

impl PdfTextSelection {
    /// Selects the letter at a point, or its whole word.
    pub fn at(board: &Board, at: WorldPoint, whole_word: bool) -> Option<Self> {
        let (ExtractedPage { page, content, .. }, at) = extracted_at(board, at)?;
        let (index, _) = content.text.nearest(at).filter(|&(_, distance)| distance <= LETTER_RADIUS)?;
        let letters = if whole_word { content.text.word_at(index) } else { index..index + 1 };
        Some(Self { anchor: (page.order(), letters.start), focus: (page.order(), letters.end - 1) })
    }

    /// Moves its end to the nearest letter on the page at a point.
    pub fn extend(&mut self, board: &Board, to: WorldPoint) {
        if let Some((extracted, to)) = extracted_at(board, to)
            && let Some((index, _)) = extracted.content.text.nearest(to)
        {
            self.focus = (extracted.page.order(), index);
        }
    }

    /// Returns the selected letters of each page. A range may reach past the end of its page.
    pub fn ranges(self, board: &Board) -> Vec<(PdfPage, Range<usize>)> {
        let pages = board.layer.pages();
        pages.filter_map(|(_, page)| Some((page.pdf()?.clone(), self.range_on(page)?))).collect()
    }

    /// Returns the box of each selected line, with its page.
    pub fn lines(self, board: &Board) -> Vec<(&Arc<Page>, WorldRect)> {
        let mut lines = Vec::new();
        for (ExtractedPage { page, content, .. }, range) in self.by_page(board) {
            lines.extend(content.text.lines(range).into_iter().map(|line| (page, page.place(line))));
        }
        lines
    }

    /// Returns the selected letters of each page whose items have been extracted.
    pub fn by_page(self, board: &Board) -> impl Iterator<Item = (&ExtractedPage, Range<usize>)> {
        let all = board.layer.all_extracted();
        all.filter_map(move |extracted| {
            Some((extracted, extracted.content.text.own_range(self.range_on(&extracted.page)?)))
        })
    }

    fn range_on(self, page: &Page) -> Option<Range<usize>> {
        let (first, last) = (self.anchor.min(self.focus), self.anchor.max(self.focus));
        let start = if page.order() == first.0 { first.1 } else { 0 };
        let end = if page.order() == last.0 { last.1 + 1 } else { usize::MAX };
        (first.0..=last.0).contains(&page.order()).then_some(start..end)
    }
}

/// Returns the id of the PDF that has a link at this point, and the link's target.
pub fn link_at(board: &Board, at: WorldPoint) -> Option<(i64, &Target)> {
    let (extracted, at) = extracted_at(board, at)?;
    let link = extracted.content.text.links.iter().find(|link| link.bounds.contains(at))?;
    Some((extracted.page.pdf()?.file.id, &link.target))
}

/// Finds a page of a PDF on the board, with its number there.
pub fn find_page(board: &Board, file: i64, index: u32) -> Option<(usize, &Arc<Page>)> {
    let is_it = |page: &Page| page.pdf().is_some_and(|pdf| (pdf.file.id, pdf.index) == (file, index));
    board.layer.pages().map(|(_, page)| page).enumerate().find(|(_, page)| is_it(page))
}

/// Returns the point in the page's own space too.
fn extracted_at(board: &Board, at: WorldPoint) -> Option<(&ExtractedPage, Point2D<f32>)> {
    let (key, page) = board.page_at(at)?;
    Some((board.layer.extracted(key)?, page.locate(at)))
}

/// Returns the number of the page that a link leads to, and how far down it, as a share of its height.
pub fn find_target(board: &Board, file: i64, index: u32, height: Option<f32>) -> Option<(usize, f64)> {
    let (number, page) = find_page(board, file, index)?;
    let down = page
        .pdf()
        .zip(height)
        .filter(|_| page.turns == 0)
        .map_or(0.0, |(pdf, height)| 1.0 - height / pdf.size.height);
    Some((number, down.into()))
}
