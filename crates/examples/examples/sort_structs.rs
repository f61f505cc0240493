//! `sort_structs [DEVICE]` sorts points by their distance from a place that is chosen at run time.

use anyhow::{Result, ensure};
use own_code::points::{Nearer, Point};

fn run(device: &str, len: u32) -> Result<()> {
    // On a grid many distances are equal, which shows that the sort is stable.
    let mut random = fastrand::Rng::with_seed(2);
    let point = |line| Point { at: [random.i8(..).into(), random.i8(..).into()], line };
    let mut points: Vec<_> = (0..len).map(point).collect();
    let nearer = Nearer([12.0, -7.0]);

    let queue = offload::Device::open(device)?.queue()?;
    let mut buffer = queue.upload(&points)?;
    prim::merge_sort(&queue, &mut buffer, nearer)?;
    let sorted = queue.download(&buffer)?;

    points.sort_by(|&a, &b| nearer.squared_distance(a).total_cmp(&nearer.squared_distance(b)));
    ensure!(sorted == points, "the standard library's sort disagrees");
    println!("sorted {len} points on {}; the nearest is {:?}", queue.device(), sorted[0]);
    Ok(())
}

fn main() -> Result<()> {
    run(&std::env::args().nth(1).unwrap_or("auto".into()), 300_000)
}

#[test]
fn agrees_with_the_standard_library() -> Result<()> {
    ["cpu", "sim32", "sim64"].into_iter().try_for_each(|device| run(device, 5003))
}
