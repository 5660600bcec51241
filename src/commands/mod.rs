//! One module for each subcommand.

pub mod audit;
pub mod doctor;
pub mod explain;
pub mod fuzz;
pub mod history;
pub mod progress;
pub mod repro;
mod rerun;
pub mod run;
