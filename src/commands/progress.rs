//! Progress reporting for long-running commands.

/// Receives a command's progress. The command chooses the unit of work.
pub trait Progress: Sync {
    fn set_total(&self, unit_count: u64);
    fn set_completed(&self, unit_count: u64);
    fn add_completed(&self, unit_count: u64);
    fn set_status(&self, status: String);
}
