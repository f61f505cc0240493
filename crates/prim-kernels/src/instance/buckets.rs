//! Instances of the [sort in three passes](crate::device::sort::buckets).

use super::Instance;
use crate::bits::Bits;
use crate::device::sort::buckets::{count, fit, list, partition};
use crate::device::sort::scatter::NoValue;

/// The kernels for one width of key.
pub struct BucketKernels<B> {
    /// The first launch.
    pub fit: Instance<fit::Params<B>>,
    /// The second.
    pub count: Instance<count::Params<B>>,
    /// The pass for keys alone.
    pub keys: Instance<partition::Params<B, NoValue>>,
    /// The pass for values of four bytes.
    pub with_32: Instance<partition::Params<B, u32>>,
    /// The pass for values of eight.
    pub with_64: Instance<partition::Params<B, u64>>,
    /// The launch after the passes.
    pub list: Instance<list::Params<B>>,
}

/// A width of key.
pub trait HasBuckets: Bits {
    /// Its kernels, if it has more bytes than the three passes are worth.
    const BUCKETS: Option<BucketKernels<Self>> = None;
}

impl HasBuckets for u8 {}
impl HasBuckets for u16 {}
impl HasBuckets for u32 {}

#[cfg(feature = "builtin")]
const _: () = {
    use crate::config;

    macro_rules! partition {
        ($name:literal, $value:ty) => {
            crate::__instance!(
                None, $name, sort::buckets::partition<u64, $value>,
                const CONFIG: SortConfig = config::bucket_pass(size_of::<$value>()),
                run<{ CONFIG.items }, { CONFIG.window }>
            )
        };
    }

    impl HasBuckets for u64 {
        const BUCKETS: Option<BucketKernels<Self>> = Some(BucketKernels {
            fit: crate::__instance!(
                None, "bucket_64_fit", sort::buckets::fit<u64>,
                const CONFIG: SearchConfig = config::fit(),
                run<{ CONFIG.items }>
            ),
            count: crate::__instance!(
                None, "bucket_64_count", sort::buckets::count<u64>,
                const CONFIG: DigitCountConfig = config::digit_count(size_of::<u64>()),
                run<{ config::lanes::<u64>() }, { CONFIG.vectors }>
            ),
            keys: partition!("bucket_64_keys", NoValue),
            with_32: partition!("bucket_64_with_32", u32),
            with_64: partition!("bucket_64_with_64", u64),
            list: crate::__instance!(
                None, "bucket_64_list", sort::buckets::list<u64>,
                const CONFIG: SearchConfig = config::SearchConfig::ELEMENTWISE,
                run
            ),
        });
    }
};
