//! Strided copies, against a plain reference.

use crate::queues;
use prim::{Error, Strided};

fn strided_reference(source: &[u16], start: usize, shape: &[usize], strides: &[isize]) -> Vec<u16> {
    let Some((&len, inner)) = shape.split_first() else { return vec![source[start]] };
    let start_of = |place| start.wrapping_add_signed(place as isize * strides[0]);
    (0..len)
        .flat_map(|place| strided_reference(source, start_of(place), inner, &strides[1..]))
        .collect()
}

#[test]
fn strided_copies_turn_reverse_and_repeat() -> prim::Result<()> {
    let source = Vec::from_iter((0..70_000u32).map(|item| (item * 7) as u16));
    let cases: [(usize, &[usize], &[isize]); 11] = [
        (5, &[], &[]),
        (3, &[2, 1, 50], &[50, 9, 1]),
        (4999, &[2500], &[-2]),
        (0, &[70, 130], &[1, 70]),
        (0, &[3, 2000], &[1, 3]),
        (0, &[2000, 2], &[1, 2000]),
        (59, &[3, 60, 2, 35], &[4200, -1, 60, 120]),
        (0, &[40, 30], &[0, 2]),
        (0, &[30, 40], &[2, 0]),
        (0, &[2; 9], &[1, 2, 4, 8, 16, 32, 64, 128, 256]),
        (0, &[280, 250], &[1, 280]),
    ];
    for queue in queues() {
        let items = queue.upload(&source)?;
        for (start, shape, strides) in cases {
            let mut target = queue.alloc(shape.iter().product())?;
            prim::copy_strided(&queue, &items, Strided::new(start, shape, strides), &mut target)?;
            let expected = strided_reference(&source, start, shape, strides);
            assert!(queue.download(&target)? == expected, "{shape:?} by {strides:?} on {queue:?}");
        }
        for (start, stride) in [(0, -1), (69_999, 1), (0, isize::MAX)] {
            let layout = Strided::new(start, &[2], std::slice::from_ref(&stride));
            let refusal = prim::copy_strided(&queue, &items, layout, &mut queue.alloc(2)?);
            assert!(matches!(refusal, Err(Error::StridesOutOfBounds { .. })), "{refusal:?}");
        }
    }
    Ok(())
}
