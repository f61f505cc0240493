//! What to build.

use crate::error::{At, Error};
use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

/// The variable that `simt::kernel!` reads, and how those of single kernels begin.
const ONLY: &str = "SIMT_ONLY";

/// The source of a `no_std`, edition 2024 crate that uses only `simt` and other kernel crates.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct KernelCrate {
    pub(crate) name: String,
    /// By path within `src/`.
    pub(crate) files: BTreeMap<PathBuf, Vec<u8>>,
    /// As rustc's `--cfg` takes them.
    pub(crate) cfgs: BTreeSet<String>,
    pub(crate) dependencies: Vec<KernelCrate>,
}

#[doc(hidden)]
impl KernelCrate {
    /// Reads `directory/src`, the source of the library called `name`. No `Cargo.toml` is read.
    pub fn from_directory(name: &str, directory: impl AsRef<Path>) -> Result<Self, Error> {
        let root = directory.as_ref().join("src");
        let mut this = Self::empty(name);
        // Editors keep their lock files beside the source, as dangling links.
        let visible =
            |entry: &walkdir::DirEntry| !entry.file_name().as_encoded_bytes().starts_with(b".");
        for entry in
            walkdir::WalkDir::new(&root).follow_links(true).into_iter().filter_entry(visible)
        {
            let path = entry.at(&root)?.into_path();
            if path.is_file() {
                let relative = path.strip_prefix(&root).unwrap_or(&path);
                this.files.insert(relative.into(), fs::read(&path).at(&path)?);
            }
        }
        Ok(this)
    }

    /// Lets it use another kernel crate.
    pub fn dependency(mut self, other: impl Into<Self>) -> Self {
        self.dependencies.push(other.into());
        self
    }

    /// In a build script: gives it the package's cargo features, and the `--cfg`s in `RUSTFLAGS`.
    pub fn with_cfgs_of_this_package(mut self) -> Self {
        let [features, flags] = ["CARGO_CFG_FEATURE", "CARGO_ENCODED_RUSTFLAGS"]
            .map(|name| std::env::var(name).unwrap_or_default());
        self.cfgs.extend(features.split_terminator(',').map(feature));
        let flags = flags.replace("--cfg\x1f", "--cfg=");
        self.cfgs.extend(
            flags.split('\x1f').filter_map(|flag| Some(flag.strip_prefix("--cfg=")?.into())),
        );
        self
    }

    /// Adds or replaces the file at `path` within `src/`, such as a table of candidate configs.
    pub fn file(mut self, path: impl Into<PathBuf>, contents: impl Into<Vec<u8>>) -> Self {
        self.files.insert(path.into(), contents.into());
        self
    }

    /// A crate with no files yet.
    pub fn empty(name: &str) -> Self {
        let (files, cfgs, dependencies) = Default::default();
        Self { name: name.into(), files, cfgs, dependencies }
    }
}

fn feature(name: &str) -> String {
    format!("feature={name:?}")
}

impl From<&simt::Sources> for KernelCrate {
    fn from(sources: &simt::Sources) -> Self {
        let mut this = Self::empty(sources.name.split("::").next().unwrap_or_default());
        let mut folders = vec![&sources.files];
        while let Some(folder) = folders.pop() {
            folders.extend(folder.dirs());
            this.files.extend(folder.files().map(|f| (f.path().into(), f.contents().into())));
        }
        this.cfgs.extend(sources.features.iter().filter(|it| it.1).map(|it| feature(it.0)));
        this.dependencies.extend(sources.dependencies.iter().map(|&other| other.into()));
        this
    }
}

/// A kernel crate, with the name of its packs and the options to compile it with.
#[derive(Clone, Debug, Hash)]
pub struct Program {
    pub(crate) name: String,
    pub(crate) root: KernelCrate,
    pub(crate) filter: Option<String>,
    pub(crate) defines: BTreeMap<String, String>,
    pub(crate) allows_oversize: bool,
}

impl Program {
    /// The program `name`, whose kernels are those that `root` declares.
    pub fn new(name: &str, root: impl Into<KernelCrate>) -> Self {
        let (filter, defines, allows_oversize) = Default::default();
        Self { name: name.into(), root: root.into(), filter, defines, allows_oversize }
    }

    /// Turns on a cargo feature of the root crate. None is on by default.
    pub fn feature(mut self, name: &str) -> Self {
        self.root.cfgs.insert(feature(name));
        self
    }

    /// Builds only the kernels whose names contain one of these comma-separated parts.
    #[doc(hidden)]
    pub fn filter(mut self, parts: &str) -> Self {
        self.filter = Some(parts.into());
        self
    }

    /// Sets a variable for `option_env!`. Kernels see nothing of the caller's environment.
    pub fn define(mut self, name: &str, value: &str) -> Self {
        self.defines.insert(name.into(), value.into());
        self
    }

    /// Builds only the kernels of exactly these names. This is quicker than a
    /// [`filter`](Self::filter), since rustc skips the others too.
    #[doc(hidden)]
    pub fn only<'a>(self, kernels: impl IntoIterator<Item = &'a str>) -> Self {
        let define = |program: Self, kernel| program.define(&format!("{ONLY}_{kernel}"), "1");
        kernels.into_iter().fold(self.define(ONLY, "1"), define)
    }

    /// Builds kernels that need more workgroup memory than the target has, for the caller to sift.
    #[doc(hidden)]
    pub fn allow_oversize(mut self) -> Self {
        self.allows_oversize = true;
        self
    }

    pub(crate) fn wants(&self, kernel: &str) -> bool {
        let is_defined = |variable: &str| self.defines.contains_key(variable);
        let matches = |parts: &String| parts.split(',').any(|part| kernel.contains(part));
        (!is_defined(ONLY) || is_defined(&format!("{ONLY}_{kernel}")))
            && self.filter.as_ref().is_none_or(matches)
    }
}
