//! Optimisation levels.

use std::fmt;

use serde::{Deserialize, Serialize};

/// An optimisation level, serialised without the `-O` prefix.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, clap::ValueEnum)]
pub enum OptLevel {
    #[serde(rename = "0")]
    #[value(name = "0")]
    O0,
    #[serde(rename = "1")]
    #[value(name = "1")]
    O1,
    #[serde(rename = "2")]
    #[value(name = "2")]
    O2,
    #[serde(rename = "3")]
    #[value(name = "3")]
    O3,
    #[serde(rename = "s")]
    #[value(name = "s")]
    Os,
    #[serde(rename = "z")]
    #[value(name = "z")]
    Oz,
}

impl fmt::Display for OptLevel {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(f)
    }
}
