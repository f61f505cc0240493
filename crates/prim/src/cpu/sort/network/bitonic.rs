//! A bitonic sorting network over vectors, each of whose lanes is a separate sequence.
//!
//! Several levels of exchanges are made between one load and one store of a vector.

/// The words of a vector, and the vectors of a *square*.
pub(in crate::cpu) const LANES: usize = 16;

#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(64))]
pub(super) struct Vector(pub(super) [u32; LANES]);

impl Vector {
    /// What follows the end of every sequence.
    pub(super) const PADDING: Self = Self([u32::MAX; LANES]);
}

/// Sorts [`LANES`] sequences. Each has one vector of every square, in both input and output.
/// Returns, for each, a word that no exclusive or of two neighbours is less than, padding aside.
pub(super) fn sort(squares: &mut [[Vector; LANES]]) -> Vector {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx512f") {
        // SAFETY: the processor has that feature.
        return unsafe { sort_with_avx512(squares) };
    }
    sort_portably(squares)
}

fn sort_portably(squares: &mut [[Vector; LANES]]) -> Vector {
    use std::array::from_fn;
    let instructions = Instructions {
        order: |Vector(a), Vector(b)| {
            (Vector(from_fn(|at| a[at].min(b[at]))), Vector(from_fn(|at| a[at].max(b[at]))))
        },
        interleave: |Vector(a), Vector(b)| {
            let from = |start: usize| Vector(from_fn(|at| [a, b][at % 2][start + at / 2]));
            (from(0), from(LANES / 2))
        },
        difference: |Vector(a), Vector(b)| {
            Vector(from_fn(|at| if a[at] == u32::MAX { u32::MAX } else { a[at] ^ b[at] }))
        },
    };
    crate::cpu::simd::vectorised(
        #[inline(always)]
        || instructions.sort(squares, Vector::PADDING),
    )
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx512f")]
fn sort_with_avx512(squares: &mut [[Vector; LANES]]) -> Vector {
    use bytemuck::{cast, cast_slice_mut};
    use std::arch::x86_64::*;
    let lanes = |start: usize| -> __m512i {
        cast(std::array::from_fn::<_, LANES, _>(|at| (at % 2 * LANES + start + at / 2) as u32))
    };
    let (front, back) = (lanes(0), lanes(LANES / 2));
    let instructions = Instructions {
        order: |a, b| (_mm512_min_epu32(a, b), _mm512_max_epu32(a, b)),
        interleave: |a, b| {
            (_mm512_permutex2var_epi32(a, front, b), _mm512_permutex2var_epi32(a, back, b))
        },
        difference: |a, b| {
            let padding = cast(Vector::PADDING);
            _mm512_mask_xor_epi32(padding, _mm512_cmpneq_epu32_mask(a, padding), a, b)
        },
    };
    cast(instructions.sort(cast_slice_mut(squares), cast(Vector::PADDING)))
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
    fn sort<V: Copy>(&self, squares: &mut [[V; LANES]], padding: V) -> V
    where
        Order: Fn(V, V) -> (V, V),
        Interleave: Fn(V, V) -> (V, V),
        Difference: Fn(V, V) -> V,
    {
        for square in &mut *squares {
            let mut own = self.transpose(*square);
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
            *square = self.transpose(own);
        }
        least
    }

    #[inline(always)]
    fn transpose<V: Copy>(&self, mut square: [V; LANES]) -> [V; LANES]
    where
        Interleave: Fn(V, V) -> (V, V),
    {
        unrolled!(_round => {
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_processor_sorts_each_lane() {
        let mut rng = fastrand::Rng::with_seed(1);
        for count in (1..=20).chain([33, 64, 100]) {
            let mut vector = |()| Vector([(); LANES].map(|()| rng.u32(..)));
            let given = Vec::from_iter((0..count).map(|_| [(); LANES].map(&mut vector)));
            let lane_of = |squares: &[[Vector; LANES]], lane: usize| {
                Vec::from_iter(squares.iter().flat_map(|square| square[lane].0))
            };
            for sort in [sort, sort_portably] {
                let mut squares = given.clone();
                let Vector(least) = sort(&mut squares);
                for (lane, least) in least.into_iter().enumerate() {
                    let mut expected = lane_of(&given, lane);
                    expected.sort_unstable();
                    assert_eq!(lane_of(&squares, lane), expected, "{count} squares");
                    assert!(expected.array_windows().all(|[a, b]| a ^ b >= least));
                }
            }
        }
    }
}
