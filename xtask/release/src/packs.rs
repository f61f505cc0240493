//! The proof that every target's kernels ship.

use crate::{Error, Result};
use manifests::gpu::Target;
use simt::pack::{self, Pack};
use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

/// How many missing kernels an error names.
const NAMES_SHOWN: usize = 8;

/// Packs that passed [`check`].
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Complete {
    /// The packs' files.
    pub files: Vec<PathBuf>,
    /// How many kernels each target has.
    pub kernels: usize,
}

/// Checks that `folder` has undamaged packs for each of `targets`, and that every kernel of one
/// target is there for all the others.
pub fn check(folder: &Path, targets: &[&Target]) -> Result<Complete> {
    let candidates = crate::entries(folder).unwrap_or_default();
    let (mut files, mut held) = (Vec::new(), Vec::new());
    for Target { name, .. } in targets {
        let suffix = pack::file_name("", name);
        let mut kernels = BTreeSet::new();
        for path in candidates.iter().filter(|path| path.to_string_lossy().ends_with(&suffix)) {
            kernels.extend(kernels_of(path, name)?);
            files.push(path.clone());
        }
        if kernels.is_empty() {
            let fault =
                format!("no kernels for {name}; `cargo xtask kernels --arch {name}` builds them");
            return Err(Error::at(folder)(fault));
        }
        held.push((name, kernels));
    }

    let every = BTreeSet::from_iter(held.iter().flat_map(|(_, kernels)| kernels).cloned());
    let incomplete = held.iter().filter(|(_, kernels)| kernels.len() < every.len());
    let gaps = Vec::from_iter(incomplete.map(|(target, kernels)| {
        let names = Vec::from_iter(every.difference(kernels).take(NAMES_SHOWN).cloned());
        let missing = every.len() - kernels.len();
        format!("{target} lacks {missing} of {} kernels ({})", every.len(), names.join(", "))
    }));
    if !gaps.is_empty() {
        return Err(Error::at(folder)(gaps.join("; ")));
    }
    Ok(Complete { files, kernels: every.len() })
}

/// Each kernel as `program/name`.
fn kernels_of(path: &Path, target: &str) -> Result<Vec<String>> {
    let pack = Pack::parse(fs::read(path).map_err(Error::at(path))?).map_err(Error::at(path))?;
    pack.verify().map_err(Error::at(path))?;
    if pack.target() != target {
        return Err(Error::at(path)(format!("this pack is for {}", pack.target())));
    }
    Ok(pack.kernels().iter().map(|kernel| format!("{}/{}", pack.program(), kernel.name)).collect())
}
