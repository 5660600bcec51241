//! Runs two releases against each other, and minimises the calls on which they disagree.

use std::collections::BTreeSet;

use itertools::Itertools;
use rayon::prelude::*;
use serde::Serialize;

use super::baseline::{ObservedAbi, observe_abis};
use super::facts::{FactChange, Facts};
use crate::cases::{SignatureFeature, collect_signature_features};
use crate::check::{CheckOutcome, CheckSet, CompilerRequest, RunConfig, TestEnvironment, batches};
use crate::error::Result;
use crate::generate::complexity;
use crate::generate::shrink;
use crate::schema::OptLevel;
use crate::signature::CallSpec;
use crate::targets::TargetSpec;
use crate::triage::grouping::FailureKey;

#[derive(Debug, Clone, Serialize)]
pub struct AbiDifference {
    #[serde(skip)]
    call: CallSpec,
    pub signature: String,
    traits: BTreeSet<SignatureFeature>,
    /// The differing facts of the earlier release, and of the later one.
    pub before: Vec<String>,
    pub after: Vec<String>,
}

impl AbiDifference {
    /// `failure` is the finding of a mixed-version call. It is shown if no observed fact differs.
    pub fn new(call: &CallSpec, target: &TargetSpec, facts: Option<[&Facts; 2]>, failure: Option<&str>) -> Self {
        let changes = facts.map(|[old, new]| [old.diff_placements(new), old.diff_obligations(new)].concat());
        let mut difference = Self::from_changes(call, target, changes.unwrap_or_default());
        if difference.after.is_empty() {
            difference.after.extend(failure.map(String::from));
        }
        difference
    }

    fn get_failure_key(&self) -> FailureKey<'_> {
        FailureKey { convention: self.call.convention, features: &self.traits, symptom: None }
    }

    pub fn from_changes(call: &CallSpec, target: &TargetSpec, changes: Vec<FactChange>) -> Self {
        let (before, after) = changes.into_iter().unzip();
        Self {
            call: call.clone(),
            signature: call.to_string(),
            traits: collect_signature_features(call, target),
            before,
            after,
        }
    }
}

/// Keeps the simplest difference for each combination of traits that no simpler difference subsumes.
pub fn deduplicate(differences: Vec<AbiDifference>) -> Vec<AbiDifference> {
    let mut kept: Vec<AbiDifference> = Vec::new();
    for new in differences.into_iter().sorted_by_cached_key(|new| (new.traits.len(), complexity(&new.call))) {
        let new_key = new.get_failure_key();
        let subsumes = |old: &AbiDifference| {
            let old_key = old.get_failure_key();
            old_key.is_duplicate_of(&new_key) || old_key.subsumes(&new_key)
        };
        if !kept.iter().any(subsumes) {
            kept.push(new);
        }
    }
    kept
}

/// Two compilers on one target.
pub struct CrossVersionTest<'a> {
    same_version: [TestEnvironment<'a>; 2],
    mixed_version: [TestEnvironment<'a>; 2],
    opt: OptLevel,
}

impl<'a> CrossVersionTest<'a> {
    pub fn new(
        config: &'a RunConfig,
        target: &'static TargetSpec,
        [old, new]: [&CompilerRequest; 2],
        opt: OptLevel,
    ) -> Result<Self> {
        let environment = |caller, callee| config.create_environment(target, caller, callee);
        Ok(Self {
            same_version: [environment(old, old)?, environment(new, new)?],
            mixed_version: [environment(old, new)?, environment(new, old)?],
            opt,
        })
    }

    fn check_calls(&self, environments: &[TestEnvironment; 2], calls: &[&CallSpec]) -> Result<Vec<[CheckOutcome; 2]>> {
        let check_batch = |range: std::ops::Range<usize>| {
            let check =
                |environment: &TestEnvironment| environment.check(&calls[range.clone()], self.opt, CheckSet::PAIR);
            let (first, second) = rayon::join(|| check(&environments[0]), || check(&environments[1]));
            Ok(first?.into_iter().zip(second?).map(<[CheckOutcome; 2]>::from).collect_vec())
        };
        Ok(batches(calls).into_par_iter().map(check_batch).collect::<Result<Vec<_>>>()?.concat())
    }

    /// For each call, the first finding when either compiler calls the other.
    pub fn check_interoperability(&self, calls: &[&CallSpec]) -> Result<Vec<Option<String>>> {
        let outcomes = self.check_calls(&self.mixed_version, calls)?;
        Ok(outcomes
            .iter()
            .map(|both| Some(both.iter().flat_map(CheckOutcome::findings).next()?.message.clone()))
            .collect())
    }

    pub fn shrink_differences(&self, differences: Vec<AbiDifference>) -> Result<Vec<AbiDifference>> {
        let target = self.same_version[0].target();
        let shrunk =
            shrink(differences.iter().map(|difference| difference.call.clone()).collect(), target, |attempts| {
                let calls = attempts.iter().map(|(_, call)| call).collect_vec();
                let failures = self.check_interoperability(&calls)?;
                let failing =
                    calls.iter().zip(&failures).filter(|(_, failure)| failure.is_some()).map(|(call, _)| *call);
                let mut controls = self.check_calls(&self.same_version, &failing.collect_vec())?.into_iter();
                let mut next_control_passes =
                    || controls.next().is_some_and(|both| both.iter().all(CheckOutcome::passed));
                Ok(failures.iter().map(|failure| failure.is_some() && next_control_passes()).collect())
            })?;
        let calls = shrunk.iter().collect_vec();
        let observe = |environment| observe_abis(environment, &calls, self.opt);
        let (before, after) = rayon::join(|| observe(&self.same_version[0]), || observe(&self.same_version[1]));
        let observed = itertools::izip!(&calls, before?, after?, self.check_interoperability(&calls)?);
        let differences = observed.map(|(call, before, after, failure)| {
            let facts = match (&before, &after) {
                (ObservedAbi::Recorded(before), ObservedAbi::Recorded(after)) => Some([before, after]),
                _ => None,
            };
            AbiDifference::new(call, target, facts, failure.as_deref())
        });
        Ok(deduplicate(differences.collect()))
    }
}
