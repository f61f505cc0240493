#![no_std]

#[cfg(not(feature = "narrow"))]
compile_error!("the GPU build must have the features that the host's has");

#[derive(Clone, Copy)]
pub struct CommonDivisor;

impl prim_kernels::Combine for CommonDivisor {
    type Item = u32;

    fn combine(self, mut a: u32, mut b: u32) -> u32 {
        while b != 0 {
            (a, b) = (b, a % b);
        }
        a
    }
}

prim_kernels::instances! {
    reduce common_divisor: CommonDivisor;
}
