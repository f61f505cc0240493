//! Reduction along an axis. A launch totals each [`GROUP_ROWS`] rows, and the next takes those totals.

use super::{Axis, for_each_row};
use crate::Plain;
use crate::config::{AxisConfig, lanes};
use crate::operator::Operator;
use crate::plain::zeroed;
use simt::{Arena, Global, KernelInfo, Shared};

const LEAF_ROWS: usize = 16;
const GROUP_LEAVES: usize = 16;
/// The rows that one launch turns into one.
pub const GROUP_ROWS: usize = LEAF_ROWS * GROUP_LEAVES;

/// The parameters of [`run`].
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Params<Op: Operator> {
    /// The items, for the first launch.
    pub items: Global<Op::Item>,
    /// The totals of the launch before, for any other.
    pub earlier: Global<Op::Total>,
    /// The shape of whichever of those is not empty.
    pub axis: Axis,
    /// A place for each group of rows of each column, unless this is the last launch.
    pub totals: Global<Op::Total>,
    /// A place for each column.
    pub output: Global<Op::Output>,
    /// Whether a thread with one column takes a whole group, and not a leaf. The results are the same.
    pub whole_groups: bool,
    /// It need not commute.
    pub operator: Op,
}

impl<Op: Operator> Params<Op> {
    /// The grid of a kernel with this `info`.
    pub fn blocks(&self, info: &KernelInfo) -> usize {
        let width = if self.is_wide() { width::<Op>() } else { 1 };
        let groups = self.axis.in_groups_of(GROUP_ROWS).items() / width;
        (groups << self.leaf_shift()).div_ceil(info.threads as usize)
    }

    /// Whether each thread takes [`width`] columns.
    #[inline(always)]
    fn is_wide(&self) -> bool {
        let is_aligned = self.items.is_vector_aligned() && self.output.is_vector_aligned();
        self.earlier.is_empty() && self.axis.stride.is_multiple_of(width::<Op>()) && is_aligned
    }

    /// The logarithm of the threads that share a group, which have a leaf each.
    #[inline(always)]
    fn leaf_shift(&self) -> u32 {
        let is_alone = self.whole_groups && (width::<Op>() == 1 || !self.is_wide());
        let threads = if is_alone { 1 } else { self.axis.len.div_ceil(LEAF_ROWS) };
        (threads.min(GROUP_LEAVES) as u32).next_power_of_two().ilog2()
    }
}

/// The neighbouring columns that a thread can read with one load, and has registers for.
pub const fn width<Op: Operator>() -> usize {
    let (lanes, is_small) = (lanes::<Op::Item>(), size_of::<Op::Total>() <= 16);
    match size_of::<Op::Item>().is_power_of_two() && is_small {
        true if lanes > 4 => 4,
        true => lanes,
        false => 1,
    }
}

/// This kernel's shape. [`Params::blocks`] gives its grid.
pub const fn info<Op: Operator>(config: AxisConfig) -> KernelInfo {
    let mut arena = Arena::new();
    room::<Op>(&mut arena, config);
    config.info(arena, GROUP_ROWS)
}

#[inline(always)]
const fn room<Op: Operator>(arena: &mut Arena, config: AxisConfig) -> Shared<Op::Total> {
    assert!(config.threads.is_power_of_two() && config.threads >= 64, "groups must fill a block");
    arena.take(config.threads * width::<Op>())
}

/// Totals some groups of rows. `WIDTH` is the [`width`].
#[inline(always)]
pub fn run<Op: Operator, const WIDTH: usize>(params: &Params<Op>, config: AxisConfig) {
    let Params { items, earlier, operator, .. } = *params;
    let room = room::<Op>(&mut Arena::new(), config);
    let add_item = |total, item, row| operator.append(total, [item], row);
    if !earlier.is_empty() {
        let add_total = |total, later, _| operator.extend(total, later);
        reduce_groups(params, room, |at| [earlier.read(at)], add_total);
    } else if WIDTH > 1 && params.is_wide() {
        reduce_groups(params, room, |at| read_together::<_, WIDTH>(items, at), add_item);
    } else {
        reduce_groups(params, room, |at| [items.read(at)], add_item);
    }
}

