//! `bfs [DEVICE]` finds how many edges lie between one vertex of a graph and each other.
//!
//! Work is shared out by edges, so a vertex with very many costs no more than its share.

use anyhow::{Result, ensure};
use prim::{Call, Compare, op, zip2};

const UNSEEN: u32 = u32::MAX;

fn run(device: &str, vertices: usize) -> Result<()> {
    let mut random = fastrand::Rng::with_seed(1);
    let mut starts = vec![0u32];
    (0..vertices)
        .for_each(|at| starts.push(starts[at] + if at % 999 == 0 { 500 } else { random.u32(..6) }));
    let targets = Vec::from_iter((0..starts[vertices]).map(|_| random.u32(..vertices as u32)));
    let mut expected = vec![UNSEEN; vertices];
    expected[0] = 0;

    let queue = offload::Device::open(device)?.queue()?;
    let (offsets, edges) = (queue.upload(&starts)?, queue.upload(&targets)?);
    let (mut depths, mut frontier) = (queue.upload(&expected)?, queue.alloc::<u32>(vertices)?);
    let (mut sources, mut ranks) = (queue.alloc::<u32>(edges.len())?, queue.alloc(edges.len())?);
    let (mut width, mut leaving) = (queue.upload(&[1u64])?, queue.alloc(1)?);
    let mut depth = 0;
    while queue.download(&width)? != [0] {
        depth += 1;
        let degree = op!([offsets: &[u32]] |at: u32| -> u32 { offsets[at as usize + 1] - offsets[at as usize] });
        let degrees = prim::map(&frontier, degree);
        prim::expand(
            Call::on(&queue).len(&width),
            degrees,
            &mut sources,
            &mut ranks,
            &mut leaving,
        )?;
        let target = op!([offsets: &[u32], edges: &[u32]] |(vertex, rank): (u32, u32)| -> u32 {
            edges[(offsets[vertex as usize] + rank) as usize]
        });
        let reached = zip2(prim::gathered(&frontier, &sources), &ranks).map(target);
        let (call, here) = (Call::on(&queue).len(&leaving), prim::constant(depth, edges.len()));
        prim::scatter_with(call, here, reached, &mut depths, prim::Min)?;
        prim::positions_if(&queue, &depths, &mut frontier, &mut width, Compare::Equal(depth))?;
    }

    let mut waiting = std::collections::VecDeque::from([0]);
    while let Some(at) = waiting.pop_front() {
        for &next in &targets[starts[at] as usize..starts[at + 1] as usize] {
            if expected[next as usize] == UNSEEN {
                expected[next as usize] = expected[at] + 1;
                waiting.push_back(next as usize);
            }
        }
    }
    ensure!(queue.download(&depths)? == expected, "the depths differ");
    println!("searched {} edges to depth {} on {}", edges.len(), depth - 1, queue.device());
    Ok(())
}

fn main() -> Result<()> {
    run(&std::env::args().nth(1).unwrap_or("auto".into()), 200_000)
}

#[test]
fn agrees_with_a_queue() -> Result<()> {
    ["cpu", "sim32"].into_iter().try_for_each(|device| run(device, 3001))
}
