//! Findings, and the placements that explain them.

use std::fmt;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::{Body, FindingBody};
use crate::model::Citation;

/// Which side of the call is compiled code. The model is the other side.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum CheckMode {
    Callee,
    Caller,
    Pair,
}

/// The kinds of finding, from the most specific to the least.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum FindingKind {
    Compile,
    Symbol,
    Layout,
    Placement,
    TailCall,
    Stack,
    Overrun,
    Extension,
    Value,
    Clobber,
    Timeout,
    Crash,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    pub check: CheckMode,
    pub kind: FindingKind,
    pub message: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub field: Option<String>,
    /// Bytes in memory order, as hexadecimal pairs with spaces between.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub expected: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub received: Option<String>,
    /// The model's rule that the compiled code violates. `None` for the pair check, compile errors and crashes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rule: Option<Citation>,
    /// `None` for the plain body.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub body: Option<FindingBody>,
}

impl Finding {
    pub fn new(check: CheckMode, kind: FindingKind, message: String) -> Self {
        Self { check, kind, message, field: None, expected: None, received: None, rule: None, body: None }
    }

    pub fn get_body(&self) -> Body {
        self.body.as_ref().map_or(Body::Plain, |body| body.name)
    }

    pub fn about(self, field: impl Into<String>) -> Self {
        Self { field: Some(field.into()), ..self }
    }

    pub fn with_bytes(self, expected: &[u8], received: &[u8]) -> Self {
        let hex = |bytes: &[u8]| Some(bytes.iter().map(|byte| format!("{byte:02x}")).join(" "));
        Self { expected: hex(expected), received: hex(received), ..self }
    }
}

/// The location of consecutive bytes of a field.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct ReportedLocation {
    /// A register, `stack+N`, or `nowhere` for bytes that are not passed.
    pub location: String,
    /// The first byte within the register, or within the memory that the location points to.
    pub offset: u32,
    pub size: u32,
    pub indirect: bool,
}

impl ReportedLocation {
    pub const UNMAPPED: &str = "nowhere";

    pub fn describe(slots: &[Self]) -> String {
        slots.iter().join(", ")
    }

    pub fn are_all_mapped(slots: &[Self]) -> bool {
        slots.iter().all(|slot| slot.location != Self::UNMAPPED)
    }
}

impl fmt::Display for ReportedLocation {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match (self.indirect, self.offset) {
            (false, 0) => f.write_str(&self.location),
            (false, offset) => write!(f, "{} byte {offset}", self.location),
            (true, 0) => write!(f, "[{}]", self.location),
            (true, offset) => write!(f, "[{}]+{offset}", self.location),
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct FieldPlacement {
    pub field: String,
    /// The field is passed from the callee to the caller.
    pub returned: bool,
    pub predicted: Vec<ReportedLocation>,
    pub observed: Vec<ReportedLocation>,
}

impl FieldPlacement {
    pub fn differs(&self) -> bool {
        ReportedLocation::describe(&self.predicted) != ReportedLocation::describe(&self.observed)
    }
}
