//! Interprets the output of a compiler or linker that failed.

use std::os::unix::process::ExitStatusExt;

use serde::{Deserialize, Serialize};
use signal_hook::consts::{SIGKILL, SIGTERM};

use super::executable::{Executable, excerpt};
use super::process::{ProcessOutput, Termination};
use crate::error::{Error, Result};

/// What tools print when the machine, not the source, is the cause, and how to say that.
const RESOURCE_ERRORS: [(&str, &[&str]); 3] = [
    ("cannot write its output", &["No space left on device", "File too large", "Disk quota"]),
    ("ran out of memory", &["out of memory", "bad_alloc", "Cannot allocate memory", "memory exhausted"]),
    // A driver reports this of its child, and a shell of a wrapper's.
    ("was killed, as by the out-of-memory killer", &["Killed"]),
];

/// A compiler's or linker's error or crash.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct BuildFailure {
    /// One line, with nothing in it that depends on the batch.
    pub summary: String,
    pub output: String,
    /// Whether trying again would end the same way.
    pub is_deterministic: bool,
}

impl BuildFailure {
    /// Returns `Error::Tool` if `program` lacked a resource.
    pub fn new(program: &Executable, finished: &ProcessOutput) -> Result<Self> {
        let output = finished.text();
        for (description, markers) in RESOURCE_ERRORS {
            if let Some(line) = output.lines().find(|line| markers.iter().any(|marker| line.contains(marker))) {
                return Err(Error::Tool(format!("{} {description}{}", program.name, excerpt(line))));
            }
        }
        if matches!(finished.end, Termination::Exited(status) if matches!(status.signal(), Some(SIGKILL | SIGTERM))) {
            return Err(Error::Tool(format!("{} {}, as by the out-of-memory killer", program.name, finished.end)));
        }
        let pass = output.rsplit_once("Running pass '").and_then(|(_, rest)| rest.split('\'').next());
        let assertion = output.lines().find_map(|line| line.split_once("Assertion ")?.1.strip_suffix(" failed."));
        let error = output.lines().find_map(|line| line.split_once("error: ")).map(|(_, message)| message);
        let summary = match (assertion, error.filter(|message| !message.contains("command failed")), pass) {
            _ if !matches!(finished.end, Termination::Exited(_)) => finished.end.to_string(),
            (Some(assertion), ..) => format!("failed an assertion{}", excerpt(assertion)),
            (_, Some(message), _) => format!("failed{}", excerpt(message.split(": 0x").next().unwrap_or(message))),
            (_, None, Some(pass)) => format!("crashed in the pass '{pass}'"),
            (_, None, None) if output.contains("Stack dump") => "crashed".into(),
            (_, None, None) => format!("{}{}", finished.end, excerpt(&output)),
        };
        let is_deterministic = matches!(finished.end, Termination::Exited(_)) && (error.is_some() || pass.is_some());
        Ok(Self { summary, output, is_deterministic })
    }

    /// The first symbol that lld could not resolve.
    pub fn find_undefined_symbol(&self) -> Option<&str> {
        self.output.lines().find_map(|line| Some(line.split_once("undefined symbol: ")?.1))
    }

    pub fn into_error(self, program: &Executable, doing: &str) -> Error {
        Error::Tool(format!("{} {doing}: it {}", program.name, self.summary))
    }
}
