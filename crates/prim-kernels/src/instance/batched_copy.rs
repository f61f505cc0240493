//! The instance of [`batched_copy`](crate::device::batched_copy).

use super::Instance;
use crate::device::batched_copy::Params;

/// The one kernel, for items of any type.
pub const BATCHED_COPY: Instance<Params> = crate::__instance!(
    None, "batched_copy", batched_copy<>,
    const CONFIG: SweepConfig = crate::config::batched_copy(),
    run<{ CONFIG.vectors }>
);
