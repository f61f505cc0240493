//! Layernorm, RMSNorm, and batchnorm in training.
//!
//! cuDNN's kernels round the mean to f32 before they subtract it, and square in f32. So each row is
//! first moved by its own first element, which is exact for the elements close to it, and is then
//! scaled to where its squares fit.

use dnn_plugin::PointwiseMode::*;
use dnn_plugin::schema::BatchnormTraining;
use dnn_plugin::{DataType, ReductionMode, Storage, Uid};

use super::Lowering;
use super::program::{Program, Term, power_of_two};
use crate::Result;
use crate::view::{View, row_major};

/// Rows are multiplied by this, so that differences and divisors stay below 2^126.
const HEADROOM: f32 = 1.0 / 16.0;

/// An epsilon within these bounds hides squares that underflow, and is lost beside a row that must
/// be scaled down.
const ORDINARY_EPSILON: std::ops::RangeInclusive<f64> = 1e-24..=1e-2;

/// A tensor's groups, each moved and measured in a unit of its own so that all is in range.
pub(super) struct Standardized {
    deviations: View,
    /// For each group, what its deviations are multiplied by.
    gains: View,
    units: View,
    /// Each group's origin, and its mean in units from there.
    centres: Option<(View, View)>,
    /// The root of each group's sum of squared deviations.
    lengths: View,
}

impl Standardized {
    /// `(x − mean) / √(variance + epsilon)`.
    pub(super) fn term(&self, program: &mut Program) -> Term {
        program.push(Mul, [(&self.deviations).into(), (&self.gains).into()])
    }

    /// `1 / √(variance + epsilon)`.
    pub(super) fn inv_deviation(&self, program: &mut Program) -> Term {
        let gain = program.push(Mul, [(&self.gains).into(), HEADROOM.into()]);
        program.push(Div, [gain, (&self.units).into()])
    }

    fn mean(&self, program: &mut Program) -> Term {
        let (origins, means) = self.centres.as_ref().expect("only a centred norm has a mean");
        let offset = program.push(Mul, [means.into(), (&self.units).into()]);
        let sum = program.push(Add, [offset, origins.into()]);
        program.push(Mul, [sum, HEADROOM.recip().into()])
    }

    /// The sum of squared deviations, over `count`.
    fn variance(&self, program: &mut Program, count: f32) -> Term {
        let length =
            program.push(Mul, [(&self.lengths).into(), (count.sqrt() * HEADROOM).recip().into()]);
        let root = program.push(Mul, [length, (&self.units).into()]);
        program.push(Mul, [root.clone(), root])
    }
}

/// The dims of statistics over the last `axes` dimensions.
pub(super) fn rows(dims: &[usize], axes: usize) -> Vec<usize> {
    [&dims[..dims.len() - axes], &vec![1; axes]].concat()
}

