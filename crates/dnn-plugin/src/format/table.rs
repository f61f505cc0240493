//! FlatBuffers tables by slot number, with each field verified as it is read.

use std::cell::Cell;
use std::marker::PhantomData;

use flatbuffers::{
    FlatBufferBuilder, Follow, ForwardsUOffset, InvalidFlatbuffer, Push, UnionWIPOffset, Vector,
    Verifiable, Verifier, VerifierOptions, WIPOffset, field_index_to_field_offset,
};

/// Offsets may share a target, so a small buffer could stand for any amount of data. Its strings and
/// vectors may come to this many times its size.
const MAX_EXPANSION: usize = 16;

/// Bytes that are not the FlatBuffer that they should be.
#[derive(Debug, thiserror::Error)]
#[error("damaged FlatBuffer: {0}")]
pub struct WireError(pub(super) String);

impl From<InvalidFlatbuffer> for WireError {
    fn from(error: InvalidFlatbuffer) -> Self {
        Self(match error {
            InvalidFlatbuffer::ApparentSizeTooLarge => {
                format!("its shared parts expand to over {MAX_EXPANSION} times its size")
            }
            _ => error.to_string().lines().next().unwrap_or_default().into(),
        })
    }
}

type Result<T> = std::result::Result<T, WireError>;

/// A buffer that is being read.
pub(super) struct Reader<'a> {
    bytes: &'a [u8],
    options: VerifierOptions,
    /// The bytes of strings and vectors that may still be read.
    allowance: Cell<usize>,
}

impl<'a> Reader<'a> {
    pub(super) fn new(bytes: &'a [u8]) -> Self {
        let max_apparent_size = bytes.len().saturating_mul(MAX_EXPANSION);
        let options = VerifierOptions { max_apparent_size, ..VerifierOptions::default() };
        Self { bytes, options, allowance: max_apparent_size.into() }
    }

    pub(super) fn root(&self) -> Result<Table<'_>> {
        Ok(self.table(flatbuffers::root::<Position>(self.bytes)?))
    }

    fn table(&self, Position(position): Position) -> Table<'_> {
        Table { reader: self, position }
    }

    fn spend(&self, bytes: usize) -> Result<()> {
        let left = self.allowance.get().checked_sub(bytes);
        self.allowance.set(left.ok_or(InvalidFlatbuffer::ApparentSizeTooLarge)?);
        Ok(())
    }

    fn copy(&self, text: &str) -> Result<String> {
        self.spend(text.len()).map(|()| text.into())
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Table<'a> {
    reader: &'a Reader<'a>,
    position: usize,
}

/// Where a table starts.
struct Position(usize);

impl Follow<'_> for Position {
    type Inner = Self;

    unsafe fn follow(_: &[u8], position: usize) -> Self {
        Self(position)
    }
}

impl Verifiable for Position {
    fn run_verifier(
        verifier: &mut Verifier,
        at: usize,
    ) -> std::result::Result<(), InvalidFlatbuffer> {
        verifier.visit_table(at)?.finish();
        Ok(())
    }
}

struct Inline<const N: usize>;

impl<const N: usize> Follow<'_> for Inline<N> {
    type Inner = [u8; N];

    unsafe fn follow(bytes: &[u8], position: usize) -> [u8; N] {
        std::array::from_fn(|index| bytes[position + index])
    }
}

impl<const N: usize> Verifiable for Inline<N> {
    fn run_verifier(
        verifier: &mut Verifier,
        at: usize,
    ) -> std::result::Result<(), InvalidFlatbuffer> {
        verifier.range_in_buffer(at, N)
    }
}

impl<'a> Table<'a> {
    pub(super) fn get<T: Follow<'a> + Verifiable + 'a>(
        self,
        slot: u16,
    ) -> Result<Option<T::Inner>> {
        let Reader { bytes, options, .. } = self.reader;
        let (field, mut verifier) =
            (field_index_to_field_offset(slot), Verifier::new(options, bytes));
        verifier.visit_table(self.position)?.visit_field::<T>("field", field, false)?;
        // SAFETY: the table, and this field as a `T`, have just been verified.
        Ok(unsafe { flatbuffers::Table::new(bytes, self.position).get::<T>(field, None) })
    }

    /// A scalar whose default is zero.
    pub(super) fn scalar<T>(self, slot: u16) -> Result<T>
    where
        T: Follow<'a, Inner = T> + Verifiable + Default + 'a,
    {
        Ok(self.get::<T>(slot)?.unwrap_or_default())
    }

    /// A struct of `N` bytes that lies in the table itself.
    pub(super) fn inline<const N: usize>(self, slot: u16) -> Result<Option<[u8; N]>> {
        self.get::<Inline<N>>(slot)
    }

