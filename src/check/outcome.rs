//! The outcome of checking one call, before known bugs are considered.

use itertools::Itertools;

use crate::schema::{CheckSet, FieldPlacement, Finding};

#[derive(Debug, Clone)]
pub enum CheckOutcome {
    Unsupported {
        reason: String,
        cause: UnsupportedCause,
    },
    /// The call passed if there are no findings.
    Checked {
        checks: CheckSet,
        /// Why the model could not take part, if it was requested to.
        no_model_rule: Option<String>,
        findings: Vec<Finding>,
        places: Vec<FieldPlacement>,
    },
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum UnsupportedCause {
    /// The target, the language or the requested checks have no such call.
    NotApplicable,
    /// The target's rules have the type or convention, and the compiler does not.
    MissingCapability,
    /// The compiler refuses a convention that its family and release have on the target.
    LostConvention,
}

impl CheckOutcome {
    pub fn not_applicable(reason: String) -> Self {
        Self::Unsupported { reason, cause: UnsupportedCause::NotApplicable }
    }

    pub fn findings(&self) -> &[Finding] {
        match self {
            Self::Checked { findings, .. } => findings,
            Self::Unsupported { .. } => &[],
        }
    }

    pub fn passed(&self) -> bool {
        matches!(self, Self::Checked { findings, .. } if findings.is_empty())
    }

    /// Adds the outcome of one union selection. Fields outside the unions repeat in every selection.
    pub(super) fn merge(&mut self, new_findings: Vec<Finding>, new_places: Vec<FieldPlacement>) {
        let Self::Checked { findings, places, .. } = self else { return };
        let is_repeated =
            |new: &Finding, old: &Finding| (old.check, old.kind, &old.field) == (new.check, new.kind, &new.field);
        let earlier_count = findings.len();
        for new in new_findings {
            if !findings[..earlier_count].iter().any(|old| is_repeated(&new, old)) {
                findings.push(new);
            }
        }
        findings.sort_by_key(|finding| (finding.kind, finding.check));
        *places = places.drain(..).chain(new_places).unique_by(|place| place.field.clone()).collect();
    }
}
