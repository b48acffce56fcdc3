//! The outline and the links between pages, for an export that is bound from several PDFs. PDFium
//! drops both when it copies pages, and cannot write them, so lopdf does.

use std::io::Write;

use euclid::default::Box2D;
use lopdf::{Bookmark, Document, Object, dictionary};
use rustc_hash::FxHashMap;

use super::binding::{Leaf, PageRef};
use super::ffi::RawDocument;
use crate::document::Target;

/// Pages are those of the export, from 0.
pub(super) struct Links {
    numbers: FxHashMap<PageRef, u32>,
    /// Each heading's depth, title and page.
    outline: Vec<(u8, String, u32)>,
    /// The page and the box, then the page and the height that they lead to.
    links: Vec<(u32, Box2D<f32>, u32, Option<f32>)>,
    has_new_headings: bool,
    has_lost_links: bool,
}

impl Links {
    /// The `base` has its own outline still, which is replaced only if another has one too.
    pub fn new(leaves: &[Leaf], sources: &[RawDocument<'_>], base: Option<usize>) -> Self {
        let numbers: FxHashMap<_, _> =
            leaves.iter().enumerate().rev().map(|(number, leaf)| (leaf.page, number as u32)).collect();
        let (mut outline, mut has_new_headings) = (Vec::new(), false);
        for (file, source) in sources.iter().enumerate() {
            for heading in source.contents().outline {
                if let Some(Target::Page(index, _)) = heading.target
                    && let Some(&number) = numbers.get(&(file, index))
                {
                    outline.push((heading.depth, heading.title, number));
                    has_new_headings |= Some(file) != base;
                }
            }
        }
        Self { numbers, outline, links: Vec::new(), has_new_headings, has_lost_links: false }
    }

    /// Notes the links of a copied page, and returns whether it has any.
    pub fn take_from(
        &mut self,
        number: u32,
        source: RawDocument<'_>,
        (file, index): PageRef,
        can_add: bool,
    ) -> bool {
        let links = source.page(index).map(|page| page.0.inner_links()).unwrap_or_default();
        self.has_lost_links |= !can_add && !links.is_empty();
        self.links.extend(
            links.iter().filter_map(|&(area, to, height)| {
                Some((number, area, *self.numbers.get(&(file, to))?, height))
            }),
        );
        !links.is_empty()
    }

    pub fn are_needed(&self) -> bool {
        self.has_new_headings || self.has_lost_links || !self.links.is_empty()
    }

    pub fn add_to(self, pdf: &[u8], mut output: &mut dyn Write) -> anyhow::Result<()> {
        let mut document = Document::load_mem(pdf)?;
        let pages: Vec<_> = document.page_iter().collect();
        let page = |number: u32| {
            pages.get(number as usize).copied().ok_or_else(|| anyhow::anyhow!("a page is missing"))
        };
        for run in self.links.chunk_by(|a, b| a.0 == b.0) {
            let own = page(run[0].0)?;
            let old =
                document.get_dictionary(own)?.get_deref(b"Annots", &document).and_then(Object::as_array);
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
        for (depth, title, number) in self.outline.into_iter().filter(|_| self.has_new_headings) {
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
        document.save_to(&mut output)?;
        Ok(())
    }
}
