//! Finds an algorithm's tile sizes by watching which kernels its calls load, so that a new kernel's
//! edges are tested without being listed.

use super::algorithms::Algorithm;
use anyhow::{Context, Result};
use fastrand::Rng;
use offload::{Backend, Device, Queue};
use prim::Call;
use prim_jobs::job::{Job, Operands, Shape};
use prim_jobs::scalar::Scalar;
use prim_kernels::device::Tiling;
use simt::KernelInfo;
use std::collections::BTreeSet;
use std::ops::RangeInclusive;

/// The CPU has no tiles. Short cases lie around this length.
const CPU_TILE: usize = 1 << 10;
/// A kernel that does no tiling may keep any number where the others keep their tile's size.
const PLAUSIBLE: RangeInclusive<usize> = 64..=1 << 17;
const SHORT_LEN: usize = 100;

/// The one tile size of most kernels.
pub(super) fn usual(kernel: &KernelInfo, _: Scalar) -> Vec<usize> {
    vec![prim_kernels::device::tile_items(kernel)]
}

/// The two of a kernel that has smaller tiles for a short input.
pub(super) fn short_and_usual(kernel: &KernelInfo, _: Scalar) -> Vec<usize> {
    Tiling::new(kernel, 1).tile_items.into()
}

/// A length that is not short: that is, over three small tiles for each compute unit.
pub(super) fn past_short(tile: usize, compute_units: usize) -> usize {
    (3 * compute_units * tile).min(1 << 23) + 1
}

/// The distinct tile sizes in items, least first. There is at least one.
pub(super) fn of(device: &Device, algorithm: &Algorithm, scalar: Scalar) -> Result<Vec<usize>> {
    let mut tiles = BTreeSet::new();
    if device.backend() != Backend::Cpu {
        let (queue, forms) = (device.queue()?, (algorithm.forms)(scalar, &mut Rng::with_seed(0)));
        let watch = |len: usize| -> Result<Vec<usize>> {
            let kernels = forms.iter().map(|job| kernels_of(&queue, job, scalar, len));
            let kernels = kernels.collect::<Result<Vec<_>>>()?.concat();
            let sizes = kernels.iter().flat_map(|kernel| (algorithm.tiles)(kernel, scalar));
            Ok(sizes.filter(|size| PLAUSIBLE.contains(size)).collect())
        };
        tiles.extend(watch(SHORT_LEN)?);
        let (tile, units) = (*tiles.last().unwrap_or(&CPU_TILE), device.compute_units() as usize);
        for len in (algorithm.long_lengths)(tile, units) {
            tiles.extend(watch(len)?);
        }
    }
    Ok(if tiles.is_empty() { vec![CPU_TILE] } else { Vec::from_iter(tiles) })
}

/// A long job only measures its scratch, which depends on the tiles of its kernels.
fn kernels_of(queue: &Queue, job: &Job, scalar: Scalar, len: usize) -> Result<Vec<KernelInfo>> {
    let zeros = |shapes: Vec<Shape>| -> offload::Result<Vec<_>> {
        shapes.iter().map(|shape| queue.alloc::<u8>(shape.bytes())).collect()
    };
    let (is_short, len) = (len == SHORT_LEN, len.next_multiple_of(job.row_len()));
    let inputs = if job.must_work_in_place() { Vec::new() } else { job.inputs(scalar, len) };
    let (inputs, mut outputs) = (zeros(inputs)?, zeros(job.outputs(scalar, len))?);
    let operands = Operands::new(&inputs, &mut outputs);
    // Errors are for the cases to report.
    let kernels = prim::kernels_loaded(|| match is_short {
        true => drop(job.run(Call::on(queue), scalar, operands)),
        false => drop(prim::scratch_bytes(queue, |call| job.run(call, scalar, operands))),
    });
    // A fault is reported once, but a trap stays and would be blamed on whatever came next.
    drop(queue.synchronize());
    queue.synchronize().with_context(|| format!("{len} items of {scalar}, in {job:?}"))?;
    Ok(kernels)
}
