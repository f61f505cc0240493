//! The one instance of [`gather`](crate::device::gather).

/// It serves items of every size.
#[cfg(feature = "builtin")]
pub const GATHER: super::Instance<crate::device::gather::Params> = crate::__instance!(
    None, "gather", gather<>,
    const CONFIG: SweepConfig = crate::config::gather(),
    run
);
