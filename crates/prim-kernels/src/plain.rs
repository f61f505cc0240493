//! Types that can be moved as bare bytes.

/// A type with no padding, for which any bytes are a valid value: numbers, arrays of them, and
/// structs declared with [`plain!`](crate::plain).
#[cfg(not(any(target_arch = "nvptx64", target_arch = "amdgpu")))]
pub trait Plain: bytemuck::Pod + Send + Sync {}

#[cfg(not(any(target_arch = "nvptx64", target_arch = "amdgpu")))]
impl<T: bytemuck::Pod + Send + Sync> Plain for T {}

/// A GPU build has no `bytemuck`, and leaves the check to the host build of the same source.
#[cfg(any(target_arch = "nvptx64", target_arch = "amdgpu"))]
pub trait Plain: Copy + Send + Sync + 'static {
    /// The value whose bytes are all zero.
    #[inline(always)]
    fn zeroed() -> Self {
        // SAFETY: the host build has checked that any bytes are a valid value.
        unsafe { core::mem::zeroed() }
    }
}

#[cfg(any(target_arch = "nvptx64", target_arch = "amdgpu"))]
impl<T: Copy + Send + Sync + 'static> Plain for T {}

/// A stand-in for an item that does not exist. No operator is asked about it.
#[inline(always)]
pub(crate) fn zeroed<T: Plain>() -> T {
    T::zeroed()
}

/// Declares structs that buffers can hold: `Copy`, `#[repr(C)]` and [`Plain`].
///
/// ```
/// prim_kernels::plain! {
///     #[derive(Debug, PartialEq)]
///     pub struct Point { pub x: f32, pub y: f32 }
/// }
/// ```
///
/// Padding does not compile:
///
/// ```compile_fail,E0080
/// prim_kernels::plain! { struct Padded { tag: u8, value: u32 } }
/// ```
#[macro_export]
macro_rules! plain {
    ($(
        $(#[$attribute:meta])*
        $visibility:vis struct $name:ident {
            $($(#[$field_attribute:meta])* $field_visibility:vis $field:ident: $type:ty),* $(,)?
        }
    )*) => {$(
        $(#[$attribute])*
        #[derive(Clone, Copy)]
        #[repr(C)]
        $visibility struct $name { $($(#[$field_attribute])* $field_visibility $field: $type),* }

        // A `cfg` may have removed the struct or a field, so this asks the type that has the name.
        const _: () = {
            const fn size_of_plain<T: $crate::Plain>(_: fn($name) -> T) -> usize {
                size_of::<T>()
            }
            // It is a struct with these fields, and no others.
            let _ = |value: $name| {
                let $name { $($field: _),* } = $name { ..value };
            };
            let field_bytes = 0 $(+ size_of_plain(|$name { $field: field, .. }| field))*;
            assert!(size_of::<$name>() == field_bytes, "the struct has padding");
        };

        impl $crate::instance::layout::Described for $name {
            const PARTS: $crate::instance::layout::Fingerprint =
                $crate::instance::layout::Fingerprint::EMPTY$(
                    .bytes(stringify!($field).as_bytes())
                    .number(::core::mem::offset_of!($name, $field))
                    .and($crate::__fingerprint!($type))
                )*;
        }

        // SAFETY: the check above found only plain fields, and no padding.
        #[cfg(not(any(target_arch = "nvptx64", target_arch = "amdgpu")))]
        unsafe impl $crate::bytemuck::Zeroable for $name {}
        // SAFETY: as for `Zeroable`.
        #[cfg(not(any(target_arch = "nvptx64", target_arch = "amdgpu")))]
        unsafe impl $crate::bytemuck::Pod for $name {}
    )*};
}
