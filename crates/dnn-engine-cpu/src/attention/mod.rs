//! Attention: finds each head's queries, keys and values, through lengths and page tables.

mod backward;
mod head;

use std::borrow::Cow;
use std::ops::Range;

use dnn_plugin::schema::Sdpa;
use dnn_plugin::{Attention, DataType, EngineError, builtin};
use rayon::prelude::*;

pub(crate) use backward::backward;
use head::Head;

use crate::Result;
use crate::layout::Operand;
use crate::matmul::Matrix;
use crate::operands::{Further, Operands};

/// Where one sequence's queries lie, and how many keys it has.
struct Sequence {
    batch: usize,
    queries: Range<usize>,
    keys: usize,
}

/// What forward and backward attention share.
struct Problem<'a> {
    operands: [&'a Operand<'a>; 3],
    /// For the keys and for the values, each sequence's pages.
    tables: [Option<&'a [i32]>; 2],
    mask: Option<(&'a Operand<'a>, bool)>,
    scale: f64,
    band: Attention,
    sequences: Vec<Sequence>,
}

fn within(what: &str, value: i32, most: usize) -> Result<usize> {
    let cause = || EngineError::Invalid(format!("{what} is {value}, not 0 to {most}"));
    usize::try_from(value).ok().filter(|&value| value <= most).ok_or_else(cause)
}

/// The lengths whose running `totals` these are.
fn differences(totals: &[i32]) -> Result<Vec<i32>> {
    match totals[0] {
        0 => Ok(totals.windows(2).map(|pair| pair[1].saturating_sub(pair[0])).collect()),
        first => {
            Err(EngineError::Invalid(format!("running totals of lengths start at {first}, not 0")))
        }
    }
}

impl<'a> Problem<'a> {
    fn new(all: &'a Operands<'a>, op: &Sdpa) -> Result<Self> {
        let operands = [op.q, op.k, op.v].map(|uid| &all[uid]);
        let tables =
            [op.page_table_k, op.page_table_v].map(|table| table.map(|uid| all[uid].integers()));
        let is_boolean = |uid| all.graph[uid].data_type == DataType::Bool;
        let mask = op.attn_mask.map(|uid| (&all[uid], is_boolean(uid)));
        let scale = op.scale.map(|uid| all.number(uid)).or(op.attn_scale_value.map(f64::from));
        let (scale, band) = (scale.expect("a graph gives attention a scale"), op.options());
        let mut problem = Self { operands, tables, mask, scale, band, sequences: Vec::new() };
        problem.sequences = match [op.seq_len_q, op.seq_len_kv]
            .map(|uid| Some(all[uid?].integers()))
        {
            [Some(queries), Some(keys)] if builtin::has_running_totals(all.graph, op) => {
                problem.sequences(&differences(queries)?, &differences(keys)?)?
            }
            [Some(queries), Some(keys)] => problem.sequences(queries, keys)?,
            _ => {
                let (q, keys) = (operands[0].dims, builtin::keys_without_lengths(all.graph, op));
                (0..q[0]).map(|batch| Sequence { batch, queries: 0..q[2], keys }).collect()
            }
        };
        problem.check_pages()?;
        Ok(problem)
    }

    /// Checks the lengths.
    fn sequences(&self, queries: &[i32], keys: &[i32]) -> Result<Vec<Sequence>> {
        let [q, k, v] = self.operands.map(|each| each.dims);
        let (count, mut sequences, mut end) = (queries.len(), Vec::new(), 0);
        let mask_keys = self.mask.map(|(mask, _)| mask.dims[mask.dims.len() - 1]);
        let sides = [k, v].into_iter().zip(self.tables);
        let capacities =
            sides.map(|(x, table)| x[2] * table.map_or(1, |table| table.len() / count));
        let capacity = capacities.chain(mask_keys.filter(|&keys| keys != 1)).min().unwrap_or(0);
        for (index, (&queries, &keys)) in queries.iter().zip(keys).enumerate() {
            let (batch, start) = if q[0] == count { (index, 0) } else { (0, end) };
            end = start + within("a sequence's count of queries", queries, q[2] - start)?;
            let keys = within("a sequence's count of keys", keys, capacity)?;
            sequences.push(Sequence { batch, queries: start..end, keys });
        }
        Ok(sequences)
    }

