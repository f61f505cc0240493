//! Sorts by several columns, with nulls and 128-bit keys.

use crate::error::{expect_index, expect_len};
use crate::input::Stage;
use crate::route::Route;
use crate::{Call, Element, Error, Index, Order, Result, cpu, gpu};
use bytemuck::Pod;
use offload::{Backend, Slice, SliceMut};
use prim_kernels::bits::Encoding;
use prim_kernels::device::sort::pack::{Field, MAX_FIELDS};
use prim_kernels::device::sort::ties::UNIT_ROWS;

/// Where a column's nulls go, whatever its direction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Nulls {
    /// Before every item.
    First,
    /// After every item.
    Last,
}

/// A type that a [`KeyColumn`] can hold: an [`Element`], `u128` or `i128`.
pub trait Key: Pod + Fields {}
impl<K: Pod + Fields> Key for K {}

/// The fields of an item, the most significant first, each with the byte that it starts at.
type ItemFields = Vec<(Field, usize)>;

#[expect(unnameable_types, reason = "seals `Key`")]
pub trait Fields {
    /// Whether the key of all its bits is the item with some bits flipped, in 64 bits.
    const IS_WORD: bool = false;

    fn fields(order: Order) -> Result<ItemFields>;
}

impl<K: Element> Fields for K {
    const IS_WORD: bool = size_of::<K>() == 8 && !matches!(K::ENCODING, Encoding::Float { .. });

    fn fields(order: Order) -> Result<ItemFields> {
        let (_, bits) = order.of::<K>()?;
        let field = |bits| {
            (Field::of_items(size_of::<K>() as u32, 1, K::ENCODING, order.descending, bits), 0)
        };
        Ok(Vec::from_iter((!bits.is_empty()).then(|| field(bits))))
    }
}

macro_rules! wide_keys {
    ($($type:ty: $encoding:ident),*) => {$(
        impl Fields for $type {
            fn fields(order: Order) -> Result<ItemFields> {
                let bits = order.bits_within(Self::BITS)?;
                let half = |(encoding, low): (Encoding, u32)| {
                    let own = bits.start.saturating_sub(low)..bits.end.saturating_sub(low).min(64);
                    (!own.is_empty()).then(|| (Field::of_items(8, 2, encoding, order.descending, own), low as usize / 8))
                };
                Ok([(Encoding::$encoding, 64), (Encoding::Unsigned, 0)].into_iter().filter_map(half).collect())
            }
        }
    )*};
}
wide_keys!(u128: Unsigned, i128: Signed);

/// One column of the keys of a [`lexsort`].
#[derive(Debug)]
pub struct KeyColumn<'a> {
    bytes: Slice<'a, u8>,
    item_bytes: usize,
    is_word: bool,
    fields: fn(Order) -> Result<ItemFields>,
    order: Order,
    validity: Option<(Slice<'a, u8>, Nulls)>,
    sorted: Option<SliceMut<'a, u8>>,
}

impl<'a> KeyColumn<'a> {
    /// A column that orders the rows by `keys`.
    pub fn new<K: Key>(keys: impl Into<Slice<'a, K>>, order: Order) -> Self {
        let bytes = keys.into().cast().expect("any items are bytes");
        Self {
            bytes,
            item_bytes: size_of::<K>(),
            is_word: K::IS_WORD,
            fields: K::fields,
            order,
            validity: None,
            sorted: None,
        }
    }

    /// [`new`](Self::new), for a column that is also written to `sorted` in the order of the result.
    pub fn sorted_into<K: Key>(
        keys: impl Into<Slice<'a, K>>,
        sorted: impl Into<SliceMut<'a, K>>,
        order: Order,
    ) -> Self {
        Self {
            sorted: Some(sorted.into().cast().expect("any items are bytes")),
            ..Self::new(keys, order)
        }
    }

    /// The same column with nulls, which are all equal. As in Arrow, `validity` has a bit for each
    /// row, the lowest first in each byte, which is clear where the row is null.
    #[must_use]
    pub fn with_nulls(self, validity: impl Into<Slice<'a, u8>>, place: Nulls) -> Self {
        Self { validity: Some((validity.into(), place)), ..self }
    }

