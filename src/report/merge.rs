//! Merges the JSON of several runs, and of each run's shards, into one report.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use itertools::Itertools;

use crate::error::{Error, Result};
use crate::schema::{Report, Shard, Summary};

fn read_report(path: &Path) -> Result<Report> {
    let report: Report = super::read_json(path, "`abi-check run`")?;
    if report.results.iter().collect::<Summary>() != report.summary {
        return Err(Error::cannot_read(path, "its summary does not match its results"));
    }
    Ok(report)
}

/// Verifies that `parts` contains every shard of one run exactly once.
fn validate_shards(parts: &[(&PathBuf, Report)]) -> Result<()> {
    let shard = |report: &Report| report.shard.unwrap_or(Shard { index: 1, count: 1 });
    let (first_path, count) = (parts[0].0.display(), shard(&parts[0].1).count);
    let mut seen = BTreeMap::new();
    for (path, report) in parts {
        let Shard { index, count: own_count } = shard(report);
        if own_count != count {
            return Err(Error::Input(format!(
                "{first_path} and {} split one run into {count} and {own_count} shards",
                path.display()
            )));
        }
        if let Some(previous_path) = seen.insert(index, path.display()) {
            return Err(Error::Input(format!(
                "shard {index}/{count} is duplicated: {previous_path} and {}",
                path.display()
            )));
        }
    }
    match (1..=count).find(|index| !seen.contains_key(index)) {
        Some(index) => Err(Error::Input(format!(
            "shard {index}/{count} is missing from the run of {first_path}; shards of one run have the same cases, targets, levels, profiles, compilers, specs and known bugs"
        ))),
        None => Ok(()),
    }
}

pub fn merge(paths: &[PathBuf]) -> Result<Report> {
    let mut runs: BTreeMap<String, Vec<_>> = BTreeMap::new();
    for path in paths {
        let report = read_report(path)?;
        runs.entry(report.run.clone()).or_default().push((path, report));
    }
    runs.values().try_for_each(|parts| validate_shards(parts))?;
    let run = runs.keys().join("+");
    // Each run is finalised separately, so that another run's results cannot mask its lost coverage.
    let whole_runs = runs.into_values().filter_map(|shards| concatenate(shards.into_iter().map(|(_, report)| report)));
    let merged = concatenate(whole_runs).ok_or_else(|| Error::Input("no results to merge".into()))?;
    Ok(Report { run, ..merged })
}

fn concatenate(mut reports: impl Iterator<Item = Report>) -> Option<Report> {
    let mut merged = Report { shard: None, ..reports.next()? };
    reports.for_each(|report| merged.append(report));
    Some(merged.finalize())
}
