//! The gradients of attention, one query at a time, in f64.

use dnn_plugin::builtin;
use dnn_plugin::schema::SdpaBackward;
use rayon::prelude::*;

use super::Problem;
use super::head::Head;
use crate::Result;
use crate::layout::Operand;
use crate::operands::{Further, Operands};

/// One head's share of the gradients of its keys, its values and its scores.
struct Shares {
    dk: Vec<f64>,
    dv: Vec<f64>,
    /// A query, a key and that score's gradient; kept only for a mask's gradient.
    scores: Vec<(usize, usize, f64)>,
}

/// One head's rows of the forward result, of its gradient and of its statistics.
struct Saved<'a> {
    o: &'a [f32],
    d_o: &'a [f32],
    stats: &'a [f32],
}

pub(crate) fn backward(op: &SdpaBackward, all: &Operands<'_>, dq: &mut [f32]) -> Result<Further> {
    let problem = Problem::new(all, &builtin::forward_of(op))?;
    let [q, k, v] = problem.operands.map(|each| each.dims);
    let zeros = |dims: &[usize]| vec![0.0; dims.iter().product()];
    let (mut dk, mut dv) = (zeros(k), zeros(v));
    let mask = op.dbias.and(problem.mask).map(|(mask, _)| Operand::packed(&[], mask.dims));
    let mut dbias = mask.as_ref().map_or(Vec::new(), |mask| zeros(mask.dims));

    // Heads share keys and masks, so their shares are added in order, a thread's worth at a time.
    let (head_len, at_once) = (q[2] * q[3], rayon::current_num_threads());
    for (round, dq) in dq.chunks_mut(at_once * head_len).enumerate() {
        let heads = dq.par_chunks_mut(head_len).enumerate().map(|(position, dq)| {
            let position = round * at_once + position;
            let [o, d_o] = [op.o, op.d_o].map(|uid| &all[uid].data[position * q[2] * v[3]..]);
            let saved = Saved { o, d_o, stats: &all[op.stats].data[position * q[2]..] };
            let (batch, head) = (position / q[1], position % q[1]);
            let shares =
                problem.with_head(batch, head, |head| gradients(&head, saved, mask.is_some(), dq));
            (batch, head, shares)
        });
        for (batch, head, shares) in heads.collect::<Vec<_>>() {
            for (total, share, dims) in [(&mut dk, shares.dk, k), (&mut dv, shares.dv, v)] {
                let start = (batch * dims[1] + head / (q[1] / dims[1])) * dims[2] * dims[3];
                total[start..].iter_mut().zip(share).for_each(|(total, share)| *total += share);
            }
            let strides = mask.as_ref().map(|mask| mask.broadcast_strides(4)).unwrap_or_default();
            for (query, key, gradient) in shares.scores {
                let steps = [batch, head, query, key].into_iter().zip(&strides);
                dbias[steps.map(|(at, stride)| at * stride).sum::<usize>()] += gradient;
            }
        }
    }
    let mut further = Further::default();
    for (uid, values) in [(Some(op.dk), dk), (Some(op.dv), dv), (op.dbias, dbias)] {
        further.add(uid, || values);
    }
    Ok(further)
}

fn gradients(head: &Head<'_>, saved: Saved<'_>, keeps_scores: bool, dq: &mut [f32]) -> Shares {
    let (features, width) = (head.q.columns(), head.v.columns());
    let [dk, dv] = [features, width].map(|len| vec![0.0; head.k.rows() * len]);
    let mut shares = Shares { dk, dv, scores: Vec::new() };
    let add = |sums: &mut [f64], factor: f64, row: &mut dyn Iterator<Item = f64>| {
        sums.iter_mut().zip(row).for_each(|(sum, value)| *sum += factor * value);
    };
    dq.fill(0.0);
    for (query, dq) in dq.chunks_mut(features).enumerate().take(head.q.rows()) {
        let [o, d_o] = [saved.o, saved.d_o]
            .map(|all| all[query * width..][..width].iter().map(|&x| f64::from(x)));
        let expected: f64 = o.zip(d_o.clone()).map(|(o, d_o)| o * d_o).sum();
        let mut sums = vec![0.0; features];
        for (key, score) in head.scores(query) {
            let weight = (score - f64::from(saved.stats[query])).exp();
            let gain: f64 = head.v.row(key).zip(d_o.clone()).map(|(v, d_o)| v * d_o).sum();
            let gradient = weight * (gain - expected);
            add(&mut sums, gradient * head.scale, &mut head.k.row(key));
            add(&mut shares.dk[key * features..], gradient * head.scale, &mut head.q.row(query));
            add(&mut shares.dv[key * width..], weight, &mut d_o.clone());
            shares.scores.extend(keeps_scores.then_some((query, key, gradient)));
        }
        dq.iter_mut().zip(sums).for_each(|(dq, sum)| *dq = sum as f32);
    }
    shares
}
