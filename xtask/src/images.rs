//! `cargo xtask images`: lists, builds and publishes the images of `manifests/images.toml`.

use crate::files;
use crate::kernels::target_folder;
use anyhow::{Result, ensure};
use provenance::Repository;
use release::images::{self, Arch, EngineKind, Image, Options, Selection, Source, Table};
use serde_json::json;
use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

/// The version of the file that `publish` records digests in.
const RECORD_VERSION: u32 = 1;

/// List, build and publish the container images
#[derive(clap::Args)]
pub(crate) struct Command {
    /// The checkout that holds manifests/ and dockerfiles/
    #[arg(long, global = true, value_name = "DIR", default_value = ".")]
    repo: PathBuf,
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Show the images, each after its parent
    List {
        #[command(flatten)]
        which: Which,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Build and smoke-test images, and keep them on this machine
    Build {
        #[command(flatten)]
        how: How,
        /// The registry and namespace to name them under
        #[arg(long, default_value = "localhost/ironstone")]
        registry: String,
    },
    /// Build, smoke-test and push images, and then move their tags
    Publish {
        #[command(flatten)]
        how: How,
        /// The registry and namespace to push to, such as ghcr.io/OWNER
        #[arg(long)]
        registry: String,
        /// Where the digests are recorded [default: target/images.json]
        #[arg(long, value_name = "FILE")]
        digests: Option<PathBuf>,
    },
    /// Pin each base to its tag's present digest, with skopeo
    Pin {
        /// Change nothing, and fail if a base is stale or not pinned
        #[arg(long)]
        check: bool,
    },
}

#[derive(clap::Args)]
struct Which {
    /// The images, whose parents come too [default: all]
    #[arg(value_name = "IMAGE")]
    names: Vec<String>,
    /// The GPU families that get a runtime image [default: all]
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    family: Vec<String>,
    /// Only the images whose inputs changed since this revision
    #[arg(long, value_name = "REV")]
    changed_since: Option<String>,
    /// Start one image, or every image without a parent, from another base; repeatable
    #[arg(long, value_name = "[IMAGE=]REF")]
    base: Vec<String>,
}

#[derive(clap::Args)]
struct How {
    #[command(flatten)]
    which: Which,
    /// The platforms [default: this machine's to build, linux/amd64,linux/arm64 to publish]
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    platform: Vec<Arch>,
    /// A platform's commands; repeatable [default: target/dist for this machine's]
    #[arg(long, value_name = "PLATFORM=DIR", value_parser = crate::parse_pair)]
    dist: Vec<(String, String)>,
    /// The folder of packs [default: target/kernels]
    #[arg(long, value_name = "DIR")]
    kernels: Option<PathBuf>,
    /// The branch that decides the tags [default: the one checked out]
    #[arg(long)]
    branch: Option<String>,
    /// buildx or buildah [default: whichever is there]
    #[arg(long)]
    engine: Option<EngineKind>,
    /// buildah's isolation; chroot needs no container runtime
    #[arg(long)]
    isolation: Option<String>,
    /// Print the commands, and run none
    #[arg(long)]
    dry_run: bool,
}

impl Command {
    pub(crate) fn run(self) -> Result<()> {
        let repository = &Repository::open(self.repo)?;
        match self.action {
            Action::List { which, json } => list(&which.images(repository)?, json),
            Action::Build { how, registry } => {
                let (images, options) = how.plan(repository, registry, &[Arch::HOST])?;
                Ok(images::build(&images, &options)?)
            }
            Action::Publish { how, registry, digests } => {
                let (images, options) = how.plan(repository, registry, &Arch::ALL)?;
                let published = images::publish(&images, &options)?;
                if options.dry_run {
                    return Ok(());
                }
                let lines = published.iter().map(|i| format!("{}@{}\n", i.repository, i.digest));
                files::print(&String::from_iter(lines))?;
                let record = json!({"format_version": RECORD_VERSION, "images": published});
                let path = digests.unwrap_or(target_folder()?.join("images.json"));
                Ok(output_file::write(&path, format!("{record:#}\n"))?)
            }
            Action::Pin { check } => {
                let pinned = images::pin(&Table::read(repository.root())?)?;
                let lines = pinned.moved.iter().map(|(old, new)| format!("{old} -> {new}\n"));
                files::print(&String::from_iter(lines))?;
                if pinned.moved.is_empty() {
                    return Ok(());
                }
                ensure!(!check, "some bases are stale; `cargo xtask images pin` pins them");
                Ok(output_file::write(&repository.root().join(images::TABLE), pinned.text)?)
            }
        }
    }
}

impl Which {
    fn images(self, repository: &Repository) -> Result<Vec<Image>> {
        let mut table = Table::read(repository.root())?;
        for text in &self.base {
            // A password may hold `=` too, and must not be repeated as an image's name.
            match text.split_once('=').filter(|(name, _)| !name.contains(':')) {
                Some((name, base)) => table.override_base(Some(name), base)?,
                None => table.override_base(None, text)?,
            }
        }
        let changed_paths = crate::matrix::changed_paths(repository, self.changed_since)?;
        Ok(table.select(&Selection { names: self.names, families: self.family, changed_paths })?)
    }
}

impl How {
    fn plan(
        self,
        repository: &Repository,
        registry: String,
        usual: &[Arch],
    ) -> Result<(Vec<Image>, Options)> {
        let mut dist = BTreeMap::from([(Arch::HOST, target_folder()?.join("dist"))]);
        for (platform, folder) in self.dist {
            dist.insert(platform.parse()?, folder.into());
        }
        let platforms = if self.platform.is_empty() { usual } else { &self.platform };
        let options = Options {
            source: Source::new(repository, self.branch)?,
            registry,
            platforms: BTreeSet::from_iter(platforms).into_iter().copied().collect(),
            dist,
            kernels: self.kernels.unwrap_or(target_folder()?.join("kernels")),
            engine: self.engine,
            isolation: self.isolation,
            dry_run: self.dry_run,
        };
        Ok((self.which.images(repository)?, options))
    }
}

fn list(images: &[Image], as_json: bool) -> Result<()> {
    if as_json {
        let row = |Image { name, description, base, parent, family, .. }: &Image| {
            let family = family.as_ref().map(|f| json!({"key": f.key, "targets": f.target_list()}));
            json!({"name": name, "description": description, "base": base, "parent": parent, "family": family})
        };
        return files::print(&format!("{}\n", json!(Vec::from_iter(images.iter().map(row)))));
    }
    let mut table = comfy_table::Table::new();
    table.load_preset(comfy_table::presets::NOTHING).set_header(["image", "from", "purpose"]);
    for Image { name, description, base, parent, .. } in images {
        table.add_row([name].into_iter().chain(base).chain(parent).chain([description]));
    }
    files::print(&format!("{}\n", table.trim_fmt()))
}
