//! Operators whose answers contradict each other. Results may be anything, but no access may stray.

use prim::offload::{Device, Queue};
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

/// Says yes this many times in eight, whatever it is asked.
#[derive(Clone, Copy)]
#[repr(C)]
struct Erratic(u32);

impl Erratic {
    fn answer(self) -> bool {
        static CALLS: AtomicU32 = AtomicU32::new(0);
        let mixed = CALLS.fetch_add(1, Relaxed).wrapping_mul(0x9e37_79b9);
        (mixed ^ mixed >> 15).wrapping_mul(0x85eb_ca6b) >> 29 < self.0
    }
}

impl prim_kernels::Predicate for Erratic {
    type Item = u32;

    fn test(self, _: u32) -> bool {
        self.answer()
    }
}

impl prim_kernels::Equality for Erratic {
    type Item = u32;

    fn equal(self, _: u32, _: u32) -> bool {
        self.answer()
    }
}

impl prim_kernels::Comparator for Erratic {
    type Item = u32;

    fn less(self, _: u32, _: u32) -> bool {
        self.answer()
    }
}

prim_kernels::instances! {
    select user_select: Erratic;
    find_if user_find: Erratic;
    runs user_runs: Erratic;
    search user_search: Erratic;
    order user_order: Erratic;
}

/// Runs each call that takes such an operator, and checks how it ends.
fn run_all(queue: &Queue, len: usize, erratic: Erratic) -> prim::Result<()> {
    let input = queue.upload(&Vec::from_iter(0..len as u32))?;
    let (left, right) = input.as_slice().split_at(len / 3)?;
    let (mut a, mut b, mut c) =
        (queue.alloc::<u32>(len)?, queue.alloc::<u32>(len)?, queue.alloc::<u32>(len)?);
    let (mut count, mut counts) = (queue.alloc::<u64>(1)?, queue.alloc::<u64>(2)?);

    let mut failures = String::new();
    macro_rules! calls {
        ($($name:ident($($argument:expr),*);)*) => {$(
            if let Err(error) = prim::$name(queue, $($argument),*).and_then(|()| Ok(queue.synchronize()?)) {
                failures += &format!("\n{}: {error}", stringify!($name));
            }
        )*};
    }
    calls! {
        select_if(&input, &mut a, &mut count, erratic);
        select_if_in_place(&mut a, &mut count, erratic);
        select_by_key(&input, &input, &mut a, &mut count, erratic);
        positions_if(&input, &mut a, &mut count, erratic);
        partition_if(&input, &mut a, &mut b, &mut count, erratic);
        partition_three_way(&input, [&mut a, &mut b, &mut c], &mut counts, [erratic; 2]);
        find_if(&input, &mut count, erratic);
        unique(&input, &mut a, &mut count, erratic);
        unique_by_key(&input, &input, &mut a, &mut b, &mut count, erratic);
        run_lengths(&input, &mut a, &mut b, &mut count, erratic);
        non_trivial_runs(&input, &mut a, &mut b, &mut count, erratic);
        adjacent_find(&input, &mut count, erratic);
        find_end(&input, left.slice(..9)?, &mut count, erratic);
        search_n(&input, 20, 0, &mut count, erratic);
        merge(left, right, &mut a, erratic);
        merge_pairs((left, left), (right, right), (&mut a, &mut b), erratic);
        merge_sort(&mut a, erratic);
        merge_sort_pairs(&mut a, &mut b, erratic);
        top_k(&input, a.slice_mut(..20)?, b.slice_mut(..20)?, erratic);
        set_union(left, right, &mut a, &mut count, erratic);
        set_intersection(left, right, &mut a, &mut count, erratic);
        lower_bound(&input, &input, &mut a, erratic);
        upper_bound(left, &input, &mut a, erratic);
    }
    assert!(failures.is_empty(), "with {len} items:{failures}");
    Ok(())
}

#[test]
fn nothing_strays_on_sim32() -> prim::Result<()> {
    run_all(&Device::open("sim32")?.queue()?, 9001, Erratic(4))
}

#[test]
fn nothing_strays_on_sim64() -> prim::Result<()> {
    run_all(&Device::open("sim64")?.queue()?, 9001, Erratic(7))
}

#[test]
fn nothing_strays_on_the_cpu() -> prim::Result<()> {
    let queue = Device::open("cpu")?.queue()?;
    [(100, 4), (150_001, 1), (150_001, 6)]
        .into_iter()
        .try_for_each(|(len, odds)| run_all(&queue, len, Erratic(odds)))
}
