//! Kernels, target by target.

use super::{Status, pair_by_key};
use crate::{Kernel, KernelFigures};
use serde::{Deserialize, Serialize};
use std::cmp::Reverse;

/// A kernel that differs on one target.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[non_exhaustive]
pub struct KernelChange {
    /// The program whose pack holds it.
    pub program: String,
    /// Its name.
    pub name: String,
    /// The GPU target.
    pub target: String,
    /// What became of it.
    pub status: Status,
    /// Whether it uses more stack than it did; a new kernel used none.
    pub gained_stack: bool,
    /// Whether it uses more registers than it did.
    pub gained_registers: bool,
    /// Its figures at the start.
    pub old: Option<KernelFigures>,
    /// Its figures at the end.
    pub new: Option<KernelFigures>,
}

impl KernelChange {
    /// The stack before and after, if both are known.
    pub(super) fn stack(&self) -> Option<(u32, u32)> {
        self.old.map_or(Some(0), |old| old.stack_bytes).zip(self.new?.stack_bytes)
    }

    /// The registers before and after, if both are known.
    pub(super) fn registers(&self) -> Option<(u32, u32)> {
        self.old?.registers.zip(self.new?.registers)
    }

    /// Whether it has new code that may use more stack, for all that the figures say.
    pub(super) fn may_have_gained_stack(&self) -> bool {
        let same_code =
            |new: KernelFigures| self.old.is_some_and(|old| old.code_checksum == new.code_checksum);
        self.stack().is_none()
            && self.new.is_some_and(|new| new.stack_bytes != Some(0) && !same_code(new))
    }
}

pub(super) fn compare(old: &[Kernel], new: &[Kernel]) -> Vec<KernelChange> {
    let grew = |(old, new)| new > old;
    let mut changes = Vec::new();
    for ((program, name, target), (old, new)) in pair_by_key(old, new, Kernel::key) {
        let [old, new] = [old, new].map(|kernel| kernel.map(|kernel| kernel.figures));
        if old != new {
            let mut change = KernelChange {
                program: program.into(),
                name: name.into(),
                target: target.into(),
                status: Status::of(old, new),
                gained_stack: false,
                gained_registers: false,
                old,
                new,
            };
            change.gained_stack = change.stack().is_some_and(grew);
            change.gained_registers = change.registers().is_some_and(grew);
            changes.push(change);
        }
    }
    changes.sort_by_key(|c| {
        (Reverse((c.gained_stack, c.new.is_none(), c.gained_registers)), c.status)
    });
    changes
}
