//! `cargo xtask manifest`: what a commit pins, and what a change does to that.

use crate::files;
use anyhow::{Context, Result, bail, ensure};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use provenance::diff::Kind;
use provenance::{Diff, Format, Gate, History, Manifest, Repository, github};
use std::env;
use std::path::{Path, PathBuf};

/// Record what a commit pins, or compare two such records
#[derive(clap::Args)]
pub(crate) struct Command {
    /// The git repository, which may be bare
    #[arg(long, global = true, value_name = "DIR", default_value = ".")]
    repo: PathBuf,
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    Generate(Generate),
    Diff(Compare),
    Comment(Comment),
}

impl Command {
    pub(crate) fn run(self) -> Result<()> {
        match self.action {
            Action::Generate(action) => action.run(&Repository::open(self.repo)?),
            Action::Diff(action) => action.run(&self.repo),
            Action::Comment(action) => action.run(&Repository::open(self.repo)?),
        }
    }
}

/// Write a commit's manifest, from git objects alone
#[derive(clap::Args)]
struct Generate {
    /// The revision to describe
    #[arg(long, value_name = "REV", default_value = "HEAD")]
    commit: String,
    /// Where to write it [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Record the kernels of the packs in this folder
    #[arg(long, value_name = "DIR")]
    kernels: Option<PathBuf>,
    /// Record the build flags in this JSON file
    #[arg(long, value_name = "FILE")]
    flag_settings: Option<PathBuf>,
    /// Record the version of the build's packages
    #[arg(long, value_name = "VERSION")]
    rocm_package_version: Option<String>,
    /// Record that a submodule was built from this checkout's HEAD, not from its pin
    #[arg(long, value_name = "NAME=DIR", value_parser = crate::parse_pair)]
    source: Vec<(String, String)>,
}

impl Generate {
    fn run(self, repository: &Repository) -> Result<()> {
        let mut manifest = Manifest::generate(repository, &self.commit)?;
        manifest.github_job = crate::variable("GITHUB_JOB");
        manifest.github_run_id = crate::variable("GITHUB_RUN_ID");
        if let Some(folder) = &self.kernels {
            manifest.record_kernels(folder)?;
        }
        if let Some(file) = &self.flag_settings {
            manifest.record_flags(file)?;
        }
        if let Some(version) = &self.rocm_package_version {
            manifest.record_package_version(version);
        }
        for (name, folder) in &self.source {
            manifest.record_override(name, Repository::open(folder)?.commit("HEAD")?)?;
        }
        match &self.output {
            Some(path) => Ok(output_file::write(path, manifest.to_json())?),
            None => files::print(&manifest.to_json()),
        }
    }
}

/// Report what changed between two revisions or manifest files
#[derive(clap::Args)]
struct Compare {
    /// The earlier revision or manifest file
    #[arg(long, value_name = "A")]
    start: Option<String>,
    /// The later revision or manifest file
    #[arg(long, value_name = "B")]
    end: String,
    /// Start where --end left this branch; overrides the other starts
    #[arg(long, value_name = "BRANCH")]
    pr_base_ref: Option<String>,
    /// Start at this workflow's last finished run, found with gh; overrides --start
    #[arg(long, value_name = "WORKFLOW")]
    find_last_run: Option<String>,
    /// The branch that --find-last-run searches
    #[arg(long, default_value = "main")]
    branch: String,
    /// Take --start and --end as the numbers of workflow runs, found with gh
    #[arg(long)]
    workflow_mode: bool,
    /// The report's format [default: markdown, or all three with --output-dir]
    #[arg(long, value_parser = PossibleValuesParser::new(["markdown", "html", "json"])
        .try_map(|name| name.parse::<Format>()))]
    format: Option<Format>,
    /// Write manifest-diff.md, .html or .json here, in place of standard output
    #[arg(long, value_name = "DIR")]
    output_dir: Option<PathBuf>,
    /// A repository that holds submodules' commits; repeatable
    #[arg(long, value_name = "DIR")]
    objects: Vec<PathBuf>,
    /// Fetch nothing
    #[arg(long)]
    offline: bool,
    /// Where fetched history is kept [default: target/submodule-history]
    #[arg(long, value_name = "DIR")]
    cache_dir: Option<PathBuf>,
    /// Fail on these findings, or where they cannot be ruled out: reverted, diverged, downgrade,
    /// spill, vanished, registers, source
    #[arg(long, value_name = "KINDS", value_delimiter = ',')]
    deny: Vec<Kind>,
    /// Waive the findings of this submodule, crate, kernel, target or section; repeatable
    #[arg(long, value_name = "NAME")]
    allow: Vec<String>,
}

