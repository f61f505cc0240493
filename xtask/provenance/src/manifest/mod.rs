//! The manifest: everything that one commit pins.

mod dockerfile;
mod generate;
mod kernels;
mod submodules;

pub use kernels::{Kernel, KernelFigures};
pub use submodules::Submodule;
pub(crate) use submodules::patch_folder;

use crate::{Error, ObjectId, Result, text};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

/// What went into a build. The keys up to `flags` are TheRock's, in its order.
///
/// A section that is `None` was not recorded, which is not the same as being empty.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[non_exhaustive]
pub struct Manifest {
    /// The commit; `None` for a build made without git.
    #[serde(rename = "the_rock_commit", deserialize_with = "Option::deserialize")]
    pub commit: Option<ObjectId>,
    /// The CI job that made the build.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub github_job: Option<String>,
    /// The CI run that made the build.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub github_run_id: Option<String>,
    /// The version of the build's packages.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rocm_package_version: Option<String>,
    /// That version's leading `X.Y.Z`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rocm_version: Option<String>,
    /// Submodules, by path.
    pub submodules: Vec<Submodule>,
    /// Build flags.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub flags: Option<BTreeMap<String, Value>>,
    /// [`FORMAT_VERSION`](crate::FORMAT_VERSION). TheRock's manifests have none, and record
    /// neither branches nor any section below.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub format_version: Option<u32>,
    /// The blob of each patch, by path.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub patches: Option<BTreeMap<String, ObjectId>>,
    /// The packages in `Cargo.lock`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub crates: Option<Vec<LockedCrate>>,
    /// The keys of `rust-toolchain.toml`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub toolchain: Option<BTreeMap<String, Value>>,
    /// Each GPU target's row, by name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gpu_targets: Option<BTreeMap<String, Value>>,
    /// What each image or Dockerfile starts from.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub image_bases: Option<BTreeMap<String, String>>,
    /// The blob of each tuned table, by path.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tuned_configs: Option<BTreeMap<String, ObjectId>>,
    /// The kernels that were built.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kernels: Option<Vec<Kernel>>,
}

/// A package in `Cargo.lock`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
#[non_exhaustive]
pub struct LockedCrate {
    /// Its name.
    pub name: String,
    /// Its version.
    pub version: semver::Version,
    /// Its registry or git URL; `None` in the workspace.
    pub source: Option<String>,
    /// The checksum of its archive.
    pub checksum: Option<String>,
}

impl Manifest {
    /// Reads a manifest that this crate or TheRock wrote.
    pub fn read(path: &Path) -> Result<Self> {
        let manifest: Self = text::read_versioned_json(path)?;
        let mut names = BTreeSet::new();
        if let Some(twin) = manifest.submodules.iter().find(|each| !names.insert(&each.name)) {
            return Err(Error::at(path)(format!("two submodules are named `{}`", twin.name)));
        }
        Ok(manifest)
    }

    /// The manifest as a file's text.
    pub fn to_json(&self) -> String {
        text::to_json(self)
    }

    /// Records the build flags in a JSON object.
    pub fn record_flags(&mut self, path: &Path) -> Result<()> {
        self.flags = Some(text::read_json(path)?);
        Ok(())
    }

    /// Records the version of the build's packages.
    pub fn record_package_version(&mut self, version: &str) {
        let numeric = version.split(|c: char| !c.is_ascii_digit() && c != '.').next();
        let parts: Vec<_> = numeric.unwrap_or_default().split('.').take(3).collect();
        self.rocm_version = (parts.len() == 3 && !parts.contains(&"")).then(|| parts.join("."));
        self.rocm_package_version = Some(version.into());
    }

    /// Records that a submodule was built from `commit`, in place of its pin.
    pub fn record_override(&mut self, name: &str, commit: ObjectId) -> Result<()> {
        let submodule = self.submodules.iter_mut().find(|submodule| submodule.name == name);
        submodule.ok_or_else(|| Error::input(name, "no submodule has this name"))?.pin =
            Some(commit);
        Ok(())
    }
}
