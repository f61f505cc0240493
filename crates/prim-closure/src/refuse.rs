//! Code that compiles for the host and cannot for a GPU. Refusing it by name gives the same plain
//! message on a machine that builds for no GPU.

use proc_macro2::{TokenStream, TokenTree};
use syn::{Error, Result};

const ALLOCATING: &[&str] = &[
    "Arc", "BTreeMap", "BTreeSet", "Box", "HashMap", "HashSet", "Rc", "String", "Vec", "VecDeque",
];
const ALLOCATING_METHODS: &[&str] = &[
    "collect",
    "concat",
    "join",
    "repeat",
    "sort",
    "sort_by",
    "sort_by_key",
    "to_owned",
    "to_string",
    "to_vec",
];
const HOST_MACROS: &[&str] = &[
    "dbg",
    "eprint",
    "eprintln",
    "include",
    "print",
    "println",
    "thread_local",
    "write",
    "writeln",
];
/// The parts of `std` that are also in `core`, and that a GPU can run.
const PORTABLE_MODULES: &[&str] = &[
    "array",
    "char",
    "clone",
    "cmp",
    "convert",
    "default",
    "f32",
    "f64",
    "hint",
    "i8",
    "i16",
    "i32",
    "i64",
    "isize",
    "iter",
    "marker",
    "mem",
    "num",
    "ops",
    "option",
    "primitive",
    "result",
    "slice",
    "u8",
    "u16",
    "u32",
    "u64",
    "usize",
];

/// Refuses the first thing in `code` that only a host can do.
pub fn refuse_host_code(code: TokenStream) -> Result<()> {
    let tokens = Vec::from_iter(code);
    for (at, token) in tokens.iter().enumerate() {
        match token {
            TokenTree::Group(group) => refuse_host_code(group.stream())?,
            TokenTree::Ident(word) => {
                let text = |at: usize| tokens.get(at).map(ToString::to_string).unwrap_or_default();
                let around = [at.wrapping_sub(1), at + 1, at + 2, at + 3].map(text);
                if let Some(reason) = objection(&word.to_string(), &around) {
                    return Err(Error::new(word.span(), reason));
                }
            }
            _ => {}
        }
    }
    Ok(())
}

fn objection(word: &str, [before, next, second, third]: &[String; 4]) -> Option<String> {
    let is_macro = next == "!" && second.starts_with(['(', '[', '{']);
    let is_method = before == "." && (next.starts_with('(') || next == ":");
    let allocates = ALLOCATING.contains(&word)
        || is_method && ALLOCATING_METHODS.contains(&word)
        || is_macro && ["format", "vec"].contains(&word);
    Some(match word {
        _ if allocates => format!("a GPU cannot allocate, as `{word}` does: use an array"),
        _ if is_macro && HOST_MACROS.contains(&word) => format!("a GPU has no `{word}!`"),
        "std" | "core" | "alloc" if next == ":" && !PORTABLE_MODULES.contains(&third.as_str()) => {
            format!("a GPU has no `{word}::{third}`")
        }
        "cfg" | "cfg_attr" | "cfg_select" if is_macro || next.starts_with('(') => {
            "`cfg` could give the host and the GPU different code: decide outside the closure"
                .into()
        }
        "unsafe" => "a closure and its helpers cannot use `unsafe`".into(),
        "dyn" => "a GPU cannot call through `dyn`: use a generic function or an enum".into(),
        "static" if before != "'" => "a GPU cannot reach a `static`: use a `const`".into(),
        _ => return None,
    })
}
