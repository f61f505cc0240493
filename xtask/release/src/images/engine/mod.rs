//! The programs that build images. Each keeps its own login, so no credential passes through here.

mod buildah;
mod buildx;

use super::runner::Runner;
use super::{Arch, Image, Options};
use crate::{Error, Result};
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::Command;
use std::str::FromStr;

/// A program that builds images.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum EngineKind {
    /// `docker buildx`.
    Buildx,
    /// `buildah`.
    Buildah,
}

impl FromStr for EngineKind {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        match name {
            "buildx" => Ok(Self::Buildx),
            "buildah" => Ok(Self::Buildah),
            _ => Err(Error::input(name, "the engines are buildx and buildah")),
        }
    }
}

impl EngineKind {
    pub(super) fn start<'a>(
        options: &'a Options,
        runner: &'a Runner,
    ) -> Result<Box<dyn Engine + 'a>> {
        // Only buildah has isolation to choose, and a dry run needs no engine.
        let kind = (options.engine.or(options.isolation.as_ref().map(|_| Self::Buildah)))
            .or_else(Self::find)
            .or(options.dry_run.then_some(Self::Buildx))
            .ok_or_else(|| Error::input("no engine", "install buildah, or Docker with buildx"))?;
        Ok(match kind {
            Self::Buildx => Box::new(buildx::Buildx::new(runner)),
            Self::Buildah => Box::new(buildah::Buildah::new(runner, options.isolation.as_deref())),
        })
    }

    fn find() -> Option<Self> {
        let works = |program, args: &[&str]| {
            Command::new(program).args(args).output().is_ok_and(|output| output.status.success())
        };
        // Docker's client is often installed without a daemon.
        (works("docker", &["buildx", "version"]) && works("docker", &["info"]))
            .then_some(Self::Buildx)
            .or_else(|| works("buildah", &["--version"]).then_some(Self::Buildah))
    }
}

/// One image to build.
pub(super) struct Job<'a> {
    pub(super) image: &'a Image,
    pub(super) repository: String,
    pub(super) platforms: &'a [Arch],
    pub(super) context: PathBuf,
    pub(super) labels: BTreeMap<String, String>,
    /// The time that the image records, in seconds since 1970.
    pub(super) seconds: u64,
}

impl Job<'_> {
    /// Adds the arguments of a build that both engines take.
    fn describe(&self, build: &mut Command, base: &str) {
        build.arg("--file").arg(&self.image.dockerfile).arg(format!("--build-arg=BASE={base}"));
        build.args(self.image.args.iter().map(|(key, value)| format!("--build-arg={key}={value}")));
        build.args(self.labels.iter().map(|(key, value)| format!("--label={key}={value}")));
        build.arg(&self.context);
    }

    /// The smoke test's commands, as words.
    fn smoke(&self) -> impl Iterator<Item = Vec<&str>> {
        self.image.smoke.iter().map(|line| line.split_whitespace().collect())
    }
}

/// The steps of one image. Each follows the ones above it, but `keep` replaces the last two.
pub(super) trait Engine {
    /// Builds every platform, on the parent that this engine has just built.
    fn build(&mut self, job: &Job) -> Result<()>;
    /// Runs the smoke test on every platform, as the image's user.
    fn smoke_test(&mut self, job: &Job) -> Result<()>;
    /// Pushes the image under no tag, and returns the digest of its index.
    fn upload(&mut self, job: &Job) -> Result<String>;
    /// Points a tag at what was uploaded.
    fn tag(&mut self, job: &Job, digest: &str, tag: &str) -> Result<()>;
    /// Tags the image in the engine's own store.
    fn keep(&mut self, job: &Job, tags: &[String]) -> Result<()>;
}
