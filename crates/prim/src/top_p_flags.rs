//! A top-p cut as a mask.

use crate::error::expect_len;
use crate::input::{Input, Stage};
use crate::route::Route;
use crate::{Call, Element, Error, Result, Segments, gpu};
use offload::SliceMut;
use prim_kernels::bits::{Bits, Encoding};
use prim_kernels::device::rank::nucleus::Weights;
use prim_kernels::device::top_p_flags::{Params, is_kept};
use rayon::prelude::*;

/// Fewer weights than this stay on one thread.
const TASK_ITEMS: usize = 1 << 16;

/// Sets `flags` to 1 for the weights that [`segmented_top_p`](crate::segmented_top_p) keeps of each
/// row of `row_len`, and to 0 for the rest. It takes no length held on the device.
///
/// ```
/// # let queue = offload::Device::best()?.queue()?;
/// let probabilities = queue.upload(&[0.125f32, 0.5, 0.125, 0.25])?;
/// let mut kept = queue.alloc(4)?;
/// prim::top_p_flags(&queue, &probabilities, 4, 0.8, &mut kept)?;
/// assert_eq!(queue.download(&kept)?, [1, 1, 0, 1]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn top_p_flags<'a, K: Element>(
    call: impl Into<Call<'a>>,
    weights: impl Input<K>,
    row_len: usize,
    p: f64,
    flags: impl Into<SliceMut<'a, u8>>,
) -> Result<()> {
    let (call, flags, segments) = (call.into(), flags.into(), Segments::rows(row_len));
    call.refuse_len("top_p_flags")?;
    let stage = Stage::new(call);
    let (queue, weights) = (stage.queue, stage.slice(weights)?);
    let rows = segments.count(weights.len())?;
    expect_len("flags", flags.len(), weights.len())?;
    let Encoding::Float { infinity } = K::ENCODING else {
        return Err(Error::IntegerWeights { weight_type: K::NAME });
    };

    let (counts, mut cutoffs, mut lasts) =
        (stage.spare::<u64>(rows)?, stage.spare(rows)?, stage.spare(rows)?);
    let mut call = stage.call();
    crate::segmented_top_p(call.step(), weights, segments, p, counts, &mut cutoffs, &mut lasts)?;
    if rows == 0 {
        return Ok(());
    }
    let format = Weights::new(K::Bits::truncate(infinity));
    let (weights, cutoffs) = (weights.cast()?, cutoffs.as_slice().cast()?);
    match call.route(weights.len())? {
        Route::Gpu(call) => {
            let (weights, flags) = (queue.global(weights)?, queue.global_mut(flags)?);
            let (cutoffs, lasts) = (queue.global(cutoffs)?, queue.global(lasts)?);
            gpu::top_p_flags(call, Params { weights, cutoffs, lasts, flags, row_len, format })
        }
        Route::Cpu(host) => {
            let (weights, cutoffs, lasts) =
                (host.items(weights)?, queue.host(cutoffs)?, queue.host(lasts)?);
            let rows =
                host.items_mut(flags)?.par_chunks_mut(row_len).zip(weights.par_chunks(row_len));
            rows.enumerate().with_min_len(TASK_ITEMS.div_ceil(row_len)).for_each(
                |(row, (flags, weights))| {
                    for (place, (flag, &weight)) in flags.iter_mut().zip(weights).enumerate() {
                        *flag = is_kept(format, weight, place, cutoffs[row], lasts[row]).into();
                    }
                },
            );
            Ok(())
        }
        Route::Measured => Ok(()),
    }
}
