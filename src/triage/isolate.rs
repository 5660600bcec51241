//! Confirms that a failure reproduces outside its batch, or finds the other calls that it needs.

use itertools::Itertools;

use super::Triage;
use crate::error::Result;
use crate::signature::CallSpec;

#[derive(Debug, Clone, PartialEq)]
pub enum Reproduction {
    Alone,
    /// The failure requires these calls in one source file: ascending batch indices, including the failing call's.
    Together(Vec<usize>),
    /// The same batch did not fail a second time.
    Intermittent,
}

impl Reproduction {
    pub fn render_hint(&self) -> Option<String> {
        match self {
            Self::Alone => None,
            Self::Together(indices) => Some(format!(
                "this case passes alone. It fails only when compiled in one source file with {} other {}, which the \
                 rerun command includes",
                indices.len() - 1,
                if indices.len() == 2 { "case" } else { "cases" }
            )),
            Self::Intermittent => {
                Some("this failure is intermittent: the same batch passed when it was repeated".into())
            }
        }
    }
}

/// Finds a minimal subset of `batch` in which `batch[failing_index]` still fails.
pub fn isolate_failure(triage: &Triage, batch: &[&CallSpec], failing_index: usize) -> Result<Reproduction> {
    let fails_with = |others: &[usize]| {
        let indices = others.iter().copied().merge([failing_index]).collect_vec();
        let outcomes = triage.check(&indices.iter().map(|&index| batch[index]).collect_vec())?;
        Ok(!outcomes[others.partition_point(|&index| index < failing_index)].findings().is_empty())
    };
    if batch.len() == 1 || fails_with(&[])? {
        return Ok(Reproduction::Alone);
    }
    let others = (0..batch.len()).filter(|&index| index != failing_index).collect_vec();
    if !fails_with(&others)? {
        return Ok(Reproduction::Intermittent);
    }
    let needed = minimize(others, fails_with)?;
    Ok(Reproduction::Together(needed.into_iter().merge([failing_index]).collect()))
}

/// Delta debugging: removes progressively shorter runs of `items` while `still_fails` holds, until the result is 1-minimal.
fn minimize(mut items: Vec<usize>, still_fails: impl Fn(&[usize]) -> Result<bool>) -> Result<Vec<usize>> {
    let mut run_length = items.len();
    loop {
        run_length = run_length.div_ceil(2).max(1);
        let (item_count, mut start) = (items.len(), 0);
        while start < items.len() {
            let remaining = [&items[..start], &items[items.len().min(start + run_length)..]].concat();
            if still_fails(&remaining)? {
                items = remaining;
            } else {
                start += run_length;
            }
        }
        if run_length == 1 && items.len() == item_count {
            return Ok(items);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn minimization_keeps_exactly_the_needed_items() {
        for needed in [vec![0], vec![99], vec![3, 50, 51], vec![0, 17, 64, 99]] {
            let still_fails = |items: &[usize]| Ok(needed.iter().all(|item| items.contains(item)));
            assert_eq!(minimize((0..100).collect(), still_fails).unwrap(), needed);
        }
    }
}
