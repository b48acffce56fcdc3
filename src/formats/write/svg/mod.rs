//! Writing SVG. Its user space is in units from the corner of what is exported, so that far
//! coordinates lose no precision in a reader.

mod syntax;

use std::io::Write;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use anyhow::Result;
use euclid::default::{Box2D, Size2D};
use kurbo::{Affine, BezPath};
use rustc_hash::{FxHashMap, FxHashSet};

use super::picture::PlainPicture;
use super::vectors::{PageRegion, VectorContent, pictured_warning, traces};
use super::{DRAWABLES_A_BLOCK, Drawable, Export, LoadedItems};
use crate::document::{
    Align, Attachment, Object, ObjectKind, Outline, Page, PageContent, Paper, Pattern, PdfItemKind, Sheet,
};
use crate::formats::IoContext;
use crate::formats::visible::covered_warning;
use crate::geometry::{Color, Placement, Transform, WorldRect, WorldVector, curves, polyline};
use crate::render::{outline_path, ruling_step, shown_letters};
pub(super) use syntax::png_of;
use syntax::{data, escaped, font, image, matrix, paint, rect, spaced};

const MULTIPLY: &str = r#" style="mix-blend-mode:multiply""#;

struct Svg<'a> {
    area: WorldRect,
    /// It moves the board into user space.
    shift: WorldVector,
    /// The paper's ruling is chosen for this many pixels to a unit.
    scale: f64,
    next_id: AtomicUsize,
    pictured: AtomicUsize,
    /// These pictures have been written ahead, by their files. Each has this number and size.
    shared: FxHashMap<i64, (usize, Size2D<f32>)>,
    io: IoContext<'a>,
}

pub(super) struct Warnings {
    pub pictured: Option<String>,
    pub covered: Option<String>,
}

