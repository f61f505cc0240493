//! Chains of pointwise functions, which a thread interprets on a run that stays in its registers.

use crate::function::Function;
use crate::operand::{Elements, Operand};
use crate::{RUN, grid_thread, rolled, run_len};

pub const MOST_STEPS: usize = 16;
pub const MOST_OPERANDS: usize = 10;

/// As a source: the result so far. It also stands for an argument that is not used.
pub const PREVIOUS: u32 = MOST_OPERANDS as u32;

#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Step {
    pub function: Function,
    /// For each argument, the number of an operand, or [`PREVIOUS`].
    pub sources: [u32; 3],
}

#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Chain {
    pub len: u32,
    pub steps: [Step; MOST_STEPS],
    pub operands: [Operand; MOST_OPERANDS],
    pub out: Operand,
}

impl Chain {
    /// Takes a run through the steps, and writes it.
    #[inline(always)]
    pub(crate) fn finish(&self, position: u32, len: u32, mut values: [f32; RUN]) {
        for step in rolled(0..self.len) {
            let Step { function, sources } = &self.steps[step as usize % MOST_STEPS];
            let read = |source: u32| match self.operands.get(source as usize) {
                Some(operand) => operand.read(position, len),
                None => values,
            };
            values = function.apply([read(sources[0]), read(sources[1]), read(sources[2])]);
        }
        self.out.write(position, len, values);
    }
}

/// A chain on its own, with a thread for each run.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Pointwise {
    pub elements: u32,
    /// The result before the first step.
    pub start: f32,
    pub chain: Chain,
}

impl Pointwise {
    #[inline(always)]
    pub(crate) fn run(&self) {
        let position = (grid_thread() * RUN) as u32;
        if position < self.elements {
            self.chain.finish(position, run_len(position, self.elements), [self.start; RUN]);
        }
    }
}
