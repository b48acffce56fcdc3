//! Which resources a content stream uses. Pages often share one list of every picture in the document.

use euclid::default::Box2D;
use lopdf::content::{Content, Operation};
use lopdf::{Dictionary, Document, Object, Stream};
use rustc_hash::FxHashSet;

use super::{Layers, compressed, content};
use crate::pdf::objects::{dictionary, entries, name, owned};

const CATEGORIES: [&str; 7] =
    ["XObject", "Font", "ExtGState", "ColorSpace", "Pattern", "Shading", "Properties"];
/// These colour spaces apply without being named.
const DEFAULT_SPACES: [&str; 3] = ["DefaultGray", "DefaultRGB", "DefaultCMYK"];

pub(super) struct Trimmed {
    /// `None` if all of it can be seen, and it stays as it is.
    pub content: Option<Vec<u8>>,
    pub resources: Dictionary,
}

/// Leaves out of a content stream what is hidden or outside `frame`, and gives the resources that the rest uses.
pub(super) fn trim(
    source: &Document,
    layers: &Layers,
    bytes: &[u8],
    resources: &Dictionary,
    frame: Option<Box2D<f64>>,
) -> Trimmed {
    let mut used = Used {
        source,
        resources,
        kept: Default::default(),
        seen: FxHashSet::default(),
        borrowers: Vec::new(),
    };
    let mut trimmed = None;
    match Content::decode_strict(bytes) {
        Ok(Content { mut operations }) => {
            if content::remove_unseen(&mut operations, source, layers, resources, frame) {
                trimmed = Content { operations: &operations }.encode().ok();
            }
            operations.iter().for_each(|operation| used.add_operands(operation));
        }
        Err(_) => used.add_words(bytes),
    }
    DEFAULT_SPACES.iter().for_each(|space| used.add("ColorSpace", space.as_bytes()));
    while let Some(borrower) = used.borrowers.pop() {
        used.add_words(&borrower);
    }
    let kept = CATEGORIES.into_iter().zip(used.kept).filter(|(_, kept)| !kept.is_empty());
    Trimmed {
        content: trimmed,
        resources: kept.map(|(category, kept)| (category, Object::from(kept))).collect(),
    }
}

/// The same for a form or a pattern. If its bytes stay as they are, gives only its new entries.
pub(super) fn trim_stream(source: &Document, layers: &Layers, stream: &Stream) -> Result<Stream, Dictionary> {
    let mut entries = stream.dict.clone();
    let Some(resources) = dictionary(source, &stream.dict, "Resources") else { return Err(entries) };
    let trimmed = trim(source, layers, &plain(stream), resources, None);
    entries.set("Resources", trimmed.resources);
    match trimmed.content {
        Some(content) => Ok(compressed(entries, content)),
        None => Err(entries),
    }
}

/// The same for a Type 3 font, whose glyphs are content streams.
pub(super) fn trim_font(source: &Document, layers: &Layers, font: &mut Dictionary) {
    if font.has(b"CharProcs") && font.has(b"Resources") {
        let trimmed = trim(source, layers, &glyphs(source, font), &owned(source, font, "Resources"), None);
        font.set("Resources", trimmed.resources);
    }
}

fn glyphs(source: &Document, font: &Dictionary) -> Vec<u8> {
    let glyphs = dictionary(source, font, "CharProcs").into_iter().flatten();
    let streams = glyphs.filter_map(|(_, glyph)| source.dereference(glyph).ok()?.1.as_stream().ok());
    streams.map(plain).collect::<Vec<_>>().join(&b'\n')
}

/// Like PDFium, takes a stream that cannot be decoded as it stands.
fn plain(stream: &Stream) -> Vec<u8> {
    stream.get_plain_content().unwrap_or_else(|_| stream.content.clone())
}

struct Used<'a> {
    source: &'a Document,
    resources: &'a Dictionary,
    /// For each of the categories.
    kept: [Dictionary; CATEGORIES.len()],
    seen: FxHashSet<(&'static str, Vec<u8>)>,
    /// The content of forms and fonts that have no resources of their own, and so use these.
    borrowers: Vec<Vec<u8>>,
}

impl Used<'_> {
    fn add_operands(&mut self, operation: &Operation) {
        let category = match (operation.operator.as_str(), &operation.operands[..]) {
            ("Do", _) => "XObject",
            ("Tf", _) => "Font",
            ("gs", _) => "ExtGState",
            ("cs" | "CS", _) => "ColorSpace",
            ("scn" | "SCN", _) => "Pattern",
            ("sh", _) => "Shading",
            ("BDC" | "DP", [_, Object::Name(key)]) => return self.add("Properties", key),
            ("BI", [Object::Stream(image)]) => {
                let space = image.dict.get(b"CS").or_else(|_| image.dict.get(b"ColorSpace")).into_iter();
                let parts = space
                    .flat_map(|space| space.as_array().map_or(std::slice::from_ref(space), Vec::as_slice));
                return parts
                    .filter_map(|part| part.as_name().ok())
                    .for_each(|key| self.add("ColorSpace", key));
            }
            _ => return,
        };
        for key in operation.operands.iter().filter_map(|operand| operand.as_name().ok()) {
            self.add(category, key);
        }
    }

    /// For content that is not parsed: any word after a slash may be a resource's name.
    fn add_words(&mut self, bytes: &[u8]) {
        for rest in bytes.split(|&byte| byte == b'/').skip(1) {
            let word = rest.split(|byte| b"\0\t\n\x0c\r ()<>[]{}%".contains(byte)).next().unwrap_or_default();
            // lopdf undoes the escapes in a name.
            let Ok(parsed) = Content::decode(&[b"/", word, b" Do"].concat()) else { continue };
            for key in parsed
                .operations
                .iter()
                .flat_map(|operation| &operation.operands)
                .filter_map(|key| key.as_name().ok())
            {
                CATEGORIES.iter().for_each(|category| self.add(category, key));
            }
        }
    }

    fn add(&mut self, category: &'static str, key: &[u8]) {
        let source = self.source;
        let Some(resource) = dictionary(source, self.resources, category).and_then(|all| all.get(key).ok())
        else {
            return;
        };
        if !self.seen.insert((category, key.into())) {
            return;
        }
        let position = CATEGORIES.iter().position(|&known| known == category).expect("it is one of them");
        self.kept[position].set(key, resource.clone());
        let Ok((_, mut object)) = source.dereference(resource) else { return };
        if let Some(mask) = entries(object).and_then(|state| dictionary(source, state, "SMask")) {
            object = mask.get_deref(b"G", source).unwrap_or(object);
        }
        match object {
            _ if entries(object)
                .is_some_and(|entries| dictionary(source, entries, "Resources").is_some()) => {}
            Object::Stream(image) if name(source, &image.dict, "Subtype") == b"Image" => {
                self.add("ColorSpace", name(source, &image.dict, "ColorSpace"))
            }
            Object::Stream(form) if form.dict.has(b"BBox") => self.borrowers.push(plain(form)),
            Object::Dictionary(font) => self.borrowers.push(glyphs(source, font)),
            _ => {}
        }
    }
}
