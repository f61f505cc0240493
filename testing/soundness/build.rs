//! Gives `instances!` a library with no packs, since a GPU build refuses most of these operators.

fn main() -> std::io::Result<()> {
    println!("cargo::rustc-env=SIMT_PROGRAM=soundness");
    let out = std::env::var("OUT_DIR").map_err(std::io::Error::other)?;
    std::fs::write(format!("{out}/soundness-packs.rs"), "&[]")
}
