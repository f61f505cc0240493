//! `softmax [DEVICE]` turns each row of logits into probabilities, with no temporary array.

use anyhow::{Result, ensure};
use prim::{Max, Segments, Sum, op, per_segment, zip2};

fn run(device: &str, rows: usize, width: usize) -> Result<()> {
    let mut random = fastrand::Rng::with_seed(1);
    let logits = Vec::from_iter((0..rows * width).map(|_| 100.0 + 20.0 * random.f32()));

    let queue = offload::Device::open(device)?.queue()?;
    let (x, shape) = (queue.upload(&logits)?, Segments::rows(width));
    let (mut tops, mut totals, mut y) =
        (queue.alloc(rows)?, queue.alloc(rows)?, queue.alloc(x.len())?);
    prim::segmented_reduce(&queue, &x, shape, &mut tops, Max)?;
    let top = per_segment(&tops, shape, x.len());
    let weights = zip2(&x, top).map(op!(|(x, top): (f32, f32)| -> f32 { (x - top).exp() }));
    prim::segmented_reduce(&queue, weights, shape, &mut totals, Sum)?;
    let share = op!(|x: f32, top: f32, total: f32| -> f32 { (x - top).exp() / total });
    prim::transform(
        &queue,
        prim::zip3(&x, top, per_segment(&totals, shape, x.len())),
        &mut y,
        share,
    )?;

    for (logits, shares) in logits.chunks(width).zip(queue.download(&y)?.chunks(width)) {
        let total: f64 = logits.iter().map(|&x| f64::from(x).exp()).sum();
        for (&x, &share) in logits.iter().zip(shares) {
            let exact = f64::from(x).exp() / total;
            ensure!((f64::from(share) / exact - 1.0).abs() < 1e-5, "{share} should be {exact}");
        }
    }
    println!("normalised {rows} rows of {width} on {}", queue.device());
    Ok(())
}

fn main() -> Result<()> {
    run(&std::env::args().nth(1).unwrap_or("auto".into()), 32, 32_000)
}

#[test]
fn agrees_with_a_loop() -> Result<()> {
    ["cpu", "sim32", "sim64"].into_iter().try_for_each(|device| run(device, 21, 1001))
}
