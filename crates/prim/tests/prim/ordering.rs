//! Merges, rankings and searches: a user's own rules, rules that contradict themselves, and inputs on
//! which other libraries have gone wrong.

use crate::queues;
use crate::refusals::assert_says;
use crate::schedules::hostile_queues;
use bytemuck::{Pod, cast_slice};
use offload::{Buffer, Queue};
use prim::{Call, Compare, Equal, Order};
use prim_kernels::{Comparator, Equality, Predicate};
use std::ops::Range;

prim_kernels::plain! {
    /// Its size divides no vector.
    #[derive(Debug, PartialEq)]
    struct Record { key: u32, position: u32, seal: u32 }
}

const SEAL: u32 = 0x5ea1;

impl Record {
    /// Padding, or memory that nothing wrote, would lack the seal.
    fn key(self) -> u32 {
        assert_eq!(self.seal, SEAL, "a rule was given an item that does not exist");
        self.key
    }
}

#[derive(Clone, Copy, Debug)]
#[repr(u32)]
enum Rule {
    ByKey,
    Always,
    AtRandom,
}

impl Comparator for Rule {
    type Item = Record;

    fn less(self, a: Record, b: Record) -> bool {
        let (a, b) = (a.key(), b.key());
        match self {
            Self::ByKey => a < b,
            Self::Always => true,
            Self::AtRandom => (a ^ b.rotate_left(7)).wrapping_mul(0x9e37_79b9) >> 31 == 1,
        }
    }
}

/// A rule for four-byte items, for which teams can find a sort's cuts. The key is the low half.
#[derive(Clone, Copy)]
#[repr(C)]
struct Narrow(Rule);

impl Comparator for Narrow {
    type Item = u32;

    fn less(self, a: u32, b: u32) -> bool {
        let [a, b] = [a, b].map(|item| Record { key: item & 0xffff, position: 0, seal: SEAL });
        self.0.less(a, b)
    }
}

#[derive(Clone, Copy)]
#[repr(C)]
struct Above(u32);

impl Predicate for Above {
    type Item = Record;

    fn test(self, item: Record) -> bool {
        item.key() > self.0
    }
}

#[derive(Clone, Copy)]
struct SameKey;

impl Equality for SameKey {
    type Item = Record;

    fn equal(self, a: Record, b: Record) -> bool {
        a.key() == b.key()
    }
}

prim_kernels::instances! {
    order by_rule: Rule;
    order narrow: Narrow;
    find_if above: Above;
    search same_key: SameKey;
}

/// One tile of a simulator, tiles merged in pairs, and tiles merged in fours.
const LENGTHS: [usize; 4] = [1, 300, 3001, 20_011];

fn records(len: usize) -> Vec<Record> {
    let mut random = fastrand::Rng::with_seed(len as u64);
    (0..len as u32)
        .map(|position| Record { key: random.u32(..999), position, seal: SEAL })
        .collect()
}

fn stably_sorted(records: &[Record]) -> Vec<Record> {
    let mut sorted = records.to_vec();
    sorted.sort_by_key(|record| record.key);
    sorted
}

fn positions(records: &[Record]) -> Vec<u32> {
    records.iter().map(|record| record.position).collect()
}

/// What `call` writes to a buffer of `len` items.
fn written<T: Pod>(
    queue: &Queue,
    len: usize,
    call: impl FnOnce(&mut Buffer<T>) -> prim::Result<()>,
) -> Vec<T> {
    let mut output = queue.upload(&vec![T::zeroed(); len]).unwrap();
    call(&mut output).unwrap();
    queue.download(&output).unwrap()
}

#[test]
fn a_comparator_sorts_and_merges_stably() {
    for (queue, len) in queues().iter().flat_map(|queue| LENGTHS.map(|len| (queue, len))) {
        let (input, rule) = (records(len), Rule::ByKey);
        let expected = stably_sorted(&input);
        let (mut keys, mut values) =
            (queue.upload(&input).unwrap(), queue.upload(&positions(&input)).unwrap());
        assert_eq!(
            written(queue, len, |to| prim::merge_sort_into(queue, &keys, to, rule)),
            expected
        );
        prim::merge_sort_pairs(queue, &mut keys, &mut values, rule).unwrap();
        assert_eq!(queue.download(&keys).unwrap(), expected);
        assert_eq!(queue.download(&values).unwrap(), positions(&expected));

        let (left, right) = input.split_at(len / 3);
        let [left, right] = [left, right].map(|side| queue.upload(&stably_sorted(side)).unwrap());
        assert_eq!(written(queue, len, |to| prim::merge(queue, &left, &right, to, rule)), expected);
    }
}

