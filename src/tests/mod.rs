//! Unit tests that span several modules.

mod known_bugs_page;
mod properties;
