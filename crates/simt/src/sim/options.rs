//! How a launch is scheduled.

/// The order in which blocks start.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum BlockOrder {
    /// Block 0 first, as GPUs tend to do but do not promise.
    InOrder,
    /// The last block first.
    Reversed,
    /// An order drawn from the seed.
    Shuffled,
}

/// The simulated machine, and how it schedules a launch.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Options {
    /// Lanes in a wave: 32 or 64.
    pub lanes: u32,
    /// The order in which blocks start.
    pub order: BlockOrder,
    /// The most blocks that run interleaved. The next starts when one of them ends.
    pub resident_blocks: u32,
    /// Decides every choice of block, wave and lane.
    pub seed: u64,
    /// How many turns every resident block may spin, while nothing changes, before the wait counts
    /// as endless.
    pub spin_limit: u32,
}

impl Options {
    /// Waves of `lanes` lanes, and shuffled blocks of which four are resident.
    pub const fn new(lanes: u32) -> Self {
        Self { lanes, order: BlockOrder::Shuffled, resident_blocks: 4, seed: 0, spin_limit: 10_000 }
    }

    /// Sets [`order`](Self::order).
    #[must_use]
    pub const fn with_order(self, order: BlockOrder) -> Self {
        Self { order, ..self }
    }

    /// Sets [`resident_blocks`](Self::resident_blocks); 0 counts as 1.
    #[must_use]
    pub const fn with_resident_blocks(self, resident_blocks: u32) -> Self {
        Self { resident_blocks, ..self }
    }

    /// Sets [`seed`](Self::seed).
    #[must_use]
    pub const fn with_seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Sets [`spin_limit`](Self::spin_limit).
    #[must_use]
    pub const fn with_spin_limit(self, spin_limit: u32) -> Self {
        Self { spin_limit, ..self }
    }
}