/// The lengths at which a simulator's sort of [`Narrow`] items finds its cuts by teams.
const TEAM_LENGTHS: Range<u32> = 16_000..26_000;

/// A team's search is tightest where runs interleave evenly, and most lopsided where they tie or do not
/// overlap.
#[test]
fn teams_cut_even_and_lopsided_runs() {
    let mut random = fastrand::Rng::with_seed(5);
    let keys: [fn(u32) -> u32; 6] = [
        |at| at,
        |at| !at,
        |_| 7,
        |at| at / 1000 % 3,
        |at| at % 4464,
        |at| fastrand::Rng::with_seed(at.into()).u32(..),
    ];
    for (queue, key) in queues().iter().flat_map(|queue| keys.map(|key| (queue, key))) {
        for _ in 0..3 {
            let mut input =
                Vec::from_iter((0..random.u32(TEAM_LENGTHS)).map(|at| at << 16 | key(at) & 0xffff));
            let mut items = queue.upload(&input).unwrap();
            prim::merge_sort(queue, &mut items, Narrow(Rule::ByKey)).unwrap();
            input.sort_by_key(|item| item & 0xffff);
            assert_eq!(queue.download(&items).unwrap(), input);
        }
    }
}

#[test]
fn teams_stay_in_bounds_under_contradictions() {
    let input = Vec::from_iter(1..TEAM_LENGTHS.end);
    for queue in &queues() {
        let keys = queue.upload(&input).unwrap();
        for rule in [Rule::Always, Rule::AtRandom].map(Narrow) {
            let sorted =
                written(queue, input.len(), |to| prim::merge_sort_into(queue, &keys, to, rule));
            assert!(sorted.iter().all(|item| input.binary_search(item).is_ok()));
        }
    }
}

#[test]
fn a_comparator_ranks() {
    for (queue, len) in queues().iter().flat_map(|queue| LENGTHS.map(|len| (queue, len))) {
        let (input, rule) = (records(len), Rule::ByKey);
        let (expected, mut keys) = (stably_sorted(&input), queue.upload(&input).unwrap());
        for count in [0, len.min(9), len / 3] {
            let mut indices = queue.alloc::<u32>(count).unwrap();
            let top =
                written(queue, count, |top| prim::top_k(queue, &keys, top, &mut indices, rule));
            assert_eq!(top, expected[..count]);
            assert_eq!(queue.download(&indices).unwrap(), positions(&top));
        }

        let (held, count) = (queue.upload(&[len as u64 / 4]).unwrap(), len / 2);
        let call = Call::on(queue).len(&held);
        let top = written(queue, count, |top| prim::partial_sort_into(call, &keys, top, rule));
        assert_eq!(top[..len / 4], stably_sorted(&input[..len / 4]));
        assert!(top[len / 4..].iter().all(|record| record.seal == 0));

        prim::nth_element(queue, &mut keys, len / 2, rule).unwrap();
        assert_eq!(queue.download(&keys).unwrap()[len / 2], expected[len / 2]);
    }
}

#[test]
fn users_rules_search() {
    let (input, needles) = (records(5000), records(70));
    let sorted = stably_sorted(&input);
    let count = |needle: &Record| sorted.partition_point(|record| record.key <= needle.key) as u64;
    let above = input.iter().position(|record| record.key > 997).unwrap();
    let pair = input.windows(2).position(|pair| pair[0].key == pair[1].key).unwrap();
    for queue in &queues() {
        let [items, sorted, wanted] =
            [&input, &sorted, &needles].map(|items| queue.upload(items).unwrap());
        assert_eq!(
            written::<u64>(queue, 70, |to| prim::upper_bound(
                queue,
                &sorted,
                &wanted,
                to,
                Rule::ByKey
            )),
            Vec::from_iter(needles.iter().map(count))
        );
        assert_eq!(
            written(queue, 1, |to| prim::find_if(queue, &items, to, Above(997))),
            [above as u64]
        );
        assert_eq!(
            written(queue, 1, |to| prim::adjacent_find(queue, &items, to, SameKey)),
            [pair as u64]
        );
        let wanted = items.slice(4321..4400).unwrap();
        assert_eq!(
            written(queue, 1, |to| prim::search(queue, &items, wanted, to, SameKey)),
            [4321]
        );
    }
}

