//! A set of check modes.

use serde::{Deserialize, Serialize};

use super::CheckMode;

/// A bit set of `CheckMode`, serialised as a list of names.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(from = "Vec<CheckMode>", into = "Vec<CheckMode>")]
pub struct CheckSet(u8);

impl CheckSet {
    pub const CALLEE: Self = Self(1 << CheckMode::Callee as u8);
    pub const CALLER: Self = Self(1 << CheckMode::Caller as u8);
    pub const PAIR: Self = Self(1 << CheckMode::Pair as u8);
    pub const ALL: Self = Self(Self::CALLEE.0 | Self::CALLER.0 | Self::PAIR.0);

    pub fn contains(self, check: CheckMode) -> bool {
        self.0 & 1 << check as u8 != 0
    }

    pub fn intersect(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }

    pub fn is_empty(&self) -> bool {
        self.0 == 0
    }

    /// Whether the model is the caller or the callee in some check of the set.
    pub fn uses_model(self) -> bool {
        self.contains(CheckMode::Callee) || self.contains(CheckMode::Caller)
    }

    pub fn iter(self) -> impl Iterator<Item = CheckMode> {
        [CheckMode::Pair, CheckMode::Callee, CheckMode::Caller].into_iter().filter(move |&check| self.contains(check))
    }
}

impl From<Vec<CheckMode>> for CheckSet {
    fn from(checks: Vec<CheckMode>) -> Self {
        Self(checks.into_iter().fold(0, |bits, check| bits | 1 << check as u8))
    }
}

impl From<CheckSet> for Vec<CheckMode> {
    fn from(checks: CheckSet) -> Self {
        checks.iter().collect()
    }
}

impl std::str::FromStr for CheckSet {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let find_check = |name: &str| Self::ALL.iter().find(|check| check.to_string() == name.trim());
        let checks: Option<Vec<CheckMode>> = text.split(',').map(find_check).collect();
        checks.map(Self::from).ok_or("expected one or more of pair, callee and caller, separated by commas")
    }
}

/// Formats the set in the syntax of `--checks`.
impl std::fmt::Display for CheckSet {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(&itertools::join(self.iter(), ","))
    }
}
