//! A bitonic sorting network over vectors, each of whose lanes is a separate sequence.
//!
//! Several levels of exchanges are made between one load and one store of a vector.

use bytemuck::{Pod, bytes_of, cast_slice_mut};

/// The sequences of a batch, which fill the widest vector; and the vectors of a *square*.
pub(in crate::cpu) const LANES: usize = 16;

/// Vector instructions that this processor has.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct InstructionSet(Set);

#[derive(Clone, Copy, Debug, PartialEq)]
enum Set {
    /// Four lanes in plain Rust, which may well be compiled one at a time.
    Portable,
    #[cfg(target_arch = "x86_64")]
    Avx2,
    #[cfg(target_arch = "x86_64")]
    Avx512,
}

impl InstructionSet {
    /// Those that this processor has, the widest first.
    pub(super) fn all() -> impl Iterator<Item = Self> {
        let sets = [
            #[cfg(target_arch = "x86_64")]
            is_x86_feature_detected!("avx512f").then_some(Set::Avx512),
            #[cfg(target_arch = "x86_64")]
            is_x86_feature_detected!("avx2").then_some(Set::Avx2),
            Some(Set::Portable),
        ];
        sets.into_iter().flatten().map(Self)
    }

    pub(super) fn is_portable(self) -> bool {
        self.0 == Set::Portable
    }

    /// The lanes of a vector.
    pub(super) fn width(self) -> usize {
        match self.0 {
            Set::Portable => 4,
            #[cfg(target_arch = "x86_64")]
            Set::Avx2 => 8,
            #[cfg(target_arch = "x86_64")]
            Set::Avx512 => 16,
        }
    }

    /// Sorts [`width`](Self::width) sequences, which take turns in `words`, [`LANES`] at a time. Sets
    /// each one's word of `least` to one that no exclusive or of two neighbours is less than, padding aside.
    pub(super) fn sort(self, words: &mut [u32], least: &mut [u32]) {
        match self.0 {
            Set::Portable => sort_portably(words, least),
            #[cfg(target_arch = "x86_64")]
            // SAFETY: only `all` makes a set, once it has detected the feature.
            Set::Avx2 => unsafe { sort_with_avx2(words, least) },
            #[cfg(target_arch = "x86_64")]
            // SAFETY: only `all` makes a set, once it has detected the feature.
            Set::Avx512 => unsafe { sort_with_avx512(words, least) },
        }
    }
}

