//! The few things that only GitHub knows, through the `gh` command and its login.

use crate::{Diff, Error, Format, ObjectId, Repository, Result, tool};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use std::process::Command;

/// How far back [`last_run_commit`] looks.
const RUNS_SEARCHED: &str = "500";
/// Starts the comment that [`comment`] keeps up to date.
const MARKER: &str = "<!-- manifest-diff -->";

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Run {
    head_sha: ObjectId,
    #[serde(default)]
    conclusion: String,
}

/// The commit that a workflow run built.
pub fn run_commit(repository: &Repository, run: &str) -> Result<ObjectId> {
    let run: u64 = run.parse().map_err(|_| Error::input(run, "not a run's number"))?;
    let args = ["run", "view", &run.to_string(), "--json=headSha"];
    Ok(gh::<Run>(repository, &args, "")?.head_sha)
}

/// The commit of a workflow's latest run on `branch` that succeeded or failed.
pub fn last_run_commit(repository: &Repository, workflow: &str, branch: &str) -> Result<ObjectId> {
    let (which, on) = (format!("--workflow={workflow}"), format!("--branch={branch}"));
    let args = ["run", "list", &which, &on, "--limit", RUNS_SEARCHED, "--json=headSha,conclusion"];
    let mut runs = gh::<Vec<Run>>(repository, &args, "")?.into_iter();
    let run = runs.find(|run| matches!(&*run.conclusion, "success" | "failure"));
    run.map(|run| run.head_sha).ok_or_else(|| {
        let reason = format!("none of its last {RUNS_SEARCHED} runs on `{branch}` ran to its end");
        Error::input(workflow, reason)
    })
}

/// Posts `diff` on the open pull requests whose head `run` built, or updates the comment that
/// `author` posted before. Returns their numbers, of which there are none after a newer push.
///
/// GitHub, not the run's artifact, says where the comment goes, since a fork controls the artifact.
pub fn comment(repository: &Repository, run: u64, author: &str, diff: &Diff) -> Result<Vec<u64>> {
    #[derive(Deserialize)]
    struct User {
        login: String,
    }
    #[derive(Deserialize, PartialEq)]
    struct Identified {
        id: u64,
    }
    #[derive(Deserialize)]
    struct WorkflowRun {
        head_sha: ObjectId,
        head_repository: Identified,
        html_url: String,
    }
    #[derive(Deserialize)]
    struct Head {
        sha: ObjectId,
        repo: Option<Identified>,
    }
    #[derive(Deserialize)]
    struct PullRequest {
        number: u64,
        head: Head,
    }
    #[derive(Deserialize)]
    struct Comment {
        id: u64,
        user: Option<User>,
        body: String,
    }

    let WorkflowRun { head_sha, head_repository, html_url } =
        gh(repository, &["api", &endpoint(&format!("actions/runs/{run}"))], "")?;
    let mut pulls: Vec<PullRequest> = pages(repository, "pulls")?;
    pulls.retain(|pull| {
        pull.head.sha == head_sha && pull.head.repo.as_ref() == Some(&head_repository)
    });

    let report = diff.render(Format::Markdown)?;
    let body =
        format!("{MARKER}\n{report}\nThe whole report is an artifact of [this run]({html_url}).\n");
    let request = serde_json::json!({ "body": body }).to_string();
    for pull in &pulls {
        let thread = format!("issues/{}/comments", pull.number);
        let ours = pages::<Comment>(repository, &thread)?.into_iter().find(|comment| {
            comment.body.starts_with(MARKER)
                && comment.user.as_ref().is_some_and(|user| user.login == author)
        });
        let (method, path) = match ours {
            Some(comment) => ("PATCH", format!("issues/comments/{}", comment.id)),
            None => ("POST", thread),
        };
        let args = ["api", &endpoint(&path), "--method", method, "--input", "-"];
        gh::<Identified>(repository, &args, &request)?;
    }
    Ok(pulls.iter().map(|pull| pull.number).collect())
}

/// The web page of a repository on GitHub, from any of its clone URLs and without their credentials.
pub fn web_url(clone_url: &str) -> Option<String> {
    let address = clone_url.split_once("://").map_or(clone_url, |(_, address)| address);
    let address = address.split_once('@').map_or(address, |(_, address)| address);
    let path = address.strip_prefix("github.com")?.strip_prefix(['/', ':'])?.trim_end_matches('/');
    let (owner, name) = path.strip_suffix(".git").unwrap_or(path).split_once('/')?;
    let is_plain = |part: &str| {
        !part.is_empty() && part.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
    };
    (is_plain(owner) && is_plain(name)).then(|| format!("https://github.com/{owner}/{name}"))
}

/// `gh` fills in the braces from `GH_REPO`, or else from the repository's remotes.
fn endpoint(path: &str) -> String {
    format!("repos/{{owner}}/{{repo}}/{path}")
}

fn pages<T: DeserializeOwned>(repository: &Repository, path: &str) -> Result<Vec<T>> {
    let args = ["api", &endpoint(&format!("{path}?per_page=100")), "--paginate", "--slurp"];
    Ok(gh::<Vec<Vec<T>>>(repository, &args, "")?.into_iter().flatten().collect())
}

fn gh<T: DeserializeOwned>(repository: &Repository, args: &[&str], input: &str) -> Result<T> {
    let name = format!("gh {}", args[..2].join(" "));
    let mut gh = Command::new("gh");
    let answer = tool::run(&name, gh.current_dir(repository.root()).args(args), input.as_bytes())?;
    serde_json::from_slice(&answer).map_err(|error| Error::input(name, error))
}
