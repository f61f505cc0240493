//! The `prim` command, run as a user runs it.

mod axes;
mod bench;
mod check;
mod files;
mod folder;
mod headers;
mod refusals;

use std::process::{Command, Output};

fn prim(arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_prim"));
    command.args(arguments.split_whitespace());
    command
}

/// What a command that must succeed prints.
#[track_caller]
fn succeeds(command: &mut Command) -> String {
    let Output { status, stdout, stderr } = command.output().unwrap();
    assert!(status.success(), "{command:?}: {}", String::from_utf8_lossy(&stderr));
    String::from_utf8(stdout).unwrap()
}

/// Expects a refusal, and no panic, with `message` in it.
#[track_caller]
fn refuses(command: &mut Command, message: &str) {
    let Output { status, stdout, stderr } = command.output().unwrap();
    let stderr = String::from_utf8_lossy(&stderr);
    assert!(matches!(status.code(), Some(1 | 2)), "{command:?}: {status}: {stderr}");
    assert!(stdout.is_empty() && stderr.contains(message), "{command:?}: {stderr}");
}

/// The rows of a report in JSON.
#[track_caller]
fn rows(command: &mut Command) -> Vec<serde_json::Value> {
    let report: serde_json::Value = serde_json::from_str(&succeeds(command.arg("--json"))).unwrap();
    assert_eq!(report["version"], 1);
    report["rows"].as_array().unwrap().clone()
}
