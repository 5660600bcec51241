//! Text that a user wrote, and errors that point into it.

use std::io::Read;
use std::ops::Range;
use std::path::Path;

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use serde::de::DeserializeOwned;

use crate::error::{Error, Result};

pub const MAX_FILE_BYTES: u64 = 32 << 20;

/// An error message with a source span.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[error("{message}")]
pub struct Diagnostic {
    /// The byte range in the source text.
    pub span: Range<usize>,
    /// The description of the error.
    pub message: String,
    /// A suggested correction.
    pub help: Option<String>,
}

impl Diagnostic {
    pub fn new(span: Range<usize>, message: impl Into<String>) -> Self {
        Self { span, message: message.into(), help: None }
    }

    pub fn help(mut self, help: impl Into<Option<String>>) -> Self {
        self.help = help.into();
        self
    }
}

pub fn read_text(path: &Path, limit: u64) -> Result<String> {
    let too_large = || Error::cannot_read(path, format!("the limit for a file is {} MiB", limit >> 20));
    if path.metadata().is_ok_and(|file| file.len() > limit) {
        return Err(too_large());
    }
    // A pipe does not tell its length.
    let mut text = String::new();
    std::fs::File::open(path)
        .and_then(|file| file.take(limit + 1).read_to_string(&mut text))
        .map_err(|cause| Error::cannot_read(path, cause))?;
    if text.len() as u64 > limit { Err(too_large()) } else { Ok(text) }
}

pub struct SourceFile {
    pub name: String,
    pub text: String,
}

impl SourceFile {
    pub fn new(name: impl Into<String>, text: impl Into<String>) -> Self {
        Self { name: name.into(), text: text.into() }
    }

    pub fn read(path: &Path) -> Result<Self> {
        Ok(Self::new(path.display().to_string(), read_text(path, MAX_FILE_BYTES)?))
    }

    pub fn toml<T: DeserializeOwned>(&self) -> Result<T> {
        toml::from_str(&self.text).map_err(|error| {
            // Serde quotes the unknown word first and then each word that it knows.
            let mut quoted = error.message().split('`').skip(1).step_by(2);
            let help = match quoted.next() {
                Some(word) if error.message().starts_with("unknown") => did_you_mean(word, quoted),
                _ => None,
            };
            self.error(Diagnostic::new(error.span().unwrap_or(0..0), error.message()).help(help))
        })
    }

    /// Reports a diagnostic found in the value of the TOML string offset `string`.
    pub fn error_in_string(&self, string: &toml::Spanned<String>, diagnostic: Diagnostic) -> Error {
        let outer = string.span();
        // Escapes make the value differ from its spelling: then underline all of it.
        let span = match self.text[outer.clone()].find(string.get_ref().as_str()) {
            Some(offset) => outer.start + offset + diagnostic.span.start..outer.start + offset + diagnostic.span.end,
            None => outer,
        };
        self.error(Diagnostic { span, ..diagnostic })
    }

    pub fn error(&self, diagnostic: Diagnostic) -> Error {
        let end = diagnostic.span.end.min(diagnostic.span.start + 200).min(self.text.len());
        let end = (end..).find(|&offset| self.text.is_char_boundary(offset)).unwrap_or(end);
        let underline = AnnotationKind::Primary.span(diagnostic.span.start.min(end)..end);
        let mut report = Level::ERROR
            .no_name()
            .primary_title(&diagnostic.message)
            .element(Snippet::source(&self.text).path(&self.name).annotation(underline));
        if let Some(help) = &diagnostic.help {
            report = report.element(Level::HELP.message(help));
        }
        Error::Input(Renderer::plain().render(&[report]))
    }
}

pub fn did_you_mean<'a>(word: &str, known: impl IntoIterator<Item = &'a str>) -> Option<String> {
    let word = word.to_lowercase();
    let scored = known.into_iter().map(|name| (strsim::damerau_levenshtein(&word, &name.to_lowercase()), name));
    let (distance, name) = scored.min_by_key(|&(distance, _)| distance)?;
    (distance <= 1 + word.len() / 4).then(|| format!("did you mean `{name}`?"))
}
