//! Throwaway git repositories, and xtask run inside them.

use release::images::TABLE;
use serde_json::Value;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use tempfile::TempDir;

pub(crate) struct Repo(TempDir);

/// What a command did.
pub(crate) struct Outcome {
    passed: bool,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

impl Outcome {
    pub(crate) fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into());
        Self { passed: output.status.success(), stdout, stderr }
    }

    #[track_caller]
    pub(crate) fn text(self) -> String {
        assert!(self.passed, "{}{}", self.stdout, self.stderr);
        self.stdout.trim_end().into()
    }

    #[track_caller]
    pub(crate) fn json(self) -> Value {
        serde_json::from_str(&self.text()).unwrap()
    }

    #[track_caller]
    pub(crate) fn fails_with(&self, parts: &[&str]) {
        assert!(!self.passed, "it passed: {}", self.stdout);
        assert_contains(&self.stderr, parts);
    }
}

#[track_caller]
pub(crate) fn assert_contains(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "no {part:?} in:\n{text}");
    }
}

/// One column of a JSON array of objects.
pub(crate) fn column(rows: &Value, key: &str) -> Value {
    rows.as_array().unwrap().iter().map(|row| row[key].clone()).collect()
}

impl Repo {
    pub(crate) fn new() -> Self {
        let repo = Self(TempDir::new().unwrap());
        repo.git(&["init", "--quiet", "--initial-branch=main"]);
        repo
    }

    /// A repository with this project's Dockerfiles and table of images.
    pub(crate) fn with_images() -> Self {
        let repo = Self::new();
        let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
        let names = fs::read_dir(root.join("dockerfiles")).unwrap().map(|e| e.unwrap().file_name());
        for file in
            names.map(|name| format!("dockerfiles/{}", name.display())).chain([TABLE.into()])
        {
            repo.write(&file, fs::read(root.join(&file)).unwrap());
        }
        repo.git(&["add", "."]);
        repo.commit("Images", &[]);
        repo
    }

    pub(crate) fn clone_with(&self, options: &[&str]) -> Self {
        let clone = Self(TempDir::new().unwrap());
        clone.git(&[&["clone", "--quiet", "--no-local"], options, &[self.dir(), "."]].concat());
        clone
    }

    pub(crate) fn dir(&self) -> &str {
        self.0.path().to_str().unwrap()
    }

    pub(crate) fn path(&self, relative: &str) -> PathBuf {
        self.0.path().join(relative)
    }

    /// A command in the repository, which sees neither the user's git settings nor CI's variables.
    pub(crate) fn command(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(program.as_ref());
        for (name, _) in
            std::env::vars_os().filter(|(name, _)| name.as_encoded_bytes().starts_with(b"GIT"))
        {
            command.env_remove(name);
        }
        command.env("GIT_CONFIG_GLOBAL", self.path("no-config")).env("GIT_CONFIG_NOSYSTEM", "1");
        command.current_dir(self.dir());
        command
    }

    #[track_caller]
    pub(crate) fn git(&self, args: &[&str]) -> String {
        let identity = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"];
        Outcome::of(self.command("git").args(identity).args(args)).text()
    }

    pub(crate) fn xtask_command(&self) -> Command {
        self.command(env!("CARGO_BIN_EXE_xtask"))
    }

    /// Runs xtask with the words of `line`, and then `more`.
    pub(crate) fn xtask(&self, line: &str, more: &[&str]) -> Outcome {
        Outcome::of(self.xtask_command().args(line.split_whitespace()).args(more))
    }

    /// The last commit's diff, made offline.
    pub(crate) fn diff(&self, more: &[&str]) -> Outcome {
        self.xtask("manifest diff --start HEAD~ --end HEAD --offline --format json", more)
    }

    pub(crate) fn write(&self, file: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(file).parent().unwrap()).unwrap();
        fs::write(self.path(file), contents).unwrap();
    }

    pub(crate) fn read(&self, file: &str) -> String {
        fs::read_to_string(self.path(file)).unwrap()
    }

    pub(crate) fn commit(&self, subject: &str, files: &[(&str, &str)]) -> String {
        for (file, text) in files {
            self.write(file, text);
            self.git(&["add", "--", file]);
        }
        self.git(&["commit", "--quiet", "--allow-empty", "--message", subject]);
        self.git(&["rev-parse", "HEAD"])
    }

    /// Commits submodules, each as its name, URL and pin, at `libs/<name>`.
    pub(crate) fn pin(&self, submodules: &[(&str, &str, &str)]) -> String {
        self.git(&["rm", "--quiet", "-rf", "--cached", "--ignore-unmatch", "libs"]);
        let mut settings = String::new();
        for (name, url, pin) in submodules {
            settings += &format!("[submodule {name:?}]\npath = libs/{name}\nurl = {url:?}\n");
            self.git(&[
                "update-index",
                "--add",
                "--cacheinfo",
                "160000",
                pin,
                &format!("libs/{name}"),
            ]);
        }
        self.commit("Pin", &[(".gitmodules", &settings)])
    }

    /// A superproject whose last commit moves `lib` between two commits of this repository.
    pub(crate) fn bumped(&self, old: &str, new: &str) -> Self {
        let top = Self::new();
        top.pin(&[("lib", self.dir(), old)]);
        top.pin(&[("lib", self.dir(), new)]);
        top
    }

    /// Puts a shell script on the `PATH` of `command`, ahead of any real program of that name.
    #[cfg(unix)]
    pub(crate) fn stand_in(&self, command: &mut Command, name: &str, script: &str) {
        self.write(&format!("bin/{name}"), format!("#!/bin/sh\n{script}"));
        let permissions = std::os::unix::fs::PermissionsExt::from_mode(0o755);
        fs::set_permissions(self.path("bin").join(name), permissions).unwrap();
        command.env("PATH", format!("{}/bin:{}", self.dir(), std::env::var("PATH").unwrap()));
    }

    /// Writes a pack of kernels, each as its name and its registers and stack, if known.
    pub(crate) fn pack(&self, folder: &str, target: &str, kernels: &[(&str, Option<(u32, u32)>)]) {
        use simt::pack::{self, Module, Usage};
        let module = |&(name, usage): &(&str, Option<(u32, u32)>)| {
            let usage = usage.map_or(Usage::default(), |(used, stack)| Usage::new(used, stack));
            Module::new(name, simt::KernelInfo::new(64), usage, name.as_bytes()).unwrap()
        };
        let bytes = pack::write("prim", target, 1, &Vec::from_iter(kernels.iter().map(module)));
        self.write(&format!("{folder}/{}", pack::file_name("prim", target)), bytes.unwrap());
    }
}
