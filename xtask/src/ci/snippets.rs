//! The check that the manual's first steps work as typed, in new crates outside the checkout.
//!
//! A shell block of `cargo add` lines starts a crate. The Rust blocks after it that open with a path
//! in a comment are its files.

use super::setup;
use crate::kernels::target_folder;
use anyhow::{Context, Result, ensure};
use std::path::Path;
use xshell::{Shell, cmd};

#[derive(Default)]
struct Crate {
    commands: String,
    files: Vec<(String, String)>,
}

pub(super) fn check(sh: &Shell) -> Result<()> {
    setup::rust_src(sh)?;
    let readme = sh.read_file("README.md")?;
    let mut first = crates(&readme).pop().context("the README has no `cargo add`")?;
    let program = blocks(&readme).find(|(language, _)| *language == "rust");
    first
        .files
        .push(("src/main.rs".into(), program.context("the README has no program")?.1.into()));
    first.files.push((
        "src/bin/rustdoc.rs".into(),
        first_example(&sh.read_file("crates/prim/src/lib.rs")?)?,
    ));
    let mut all = vec![first];
    for page in sh.read_dir("docs")?.iter().filter(|it| it.extension() == Some("md".as_ref())) {
        all.extend(crates(&sh.read_file(page)?));
    }
    ensure!(all.len() > 1, "no page of the manual has a `cargo add`");

    let target = target_folder()?;
    let repository = target.join("snippets");
    commit_checkout(sh, &repository)?;
    let _url = sh.push_env("IRONSTONE", format!("file://{}", repository.display()));
    // These let the crates reuse the workspace's compiled dependencies and kernels.
    let _target = sh.push_env("CARGO_TARGET_DIR", &target);
    let _debug = sh.push_env("CARGO_PROFILE_DEV_DEBUG", "false");
    let _arch = sh.push_env("IRONSTONE_ARCH", "sm_90");
    all.iter().try_for_each(|it| it.build_and_run(sh))
}

impl Crate {
    fn build_and_run(&self, sh: &Shell) -> Result<()> {
        let folder = sh.create_temp_dir()?;
        let _inside = sh.push_dir(folder.path());
        cmd!(sh, "cargo init --lib --vcs none --name snippet").run()?;
        sh.cmd("sh").args(["-euc", &self.commands]).run()?;
        self.files.iter().try_for_each(|(path, text)| sh.write_file(path, text))?;
        cmd!(sh, "cargo build").run()?;
        for (path, _) in &self.files {
            let other = path.strip_prefix("src/bin/").and_then(|file| file.strip_suffix(".rs"));
            if let Some(binary) = other.or((path == "src/main.rs").then_some("snippet")) {
                cmd!(sh, "cargo run --quiet --bin {binary}").run()?;
            }
        }
        Ok(())
    }
}

/// The language and text of each fenced block.
fn blocks(markdown: &str) -> impl Iterator<Item = (&str, &str)> {
    markdown.split("```").skip(1).step_by(2).filter_map(|block| block.split_once('\n'))
}

fn crates(markdown: &str) -> Vec<Crate> {
    let mut crates = Vec::new();
    for (language, text) in blocks(markdown) {
        let path = text.lines().next().and_then(|line| line.strip_prefix("// "));
        if language == "sh" && text.contains("cargo add") {
            crates.push(Crate { commands: text.into(), ..Crate::default() });
        } else if let (Some(path), Some(last)) =
            (path.filter(|it| it.ends_with(".rs")), crates.last_mut())
        {
            last.files.push((path.into(), text.into()));
        }
    }
    crates
}

/// The first example in a crate's documentation, as a program: the lines that a reader sees.
fn first_example(source: &str) -> Result<String> {
    let lines = source.lines().map_while(|line| line.strip_prefix("//!"));
    let shown: String =
        lines.filter(|line| !line.starts_with(" # ")).map(|line| format!("{line}\n")).collect();
    let (_, body) = blocks(&shown).next().context("prim's documentation has no example")?;
    Ok(format!("fn main() -> Result<(), Box<dyn std::error::Error>> {{\n{body} Ok(())\n}}"))
}

/// Makes `folder` a repository of the checkout's files, committed or not. The same files give the
/// same commit, so that cargo neither fetches nor builds them again.
fn commit_checkout(sh: &Shell, folder: &Path) -> Result<()> {
    sh.remove_path(folder)?;
    cmd!(sh, "git init --quiet {folder}").run()?;
    let git = || {
        let identity = ["AUTHOR", "COMMITTER"].into_iter().flat_map(|role| {
            [("NAME", "ci"), ("EMAIL", "ci@localhost"), ("DATE", "@0 +0000")]
                .map(|(what, value)| (format!("GIT_{role}_{what}"), value))
        });
        cmd!(sh, "git --git-dir={folder}/.git --work-tree=.").envs(identity)
    };
    git().args(["add", "--all"]).run()?;
    Ok(git().args(["commit", "--quiet", "--no-gpg-sign", "--message=Checkout"]).run()?)
}
