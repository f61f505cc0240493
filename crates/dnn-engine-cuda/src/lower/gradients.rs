//! The gradients of the norms, of convolution and of mean pooling.

use std::sync::Arc;

use dnn_plugin::PointwiseMode::*;
use dnn_plugin::schema::{
    Attributes, ConvolutionDataGradient, ConvolutionFilterGradient, PoolingBackward,
};
use dnn_plugin::{
    ConvolutionMode, DataType, EngineError, Graph, PoolingMode, ReductionMode, Uid, Window,
    normalized_axes,
};

use super::convolution::{layout_of, planar};
use super::norm::rows;
use super::pooling::shares_inside;
use super::{Lowering, operation_graph};
use crate::Result;
use crate::cudnn::Direction;
use crate::view::{View, row_major};

/// For statistics that a backward pass must compute again, as in hipDNN.
const DEFAULT_EPSILON: f32 = 1e-5;

/// The tensors of any norm's backward pass.
pub(super) struct NormGradient {
    dy: Uid,
    x: Uid,
    scale: Uid,
    /// The dims of the statistics.
    groups: Vec<usize>,
    centred: bool,
    is_per_channel: bool,
    mean: Option<Uid>,
    inv_deviation: Option<Uid>,
    epsilon: Option<Uid>,
    dscale: Uid,
    dbias: Option<Uid>,
}

impl NormGradient {
    pub(super) fn of(attributes: &Attributes, graph: &Graph) -> Option<Self> {
        let (dy, x, scale, dscale, groups, mean, inv_deviation, epsilon, dbias);
        match attributes {
            Attributes::LayernormBackward(op) => {
                (dy, x, scale, dscale, dbias) = (op.dy, op.x, op.scale, op.dscale, Some(op.dbias));
                (mean, inv_deviation, epsilon) = (op.mean, op.inv_variance, op.epsilon);
                groups = rows(&graph[x].dims, op.axes);
            }
            Attributes::RmsNormBackward(op) => {
                (dy, x, scale, dscale, dbias) = (op.dy, op.x, op.scale, op.dscale, op.dbias);
                (mean, inv_deviation, epsilon) = (None, Some(op.inv_rms), None);
                groups = rows(&graph[x].dims, normalized_axes(&graph[x], &graph[scale]));
            }
            Attributes::BatchnormBackward(op) => {
                (dy, x, scale, dscale, dbias) = (op.dy, op.x, op.scale, op.dscale, Some(op.dbias));
                (mean, inv_deviation, epsilon) = (op.mean, op.inv_variance, None);
                let channels = graph[x].dims.iter().enumerate();
                groups = channels.map(|(axis, &dim)| if axis == 1 { dim } else { 1 }).collect();
            }
            _ => return None,
        }
        let centred = !matches!(attributes, Attributes::RmsNormBackward(_));
        let is_per_channel = matches!(attributes, Attributes::BatchnormBackward(_));
        Some(Self {
            dy,
            x,
            scale,
            groups,
            centred,
            is_per_channel,
            mean,
            inv_deviation,
            epsilon,
            dscale,
            dbias,
        })
    }
}

