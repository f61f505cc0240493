//! `docker buildx`. An image is built once, into an OCI layout on disk, and every later step starts
//! from that layout, so what is pushed is what was tested.

use super::{Engine, Job};
use crate::images::Arch;
use crate::images::runner::Runner;
use crate::{Error, Result};
use serde_json::Value;
use std::collections::BTreeMap;
use std::fs;
use std::process::Command;

/// What a Dockerfile calls the layout that it starts from.
const BUILT: &str = "just-built";

pub(super) struct Buildx<'a> {
    runner: &'a Runner,
    /// The option that offers each image built as [`BUILT`], by name.
    layouts: BTreeMap<String, String>,
}

impl<'a> Buildx<'a> {
    pub(super) fn new(runner: &'a Runner) -> Self {
        Self { runner, layouts: BTreeMap::new() }
    }

    fn start(&self, job: &Job, platforms: &[Arch], output: &str) -> Command {
        let platforms = Vec::from_iter(platforms.iter().map(Arch::to_string)).join(",");
        let mut build = Command::new("docker");
        build.args(["buildx", "build", "--provenance=false", &format!("--platform={platforms}")]);
        build.arg(format!("--build-arg=SOURCE_DATE_EPOCH={}", job.seconds));
        build.arg(format!("--output={output}"));
        build.arg("--metadata-file").arg(self.runner.scratch("metadata.json"));
        build
    }

    /// The digest of the last build.
    fn digest(&self) -> Result<String> {
        self.runner.digest(&self.runner.scratch("metadata.json"), |text| {
            Some(
                serde_json::from_str::<Value>(&text).ok()?["containerimage.digest"]
                    .as_str()?
                    .into(),
            )
        })
    }

    /// Runs `build` on a Dockerfile that adds `steps` to the job's image.
    fn derive(&self, job: &Job, steps: &str, build: &mut Command) -> Result<()> {
        let context = self.runner.scratch("derived");
        fs::create_dir_all(&context)
            .and_then(|()| fs::write(context.join("Dockerfile"), format!("FROM {BUILT}\n{steps}")))
            .map_err(Error::at(&context))?;
        self.runner.run(build.arg(&self.layouts[&job.image.name]).arg(context))
    }
}

impl Engine for Buildx<'_> {
    fn build(&mut self, job: &Job) -> Result<()> {
        let layout = self.runner.scratch(&job.image.name).display().to_string();
        let mut build =
            self.start(job, job.platforms, &format!("type=oci,tar=false,dest={layout}"));
        build.args(job.image.parent.as_ref().map(|parent| &self.layouts[parent]));
        job.describe(&mut build, job.image.base.as_deref().unwrap_or(BUILT));
        self.runner.run(&mut build)?;
        let option = format!("--build-context={BUILT}=oci-layout://{layout}@{}", self.digest()?);
        self.layouts.insert(job.image.name.clone(), option);
        Ok(())
    }

    fn smoke_test(&mut self, job: &Job) -> Result<()> {
        let steps: String =
            job.smoke().map(|words| format!("RUN {}\n", Value::from(words))).collect();
        self.derive(job, &steps, self.start(job, job.platforms, "type=cacheonly").arg("--no-cache"))
    }

    fn upload(&mut self, job: &Job) -> Result<String> {
        let how = "push=true,push-by-digest=true,name-canonical=true,oci-mediatypes=true";
        let output = format!("type=image,name={},{how}", job.repository);
        // An index even of one platform, which `tag` would otherwise wrap in one of another digest.
        let as_index = "--build-arg=BUILDKIT_MULTI_PLATFORM=1";
        self.derive(job, "", self.start(job, job.platforms, &output).arg(as_index))?;
        self.digest()
    }

    fn tag(&mut self, job: &Job, digest: &str, tag: &str) -> Result<()> {
        let names =
            [format!("--tag={}:{tag}", job.repository), format!("{}@{digest}", job.repository)];
        self.runner.run(Command::new("docker").args(["buildx", "imagetools", "create"]).args(names))
    }

    /// Docker's classic store holds one platform of an image.
    fn keep(&mut self, job: &Job, tags: &[String]) -> Result<()> {
        let arch = job.platforms.iter().find(|&&arch| arch == Arch::HOST).or(job.platforms.first());
        let mut build = self.start(job, arch.copied().as_slice(), "type=docker");
        self.derive(
            job,
            "",
            build.args(tags.iter().map(|tag| format!("--tag={}:{tag}", job.repository))),
        )
    }
}
