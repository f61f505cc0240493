//! Operations that combine many elements: reductions, pooling and normalisation.

use dnn_plugin::{DataType, Padding, PointwiseMode, PoolingMode, ReductionMode, Uid, Window};

use super::Lowering;
use super::convolution::{layout_of, planar};
use super::program::Program;
use crate::Result;
use crate::cudnn::Classic;
use crate::view::{View, merged, row_major};

impl Lowering<'_> {
    pub(super) fn reduce(&mut self, mode: ReductionMode, x: &View, out: &View) -> Result<()> {
        if x.dims == out.dims {
            return self.reduce_nothing(mode, x, out);
        }
        let order = x.order();
        let (x, result) =
            (self.dense(x, DataType::F32, &order)?, self.staging(out, DataType::F32, &order)?);
        let axes = merged(&x.dims, &order, &[result.steps()]);
        let from = Vec::from_iter(axes.iter().map(|axis| axis.len));
        let to =
            Vec::from_iter(axes.iter().map(|axis| if axis.steps[0] == 0 { 1 } else { axis.len }));
        let call =
            Classic::reduce(&self.device.cudnn, mode, &x.reshaped(&from), &result.reshaped(&to))?;
        self.classic(call, &x, &result, 0);
        self.deliver(&result, out)
    }

    /// Each output stands for one input, which cuDNN would merely copy.
    fn reduce_nothing(&mut self, mode: ReductionMode, x: &View, out: &View) -> Result<()> {
        let mut program = Program::default();
        match mode {
            ReductionMode::AbsMax | ReductionMode::Norm1 | ReductionMode::Norm2 => {
                program.push(PointwiseMode::Abs, [x.into()])
            }
            ReductionMode::NonzeroProduct => {
                let is_zero = program.push(PointwiseMode::Equal, [x.into(), 0.0.into()]);
                program.push(PointwiseMode::Add, [is_zero, x.into()])
            }
            _ => return self.deliver(x, out),
        };
        self.elementwise(program, out)
    }

    pub(super) fn pool(
        &mut self,
        x: &View,
        size: &[usize],
        window: &Window,
        (mode, padding): (PoolingMode, Padding),
        out: &View,
    ) -> Result<()> {
        let (x, out, window) = (x.raised(2, 4), out.raised(2, 4), planar(window));
        let size = [vec![1; window.stride.len() - size.len()], size.into()].concat();
        let (order, Window { pre_padding: before, stride, .. }) = (layout_of(&x), &window);
        let ignores_padding = mode != PoolingMode::Max || padding == Padding::NegativeInfinity;
        let is_native = |axis: usize| {
            before[axis] == window.post_padding[axis]
                && (before[axis] == 0 || ignores_padding && before[axis] < size[axis])
        };
        if (0..size.len()).all(is_native) {
            let data_type =
                if x.data_type == out.data_type { x.float_type() } else { DataType::F32 };
            let (x, result) =
                (self.dense(&x, data_type, &order)?, self.staging(&out, data_type, &order)?);
            self.classic(Classic::pool(mode, &size, &window, &x, &result)?, &x, &result, 0);
            return self.deliver(&result, &out);
        }

        let fill =
            if mode == PoolingMode::Max && ignores_padding { f32::NEG_INFINITY } else { 0.0 };
        let padded = self.padded(&x, &window, fill, &order)?;
        let result = self.temporary(DataType::F32, &out.dims, &order)?;
        let unpadded = Window::new(stride, &vec![0; size.len()]);
        self.classic(Classic::pool(mode, &size, &unpadded, &padded, &result)?, &padded, &result, 0);
        if mode != PoolingMode::Mean {
            return self.deliver(&result, &out);
        }
        // The padding was counted, so each mean is scaled up to the share of its window inside `x`.
        let space = &out.dims[2..];
        let gain = |mut index: usize| {
            (0..size.len()).rev().fold(1.0, |gain, axis| {
                let start = index % space[axis] * stride[axis];
                let clip =
                    |padded: usize| padded.saturating_sub(before[axis]).min(x.dims[axis + 2]);
                index /= space[axis];
                gain * size[axis] as f32 / (clip(start + size[axis]) - clip(start)).max(1) as f32
            })
        };
        let (gains, mut program) = (self.table(space, (0..).map(gain))?, Program::default());
        program.push(PointwiseMode::Mul, [(&result).into(), (&gains).into()]);
        self.elementwise(program, &out)
    }

    /// Layernorm if `centred`, else RMSNorm, over the last `axes` dimensions.
    pub(super) fn norm(
        &mut self,
        centred: bool,
        [x, scale, epsilon]: [Uid; 3],
        bias: Option<Uid>,
        axes: usize,
        out: &View,
    ) -> Result<()> {
        let (x, parameters) = (
            self.view(x),
            Vec::from_iter([scale].into_iter().chain(bias).map(|uid| self.view(uid))),
        );
        let is_uniform = parameters.iter().chain([out]).all(|view| view.data_type == x.data_type);
        let data_type = if is_uniform { x.float_type() } else { DataType::F32 };
        let (order, len) =
            (row_major(x.dims.len()), x.dims[x.dims.len() - axes..].iter().product::<usize>());
        let rows = |view: &View| view.reshaped(&[view.elements() / len, len, 1, 1]);

        let (x, result) =
            (self.dense(&x, data_type, &order)?, self.staging(out, data_type, &order)?);
        let mut arguments = vec![rows(&x), rows(&result), self.view(epsilon).reshaped(&[1; 4])];
        for parameter in &parameters {
            arguments.push(rows(&self.dense(
                parameter,
                data_type,
                &row_major(parameter.dims.len()),
            )?));
        }
        self.kernel(("norm", centred), &arguments, |graph, tensors| graph.norm(centred, tensors))?;
        self.deliver(&result, out)
    }
}