impl Lowering<'_> {
    /// Layernorm if `centred`, else RMSNorm, over the last `axes` dimensions. `saved` are the
    /// tensors for the mean and the inverse deviation.
    pub(super) fn norm(
        &mut self,
        centred: bool,
        [x, scale, epsilon]: [Uid; 3],
        bias: Option<Uid>,
        axes: usize,
        saved: [Option<Uid>; 2],
        out: &View,
    ) -> Result<()> {
        let (x, groups) = (self.view(x), rows(&out.dims, axes));
        let parameters = Vec::from_iter([scale].into_iter().chain(bias).map(|uid| self.view(uid)));
        match self.graph[epsilon].storage {
            Storage::Constant(epsilon)
                if ORDINARY_EPSILON.contains(&epsilon) && saved == [None; 2] =>
            {
                self.fused_norm(centred, &x, &groups, epsilon as f32, &parameters, out)
            }
            _ => {
                let standardized = self.standardize(centred, &x, &groups, &self.view(epsilon))?;
                self.finish_norm(&standardized, &parameters, saved, out)
            }
        }
    }

    pub(super) fn batchnorm_training(&mut self, op: &BatchnormTraining, out: &View) -> Result<()> {
        let [x, epsilon] = [op.x, op.epsilon].map(|uid| self.view(uid));
        let rank = x.dims.len();
        let [scale, bias] = [op.scale, op.bias].map(|uid| self.view(uid).along_channels(rank));
        let (groups, count) = (scale.dims.clone(), x.elements() / scale.elements());
        let standardized = self.standardize(true, &x, &groups, &epsilon)?;
        self.finish_norm(&standardized, &[scale, bias], [op.mean, op.inv_variance], out)?;
        for (is_mean, next, previous) in [
            (true, op.next_running_mean, op.prev_running_mean),
            (false, op.next_running_variance, op.prev_running_variance),
        ] {
            let Some((previous, momentum)) = previous.zip(op.momentum) else { continue };
            let previous = self.view(previous).along_channels(rank);
            let momentum = self.view(momentum).trimmed();
            self.save(next, &groups, |program| {
                let own = match is_mean {
                    true => standardized.mean(program),
                    false => standardized.variance(program, (count - 1).max(1) as f32),
                };
                let change = program.push(Sub, [own, (&previous).into()]);
                let step = program.push(Mul, [change, momentum.into()]);
                program.push(Add, [step, previous.into()])
            })?;
        }
        Ok(())
    }

    /// Applies `parameters`, a scale and perhaps a bias, and saves the statistics that are wanted.
    fn finish_norm(
        &mut self,
        standardized: &Standardized,
        parameters: &[View],
        [mean, inv_deviation]: [Option<Uid>; 2],
        out: &View,
    ) -> Result<()> {
        let groups = &standardized.gains.dims;
        self.save(mean, groups, |program| standardized.mean(program))?;
        self.save(inv_deviation, groups, |program| standardized.inv_deviation(program))?;
        self.compute_into(out, |program| {
            let y = standardized.term(program);
            let stages = [Mul, Add].into_iter().zip(parameters);
            stages.fold(y, |y, (mode, each)| program.push(mode, [y, each.trimmed().into()]))
        })
    }

    fn fused_norm(
        &mut self,
        centred: bool,
        x: &View,
        groups: &[usize],
        mut epsilon: f32,
        parameters: &[View],
        out: &View,
    ) -> Result<()> {
        let mut x = x.clone();
        if centred || !x.is_narrow() {
            let origins = centred.then(|| self.origins(&x, groups)).transpose()?;
            let factors = (!x.is_narrow()).then(|| self.ceilings(&x, groups)).transpose()?;
            x = self.compute(&x.dims, |program| {
                let moved = moved(program, &x, origins.as_ref());
                factors.map(|factors| program.push(Mul, [moved, (&factors).into()]))
            })?;
            epsilon *= HEADROOM * HEADROOM;
        }

        let is_uniform = parameters.iter().chain([out]).all(|view| view.data_type == x.data_type);
        let data_type = if is_uniform { x.float_type() } else { DataType::F32 };
        let (order, len) =
            (row_major(x.dims.len()), x.elements() / groups.iter().product::<usize>());
        let as_rows = |view: &View| view.reshaped(&[view.elements() / len, len, 1, 1]);
        let (x, result) =
            (self.dense(&x, data_type, &order)?, self.staging(out, data_type, &order)?);
        let mut arguments =
            vec![as_rows(&x), as_rows(&result), View::literal(epsilon).reshaped(&[1; 4])];
        for each in parameters {
            arguments.push(as_rows(&self.dense(each, data_type, &row_major(each.dims.len()))?));
        }
        self.kernel(("norm", centred), &arguments, |graph, tensors| graph.norm(centred, tensors))?;
        self.deliver(&result, out)
    }

    /// Each group's first element, times the headroom.
    fn origins(&mut self, x: &View, groups: &[usize]) -> Result<View> {
        let first = View { dims: groups.into(), ..x.clone() };
        self.compute(groups, |program| program.push(Mul, [(&first).into(), HEADROOM.into()]))
    }

    /// For each group 1, or what brings its largest element down to 2^48.
    fn ceilings(&mut self, x: &View, groups: &[usize]) -> Result<View> {
        let sizes = self.reduced(ReductionMode::AbsMax, x, groups)?;
        self.compute(groups, |program| {
            let excess = program.push(Mul, [(&sizes).into(), power_of_two(-48).into()]);
            let factor = program.push(Reciprocal, [excess]);
            program.push(Min, [factor, 1.0.into()])
        })
    }

    /// Standardises `x` within `groups`, which has size 1 along the axes that a group spans.
    pub(super) fn standardize(
        &mut self,
        centred: bool,
        x: &View,
        groups: &[usize],
        epsilon: &View,
    ) -> Result<Standardized> {
        let origins = centred.then(|| self.origins(x, groups)).transpose()?;
        let moved = self.compute(&x.dims, |program| moved(program, x, origins.as_ref()))?;
        let sizes = self.reduced(ReductionMode::AbsMax, &moved, groups)?;
        let floor = |program: &mut Program| {
            let zero = program.constant_like((&sizes).into(), 0.0);
            let epsilon = program.push(Add, [zero, epsilon.trimmed().into()]);
            let root = program.push(Sqrt, [epsilon]);
            program.push(Mul, [root, HEADROOM.into()])
        };
        let units = self.compute(groups, |program| {
            let floor = floor(program);
            let unit = program.push(Max, [floor, (&sizes).into()]);
            program.push(Max, [unit, f32::MIN_POSITIVE.into()])
        })?;

        let mut deviations =
            self.compute(&x.dims, |program| program.push(Div, [(&moved).into(), (&units).into()]))?;
        let mut centres = None;
        if let Some(origins) = origins {
            let means = self.reduced(ReductionMode::Mean, &deviations, groups)?;
            self.compute_into(&moved, |program| {
                program.push(Sub, [(&deviations).into(), (&means).into()])
            })?;
            (deviations, centres) = (moved, Some((origins, means)));
        }
        let lengths = self.reduced(ReductionMode::Norm2, &deviations, groups)?;
        let share = groups.iter().product::<usize>() as f32 / x.elements() as f32;
        let gains = self.compute(groups, |program| {
            let squares = program.push(Mul, [(&lengths).into(), (&lengths).into()]);
            let variance = program.push(Mul, [squares, share.into()]);
            let floor = floor(program);
            let floor = program.push(Div, [floor, (&units).into()]);
            let sum = program.push(AddSquare, [variance, floor]);
            program.push(Rsqrt, [sum])
        })?;
        Ok(Standardized { deviations, gains, units, centres, lengths })
    }
}

/// `x` times the headroom, less its group's origin.
fn moved(program: &mut Program, x: &View, origins: Option<&View>) -> Term {
    let scaled = program.push(Mul, [x.into(), HEADROOM.into()]);
    origins.map_or(scaled.clone(), |origins| program.push(Sub, [scaled, origins.into()]))
}
