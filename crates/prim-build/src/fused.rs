//! A closure's program, and which kernels in it read through the closure.
//!
//! Types are not known here, so the choice goes by the names in the function that the closure is
//! written in. A kernel that is left out costs a pass: `prim` then writes the results to scratch.

use crate::emit::{Closures, crate_text, in_lines};
use crate::error::Error;
use crate::lift::Lift;
use crate::package::{Package, Site};
use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use simt_build::{KernelCrate, Program};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::rc::Rc;

/// A kernel that takes an operator, as `prim` calls it.
struct Algorithm {
    name: &'static str,
    /// Its parameters, in `prim_kernels::instance`.
    params: &'static str,
    /// The calls that launch it.
    calls: &'static [&'static str],
}

const REDUCES_SEGMENTS: &[&str] = &["segmented_reduce", "reduce_by_key"];
const SCANS_SEGMENTS: &[&str] = &[
    "inclusive_segmented_scan",
    "exclusive_segmented_scan",
    "inclusive_scan_by_flags",
    "exclusive_scan_by_flags",
    "inclusive_scan_by_key",
    "exclusive_scan_by_key",
];

const ALGORITHMS: &[Algorithm] = &[
    Algorithm { name: "reduce", params: "FusedReduce", calls: &["reduce", "reduce_into"] },
    Algorithm { name: "scan", params: "FusedScan", calls: &["inclusive_scan", "exclusive_scan"] },
    Algorithm { name: "segmented_reduce", params: "FusedSegmentedReduce", calls: REDUCES_SEGMENTS },
    Algorithm { name: "long_reduce", params: "FusedLongReduce", calls: &["segmented_reduce"] },
    Algorithm { name: "row_reduce", params: "FusedRowReduce", calls: REDUCES_SEGMENTS },
    Algorithm { name: "segmented_scan", params: "FusedSegmentedScan", calls: SCANS_SEGMENTS },
    Algorithm { name: "row_scan", params: "FusedRowScan", calls: SCANS_SEGMENTS },
];

impl Algorithm {
    fn takes(&self, operator: &str) -> bool {
        match operator {
            "summary" => self.name == "reduce",
            "arg" => self.name.ends_with("reduce"),
            // A closure is not known to commute.
            _ if operator.starts_with("op_") => self.name != "long_reduce",
            _ => true,
        }
    }
}

/// A built-in operator: its name in `prim`, its type in `Number`, and the words that mean it.
const OPERATORS: [(&str, &str, &[&str]); 5] = [
    ("sum", "Sum", &["Sum"]),
    ("wide_sum", "WideSum", &["WideSum"]),
    ("extreme", "Extreme", &["Min", "Max"]),
    ("summary", "Summary", &["Summary"]),
    ("arg", "Arg", &["ArgMin", "ArgMax"]),
];

const NUMBERS: [&str; 13] =
    ["bool", "u8", "u16", "u32", "u64", "i8", "i16", "i32", "i64", "f16", "bf16", "f32", "f64"];

pub(crate) struct Plan {
    /// It changes when the closure or anything that it uses does.
    pub(crate) name: String,
    pub(crate) program: Program,
    /// For each fused kernel its algorithm, its operator, and its own name.
    pub(crate) kernels: Vec<[String; 3]>,
}

