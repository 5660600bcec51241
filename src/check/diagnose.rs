//! Explains findings by comparing the observed locations of each field with the predicted ones.

use std::collections::HashMap;

use super::observe::Observation;
use super::placement::{list_assigned_values, predict_locations};
use super::prepare::PreparedCase;
use crate::codegen::FlattenedFunction;
use crate::model::FunctionAbi;
use crate::schema::{CheckMode, FieldPlacement, Finding, FindingKind, ReportedLocation};
use crate::targets::Arch;

/// `functions` are the union selections of one function that `observation` covers.
pub fn compare_placements(
    functions: &[&FlattenedFunction],
    abi: Option<&FunctionAbi>,
    observation: &Observation,
    arch: &'static Arch,
) -> Vec<FieldPlacement> {
    let values =
        abi.into_iter().flat_map(|abi| functions.iter().flat_map(move |function| list_assigned_values(function, abi)));
    let leaves = values.flat_map(|(value, parts)| value.leaves.iter().map(move |leaf| (leaf, parts)));
    let predicted: HashMap<_, _> =
        leaves.map(|(leaf, parts)| (&leaf.name, predict_locations(leaf, parts, arch))).collect();
    let places = observation.fields.iter().map(|field| FieldPlacement {
        field: field.name.clone(),
        returned: field.returned,
        predicted: predicted.get(&field.name).cloned().unwrap_or_default(),
        observed: field.spans.iter().map(ReportedLocation::from).collect(),
    });
    places.collect()
}

/// Refines `findings` by the observations of the caller's and the callee's compiler. Returns the placements to report.
pub fn diagnose(
    case: &PreparedCase,
    observed: [Option<&Observation>; 2],
    findings: &mut Vec<Finding>,
    arch: &'static Arch,
) -> Vec<FieldPlacement> {
    let mut shown = Vec::new();
    for (check, observation) in [CheckMode::Caller, CheckMode::Callee].into_iter().zip(observed) {
        let Some(observation) = observation else { continue };
        let places =
            compare_placements(&[&case.modelled().main], case.abi.as_ref().map(|abi| &abi.main), observation, arch);
        refine_findings(findings, check, &places);
        remove_consequences(findings, check);
        if !shown.iter().any(FieldPlacement::differs) {
            shown = places;
        }
    }
    shown
}

/// Once the compiler of `check` is observed to use other locations than the model, the model's side of that check has
/// passed data where a pointer is read, or used stack that the caller never allocated. What follows from that says
/// nothing more about the compiler. The pair check, and the registers that a callee preserves, are not affected.
fn remove_consequences(findings: &mut Vec<Finding>, check: CheckMode) {
    use FindingKind::{Clobber, Crash, Extension, Overrun, Placement, Value};
    if findings.iter().any(|finding| (finding.check, finding.kind) == (check, Placement)) {
        let is_consequence =
            |kind| matches!(kind, Value | Extension | Overrun | Crash) || (kind, check) == (Clobber, CheckMode::Caller);
        findings.retain(|finding| finding.check != check || !is_consequence(finding.kind));
    }
}

/// Turns a `Value` finding into a `Placement` finding if the field is misplaced, and adds one that explains a crash.
/// `placements` are those of the compiler that `check` tests.
fn refine_findings(findings: &mut Vec<Finding>, check: CheckMode, places: &[FieldPlacement]) {
    let own = |finding: &Finding| finding.check == check;
    let crashed = findings.iter().any(|finding| own(finding) && finding.kind == FindingKind::Crash);
    let mut added = Vec::new();
    for place in places.iter().filter(|place| place.differs() && ReportedLocation::are_all_mapped(&place.observed)) {
        let reads = place.returned == (check == CheckMode::Caller);
        let (predicted, observed) =
            (ReportedLocation::describe(&place.predicted), ReportedLocation::describe(&place.observed));
        let message = format!(
            "{}: expected in {predicted}, {} {observed}",
            place.field,
            if reads { "read from" } else { "put in" }
        );
        // A finding about a pointer names the value, and not one of its fields.
        let is_about = |name: &str| {
            place.field.strip_prefix(name).is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[']))
        };
        let wrong_value = |finding: &&mut Finding| {
            own(finding) && finding.kind == FindingKind::Value && finding.field.as_deref().is_some_and(is_about)
        };
        match findings.iter_mut().find(wrong_value) {
            Some(finding) => (finding.kind, finding.message) = (FindingKind::Placement, message),
            None if crashed => added.push(Finding::new(check, FindingKind::Placement, message).about(&place.field)),
            None => {}
        }
    }
    findings.extend(added);
}
