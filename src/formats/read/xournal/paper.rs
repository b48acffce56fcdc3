//! Xournal++'s kinds of paper, with the measures and colours that it draws them in. Lengths are in points.

use anyhow::Result;

use super::color;
use super::elements::Element;
use crate::document::{IdAllocator, Line, Margins, Object, ObjectKind, Paper, Ruling, StrokeStyle, Tags};
use crate::formats::read::drawing::Drawing;
use crate::geometry::{Color, Placement, UNITS_PER_POINT, WorldPoint, WorldRect, WorldSize};

const HEADER: f64 = 80.0;
const FOOTER: f64 = 60.0;
const LINE_WIDTH: f64 = 0.5;
const DOT_WIDTH: f64 = 1.5;
const STAVE_MARGIN: f64 = 50.0;
const STAVE_LINE_GAP: f64 = 5.0;
const STAVE_GAP: f64 = 40.0;
const MOST_STAVES: usize = 100;
const KNOWN_SETTINGS: [&str; 8] = ["r1", "m1", "rm", "lw", "f1", "f2", "af1", "af2"];

/// The `config` attribute, as in "m1=40,rm=1", with the colour of the sheet.
struct Settings<'a> {
    pairs: Vec<(&'a str, &'a str)>,
    ground: Color,
}

impl Settings<'_> {
    fn get(&self, key: &str) -> Option<&str> {
        self.pairs.iter().find(|pair| pair.0 == key).map(|pair| pair.1)
    }

    fn number(&self, key: &str) -> Option<f64> {
        self.get(key)?.parse().ok().filter(|number: &f64| number.abs() < 1e4)
    }

    /// Dark paper has colours of its own.
    fn color(&self, key: &str, [on_light, on_dark]: [u32; 2]) -> Color {
        let is_light = self.ground.0[..3].iter().map(|&channel| u16::from(channel)).sum::<u16>() > 0x180;
        let (key, usual) = if is_light { (key.into(), on_light) } else { (format!("a{key}"), on_dark) };
        let own = self.get(&key).and_then(|hex| u32::from_str_radix(hex.trim_start_matches("0x"), 16).ok());
        Color::rgb(own.unwrap_or(usual))
    }
}

pub(super) fn read(
    background: &Element<'_>,
    place: WorldRect,
    ids: &mut IdAllocator,
    drawing: &mut Drawing,
) -> Result<Paper> {
    let ground = match background.attribute("color").unwrap_or("white") {
        "blue" => Color::rgb(0xa0e8ff),
        "pink" => Color::rgb(0xffc0d4),
        "green" => Color::rgb(0x80ffc0),
        "orange" => Color::rgb(0xffc080),
        "yellow" => Color::rgb(0xffff80),
        other => color(other)?,
    };
    let config = background.attribute("config").unwrap_or_default();
    let settings =
        Settings { pairs: config.split(',').filter_map(|pair| pair.split_once('=')).collect(), ground };
    for (key, _) in settings.pairs.iter().filter(|pair| !KNOWN_SETTINGS.contains(&pair.0)) {
        drawing.lacks(format!("page with the paper setting \"{key:.20}\", left out"));
    }
    let style = background.attribute("style").unwrap_or("plain");
    let (ruling, spacing, line_color) = match style {
        "lined" | "ruled" => (Ruling::Ruled, 24.0, 0x40a0ff),
        "graph" | "isograph" => (Ruling::Squared, 14.17, 0xbdbdbd),
        "dotted" | "isodotted" => (Ruling::Dotted, 14.17, 0xbdbdbd),
        _ => (Ruling::Plain, 24.0, 0xbdbdbd),
    };
    match style {
        "plain" | "lined" | "ruled" | "graph" | "dotted" => {}
        "staves" => add_staves(place, &settings, ids, drawing)?,
        _ => drawing.lacks(format!(
            "page of \"{style:.20}\" paper, now simply {}",
            format!("{ruling:?}").to_lowercase()
        )),
    }

    // Our lines are one unit wide and our dots two, so finer ones are made paler instead.
    let (usual, ours) = if ruling == Ruling::Dotted { (DOT_WIDTH, 2.0) } else { (LINE_WIDTH, 1.0) };
    let share = settings.number("lw").unwrap_or(usual) * UNITS_PER_POINT / ours;
    if share > 1.5 && ruling != Ruling::Plain {
        drawing.lacks("page with a bold ruling, now fine");
    }
    let ink = if ruling == Ruling::Dotted { share * share * std::f64::consts::FRAC_PI_4 } else { share };
    let paler = |color: Color| ground.mixed_with(color, ink.clamp(0.0, 1.0));
    let spacing = settings.number("r1").filter(|&spacing| spacing >= 1.0).unwrap_or(spacing);
    let sheet = place.size() / UNITS_PER_POINT;
    let (lines, ends) = extent(ruling, spacing, sheet, &settings);
    // Xournal++ gives a line's middle, and we give its edge.
    let in_units = |rect: WorldRect| (rect * UNITS_PER_POINT).translate(euclid::Vector2D::splat(-ours / 2.0));
    let side = settings.number("m1").map_or(72.0, |x| if x < 0.0 { x + sheet.width } else { x });
    let side_line = (side * UNITS_PER_POINT - ours / 2.0, paler(settings.color("f2", [0xff0080, 0x220080])));
    let margins = Margins {
        lines: in_units(lines),
        ends: ends * UNITS_PER_POINT,
        side_line: (style == "lined").then_some(side_line),
    };
    Ok(Paper {
        ruling,
        color: ground,
        line_color: paler(settings.color("f1", [line_color, 0x434343])),
        spacing: spacing * UNITS_PER_POINT,
        margins: (ruling != Ruling::Plain).then_some(margins),
    })
}

