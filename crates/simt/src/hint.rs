//! Hints to the compiler, which change no result.

/// `word`, where the optimiser cannot see it.
///
/// What is computed from the result is not shared with other uses of `word`, nor moved out of a
/// loop, so it holds no register in between. It costs up to three instructions.
#[inline(always)]
pub fn opaque(word: u32) -> u32 {
    crate::arch::opaque(word)
}

/// `counter`. A loop that passes its counter through, as each turn begins, is not unrolled.
///
/// It costs nothing, and also keeps a packed word from being held as its parts.
#[inline(always)]
pub fn rolled(counter: u32) -> u32 {
    crate::arch::rolled(counter)
}

/// The high word of a product. Spelt with `u64`, it takes three instructions on NVIDIA.
#[inline(always)]
pub fn mul_high(a: u32, b: u32) -> u32 {
    crate::arch::mul_high(a, b)
}
