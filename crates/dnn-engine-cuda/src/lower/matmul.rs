//! Batched matrix products.

use dnn_plugin::abi::GPU_ALIGNMENT;
use dnn_plugin::{DataType, PointwiseMode, ReductionMode};

use super::Lowering;
use crate::Result;
use crate::cublaslt::{Matrices, Product};
use crate::view::{Axis, View, merged, row_major};

/// The workspace that cuBLASLt's documentation recommends for Hopper.
const MOST_SCRATCH: usize = 32 << 20;

/// cuBLASLt may add all of an f32 dot product's terms to one sum. Longer ones are taken in slabs.
const LONGEST_SUM: usize = 8192;
const SHORTEST_SLAB: usize = 256;
/// The most elements that the slabs' results may have, which lengthens the slabs of large products.
const MOST_PARTIALS: usize = 1 << 24;

/// The distance between a view's columns, if each column is contiguous.
fn column_pitch(view: &View) -> Option<usize> {
    let (&[rows, columns], &[down, across]) = (view.dims.last_chunk()?, view.strides.last_chunk()?);
    let pitch = if columns == 1 { rows } else { across };
    ((rows == 1 || down == 1) && pitch >= rows).then_some(pitch)
}

fn is_usable(view: &View, data_type: DataType) -> bool {
    let has_pitch = column_pitch(view).or_else(|| column_pitch(&view.transposed())).is_some();
    has_pitch && view.data_type == data_type && view.is_aligned()
}

impl Lowering<'_> {
    pub(super) fn matmul(&mut self, a: &View, b: &View, out: &View) -> Result<()> {
        let rank = out.dims.len();
        let [a, b] = [a, b].map(|view| view.raised(0, rank));
        // A batch that is shared in runs becomes one axis that both have and one that is broadcast.
        let least = |axis: usize| a.dims[axis].min(b.dims[axis]);
        if let Some(axis) =
            (0..rank - 2).find(|&axis| least(axis) > 1 && least(axis) < out.dims[axis])
        {
            let [a, b, out] = [&a, &b, out].map(|view| view.split(axis, least(axis)));
            return self.matmul(&a, &b, &out);
        }
        let depth = a.dims[rank - 1];
        let most_slabs = (MOST_PARTIALS / out.elements()).max(1);
        let slab = depth.div_ceil(most_slabs).next_multiple_of(SHORTEST_SLAB);
        let (slabs, rest) = (depth / slab, depth % slab);
        if depth <= LONGEST_SUM || slabs < 2 || out.data_type != DataType::F32 || self.choices.tf32
        {
            return self.product(&a, &b, out);
        }

        let [left, right] = [(&a, rank - 1), (&b, rank - 2)].map(|(view, axis)| {
            view.narrowed(axis, 0, slabs * slab).split(axis, slabs).led_by(axis)
        });
        let partials = self.floats(&[&[slabs], &out.dims[..]].concat())?;
        self.product(&left, &right, &partials)?;
        if rest == 0 {
            return self.reduce_plainly(ReductionMode::Sum, &partials, &out.split(0, 1));
        }
        let sums = self.reduced(ReductionMode::Sum, &partials, &out.split(0, 1).dims)?;
        let [left, right] = [(&a, rank - 1), (&b, rank - 2)]
            .map(|(view, axis)| view.narrowed(axis, depth - rest, rest));
        let last = self.floats(&out.dims)?;
        self.product(&left, &right, &last)?;
        self.compute_into(out, |program| {
            program.push(PointwiseMode::Add, [sums.reshaped(&out.dims).into(), last.into()])
        })
    }

    fn product(&mut self, a: &View, b: &View, out: &View) -> Result<()> {
        let (rank, order) = (out.dims.len(), row_major(out.dims.len()));
        let data_type = if a.data_type == b.data_type { a.float_type() } else { DataType::F32 };
        let [a, b] =
            [a, b].map(|view| view.raised(0, rank)).map(|view| match is_usable(&view, data_type) {
                true => Ok(view),
                false => self.dense(&view, data_type, &order),
            });
        let result_type = if out.data_type == data_type { data_type } else { DataType::F32 };
        let result = if is_usable(out, result_type) {
            out.clone()
        } else {
            self.temporary(result_type, &out.dims, &order)?
        };
        // cuBLASLt writes columns, so a row-major result is computed as its transpose.
        let views = match column_pitch(&result) {
            Some(_) => [a?, b?, result.clone()],
            None => [b?, a?, result.clone()].map(|view| view.transposed()),
        };

        // The longest run of the batch is cuBLASLt's; a launch is made for each step of the others.
        let mut loops = merged(&out.dims, &order[..rank - 2], &views.each_ref().map(View::steps));
        loops.sort_by_key(|axis| axis.len);
        let batch = loops.pop().unwrap_or(Axis { len: 1, steps: vec![0; 3] });
        let matrices = [0, 1, 2].map(|index| {
            let is_transposed = column_pitch(&views[index]).is_none();
            let stored =
                if is_transposed { views[index].transposed() } else { views[index].clone() };
            let (data_type, pitch) = (stored.data_type, column_pitch(&stored).unwrap_or_default());
            let steps =
                loops.iter().chain([&batch]).fold(pitch, |bits, axis| bits | axis.steps[index]);
            let alignment = 1 << ((steps * data_type.size()) | GPU_ALIGNMENT).trailing_zeros();
            let (rows, columns) = (stored.dims[rank - 2], stored.dims[rank - 1]);
            Matrices {
                data_type,
                rows,
                columns,
                pitch,
                batch_stride: batch.steps[index],
                is_transposed,
                alignment,
            }
        });
        let choice = self
            .choices
            .algorithm
            .as_ref()
            .and_then(|name| name.strip_prefix("rank")?.parse().ok())
            .unwrap_or(0);
        let scratch = self.scratch_allowance().min(MOST_SCRATCH);
        let product = Product::new(
            self.device.blas()?,
            &matrices,
            batch.len,
            self.choices.tf32,
            scratch,
            choice,
        )?;

        self.step(product.workspace, move |run| {
            let starts = [
                run.address(views[0].place)?,
                run.address(views[1].place)?,
                run.address(views[2].place)?,
            ];
            (0..loops.iter().map(|axis| axis.len).product()).try_for_each(|launch: usize| {
                let addresses = [0, 1, 2].map(|index| {
                    let advance = |(offset, rest): (usize, usize), axis: &Axis| {
                        (offset + rest % axis.len * axis.steps[index], rest / axis.len)
                    };
                    starts[index].wrapping_byte_add(
                        loops.iter().fold((0, launch), advance).0 * views[index].data_type.size(),
                    )
                });
                // SAFETY: each address is that of a batch within its view (see `Run`).
                unsafe { product.launch(addresses, run.scratch, run.execution.stream()) }
            })
        });
        self.deliver(&result, out)
    }
}
