//! Tuples as buffers hold them. Rust's own have no fixed layout, and may have padding.

macro_rules! tuples {
    ($($(#[$doc:meta])* $name:ident($($place:tt $type:ident),*);)*) => {$(
        $(#[$doc])*
        ///
        /// It is packed, so its fields can be copied but not borrowed. `into` converts it to and
        /// from a Rust tuple.
        #[derive(Clone, Copy, Debug, Default, PartialEq)]
        #[repr(C, packed)]
        pub struct $name<$($type),*>($(pub $type),*);

        impl<$($type),*> From<($($type),*)> for $name<$($type),*> {
            #[inline(always)]
            fn from(tuple: ($($type),*)) -> Self {
                Self($(tuple.$place),*)
            }
        }

        impl<$($type),*> From<$name<$($type),*>> for ($($type),*) {
            #[inline(always)]
            fn from(tuple: $name<$($type),*>) -> Self {
                ($(tuple.$place),*)
            }
        }

        // SAFETY: it is packed, so it is its fields' bytes and no others.
        #[cfg(not(any(target_arch = "nvptx64", target_arch = "amdgpu")))]
        unsafe impl<$($type: bytemuck::Pod),*> bytemuck::Zeroable for $name<$($type),*> {}
        // SAFETY: as for `Zeroable`.
        #[cfg(not(any(target_arch = "nvptx64", target_arch = "amdgpu")))]
        unsafe impl<$($type: bytemuck::Pod),*> bytemuck::Pod for $name<$($type),*> {}
    )*};
}
tuples! {
    /// A stored tuple of two.
    Tuple2(0 A, 1 B);
    /// A stored tuple of three.
    Tuple3(0 A, 1 B, 2 C);
    /// A stored tuple of four.
    Tuple4(0 A, 1 B, 2 C, 3 D);
}
