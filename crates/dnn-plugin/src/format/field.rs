//! An operation's fields, and how each type of field is held in JSON and on the wire.

use serde_json::Value as Json;

use super::table::{Slot, Table, Writer};
use crate::graph::Coded;
use crate::{DataType, Uid};

/// Either damage or a refusal, to which the caller adds the place.
pub(super) type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Role {
    Input,
    Output,
    Option,
}

/// One field of an operation, as the schema describes it.
pub(crate) struct Field<'a> {
    pub(crate) slot: u16,
    /// The JSON object that holds it; empty for the node itself.
    pub(crate) section: &'static str,
    pub(crate) key: &'static str,
    pub(crate) role: Role,
    pub(crate) has_default: bool,
    /// Whether it has a default and holds it, so that the wire leaves it out.
    pub(crate) is_default: bool,
    pub(crate) is_omitted: bool,
    pub(crate) is_numeric: bool,
    pub(crate) value: &'a mut dyn Value,
}

pub(crate) trait Value {
    fn to_json(&self) -> Json;
    /// Takes a value that is not null, or says what it should have been.
    fn read_json(&mut self, json: &Json) -> std::result::Result<(), String>;
    fn to_slot(&self, writer: &mut Writer) -> Slot;
    /// Takes what the slot holds, and returns whether it holds anything.
    fn read_slot(&mut self, table: Table<'_>, slot: u16) -> Result<bool>;

    /// Whether JSON must give it, unless the schema has a default.
    fn is_required(&self) -> bool {
        false
    }

    fn uids(&mut self) -> &mut [Uid] {
        &mut []
    }

    /// Its code, if it is an enumeration.
    fn code(&self) -> Option<i8> {
        None
    }
}

/// JSON has no infinity, so such a value becomes a string.
pub(super) fn write_real(value: f64) -> Json {
    if value.is_finite() { value.into() } else { value.to_string().into() }
}

pub(super) fn read_real(json: &Json) -> Option<f64> {
    match json {
        Json::Bool(truth) => Some((*truth).into()),
        Json::String(text) => text.parse().ok().filter(|value: &f64| !value.is_finite()),
        _ => json.as_f64(),
    }
}

/// A number, which may also be optional or in a list.
trait Scalar: Copy {
    type Wire: for<'a> flatbuffers::Follow<'a, Inner = Self::Wire>
        + flatbuffers::Verifiable
        + flatbuffers::Push
        + flatbuffers::SimpleToVerifyInSlice
        + Copy
        + 'static;
    /// What JSON must hold for one, and for a list.
    const NAMES: [&str; 2];
    const SLOT: fn(Self::Wire) -> Slot;

    fn to_wire(self) -> Self::Wire;
    fn from_wire(wire: Self::Wire) -> Result<Self>;
    fn json(self) -> Json;
    fn parse(json: &Json) -> Option<Self>;

    fn as_uids(_: &mut [Self]) -> &mut [Uid] {
        &mut []
    }
}

macro_rules! integers {
    ($($type:ty: $wire:ty, $slot:ident, $names:expr;)*) => {$(
        impl Scalar for $type {
            type Wire = $wire;
            const NAMES: [&str; 2] = $names;
            const SLOT: fn($wire) -> Slot = Slot::$slot;

            fn to_wire(self) -> $wire {
                self.try_into().unwrap_or(<$wire>::MAX)
            }

            fn from_wire(wire: $wire) -> Result<Self> {
                wire.try_into().map_err(|_| format!("{wire} is negative").into())
            }

            fn json(self) -> Json {
                self.into()
            }

            fn parse(json: &Json) -> Option<Self> {
                json.as_i64()?.try_into().ok()
            }
        }
    )*};
}

integers! {
    i64: i64, Long, ["an integer", "a list of integers"];
    i32: i32, Int, ["a 32-bit integer", "a list of 32-bit integers"];
    u8: u8, Byte, ["a byte", "a list of bytes"];
    usize: i64, Long, ["a size", "a list of sizes"];
}

impl Scalar for Uid {
    type Wire = i64;
    const NAMES: [&str; 2] = i64::NAMES;
    const SLOT: fn(i64) -> Slot = Slot::Long;

    fn to_wire(self) -> i64 {
        self.0
    }

    fn from_wire(wire: i64) -> Result<Self> {
        Ok(Self(wire))
    }

    fn json(self) -> Json {
        self.0.into()
    }

    fn parse(json: &Json) -> Option<Self> {
        json.as_i64().map(Self)
    }

    fn as_uids(uids: &mut [Self]) -> &mut [Uid] {
        uids
    }
}

impl Scalar for f32 {
    type Wire = Self;
    const NAMES: [&str; 2] = ["a number in float's range", "a list of numbers"];
    const SLOT: fn(Self) -> Slot = Slot::Float;

    fn to_wire(self) -> Self {
        self
    }

    fn from_wire(wire: Self) -> Result<Self> {
        Ok(wire)
    }

    fn json(self) -> Json {
        write_real(self.into())
    }

    fn parse(json: &Json) -> Option<Self> {
        let value = read_real(json)?;
        Some(value as Self).filter(|rounded| rounded.is_finite() == value.is_finite())
    }
}

macro_rules! scalars {
    ($($type:ty),*) => {$(
        impl Value for $type {
            fn to_json(&self) -> Json {
                self.json()
            }

            fn read_json(&mut self, json: &Json) -> std::result::Result<(), String> {
                Scalar::parse(json).map(|value| *self = value).ok_or(Self::NAMES[0].into())
            }

            fn to_slot(&self, _: &mut Writer) -> Slot {
                Self::SLOT(self.to_wire())
            }

            fn read_slot(&mut self, table: Table<'_>, slot: u16) -> Result<bool> {
                let value = table.get::<<Self as Scalar>::Wire>(slot)?.map(Self::from_wire);
                Ok(value.transpose()?.map(|value| *self = value).is_some())
            }

            fn is_required(&self) -> bool {
                true
            }

            fn uids(&mut self) -> &mut [Uid] {
                Self::as_uids(std::slice::from_mut(self))
            }
        }
    )*};
}

scalars!(Uid, i64, i32, usize, f32);

impl<T: Scalar + Value + Default> Value for Option<T> {
    fn to_json(&self) -> Json {
        self.map_or(Json::Null, T::json)
    }

