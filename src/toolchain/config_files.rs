//! Clang's configuration files. They are part of the compiler under test, and so of its cache key.

use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::cache::{self, Key};

/// Flags that read a further file, whose changes the key would miss.
const FILE_READING_FLAGS: [&str; 6] = ["@", "--config", "-include", "-imacros", "-fplugin", "-fpass-plugin"];

/// Covers every `.cfg` file in the directories that clang searches. `driver_output` is that of `clang -###`, which
/// names the system and user directories if the build has any.
pub fn fingerprint_config_files(clang: &Path, driver_output: &str) -> Key {
    let beside_driver = [clang.to_path_buf(), clang.canonicalize().ok()?].map(|path| path.parent().map(PathBuf::from));
    let built_in = driver_output.lines().filter_map(|line| line.split_once("configuration file directory: "));
    let directories = beside_driver.into_iter().flatten().chain(built_in.map(|(_, directory)| directory.into()));
    let entries = directories.unique().filter_map(|directory| directory.read_dir().ok()).flatten().flatten();
    let files = entries.map(|entry| entry.path()).filter(|path| path.extension().is_some_and(|suffix| suffix == "cfg"));
    let mut contents = String::new();
    for file in files.sorted() {
        let text = std::fs::read_to_string(&file).ok()?;
        if text.split_whitespace().any(|word| FILE_READING_FLAGS.iter().any(|flag| word.starts_with(flag))) {
            return None;
        }
        contents += &format!("{}\0{text}\0", file.display());
    }
    cache::key(&[], [contents.as_bytes()])
}
