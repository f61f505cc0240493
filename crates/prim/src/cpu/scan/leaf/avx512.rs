//! A leaf's additions in AVX-512, whose masks and wider vectors take under half the steps of AVX2.

use super::{LEAF, Operator, join_halves};
use bytemuck::cast;
use std::arch::{asm, x86_64::*};
use std::array::from_fn;

/// [`scan`](super::scan), for totals that are `f32` or `f64`.
#[target_feature(enable = "avx512f")]
#[inline]
pub(crate) fn scan<Op: Operator, const EXCLUSIVE: bool>(
    items: &mut [Op::Total; LEAF],
    prefix: [Op::Total; 4],
) -> Op::Total {
    let total;
    if size_of::<Op::Total>() == size_of::<f32>() {
        let mut vectors = cast(*items);
        total = cast(scan_f32::<EXCLUSIVE>(&mut vectors, cast(prefix)));
        *items = cast(vectors);
    } else {
        let mut vectors = cast(*items);
        total = cast(scan_f64::<EXCLUSIVE>(&mut vectors, cast(prefix)));
        *items = cast(vectors);
    }
    total
}

/// For parts of 2, 4, 8 and 16 lanes, the lanes of their back halves.
const BACK_HALVES: [u16; 4] = [0xaaaa, 0xcccc, 0xf0f0, 0xff00];

/// The last lane of the front half of the part that has `lane`.
#[inline(always)]
fn end_of_front(lane: usize, step: usize) -> usize {
    let half = 1 << step;
    lane / (2 * half) * 2 * half + half - 1
}

/// Shown the lanes of a shuffle, the compiler splits the load before it into many.
#[target_feature(enable = "avx512f")]
#[inline]
fn opaque(mut lanes: __m512i) -> __m512i {
    // SAFETY: there is no instruction.
    unsafe {
        asm!("/* {0} */", inout(zmm_reg) lanes, options(pure, nomem, nostack, preserves_flags))
    };
    lanes
}

/// Shown the mask of an addition, the compiler makes it a shuffle after the addition.
#[target_feature(enable = "avx512f")]
#[inline]
fn opaque_mask(mut mask: u16) -> u16 {
    // SAFETY: there is no instruction.
    unsafe { asm!("/* {0} */", inout(kreg) mask, options(pure, nomem, nostack, preserves_flags)) };
    mask
}

#[target_feature(enable = "avx512f")]
#[inline]
fn scan_f32<const EXCLUSIVE: bool>(vectors: &mut [__m512; LEAF / 16], prefix: [f32; 4]) -> f32 {
    let last = |vector| _mm512_permutexvar_ps(_mm512_set1_epi32(15), vector);
    for sums in &mut *vectors {
        for (step, backs) in BACK_HALVES.into_iter().enumerate() {
            let ends: [u32; 16] = from_fn(|lane| end_of_front(lane, step) as u32);
            *sums = _mm512_mask_add_ps(
                *sums,
                opaque_mask(backs),
                _mm512_permutexvar_ps(opaque(cast(ends)), *sums),
                *sums,
            );
        }
    }
    join_halves(vectors, |front, back| _mm512_add_ps(last(front), back));
    let (total, mut before) =
        (_mm512_cvtss_f32(last(vectors[LEAF / 16 - 1])), _mm512_set1_ps(-0.0));
    for sums in vectors {
        if EXCLUSIVE {
            (*sums, before) = (cast(_mm512_alignr_epi32::<15>(cast(*sums), cast(before))), *sums);
        }
        for part in prefix {
            *sums = _mm512_add_ps(_mm512_set1_ps(part), *sums);
        }
    }
    total
}

/// The middle parts of the prefix are always zero for `f64`.
#[target_feature(enable = "avx512f")]
#[inline]
fn scan_f64<const EXCLUSIVE: bool>(
    vectors: &mut [__m512d; LEAF / 8],
    [leaves, _, _, blocks]: [f64; 4],
) -> f64 {
    let last = |vector| _mm512_permutexvar_pd(_mm512_set1_epi64(7), vector);
    for sums in &mut *vectors {
        for (step, &backs) in BACK_HALVES[..3].iter().enumerate() {
            let ends: [u64; 8] = from_fn(|lane| end_of_front(lane, step) as u64);
            let fronts = _mm512_permutexvar_pd(opaque(cast(ends)), *sums);
            *sums = _mm512_mask_add_pd(*sums, opaque_mask(backs) as u8, fronts, *sums);
        }
    }
    join_halves(vectors, |front, back| _mm512_add_pd(last(front), back));
    let (total, mut before) = (_mm512_cvtsd_f64(last(vectors[LEAF / 8 - 1])), _mm512_set1_pd(-0.0));
    for sums in vectors {
        if EXCLUSIVE {
            (*sums, before) = (cast(_mm512_alignr_epi64::<7>(cast(*sums), cast(before))), *sums);
        }
        for part in [leaves, blocks] {
            *sums = _mm512_add_pd(_mm512_set1_pd(part), *sums);
        }
    }
    total
}
