//! Colours, and their CSS-like hexadecimal spelling.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// Red, green, blue and alpha in sRGB, not premultiplied.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Color(pub [u8; 4]);

impl Color {
    pub const INK: Self = Self::rgb(0x1d1d1d);

    pub const WHITE: Self = Self::rgb(0xffffff);
    pub const CLEAR: Self = Self([0; 4]);

    pub const fn with_alpha(self, alpha: u8) -> Self {
        Self([self.0[0], self.0[1], self.0[2], alpha])
    }

    pub fn is_visible(self) -> bool {
        self.0[3] > 0
    }

    /// Returns whether it all but hides what is under it.
    pub fn is_solid(self) -> bool {
        self.0[3] >= 0xc0
    }

    /// Returns whether black ink would hardly show on it.
    pub fn is_dark(self) -> bool {
        let [red, green, blue, _] = self.0.map(u32::from);
        38 * red + 75 * green + 15 * blue < 128 * 96
    }

    /// Returns a tint of it that is pale enough to write on.
    pub fn as_paper(self) -> Self {
        Self(self.0.map(|channel| 255 - ((255 - u16::from(channel)) * 3 / 10) as u8)).with_alpha(0xff)
    }

    /// Returns the colour that lies `share` of the way to `other`.
    pub fn mixed_with(self, other: Self, share: f64) -> Self {
        let mix =
            |channel: usize| f64::from(self.0[channel]) * (1.0 - share) + f64::from(other.0[channel]) * share;
        Self(std::array::from_fn(|channel| mix(channel).round() as u8))
    }

    pub const fn rgb(hex: u32) -> Self {
        Self((hex << 8 | 0xff).to_be_bytes())
    }
}

impl From<Color> for skia_safe::Color {
    fn from(Color([red, green, blue, alpha]): Color) -> Self {
        Self::from_argb(alpha, red, green, blue)
    }
}

impl FromStr for Color {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let parse = || {
            let digits = text.trim().strip_prefix('#')?.as_bytes();
            let per_channel = match digits.len() {
                3 | 4 => 1,
                6 | 8 => 2,
                _ => return None,
            };
            let mut channels = [0xff; 4];
            for (channel, digits) in channels.iter_mut().zip(digits.chunks(per_channel)) {
                let value = |digit: u8| char::from(digit).to_digit(16);
                *channel = (value(digits[0])? * 16 + value(digits[per_channel - 1])?) as u8;
            }
            Some(Self(channels))
        };
        parse().ok_or_else(|| format!("the colour \"{text:.40}\" is not like #1d1d1d, #1d1d1d80 or #f00"))
    }
}

impl fmt::Display for Color {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match u32::from_be_bytes(self.0) {
            opaque if self.0[3] == 0xff => write!(out, "#{:06x}", opaque >> 8),
            translucent => write!(out, "#{translucent:08x}"),
        }
    }
}

/// A colour is spelled out in text formats, and is four bytes in others.
impl Serialize for Color {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        if out.is_human_readable() { out.collect_str(self) } else { self.0.serialize(out) }
    }
}

impl<'de> Deserialize<'de> for Color {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        if input.is_human_readable() {
            String::deserialize(input)?.parse().map_err(serde::de::Error::custom)
        } else {
            <[u8; 4]>::deserialize(input).map(Self)
        }
    }
}
