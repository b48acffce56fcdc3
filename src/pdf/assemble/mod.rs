//! Binding an exported PDF from the original pages, our own sheets and the marks that lie on them.

mod graft;
pub(super) mod output_page;
pub(super) mod relink;
mod update;
pub(super) mod xref_repair;

use std::io::Write;
use std::ops::Range;

use lopdf::{Document, Object};

use pdfium_render::prelude::{PdfDocument, Pdfium};

use super::PdfError;
use super::annotations::write::{self, PageAnnotations};
use super::annotations::{appearance, flatten};
use super::ffi::RawDocument;
use super::protocol::RequestFile;
use super::rewrite;
use output_page::{Assembly, OutputPage};
use relink::Links;
use xref_repair::XrefRepair;

/// Returns what could not be kept, for the user to hear. `open` opens a file of the job afresh, and `read`
/// gives its bytes.
///
/// The result has the protection of any protected file, even of one that gives it no page.
pub(super) fn assemble<'a>(
    pdfium: &'a Pdfium,
    &Assembly { pages: ref output_pages, flattens, paper }: &Assembly,
    files: &[RequestFile],
    open: impl Fn(usize) -> Result<PdfDocument<'a>, PdfError>,
    read: impl Fn(usize) -> Result<Vec<u8>, PdfError>,
    output: &mut dyn Write,
) -> Result<Vec<String>, PdfError> {
    let documents = (0..files.len()).map(&open).collect::<Result<Vec<_>, _>>()?;
    let sources: Vec<_> = documents.iter().map(RawDocument::new).collect();
    let pages_of = |file: usize| {
        output_pages
            .iter()
            .filter(move |output_page| output_page.page.0 == file)
            .map(|output_page| output_page.page.1)
    };
    // One original is changed in place, which keeps its outline, its forms and its encryption.
    let is_whole = |&file: &usize| pages_of(file).eq(0..sources[file].page_count() as u32);
    // One that needs a password goes before one that only has restrictions.
    let encrypted = (0..files.len()).filter(|&file| sources[file].is_encrypted());
    let protector = encrypted.min_by_key(|&file| files[file].password.is_none());
    let base = match protector {
        Some(file) => pages_of(file).next().map(|_| file),
        None => output_pages.first().map(|output_page| output_page.page.0).filter(is_whole),
    };
    let book = base.map_or_else(|| pdfium.create_new_pdf().map_err(|_| PdfError::Damaged), &open)?;
    let raw = RawDocument::new(&book);

    let mut next_own = 0;
    let mut is_in_place = |output_page: &OutputPage| {
        (Some(output_page.page.0) == base && output_page.page.1 >= next_own)
            .then(|| next_own = output_page.page.1 + 1)
            .is_some()
    };
    let in_place: Vec<_> =
        output_pages.iter().map(|output_page| (output_page, is_in_place(output_page))).collect();
    let kept: Vec<_> = in_place.iter().filter(|each| each.1).map(|each| each.0.page.1).collect();
    let is_incremental = base.is_some() && kept.len() == raw.page_count() as usize;
    raw.keep_pages(&kept);

    let (mut at, mut to_graft) = (0, Vec::new());
    for run in in_place.chunk_by(|a, b| (a.0.page.0, a.1) == (b.0.page.0, b.1)) {
        if !run[0].1 {
            let indices: Vec<_> = run.iter().map(|each| each.0.page.1 as i32).collect();
            let source = sources[run[0].0.page.0];
            raw.insert_pages(source, &indices, at).ok_or(PdfError::DamagedPage)?;
            if run[0].0.is_original && needs_graft(pdfium, source, &indices).ok_or(PdfError::DamagedPage)? {
                to_graft.push(at..at + run.len());
            }
        }
        at += run.len();
    }

    let (mut links, mut marked) = (Links::new(output_pages, &sources, base), Vec::new());
    for (number, &(output_page, is_in_place)) in (0..).zip(&in_place) {
        let has_links =
            !is_in_place && links.take_from(number, sources[output_page.page.0], output_page.page);
        // An incremental save writes again every page that was loaded.
        let OutputPage { removed_annotations, area, annotations, .. } = output_page;
        let is_changed = !annotations.is_empty() || !removed_annotations.is_empty() || output_page.turns != 0;
        if is_changed || has_links || (flattens && output_page.is_original) {
            let page = raw.page(number).ok_or(PdfError::DamagedPage)?;
            if has_links {
                page.0.remove_inner_links();
            }
            page.0.hide_annotations(&[], removed_annotations);
            if flattens {
                appearance::add_missing(pdfium, raw, number, page.0);
                book.pages()
                    .get(number as _)
                    .ok()
                    .as_ref()
                    .and_then(appearance::generate_others)
                    .ok_or(PdfError::DamagedPage)?;
            }
            if !annotations.is_empty() {
                let (to_pdf, frame) =
                    (page.0.page_space().cast().inverse().ok_or(PdfError::DamagedPage)?, page.0.frame().0);
                if let Some(area) = area.map(|area| to_pdf.outer_transformed_box(&area).to_f32())
                    && !frame.inflate(0.5, 0.5).contains_box(&area)
                {
                    page.0.widen(frame.union(&area));
                }
                page.0.add_placeholder(update::placeholder_flags(number));
                marked.push(PageAnnotations { number, to_pdf, annotations });
            }
            if output_page.turns != 0 {
                page.0.turn(output_page.turns);
            }
        }
    }

    let mut warnings =
        protector.map_or(Vec::new(), |file| protection_warnings(file, output_pages, files, &sources));
    let has_other_form = |run: &Range<usize>| sources[output_pages[run.start].page.0].has_xfa_form();
    warnings.extend(
        to_graft
            .iter()
            .any(has_other_form)
            .then(|| "an XFA form keeps its fields, but not its scripts".into()),
    );
    let signed: Vec<_> = (0..files.len())
        .filter(|&file| pages_of(file).next().is_some() && sources[file].is_signed())
        .collect();
    let is_rewritten = links.are_needed()
        || !to_graft.is_empty()
        || (protector.is_some() && base.is_none())
        || flattens
        || (!is_incremental && !(signed.is_empty() && marked.is_empty()));
    for &file in signed.iter().filter(|&&file| is_rewritten || Some(file) != base) {
        warnings.push(format!(
            "the signature of {} is left out, as it cannot hold here; export that PDF by itself, without flattening, to keep it",
            files[file].name
        ));
    }
    let password = |file: usize| files[file].password.as_deref();
    let protection_of = |file: usize| {
        let model = open(file)?;
        RawDocument::new(&model).keep_pages(&[0]);
        rewrite::parse(model, password(file))
    };
    if !is_rewritten {
        let original = match base {
            Some(base) if is_incremental => files[base].length,
            _ => u64::MAX,
        };
        let mut split = XrefRepair::after(original, output);
        let appended = raw
            .save(is_incremental, &mut split)
            .and_then(|()| split.finish().ok())
            .ok_or(PdfError::Damaged)?;
        if !marked.is_empty() {
            let encryption =
                protector.map(protection_of).transpose()?.and_then(|model| model.encryption_state);
            let whole = || rewrite::parse(open(base?).ok()?, password(base?)).ok();
            update::append((original, &appended), &marked, read, whole, encryption.as_ref(), output)?;
        }
        return Ok(warnings);
    }

    let mut document = rewrite::parse(book, base.and_then(password))?;
    to_graft.sort_by_key(|run| output_pages[run.start].page.0);
    for runs in to_graft.chunk_by(|a, b| output_pages[a.start].page.0 == output_pages[b.start].page.0) {
        let file = output_pages[runs[0].start].page.0;
        let is_grafted = rewrite::parse(open(file)?, password(file)).is_ok_and(|source| {
            runs.iter().all(|run| graft::graft(&mut document, &source, output_pages, run.clone()).is_ok())
        });
        if !is_grafted {
            warnings.push(format!(
                "{} is damaged, so form values may be missing and hidden layers may show",
                files[file].name
            ));
        }
    }
    links.add_to(&mut document).map_err(|_| PdfError::Damaged)?;
    if let (Some(file), None) = (protector, base) {
        rewrite::protect_like(&mut document, protection_of(file)?);
    }
    let (lists, mut objects) = write::write(&marked, document.max_id + 1, read)?;
    update::replace_placeholders(&mut document, &marked, lists)?;
    if flattens {
        document.objects.extend(objects.by_ref());
        flatten_all(&mut document, paper).map_err(|_| PdfError::Damaged)?;
    }
    rewrite::save(document, objects, output).map(|()| warnings)
}

