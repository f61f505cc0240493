//! A BERT encoder, mean pooling and normalisation, from token ids to embeddings.

use anyhow::{Context, Result, ensure};
use dnn_host::{
    Attention, DataType, Graph, GraphBuilder, Op, Pointwise, PointwiseMode, ReductionMode, Uid,
};
use safetensors::{Dtype, SafeTensors};

const HEADS: i64 = 12;
const EPSILON: f32 = 1e-12;

/// The graph, and what an execution gives it.
pub(crate) struct Model<'a> {
    pub(crate) graph: Graph,
    /// `[sentences, tokens]`, of int32.
    pub(crate) ids: Uid,
    /// `[sentences, tokens]`: true at a token, and false at padding.
    pub(crate) mask: Uid,
    /// `[sentences, 1, features]`, of f32, each of length 1.
    pub(crate) embeddings: Uid,
    /// Each weight's f32 elements, as the file has them.
    pub(crate) weights: Vec<(Uid, &'a [u8])>,
}

struct Network<'a> {
    builder: GraphBuilder,
    file: SafeTensors<'a>,
    weights: Vec<(Uid, &'a [u8])>,
}

impl<'a> Model<'a> {
    /// A model for up to `most` sentences and tokens, which overrides make fewer.
    pub(crate) fn new(
        file: SafeTensors<'a>,
        data_type: DataType,
        most: [usize; 2],
    ) -> Result<Self> {
        let mut builder = GraphBuilder::new("MiniLM", data_type);
        builder.enable_overrides();
        let (ids, mask) =
            (builder.input("input_ids", &most), builder.input("attention_mask", &most));
        builder.set_data_type(ids, DataType::I32);
        builder.set_data_type(mask, DataType::Bool);

        let mut network = Network { builder, file, weights: Vec::new() };
        let mut x = network.embed(ids)?;
        let keys = network.builder.reshape(mask, &[0, 1, 1, -1])?;
        for layer in (0..).map(|index| format!("encoder.layer.{index}")) {
            if network.file.tensor(&format!("{layer}.output.dense.weight")).is_err() {
                break;
            }
            x = network.layer(&layer, x, keys)?;
        }
        let embeddings = network.pool(x, mask)?;
        let Network { builder, weights, .. } = network;
        Ok(Self { graph: builder.build()?, ids, mask, embeddings, weights })
    }
}

impl Network<'_> {
    fn weight(&mut self, name: &str) -> Result<Uid> {
        let entry = self.file.tensor(name).with_context(|| format!("it has no `{name}`"))?;
        ensure!(entry.dtype() == Dtype::F32, "`{name}` is {}, not F32", entry.dtype());
        let uid = self.builder.input(name, entry.shape());
        self.weights.push((uid, entry.data()));
        Ok(uid)
    }

    fn add(&mut self, a: Uid, b: Uid) -> Result<Uid> {
        Ok(self.builder.pointwise(PointwiseMode::Add, &[a, b])?)
    }

    fn linear(&mut self, name: &str, x: Uid) -> Result<Uid> {
        let (weight, bias) =
            (self.weight(&format!("{name}.weight"))?, self.weight(&format!("{name}.bias"))?);
        let product = self.builder.named(name).linear(x, weight)?;
        self.add(product, bias)
    }

    fn normalize(&mut self, name: &str, x: Uid) -> Result<Uid> {
        let [scale, bias] =
            ["weight", "bias"].map(|part| self.weight(&format!("{name}.LayerNorm.{part}")));
        Ok(self.builder.layernorm(x, scale?, bias?, EPSILON)?)
    }

    fn embed(&mut self, ids: Uid) -> Result<Uid> {
        let [words, places, kinds] = ["word", "position", "token_type"]
            .map(|table| self.weight(&format!("embeddings.{table}_embeddings.weight")));
        let first_kind = self.builder.slice(kinds?, 0, ..1)?;
        let mut index = Pointwise::from(PointwiseMode::Index);
        index.axis = Some(1);
        let positions = self.builder.pointwise(index, &[ids])?;
        self.builder.set_data_type(positions, DataType::I32);
        let (places, words) =
            (self.builder.gather(places?, positions, 0)?, self.builder.gather(words?, ids, 0)?);
        let sum = self.add(words, first_kind)?;
        let sum = self.add(sum, places)?;
        self.normalize("embeddings", sum)
    }

    fn layer(&mut self, name: &str, x: Uid, keys: Uid) -> Result<Uid> {
        let [q, k, v] = ["query", "key", "value"].map(|role| {
            let projected = self.linear(&format!("{name}.attention.self.{role}"), x)?;
            let heads = self.builder.reshape(projected, &[0, 0, HEADS, -1])?;
            anyhow::Ok(self.builder.transpose(heads, &[0, 2, 1, 3])?)
        });
        let (mask, options) = (Some(keys), Attention::default());
        let heads =
            self.builder.push(Op::Attention { q: q?, k: k?, v: v?, mask, scale: None, options })?;
        let tokens = self.builder.transpose(heads, &[0, 2, 1, 3])?;
        let attended = self.builder.reshape(tokens, &[0, 0, -1])?;
        let x = self.project_onto(&format!("{name}.attention.output"), attended, x)?;

        let wide = self.linear(&format!("{name}.intermediate.dense"), x)?;
        let wide = self.builder.pointwise(PointwiseMode::Gelu, &[wide])?;
        self.project_onto(&format!("{name}.output"), wide, x)
    }

    /// A linear layer, added to `residual` and normalised.
    fn project_onto(&mut self, name: &str, x: Uid, residual: Uid) -> Result<Uid> {
        let projected = self.linear(&format!("{name}.dense"), x)?;
        let sum = self.add(projected, residual)?;
        self.normalize(name, sum)
    }

    /// The mean of each sentence's tokens at length 1, which is also their sum at length 1.
    fn pool(&mut self, x: Uid, mask: Uid) -> Result<Uid> {
        let builder = &mut self.builder;
        let is_token = builder.reshape(mask, &[0, 0, 1])?;
        let tokens = builder.pointwise(PointwiseMode::Mul, &[x, is_token])?;
        let sum = builder.reduce(tokens, ReductionMode::Sum, &[1])?;
        let length = builder.reduce(sum, ReductionMode::Norm2, &[2])?;
        let embeddings = builder.pointwise(PointwiseMode::Div, &[sum, length])?;
        [sum, length, embeddings]
            .into_iter()
            .for_each(|uid| builder.set_data_type(uid, DataType::F32));
        builder.output("embeddings", embeddings);
        Ok(embeddings)
    }
}