    /// Checks the column against `len` rows, and adds its fields.
    fn add_sources(&self, len: usize, sources: &mut Vec<Source<'a>>) -> Result<()> {
        expect_len("columns", self.bytes.len() / self.item_bytes, len)?;
        self.sorted
            .as_ref()
            .map_or(Ok(()), |sorted| expect_len("sorted", sorted.len() / self.item_bytes, len))?;
        if let Some((bitmap, place)) = self.validity {
            expect_len("validity", bitmap.len().min(len.div_ceil(8)), len.div_ceil(8))?;
            sources.push(Source {
                field: Field::of_nulls(place == Nulls::First),
                items: self.bytes,
                validity: Some(bitmap),
            });
        }
        for (field, start) in (self.fields)(self.order)? {
            let items = self.bytes.slice(start.min(self.bytes.len())..)?;
            sources.push(Source { field, items, validity: self.validity.map(|it| it.0) });
        }
        Ok(())
    }
}

/// The host's form of a kernel's [`Source`](prim_kernels::device::sort::pack::Source).
#[derive(Clone, Copy)]
pub(crate) struct Source<'a> {
    pub(crate) field: Field,
    pub(crate) items: Slice<'a, u8>,
    pub(crate) validity: Option<Slice<'a, u8>>,
}

/// Writes to `indices` the positions of the rows of `columns`, in the order of a stable sort by the
/// first column, then by the second, and so on. NumPy's function of this name starts from the last.
///
/// Columns that fit 64 bits together cost one sort, as do those that a [bit range](Order::bits) narrows.
///
/// ```
/// use prim::{KeyColumn, Nulls, Order};
/// # let queue = offload::Device::best()?.queue()?;
/// let (teams, scores) = (queue.upload(&[2u8, 1, 2, 1])?, queue.upload(&[0.5f32, 0.0, 0.9, 0.1])?);
/// let (has_score, mut rows) = (queue.upload(&[0b1101u8])?, queue.alloc::<u32>(4)?);
/// let columns = [
///     KeyColumn::new(&teams, Order::ASCENDING),
///     KeyColumn::new(&scores, Order::DESCENDING).with_nulls(&has_score, Nulls::First),
/// ];
/// prim::lexsort(&queue, columns, &mut rows)?;
/// assert_eq!(queue.download(&rows)?, [1, 3, 2, 0]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn lexsort<'a, I: Index>(
    call: impl Into<Call<'a>>,
    columns: impl IntoIterator<Item = KeyColumn<'a>>,
    indices: impl Into<SliceMut<'a, I>>,
) -> Result<()> {
    let (columns, indices, mut sources) = (Vec::from_iter(columns), indices.into(), Vec::new());
    let (len, mut indices) = (indices.len(), indices.cast::<I::Unsigned>()?);
    expect_index::<I>(len, len.saturating_sub(1))?;
    columns.iter().try_for_each(|column| column.add_sources(len, &mut sources))?;
    if columns.is_empty() {
        return Err(Error::NoColumns);
    }

    let stage = Stage::new(call.into());
    let (device, mut words) = (stage.queue.device(), stage.spare::<u64>(len)?);
    let has_words = bits(&sources) > u64::BITS;
    let may_seldom_tie = has_words
        && sources.len() <= MAX_FIELDS
        && device.backend() != Backend::Cpu
        && len >= UNIT_ROWS * device.compute_units() as usize;
    let mut lengths = may_seldom_tie.then(|| stage.spare::<u64>(2)).transpose()?;
    let mut call = stage.call();
    let (mut keys, mut rows) = (words.as_slice_mut(), indices.as_slice_mut());
    let mut unsorted = call.step();
    if let Some(lengths) = &mut lengths {
        let (keys, rows) = (keys.as_slice_mut(), rows.as_slice_mut());
        sort_by_leading_word(unsorted.step(), &sources, keys, rows, lengths.as_slice_mut())?;
        unsorted = unsorted.len(lengths.as_slice().slice(1..)?);
    }
    sort_by_every_word(unsorted, &sources, keys, rows)?;

    let first = &columns[0];
    let mut is_in_words = has_words
        && first.is_word
        && first.validity.is_none()
        && first.order.bits_within(u64::BITS)? == (0..u64::BITS);
    for KeyColumn { bytes, item_bytes, sorted, .. } in columns {
        let is_in_words = std::mem::take(&mut is_in_words);
        let (Some(sorted), call, rows) = (sorted, call.step(), indices.as_slice()) else {
            continue;
        };
        if is_in_words {
            // The last sort left this column's keys in order, and making a key again undoes it.
            let keys = Source { items: words.as_slice().cast()?, ..sources[0] };
            pack::<u64, u32>(call, &[keys], None, sorted.cast()?)?;
            continue;
        }
        match item_bytes {
            1 => crate::gather(call, bytes, rows, sorted),
            2 => crate::gather(call, bytes.cast::<u16>()?, rows, sorted.cast()?),
            4 => crate::gather(call, bytes.cast::<u32>()?, rows, sorted.cast()?),
            8 => crate::gather(call, bytes.cast::<u64>()?, rows, sorted.cast()?),
            _ => crate::gather(call, bytes.cast::<[u64; 2]>()?, rows, sorted.cast()?),
        }?;
    }
    Ok(())
}

