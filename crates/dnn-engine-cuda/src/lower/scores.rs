//! Attention's scores, with −∞ for each key that a query does not see.

use dnn_plugin::PointwiseMode::*;
use dnn_plugin::{Attention, DataType, Diagonal, Uid};

use super::Lowering;
use super::program::{Program, Term};
use crate::Result;
use crate::view::View;

/// What turns products of queries and keys into scores.
pub(super) struct Scoring {
    pub(super) mask: Option<Uid>,
    pub(super) scale: Option<Uid>,
    /// Of each sequence's queries, and of its keys.
    pub(super) lengths: Option<(Uid, Uid)>,
    pub(super) options: Attention,
}

impl Scoring {
    fn is_banded(&self) -> bool {
        self.options.left_bound.or(self.options.right_bound).is_some()
    }

    pub(super) fn hides_keys(&self) -> bool {
        self.is_banded() || self.mask.is_some() || self.lengths.is_some()
    }
}

impl Lowering<'_> {
    pub(super) fn scale(&self, scoring: &Scoring) -> View {
        let fixed =
            || View::literal(scoring.options.scale.expect("a graph gives attention a scale"));
        scoring.scale.map_or_else(fixed, |uid| self.view(uid)).reshaped(&[1; 4])
    }

    /// The scores, multiplied twice by `shrink` if the queries have been.
    pub(super) fn scores(
        &mut self,
        q: &View,
        k: &View,
        scoring: &Scoring,
        shrink: Option<&View>,
    ) -> Result<View> {
        let dims = [q.dims[0], q.dims[1], q.dims[2], k.dims[2]];
        let (products, scale) = (self.floats(&dims)?, self.scale(scoring));
        self.product_by_heads(q, &k.transposed(), &products)?;
        let mask = scoring.mask.map(|uid| self.additive(&self.view(uid))).transpose()?;
        let band = match scoring.lengths {
            Some(lengths) => Some(self.band_within(lengths, scoring.options, dims)?),
            None if scoring.is_banded() => Some(self.band(scoring.options, dims[2], dims[3])?),
            None => None,
        };
        let biases = Vec::from_iter(mask.into_iter().chain(band));
        self.compute(&dims, |program| {
            let scaled = program.push(Mul, [(&products).into(), (&scale).into()]);
            let Some(bias) = total_bias(program, &products, &biases) else { return };
            let is_seen = program.push(NotEqual, [bias.clone(), f32::NEG_INFINITY.into()]);
            let shrunk = (shrink.into_iter().chain(shrink))
                .fold(bias.clone(), |bias, by| program.push(Mul, [bias, by.into()]));
            let sum = program.push(Add, [scaled, shrunk]);
            program.push(Select, [sum, bias, is_seen]);
        })
    }

    /// As [`Self::band`], for each sequence within its lengths.
    fn band_within(
        &mut self,
        lengths: (Uid, Uid),
        options: Attention,
        [batches, _, queries, keys]: [usize; 4],
    ) -> Result<View> {
        let (each, dims) = ([batches, 1, 1, 1], [batches, 1, queries, keys]);
        let [query_count, key_count] = [lengths.0, lengths.1].map(|uid| {
            let length = self.view(uid).with_ones(&each);
            self.compute(&each, |program| program.push(Identity, [length.into()]))
        });
        let (query_count, key_count) = (query_count?, key_count?);
        let (query, key) = (self.floats(&dims)?, self.floats(&dims)?);
        self.index(2, &query)?;
        self.index(3, &key)?;
        self.compute(&dims, |program| {
            let has_query = program.push(Less, [(&query).into(), (&query_count).into()]);
            let has_key = program.push(Less, [(&key).into(), (&key_count).into()]);
            let mut inside = program.push(Mul, [has_query, has_key]);
            let left = options.left_bound.map(|left| (GreaterEqual, -(left as f32)));
            let right = options.right_bound.map(|right| (LessEqual, right as f32));
            for (is_within, bound) in left.into_iter().chain(right) {
                let mut distance = program.push(Sub, [(&key).into(), (&query).into()]);
                if options.diagonal == Diagonal::BottomRight {
                    distance = program.push(Sub, [distance, (&key_count).into()]);
                    distance = program.push(Add, [distance, (&query_count).into()]);
                }
                let is_within = program.push(is_within, [distance, bound.into()]);
                inside = program.push(Mul, [inside, is_within]);
            }
            program.push(Log, [inside])
        })
    }

    /// A mask to add to scores: a boolean one becomes 0 where it is true, and −∞ elsewhere.
    fn additive(&mut self, mask: &View) -> Result<View> {
        if mask.data_type != DataType::Bool {
            return Ok(mask.clone());
        }
        self.compute(&mask.dims, |program| {
            let is_true = program.push(NotEqual, [mask.into(), 0.0.into()]);
            program.push(Log, [is_true])
        })
    }

    /// A mask that is 0 where a query sees a key, and −∞ elsewhere.
    fn band(&mut self, options: Attention, queries: usize, keys: usize) -> Result<View> {
        let visible = move |query| options.visible(query, queries, keys);
        let starts = self.table(&[queries, 1], (0..).map(|query| visible(query).start as f32))?;
        let ends = self.table(&[queries, 1], (0..).map(|query| visible(query).end as f32))?;
        let positions = self.floats(&[queries, keys])?;
        self.index(1, &positions)?;
        self.compute(&positions.dims, |program| {
            let after = program.push(GreaterEqual, [(&positions).into(), (&starts).into()]);
            let before = program.push(Less, [(&positions).into(), (&ends).into()]);
            let inside = program.push(Mul, [after, before]);
            program.push(Log, [inside])
        })
    }
}

/// The sum of `biases`, if there are any, at the shape of `scores`.
fn total_bias(program: &mut Program, scores: &View, biases: &[View]) -> Option<Term> {
    biases.first()?;
    let zero = program.constant_like(scores.into(), 0.0);
    Some(biases.iter().fold(zero, |sum, bias| program.push(Add, [sum, bias.into()])))
}
