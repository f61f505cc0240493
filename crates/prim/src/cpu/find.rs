//! Searches, with the kernels' own probes and steps.

use prim_kernels::Comparator;
use prim_kernels::bits::Bits;
use prim_kernels::device::bounds::Bound;
use prim_kernels::device::find::Probe;
use rayon::prelude::*;
use std::array::from_fn;
use std::ops::Range;

/// The steps, or the needles, that one thread takes at a time.
const STEPS: usize = 1 << 15;
const NEEDLES: usize = 1 << 10;

pub(crate) fn find<P: Probe>(items: &[P::Item], wanted: &[P::Item], probe: P) -> usize {
    const BATCH: usize = 16;
    let span = probe.span(wanted.len());
    let (steps, offsets) = (P::steps(items.len(), span), probe.offsets_to_confirm(wanted.len()));
    let first_match = |share: Range<usize>| {
        share.step_by(BATCH).find_map(|first| {
            let positions = from_fn(|at| probe.position(steps, (first + at).min(steps - 1)));
            let mut candidates = probe.screen::<BATCH>(items, wanted, positions);
            while candidates != 0 {
                let at = candidates.trailing_zeros() as usize;
                if (0..offsets).all(|offset| probe.holds(items, wanted, positions[at], offset)) {
                    return Some(first + at);
                }
                candidates &= candidates - 1;
            }
            None
        })
    };
    let share = |index: usize| first_match(index * STEPS..steps.min((index + 1) * STEPS));
    let later = || (1..steps.div_ceil(STEPS)).into_par_iter().by_exponential_blocks();
    let step = share(0).or_else(|| (steps > STEPS).then(|| later().find_map_first(share))?);
    probe.answer(items.len(), span, step)
}

pub(crate) fn bounds<C: Comparator, A: Bits>(
    sorted: &[C::Item],
    needles: &[C::Item],
    answers: &mut [A],
    bound: Bound,
    comparator: C,
) {
    const BATCH: usize = 8;
    let mut shares: Vec<_> = needles.chunks(NEEDLES).zip(answers.chunks_mut(NEEDLES)).collect();
    super::for_each(&mut shares, &|_, (needles, answers)| {
        for (needles, answers) in needles.chunks(BATCH).zip(answers.chunks_mut(BATCH)) {
            let batch = from_fn(|at| needles[at.min(needles.len() - 1)]);
            let found = bound.search::<C, BATCH>(comparator, sorted.len(), |at| sorted[at], batch);
            for (answer, &found) in answers.iter_mut().zip(&found[..needles.len()]) {
                *answer = A::truncate(found as u64);
            }
        }
    });
}
