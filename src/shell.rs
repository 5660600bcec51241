//! Words of a POSIX shell.

use std::path::Path;

/// Quotes one word.
pub fn shell_quote(word: &str) -> String {
    if !word.is_empty() && word.chars().all(|c| c.is_ascii_alphanumeric() || "-_=+/.,:@".contains(c)) {
        return word.into();
    }
    format!("'{}'", word.replace('\'', r"'\''"))
}

/// Splits a command that a user gave. An existing path is one word, even if it contains spaces.
pub fn command_words(command: &str) -> Vec<String> {
    if Path::new(command).exists() { vec![command.into()] } else { shlex::split(command).unwrap_or_default() }
}
