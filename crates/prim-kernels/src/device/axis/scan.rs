//! Scan along an axis.
//!
//! Where columns are plentiful, each has a thread and one launch does it. Otherwise each leaf has a
//! thread: a launch totals the leaves, one for each level scans those totals in groups, and the last
//! scans the leaves. Both ways make the same additions, as a `Prefix` describes them.

use super::{Axis, Part, for_each_row, in_short_batches};
use crate::config::AxisConfig;
use crate::device::prefix::Prefix;
use crate::operator::Operator;
use crate::plain::zeroed;
use simt::{Arena, Global, KernelInfo};

/// The rows of a leaf, and the members of a group at every level.
const RADIX: usize = 32;
/// The short columns of a thread.
const SHORT_COLUMNS: usize = 4;
/// Enough for 2^40 rows.
const MOST_LEVELS: usize = 7;

/// What one launch does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C, u32)]
pub enum Step {
    /// Scans columns of one leaf, several to a thread so that it has enough loads in flight.
    ShortColumns,
    /// Scans whole columns, which have at most two levels.
    Columns,
    /// Writes the total of each leaf, which makes level 0.
    TotalLeaves,
    /// Scans each group of this level in place, and writes its total to the next level.
    ScanLevel(u32),
    /// Scans each leaf.
    ScanLeaves,
}

impl Step {
    /// The launches that scan `axis` on a device of so many `compute_units`, each with its threads.
    pub fn all(axis: Axis, compute_units: usize) -> impl Iterator<Item = (Self, usize)> + Clone {
        /// With fewer, too few loads are in flight, and reading the items twice is quicker.
        const COLUMNS_PER_UNIT: usize = 384;
        let (columns, leaves) = (axis.slabs * axis.stride, axis.in_groups_of(RADIX));
        let is_plentiful = columns >= COLUMNS_PER_UNIT * compute_units && axis.len <= RADIX.pow(3);
        let scans = levels(axis).enumerate().map(|(level, shape)| {
            (Self::ScanLevel(level as u32), shape.in_groups_of(RADIX).items())
        });
        let by_leaves = core::iter::once((Self::TotalLeaves, leaves.items()))
            .chain(scans)
            .chain([(Self::ScanLeaves, leaves.items())]);
        let whole = match leaves.len {
            1 => Some((Self::ShortColumns, columns.div_ceil(SHORT_COLUMNS))),
            _ => is_plentiful.then_some((Self::Columns, columns)),
        };
        whole.into_iter().chain(by_leaves.filter(move |_| whole.is_none()))
    }
}

/// The shapes of the levels of totals.
fn levels(axis: Axis) -> impl Iterator<Item = Axis> + Clone {
    let above = |shape: &Axis| Some(shape.in_groups_of(RADIX)).filter(|above| above.len > 1);
    core::iter::successors(above(&axis), above)
}

/// The totals that all the levels have.
pub fn level_totals(axis: Axis) -> usize {
    levels(axis).map(Axis::items).sum()
}

/// The parameters of [`run`].
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Params<Op: Operator> {
    /// The items.
    pub items: Global<Op::Item>,
    /// Their shape.
    pub axis: Axis,
    /// A place for each item.
    pub output: Global<Op::Output>,
    /// Room for the [`level_totals`], one level after another. A single step needs none.
    pub levels: Global<Op::Total>,
    /// What to do.
    pub step: Step,
    /// What comes before each column's first item, if `exclusive`.
    pub initial: Op::Total,
    /// Whether an item's result leaves the item itself out.
    pub exclusive: bool,
    /// It need not commute.
    pub operator: Op,
}

/// This kernel's shape. The grid needs the threads that [`Step::all`] gives.
pub const fn info<Op: Operator>(config: AxisConfig) -> KernelInfo {
    config.info(Arena::new(), RADIX * RADIX)
}

/// Takes one step.
#[inline(always)]
pub fn run<Op: Operator>(params: &Params<Op>, _: AxisConfig) {
    let Params { axis, step, operator, .. } = *params;
    let index = simt::block_index() * simt::block_threads() + simt::thread_index();
    if let Step::ScanLevel(level) = step {
        return scan_level(params, level, index);
    }
    if step == Step::ShortColumns {
        return scan_short_columns(params);
    }
    let leaves = axis.in_groups_of(RADIX);
    let parts = if step == Step::Columns { Axis { len: 1, ..axis } } else { leaves };
    if index >= parts.items() {
        return;
    }
    let mut leaf = parts.locate(index);
    if step == Step::TotalLeaves {
        return params.levels.write(index, walk_leaf(params, leaf, |_, _| ()));
    }

    let mut prefix = Prefix::none(operator);
    if step == Step::ScanLeaves {
        prefix = read_prefix(params, leaf);
    }
    loop {
        let start = prefix.start().filter(|_| Op::FLOAT_ZERO.is_none());
        let total = walk_leaf(
            params,
            leaf,
            #[inline(always)]
            |place, own| {
                let total = own.map(|own| prefix.around(own));
                let total = operator.merge(start, total).unwrap_or_else(zeroed);
                params.output.write(place, operator.finish(total));
            },
        );
        leaf.index += 1;
        if step != Step::Columns || leaf.index == leaves.len {
            return;
        }
        let [leaves, groups, ..] = &mut prefix.parts;
        *leaves = Some(operator.extend(*leaves, total));
        if leaf.index.is_multiple_of(RADIX) {
            *groups = operator.merge(*groups, leaves.take());
        }
    }
}

