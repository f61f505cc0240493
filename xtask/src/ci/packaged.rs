//! The check of what `cargo package` makes, with nothing else of the repository in reach.

use super::setup;
use crate::dist::published_packages;
use crate::kernels::target_folder;
use anyhow::Result;
use xshell::{Shell, cmd};

/// Each command, and arguments that make it work.
const COMMANDS: [(&str, &str); 4] = [
    ("device-info", "--json"),
    ("prim", "check --device cpu --effort quick"),
    ("dnn-host", "plugins"),
    ("autotune", "generate --out tables"),
];

/// Builds and runs the four commands, and a dependent with an operator of its own.
pub(super) fn check(sh: &Shell) -> Result<()> {
    setup::rust_src(sh)?;
    let target = target_folder()?;
    let folder = &target.join("packaged");
    sh.remove_path(folder)?;
    let packages = published_packages(sh)?.into_iter().map(|name| format!("--package={name}"));
    cmd!(sh, "cargo package -q {packages...} --no-verify --allow-dirty --target-dir {folder}")
        .run()?;
    let copied = ["xtask/tests/consumer/.", "Cargo.lock", "rust-toolchain.toml", "rustfmt.toml"];
    cmd!(sh, "cp -R {copied...} {folder}").run()?;

    let _inside = sh.push_dir(folder);
    let _target = sh.push_env("CARGO_TARGET_DIR", &target);
    let _arch = sh.push_env("IRONSTONE_ARCH", "sm_90");
    let patches = unpack(sh)?;
    sh.write_file("Cargo.toml", sh.read_file("Cargo.toml")? + &patches)?;

    cmd!(sh, "cargo fmt --package consumer --check").run()?;
    cmd!(sh, "cargo clippy --no-deps -- -D warnings").run()?;
    let binaries = COMMANDS.map(|(name, _)| format!("--bin={name}"));
    cmd!(sh, "cargo build --workspace --bin=consumer {binaries...}").run()?;
    for (name, arguments) in COMMANDS.into_iter().chain([("consumer", "")]) {
        sh.cmd(target.join("debug").join(name)).args(arguments.split_whitespace()).run()?;
    }
    Ok(())
}

/// Unpacks each `.crate` file into `crates/`, and returns the table that makes cargo use them.
fn unpack(sh: &Shell) -> Result<String> {
    let mut patches = String::from("\n[patch.crates-io]\n");
    for archive in sh.read_dir("package")? {
        let file = archive.file_name().unwrap_or_default().to_string_lossy();
        if let Some(name) = file.strip_suffix(concat!("-", env!("CARGO_PKG_VERSION"), ".crate")) {
            sh.create_dir(format!("crates/{name}"))?;
            cmd!(sh, "tar -xmf {archive} -C crates/{name} --strip-components=1").quiet().run()?;
            patches += &format!("{name}.path = \"crates/{name}\"\n");
        }
    }
    Ok(patches)
}