    /// Checks the pages that the sequences' keys reach.
    fn check_pages(&self) -> Result<()> {
        for (x, table) in self.operands[1..].iter().zip(self.tables) {
            let Some(table) = table else { continue };
            let rows = table.chunks(table.len() / self.sequences.len());
            for (sequence, pages) in self.sequences.iter().zip(rows) {
                for &page in &pages[..sequence.keys.div_ceil(x.dims[2])] {
                    within("a page", page, x.dims[0] - 1)?;
                }
            }
        }
        Ok(())
    }

    /// Calls `body` with one head of the sequence at `index`.
    fn with_head<T>(&self, index: usize, head: usize, body: impl FnOnce(Head<'_>) -> T) -> T {
        let (Sequence { batch, queries, keys }, q) = (&self.sequences[index], self.operands[0]);
        let shared = |x: &Operand| head / (q.dims[1] / x.dims[1]);
        let sides = [0, 1].map(|side| {
            let (x, table) = (self.operands[side + 1], self.tables[side]);
            let Some(table) = table else {
                let strides = x.broadcast_strides(4);
                let data = &x.data[index * strides[0] + shared(x) * strides[1]..];
                return (Cow::from(data), [*keys, x.dims[3]], [strides[2], strides[3]]);
            };
            let pages = &table[index * (table.len() / self.sequences.len())..];
            let rows = (0..*keys).flat_map(|key| {
                let page =
                    x.matrix(pages[key / x.dims[2]] as usize, shared(x), [x.dims[2], x.dims[3]]);
                (0..x.dims[3]).map(move |feature| page.get(key % x.dims[2], feature))
            });
            (Cow::from(Vec::from_iter(rows)), [*keys, x.dims[3]], [x.dims[3], 1])
        });
        let [k, v] =
            sides.each_ref().map(|(data, shape, strides)| Matrix::new(data, *shape, *strides));
        body(Head {
            q: q.matrix(*batch, head, [q.dims[2], q.dims[3]]).slice(0, queries.clone()),
            k,
            v,
            mask: self.mask.map(|(mask, _)| mask.matrix(*batch, head, [queries.len(), *keys])),
            mask_is_boolean: self.mask.is_some_and(|(_, is_boolean)| is_boolean),
            scale: self.scale,
            band: self.band,
        })
    }
}

pub(crate) fn forward(op: &Sdpa, all: &Operands<'_>, out: &mut [f32]) -> Result<Further> {
    let problem = Problem::new(all, op)?;
    let (q, width) = (all[op.q].dims, all[op.v].dims[3]);
    let mut sums = vec![head::UNSEEING; out.len() / width];
    let heads = out.par_chunks_mut(q[2] * width).zip(sums.par_chunks_mut(q[2]));
    heads.enumerate().for_each(|(position, (out, sums))| {
        let (batch, head) = (position / q[1], position % q[1]);
        let own = if q[0] == problem.sequences.len() {
            batch..batch + 1
        } else {
            0..problem.sequences.len()
        };
        let mut end = 0;
        for index in own.filter(|&index| !problem.sequences[index].queries.is_empty()) {
            let rows = problem.sequences[index].queries.clone();
            let out = &mut out[rows.start * width..rows.end * width];
            end = rows.end;
            problem.with_head(index, head, |head| head.attend(out, &mut sums[rows]));
        }
        out[end * width..].fill(0.0);
    });
    let mut further = Further::default();
    further.add(op.stats, || sums.iter().map(|&(peak, sum)| peak + sum.ln()));
    further.add(op.max, || sums.iter().map(|&(peak, _)| peak));
    further.add(op.sum_exp, || sums.iter().map(|&(_, sum)| sum));
    Ok(further)
}
