//! Closures as operators, conditions, orders and equalities.

use crate::{LEN, numbers, on_each_device};
use prim::{Segments, op};

mod geometry {
    pub(super) const SCALE: u32 = 3;

    prim::plain! {
        #[derive(Debug, PartialEq)]
        pub(super) struct Span { pub(super) low: u32, pub(super) high: u32 }
    }

    impl Span {
        pub(super) fn around(value: u32) -> Self {
            Self { low: value, high: value * SCALE }
        }

        pub(super) fn cover(self, other: Self) -> Self {
            Self { low: std::cmp::min(self.low, other.low), high: self.high.max(other.high) }
        }

        /// No closure calls this, so it need not suit a GPU.
        pub(super) fn describe(self) -> String {
            format!("{}..{}", self.low, self.high)
        }
    }
}
use geometry::*;

#[test]
fn a_map_and_an_operator_use_the_crates_own_items() {
    on_each_device(|queue| {
        let values = numbers(LEN, 1 << 20);
        let on_device = queue.upload(&values)?;
        let spans = prim::map(&on_device, op!(|value: u32| -> Span { Span::around(value) }));
        let cover = op!(|a: Span, b: Span| -> Span { a.cover(b) });
        let cover_of =
            |values: &[u32]| values.iter().map(|&it| Span::around(it)).reduce(Span::cover);

        let whole = prim::reduce(queue, spans, cover)?.get()?;
        assert_eq!(whole.map(Span::describe), cover_of(&values).map(Span::describe));
        let mut covers = queue.alloc(LEN.div_ceil(100))?;
        prim::segmented_reduce(queue, spans, Segments::of_size(100), &mut covers, cover)?;
        assert_eq!(queue.download(&covers)?, Vec::from_iter(values.chunks(100).flat_map(cover_of)));
        Ok(())
    });
}

#[test]
fn a_scan_of_tuples_keeps_their_order() {
    on_each_device(|queue| {
        let bytes = numbers(LEN, 256);
        let (on_device, base) = (queue.upload(&bytes)?, 257);
        let steps =
            prim::map(&on_device, op!([base: u32] |byte: u32| -> (u32, u32) { (base, byte) }));
        let compose = op!(|(a, b): (u32, u32), (c, d): (u32, u32)| -> (u32, u32) {
            (a.wrapping_mul(c), b.wrapping_mul(c).wrapping_add(d))
        });
        let mut prefixes = queue.alloc(LEN)?;
        prim::exclusive_scan(queue, steps, &mut prefixes, (1, 0), compose)?;
        let mut hash = 0u32;
        for (prefix, byte) in queue.download(&prefixes)?.into_iter().zip(bytes) {
            assert_eq!({ prefix.1 }, hash);
            hash = hash.wrapping_mul(base).wrapping_add(byte);
        }
        assert_eq!(prim::reduce(queue, prefixes.slice(..1)?, compose)?.get()?, Some((1, 0)));
        Ok(())
    });
}

#[test]
fn functions_work_in_place_and_on_neighbours() {
    on_each_device(|queue| {
        let values = numbers(LEN, 1000);
        let (mut items, mut gaps) = (queue.upload(&values)?, queue.alloc(LEN)?);
        let step = op!([by: u32 = 2 + 3, doubles: bool = true] |item: u32| -> u32 {
            (item + by) << u32::from(doubles)
        });
        prim::transform_in_place(queue, &mut items, step)?;
        assert_eq!(queue.download(&items)?, Vec::from_iter(values.iter().map(|it| 2 * (it + 5))));
        let gap = op!(|a: u32, b: u32| -> u32 { a.abs_diff(b) });
        prim::adjacent_difference(queue, &items, &mut gaps, prim::Neighbour::Left, gap)?;
        let expected = values.windows(2).map(|pair| 2 * pair[0].abs_diff(pair[1]));
        assert_eq!(queue.download(&gaps)?[1..], Vec::from_iter(expected));
        Ok(())
    });
}

#[test]
fn an_equality_reads_a_captured_slice() {
    on_each_device(|queue| {
        let colours = queue.upload(&[4u8, 4, 9, 9, 9, 4])?;
        let same_colour = op!([colours: &[u8]] |a: u32, b: u32| -> bool {
            colours[a as usize] == colours[b as usize]
        });
        let (mut firsts, mut count) = (queue.alloc(3)?, queue.alloc(1)?);
        prim::unique(queue, prim::counting(0u32, 1, 6), &mut firsts, &mut count, same_colour)?;
        assert_eq!(queue.download(&firsts)?, [0, 2, 5]);
        Ok(())
    });
}

