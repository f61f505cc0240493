//! Which GPU a measurement is from.

use crate::config::Name;
use anyhow::{Context, Result};
use manifests::gpu::Target;
use std::fmt;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Gpu {
    /// Such as `sm_90` or `gfx90a`.
    pub(crate) arch: Name,
    /// Such as `nvidia_h200` or `mi210`.
    pub(crate) model: Name,
}

impl fmt::Display for Gpu {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{} ({})", self.model, self.arch)
    }
}

/// `gfx90a` of `gfx90a:sramecc+:xnack-`.
pub(crate) fn without_features(arch: &str) -> &str {
    arch.split(':').next().unwrap_or(arch)
}

/// The target that prim's kernels have for `arch`.
pub(crate) fn target(arch: &str) -> Result<&'static Target> {
    manifests::gpu::target(without_features(arch)).with_context(|| {
        let known = Vec::from_iter(manifests::gpu::targets().iter().map(|target| &*target.name));
        format!("{arch:?} is an unknown architecture; the known ones are {}", known.join(", "))
    })
}

/// AMD's generations, by how their architectures' names begin.
const GENERATIONS: &[(&str, &str)] = &[
    ("gfx803", "gcn3"),
    ("gfx908", "cdna1"),
    ("gfx90a", "cdna2"),
    ("gfx90", "gcn5"),
    ("gfx94", "cdna3"),
    ("gfx95", "cdna4"),
    ("gfx101", "rdna1"),
    ("gfx103", "rdna2"),
    ("gfx11", "rdna3"),
    ("gfx120", "rdna4"),
];

/// Such as `cdna2` or `hopper`.
pub(crate) fn generation(arch: &str) -> Option<&'static str> {
    let amd = GENERATIONS.iter().find(|(start, _)| arch.starts_with(start));
    let family = || Some(manifests::gpu::target(arch)?.families.first()?.as_str());
    amd.map(|&(_, generation)| generation).or_else(family)
}
