//! Builds a graph one operation at a time.

use std::collections::BTreeMap;
use std::ops::{Bound, RangeBounds};

use super::validate::{Tensors, complete};
use super::{
    Attention, ConvolutionMode, DataType, Graph, GraphError, Header, Node, Op, Padding, Pointwise,
    PointwiseMode, PoolingMode, ReductionMode, Storage, Tensor, Uid, Window, packed_strides, view,
};
use crate::schema::{self, Attributes};

type Result<T> = std::result::Result<T, GraphError>;

/// Builds a [`Graph`]. Each operation is checked as it is added, and returns a virtual tensor whose
/// dims are inferred and whose layout follows its input's.
#[derive(Clone, Debug)]
pub struct GraphBuilder {
    header: Header,
    data_type: DataType,
    tensors: Tensors,
    nodes: Vec<Node>,
    /// The position of the node that makes each view.
    views: BTreeMap<Uid, usize>,
    next_name: Option<String>,
    /// Kept for [`Self::build`] by the methods that return no `Result`.
    mistake: Option<String>,
}

impl GraphBuilder {
    /// An empty graph, whose tensors are of `data_type` unless set otherwise. Nodes compute in f32.
    pub fn new(name: &str, data_type: DataType) -> Self {
        let header = Header { name: name.into(), ..Header::default() };
        let (tensors, nodes, views) = Default::default();
        Self { header, data_type, tensors, nodes, views, next_name: None, mistake: None }
    }

    /// Lets executions override shapes, up to those declared.
    pub fn enable_overrides(&mut self) {
        self.header.overridable = true;
    }

    /// Chooses this engine wherever it applies.
    pub fn prefer_engine(&mut self, id: i64) {
        self.header.preferred_engine = Some(id);
    }

    /// Adds a tensor that is described in full, its uid included.
    pub fn declare(&mut self, tensor: Tensor) -> Uid {
        let uid = tensor.uid;
        if self.tensors.insert(uid, tensor).is_some() {
            self.mistake = Some(format!("two tensors have uid {}", uid.0));
        }
        uid
    }

    /// Adds a row-major input buffer.
    pub fn input(&mut self, name: &str, dims: &[usize]) -> Uid {
        self.declare(Tensor::new(self.free_uid(), name, self.data_type, dims))
    }

    /// Adds an f32 constant.
    pub fn constant(&mut self, value: f32) -> Uid {
        self.value("", Storage::Constant(value.into()))
    }

    /// Adds an f32 whose value each execution supplies.
    pub fn scalar(&mut self, name: &str) -> Uid {
        self.value(name, Storage::Scalar)
    }

    /// Makes a result an output buffer. A view is copied into it, in row-major order.
    pub fn output(&mut self, name: &str, uid: Uid) {
        self.edit(uid, |tensor| (tensor.name, tensor.storage) = (name.into(), Storage::Buffer));
        let Some(position) = self.views.remove(&uid) else { return };
        let hidden = Tensor {
            uid: self.free_uid(),
            name: String::new(),
            storage: Storage::Virtual,
            ..self.tensors[&uid].clone()
        };
        let (hidden, packed) = (
            self.declare(hidden),
            Tensor::new(uid, name, self.tensors[&uid].data_type, &self.tensors[&uid].dims),
        );
        self.tensors.insert(uid, packed);
        // Nodes added since then go on reading the view.
        for node in &mut self.nodes[position..] {
            node.rename(uid, hidden);
        }
        self.views.insert(hidden, position);
        let copy = schema::Pointwise {
            mode: PointwiseMode::Identity,
            a: hidden,
            y: uid,
            ..Default::default()
        };
        if let Err(error) = self.add(copy) {
            self.mistake = Some(error.to_string());
        }
    }

    /// Adds a virtual tensor for [`Self::add`] to write. If `dims` is empty, they are inferred then.
    pub fn result(&mut self, data_type: DataType, dims: &[usize]) -> Uid {
        let blank = Tensor::new(self.free_uid(), "", data_type, &[]);
        self.declare(Tensor { dims: dims.into(), storage: Storage::Virtual, ..blank })
    }

    /// Changes a tensor's layout. Results added afterwards follow it.
    pub fn set_strides(&mut self, uid: Uid, strides: &[usize]) {
        self.edit(uid, |tensor| tensor.strides = strides.into());
    }

    /// Changes the type of a tensor's elements.
    pub fn set_data_type(&mut self, uid: Uid, data_type: DataType) {
        self.edit(uid, |tensor| tensor.data_type = data_type);
    }

    /// A tensor added so far.
    pub fn tensor(&self, uid: Uid) -> Option<&Tensor> {
        self.tensors.get(&uid)
    }

    /// Names the next node, which otherwise goes by its position.
    pub fn named(&mut self, name: &str) -> &mut Self {
        self.next_name = Some(name.into());
        self
    }

