//! Builds a graph one operation at a time.

use super::validate::{Tensors, complete_output};
use super::{
    Attention, ConvolutionMode, DataType, Graph, GraphError, Header, Node, Op, Padding, Pointwise,
    PoolingMode, ReductionMode, Storage, Tensor, Uid, Window,
};

type Result<T> = std::result::Result<T, GraphError>;

/// Builds a [`Graph`]. Each operation is checked as it is added, and returns a virtual tensor whose
/// dims are inferred and whose layout follows its input's.
#[derive(Clone, Debug)]
pub struct GraphBuilder {
    header: Header,
    data_type: DataType,
    tensors: Tensors,
    nodes: Vec<Node>,
    next_name: Option<String>,
    /// Kept for [`Self::build`] by the methods that return no `Result`.
    mistake: Option<String>,
}

impl GraphBuilder {
    /// An empty graph, whose tensors are of `data_type` unless set otherwise. Nodes compute in f32.
    pub fn new(name: &str, data_type: DataType) -> Self {
        let header = Header { name: name.into(), ..Header::default() };
        let (tensors, nodes) = Default::default();
        Self { header, data_type, tensors, nodes, next_name: None, mistake: None }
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

    /// Makes a result an output buffer.
    pub fn output(&mut self, name: &str, uid: Uid) {
        self.edit(uid, |tensor| (tensor.name, tensor.storage) = (name.into(), Storage::Buffer));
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

    /// Adds any operation but a reduction, which needs the axes that [`Self::reduce`] takes.
    pub fn push(&mut self, op: Op) -> Result<Uid> {
        self.node(op, Vec::new())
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
        self.node(Op::Reduction { x, mode }, dims)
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

    fn node(&mut self, op: Op, dims: Vec<usize>) -> Result<Uid> {
        let name = self.next_name.take().unwrap_or_else(|| format!("#{}", self.nodes.len()));
        let blank = Tensor::new(self.free_uid(), "", self.data_type, &[]);
        let output = self.declare(Tensor { dims, storage: Storage::Virtual, ..blank });
        let node = Node { name, compute_type: DataType::F32, op, output };
        complete_output(&node, &mut self.tensors).inspect_err(|_| {
            self.tensors.remove(&output);
        })?;
        self.nodes.push(node);
        Ok(output)
    }
}
