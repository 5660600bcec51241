//! Results go to stdout; progress and diagnostics to stderr.

use std::io::{BufWriter, ErrorKind, Write};
use std::path::PathBuf;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use serde::Serialize;

use crate::commands::progress::Progress;
use crate::error::{Error, Result};

/// Ignores `EPIPE`, which occurs when a reader such as `head` closes the pipe early.
fn ignore_broken_pipe(written: std::io::Result<()>) -> Result<()> {
    match written {
        Err(cause) if cause.kind() != ErrorKind::BrokenPipe => {
            Err(Error::Tool(format!("cannot write to stdout: {cause}")))
        }
        _ => Ok(()),
    }
}

pub fn print(text: &str) -> Result<()> {
    let mut stdout = anstream::stdout().lock();
    ignore_broken_pipe(stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()))
}

pub fn print_json(document: &impl Serialize) -> Result<()> {
    let mut stdout = BufWriter::with_capacity(1 << 16, std::io::stdout().lock());
    let written = serde_json::to_writer_pretty(&mut stdout, document).map_err(std::io::Error::from);
    ignore_broken_pipe(written.and_then(|()| writeln!(stdout)).and_then(|()| stdout.flush()))
}

/// Returns an error if one of `outputs` is also one of `inputs`, or occurs twice.
pub fn ensure_distinct_paths<'a>(
    outputs: impl IntoIterator<Item = &'a PathBuf>,
    inputs: impl IntoIterator<Item = &'a PathBuf>,
) -> Result<()> {
    let resolve = |path: &PathBuf| path.canonicalize().or_else(|_| std::path::absolute(path)).ok();
    let mut used_paths: Vec<_> = inputs.into_iter().filter_map(resolve).collect();
    for path in outputs.into_iter().filter(|path| path.is_file() || !path.exists()) {
        let Some(resolved) = resolve(path) else { continue };
        if used_paths.contains(&resolved) {
            return Err(Error::Input(format!(
                "{} is also an input or another output; nothing was written",
                path.display()
            )));
        }
        used_paths.push(resolved);
    }
    Ok(())
}

pub fn note(line: impl std::fmt::Display) {
    _ = writeln!(std::io::stderr(), "{line}");
}

/// Creates a progress bar, which is hidden unless stderr is a terminal.
pub fn progress() -> ProgressBar {
    let style = ProgressStyle::with_template("{elapsed:>4} [{bar:40}] {percent:>3}% {msg}")
        .unwrap_or_else(|_| ProgressStyle::default_bar());
    let bar = ProgressBar::no_length().with_style(style.progress_chars("=> ")).with_finish(ProgressFinish::AndClear);
    if !bar.is_hidden() {
        bar.enable_steady_tick(Duration::from_millis(250));
    }
    bar
}

impl Progress for ProgressBar {
    fn set_total(&self, unit_count: u64) {
        self.set_length(unit_count);
    }

    fn set_completed(&self, unit_count: u64) {
        self.set_position(unit_count);
    }

    fn add_completed(&self, unit_count: u64) {
        self.inc(unit_count);
    }

    fn set_status(&self, status: String) {
        self.set_message(status);
    }
}
