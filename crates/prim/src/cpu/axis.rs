//! Reductions and scans along a strided axis, a strip of neighbouring columns at a time.
//!
//! Rows are grouped by the length of the axis alone, so a column's bits depend on that column alone.

use super::simd::vectorised;
use super::{for_each, join};
use bytemuck::Zeroable;
use prim_kernels::device::axis::Axis;
use prim_kernels::operator::{Compensated, Operator};
use std::ops::Range;

/// The items that one thread takes at a time.
const SHARE: usize = 1 << 16;
/// The most columns in a strip, whose totals should stay in the nearest cache.
const STRIP: usize = 2048;
/// The rows that are added one by one.
const LEAF: usize = 64;

/// Neighbouring columns of one slab.
#[derive(Clone, Copy)]
struct Strip<'a, Op: Operator> {
    /// The input, from the strip's first item on.
    items: &'a [Op::Item],
    stride: usize,
    operator: Op,
}

pub(crate) fn reduce<Op: Operator>(
    input: &[Op::Item],
    Axis { len, stride, .. }: Axis,
    output: &mut [Op::Output],
    operator: Op,
) {
    let share = STRIP.max(SHARE / len);
    let mut tasks: Vec<_> = output.chunks_mut(share).collect();
    for_each(&mut tasks, &|index, output| {
        let (mut slab, mut column) = (index * share / stride, index * share % stride);
        let mut totals = vec![Zeroable::zeroed(); STRIP.min(stride)];
        while let Some(results) = take(output, STRIP.min(stride - column)) {
            let strip = Strip { items: &input[slab * len * stride + column..], stride, operator };
            strip.total(0..len, &mut totals[..results.len()]);
            for (result, &total) in results.iter_mut().zip(&totals) {
                *result = operator.finish(total);
            }
            column += results.len();
            if column == stride {
                (slab, column) = (slab + 1, 0);
            }
        }
    });
}

/// Takes up to `len` items off the front of `rest`, unless it is empty.
fn take<'a, T>(rest: &mut &'a mut [T], len: usize) -> Option<&'a mut [T]> {
    rest.split_off_mut(..len.min(rest.len())).filter(|front| !front.is_empty())
}

/// Exclusive if there is an `initial` total.
pub(crate) fn scan<Op: Operator>(
    input: &[Op::Item],
    Axis { slabs, len, stride }: Axis,
    output: &mut [Op::Output],
    initial: Option<Op::Total>,
    operator: Op,
) {
    /// Narrower strips would share their cache lines.
    const NARROWEST: usize = 64;
    if input.is_empty() {
        return;
    }
    let strip = |start: usize| Strip { items: &input[start..], stride, operator };
    let strips = rayon::current_num_threads().div_ceil(slabs).min(len * stride / SHARE).max(1);
    let width = stride.div_ceil(strips).next_multiple_of(NARROWEST).min(STRIP);
    if width >= stride {
        let share = SHARE.next_multiple_of(len * stride);
        return for_each(&mut output.chunks_mut(share).collect::<Vec<_>>(), &|index, output| {
            let mut state = State::new(stride);
            for (at, slab) in output.chunks_mut(len * stride).enumerate() {
                let strip = strip(index * share + at * len * stride);
                strip.scan(&mut slab.chunks_mut(stride), initial, &mut state);
            }
        });
    }

    let per_slab = stride.div_ceil(width);
    let mut tasks: Vec<_> = (0..slabs * per_slab).map(|_| Vec::with_capacity(len)).collect();
    for (index, row) in output.chunks_mut(stride).enumerate() {
        for (task, part) in tasks[index / len * per_slab..].iter_mut().zip(row.chunks_mut(width)) {
            task.push(part);
        }
    }
    for_each(&mut tasks, &|index, rows| {
        let strip = strip(index / per_slab * len * stride + index % per_slab * width);
        strip.scan(&mut rows.drain(..), initial, &mut State::new(width));
    });
}

/// The running totals of a strip's columns. A sum of floats starts `own` afresh with each leaf, and
/// keeps the earlier leaves in `before`, as a [`Compensated`] total.
struct State<T> {
    own: Vec<T>,
    before: Vec<T>,
    errors: Vec<T>,
}

impl<T: Zeroable + Copy> State<T> {
    fn new(width: usize) -> Self {
        let [own, before, errors] = [(); 3].map(|()| vec![T::zeroed(); width]);
        Self { own, before, errors }
    }
}

impl<Op: Operator> Strip<'_, Op> {
    #[inline(always)]
    fn row(&self, row: usize, width: usize) -> &[Op::Item] {
        &self.items[row * self.stride..][..width]
    }

    /// Sets `totals` to those of `rows`, of which there is at least one.
    fn total(self, rows: Range<usize>, totals: &mut [Op::Total]) {
        let (operator, width) = (self.operator, totals.len());
        if rows.len() <= LEAF {
            return vectorised(
                #[inline(always)]
                || {
                    for (total, &item) in totals.iter_mut().zip(self.row(rows.start, width)) {
                        *total = operator.lift(item, rows.start);
                    }
                    for row in rows.start + 1..rows.end {
                        for (total, &item) in totals.iter_mut().zip(self.row(row, width)) {
                            *total = operator.append(Some(*total), [item], row);
                        }
                    }
                },
            );
        }
        let middle = rows.start + rows.len().next_power_of_two() / 2;
        let mut later = vec![Zeroable::zeroed(); width];
        let mut front = || self.total(rows.start..middle, totals);
        let mut back = || self.total(middle..rows.end, &mut later);
        if rows.len() * width > SHARE {
            join(&mut front, &mut back);
        } else {
            front();
            back();
        }
        for (total, later) in totals.iter_mut().zip(later) {
            *total = operator.combine(*total, later);
        }
    }

    /// Fills the strip's part of each row of the output.
    fn scan(
        self,
        rows: &mut dyn Iterator<Item = &mut [Op::Output]>,
        initial: Option<Op::Total>,
        State { own, before, errors }: &mut State<Op::Total>,
    ) {
        let (operator, exclusive) = (self.operator, initial.is_some());
        vectorised(
            #[inline(always)]
            || {
                for (row, results) in rows.enumerate() {
                    let (width, items) = (results.len(), self.row(row, results.len()));
                    let (own, before) = (&mut own[..width], &mut before[..width]);
                    let errors = &mut errors[..width];
                    if let Some(zero) = Op::FLOAT_ZERO.filter(|_| row != 0 && row % LEAF == 0) {
                        for at in 0..width {
                            let sum = Compensated { total: before[at], error: Some(errors[at]) };
                            let sum =
                                Compensated::extend((row > LEAF).then_some(sum), own[at], operator);
                            (before[at], errors[at]) = (sum.total, sum.error.unwrap_or(zero));
                            own[at] = zero;
                        }
                    }
                    let has_before = Op::FLOAT_ZERO.is_some() && row >= LEAF;
                    for at in 0..width {
                        let earlier = if row == 0 { initial } else { Some(own[at]) };
                        own[at] = operator.append(earlier, [items[at]], row);
                        let mut total = earlier.filter(|_| exclusive).unwrap_or(own[at]);
                        if has_before {
                            total =
                                operator.combine(before[at], operator.combine(errors[at], total));
                        }
                        results[at] = operator.finish(total);
                    }
                }
            },
        );
    }
}