    /// Adds any operation of the [`schema`], which writes tensors from [`Self::result`].
    ///
    /// ```
    /// use dnn_plugin::{DataType, GraphBuilder, schema};
    ///
    /// let mut builder = GraphBuilder::new("softmax", DataType::F16);
    /// let x = builder.input("x", &[8, 64]);
    /// let (y, stats) = (builder.result(DataType::F16, &[]), builder.result(DataType::F32, &[]));
    /// builder.add(schema::Softmax { x, y, stats: Some(stats), ..Default::default() })?;
    /// builder.output("y", y);
    /// builder.output("stats", stats);
    /// assert_eq!(builder.build()?[stats].dims, [8, 1]);
    /// # Ok::<(), dnn_plugin::GraphError>(())
    /// ```
    pub fn add(&mut self, operation: impl Into<Attributes>) -> Result<()> {
        let name = self.next_name.take().unwrap_or_else(|| format!("#{}", self.nodes.len()));
        let place = format!("node `{name}`");
        let node = Node::new(name, DataType::F32, operation.into());
        let mut node = node.map_err(|cause| GraphError::at(place, cause))?;
        complete(&mut node, &mut self.tensors, self.header.overridable)?;
        self.views.extend(node.attributes().is_view().then_some((node.output, self.nodes.len())));
        self.nodes.push(node);
        Ok(())
    }

    /// Adds an operation in short form, but not a reduction, which needs the axes that [`Self::reduce`] takes.
    pub fn push(&mut self, op: Op) -> Result<Uid> {
        self.short(op, &[])
    }

    /// Adds [`Op::Matmul`].
    pub fn matmul(&mut self, a: Uid, b: Uid) -> Result<Uid> {
        self.push(Op::Matmul { a, b })
    }

    /// Adds [`Op::Convolution`], as a cross-correlation. The filter's depth implies the groups.
    pub fn convolution(&mut self, x: Uid, w: Uid, window: Window) -> Result<Uid> {
        self.push(Op::Convolution { x, w, window, mode: ConvolutionMode::CrossCorrelation })
    }

    /// Adds [`Op::Pointwise`].
    pub fn pointwise(&mut self, function: impl Into<Pointwise>, operands: &[Uid]) -> Result<Uid> {
        let function = function.into();
        let ([a] | [a, _] | [a, _, _]) = *operands else {
            let cause =
                format!("it takes {} operands, not {}", function.mode.arity(), operands.len());
            return Err(GraphError::at(function.mode, cause));
        };
        let [b, c] = [1, 2].map(|position| operands.get(position).copied());
        self.push(Op::Pointwise { function, a, b, c })
    }

    /// Adds [`Op::Layernorm`] over as many dimensions as `scale` has after its leading ones.
    pub fn layernorm(&mut self, x: Uid, scale: Uid, bias: Uid, epsilon: f32) -> Result<Uid> {
        let dims = self.tensor(scale).into_iter().flat_map(|scale| &scale.dims);
        let axes = dims.skip_while(|&&dim| dim == 1).count().max(1);
        let epsilon = self.constant(epsilon);
        self.push(Op::Layernorm { x, scale, bias, epsilon, axes })
    }

    /// Adds [`Op::RmsNorm`] without a bias.
    pub fn rms_norm(&mut self, x: Uid, scale: Uid, epsilon: f32) -> Result<Uid> {
        let epsilon = self.constant(epsilon);
        self.push(Op::RmsNorm { x, scale, bias: None, epsilon })
    }

    /// Adds [`Op::Reduction`] along `axes`, which stay as dimensions of size 1.
    pub fn reduce(&mut self, x: Uid, mode: ReductionMode, axes: &[usize]) -> Result<Uid> {
        let mut dims = self.tensor(x).map(|x| x.dims.clone()).unwrap_or_default();
        for &axis in axes {
            let missing = || GraphError::at("reduction", format!("its input has no axis {axis}"));
            *dims.get_mut(axis).ok_or_else(missing)? = 1;
        }
        self.short(Op::Reduction { x, mode }, &dims)
    }

    /// Adds [`Op::Pooling`], in which padding never wins a maximum.
    pub fn pool(
        &mut self,
        x: Uid,
        mode: PoolingMode,
        size: &[usize],
        window: Window,
    ) -> Result<Uid> {
        let padding =
            if mode == PoolingMode::Max { Padding::NegativeInfinity } else { Padding::Zero };
        self.push(Op::Pooling { x, size: size.into(), window, mode, padding })
    }

    /// Adds [`Op::Attention`] without a mask tensor.
    pub fn attention(&mut self, q: Uid, k: Uid, v: Uid, options: Attention) -> Result<Uid> {
        self.push(Op::Attention { q, k, v, mask: None, scale: None, options })
    }

