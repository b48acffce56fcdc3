//! SVG pictures, written anew with only what they draw.
//!
//! usvg keeps nothing but paths and pictures, which rids the file of comments, metadata, scripts and
//! what is not displayed. What it keeps may still be transparent or out of view, and goes here.

mod plain;

use std::borrow::Cow;

use anyhow::{Context, Result};
use base64::Engine;
use euclid::default::{Box2D, Transform2D};
use kurbo::{Affine, BezPath, Rect};
use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, Writer, XmlVersion};
use rustc_hash::FxHashMap;
use usvg::{Group, Node, Tree};

use super::clip::{subpaths_within, touches};
use super::pictures;
use crate::formats::read::from_base64;
use crate::render::parse_svg;

const ADDRESS: &str = "xlink:href";

/// `parsed` is the file's tree, if that is at hand.
pub(super) fn strip(file: &[u8], parsed: Option<&Tree>) -> Result<Vec<u8>> {
    if is_sealed(file) {
        return Ok(file.into());
    }
    let tree =
        parsed.map_or_else(|| anyhow::Ok(Cow::Owned(parse_svg(file)?.0)), |tree| Ok(Cow::Borrowed(tree)))?;
    let window = Rect::new(0.0, 0.0, tree.size().width().into(), tree.size().height().into());
    let plain =
        str::from_utf8(file).ok().filter(|_| cuts(&tree, window).is_empty()).and_then(plain::without_notes);
    plain.map_or_else(|| rewrite(&tree, window), Ok)
}

/// With its text as outlines, so that it needs nothing from the reader of an export.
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
    if text.contains("<image") || !cuts(tree, window).is_empty() {
        // The tree cannot be changed, so its elements get names by which they can be found in the text.
        let mut count = 0;
        let named = edit(&text, |element, is_definition| {
            count += 1;
            Ok(Some(if is_definition || element.name().0 == "g" {
                element
            } else {
                with(&element, [("id", format!("part-{count}"))])?
            }))
        })?;
        let cuts = FxHashMap::from_iter(cuts(&parse_svg(named.as_bytes())?.0, window));
        let cut = edit(&named, |element, _| apply(element, &cuts))?;
        // This drops the gradients, masks and patterns that nothing uses any more.
        text = written(&parse_svg(cut.as_bytes())?.0);
    }
    // Editors write the names of layers and objects into their ids.
    let text = edit(&text, |element, is_definition| {
        Ok(Some(if is_definition { element } else { with(&element, [("id", String::new())])? }))
    })?;
    Ok([text.as_bytes(), seal(text.as_bytes()).as_bytes()].concat())
}

/// Ends a file that was written here, and stops matching if anything edits it.
fn seal(text: &[u8]) -> String {
    format!("<!--{:08x}-->", crc32fast::hash(text))
}

fn written(tree: &Tree) -> String {
    tree.to_string(&usvg::WriteOptions { indent: usvg::Indent::None, ..Default::default() })
}

enum Cut {
    Everything,
    /// What is left of a path.
    Path(BezPath),
    /// The part of a picture that shows, in shares of it, and its size.
    Picture(Box2D<f64>, [f64; 2]),
}

/// For each path and picture that does not show whole within `window`, its id and what goes.
fn cuts(tree: &Tree, window: Rect) -> Vec<(String, Cut)> {
    let mut cuts = Vec::new();
    add_cuts(tree.root(), Affine::IDENTITY, Some(window), "", &mut cuts);
    cuts
}

