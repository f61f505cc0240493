//! The instances of [`gather`](crate::device::gather) and [`expand`](crate::device::expand).

/// It serves items of every size.
#[cfg(feature = "builtin")]
pub const GATHER: super::Instance<crate::device::gather::Params> = crate::__instance!(
    None, "gather", gather<>,
    const CONFIG: SweepConfig = crate::config::gather(),
    run
);

/// So does this, and counts of both widths.
#[cfg(feature = "builtin")]
pub const EXPAND: super::Instance<crate::device::expand::Params> = crate::__instance!(
    None, "expand", expand<>,
    const CONFIG: SearchConfig = crate::config::expand(),
    run<{ CONFIG.items }>
);
