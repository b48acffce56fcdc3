//! SVG pictures, written anew with only what they draw.
//!
//! usvg keeps nothing but paths and pictures, which rids the file of comments, metadata, scripts and
//! what is not displayed. What it keeps may still be transparent or out of view, and goes here.

mod cuts;
mod plain;

use std::borrow::Cow;

use anyhow::{Context, Result};
use base64::Engine;
use euclid::default::{Box2D, Transform2D};
use kurbo::Rect;
use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, Writer, XmlVersion};
use rustc_hash::{FxHashMap, FxHashSet};
use usvg::Tree;

use super::pictures;
use crate::formats::read::from_base64;
use crate::render::parse_svg;
use cuts::{Cut, cuts};

const ADDRESS: &str = "xlink:href";

/// `parsed` is the file's tree, if that is at hand.
pub(super) fn strip(file: &[u8], parsed: Option<&Tree>) -> Result<Vec<u8>> {
    if is_sealed(file) {
        return Ok(file.into());
    }
    let tree =
        parsed.map_or_else(|| anyhow::Ok(Cow::Owned(parse_svg(file)?.0)), |tree| Ok(Cow::Borrowed(tree)))?;
    let window = Rect::new(0.0, 0.0, tree.size().width().into(), tree.size().height().into());
    let is_all_shown = cuts(&tree, window).is_empty();
    let plain = if is_all_shown { str::from_utf8(file).ok().and_then(plain::without_notes) } else { None };
    plain.map_or_else(|| rewrite(&tree, window), Ok)
}

/// Its text becomes outlines, so that it needs nothing from the reader of an export.
pub(in crate::formats) fn self_contained_svg(file: &[u8]) -> Result<Vec<u8>> {
    if is_sealed(file) { Ok(file.into()) } else { crop(file, Box2D::from_size((1.0, 1.0).into())) }
}

/// Writing a file anew rounds its numbers, so that is done only once.
fn is_sealed(file: &[u8]) -> bool {
    let text = file.len().checked_sub(seal(&[]).len()).map(|length| &file[..length]);
    text.is_some_and(|text| file.ends_with(seal(text).as_bytes()))
}

/// The picture keeps its size, and is empty outside `shown`, which is in shares of it.
pub(super) fn crop(file: &[u8], shown: Box2D<f64>) -> Result<Vec<u8>> {
    let tree = parse_svg(file)?.0;
    let shown = shown.scale(f64::from(tree.size().width()), f64::from(tree.size().height()));
    rewrite(&tree, Rect::new(shown.min.x, shown.min.y, shown.max.x, shown.max.y))
}

fn rewrite(tree: &Tree, window: Rect) -> Result<Vec<u8>> {
    let mut text = written(tree);
    let linked = linked_ids(&text);
    if text.contains("<image") || !cuts(tree, window).is_empty() {
        // The tree cannot be changed, so its elements get names by which they can be found in the text.
        let mut count = 0;
        let named = edit(&text, |element| {
            count += 1;
            let id = if element.name().0 == "g" { String::new() } else { format!("part-{count}") };
            rename(element, id, &linked).map(Some)
        })?;
        let cuts = FxHashMap::from_iter(cuts(&parse_svg(named.as_bytes())?.0, window));
        let cut = edit(&named, |element| apply(element, &cuts))?;
        // This drops the gradients, masks and patterns that nothing uses any more.
        text = written(&parse_svg(cut.as_bytes())?.0);
    }
    // Editors write the names of layers and objects into their ids.
    let linked = linked_ids(&text);
    let text = edit(&text, |element| rename(element, String::new(), &linked).map(Some))?;
    Ok([text.as_bytes(), seal(text.as_bytes()).as_bytes()].concat())
}

/// Returns the ids of the elements that a filter draws.
fn linked_ids(text: &str) -> FxHashSet<String> {
    text.split("href=\"#").skip(1).filter_map(|rest| rest.split('"').next()).map(String::from).collect()
}

