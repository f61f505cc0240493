//! The flags that ask GitHub, against a stand-in for `gh`.

use crate::fixture::{Outcome, Repo, assert_contains};
use serde_json::{Value, json};

const GH: &str = r#"
echo "$*" >> calls
case "$*" in
    *--method*) cat > posted; echo '{"id": 1}' ;;
    "run view"*) cat "run-$3" ;;
    "run list"*) cat runs ;;
    */actions/runs/*) cat run ;;
    */pulls*) cat pulls ;;
    *) cat comments ;;
esac"#;

fn with_gh(repo: &Repo, line: &str, answers: &[(&str, Value)]) -> Outcome {
    answers.iter().for_each(|(file, answer)| repo.write(file, answer.to_string()));
    let mut xtask = repo.xtask_command();
    repo.stand_in(&mut xtask, "gh", GH);
    Outcome::of(xtask.args(line.split(' ')))
}

#[test]
fn runs_name_the_two_sides() {
    let repo = Repo::new();
    let [first, second] = ["First", "Second"].map(|subject| repo.commit(subject, &[]));
    let run = |sha, conclusion| json!({"headSha": sha, "conclusion": conclusion});
    let answers = [("run-1", run(&first, "")), ("run-2", run(&second, ""))];
    let diff =
        with_gh(&repo, "manifest diff --format json --workflow-mode --start 1 --end 2", &answers)
            .json();
    assert_eq!([&diff["start"], &diff["end"]], [&first, &second]);

    let line = "manifest diff --format json --find-last-run ci.yml --branch dev --end HEAD";
    let runs = json!([run(&second, "cancelled"), run(&first, "failure")]);
    assert_eq!(with_gh(&repo, line, &[("runs", runs)]).json()["start"], first);
    assert_contains(&repo.read("calls"), &["--workflow=ci.yml --branch=dev --limit 500"]);
    with_gh(&repo, line, &[("runs", json!([]))]).fails_with(&["ci.yml", "500 runs"]);
}

#[test]
fn one_comment_is_kept_on_the_pull_request_that_the_run_built() {
    let repo = Repo::new();
    let [first, second] = ["First", "Second"].map(|subject| repo.commit(subject, &[]));
    repo.write("diff.json", repo.diff(&[]).text());
    let pull =
        |number, sha, id| json!({"number": number, "head": {"sha": sha, "repo": {"id": id}}});
    let marked =
        |id, login| json!({"id": id, "user": {"login": login}, "body": "<!-- manifest-diff -->"});
    let run = json!({"head_sha": second, "head_repository": {"id": 9}, "html_url": "link"});
    let pulls = json!([[pull(1, &first, 9), pull(2, &second, 8)], [pull(3, &second, 9)]]);
    let line = "manifest comment diff.json --run 5";
    with_gh(
        &repo,
        line,
        &[("run", run), ("pulls", pulls), ("comments", json!([[marked(6, "other")]]))],
    )
    .text();
    with_gh(&repo, line, &[("comments", json!([[marked(7, "github-actions[bot]")]]))]).text();

    let calls = repo.read("calls");
    let writes = calls.lines().filter(|call| call.contains("--method"));
    assert_eq!(
        Vec::from_iter(writes.map(|call| call.trim_start_matches("api repos/{owner}/{repo}/"))),
        ["issues/3/comments --method POST --input -", "issues/comments/7 --method PATCH --input -"]
    );
    assert_contains(&repo.read("posted"), &["<!-- manifest-diff -->\\n## Manifest diff", "(link)"]);
}
