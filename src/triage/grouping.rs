//! Decides which failures are duplicates of each other.

use std::collections::{BTreeMap, BTreeSet};

use crate::cases::SignatureFeature;
use crate::schema::{CaseResult, Finding, FindingKind, Report, SuggestedBugEntry, TestStatus};
use crate::signature::Convention;

/// The class of a failure. Failures with different symptoms are never duplicates.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Symptom(FindingKind);

/// Returns the symptom of the first of `findings`. Misplaced data produces any of several kinds of finding,
/// depending on the values in unrelated registers, so those kinds are one symptom.
pub fn classify_failure(findings: &[Finding]) -> Option<Symptom> {
    use FindingKind::{Clobber, Crash, Overrun, Placement, Value};
    findings.first().map(|finding| match finding.kind {
        Placement | Overrun | Value | Clobber | Crash => Symptom(Value),
        other => Symptom(other),
    })
}

/// The results of one case that have the same status and symptom.
pub struct FailureGroup<'a> {
    /// Never empty.
    pub results: Vec<&'a CaseResult>,
}

impl<'a> FailureGroup<'a> {
    pub fn first(&self) -> &'a CaseResult {
        self.results[0]
    }

    /// Merges the results' suggested entries into one. Returns `None` if the first result has no suggestion.
    pub fn suggest_bug_entry(&self) -> Option<SuggestedBugEntry> {
        let first = self.first().details.suggested_bug_entry.clone()?;
        let others = self.results[1..].iter().filter_map(|result| result.details.suggested_bug_entry.clone());
        Some(others.fold(first, SuggestedBugEntry::merge))
    }
}

/// Groups the results of `report` that have `status`, ordered by case name.
pub fn group_results(report: &Report, status: TestStatus) -> Vec<FailureGroup<'_>> {
    let mut groups: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for result in report.results.iter().filter(|result| result.status == status) {
        groups.entry((&result.case, classify_failure(&result.findings))).or_default().push(result);
    }
    groups.into_values().map(|results| FailureGroup { results }).collect()
}

/// The properties by which failures of generated calls are compared.
pub struct FailureKey<'a> {
    pub convention: Convention,
    pub features: &'a BTreeSet<SignatureFeature>,
    /// `None` if there are no findings, as for a difference between two compilers' observed locations.
    pub symptom: Option<Symptom>,
}

impl FailureKey<'_> {
    /// Whether this key and `other`, both of shrunk calls, describe the same failure.
    pub fn is_duplicate_of(&self, other: &Self) -> bool {
        self.is_comparable_to(other) && self.features == other.features
    }

    /// Whether `other` has all features of this shrunk call, and so presumably shrinks to it.
    /// A key without features subsumes nothing.
    pub fn subsumes(&self, other: &Self) -> bool {
        self.is_comparable_to(other) && !self.features.is_empty() && self.features.is_subset(other.features)
    }

    /// Swift's conventions share one type lowering, so a feature can cause the same failure in both.
    fn is_comparable_to(&self, other: &Self) -> bool {
        let shares_lowering = self.convention.is_swift() && other.convention.is_swift() && !self.features.is_empty();
        self.symptom == other.symptom && (self.convention == other.convention || shares_lowering)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::schema::CheckMode;

    #[test]
    fn keys_match_by_features_convention_and_symptom() {
        let create_key = |convention, features, kind| {
            let symptom = classify_failure(&[Finding::new(CheckMode::Pair, kind, String::new())]);
            FailureKey { convention, features, symptom }
        };
        let (empty, subset) = (BTreeSet::new(), BTreeSet::from([SignatureFeature::Union]));
        let superset = BTreeSet::from([SignatureFeature::Union, SignatureFeature::Vector]);
        let shrunk = create_key(Convention::Swiftcall, &subset, FindingKind::Placement);
        let larger = create_key(Convention::Swiftasynccall, &superset, FindingKind::Crash);
        assert!(shrunk.subsumes(&larger) && !larger.subsumes(&shrunk) && !shrunk.is_duplicate_of(&larger));
        assert!(shrunk.is_duplicate_of(&create_key(Convention::Swiftcall, &subset, FindingKind::Value)));
        assert!(!shrunk.subsumes(&create_key(Convention::C, &superset, FindingKind::Value)));
        assert!(!shrunk.subsumes(&create_key(Convention::Swiftcall, &superset, FindingKind::Stack)));
        assert!(!create_key(Convention::Swiftcall, &empty, FindingKind::Value).subsumes(&shrunk));
    }
}
