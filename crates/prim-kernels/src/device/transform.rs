//! Elementwise functions of no, one or two inputs, and of neighbouring items.

use super::Length;
use crate::Plain;
use crate::config::{SweepConfig, lanes};
use crate::function::Zip;
use crate::source::each;
use simt::{Global, KernelInfo};

/// Which item goes with `left[i]`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Partner {
    /// `right[i]`.
    Same,
    /// `right[0]`, which is all there is.
    Only,
    /// `right[i - 1]`. The first item is copied, so the left and output types must be one.
    Before,
    /// `right[i + 1]`. The last item is copied, likewise.
    After,
}

/// The parameters of [`run`].
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Params<F: Zip> {
    /// As long as the output, unless its items have no size. Unless neighbours are paired, either
    /// input may be the output.
    pub left: Global<F::Left>,
    /// Likewise.
    pub right: Global<F::Right>,
    /// The results.
    pub output: Global<F::Output>,
    /// How many of them count.
    pub length: Length,
    /// How the inputs are paired.
    pub partner: Partner,
    /// The function.
    pub function: F,
}

/// The fewest items that fill whole vectors in all three arrays.
pub const fn group<F: Zip>() -> usize {
    let widest = lanes::<F::Left>() | lanes::<F::Right>() | lanes::<F::Output>();
    1 << widest.ilog2()
}

/// This kernel's shape. The grid needs a block for each tile.
pub const fn info<F: Zip>(config: SweepConfig) -> KernelInfo {
    KernelInfo::new(config.threads).with_config([config.threads * config.vectors * group::<F>()])
}

/// The kernel. Each thread takes `GROUPS` groups of `GROUP` items.
#[inline(always)]
pub fn run<F: Zip, const GROUP: usize, const GROUPS: usize>(
    params: &Params<F>,
    config: SweepConfig,
) {
    let Params { left, right, output, partner, function, .. } = *params;
    let len = params.length.resolve(output.len());
    let (thread, threads) = (simt::thread_index(), config.threads);
    let tile_items = threads * GROUP * GROUPS;
    let start = simt::block_index() * tile_items;

    let only = (partner == Partner::Only).then(|| read::<_, 1>(right, 0)[0]);
    let right_lines_up = only.is_some() || partner == Partner::Same && right.is_vector_aligned();
    if left.is_vector_aligned()
        && right_lines_up
        && output.is_vector_aligned()
        && start + tile_items <= len
    {
        let at = |step| start + (step * threads + thread) * GROUP;
        let inputs: [_; GROUPS] = core::array::from_fn(|step| {
            let right = only.map_or_else(|| read(right, at(step)), |only| [only; GROUP]);
            (read::<_, GROUP>(left, at(step)), right)
        });
        return function.specialized(
            #[inline(always)]
            |function| {
                for step in 0..GROUPS {
                    let (left, right) = inputs[step];
                    let results = each(
                        #[inline(always)]
                        |item| function.zip(left[item], right[item], at(step) + item),
                    );
                    output.write_array::<GROUP>(at(step), results);
                }
            },
        );
    }

    let shift = match partner {
        Partner::Same | Partner::Only => 0,
        Partner::Before => usize::MAX,
        Partner::After => 1,
    };
    crate::block::for_each_index(len.saturating_sub(start).min(tile_items), |at| {
        let (index, partner) = (start + at, (start + at).wrapping_add(shift));
        if partner < len {
            let ([left], [right]) =
                (read(left, index), read(right, if only.is_some() { 0 } else { partner }));
            output.write(index, function.zip(left, right, index));
        } else {
            output.write(index, left.cast().read(index));
        }
    });
}

#[inline(always)]
fn read<T: Plain, const N: usize>(items: Global<T>, index: usize) -> [T; N] {
    match N {
        _ if size_of::<T>() == 0 => [T::zeroed(); N],
        1 => [items.read(index); N],
        _ => items.read_array(index),
    }
}
