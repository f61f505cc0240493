//! The order of work, whatever the engine.

use super::engine::{Engine, Job};
use super::runner::Runner;
use super::{Arch, EngineKind, Image, context, reference};
use crate::{Error, Result};
use provenance::{ObjectId, Repository, github};
use serde::Serialize;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

/// The commit that images are built from.
#[derive(Clone, Debug)]
pub struct Source {
    commit: ObjectId,
    tags: Vec<String>,
    seconds: u64,
    date: String,
    url: Option<String>,
}

impl Source {
    /// The checked-out commit, tagged for `branch` or else for the checked-out branch.
    pub fn new(repository: &Repository, branch: Option<String>) -> Result<Self> {
        let commit = repository.commit("HEAD")?;
        let tags =
            reference::tags(commit.short(), branch.or_else(|| repository.branch()).as_deref())?;
        let (seconds, date) = repository.commit_time(&commit)?;
        let url = repository.origin().as_deref().and_then(github::web_url);
        Ok(Self { commit, tags, seconds, date, url })
    }

    /// The date is the commit's, so that building a commit again can give the same digest.
    fn labels(&self, image: &Image) -> BTreeMap<String, String> {
        let labels = [
            ("title", Some(&*image.name)),
            ("description", Some(&image.description)),
            ("version", self.tags.last().map(|tag| &**tag)),
            ("revision", Some(self.commit.as_str())),
            ("created", Some(&self.date)),
            ("licenses", Some(env!("CARGO_PKG_LICENSE"))),
            ("source", self.url.as_deref()),
            ("url", self.url.as_deref()),
            ("base.name", image.base.as_deref().or(image.parent.as_deref())),
        ];
        let label = |(key, value): (_, Option<&str>)| {
            Some((format!("org.opencontainers.image.{key}"), value?.into()))
        };
        labels.into_iter().filter_map(label).collect()
    }
}

/// How to build.
#[derive(Clone, Debug)]
pub struct Options {
    /// What is being built.
    pub source: Source,
    /// The registry and namespace that images are named under.
    pub registry: String,
    /// The platforms of each image's index.
    pub platforms: Vec<Arch>,
    /// Each platform's output of `cargo xtask dist`.
    pub dist: BTreeMap<Arch, PathBuf>,
    /// The folder of packs.
    pub kernels: PathBuf,
    /// The engine; `None` takes whichever is there.
    pub engine: Option<EngineKind>,
    /// buildah's isolation, such as `chroot`.
    pub isolation: Option<String>,
    /// Prints the commands in place of running them.
    pub dry_run: bool,
}

/// An image in a registry.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Published {
    /// Its name in the table.
    pub name: String,
    /// Its name in the registry.
    pub repository: String,
    /// The digest of its index.
    pub digest: String,
    /// The tags that point at it.
    pub tags: Vec<String>,
    /// The platforms in its index.
    pub platforms: Vec<String>,
}

/// Builds and smoke-tests images, and leaves them tagged in the engine's own store.
pub fn build(images: &[Image], options: &Options) -> Result<()> {
    with_built(images, options, |engine, jobs| {
        jobs.iter().try_for_each(|job| {
            engine.keep(job, &options.source.tags).map_err(failed("keep", job.image, &[]))
        })
    })
}

/// Builds, smoke-tests and uploads every image, and only then moves the tags.
pub fn publish(images: &[Image], options: &Options) -> Result<Vec<Published>> {
    with_built(images, options, |engine, jobs| {
        let mut published = Vec::new();
        for job in jobs {
            published.push(Published {
                name: job.image.name.clone(),
                repository: job.repository.clone(),
                digest: engine.upload(job).map_err(failed("push", job.image, &[]))?,
                tags: options.source.tags.clone(),
                platforms: job.platforms.iter().map(Arch::to_string).collect(),
            });
        }
        // A registry cannot move several tags at once. Those that people follow go last.
        let mut moved = Vec::new();
        for tag in &options.source.tags {
            for (job, Published { digest, .. }) in jobs.iter().zip(&published) {
                engine.tag(job, digest, tag).map_err(failed("tag", job.image, &moved))?;
                moved.push(format!("{}:{tag}", job.image.name));
            }
        }
        Ok(published)
    })
}

fn with_built<T>(
    images: &[Image],
    options: &Options,
    finish: impl FnOnce(&mut dyn Engine, &[Job]) -> Result<T>,
) -> Result<T> {
    reference::check("the registry", &options.registry)?;
    let runner = Runner::new(options.dry_run)?;
    // Every input is checked before the first, slow, build.
    let jobs = images.iter().map(|image| job(image, options, &runner));
    let jobs = jobs.collect::<Result<Vec<_>>>()?;
    let mut engine = EngineKind::start(options, &runner)?;
    for job in &jobs {
        engine.build(job).map_err(failed("build", job.image, &[]))?;
        engine.smoke_test(job).map_err(failed("smoke-test", job.image, &[]))?;
    }
    finish(&mut *engine, &jobs)
}

fn job<'a>(image: &'a Image, options: &'a Options, runner: &Runner) -> Result<Job<'a>> {
    let mut context = image.dockerfile.parent().unwrap_or(Path::new(".")).to_owned();
    if let Some(family) = &image.family {
        context = runner.scratch(&format!("{}.context", image.name));
        if !options.dry_run {
            context::stage(&context, family, options)?;
        }
    }
    // GitHub's owners may have capitals, which a repository's name may not.
    let registry = options.registry.trim_end_matches('/').to_ascii_lowercase();
    Ok(Job {
        image,
        repository: format!("{registry}/{}", image.name),
        platforms: &options.platforms,
        context,
        labels: options.source.labels(image),
        seconds: options.source.seconds,
    })
}

fn failed(step: &'static str, image: &Image, moved: &[String]) -> impl FnOnce(Error) -> Error {
    move |cause| Error::Image {
        step,
        image: image.name.clone(),
        moved: moved.into(),
        cause: cause.into(),
    }
}
