//! Item types, and the way from one known at run time to generic code.

use crate::dlpack::DataType;
use prim::{bf16, f16};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::PyString;
use pyo3::{IntoPyObjectExt, intern};

macro_rules! dtypes {
    ($($variant:ident: $name:literal, $code:ident, $bits:literal;)*) => {
        /// An item type. Python knows it by its name in NumPy.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(crate) enum DType {
            $($variant,)*
        }

        impl DType {
            pub(crate) fn name(self, py: Python<'_>) -> &Bound<'_, PyString> {
                match self {
                    $(Self::$variant => intern!(py, $name),)*
                }
            }

            pub(crate) fn dlpack(self) -> DataType {
                match self {
                    $(Self::$variant => DataType { code: DataType::$code, bits: $bits, lanes: 1 },)*
                }
            }

            pub(crate) fn from_dlpack(DataType { code, bits, lanes }: DataType) -> PyResult<Self> {
                match (code, bits, lanes) {
                    $((DataType::$code, $bits, 1) => Ok(Self::$variant),)*
                    (DataType::COMPLEX, ..) => Err(unsupported(&format!("complex{bits}"))),
                    _ => Err(unsupported(&format!("DLPack's type {code} with {lanes} x {bits} bits"))),
                }
            }

            fn from_name(name: &str) -> PyResult<Self> {
                match name {
                    $($name => Ok(Self::$variant),)*
                    _ => Err(unsupported(name)),
                }
            }
        }
    };
}
dtypes! {
    Bool: "bool", BOOL, 8;
    U8: "uint8", UINT, 8;
    U16: "uint16", UINT, 16;
    U32: "uint32", UINT, 32;
    U64: "uint64", UINT, 64;
    I8: "int8", INT, 8;
    I16: "int16", INT, 16;
    I32: "int32", INT, 32;
    I64: "int64", INT, 64;
    F16: "float16", FLOAT, 16;
    Bf16: "bfloat16", BFLOAT, 16;
    F32: "float32", FLOAT, 32;
    F64: "float64", FLOAT, 64;
}

fn unsupported(name: &str) -> PyErr {
    PyTypeError::new_err(format!(
        "ironstone takes booleans, integers and floats of 16 to 64 bits, not {name}"
    ))
}

impl DType {
    pub(crate) fn size(self) -> usize {
        usize::from(self.dlpack().bits / 8)
    }
}

impl<'a, 'py> FromPyObject<'a, 'py> for DType {
    type Error = PyErr;

    fn extract(name: Borrowed<'a, 'py, PyAny>) -> PyResult<Self> {
        Self::from_name(name.extract()?)
    }
}

/// Evaluates `$body` with `$T` as the Rust type of a [`DType`]. Booleans are `u8`s.
macro_rules! with_element {
    ($dtype:expr, $T:ident => $body:expr) => {
        $crate::dtype::with_one_of!(
            $dtype, $T => $body,
            Bool | U8: u8, U16: u16, U32: u32, U64: u64, I8: i8, I16: i16, I32: i32, I64: i64,
            F16: prim::f16, Bf16: prim::bf16, F32: f32, F64: f64
        )
    };
}

/// [`with_element`] for work that only moves items, and so needs one copy for each width.
macro_rules! with_bits {
    ($dtype:expr, $T:ident => $body:expr) => {
        $crate::dtype::with_one_of!(
            $dtype, $T => $body,
            Bool | U8 | I8: u8, U16 | I16 | F16 | Bf16: u16, U32 | I32 | F32: u32, U64 | I64 | F64: u64
        )
    };
}

/// [`with_element`] for the types that are listed; `$other` gives the result for the rest.
macro_rules! with_one_of {
    ($dtype:expr, $T:ident => $body:expr, $($($variant:ident)|+: $type:ty),+ $(; else $other:expr)?) => {
        match $dtype {
            $($($crate::dtype::DType::$variant)|+ => {
                type $T = $type;
                $body
            })+
            $(_ => $other,)?
        }
    };
}
pub(crate) use {with_bits, with_element, with_one_of};

/// An item as a Python number.
pub(crate) trait Scalar: Sized {
    fn from_python(number: &Bound<'_, PyAny>) -> PyResult<Self>;
    fn to_python(self, py: Python<'_>) -> PyResult<Py<PyAny>>;
}

macro_rules! scalars {
    ($($type:ty),*: $read:expr, $write:expr) => {$(
        impl Scalar for $type {
            fn from_python(number: &Bound<'_, PyAny>) -> PyResult<Self> {
                number.extract().map($read)
            }

            fn to_python(self, py: Python<'_>) -> PyResult<Py<PyAny>> {
                $write(self).into_py_any(py)
            }
        }
    )*};
}
scalars!(u8, u16, u32, u64, i8, i16, i32, i64, f32, f64: std::convert::identity, std::convert::identity);
scalars!(f16, bf16: Self::from_f64, Self::to_f64);
