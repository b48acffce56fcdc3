//! A PDF's text on the board: selecting it, highlighting it, following its links, and lifting
//! parts of a page. All of this works on the pages whose marks are in the layer.

use std::ops::Range;
use std::sync::Arc;

use euclid::default::{Box2D, Point2D};

use super::effects::Effect;
use super::{Editor, Tool};
use crate::document::{
    ExtractedPage, Item, Object, ObjectKind, Page, PdfItemKind, PdfPage, Sample, StrokeStyle, Strokes, Tags,
    Target, ZKey, keep_in_memory, pack,
};
use crate::geometry::{Color, Placement, WorldPoint, WorldRect, WorldVector, union_of};
use crate::render::OverlayShape;

/// How near a letter a press must be, in points.
const LETTER_REACH: f32 = 3.0;
/// Around a lifted figure or passage, and between the parts of one figure. In points.
const FIGURE_MARGIN: f64 = 4.0;
/// From a page to what is lifted from it, in units.
const LIFT_GAP: f64 = 32.0;

/// A page and a letter of it.
type Position = (ZKey, usize);

/// Both ends are in it.
#[derive(Clone, Copy)]
pub(super) struct Passage {
    anchor: Position,
    focus: Position,
}

impl Passage {
    fn on(self, page: &Page) -> Option<Range<usize>> {
        let (first, last) = (self.anchor.min(self.focus), self.anchor.max(self.focus));
        let start = if page.z_key == first.0 { first.1 } else { 0 };
        let end = if page.z_key == last.0 { last.1 + 1 } else { usize::MAX };
        (first.0..=last.0).contains(&page.z_key).then_some(start..end)
    }
}

impl Editor {
    fn extracted_at(&self, at: WorldPoint) -> Option<(&Arc<ExtractedPage>, Point2D<f32>)> {
        let (key, page) = self.page_at(at)?;
        Some((
            self.layer.extracted(key)?,
            page.to_world().inverse()?.transform_point(at).to_f32().to_untyped(),
        ))
    }

    /// The nearest on the page at this point. If it must be `close`, only one right there.
    pub(super) fn letter_at(&self, at: WorldPoint, close: bool) -> Option<Position> {
        let (extracted, at) = self.extracted_at(at)?;
        let (index, distance) = extracted.content.text.nearest(at)?;
        (!close || distance <= LETTER_REACH).then_some((extracted.page.z_key, index))
    }

    pub(super) fn start_passage(&mut self, at: WorldPoint, whole_word: bool) -> Option<()> {
        let (page, index) = self.letter_at(at, true)?;
        let letters =
            if whole_word { self.extracted_at(at)?.0.content.text.word_at(index) } else { index..index + 1 };
        self.passage = Some(Passage { anchor: (page, letters.start), focus: (page, letters.end - 1) });
        Some(())
    }

    pub(super) fn extend_passage(&mut self, to: WorldPoint) {
        if let Some((focus, passage)) = self.letter_at(to, false).zip(self.passage.as_mut()) {
            passage.focus = focus;
        }
    }

    pub fn has_passage(&self) -> bool {
        self.passage.is_some() && self.drag.is_none()
    }

    /// The selected letters of each page. A range may reach past the end of its page.
    pub fn passage(&self) -> Vec<(PdfPage, Range<usize>)> {
        let on_page = |page: &Page| Some((page.pdf()?.clone(), self.passage?.on(page)?));
        self.layer.pages().filter_map(|(_, page)| on_page(page)).collect()
    }

    /// Each line of the passage, with its page.
    fn passage_lines(&self) -> Vec<(&Arc<Page>, WorldRect)> {
        let mut lines = Vec::new();
        for ExtractedPage { page, content, .. } in self.layer.all_extracted() {
            let range = self
                .passage
                .and_then(|passage| passage.on(page))
                .map_or(0..0, |range| content.text.own_range(range));
            lines.extend(content.text.lines(range).into_iter().map(|line| (page, page.place(line))));
        }
        lines
    }

    pub(super) fn passage_guides(&self) -> Vec<OverlayShape> {
        use super::dragging::Kind;
        let highlights =
            matches!(self.drag.as_ref().map(|drag| &drag.kind), Some(Kind::Passage { highlights: true }));
        let color =
            if highlights { self.kit.highlighter.color } else { OverlayShape::ACCENT }.with_alpha(0x48);
        self.passage
            .iter()
            .flat_map(|_| self.passage_lines())
            .map(|(_, line)| OverlayShape::patch(line, color))
            .collect()
    }

    pub(super) fn highlight_passage(&mut self) {
        let mut strokes = Strokes::default();
        for line in self.passage_lines().into_iter().map(|line| line.1).collect::<Vec<_>>() {
            let width = line.width().min(line.height());
            // The round ends reach a little past the text, so that they leave no corner of it bare.
            let half = (line.size().to_vector() - WorldVector::splat(width)).normalize()
                * (line.width().max(line.height()) / 2.0 - width / 4.0);
            let half = if half.is_finite() { half } else { WorldVector::zero() };
            let samples = [-half, half].map(|end| Sample { position: line.center() + end, pressure: 1.0 });
            let style = StrokeStyle { width: width as f32, ..self.kit.highlighter };
            strokes
                .push(self.layer.ids().allocate(), style, &samples)
                .unwrap_or_else(|cause| self.refuse(cause));
        }
        self.passage = None;
        self.replace(Vec::new(), keep_in_memory(pack(strokes.iter(), Tags::default())));
        self.history.end_step();
    }

    pub(super) fn link_at(&self, at: WorldPoint) -> Option<(&PdfPage, &Target)> {
        let (extracted, at) = self.extracted_at(at)?;
        let link = extracted.content.text.links.iter().find(|link| link.bounds.contains(at))?;
        Some((extracted.page.pdf()?, &link.target))
    }