    fn read_json(&mut self, json: &Json) -> std::result::Result<(), String> {
        self.get_or_insert_default().read_json(json)
    }

    fn to_slot(&self, writer: &mut Writer) -> Slot {
        self.map_or(Slot::Absent, |value| value.to_slot(writer))
    }

    fn read_slot(&mut self, table: Table<'_>, slot: u16) -> Result<bool> {
        let mut value = T::default();
        *self = value.read_slot(table, slot)?.then_some(value);
        Ok(self.is_some())
    }

    fn uids(&mut self) -> &mut [Uid] {
        T::as_uids(self.as_mut_slice())
    }
}

impl<T: Scalar> Value for Vec<T> {
    fn to_json(&self) -> Json {
        self.iter().copied().map(T::json).collect()
    }

    fn read_json(&mut self, json: &Json) -> std::result::Result<(), String> {
        let list = json.as_array().and_then(|list| list.iter().map(T::parse).collect());
        list.map(|list| *self = list).ok_or(T::NAMES[1].into())
    }

    fn to_slot(&self, writer: &mut Writer) -> Slot {
        writer.vector(&Vec::from_iter(self.iter().copied().map(T::to_wire)))
    }

    fn read_slot(&mut self, table: Table<'_>, slot: u16) -> Result<bool> {
        *self = table.vector::<T::Wire>(slot)?.map(T::from_wire).collect::<Result<_>>()?;
        Ok(true)
    }

    fn uids(&mut self) -> &mut [Uid] {
        T::as_uids(self)
    }
}

impl Value for bool {
    fn to_json(&self) -> Json {
        (*self).into()
    }

    fn read_json(&mut self, json: &Json) -> std::result::Result<(), String> {
        json.as_bool().map(|truth| *self = truth).ok_or("true or false".into())
    }

    fn to_slot(&self, _: &mut Writer) -> Slot {
        Slot::Byte((*self).into())
    }

    fn read_slot(&mut self, table: Table<'_>, slot: u16) -> Result<bool> {
        *self = table.flag(slot)?;
        Ok(true)
    }
}

impl Value for String {
    fn to_json(&self) -> Json {
        self.as_str().into()
    }

    fn read_json(&mut self, json: &Json) -> std::result::Result<(), String> {
        json.as_str().map(|text| *self = text.into()).ok_or("a string".into())
    }

    fn to_slot(&self, writer: &mut Writer) -> Slot {
        Slot::Pointer(writer.string(self))
    }

    fn read_slot(&mut self, table: Table<'_>, slot: u16) -> Result<bool> {
        *self = table.string(slot)?;
        Ok(true)
    }
}

fn parse_coded<T: Coded>(json: &Json) -> std::result::Result<T, String> {
    let matches = |each: &&T| match json.as_str() {
        Some(name) => name.eq_ignore_ascii_case(each.name()),
        None => json.as_i64() == Some(each.code().into()),
    };
    T::VARIANTS.iter().find(matches).copied().ok_or_else(|| {
        format!("one of {}", Vec::from_iter(T::VARIANTS.iter().map(T::name)).join(", "))
    })
}

fn decode<T: Coded>(code: i8) -> Result<T> {
    let found = T::VARIANTS.iter().find(|each| each.code() == code);
    found.copied().ok_or_else(|| format!("{code} is not known").into())
}

macro_rules! enumerations {
    ($($type:ident),*) => {$(
        impl Value for crate::$type {
            fn to_json(&self) -> Json {
                self.name().into()
            }

            fn read_json(&mut self, json: &Json) -> std::result::Result<(), String> {
                parse_coded(json).map(|value| *self = value)
            }

            fn to_slot(&self, _: &mut Writer) -> Slot {
                Slot::Byte(*self as u8)
            }

            fn read_slot(&mut self, table: Table<'_>, slot: u16) -> Result<bool> {
                *self = decode(table.scalar(slot)?)?;
                Ok(true)
            }

            // As on the wire, an absent enumeration has code 0, which most leave unused.
            fn is_required(&self) -> bool {
                Self::ALL[0] as u8 != 0
            }

            fn code(&self) -> Option<i8> {
                Some(*self as i8)
            }
        }
    )*};
}

enumerations!(AttentionForm, ConvolutionMode, Diagonal, GateDomain, NormPhase, Padding);
enumerations!(PointwiseMode, PoolingMode, ReductionMode, Routing);

impl Value for Option<DataType> {
    fn to_json(&self) -> Json {
        self.map_or("unset", |each| each.name()).into()
    }

    fn read_json(&mut self, json: &Json) -> std::result::Result<(), String> {
        let is_unset =
            json.as_str().is_some_and(|it| it.is_empty() || it.eq_ignore_ascii_case("unset"));
        (!is_unset).then(|| parse_coded(json)).transpose().map(|value| *self = value)
    }

    fn to_slot(&self, _: &mut Writer) -> Slot {
        self.map_or(Slot::Absent, |each| Slot::Byte(each as u8))
    }

    fn read_slot(&mut self, table: Table<'_>, slot: u16) -> Result<bool> {
        *self = Some(table.scalar(slot)?).filter(|&code| code != 0).map(decode).transpose()?;
        Ok(self.is_some())
    }
}
