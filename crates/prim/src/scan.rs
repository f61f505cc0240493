//! Scans.

use crate::error::expect_len;
use crate::input::{Input, Stage, fused};
use crate::io::Io;
use crate::route::Route;
use crate::{Call, Result, ScanOperator, cpu, gpu};
use bytemuck::Pod;
use offload::SliceMut;
use prim_kernels::instance::{FusedScan, HasScan};

/// Sets `output[i]` to the combination of `input[..=i]`.
///
/// ```
/// # let queue = offload::Device::best()?.queue()?;
/// let items = queue.upload(&[3i32, 1, 4, 1])?;
/// let mut highest = queue.alloc(4)?;
/// prim::inclusive_scan(&queue, &items, &mut highest, prim::Max)?;
/// assert_eq!(queue.download(&highest)?, [3, 3, 4, 4]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn inclusive_scan<'a, T: Pod, Op: ScanOperator<T>>(
    call: impl Into<Call<'a>>,
    input: impl Input<T>,
    output: impl Into<SliceMut<'a, Op::Output>>,
    operator: Op,
) -> Result<()> {
    apart(call.into(), input, output.into(), None, operator)
}

/// Sets `output[i]` to the combination of `initial` and `input[..i]`.
///
/// ```
/// # let queue = offload::Device::best()?.queue()?;
/// let sizes = queue.upload(&[3u32, 1, 4])?;
/// let mut offsets = queue.alloc::<u64>(3)?;
/// prim::exclusive_scan(&queue, &sizes, &mut offsets, 0, prim::WideSum)?;
/// assert_eq!(queue.download(&offsets)?, [0, 3, 4]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn exclusive_scan<'a, T: Pod, Op: ScanOperator<T>>(
    call: impl Into<Call<'a>>,
    input: impl Input<T>,
    output: impl Into<SliceMut<'a, Op::Output>>,
    initial: Op::Initial,
    operator: Op,
) -> Result<()> {
    apart(call.into(), input, output.into(), Some(initial), operator)
}

/// [`inclusive_scan`], with the results replacing the items.
pub fn inclusive_scan_in_place<'a, T: Pod>(
    call: impl Into<Call<'a>>,
    items: impl Into<SliceMut<'a, T>>,
    operator: impl ScanOperator<T, Output = T>,
) -> Result<()> {
    run::<T, _>(call.into(), Io::InPlace(items.into()), None, operator)
}

/// [`exclusive_scan`], with the results replacing the items.
pub fn exclusive_scan_in_place<'a, T: Pod>(
    call: impl Into<Call<'a>>,
    items: impl Into<SliceMut<'a, T>>,
    initial: T,
    operator: impl ScanOperator<T, Output = T, Initial = T>,
) -> Result<()> {
    run::<T, _>(call.into(), Io::InPlace(items.into()), Some(initial), operator)
}

fn apart<T: Pod, I: Input<T>, Op: ScanOperator<T>>(
    call: Call<'_>,
    input: I,
    output: SliceMut<'_, Op::Output>,
    initial: Option<Op::Initial>,
    operator: Op,
) -> Result<()> {
    let input = match input.into_slice() {
        Ok(items) => return run(call, Io::apart(items, "output", output)?, initial, operator),
        Err(lazy) => lazy,
    };
    let (queue, stage) = (call.queue, Stage::new(call));
    let input = input.bind(&stage)?;
    expect_len("output", output.len(), input.len())?;
    if const { fused::is_possible::<T, I, Op>() }
        && let Some(fused) = fused::find::<T, I, Op, FusedScan<_, _>>(queue, &input)
    {
        let (output, initial) =
            (queue.global_mut(output)?.cast(), initial.map(|it| operator.seed(it)));
        return gpu::scan(stage.call(), fused, output, initial, operator.kernel(stage.access())?);
    }
    let input = stage.stored::<T, I>(input)?;
    run(stage.call(), Io::Apart(input, output), initial, operator)
}

fn run<T: Pod, Op: ScanOperator<T>>(
    call: Call<'_>,
    io: Io<'_, T, Op::Output>,
    initial: Option<Op::Initial>,
    operator: Op,
) -> Result<()> {
    let initial = initial.map(|initial| operator.seed(initial));
    let operator = operator.kernel(call.access())?;
    match call.route(io.len())? {
        Route::Gpu(call) => {
            let (input, output) = io.global(call.queue)?;
            gpu::scan(call, (input, Op::Kernel::SCAN), output, initial, operator)
        }
        Route::Cpu(host) => {
            cpu::scan(io.host(host.queue, host.len)?.cast(), initial, operator);
            Ok(())
        }
        Route::Measured => Ok(()),
    }
}
