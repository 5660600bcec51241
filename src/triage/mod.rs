//! Triage: determines the cause of a failure, and groups duplicate failures.

mod bug_entry;
mod evidence;
mod flags;
pub mod grouping;
mod isolate;

pub use bug_entry::suggest_bug_entry;
pub use evidence::{Attribution, FailingCall, Triage};
pub use flags::{describe_flag_dependence, find_flag_dependent};
pub use isolate::{Reproduction, isolate_failure};
