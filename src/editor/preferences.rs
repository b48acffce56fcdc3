//! The user's settings: keys, the wheel, the barrel buttons and the pen presets.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use toml::Spanned;

use super::{AppCommand, Chord, CommandInfo, Tool};
use crate::document::StrokeStyle;
use crate::geometry::Color;

/// A new settings file holds this, which also explains the format.
pub const SETTINGS_TEMPLATE: &str = include_str!("settings.toml");

const PRESETS: [StrokeStyle; 9] = [
    StrokeStyle::pen(3.0, Color::INK),
    StrokeStyle::pen(3.0, Color::rgb(0x1d4ed8)),
    StrokeStyle::pen(3.0, Color::rgb(0xdc2626)),
    StrokeStyle::pen(3.0, Color::rgb(0x15803d)),
    StrokeStyle::pen(1.5, Color::INK),
    StrokeStyle::pen(7.0, Color::INK),
    StrokeStyle::highlighter(18.0, Color::rgb(0xffe600)),
    StrokeStyle::highlighter(18.0, Color::rgb(0x4ade80)),
    StrokeStyle::highlighter(18.0, Color::rgb(0xf472b6)),
];

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Wheel {
    #[default]
    #[serde(alias = "scroll")]
    Pan,
    Zoom,
}

/// What puts finished frames on the screen.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum PresenterChoice {
    /// The GPU, if there is a real one and its driver has not failed before
    #[default]
    Auto,
    /// Any GPU, even one in software
    Gpu,
    /// Never the GPU
    Cpu,
}

pub struct Preferences {
    /// Exported annotations carry this name.
    pub author: Option<String>,
    pub presenter: PresenterChoice,
    /// With Ctrl held, the wheel does the other thing.
    pub wheel: Wheel,
    pub barrel: [Tool; 2],
    /// Widths are in logical pixels.
    pub presets: [StrokeStyle; 9],
    bindings: FxHashMap<Chord, AppCommand>,
    /// The keys are listed by their command's name.
    keys: FxHashMap<&'static str, Vec<Chord>>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct File {
    author: String,
    presenter: PresenterChoice,
    wheel: Wheel,
    barrel: Barrel,
    keys: BTreeMap<Spanned<String>, Spanned<toml::Value>>,
    presets: BTreeMap<Spanned<String>, Preset>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Barrel {
    lower: Option<Tool>,
    upper: Option<Tool>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Preset {
    #[serde(alias = "colour")]
    color: Option<Color>,
    width: Option<Spanned<f32>>,
    highlighter: Option<bool>,
}

impl Default for Preferences {
    fn default() -> Self {
        let (mut keys, mut bindings) = (FxHashMap::default(), FxHashMap::default());
        for (_, info) in CommandInfo::all() {
            let chords =
                info.keys.split_whitespace().map(|key| key.parse().expect("the default keys are valid"));
            bindings.extend(chords.clone().map(|chord| (chord, info.command)));
            keys.insert(info.name, chords.collect());
        }
        let (presenter, wheel) = Default::default();
        Self {
            author: None,
            presenter,
            wheel,
            barrel: [Tool::Hand, Tool::Lasso],
            presets: PRESETS,
            bindings,
            keys,
        }
    }
}

impl Preferences {
    /// A mistake is named with its line.
    pub fn parse(text: &str) -> Result<Self, String> {
        let at = |start: usize, cause: &str| {
            format!("line {}: {}", text[..start].matches('\n').count() + 1, cause.trim())
        };
        let file: File = toml::from_str(text)
            .map_err(|error| at(error.span().map_or(0, |span| span.start), error.message()))?;
        let mut preferences = Self { wheel: file.wheel, presenter: file.presenter, ..Self::default() };
        preferences.author = Some(file.author.trim().to_owned()).filter(|name| !name.is_empty());
        let [lower, upper] = preferences.barrel;
        preferences.barrel = [file.barrel.lower.unwrap_or(lower), file.barrel.upper.unwrap_or(upper)];

        let mut taken = FxHashMap::default();
        for (name, keys) in &file.keys {
            let unknown =
                || format!("there is no command called \"{}\"; press ? to see their names", name.get_ref());
            let plain = name.get_ref().to_lowercase().replace(['_', ' '], "-");
            let found = CommandInfo::all().find(|(_, info)| info.name == plain);
            let (_, info) = found.ok_or_else(|| at(name.span().start, &unknown()))?;
            let chords = chords(keys.get_ref()).map_err(|cause| at(keys.span().start, &cause))?;
            for &chord in &chords {
                if let Some(other) = taken.insert(chord, info.name).filter(|&other| other != info.name) {
                    let cause = format!("{chord} is set for both \"{other}\" and \"{}\"", info.name);
                    return Err(at(keys.span().start, &cause));
                }
            }
            preferences.bind(info, chords);
        }
        for (digit, preset) in file.presets {
            let number = digit.get_ref().parse::<usize>().ok();
            let style = number.and_then(|number| preferences.presets.get_mut(number.checked_sub(1)?));
            let style = style.ok_or_else(|| at(digit.span().start, "presets are numbered from 1 to 9"))?;
            let width = match preset.width {
                Some(width) if !(0.1..=200.0).contains(width.get_ref()) => {
                    return Err(at(width.span().start, "the width must be from 0.1 to 200"));
                }
                width => width.map_or(style.width, Spanned::into_inner),
            };
            let highlights = preset.highlighter.unwrap_or(style.highlights);
            let make = if highlights { StrokeStyle::highlighter } else { StrokeStyle::pen };
            *style = make(width, preset.color.unwrap_or(style.color.with_alpha(0xff)));
        }
        Ok(preferences)
    }

    /// Replaces a command's keys. Another command that had one of the new keys loses it.
    fn bind(&mut self, info: CommandInfo, chords: Vec<Chord>) {
        self.bindings.retain(|_, command| *command != info.command);
        self.bindings.extend(chords.iter().map(|&chord| (chord, info.command)));
        self.keys.values_mut().for_each(|keys| keys.retain(|key| !chords.contains(key)));
        self.keys.insert(info.name, chords);
    }

    pub fn command(&self, chord: Chord) -> Option<AppCommand> {
        self.bindings.get(&chord).copied()
    }

    pub fn keys_of(&self, info: CommandInfo) -> &[Chord] {
        &self.keys[info.name]
    }
}

fn chords(value: &toml::Value) -> Result<Vec<Chord>, String> {
    match value {
        toml::Value::String(key) if key.trim().is_empty() => Ok(Vec::new()),
        toml::Value::String(key) => Ok(vec![key.parse()?]),
        toml::Value::Integer(digit) => Ok(vec![digit.to_string().parse()?]),
        toml::Value::Array(keys) => Ok(keys.iter().map(chords).collect::<Result<Vec<_>, _>>()?.concat()),
        _ => Err("write a key in quotes, or several in brackets, such as [\"P\", \"Ctrl+1\"]".into()),
    }
}
