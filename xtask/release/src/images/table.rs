//! `manifests/images.toml`, and the images that it expands to.

use super::reference;
use crate::{Error, Family, Result};
use serde::Deserialize;
use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};
use std::str::FromStr;

/// Where the table is, from the top of the repository.
pub const TABLE: &str = "manifests/images.toml";
const DOCKERFILES: &str = "dockerfiles";
const VERSION: u32 = 1;

/// The processor of a Linux host. It reads and prints as a platform, such as `linux/amd64`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Arch {
    /// x86-64.
    Amd64,
    /// AArch64.
    Arm64,
}

impl Arch {
    /// Every platform that images are built for.
    pub const ALL: [Self; 2] = [Self::Amd64, Self::Arm64];
    /// This machine's.
    pub const HOST: Self = if cfg!(target_arch = "aarch64") { Self::Arm64 } else { Self::Amd64 };

    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Amd64 => "amd64",
            Self::Arm64 => "arm64",
        }
    }
}

impl FromStr for Arch {
    type Err = Error;

    fn from_str(platform: &str) -> Result<Self> {
        let name = platform.strip_prefix("linux/").unwrap_or(platform);
        (Self::ALL.into_iter().find(|arch| arch.name() == name))
            .ok_or_else(|| Error::input(platform, "the platforms are linux/amd64 and linux/arm64"))
    }
}

impl fmt::Display for Arch {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "linux/{}", self.name())
    }
}

/// One image.
#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
#[non_exhaustive]
pub struct Image {
    /// Its repository's name within the registry.
    pub name: String,
    /// What it is for.
    pub description: String,
    /// The outside image that it starts from, unless it has a parent.
    pub base: Option<String>,
    /// The image of the table that it starts from.
    pub parent: Option<String>,
    /// The GPU family whose packs it holds.
    #[serde(skip)]
    pub family: Option<Family>,
    pub(super) dockerfile: PathBuf,
    #[serde(default)]
    pub(super) args: BTreeMap<String, String>,
    pub(super) smoke: Vec<String>,
    #[serde(default)]
    per_family: bool,
}

/// Which images to work on. Their ancestors always come too.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    /// Names of images, or of rows that have an image per family; none means all.
    pub names: Vec<String>,
    /// GPU families; none means all.
    pub families: Vec<String>,
    /// Keeps only the images that a change to these paths affects.
    pub changed_paths: Option<Vec<String>>,
}

/// The table of images.
#[derive(Clone, Debug)]
pub struct Table {
    pub(super) path: PathBuf,
    pub(super) text: String,
    pub(super) rows: Vec<Image>,
}

impl Table {
    /// Reads and checks the table of the checkout at `root`.
    pub fn read(root: &Path) -> Result<Self> {
        #[derive(Deserialize)]
        #[serde(deny_unknown_fields)]
        struct File {
            version: u32,
            image: Vec<Image>,
        }
        let path = root.join(TABLE);
        let text = readers::file::read_text(&path, provenance::MAX_FILE_BYTES)
            .map_err(Error::at(&path))?;
        let File { version, image } = toml::from_str(&text).map_err(Error::at(&path))?;
        if version != VERSION {
            return Err(Error::at(&path)(format!("it has version {version}, not {VERSION}")));
        }
        let mut table = Self { path, text, rows: Vec::new() };
        for mut row in image {
            row.dockerfile = root.join(DOCKERFILES).join(&row.dockerfile);
            table.check(&row).map_err(Error::at(&table.path))?;
            table.rows.push(row);
        }
        Ok(table)
    }

    /// Checks a row against those before it.
    fn check(&self, row: &Image) -> Result<()> {
        reference::check("an image's name", &row.name)?;
        row.base.iter().try_for_each(|base| reference::check("a base", base))?;
        let earlier = |name: &str| self.rows.iter().find(|earlier| earlier.name == name);
        let fault = if row.name.contains([':', '/', '@']) {
            "a name has no registry, tag or digest"
        } else if earlier(&row.name).is_some() {
            "two images have this name"
        } else if row.base.is_some() == row.parent.is_some() {
            "it needs either `base` or `parent`"
        } else if row.parent.as_ref().is_some_and(|name| earlier(name).is_none_or(|p| p.per_family))
        {
            "its parent must be an earlier row, and not one per family"
        } else if !row.dockerfile.is_file() {
            "its Dockerfile is not in dockerfiles/"
        } else if row.smoke.is_empty() || row.smoke.iter().any(|line| !line.starts_with('/')) {
            "`smoke` needs commands, each starting with a program's full path"
        } else {
            return Ok(());
        };
        Err(Error::input(&row.name, fault))
    }

    /// Replaces the base of one row, or of every row that has one.
    pub fn override_base(&mut self, name: Option<&str>, base: &str) -> Result<()> {
        reference::check("a base", base)?;
        let is_meant = |row: &&mut Image| name.is_none_or(|name| name == row.name);
        let bases = self.rows.iter_mut().filter(is_meant).filter_map(|row| row.base.as_mut());
        match (bases.map(|old| *old = base.into()).count(), name) {
            (0, Some(name)) => Err(Error::input(name, "no image of this name has a base")),
            _ => Ok(()),
        }
    }

    /// The selected images, each after its parent.
    pub fn select(&self, selection: &Selection) -> Result<Vec<Image>> {
        let families = Family::select(&selection.families)?;
        let (mut images, mut known) = (Vec::new(), Vec::new());
        for row in &self.rows {
            let affected = selection.changed_paths.as_ref().is_none_or(|p| self.affects(p, row));
            known.push(row.name.clone());
            for image in row.expand(&families) {
                let named = |name: &String| *name == row.name || *name == image.name;
                let wanted = selection.names.is_empty() || selection.names.iter().any(named);
                known.extend(row.per_family.then(|| image.name.clone()));
                images.push((wanted && affected, image));
            }
        }
        if let Some(unknown) = selection.names.iter().find(|name| !known.contains(name)) {
            return Err(Error::input(unknown, format!("the images are {}", known.join(", "))));
        }
        let mut selected = Vec::<Image>::new();
        for (wanted, image) in images.into_iter().rev() {
            if wanted || selected.iter().any(|child| child.parent.as_ref() == Some(&image.name)) {
                selected.insert(0, image);
            }
        }
        Ok(selected)
    }

    fn affects(&self, paths: &[String], row: &Image) -> bool {
        // Any Dockerfile may copy any other file in its folder, and a family's image holds the
        // whole product.
        let is_input = |path: &String| {
            let is_shared = path.starts_with(DOCKERFILES) && !path.ends_with("Dockerfile");
            let is_product = row.per_family && !path.starts_with(DOCKERFILES);
            let is_own = path == TABLE || row.dockerfile.ends_with(path);
            is_own || !path.ends_with(".md") && (is_shared || is_product)
        };
        let parent = self.rows.iter().find(|parent| row.parent.as_ref() == Some(&parent.name));
        paths.iter().any(is_input) || parent.is_some_and(|parent| self.affects(paths, parent))
    }
}

impl Image {
    fn expand(&self, families: &[Family]) -> Vec<Self> {
        let of = |family: &Family| Self {
            name: format!("{}_{}", self.name, family.key),
            description: format!("{}: {}", self.description, family.target_list()),
            family: Some(family.clone()),
            ..self.clone()
        };
        if self.per_family { families.iter().map(of).collect() } else { vec![self.clone()] }
    }
}
