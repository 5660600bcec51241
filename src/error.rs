//! Why a command could not finish. A failed check is a result, not an error.

use std::collections::BTreeSet;
use std::path::Path;

#[derive(Debug, Clone, thiserror::Error)]
pub enum Error {
    /// Bad usage or input.
    #[error("{0}")]
    Input(String),
    /// A required tool is missing or broken, a resource is exhausted, or coverage was lost.
    #[error("{0}")]
    Tool(String),
    #[error("interrupted")]
    Interrupted,
}

pub type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    pub fn cannot_read(path: &Path, cause: impl std::fmt::Display) -> Self {
        Self::Input(format!("cannot read {}: {cause}", path.display()))
    }

    /// Fails if anything that should have been checked was not.
    pub fn require_coverage(losses: &BTreeSet<String>) -> Result<()> {
        match losses.first() {
            None => Ok(()),
            Some(first) if losses.len() == 1 => Err(Self::Tool(format!("lost coverage: {first}"))),
            Some(first) => Err(Self::Tool(format!("lost coverage: {first}; and {} more", losses.len() - 1))),
        }
    }

    pub fn cannot_write(path: &Path, cause: impl std::fmt::Display) -> Self {
        Self::Tool(format!("cannot write {}: {cause}", path.display()))
    }
}
