//! Cargo sees changes to embedded files, but not new ones.

fn main() {
    println!("cargo::rerun-if-changed=templates");
}
