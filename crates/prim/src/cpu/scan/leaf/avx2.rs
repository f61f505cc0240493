//! A leaf's additions in AVX2. Compilers do not find these shuffles, and take twice as long without them.

use super::{LEAF, Operator, join_halves};
use bytemuck::cast;
use std::arch::x86_64::*;

/// [`total`](super::total).
#[target_feature(enable = "avx2")]
#[inline]
pub(crate) fn total<Op: Operator>(items: [Op::Total; LEAF], operator: Op) -> Op::Total {
    let halves = if size_of::<Op::Total>() == size_of::<f32>() {
        let [a, b, c, d]: [__m256; 4] = cast(items);
        let fours = _mm256_hadd_ps(_mm256_hadd_ps(a, b), _mm256_hadd_ps(c, d));
        let eights = _mm_add_ps(_mm256_castps256_ps128(fours), _mm256_extractf128_ps::<1>(fours));
        let [first, second, ..]: [f32; 4] = cast(_mm_hadd_ps(eights, eights));
        cast([first, second])
    } else {
        let [a, b, c, d, e, f, g, h]: [__m256d; 8] = cast(items);
        let fours = |first, second, third, fourth| {
            let (front, back) = (_mm256_hadd_pd(first, second), _mm256_hadd_pd(third, fourth));
            let low = _mm256_permute2f128_pd::<0x20>(front, back);
            _mm256_add_pd(low, _mm256_permute2f128_pd::<0x31>(front, back))
        };
        let eights = _mm256_hadd_pd(fours(a, b, c, d), fours(e, f, g, h));
        cast(_mm_add_pd(_mm256_castpd256_pd128(eights), _mm256_extractf128_pd::<1>(eights)))
    };
    let [first, second]: [Op::Total; 2] = halves;
    operator.combine(first, second)
}

/// [`scan`](super::scan), for totals that are `f32` or `f64`.
#[target_feature(enable = "avx2")]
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

#[target_feature(enable = "avx2")]
#[inline]
fn scan_f32<const EXCLUSIVE: bool>(vectors: &mut [__m256; LEAF / 8], prefix: [f32; 4]) -> f32 {
    let zero = _mm256_set1_ps(-0.0);
    let lane = |vector, lane| _mm256_permutevar8x32_ps(vector, _mm256_set1_epi32(lane));
    for sums in &mut *vectors {
        let evens = _mm256_moveldup_ps(*sums);
        *sums = _mm256_add_ps(_mm256_blend_ps::<0b1010_1010>(zero, evens), *sums);
        *sums = _mm256_add_ps(_mm256_shuffle_ps::<0b01_01_00_00>(zero, *sums), *sums);
        *sums = _mm256_add_ps(_mm256_blend_ps::<0b1111_0000>(zero, lane(*sums, 3)), *sums);
    }
    join_halves(vectors, |front, back| _mm256_add_ps(lane(front, 7), back));
    let (total, mut before) = (_mm256_cvtss_f32(lane(vectors[LEAF / 8 - 1], 7)), zero);
    for sums in vectors {
        if EXCLUSIVE {
            let rotated = _mm256_permutevar8x32_ps(*sums, cast([7, 0, 1, 2, 3, 4, 5, 6]));
            (*sums, before) = (_mm256_blend_ps::<1>(rotated, before), rotated);
        }
        for part in prefix {
            *sums = _mm256_add_ps(_mm256_set1_ps(part), *sums);
        }
    }
    total
}

/// The middle parts of the prefix are always zero for `f64`.
#[target_feature(enable = "avx2")]
#[inline]
fn scan_f64<const EXCLUSIVE: bool>(
    vectors: &mut [__m256d; LEAF / 4],
    [leaves, _, _, blocks]: [f64; 4],
) -> f64 {
    let zero = _mm256_set1_pd(-0.0);
    let last = |vector| _mm256_permute4x64_pd::<0b11_11_11_11>(vector);
    for sums in &mut *vectors {
        *sums = _mm256_add_pd(_mm256_unpacklo_pd(zero, *sums), *sums);
        let second = _mm256_permute4x64_pd::<0b01_01_01_01>(*sums);
        *sums = _mm256_add_pd(_mm256_blend_pd::<0b1100>(zero, second), *sums);
    }
    join_halves(vectors, |front, back| _mm256_add_pd(last(front), back));
    let (total, mut before) = (_mm256_cvtsd_f64(last(vectors[LEAF / 4 - 1])), zero);
    for sums in vectors {
        if EXCLUSIVE {
            let rotated = _mm256_permute4x64_pd::<0b10_01_00_11>(*sums);
            (*sums, before) = (_mm256_blend_pd::<1>(rotated, before), rotated);
        }
        for part in [leaves, blocks] {
            *sums = _mm256_add_pd(_mm256_set1_pd(part), *sums);
        }
    }
    total
}
