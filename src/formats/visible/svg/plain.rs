//! SVG that is plain enough to keep as it was written, less its comments and metadata.
//!
//! Writing a picture anew turns its text into outlines, which can make it forty times as large.

use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, Writer};
use rustc_hash::FxHashSet;

/// These are drawn where they stand.
const DRAWN: &str = "svg g path rect circle ellipse line polyline polygon text tspan stop defs";
/// These are drawn only where something refers to them.
const REFERRED_TO: &str = "marker linearGradient radialGradient clipPath";
const NEVER_DRAWN: &str = "metadata title desc script";
const ATTRIBUTES: &str = "xmlns xmlns:xlink xml:space version viewBox preserveAspectRatio width height x y dx dy x1 y1 x2 y2 \
    cx cy r rx ry fx fy d points transform opacity color offset orient refX refY markerWidth markerHeight markerUnits \
    gradientUnits gradientTransform spreadMethod clipPathUnits letter-spacing word-spacing dominant-baseline paint-order";
const ATTRIBUTE_FAMILIES: &str = "fill stroke font text marker stop clip";

fn lists(list: &str, word: &str) -> bool {
    list.split(' ').any(|listed| listed == word)
}

/// Returns `None` if it has anything else that could hide content. What is transparent or out of view is not
/// looked for.
pub(super) fn without_notes(text: &str) -> Option<Vec<u8>> {
    let referred_to: FxHashSet<_> =
        text.split("url(#").skip(1).filter_map(|rest| rest.split(')').next()).collect();
    let (mut reader, mut writer, mut open) =
        (Reader::from_str(text), Writer::new(Vec::new()), Vec::<String>::new());
    loop {
        let event = match reader.read_event().ok()? {
            Event::Eof => return Some(writer.into_inner()),
            Event::Comment(_) | Event::PI(_) | Event::Decl(_) => continue,
            Event::Start(element) if is_note(&element) => {
                reader.read_to_end(element.name()).ok()?;
                continue;
            }
            Event::Empty(element) if is_note(&element) => continue,
            Event::Start(element) => {
                let kept = kept(&element, open.last(), &referred_to)?;
                open.push(element.name().0.into());
                Event::Start(kept)
            }
            Event::Empty(element) => Event::Empty(kept(&element, open.last(), &referred_to)?),
            Event::End(element) => {
                open.pop();
                Event::End(element)
            }
            Event::DocType(_) => return None,
            words if open.last().is_some_and(|parent| lists("text tspan", parent)) => words,
            _ => continue,
        };
        writer.write_event(event).ok()?;
    }
}

/// Editors keep their own data under a prefix.
fn is_note(element: &BytesStart<'_>) -> bool {
    let name = element.name().0;
    lists(NEVER_DRAWN, name)
        || name.split_once(':').is_some_and(|(prefix, _)| lists("sodipodi inkscape", prefix))
}

fn kept(
    element: &BytesStart<'_>,
    parent: Option<&String>,
    referred_to: &FxHashSet<&str>,
) -> Option<BytesStart<'static>> {
    let is_drawing =
        |key: &str| lists(ATTRIBUTES, key) || lists(ATTRIBUTE_FAMILIES, key.split('-').next().unwrap_or(key));
    let name = element.name().0;
    let (mut kept, mut is_used) = (BytesStart::new(name.to_owned()), false);
    for attribute in element.attributes() {
        let attribute = attribute.ok()?;
        let (key, value) = (attribute.key.0, &*attribute.value);
        let prefix = key.split([':', '-']).next().unwrap_or(key);
        // usvg drops text of no size, so that no cut tells of it.
        let size = if key == "font-size" { Some(value) } else { value.split("font-size").nth(1) };
        let mut size = svgtypes::LengthListParser::from(size.unwrap_or("").trim_start_matches([':', ' ']));
        if size.next().is_some_and(|size| size.is_ok_and(|size| size.number <= 0.0)) {
            return None;
        }
        match key {
            "id" if referred_to.contains(value) => is_used = true,
            "style"
                if value.split(';').all(|pair| {
                    pair.trim().is_empty()
                        || pair.split_once(':').is_some_and(|(key, _)| is_drawing(key.trim()))
                }) => {}
            _ if is_drawing(key) => {}
            _ if lists("id class role aria data xmlns sodipodi inkscape", prefix) => continue,
            _ => return None,
        }
        kept.push_attribute(attribute);
    }
    // What lies within a shape, or among the definitions, is not drawn there.
    let is_drawn_here =
        parent.is_none_or(|parent| lists("svg g", parent) || lists(REFERRED_TO, parent) || name == "tspan");
    ((lists(DRAWN, name) && is_drawn_here) || (lists(REFERRED_TO, name) && is_used)).then_some(kept)
}
