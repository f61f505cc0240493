//! The `prim` command.

fn main() -> std::process::ExitCode {
    prim_cli::main(std::env::args_os())
}
