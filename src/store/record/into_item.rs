//! From a record to its object or page, with the defaults and the checks.

use super::*;

impl Record {
    pub fn into_item(mut self, z_key: ZKey, names: &impl IdDecoder) -> Result<Item> {
        let kind = self.kind.trim().to_ascii_lowercase();
        let find = |name| {
            names.file(name).with_context(|| format!("there is no file called \"{name:.40}\" before this"))
        };
        let file = self.file.as_deref().map(find).transpose()?;
        let typeset = self.typeset.take();
        let pdf = || -> Result<PdfPage> {
            let size = required(self.page_size, &kind, "page_size")?.into();
            let index = required(self.page, &kind, "page")?.checked_sub(1).context("pages count from 1")?;
            let file = required(file.clone(), &kind, "file")?;
            let mut removed = self.removed_annotations.clone().unwrap_or_default();
            removed.sort_unstable();
            let pdf = PdfPage {
                file,
                index,
                size,
                origin: self.origin.clone(),
                removed_annotations: removed.into(),
            };
            ensure!(pdf.size.is_finite() && !pdf.size.is_empty(), Invalid::Size);
            Ok(pdf)
        };
        let cropped = |[x0, y0, x1, y1]: [f32; 4]| Box2D::new((x0, y0).into(), (x1, y1).into());
        let (part, opacity) = (self.part.map_or(ObjectKind::WHOLE, cropped), self.opacity.unwrap_or(1.0));
        let shape = self.shape.as_deref().or(self.points.as_ref().map(|_| "line"));
        let object_kind = match (kind.as_str(), shape) {
            ("page", _) => {
                let sheet = if file.is_some() { Sheet::Pdf(pdf()?) } else { Sheet::Paper(self.paper()?) };
                let rect = as_box::rect(required(self.rect, &kind, "box")?);
                Invalid::check_sheet(rect)?;
                let page = Page { turns: self.turns.unwrap_or(0) % 4, ..Page::new(z_key, sheet, rect) };
                return self.in_document(page, names).map(Item::of_page);
            }
            ("image", _) if self.page.is_some() => ObjectKind::Excerpt { source: pdf()?, part },
            ("image", _) => ObjectKind::Picture { file: required(file, &kind, "file")?, part, opacity },
            ("text", _) if self.fill.is_some() => ObjectKind::Note,
            ("text", _) => ObjectKind::Text { wraps: self.wraps.unwrap_or(self.size.is_some()) },
            ("shape", Some("line")) => ObjectKind::Line(self.line(names)?),
            ("shape", name) => {
                let shape = serde_json::from_value(required(name, &kind, "shape")?.into());
                let shape = shape.map_err(|error| anyhow!("{error}, `line`"))?;
                let corner_radius = if shape == Shape::Rectangle { self.corner_radius } else { None };
                ObjectKind::Shape { shape, corner_radius: corner_radius.unwrap_or(0.0) }
            }
            ("highlight", _) => ObjectKind::Highlight(Box::new(Highlight {
                markup: self.markup.unwrap_or_default(),
                lines: required(self.lines.take(), &kind, "lines")?,
                quote: self.quote.take().unwrap_or_default(),
            })),
            ("comment", _) => ObjectKind::Comment,
            ("frame", _) => ObjectKind::Frame { position: self.slide },
            ("formula", _) => {
                let (latex, is_unfinished) =
                    (required(self.latex.take(), &kind, "latex")?, self.unfinished == Some(true));
                ObjectKind::Formula(Arc::new(match typeset {
                    Some(Typeset { size, outlines }) => {
                        Formula { latex, size: size.into(), outlines, is_unfinished }
                    }
                    None => Formula::unfinished(latex),
                }))
            }
            _ => bail!(unknown_type(&kind)),
        };
        Ok(Item::Object(self.object(&kind, z_key, object_kind, names)?.checked()?))
    }

    fn in_document(&self, mut page: Page, names: &impl IdDecoder) -> Result<Page> {
        let Some(name) = &self.document else { return Ok(page) };
        page.document = Arc::new(Document {
            id: names.group(&name.0),
            order: self.document_order.unwrap_or(page.z_key.order),
            title: self.document_title.clone().unwrap_or_else(|| name.0.clone()),
            layout: self.document_layout.unwrap_or_default(),
            has_room_for_notes: self.document_has_room.unwrap_or(false),
            grows: self.document_grows.unwrap_or(false),
        });
        page.position = self.position.as_ref().map_or(Ok(page.position), |position| position.parse())?;
        (page.is_moved, page.is_spare) = (self.moved.unwrap_or(false), self.spare.unwrap_or(false));
        if let Some([x, y, width, height]) = self.slot {
            ensure!(
                [x, y, width, height].iter().all(|number| number.abs() < 1e15) && width.min(height) > 0.0,
                Invalid::Size
            );
            page.slot = Slot { corner: (x, y).into(), size: (width, height).into() };
        }
        Ok(page)
    }

    fn paper(&self) -> Result<Paper> {
        let white = Paper::white(self.ruling.unwrap_or_default());
        let spacing = self.spacing.unwrap_or(white.spacing);
        let is_valid = self.margins.is_none_or(|margins| margins.are_valid());
        ensure!(is_valid && (1e-6..=1e9).contains(&spacing), Invalid::Size);
        let (color, line_color) = (self.fill.unwrap_or(white.color), self.color.unwrap_or(white.line_color));
        Ok(Paper { margins: self.margins, color, line_color, spacing, ..white })
    }

