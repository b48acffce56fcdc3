//! A Xournal file's XML as a flat list. Pages and layers only ever follow one another, so the
//! order says all that the nesting does.

use anyhow::{Context, Result, anyhow, ensure};
use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion};

use crate::geometry::{Transform, UNITS_PER_POINT, WorldPoint};

/// Real notes nest five deep.
const DEEPEST: usize = 64;

pub(super) struct Element<'a> {
    pub name: String,
    attributes: Vec<(String, String)>,
    /// The content is still escaped.
    pub content: &'a str,
    position: usize,
}

impl Element<'_> {
    pub fn attribute(&self, name: &str) -> Option<&str> {
        self.attributes.iter().find(|attribute| attribute.0 == name).map(|attribute| &*attribute.1)
    }

    pub fn number(&self, name: &str) -> Result<f64> {
        let numbers = numbers(self.attribute(name).unwrap_or_default())?;
        let number = numbers.first().copied().filter(|number| number.is_finite());
        number.with_context(|| format!("the {} has no number for \"{name}\"", self.name))
    }

    /// Returns the attributes that are neither carried over nor reported by name. Unknown elements are
    /// reported whole.
    pub fn unknown_attributes(&self) -> impl Iterator<Item = &str> {
        let known = match self.name.as_str() {
            "stroke" => "tool color width pressures fill capStyle style fn ts",
            "text" | "link" => "font size x y matrix color wrap align justify url fn ts",
            "image" | "teximage" => "left top right bottom matrix natural_size path text texlength",
            "background" => "name type color style config domain filename pageno",
            _ => "",
        };
        let names = self.attributes.iter().map(|attribute| &*attribute.0);
        names.filter(move |&name| !known.is_empty() && !known.split(' ').any(|known| known == name))
    }

    /// What is turned or stretched has a matrix, which maps its own space, in units, to the board.
    pub fn matrix(&self, page_corner: WorldPoint) -> Result<Option<Transform>> {
        let Some(matrix) = self.attribute("matrix") else { return Ok(None) };
        let [a, b, c, d, x, y] = numbers(matrix)?.try_into().ok().context("a matrix needs six numbers")?;
        let shift = page_corner + euclid::vec2(x, y) * UNITS_PER_POINT;
        Ok(Some(Transform::new(a, b, c, d, shift.x, shift.y)))
    }

    /// Names the line, if `read` fails.
    pub fn explain<T>(&self, text: &str, read: impl FnOnce(&Self) -> Result<T>) -> Result<T> {
        read(self).with_context(|| line_at(text, self.position))
    }
}

fn line_at(text: &str, position: usize) -> String {
    format!("line {}", memchr::memchr_iter(b'\n', &text.as_bytes()[..position.min(text.len())]).count() + 1)
}

/// Some versions wrote a decimal comma in some countries.
pub(super) fn numbers(text: &str) -> Result<Vec<f64>> {
    let number = |word: &str| {
        word.parse()
            .or_else(|_| word.replace(',', ".").parse())
            .map_err(|_| anyhow!("\"{word:.30}\" is not a number"))
    };
    text.split_ascii_whitespace().map(number).collect()
}

pub(super) fn parse(text: &str) -> Result<Vec<Element<'_>>> {
    let mut reader = Reader::from_str(text);
    let elements = read_all(text, &mut reader);
    elements.with_context(|| line_at(text, reader.buffer_position() as usize))
}

fn read_all<'a>(text: &'a str, reader: &mut Reader<&'a [u8]>) -> Result<Vec<Element<'a>>> {
    const NOT_NOTES: &str = "these are not Xournal notes";
    let (mut elements, mut open) = (Vec::<Element<'_>>::new(), Vec::new());
    loop {
        let position = reader.buffer_position() as usize;
        match reader.read_event().map_err(|error| anyhow!("the XML is damaged ({error})"))? {
            ref event @ (Event::Start(ref tag) | Event::Empty(ref tag)) => {
                let element = element(tag, position)?;
                let is_root = matches!(element.name.as_str(), "xournal" | "MrWriter");
                ensure!(!elements.is_empty() || is_root, NOT_NOTES);
                ensure!(open.len() < DEEPEST, "its elements nest deeper than the limit of {DEEPEST}");
                let is_start = matches!(event, Event::Start(_));
                // In a zip, a picture names its file in a child.
                if element.name == "attachment"
                    && let Some(&(parent, _)) = open.last()
                {
                    let parent: &mut Element<'_> = &mut elements[parent];
                    parent.attributes.extend(element.attributes);
                } else {
                    elements.push(element);
                }
                open.extend(is_start.then(|| (elements.len() - 1, reader.buffer_position() as usize)));
            }
            Event::End(_) if let Some((index, start)) = open.pop() => {
                elements[index].content = &text[start..position]
            }
            Event::Eof => {
                ensure!(!elements.is_empty(), NOT_NOTES);
                ensure!(open.is_empty(), "the file is cut off before its end; try another copy");
                return Ok(elements);
            }
            _ => {}
        }
    }
}

fn element<'a>(tag: &BytesStart<'_>, position: usize) -> Result<Element<'a>> {
    let mut attributes = Vec::new();
    for attribute in tag.attributes().with_checks(false) {
        let attribute = attribute?;
        let value = attribute.normalized_value(XmlVersion::Implicit1_0)?;
        attributes.push((attribute.key.0.to_owned(), value.into_owned()));
    }
    Ok(Element { name: tag.name().0.into(), attributes, content: "", position })
}
