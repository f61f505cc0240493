//! Where a package's targets begin, by Cargo's conventions and its manifest.

use crate::error::{At, Error};
use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

/// Each kind of target's key in the manifest, and the folder in which Cargo finds more.
const KINDS: [(&str, &str); 4] =
    [("bin", "src/bin"), ("example", "examples"), ("test", "tests"), ("bench", "benches")];

pub(super) struct Roots {
    pub(super) library: Option<(String, PathBuf)>,
    pub(super) others: BTreeSet<PathBuf>,
    pub(super) watched: BTreeSet<PathBuf>,
}

impl Roots {
    pub(super) fn find(folder: &Path) -> Result<Self, Error> {
        let path = folder.join("Cargo.toml");
        let manifest: toml::Table = fs::read_to_string(&path).at(&path)?.parse()?;
        let text = |table: &str, key: &str| manifest.get(table)?.get(key)?.as_str();

        let name = text("lib", "name").or(text("package", "name")).unwrap_or_default();
        let library = folder.join(text("lib", "path").unwrap_or("src/lib.rs"));
        let library = library.is_file().then(|| (name.replace('-', "_"), library));

        let mut others = BTreeSet::from([folder.join("src/main.rs")]);
        let mut watched = BTreeSet::from([path, folder.join("src")]);
        for (key, usual) in KINDS {
            let listed = manifest.get(key).and_then(toml::Value::as_array).into_iter().flatten();
            others.extend(listed.filter_map(|it| Some(folder.join(it.get("path")?.as_str()?))));
            for entry in fs::read_dir(folder.join(usual)).into_iter().flatten().flatten() {
                let path = entry.path();
                others.insert(if path.is_dir() { path.join("main.rs") } else { path });
            }
            watched.insert(folder.join(usual));
        }
        others.retain(|path| path.is_file() && path.extension().is_some_and(|end| end == "rs"));
        // Cargo reruns a script at every build while a path that it watches is missing.
        watched.retain(|path| path.exists());
        Ok(Self { library, others, watched })
    }
}
