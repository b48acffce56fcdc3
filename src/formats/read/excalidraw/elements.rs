//! An Excalidraw file as it is written, and what its fields mean.

use rustc_hash::FxHashMap;
use serde::Deserialize;

use crate::document::{Align, Family, Sketch, Subgroups, Text};
use crate::geometry::{Color, Placement, WorldPoint, WorldRect, WorldVector};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct File {
    pub elements: Vec<Element>,
    pub app_state: Option<State>,
    pub files: Option<FxHashMap<String, Picture>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct State {
    pub view_background_color: Option<String>,
}

#[derive(Deserialize)]
pub(super) struct Picture {
    #[serde(default, rename = "dataURL")]
    pub address: String,
}

/// Any of its fields may be null in a real file.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Element {
    pub id: String,
    #[serde(rename = "type")]
    pub kind: String,
    pub is_deleted: Option<bool>,
    pub locked: Option<bool>,
    pub group_ids: Option<Vec<String>>,
    pub link: Option<String>,
    pub x: Option<f64>,
    pub y: Option<f64>,
    pub width: Option<f64>,
    pub height: Option<f64>,
    pub angle: Option<f64>,
    pub stroke_color: Option<String>,
    pub background_color: Option<String>,
    pub fill_style: Option<String>,
    pub stroke_width: Option<f64>,
    pub stroke_style: Option<String>,
    pub stroke_sharpness: Option<String>,
    pub roundness: Option<Roundness>,
    pub roughness: Option<f64>,
    pub opacity: Option<f64>,
    pub points: Option<Vec<Vec<Option<f64>>>>,
    pub pressures: Option<Vec<Option<f64>>>,
    pub simulate_pressure: Option<bool>,
    pub stroke_options: Option<StrokeOptions>,
    pub elbowed: Option<bool>,
    pub frame_id: Option<String>,
    pub start_binding: Option<Binding>,
    pub end_binding: Option<Binding>,
    pub start_arrowhead: Option<String>,
    /// Old files leave it out, and mean an arrow.
    #[serde(default = "usual_head")]
    pub end_arrowhead: Option<String>,
    pub text: Option<String>,
    pub original_text: Option<String>,
    pub line_height: Option<f64>,
    pub label_position: Option<serde::de::IgnoredAny>,
    pub font_size: Option<f64>,
    pub font_family: Option<u32>,
    pub text_align: Option<String>,
    pub vertical_align: Option<String>,
    pub container_id: Option<String>,
    pub name: Option<String>,
    pub file_id: Option<String>,
    pub scale: Option<[f32; 2]>,
    pub crop: Option<Crop>,
}

fn usual_head() -> Option<String> {
    Some("arrow".into())
}

#[derive(Deserialize)]
pub(super) struct Roundness {
    #[serde(default, rename = "type")]
    pub kind: u8,
    pub value: Option<f64>,
}

