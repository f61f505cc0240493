//! Keys and values of any size, and how a tile of them is read and moved.

use super::{AnyOrder, Entry, Params};
use crate::bits::Bits;
use crate::device::segmented::Words;
use crate::device::segmented::words::with_width;
use crate::device::{Length, Rows};
use core::ops::Range;
use simt::{Global, Shared};

/// The three places that the keys, or the values, pass through.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Column {
    source: Words,
    target: Words,
    spare: Words,
    /// The words that make one item.
    units: u32,
}

impl Column {
    /// The values of a sort of keys alone.
    pub const NONE: Self =
        Self { source: Words::EMPTY, target: Words::EMPTY, spare: Words::EMPTY, units: 0 };

    /// `source` and `target` are equally long, and the same memory or apart. So is `spare`, unless
    /// there are no merge passes.
    pub fn new<T: simt::AnyBits>(source: Global<T>, target: Global<T>, spare: Global<T>) -> Self {
        const { assert!(size_of::<T>() <= Rows::MAX_BYTES, "items are limited to 64 KiB") };
        let [source, target, spare] = [source, target, spare].map(Words::new);
        Self { source, target, spare, units: (size_of::<T>() >> source.shift) as u32 }
    }

    #[inline(always)]
    pub(super) fn is_none(self) -> bool {
        self.units == 0
    }

    /// The source and the target, as a type of their width.
    #[inline(always)]
    pub(super) fn ends<U: simt::AnyBits>(self) -> (Global<U>, Global<U>) {
        (self.source.typed(), self.target.typed())
    }

    /// How many keys a call covers.
    #[inline(always)]
    pub(super) fn covered(self, length: Length) -> usize {
        length.resolve(self.source.len())
    }

    #[inline(always)]
    fn at(self, side: Side) -> Words {
        match side {
            Side::Source => self.source,
            Side::Target => self.target,
            Side::Spare => self.spare,
        }
    }

    /// The keys at some `places` of a tile.
    #[inline(always)]
    pub(super) fn keys<K: Bits, const N: usize>(
        self,
        origin: Origin,
        order: AnyOrder<K>,
        places: [u32; N],
    ) -> [K; N] {
        let (words, mut keys) = (self.at(origin.side), [K::ZERO; N]);
        with_width!(words, U => if serves::<K, U>() {
            for item in 0..N {
                keys[item] = K::truncate(widen(origin.read(words.typed::<U>(), 1, 0, places[item])));
            }
        });
        for item in 0..N {
            keys[item] = order.key(keys[item]);
        }
        keys
    }
}

/// Whether the entries of `K` sort keys of type `U`. The code for other widths is left out.
#[inline(always)]
const fn serves<K: Bits, U: Bits>() -> bool {
    (K::BITS == u64::BITS) == (U::BITS == u64::BITS)
}

#[inline(always)]
fn widen(bits: impl Bits) -> u64 {
    bits.into()
}

#[derive(Clone, Copy)]
pub(super) enum Side {
    Source,
    Target,
    Spare,
}

/// Where the items of a tile come from: two stretches of one side.
#[derive(Clone, Copy)]
pub(super) struct Origin {
    pub(super) side: Side,
    /// For each stretch, an item's position less its place in the tile.
    pub(super) bases: [usize; 2],
    /// The items in the first stretch.
    pub(super) middle: u32,
    /// The items in both. It is not 0.
    pub(super) len: u32,
}

impl Origin {
    /// One `unit` of the item at `place`. Places past the end repeat the last, so that no load has to
    /// be conditional.
    #[inline(always)]
    fn read<U: Copy>(self, all: Global<U>, units: u32, unit: u32, place: u32) -> U {
        let stretches = self.bases.map(|base| all.skip(base * units as usize));
        let place = place.min(self.len - 1);
        let stretch = if place < self.middle { stretches[0] } else { stretches[1] };
        stretch.read((place * units + unit) as usize)
    }

    /// Fills `entries` from the keys, and then with [`Entry::LAST`]. A barrier must follow.
    #[inline(always)]
    pub(super) fn load<E: Entry, const ITEMS: usize>(self, params: &Params<E>, entries: Shared<E>) {
        let keys = params.keys.keys::<_, ITEMS>(self, params.order, core::array::from_fn(striped));
        for item in 0..ITEMS {
            let place = striped(item) as usize;
            entries.write(
                place,
                if striped(item) < self.len { E::new(keys[item], place) } else { E::LAST },
            );
        }
    }

    /// Moves keys and values to the positions from `start` on, in the order of `entries`. The ranks
    /// `in_target` go to the target, and the others to the spare. Has barriers.
    #[inline(always)]
    pub(super) fn store<E: Entry, const ITEMS: usize>(
        self,
        params: &Params<E>,
        entries: Shared<E>,
        start: usize,
        in_target: Range<usize>,
    ) {
        let in_target = in_target.start as u32..in_target.end as u32;
        let (keys, values) = (Column { units: 1, ..params.keys }, params.values);
        with_width!(keys.source, U => if serves::<E::Key, U>() {
            self.move_unit::<E, U, ITEMS>(keys, 0, entries, start, &in_target);
        });
        with_width!(values.source, U => for unit in 0..values.units {
            self.move_unit::<E, U, ITEMS>(values, unit, entries, start, &in_target);
        });
    }

    #[inline(always)]
    fn move_unit<E: Entry, U: Bits, const ITEMS: usize>(
        self,
        column: Column,
        unit: u32,
        entries: Shared<E>,
        start: usize,
        in_target: &Range<u32>,
    ) {
        let (source, units) = (column.at(self.side).typed::<U>(), column.units);
        let mut held = [U::ZERO; ITEMS];
        for item in 0..ITEMS {
            let place = entries.read(striped(item) as usize).place();
            held[item] = self.read(source, units, unit, place.into());
        }
        // The source may be the target.
        simt::barrier();
        let from_start =
            |side: Words| side.typed::<U>().skip(side.len().min(start * units as usize));
        let (target, spare) = (from_start(column.target), from_start(column.spare));
        for item in 0..ITEMS {
            let rank = striped(item);
            let to = if in_target.contains(&rank) { target } else { spare };
            if rank < self.len {
                to.write((rank * units + unit) as usize, held[item]);
            }
        }
    }
}

#[inline(always)]
pub(super) fn striped(item: usize) -> u32 {
    (item * simt::block_threads() + simt::thread_index()) as u32
}
