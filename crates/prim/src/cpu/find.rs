//! Linear searches, with the kernels' own probes.

use super::simd::vectorised;
use prim_kernels::device::find::Probe;
use rayon::prelude::*;
use std::array::from_fn;
use std::ops::Range;

/// The steps that one thread takes at a time.
const STEPS: usize = 1 << 15;

pub(crate) fn find<P: Probe>(items: &[P::Item], wanted: &[P::Item], probe: P) -> usize {
    const BATCH: usize = 32;
    let span = probe.span(wanted.len());
    let (steps, offsets) = (P::steps(items.len(), span), probe.offsets_to_confirm(wanted.len()));
    let first_match = |share: Range<usize>| {
        vectorised(
            #[inline(always)]
            || {
                for first in share.step_by(BATCH) {
                    let position = |at: usize| probe.position(steps, (first + at).min(steps - 1));
                    let in_order = items.get(first..steps).and_then(<[_]>::first_chunk::<BATCH>);
                    let mut candidates = match in_order.filter(|_| probe.position(steps, 0) == 0) {
                        Some(&own) => {
                            probe.screen(own, |at| items[first + 1..][..BATCH][at], wanted)
                        }
                        None => {
                            let own: [_; BATCH] = from_fn(|at| items[position(at)]);
                            probe.screen(own, |at| items[position(at) + 1], wanted)
                        }
                    };
                    while candidates != 0 {
                        let at = candidates.trailing_zeros() as usize;
                        if (0..offsets)
                            .all(|offset| probe.holds(items, wanted, position(at), offset))
                        {
                            return Some(first + at);
                        }
                        candidates &= candidates - 1;
                    }
                }
                None
            },
        )
    };
    let share = |index: usize| first_match(index * STEPS..steps.min((index + 1) * STEPS));
    let later = || (1..steps.div_ceil(STEPS)).into_par_iter().by_exponential_blocks();
    let step = share(0).or_else(|| (steps > STEPS).then(|| later().find_map_first(share))?);
    probe.answer(items.len(), span, step)
}
