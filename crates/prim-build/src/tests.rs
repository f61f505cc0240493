//! What is lifted from a package, and what is refused.

use crate::emit::Closures;
use crate::fused::{Plan, texts};
use crate::package::Package;
use std::fs;

/// Reads a package of these files.
fn package(files: &[(&str, &str)]) -> Package {
    let folder = tempfile::tempdir().unwrap();
    for (path, text) in [("Cargo.toml", "[package]\nname = 'my-app'")].iter().chain(files) {
        let path = folder.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    Package::read(folder.path()).unwrap()
}

/// The plan of a closure with this body, in a `main` beside these items.
fn plan(items: &str, body: &str) -> Result<Plan, String> {
    let main = format!(
        "{items}\nfn main() {{ let scale = 2; prim::reduce(q, prim::op!(|x: u32| -> u32 {{ {body} }}), Max); }}"
    );
    let package = package(&[("src/main.rs", &main)]);
    Plan::new(&package, &package.closures[0]).map_err(|error| error.to_string())
}

#[test]
fn a_closure_brings_what_it_uses_from_any_module_and_nothing_else() {
    let package = package(&[
        ("src/lib.rs", "pub mod units; pub fn read_file() -> String { todo!() }"),
        ("src/units.rs", "pub const INCH: f32 = 2.54; pub fn to_cm(x: f32) -> f32 { x * INCH }"),
        ("examples/demo/main.rs", "mod shapes; use shapes::*; use my_app::units::to_cm as cm; use anyhow::Result;
            fn x() { println!() }
            fn main() { assert!(go(op!(|x: f32| -> f32 { Disc(cm(x)).area().twice() }))); }"),
        ("examples/demo/shapes.rs", "use std::f32::consts::PI;
            #[derive(Clone, serde::Serialize)] pub struct Disc(#[serde(skip)] pub f32);
            impl Disc { pub fn area(&self) -> f32 { PI * self.0 } pub fn save(&self) { std::fs::write() } }
            impl std::fmt::Display for Disc {}
            pub trait Twice { fn twice(self) -> Self; }
            impl Twice for f32 { fn twice(self) -> f32 { self + self } }"),
    ]);
    let closures = Closures { sites: vec![&package.closures[0]], ..Closures::default() };
    let (own, library) = texts(&package, &closures).unwrap();
    let (name, library) = library.unwrap();
    assert_eq!(name, "my_app");
    let text = own + &library;
    for needed in ["INCH :", "fn to_cm", "struct Disc", "fn area", "consts :: PI", "Twice for f32"]
    {
        assert!(text.contains(needed), "{needed} is missing from {text}");
    }
    for unneeded in ["read_file", "anyhow", "println", "serde", "fn save", "Display"] {
        assert!(!text.contains(unneeded), "{unneeded} is in {text}");
    }
}

/// Outside the macro a struct has no description, and the host would refuse the pack.
#[test]
fn a_plain_struct_is_declared_by_the_same_macro_as_on_the_host() {
    let main =
        "prim::plain! { #[derive(Debug)] struct Span { first: u32 } struct Unused { x: u8 } }
        fn main() { go(op!(|span: Span| -> u32 { span.first })); }";
    let package = package(&[("src/main.rs", main)]);
    let closures = Closures { sites: vec![&package.closures[0]], ..Closures::default() };
    let text = String::from_iter(texts(&package, &closures).unwrap().0.split_whitespace());
    assert!(
        text.contains("::prim_kernels::plain!{#[derive(Debug)]structSpan{first:u32}}"),
        "{text}"
    );
    assert!(!text.contains("Unused"), "{text}");
}

#[test]
fn only_an_edit_to_what_a_closure_uses_changes_its_program() {
    let name = |items| plan(items, "half(x)").unwrap().name;
    let before = name("fn half(x: u32) -> u32 { x / 2 } fn other() {}");
    assert_eq!(
        before,
        name("\n\n/// Halves.\nfn half(x: u32) -> u32 { x / 2 } fn other() { more() }")
    );
    assert_ne!(before, name("fn half(x: u32) -> u32 { x >> 1 } fn other() {}"));
}

#[test]
fn the_function_around_a_closure_chooses_its_fused_kernels() {
    let kernels = plan("", "x").unwrap().kernels;
    assert_eq!(kernels, [["reduce", "extreme", "fused_reduce_extreme"]]);
}

#[test]
fn what_a_gpu_cannot_run_is_refused_with_the_reason() {
    for (items, body, reason) in [
        ("", "x * scale", "write `op!([scale: TYPE]"),
        ("fn f(x: u32) -> u32 { g(x) } fn g(x: u32) -> u32 { f(x) }", "f(x)", "`f` is recursive"),
        ("\nfn f(x: u32) -> u32 { vec![x][0] }", "f(x)", "main.rs:2: a GPU cannot allocate"),
        ("static LIMIT: u32 = 1;", "LIMIT", "use a `const`"),
        ("use rand::random;", "random()", "comes from `rand`"),
        ("", "rand::random()", "comes from `rand`"),
        ("use std::process::id;", "id()", "no `std::process`"),
        (
            "#[cfg(a)] const N: u32 = 1; #[cfg(not(a))] const N: u32 = 2;",
            "N",
            "several definitions",
        ),
        ("struct S { #[cfg(a)] a: u32 }", "size_of::<S>() as u32", "`cfg` could give"),
    ] {
        let error = plan(items, body).err().unwrap_or_else(|| panic!("{body} was accepted"));
        assert!(error.contains(reason), "{body}: {error}");
    }
}