    pub(super) fn follow_link_at(&mut self, at: WorldPoint) {
        if let Some((file, target)) = self.link_at(at).map(|(page, target)| (page.file.id, target.clone())) {
            self.follow(file, &target);
        }
    }

    /// Follows a link or an outline's entry, of the PDF with this id.
    pub fn follow(&mut self, file: i64, target: &Target) {
        match target {
            Target::Address(address) => {
                let scheme = address.split_once(':').unwrap_or_default().0.to_ascii_lowercase();
                if ["http", "https", "mailto"].contains(&scheme.as_str()) {
                    self.effects.push(Effect::Open(address.clone()));
                } else {
                    self.refuse(format!(
                        "only http, https and mailto links are opened, and this one leads to {address:.80}"
                    ));
                }
            }
            &Target::Page(index, up) => match self.find_pdf_page(file, index) {
                Some((number, page)) => {
                    let share = page
                        .pdf()
                        .filter(|_| page.turns == 0)
                        .zip(up)
                        .map(|(pdf, up)| 1.0 - up / pdf.size.height);
                    self.go_to_page(number, share.unwrap_or(0.0).into());
                }
                None => self.refuse("that page of the PDF is not on the board"),
            },
        }
    }

    fn find_pdf_page(&self, file: i64, index: u32) -> Option<(usize, Arc<Page>)> {
        let is_it = |page: &Page| page.pdf().is_some_and(|pdf| (pdf.file.id, pdf.index) == (file, index));
        self.layer
            .pages()
            .map(|(_, page)| page)
            .enumerate()
            .find(|(_, page)| is_it(page))
            .map(|(number, page)| (number, page.clone()))
    }

    pub(super) fn show_source(&mut self, source: &PdfPage, part: Box2D<f32>) {
        match self.find_pdf_page(source.file.id, source.index) {
            Some((_, page)) => self.reveal(page.place(part.scale(source.size.width, source.size.height))),
            None => {
                self.refuse(format!("page {} of {} is not on the board", source.number(), source.file.name))
            }
        }
    }

    /// The part of it that is on its first page.
    pub(super) fn lift_passage(&mut self) {
        let lines = self.passage_lines();
        let Some(first) = lines.iter().map(|line| line.0).min_by_key(|page| page.z_key).cloned() else {
            return;
        };
        let area = union_of(lines.iter().filter(|line| line.0.z_key == first.z_key).map(|line| line.1));
        self.lift(&first, area.unwrap_or_default().inflate(1.0, 1.0));
    }

    /// Without an area, the figure at the point.
    pub(super) fn lift_area(&mut self, at: WorldPoint, area: Option<WorldRect>) {
        let page = self.page_at(area.map_or(at, |area| area.center())).map(|page| page.1);
        match page.zip(area.or_else(|| self.figure_at(at))) {
            Some((page, area)) => self.lift(&page, area),
            None => self.refuse("drag a box on a PDF's page, or click a figure there"),
        }
    }

    /// The drawing at a point, grown over all the marks that touch it.
    fn figure_at(&self, at: WorldPoint) -> Option<WorldRect> {
        let page = self.page_at(at)?.1;
        let touching = |area: WorldRect, with_text: bool| {
            let mut pdf_items = Vec::new();
            self.layer.query(area, |_, item| {
                if let Item::PdfItem { extracted, index } = item
                    && extracted.page.z_key == page.z_key
                    && (with_text
                        || !matches!(
                            extracted.content.pdf_items[*index as usize].kind,
                            PdfItemKind::Text { .. }
                        ))
                {
                    // A slide's background is no part of a figure.
                    pdf_items.extend(
                        Some(item.exact_bounds()).filter(|pdf_item| pdf_item.area() < 0.8 * page.rect.area()),
                    );
                }
            });
            union_of(pdf_items)
        };
        let grown = |area: WorldRect| area.inflate(FIGURE_MARGIN, FIGURE_MARGIN);
        let mut figure = touching(grown(WorldRect::new(at, at)), false)?;
        for _ in 0..32 {
            figure = touching(grown(figure), false)?;
        }
        touching(grown(figure), true).map(grown)
    }

    fn lift(&mut self, page: &Page, area: WorldRect) {
        let Some(((source, area), to_page)) =
            page.pdf().zip(area.intersection(&page.rect)).zip(page.to_world().inverse())
        else {
            return;
        };
        let part = to_page
            .outer_transformed_box(&area)
            .to_f32()
            .to_untyped()
            .scale(1.0 / source.size.width, 1.0 / source.size.height);
        let figure = ObjectKind::Excerpt {
            source: source.clone(),
            part: part.intersection_unchecked(&ObjectKind::WHOLE),
        };
        let size = if page.turns % 2 == 1 { area.size().to_vector().yx().to_size() } else { area.size() };
        let centre = WorldPoint::new(page.rect.max.x + LIFT_GAP + area.width() / 2.0, area.center().y);
        let place = Placement { centre, size, angle: f64::from(page.turns) * std::f64::consts::FRAC_PI_2 };
        self.deselect();
        match Object::new(
            self.layer.ids().allocate(),
            figure,
            place,
            StrokeStyle { fill: Color::WHITE, ..StrokeStyle::pen(1.0, Color::INK) },
        )
        .checked()
        {
            Ok(excerpt) => {
                let keys = self.replace(Vec::new(), vec![Item::Object(excerpt)]);
                self.history.end_step();
                self.select(keys);
                self.tool = Tool::Select;
                if let Some(centre) = self.centre_that_shows(place.bounds()) {
                    self.jump_to(centre, self.camera.zoom());
                }
            }
            Err(cause) => self.refuse(cause),
        }
    }
}
