//! `cargo xtask matrix`: what CI builds for an event.

use crate::files;
use anyhow::Result;
use provenance::Repository;
use release::matrix::{Matrix, Trigger};
use std::path::PathBuf;

/// Print, as JSON, the GPU families that CI builds for an event
#[derive(clap::Args)]
pub(crate) struct Command {
    /// pull_request, merge_group, push, schedule or workflow_dispatch
    #[arg(long)]
    event: String,
    /// The pull request's labels, separated by commas
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    labels: Vec<String>,
    /// Build these targets and families, in place of the tier's
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    families: Vec<String>,
    /// A path that changed; repeatable
    #[arg(long, value_name = "PATH", conflicts_with = "changed_since")]
    changed: Option<Vec<String>>,
    /// Take the paths that changed since this revision
    #[arg(long, value_name = "REV")]
    changed_since: Option<String>,
    /// The git repository
    #[arg(long, value_name = "DIR", default_value = ".")]
    repo: PathBuf,
}

impl Command {
    pub(crate) fn run(mut self) -> Result<()> {
        if self.changed_since.is_some() {
            self.changed = changed_paths(&Repository::open(self.repo)?, self.changed_since)?;
        }
        self.families.retain(|name| !name.trim().is_empty());
        let Self { event, labels, families, changed: changed_paths, .. } = self;
        let matrix = Matrix::plan(&Trigger { event, labels, families, changed_paths })?;
        files::print(&format!("{}\n", serde_json::to_string(&matrix)?))
    }
}

/// What HEAD changed since it left `since`. That is not known if `since` is blank, or all zeros,
/// which is how GitHub names the commit before a new branch.
pub(crate) fn changed_paths(
    repository: &Repository,
    since: Option<String>,
) -> Result<Option<Vec<String>>> {
    let Some(since) = since.filter(|since| since.chars().any(|c| c != '0')) else {
        return Ok(None);
    };
    let start = repository.merge_base(&since, "HEAD")?;
    Ok(Some(repository.changed_paths(&start, &repository.commit("HEAD")?)?))
}
