//! The check behind `simt::confined`, on the call graph before any optimisation.

#![allow(clippy::mutable_key_type, reason = "a symbol hashes by its address")]

use crate::llvm::{Module, Symbol};
use std::collections::HashSet;

// The markers that `simt` calls: the first two at the top of a function of their own.
const CONFINED: &str = "simt_mark_confined";
const UNCONFINED: &str = "simt_mark_unconfined";
const PRIVILEGED: &str = "simt_mark_privileged";

/// Removes the markers. Returns the names of the functions that run confined code which can reach
/// a privileged operation.
pub(crate) fn check_and_strip(module: &mut Module) -> HashSet<String> {
    let marked = |marker| module.function(marker).map(|it| it.users()).unwrap_or_default();
    let (confined, unconfined) = (marked(CONFINED), marked(UNCONFINED));

    let privileged = with_callers(marked(PRIVILEGED), |function| !unconfined.contains(function));
    let broken = privileged.into_iter().filter(|function| confined.contains(function));
    let names = with_callers(broken, |_| true).iter().map(Symbol::name).collect();

    confined.iter().chain(&unconfined).for_each(Symbol::force_inlining);
    drop((confined, unconfined));
    [CONFINED, UNCONFINED, PRIVILEGED].iter().for_each(|marker| module.erase_calls(marker));
    names
}

/// `functions` and all that lead to them, through functions that `counts`.
fn with_callers<'a>(
    functions: impl IntoIterator<Item = Symbol<'a>>,
    counts: impl Fn(&Symbol) -> bool,
) -> HashSet<Symbol<'a>> {
    let (mut pending, mut found) = (Vec::from_iter(functions), HashSet::new());
    while let Some(function) = pending.pop() {
        if counts(&function) && !found.contains(&function) {
            pending.extend(function.users());
            found.insert(function);
        }
    }
    found
}
