//! Checks sorts, merges and rankings.

use super::pieces::Place;
use super::{Author, Workload};
use crate::check::ordering::combine_sets;
use crate::check::reference::rank;
use crate::pattern::mix;
use anyhow::{Result, bail};
use prim_jobs::job::ordering::Form::{self, *};
use prim_jobs::job::{Job, Order, segmented};

impl Workload {
    pub(super) fn verify_ordering(&self, form: Form, order: &Order, author: Author) -> Result<()> {
        match form {
            Merge(_, None) | MergeSort(None) => self.verify_sorted_keys(order),
            MergeSort(Some(_)) => self.verify_sorted_positions(order, 1, author),
            TopK(_, Some(_)) => self.verify_ranks(order, 0, author),
            PartialSort(portion) => {
                let count = portion.of(self.len());
                self.verify_split(order, count.saturating_sub(1), count)
            }
            NthElement(portion) => self.verify_split(order, portion.position(self.len()), 0),
            // Both sides are spaced alike, so only items at one position can be equal.
            Set(operation, _) => {
                let sources = &self.sources;
                let rank = |key| rank(key, sources[0].scalar, order);
                let kept = |at| {
                    combine_sets(operation, [&[sources[0].item(at)], &[sources[1].item(at)]], rank)
                };
                self.verify_copies(
                    &|at| kept(at).len() as u64,
                    &[&|at, nth| kept(at)[nth as usize]],
                )
            }
            Merge(..) | TopK(..) => bail!("{form:?} has no check in linear time"),
            _ => self.verify_search(form, order),
        }
    }

    /// Each segment is in order, and its keys' hashes add up as the input's do.
    pub(super) fn verify_sorted_keys(&self, order: &Order) -> Result<()> {
        let (sources, len) = (&self.sources, self.len());
        let rank = |key| rank(key, sources[0].scalar, order);
        self.judge_places(|Place { index, segment, items: [key, _], before }| {
            let input = match index.checked_sub(len) {
                Some(index) => sources[1].item(index),
                None => sources[0].item(index),
            };
            let hash = |key: u64| mix(key ^ mix(segment.start as u64));
            let in_order = before.is_none_or(|[before, _]| rank(before) <= rank(key));
            in_order.then(|| hash(key).wrapping_sub(hash(input)))
        })
    }

    /// The output `column` has where each key came from, and any before it the keys. Pairs of a key
    /// and a position that all come from the input, and strictly increase, are its stable sort.
    pub(super) fn verify_sorted_positions(
        &self,
        order: &Order,
        column: usize,
        author: Author,
    ) -> Result<()> {
        let source = self.sources[0];
        let is_local = matches!(&self.job, Job::Segmented(job) if matches!(job.form, segmented::Form::Rank(_)));
        self.judge_places(|Place { segment, items, before, .. }| {
            let origin = if is_local { segment.start } else { 0 };
            let from = |items: [u64; 2]| origin.wrapping_add(items[column] as usize);
            let key =
                |items: [u64; 2]| if column == 0 { source.item(from(items)) } else { items[0] };
            let rank = |items| rank(key(items), source.scalar, order);
            let in_order = before.is_none_or(|before| {
                let is_stable = from(before) < from(items) || author == Author::Peer;
                rank(before).cmp(&rank(items)).then(true.cmp(&is_stable)).is_le()
                    && from(before) != from(items)
            });
            let is_input = column == 0 || source.item(from(items)) == items[0];
            (in_order && is_input && segment.contains(&from(items))).then_some(0)
        })
    }

    /// Two ascending columns with no nulls. A peer gives no positions.
    pub(super) fn verify_sorted_columns(&self, author: Author) -> Result<()> {
        let sources = [self.sources[0], self.sources[1]];
        let positions = (author == Author::Prim).then(|| self.column(2)).transpose()?;
        let from = |index: usize| positions.as_ref().map(|it| it[index] as usize);
        let row = |at: usize| sources.each_ref().map(|source| source.item(at));
        let ranks =
            |keys: [u64; 2]| keys.map(|key| rank(key, sources[0].scalar, &Order::ASCENDING));
        let hash = |[first, second]: [u64; 2]| mix(first ^ mix(second));
        self.judge_places(|Place { index, items, before, .. }| {
            let in_order =
                before.is_none_or(|it| (ranks(it), from(index - 1)) <= (ranks(items), from(index)));
            let is_input = from(index).is_none_or(|from| row(from) == items);
            (in_order && is_input).then(|| hash(items).wrapping_sub(hash(row(index))))
        })
    }

    /// No key before `nth` is after that one, nor any after it before; the first `sorted` are in
    /// order.
    fn verify_split(&self, order: &Order, nth: usize, sorted: usize) -> Result<()> {
        let source = self.sources[0];
        let rank = |key| rank(key, source.scalar, order);
        let pivot = rank(self.output_item(0, nth)?);
        self.judge_places(|Place { index, items: [key, _], before, .. }| {
            let is_split = if index < nth { rank(key) <= pivot } else { rank(key) >= pivot };
            let in_order = index >= sorted || before.is_none_or(|[it, _]| rank(it) <= rank(key));
            (is_split && in_order).then(|| mix(key).wrapping_sub(mix(source.item(index))))
        })
    }

    /// The segments are whole, and in the opposite order.
    pub(super) fn verify_reversed_segments(&self) -> Result<()> {
        let source = self.sources[0];
        let hash = |place: usize, item: u64| mix(item ^ mix(place as u64));
        self.judge_places(|Place { index, segment, items: [found, _], .. }| {
            let target = source.len - segment.end + (index - segment.start);
            Some(hash(index, found).wrapping_sub(hash(target, source.item(index))))
        })
    }
}
