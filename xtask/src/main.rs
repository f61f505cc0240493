//! `cargo xtask`: Ironstone's build, test and release commands.

use clap::Parser;

/// Ironstone's build, test and release commands.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
struct Command {}

fn main() {
    Command::parse();
}
