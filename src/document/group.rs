//! Groups within groups.

use serde::{Deserialize, Serialize};

use super::Tags;

/// The groups that an item is in within its outermost one, from the outside in. Each number counts only within
/// the groups before it, and zero means none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Subgroups([u32; Subgroups::DEEPEST]);

impl Subgroups {
    /// Past this depth, the innermost group dissolves into the one around it.
    pub const DEEPEST: usize = 9;
    pub const NONE: Self = Self([0; Self::DEEPEST]);

    pub fn iter(&self) -> impl Iterator<Item = u32> {
        self.0.into_iter().take_while(|&group| group != 0)
    }
}

impl FromIterator<u32> for Subgroups {
    fn from_iter<I: IntoIterator<Item = u32>>(groups: I) -> Self {
        let mut groups = groups.into_iter();
        Self(std::array::from_fn(|_| groups.next().unwrap_or(0)))
    }
}

impl Tags {
    /// Returns them with a new group around any that they have.
    pub fn grouped(self, group: u64) -> Self {
        let old = (self.group != 0).then_some((self.group >> 32 ^ self.group) as u32 | 1);
        Self { group, subgroups: old.into_iter().chain(self.subgroups.iter()).collect(), ..self }
    }

    /// Returns them without their outermost group.
    pub fn ungrouped(self) -> Self {
        let mut inner = self.subgroups.iter();
        let group = inner.next().map_or(0, |next| self.group.rotate_left(7) ^ u64::from(next) << 32 | 1);
        Self { group, subgroups: inner.collect(), ..self }
    }

    /// Returns the ids of its groups, from the outside in.
    pub fn groups(self) -> impl Iterator<Item = u64> {
        let levels = std::iter::successors(Some(self), |tags| Some(tags.ungrouped()));
        levels.map(|tags| tags.group).take_while(|&group| group != 0)
    }
}
