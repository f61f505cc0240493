//! Attention, with its lengths, pages and statistics.

use dnn_host::schema::Sdpa;
use dnn_host::{DataType, Diagonal, Uid};

use super::Known;

impl Known<'_> {
    pub(super) fn attention(&self, op: &Sdpa, result: Uid, at: &[usize]) -> f64 {
        let dims = |uid: Uid| &self.graph[uid].dims;
        let (q, head) = (dims(op.q), at[1]);
        let (mut sequence, mut query) = (at[0], at[2]);
        let is_paged = op.page_table_k.or(op.page_table_v).is_some();
        let has_more_lengths = op.seq_len_q.is_some_and(|uid| self.graph[uid].elements() > q[0]);
        let length = |uid: Option<Uid>, sequence: usize| match &self.values[&uid?][sequence..] {
            [start, end, ..] if has_more_lengths && !is_paged => Some((end - start) as usize),
            lengths => Some(lengths[0] as usize),
        };
        if has_more_lengths && is_paged {
            let lengths = &self.values[&op.seq_len_q.unwrap_or_default()];
            while sequence + 1 < lengths.len() && query >= lengths[sequence] as usize {
                (sequence, query) = (sequence + 1, query - lengths[sequence] as usize);
            }
        }
        let queries = length(op.seq_len_q, sequence).unwrap_or(q[2]);
        let most = op.max_seq_len_kv.map_or(dims(op.k)[2], |most| most as usize);
        let keys = length(op.seq_len_kv, sequence).unwrap_or(most);

        let cached = |x: Uid, table: Option<Uid>, key: usize, feature: usize| {
            let (shared, page_len) = (head * dims(x)[1] / q[1], dims(x)[2]);
            let Some(table) = table else { return self.get(x, &[sequence, shared, key, feature]) };
            let row = self.graph[table].elements() / dims(table)[0];
            let page = self.values[&table][sequence * row + key / page_len] as usize;
            self.get(x, &[page, shared, key % page_len, feature])
        };
        let bias =
            |key| match op.attn_mask.map(|mask| (mask, self.get(mask, &[at[0], head, query, key])))
            {
                Some((mask, truth)) if self.graph[mask].data_type == DataType::Bool => truth.ln(),
                other => other.map_or(0.0, |(_, bias)| bias),
            };
        let is_seen = |&key: &usize| {
            let shift =
                if op.diagonal == Diagonal::BottomRight { keys as i64 - queries as i64 } else { 0 };
            let distance = key as i64 - (query as i64 + shift);
            let in_band = op.left_bound.is_none_or(|left| -left <= distance)
                && op.right_bound.is_none_or(|right| distance <= right);
            query < queries && in_band && bias(key) != f64::NEG_INFINITY
        };
        let scale = op.scale.map(|uid| self.values[&uid][0]).or(op.attn_scale_value.map(f64::from));
        let scores = Vec::from_iter((0..keys).filter(is_seen).map(|key| {
            let term = |d| {
                self.get(op.q, &[at[0], head, at[2], d]) * cached(op.k, op.page_table_k, key, d)
            };
            (key, (0..q[3]).map(term).sum::<f64>() * scale.unwrap_or(f64::NAN) + bias(key))
        }));

        let peak = scores.iter().map(|&(_, score)| score).fold(f64::NEG_INFINITY, f64::max);
        let total: f64 = scores.iter().map(|(_, score)| (score - peak).exp()).sum();
        let term = |&(key, score): &(usize, f64)| {
            (score - peak).exp() / total * cached(op.v, op.page_table_v, key, at[3])
        };
        match Some(result) {
            uid if uid == op.stats => peak + total.ln(),
            uid if uid == op.max => peak,
            uid if uid == op.sum_exp => total,
            _ => scores.iter().map(term).sum(),
        }
    }
}
