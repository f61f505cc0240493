//! Attention.

use dnn_kernels::RUN;
use dnn_kernels::attention::{Attention, Cache, Heads, MOST_FEATURES, tiled};
use dnn_kernels::data::Data;
use dnn_plugin::schema::Sdpa;
use dnn_plugin::{Diagonal, Tensor, Uid, builtin};

use super::{Lowering, MOST_ELEMENTS, divisor, operands, require};
use crate::Result;
use crate::launch::Launch;

/// The most features that each kernel of matrix instructions takes.
const TILED_FEATURES: [usize; 3] = [32, 64, 128];

fn heads(tensor: &Tensor, data: Data) -> Heads {
    let strides = operands::strides(tensor, 4);
    let columns = tensor.dims[tensor.dims.len() - 1] as u32;
    Heads { data, strides: std::array::from_fn(|axis| strides[axis] as u32), columns }
}

impl Lowering<'_> {
    pub(super) fn attention(&self, op: &Sdpa) -> Result<Launch> {
        let (graph, options, out) = (self.graph, op.options(), self.out());
        let (q, optional) = (&graph[op.q], |uid| operands::optional(graph, uid));
        let features = q.dims[3].max(out.dims[3]);
        require(features <= MOST_FEATURES, || {
            format!("its heads have {features} features, and it takes up to {MOST_FEATURES}")
        })?;
        let has_running_totals = builtin::has_running_totals(graph, op);
        let lengths = op.seq_len_q.filter(|_| !has_running_totals);
        let sequences = lengths.map_or(q.dims[0], |uid| graph[uid].elements());
        let cache = |uid: Uid, table: Option<Uid>| -> Result<(Cache, usize)> {
            let tensor = &graph[uid];
            let pages = table.map_or(1, |table| graph[table].elements() / sequences);
            let cache = Cache {
                heads: heads(tensor, operands::buffer(tensor)?),
                sharing: divisor(q.dims[1] / tensor.dims[1]),
                pages: tensor.dims[0] as u32,
                page_len: divisor(tensor.dims[2]),
                pages_per_sequence: pages as u32,
                table: optional(table)?,
            };
            Ok((cache, pages * tensor.dims[2]))
        };
        let ((k, keys), (v, values)) =
            (cache(op.k, op.page_table_k)?, cache(op.v, op.page_table_v)?);
        let keys = match op.seq_len_kv {
            Some(_) => keys.min(values),
            None => builtin::keys_without_lengths(graph, op),
        };
        let mask = op.attn_mask.map(|uid| heads(&graph[uid], operands::data(&graph[uid])));
        let masked = mask.map(|mask| mask.columns as usize).filter(|&keys| keys > 1);
        let mut scale = optional(op.scale)?;
        if let Some(fixed) = options.scale {
            scale.data = Data::literal(fixed);
        }
        require(!scale.data.is_missing(), || "it has no scale".into())?;

        let (rows, team) = (q.elements() / q.dims[3], features.div_ceil(RUN).next_power_of_two());
        let bound =
            |bound: Option<usize>| bound.and_then(|it| it.try_into().ok()).unwrap_or(u32::MAX);
        let params = Attention {
            rows: rows as u32,
            head_count: divisor(q.dims[1]),
            queries: divisor(q.dims[2]),
            query_tiles: divisor(q.dims[2].div_ceil(tiled::QUERIES)),
            keys: keys.min(masked.unwrap_or(MOST_ELEMENTS)) as u32,
            team_bits: team.ilog2(),
            packed_sequences: if sequences == q.dims[0] { 0 } else { sequences as u32 },
            band: [options.left_bound, options.right_bound].map(bound),
            is_from_bottom_right: options.diagonal == Diagonal::BottomRight,
            has_running_totals,
            q: heads(q, operands::buffer(q)?),
            k,
            v,
            mask: mask.unwrap_or(Heads { data: operands::MISSING, strides: [0; 4], columns: 0 }),
            out: heads(out, operands::data(out)),
            scale,
            lengths: [optional(op.seq_len_q)?, optional(op.seq_len_kv)?],
            statistics: [optional(op.stats)?, optional(op.max)?, optional(op.sum_exp)?],
            fault_word: self.fault_word(),
        };

        // A tile reads keys that the mask hides, whose pages need not exist.
        let hides_pages = mask.is_some() && op.page_table_k.or(op.page_table_v).is_some();
        let kinds = [params.q.data.kind, k.heads.data.kind, v.heads.data.kind];
        let has_tiles = params.packed_sequences == 0 && !hides_pages && self.are_narrow(&kinds)?;
        Ok(match TILED_FEATURES.into_iter().find(|&most| has_tiles && features <= most) {
            Some(most) => {
                let blocks = rows / q.dims[2] * params.query_tiles.len as usize;
                Launch::of_blocks(&format!("attention_{most}_narrow"), blocks, params)
            }
            None => Launch::new("attention", rows * team, params),
        })
    }
}
