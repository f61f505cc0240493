//! Submodules: `.gitmodules` joined with the tree's gitlinks.

use super::generate::Tree;
use crate::git::EntryKind;
use crate::{Error, ObjectId, Result};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// A submodule, under TheRock's keys.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[non_exhaustive]
pub struct Submodule {
    /// Its name in `.gitmodules`, or its path if it is not listed there.
    #[serde(rename = "submodule_name")]
    pub name: String,
    /// Where it is checked out.
    #[serde(rename = "submodule_path")]
    pub path: String,
    /// Where it is cloned from.
    #[serde(rename = "submodule_url")]
    pub url: Option<String>,
    /// The commit that the tree pins.
    #[serde(rename = "pin_sha")]
    pub pin: Option<ObjectId>,
    /// The patches that are applied to it, in order.
    #[serde(default)]
    pub patches: Vec<String>,
    /// The branch that it follows.
    #[serde(rename = "submodule_branch", skip_serializing_if = "Option::is_none")]
    pub branch: Option<String>,
}

/// The folder of a submodule's patches.
pub(crate) fn patch_folder(name: &str) -> String {
    format!("patches/amd-mainline/{name}/")
}

pub(super) fn list(tree: &Tree, patches: &BTreeMap<String, ObjectId>) -> Result<Vec<Submodule>> {
    let gitlinks = tree.entries.iter().filter(|entry| entry.kind == EntryKind::Gitlink);
    let mut pins: BTreeMap<_, _> = gitlinks.map(|link| (&link.path, &link.id)).collect();
    let mut submodules = declared(tree)?;
    for submodule in &mut submodules {
        submodule.pin = pins.get(&submodule.path).map(|&pin| pin.clone());
    }
    for submodule in &submodules {
        pins.remove(&submodule.path);
    }
    for (path, pin) in pins {
        // A submodule that moved keeps its old path as its name.
        let taken = submodules.iter().any(|submodule| submodule.name == *path);
        let name = if taken { format!("./{path}") } else { path.clone() };
        let (path, pin) = (path.clone(), Some(pin.clone()));
        submodules.push(Submodule { name, path, pin, ..Submodule::default() });
    }
    for submodule in &mut submodules {
        let folder = patch_folder(&submodule.name);
        let is_applied = |file: &str| file.ends_with(".patch") && !file.contains('/');
        let own = patches.keys().filter(|path| path.strip_prefix(&folder).is_some_and(is_applied));
        submodule.patches = own.cloned().collect();
    }
    submodules.sort_by(|a, b| a.path.cmp(&b.path));
    Ok(submodules)
}

fn declared(tree: &Tree) -> Result<Vec<Submodule>> {
    let args = ["config", "--null", "--no-includes", "--file", "-", "--list"];
    let settings = (tree.repository.pipe(&args, &tree.text(".gitmodules")?))
        .map_err(|error| Error::input(".gitmodules", error))?;
    let mut by_name = BTreeMap::<&str, Submodule>::new();
    for (key, value) in settings.split('\0').filter_map(|setting| setting.split_once('\n')) {
        let Some((name, key)) = key.strip_prefix("submodule.").and_then(|key| key.rsplit_once('.'))
        else {
            continue;
        };
        let submodule = by_name.entry(name).or_default();
        submodule.name = name.into();
        match key {
            "path" => submodule.path = value.trim_end_matches('/').into(),
            "url" => submodule.url = Some(value.into()),
            "branch" => submodule.branch = Some(value.into()),
            _ => {}
        }
    }
    Ok(by_name.into_values().filter(|submodule| !submodule.path.is_empty()).collect())
}
