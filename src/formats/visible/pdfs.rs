//! PDFs of which only some pages, or only some figures, are shown.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::{Context, Result};
use rustc_hash::FxHashMap;

use super::{Destination, Trimmed};
use crate::document::{Attachment, Item, Object, ObjectKind, PageOrigin, PdfPage};
use crate::formats::IoContext;

/// The password that pruning needs was not given.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub(in crate::formats) struct Locked(String);

/// What some items show of one PDF.
struct Use {
    file: Arc<Attachment>,
    /// These pages are shown whole, by their index. Each lacks the annotations that all of its copies lack.
    pages: BTreeMap<u32, PdfPage>,
    /// These are the positions of the items.
    items: Vec<usize>,
    has_lone_figures: bool,
}

impl Use {
    /// Pages that are left out at the end show only once the PDF's length is known.
    fn is_known_partial(&self) -> bool {
        let count =
            self.file.page_count.get().copied().or(self.pages.last_key_value().map(|(last, _)| last + 1));
        self.has_lone_figures
            || count != Some(self.pages.len() as u32)
            || self.pages.values().any(PdfPage::hides_annotations)
    }
}

fn whole_page(item: &Item) -> Option<&PdfPage> {
    match item.object().map(|object| &object.kind) {
        Some(ObjectKind::Excerpt { part, .. }) if *part != ObjectKind::WHOLE => None,
        _ => item.pdf_page(),
    }
}

fn uses<'a>(items: impl Iterator<Item = (usize, &'a Item)> + Clone) -> Vec<Use> {
    let (mut uses, mut positions) = (Vec::new(), FxHashMap::default());
    for (position, item) in items.clone() {
        let Some(page) = item.pdf_page() else { continue };
        let own = *positions.entry(page.file.id).or_insert_with(|| {
            let (pages, items) = Default::default();
            uses.push(Use { file: page.file.clone(), pages, items, has_lone_figures: false });
            uses.len() - 1
        });
        uses[own].items.push(position);
        if let Some(page) = whole_page(item) {
            let common =
                &mut uses[own].pages.entry(page.index).or_insert_with(|| page.clone()).removed_annotations;
            *common = common
                .iter()
                .copied()
                .filter(|id| page.removed_annotations.binary_search(id).is_ok())
                .collect();
        }
    }
    for page in items.filter_map(|(_, item)| item.pdf_page()) {
        let own = &mut uses[positions[&page.file.id]];
        own.has_lone_figures |= !own.pages.contains_key(&page.index);
    }
    uses
}

/// Returns the PDFs that are known to have pages or annotations which `items` do not show.
pub(crate) fn lacks_pages(items: &[Item]) -> Vec<Arc<Attachment>> {
    uses(items.iter().enumerate()).into_iter().filter(Use::is_known_partial).map(|used| used.file).collect()
}

pub(super) fn trim(
    items: &mut [Item],
    destination: Destination,
    io: IoContext<'_>,
    trimmed: &mut Trimmed,
) -> Result<()> {
    let takes_file = |item: &Item| match destination {
        Destination::Board | Destination::Copy => true,
        Destination::Pages(_) => item.page().is_some(),
        Destination::Drawing(_) => false,
    };
    for used in uses(items.iter().enumerate().filter(|(_, item)| takes_file(item))) {
        let name = &used.file.name;
        if !used.is_known_partial() && used.file.page_count.get().is_none() {
            // What stays on its board is no reason to ask for a password.
            let ask = |name: &str, wrong| {
                let password = match destination {
                    Destination::Board => crate::pdf::password_without_asking(wrong),
                    _ => (io.ask)(name, wrong),
                };
                password.with_context(|| {
                    Locked(format!(
                        "{name} may hold pages that are not on the board, and checking needs its password"
                    ))
                })
            };
            match io.assets.workers.unlock(&used.file, &ask) {
                Ok(_) => {}
                Err(error) if error.is::<Locked>() => trimmed.failures.push(error),
                Err(error) => trimmed
                    .warnings
                    .push(format!("{name} was not checked for pages that are not on the board: {error:#}")),
            }
        }
        if used.is_known_partial() {
            io.progress.begin(&format!("Leaving out the rest of {name}"), used.items.len() as u64);
            match rewrite(items, &used, io, &mut trimmed.warnings) {
                Ok(new) => used.items.iter().zip(new).for_each(|(&position, item)| items[position] = item),
                Err(error) if error.is::<Locked>() => trimmed.failures.push(error),
                Err(error) => trimmed.failures.push(
                    error.context(format!("the pages of {name} that are not shown cannot be taken out")),
                ),
            }
            io.progress.advance(0)?;
        }
    }
    Ok(())
}

/// Returns the items of `used`, reading a PDF of their pages alone, or each a PDF of its own figure.
fn rewrite(items: &[Item], used: &Use, io: IoContext<'_>, warnings: &mut Vec<String>) -> Result<Vec<Item>> {
    let (file, workers) = (&used.file, &io.assets.workers);
    workers.unlock(file, &|name, wrong| (io.ask)(name, wrong).with_context(|| {
        Locked(format!("{name} still holds pages or comments that are not on the board, and will until it is opened with its password"))
    }))?;
    let kept = Vec::from_iter(used.pages.values().cloned());
    let mut pruned = None;
    if !kept.is_empty() {
        let (part, was_signed) = workers.prune(file, &kept)?;
        if was_signed {
            let name = &file.name;
            warnings.push(format!(
                "the signature of {name} is left out, as it cannot hold without all its pages and comments"
            ));
        }
        pruned = Some(part);
    }
    let mut source_hash = None;
    let mut rewrite_one = |item: &Item| -> Result<Item> {
        let old = item.pdf_page().context("it shows no page")?;
        let (page, page_count) = (old.number(), file.page_count.get().copied());
        let origin = match (&old.origin, &source_hash) {
            (Some(origin), _) => origin.clone(),
            (None, Some(hash)) => {
                PageOrigin { sha256: Arc::clone(hash), page, page_count, without: Vec::new() }
            }
            (None, None) => PageOrigin {
                sha256: source_hash.insert(file.sha256()?).clone(),
                page,
                page_count,
                without: Vec::new(),
            },
        };
        io.progress.advance(1)?;
        if let (Some(part), Ok(index)) = (&pruned, kept.binary_search_by_key(&old.index, |page| page.index)) {
            let origin = Some(PageOrigin { without: kept[index].removed_annotations.to_vec(), ..origin });
            return Ok(item.with_pdf_page(PdfPage {
                file: part.clone(),
                index: index as u32,
                origin,
                ..old.clone()
            }));
        }
        let object = item.object().context("it is no figure")?;
        let source =
            PdfPage { origin: Some(origin), ..crate::formats::write::figure_as_pdf(object, io, warnings)? };
        let kind = ObjectKind::Excerpt { source, part: ObjectKind::WHOLE };
        Ok(Item::Object(Object { kind, ..Object::clone(object) }.checked()?))
    };
    used.items.iter().map(|&position| rewrite_one(&items[position])).collect()
}
