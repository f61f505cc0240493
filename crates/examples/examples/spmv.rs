//! `spmv [DEVICE]` multiplies a sparse matrix in CSR form by a vector, in one pass.

use anyhow::{Result, ensure};
use prim::{Segments, Sum, op, zip2};

fn run(device: &str, rows: usize) -> Result<()> {
    // Small whole numbers keep the sums exact, in whatever order they are added.
    let mut random = fastrand::Rng::with_seed(1);
    let mut offsets = vec![0u32];
    (0..rows).for_each(|row| offsets.push(offsets[row] + random.u32(..30)));
    let entries = offsets[rows] as usize;
    let columns = Vec::from_iter((0..entries).map(|_| random.u32(..rows as u32)));
    let values = Vec::from_iter((0..entries).map(|_| f32::from(random.i8(..))));
    let vector = Vec::from_iter((0..rows).map(|_| f32::from(random.i8(..))));

    let queue = offload::Device::open(device)?.queue()?;
    let (starts, at, a) =
        (queue.upload(&offsets)?, queue.upload(&columns)?, queue.upload(&values)?);
    let (x, mut y) = (queue.upload(&vector)?, queue.alloc(rows)?);
    let products =
        zip2(&a, &at).map(op!([x: &[f32]] |(a, at): (f32, u32)| -> f32 { a * x[at as usize] }));
    prim::segmented_reduce(&queue, products, Segments::offsets(&starts), &mut y, Sum)?;

    for (row, sum) in offsets.windows(2).zip(queue.download(&y)?) {
        let products =
            (row[0] as usize..row[1] as usize).map(|at| values[at] * vector[columns[at] as usize]);
        ensure!(sum == products.sum::<f32>(), "the row at {row:?} does not sum to {sum}");
    }
    println!("multiplied {entries} entries in {rows} rows on {}", queue.device());
    Ok(())
}

fn main() -> Result<()> {
    run(&std::env::args().nth(1).unwrap_or("auto".into()), 100_000)
}

#[test]
fn agrees_with_a_loop() -> Result<()> {
    ["cpu", "sim32", "sim64"].into_iter().try_for_each(|device| run(device, 1500))
}