    /// Adds `x · weightᵀ`, for a weight of `[outputs, inputs]` as PyTorch's `Linear` stores it.
    pub fn linear(&mut self, x: Uid, weight: Uid) -> Result<Uid> {
        let name = self.next_name.take();
        let transposed = self.transpose(weight, &[1, 0])?;
        self.next_name = name;
        self.matmul(x, transposed)
    }

    /// Adds [`schema::Softmax`], along the last axis.
    pub fn softmax(&mut self, x: Uid) -> Result<Uid> {
        self.single(&[], |y| schema::Softmax { x, y, ..Default::default() })
    }

    /// Adds [`schema::Rope`], which turns as many of the last features as `freqs` has angles.
    pub fn rope(&mut self, x: Uid, freqs: Uid) -> Result<Uid> {
        let len = self.tensor(freqs).and_then(|freqs| freqs.dims.last().copied()).unwrap_or(0);
        self.single(&[], |y| schema::Rope { x, freqs, y, len, ..Default::default() })
    }

    /// Adds [`schema::Gather`].
    pub fn gather(&mut self, x: Uid, indices: Uid, axis: usize) -> Result<Uid> {
        let axis = axis.try_into().unwrap_or(i64::MAX);
        self.single(&[], |y| schema::Gather { x, indices, y, axis })
    }

    /// Adds [`schema::Reshape`]: in `shape`, 0 keeps a size and −1 takes what is left. It is a view
    /// unless `x`'s strides rule that out, and `x` is then copied first.
    pub fn reshape(&mut self, mut x: Uid, shape: &[i64]) -> Result<Uid> {
        if let Some(source) = self.tensor(x).filter(|x| view::needs_copy(x, shape)).cloned() {
            let name = self.next_name.take();
            x = self.pointwise(PointwiseMode::Identity, &[x])?;
            self.set_strides(x, &packed_strides(&source.dims));
            self.set_data_type(x, source.data_type);
            self.next_name = name;
        }
        self.single(&[], |y| schema::Reshape { x, y, shape: shape.into() })
    }

    /// Adds a view whose axis `i` is `x`'s axis `order[i]`.
    pub fn transpose(&mut self, x: Uid, order: &[usize]) -> Result<Uid> {
        self.single(&[], |y| schema::Transpose { x, y, order: order.into() })
    }

    /// Adds a view of a `range` along `axis`, which is cut to fit.
    pub fn slice(&mut self, x: Uid, axis: usize, range: impl RangeBounds<usize>) -> Result<Uid> {
        let start = match range.start_bound() {
            Bound::Included(&start) => start,
            Bound::Excluded(&before) => before.saturating_add(1),
            Bound::Unbounded => 0,
        };
        let end = match range.end_bound() {
            Bound::Included(&last) => last.checked_add(1),
            Bound::Excluded(&end) => Some(end),
            Bound::Unbounded => None,
        };
        self.single(&[], |y| schema::Slice { x, y, axis, start, end, step: 1 })
    }

    /// Checks the whole graph.
    pub fn build(self) -> Result<Graph> {
        match self.mistake {
            Some(cause) => Err(GraphError::at("the graph", cause)),
            None => Graph::new(self.header, self.tensors.into_values().collect(), self.nodes),
        }
    }

    fn free_uid(&self) -> Uid {
        let first = self.tensors.len() as i64 + 1;
        (first..).map(Uid).find(|uid| !self.tensors.contains_key(uid)).unwrap_or_default()
    }

    fn value(&mut self, name: &str, storage: Storage) -> Uid {
        self.declare(Tensor { storage, ..Tensor::new(self.free_uid(), name, DataType::F32, &[1]) })
    }

    fn edit(&mut self, uid: Uid, change: impl FnOnce(&mut Tensor)) {
        match self.tensors.get_mut(&uid) {
            Some(tensor) => change(tensor),
            None => self.mistake = Some(format!("no tensor has uid {}", uid.0)),
        }
    }

    fn short(&mut self, op: Op, dims: &[usize]) -> Result<Uid> {
        if matches!(&op, Op::Pooling { window, .. } if window.dilation.iter().any(|&step| step != 1))
        {
            return Err(GraphError::at("pooling", "pooling has no dilation"));
        }
        let attributes = op.to_attributes(self.free_uid());
        let cause = "it has no short form; `add` takes it in full";
        let attributes = attributes.ok_or_else(|| GraphError::at(op.name(), cause))?;
        self.single(dims, |_| attributes)
    }

    /// Adds an operation with one result, which is dropped if the operation is refused.
    fn single<T: Into<Attributes>>(
        &mut self,
        dims: &[usize],
        operation: impl FnOnce(Uid) -> T,
    ) -> Result<Uid> {
        let output = self.result(self.data_type, dims);
        self.add(operation(output)).map(|()| output).inspect_err(|_| {
            self.tensors.remove(&output);
        })
    }
}
