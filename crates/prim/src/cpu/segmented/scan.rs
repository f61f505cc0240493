//! Scans of segments: first what each share hands on, and then the shares themselves.

use super::reduce::total;
use super::{Heads, Share, take};
use crate::cpu::for_each;
use prim_kernels::operator::Operator;

/// Exclusive if there is an `initial` total.
pub(crate) fn scan<Op: Operator>(
    input: &[Op::Item],
    heads: Heads<'_>,
    output: &mut [Op::Output],
    initial: Option<Op::Total>,
    operator: Op,
) {
    let span = match heads {
        Heads::Bounds(bounds) => bounds.items(0..bounds.count),
        _ => 0..input.len(),
    };
    let (mut output, shares) = (&mut output[span.clone()], Share::all(span, heads));
    let tasks = shares.iter().map(|share| (share, take(&mut output, share.items.len()), None));
    let mut tasks: Vec<_> = tasks.collect();

    let handing_on = tasks.len().saturating_sub(1);
    for_each(&mut tasks[..handing_on], &|_, (share, _, carry)| {
        let last = share.heads.last().map_or(share.items.start, |&head| head);
        *carry = total(input, last..share.items.end, operator);
    });
    let mut running = None;
    for (share, _, carry) in &mut tasks {
        let through =
            operator.merge(if share.heads.is_empty() { running } else { initial }, *carry);
        *carry = std::mem::replace(&mut running, through);
    }

    for_each(&mut tasks, &|_, (share, output, carry)| {
        let runs = (0..share.heads.len()).map(|head| (share.run(head), initial));
        for (items, mut running) in std::iter::once((share.leading(), *carry)).chain(runs) {
            for index in items {
                let through = operator.extend(running, operator.lift(input[index], index));
                let before = initial.and(running.replace(through));
                output[index - share.items.start] = operator.finish(before.unwrap_or(through));
            }
        }
    });
}