fn sort_portably(words: &mut [u32], least: &mut [u32]) {
    use std::array::from_fn;
    type Vector = [u32; 4];
    let instructions = Instructions {
        order: |a: Vector, b: Vector| {
            (from_fn(|at| a[at].min(b[at])), from_fn(|at| a[at].max(b[at])))
        },
        interleave: |a: Vector, b: Vector| ([a[0], b[0], a[1], b[1]], [a[2], b[2], a[3], b[3]]),
        difference: |a: Vector, b: Vector| {
            from_fn(|at| if a[at] == u32::MAX { u32::MAX } else { a[at] ^ b[at] })
        },
    };
    instructions.sort(cast_slice_mut(words), [u32::MAX; 4], least);
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2")]
fn sort_with_avx2(words: &mut [u32], least: &mut [u32]) {
    use std::arch::x86_64::*;
    let padding = _mm256_set1_epi32(-1);
    let instructions = Instructions {
        order: |a, b| (_mm256_min_epu32(a, b), _mm256_max_epu32(a, b)),
        interleave: |a, b| {
            let (low, high) = (_mm256_unpacklo_epi32(a, b), _mm256_unpackhi_epi32(a, b));
            (
                _mm256_permute2x128_si256::<0x20>(low, high),
                _mm256_permute2x128_si256::<0x31>(low, high),
            )
        },
        difference: |a, b| _mm256_or_si256(_mm256_cmpeq_epi32(a, padding), _mm256_xor_si256(a, b)),
    };
    instructions.sort(cast_slice_mut(words), padding, least);
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx512f")]
fn sort_with_avx512(words: &mut [u32], least: &mut [u32]) {
    use std::arch::x86_64::*;
    let lanes = |start: usize| -> __m512i {
        bytemuck::cast(std::array::from_fn::<_, LANES, _>(|at| {
            (at % 2 * LANES + start + at / 2) as u32
        }))
    };
    let (front, back, padding) = (lanes(0), lanes(LANES / 2), _mm512_set1_epi32(-1));
    let instructions = Instructions {
        order: |a, b| (_mm512_min_epu32(a, b), _mm512_max_epu32(a, b)),
        interleave: |a, b| {
            (_mm512_permutex2var_epi32(a, front, b), _mm512_permutex2var_epi32(a, back, b))
        },
        difference: |a, b| {
            _mm512_mask_xor_epi32(padding, _mm512_cmpneq_epu32_mask(a, padding), a, b)
        },
    };
    instructions.sort(cast_slice_mut(words), padding, least);
}

/// What the network does with two vectors.
struct Instructions<Order, Interleave, Difference> {
    /// The lesser of each lane, and the greater.
    order: Order,
    /// Their lanes in turn: the front halves, and the back halves.
    interleave: Interleave,
    /// Their exclusive or, or padding where the first is padding.
    difference: Difference,
}

/// Repeats `body` for each `index` below `LANES`. A compiler that unrolls a loop only in part cannot
/// keep its vectors in registers.
macro_rules! unrolled {
    ($index:ident => $body:expr) => {
        unrolled!($index => $body; 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15)
    };
    ($index:ident => $body:expr; $($value:literal)*) => {{
        $({
            let $index: usize = $value;
            $body;
        })*
    }};
}

impl<Order, Interleave, Difference> Instructions<Order, Interleave, Difference> {
    #[inline(always)]
    fn sort<V: Pod>(&self, squares: &mut [[V; LANES]], padding: V, differences: &mut [u32])
    where
        Order: Fn(V, V) -> (V, V),
        Interleave: Fn(V, V) -> (V, V),
        Difference: Fn(V, V) -> V,
    {
        let width = size_of::<V>() / size_of::<u32>();
        for square in &mut *squares {
            let mut own = self.transpose(*square, width);
            self.merge::<V, LANES, 2>(&mut own, true);
            self.merge::<V, LANES, 4>(&mut own, true);
            self.merge::<V, LANES, 8>(&mut own, true);
            self.merge::<V, LANES, 16>(&mut own, true);
            *square = own;
        }

        let mut size = LANES;
        while size < squares.len() * LANES {
            size *= 2;
            let (vectors, mut part) = (squares.as_flattened_mut(), size);
            while part > LANES {
                part /= match part / LANES {
                    2 => self.pass::<V, 2>(vectors, part, part == size, padding),
                    4 | 16 => self.pass::<V, 4>(vectors, part, part == size, padding),
                    _ => self.pass::<V, 8>(vectors, part, part == size, padding),
                };
            }
            for square in &mut *squares {
                let mut own = *square;
                self.merge::<V, LANES, LANES>(&mut own, false);
                *square = own;
            }
        }

        let (mut least, mut before) = (padding, padding);
        for square in squares {
            let own = *square;
            unrolled!(at => {
                least = (self.order)(least, (self.difference)(before, own[at])).0;
                before = own[at];
            });
            *square = self.transpose(own, LANES);
        }
        cast_slice_mut(differences).copy_from_slice(bytes_of(&least));
    }

    /// Of the matrix with so many `rows` that the square's words make.
    #[inline(always)]
    fn transpose<V: Copy>(&self, mut square: [V; LANES], rows: usize) -> [V; LANES]
    where
        Interleave: Fn(V, V) -> (V, V),
    {
        unrolled!(round => if 1 << round < rows {
            let old = square;
            unrolled!(at => {
                (square[2 * at], square[2 * at + 1]) = (self.interleave)(old[at], old[at + LANES / 2]);
            }; 0 1 2 3 4 5 6 7);
        }; 0 1 2 3);
        square
    }

    /// Sorts each `PART` of `own`. Its two halves are sorted if it `is_mirrored`, and otherwise it is bitonic.
    #[inline(always)]
    fn merge<V: Copy, const N: usize, const PART: usize>(&self, own: &mut [V; N], is_mirrored: bool)
    where
        Order: Fn(V, V) -> (V, V),
    {
        unrolled!(level => unrolled!(at => {
            let distance = PART >> (level + 1);
            if distance != 0 && at < N && at & distance == 0 {
                let other = at ^ if is_mirrored && level == 0 { PART - 1 } else { distance };
                (own[at % N], own[other % N]) = (self.order)(own[at % N], own[other % N]);
            }
        }); 0 1 2 3);
    }

    /// The first levels of a [`merge`](Self::merge) of each `part`, which cut it into `N`. Returns `N`.
    #[inline(always)]
    fn pass<V: Copy, const N: usize>(
        &self,
        vectors: &mut [V],
        part: usize,
        is_mirrored: bool,
        padding: V,
    ) -> usize
    where
        Order: Fn(V, V) -> (V, V),
    {
        let stride = part / N;
        // Padding is never moved, so a part with no second piece is done.
        for vectors in vectors.chunks_mut(part).filter(|vectors| vectors.len() > stride) {
            for step in 0..stride {
                let late_step = if is_mirrored { stride - 1 - step } else { step };
                let place = |at: usize| at * stride + if at < N / 2 { step } else { late_step };
                let mut own = [padding; N];
                unrolled!(at => if at < N && place(at) < vectors.len() {
                    own[at % N] = vectors[place(at)];
                });
                match is_mirrored {
                    true => self.merge::<V, N, N>(&mut own, true),
                    false => self.merge::<V, N, N>(&mut own, false),
                }
                unrolled!(at => if at < N && place(at) < vectors.len() {
                    vectors[place(at)] = own[at % N];
                });
            }
        }
        N
    }
}
