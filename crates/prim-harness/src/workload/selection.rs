//! Checks a selection, or the runs that were found, a piece of the input at a time.

use super::Workload;
use super::pieces::{PIECE, shares};
use anyhow::Result;
use prim_jobs::job::selection::Form::{self, *};
use prim_jobs::scalar::load;
use rayon::prelude::*;

/// What an output holds for a position of the input that is kept.
#[derive(Clone, Copy)]
enum Content {
    Key,
    Value,
    Position,
    RunLength,
}

use Content::*;

/// Outputs that have an item for each position that passes a test.
type Part<'a> = (&'a (dyn Fn(usize) -> bool + Sync), &'a [Content]);

impl Workload {
    /// Runs are of equal bits.
    pub(super) fn verify_selection(&self, form: Form) -> Result<()> {
        let source = self.sources[0];
        let continues = |at: usize| at < source.len && source.item(at - 1) == source.item(at);
        let is_head = |at: usize| at == 0 || !continues(at);
        let passes = |test: prim_jobs::job::selection::Test| {
            move |at: usize| test.passes(source.scalar, source.item(at))
        };
        let counts = match form {
            Select(test) => self.verify_parts(&[(&passes(test), &[Key])]),
            SelectByKey(test) => self.verify_parts(&[(&passes(test), &[Value])]),
            Positions(test, _) => self.verify_parts(&[(&passes(test), &[Position])]),
            Partition(test) | PartitionByKey(test) => {
                let content = &[if let Partition(_) = form { Key } else { Value }];
                self.verify_parts(&[(&passes(test), content), (&|at| !passes(test)(at), content)])
            }
            ThreeWay(first, second) => self.verify_parts(&[
                (&passes(first), &[Key]),
                (&|at| !passes(first)(at) && passes(second)(at), &[Key]),
                (&|at| !passes(first)(at) && !passes(second)(at), &[Key]),
            ]),
            Unique => self.verify_parts(&[(&is_head, &[Key])]),
            UniqueByKey => self.verify_parts(&[(&is_head, &[Key, Value])]),
            RunLengths(_) => self.verify_parts(&[(&is_head, &[Key, RunLength])]),
            NonTrivialRuns(_) => self
                .verify_parts(&[(&|at| is_head(at) && continues(at + 1), &[Position, RunLength])]),
        }?;
        self.expect(self.outputs.len() - 1, |part, found| found == counts[part] as u64)
    }

    /// Checks each part's outputs, and returns how many items each has.
    fn verify_parts(&self, parts: &[Part<'_>]) -> Result<Vec<usize>> {
        let (sources, len) = (&self.sources, self.len());
        let is_right = |content: Content, at: usize, found: &[u8]| match content {
            Key => load(found) == sources[0].item(at),
            Value => {
                (at * found.len()..).zip(found).all(|(at, &it)| sources[1].item(at) == it.into())
            }
            Position => load(found) == at as u64,
            RunLength => {
                let key = sources[0].item(at);
                load(found) == (at..len).take_while(|&at| sources[0].item(at) == key).count() as u64
            }
        };
        let (mut counts, mut first_column) = (Vec::new(), 0);
        for (is_kept, contents) in parts {
            let mut count = 0;
            for start in (0..len).step_by(PIECE) {
                let piece = shares(start..len.min(start + PIECE));
                let kept: Vec<_> =
                    piece.flat_map_iter(|share| share.filter(|&at| is_kept(at))).collect();
                for (column, &content) in (first_column..).zip(*contents) {
                    self.expect_bytes(column, count..count + kept.len(), &|result, found| {
                        is_right(content, kept[result - count], found)
                    })?;
                }
                count += kept.len();
            }
            counts.push(count);
            first_column += contents.len();
        }
        Ok(counts)
    }
}