fn rename<'a>(element: BytesStart<'a>, id: String, linked: &FxHashSet<String>) -> Result<BytesStart<'a>> {
    Ok(if linked.contains(&attribute(&element, "id")?) { element } else { with(&element, [("id", id)])? })
}

/// Ends a file that was written here, and stops matching if anything edits it.
fn seal(text: &[u8]) -> String {
    format!("<!--{:08x}-->", crc32fast::hash(text))
}

fn written(tree: &Tree) -> String {
    tree.to_string(&usvg::WriteOptions { indent: usvg::Indent::None, ..Default::default() })
}

/// `None` leaves the element out.
fn apply<'a>(element: BytesStart<'a>, cuts: &FxHashMap<String, Cut>) -> Result<Option<BytesStart<'a>>> {
    let cut = cuts.get(&attribute(&element, "id")?);
    let address = attribute(&element, ADDRESS)?;
    let picture = || from_base64(address.split_once(',')?.1);
    let address_of = |bytes: Vec<u8>| {
        let kind = image::guess_format(&bytes).map_or("image/svg+xml", |format| format.to_mime_type());
        format!("data:{kind};base64,{}", base64::prelude::BASE64_STANDARD.encode(bytes))
    };
    Ok(Some(match (cut, picture()) {
        (Some(Cut::Everything), _) => return Ok(None),
        (Some(Cut::Path(rest)), _) => with(&element, [("d", rest.to_svg())])?,
        (Some(&Cut::Picture(shown, [width, height])), Some(picture)) => {
            // One that cannot be decoded is not drawn either.
            let Ok((bytes, part)) = pictures::crop(&picture, shown, None) else { return Ok(None) };
            let part = Transform2D::scale(width, height).outer_transformed_box(&part);
            let numbers =
                [("x", part.min.x), ("y", part.min.y), ("width", part.width()), ("height", part.height())];
            let changes = numbers.map(|(key, number)| (key, number.to_string()));
            let more = [(ADDRESS, address_of(bytes)), ("preserveAspectRatio", "none".into())];
            with(&element, changes.into_iter().chain(more))?
        }
        (_, Some(picture)) => with(&element, [(ADDRESS, address_of(pictures::strip(&picture, None)?))])?,
        (_, None) => element,
    }))
}

/// Passes each group, path and picture of a text that usvg wrote to `change`.
fn edit<'a>(
    text: &'a str,
    mut change: impl FnMut(BytesStart<'a>) -> Result<Option<BytesStart<'a>>>,
) -> Result<String> {
    let (mut reader, mut writer) = (Reader::from_str(text), Writer::new(Vec::new()));
    loop {
        let event = match reader.read_event()? {
            Event::Eof => return String::from_utf8(writer.into_inner()).context("the SVG is not text"),
            Event::Empty(element) if matches!(element.name().0, "g" | "path" | "image" | "feImage") => {
                let Some(changed) = change(element)? else { continue };
                Event::Empty(changed)
            }
            Event::Start(element) if element.name().0 == "g" => {
                Event::Start(change(element.clone())?.unwrap_or(element))
            }
            event => event,
        };

        writer.write_event(event)?;
    }
}

/// The value is empty if there is no such attribute.
fn attribute(element: &BytesStart<'_>, key: &str) -> Result<String> {
    let value = element.try_get_attribute(key)?.map(|found| found.normalized_value(XmlVersion::Implicit1_0));
    Ok(value.transpose()?.unwrap_or_default().into_owned())
}

/// An empty value removes its attribute.
fn with(
    element: &BytesStart<'_>,
    changes: impl IntoIterator<Item = (&'static str, String)>,
) -> Result<BytesStart<'static>> {
    let (changes, mut changed) = (Vec::from_iter(changes), BytesStart::new(element.name().0.to_owned()));
    for old in element.attributes() {
        let old = old?;
        if changes.iter().all(|(key, _)| *key != old.key.0) {
            changed.push_attribute(old);
        }
    }
    changed.extend_attributes(
        changes.iter().filter(|(_, value)| !value.is_empty()).map(|(key, value)| (*key, value.as_str())),
    );
    Ok(changed)
}
