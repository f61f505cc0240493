//! A second length held on the device, against the same call on a shorter slice.

use crate::queues;
use crate::refusals::assert_says;
use fastrand::Rng;
use offload::{Buffer, Queue, Slice};
use prim::{Call, Order, Tables};

const UP: Order = Order::ASCENDING;

/// The results of a merge of pairs, a union and a search, each with `right` as its second input.
fn results<'a>(
    call: impl Fn() -> Call<'a>,
    queue: &Queue,
    left: &'a Buffer<u32>,
    right: Slice<'a, u32>,
) -> [Vec<u32>; 3] {
    let total = left.len() + right.len();
    let [mut keys, mut values, mut union] = [(); 3].map(|()| queue.alloc::<u32>(total).unwrap());
    let (mut positions, mut count) = (queue.alloc(left.len()).unwrap(), queue.alloc(1).unwrap());
    prim::merge_pairs(call(), (left, left), (right, right), (&mut keys, &mut values), UP).unwrap();
    prim::set_union(call(), left, right, &mut union, &mut count, UP).unwrap();
    prim::upper_bound(call(), right, left, &mut positions, UP).unwrap();
    // No key is zero, so this drops the places that were left as they were.
    let written =
        |buffer| Vec::from_iter(queue.download(buffer).unwrap().into_iter().filter(|&it| it != 0));
    [written(&values), written(&union), queue.download(&positions).unwrap()]
}

#[test]
fn only_so_many_of_the_second_input_count() {
    let mut rng = Rng::with_seed(0);
    for queue in &queues() {
        for (left_len, held) in [(20_000, 7_001), (300, 0), (5, 9_000)] {
            let mut sorted = |len| {
                let mut keys = Vec::from_iter((0..len).map(|_| rng.u32(1..5_000)));
                keys.sort_unstable();
                keys
            };
            let left = queue.upload(&sorted(left_len)).unwrap();
            let right = queue.upload(&[sorted(held), vec![1; 4_000]].concat()).unwrap();
            let len = queue.upload(&[held as u32]).unwrap();
            assert_eq!(
                results(|| Call::on(queue).second_len(&len), queue, &left, right.as_slice()),
                results(|| Call::on(queue), queue, &left, right.slice(..held).unwrap()),
            );
        }
    }
}

#[test]
fn it_is_refused_where_it_has_no_meaning_or_is_too_long() {
    for queue in &queues() {
        let (mut keys, len) = (queue.upload(&[1u32, 2]).unwrap(), queue.upload(&[3u64]).unwrap());
        let (call, mut found) = (|| Call::on(queue).second_len(&len), queue.alloc(2).unwrap());
        assert_says(prim::sort(call(), &mut keys), "second length");
        let tables = Tables::rows(&keys, 2);
        assert_says(prim::binary_search(call(), tables, &keys, &mut found, UP), "second length");
        let outcome = prim::binary_search(call(), &keys, &keys, &mut found, UP);
        assert!(outcome.is_err() || queue.synchronize().is_err());
    }
}
