//! Elementwise functions of no, one or two inputs, and of neighbouring items.

use super::Length;
use crate::Plain;
use crate::config::{SweepConfig, lanes};
use crate::function::Zip;
use crate::plain::zeroed;
use crate::source::{each, recast};
use core::array::from_fn;
use simt::{Global, KernelInfo, wave};

/// Which item goes with `left[i]`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Partner {
    /// `right[i]`.
    Same,
    /// `right[0]`, which is all there is.
    Only,
    /// `right[i - 1]`. The first item is copied, so the left and output types must be one.
    /// The two inputs are the same memory.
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
    assert!(config.threads.is_multiple_of(64), "blocks must be whole waves");
    KernelInfo::new(config.threads).with_config([config.threads * config.vectors * group::<F>()])
}

/// Transforms one tile. Each thread takes `GROUPS` groups of `GROUP` items.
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

    let shift = match partner {
        Partner::Same | Partner::Only => 0,
        Partner::Before => usize::MAX,
        Partner::After => 1,
    };
    let only = (partner == Partner::Only).then(|| read_one(right, 0));
    let all_have_partners = start.wrapping_add(shift) < len
        && start + tile_items + usize::from(partner == Partner::After) <= len;
    let are_aligned = left.is_vector_aligned()
        && (only.is_some() || right.is_vector_aligned())
        && output.is_vector_aligned();
    if are_aligned && all_have_partners {
        let at = |step| start + (step * threads + thread) * GROUP;
        let lefts: [[_; GROUP]; GROUPS] = from_fn(|step| read(left, at(step)));
        let rights: [[_; GROUP]; GROUPS] = if shift != 0
            && size_of::<F::Left>() == size_of::<F::Right>()
        {
            // All the loads go before the first shuffle, which waits for one.
            let outer: [_; GROUPS] =
                from_fn(|step| beside_wave::<_, GROUP>(right, at(step), partner));
            from_fn(|step| neighbours(each(|item| recast(lefts[step][item])), outer[step], partner))
        } else {
            from_fn(|step| only.map_or_else(|| read(right, at(step)), |only| [only; GROUP]))
        };
        return function.specialized(
            #[inline(always)]
            |function| {
                for step in 0..GROUPS {
                    let results = each(
                        #[inline(always)]
                        |item| function.zip(lefts[step][item], rights[step][item], at(step) + item),
                    );
                    output.write_array::<GROUP>(at(step), results);
                }
            },
        );
    }

    // Item by item, with a few loads in flight.
    let (count, mut first) = (len.saturating_sub(start).min(tile_items) as u32, thread as u32);
    while first < count {
        let place = |step: usize| first + (step * threads) as u32;
        let index = |step| start + place(step) as usize;
        let has_partner = |step| place(step) < count && index(step).wrapping_add(shift) < len;
        let (mut lefts, mut rights) = ([zeroed(); BATCH], [zeroed(); BATCH]);
        for step in 0..BATCH {
            if has_partner(step) {
                let partner = if only.is_some() { 0 } else { index(step).wrapping_add(shift) };
                (lefts[step], rights[step]) =
                    (read_one(left, index(step)), read_one(right, partner));
            }
        }
        for step in 0..BATCH {
            if has_partner(step) {
                output.write(index(step), function.zip(lefts[step], rights[step], index(step)));
            } else if place(step) < count {
                output.write(index(step), left.cast().read(index(step)));
            }
        }
        first = simt::rolled(place(BATCH));
    }
}

const BATCH: usize = 4;

/// The item beside the wave's, where this lane has `N` of `items` from `first` on. Every lane reads it,
/// since a load under a condition would be waited for.
#[inline(always)]
fn beside_wave<T: Plain, const N: usize>(items: Global<T>, first: usize, partner: Partner) -> T {
    let start = first - wave::lane() * N;
    read_one(items, if partner == Partner::Before { start - 1 } else { start + wave::lanes() * N })
}

/// The neighbours of the `own` items, given the `outer` one. Lanes have consecutive groups, and the
/// whole wave must call it.
#[inline(always)]
fn neighbours<T: Plain, const N: usize>(own: [T; N], outer: T, partner: Partner) -> [T; N] {
    let (lane, lanes, is_before) = (wave::lane(), wave::lanes(), partner == Partner::Before);
    let (given, source) =
        if is_before { (own[N - 1], lane + lanes - 1) } else { (own[0], lane + 1) };
    let inner = wave::shuffle(given, source % lanes);
    let edge = if lane == if is_before { 0 } else { lanes - 1 } { outer } else { inner };
    each(|at| match is_before {
        true if at == 0 => edge,
        true => own[at.saturating_sub(1)],
        false if at == N - 1 => edge,
        false => own[(at + 1) % N],
    })
}

#[inline(always)]
fn read_one<T: Plain>(items: Global<T>, index: usize) -> T {
    read::<_, 1>(items, index)[0]
}

#[inline(always)]
fn read<T: Plain, const N: usize>(items: Global<T>, index: usize) -> [T; N] {
    match N {
        _ if size_of::<T>() == 0 => [T::zeroed(); N],
        1 => [items.read(index); N],
        _ => items.read_array(index),
    }
}
