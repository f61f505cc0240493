//! Reading and writing tensors of any type.

use simt::float::{bf16_to_f32, f16_to_f32, f32_to_bf16, f32_to_f16};
use simt::matrix::Format;
use simt::{AnyBits, Global};

use crate::layout::{ABSENT, Place};
use crate::{RUN, rolled, shifted, unrolled};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum Kind {
    F32,
    F16,
    Bf16,
    Bool,
    I32,
    I64,
    /// Every element is [`Data::value`], which an execution gives.
    Scalar,
    /// Likewise, but known when planning.
    Literal,
    /// An optional tensor that the node lacks. Writes are dropped.
    Missing,
}

impl Kind {
    /// Of a 16-bit kind.
    #[inline(always)]
    pub(crate) fn format(self) -> Format {
        if self == Self::F16 { Format::F16 } else { Format::Bf16 }
    }

    /// Two elements of a 16-bit kind, as a word.
    #[inline(always)]
    pub(crate) fn pair(self, [low, high]: [f32; 2]) -> u32 {
        let word = |round: fn(f32) -> u16| u32::from(round(low)) | u32::from(round(high)) << 16;
        if self == Self::F16 { word(f32_to_f16) } else { word(f32_to_bf16) }
    }

    /// A run of a 16-bit kind, from its words.
    #[inline(always)]
    pub(crate) fn widen(self, words: [u32; RUN / 2]) -> [f32; RUN] {
        let bits = |at: usize| (words[at / 2] >> (16 * (at % 2))) as u16;
        match self {
            Self::F16 => unrolled(|at| f16_to_f32(bits(at))),
            _ => unrolled(|at| bf16_to_f32(bits(at))),
        }
    }
}

/// A tensor's elements.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Data {
    pub bytes: Global<u8>,
    pub kind: Kind,
    pub value: f32,
    /// Tells the host which tensor's address or value belongs here.
    pub uid: i64,
}

/// Where a run's elements are.
#[derive(Clone, Copy)]
pub(crate) enum Access {
    /// Side by side from this offset, and aligned as a vector.
    Dense(u32),
    Apart([u32; RUN]),
}

#[inline(always)]
fn words(halves: [u16; RUN]) -> [u32; RUN / 2] {
    let word = |at: usize| u32::from(halves[at]) | u32::from(halves[at + 1]) << 16;
    [word(0), word(2), word(4), word(6)]
}

impl Data {
    pub const fn literal(value: f32) -> Self {
        Self { bytes: Global::EMPTY, kind: Kind::Literal, value, uid: 0 }
    }

    #[inline(always)]
    pub fn is_missing(&self) -> bool {
        self.kind == Kind::Missing
    }

    #[inline(always)]
    pub(crate) fn is_in_memory(&self) -> bool {
        (self.kind as u32) < Kind::Scalar as u32
    }

    /// Finds a run's first `len` elements. The others are absent.
    #[inline(always)]
    pub(crate) fn access(&self, len: u32, place: impl Fn(u32) -> Place) -> Access {
        let Place { offset, step, room } = place(0);
        let is_aligned = offset.is_multiple_of(RUN as u32) && self.bytes.is_vector_aligned();
        if len == RUN as u32 && room >= len && step == 1 && is_aligned {
            return Access::Dense(offset);
        }
        if room >= len {
            let len = if offset == ABSENT { 0 } else { len };
            let at = |at: u32| offset.wrapping_add(at.wrapping_mul(step));
            return Access::Apart(unrolled(
                |i| if (i as u32) < len { at(i as u32) } else { ABSENT },
            ));
        }
        let mut offsets = [ABSENT; RUN];
        for at in rolled(0..RUN as u32) {
            offsets = shifted(offsets, if at < len { place(at).offset } else { ABSENT });
        }
        Access::Apart(offsets)
    }

