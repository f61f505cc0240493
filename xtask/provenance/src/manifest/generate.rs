//! Reading a manifest out of a commit.

use super::{LockedCrate, Manifest, dockerfile, submodules};
use crate::git::{Entry, EntryKind};
use crate::{Error, FORMAT_VERSION, ObjectId, Repository, Result};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};
use std::collections::BTreeMap;

const GPU_TARGETS: &str = "manifests/gpu-targets.toml";
const IMAGES: &str = "manifests/images.toml";
const PARSED: [&str; 6] =
    [".gitmodules", "Cargo.lock", "rust-toolchain", "rust-toolchain.toml", GPU_TARGETS, IMAGES];
/// The measured winners, and the tables that kernels are compiled with.
const TUNED_CONFIGS: [&str; 2] = ["tuning/", "crates/prim-kernels/src/config/"];

impl Manifest {
    /// The manifest of a revision, from git objects alone.
    pub fn generate(repository: &Repository, revision: &str) -> Result<Self> {
        let commit = repository.commit(revision)?;
        let read = || {
            let tree = Tree::read(repository, &commit)?;
            let patches = tree.blobs(|path| path.starts_with("patches/") && is_patch(path));
            Ok(Self {
                commit: Some(commit.clone()),
                submodules: submodules::list(&tree, &patches)?,
                format_version: Some(FORMAT_VERSION),
                patches: Some(patches),
                crates: Some(tree.crates()?),
                toolchain: Some(tree.toolchain()?),
                gpu_targets: Some(tree.gpu_targets()?),
                image_bases: Some(tree.image_bases()?),
                tuned_configs: Some(tree.blobs(is_tuned_config)),
                ..Self::default()
            })
        };
        read().map_err(|error: Error| Error::input(format!("commit {}", commit.short()), error))
    }
}

fn is_tuned_config(path: &str) -> bool {
    TUNED_CONFIGS.iter().any(|folder| path.starts_with(folder)) && !path.ends_with(".md")
}

fn is_patch(path: &str) -> bool {
    path.ends_with(".patch") || path.ends_with(".diff")
}

/// Every file and gitlink of one commit.
pub(super) struct Tree<'a> {
    pub(super) repository: &'a Repository,
    pub(super) entries: Vec<Entry>,
    /// The Dockerfiles and the files in [`PARSED`].
    contents: BTreeMap<String, Vec<u8>>,
}

impl<'a> Tree<'a> {
    fn read(repository: &'a Repository, commit: &ObjectId) -> Result<Self> {
        let entries = repository.tree(&["-r", commit.as_str()])?;
        let is_parsed = |Entry { kind, path, .. }: &&Entry| {
            *kind == EntryKind::File
                && (PARSED.contains(&&**path) || dockerfile::is_dockerfile(path))
        };
        let contents = repository.read(&Vec::from_iter(entries.iter().filter(is_parsed)))?;
        Ok(Self { repository, entries, contents })
    }

    fn blobs(&self, wanted: impl Fn(&str) -> bool) -> BTreeMap<String, ObjectId> {
        let entries = self.entries.iter().filter(|entry| wanted(&entry.path));
        entries.map(|entry| (entry.path.clone(), entry.id.clone())).collect()
    }

    /// A file's text, which is empty if there is no such file.
    pub(super) fn text(&self, path: &str) -> Result<String> {
        let bytes = self.contents.get(path).map_or(&[][..], Vec::as_slice);
        readers::file::text(bytes).map_err(|error| Error::input(path, error))
    }

    fn toml<T: DeserializeOwned>(&self, path: &str) -> Result<T> {
        toml::from_str(&self.text(path)?).map_err(|error| Error::input(path, error))
    }

    fn crates(&self) -> Result<Vec<LockedCrate>> {
        #[derive(Deserialize)]
        struct Lock {
            #[serde(default)]
            package: Vec<LockedCrate>,
        }
        let Lock { mut package } = self.toml("Cargo.lock")?;
        package.sort();
        Ok(package)
    }

    fn toolchain(&self) -> Result<BTreeMap<String, Value>> {
        #[derive(Deserialize)]
        struct File {
            #[serde(default)]
            toolchain: BTreeMap<String, Value>,
        }
        // rustup prefers the older name, which may hold a bare channel.
        let path = match self.text("rust-toolchain")?.trim() {
            "" => "rust-toolchain.toml",
            text if text.contains('=') => "rust-toolchain",
            channel => return Ok([("channel".into(), channel.into())].into()),
        };
        Ok(self.toml::<File>(path)?.toolchain)
    }

    /// Rows are kept as they stand, so that any revision of the table can be read.
    fn gpu_targets(&self) -> Result<BTreeMap<String, Value>> {
        #[derive(Deserialize)]
        struct Table {
            #[serde(default)]
            targets: Vec<Row>,
        }
        #[derive(Deserialize)]
        struct Row {
            name: String,
            #[serde(flatten)]
            columns: Map<String, Value>,
        }
        let Table { targets } = self.toml(GPU_TARGETS)?;
        Ok(targets.into_iter().map(|row| (row.name, row.columns.into())).collect())
    }

    fn image_bases(&self) -> Result<BTreeMap<String, String>> {
        #[derive(Deserialize)]
        struct Table {
            #[serde(default)]
            image: Vec<Row>,
        }
        #[derive(Deserialize)]
        struct Row {
            name: String,
            base: Option<String>,
            parent: Option<String>,
        }
        let rows = self.toml::<Table>(IMAGES)?.image.into_iter();
        let mut bases: BTreeMap<_, _> =
            rows.filter_map(|row| Some((row.name, row.base.or(row.parent)?))).collect();
        for (path, bytes) in
            self.contents.iter().filter(|(path, _)| dockerfile::is_dockerfile(path))
        {
            // Docker too passes over a comment that is not UTF-8.
            let images =
                dockerfile::bases(String::from_utf8_lossy(bytes).trim_start_matches('\u{FEFF}'));
            if !images.is_empty() {
                bases.insert(path.clone(), images.join(", "));
            }
        }
        Ok(bases)
    }
}
