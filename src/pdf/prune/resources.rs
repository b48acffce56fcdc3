//! Which resources a content stream uses. Pages often share one list of every picture in the document.

use euclid::default::Box2D;
use lopdf::content::{Content, Operation};
use lopdf::{Dictionary, Document, Object, ObjectId, Stream};

use super::areas::{Areas, EVERYWHERE};
use super::{Source, content};
use crate::pdf::objects::{dictionary, entries, name};

/// These colour spaces apply without being named.
const DEFAULT_SPACES: [&str; 3] = ["DefaultGray", "DefaultRGB", "DefaultCMYK"];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Category {
    XObject,
    Font,
    ExtGState,
    ColorSpace,
    Pattern,
    Shading,
    Properties,
}

const CATEGORIES: [(Category, &str); 7] = [
    (Category::XObject, "XObject"),
    (Category::Font, "Font"),
    (Category::ExtGState, "ExtGState"),
    (Category::ColorSpace, "ColorSpace"),
    (Category::Pattern, "Pattern"),
    (Category::Shading, "Shading"),
    (Category::Properties, "Properties"),
];

/// What a content stream can refer to by name.
#[derive(Clone, Copy, Default)]
pub(super) struct Resources<'a>([Option<&'a Dictionary>; CATEGORIES.len()]);

impl<'a> Resources<'a> {
    /// A category that is not `listed` comes from these, as a form takes it from what draws it.
    pub fn overlaid(self, source: &'a Document, listed: Option<&'a Dictionary>) -> Self {
        Self(CATEGORIES.map(|(category, key)| {
            listed.and_then(|listed| dictionary(source, listed, key)).or(self.0[category as usize])
        }))
    }

    pub fn get(self, category: Category, key: &[u8]) -> Option<&'a Object> {
        self.0[category as usize]?.get(key).ok()
    }

    pub fn find(
        self,
        source: &'a Document,
        category: Category,
        key: &Object,
    ) -> Option<(Option<ObjectId>, &'a Dictionary)> {
        let (id, object) = source.dereference(self.get(category, key.as_name().ok()?)?).ok()?;
        Some((id, entries(object)?))
    }
}

pub(super) struct Trimmed {
    /// `None` if all of it can be seen, and it stays as it is.
    pub content: Option<Vec<u8>>,
    pub resources: Dictionary,
    /// It shows these parts of forms, patterns and pictures.
    pub parts: Vec<(ObjectId, Box2D<f64>)>,
}

/// Leaves out of a content stream what is hidden or outside `areas`, and gives the resources that the rest
/// uses.
pub(super) fn trim<'a>(
    source: &Source<'a>,
    bytes: &[u8],
    resources: Resources<'a>,
    areas: &Areas,
) -> Trimmed {
    let mut used = Used::new(source.document, resources);
    let Ok(Content { operations }) = Content::decode_strict(bytes) else {
        used.unparsed.push(bytes.into());
        return used.finish(None);
    };
    let seen = content::remove_unseen(operations, source, resources, areas);
    seen.operations.iter().for_each(|operation| used.add_operands(operation));
    used.parts = seen.parts;
    // Writing it anew also drops its comments.
    let is_new = seen.has_changed || bytes.contains(&b'%');
    used.finish(if is_new { Content { operations: &seen.operations }.encode().ok() } else { None })
}

/// Trims the resources of a Type 3 font, whose glyphs are content streams.
pub(super) fn trim_font(source: &Document, font: &Dictionary) -> Option<Trimmed> {
    font.get(b"CharProcs").ok()?;
    let listed = dictionary(source, font, "Resources")?;
    let mut used = Used::new(source, Resources::default().overlaid(source, Some(listed)));
    used.unparsed.push(glyphs(source, font));
    Some(used.finish(None))
}

fn glyphs(source: &Document, font: &Dictionary) -> Vec<u8> {
    let glyphs = dictionary(source, font, "CharProcs").into_iter().flatten();
    let streams = glyphs.filter_map(|(_, glyph)| source.dereference(glyph).ok()?.1.as_stream().ok());
    streams.map(plain).collect::<Vec<_>>().join(&b'\n')
}

/// A stream that cannot be decoded is taken as it stands, as PDFium takes it.
pub(super) fn plain(stream: &Stream) -> Vec<u8> {
    stream.get_plain_content().unwrap_or_else(|_| stream.content.clone())
}

