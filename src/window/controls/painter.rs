//! egui's shapes, painted by Skia into one small image for each group that stands apart. A group is
//! painted again only where its shapes change.

use std::sync::Arc;

use egui::epaint::{ClippedShape, ImageData, ImageDelta, Mesh, Primitive};
use egui::{Context, Rect, TextureId, TexturesDelta};
use rustc_hash::FxHashMap;
use skia_safe::vertices::VertexMode;
use skia_safe::{
    AlphaType, BlendMode, Canvas, Color, ColorType, Data, FilterMode, Image, ImageInfo, Paint, Point,
    SamplingOptions, Vertices,
};

use crate::geometry::{PixelRect, ScreenRect, skia_rect};
use crate::render::{Pixmap, Sprite};

struct Texture {
    width: usize,
    pixels: Vec<egui::Color32>,
    image: Option<Image>,
}

struct Group {
    shapes: Vec<ClippedShape>,
    placed: Sprite,
}

#[derive(Default)]
pub(super) struct UiPainter {
    textures: FxHashMap<TextureId, Texture>,
    groups: Vec<Group>,
    scale: f32,
}

impl UiPainter {
    pub fn overlays(&self) -> impl Iterator<Item = Sprite> {
        self.groups.iter().map(|group| group.placed.clone())
    }

    pub fn update(&mut self, context: &Context, shapes: Vec<ClippedShape>, textures: &mut TexturesDelta) {
        for (id, changes) in textures.set.drain() {
            for change in changes {
                self.set_texture(id, change);
            }
        }
        let scale = context.pixels_per_point();
        let mut earlier = std::mem::take(&mut self.groups);
        if std::mem::replace(&mut self.scale, scale) != scale {
            earlier.clear();
        }
        for (area, shapes) in groups(shapes) {
            let area = pixels(area, scale);
            let (mut pixmap, changed) = match earlier
                .iter()
                .position(|group| group.placed.clip == area)
                .map(|index| earlier.swap_remove(index))
            {
                Some(group) if group.shapes == shapes => {
                    self.groups.push(group);
                    continue;
                }
                Some(Group { shapes: before, placed: Sprite { image: Some(image), .. } }) => {
                    (Arc::unwrap_or_clone(image), pixels(difference(&before, &shapes), scale))
                }
                _ => (Pixmap::filled(area.size().to_u32(), 0), area),
            };
            pixmap.draw(|canvas| self.paint(canvas, context, &shapes, area, changed));
            self.groups.push(Group { shapes, placed: Sprite::at(pixmap.into(), area.min) });
        }
        textures.free.drain().for_each(|id| drop(self.textures.remove(&id)));
    }

    fn paint(
        &self,
        canvas: &Canvas,
        context: &Context,
        shapes: &[ClippedShape],
        area: PixelRect,
        changed: PixelRect,
    ) {
        let relative = |rect: PixelRect| skia_rect(rect.translate(-area.min.to_vector()).to_f64());
        canvas.clip_rect(relative(changed), None, false).clear(Color::TRANSPARENT);
        let touched = shapes.iter().filter(|shape| {
            extent(shape).is_positive() && pixels(extent(shape), self.scale).intersects(&changed)
        });
        for clipped in context.tessellate(touched.cloned().collect(), self.scale) {
            if let Primitive::Mesh(mesh) = clipped.primitive {
                canvas.save();
                canvas.clip_rect(
                    relative(pixels(clipped.clip_rect.intersect(context.content_rect()), self.scale)),
                    None,
                    false,
                );
                canvas.translate((-area.min.to_f32()).to_tuple()).scale((self.scale, self.scale));
                self.paint_mesh(canvas, mesh);
                canvas.restore();
            }
        }
    }