    /// The first slot from `first` on that holds anything.
    pub(super) fn first_slot_from(self, first: u16) -> Result<Option<u16>> {
        let Reader { bytes, options, .. } = self.reader;
        Verifier::new(options, bytes).visit_table(self.position)?;
        // SAFETY: the table, with its list of slots, has just been verified.
        let slots = unsafe { flatbuffers::Table::new(bytes, self.position) }.vtable();
        let count = slots.num_bytes().saturating_sub(4) / 2;
        Ok((first..count as u16).find(|&slot| slots.get(field_index_to_field_offset(slot)) != 0))
    }

    /// Any byte but zero is true; reading it as a `bool` would trust it to be 0 or 1.
    pub(super) fn flag(self, slot: u16) -> Result<bool> {
        Ok(self.scalar::<u8>(slot)? != 0)
    }

    /// The member of a union, which must be there.
    pub(super) fn member<T: Follow<'a> + Verifiable + 'a>(self, slot: u16) -> Result<T::Inner> {
        self.get::<ForwardsUOffset<T>>(slot)?.ok_or_else(|| WireError("a union is empty".into()))
    }

    /// The [member](Self::member) of a union of tables.
    pub(super) fn table(self, slot: u16) -> Result<Self> {
        Ok(self.reader.table(self.member::<Position>(slot)?))
    }

    pub(super) fn string(self, slot: u16) -> Result<String> {
        self.reader.copy(self.get::<ForwardsUOffset<&str>>(slot)?.unwrap_or_default())
    }

    pub(super) fn strings(self, slot: u16) -> Result<Vec<String>> {
        self.vector::<ForwardsUOffset<&str>>(slot)?.map(|text| self.reader.copy(text)).collect()
    }

    pub(super) fn tables(self, slot: u16) -> Result<impl Iterator<Item = Self>> {
        Ok(self.vector::<ForwardsUOffset<Position>>(slot)?.map(|at| self.reader.table(at)))
    }

    pub(super) fn vector<T: Follow<'a> + 'a>(
        self,
        slot: u16,
    ) -> Result<impl Iterator<Item = T::Inner>>
    where
        Vector<'a, T>: Verifiable,
    {
        let vector = self.get::<ForwardsUOffset<Vector<T>>>(slot)?;
        self.reader.spend(vector.as_ref().map_or(0, |vector| vector.bytes().len()))?;
        Ok(vector.into_iter().flatten())
    }
}

/// Something already written, which a table can point to.
pub(crate) type Offset = WIPOffset<UnionWIPOffset>;

/// The content of one slot of a table that is being written.
#[derive(Clone, Copy)]
pub(crate) enum Slot {
    Absent,
    Byte(u8),
    Int(i32),
    Long(i64),
    Float(f32),
    Double(f64),
    Version([u32; 3]),
    Uuid([u8; 16]),
    Pointer(Offset),
}

/// A struct's bytes, which have the size and alignment of `T`.
struct Struct<'a, T>(&'a [u8], PhantomData<T>);

impl<T> Push for Struct<'_, T> {
    type Output = T;

    unsafe fn push(&self, destination: &mut [u8], _written: usize) {
        destination[..size_of::<T>()].copy_from_slice(self.0);
    }
}

#[derive(Default)]
pub(crate) struct Writer(FlatBufferBuilder<'static>);

impl Writer {
    pub(super) fn string(&mut self, text: &str) -> Offset {
        self.0.create_string(text).as_union_value()
    }

    pub(super) fn vector<T: Push + 'static>(&mut self, items: &[T]) -> Slot {
        Slot::Pointer(self.0.create_vector(items).as_union_value())
    }

    /// A struct of one scalar, outside any table, as a union holds it.
    pub(super) fn boxed(&mut self, value: impl Push) -> Slot {
        Slot::Pointer(self.0.push(value).as_union_value())
    }

    pub(super) fn table(&mut self, slots: &[(u16, Slot)]) -> Offset {
        let start = self.0.start_table();
        for &(number, slot) in slots {
            let field = field_index_to_field_offset(number);
            match slot {
                Slot::Absent => {}
                Slot::Byte(value) => self.0.push_slot_always(field, value),
                Slot::Int(value) => self.0.push_slot_always(field, value),
                Slot::Long(value) => self.0.push_slot_always(field, value),
                Slot::Float(value) => self.0.push_slot_always(field, value),
                Slot::Double(value) => self.0.push_slot_always(field, value),
                Slot::Version(value) => {
                    let bytes = value.map(u32::to_le_bytes);
                    let value = Struct::<[u32; 3]>(bytes.as_flattened(), PhantomData);
                    self.0.push_slot_always(field, value)
                }
                Slot::Uuid(bytes) => {
                    self.0.push_slot_always(field, Struct::<[u8; 16]>(&bytes, PhantomData))
                }
                Slot::Pointer(value) => self.0.push_slot_always(field, value),
            }
        }
        self.0.end_table(start).as_union_value()
    }

    pub(super) fn finish(mut self, root: &[(u16, Slot)]) -> Vec<u8> {
        let root = self.table(root);
        self.0.finish_minimal(root);
        self.0.finished_data().to_vec()
    }
}