impl Compare {
    fn run(self, folder: &Path) -> Result<()> {
        // Two manifest files need no repository, so failing to open it may never matter.
        let open = || {
            let repository = Repository::open(folder)?;
            Ok(if self.offline { repository.offline() } else { repository })
        };
        let superproject = if folder == Path::new(".") { open().ok() } else { Some(open()?) };
        let repository = || superproject.clone().map_or_else(open, Ok);

        let end = self.side(&self.end, repository)?;
        let start = self.start(&end, repository)?;
        let gate = Gate::deny(self.deny.iter().copied()).allow(&self.allow);
        let diff = Diff::between(&start, &end, &self.history(superproject.as_ref())?, &gate);
        self.report(&diff)?;
        let denied: String = diff.denied().map(|finding| format!("\n  {finding}")).collect();
        ensure!(denied.is_empty(), "denied (`--allow NAME` waives one):{denied}");
        Ok(())
    }

    fn side(&self, name: &str, repository: impl Fn() -> Result<Repository>) -> Result<Manifest> {
        let path = Path::new(name);
        if self.workflow_mode {
            let repository = repository()?;
            Ok(Manifest::generate(&repository, github::run_commit(&repository, name)?.as_str())?)
        } else if name.ends_with(".json") || path.exists() && !path.is_dir() {
            Ok(Manifest::read(path)?)
        } else {
            Ok(Manifest::generate(&repository()?, name)?)
        }
    }

    fn start(&self, end: &Manifest, open: impl Fn() -> Result<Repository>) -> Result<Manifest> {
        // Workflows pass every flag, and leave blank those that they do not mean.
        let given = |flag: &Option<String>| flag.clone().filter(|text| !text.trim().is_empty());
        let commit = if let Some(base) = given(&self.pr_base_ref) {
            let end = end.commit.as_ref().context("--pr-base-ref needs a commit at --end")?;
            open()?.merge_base(&base, end.as_str())?
        } else if let Some(workflow) = given(&self.find_last_run) {
            github::last_run_commit(&open()?, &workflow, &self.branch)?
        } else if let Some(start) = given(&self.start) {
            return self.side(&start, open);
        } else {
            bail!("one of --start, --pr-base-ref and --find-last-run is needed");
        };
        Ok(Manifest::generate(&open()?, commit.as_str())?)
    }

    fn history(&self, superproject: Option<&Repository>) -> Result<History> {
        let mut history = superproject.into_iter().fold(History::new(), History::with_checkouts_of);
        for folder in &self.objects {
            history = history.with_objects(Repository::open(folder).context("--objects")?);
        }
        if self.offline {
            return Ok(history);
        }
        Ok(history.with_fetch_into(match &self.cache_dir {
            Some(folder) => env::current_dir()?.join(folder),
            None => crate::kernels::target_folder()?.join("submodule-history"),
        }))
    }

    fn report(&self, diff: &Diff) -> Result<()> {
        let Some(folder) = &self.output_dir else {
            return files::print(&diff.render(self.format.unwrap_or(Format::Markdown))?);
        };
        let formats = self.format.map_or(Format::ALL.into(), |format| vec![format]);
        let report = |format: Format| Ok((folder.join(format.file_name()), diff.render(format)?));
        let reports: Vec<_> = formats.into_iter().map(report).collect::<Result<_>>()?;
        output_file::write_all(&reports)?;
        reports.iter().for_each(|(path, _)| eprintln!("wrote {}", path.display()));
        Ok(())
    }
}

/// Post a diff on its pull request with gh, or update the comment posted before
#[derive(clap::Args)]
struct Comment {
    /// The diff, as `diff --format json` wrote it
    diff: PathBuf,
    /// The workflow run that made it, whose commit picks the pull request
    #[arg(long)]
    run: u64,
    /// The account that gh comments as
    #[arg(long, default_value = "github-actions[bot]")]
    author: String,
}

impl Comment {
    fn run(self, repository: &Repository) -> Result<()> {
        let pulls = github::comment(repository, self.run, &self.author, &Diff::read(&self.diff)?)?;
        if pulls.is_empty() {
            eprintln!("no open pull request is still at the commit of run {}", self.run);
        }
        pulls.iter().for_each(|number| eprintln!("commented on pull request {number}"));
        Ok(())
    }
}
