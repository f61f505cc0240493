//! An operator that does not commute, and that carries state.

use core::num::{NonZeroU32, NonZeroU64};
use prim_kernels::Combine;

prim_kernels::plain! {
    /// The map from `x` to `factor * x + offset`.
    #[derive(Debug, PartialEq, Eq)]
    pub struct Affine {
        /// What it multiplies by.
        pub factor: u32,
        /// What it then adds.
        pub offset: u32,
    }
}

/// One map after another, in modular arithmetic.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Compose {
    /// The modulus.
    pub modulus: NonZeroU32,
}

impl Combine for Compose {
    type Item = Affine;

    fn combine(self, first: Affine, then: Affine) -> Affine {
        let modulus = NonZeroU64::from(self.modulus);
        let factor = u64::from(then.factor) * u64::from(first.factor);
        let offset = u64::from(then.factor) * u64::from(first.offset) + u64::from(then.offset);
        Affine { factor: (factor % modulus) as u32, offset: (offset % modulus) as u32 }
    }
}
