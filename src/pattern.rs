//! Names and globs, as users give them for cases and targets.

use globset::{GlobBuilder, GlobMatcher};

/// A name, or a glob over names.
#[derive(Debug, Clone)]
pub struct Pattern {
    text: String,
    glob: Option<GlobMatcher>,
}

impl Pattern {
    /// Text that is no valid glob still matches itself, as any name does.
    pub fn new(text: &str) -> Self {
        let glob = text
            .contains(['*', '?', '[', '{'])
            .then(|| GlobBuilder::new(text).backslash_escape(false).build().ok())
            .flatten();
        Self { text: text.into(), glob: glob.map(|glob| glob.compile_matcher()) }
    }

    pub fn matches(&self, name: &str) -> bool {
        self.text == name || self.glob.as_ref().is_some_and(|glob| glob.is_match(name))
    }

    pub fn is_glob(&self) -> bool {
        self.glob.is_some()
    }

    pub fn text(&self) -> &str {
        &self.text
    }
}