impl Lowering<'_> {
    pub(super) fn norm_backward(&mut self, op: &NormGradient, dx: &View) -> Result<()> {
        let (dy, x, groups) = (self.view(op.dy), self.view(op.x), &op.groups[..]);
        let mut scale = self.view(op.scale);
        if op.is_per_channel {
            scale = scale.along_channels(x.dims.len());
        }
        let scale = scale.trimmed().raised(0, x.dims.len());
        let (standard, inv_deviation) = match op.inv_deviation {
            Some(saved) => {
                let saved = self.view(saved).with_ones(groups);
                let mean = op.mean.map(|mean| self.view(mean).with_ones(groups));
                let standard = self.compute(&x.dims, |program| {
                    let centre = |mean: View| program.push(Sub, [(&x).into(), mean.into()]);
                    let deviation = mean.map_or((&x).into(), centre);
                    program.push(Mul, [deviation, (&saved).into()])
                })?;
                (standard, saved)
            }
            None => {
                let epsilon =
                    op.epsilon.map_or(View::literal(DEFAULT_EPSILON), |uid| self.view(uid));
                let own = self.standardize(op.centred, &x, groups, &epsilon)?;
                let standard = self.compute(&x.dims, |program| own.term(program))?;
                (standard, self.compute(groups, |program| own.inv_deviation(program))?)
            }
        };

        let mut multiply = |a: &View, b: &View| {
            self.compute(&x.dims, |program| program.push(Mul, [a.into(), b.into()]))
        };
        let (scale_terms, gradients) = (multiply(&dy, &standard)?, multiply(&dy, &scale)?);
        let stretch_terms = multiply(&gradients, &standard)?;
        for (uid, terms) in [(Some(op.dscale), &scale_terms), (op.dbias, &dy)] {
            let Some(out) = uid.map(|uid| self.view(uid).with_ones(&scale.dims)) else { continue };
            self.reduce_plainly(ReductionMode::Sum, terms, &out)?;
        }
        let stretch = self.reduced(ReductionMode::Mean, &stretch_terms, groups)?;
        let shift = op
            .centred
            .then(|| self.reduced(ReductionMode::Mean, &gradients, groups))
            .transpose()?;
        self.compute_into(dx, |program| {
            let along = program.push(Mul, [standard.into(), stretch.into()]);
            let rest = program.push(Sub, [gradients.into(), along]);
            let rest = shift.map_or(rest.clone(), |shift| program.push(Sub, [rest, shift.into()]));
            program.push(Mul, [rest, inv_deviation.into()])
        })
    }

    pub(super) fn data_gradient(&mut self, op: &ConvolutionDataGradient, dx: &View) -> Result<()> {
        let [dx, w, dy] = [dx, &self.view(op.w), &self.view(op.dy)].map(|view| view.raised(2, 4));
        self.spread([&dx, &w, &dy], planar(&op.movement()), op.mode)
    }

    pub(super) fn filter_gradient(
        &mut self,
        op: &ConvolutionFilterGradient,
        dw: &View,
    ) -> Result<()> {
        let [mut x, dw, dy] =
            [&self.view(op.x), dw, &self.view(op.dy)].map(|view| view.raised(2, 4));
        let mut window = planar(&op.movement());
        if window.pre_padding != window.post_padding {
            x = self.padded(&x, &window, 0.0, &layout_of(&x))?;
            window.pre_padding.fill(0);
            window.post_padding.fill(0);
        }
        self.convolution_gradient(Direction::Filter, [&x, &dw, &dy], &window, op.mode)
    }

    /// A mean is a convolution of each plane by one constant filter.
    pub(super) fn mean_pooling_backward(&mut self, op: &PoolingBackward, dx: &View) -> Result<()> {
        let (dx, dy, window) =
            (dx.raised(2, 4), self.view(op.dy).raised(2, 4), planar(&op.movement()));
        let size = [vec![1; window.stride.len() - op.window.len()], op.window.clone()].concat();
        let (taps, counts_padding) =
            (size.iter().product::<usize>() as f32, op.mode != PoolingMode::Mean);
        let shares = shares_inside(&dx.dims[2..], &dy.dims[2..], &size, &window);
        let gains = shares.map(|share| if counts_padding { 1.0 } else { share.recip() });
        let gains = self.table(&dy.dims[2..], gains)?;
        let dy =
            self.compute(&dy.dims, |program| program.push(Mul, [(&dy).into(), gains.into()]))?;

        let filter = [&[1, 1], &size[..]].concat();
        let w = self.expand(&View::literal(taps.recip()), &filter, &row_major(filter.len()))?;
        let planes = |view: &View| {
            view.reshaped(&[&[view.dims[0] * view.dims[1], 1], &view.dims[2..]].concat())
        };
        let result = self.floats(&dx.dims)?;
        self.spread(
            [&planes(&result), &w, &planes(&dy)],
            window,
            ConvolutionMode::CrossCorrelation,
        )?;
        self.deliver(&result, &dx)
    }

    /// The gradient of a convolution's input, in two or three dimensions.
    fn spread(
        &mut self,
        [dx, w, dy]: [&View; 3],
        mut window: Window,
        mode: ConvolutionMode,
    ) -> Result<()> {
        if window.pre_padding == window.post_padding {
            return self.convolution_gradient(Direction::Data, [dx, w, dy], &window, mode);
        }
        // Few of cuDNN's engines take padding that differs between the two ends.
        let (padded, inside) = self.with_padding(dx, &window, &layout_of(dx))?;
        window.pre_padding.fill(0);
        window.post_padding.fill(0);
        self.convolution_gradient(Direction::Data, [&padded, w, dy], &window, mode)?;
        self.copy_scaled(&inside, dx, 1.0)
    }

    /// Takes the first algorithm that gives the same bits on every run, and fits the limits.
    fn convolution_gradient(
        &mut self,
        direction: Direction,
        views: [&View; 3],
        window: &Window,
        mode: ConvolutionMode,
    ) -> Result<()> {
        let written = usize::from(direction == Direction::Filter);
        let is_uniform = views.iter().all(|view| view.data_type == views[0].data_type);
        let data_type = if is_uniform { views[0].float_type() } else { DataType::F32 };
        let (order, mut arguments) = (layout_of(views[0]), Vec::new());
        for (position, view) in views.into_iter().enumerate() {
            arguments.push(match position == written {
                true => self.staging(view, data_type, &order)?,
                false => self.dense(view, data_type, &order)?,
            });
        }
        let graph = operation_graph(&arguments, |graph, tensors| {
            graph.convolution(direction, [&tensors[0], &tensors[1], &tensors[2]], window, mode)
        })?;
        let mut algorithms = graph.algorithms(&self.device.cudnn)?;
        let rounds = data_type == DataType::F32 && !self.choices.tf32;
        algorithms.retain(|each| each.is_deterministic && !(rounds && each.uses_tensor_cores));
        algorithms.sort_by_key(|each| each.is_compiled_at_run_time);
        let mut compiled =
            algorithms.iter().filter_map(|each| each.compile(&self.device.cudnn).ok());
        let compiled = compiled.find(|each| each.workspace <= self.scratch_allowance());
        let none =
            || EngineError::Unsupported("cuDNN offers no algorithm for this gradient".into());
        self.launch(Arc::new(compiled.ok_or_else(none)?), &arguments);
        self.deliver(&arguments[written], views[written])
    }
}
