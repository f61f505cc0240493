//! buildah, which needs no daemon.

use super::{Engine, Job};
use crate::Result;
use crate::images::runner::Runner;
use crate::images::{Arch, reference};
use std::collections::BTreeMap;
use std::process::Command;

/// Where an emulator appears in a container of another platform.
const EMULATOR: &str = "/.emulator";

pub(super) struct Buildah<'a> {
    runner: &'a Runner,
    isolation: Option<&'a str>,
    /// The ID of each image built, by name and platform.
    built: BTreeMap<(String, Arch), String>,
    /// The manifest list of each image uploaded, by name.
    lists: BTreeMap<String, String>,
}

impl<'a> Buildah<'a> {
    pub(super) fn new(runner: &'a Runner, isolation: Option<&'a str>) -> Self {
        Self { runner, isolation, built: BTreeMap::new(), lists: BTreeMap::new() }
    }

    fn id(&self, name: &str, arch: Arch) -> &str {
        &self.built[&(name.to_owned(), arch)]
    }

    fn isolated(&self, subcommand: &str) -> Command {
        let mut command = buildah([subcommand]);
        command.args(self.isolation.map(|isolation| format!("--isolation={isolation}")));
        command
    }

    /// Never with `--digestfile`, which makes buildah 1.28 report a failed push as a success.
    fn push(&self, job: &Job, instances: &str, suffix: &str) -> Result<()> {
        let mut push = buildah(["manifest", "push", "--quiet", instances]);
        push.args(reference::is_loopback(&job.repository).then_some("--tls-verify=false"));
        push.arg(&self.lists[&job.image.name]).arg(format!("docker://{}{suffix}", job.repository));
        self.runner.run(&mut push)
    }
}

fn buildah<'a>(args: impl IntoIterator<Item = &'a str>) -> Command {
    let mut command = Command::new("buildah");
    command.args(args);
    command
}

impl Engine for Buildah<'_> {
    fn build(&mut self, job: &Job) -> Result<()> {
        for &arch in job.platforms {
            let id_file = self.runner.scratch("id");
            let mut build = self.isolated("build");
            build.args(["--layers", "--format=oci", &format!("--platform={arch}")]);
            build.arg(format!("--timestamp={}", job.seconds)).arg("--iidfile").arg(&id_file);
            let base = job.image.base.as_deref().unwrap_or_default();
            build.args(reference::is_loopback(base).then_some("--tls-verify=false"));
            build.args(job.image.parent.as_ref().map(|_| "--pull-never"));
            let parent = job.image.parent.as_ref().map(|parent| self.id(parent, arch));
            job.describe(&mut build, parent.unwrap_or(base));
            self.runner.run(&mut build)?;
            let id = self.runner.digest(&id_file, Some)?.replace("sha256:", "");
            self.built.insert((job.image.name.clone(), arch), id);
        }
        Ok(())
    }

    fn smoke_test(&mut self, job: &Job) -> Result<()> {
        for &arch in job.platforms {
            // Lending the emulator works even where the kernel has none registered.
            let emulator = match arch {
                _ if arch == Arch::HOST => None,
                Arch::Amd64 => which::which("qemu-x86_64-static").ok(),
                Arch::Arm64 => which::which("qemu-aarch64-static").ok(),
            };
            let mut from =
                buildah(["from", "--quiet", "--pull-never", self.id(&job.image.name, arch)]);
            let container = self.runner.read(&mut from)?;
            let outcome = job.smoke().try_for_each(|words| {
                let mut run = self.isolated("run");
                run.args(
                    emulator.iter().map(|e| format!("--volume={}:{EMULATOR}:ro", e.display())),
                );
                run.args([&container, "--"]).args(emulator.as_ref().map(|_| EMULATOR));
                self.runner.run(run.args(words))
            });
            outcome.and(self.runner.run(&mut buildah(["rm", &container])))?;
        }
        Ok(())
    }

    /// buildah pushes under no tag only to a digest that it is told, and the digest depends on how
    /// layers are compressed. So the index is first made on disk, from compressed images.
    fn upload(&mut self, job: &Job) -> Result<String> {
        let layout = format!("oci:{}", self.runner.scratch("layout").display());
        let name = &job.image.name;
        let list = format!("localhost/ironstone-upload-{}/{name}", std::process::id());
        self.runner.run(&mut buildah(["manifest", "create", &list]))?;
        self.lists.insert(name.clone(), list.clone());
        for &arch in job.platforms {
            let copy = format!("{layout}:{name}-{}", arch.name());
            self.runner.run(&mut buildah(["push", "--quiet", self.id(name, arch), &copy]))?;
            // Without an annotation the list would be Docker's kind, and be converted on the way.
            let annotation = format!("--annotation=org.opencontainers.image.title={name}");
            self.runner.run(&mut buildah(["manifest", "add", &annotation, &list, &copy]))?;
        }
        let digest_file = self.runner.scratch(&format!("{name}.digest"));
        let mut index = buildah(["manifest", "push", "--quiet", "--all=false", "--digestfile"]);
        self.runner.run(index.arg(&digest_file).args([list, format!("{layout}:{name}")]))?;
        let digest = self.runner.digest(&digest_file, Some)?;
        self.push(job, "--all", &format!("@{digest}"))?;
        Ok(digest)
    }

    fn tag(&mut self, job: &Job, _digest: &str, tag: &str) -> Result<()> {
        self.push(job, "--all=false", &format!(":{tag}"))
    }

    fn keep(&mut self, job: &Job, tags: &[String]) -> Result<()> {
        for &arch in job.platforms {
            let suffix =
                if arch == Arch::HOST { String::new() } else { format!("-{}", arch.name()) };
            let names = tags.iter().map(|tag| format!("{}:{tag}{suffix}", job.repository));
            self.runner.run(buildah(["tag", self.id(&job.image.name, arch)]).args(names))?;
        }
        Ok(())
    }
}

impl Drop for Buildah<'_> {
    fn drop(&mut self) {
        if !self.lists.is_empty() {
            // A list that stays behind costs a few bytes, and buildah has said why.
            let _ = self.runner.run(buildah(["manifest", "rm"]).args(self.lists.values()));
        }
    }
}
