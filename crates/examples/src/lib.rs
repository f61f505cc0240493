//! The code that the examples run on a device. It is plain Rust, compiled once for the host and once
//! for each GPU target.

#![no_std]

pub mod affine;
pub mod points;
pub mod sessions;

#[cfg(doctest)]
#[doc = include_str!("../../../README.md")]
struct Readme;

prim_kernels::instances! {
    scan compose: affine::Compose;

    order nearer: points::Nearer;
    transform shift: points::Shift;
    select within: points::Within;
    find_if first_within: points::Within;
    runs scan_lines: points::SameLine;
    search same_line: points::SameLine;
    reduce bounds: points::Enclose;
    segmented bounds_of_each: points::Enclose;
}