#[inline(always)]
fn reduce_groups<Op: Operator, T: Copy, const N: usize>(
    params: &Params<Op>,
    room: Shared<Op::Total>,
    read: impl Fn(usize) -> [T; N],
    add: impl Fn(Option<Op::Total>, T, usize) -> Op::Total,
) {
    let Params { axis, operator, .. } = *params;
    let (thread, shift) = (simt::thread_index(), params.leaf_shift());
    let (groups, groups_per_block) =
        (axis.in_groups_of(GROUP_ROWS), simt::block_threads() >> shift);
    let leaf = thread >> (simt::block_threads().ilog2() - shift);
    let index = (simt::block_index() * groups_per_block + (thread & (groups_per_block - 1))) * N;
    let group = groups.locate(index);
    let first_row = group.index * GROUP_ROWS + leaf * LEAF_ROWS;
    let rows = if index < groups.items() { axis.len.saturating_sub(first_row) } else { 0 };

    // Total this thread's leaves.
    let is_lean = const {
        simt::target::is("sm_90") && size_of::<Op::Total>() == 4 && size_of::<Op::Item>() > 1
    };
    let own_rows = rows.min(if N == 1 && shift == 0 { GROUP_ROWS } else { LEAF_ROWS }) as u32;
    let (mut totals, mut done) = ([zeroed::<Op::Total>(); N], 0);
    loop {
        let (first_row, mut own) = (first_row + done as usize, [zeroed::<Op::Total>(); N]);
        let start = axis.place(group, first_row);
        for_each_row(
            (own_rows - done).min(LEAF_ROWS as u32),
            is_lean,
            #[inline(always)]
            |row| read(start + row as usize * axis.stride),
            #[inline(always)]
            |items, row| {
                for at in 0..N {
                    let before = (row != 0).then_some(own[at]);
                    own[at] = add(before, items[at], first_row + row as usize);
                }
            },
        );
        let before = |at: usize| (done != 0).then_some(totals[at]);
        totals = core::array::from_fn(|at| operator.extend(before(at), own[at]));
        done += LEAF_ROWS as u32;
        if N > 1 || simt::rolled(done) >= own_rows {
            break;
        }
    }

    // The thread of a group's first leaf adds the others.
    if shift != 0 {
        room.write_array(thread * N, totals);
        simt::barrier();
    }
    if leaf != 0 || rows == 0 {
        return;
    }
    for leaf in 1..rows.div_ceil(LEAF_ROWS).min(1 << shift) as u32 {
        let later = room.read_array::<N>((thread + leaf as usize * groups_per_block) * N);
        totals = core::array::from_fn(|at| operator.combine(totals[at], later[at]));
    }
    if groups.len == 1 {
        let results: [_; N] = core::array::from_fn(|at| operator.finish(totals[at]));
        write_together(params.output, index, results);
    } else {
        write_together(params.totals, index, totals);
    }
}

/// Reads the `N` items from `at` on with one load. They fill a word or a vector, and are so aligned.
#[inline(always)]
fn read_together<T: Plain, const N: usize>(items: Global<T>, at: usize) -> [T; N] {
    #[inline(always)]
    fn as_word<T: Plain, W: Plain, const N: usize>(items: Global<T>) -> [T; N] {
        assert!(size_of::<W>() == size_of::<[T; N]>());
        // SAFETY: the sizes are equal, and any bytes are valid items.
        unsafe { core::mem::transmute_copy(&items.cast::<W>().read(0)) }
    }
    match size_of::<[T; N]>() {
        4 => as_word::<T, u32, N>(items.slice(at, N)),
        8 => as_word::<T, u64, N>(items.slice(at, N)),
        _ => items.read_array(at),
    }
}

/// A single item may be as large as a vector without being aligned as one.
#[inline(always)]
fn write_together<T: Copy, const N: usize>(target: Global<T>, at: usize, items: [T; N]) {
    if N == 1 { target.write(at, items[0]) } else { target.write_array(at, items) }
}
