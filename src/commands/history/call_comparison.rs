//! Compares two releases' observations of one call.

use super::baseline::{Baseline, ObservedAbi};
use super::facts::Facts;
use super::{ChangeKind, UncomparedReason};

#[derive(Default)]
pub struct CallComparison<'a> {
    /// A feature or miscompile that differs, and its description.
    pub change: Option<(ChangeKind, String)>,
    /// Whether the call passes with each release, at least in union selection 0.
    pub passes: bool,
    pub is_break: bool,
    pub facts: Option<[&'a Facts; 2]>,
    /// Why the comparison is incomplete.
    pub uncompared_reason: Option<UncomparedReason>,
}

/// The change in whether a call builds and passes, and its description.
fn classify_change(before: &ObservedAbi, after: &ObservedAbi) -> Option<(ChangeKind, String)> {
    use ObservedAbi::{Miscompiled, MissingCapability};
    match (before, after) {
        (MissingCapability(_), MissingCapability(_)) | (Miscompiled { .. }, Miscompiled { .. }) => None,
        (MissingCapability(feature), _) => Some((ChangeKind::Gained, feature.to_string())),
        (_, MissingCapability(feature)) => Some((ChangeKind::Lost, feature.to_string())),
        (_, Miscompiled { kind, message, .. }) | (Miscompiled { kind, message, .. }, _) => {
            let change = if matches!(after, Miscompiled { .. }) { ChangeKind::Introduced } else { ChangeKind::Fixed };
            let stored_kind = kind.filter(|_| message.is_empty());
            Some((change, stored_kind.map_or(message.clone(), |kind| format!("a `{kind}` finding"))))
        }
        _ => None,
    }
}

/// `classify_change`, without the changes that are due to the different checks of a schema 1 baseline.
fn classify_checked_change(
    [old, new]: [&Baseline; 2],
    [before, after]: [&ObservedAbi; 2],
) -> Option<(ChangeKind, String)> {
    let Some((kind, description)) = classify_change(before, after) else {
        // A miscompile in another union selection must not hide a new one in selection 0.
        let is_new = before.passes_first_selection() && !after.passes_first_selection();
        return classify_change(&ObservedAbi::Unobserved, after).filter(|_| is_new);
    };
    match kind {
        ChangeKind::Introduced if old.is_schema_1() && after.passes_first_selection() => {
            Some((ChangeKind::Detected, description))
        }
        ChangeKind::Fixed if new.is_schema_1() && before.passes_first_selection() => None,
        // Schema 1 also records failures in tail-call chains that are not part of the case.
        ChangeKind::Fixed if old.is_schema_1() && old.has_same_compiler(new) => None,
        _ => Some((kind, description)),
    }
}

/// `interoperates` is the result of the mixed-version calls, and `None` if a release is a baseline.
pub fn compare_call<'a>(
    [old, new]: [&Baseline; 2],
    [before, after]: [&'a ObservedAbi; 2],
    interoperates: Option<bool>,
) -> CallComparison<'a> {
    let change = classify_checked_change([old, new], [before, after]);
    if !before.passes_first_selection() || !after.passes_first_selection() {
        return CallComparison { change, ..CallComparison::default() };
    }
    let facts = before.get_facts().zip(after.get_facts()).map(<[&Facts; 2]>::from);
    // A mixed-version call proves nothing if a same-version call fails too.
    let interoperates = interoperates.filter(|_| before.passes() && after.passes());
    let (has_placement_change, has_obligation_change) = facts.map_or((false, false), |[before, after]| {
        (!before.diff_placements(after).is_empty(), !before.diff_obligations(after).is_empty())
    });
    let uncompared_reason = if facts.is_none() && interoperates.is_none() {
        Some(UncomparedReason::TooLarge)
    } else if facts.iter().flatten().any(|facts| facts.sender_probe_failed) {
        Some(UncomparedReason::ProbeFailed)
    } else if matches!(change, Some((ChangeKind::Detected, _))) && !old.has_same_compiler(new) {
        Some(UncomparedReason::UnionMemberNotInBaseline)
    } else {
        None
    };
    let is_break = has_obligation_change || interoperates.map_or(has_placement_change, |interoperates| !interoperates);
    CallComparison { change, passes: true, is_break, facts, uncompared_reason }
}
