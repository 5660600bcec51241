//! Compares the releases on one target.

use itertools::Itertools;

use super::baseline::{ObservedAbi, format_key};
use super::call_comparison::compare_call;
use super::contract::diff_contracts;
use super::differences::{AbiDifference, CrossVersionTest, deduplicate};
use super::{Break, Change, ChangeKind, Changes, History, Release, ReleaseRange, UncomparedCall, UncomparedReason};
use crate::cases::{Case, parse_call};
use crate::error::Result;
use crate::signature::Convention;
use crate::targets::TargetSpec;

impl Changes {
    fn add_change(&mut self, range: &ReleaseRange, (change, what): (ChangeKind, String), case: &Case) {
        let is_feature = matches!(change, ChangeKind::Gained | ChangeKind::Lost);
        let list = if is_feature { &mut self.features } else { &mut self.miscompiles };
        let is_same =
            |old: &&mut Change| old.range == *range && old.change == change && (!is_feature || old.what == what);
        match list.iter_mut().find(is_same) {
            Some(old) => old.cases.push(case.name.clone()),
            None => list.push(Change { range: range.clone(), change, what, cases: vec![case.name.clone()] }),
        }
    }
}

impl History<'_> {
    /// One result for each convention. Each call is compared between consecutive releases of those that contain it.
    pub(super) fn compare_target(&self, target: &'static TargetSpec, releases: &[&Release]) -> Result<Vec<Changes>> {
        let cases = self.list_cases(target).collect_vec();
        let keys = cases.iter().map(|case| format_key(&case.call)).collect_vec();
        let get_abi = |release: usize, case: usize| releases[release].baseline.targets[target.name].get(&keys[case]);
        let conventions = cases.iter().map(|case| case.call.convention).sorted().dedup();
        let mut all_changes = conventions.map(|convention| Changes::new(target, convention)).collect_vec();
        let mut is_compared = vec![false; cases.len()];
        let is_missing =
            |case| self.has_selected_cases && (0..releases.len()).any(|release| get_abi(release, case).is_none());
        let mut uncompared_reasons =
            (0..cases.len()).map(|case| is_missing(case).then_some(UncomparedReason::NotInBaseline)).collect_vec();

        for [old_index, new_index] in (0..releases.len()).array_combinations() {
            let (old, new) = (releases[old_index], releases[new_index]);
            let common = (0..cases.len())
                .filter(|&case| (old_index + 1..new_index).all(|between| get_abi(between, case).is_none()))
                .filter_map(|case| Some((case, get_abi(old_index, case)?, get_abi(new_index, case)?)))
                .filter(|(_, before, after)| {
                    [before, after].iter().all(|abi| !matches!(abi, ObservedAbi::NotApplicable))
                })
                .collect_vec();
            let choices = old.choice.as_ref().zip(new.choice.as_ref()).filter(|_| !common.is_empty());
            let test = choices
                .map(|choices| CrossVersionTest::new(self.config, target, choices.into(), self.opt))
                .transpose()?;
            let calls = cases.iter().map(|case| &case.call).collect_vec();
            let failures = test.as_ref().map(|test| test.check_interoperability(&calls)).transpose()?;
            let range = ReleaseRange::new(&old.baseline.compiler, &new.baseline.compiler);

            for changes in &mut all_changes {
                let (convention, mut differing, mut passing) = (changes.convention, Vec::new(), Vec::new());
                for &(index, before, after) in
                    common.iter().filter(|(index, ..)| calls[*index].convention == convention)
                {
                    let case = cases[index];
                    changes.supported |=
                        [before, after].iter().any(|abi| !matches!(abi, ObservedAbi::MissingCapability(_)));
                    let failure = failures.as_ref().map(|failures| failures[index].as_deref());
                    let interoperates = failure.map(|failure| failure.is_none());
                    let comparison = compare_call([&old.baseline, &new.baseline], [before, after], interoperates);
                    is_compared[index] |= comparison.uncompared_reason != Some(UncomparedReason::TooLarge);
                    uncompared_reasons[index] = uncompared_reasons[index].or(comparison.uncompared_reason);
                    if let Some(change) = comparison.change {
                        changes.add_change(&range, change, case);
                    }
                    passing.extend(comparison.passes.then_some(case));
                    if comparison.is_break {
                        differing
                            .push((case, AbiDifference::new(&case.call, target, comparison.facts, failure.flatten())));
                    }
                }
                let contract = diff_release_contracts([old, new], target, convention)?.filter(|_| !passing.is_empty());
                if differing.is_empty() && contract.is_none() {
                    continue;
                }
                let (differing, causes): (Vec<_>, Vec<_>) = differing.into_iter().unzip();
                let affected = if contract.is_some() { passing } else { differing };
                let causes = match &test {
                    Some(test) => test.shrink_differences(deduplicate(causes))?,
                    None => deduplicate(causes),
                };
                changes.breaks.push(Break {
                    range: range.clone(),
                    confirmed: test.is_some(),
                    cases: affected.iter().map(|case| case.name.clone()).collect(),
                    causes: contract.into_iter().chain(causes).collect(),
                });
            }
        }
        for changes in &mut all_changes {
            let indices = cases.iter().positions(|case| case.call.convention == changes.convention).collect_vec();
            changes.compared = indices.iter().filter(|&&index| is_compared[index]).count();
            for index in indices {
                let Some(reason) = uncompared_reasons[index] else { continue };
                changes.not_in_baseline += usize::from(reason != UncomparedReason::ProbeFailed);
                changes.uncompared.push(UncomparedCall { case: cases[index].name.clone(), reason });
            }
        }
        Ok(all_changes)
    }
}

/// A difference in the contract affects every call, so its signature is `()`.
fn diff_release_contracts(
    releases: [&Release; 2],
    target: &TargetSpec,
    convention: Convention,
) -> Result<Option<AbiDifference>> {
    let [old, new] = releases.map(|release| release.baseline.contracts.get(target.name)?.get(&convention));
    let changes = old.zip(new).map(|(old, new)| diff_contracts(old, new)).unwrap_or_default();
    let call = parse_call(convention, "()", &[])?;
    Ok((!changes.is_empty()).then(|| AbiDifference::from_changes(&call, target, changes)))
}
