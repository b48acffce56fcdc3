//! The entries of an annotation's dictionary. PDFium has no calls for most, so lopdf reads a copy of the page.

use kurbo::{Affine, Point, Rect};
use lopdf::{Dictionary, Document, Object, ObjectId};
use pdfium_render::prelude::Pdfium;

use crate::document::Align;
use crate::pdf::ffi::RawDocument;
use crate::pdf::objects::{array, dictionary, name, numbers};
use crate::pdf::rewrite;

/// The copy has the page's annotations in the same order.
pub(super) fn copy_of_page(pdfium: &Pdfium, document: RawDocument<'_>, index: u32) -> Option<Document> {
    let copy = pdfium.create_new_pdf().ok()?;
    RawDocument::new(&copy).insert_pages(document, &[index as i32], 0)?;
    rewrite::parse(copy, None).ok()
}

#[derive(Clone, Copy)]
pub(super) struct Entries<'a> {
    pub document: &'a Document,
    pub id: Option<ObjectId>,
    pub entries: &'a Dictionary,
    pub rect: Rect,
}

impl<'a> Entries<'a> {
    /// Returns each annotation of a page, or `None` in the place of a damaged one.
    pub fn all_on(document: &'a Document, page: ObjectId) -> Vec<Option<Self>> {
        let read = |annotation| {
            let (id, Object::Dictionary(entries)) = document.dereference(annotation).ok()? else {
                return None;
            };
            let [x0, y0, x1, y1] = numbers(document, array(document, entries, "Rect"))?;
            Some(Self { document, id, entries, rect: Rect::new(x0, y0, x1, y1).abs() })
        };
        let annotations =
            document.get_dictionary(page).map_or(&[][..], |page| array(document, page, "Annots"));
        annotations.iter().map(read).collect()
    }

    pub fn name(&self, key: &str) -> &'a [u8] {
        name(self.document, self.entries, key)
    }

    pub fn number(&self, holder: &Dictionary, key: &str) -> Option<f64> {
        holder.get_deref(key.as_bytes(), self.document).ok()?.as_float_f64().ok()
    }

    pub fn list(&self, holder: &Dictionary, key: &str) -> Vec<f64> {
        self.numbers_in(array(self.document, holder, key))
    }

    pub fn numbers_in(&self, items: &[Object]) -> Vec<f64> {
        let number = |item| Some(numbers::<1>(self.document, std::slice::from_ref(item))?[0]);
        items.iter().filter_map(number).collect()
    }

    pub fn points(&self, key: &str) -> Vec<Point> {
        self.list(self.entries, key).as_chunks().0.iter().map(|&[x, y]| Point::new(x, y)).collect()
    }

    pub fn string(&self, key: &str) -> String {
        let string = self.entries.get_deref(key.as_bytes(), self.document);
        string.and_then(decode).unwrap_or_default()
    }

    pub fn width(&self) -> f64 {
        let width = dictionary(self.document, self.entries, "BS").and_then(|style| self.number(style, "W"));
        width.or_else(|| self.list(self.entries, "Border").get(2).copied()).unwrap_or(1.0)
    }

    /// Returns its border's style, if that is dashed.
    pub fn dashed_style(&self) -> Option<&'a Dictionary> {
        dictionary(self.document, self.entries, "BS").filter(|style| name(self.document, style, "S") == b"D")
    }

    pub fn opacity(&self) -> f64 {
        self.number(self.entries, "CA").unwrap_or(1.0).clamp(0.0, 1.0)
    }

    /// Returns the names of a line's endings.
    pub fn endings(&self) -> Vec<&'a [u8]> {
        let endings = self.entries.get_deref(b"LE", self.document).unwrap_or(&Object::Null);
        let endings = endings.as_array().map_or(std::slice::from_ref(endings), Vec::as_slice);
        endings.iter().map(|ending| ending.as_name().unwrap_or_default()).collect()
    }

    /// Returns the box of a square, a circle or free text, which may be smaller than the annotation's.
    pub fn frame(&self) -> Rect {
        let [left, bottom, right, top] = self.list(self.entries, "RD").try_into().unwrap_or_default();
        self.rect - kurbo::Insets::new(left, bottom, right, top)
    }

    /// Returns the size of free text, the channels of its colour, and its alignment.
    pub fn text_style(&self) -> (f64, Vec<f64>, Align) {
        let style = lopdf::content::Content::decode(self.string("DA").as_bytes());
        let (mut size, mut color) = (12.0, vec![0.0]);
        for step in style.map_or(Vec::new(), |style| style.operations) {
            match (&*step.operator, &self.numbers_in(&step.operands)[..]) {
                ("Tf", &[own]) if (1.0..1e4).contains(&own) => size = own,
                ("g" | "rg" | "k", channels) => color = channels.into(),
                _ => {}
            }
        }
        let align = match self.number(self.entries, "Q") {
            Some(1.0) => Align::Center,
            Some(2.0) => Align::End,
            _ => Align::Start,
        };
        (size, color, align)
    }

    /// Returns its normal appearance, and the matrix that draws that on the page.
    pub fn appearance(&self) -> Option<(ObjectId, Affine)> {
        let mut normal = dictionary(self.document, self.entries, "AP")?.get(b"N").ok()?;
        if let Ok((_, Object::Dictionary(states))) = self.document.dereference(normal) {
            normal = states.get(self.name("AS")).ok()?;
        }
        let form = &self.document.dereference(normal).ok()?.1.as_stream().ok()?.dict;
        let [x0, y0, x1, y1] = self.list(form, "BBox").try_into().ok()?;
        let matrix = self.list(form, "Matrix").try_into().map_or(Affine::IDENTITY, Affine::new);
        let (own, rect) = (matrix.transform_rect_bbox(Rect::new(x0, y0, x1, y1)), self.rect);
        let fit = Affine::translate(rect.origin().to_vec2())
            * Affine::scale_non_uniform(rect.width() / own.width(), rect.height() / own.height())
            * Affine::translate(-own.origin().to_vec2());
        fit.is_finite().then_some((normal.as_reference().ok()?, fit))
    }
}

/// lopdf drops the line breaks of a text that is not Unicode.
fn decode(string: &Object) -> lopdf::Result<String> {
    match string.as_str()? {
        [0xfe, 0xff, ..] | [0xef, 0xbb, 0xbf, ..] => lopdf::decode_text_string(string),
        bytes => bytes
            .split_inclusive(u8::is_ascii_whitespace)
            .map(|word| {
                let letters = word.trim_ascii_end();
                Ok(lopdf::decode_text_string(&Object::string_literal(letters))?
                    + &String::from_utf8_lossy(&word[letters.len()..]))
            })
            .collect(),
    }
}
