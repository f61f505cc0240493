//! NumPy's real and boolean types.

use anyhow::{Result, bail};
use npyz::{DType, Endianness, TypeChar};
use prim_jobs::scalar::{Number, Scalar};
use readers::npy::Error::NotNumbers;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Dtype {
    /// Held as an `i8` of 0 or 1, so that its sums are `i64`, as NumPy's are.
    Bool,
    Number(Scalar),
}

impl Dtype {
    /// The type, and whether its bytes are in the reverse of this machine's order.
    pub(super) fn parse(descr: &DType) -> Result<(Self, bool)> {
        let DType::Plain(name) = descr else {
            bail!(NotNumbers("records".into()));
        };
        let numbers = Scalar::ALL.into_iter().filter(|&scalar| scalar != Scalar::Bf16);
        let mut all = numbers.map(Self::Number).chain([Self::Bool]);
        let found = all.find(|dtype| dtype.code() == (name.type_char(), name.size_field()));
        let is_native =
            [Endianness::of_machine(), Endianness::Irrelevant].contains(&name.endianness());
        let contents = match (found, name.type_char()) {
            (Some(dtype), _) => return Ok((dtype, !is_native)),
            (_, TypeChar::Float) => {
                bail!("it holds long doubles ({name}); floats have up to 64 bits")
            }
            (_, TypeChar::Complex) => "complex numbers",
            (_, TypeChar::TimeDelta | TypeChar::DateTime) => "dates or times",
            (_, TypeChar::ByteStr | TypeChar::UnicodeStr) => "text",
            (_, TypeChar::Object) => "Python objects",
            _ => "raw bytes",
        };
        bail!(NotNumbers(format!("{contents} ({name})")))
    }

    /// The type's description, in this machine's byte order.
    pub(super) fn descr(self) -> Result<DType> {
        let (kind, bytes) = self.code();
        let order = if bytes == 1 { Endianness::Irrelevant } else { Endianness::of_machine() };
        Ok(DType::Plain(format!("{order}{kind}{bytes}").parse()?))
    }

    pub(super) fn scalar(self) -> Scalar {
        match self {
            Self::Bool => Scalar::I8,
            Self::Number(scalar) => scalar,
        }
    }

    /// Floats are summed in their own type and the rest in 64 bits, as NumPy does.
    pub(super) fn of_sums(self) -> Self {
        if self.scalar().is_float() { self } else { Self::Number(self.scalar().wide()) }
    }

    pub(super) fn limits(self) -> [Number; 2] {
        match self {
            Self::Bool => [0, 1].map(Number::Integer),
            Self::Number(scalar) => scalar.limits(),
        }
    }

    fn code(self) -> (TypeChar, u64) {
        let kind = match self {
            Self::Bool => TypeChar::Bool,
            Self::Number(scalar) if scalar.is_float() => TypeChar::Float,
            Self::Number(scalar) if scalar.is_signed_integer() => TypeChar::Int,
            Self::Number(_) => TypeChar::Uint,
        };
        (kind, self.scalar().bytes() as u64)
    }
}
