//! Copying an array with any strides into row-major order.

use crate::bits::Bits;
use simt::Global;

/// The most axes in one launch.
pub const MAX_AXES: usize = 6;

/// One axis of the array.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct Axis {
    /// How many places it has.
    pub len: usize,
    /// The items from one place to the next in the source. A negative stride wraps.
    pub source_stride: usize,
    /// The same in the target.
    pub target_stride: usize,
}

impl Axis {
    /// What fills the places of a launch's unused axes.
    pub const UNUSED: Self = Self { len: 1, source_stride: 0, target_stride: 0 };
}

/// What both kernels copy.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Arrays<B> {
    /// Every position that the axes reach from `start` is within it.
    pub source: Global<B>,
    /// As long as the product of the axes.
    pub target: Global<B>,
    /// The position of the first item in the source.
    pub start: usize,
    /// The innermost first.
    pub axes: [Axis; MAX_AXES],
}

impl<B> Arrays<B> {
    /// The source and target positions of place number `index`, among the axes from `first` on.
    #[inline(always)]
    fn locate(&self, first: usize, mut index: usize) -> (usize, usize) {
        let (mut source, mut target) = (self.start, 0);
        for axis in first..MAX_AXES {
            let Axis { len, source_stride, target_stride } = self.axes[axis];
            // The outermost axis always passes this test, and so needs no division.
            let outer = if index < len { 0 } else { index / len };
            source = source.wrapping_add((index - outer * len).wrapping_mul(source_stride));
            target += (index - outer * len) * target_stride;
            index = outer;
        }
        (source, target)
    }
}

/// Neighbouring threads take neighbouring items of the target, wherever those are in the source.
pub mod direct {
    use super::{Arrays, Bits};
    use crate::config::SweepConfig;
    use simt::KernelInfo;

    /// The parameters of [`run`].
    pub type Params<B> = Arrays<B>;

    /// This kernel's shape. The grid needs a block for each tile of the target.
    pub const fn info<B>(config: SweepConfig) -> KernelInfo {
        KernelInfo::new(config.threads).with_config([config.threads * config.vectors])
    }

    /// Copies one tile, `ITEMS` items a thread.
    #[inline(always)]
    pub fn run<B: Bits, const ITEMS: usize>(arrays: &Params<B>, config: SweepConfig) {
        let first = simt::block_index() * config.threads * ITEMS + simt::thread_index();
        let index = |item: usize| first + item * config.threads;
        let mut items = [B::ZERO; ITEMS];
        for item in 0..ITEMS {
            if index(item) < arrays.target.len() {
                items[item] = arrays.source.read(arrays.locate(0, index(item)).0);
            }
        }
        for item in 0..ITEMS {
            if index(item) < arrays.target.len() {
                arrays.target.write(index(item), items[item]);
            }
        }
    }
}

/// A block turns a tile in workgroup memory, so that both its reads and its writes are neighbours.
pub mod transposing {
    use super::{Arrays, Bits};
    use crate::config::SweepConfig;
    use simt::{Arena, KernelInfo, Shared};

    /// The parameters of [`run`].
    #[derive(Clone, Copy)]
    #[repr(C)]
    pub struct Params<B> {
        /// The first axis is the target's innermost, and the second the source's.
        pub arrays: Arrays<B>,
        /// A tile has 2 to the power of this places along the first axis, and at least 2.
        pub width_bits: u32,
        /// How many tiles cover each of those two axes.
        pub tiles: [u32; 2],
    }

    /// Each of the tile's rows has one item of padding, which spreads a column over the banks.
    const fn storage<B>(arena: &mut Arena, config: SweepConfig) -> Shared<B> {
        arena.take(config.threads * config.vectors * 3 / 2)
    }

    /// This kernel's shape, whose tile must be a power of two. The grid needs a block for each tile
    /// at each place of the other axes.
    pub const fn info<B>(config: SweepConfig) -> KernelInfo {
        let mut arena = Arena::new();
        storage::<B>(&mut arena, config);
        KernelInfo::new(config.threads)
            .with_shared(arena)
            .with_config([config.threads * config.vectors])
    }

    /// Copies one tile, `ITEMS` items a thread.
    #[inline(always)]
    pub fn run<B: Bits, const ITEMS: usize>(params: &Params<B>, config: SweepConfig) {
        let Params { arrays, width_bits, tiles } = params;
        let tile = storage::<B>(&mut Arena::new(), config);
        let height_bits = (config.threads * ITEMS).ilog2() - width_bits;
        let (width, height) = (1usize << width_bits, 1usize << height_bits);
        let (across, down) = (arrays.axes[0], arrays.axes[1]);

        let block = simt::block_index() as u32;
        let left = ((block % tiles[0]) as usize) << width_bits;
        let top = ((block / tiles[0] % tiles[1]) as usize) << height_bits;
        let (source, target) = arrays.locate(2, (block / tiles[0] / tiles[1]) as usize);
        let is_inside = |column, row| left + column < across.len && top + row < down.len;
        let slot = |item: usize| item * config.threads + simt::thread_index();

        let mut items = [B::ZERO; ITEMS];
        for item in 0..ITEMS {
            let (column, row) = (slot(item) >> height_bits, slot(item) & (height - 1));
            if is_inside(column, row) {
                let at = (left + column).wrapping_mul(across.source_stride);
                let at = at.wrapping_add((top + row).wrapping_mul(down.source_stride));
                items[item] = arrays.source.read(source.wrapping_add(at));
            }
        }
        for item in 0..ITEMS {
            let (column, row) = (slot(item) >> height_bits, slot(item) & (height - 1));
            tile.write(row * (width + 1) + column, items[item]);
        }
        simt::barrier();
        for item in 0..ITEMS {
            let (column, row) = (slot(item) & (width - 1), slot(item) >> width_bits);
            if is_inside(column, row) {
                let at = target + (top + row) * down.target_stride + left + column;
                arrays.target.write(at, tile.read(row * (width + 1) + column));
            }
        }
    }
}
