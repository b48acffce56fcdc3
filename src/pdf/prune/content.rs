//! Taking out of a content stream what it draws on a hidden layer, or outside the areas that show.
//!
//! Boxes are generous, since nothing that shows may go. Operations that only change the graphics
//! state stay, because what follows may depend on them.

use euclid::default::{Box2D, Point2D, Transform2D};
use lopdf::content::Operation;
use lopdf::{Dictionary, Object, ObjectId};

use super::areas::{Areas, EVERYWHERE, UNIT_SQUARE, overlap};
use super::resources::{Category, Resources};
use super::text::{TextPosition, TextStyle};
use super::{Source, rectangle};
use crate::pdf::objects::{array, entries, name, numbers, only};

/// A mitred corner reaches this many line widths by default.
const MITRE_REACH: f64 = 10.0;
/// Only these properties of marked content may stay.
const PROPERTIES: [&str; 3] = ["ActualText", "Lang", "MCID"];

#[derive(Default)]
pub(super) struct Seen {
    pub operations: Vec<Operation>,
    pub has_changed: bool,
    /// The operations show these parts of forms, patterns and pictures.
    pub parts: Vec<(ObjectId, Box2D<f64>)>,
}

#[derive(Clone)]
struct State {
    transform: Transform2D<f64>,
    /// This box is around the clipping path. It is `None` if that leaves nothing.
    clip: Option<Box2D<f64>>,
    line_width: f64,
    /// One pattern is for filling, and the other for stroking.
    patterns: [Option<ObjectId>; 2],
    text: TextStyle,
}

/// An open stretch of marked content.
struct MarkedContent {
    is_hidden: bool,
    /// This is the position of its operation, unless it marks a layer.
    start: Option<usize>,
}

#[derive(Default)]
struct Subpath {
    operations: Vec<Operation>,
    points: Vec<Point2D<f64>>,
}

struct Interpreter<'a, 'b> {
    source: &'b Source<'a>,
    resources: Resources<'a>,
    areas: &'b Areas,
    state: State,
    saved: Vec<State>,
    marks: Vec<MarkedContent>,
    path: Vec<Subpath>,
    /// The operation that makes the current path a clip.
    data: Option<Operation>,
    position: TextPosition,
    seen: Seen,
}

pub(super) fn remove_unseen<'a>(
    operations: Vec<Operation>,
    source: &Source<'a>,
    resources: Resources<'a>,
    areas: &Areas,
) -> Seen {
    let state = State {
        transform: Transform2D::identity(),
        clip: Some(EVERYWHERE),
        line_width: 1.0,
        patterns: [None; 2],
        text: TextStyle::default(),
    };
    let mut interpreter = Interpreter {
        source,
        resources,
        areas,
        state,
        saved: Vec::new(),
        marks: Vec::new(),
        path: Vec::new(),
        data: None,
        position: TextPosition::default(),
        seen: Seen::default(),
    };
    for operation in operations {
        interpreter.run(operation);
    }
    interpreter.seen
}

pub(super) fn number_at(operands: &[Object], position: usize) -> f64 {
    operands.get(position).and_then(|operand| operand.as_float_f64().ok()).unwrap_or(0.0)
}

impl Interpreter<'_, '_> {
    fn run(&mut self, mut operation: Operation) {
        match operation.operator.as_str() {
            "m" | "l" | "c" | "v" | "y" | "h" | "re" => self.extend_path(operation),
            "W" | "W*" => self.data = Some(operation),
            "S" | "s" | "f" | "F" | "f*" | "B" | "B*" | "b" | "b*" | "n" => self.end_path(operation),
            "sh" => self.keep_if(self.is_seen(EVERYWHERE), operation),
            "BI" => {
                self.show_patterns(EVERYWHERE);
                self.keep_if(
                    self.is_seen(self.state.transform.outer_transformed_box(&UNIT_SQUARE)),
                    operation,
                )
            }
            "Do" => {
                let is_seen = self.show_object(operation.operands.first());
                self.keep_if(is_seen, operation);
            }
            "Tj" | "TJ" => self.show_text(operation),
            "'" | "\"" => {
                let string = Vec::from_iter(operation.operands.pop());
                for (operator, spacing) in ["Tw", "Tc"].into_iter().zip(operation.operands) {
                    self.run(Operation::new(operator, vec![spacing]));
                }
                self.run(Operation::new("T*", Vec::new()));
                self.show_text(Operation::new("Tj", string));
            }
            "BMC" | "BDC" => self.begin_mark(operation),
            "DP" => self.seen.has_changed = true,
            _ => {
                self.change_state(&operation);
                self.seen.operations.push(operation);
            }
        }
    }

