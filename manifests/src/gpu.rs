//! GPU targets and their families, from `gpu-targets.toml`.
//!
//! ```
//! let targets = manifests::gpu::select("sm_90, gfx120X-all")?;
//! let names: Vec<_> = targets.iter().map(|target| &target.name).collect();
//! assert_eq!(names, ["gfx1200", "gfx1201", "sm_90"]);
//! # Ok::<(), manifests::gpu::UnknownName>(())
//! ```

use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::sync::LazyLock;

/// One instruction set that kernels can be compiled for.
#[derive(Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
#[non_exhaustive]
pub struct Target {
    /// LLVM's name for it, such as `sm_90` or `gfx942`.
    pub name: String,
    /// Who makes it.
    pub vendor: Vendor,
    /// What sort of GPU has it.
    pub kind: Kind,
    /// Every other name that selects it, the most specific first.
    pub families: Vec<String>,
    /// Lanes in a wave.
    pub wave: u32,
    /// The most workgroup memory that one block can have.
    pub shared_bytes: u32,
    /// The first CI tier that builds it.
    pub tier: Tier,
    /// The hosts that it is built for.
    pub platforms: Vec<Platform>,
    /// On NVIDIA, the PTX version of its modules, times ten.
    pub ptx: Option<u32>,
}

/// A maker of GPUs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Vendor {
    /// AMD.
    Amd,
    /// NVIDIA.
    Nvidia,
}

/// A sort of GPU.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Kind {
    /// A discrete card.
    Dgpu,
    /// Integrated with a CPU.
    Igpu,
    /// A data-centre accelerator.
    Dcgpu,
}

/// When CI builds a target. Each tier also builds the tiers before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Tier {
    /// For every pull request.
    Presubmit,
    /// For every push.
    Postsubmit,
    /// Every night.
    Nightly,
}

/// A host operating system.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Platform {
    /// Linux.
    Linux,
    /// Windows.
    Windows,
}

/// A name that is neither a target nor a family. The message lists those that are.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "`{0}` is not a GPU target or family\n  targets: {targets}\n  families: {families}",
    targets = targets().iter().map(|target| &*target.name).collect::<Vec<_>>().join(", "),
    families = families().join(", ")
)]
pub struct UnknownName(pub String);

impl Target {
    /// Its most specific family, in lower case and without a suffix, such as `gfx94x` or `hopper`.
    /// The targets of one key share a CI job, a runtime image and a wheel.
    pub fn family_key(&self) -> String {
        let family = self.families.first().unwrap_or(&self.name);
        family.split('-').next().unwrap_or(family).to_ascii_lowercase()
    }

    /// Whether `name`, in any letter case, is this target or one of its families.
    fn answers_to(&self, name: &str) -> bool {
        self.families.iter().chain([&self.name]).any(|own| own.eq_ignore_ascii_case(name))
    }

    fn join_implied_families(&mut self) {
        let implied: &[_] = match (self.vendor, self.kind) {
            (Vendor::Amd, Kind::Dgpu) => &["dgpu-all", "amd-all", "all"],
            (Vendor::Amd, Kind::Igpu) => &["igpu-all", "amd-all", "all"],
            (Vendor::Amd, Kind::Dcgpu) => &["dcgpu-all", "amd-all", "all"],
            (Vendor::Nvidia, _) => &["nvidia-all", "all"],
        };
        self.families.extend(implied.iter().map(|&family| family.into()));
    }
}

/// Every target, in the table's order.
pub fn targets() -> &'static [Target] {
    #[derive(Deserialize)]
    struct Table {
        targets: Vec<Target>,
    }
    static TARGETS: LazyLock<Vec<Target>> = LazyLock::new(|| {
        let Table { mut targets } = toml::from_str(include_str!("../gpu-targets.toml"))
            .expect("the embedded table is tested");
        targets.iter_mut().for_each(Target::join_implied_families);
        targets
    });
    &TARGETS
}

/// The target of exactly this name.
pub fn target(name: &str) -> Option<&'static Target> {
    targets().iter().find(|target| target.name == name)
}

/// The target whose code runs on the GPU called `name`. PTX also runs on later GPUs.
pub fn target_for(name: &str) -> Option<&'static Target> {
    let capability = |name: &str| name.strip_prefix("sm_")?.parse::<u32>().ok();
    target(name).or_else(|| {
        let own = capability(name)?;
        targets().iter().rfind(|t| capability(&t.name).is_some_and(|c| c <= own))
    })
}

/// Every family's name, sorted.
pub fn families() -> Vec<&'static str> {
    let names = targets().iter().flat_map(|target| &target.families);
    Vec::from_iter(names.map(String::as_str).collect::<BTreeSet<_>>())
}

/// The union, in the table's order, of a list of targets and families. Commas, semicolons or
/// spaces separate them, and `none` selects nothing.
pub fn select(list: &str) -> Result<Vec<&'static Target>, UnknownName> {
    let names = || {
        list.split(|c: char| c == ',' || c == ';' || c.is_whitespace())
            .filter(|name| !name.is_empty() && !name.eq_ignore_ascii_case("none"))
    };
    match names().find(|name| !targets().iter().any(|target| target.answers_to(name))) {
        Some(unknown) => Err(UnknownName(unknown.into())),
        None => Ok(targets().iter().filter(|t| names().any(|name| t.answers_to(name))).collect()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn names(list: &str) -> Vec<&'static str> {
        select(list).unwrap().into_iter().map(|target| &*target.name).collect()
    }

    #[test]
    fn the_table_is_consistent() {
        assert_eq!(names("amd-all").len(), 28);
        assert_eq!(names("dgpu-all igpu-all dcgpu-all"), names("amd-all"));
        for target in targets() {
            assert_eq!(names(&target.name), [&target.name], "one target has each name");
            assert_eq!(target.vendor == Vendor::Nvidia, target.name.starts_with("sm_"));
            assert_eq!(target.vendor == Vendor::Nvidia, target.ptx.is_some());
            assert_eq!(target.wave, if target.name.starts_with("gfx9") { 64 } else { 32 });
        }
    }

    #[test]
    fn a_selection_is_a_union_in_any_letter_case() {
        assert_eq!(names("hopper;GFX94X-dcgpu, gfx942,"), ["gfx942", "sm_90"]);
        assert_eq!(names("gfx103X-igpu"), ["gfx1033", "gfx1035", "gfx1036"]);
        assert!(names("none").is_empty());
    }

    #[test]
    fn an_unknown_name_lists_the_valid_ones() {
        let message = select("sm_90,gfx9999").unwrap_err().to_string();
        for part in ["`gfx9999`", "gfx1250", "sm_120", "gfx110X-all", "blackwell"] {
            assert!(message.contains(part), "{message}");
        }
    }
}
