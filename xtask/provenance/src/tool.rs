//! Running `git` and `gh`.

use crate::{Error, Result};
use std::io::{self, Write};
use std::process::{Command, Output, Stdio};

/// Feeds `input` to a command and returns what it prints. Errors call it `name`, since its
/// arguments may hold a URL with credentials.
pub(crate) fn run(name: &str, command: &mut Command, input: &[u8]) -> Result<Vec<u8>> {
    let failed = |message| Error::Tool { command: name.into(), message };
    let output = output(command, input).map_err(|error| failed(error.to_string()))?;
    if output.status.success() {
        return Ok(output.stdout);
    }
    let stderr = String::from_utf8_lossy(&output.stderr);
    let fatal = stderr.lines().find_map(|line| line.strip_prefix("fatal: "));
    Err(failed(match fatal.unwrap_or(stderr.trim()) {
        "" => output.status.to_string(),
        message => message.into(),
    }))
}

fn output(command: &mut Command, input: &[u8]) -> io::Result<Output> {
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn()?;
    let stdin = child.stdin.take();
    std::thread::scope(|scope| {
        // A child that stops reading early says why through its exit status.
        scope.spawn(move || stdin.map(|mut stdin| stdin.write_all(input)));
        child.wait_with_output()
    })
}
