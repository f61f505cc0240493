//! Tensors whose elements a kernel counts by position.

use crate::data::{Access, Data, Kind};
use crate::layout::{Layout, Place};
use crate::{RUN, rolled, shifted, unrolled};

/// A tensor, in the order in which a kernel counts its elements.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Operand {
    pub data: Data,
    pub layout: Layout,
}

impl Operand {
    /// An integer, if it is from 0 to `most`.
    #[inline(always)]
    pub(crate) fn read_index(&self, position: u32, most: u32) -> Option<u32> {
        let offset = self.layout.place(position).offset as usize;
        let value = match self.data.kind {
            Kind::I32 => self.data.bytes.cast::<i32>().read(offset).into(),
            _ => self.data.bytes.cast::<i64>().read(offset),
        };
        (0..=i64::from(most)).contains(&value).then_some(value as u32)
    }
}

/// An operand of a known kind, whose offsets are its positions.
pub(crate) struct Flat(Data);

impl Flat {
    #[inline(always)]
    pub(crate) fn new(operand: &Operand, kind: Kind) -> Self {
        Self(Data { kind, ..operand.data })
    }
}

impl Elements for Operand {
    #[inline(always)]
    fn data(&self) -> &Data {
        &self.data
    }

    #[inline(always)]
    fn is_identity(&self) -> bool {
        self.layout.is_identity()
    }

    #[inline(always)]
    fn place(&self, position: u32) -> Place {
        self.layout.place(position)
    }
}

impl Elements for Flat {
    #[inline(always)]
    fn data(&self) -> &Data {
        &self.0
    }

    #[inline(always)]
    fn is_identity(&self) -> bool {
        true
    }

    #[inline(always)]
    fn place(&self, position: u32) -> Place {
        Place { offset: position, step: 1, room: u32::MAX }
    }
}

/// Reads and writes by position. A run is given as its first position and its length.
pub(crate) trait Elements {
    fn data(&self) -> &Data;

    /// Whether every offset is its position.
    fn is_identity(&self) -> bool;

    fn place(&self, position: u32) -> Place;

    #[inline(always)]
    fn read(&self, position: u32, len: u32) -> [f32; RUN] {
        if !self.data().is_in_memory() {
            return [self.data().value; RUN];
        }
        self.data().read(self.access(position, len))
    }

    #[inline(always)]
    fn access(&self, position: u32, len: u32) -> Access {
        let is_plain = self.is_identity() & self.data().bytes.is_vector_aligned();
        if is_plain & (len == RUN as u32) & position.is_multiple_of(RUN as u32) {
            return Access::Dense(position);
        }
        self.data().access(len, |at| self.place(position.wrapping_add(at)))
    }

    /// `N` runs, each given as its position and length. If all are dense, their reads overlap.
    #[inline(always)]
    fn read_runs<const N: usize>(&self, run: impl Fn(u32) -> (u32, u32)) -> [[f32; RUN]; N] {
        let (data, mut runs) = (self.data(), [[0.0; RUN]; N]);
        let mut is_dense = self.is_identity() && data.bytes.is_vector_aligned();
        let mut offsets = [0; N];
        for nth in 0..N {
            let (position, len) = run(nth as u32);
            // An empty run is read where the first is.
            offsets[nth] = if len == 0 && nth > 0 { offsets[0] } else { position as usize };
            is_dense &= len == RUN as u32 || len == 0 && nth > 0;
            is_dense &= offsets[nth].is_multiple_of(RUN);
        }
        if is_dense && data.kind == Kind::F32 {
            for nth in 0..N {
                runs[nth] = data.bytes.cast().read_array(offsets[nth]);
            }
        } else if is_dense && matches!(data.kind, Kind::F16 | Kind::Bf16) {
            let mut words = [[0; RUN / 2]; N];
            for nth in 0..N {
                words[nth] = data.bytes.cast().read_array(offsets[nth] / 2);
            }
            for nth in 0..N {
                runs[nth] = data.kind.widen(words[nth]);
            }
        } else {
            for (position, len) in rolled(0..N as u32).map(run) {
                let last = self.read(position, len);
                if cfg!(not(target_arch = "amdgpu")) {
                    runs = shifted(runs, last);
                    continue;
                }
                // AMD's compiler moves whole runs by way of the stack, and NVIDIA's spills with this.
                unrolled(
                    #[inline(always)]
                    |at| {
                        for nth in 0..N {
                            runs[nth][at] = if nth + 1 < N { runs[nth + 1][at] } else { last[at] };
                        }
                    },
                );
            }
        }
        runs
    }

    #[inline(always)]
    fn write(&self, position: u32, len: u32, values: [f32; RUN]) {
        self.data().write(self.access(position, len), values);
    }

    #[inline(always)]
    fn read_one(&self, position: u32) -> f32 {
        self.data().read_one(self.place(position).offset)
    }

    #[inline(always)]
    fn write_one(&self, position: u32, value: f32) {
        self.data().write_one(self.place(position).offset, value);
    }
}
