//! Scans of segments and of runs. Threads take groups of short ones, and share each long one.

use super::{Heads, Runs, take};
use crate::cpu::scan::scan_from;
use crate::cpu::{Io, for_each};
use prim_kernels::operator::Operator;
use std::ops::Range;

/// The longest segment that is scanned by a plain loop.
const SHORT: usize = 64;

/// Exclusive if there is an `initial` total.
pub(crate) fn scan<Op: Operator>(
    input: &[Op::Item],
    heads: Heads<'_>,
    mut output: &mut [Op::Output],
    initial: Option<Op::Total>,
    operator: Op,
) {
    // A shorter segment leaves the other threads enough to do.
    let scan =
        Scan { input, initial, long: input.len() / (2 * rayon::current_num_threads()), operator };
    let shares = match heads {
        Heads::Bounds(bounds) => {
            take(&mut output, bounds.offset(0));
            let with_output =
                |group: Range<usize>| (take(&mut output, bounds.items(group.clone()).len()), group);
            let mut tasks: Vec<_> = bounds.groups().into_iter().map(with_output).collect();
            return for_each(&mut tasks, &|_, (output, segments)| {
                for segment in segments {
                    let items = bounds.items(segment..segment + 1);
                    scan.segment(items, bounds.first_position(segment), output);
                }
            });
        }
        Heads::Flags(flags) => {
            Runs::all(input.len(), &|items| items.filter(|&at| at == 0 || flags[at] != 0).collect())
        }
        Heads::Keys(keys) => Runs::all(input.len(), &|items| keys.heads(items)),
    };
    let tasks =
        shares.iter().map(|runs| (take(&mut output, runs.items(0..runs.count()).len()), runs));
    for_each(&mut tasks.collect::<Vec<_>>(), &|_, (output, runs)| {
        for run in 0..runs.count() {
            let items = runs.items(run..run + 1);
            scan.segment(items.clone(), items.start, output);
        }
    });
}

struct Scan<'a, Op: Operator> {
    input: &'a [Op::Item],
    initial: Option<Op::Total>,
    /// The length from which threads share a segment.
    long: usize,
    operator: Op,
}

impl<Op: Operator> Scan<'_, Op> {
    /// Scans `items`, the first of which is at `first`, into the front of `output`, and takes that off.
    #[inline(always)]
    fn segment(&self, items: Range<usize>, first: usize, output: &mut &mut [Op::Output]) {
        let Self { initial, operator, .. } = *self;
        let (output, items) = (take(output, items.len()), &self.input[items]);
        if items.len() > SHORT {
            let wants_threads = items.len() >= self.long;
            return scan_from(Io::Apart(items, output), first, initial, wants_threads, operator);
        }
        let mut running = initial;
        for (at, (&item, result)) in items.iter().zip(output).enumerate() {
            let through = operator.append(running, [item], first + at);
            *result = operator.finish(initial.and(running.replace(through)).unwrap_or(through));
        }
    }
}
