//! Repeating items by counts.

use crate::queues;
use crate::refusals::assert_says;
use crate::selections::{assert_overflows, finish};

#[test]
fn any_mixture_of_counts() -> prim::Result<()> {
    let mut random = fastrand::Rng::with_seed(3);
    let small = Vec::from_iter((0..3000).map(|_| random.i32(0..4)));
    let mut sparse = vec![0; 20_000];
    (sparse[1023], sparse[1024], sparse[19_999]) = (70_000, 1, 5);
    for (queue, counts) in
        queues().iter().flat_map(|queue| [&small, &sparse, &vec![]].map(|it| (queue, it.clone())))
    {
        let copies =
            (0..).zip(&counts).flat_map(|(item, &count)| (0..count).map(move |rank| (item, rank)));
        let (sources, ranks): (Vec<i32>, Vec<i32>) = copies.unzip();
        let (len, items) =
            (sources.len(), Vec::from_iter((0..counts.len() as i32).map(|item| [item; 3])));
        let (counts, mut total) = (queue.upload(&counts)?, queue.upload(&[77])?);

        let (mut first, mut second) = (queue.alloc(len)?, queue.alloc(len)?);
        prim::expand(queue, &counts, &mut first, &mut second, &mut total)?;
        assert!(queue.download::<i32>(&first)? == sources && queue.download(&second)? == ranks);
        assert_eq!(queue.download(&total)?, [len as u64]);

        let mut output = queue.alloc(len + 2)?;
        prim::repeat(queue, &queue.upload(&items)?, &counts, &mut output, &mut total)?;
        let expected = sources.iter().chain(&[0, 0]).map(|&item| [item; 3]);
        assert!(queue.download(&output)?.into_iter().eq(expected), "on {}", queue.device());
    }
    Ok(())
}

#[test]
fn counts_that_are_negative_or_do_not_fit() -> prim::Result<()> {
    for queue in &queues() {
        let (items, mut output, mut total) =
            (queue.upload(b"abc")?, queue.alloc(4)?, queue.alloc(1)?);
        for (counts, copies) in [([1, 2, 3], 6), ([1, 2, u64::MAX], usize::MAX)] {
            let call =
                prim::repeat(queue, &items, &queue.upload(&counts)?, &mut output, &mut total);
            assert_overflows(queue, call, [copies, 4]);
            assert_eq!(
                (queue.download(&output)?, queue.download(&total)?),
                (b"abbc".into(), vec![4])
            );
        }
        let call =
            prim::repeat(queue, &items, &queue.upload(&[1, -1, 1])?, &mut output, &mut total);
        assert_says(finish(queue, call), "must not be negative");

        let (counts, two) = (queue.upload(&[1u32, 2, 9])?, queue.upload(&[2u64])?);
        prim::repeat(prim::Call::on(queue).len(&two), &items, &counts, &mut output, &mut total)?;
        assert_eq!(queue.download(&total)?, [3]);
    }
    Ok(())
}
