//! Dashed lines.

use serde::{Deserialize, Serialize};

use super::Disc;

/// A line with more dashes than this is drawn solid.
const MOST_DASHES: usize = 20_000;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Dash {
    #[default]
    Solid,
    Dashed,
    Dotted,
    DashDot,
}

impl Dash {
    /// Returns the lengths on and off, in widths of the line and without its round ends.
    pub fn pattern(self) -> &'static [f64] {
        match self {
            Self::Solid => &[],
            Self::Dashed => &[5.0, 4.0],
            Self::Dotted => &[0.05, 3.0],
            Self::DashDot => &[6.0, 3.0, 0.05, 3.0],
        }
    }

    /// Returns the dashes of a stroke that is `width` wide.
    pub fn split<Space>(self, discs: Vec<Disc<Space>>, width: f64) -> Vec<Vec<Disc<Space>>> {
        let mut lengths = self.pattern().iter().cycle().map(|length| length * width);
        let Some((&first, mut left)) = discs.first().zip(lengths.next()) else { return vec![discs] };
        let mut runs = vec![vec![first]];
        for &[mut from, to] in discs.array_windows() {
            while let length = from.centre.distance_to(to.centre)
                && length > left
            {
                if runs.len() > 2 * MOST_DASHES {
                    return vec![discs];
                }
                from = from.lerp(to, left / length);
                if let Some(run) = runs.last_mut() {
                    run.push(from);
                }
                runs.push(vec![from]);
                left = lengths.next().unwrap_or(f64::MAX);
            }
            left -= from.centre.distance_to(to.centre);
            if let Some(run) = runs.last_mut() {
                run.push(to);
            }
        }
        runs.into_iter().step_by(2).collect()
    }
}
