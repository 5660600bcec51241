//! Shrinks failing calls, and groups them into distinct failures.

use std::collections::BTreeMap;
use std::sync::Arc;

use itertools::Itertools;
use rayon::prelude::*;

use super::failure::FailingInput;
use super::{Failure, Fuzz, FuzzReport};
use crate::cases::{Case, collect_signature_features};
use crate::check::TestEnvironment;
use crate::commands::rerun;
use crate::error::Result;
use crate::generate::complexity;
use crate::generate::shrink;
use crate::signature::CallSpec;
use crate::triage::grouping::classify_failure;
use crate::triage::{self, FailingCall, Reproduction};

const MAX_SHRUNK_AT_ONCE: usize = 3;

impl Fuzz<'_> {
    /// Adds each of `failing_inputs` to the failure that it matches, and shrinks those that match none.
    pub(super) fn group_failing_inputs(
        &self,
        mut failing_inputs: Vec<FailingInput>,
        environments: &[TestEnvironment],
        report: &mut FuzzReport,
    ) {
        let FuzzReport { failures, abort_reason, .. } = report;
        failing_inputs.sort_by_cached_key(|input| complexity(&input.call));
        loop {
            failing_inputs.retain(|input| {
                let matching = failures
                    .iter_mut()
                    .find(|failure| failure.matches_input(input, &environments[input.environment], false));
                matching.map(|failure| failure.add_occurrence(&environments[input.environment])).is_none()
            });
            let mut groups = BTreeMap::<_, Vec<FailingInput>>::new();
            for input in std::mem::take(&mut failing_inputs) {
                let group = groups.entry((input.environment, input.opt, input.known_bug.clone())).or_default();
                if group.len() < MAX_SHRUNK_AT_ONCE { group.push(input) } else { failing_inputs.push(input) }
            }
            if groups.is_empty() {
                return;
            }
            let groups = groups.into_values().collect_vec().into_par_iter().with_max_len(1);
            let shrunk: Vec<_> = groups
                .map(|mut failing_inputs| (self.shrink_inputs(&mut failing_inputs, environments), failing_inputs))
                .collect();
            for (outcome, failing_inputs) in shrunk {
                *abort_reason = abort_reason.take().or(outcome.err());
                for input in failing_inputs {
                    let environment = &environments[input.environment];
                    if let Some(failure) =
                        failures.iter_mut().find(|failure| failure.matches_input(&input, environment, true))
                    {
                        failure.add_occurrence(environment);
                        continue;
                    }
                    let mut failure = self.create_failure(&input, environment);
                    if input.known_bug.is_none() && abort_reason.is_none() {
                        *abort_reason = self.confirm_failure(&input, environment, &mut failure).err();
                    }
                    failures.push(failure);
                }
            }
        }
    }

    /// `failing_inputs` share an environment and an optimisation level. Occurrences of a known bug are not shrunk.
    fn shrink_inputs(&self, failing_inputs: &mut [FailingInput], environments: &[TestEnvironment]) -> Result<()> {
        if failing_inputs[0].known_bug.is_some() {
            return Ok(());
        }
        let (environment_index, opt) = (failing_inputs[0].environment, failing_inputs[0].opt);
        let triage = self.create_triage(&environments[environment_index], opt);
        let shrunk = shrink(
            failing_inputs.iter().map(|input| input.call.clone()).collect(),
            triage.environment.target(),
            |attempts| {
                let batch: Arc<[CallSpec]> = attempts.iter().map(|(_, call)| call.clone()).collect();
                let outcomes = triage.check(&batch.iter().collect_vec())?;
                let outcomes = attempts.iter().zip(&outcomes).map(|((origin, call), outcome)| {
                    let failure = FailingCall { call, findings: outcome.findings(), case: None };
                    let input = FailingInput::new(
                        environment_index,
                        opt,
                        &failure,
                        triage.attribute_without_control(&failure),
                        batch.clone(),
                    );
                    let still_fails = input.known_bug.is_none()
                        && classify_failure(&input.findings) == classify_failure(&failing_inputs[*origin].findings);
                    if still_fails && complexity(call) < complexity(&failing_inputs[*origin].call) {
                        failing_inputs[*origin] = input;
                    }
                    still_fails
                });
                Ok(outcomes.collect())
            },
        );
        shrunk.map(drop)
    }

    fn render_rerun(&self, input: &FailingInput, environment: &TestEnvironment, calls: &[&CallSpec]) -> String {
        let cases = calls.iter().enumerate().map(|(index, &call)| Case::new(format!("case-{index}"), call.clone()));
        let cases = cases.collect_vec();
        rerun::render_command(
            &cases.iter().collect_vec(),
            &self.create_triage(environment, input.opt),
            &self.rerun_options,
        )
    }

    fn create_failure(&self, input: &FailingInput, environment: &TestEnvironment) -> Failure {
        let call = &input.call;
        Failure {
            call: call.clone(),
            signature: call.signature.to_string(),
            convention: call.convention,
            tail_calls: call.tail_calls.iter().map(ToString::to_string).collect(),
            target: environment.target().name,
            opt: input.opt,
            profile: environment.profile(),
            count: 1,
            known_bug: input.known_bug.clone(),
            findings: input.findings.clone(),
            features: collect_signature_features(call, environment.target()),
            targets: [environment.target().name].into(),
            hints: Vec::new(),
            rerun: self.render_rerun(input, environment, &[call]),
            saved: None,
        }
    }

    /// Makes the rerun command one that reproduces the failure, and notes whether the user's flags cause it.
    fn confirm_failure(
        &self,
        input: &FailingInput,
        environment: &TestEnvironment,
        failure: &mut Failure,
    ) -> Result<()> {
        let triage = self.create_triage(environment, input.opt);
        let batch = input.batch.iter().collect_vec();
        let position = batch.iter().position(|&call| *call == input.call).expect("a failing input is in its batch");
        let reproduction = triage::isolate_failure(&triage, &batch, position)?;
        failure.hints.extend(reproduction.render_hint());
        if let Reproduction::Together(positions) = reproduction {
            failure.rerun =
                self.render_rerun(input, environment, &positions.iter().map(|&index| batch[index]).collect_vec());
        } else if triage::find_flag_dependent(&triage, &[&input.call])?[0] {
            failure.hints.push(triage::describe_flag_dependence(environment));
        }
        Ok(())
    }
}
