//! Finds the failures that the user's flags cause.

use itertools::Itertools;

use super::Triage;
use crate::check::{CheckOutcome, TestEnvironment};
use crate::error::{Error, Result};
use crate::signature::CallSpec;

/// For each of the failing `calls`, whether it passes without `--cflags` and its one-sided forms.
pub fn find_flag_dependent(triage: &Triage, calls: &[&CallSpec]) -> Result<Vec<bool>> {
    let environment = triage.environment;
    let independent = vec![false; calls.len()];
    if calls.is_empty() || (environment.caller.flags.is_empty() && environment.callee.flags.is_empty()) {
        return Ok(independent);
    }
    match environment.remove_flags().and_then(|plain| plain.check_with_bodies(calls, triage.opt, triage.checks)) {
        Ok(outcomes) => Ok(outcomes.iter().map(CheckOutcome::passed).collect()),
        // The compiler needs the flags to work at all.
        Err(Error::Tool(_)) => Ok(independent),
        Err(error) => Err(error),
    }
}

pub fn describe_flag_dependence(environment: &TestEnvironment) -> String {
    let flags = [&environment.caller.flags, &environment.callee.flags].into_iter().dedup().flatten().join(" ");
    format!(
        "the failure disappears without your --cflags (`{flags}`). If they select another ABI, the model does not \
         apply: give both sides the same flags, and compare them with `--checks pair`"
    )
}