    fn paint_mesh(&self, canvas: &Canvas, mesh: Mesh) {
        let Some(image) = self.textures.get(&mesh.texture_id).and_then(|texture| texture.image.as_ref())
        else {
            return;
        };
        let mut textured = Paint::default();
        textured.set_shader(image.to_shader(None, SamplingOptions::from(FilterMode::Linear), None));
        let is_plain = |triangle: &[u32; 3]| {
            triangle.iter().all(|&corner| mesh.vertices[corner as usize].uv == egui::epaint::WHITE_UV)
        };
        // Skia skips a triangle whose texture coordinates coincide, as egui's do for plain colour.
        for run in mesh.indices.as_chunks().0.chunk_by(|a, b| is_plain(a) == is_plain(b)) {
            let corners = || run.as_flattened().iter().map(|&corner| &mesh.vertices[corner as usize]);
            let positions: Vec<_> = corners().map(|corner| Point::new(corner.pos.x, corner.pos.y)).collect();
            let texels: Vec<_> = corners()
                .map(|corner| {
                    Point::new(corner.uv.x * image.width() as f32, corner.uv.y * image.height() as f32)
                })
                .collect();
            let colors: Vec<Color> = corners()
                .map(|corner| crate::geometry::Color(corner.color.to_srgba_unmultiplied()).into())
                .collect();
            let vertices = Vertices::new_copy(VertexMode::Triangles, &positions, &texels, &colors, None);
            if is_plain(&run[0]) {
                canvas.draw_vertices(&vertices, BlendMode::Dst, &Paint::default());
            } else {
                canvas.draw_vertices(&vertices, BlendMode::Modulate, &textured);
            }
        }
    }

    fn set_texture(&mut self, id: TextureId, change: ImageDelta) {
        let ImageData::Color(patch) = change.image;
        if change.pos.is_none() {
            self.textures
                .insert(id, Texture { width: patch.width(), pixels: patch.pixels().to_vec(), image: None });
        }
        let Some(texture) = self.textures.get_mut(&id) else { return };
        if let Some([left, top]) = change.pos {
            for (row, new) in texture
                .pixels
                .chunks_mut(texture.width)
                .skip(top)
                .zip(patch.pixels().chunks(patch.width().max(1)))
            {
                row[left..left + new.len()].copy_from_slice(new);
            }
        }
        let size = (texture.width as i32, (texture.pixels.len() / texture.width.max(1)) as i32);
        let info = ImageInfo::new(size, ColorType::RGBA8888, AlphaType::Premul, None);
        texture.image = skia_safe::images::raster_from_data(
            &info,
            Data::new_copy(bytemuck::cast_slice(&texture.pixels)),
            info.min_row_bytes(),
        );
    }
}

/// The box includes the soft edge that egui adds.
fn extent(shape: &ClippedShape) -> Rect {
    shape.shape.visual_bounding_rect().expand(2.0).intersect(shape.clip_rect)
}

fn pixels(rect: Rect, scale: f32) -> PixelRect {
    let rect = if rect.is_positive() { rect * scale } else { Rect::ZERO };
    ScreenRect::new(
        (rect.min.x.into(), rect.min.y.into()).into(),
        (rect.max.x.into(), rect.max.y.into()).into(),
    )
    .round_out()
    .to_i64()
}

/// egui lists each card's shapes together, so a group is a run of shapes that touch.
fn groups(shapes: Vec<ClippedShape>) -> Vec<(Rect, Vec<ClippedShape>)> {
    let mut groups: Vec<(Rect, Vec<_>)> = Vec::new();
    for (area, shape) in
        shapes.into_iter().map(|shape| (extent(&shape), shape)).filter(|(area, _)| area.is_positive())
    {
        match groups.last_mut().filter(|group| group.0.intersects(area)) {
            Some(group) => {
                group.0 |= area;
                group.1.push(shape);
            }
            None => groups.push((area, vec![shape])),
        }
    }
    groups
}

/// The area of the shapes that are in only one of the lists.
fn difference(before: &[ClippedShape], after: &[ClippedShape]) -> Rect {
    let (gone, new) = (
        before.iter().filter(|shape| !after.contains(shape)),
        after.iter().filter(|shape| !before.contains(shape)),
    );
    gone.chain(new).map(extent).fold(Rect::NOTHING, Rect::union)
}
