//! From an event, its labels and the paths that it changed, to the GPU targets that CI builds.

use crate::{Error, Family, Result, family};
use manifests::gpu::{self, Tier};
use serde::Serialize;

/// A change here may break one target alone, so every target is built.
const EVERY_TARGET: [&str; 4] = [
    "manifests/gpu-targets.toml",
    "rust-toolchain.toml",
    "crates/simt-build/src/",
    "crates/simt/src/arch/",
];
/// A change here cannot affect a pack.
const NO_TARGET: [&str; 5] =
    ["docs/", "dockerfiles/", "manifests/images.toml", "LICENSE", ".gitignore"];

/// What CI is asked to build.
#[derive(Clone, Debug, Default)]
pub struct Trigger {
    /// GitHub's name for the event.
    pub event: String,
    /// A pull request's labels.
    pub labels: Vec<String>,
    /// Targets and families that were asked for by hand, in place of the tier's.
    pub families: Vec<String>,
    /// The paths that changed; `None` if that is not known.
    pub changed_paths: Option<Vec<String>>,
}

/// The jobs to run.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Matrix {
    /// The tier that is built.
    pub tier: Tier,
    /// Why these jobs, in words.
    pub reason: String,
    /// Every target that is built, separated by commas.
    pub targets: String,
    /// One job per family.
    pub jobs: Vec<Job>,
}

/// One family's packs. They are built on Linux, and serve every host.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Job {
    /// The family's key.
    pub family: String,
    /// The targets, as `cargo xtask kernels --arch` takes them.
    pub targets: String,
}

impl Matrix {
    /// Decides what to build.
    pub fn plan(trigger: &Trigger) -> Result<Self> {
        let Trigger { event, labels, families, changed_paths } = trigger;
        let tier = match &**event {
            "pull_request" | "merge_group" => Tier::Presubmit,
            "push" => Tier::Postsubmit,
            "schedule" | "workflow_dispatch" => Tier::Nightly,
            _ => {
                let known = "pull_request, merge_group, push, schedule and workflow_dispatch";
                return Err(Error::input(event, format!("the events are {known}")));
            }
        };
        let labelled = |name| labels.iter().any(|label| label == name);
        if labelled("ci:skip") {
            return Ok(Self::of(tier, "the label ci:skip".into(), Vec::new()));
        }

        // A mistyped target must not pass as an unrelated label.
        let is_gpu = |label: &&String| {
            label.starts_with("gfx")
                || label.starts_with("sm_")
                || Family::group(gpu::targets()).iter().any(|family| family.key == **label)
        };
        let named = labels.iter().filter(is_gpu).chain(families).map(|name| family::targets(name));
        let named = named.collect::<Result<Vec<_>>>()?.concat();

        let under = |places: &[&str], path: &str| places.iter().any(|at| path.starts_with(at));
        let paths = changed_paths.as_deref().filter(|_| tier != Tier::Nightly);
        let risky = paths.into_iter().flatten().find(|path| under(&EVERY_TARGET, path));
        let is_inert = |path: &String| path.ends_with(".md") || under(&NO_TARGET, path);
        let (built, reason) = if labelled("ci:run-all-archs") {
            (Some(Tier::Nightly), "the label ci:run-all-archs".into())
        } else if !families.is_empty() {
            (None, "the families asked for".into())
        } else if let Some(path) = risky {
            (Some(Tier::Nightly), format!("a change to {path}"))
        } else if paths.is_some_and(|paths| paths.iter().all(is_inert)) {
            (None, "no change that affects kernels".into())
        } else {
            (Some(tier), format!("the event {event}"))
        };

        let is_built = |target: &&gpu::Target| Some(target.tier) <= built || named.contains(target);
        let families = Family::group(gpu::targets().iter().filter(is_built));
        Ok(Self::of(built.unwrap_or(tier), reason, families))
    }

    fn of(tier: Tier, reason: String, families: Vec<Family>) -> Self {
        let targets = Vec::from_iter(families.iter().map(Family::target_list)).join(",");
        let job = |family: Family| Job { targets: family.target_list(), family: family.key };
        Self { tier, reason, targets, jobs: families.into_iter().map(job).collect() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn plan(event: &str, labels: &str, paths: &str) -> Result<Matrix> {
        let words = |text: &str| text.split_whitespace().map(String::from).collect();
        let changed_paths = (!paths.is_empty()).then(|| words(paths));
        Matrix::plan(&Trigger {
            event: event.into(),
            labels: words(labels),
            changed_paths,
            families: vec![],
        })
    }

    fn built(event: &str, labels: &str, paths: &str) -> Vec<String> {
        plan(event, labels, paths)
            .unwrap()
            .targets
            .split_terminator(',')
            .map(String::from)
            .collect()
    }

    #[test]
    fn tiers_accumulate() {
        let [pull, push, night] = ["pull_request", "push", "schedule"].map(|e| built(e, "", ""));
        assert_eq!(
            pull.join(" "),
            "gfx942 gfx1100 gfx1101 gfx1102 gfx1103 gfx1151 gfx1200 gfx1201 sm_90"
        );
        assert!(pull.iter().all(|target| push.contains(target)) && push.contains(&"gfx950".into()));
        assert_eq!(night.len(), gpu::targets().len());
        assert!(plan("release", "", "").is_err());
    }

    #[test]
    fn labels_add_to_a_pull_request_or_skip_it() {
        assert_eq!(built("pull_request", "bug gfx94x turing", "README.md"), ["gfx942", "sm_75"]);
        assert_eq!(built("pull_request", "ci:run-all-archs", ""), built("schedule", "", ""));
        assert!(built("pull_request", "ci:skip gfx94x", "").is_empty());
        assert!(plan("pull_request", "gfx9999", "").unwrap_err().to_string().contains("gfx942"));
    }

    #[test]
    fn paths_narrow_or_widen_the_build() {
        assert!(built("push", "", "README.md docs/a.svg").is_empty());
        assert_eq!(built("push", "", "README.md Cargo.lock"), built("push", "", ""));
        let everything = built("schedule", "", "README.md");
        assert_eq!(built("pull_request", "", "rust-toolchain.toml"), everything);
    }
}
