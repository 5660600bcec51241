//! The report files of `run` and `report`. An earlier report is removed before any work starts, so that a command
//! that fails or is killed leaves no passing report at its output path.

use std::fs::{self, File, Permissions};
use std::io::Read;
use std::path::{Path, PathBuf};

use crate::error::{Error, Result};
use crate::report::{is_descriptor, write_file};

/// The first `HEAD_BYTES` of a report contain all markers of one entry of `REPORT_MARKERS`.
const HEAD_BYTES: u64 = 512;
const REPORT_MARKERS: [&[&str]; 4] = [
    &["{\n  \"schema\": ", "\n  \"run\": "],
    &["<testsuites name=\"abi-check\""],
    &["<title>abi-check report</title>"],
    &["## abi-check "],
];

pub struct ReportFile {
    path: PathBuf,
    /// The permissions of the removed report.
    permissions: Option<Permissions>,
}

impl ReportFile {
    /// Any other file at `path` stays until the new report replaces it: it may be an input.
    pub fn remove_earlier_report(path: &Path) -> Result<Self> {
        if is_descriptor(path) || !path.is_file() || !is_report(path) {
            return Ok(Self { path: path.into(), permissions: None });
        }
        let remove = || {
            let resolved = path.canonicalize()?;
            let permissions = Some(resolved.metadata()?.permissions());
            fs::remove_file(&resolved).map(|()| Self { path: resolved, permissions })
        };
        remove().map_err(|cause: std::io::Error| Error::cannot_write(path, cause))
    }

    pub fn write(&self, contents: &str) -> Result<()> {
        write_file(&self.path, contents)?;
        let restore = |permissions: &Permissions| fs::set_permissions(&self.path, permissions.clone());
        self.permissions.iter().try_for_each(restore).map_err(|cause| Error::cannot_write(&self.path, cause))
    }
}

fn is_report(path: &Path) -> bool {
    let mut head = Vec::new();
    _ = File::open(path).and_then(|file| file.take(HEAD_BYTES).read_to_end(&mut head));
    let head = String::from_utf8_lossy(&head);
    REPORT_MARKERS.iter().any(|markers| markers.iter().all(|marker| head.contains(marker)))
}
