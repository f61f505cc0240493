//! Packs the keys of several columns into one word for each row, so that one sort orders by them all.

use crate::bits::Encoding;
use crate::comparator::NumberOrder;
use crate::config::SearchConfig;
use crate::device::{Indices, Length};
use core::ops::Range;
use simt::{Global, KernelInfo};

/// The most fields in a word.
pub const MAX_FIELDS: usize = 8;

/// How a column's items, or its nulls, become some bits of the word.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Field {
    /// Of items that are moved to the top of 64 bits.
    order: NumberOrder<u64>,
    /// The bits that a null gets, and those that an item gets besides its key.
    null: u32,
    present: u32,
    /// The size of an item: 1, 2, 4 or 8, or 0 if the field only says whether it is null.
    pub item_bytes: u32,
    /// The items from one row's to the next's.
    pub stride: u32,
    /// How far below the top the key's bits start.
    skipped_bits: u32,
    /// How many bits it has, at least one.
    pub bits: u32,
}

impl Field {
    /// The key that these `bits` of numbers of `item_bytes` make. They are not empty.
    pub fn of_items(
        item_bytes: u32,
        stride: u32,
        encoding: Encoding,
        descending: bool,
        bits: Range<u32>,
    ) -> Self {
        let lift = u64::BITS - 8 * item_bytes;
        let encoding = match encoding {
            Encoding::Float { infinity } => Encoding::Float { infinity: infinity << lift },
            integers => integers,
        };
        let order = NumberOrder::new(encoding, descending, 0..u64::BITS);
        let (skipped_bits, bits) = (8 * item_bytes - bits.end, bits.end - bits.start);
        Self { order, null: 0, present: 0, item_bytes, stride, skipped_bits, bits }
    }

    /// The one bit that puts nulls before the items, or after them.
    pub fn of_nulls(are_first: bool) -> Self {
        let bit = Self::of_items(1, 0, Encoding::Unsigned, false, 0..1);
        Self { null: (!are_first).into(), present: are_first.into(), item_bytes: 0, ..bit }
    }

    /// `word`, followed by this field's bits for an item, or for a null.
    #[inline(always)]
    pub fn append(&self, word: u64, item: Option<u64>) -> u64 {
        let bits = match item {
            None => self.null.into(),
            Some(_) if self.item_bytes == 0 => self.present.into(),
            Some(item) => {
                let key = self.order.key(item << (u64::BITS - 8 * self.item_bytes));
                key << self.skipped_bits >> (u64::BITS - self.bits)
            }
        };
        word.unbounded_shl(self.bits) | bits
    }
}

/// A field, and the column that it reads.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Source {
    /// How it is read.
    pub field: Field,
    /// The items, from the first row's on.
    pub items: Global<u8>,
    /// A bit for each row, which is set unless that is null; or nothing.
    pub validity: Global<u8>,
}

impl Source {
    /// `word`, followed by this field's bits for `row`.
    #[inline(always)]
    pub(super) fn append(&self, word: u64, row: usize) -> u64 {
        self.field.append(word, self.is_valid(row).then_some(self.item(row)))
    }

    #[inline(always)]
    fn item(&self, row: usize) -> u64 {
        let at = row * self.field.stride as usize;
        match self.field.item_bytes {
            8 => self.items.cast::<u64>().read(at),
            4 => self.items.cast::<u32>().read(at).into(),
            2 => self.items.cast::<u16>().read(at).into(),
            1 => self.items.read(at).into(),
            _ => 0,
        }
    }

    #[inline(always)]
    fn is_valid(&self, row: usize) -> bool {
        self.validity.is_empty() || self.validity.read(row / 8) >> (row % 8) & 1 != 0
    }
}

/// The parameters of [`run`].
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Params {
    /// The fields, the most significant first.
    pub sources: [Source; MAX_FIELDS],
    /// How many of them there are.
    pub fields: usize,
    /// The row that each word is made from. With none, its own.
    pub rows: Indices,
    /// Gets the words.
    pub words: Indices,
    /// How many of them count.
    pub length: Length,
}

/// This kernel's shape. The grid needs a block for each tile.
pub const fn info(config: SearchConfig) -> KernelInfo {
    config.info()
}

/// Makes the words of this block's tile.
#[inline(always)]
pub fn run<const ITEMS: usize>(params: &Params, config: SearchConfig) {
    let (len, first) =
        (params.length.resolve(params.words.len()), simt::block_index() * config.threads * ITEMS);
    if first >= len {
        return;
    }
    let place = |item: usize| first + item * config.threads + simt::thread_index();
    let (mut rows, mut words) = ([0; ITEMS], [0; ITEMS]);
    for item in 0..ITEMS {
        let at = place(item).min(len - 1);
        rows[item] = if params.rows.is_empty() { at } else { params.rows.read(at) };
    }
    for at in 0..MAX_FIELDS {
        if at >= params.fields {
            break;
        }
        let (source, mut loaded) = (&params.sources[at], [0; ITEMS]);
        for item in 0..ITEMS {
            loaded[item] = source.item(rows[item]);
        }
        for item in 0..ITEMS {
            let loaded = source.is_valid(rows[item]).then_some(loaded[item]);
            words[item] = source.field.append(words[item], loaded);
        }
    }
    for item in 0..ITEMS {
        if place(item) < len {
            params.words.write(place(item), words[item] as usize);
        }
    }
}