pub(super) fn write(export: &Export, output: &mut dyn Write, io: IoContext<'_>) -> Result<Warnings> {
    let (area, scale) = (export.area(super::MARGIN / export.scale)?, export.view(export.scale)?.scale);
    let (next_id, pictured, shared) = Default::default();
    let mut svg = Svg { area, shift: -area.min.to_vector(), scale, next_id, pictured, shared, io };
    let (loaded, size) = (LoadedItems::new(export.within(area))?, area.size());
    let mut text = Vec::new();
    writeln!(text, r#"<?xml version="1.0" encoding="UTF-8"?>"#)?;
    writeln!(
        text,
        r#"<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink" width="{}" height="{}" viewBox="0 0 {} {}" stroke-linecap="round" stroke-linejoin="round">"#,
        (size.width * scale) as f32,
        (size.height * scale) as f32,
        size.width,
        size.height
    )?;
    if !export.is_transparent {
        svg.paper(&mut text, &Paper::white(export.settings.paper), area, Transform::identity())?;
    }
    output.write_all(&text)?;
    super::serialize_all(&loaded.pages, 1, output, io, |page, text| svg.page(text, page))?;
    let mut drawables = loaded.drawables(&export.settings.layers);
    drawables.retain(|drawable| drawable.bounds().intersects(&area));
    svg.share_pictures(&drawables, output)?;
    super::serialize_all(&drawables, DRAWABLES_A_BLOCK, output, io, |&drawable, text| {
        svg.drawable(text, drawable)
    })?;
    writeln!(output, "</svg>")?;
    let covered = covered_warning(loaded.pages.iter().map(|page| &**page), &drawables, io);
    Ok(Warnings { pictured: pictured_warning(svg.pictured.into_inner()), covered })
}

impl Svg<'_> {
    fn id(&self) -> usize {
        self.next_id.fetch_add(1, Relaxed)
    }

    fn placed(&self, to_world: Transform) -> String {
        matrix(to_world.then_translate(self.shift).to_untyped())
    }

    fn path(&self, on_board: &BezPath, width: f64) -> String {
        data(on_board, Affine::translate(self.shift.to_tuple()), width)
    }

    fn page(&self, out: &mut Vec<u8>, page: &Page) -> Result<()> {
        let line = 1.0 / self.scale;
        let edge = self
            .path(&polyline(Placement::upright(page.rect.inflate(line / 2.0, line / 2.0)).corners()), line);
        writeln!(out, r##"<path d="{edge}Z" fill="#fff" stroke="#d4d4d8" stroke-width="{line}"/>"##)?;
        match &page.sheet {
            Sheet::Paper(paper) => {
                self.paper(out, paper, WorldRect::from_size(page.upright_size()), page.to_world())
            }
            Sheet::Pdf(_) => {
                PageRegion::of_page(page, self.area).map_or(Ok(()), |region| self.region(out, &region))
            }
        }
    }

    /// `area` is in the paper's own space.
    fn paper(&self, out: &mut Vec<u8>, paper: &Paper, area: WorldRect, to_world: Transform) -> Result<()> {
        let (step, line) = (ruling_step(paper, self.scale) / self.scale, 1.0 / self.scale);
        let rect = |part: WorldRect| {
            let placed = self.placed(to_world.pre_translate(part.min.to_vector()));
            format!(r#"<rect width="{}" height="{}" transform="{placed}""#, part.width(), part.height())
        };
        writeln!(out, "{}{}/>", rect(area), paint("fill", paper.color))?;
        for (pattern, part) in paper.patterns() {
            let Some(part) = part.intersection(&area) else { continue };
            let [x, y] = (paper.origin() - part.min).to_array().map(|start| start.rem_euclid(step));
            let (width, height) = match pattern {
                Pattern::Rows => (step, line),
                Pattern::Columns => (line, step),
                Pattern::Dots => (2.0 * line, 2.0 * line),
            };
            let (id, fill) = (self.id(), paint("fill", paper.line_color));
            write!(
                out,
                r#"<pattern id="p{id}" x="{x}" y="{y}" width="{step}" height="{step}" patternUnits="userSpaceOnUse">"#
            )?;
            writeln!(
                out,
                r#"<path d="M0 0H{width}V{height}H0Z"{fill}/></pattern>{} fill="url(#p{id})"/>"#,
                rect(part)
            )?;
        }
        if let Some((x, color)) = paper.margins.and_then(|margins| margins.side_line) {
            let side = WorldRect::new((x, area.min.y).into(), (x + line, area.max.y).into());
            writeln!(out, "{}{}/>", rect(side), paint("fill", color))?;
        }
        Ok(())
    }

    fn drawable(&self, out: &mut Vec<u8>, drawable: Drawable<'_>) -> Result<()> {
        let stroke = match drawable {
            Drawable::Object(object) => {
                return self.object(out, object).and_then(|()| self.areas(out, object));
            }
            Drawable::Stroke(stroke, _) => stroke,
        };
        let blend = if stroke.head.style.highlights { MULTIPLY } else { "" };
        for trace in traces(stroke, self.area) {
            let path = self.path(&trace.path, stroke.head.style.width.into());
            match trace.width {
                Some(width) => writeln!(
                    out,
                    r#"<path d="{path}" fill="none"{} stroke-width="{}"{blend}/>"#,
                    paint("stroke", trace.color),
                    width as f32
                )?,
                None => writeln!(out, r#"<path d="{path}"{}{blend}/>"#, paint("fill", trace.color))?,
            }
        }
        Ok(())
    }

    fn areas(&self, out: &mut Vec<u8>, object: &Object) -> Result<()> {
        let fine = object.formula_em().unwrap_or(object.place.size.height).max(1e-9) / 30.0;
        for crate::document::Area { path, color, multiplies } in object.areas() {
            let blend = if multiplies { MULTIPLY } else { "" };
            writeln!(out, r#"<path d="{}"{}{blend}/>"#, self.path(&path, fine), paint("fill", color))?;
        }
        Ok(())
    }

    fn object(&self, out: &mut Vec<u8>, object: &Object) -> Result<()> {
        if let Some(region) = PageRegion::of_object(object) {
            return region.within(self.area).map_or(Ok(()), |region| self.region(out, &region));
        }
        if let ObjectKind::Picture { file, part, opacity } = &object.kind {
            if *opacity == 0.0 {
                return Ok(());
            }
            let mut element = Vec::new();
            let size = match self.shared.get(&file.id) {
                Some(&(id, size)) => {
                    write!(element, r##"<use xlink:href="#i{id}" opacity="{opacity}"/>"##).map(|()| size)?
                }
                None => self.picture(&mut element, file, &format!(r#" opacity="{opacity}""#))?,
            };
            let part = part.scale(size.width, size.height);
            self.open_part(out, part, object.source_to_world(part))?;
            out.append(&mut element);
            return Ok(writeln!(out, "</g>")?);
        }
        let (style, width) = (object.style, f64::from(object.style.width));
        let (outline, fine) =
            (object.outline(), width.min(object.place.size.to_vector().length().max(1e-9) / 10.0));
        if style.fill.is_visible() {
            writeln!(out, r#"<path d="{}"{}/>"#, self.path(&outline, fine), paint("fill", style.fill))?;
        }
        if object.kind.has_line() {
            let (line, mut extras) = (
                format!(r#"{} stroke-width="{}""#, paint("stroke", style.color), style.width),
                String::new(),
            );
            if !style.dash.pattern().is_empty() {
                extras += &format!(
                    r#" stroke-dasharray="{}""#,
                    spaced(style.dash.pattern().iter().map(|length| length * width))
                );
            }
            if let gaps @ [_, ..] = &object.gaps()[..] {
                let around = polyline(Placement::upright(object.bounds()).corners());
                let id = self.id();
                write!(
                    out,
                    r#"<clipPath id="c{id}"><path clip-rule="evenodd" d="{}Z{}"/></clipPath>"#,
                    self.path(&around, fine),
                    String::from_iter(gaps.iter().map(|gap| self.path(gap, fine) + "Z"))
                )?;
                extras += &format!(r#" clip-path="url(#c{id})""#);
            }
            writeln!(out, r#"<path d="{}" fill="none"{line}{extras}/>"#, self.path(&outline, fine))?;
            for (head, is_closed) in object.details() {
                writeln!(
                    out,
                    r#"<path d="{}"{}{line}/>"#,
                    self.path(&head, fine),
                    paint("fill", if is_closed { style.color } else { Color::CLEAR })
                )?;
            }
        }
        self.words(out, object)
    }

    /// Writes all of a picture, upright, and returns its size.
    fn picture(&self, out: &mut Vec<u8>, file: &Attachment, extras: &str) -> Result<Size2D<f32>> {
        let PlainPicture { kind, bytes, size, stored } = PlainPicture::of(file, true, self.io)?;
        let upright = stored.map(|(_, upright)| format!(r#" transform="{}""#, matrix(upright)));
        let place = Box2D::from_size(stored.map_or(size, |stored| stored.0));
        image(out, place, kind, &bytes, &(extras.to_owned() + &upright.unwrap_or_default())).map(|()| size)
    }

    /// Writes each picture that is shown more than once, for those places to refer to.
    fn share_pictures(&mut self, drawables: &[Drawable<'_>], output: &mut dyn Write) -> Result<()> {
        let mut seen = FxHashSet::default();
        for drawable in drawables {
            if let Drawable::Object(object) = drawable
                && let ObjectKind::Picture { file, opacity, .. } = &object.kind
                && *opacity > 0.0
                && !seen.insert(file.id)
                && !self.shared.contains_key(&file.id)
            {
                let (id, mut text) = (self.id(), b"<defs>".to_vec());
                let size = self.picture(&mut text, file, &format!(r#" id="i{id}""#))?;
                self.shared.insert(file.id, (id, size));
                output.write_all(&text).and_then(|()| writeln!(output, "</defs>"))?;
            }
        }
        Ok(())
    }

    /// Each line is an element, since SVG does not wrap.
    fn words(&self, out: &mut Vec<u8>, object: &Object) -> Result<()> {
        let Some((text, layout, to_world)) = object.layout().filter(|(text, ..)| text.color.is_visible())
        else {
            return Ok(());
        };
        let direction = if layout.is_rtl() { r#" direction="rtl""# } else { "" };
        let usual = text.usual_font();
        write!(
            out,
            r#"<g transform="{}"{}{direction}{}>"#,
            self.placed(to_world),
            font(usual),
            paint("fill", text.color)
        )?;
        for line in layout.lines() {
            let is_shown = |letter: Box2D<f64>| {
                to_world.outer_transformed_box(&letter.cast_unit()).intersects(&self.area)
            };
            let Some(shown) = shown_letters(&line, is_shown) else { continue };

            let (left, width) = (shown.span.start, shown.span.end - shown.span.start);
            // The middle is the one anchor that means the same in either direction, to every reader.
            let (x, anchor) = if layout.is_rtl() || text.align != Align::Start {
                (left + width / 2.0, r#" text-anchor="middle""#)
            } else {
                (left, "")
            };
            write!(out, r#"<text x="{x}" y="{}"{anchor} xml:space="preserve">"#, line.metrics().baseline)?;
            for (range, own) in text.fonts_in(shown.text) {
                let words = escaped(&text.content[range]);
                if own == usual {
                    write!(out, "{words}")
                } else {
                    write!(out, "<tspan{}>{words}</tspan>", font(own))
                }?;
            }
            write!(out, "</text>")?;
        }
        Ok(writeln!(out, "</g>")?)
    }

    /// Opens a group in a source's own space that shows only `part`.
    fn open_part(&self, out: &mut Vec<u8>, part: Box2D<f32>, to_world: Transform) -> Result<()> {
        let (id, part) = (self.id(), Box2D::from_points([part.min, part.max]));
        write!(out, r#"<clipPath id="c{id}"><rect {}/></clipPath>"#, rect(part))?;
        Ok(write!(out, r#"<g transform="{}" clip-path="url(#c{id})">"#, self.placed(to_world))?)
    }

    fn region(&self, out: &mut Vec<u8>, region: &PageRegion<'_>) -> Result<()> {
        self.open_part(out, region.part, region.to_world)?;
        write!(out, "<rect {}{}/>", rect(region.part), paint("fill", region.ground))?;
        match region.content(self.io)? {
            VectorContent::Items(content) => self.pdf_items(out, &content)?,
            VectorContent::Picture(pixmap) => {
                self.pictured.fetch_add(1, Relaxed);
                image(out, region.part, "png", &png_of(&pixmap.to_image())?, "")?;
            }
        }
        Ok(writeln!(out, "</g>")?)
    }

    fn pdf_items(&self, out: &mut Vec<u8>, content: &PageContent) -> Result<()> {
        let (page, shape) = (self.id(), |outline: &Outline, detail| {
            data(&curves(&outline_path(outline)), Affine::IDENTITY, detail)
        });
        write!(out, "<defs>")?;
        for (index, glyph) in content.glyphs.iter().enumerate() {
            write!(out, r#"<path id="g{page}-{index}" d="{}"/>"#, shape(glyph, 0.05))?;
        }
        for (index, clip) in
            content.clips.iter().enumerate().filter(|(_, clip)| !clip.outline.verbs.is_empty())
        {
            write!(
                out,
                r#"<clipPath id="c{page}-{index}"><path d="{}"/></clipPath>"#,
                shape(&clip.outline, 1.0)
            )?;
        }
        writeln!(out, "</defs>")?;
        for run in content.pdf_items.chunk_by(|a, b| a.clip == b.clip) {
            let clips: Vec<_> =
                std::iter::successors(run[0].clip, |&clip| content.clips.get(clip as usize)?.parent)
                    .take(content.clips.len())
                    .collect();
            clips.iter().try_for_each(|clip| write!(out, r#"<g clip-path="url(#c{page}-{clip})">"#))?;
            for pdf_item in run {
                let growth = pdf_item.transform.determinant().abs().sqrt().max(1e-9);
                let em = if let PdfItemKind::Text { size, .. } = pdf_item.kind { size.abs() } else { 1.0 };
                write!(
                    out,
                    r#"<g transform="{}"{}"#,
                    matrix(pdf_item.transform.cast()),
                    paint("fill", pdf_item.fill.unwrap_or(Color::CLEAR))
                )?;
                if let Some(line) = &pdf_item.line {
                    let (cap, join) = (
                        ["butt", "round", "square"][line.cap.clamp(0, 2) as usize],
                        ["miter", "round", "bevel"][line.join.clamp(0, 2) as usize],
                    );
                    let width = line.width.max(0.25 / growth) / em;
                    write!(
                        out,
                        r#"{} stroke-width="{width}" stroke-linecap="{cap}" stroke-linejoin="{join}" stroke-miterlimit="10""#,
                        paint("stroke", line.color)
                    )?;
                    if !line.dashes.is_empty() {
                        write!(
                            out,
                            r#" stroke-dasharray="{}" stroke-dashoffset="{}""#,
                            spaced(line.dashes.iter().map(|&dash| dash.into())),
                            line.dash_phase
                        )?;
                    }
                }
                write!(out, "{}>", if pdf_item.multiplies { MULTIPLY } else { "" })?;
                match &pdf_item.kind {
                    PdfItemKind::Path(outline) => {
                        let rule = if outline.even_odd { r#" fill-rule="evenodd""# } else { "" };
                        write!(out, r#"<path d="{}"{rule}/>"#, shape(outline, 1.0 / f64::from(growth)))?
                    }
                    PdfItemKind::Text { size, glyphs, .. } => glyphs.iter().try_for_each(|glyph| {
                        let [x, y] = glyph.origin;
                        write!(out, r##"<use xlink:href="#g{page}-{}" transform="matrix({size} 0 0 {size} {x} {y})"/>"##, glyph.shape)
                    })?,
                    PdfItemKind::Image(Some(picture)) => image(out, ObjectKind::WHOLE, "png", &png_of(&picture.0)?, r#" transform="matrix(1 0 0 -1 0 1)""#)?,
                    PdfItemKind::Image(None) => {}
                }
                writeln!(out, "</g>")?;
            }
            clips.iter().try_for_each(|_| write!(out, "</g>"))?;
        }
        Ok(())
    }
}