fn bits(fields: &[Source<'_>]) -> u32 {
    fields.iter().map(|it| it.field.bits).sum()
}

/// Sorts `rows` if the device finds that the first 64 bits seldom tie. The second of `lengths` gets
/// how many are left to sort.
fn sort_by_leading_word<I: Index>(
    mut call: Call<'_>,
    fields: &[Source<'_>],
    words: SliceMut<'_, u64>,
    rows: SliceMut<'_, I>,
    lengths: SliceMut<'_, u64>,
) -> Result<()> {
    let leading = (1..).take_while(|&end| bits(&fields[..end]) <= u64::BITS).count();
    let mut ties = gpu::Ties { fields, leading, words, rows, lengths };
    ties.sample(call.step())?;

    let (fields, tried) = (&fields[..leading], ties.lengths.as_slice().slice(..1)?);
    let mut trial = call.step().len(tried);
    let (mut words, mut rows) = (ties.words.as_slice_mut(), ties.rows.as_slice_mut());
    pack::<_, I>(trial.step(), fields, None, words.as_slice_mut())?;
    crate::transform::sequence(trial.step(), rows.as_slice_mut(), I::truncate(0), I::truncate(1))?;
    crate::sort_pairs(trial, words, rows, Order::ASCENDING.bits(0..bits(fields)))?;
    ties.mend(call)
}

/// The least significant word is sorted first, and later sorts keep its order among their ties.
fn sort_by_every_word<I: Index>(
    mut call: Call<'_>,
    mut rest: &[Source<'_>],
    mut words: SliceMut<'_, u64>,
    mut rows: SliceMut<'_, I>,
) -> Result<()> {
    let mut is_first = true;
    while is_first || !rest.is_empty() {
        let fits =
            |&start: &usize| rest.len() - start <= MAX_FIELDS && bits(&rest[start..]) <= u64::BITS;
        let fields;
        (rest, fields) = rest.split_at((0..rest.len()).find(fits).unwrap_or(0));
        if bits(fields) <= u32::BITS {
            let narrow = words.as_slice_mut().cast::<u32>()?.split_at(rows.len())?.0;
            sort_by_word(call.step(), fields, narrow, rows.as_slice_mut(), is_first)?;
        } else {
            sort_by_word(call.step(), fields, words.as_slice_mut(), rows.as_slice_mut(), is_first)?;
        }
        is_first = false;
    }
    Ok(())
}

/// Orders `rows` by the word that `fields` make. If this `is_first`, they start as all rows in order.
fn sort_by_word<W: Index, I: Index>(
    mut call: Call<'_>,
    fields: &[Source<'_>],
    mut words: SliceMut<'_, W>,
    rows: SliceMut<'_, I>,
    is_first: bool,
) -> Result<()> {
    pack(call.step(), fields, (!is_first).then(|| rows.as_slice()), words.as_slice_mut())?;
    let order = Order::ASCENDING.bits(0..bits(fields));
    match is_first {
        true => crate::argsort(call, words.as_slice(), rows, order),
        false => crate::sort_pairs(call, words, rows, order),
    }
}

/// Makes each of `words` from the fields of its row: one of `rows`, or else its own.
fn pack<W: Index, I: Index>(
    call: Call<'_>,
    fields: &[Source<'_>],
    rows: Option<Slice<'_, I>>,
    words: SliceMut<'_, W>,
) -> Result<()> {
    match call.route(words.len())? {
        Route::Gpu(call) => gpu::pack_keys(call, fields, rows, words),
        Route::Cpu(host) => {
            let rows = rows.map(|rows| host.items(rows)).transpose()?;
            cpu::pack_keys(host.queue, fields, rows, host.items_mut(words)?)
        }
        Route::Measured => Ok(()),
    }
}
