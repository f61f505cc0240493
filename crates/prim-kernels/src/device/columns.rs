//! Arrays whose item size is known only at run time, so that one kernel serves them all.

use simt::{AnyBits, Global};

/// Positions or lengths, stored as `u32` or as `u64`.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Indices {
    words: Global<u32>,
    wide: bool,
}

impl Indices {
    /// None at all.
    pub const EMPTY: Self = Self { words: Global::EMPTY, wide: false };

    /// The numbers in `indices`, whose type is `u32` or `u64`.
    pub const fn new<I: AnyBits>(indices: Global<I>) -> Self {
        Self { words: indices.cast(), wide: size_of::<I>() == 8 }
    }

    /// How many there are.
    #[inline(always)]
    pub const fn len(self) -> usize {
        self.words.len() >> self.wide as u32
    }

    /// Whether there are none.
    #[inline(always)]
    pub const fn is_empty(self) -> bool {
        self.words.is_empty()
    }

    /// Whether they are `u64`.
    #[inline(always)]
    pub const fn is_wide(self) -> bool {
        self.wide
    }

    /// The numbers, as the type of their width.
    #[inline(always)]
    pub const fn typed<I: simt::AnyBits>(self) -> Global<I> {
        self.words.cast()
    }

    /// Reads one.
    #[inline(always)]
    pub fn read(self, at: usize) -> usize {
        if self.wide {
            self.words.cast::<u64>().read(at) as usize
        } else {
            self.words.read(at) as usize
        }
    }

    /// Hints that the `len` from `start` on will soon be read.
    #[inline(always)]
    pub fn prefetch(self, start: usize, len: usize) {
        self.words.slice(start << self.wide as u32, len << self.wide as u32).prefetch();
    }

    /// Writes one, which must fit.
    #[inline(always)]
    pub fn write(self, at: usize, index: usize) {
        if self.wide {
            self.words.cast().write(at, index as u64);
        } else {
            self.words.write(at, index as u32);
        }
    }
}

/// A source and a target of items of any size, which are only ever copied.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Rows {
    source: Global<u8>,
    target: Global<u8>,
    /// An item moves as `units` pieces of `unit_bytes`.
    unit_bytes: u32,
    units: u32,
}

impl Rows {
    /// Nothing to copy.
    pub const NONE: Self =
        Self { source: Global::EMPTY, target: Global::EMPTY, unit_bytes: 1, units: 0 };

    /// The largest item.
    pub const MAX_BYTES: usize = 1 << 16;

    /// The most copies in one call.
    pub const MAX_COPIES: usize = 1 << 15;

    /// Copies from `source` to `target`, which are apart unless a kernel allows otherwise.
    pub fn new<T: AnyBits>(source: Global<T>, target: Global<T>) -> Self {
        const { assert!(size_of::<T>() <= Self::MAX_BYTES, "items are limited to 64 KiB") };
        let bits = source.as_ptr().addr() | target.as_ptr().addr() | size_of::<T>() | 8;
        let unit_bytes = 1 << bits.trailing_zeros();
        let units = size_of::<T>() as u32 / unit_bytes;
        Self { source: source.cast(), target: target.cast(), unit_bytes, units }
    }

    /// The pieces of an item, which neighbouring threads copy.
    pub fn pieces(self) -> usize {
        self.units as usize
    }

    /// Whether there is nothing to copy.
    #[inline(always)]
    pub(crate) fn is_none(self) -> bool {
        self.units == 0
    }

    /// The size of the pieces that an item moves as.
    #[inline(always)]
    pub(super) fn unit_bytes(self) -> u32 {
        self.unit_bytes
    }

    /// How many pieces an item has.
    #[inline(always)]
    pub(super) fn units(self) -> u32 {
        self.units
    }

    /// The source and the target, as a type that they are aligned for.
    #[inline(always)]
    pub fn ends<U: simt::AnyBits>(self) -> (Global<U>, Global<U>) {
        (self.source.cast(), self.target.cast())
    }

    /// The two copies that go by way of `middle`, which is aligned to 8 bytes.
    pub fn by_way_of(self, middle: Global<u8>) -> [Self; 2] {
        [Self { target: middle, ..self }, Self { source: middle, ..self }]
    }

    /// Hints that the `len` items from `start` on will soon be read.
    #[inline(always)]
    pub(super) fn prefetch(self, start: usize, len: usize) {
        let bytes = (self.units * self.unit_bytes) as usize;
        self.source.slice(start * bytes, len * bytes).prefetch();
    }

    /// Makes up to [`Self::MAX_COPIES`] copies with all threads of the block. `route` gives each one's
    /// positions in the source and in the target, or `None` to skip it.
    #[inline(always)]
    pub fn copy(self, count: usize, route: impl Fn(usize) -> Option<(usize, usize)>) {
        self.copy_with(self, count, |copy| route(copy).map(|(from, to)| (false, from, to)));
    }

    /// [`copy`](Self::copy) from two sources to their one target. `route` first says whether to read
    /// from that of `other`.
    #[inline(always)]
    pub fn copy_with(
        self,
        other: Self,
        count: usize,
        route: impl Fn(usize) -> Option<(bool, usize, usize)>,
    ) {
        let (unit_bytes, units) =
            (self.unit_bytes.min(other.unit_bytes), self.units.max(other.units));
        let (rows, other) = (Self { unit_bytes, units, ..self }, other.source);
        match unit_bytes {
            8 => rows.copy_as::<u64>(other, count, route),
            4 => rows.copy_as::<u32>(other, count, route),
            2 => rows.copy_as::<u16>(other, count, route),
            _ => rows.copy_as::<u8>(other, count, route),
        }
    }

    #[inline(always)]
    fn copy_as<U: AnyBits>(
        self,
        other: Global<u8>,
        count: usize,
        route: impl Fn(usize) -> Option<(bool, usize, usize)>,
    ) {
        /// Loads that a thread has in flight.
        const BATCH: usize = 4;
        let (source, target) = (self.source.cast::<U>(), self.target.cast::<U>());
        let (units, threads) = (self.units as usize, simt::block_threads());
        let mut first = simt::thread_index();
        while first < count * units {
            let loaded: [_; BATCH] = core::array::from_fn(|step| {
                let piece = first + step * threads;
                let copy = if units == 1 { piece } else { (piece as u32 / self.units) as usize };
                let unit = piece - copy * units;
                let (is_other, from, to) = if copy < count { route(copy)? } else { return None };
                let source = if is_other { other.cast() } else { source };
                Some((to * units + unit, source.read(from * units + unit)))
            });
            for step in 0..BATCH {
                if let Some((to, piece)) = loaded[step] {
                    target.write(to, piece);
                }
            }
            first += BATCH * threads;
        }
    }
}