/// The simulators fail any access that leaves its buffer.
#[test]
fn contradictions_and_unsorted_inputs_give_only_items_of_the_input() {
    for (queue, len) in queues().iter().flat_map(|queue| [3001, 20_011].map(|len| (queue, len))) {
        let input = records(len);
        let is_input = |record: &Record| input.get(record.position as usize) == Some(record);
        let (keys, values) =
            (queue.upload(&input).unwrap(), queue.upload(&positions(&input)).unwrap());
        for rule in [Rule::Always, Rule::AtRandom] {
            let mut moved = queue.alloc::<u32>(len).unwrap();
            let sorted = written(queue, len, |to| {
                prim::merge_sort_pairs_into(queue, &keys, &values, to, &mut moved, rule)
            });
            assert!(sorted.iter().all(is_input));
            assert_eq!(queue.download(&moved).unwrap(), positions(&sorted));
        }
        for rule in [Rule::ByKey, Rule::AtRandom] {
            let (left, right) = (keys.slice(..len / 3).unwrap(), keys.slice(len / 3..).unwrap());
            let merged = written(queue, len, |to| prim::merge(queue, left, right, to, rule));
            let top = written(queue, 500, |top| prim::partial_sort_into(queue, &keys, top, rule));
            assert!(merged.iter().chain(&top).all(is_input));
            let needles = keys.slice(..500).unwrap();
            let bounds =
                written::<u32>(queue, 500, |to| prim::lower_bound(queue, &keys, needles, to, rule));
            assert!(bounds.iter().all(|&bound| bound as usize <= len));
        }
    }
}

#[test]
fn bad_arguments() {
    for queue in &queues() {
        let mut keys = queue.upload(&[3u32, 1, 2]).unwrap();
        let [mut none, mut two, mut four] = [0, 2, 4].map(|len| queue.alloc::<u32>(len).unwrap());
        let (mut wide, mut found) = (queue.alloc::<u64>(4).unwrap(), queue.alloc::<u8>(2).unwrap());
        let order = Order::ASCENDING;

        assert_says(
            prim::merge(queue, &keys, &two, &mut four, order),
            "`merged` has 4 items, but must have 5",
        );
        assert_says(
            prim::merge_pairs(queue, (&two, &keys), (&two, &two), (&mut four, &mut none), order),
            "`left.1` has 3",
        );
        assert_says(
            prim::merge_pairs(queue, (&two, &two), (&two, &two), (&mut four, &mut none), order),
            "`merged.1` has 0",
        );
        assert_says(prim::merge_sort_into(queue, &keys, &mut two, order), "`sorted` has 2");
        assert_says(prim::merge_sort_pairs(queue, &mut keys, &mut two, order), "`values` has 2");
        assert_says(prim::merge_sort(queue, &mut keys, order.bits(8..33)), "8..33");
        assert_says(prim::lower_bound(queue, &four, &keys, &mut two, order), "`positions` has 2");
        assert_says(prim::binary_search(queue, &four, &keys, &mut found, order), "`found` has 2");
        assert_says(
            prim::top_k(queue, &keys, &mut four, &mut wide, order),
            "`top` needs 4 keys, but there are only 3",
        );
        assert_says(prim::top_k(queue, &keys, &mut two, &mut wide, order), "`indices` has 4");
        assert_says(prim::partial_sort(queue, &mut keys, 4, order), "`count` needs 4");
        assert_says(prim::nth_element(queue, &mut keys, 3, order), "`nth` needs 4");
        assert_says(prim::find_if(queue, &keys, &mut wide, Compare::Less(2)), "`position` has 4");
        assert_eq!(queue.download(&keys).unwrap(), [3, 1, 2]);
    }
}