/// Returns the box from the first lines to the last, and the box in which they end.
fn extent(ruling: Ruling, spacing: f64, sheet: WorldSize, settings: &Settings<'_>) -> (WorldRect, WorldRect) {
    let whole = WorldRect::from_size(sheet);
    if ruling == Ruling::Ruled {
        let last = HEADER + ((sheet.height - FOOTER - HEADER) / spacing).floor() * spacing;
        return (WorldRect::new((0.0, HEADER).into(), (sheet.width, last).into()), whole);
    }
    let margin = if ruling == Ruling::Squared { settings.number("m1").unwrap_or(0.0).max(0.0) } else { 0.0 };
    let inset = spacing.max(margin - LINE_WIDTH / 2.0);
    let lines = (whole.inflate(-inset, -inset) / spacing).round_in() * spacing;
    let ends_on_lines = margin > 0.0 && settings.number("rm").is_some_and(|rounds| rounds != 0.0);
    (lines, if ends_on_lines { lines } else { whole.inflate(-margin, -margin) })
}

/// Each stave becomes one locked line.
fn add_staves(
    place: WorldRect,
    settings: &Settings<'_>,
    ids: &mut IdAllocator,
    drawing: &mut Drawing,
) -> Result<()> {
    let (sheet, width) =
        (place.size() / UNITS_PER_POINT, settings.number("lw").unwrap_or(LINE_WIDTH).max(0.01));
    let style =
        StrokeStyle::pen((width * UNITS_PER_POINT) as f32, settings.color("f1", [0x000000, 0xffffff]));
    let step = STAVE_GAP + 4.0 * STAVE_LINE_GAP + 5.0 * width;
    let tops = (0..MOST_STAVES).map(|number| HEADER + number as f64 * step);
    for top in tops.take_while(|&top| top <= sheet.height - FOOTER) {
        let (left, right) = (STAVE_MARGIN, sheet.width - STAVE_MARGIN);
        let sides = [left, right, right, left, left, right, right, left, left, right, right, left, left];
        let rows = [0.0, 0.0, 1.0, 1.0, 2.0, 2.0, 3.0, 3.0, 4.0, 4.0, 0.0, 0.0, 4.0];
        let point = |(x, row): (f64, f64)| {
            place.min + (WorldPoint::new(x, top + row * STAVE_LINE_GAP) * UNITS_PER_POINT).to_vector()
        };
        let kind = ObjectKind::Line(Line::through(sides.into_iter().zip(rows).map(point).collect()));
        let stave = Object::new(ids.allocate(), kind, Placement::default(), style);
        drawing.object(Object { tags: Tags { locked: true, ..Tags::default() }, ..stave })?;
    }
    Ok(())
}
