//! Taking out of a content stream what it draws on a hidden layer, or wholly outside the page.
//!
//! Boxes are generous, since nothing that shows may go. Operations that only change the graphics
//! state stay, because what follows may depend on them.

use euclid::default::{Box2D, Point2D, Transform2D};
use lopdf::content::Operation;
use lopdf::{Dictionary, Document, Object};

use super::{Layers, rectangle};
use crate::pdf::objects::{array, dictionary, entries, name, numbers};

/// No glyph is taken to reach further than this from its origin, in ems.
const GLYPH_REACH: f64 = 2.0;
/// A mitred corner reaches this many line widths by default.
const MITRE_REACH: f64 = 10.0;

#[derive(Clone, Copy)]
struct State {
    transform: Transform2D<f64>,
    line_width: f64,
    font_size: f64,
    /// Whether the font's glyphs are of the usual size and run from left to right.
    is_font_plain: bool,
    is_text_a_clip: bool,
    /// Between letters, and after a word.
    spacing: [f64; 2],
    horizontal_scale: f64,
    leading: f64,
    rise: f64,
}

struct Interpreter<'a> {
    source: &'a Document,
    layers: &'a Layers,
    resources: &'a Dictionary,
    frame: Option<Box2D<f64>>,
    state: State,
    saved: Vec<State>,
    /// For each open stretch of marked content, whether it is hidden.
    marked: Vec<bool>,
    /// The operations that have built the current path, and its points on the page.
    path: (Vec<usize>, Vec<Point2D<f64>>),
    is_clipping: bool,
    line_start: Transform2D<f64>,
    /// How far back and forward the text position can have moved along the line.
    advance: [f64; 2],
    /// Unseen text since the last that shows on this line. It goes unless more that shows depends on its width.
    unseen_text: Vec<usize>,
    unseen: Vec<usize>,
}

/// Returns whether anything was removed.
pub(super) fn remove_unseen(
    operations: &mut Vec<Operation>,
    source: &Document,
    layers: &Layers,
    resources: &Dictionary,
    frame: Option<Box2D<f64>>,
) -> bool {
    let state = State {
        transform: Transform2D::identity(),
        line_width: 1.0,
        font_size: 0.0,
        is_font_plain: false,
        is_text_a_clip: false,
        spacing: [0.0; 2],
        horizontal_scale: 1.0,
        leading: 0.0,
        rise: 0.0,
    };
    let mut interpreter = Interpreter {
        source,
        layers,
        resources,
        frame,
        state,
        saved: Vec::new(),
        marked: Vec::new(),
        path: Default::default(),
        is_clipping: false,
        line_start: Transform2D::identity(),
        advance: [0.0; 2],
        unseen_text: Vec::new(),
        unseen: Vec::new(),
    };
    operations.iter().enumerate().for_each(|(index, operation)| interpreter.run(index, operation));
    interpreter.start_line(Transform2D::identity());
    for &index in &interpreter.unseen {
        match &mut operations[index] {
            // These also move to the next line, so they stay and show nothing.
            Operation { operator, operands } if matches!(operator.as_str(), "'" | "\"") => {
                operands.pop();
                operands.push(Object::string_literal(""));
            }
            operation => operation.operator.clear(),
        }
    }
    operations.retain(|operation| !operation.operator.is_empty());
    !interpreter.unseen.is_empty()
}

impl<'a> Interpreter<'a> {
    fn run(&mut self, index: usize, Operation { operator, operands }: &Operation) {
        let number =
            |at: usize| operands.get(at).and_then(|operand| operand.as_float_f64().ok()).unwrap_or(0.0);
        let matrix = || Transform2D::from_array(std::array::from_fn(number));

        match operator.as_str() {
            "q" => self.saved.push(self.state),
            "Q" => self.state = self.saved.pop().unwrap_or(self.state),
            "cm" => self.state.transform = matrix().then(&self.state.transform),
            "w" => self.state.line_width = number(0),
            "gs" => {
                let Some(set) = self.resource("ExtGState", operands.first()).and_then(entries) else {
                    return;
                };
                let width = set.get_deref(b"LW", self.source).and_then(Object::as_float_f64);
                self.state.line_width = width.unwrap_or(self.state.line_width);
                self.state.is_font_plain &= !set.has(b"Font");
            }
            "BMC" | "BDC" => {
                let is_layer =
                    operands.first().is_some_and(|tag| tag.as_name().is_ok_and(|tag| tag == b"OC"));
                let layer = dictionary(self.source, self.resources, "Properties")
                    .and_then(|all| all.get(operands.get(1)?.as_name().ok()?).ok());
                let is_hidden = is_layer && layer.is_some_and(|layer| self.layers.hides(self.source, layer));
                self.marked.push(is_hidden || self.is_hidden());
            }
            "EMC" => _ = self.marked.pop(),

            "m" | "l" | "c" | "v" | "y" | "h" => {
                let points =
                    (0..operands.len() / 2).map(|pair| Point2D::new(number(2 * pair), number(2 * pair + 1)));
                self.extend_path(index, points);
            }
            "re" => {
                let corners = [(0.0, 0.0), (1.0, 0.0), (1.0, 1.0), (0.0, 1.0)];
                self.extend_path(
                    index,
                    corners
                        .into_iter()
                        .map(|(x, y)| Point2D::new(number(0) + x * number(2), number(1) + y * number(3))),
                );
            }
            "W" | "W*" => self.is_clipping = true,
            "S" | "s" | "f" | "F" | "f*" | "B" | "B*" | "b" | "b*" | "n" => self.end_path(index),

            "sh" if self.is_hidden() => self.unseen.push(index),
            "BI" if self.is_unseen(Box2D::from_size((1.0, 1.0).into()), Transform2D::identity()) => {
                self.unseen.push(index)
            }
            "Do" if self.is_object_unseen(operands.first()) => self.unseen.push(index),

            "Tf" => {
                self.state.font_size = number(1);
                let font = self.resource("Font", operands.first()).and_then(entries);
                self.state.is_font_plain =
                    font.is_some_and(|font| match name(self.source, font, "Subtype") {
                        b"Type0" => name(self.source, font, "Encoding").ends_with(b"H"),
                        kind => kind != b"Type3",
                    });
            }
            "Tr" => self.state.is_text_a_clip = number(0) >= 4.0,
            "Tc" => self.state.spacing[0] = number(0),
            "Tw" => self.state.spacing[1] = number(0),
            "Tz" => self.state.horizontal_scale = number(0) / 100.0,
            "TL" => self.state.leading = number(0),
            "Ts" => self.state.rise = number(0),
            "BT" => self.start_line(Transform2D::identity()),
            "Tm" => self.start_line(matrix()),
            "Td" => self.move_line(number(0), number(1)),
            "TD" => {
                self.state.leading = -number(1);
                self.move_line(number(0), number(1));
            }
            "T*" => self.move_line(0.0, -self.state.leading),
            "'" | "\"" => {
                if operator == "\"" {
                    self.state.spacing = [number(1), number(0)];
                }
                self.move_line(0.0, -self.state.leading);
                self.show_text(index, &operands[operands.len().saturating_sub(1)..]);
            }
            "Tj" => self.show_text(index, operands),
            "TJ" => self.show_text(
                index,
                operands.first().and_then(|parts| parts.as_array().ok()).map_or(&[], Vec::as_slice),
            ),
            _ => {}
        }
    }

