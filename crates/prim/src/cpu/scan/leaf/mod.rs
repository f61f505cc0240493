//! Running sums of a few floats, by Sklansky's scan: in parts of doubling size, the last result of each
//! front half is added to all of the back half.
//!
//! That fills vectors, and unlike other trees it keeps the results in order, since a back half starts
//! exactly where its front half ends.

#[cfg(target_arch = "x86_64")]
pub(super) mod avx2;
#[cfg(target_arch = "x86_64")]
pub(super) mod avx512;

use prim_kernels::operator::Operator;

pub(super) const LEAF: usize = 32;

/// The last of the running sums of `items`.
#[inline(always)]
pub(super) fn total<Op: Operator>(items: [Op::Total; LEAF], operator: Op) -> Op::Total {
    #[inline(always)]
    fn pairs<Op: Operator, const N: usize>(items: &[Op::Total], operator: Op) -> [Op::Total; N] {
        let mut sums = [items[0]; N];
        for at in 0..N {
            sums[at] = operator.combine(items[2 * at], items[2 * at + 1]);
        }
        sums
    }
    let eights =
        pairs::<_, 4>(&pairs::<_, 8>(&pairs::<_, 16>(&items, operator), operator), operator);
    pairs::<_, 1>(&pairs::<_, 2>(&eights, operator), operator)[0]
}

/// Replaces `items` with their running sums, to which it adds each part of the `prefix` in turn, and
/// returns their own total. `operator` is a sum of floats.
#[inline(always)]
pub(super) fn scan<Op: Operator, const EXCLUSIVE: bool>(
    items: &mut [Op::Total; LEAF],
    prefix: [Op::Total; 4],
    zero: Op::Total,
    operator: Op,
) -> Op::Total {
    join_halves(items, |front, back| operator.combine(front, back));
    let total = items[LEAF - 1];
    if EXCLUSIVE {
        items.copy_within(..LEAF - 1, 1);
        items[0] = zero;
    }
    for item in items {
        *item = prefix.iter().fold(*item, |sum, &part| operator.combine(part, sum));
    }
    total
}

/// Sklansky's scan of `parts`, each of which is already scanned. `add` adds the last result of its first
/// argument to all of its second.
#[inline(always)]
fn join_halves<T: Copy, const N: usize>(parts: &mut [T; N], add: impl Fn(T, T) -> T) {
    for step in 0..N.ilog2() {
        let half = 1 << step;
        for pair in 0..N / 2 {
            let middle = pair / half * 2 * half + half;
            parts[middle + pair % half] = add(parts[middle - 1], parts[middle + pair % half]);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use prim_kernels::bits::Real;
    use prim_kernels::operator::RealSum;

    fn compare<R: Real<Working = R> + PartialEq, const EXCLUSIVE: bool>(items: [R; LEAF]) {
        let (sum, zero, mut portable) = (RealSum::<R>::default(), R::NEGATIVE_ZERO, items);
        let middle = if RealSum::<R>::COMPENSATED { items[1] } else { zero };
        let prefix = [items[0], middle, middle, items[2]];
        assert!(scan::<_, EXCLUSIVE>(&mut portable, prefix, zero, sum) == total(items, sum));
        #[cfg(target_arch = "x86_64")]
        if crate::cpu::simd::has_avx2() {
            let mut quick = items;
            // SAFETY: the processor has AVX2.
            let found = unsafe { avx2::scan::<RealSum<R>, EXCLUSIVE>(&mut quick, prefix) };
            assert!(quick == portable && found == total(items, sum));
            // SAFETY: as above.
            assert!(unsafe { avx2::total(items, sum) } == found);
        }
        #[cfg(target_arch = "x86_64")]
        if is_x86_feature_detected!("avx512f") {
            let mut quick = items;
            // SAFETY: the processor has AVX-512.
            let found = unsafe { avx512::scan::<RealSum<R>, EXCLUSIVE>(&mut quick, prefix) };
            assert!(quick == portable && found == total(items, sum));
        }
    }

    #[test]
    fn every_processor_makes_the_same_additions() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..20 {
            let items = [(); LEAF].map(|()| rng.f64().powi(5) - 0.1);
            compare::<f64, false>(items);
            compare::<f64, true>(items);
            compare::<f32, false>(items.map(|item| item as f32));
            compare::<f32, true>(items.map(|item| item as f32));
        }
    }
}