impl Plan {
    pub(crate) fn new(package: &Package, site: &Site) -> Result<Self, Error> {
        let (name, words) = (name_of(package, site)?, &site.function.words);
        let names_any = |names: &[&str]| names.iter().any(|&name| words.contains(name));
        let mut algorithms = Vec::from_iter(ALGORITHMS.iter().filter(|it| names_any(it.calls)));
        // A closure that is only made here may be used for anything.
        let is_handed_on = !words.iter().any(|word| is_an_algorithm(word));
        if is_handed_on {
            algorithms.extend(ALGORITHMS);
        }

        let closure = |number: usize| quote!(<() as Lifted<#number>>::Closure);
        let (own, mut sites, mut operators) = (closure(0), vec![site], Vec::new());
        let (instance, gives_numbers) =
            (quote!(::prim_kernels::instance), gives_numbers(package, site));
        let output = quote!(<#own as ::prim_kernels::closure::Closure>::Output);
        let number = quote!(<#output as ::prim_kernels::closure::Number>);
        for (name, ty, _) in
            OPERATORS.iter().filter(|it| gives_numbers && (is_handed_on || names_any(it.2)))
        {
            let ty = format_ident!("{ty}");
            operators.push((name.to_string(), quote!(#number::#ty)));
        }
        for other in package.closures.iter().filter(|other| combines(package, other, site)) {
            let name = name_of(package, other)?;
            if !algorithms.is_empty() && operators.iter().all(|known| known.0 != name) {
                operators.push((name, closure(sites.len())));
                sites.push(other);
            }
        }

        let (mut kernels, mut exports) = (Vec::new(), TokenStream::new());
        let mut add = |algorithm: &str, operator: &str, params: TokenStream| {
            let kernel = format!("fused_{algorithm}_{operator}");
            exports.extend(quote!(#instance::fused!(#kernel, #params);));
            kernels.push([algorithm.into(), operator.into(), kernel]);
        };
        for algorithm @ Algorithm { name, params, .. } in algorithms {
            let params = format_ident!("{params}");
            for (operator, ty) in operators.iter().filter(|it| algorithm.takes(&it.0)) {
                add(name, operator, quote!(#instance::#params<#ty, #own>));
            }
        }
        if gives_numbers && names_any(&["histogram_even", "histogram_range"]) {
            add("histogram", "counts", quote!(#instance::FusedHistogram<#number::Bits, #own>));
        }
        if is_handed_on || words.iter().any(|word| is_a_selection(word)) {
            let compare = quote!(#instance::FusedSelect<::prim_kernels::predicate::InRange<#number::Bits>, #own>);
            let test = quote!(#instance::FusedSelect<#own, #own, false>);
            let may_compare = is_handed_on
                || names_any(&["Compare", "select_flagged"])
                || !site.closure.is_condition();
            for (fits, operator, params) in [
                (gives_numbers && may_compare, "compare", compare),
                (site.closure.is_condition(), "own", test),
            ] {
                if fits {
                    add("select", operator, params);
                }
            }
        }
        Ok(Self {
            program: Program::new(&name, lifted(package, &Closures { sites, exports })?),
            name,
            kernels,
        })
    }
}

/// Whether `prim` has a call of this name that reads an input.
fn is_an_algorithm(word: &str) -> bool {
    const PARTS: [&str; 12] = [
        "reduce",
        "scan",
        "select",
        "partition",
        "positions",
        "transform",
        "sort",
        "histogram",
        "unique",
        "top",
        "find",
        "copy",
    ];
    word.split('_').any(|part| PARTS.contains(&part))
}

fn is_a_selection(word: &str) -> bool {
    ["select_", "partition_", "positions_if"].iter().any(|start| word.starts_with(start))
}

/// Whether `operator` is a closure beside `map` that could combine its results.
fn combines(package: &Package, operator: &Site, map: &Site) -> bool {
    !std::ptr::eq(operator, map)
        && Rc::ptr_eq(&operator.function, &map.function)
        && package.module_of(operator.scope) == package.module_of(map.scope)
        && operator.closure.is_operator()
        && operator.closure.result_type() == map.closure.result_type()
}

/// Whether the closure's result is written as a number, or as an alias of one.
fn gives_numbers(package: &Package, site: &Site) -> bool {
    let last_word = |ty: String| ty.rsplit(' ').next().unwrap_or_default().to_owned();
    let written = last_word(site.closure.result_type());
    let mut visible =
        package.visible_from(site.scope).into_iter().flat_map(|it| package.entries_of(it));
    let meant = match visible.find(|(_, entry)| entry.name == written) {
        Some((_, crate::package::Entry { item: syn::Item::Type(alias), .. })) => {
            last_word(quote::ToTokens::to_token_stream(&alias.ty).to_string())
        }
        _ => written,
    };
    NUMBERS.contains(&&*meant)
}

fn name_of(package: &Package, site: &Site) -> Result<String, Error> {
    let mut hasher = DefaultHasher::new();
    texts(package, &Closures { sites: vec![site], ..Closures::default() })?.hash(&mut hasher);
    Ok(format!("op_{:016x}", hasher.finish()))
}

/// The text of the closures' own crate, and the name and text of the package's library if they use it.
pub(crate) fn texts(
    package: &Package,
    closures: &Closures,
) -> Result<(String, Option<(String, String)>), Error> {
    let (lift, root) =
        (Lift::new(package, &closures.sites)?, package.root_of(closures.sites[0].scope));
    let uses =
        |other| lift.kept.iter().any(|&id| package.root_of(package.entries[id].scope) == other);
    let library = package.library.as_ref().filter(|(_, other)| *other != root && uses(*other));
    let library = library.map(|(name, other)| {
        (name.clone(), in_lines(crate_text(&lift, *other, &Closures::default())))
    });
    Ok((in_lines(crate_text(&lift, root, closures)), library))
}

fn lifted(package: &Package, closures: &Closures) -> Result<KernelCrate, Error> {
    let new = |name: &str, text: String| {
        KernelCrate::empty(name)
            .file("lib.rs", text)
            .dependency(&prim_kernels::SOURCES)
            .with_cfgs_of_this_package()
    };
    let (own, library) = texts(package, closures)?;
    let root = new("lifted_closure", own);
    Ok(library.into_iter().fold(root, |root, (name, text)| root.dependency(new(&name, text))))
}
