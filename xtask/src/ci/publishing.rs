//! The check that no gfx942 kernel signals another block while stores may still be in flight.
//!
//! On CDNA a barrier does not wait for a wave's stores, and a release fence waits only for those of
//! its own wave. So a signal (a fence, then an atomic write) is safe only if every wave waited for
//! its stores before the barrier that came last. `simt::publish_block` sees to that. The fence must
//! also wait for its own write-back of the cache, which LLVM alone does not always arrange.

use super::setup;
use crate::kernels::{builder, built_in};
use anyhow::{Context, Result, ensure};
use simt_build::{Instruction, KernelCrate, Program};
use std::collections::HashSet;
use xshell::Shell;

const TARGET: &str = "gfx942";

/// One kernel with the hazard and one without, which show that the check still tells them apart.
const SAMPLES: &str = "
    #![no_std]
    use simt::*;
    fn signal(words: Global<u32>, meet: fn()) {
        words.write(1 + thread_index(), 7);
        meet();
        if thread_index() == 0 {
            release_fence();
            words.store(0, 1);
        }
    }
    kernels! {
        static KERNELS;
        hazard(words: Global<u32>), KernelInfo::new(256) => { signal(*words, barrier) }
        sound(words: Global<u32>), KernelInfo::new(256) => { signal(*words, publish_block) }
    }";

pub(super) fn check(sh: &Shell) -> Result<()> {
    setup::rust_src(sh)?;
    let samples = KernelCrate::empty("samples").file("lib.rs", SAMPLES);
    let found = offenders(&Program::new("samples", samples))?;
    ensure!(found == ["hazard"], "of the two samples, the check found {found:?}");

    let found = offenders(&built_in()?)?;
    ensure!(found.is_empty(), "these kernels need `simt::publish_block`: {}", found.join(", "));
    Ok(())
}

fn offenders(program: &Program) -> Result<Vec<String>> {
    let (builder, target) = (builder()?, simt_build::select(TARGET)?[0]);
    let pack = builder.build(program, target)?;
    let mut names = Vec::new();
    for kernel in pack.kernels() {
        let code = builder.disassemble(&pack.code(&kernel.name)?, target)?;
        if signals_too_early(&code).with_context(|| format!("in `{}`", kernel.name))? {
            names.push(kernel.name.clone());
        }
    }
    Ok(names)
}

/// What has happened on one path through a kernel.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
struct Path {
    has_stores_in_flight: bool,
    had_them_at_barrier: bool,
    has_released_since_barrier: bool,
    is_writing_back: bool,
}

/// Whether any path has the hazard.
fn signals_too_early(code: &[Instruction]) -> Result<bool> {
    let (mut pending, mut seen) = (vec![(0, Path::default())], HashSet::new());
    while let Some((at, mut path)) = pending.pop() {
        let Some(Instruction { offset, text }) = code.get(at).filter(|_| seen.insert((at, path)))
        else {
            continue;
        };
        let (mnemonic, operands) = text.split_once(' ').unwrap_or((text, ""));
        let access = mnemonic.strip_prefix("global_").or_else(|| mnemonic.strip_prefix("flat_"));
        match mnemonic {
            "s_endpgm" => continue,
            "s_waitcnt" if operands.contains("vmcnt(0)") => {
                (path.has_stores_in_flight, path.is_writing_back) = (false, false);
            }
            "s_barrier" => {
                path.had_them_at_barrier = path.has_stores_in_flight || path.is_writing_back;
                path.has_released_since_barrier = false;
            }
            "buffer_wbl2" => (path.has_released_since_barrier, path.is_writing_back) = (true, true),
            _ if access.is_some_and(|access| !access.starts_with("load")) => {
                let is_atomic_store = !mnemonic.contains("atomic") && operands.contains("sc1");
                let is_early = path.had_them_at_barrier || path.is_writing_back;
                let is_atomic = is_atomic_store || mnemonic.contains("atomic");
                if is_atomic && path.has_released_since_barrier && is_early {
                    return Ok(true);
                }
                // An atomic store is a message of its own, such as a fault, and no signal covers it.
                path.has_stores_in_flight |= !is_atomic_store;
            }
            _ if mnemonic == "s_branch" || mnemonic.starts_with("s_cbranch") => {
                // The operand counts words from the next instruction, in 16 bits.
                let words = operands.parse::<i32>()? as i16;
                let target = (offset + 4).wrapping_add_signed(4 * isize::from(words));
                let target = code.binary_search_by_key(&target, |instruction| instruction.offset);
                pending
                    .push((target.ok().with_context(|| format!("`{text}` leads nowhere"))?, path));
                if mnemonic == "s_branch" {
                    continue;
                }
            }
            _ => ensure!(mnemonic != "s_setpc_b64", "a far jump cannot be followed"),
        }
        pending.push((at + 1, path));
    }
    Ok(false)
}
