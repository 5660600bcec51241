//! Writes report files, and reads JSON documents.

use std::io::Write;
use std::path::Path;

use crate::diagnostics::read_text;
use crate::error::{Error, Result};
use crate::schema::SCHEMA;

const MAX_JSON_BYTES: u64 = 1 << 30;
/// Paths that alias open file descriptors, which other processes may also write to.
const DESCRIPTORS: [&str; 4] = ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc"];

pub fn is_descriptor(path: &Path) -> bool {
    DESCRIPTORS.iter().any(|name| path.starts_with(name))
}

/// Replaces `path` atomically, or appends to it if it is not a regular file.
pub fn write_file(path: &Path, contents: &str) -> Result<()> {
    let write = || {
        let existing = path.metadata().ok();
        // A device, pipe or descriptor cannot be replaced.
        if existing.as_ref().is_some_and(|existing| !existing.is_file()) || is_descriptor(path) {
            return std::fs::File::options().append(true).open(path)?.write_all(contents.as_bytes());
        }
        let path = path.canonicalize().unwrap_or_else(|_| path.into());
        let directory = path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."));
        std::fs::create_dir_all(directory)?;
        let default_permissions = std::os::unix::fs::PermissionsExt::from_mode(0o666);
        let mut file = tempfile::Builder::new().permissions(default_permissions).tempfile_in(directory)?;
        existing.map_or(Ok(()), |existing| file.as_file().set_permissions(existing.permissions()))?;
        file.write_all(contents.as_bytes())?;
        file.persist(&path).map(drop).map_err(|error| error.error)
    };
    write().map_err(|cause| Error::cannot_write(path, cause))
}

/// Reads a document that `command` wrote.
pub fn read_json<T: serde::de::DeserializeOwned>(path: &Path, command: &str) -> Result<T> {
    read_json_up_to(path, command, SCHEMA)
}

/// Reads a document that `command` wrote, with a schema from 1 to `max_schema`.
pub fn read_json_up_to<T: serde::de::DeserializeOwned>(path: &Path, command: &str, max_schema: u32) -> Result<T> {
    #[derive(serde::Deserialize)]
    struct Versioned {
        schema: u32,
    }
    let text = read_text(path, MAX_JSON_BYTES)?;
    let text = text.trim_start_matches('\u{feff}');
    let make_format_error = |cause| Error::cannot_read(path, format!("it is not the JSON of {command}: {cause}"));
    match serde_json::from_str::<Versioned>(text).map_err(make_format_error)?.schema {
        schema if (1..=max_schema).contains(&schema) => serde_json::from_str(text).map_err(make_format_error),
        other => Err(Error::cannot_read(path, format!("its schema is {other}, and this abi-check reads {max_schema}"))),
    }
}

pub fn json(document: &impl serde::Serialize) -> String {
    serde_json::to_string_pretty(document).expect("our documents have only string keys") + "\n"
}