fn flatten_all(document: &mut Document, paper: Option<euclid::default::Size2D<f64>>) -> lopdf::Result<()> {
    document.max_id = document.objects.last_key_value().map_or(0, |(id, _)| id.0);
    for page in Vec::from_iter(document.page_iter()) {
        flatten::flatten(document, page)?;
        paper.map_or(Ok(()), |paper| flatten::fit(document, page, paper))?;
    }
    // A comment's text can no longer be seen, so it must not stay behind, even where the tags lead to it.
    for object in document.objects.values_mut() {
        let kind = object
            .as_dict()
            .ok()
            .filter(|it| it.has(b"Rect"))
            .and_then(|it| it.get(b"Subtype").ok()?.as_name().ok());
        if kind.is_some_and(|kind| kind != b"Link" && kind != b"Widget") {
            *object = Object::Null;
        }
    }
    document.prune_objects();
    Ok(())
}

/// Returns what the user may not expect of an export that is protected as `protector` is.
fn protection_warnings(
    protector: usize,
    output_pages: &[OutputPage],
    files: &[RequestFile],
    sources: &[RawDocument<'_>],
) -> Vec<String> {
    let (RequestFile { name, password, .. }, restrictions) =
        (&files[protector], sources[protector].restrictions());
    let others = || (0..files.len()).filter(|&file| file != protector && sources[file].is_encrypted());
    let has_own_pages = output_pages.iter().any(|output_page| output_page.page.0 == protector);
    let has_other_pages = !has_own_pages
        || output_pages.iter().any(|output_page| output_page.is_original && output_page.page.0 != protector);
    let mut warnings = Vec::new();
    if password.is_some() && (has_other_pages || others().next().is_some()) {
        warnings.push(format!("{name} is protected, so all of the export has its password"));
    }
    if has_other_pages && !restrictions.is_empty() {
        warnings.push(format!(
            "{name} is restricted, so no page of the export allows {}",
            restrictions.join(", ")
        ));
    }
    for file in others()
        .filter(|&file| sources[file].restrictions().iter().any(|right| !restrictions.contains(right)))
    {
        warnings.push(format!(
            "the export has the restrictions of {name}, and not those of {}",
            files[file].name
        ));
    }
    warnings
}

/// Returns whether copies of these pages have layers, fields or pop-up notes. PDFium has no call that tells
/// of layers, and a trial copy costs only as much as the pages do, however large their file is.
fn needs_graft(pdfium: &Pdfium, source: RawDocument<'_>, indices: &[i32]) -> Option<bool> {
    let (trial, mut bytes) = (pdfium.create_new_pdf().ok()?, Vec::new());
    RawDocument::new(&trial).insert_pages(source, indices, 0)?;
    RawDocument::new(&trial).save(false, &mut bytes)?;
    let signs = ["/Type/OCG", "/Subtype/Widget", "/Subtype/Popup"];
    Some(signs.iter().any(|sign| memchr::memmem::find(&bytes, sign.as_bytes()).is_some()))
}
