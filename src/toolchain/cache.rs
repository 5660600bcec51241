//! The cache of build products, each stored under a hash of all its inputs.
//!
//! The cache only saves time: an entry that cannot be read, written or trusted is a miss.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use etcetera::BaseStrategy;

use crate::error::Result;

/// The size limit of each of the 16 directories. They are pruned separately, so that no write lists the whole cache.
const DIRECTORY_BYTES: u64 = 32 << 20;

pub struct Cache(Option<PathBuf>);

/// `None` if some input of the product cannot be identified, in which case it is not cached.
pub type Key = Option<blake3::Hash>;

pub fn key<'a>(inputs: &[Key], parts: impl IntoIterator<Item = &'a [u8]>) -> Key {
    let mut hasher = blake3::Hasher::new();
    hasher.update(env!("CARGO_PKG_VERSION").as_bytes());
    for input in inputs {
        hasher.update(input.as_ref()?.as_bytes());
    }
    for part in parts {
        hasher.update(&part.len().to_le_bytes()).update(part);
    }
    Some(hasher.finalize())
}

impl Cache {
    pub fn new(enabled: bool) -> Self {
        let base = etcetera::choose_base_strategy().ok().filter(|_| enabled);
        Self(base.map(|base| base.cache_dir().join("abi-check")))
    }

    pub fn get_or(&self, key: Key, make: impl FnOnce() -> Result<Vec<u8>>) -> Result<Vec<u8>> {
        if let Some(bytes) = self.get(key) {
            return Ok(bytes);
        }
        make().inspect(|bytes| self.put(key, bytes))
    }

    fn path(&self, key: Key) -> Option<PathBuf> {
        let name = key?.to_hex();
        Some(self.0.as_ref()?.join(&name[..1]).join(&name[1..]))
    }

    pub fn get(&self, key: Key) -> Option<Vec<u8>> {
        let path = self.path(key)?;
        let mut bytes = fs::read(&path).ok()?;
        let checksum = bytes.split_off(bytes.len().checked_sub(blake3::OUT_LEN)?);
        _ = fs::File::open(&path).and_then(|file| file.set_modified(SystemTime::now()));
        (blake3::keyed_hash(key?.as_bytes(), &bytes) == *checksum.as_slice()).then_some(bytes)
    }

    pub fn put(&self, key: Key, bytes: &[u8]) {
        if let (Some(key), Some(path)) = (key, self.path(key)) {
            _ = store(&path, bytes, blake3::keyed_hash(key.as_bytes(), bytes));
        }
    }
}

fn store(path: &Path, bytes: &[u8], checksum: blake3::Hash) -> std::io::Result<()> {
    let directory = path.parent().unwrap_or(path);
    fs::create_dir_all(directory)?;
    let mut file = tempfile::NamedTempFile::new_in(directory)?;
    file.write_all(bytes)?;
    file.write_all(checksum.as_bytes())?;
    file.persist(path)?;
    prune(directory, DIRECTORY_BYTES)
}

/// Keeps the most recently used files that fit.
fn prune(directory: &Path, budget: u64) -> std::io::Result<()> {
    let describe = |entry: fs::DirEntry| {
        let metadata = entry.metadata().ok()?;
        Some((metadata.modified().ok()?, metadata.len().next_multiple_of(16 << 10), entry.path()))
    };
    let mut files: Vec<_> = fs::read_dir(directory)?.flatten().filter_map(describe).collect();
    files.sort();
    let mut total = 0;
    for (_, size, path) in files.into_iter().rev() {
        total += size;
        if total > budget {
            _ = fs::remove_file(path);
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pruning_drops_the_least_recently_used() {
        let directory = tempfile::tempdir().unwrap();
        for age in 0..4 {
            let mut file = fs::File::create(directory.path().join(age.to_string())).unwrap();
            file.write_all(b"x").unwrap();
            file.set_modified(SystemTime::now() - std::time::Duration::from_secs(60 * age)).unwrap();
        }
        prune(directory.path(), 32 << 10).unwrap();
        assert_eq!([0, 1, 2, 3].map(|age| directory.path().join(age.to_string()).exists()), [true, true, false, false]);
    }
}