    #[inline(always)]
    pub(crate) fn load<T: AnyBits + Default>(&self, access: Access) -> [T; RUN] {
        let items = self.bytes.cast::<T>();
        match access {
            Access::Dense(offset) => items.read_array(offset as usize),
            Access::Apart(offsets) => unrolled(|at| match offsets[at] {
                ABSENT => T::default(),
                offset => items.read(offset as usize),
            }),
        }
    }

    #[inline(always)]
    fn store<T: AnyBits>(&self, access: Access, values: [T; RUN]) {
        let items = self.bytes.cast::<T>();
        match access {
            Access::Dense(offset) => items.write_array(offset as usize, values),
            Access::Apart(offsets) => {
                unrolled(|at| {
                    if offsets[at] != ABSENT {
                        items.write(offsets[at] as usize, values[at]);
                    }
                });
            }
        }
    }

    /// A run of 16-bit elements as they are, two to a word.
    #[inline(always)]
    pub(crate) fn read_pairs(&self, access: Access) -> [u32; RUN / 2] {
        match access {
            Access::Dense(offset) => self.bytes.cast::<u32>().read_array(offset as usize / 2),
            apart => words(self.load(apart)),
        }
    }

    /// A run of real numbers in memory.
    #[inline(always)]
    pub(crate) fn read(&self, access: Access) -> [f32; RUN] {
        if self.kind == Kind::F32 {
            return self.load(access);
        } else if self.kind == Kind::Bool {
            let bytes = self.load::<u8>(access);
            return unrolled(|at| f32::from(bytes[at] != 0));
        }
        self.kind.widen(self.read_pairs(access))
    }

    /// A run's first `len` elements, or the one value of a tensor that is not in memory.
    #[inline(always)]
    pub(crate) fn read_or_repeat(&self, len: u32, place: impl Fn(u32) -> Place) -> [f32; RUN] {
        if self.is_in_memory() { self.read(self.access(len, place)) } else { [self.value; RUN] }
    }

    #[inline(always)]
    pub(crate) fn write(&self, access: Access, values: [f32; RUN]) {
        let bits = match self.kind {
            Kind::F32 => return self.store(access, values),
            Kind::Bool => return self.store(access, unrolled(|at| u8::from(values[at] != 0.0))),
            Kind::F16 => unrolled(|at| f32_to_f16(values[at])),
            _ => unrolled(|at| f32_to_bf16(values[at])),
        };
        match access {
            Access::Dense(offset) => {
                self.bytes.cast::<u32>().write_array(offset as usize / 2, words(bits));
            }
            apart => self.store(apart, bits),
        }
    }

    #[inline(always)]
    pub(crate) fn read_one(&self, offset: u32) -> f32 {
        let offset = offset as usize;
        match self.kind {
            Kind::F32 => self.bytes.cast().read(offset),
            Kind::F16 => f16_to_f32(self.bytes.cast().read(offset)),
            Kind::Bf16 => bf16_to_f32(self.bytes.cast().read(offset)),
            Kind::Bool => f32::from(self.bytes.read(offset) != 0),
            _ => self.value,
        }
    }

    #[inline(always)]
    pub(crate) fn write_one(&self, offset: u32, value: f32) {
        let offset = offset as usize;
        match self.kind {
            Kind::F32 => self.bytes.cast().write(offset, value),
            Kind::F16 => self.bytes.cast().write(offset, f32_to_f16(value)),
            Kind::Bf16 => self.bytes.cast().write(offset, f32_to_bf16(value)),
            Kind::Bool => self.bytes.write(offset, (value != 0.0).into()),
            _ => {}
        }
    }

    #[inline(always)]
    pub(crate) fn write_integer(&self, offset: u32, value: i32) {
        match self.kind {
            Kind::I32 => self.bytes.cast().write(offset as usize, value),
            Kind::I64 => self.bytes.cast().write(offset as usize, i64::from(value)),
            _ => self.write_one(offset, value as f32),
        }
    }
}
