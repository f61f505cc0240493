//! Attention: cuDNN's fused kernel where it applies, and otherwise products around a softmax.

use dnn_plugin::PointwiseMode::{self, *};
use dnn_plugin::{Attention, DataType, ReductionMode, Uid};

use super::Lowering;
use super::program::Program;
use crate::Result;
use crate::view::{View, row_major};

impl Lowering<'_> {
    pub(super) fn attention(
        &mut self,
        operands: [Uid; 3],
        mask: Option<Uid>,
        scale: Option<Uid>,
        options: Attention,
        out: &View,
    ) -> Result<()> {
        let [q, k, v] = operands.map(|uid| self.view(uid));
        let default = || View::literal(options.scale.unwrap_or((q.dims[3] as f32).sqrt().recip()));
        let scale = scale.map_or_else(default, |uid| self.view(uid)).reshaped(&[1; 4]);
        let is_banded = options.left_bound.or(options.right_bound).is_some();
        // cuDNN declines some sizes, and before 9.13 it declines all.
        if mask.is_none() && !is_banded && self.fused_attention([&q, &k, &v, out], &scale).is_some()
        {
            return Ok(());
        }

        let (dims, order) = ([q.dims[0], q.dims[1], q.dims[2], k.dims[2]], row_major(4));
        let [raw, scores] = [(); 2].map(|()| self.temporary(DataType::F32, &dims, &order));
        let [peaks, sums] = [(); 2]
            .map(|()| self.temporary(DataType::F32, &[dims[0], dims[1], dims[2], 1], &order));
        let (raw, scores, peaks, sums) = (raw?, scores?, peaks?, sums?);
        let by_heads = |heads: usize, views: [&View; 3]| views.map(|view| view.split(1, heads));
        let [a, b, c] = by_heads(k.dims[1], [&q, &k.transposed(), &raw]);
        self.matmul(&a, &b, &c)?;

        let mut program = Program::default();
        let scaled = program.push(Mul, [(&raw).into(), (&scale).into()]);
        let band = is_banded.then(|| self.band(options, dims[2], dims[3])).transpose()?;
        mask.map(|uid| self.view(uid))
            .iter()
            .chain(&band)
            .fold(scaled, |sum, addend| program.push(Add, [sum, addend.into()]));
        self.elementwise(program, &scores)?;

        // Bounding the peak and the sum from below makes a row with no visible key all zeros.
        self.reduce(ReductionMode::Max, &scores, &peaks)?;
        self.broadcast_bounded(&scores, Sub, (&peaks, f32::MIN), Exp, &raw)?;
        self.reduce(ReductionMode::Sum, &raw, &sums)?;
        self.broadcast_bounded(&raw, Div, (&sums, 0.5), Identity, &scores)?;
        let [a, b, c] = by_heads(v.dims[1], [&scores, &v, out]);
        self.matmul(&a, &b, &c)
    }

    /// `out = then(x ∘ max(y, floor))`, for a `y` that is broadcast.
    fn broadcast_bounded(
        &mut self,
        x: &View,
        mode: PointwiseMode,
        (y, floor): (&View, f32),
        then: PointwiseMode,
        out: &View,
    ) -> Result<()> {
        let (bounded, mut program) =
            (self.temporary(DataType::F32, &y.dims, &y.order())?, Program::default());
        program.push(Max, [y.into(), floor.into()]);
        self.elementwise(program, &bounded)?;
        let mut program = Program::default();
        let combined = program.push(mode, [x.into(), (&bounded).into()]);
        program.push(then, [combined]);
        self.elementwise(program, out)
    }

    fn fused_attention(&mut self, views: [&View; 4], scale: &View) -> Option<()> {
        let data_type = views[0].data_type;
        let fits = |view: &&View| {
            view.data_type == data_type
                && view.strides[3] == 1
                && !view.strides.contains(&0)
                && !view.is_number()
        };
        let arguments = Vec::from_iter(views.into_iter().chain([scale]).cloned());
        (matches!(data_type, DataType::F16 | DataType::Bf16) && views.iter().all(fits))
            .then_some(())?;
        self.kernel("attention", &arguments, |graph, tensors| graph.attention(tensors)).ok()
    }

    /// A mask that is 0 where a query sees a key, and −∞ elsewhere.
    fn band(&mut self, options: Attention, queries: usize, keys: usize) -> Result<View> {
        let visible = move |query| options.visible(query, queries, keys);
        let starts = self.table(&[queries, 1], (0..).map(|query| visible(query).start as f32))?;
        let ends = self.table(&[queries, 1], (0..).map(|query| visible(query).end as f32))?;
        let [positions, band] =
            [(); 2].map(|()| self.temporary(DataType::F32, &[queries, keys], &[0, 1]));
        let (positions, band, mut program) = (positions?, band?, Program::default());
        self.index(1, &positions)?;
        let after = program.push(GreaterEqual, [(&positions).into(), (&starts).into()]);
        let before = program.push(Less, [(&positions).into(), (&ends).into()]);
        let inside = program.push(Mul, [after, before]);
        program.push(Log, [inside]);
        self.elementwise(program, &band).map(|()| band)
    }
}