struct Used<'a> {
    source: &'a Document,
    resources: Resources<'a>,
    kept: [Dictionary; CATEGORIES.len()],
    parts: Vec<(ObjectId, Box2D<f64>)>,
    /// Content that may use any resource whose name it has, and all of that resource.
    unparsed: Vec<Vec<u8>>,
}

impl<'a> Used<'a> {
    fn new(source: &'a Document, resources: Resources<'a>) -> Self {
        Self { source, resources, kept: Default::default(), parts: Vec::new(), unparsed: Vec::new() }
    }

    fn finish(mut self, content: Option<Vec<u8>>) -> Trimmed {
        DEFAULT_SPACES.iter().for_each(|space| self.add(Category::ColorSpace, space.as_bytes()));
        while let Some(unparsed) = self.unparsed.pop() {
            self.add_words(&unparsed);
        }
        let kept = CATEGORIES.into_iter().zip(self.kept).filter(|(_, kept)| !kept.is_empty());
        let resources = kept.map(|((_, key), kept)| (key, Object::from(kept))).collect();
        Trimmed { content, resources, parts: self.parts }
    }

    fn add_operands(&mut self, operation: &Operation) {
        let category = match (operation.operator.as_str(), &operation.operands[..]) {
            ("Do", _) => Category::XObject,
            ("Tf", _) => Category::Font,
            ("gs", _) => Category::ExtGState,
            ("cs" | "CS", _) => Category::ColorSpace,
            ("scn" | "SCN", _) => Category::Pattern,
            ("sh", _) => Category::Shading,
            ("BDC", [_, Object::Name(key)]) => return self.add(Category::Properties, key),
            ("BI", [Object::Stream(image)]) => {
                let space = image.dict.get(b"CS").or_else(|_| image.dict.get(b"ColorSpace")).into_iter();
                let parts = space
                    .flat_map(|space| space.as_array().map_or(std::slice::from_ref(space), Vec::as_slice));
                return parts
                    .filter_map(|part| part.as_name().ok())
                    .for_each(|key| self.add(Category::ColorSpace, key));
            }
            _ => return,
        };
        for key in operation.operands.iter().filter_map(|operand| operand.as_name().ok()) {
            self.add(category, key);
        }
    }

    /// Any word after a slash may be a resource's name.
    fn add_words(&mut self, bytes: &[u8]) {
        for rest in bytes.split(|&byte| byte == b'/').skip(1) {
            let word = rest.split(|byte| b"\0\t\n\x0c\r ()<>[]{}%".contains(byte)).next().unwrap_or_default();
            // lopdf undoes the escapes in a name.
            let Ok(parsed) = Content::decode(&[b"/", word, b" Do"].concat()) else { continue };
            for key in parsed.operations.iter().flat_map(|operation| &operation.operands) {
                let Ok(text) = key.as_name() else { continue };
                for (category, _) in CATEGORIES {
                    self.add(category, text);
                    if let Category::XObject | Category::Pattern = category
                        && let Some((Some(id), _)) = self.resources.find(self.source, category, key)
                    {
                        self.parts.push((id, EVERYWHERE));
                    }
                }
            }
        }
    }

    fn add(&mut self, category: Category, key: &[u8]) {
        let (source, kept) = (self.source, &mut self.kept[category as usize]);
        let (Some(resource), false) = (self.resources.get(category, key), kept.has(key)) else { return };
        kept.set(key, resource.clone());
        let Some(own) = source.dereference(resource).ok().and_then(|(_, object)| entries(object)) else {
            return;
        };
        // A font or a soft mask without resources of its own uses these.
        let borrows = |holder| dictionary(source, holder, "Resources").is_none();
        match category {
            Category::XObject => self.add(Category::ColorSpace, name(source, own, "ColorSpace")),
            Category::Font if borrows(own) => self.unparsed.push(glyphs(source, own)),
            Category::ExtGState => {
                let mask =
                    dictionary(source, own, "SMask").and_then(|mask| mask.get_deref(b"G", source).ok());
                let mask = mask.and_then(|mask| mask.as_stream().ok()).filter(|mask| borrows(&mask.dict));
                self.unparsed.extend(mask.map(plain));
            }
            _ => {}
        }
    }
}
