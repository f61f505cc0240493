//! Temporaries, and copies that change type, layout or extent.

use dnn_plugin::{DataType, EngineError, PointwiseMode, Window, strides_in_order};

use super::Lowering;
use super::program::Program;
use crate::cudnn::Classic;
use crate::device::driver_error;
use crate::view::{MOST_ELEMENTS, Number, Place, View, merged, row_major};
use crate::{Result, api};

impl Lowering<'_> {
    pub(super) fn temporary(
        &mut self,
        data_type: DataType,
        dims: &[usize],
        order: &[usize],
    ) -> Result<View> {
        let elements = dims.iter().fold(1usize, |product, &dim| product.saturating_mul(dim));
        if elements > MOST_ELEMENTS {
            return Err(EngineError::Unsupported(format!(
                "an intermediate of {dims:?} has 2^31 elements or more"
            )));
        }
        let place = Place::Workspace(self.arena.reserve(elements * data_type.size()));
        Ok(View { place, data_type, dims: dims.into(), strides: strides_in_order(dims, order) })
    }

    /// A row-major f32 temporary.
    pub(super) fn floats(&mut self, dims: &[usize]) -> Result<View> {
        self.temporary(DataType::F32, dims, &row_major(dims.len()))
    }

    /// `view` without gaps, in this type and order of axes.
    pub(super) fn dense(
        &mut self,
        view: &View,
        data_type: DataType,
        order: &[usize],
    ) -> Result<View> {
        view.as_dense(data_type, order).map_or_else(
            || {
                let copy = self.temporary(data_type, &view.dims, order)?;
                self.copy(view, &copy).map(|()| copy)
            },
            Ok,
        )
    }

    /// Dense memory for a result that is bound for `out`, to which [`Self::deliver`] then sends it.
    pub(super) fn staging(
        &mut self,
        out: &View,
        data_type: DataType,
        order: &[usize],
    ) -> Result<View> {
        out.as_dense(data_type, order)
            .map_or_else(|| self.temporary(data_type, &out.dims, order), Ok)
    }

    pub(super) fn deliver(&mut self, result: &View, out: &View) -> Result<()> {
        if result.place == out.place {
            return Ok(());
        }
        if out.data_type != DataType::Bool {
            return self.copy(result, out);
        }
        let (truths, mut program) =
            (self.temporary(DataType::F32, &out.dims, &result.order())?, Program::default());
        program.push(PointwiseMode::NotEqual, [result.into(), 0.0.into()]);
        self.elementwise(program, &truths)?;
        self.copy(&truths, out)
    }

    fn copy(&mut self, from: &View, to: &View) -> Result<()> {
        self.copy_scaled(from, to, 1.0)
    }

    /// Copies between views of one shape, multiplying by `gain`.
    pub(super) fn copy_scaled(&mut self, from: &View, to: &View, gain: f32) -> Result<()> {
        let dims = from
            .dims
            .iter()
            .zip(&from.strides)
            .map(|(&dim, &stride)| if stride == 0 { 1 } else { dim });
        let stored = View { dims: dims.collect(), ..from.clone() };
        let from = &if from.is_number() || stored.dims != from.dims {
            self.expand(&stored, &from.dims, &to.order())?
        } else {
            stored
        };

        let axes = merged(&to.dims, &to.order(), &[from.steps(), to.steps()]);
        let side = |view: &View, index: usize| {
            let (dims, strides) = [(1, 1)]
                .into_iter()
                .filter(|_| axes.is_empty())
                .chain(axes.iter().map(|axis| (axis.len, axis.steps[index])))
                .unzip();
            View { dims, strides, ..view.clone() }
        };
        self.classic(Classic::copy(&side(from, 0), &side(to, 1))?.times(gain), from, to);
        Ok(())
    }

    /// `view`, of the same rank as `dims`, broadcast to a dense f32 tensor.
    pub(super) fn expand(&mut self, view: &View, dims: &[usize], order: &[usize]) -> Result<View> {
        if let Place::Number(number) = view.place {
            let full = self.temporary(DataType::F32, dims, order)?;
            self.fill(&full, number);
            return Ok(full);
        }
        // cuDNN is surest of few dimensions, so each run of broadcast axes gets a pass of its own.
        let mut current = self.dense(view, DataType::F32, order)?;
        let order_without_ones =
            Vec::from_iter(order.iter().copied().filter(|&axis| dims[axis] > 1));
        for run in order_without_ones
            .chunk_by(|&a, &b| (view.dims[a] == 1) == (view.dims[b] == 1))
            .filter(|run| view.dims[run[0]] == 1)
        {
            let mut grown = current.dims.clone();
            run.iter().for_each(|&axis| grown[axis] = dims[axis]);
            let next = self.temporary(DataType::F32, &grown, order)?;
            let inner = next.strides[run[run.len() - 1]];
            let (outer, copies) =
                (current.elements() / inner, next.elements() / current.elements());
            self.fill(&next, Number::Literal(1.0));
            let call = Classic::multiply(
                &current.reshaped(&[outer, 1, inner, 1]),
                &next.reshaped(&[outer, copies, inner, 1]),
            )?;
            self.classic(call, &current, &next);
            current = next;
        }
        Ok(current)
    }

    /// `x` as dense f32, inside the padding of `window`, which is set to `value`.
    pub(super) fn padded(
        &mut self,
        x: &View,
        window: &Window,
        value: f32,
        order: &[usize],
    ) -> Result<View> {
        let (padded, inside) = self.with_padding(x, window, order)?;
        self.fill(&padded, Number::Literal(value));
        self.copy(x, &inside).map(|()| padded)
    }

    /// A dense f32 temporary with room for `x` and the padding of `window`, and `x`'s part of it.
    pub(super) fn with_padding(
        &mut self,
        x: &View,
        window: &Window,
        order: &[usize],
    ) -> Result<(View, View)> {
        let mut dims = x.dims.clone();
        for (axis, dim) in dims[2..].iter_mut().enumerate() {
            *dim += window.pre_padding[axis] + window.post_padding[axis];
        }
        let padded = self.temporary(DataType::F32, &dims, order)?;
        let narrow = |view: View, (&before, axis)| view.narrowed(axis, before, x.dims[axis]);
        Ok((padded.clone(), window.pre_padding.iter().zip(2..).fold(padded, narrow)))
    }

    /// A row-major tensor of values known when planning.
    pub(super) fn table(
        &mut self,
        dims: &[usize],
        values: impl Iterator<Item = f32>,
    ) -> Result<View> {
        let table = self.temporary(DataType::F32, dims, &row_major(dims.len()))?;
        let (place, values) = (table.place, Vec::from_iter(values.take(table.elements())));
        self.step(0, move |run| {
            let (to, stream) = (run.address(place)? as u64, run.execution.stream().cast());
            // SAFETY: the temporary holds this many values (see `Run`), and they live as long as the plan.
            let status = unsafe {
                api::cuMemcpyHtoDAsync_v2(
                    to,
                    values.as_ptr().cast(),
                    size_of_val(&values[..]),
                    stream,
                )
            };
            status.result().map_err(driver_error)
        });
        Ok(table)
    }

    /// Sets every element of a dense f32 temporary.
    fn fill(&mut self, view: &View, number: Number) {
        let (place, elements) = (view.place, view.elements());
        self.step(0, move |run| {
            let (to, stream) = (run.address(place)? as u64, run.execution.stream().cast());
            // SAFETY: the temporary holds this many words (see `Run`).
            let status = unsafe {
                api::cuMemsetD32Async(to, run.value(number)?.to_bits(), elements, stream)
            };
            status.result().map_err(driver_error)
        });
    }

    /// Runs a call that was made for these views.
    pub(super) fn classic(&mut self, call: Classic, from: &View, to: &View) {
        let (from, to) = (from.place, to.place);
        self.step(call.workspace, move |run| {
            let (x, y) = (run.address(from)?, run.address(to)?);
            // SAFETY: these are the views that the call was made for (see `Run`).
            unsafe { call.launch(&run.device.cudnn, x, y, run.scratch) }
        });
    }
}
