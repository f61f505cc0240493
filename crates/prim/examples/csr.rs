//! Builds a graph's compressed sparse rows from a list of edges, which may repeat.
//!
//! The number of distinct edges stays on the device, so no call waits for the one before.
//!
//! `cargo run --release -p ironstone-prim --example csr -- 100000000`

use offload::{Buffer, Device, Queue};
use prim::{Call, Equal, Order};
use std::error::Error;
use std::time::Instant;

/// The targets of vertex `v` are `targets[offsets[v]..offsets[v + 1]]`, in order.
struct Graph {
    offsets: Buffer<u64>,
    targets: Buffer<u32>,
}

/// The source in the high half, and the target in the low.
type Edge = u64;

fn main() -> Result<(), Box<dyn Error>> {
    let edges = std::env::args().nth(1).map_or(Ok(1_000_000), |edges| edges.parse())?;
    build_and_check(&Device::best()?.queue()?, edges / 16 + 1, edges)
}

fn build(queue: &Queue, vertices: usize, mut edges: Buffer<Edge>) -> prim::Result<Graph> {
    // Places past the distinct edges keep a value that no search stops at.
    let (mut distinct, mut count) = (queue.alloc(edges.len())?, queue.alloc(1)?);
    prim::fill(queue, &mut distinct, Edge::MAX)?;
    prim::sort(queue, &mut edges)?;
    prim::unique(queue, &edges, &mut distinct, &mut count, Equal)?;

    // A vertex's row starts where an edge from it to vertex 0 would be.
    let (mut firsts, mut offsets) = (queue.alloc(vertices + 1)?, queue.alloc(vertices + 1)?);
    prim::iota(queue, &mut firsts, 0, 1 << 32)?;
    prim::lower_bound(queue, &distinct, &firsts, &mut offsets, Order::ASCENDING)?;

    let mut targets = queue.alloc(edges.len())?;
    prim::cast(Call::on(queue).len(&count), &distinct, &mut targets)?;
    Ok(Graph { offsets, targets })
}

fn build_and_check(queue: &Queue, vertices: usize, edges: usize) -> Result<(), Box<dyn Error>> {
    let (mut rng, bound) = (fastrand::Rng::with_seed(1), u64::from(u32::try_from(vertices)?));
    let mut edges: Vec<_> = (0..edges).map(|_| rng.u64(..bound) << 32 | rng.u64(..bound)).collect();

    let (uploaded, began) = (queue.upload(&edges)?, Instant::now());
    let graph = build(queue, vertices, uploaded)?;
    queue.synchronize()?;
    println!("{} edges on {}: {:.1?}", edges.len(), queue.device(), began.elapsed());

    let (offsets, targets) = (queue.download(&graph.offsets)?, queue.download(&graph.targets)?);
    let found = (0..).zip(offsets.windows(2)).flat_map(|(source, row): (u64, _)| {
        let targets = &targets[row[0] as usize..row[1] as usize];
        targets.iter().map(move |&target| source << 32 | u64::from(target))
    });
    edges.sort_unstable();
    edges.dedup();
    assert!(found.eq(edges), "the rows do not hold the distinct edges");
    Ok(())
}

#[test]
fn rows_hold_the_distinct_edges() -> Result<(), Box<dyn Error>> {
    for (device, vertices, edges) in [("cpu", 300, 50_000), ("sim32", 40, 3000), ("sim64", 9, 0)] {
        build_and_check(&Device::open(device)?.queue()?, vertices, edges)?;
    }
    Ok(())
}
