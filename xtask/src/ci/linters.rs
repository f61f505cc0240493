//! The checks of every source that is not Rust.

use anyhow::Result;
use xshell::{Shell, cmd};

pub(super) fn shell(sh: &Shell) -> Result<()> {
    let is_script = |file: &String| {
        let text = sh.read_file(file).unwrap_or_default();
        let first_line = text.lines().next().unwrap_or_default();
        file.ends_with(".sh") || first_line.starts_with("#!/") && first_line.ends_with("sh")
    };
    let scripts: Vec<_> = files(sh, &[":!*.rs"])?.into_iter().filter(is_script).collect();
    lint(sh, "shellcheck", &[], &scripts)
}

pub(super) fn c(sh: &Shell) -> Result<()> {
    let sources = files(sh, &["*.c", "*.h", "*.cc", "*.cpp", "*.hpp", "*.cu", "*.cuh", "*.hip"])?;
    lint(sh, "clang-format", &["--dry-run", "--Werror"], &sources)
}

pub(super) fn python(sh: &Shell) -> Result<()> {
    let sources = files(sh, &["*.py", "*.pyi"])?;
    lint(sh, "ruff", &["check", "--no-cache"], &sources)?;
    lint(sh, "ruff", &["format", "--no-cache", "--check"], &sources)?;
    let strict = ["--strict", "--ignore-missing-imports", "--cache-dir=target/mypy"];
    lint(sh, "mypy", &strict, &sources)
}

pub(super) fn web(sh: &Shell) -> Result<()> {
    let style = ["ci", "--error-on-warnings", "--indent-style=space", "--line-width=100"];
    lint(sh, "biome", &style, &files(sh, &["*.js", "*.css"])?)?;
    let strict = ["--noEmit", "--allowJs", "--checkJs", "--strict", "--target", "es2022"];
    lint(sh, "tsc", &strict, &files(sh, &["*.js"])?)
}

pub(super) fn dockerfiles(sh: &Shell) -> Result<()> {
    // Distributions withdraw old versions of packages, so a pinned one would break the build.
    let unpinned = ["--ignore=DL3008", "--ignore=DL3041"];
    lint(sh, "hadolint", &unpinned, &files(sh, &["*Dockerfile"])?)
}

pub(super) fn workflows(sh: &Shell) -> Result<()> {
    let workflows = files(sh, &[".github/workflows/*.yml", ".github/workflows/*.yaml"])?;
    lint(sh, "actionlint", &[], &workflows)?;
    lint(sh, "zizmor", &["--offline", "--quiet"], &files(sh, &[".github/*.yml"])?)
}

/// The files that match git's `patterns`, committed or not, unless ignored or deleted.
fn files(sh: &Shell, patterns: &[&str]) -> Result<Vec<String>> {
    let listed =
        cmd!(sh, "git ls-files -z --cached --others --exclude-standard -- {patterns...}").read()?;
    Ok(listed
        .split_terminator('\0')
        .filter(|file| sh.path_exists(file))
        .map(String::from)
        .collect())
}

fn lint(sh: &Shell, tool: &str, options: &[&str], files: &[String]) -> Result<()> {
    if files.is_empty() {
        eprintln!("no files for {tool}");
        return Ok(());
    }
    Ok(cmd!(sh, "{tool} {options...} {files...}").run()?)
}