#[derive(Deserialize)]
pub(super) struct StrokeOptions {
    pub variability: Option<String>,
    pub streamline: Option<f64>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Binding {
    pub element_id: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Crop {
    pub x: f32,
    pub y: f32,
    pub width: f32,
    pub height: f32,
    pub natural_width: f32,
    pub natural_height: f32,
}

impl Element {
    pub fn corner(&self) -> WorldPoint {
        WorldPoint::new(self.x.unwrap_or(0.0), self.y.unwrap_or(0.0))
    }

    pub fn place(&self) -> Placement {
        let far = self.corner() + WorldVector::new(self.width.unwrap_or(0.0), self.height.unwrap_or(0.0));
        let upright = Placement::upright(WorldRect::from_points([self.corner(), far]));
        Placement { angle: self.angle.unwrap_or(0.0), ..upright }
    }

    /// They count from its corner, and turn about the middle of their own box.
    pub fn world_points(&self) -> Vec<WorldPoint> {
        let point = |numbers: &Vec<Option<f64>>| {
            Some(self.corner() + WorldVector::new((*numbers.first()?)?, (*numbers.get(1)?)?))
        };
        let points: Vec<_> = self.points.iter().flatten().filter_map(point).collect();
        let turn = crate::geometry::Transform::rotation(euclid::Angle::radians(self.angle.unwrap_or(0.0)));
        let turn = crate::geometry::about(WorldRect::from_points(&points).center(), turn);
        points.into_iter().map(|point| turn.transform_point(point)).collect()
    }

    pub fn corner_radius(&self, place: Placement) -> f64 {
        let quarter = place.size.width.min(place.size.height).max(1e-3) / 4.0;
        match &self.roundness {
            Some(Roundness { kind: 3, value }) => quarter.min(value.unwrap_or(32.0).max(0.0)),
            None if self.stroke_sharpness.as_deref() != Some("round") => 0.0,
            _ => quarter,
        }
    }

    /// Returns how wide Excalidraw lets a label in this element be.
    pub fn label_width(&self) -> f64 {
        const PADDING: f64 = 5.0;
        let share = match self.kind.as_str() {
            "rectangle" => 1.0,
            "ellipse" => std::f64::consts::FRAC_1_SQRT_2,
            _ => 0.5,
        };
        self.place().size.width * share - 2.0 * PADDING
    }

    /// Returns what of it cannot be carried over, whatever else is in the drawing.
    pub fn losses(&self) -> impl Iterator<Item = &'static str> {
        let is = |kinds: &[&str]| kinds.contains(&self.kind.as_str());

        let is_shape = is(&["rectangle", "ellipse", "diamond", "line", "arrow"]);
        let is_nested = self.group_ids.as_ref().is_some_and(|groups| groups.len() > Subgroups::DEEPEST + 1);
        let is_rounded = is(&["image", "diamond"]) && self.corner_radius(self.place()) > 0.0;
        let font = if is(&["text"]) { self.font_family } else { None };
        let losses = [
            (self.link.is_some(), "link on an element, left out"),
            (is_nested, "element in more than ten nested groups, now in the outer ten"),
            (is_shape && self.roughness > Some(0.0), "shape with sketchy lines, now smooth"),
            (matches!(font, Some(1 | 5)), "text in a hand-drawn font, now plain sans"),
            (matches!(font, Some(6..=8)), "text in a named font, now plain sans, serif or mono"),
            (self.label_position.is_some(), "label that was moved along its arrow, now in the middle"),
            (is_rounded, "picture or diamond with round corners, now sharp"),
        ];
        losses.into_iter().filter_map(|(applies, what)| applies.then_some(what))
    }

    /// Returns its hand-drawn look, with the font of its `label` if it has one.
    pub fn sketch(&self, label: Option<&Self>) -> Option<Sketch> {
        let hatching =
            Sketch::FILL_STYLES.iter().position(|style| Some(*style) == self.fill_style.as_deref());
        let is_filled = self.tint(&self.background_color, Color::CLEAR).is_visible() && self.kind != "text";
        let Self { text, original_text, .. } = label.unwrap_or(self);
        let is_wrapped = |(shown, typed): (&String, &String)| {
            shown != typed && !typed.contains('\n') && shown.split_whitespace().eq(typed.split_whitespace())
        };
        let sketch = Sketch {
            wrapped: text.as_ref().zip(original_text.as_ref()).is_some_and(is_wrapped),
            roughness: if self.kind == "text" { 0 } else { self.roughness.unwrap_or(0.0) as u8 },
            hatching: hatching.filter(|_| is_filled).unwrap_or(0) as u8,
            font: label.unwrap_or(self).font_family.and_then(|font| font.try_into().ok()).unwrap_or(0),
        };
        (sketch != Sketch::default()).then_some(sketch)
    }

    pub fn opacity(&self) -> f64 {
        (self.opacity.unwrap_or(100.0) / 100.0).clamp(0.0, 1.0)
    }

    pub fn tint(&self, name: &Option<String>, otherwise: Color) -> Color {
        let color = name.as_deref().and_then(color).unwrap_or(otherwise);
        color.with_alpha((f64::from(color.0[3]) * self.opacity()).round() as u8)
    }

    /// The text keeps the line breaks that Excalidraw's own wrapping made.
    pub fn as_text(&self) -> Text {
        let content = self.text.as_ref().or(self.original_text.as_ref()).map_or("", String::as_str);
        let size = self.font_size.unwrap_or(20.0);
        // Old files say it only through their height.
        let line_height =
            self.line_height.or(self.height.map(|height| height / size / content.split('\n').count() as f64));
        let line_height = line_height.filter(|height| Text::LINE_HEIGHTS.contains(height));
        let color = self.tint(&self.stroke_color, Color::INK);
        Text {
            align: match self.text_align.as_deref() {
                Some("center") => Align::Center,
                Some("right") => Align::End,
                _ => Align::Start,
            },
            family: if matches!(self.font_family, Some(3 | 8)) { Family::Mono } else { Family::Sans },
            line_height: line_height.unwrap_or(Text::USUAL_LINE_HEIGHT),
            ..Text::new(crate::document::normalize_text(content), size, color)
        }
    }
}

/// It may be any colour that CSS knows.
pub(super) fn color(name: &str) -> Option<Color> {
    name.parse().ok().map(|svgtypes::Color { red, green, blue, alpha }| Color([red, green, blue, alpha]))
}