#[test]
fn signed_zeros_are_equal_and_every_nan_is_greatest() {
    let input = [0.0f32, -f32::NAN, -0.0, 0.0, f32::NAN, -1.0];
    let (ascending, order) = ([5, 0, 2, 3, 1, 4], Order::ASCENDING);
    for queue in &queues() {
        let (mut keys, mut values) =
            (queue.upload(&input).unwrap(), queue.upload(&[0u32, 1, 2, 3, 4, 5]).unwrap());
        let mut top = queue.alloc::<f32>(4).unwrap();
        assert_eq!(
            written::<u32>(queue, 4, |to| prim::top_k(
                queue,
                &keys,
                &mut top,
                to,
                Order::DESCENDING
            )),
            [1, 4, 0, 2]
        );

        prim::merge_sort_pairs(queue, &mut keys, &mut values, order).unwrap();
        assert_eq!(queue.download(&values).unwrap(), ascending);
        let bits = ascending.map(|from| input[from as usize].to_bits());
        assert_eq!(cast_slice::<_, u32>(&queue.download(&keys).unwrap()), bits);

        let needles = queue.upload(&[-0.0, f32::NAN]).unwrap();
        assert_eq!(
            written::<u32>(queue, 2, |to| prim::lower_bound(queue, &keys, &needles, to, order)),
            [1, 4]
        );
        assert_eq!(
            written::<u32>(queue, 2, |to| prim::upper_bound(queue, &keys, &needles, to, order)),
            [4, 6]
        );
        assert_eq!(written(queue, 1, |to| prim::search_n(queue, &keys, 3, -0.0, to, Equal)), [1]);
    }
}

#[test]
fn bit_range_that_ends_at_the_top_bit() {
    let (input, order) =
        ([0x2_0000_0001u64, 0x1_0000_0009, 0x1_0000_0003], Order::ASCENDING.bits(32..64));
    let expected = [input[1], input[2], input[0]];
    for queue in &queues() {
        let keys = queue.upload(&input).unwrap();
        assert_eq!(
            written(queue, 3, |to| prim::merge_sort_into(queue, &keys, to, order)),
            expected
        );
        assert_eq!(
            written(queue, 2, |to| prim::partial_sort_into(queue, &keys, to, order)),
            expected[..2]
        );
    }
}

#[test]
fn empty_input_succeeds() {
    for queue in &queues() {
        let [mut none, other] = [0, 0].map(|len| queue.alloc::<u32>(len).unwrap());
        let (seven, order) = (queue.upload(&[7u32]).unwrap(), Order::ASCENDING);
        prim::merge_sort(queue, &mut none, order).unwrap();
        prim::nth_element(queue, &mut none, 0, order).unwrap();
        prim::merge(queue, &other, &other, &mut none, order).unwrap();
        assert_eq!(written(queue, 1, |to| prim::merge(queue, &none, &seven, to, order)), [7]);
        assert_eq!(
            written::<u32>(queue, 1, |to| prim::upper_bound(queue, &none, &seven, to, order)),
            [0]
        );
        assert_eq!(written(queue, 1, |to| prim::adjacent_find(queue, &none, to, Equal)), [0]);
        assert_eq!(written(queue, 1, |to| prim::search(queue, &seven, &none, to, Equal)), [0]);
        assert_eq!(written(queue, 1, |to| prim::find_end(queue, &seven, &none, to, Equal)), [1]);
    }
}

#[test]
fn blocks_may_start_in_any_order() {
    const LEN: u32 = 30_000;
    let (falling, order) = (Vec::from_iter((0..LEN).rev()), Order::ASCENDING);
    for queue in &Vec::from_iter(hostile_queues()) {
        let mut keys = queue.upload(&falling).unwrap();
        assert_eq!(
            written(queue, 1, |to| prim::find_if(queue, &keys, to, Compare::Less(20_000))),
            [10_000]
        );
        assert_eq!(
            written(queue, 3, |to| prim::partial_sort_into(queue, &keys, to, order)),
            [0, 1, 2]
        );
        prim::merge_sort(queue, &mut keys, order).unwrap();
        assert!(queue.download(&keys).unwrap().into_iter().eq(0..LEN));
    }
}