/// `outer` leads from the space of the group's parent to that of `window`, which is `None` if nothing shows.
fn add_cuts(
    group: &Group,
    outer: Affine,
    mut window: Option<Rect>,
    outer_id: &str,
    cuts: &mut Vec<(String, Cut)>,
) {
    // usvg moves the id of a picture to a group that it puts around it.
    let id = if group.id().is_empty() { outer_id } else { group.id() };
    let placed = outer * affine(group.transform());
    let clip = group.clip_path().and_then(|clip| {
        Some(affine(clip.transform()).transform_rect_bbox(rect(clip.root().bounding_box()?)))
    });
    let mask = group.mask().map(|mask| rect(mask.rect().to_rect()));
    for limit in clip.into_iter().chain(mask).map(|limit| placed.transform_rect_bbox(limit)) {
        window = window.filter(|&window| touches(window, limit)).map(|window| window.intersect(limit));
    }
    window = window.filter(|_| group.opacity().get() > 0.0 && placed.determinant() != 0.0);
    let own = window.map(|window| placed.inverse().transform_rect_bbox(window));
    for node in group.children() {
        let cut = match (node, own) {
            (Node::Group(inner), _) => {
                add_cuts(inner, placed, window, id, cuts);
                continue;
            }
            (Node::Text(text), _) => {
                add_cuts(text.flattened(), placed, window, id, cuts);
                continue;
            }
            (Node::Path(path), Some(own)) if path.is_visible() => cut_path(path, own),
            (Node::Image(picture), Some(own)) if picture.is_visible() => {
                let [width, height] = [picture.size().width(), picture.size().height()].map(f64::from);
                let (all, shown) = (
                    Box2D::from_size((1.0, 1.0).into()),
                    Box2D::new((own.x0, own.y0).into(), (own.x1, own.y1).into()),
                );
                match shown.scale(1.0 / width, 1.0 / height).intersection(&all) {
                    Some(shown) if shown.inflate(1e-4, 1e-4).contains_box(&all) => None,
                    Some(shown) => Some(Cut::Picture(shown, [width, height])),
                    None => Some(Cut::Everything),
                }
            }
            _ => Some(Cut::Everything),
        };
        cuts.extend(cut.map(|cut| ((if node.id().is_empty() { id } else { node.id() }).into(), cut)));
    }
}

fn cut_path(path: &usvg::Path, window: Rect) -> Option<Cut> {
    let line = path.stroke().filter(|line| line.opacity().get() > 0.0);
    if line.is_none() && path.fill().is_none_or(|fill| fill.opacity().get() == 0.0) {
        return Some(Cut::Everything);
    }
    let reach =
        line.map_or(0.0, |line| f64::from(line.width().get() * line.miterlimit().get().max(2.0) / 2.0));
    if window.inflate(reach, reach).contains_rect(rect(path.data().bounds())) {
        return None;
    }
    let whole = crate::render::svg_curves(path.data());
    let keeps_subpaths = path.fill().is_some() || line.is_some_and(|line| line.dasharray().is_some());
    match subpaths_within(&whole, window.inflate(reach, reach), keeps_subpaths) {
        rest if rest.is_empty() => Some(Cut::Everything),
        rest => (rest != whole).then_some(Cut::Path(rest)),
    }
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
            with(
                &element,
                changes
                    .into_iter()
                    .chain([(ADDRESS, address_of(bytes)), ("preserveAspectRatio", "none".into())]),
            )?
        }
        (_, Some(picture)) => with(&element, [(ADDRESS, address_of(pictures::strip(&picture, None)?))])?,
        (_, None) => element,
    }))
}

/// Passes each group, path and picture of a text that usvg wrote to `change`, and says whether it is within `<defs>`.
fn edit<'a>(
    text: &'a str,
    mut change: impl FnMut(BytesStart<'a>, bool) -> Result<Option<BytesStart<'a>>>,
) -> Result<String> {
    let (mut reader, mut writer, mut open_definitions) = (Reader::from_str(text), Writer::new(Vec::new()), 0);
    loop {
        let event = match reader.read_event()? {
            Event::Eof => return String::from_utf8(writer.into_inner()).context("the SVG is not text"),
            Event::Empty(element) if matches!(element.name().0, "g" | "path" | "image" | "feImage") => {
                let Some(changed) = change(element, open_definitions > 0)? else { continue };
                Event::Empty(changed)
            }
            Event::Start(element) if element.name().0 == "g" => {
                Event::Start(change(element.clone(), open_definitions > 0)?.unwrap_or(element))
            }
            event => event,
        };
        match &event {
            Event::Start(element) if element.name().0 == "defs" => open_definitions += 1,
            Event::End(element) if element.name().0 == "defs" => open_definitions -= 1,
            _ => {}
        }
        writer.write_event(event)?;
    }
}

/// Empty if there is none.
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

fn affine(usvg::Transform { sx, kx, ky, sy, tx, ty }: usvg::Transform) -> Affine {
    Affine::new([sx, ky, kx, sy, tx, ty].map(f64::from))
}

fn rect(rect: usvg::Rect) -> Rect {
    Rect::new(rect.left().into(), rect.top().into(), rect.right().into(), rect.bottom().into())
}
