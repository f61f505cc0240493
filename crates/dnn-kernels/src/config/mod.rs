//! The tile shapes of products: a default for each size, unless a generated table has a measured one.

#[rustfmt::skip]
mod tables;

use prim_kernels::config::measured;

/// The kernels of a product come in three sizes, of which the host takes one that fills the device.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Size {
    Small,
    Medium,
    Large,
}

impl Size {
    pub const ALL: [Self; 3] = [Self::Small, Self::Medium, Self::Large];

    pub const fn name(self) -> &'static str {
        match self {
            Self::Small => "small",
            Self::Medium => "medium",
            Self::Large => "large",
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct ProductConfig {
    /// The tile of the result that a block makes.
    pub rows: usize,
    pub columns: usize,
    /// The part of that which one thread sums, or with matrix instructions one group of threads.
    pub part_rows: usize,
    pub part_columns: usize,
    /// The terms of each sum that a step adds.
    pub depth: usize,
    /// How many steps' operands are in workgroup memory, or on their way there.
    pub stages: usize,
    pub min_blocks: usize,
}

/// For operands that workgroup memory holds as items of `bytes`. The defaults need under 64 KiB.
pub const fn product(size: Size, bytes: usize) -> ProductConfig {
    let ([rows, columns], [part_rows, part_columns], depth, stages) = match (bytes, size) {
        (2, Size::Small) => ([64, 64], [32, 32], 64, 3),
        (2, Size::Medium) => ([128, 64], [64, 32], 32, 3),
        (2, Size::Large) => ([128, 128], [64, 64], 32, 3),
        (_, Size::Small) => ([64, 64], [4, 4], 32, 2),
        (_, Size::Medium) => ([128, 64], [8, 8], 16, 2),
        (_, Size::Large) => ([128, 128], [8, 8], 16, 2),
    };
    let min_blocks = if simt::matrix::IS_NATIVE { 2 } else { 1 };
    let table = match size {
        Size::Small => tables::small_product::TABLE,
        Size::Medium => tables::medium_product::TABLE,
        Size::Large => tables::large_product::TABLE,
    };
    match measured::find(table, measured::Items::of(bytes)) {
        Some(measured) => measured,
        None => ProductConfig { rows, columns, part_rows, part_columns, depth, stages, min_blocks },
    }
}
