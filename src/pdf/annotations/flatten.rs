//! Drawing a page's marks into its content, and fitting the page to a size of paper.

use euclid::default::{Box2D, Size2D, Transform2D};
use lopdf::{Dictionary, Document, Object, ObjectId, Stream, dictionary};

use super::entries::Entries;
use super::write::corners;
use crate::pdf::objects::{SetAll, array, compressed, inherited, numbers, owned, rectangle};

/// These are the flags Hidden and NoView.
const UNSEEN_FLAGS: i64 = 2 | 32;
/// A page that is this many points larger or smaller than the paper counts as that size.
const SIZE_SLACK: f64 = 2.0;
/// Few printers reach this many points from the paper's edge.
const PRINTER_MARGIN: f64 = 12.0;

/// Links and form fields stay as they are. Comments lose their text, and their replies go.
pub(in crate::pdf) fn flatten(document: &mut Document, page: ObjectId) -> lopdf::Result<()> {
    let old = document.get_dictionary(page)?;
    let mut resources = resources_of(document, old);
    let (mut forms, mut kept, mut content) =
        (owned(document, &resources, "XObject"), Vec::new(), String::from("\nQ\n"));
    let (listed, mut used) = (array(document, old, "Annots"), Vec::new());
    for (annotation, entries) in listed.iter().zip(Entries::all_on(document, page)) {
        let Some(entries) = entries else { continue };
        let flags = entries.number(entries.entries, "F").unwrap_or(0.0) as i64;
        let is_reply = entries.entries.has(b"IRT") && entries.name("RT") != b"Group";
        match (entries.name("Subtype"), entries.appearance()) {
            (b"Link" | b"Widget", _) => kept.push(annotation.clone()),
            (b"Popup", _) | (_, None) => {}
            _ if is_reply || flags & UNSEEN_FLAGS != 0 => {}
            (_, Some((form, fit))) => {
                let (name, [a, b, c, d, e, f]) = (format!("Mark{}", form.0), fit.as_coeffs());
                let name = (0..)
                    .map(|copy| format!("{name}.{copy}"))
                    .find(|name| !forms.has(name.as_bytes()))
                    .unwrap_or(name);
                content += &format!("q {a:.6} {b:.6} {c:.6} {d:.6} {e:.4} {f:.4} cm /{name} Do Q\n");
                forms.set(name, form);
                used.push((form, entries.entries.get(b"OC").ok().cloned()));
            }
        }
    }
    if kept.len() == listed.len() {
        return Ok(());
    }
    let mut streams = Vec::from_iter(document.get_page_contents(page).into_iter().map(Object::from));
    for (form, layer) in used {
        // An appearance need not say what it is, and its layer must still decide whether it shows.
        let form = &mut document.get_object_mut(form)?.as_stream_mut()?.dict;
        form.set("Subtype", "Form");
        layer.into_iter().for_each(|layer| form.set("OC", layer));
    }
    streams.insert(0, document.add_object(Stream::new(Dictionary::new(), b"q\n".into())).into());
    streams.push(document.add_object(compressed(Dictionary::new(), content.into())).into());
    resources.set("XObject", forms);
    document
        .get_dictionary_mut(page)?
        .set_all(dictionary! { "Contents" => streams, "Resources" => resources, "Annots" => kept });
    Ok(())
}

/// Scales a flattened page to the middle of a sheet of `paper`, upright or on its side.
pub(in crate::pdf) fn fit(document: &mut Document, page: ObjectId, paper: Size2D<f64>) -> lopdf::Result<()> {
    let old = document.get_dictionary(page)?;
    let own_box = |key| {
        let items = document.dereference(inherited(document, old, key)?).ok()?.1.as_array().ok()?;
        let [x0, y0, x1, y1] = numbers(document, items)?;
        Some(Box2D::from_points([(x0, y0), (x1, y1)].map(euclid::Point2D::from)))
            .filter(|frame| !frame.is_empty())
    };
    let Some(frame) = own_box("CropBox").or_else(|| own_box("MediaBox")) else { return Ok(()) };
    let is_turned = (frame.width() > frame.height()) != (paper.width > paper.height);
    let paper = if is_turned { paper.to_vector().yx().to_size() } else { paper };
    if (frame.size() - paper).to_vector().length() < SIZE_SLACK {
        return Ok(());
    }
    let room = paper - Size2D::splat(2.0 * PRINTER_MARGIN);
    let scale = (room.width / frame.width()).min(room.height / frame.height());
    let shift = paper.to_vector() / 2.0 - frame.center().to_vector() * scale;
    let to_paper = Transform2D::scale(scale, scale).then_translate(shift);
    let links = Vec::from_iter(array(document, old, "Annots").iter().filter_map(|link| {
        let id = link.as_reference().ok()?;
        Some((
            id,
            to_paper.outer_transformed_box(&rectangle(document, document.get_dictionary(id).ok()?, "Rect")?),
        ))
    }));
    // Patterns follow the space of a form, and would not follow a change of the page's own matrix.
    let entries = dictionary! { "Type" => "XObject", "Subtype" => "Form", "BBox" => corners(frame), "Resources" => resources_of(document, old) };
    let form = document.add_object(compressed(entries, document.get_page_content(page)));
    let content = format!("{scale:.6} 0 0 {scale:.6} {:.4} {:.4} cm /Page Do", shift.x, shift.y);
    let (content, sheet) = (
        document.add_object(Stream::new(Dictionary::new(), content.into())),
        corners(Box2D::from_size(paper)),
    );
    let new = document.get_dictionary_mut(page)?;
    ["BleedBox", "TrimBox", "ArtBox", "UserUnit"].iter().for_each(|key| _ = new.remove(key.as_bytes()));
    new.set_all(dictionary! {
        "Contents" => content, "MediaBox" => sheet.clone(), "CropBox" => sheet,
        "Resources" => dictionary! { "XObject" => dictionary! { "Page" => form } }
    });
    for (id, rect) in links {
        let link = document.get_dictionary_mut(id)?;
        link.remove(b"QuadPoints");
        link.set("Rect", corners(rect));
    }
    Ok(())
}

fn resources_of(document: &Document, page: &Dictionary) -> Dictionary {
    let resources = inherited(document, page, "Resources")
        .and_then(|all| document.dereference(all).ok()?.1.as_dict().ok());
    resources.cloned().unwrap_or_default()
}
