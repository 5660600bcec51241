//! The known-bugs entry that a report suggests for a failure.

use itertools::Itertools;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{Body, CompilerFamily, FindingKind, OptLevel, Profile};

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum CallSide {
    Caller,
    Callee,
}

/// The fields are keys of a `[[bug]]` table. An absent key matches every value.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct SuggestedBugEntry {
    pub id: String,
    pub cause: String,
    pub compiler: Option<CompilerFamily>,
    pub since: Option<u32>,
    pub side: Option<CallSide>,
    pub targets: Vec<String>,
    pub opt: Vec<OptLevel>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub profiles: Vec<Profile>,
    /// If empty, the entry matches only the plain body.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub bodies: Vec<Body>,
    pub kinds: Vec<FindingKind>,
    pub cases: Vec<String>,
}

#[derive(Serialize, Deserialize)]
struct KnownBugsFile<T> {
    bug: [T; 1],
}

impl SuggestedBugEntry {
    /// Extends this entry to also match the failures that `other`, an entry for the same case, matches.
    pub fn merge(self, other: Self) -> Self {
        let needs_profile = !self.profiles.is_empty() && !other.profiles.is_empty();
        let bodies = [&self.bodies, &other.bodies].map(|bodies| Body::expand_entry(bodies));
        Self {
            bodies: Body::abbreviate_entry(bodies.concat()),
            compiler: self.compiler.filter(|_| self.compiler == other.compiler),
            since: self.since.zip(other.since).map(|(left, right)| left.min(right)),
            side: self.side.filter(|_| self.side == other.side),
            targets: self.targets.into_iter().chain(other.targets).unique().collect(),
            opt: self.opt.into_iter().chain(other.opt).unique().collect(),
            profiles: self.profiles.into_iter().chain(other.profiles).filter(|_| needs_profile).unique().collect(),
            kinds: self.kinds.into_iter().chain(other.kinds).unique().collect(),
            ..self
        }
    }

    /// Returns a known-bugs file with this entry, without a final newline.
    pub fn to_toml(&self) -> String {
        let file = toml::to_string(&KnownBugsFile { bug: [self] });
        file.expect("an entry has only strings, numbers and lists").trim_end().into()
    }
}

/// Serialises `entry` as a string that contains its TOML.
pub fn serialize<S: Serializer>(entry: &Option<SuggestedBugEntry>, serializer: S) -> Result<S::Ok, S::Error> {
    entry.as_ref().map(SuggestedBugEntry::to_toml).serialize(serializer)
}

pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<SuggestedBugEntry>, D::Error> {
    let Some(text) = Option::<String>::deserialize(deserializer)? else { return Ok(None) };
    let KnownBugsFile { bug: [entry] } = toml::from_str(&text).map_err(serde::de::Error::custom)?;
    Ok(Some(entry))
}
