//! The outline, the page labels and the links between pages, for an export that is bound from several
//! PDFs. PDFium drops them when it copies pages, and cannot write them, so lopdf does.

use euclid::default::Box2D;
use lopdf::{Bookmark, Document, Object, dictionary};
use rustc_hash::FxHashMap;

use super::output_page::{OutputPage, PageRef};
use crate::document::Target;
use crate::pdf::ffi::RawDocument;

/// Pages are those of the export, from 0.
pub(crate) struct Links {
    numbers: FxHashMap<PageRef, u32>,
    /// Each heading has its depth, title and page.
    outline: Vec<(u8, String, u32)>,
    /// Each link has its page and box, and then the page and the height that it leads to.
    links: Vec<(u32, Box2D<f32>, u32, Option<f32>)>,
    /// There is one for every page, or none if the export has the right labels already.
    labels: Vec<String>,
    has_new_headings: bool,
}

impl Links {
    /// The `base` has its own outline still, which is replaced only if another has one too.
    pub fn new(output_pages: &[OutputPage], sources: &[RawDocument<'_>], base: Option<usize>) -> Self {
        let numbers: FxHashMap<_, _> = output_pages
            .iter()
            .enumerate()
            .rev()
            .map(|(number, output_page)| (output_page.page, number as u32))
            .collect();
        let (mut outline, mut has_new_headings) = (Vec::new(), false);
        let mut own_labels = Vec::new();
        for (file, source) in sources.iter().enumerate() {
            let contents = source.contents();
            own_labels.push(contents.labels);
            for heading in contents.outline {
                if let Some(Target::Page(index, _)) = heading.target
                    && let Some(&number) = numbers.get(&(file, index))
                {
                    outline.push((heading.depth, heading.title, number));
                    has_new_headings |= Some(file) != base;
                }
            }
        }
        // A page without a label shows its position.
        let shown = |label: Option<&String>, at: usize| {
            label.filter(|label| !label.is_empty()).cloned().unwrap_or_else(|| (at + 1).to_string())
        };
        let wanted = |(at, output_page): (usize, &OutputPage)| {
            shown(own_labels[output_page.page.0].get(output_page.page.1 as usize), at)
        };
        let mut labels: Vec<_> = output_pages.iter().enumerate().map(wanted).collect();
        // The export itself is not asked, as an incremental save writes again all that was read of it.
        let present =
            base.map(|base| &own_labels[base]).filter(|own| own.iter().any(|label| !label.is_empty()));
        let is_right = |at: usize| match present {
            Some(present) => at < present.len() && labels[at] == shown(present.get(at), at),
            None => labels[at] == shown(None, at),
        };
        // Labels that run on over our own sheets are not worth writing a whole book anew.
        if (0..output_pages.len()).all(|at| !output_pages[at].is_original || is_right(at)) {
            labels.clear();
        }
        Self { numbers, outline, links: Vec::new(), labels, has_new_headings }
    }

    /// Notes the links of a copied page, and returns whether it has any.
    pub fn take_from(&mut self, number: u32, source: RawDocument<'_>, (file, index): PageRef) -> bool {
        let links = source.page(index).map(|page| page.0.inner_links()).unwrap_or_default();

        self.links.extend(
            links.iter().filter_map(|&(area, to, height)| {
                Some((number, area, *self.numbers.get(&(file, to))?, height))
            }),
        );
        !links.is_empty()
    }

    pub fn are_needed(&self) -> bool {
        self.has_new_headings || self.has_new_labels() || !self.links.is_empty()
    }

    fn has_new_labels(&self) -> bool {
        !self.labels.is_empty()
    }

    pub fn add_to(self, document: &mut Document) -> anyhow::Result<()> {
        if self.has_new_labels() {
            set_labels(document, &self.labels)?;
        }
        let pages: Vec<_> = document.page_iter().collect();
        let page = |number: u32| {
            pages.get(number as usize).copied().ok_or_else(|| anyhow::anyhow!("a page is missing"))
        };
        for run in self.links.chunk_by(|a, b| a.0 == b.0) {
            let own = page(run[0].0)?;
            let old = document.get_dictionary(own)?.get_deref(b"Annots", document).and_then(Object::as_array);
            let mut annotations = old.cloned().unwrap_or_default();
            for &(_, area, to, height) in run {
                let destination = vec![
                    page(to)?.into(),
                    "XYZ".into(),
                    Object::Null,
                    height.map_or(Object::Null, |height| Object::Real(height.into())),
                    Object::Null,
                ];
                let rect = Vec::from(
                    [area.min.x, area.min.y, area.max.x, area.max.y].map(|edge| Object::Real(edge.into())),
                );
                let border = vec![Object::Integer(0); 3];
                annotations.push(document.add_object(dictionary! { "Type" => "Annot", "Subtype" => "Link", "Rect" => rect, "Border" => border, "Dest" => destination }).into());
            }
            document.get_dictionary_mut(own)?.set("Annots", annotations);
        }
        let mut parents: Vec<(u8, u32)> = Vec::new();
        let headings = if self.has_new_headings { self.outline } else { Vec::new() };
        for (depth, title, number) in headings {
            parents.retain(|parent| parent.0 < depth);
            parents.push((
                depth,
                document.add_bookmark(
                    Bookmark::new(title, [0.0; 3], 0, page(number)?),
                    parents.last().map(|parent| parent.1),
                ),
            ));
        }
        if let Some(outline) = document.build_outline() {
            document.catalog_mut()?.set("Outlines", outline);
        }
        Ok(())
    }
}

/// There must be one label for each page.
pub(crate) fn set_labels(document: &mut Document, labels: &[String]) -> lopdf::Result<()> {
    let entry = |(at, label): (i64, &String)| {
        let style = match label.parse::<i32>() {
            Ok(number @ 1..) if number.to_string() == *label => {
                dictionary! { "S" => "D", "St" => number }
            }
            _ => dictionary! { "P" => lopdf::text_string(label) },
        };
        [Object::Integer(at), style.into()]
    };
    let entries: Vec<_> = (0..).zip(labels).flat_map(entry).collect();
    document.catalog_mut()?.set("PageLabels", dictionary! { "Nums" => entries });
    Ok(())
}