    fn change_state(&mut self, operation: &Operation) {
        let (operands, document) = (&operation.operands, self.source.document);
        let number = |at| number_at(operands, at);
        let resource = |category| self.resources.find(document, category, operands.first()?);
        let pattern = || self.resources.find(document, Category::Pattern, operands.last()?)?.0;
        match operation.operator.as_str() {
            "q" => self.saved.push(self.state.clone()),
            "Q" => self.state = self.saved.pop().unwrap_or_else(|| self.state.clone()),
            "cm" => {
                self.state.transform =
                    Transform2D::from_array(std::array::from_fn(number)).then(&self.state.transform)
            }
            "w" => self.state.line_width = number(0),
            "gs" => {
                let Some((_, set)) = resource(Category::ExtGState) else { return };
                let width = set.get_deref(b"LW", document).and_then(Object::as_float_f64);
                self.state.line_width = width.unwrap_or(self.state.line_width);
                if set.has(b"Font") {
                    self.state.text.font = Default::default();
                }
            }
            "scn" | "sc" | "cs" | "g" | "rg" | "k" => self.state.patterns[0] = pattern(),
            "SCN" | "SC" | "CS" | "G" | "RG" | "K" => self.state.patterns[1] = pattern(),
            "EMC" => _ = self.marks.pop(),
            "Tf" => {
                self.state.text.size = number(1);
                self.state.text.font =
                    resource(Category::Font).map(|(_, font)| self.source.metrics(font)).unwrap_or_default();
            }
            _ => self.position.follow(&mut self.state.text, operation),
        }
    }

    fn begin_mark(&mut self, mut operation: Operation) {
        let document = self.source.document;
        let outer_is_hidden = self.is_hidden();
        let mut mark = MarkedContent { is_hidden: outer_is_hidden, start: Some(self.seen.operations.len()) };
        if let [tag, properties] = &mut operation.operands[..] {
            let listed =
                properties.as_name().ok().and_then(|key| self.resources.get(Category::Properties, key));
            if let Some(layer) = listed
                && tag.as_name().is_ok_and(|tag| tag == b"OC")
            {
                let is_hidden = outer_is_hidden || self.source.layers.hides(document, layer);
                mark = MarkedContent { is_hidden, start: None };
            } else {
                let all =
                    document.dereference(listed.unwrap_or(properties)).ok().and_then(|(_, all)| entries(all));
                let kept = all.map(|all| only(all, &PROPERTIES)).unwrap_or_default();
                self.seen.has_changed |= listed.is_some() || all.is_none_or(|all| all.len() != kept.len());
                *properties = kept.into();
            }
        }
        self.marks.push(mark);
        self.seen.operations.push(operation);
        if outer_is_hidden {
            self.note_removal();
        }
    }

    /// The properties of the open marks go too, since they may spell out what was removed.
    fn note_removal(&mut self) {
        self.seen.has_changed = true;
        for start in self.marks.iter_mut().filter_map(|mark| mark.start.take()) {
            if let Some(properties) = self.seen.operations[start].operands.get_mut(1) {
                *properties = Dictionary::new().into();
            }
        }
    }

    fn keep_if(&mut self, is_seen: bool, operation: Operation) {
        if is_seen { self.seen.operations.push(operation) } else { self.note_removal() }
    }

    fn is_hidden(&self) -> bool {
        self.marks.last().is_some_and(|mark| mark.is_hidden)
    }

    /// `bounds` and the parts are in the stream's first coordinates.
    fn seen_parts(&self, bounds: Box2D<f64>) -> impl Iterator<Item = Box2D<f64>> {
        let clipped =
            if self.is_hidden() { None } else { self.state.clip.and_then(|clip| overlap(clip, bounds)) };
        self.areas.iter().filter_map(move |area| overlap(area, clipped?))
    }

    fn is_seen(&self, bounds: Box2D<f64>) -> bool {
        self.seen_parts(bounds).next().is_some()
    }

    fn matrix_of(&self, object: &Dictionary) -> Transform2D<f64> {
        let document = self.source.document;
        numbers(document, array(document, object, "Matrix")).map(Transform2D::from_array).unwrap_or_default()
    }

