//! Cropping a picture by its handles.

use crate::document::{Object, ObjectKind};
use crate::geometry::{Color, Placement, WorldRect, WorldVector};
use crate::render::OverlayShape;

/// Returns the box of the whole picture, in the space of its present place.
fn whole(picture: &Object) -> WorldRect {
    let ObjectKind::Picture { part, .. } = picture.kind else { return picture.place.local_rect() };
    let to_local =
        picture.source_to_world(part).then(&picture.place.to_world().inverse().unwrap_or_default());
    to_local.outer_transformed_box(&ObjectKind::WHOLE.to_f64().cast_unit())
}

/// Returns the picture showing `rect`, which is in the space of its present place.
fn showing(picture: &Object, rect: WorldRect) -> Object {
    let (mut new, to_world) = (picture.clone(), picture.place.to_world());
    if let ObjectKind::Picture { part, .. } = &mut new.kind {
        let to_source = to_world.then(&picture.source_to_world(*part).inverse().unwrap_or_default());
        let share = |corner| {
            to_source
                .transform_point(corner)
                .to_f32()
                .to_untyped()
                .clamp(ObjectKind::WHOLE.min, ObjectKind::WHOLE.max)
        };
        (part.min, part.max) = (share(rect.min), share(rect.max));
        new.place =
            Placement { centre: to_world.transform_point(rect.center()), size: rect.size(), ..picture.place };
    }
    new
}

pub fn uncropped(picture: &Object) -> Object {
    showing(picture, whole(picture))
}

/// Moves the edges that a handle is on. They stop at the picture's own edges, and short of each other.
pub fn cropped(picture: &Object, (x, y): (f64, f64), by: WorldVector, pixel: f64) -> Object {
    let (old, all) = (picture.place.local_rect(), whole(picture));
    let by = picture.place.to_local(picture.place.centre + by).to_vector();
    let least = WorldVector::splat(8.0 * pixel).min(old.size().to_vector());
    let pulled = |side: f64| by.component_mul([x, y].map(|own| f64::from(own == side)).into());
    let min = (old.min + pulled(-1.0)).min(old.max - least).max(all.min);
    showing(picture, WorldRect::new(min, (old.max + pulled(1.0)).max(old.min + least).min(all.max)))
}

/// These outline what is kept, and veil the rest of the picture.
pub fn guides(picture: &Object) -> Vec<OverlayShape> {
    let (kept, all, to_world) = (picture.place.local_rect(), whole(picture), picture.place.to_world());
    let [inner, outer] = [kept, all].map(|rect| Placement::upright(rect).transformed(&to_world));
    let (near, far) = (inner.corners(), outer.corners());
    let veil = |side: usize| OverlayShape::Patch {
        corners: [near[side], near[(side + 1) % 4], far[(side + 1) % 4], far[side]],
        color: Color::rgb(0x80848c).with_alpha(0x78),
    };
    (0..4).map(veil).chain(OverlayShape::frame(inner)).collect()
}
