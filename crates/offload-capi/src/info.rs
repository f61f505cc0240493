//! The `olGetXInfo` and `olGetXInfoSize` pairs.

use crate::library::{Handle, Library};
use crate::result::{Code, Nullable, Result, check_present, not_null};
use std::ffi::c_void;

/// A property, as C lays it out.
pub(crate) struct Value(Vec<u8>);

macro_rules! values {
    ($($name:ident: $type:ty => $bytes:expr;)*) => {$(
        impl From<$type> for Value {
            fn from($name: $type) -> Self {
                Self($bytes.into())
            }
        }
    )*};
}

values! {
    flag: bool => [u8::from(flag)];
    number: u32 => number.to_ne_bytes();
    number: u64 => number.to_ne_bytes();
    number: usize => number.to_ne_bytes();
    handle: Handle => handle.0.to_ne_bytes();
    dimensions: [u32; 3] => dimensions.map(u32::to_ne_bytes).as_flattened();
    text: &str => [text.as_bytes(), &[0]].concat();
}

/// Gives one property of a subject.
type Query<S> = fn(&Library, S, u32) -> Result<Value>;

impl Library {
    pub(crate) unsafe fn info<S: Nullable>(
        &self,
        query: Query<S>,
        subject: S,
        property: u32,
        size: usize,
        value: *mut c_void,
    ) -> Result {
        Code::InvalidSize.unless(size != 0, "`size` is 0")?;
        check_present(subject, "the object to query is null")?;
        not_null!(value);
        let Value(bytes) = query(self, subject, property)?;
        if size < bytes.len() {
            let details = format!("the value has {} bytes, and `size` is {size}", bytes.len());
            return Err(Code::InvalidSize.because(details));
        }
        value.cast::<u8>().copy_from(bytes.as_ptr(), bytes.len());
        Ok(())
    }

    pub(crate) unsafe fn info_size<S: Nullable>(
        &self,
        query: Query<S>,
        subject: S,
        property: u32,
        size: *mut usize,
    ) -> Result {
        check_present(subject, "the object to query is null")?;
        not_null!(size);
        size.write(query(self, subject, property)?.0.len());
        Ok(())
    }
}