    /// Returns whether any of the picture or form is seen.
    fn show_object(&mut self, key: Option<&Object>) -> bool {
        let document = self.source.document;
        let Some((Some(id), object)) =
            key.and_then(|key| self.resources.find(document, Category::XObject, key))
        else {
            return true;
        };
        let (own, placed) = match name(document, object, "Subtype") {
            b"Image" => (UNIT_SQUARE, self.state.transform),
            _ => (
                rectangle(document, object, "BBox").unwrap_or(EVERYWHERE),
                self.matrix_of(object).then(&self.state.transform),
            ),
        };
        let parts = Vec::from_iter(self.seen_parts(placed.outer_transformed_box(&own)));
        if parts.is_empty() || self.source.layers.hides_object(document, object) {
            return false;
        }
        let back = placed.inverse();
        let in_object =
            |part| back.and_then(|back| overlap(back.outer_transformed_box(&part), own)).unwrap_or(own);
        // Rounding must not make a new area of each use of something that shows whole.
        let is_whole =
            |part: &Box2D<f64>| part.inflate(own.width() * 1e-6, own.height() * 1e-6).contains_box(&own);
        let parts = parts.into_iter().map(in_object).map(|part| if is_whole(&part) { own } else { part });
        self.seen.parts.extend(parts.map(|part| (id, part)));
        self.show_patterns(EVERYWHERE);
        true
    }

    /// Notes that the current patterns paint within `bounds`.
    fn show_patterns(&mut self, bounds: Box2D<f64>) {
        let document = self.source.document;
        for id in self.state.patterns.into_iter().flatten() {
            let Some(pattern) = document.get_object(id).ok().and_then(entries) else { continue };
            let step =
                |key: &[u8]| pattern.get_deref(key, document).and_then(Object::as_float_f64).unwrap_or(0.0);
            let cell = rectangle(document, pattern, "BBox").unwrap_or(EVERYWHERE);
            // No other copy of the cell reaches in here, give or take rounding.
            let alone = cell.inflate(
                1.001 * step(b"XStep").abs() - cell.width(),
                1.001 * step(b"YStep").abs() - cell.height(),
            );
            let back = self.matrix_of(pattern).inverse();
            let in_cell = |part| {
                back.map(|back| back.outer_transformed_box(&part)).filter(|part| alone.contains_box(part))
            };
            let parts =
                Vec::from_iter(self.seen_parts(bounds).map(|part| (id, in_cell(part).unwrap_or(EVERYWHERE))));
            self.seen.parts.extend(parts);
        }
    }

    fn extend_path(&mut self, operation: Operation) {
        let number = |at| number_at(&operation.operands, at);
        if self.path.is_empty() || matches!(operation.operator.as_str(), "m" | "re") {
            self.path.push(Subpath::default());
        }
        let (subpath, transform) = (self.path.last_mut().expect("one was begun"), self.state.transform);
        if operation.operator == "re" {
            let corners = [(0.0, 0.0), (1.0, 0.0), (1.0, 1.0), (0.0, 1.0)];
            let corners =
                corners.map(|(x, y)| Point2D::new(number(0) + x * number(2), number(1) + y * number(3)));
            subpath.points.extend(corners.map(|corner| transform.transform_point(corner)));
        } else {
            let points = (0..operation.operands.len() / 2)
                .map(|pair| Point2D::new(number(2 * pair), number(2 * pair + 1)));
            subpath.points.extend(points.map(|point| transform.transform_point(point)));
        }
        subpath.operations.push(operation);
    }

    fn end_path(&mut self, painting: Operation) {
        let (path, data) = (std::mem::take(&mut self.path), self.data.take());
        let stretch: f64 = self.state.transform.to_array()[..4].iter().map(|part| part.abs()).sum();
        let is_stroked = painting.operator.starts_with(['S', 's', 'B', 'b']);
        let reach =
            if is_stroked { MITRE_REACH * self.state.line_width.abs().max(1.0) * stretch } else { 0.0 };
        let bounds = Box2D::from_points(path.iter().flat_map(|subpath| &subpath.points));
        let (is_empty, before) = (path.is_empty(), self.seen.operations.len());
        for subpath in path {
            if data.is_some() || self.is_seen(Box2D::from_points(subpath.points).inflate(reach, reach)) {
                self.seen.operations.extend(subpath.operations);
            } else {
                self.note_removal();
            }
        }
        if self.seen.operations.len() == before && !is_empty {
            return;
        }
        if painting.operator != "n" {
            self.show_patterns(bounds.inflate(reach, reach));
        }
        if data.is_some() && !is_empty {
            self.state.clip = self.state.clip.and_then(|clip| overlap(clip, bounds));
        }
        self.seen.operations.extend(data.into_iter().chain([painting]));
    }

    fn show_text(&mut self, operation: Operation) {
        let parts = match &operation.operands[..] {
            [Object::Array(parts)] => parts,
            string => string,
        };
        let mut position = std::mem::take(&mut self.position);
        let is_seen = |bounds| self.is_seen(self.state.transform.outer_transformed_box(&bounds));
        let shortened = position.show(&self.state.text, parts, is_seen);
        self.position = position;
        self.show_patterns(EVERYWHERE);
        match shortened {
            Some(parts) => {
                self.note_removal();
                self.seen.operations.push(Operation::new("TJ", vec![parts.into()]));
            }
            None => self.seen.operations.push(operation),
        }
    }
}
