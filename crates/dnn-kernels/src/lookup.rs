//! Operations in which an element depends on its position: index, gather and RoPE.

#[cfg(any(target_arch = "nvptx64", target_arch = "amdgpu"))]
use prim_kernels::closure::Math;
use simt::Global;

use crate::layout::{Divisor, Layout};
use crate::operand::{Elements, Operand};
use crate::{RUN, grid_thread, report_bad_index, run_len};

/// A thread for each element.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Index {
    pub elements: u32,
    /// Its offsets are the results.
    pub counter: Layout,
    pub out: Operand,
}

impl Index {
    #[inline(always)]
    pub(crate) fn run(&self) {
        let position = grid_thread() as u32;
        if position < self.elements {
            let index = self.counter.place(position).offset;
            self.out.data.write_integer(self.out.layout.place(position).offset, index as i32);
        }
    }
}

/// `out[outer, i, inner] = x[outer, indices[i], inner]`, with a thread for each run of a slice.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Gather {
    pub threads: u32,
    pub slice_len: u32,
    pub runs_per_slice: Divisor,
    pub index_count: Divisor,
    pub axis_len: u32,
    pub x: Operand,
    pub indices: Operand,
    pub out: Operand,
    pub fault_word: Global<u32>,
}

impl Gather {
    #[inline(always)]
    pub(crate) fn run(&self) {
        let thread = grid_thread() as u32;
        if thread >= self.threads {
            return;
        }
        let (slice, run) = self.runs_per_slice.split(thread);
        let ((outer, which), start) = (self.index_count.split(slice), run * RUN as u32);
        let Some(index) = self.indices.read_index(which, self.axis_len - 1) else {
            return report_bad_index(self.fault_word);
        };
        let len = run_len(start, self.slice_len);
        let values = self.x.read((outer * self.axis_len + index) * self.slice_len + start, len);
        self.out.write(slice * self.slice_len + start, len, values);
    }
}

/// A thread for each element.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Rope {
    pub elements: u32,
    pub features: Divisor,
    /// The features that turn start here, and are twice `half` in number.
    pub start: u32,
    pub half: u32,
    pub gain: f32,
    pub x: Operand,
    pub angles: Operand,
    pub out: Operand,
}

impl Rope {
    #[inline(always)]
    pub(crate) fn run(&self) {
        let position = grid_thread() as u32;
        if position >= self.elements {
            return;
        }
        let (row, feature) = self.features.split(position);
        let (mut value, at) = (self.x.read_one(position), feature.wrapping_sub(self.start));
        if at < 2 * self.half {
            let partner = match at < self.half {
                true => -self.x.read_one(position + self.half),
                false => self.x.read_one(position - self.half),
            };
            let (sine, cosine) = self.angles.read_one(row * 2 * self.half + at).sin_cos();
            value = value.mul_add(cosine, partner * sine);
        }
        self.out.write_one(position, value * self.gain);
    }
}
