//! GPU families as CI uses them: each target is in exactly one.

use crate::Result;
use manifests::gpu::{self, Target};

/// The targets that share a CI job and a runtime image.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Family {
    /// Its name in lower case and without a suffix, such as `gfx94x` or `hopper`.
    pub key: String,
    /// Its targets, in the table's order.
    pub targets: Vec<&'static Target>,
}

impl Family {
    /// Groups targets by their most specific family.
    pub(crate) fn group(targets: impl IntoIterator<Item = &'static Target>) -> Vec<Self> {
        let mut families = Vec::<Self>::new();
        for target in targets {
            match families.iter_mut().find(|family| family.key == target.family_key()) {
                Some(family) => family.targets.push(target),
                None => families.push(Self { key: target.family_key(), targets: vec![target] }),
            }
        }
        families
    }

    /// The whole families of the targets that `names` select. No name selects them all.
    pub fn select(names: &[String]) -> Result<Vec<Self>> {
        let wanted = names.iter().map(|name| targets(name)).collect::<Result<Vec<_>>>()?.concat();
        let mut families = Self::group(gpu::targets());
        families.retain(|f| names.is_empty() || f.targets.iter().any(|t| wanted.contains(t)));
        Ok(families)
    }

    /// Its targets' names, separated by commas.
    pub fn target_list(&self) -> String {
        Vec::from_iter(self.targets.iter().map(|target| &*target.name)).join(",")
    }
}

/// The targets of a family's key, or of any name in the table.
pub(crate) fn targets(name: &str) -> Result<Vec<&'static Target>> {
    let keyed =
        gpu::targets().iter().filter(|target| target.family_key().eq_ignore_ascii_case(name));
    let keyed = Vec::from_iter(keyed);
    Ok(if keyed.is_empty() { gpu::select(name)? } else { keyed })
}
