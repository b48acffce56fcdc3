//! From an object or a page to its record.

use super::*;

fn unless_default<T: Default + PartialEq>(value: T) -> Option<T> {
    (!is_default(&value)).then_some(value)
}

impl Record {
    /// Strokes and extracted PDF items have no record.
    pub fn of(item: &Item, names: &impl IdEncoder) -> Option<Self> {
        let record = Self { file: item.attachment().map(|file| names.file(file)), ..Self::default() };
        match item {
            Item::Object(object) => Some(record.with_object(object, names)),
            Item::Page { page, .. } => Some(record.with_page(page, names)),
            _ => None,
        }
    }

    fn with_pdf(self, pdf: &PdfPage) -> Self {
        let (page, page_size) = (Some(pdf.index + 1), Some(pdf.size.to_array()));
        let removed_annotations = unless_default(pdf.removed_annotations.to_vec());
        Self { page, page_size, origin: pdf.origin.clone(), removed_annotations, ..self }
    }

    fn with_page(mut self, page: &Page, names: &impl IdEncoder) -> Self {
        let (document, Slot { corner, size }) = (&page.document, page.slot);
        (self.document, self.document_title) =
            (Some(Name(names.group(document.id))), Some(document.title.clone()));
        (self.document_layout, self.document_has_room) =
            (unless_default(document.layout), unless_default(document.has_room_for_notes));
        (self.document_order, self.moved) = (Some(document.order), unless_default(page.is_moved));
        self.position =
            (page.position != Page::first_position(page.z_key)).then(|| page.position.to_string());
        (self.document_grows, self.spare) = (unless_default(document.grows), unless_default(page.is_spare));
        self.slot = Some([corner.x, corner.y, size.width, size.height]);
        (self.kind, self.rect, self.turns) =
            ("page".into(), Some(as_box::numbers(page.rect)), unless_default(page.turns));
        match page.sheet {
            Sheet::Pdf(ref pdf) => self.with_pdf(pdf),
            Sheet::Paper(Paper { ruling, color, line_color, spacing, margins }) => {
                let (fill, color) = (Some(color), Some(line_color));
                Self { margins, ruling: Some(ruling), fill, color, spacing: Some(spacing), ..self }
            }
        }
    }

    pub(super) fn with_object(mut self, object: &Object, names: &impl IdEncoder) -> Self {
        let Object { kind: object_kind, place, style, tags, .. } = object;
        self.kind = match object_kind.category() {
            Category::Text => "text",
            Category::Shape => "shape",
            Category::Image => "image",
            Category::Highlight => "highlight",
            Category::Comment => "comment",
            Category::Formula => "formula",
            Category::Frame => "frame",
        }
        .into();
        (self.group, self.locked) =
            (unless_default(tags.group).map(|group| Name(names.group(group))), unless_default(tags.locked));
        (self.subgroups, self.layer) =
            (unless_default(tags.subgroups.iter().collect()), names.layer(tags.layer).map(Name));
        self.sketch = object.sketch;
        if let Some(Parent { page, corner, width, turns }) = tags.parent {
            (self.parent, self.parent_place) =
                (Some(Some(Name(names.item(page)))), Some((corner, width, turns)));
        }
        (self.centre, self.size, self.angle) =
            (Some(place.centre), Some(place.size.to_array()), unless_default(place.angle));
        if style.fill.is_visible() || matches!(object_kind, ObjectKind::Note) {
            self.fill = Some(style.fill);
        }
        if object_kind.is_shape() {
            (self.width, self.color, self.dash) =
                (Some(style.width), Some(style.color), unless_default(style.dash));
        }
        if object_kind.has_only_color() {
            self.color = Some(style.color);
        }
        if let Some(Comment { text, author, date, replies }) = object.comment.as_deref().cloned() {
            let reply = |Comment { text, author, date, .. }| Reply { comment: text, author, date };
            (self.comment, self.author, self.date) = (Some(text), author, date);
            self.replies = (!replies.is_empty()).then(|| replies.into_iter().map(reply).collect());
        }
        if let Some(text) = &object.text {
            (self.text, self.font_size, self.text_color) =
                (Some(text.content.clone()), Some(text.size), Some(text.color));
            (self.align, self.family) = (Some(text.align), unless_default(text.family));
            (self.bold, self.italic) = (unless_default(text.bold), unless_default(text.italic));
            self.marks = write_marks(&text.marks, &text.content);
            self.line_height = Some(text.line_height).filter(|&height| height != Text::USUAL_LINE_HEIGHT);
            self.label_size = object.has_fixed_label().then(|| object.label_size.to_array());
        }
        let corners = |part: &Box2D<f32>| {
            (*part != ObjectKind::WHOLE).then_some([part.min.x, part.min.y, part.max.x, part.max.y])
        };
        let anchor =
            |end: Anchor| FileAnchor { to: Name(names.item(end.target)), at: end.focus, parent: end.parent };
        match object_kind {
            &ObjectKind::Text { wraps } => Self { wraps: Some(wraps), ..self },
            ObjectKind::Note | ObjectKind::Comment => self,
            &ObjectKind::Frame { position } => Self {
                name: self.text.take(),
                rect: Some(as_box::numbers(place.bounds())),
                width: Some(style.width).filter(|&width| width != 1.0),
                slide: position,
                centre: None,
                size: None,
                text_color: None,
                align: None,
                ..self
            },
            ObjectKind::Highlight(highlight) => Self {
                centre: None,
                size: None,
                markup: unless_default(highlight.markup),
                lines: Some(highlight.lines.clone()),
                quote: unless_default(highlight.quote.clone()),
                ..self
            },
            ObjectKind::Formula(formula) => Self {
                size: None,
                font_size: object.formula_em(),
                latex: Some(formula.latex.clone()),
                unfinished: unless_default(formula.is_unfinished),
                ..self.with_outlines(formula)
            },
            &ObjectKind::Shape { shape, corner_radius } => Self {
                shape: serde_json::json!(shape).as_str().map(String::from),
                corner_radius: unless_default(corner_radius),
                ..self
            },
            ObjectKind::Line(line) => Self {
                shape: Some("line".into()),
                centre: None,
                size: None,
                points: Some(line.points.clone()),
                curved: unless_default(line.route == Route::Curved),
                elbow: unless_default(line.route == Route::Elbow),
                heads: unless_default(line.heads),
                anchors: unless_default(line.anchors).map(|ends| ends.map(|end| end.map(anchor))),

                ..self
            },
            ObjectKind::Picture { part, opacity, .. } => {
                Self { part: corners(part), opacity: Some(*opacity).filter(|&opacity| opacity < 1.0), ..self }
            }
            ObjectKind::Excerpt { source, part } => Self { part: corners(part), ..self.with_pdf(source) },
        }
    }
}
