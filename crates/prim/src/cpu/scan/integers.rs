//! Running sums of integers in AVX2, which compilers do not find by themselves.

use super::PREFETCH_BYTES;
use crate::cpu::Io;
use crate::cpu::simd::{has_avx2, prefetch_past};
use bytemuck::{Zeroable, cast, cast_slice_mut};
use prim_kernels::operator::Operator;
use std::arch::x86_64::*;

/// Items taken at once: whole vectors of either width.
pub(super) const GROUP: usize = 16;

/// Whether [`scan`] serves `Op` here.
#[inline(always)]
pub(super) fn serves<Op: Operator>() -> bool {
    Op::WRAPPING_SUM && matches!(size_of::<Op::Total>(), 4 | 8) && has_avx2()
}

/// Scans whole groups that follow `total` and start at `position`, and returns the new total.
#[target_feature(enable = "avx2")]
pub(super) fn scan<Op: Operator, const EXCLUSIVE: bool>(
    mut io: Io<'_, Op::Item, Op::Output>,
    total: Op::Total,
    position: usize,
    operator: Op,
) -> Op::Total {
    let is_wide = size_of::<Op::Total>() == size_of::<u64>();
    let add = |a, b| if is_wide { _mm256_add_epi64(a, b) } else { _mm256_add_epi32(a, b) };
    let subtract = |a, b| if is_wide { _mm256_sub_epi64(a, b) } else { _mm256_sub_epi32(a, b) };
    // Each half of a vector, filled with its last item.
    let ends = |sums| match is_wide {
        true => _mm256_shuffle_epi32::<0b11_10_11_10>(sums),
        false => _mm256_shuffle_epi32::<0b11_11_11_11>(sums),
    };
    let mut before: __m256i = cast(cast_slice_mut::<_, [u8; 32]>(&mut [total; GROUP])[0]);
    for group in 0..io.input().len() / GROUP {
        let items = &io.input().as_chunks::<GROUP>().0[group];
        let mut totals = [Op::Total::zeroed(); GROUP];
        for at in 0..GROUP {
            totals[at] = operator.lift(items[at], position + group * GROUP + at);
        }
        for vector in cast_slice_mut::<_, [u8; 32]>(&mut totals) {
            let own: __m256i = cast(*vector);
            let pairs = if is_wide { own } else { add(own, _mm256_slli_si256::<4>(own)) };
            let halves = add(pairs, _mm256_slli_si256::<8>(pairs));
            let sums = add(halves, _mm256_permute2x128_si256::<0x08>(ends(halves), ends(halves)));
            let through = add(before, sums);
            *vector = cast(if EXCLUSIVE { subtract(through, own) } else { through });
            before = add(before, _mm256_permute2x128_si256::<0x11>(ends(sums), ends(sums)));
        }
        let results = &mut io.output().as_chunks_mut::<GROUP>().0[group];
        prefetch_past(results, PREFETCH_BYTES);
        for at in 0..GROUP {
            results[at] = operator.finish(totals[at]);
        }
    }
    bytemuck::pod_read_unaligned(&cast::<_, [u8; 32]>(before)[..size_of::<Op::Total>()])
}