    fn resource(&self, category: &str, key: Option<&Object>) -> Option<&'a Object> {
        dictionary(self.source, self.resources, category)?.get_deref(key?.as_name().ok()?, self.source).ok()
    }

    fn is_hidden(&self) -> bool {
        self.marked.last() == Some(&true)
    }

    fn is_off_page(&self, area: Box2D<f64>) -> bool {
        area.area().is_finite() && self.frame.is_some_and(|frame| !frame.intersects(&area.inflate(1.0, 1.0)))
    }

    /// `placed` leads from the space of `area` to the current one.
    fn is_unseen(&self, area: Box2D<f64>, placed: Transform2D<f64>) -> bool {
        self.is_hidden() || self.is_off_page(placed.then(&self.state.transform).outer_transformed_box(&area))
    }

    fn is_object_unseen(&self, key: Option<&Object>) -> bool {
        let Some(object) = self.resource("XObject", key).and_then(entries) else { return false };
        let placed = numbers(self.source, array(self.source, object, "Matrix")).map(Transform2D::from_array);
        self.layers.hides_object(self.source, object)
            || match (name(self.source, object, "Subtype"), rectangle(self.source, object, "BBox")) {
                (b"Image", _) => self.is_unseen(Box2D::from_size((1.0, 1.0).into()), Transform2D::identity()),
                (_, Some(area)) => self.is_unseen(area, placed.unwrap_or_default()),
                (_, None) => self.is_hidden(),
            }
    }

    fn extend_path(&mut self, index: usize, points: impl Iterator<Item = Point2D<f64>>) {
        self.path.0.push(index);
        self.path.1.extend(points.map(|point| self.state.transform.transform_point(point)));
    }

    fn end_path(&mut self, index: usize) {
        let (operations, points) = std::mem::take(&mut self.path);
        let stretch: f64 = self.state.transform.to_array()[..4].iter().map(|part| part.abs()).sum();
        let reach = MITRE_REACH * self.state.line_width.abs() * stretch;
        if !std::mem::take(&mut self.is_clipping)
            && !points.is_empty()
            && (self.is_hidden() || self.is_off_page(Box2D::from_points(points).inflate(reach, reach)))
        {
            self.unseen.extend(operations.into_iter().chain([index]));
        }
    }

    fn move_line(&mut self, x: f64, y: f64) {
        self.start_line(self.line_start.pre_translate((x, y).into()));
    }

    fn start_line(&mut self, start: Transform2D<f64>) {
        (self.line_start, self.advance) = (start, [0.0; 2]);
        self.unseen.append(&mut self.unseen_text);
    }

    fn show_text(&mut self, index: usize, parts: &[Object]) {
        let State { font_size, spacing, horizontal_scale, rise, .. } = self.state;
        for part in parts {
            let letters = part.as_str().map_or(0, <[u8]>::len) as f64;
            let kerning = -part.as_float_f64().unwrap_or(0.0) / 1000.0 * font_size;
            for step in
                [letters * GLYPH_REACH * font_size, letters * spacing[0], letters * spacing[1], kerning]
            {
                self.advance[usize::from(step * horizontal_scale > 0.0)] += step * horizontal_scale;
            }
        }
        let reach = GLYPH_REACH * font_size.abs();
        let area = Box2D::new((self.advance[0], rise).into(), (self.advance[1], rise).into())
            .inflate(reach * horizontal_scale.abs(), reach);
        let is_unseen =
            if self.state.is_font_plain { self.is_unseen(area, self.line_start) } else { self.is_hidden() };
        if is_unseen && !self.state.is_text_a_clip {
            self.unseen_text.push(index);
        } else {
            self.unseen_text.clear();
        }
    }
}
