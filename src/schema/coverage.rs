//! Detects lost coverage: requested targets and cases that were not checked.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::{CaseResult, Profile, TestStatus};

/// The targets, cases and profiles that the user named without a glob or `all`. Each must have a checked result.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct RequiredCoverage {
    pub targets: BTreeSet<String>,
    pub cases: BTreeSet<String>,
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub profiles: BTreeSet<Profile>,
}

impl RequiredCoverage {
    /// Returns one message for each coverage loss in `results`, which must be those of a complete run.
    pub fn find_losses(&self, results: &[CaseResult]) -> Vec<String> {
        let describe_loss = |subject: &str, is_relevant: &dyn Fn(&CaseResult) -> bool| {
            let mut relevant = results.iter().filter(|result| is_relevant(result));
            let is_lost = relevant.clone().all(|result| result.status == TestStatus::Unsupported);
            let reason = relevant.find_map(|result| result.details.reason.as_deref());
            let reason = reason.unwrap_or("no selected case runs on a selected target");
            is_lost.then(|| format!("{subject}: {reason}"))
        };
        let targets = self.targets.iter().filter_map(|target| {
            describe_loss(&format!("nothing was checked on {target}"), &|result| *result.target == **target)
        });
        let cases = self.cases.iter().filter_map(|case| {
            describe_loss(&format!("the case `{case}` was not checked"), &|result| *result.case == **case)
        });
        let profiles = self.profiles.iter().filter_map(|&profile| {
            describe_loss(&format!("nothing was checked in the profile `{profile}`"), &|result| {
                result.profile == profile
            })
        });
        let mut losses: Vec<String> = targets.chain(cases).chain(profiles).collect();

        let has_swift_cases = results.iter().any(|result| result.convention.is_swift());
        let has_failures = results.iter().any(|result| result.status == TestStatus::Fail);
        if losses.is_empty() && has_swift_cases && !has_failures {
            let subject =
                "none of the selected Swift cases could be checked (`--convention c` selects the C cases alone)";
            losses.extend(describe_loss(subject, &|result| result.convention.is_swift()));
        }
        if losses.is_empty() {
            losses.extend(describe_loss("nothing was checked", &|_| true));
        }
        losses
    }
}

pub fn describe_lost_convention(target: &str, reason: &str) -> String {
    format!("a convention is lost on {target}: {reason}")
}
