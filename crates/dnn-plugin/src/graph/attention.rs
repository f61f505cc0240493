//! The rules of attention's options and shapes, forward and backward.

use super::infer::{Results, alike, broadcast, ensure, per_row, single};
use super::tensor::MAX_ELEMENTS;
use super::{Attention, Diagonal, Tensor, Uid};
use crate::schema::{Attributes, Sdpa, SdpaBackward};

type Result<T> = std::result::Result<T, String>;

macro_rules! shared_options {
    ($($operation:ident),*) => {$(
        impl $operation {
            /// Its fixed scale, and the band of keys that each query sees.
            pub fn options(&self) -> Attention {
                let [left_bound, right_bound] =
                    [self.left_bound, self.right_bound].map(|bound| bound?.try_into().ok());
                Attention { scale: self.attn_scale_value, left_bound, right_bound, diagonal: self.diagonal }
            }

            /// Sets what [`Self::options`] gives.
            pub fn with_options(self, options: Attention) -> Self {
                let bound = |bound: usize| bound.try_into().unwrap_or(i64::MAX);
                Self {
                    attn_scale_value: options.scale,
                    left_bound: options.left_bound.map(bound),
                    right_bound: options.right_bound.map(bound),
                    diagonal: options.diagonal,
                    ..self
                }
            }

            /// Turns the causal flags into bounds. A left bound makes the band a sliding window, and a
            /// later right one contradicts the flag.
            pub(super) fn settle_band(&mut self) -> Result<()> {
                for (key, bound) in [("left_bound", &mut self.left_bound), ("right_bound", &mut self.right_bound)] {
                    ensure!(bound.is_none_or(|it| it >= -1), "`{key}` is {}, below -1", bound.unwrap_or(0));
                    bound.take_if(|bound| *bound == -1);
                }
                let flag = match (self.causal_mask, self.causal_mask_bottom_right) {
                    (false, false) => return Ok(()),
                    (true, false) => "causal_mask",
                    (false, true) => "causal_mask_bottom_right",
                    (true, true) => return Err("`causal_mask` and `causal_mask_bottom_right` are both set".into()),
                };
                let right = self.right_bound.unwrap_or(0);
                ensure!(right == 0, "`{flag}` means a `right_bound` of 0, not {right}");
                if self.causal_mask_bottom_right {
                    self.diagonal = Diagonal::BottomRight;
                }
                (self.causal_mask, self.causal_mask_bottom_right) = (false, false);
                self.right_bound = Some(0);
                Ok(())
            }
        }
    )*};
}

shared_options!(Sdpa, SdpaBackward);

impl Attributes {
    /// Attention's queries and its fixed scale, unless a tensor scales it.
    pub(super) fn fixed_scale(&mut self) -> Option<(Uid, &mut Option<f32>)> {
        match self {
            Self::Sdpa(Sdpa { q, scale: None, attn_scale_value, .. })
            | Self::SdpaBackward(SdpaBackward { q, scale: None, attn_scale_value, .. }) => {
                Some((*q, attn_scale_value))
            }
            _ => None,
        }
    }

    pub(crate) fn lacks_scale(&mut self) -> bool {
        self.fixed_scale().is_some_and(|(_, scale)| scale.is_none())
    }

    /// Gives attention this scale if it has none.
    pub(crate) fn imply_scale(&mut self, default: f32) {
        if let Some((_, scale)) = self.fixed_scale() {
            scale.get_or_insert(default);
        }
    }
}

/// `1 / √features`.
pub(super) fn default_scale(q: &Tensor) -> f32 {
    (q.dims.last().map_or(1.0, |&features| features as f64)).sqrt().recip() as f32
}

pub(super) fn forward_dims<'a>(op: &Sdpa, get: &dyn Fn(Uid) -> &'a Tensor) -> Result<Results> {
    check_scale(op.scale.map(get), op.attn_scale_value)?;
    ensure!(op.stats.is_some() || !op.generate_stats, "it has no tensor for its statistics");
    let operands = [op.q, op.k, op.v].map(get);
    let is_indirect =
        [op.page_table_k, op.page_table_v, op.cu_seq_len_q, op.cu_seq_len_kv] != [None; 4];
    let o = output(operands, op.attn_mask.map(get), is_indirect)?;
    let rows = [op.stats, op.max, op.sum_exp].map(|uid| (uid, per_row(&o, 1)));
    let rows = rows.into_iter().filter(|(uid, _)| uid.is_none_or(|uid| get(uid).ragged.is_none()));
    Ok((o.clone(), rows.collect()))
}

pub(super) fn backward_dims<'a>(
    op: &SdpaBackward,
    get: &dyn Fn(Uid) -> &'a Tensor,
) -> Result<Results> {
    check_scale(op.scale.map(get), op.attn_scale_value)?;
    let [q, k, v] = [op.q, op.k, op.v].map(get);
    let o = output([q, k, v], op.attn_mask.map(get), false)?;
    [op.o, op.d_o].into_iter().try_for_each(|uid| alike(get(uid), &o))?;
    ensure!(op.dbias.is_none() || op.attn_mask.is_some(), "it has a mask's gradient but no mask");
    let mask = op.attn_mask.map(|mask| get(mask).dims.clone()).unwrap_or_default();
    let others =
        vec![(Some(op.dk), k.dims.clone()), (Some(op.dv), v.dims.clone()), (op.dbias, mask)];
    Ok((q.dims.clone(), others))
}

fn check_scale(tensor: Option<&Tensor>, fixed: Option<f32>) -> Result<()> {
    ensure!(tensor.is_none() || fixed.is_none(), "it has two scales");
    tensor.map_or(Ok(()), single)
}

/// The result's dims. If keys are found through tables or offsets, their batch and length are left
/// to the engine.
fn output(operands: [&Tensor; 3], mask: Option<&Tensor>, is_indirect: bool) -> Result<Vec<usize>> {
    let [q, k, v] = operands.map(|each| &each.dims);
    ensure!(q.len() == 4 && k.len() == 4 && v.len() == 4, "q {q:?}, k {k:?}, v {v:?} must be 4-D");
    ensure!(q[3] == k[3], "q {q:?} and k {k:?} differ in features");
    ensure!(q[3] > 0, "q {q:?} has no features");
    let result = vec![q[0], q[1], q[2], v[3]];
    // Ragged tensors may have their tokens before their heads.
    if operands.iter().any(|each| each.ragged.is_some()) {
        return Ok(result);
    }
    let shared = q[1].is_multiple_of(k[1]) && q[1].is_multiple_of(v[1]);
    ensure!(shared, "{} query heads cannot share {} key and {} value heads", q[1], k[1], v[1]);
    if is_indirect {
        return Ok(result);
    }
    ensure!(q[0] == k[0] && q[0] == v[0], "q {q:?}, k {k:?} and v {v:?} differ in batch");
    ensure!(k[2] == v[2], "k {k:?} and v {v:?} differ in length");
    let scores = [q[0], q[1], q[2], k[2]];
    let count = scores.iter().fold(1usize, |product, &dim| product.saturating_mul(dim));
    ensure!(count <= MAX_ELEMENTS, "scores {scores:?} have over 2^48 elements");
    if let Some(mask) = mask {
        let fits = broadcast(&scores, &mask.dims).is_ok_and(|dims| dims == scores);
        ensure!(fits, "mask {:?} does not broadcast to the scores' {scores:?}", mask.dims);
    }
    Ok(result)
}
