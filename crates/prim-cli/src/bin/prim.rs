//! The `prim` command.

/// Checks and benchmarks make thousands of large arrays, for each of which the C library would have the
/// system clear new pages.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    prim_cli::main(std::env::args_os())
}
