//! The report of `fuzz`, and its distinct failures.

use std::collections::{BTreeMap, BTreeSet};

use std::sync::Arc;

use itertools::Itertools;
use serde::{Serialize, Serializer};

use crate::cases::{SignatureFeature, collect_signature_features};
use crate::check::TestEnvironment;
use crate::error::Error;
use crate::report::text::{self, BAD, BOLD, GOOD};
use crate::report::{count, table};
use crate::schema::OptLevel;
use crate::schema::{Finding, Profile, SkippedTarget};
use crate::signature::{CallSpec, Convention};
use crate::triage::grouping::{FailureKey, classify_failure};

#[derive(Serialize)]
pub struct Failure {
    #[serde(skip)]
    pub call: CallSpec,
    pub signature: String,
    pub convention: Convention,
    pub tail_calls: Vec<String>,
    pub target: &'static str,
    pub opt: OptLevel,
    pub profile: Profile,
    /// How many random calls failed for this cause.
    pub count: u64,
    pub known_bug: Option<String>,
    pub findings: Vec<Finding>,
    /// The features of the signature, by which failures are deduplicated.
    #[serde(rename = "traits")]
    pub features: BTreeSet<SignatureFeature>,
    /// Every target on which this failure occurred.
    pub targets: BTreeSet<&'static str>,
    pub hints: Vec<String>,
    pub rerun: String,
    /// The case file under `--out`.
    pub saved: Option<String>,
}

#[derive(Serialize)]
pub struct FuzzReport {
    pub schema: u32,
    pub seed: u64,
    pub checked: u64,
    pub unsupported: u64,
    /// By known bug: the signatures that had its trigger, and were replaced by their controls.
    #[serde(rename = "avoided")]
    pub skipped_by_bug: BTreeMap<String, u64>,
    /// The error that aborted the search.
    #[serde(serialize_with = "serialize_error", rename = "cut_short")]
    pub abort_reason: Option<Error>,
    pub skipped_targets: BTreeSet<SkippedTarget>,
    pub lost_coverage: BTreeSet<String>,
    pub failures: Vec<Failure>,
}

fn serialize_error<S: Serializer>(error: &Option<Error>, serializer: S) -> Result<S::Ok, S::Error> {
    error.as_ref().map(Error::to_string).serialize(serializer)
}

/// A failing call, at the first optimisation level where no known bug matches, if there is one.
pub(super) struct FailingInput {
    pub environment: usize,
    pub call: CallSpec,
    pub opt: OptLevel,
    pub findings: Vec<Finding>,
    pub known_bug: Option<String>,
    /// The calls that it was compiled with, itself included.
    pub batch: Arc<[CallSpec]>,
}

impl Failure {
    pub(super) fn add_occurrence(&mut self, environment: &TestEnvironment) {
        self.count += 1;
        self.targets.insert(environment.target().name);
    }

    /// Whether `input` is an occurrence of this failure. If `shrunk`, it must have the same features. Otherwise it
    /// must have at least these features, on a target where this failure has occurred.
    pub(super) fn matches_input(&self, input: &FailingInput, environment: &TestEnvironment, shrunk: bool) -> bool {
        if self.known_bug.is_some() || input.known_bug.is_some() {
            return self.known_bug == input.known_bug;
        }
        let features = collect_signature_features(&input.call, environment.target());
        let own_key = FailureKey {
            convention: self.convention,
            features: &self.features,
            symptom: classify_failure(&self.findings),
        };
        let input_key = FailureKey {
            convention: input.call.convention,
            features: &features,
            symptom: classify_failure(&input.findings),
        };
        if shrunk {
            own_key.is_duplicate_of(&input_key)
        } else {
            own_key.subsumes(&input_key) && self.targets.contains(environment.target().name)
        }
    }
}

impl FuzzReport {
    pub fn new_failures(&self) -> impl Iterator<Item = &Failure> {
        self.failures.iter().filter(|failure| failure.known_bug.is_none())
    }

    pub fn render_text(&self) -> String {
        let mut rendered = String::new();
        for failure in self.new_failures() {
            rendered += &format!("{BAD}FAIL{BAD:#} {BOLD}{} {}{BOLD:#}\n", failure.convention, failure.call);
            rendered += &format!(
                "  {} on {}\n",
                count(failure.count as usize, "occurrence"),
                failure.targets.iter().join(", ")
            );
            rendered += &text::render_findings(&failure.findings, 3, "  ");
            rendered += &failure.hints.iter().map(|hint| format!("  hint: {hint}\n")).join("");
            rendered += &format!("  rerun: {}\n", failure.rerun);
            rendered += &failure.saved.iter().map(|path| format!("  saved as {path}\n")).join("");
            rendered += "\n";
        }
        let failure_counts: BTreeMap<_, _> =
            self.failures.iter().filter_map(|failure| Some((failure.known_bug.as_ref()?, failure.count))).collect();
        let known = failure_counts.keys().copied().merge(self.skipped_by_bug.keys()).dedup().map(|id| {
            table::row([id, failure_counts.get(id).unwrap_or(&0), self.skipped_by_bug.get(id).unwrap_or(&0)])
        });
        let known = known.collect_vec();
        if !known.is_empty() {
            rendered += &table::render_text(
                &[vec![table::row([&"known bug", &"occurrences", &"skipped"])], known].concat(),
                "",
            );
            rendered += "\n";
        }
        rendered += &text::render_skipped_targets(&self.skipped_targets);
        rendered += &self.lost_coverage.iter().map(|loss| format!("{BAD}lost coverage:{BAD:#} {loss}\n")).join("");
        let new = self.new_failures().count();
        let (style, label) = if !self.lost_coverage.is_empty() {
            (BAD, "INCOMPLETE")
        } else if new > 0 {
            (BAD, "FAILED")
        } else if self.abort_reason.is_some() {
            (BOLD, "aborted")
        } else {
            (GOOD, "ok")
        };
        let Self { checked, unsupported, seed, .. } = self;
        rendered
            + &format!(
                "{style}{label}{style:#}: {checked} signatures checked, {unsupported} unsupported, {} (--seed {seed})\n",
                count(new, "new failure")
            )
    }
}