    fn line(&self, names: &impl IdDecoder) -> Result<Line> {
        let anchor = |end: &Option<FileAnchor>| {
            end.as_ref().map(|end| Anchor {
                target: names.item(&end.to.0),
                focus: end.at,
                parent: end.parent.filter(Parent::is_valid),
            })
        };
        let points = required(self.points.clone(), "line", "points")?;
        ensure!(points.len() >= 2, Invalid::LinePoints(points.len()));
        let anchors = self.anchors.as_ref().map_or([None; 2], |anchors| anchors.each_ref().map(anchor));
        let route = match (self.elbow, self.curved) {
            (Some(true), _) => Route::Elbow,
            (_, Some(true)) => Route::Curved,
            _ => Route::Straight,
        };
        Ok(Line { points, route, heads: self.heads.unwrap_or_default(), anchors })
    }

    fn object(mut self, name: &str, z_key: ZKey, kind: ObjectKind, names: &impl IdDecoder) -> Result<Object> {
        if kind.is_frame() {
            let rect = as_box::rect(required(self.rect, name, "box")?);
            let usual = Object::frame(z_key, rect, String::new(), self.width.unwrap_or(1.0).into());
            (self.centre, self.size) = (Some(usual.place.centre), Some(usual.place.size.to_array()));
            (self.width, self.color, self.fill) = (Some(usual.style.width), Some(usual.style.color), None);
            (self.font_size, self.text_color) =
                usual.text.map(|title| (self.font_size.unwrap_or(title.size), title.color)).unzip();
        }
        let (centre, size, is_measured) = match &kind {
            ObjectKind::Highlight(_) => (WorldPoint::zero(), [0.0; 2], true),
            ObjectKind::Comment => {
                (required(self.centre, name, "centre")?, self.size.unwrap_or([COMMENT_SIDE; 2]), true)
            }
            ObjectKind::Formula(formula) => {
                let natural = formula.size * (self.font_size.unwrap_or(USUAL_FONT_SIZE) / Formula::EM);
                (required(self.centre, name, "centre")?, self.size.unwrap_or(natural.to_array()), true)
            }
            ObjectKind::Line(_) => (WorldPoint::zero(), [0.0; 2], self.label_size.is_some()),
            ObjectKind::Text { wraps: false } => {
                (required(self.centre, name, "centre")?, self.size.unwrap_or_default(), self.size.is_some())
            }
            _ => (
                required(self.centre, name, "centre")?,
                required(self.size, name, "size")?,
                !kind.is_frame() || self.label_size.is_some(),
            ),
        };
        let usual_color = match &kind {
            ObjectKind::Highlight(_) => USUAL_TINT.with_alpha(0x80),
            ObjectKind::Comment => USUAL_TINT,
            _ => Color::INK,
        };
        let (color, fill) = (self.color.unwrap_or(usual_color), self.fill.unwrap_or(Color::CLEAR));
        let line = StrokeStyle::pen(self.width.unwrap_or(USUAL_WIDTH), color);
        let style = StrokeStyle { fill, dash: self.dash.unwrap_or_default(), ..line };
        let content = match kind.category() {
            Category::Text => Some(required(self.text, name, "text")?),
            Category::Shape => self.text,
            Category::Frame => Some(self.name.unwrap_or_default()),
            Category::Image | Category::Highlight | Category::Comment | Category::Formula => None,
        };
        let reply =
            |Reply { comment, author, date }| Comment { text: comment, author, date, replies: Vec::new() };
        let comment = (self.comment.is_some() || self.date.is_some() || self.replies.is_some()).then(|| {
            let replies = self.replies.into_iter().flatten().map(reply).collect();
            Arc::new(Comment {
                text: self.comment.unwrap_or_default(),
                author: self.author,
                date: self.date,
                replies,
            })
        });
        let text = content.map(|content| Text {
            align: self.align.unwrap_or(if kind.is_shape() { Align::Center } else { Align::Start }),
            family: self.family.unwrap_or_default(),
            bold: self.bold.unwrap_or(false),
            italic: self.italic.unwrap_or(false),
            marks: read_marks(self.marks.unwrap_or_default(), &content),
            line_height: self.line_height.unwrap_or(Text::USUAL_LINE_HEIGHT),
            ..Text::new(content, self.font_size.unwrap_or(USUAL_FONT_SIZE), self.text_color.unwrap_or(color))
        });
        let group = self.group.map_or(0, |name| names.group(&name.0));
        let mut parent = named_parent(&self.parent, names);
        if let (Some(parent), Some(place)) = (&mut parent, self.parent_place) {
            (parent.corner, parent.width, parent.turns) = place;
            ensure!(parent.is_valid(), Invalid::Size);
        }
        let subgroups = self.subgroups.into_iter().flatten().filter(|_| group != 0).collect();
        let layer = self.layer.map_or(0, |name| names.layer(&name.0));
        let tags = Tags { group, subgroups, layer, locked: self.locked.unwrap_or(false), parent };
        let place = Placement { centre, size: size.into(), angle: self.angle.unwrap_or(0.0) };
        let label_size = self.label_size.unwrap_or_default().into();
        let mut object = Object {
            tags,
            text,
            label_size,
            comment,
            sketch: self.sketch,
            ..Object::new(z_key, kind, place, style)
        };
        if !is_measured {
            object = Object::clone(&*object.checked()?).fitted();
            object.place.centre = centre;
        }
        Ok(object)
    }
}

fn required<T>(value: Option<T>, kind: &str, field: &str) -> Result<T> {
    value.with_context(|| format!("the {kind} has no \"{field}\""))
}