#[test]
fn the_built_in_operations_have_defined_edges() {
    use prim::Arithmetic::{Divide, Max, Min};
    use prim::Bitwise::{And, Or, ShiftLeft, ShiftRight, Xor};

    /// Repeats the items over several tiles, since whole tiles take another path.
    fn apply<T: prim::Element>(
        queue: &offload::Queue,
        [left, right]: [[T; 5]; 2],
        operation: impl prim::Binary<T, T, Output = T>,
    ) -> anyhow::Result<Vec<T>> {
        let (mut left, right) =
            (queue.upload(&left.repeat(1000))?, queue.upload(&right.repeat(1000))?);
        prim::zip_in_place(queue, &mut left, &right, operation)?;
        Ok(queue.download(&left)?[..5].to_vec())
    }
    on_each_device(|queue| {
        let signed = [[-7i8, 7, -128, 5, -128], [2, -2, -1, 0, 8]];
        assert_eq!(apply(queue, signed, Divide)?, [-3, -3, -128, 0, -16]);
        assert_eq!(apply(queue, signed, Min)?, [-7, -2, -128, 0, -128]);
        assert_eq!(apply(queue, signed, ShiftRight)?, [-2, 0, -1, 5, -1]);
        assert_eq!(apply(queue, signed, ShiftLeft)?, [-28, 0, 0, 5, 0]);
        let unsigned = [[249u8, 7, 128, 5, 128], [2, 254, 255, 0, 7]];
        assert_eq!(apply(queue, unsigned, Divide)?, [124, 0, 0, 0, 18]);
        assert_eq!(apply(queue, unsigned, Max)?, [249, 254, 255, 5, 128]);
        assert_eq!(apply(queue, unsigned, ShiftRight)?, [62, 0, 0, 5, 1]);
        assert_eq!(apply(queue, unsigned, And)?, [0, 6, 128, 0, 0]);
        assert_eq!(apply(queue, unsigned, Or)?, [251, 255, 255, 5, 135]);
        assert_eq!(apply(queue, unsigned, Xor)?, [251, 249, 127, 5, 135]);
        let floats = [[1.0f32, f32::NAN, 2.0, 0.0, -0.0], [4.0, 1.0, f32::NAN, -0.0, 0.0]];
        let text = |operation| apply(queue, floats, operation).map(|items| format!("{items:?}"));
        assert_eq!(text(Min)?, "[1.0, NaN, NaN, -0.0, -0.0]");
        assert_eq!(text(Max)?, "[4.0, NaN, NaN, 0.0, 0.0]");
        assert_eq!(text(Divide)?, "[0.25, NaN, NaN, NaN, NaN]");
        Ok(())
    });
}

#[test]
fn segments_and_keys_give_the_same_of_a_closure_as_of_its_stored_results() {
    on_each_device(|queue| {
        let mut ends = numbers(300, LEN as u32);
        ends.sort();
        let (values, offsets) = (queue.upload(&numbers(LEN, 1000))?, queue.upload(&ends)?);
        let lazy = prim::map(&values, op!(|value: u32| -> i32 { 500 - value as i32 }));
        let (mut stored, mut keys) = (queue.alloc(LEN)?, queue.alloc::<u8>(LEN)?);
        prim::copy(queue, lazy, &mut stored)?;
        prim::compare(queue, &values, &mut keys, prim::Compare::Less(100))?;

        macro_rules! assert_same {
            ($len:expr, |$input:ident, $output:ident| $call:expr) => {{
                let mut outputs = [queue.alloc($len)?, queue.alloc($len)?];
                let ($input, $output) = (lazy, &mut outputs[0]);
                $call?;
                let ($input, $output) = (&stored, &mut outputs[1]);
                $call?;
                assert_eq!(queue.download(&outputs[0])?, queue.download(&outputs[1])?);
            }};
        }
        use prim::{ArgMax, Sum, inclusive_segmented_scan, segmented_reduce};
        let long = queue.upload(&[3u32, 700, 700, 9000, 13_000])?;
        for (segments, count) in [
            (Segments::offsets(&long), 4),
            (Segments::offsets(&offsets), 299),
            (Segments::of_size(37), 352),
        ] {
            assert_same!(count, |x, y| segmented_reduce(queue, x, segments, y, ArgMax));
            assert_same!(LEN, |x, y| inclusive_segmented_scan(queue, x, segments, y, Sum));
        }
        assert_same!(LEN, |x, y| prim::exclusive_scan_by_key(queue, &keys, x, y, 7, Sum));
        assert_same!(LEN, |x, y| prim::inclusive_scan(queue, x, y, Sum));
        assert_same!(1, |x, y| prim::reduce_into(queue, x, y, ArgMax));
        assert_same!(9, |x, y| prim::partial_sort_into(queue, x, y, prim::Order::ASCENDING));

        let stored = queue.download(&stored)?;
        let extremes = stored.iter().min().zip(stored.iter().max());
        let summary =
            extremes.map(|(&least, &most)| (stored.iter().sum::<i32>().into(), least, most));
        assert_eq!(prim::reduce(queue, lazy, prim::Summary)?.get()?, summary);
        Ok(())
    });
}
