//! Finished work, kept under a hash of everything that went into it.
//!
//! An entry appears by a rename, so builds may run at once or be killed at any point.

use crate::error::{At, Error};
use simt::pack::Pack;
use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::Write;
use std::path::{self, Path, PathBuf};
use std::sync::LazyLock;
use std::time::SystemTime;
use tempfile::{NamedTempFile, TempDir};

/// Enough for every target several times over. The least recently used go first.
const KEPT_PACKS: usize = 256;
/// Libraries are larger, and each target has only a few.
const KEPT_LIBRARIES: usize = 64;

#[derive(Debug)]
pub(crate) struct Cache {
    root: PathBuf,
}

impl Cache {
    pub(crate) fn open(root: &Path) -> Result<Self, Error> {
        let root = path::absolute(root).at(root)?;
        fs::create_dir_all(root.join("packs")).at(&root)?;
        Ok(Self { root })
    }

    pub(crate) fn scratch(&self) -> Result<TempDir, Error> {
        TempDir::with_prefix_in("scratch-", &self.root).at(&self.root)
    }

    /// The folder for `inputs`, which `fill` makes if no one has. Others wait meanwhile.
    pub(crate) fn folder(
        &self,
        name: &str,
        inputs: impl Hash,
        fill: impl FnOnce(&Path) -> Result<(), Error>,
    ) -> Result<PathBuf, Error> {
        let folder = self.root.join(format!("{name}-{:016x}", hash(inputs)));
        let lock = File::create(folder.with_extension("lock")).at(&folder)?;
        lock.lock().at(&folder)?;
        if !folder.is_dir() {
            let scratch = self.scratch()?;
            fill(scratch.path())?;
            fs::rename(&scratch, &folder).at(&folder)?;
        }
        Ok(folder)
    }

    /// The pack for `inputs`, which `build` makes if no sound one is kept.
    pub(crate) fn pack(
        &self,
        inputs: impl Hash,
        build: impl FnOnce() -> Result<Vec<u8>, Error>,
    ) -> Result<Pack<'static>, Error> {
        let is_sound = |bytes: &[u8]| Pack::parse(bytes).is_ok_and(|pack| pack.verify().is_ok());
        Ok(Pack::parse(self.kept("pack", inputs, is_sound, build)?)?)
    }

    /// Any other file of this `kind`, likewise. A hash at its end shows that it is whole.
    pub(crate) fn file(
        &self,
        kind: &str,
        inputs: impl Hash,
        build: impl FnOnce() -> Result<Vec<u8>, Error>,
    ) -> Result<Vec<u8>, Error> {
        let digest = |bytes: &[u8]| hash(bytes).to_le_bytes();
        let is_sound =
            |bytes: &[u8]| bytes.split_last_chunk().is_some_and(|(body, end)| digest(body) == *end);
        let sealed = || build().map(|bytes| [&bytes[..], &digest(&bytes)].concat());
        let mut bytes = self.kept(kind, inputs, is_sound, sealed)?;
        bytes.truncate(bytes.len() - size_of::<u64>());
        Ok(bytes)
    }

    fn kept(
        &self,
        kind: &str,
        inputs: impl Hash,
        is_sound: impl Fn(&[u8]) -> bool,
        build: impl FnOnce() -> Result<Vec<u8>, Error>,
    ) -> Result<Vec<u8>, Error> {
        let path = self.root.join(format!("packs/{:016x}.{kind}", hash((*COMPILER, inputs))));
        if let Some(bytes) = fs::read(&path).ok().filter(|bytes| is_sound(bytes)) {
            // Failing to mark it as used costs a rebuild at worst.
            let _ = File::open(&path).and_then(|file| file.set_modified(SystemTime::now()));
            return Ok(bytes);
        }
        let bytes = build()?;
        let mut file = NamedTempFile::new_in(&self.root).at(&self.root)?;
        file.write_all(&bytes).at(&path)?;
        file.persist(&path).at(&path)?;
        self.evict(kind)?;
        Ok(bytes)
    }

    fn evict(&self, kind: &str) -> Result<(), Error> {
        let entries = fs::read_dir(self.root.join("packs")).at(&self.root)?.flatten();
        let mut packs: Vec<_> = entries
            .filter(|entry| entry.path().extension().is_some_and(|end| end == kind))
            .filter_map(|entry| Some((entry.metadata().ok()?.modified().ok()?, entry.path())))
            .collect();
        packs.sort();
        for (_, path) in
            packs.iter().rev().skip(if kind == "rlib" { KEPT_LIBRARIES } else { KEPT_PACKS })
        {
            // Another build may have been quicker.
            let _ = fs::remove_file(path);
        }
        Ok(())
    }
}

/// Stands for this crate and `simt`, which shape every pack.
static COMPILER: LazyLock<u64> = LazyLock::new(|| {
    static OWN: simt::Sources = simt::sources!();
    hash([&OWN, &simt::SOURCES].map(crate::KernelCrate::from))
});

fn hash(inputs: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    inputs.hash(&mut hasher);
    hasher.finish()
}