#[inline(always)]
fn scan_short_columns<Op: Operator>(params: &Params<Op>) {
    let Params { items, axis, output, exclusive, operator, .. } = *params;
    let (columns, threads) = (Axis { len: 1, ..axis }, simt::block_threads());
    let first = simt::block_index() * threads * SHORT_COLUMNS + simt::thread_index();
    let exists = |at: usize| first + at * threads < columns.items();
    if !exists(0) {
        return;
    }
    let start =
        |at| axis.place(columns.locate(if exists(at) { first + at * threads } else { first }), 0);
    let starts: [_; SHORT_COLUMNS] = core::array::from_fn(start);
    let mut running = [exclusive.then_some(params.initial); SHORT_COLUMNS];
    in_short_batches(
        axis.len as u32,
        0,
        #[inline(always)]
        |row| -> [_; SHORT_COLUMNS] {
            core::array::from_fn(|at| items.read(starts[at] + row as usize * axis.stride))
        },
        #[inline(always)]
        |items, row| {
            for at in 0..SHORT_COLUMNS {
                let through = operator.append(running[at], [items[at]], row as usize);
                let total = running[at].replace(through).filter(|_| exclusive).unwrap_or(through);
                if exists(at) {
                    output.write(starts[at] + row as usize * axis.stride, operator.finish(total));
                }
            }
        },
    );
}

/// Returns the total of a `leaf`. `visit` gets each item's place, and its result within the leaf.
#[inline(always)]
fn walk_leaf<Op: Operator>(
    params: &Params<Op>,
    leaf: Part,
    visit: impl Fn(usize, Option<Op::Total>),
) -> Op::Total {
    let Params { items, axis, exclusive, operator, .. } = *params;
    let (first_row, is_first) = (leaf.index * RADIX, leaf.index == 0);
    let start = axis.place(leaf, first_row);
    let mut running = (exclusive && is_first).then_some(params.initial).or(Op::FLOAT_ZERO);
    for_each_row(
        (axis.len - first_row).min(RADIX) as u32,
        false,
        #[inline(always)]
        |row| items.read(start + row as usize * axis.stride),
        #[inline(always)]
        |item, row| {
            let through = Some(operator.append(running, [item], first_row + row as usize));
            visit(start + row as usize * axis.stride, if exclusive { running } else { through });
            running = through;
        },
    );
    running.unwrap_or_else(zeroed)
}

/// Scans group number `index` of a level.
#[inline(always)]
fn scan_level<Op: Operator>(params: &Params<Op>, level: u32, index: usize) {
    let (mut shape, mut totals) = (params.axis.in_groups_of(RADIX), params.levels);
    for _ in 0..level {
        (shape, totals) = (shape.in_groups_of(RADIX), totals.skip(shape.items()));
    }
    let groups = shape.in_groups_of(RADIX);
    if index >= groups.items() {
        return;
    }
    let group = groups.locate(index);
    let (start, mut running) = (shape.place(group, group.index * RADIX), None);
    for_each_row(
        (shape.len - group.index * RADIX).min(RADIX) as u32,
        false,
        #[inline(always)]
        |row| totals.read(start + row as usize * shape.stride),
        #[inline(always)]
        |total, row| {
            let through = params.operator.extend(running, total);
            running = Some(through);
            totals.write(start + row as usize * shape.stride, through);
        },
    );
    if groups.len > 1 {
        totals.write(shape.items() + index, running.unwrap_or_else(zeroed));
    }
}

/// What comes before a `leaf` in its group, before that group in its own, and so on.
#[inline(always)]
fn read_prefix<Op: Operator>(params: &Params<Op>, leaf: Part) -> Prefix<Op, MOST_LEVELS> {
    let mut prefix = Prefix::none(params.operator);
    let (mut shape, mut start, mut member) = (params.axis, 0, leaf.index);
    for level in 0..MOST_LEVELS {
        shape = shape.in_groups_of(RADIX);
        if !member.is_multiple_of(RADIX) {
            prefix.parts[level] = Some(params.levels.read(start + shape.place(leaf, member - 1)));
        }
        (start, member) = (start + shape.items(), member / RADIX);
    }
    prefix
}
