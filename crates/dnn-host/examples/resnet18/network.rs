//! ResNet-18's layers as a graph, with the values of its inputs.

use anyhow::{Context, Result, ensure};
use dnn_host::{
    DataType, Graph, GraphBuilder, Op, PointwiseMode, PoolingMode, Uid, Window, strides_in_order,
};
use safetensors::{Dtype, SafeTensors};

use crate::Options;

pub(crate) const SIDE: usize = 224;
pub(crate) const CLASSES: usize = 1000;
const EPSILON: f32 = 1e-5;

type Inputs = Vec<(Uid, Vec<f32>)>;

pub(crate) struct Network<'a> {
    builder: GraphBuilder,
    weights: SafeTensors<'a>,
    options: &'a Options,
    inputs: Inputs,
}

impl<'a> Network<'a> {
    pub(crate) fn new(weights: SafeTensors<'a>, data_type: DataType, options: &'a Options) -> Self {
        Self {
            builder: GraphBuilder::new("resnet18", data_type),
            weights,
            options,
            inputs: Vec::new(),
        }
    }

    /// The graph, its inputs, and its output.
    pub(crate) fn build(mut self, images: Vec<f32>) -> Result<(Graph, Inputs, Uid)> {
        let mut x = self.input("images", [self.options.batch, 3, SIDE, SIDE], images);
        x = self.layer(x, "conv1", "bn1", 2)?;
        x = self.relu(x)?;
        x = self.builder.pool(x, PoolingMode::Max, &[3, 3], Window::new(&[2, 2], &[1, 1]))?;
        for stage in 1..=4 {
            x = self.block(x, &format!("layer{stage}.0"), if stage == 1 { 1 } else { 2 })?;
            x = self.block(x, &format!("layer{stage}.1"), 1)?;
        }
        let unpadded = || Window::new(&[1, 1], &[0, 0]);
        x = self.builder.pool(x, PoolingMode::Mean, &[SIDE / 32; 2], unpadded())?;

        // The classifier is a 1×1 convolution, so the features need no reshaping.
        let weight =
            self.input("fc.weight", [CLASSES, 512, 1, 1], self.read("fc.weight", CLASSES * 512)?);
        let bias = self.per_channel("fc.bias", self.read("fc.bias", CLASSES)?);
        x = self.builder.named("fc").convolution(x, weight, unpadded())?;
        x = self.builder.pointwise(PointwiseMode::Add, &[x, bias])?;
        self.builder.output("logits", x);
        Ok((self.builder.build()?, self.inputs, x))
    }

    fn block(&mut self, x: Uid, name: &str, stride: usize) -> Result<Uid> {
        let part = |part| format!("{name}.{part}");
        let shortcut = if stride == 1 {
            x
        } else {
            self.layer(x, &part("downsample.0"), &part("downsample.1"), stride)?
        };
        let mut y = self.layer(x, &part("conv1"), &part("bn1"), stride)?;
        y = self.relu(y)?;
        y = self.layer(y, &part("conv2"), &part("bn2"), 1)?;
        y = self.builder.pointwise(PointwiseMode::Add, &[y, shortcut])?;
        self.relu(y)
    }

    /// A convolution and its batchnorm.
    fn layer(&mut self, x: Uid, convolution: &str, norm: &str, stride: usize) -> Result<Uid> {
        let name = format!("{convolution}.weight");
        let dims: [usize; 4] =
            self.weights.tensor(&name)?.shape().try_into().with_context(|| name.clone())?;
        let mut filters = self.read(&name, dims.iter().product())?;
        let names = ["running_mean", "running_var", "weight", "bias"]
            .map(|field| format!("{norm}.{field}"));
        let [mean, variance, scale, bias] = names.each_ref().map(|name| self.read(name, dims[0]));
        let (mean, variance, scale, mut bias) = (mean?, variance?, scale?, bias?);
        if !self.options.keep_batchnorm {
            for (channel, filter) in filters.chunks_mut(dims[1..].iter().product()).enumerate() {
                let gain = scale[channel] / (variance[channel] + EPSILON).sqrt();
                filter.iter_mut().for_each(|weight| *weight *= gain);
                bias[channel] -= mean[channel] * gain;
            }
        }

        let (filters, bias) = (self.input(&name, dims, filters), self.per_channel(&names[3], bias));
        let x = self.builder.named(convolution).convolution(
            x,
            filters,
            Window::new(&[stride; 2], &[dims[2] / 2; 2]),
        )?;
        if !self.options.keep_batchnorm {
            return Ok(self.builder.named(norm).pointwise(PointwiseMode::Add, &[x, bias])?);
        }
        let [mean, variance, scale] = [(0, mean), (1, variance), (2, scale)]
            .map(|(field, values)| self.per_channel(&names[field], values));
        let epsilon = self.builder.constant(EPSILON);
        Ok(self.builder.named(norm).push(Op::BatchnormVariance {
            x,
            mean,
            variance,
            scale,
            bias,
            epsilon,
        })?)
    }

    fn relu(&mut self, x: Uid) -> Result<Uid> {
        Ok(self.builder.pointwise(PointwiseMode::Relu, &[x])?)
    }

    fn read(&self, name: &str, len: usize) -> Result<Vec<f32>> {
        let tensor = self.weights.tensor(name)?;
        let fits = tensor.dtype() == Dtype::F32 && tensor.shape().iter().product::<usize>() == len;
        ensure!(fits, "{name} is {} {:?}, not {len} values of F32", tensor.dtype(), tensor.shape());
        Ok(bytemuck::pod_collect_to_vec(tensor.data()))
    }

    fn per_channel(&mut self, name: &str, values: Vec<f32>) -> Uid {
        self.input(name, [1, values.len(), 1, 1], values)
    }

    fn input(&mut self, name: &str, dims: [usize; 4], values: Vec<f32>) -> Uid {
        let uid = self.builder.input(name, &dims);
        if self.options.channels_last {
            self.builder.set_strides(uid, &strides_in_order(&dims, &[0, 2, 3, 1]));
        }
        self.inputs.push((uid, values));
        uid
    }
}
