//! `point_cloud [DEVICE]` moves, crops and measures a scan, with an operator of its own at each step.
//! The number of points that are kept stays on the device, as the length of the later steps.

use anyhow::{Result, ensure};
use own_code::points::{Bounds, Enclose, Point, SameLine, Shift, Within};
use prim::{Call, Segments};
use prim_kernels::operator::Operator;
use prim_kernels::{Map, Predicate};

const LINE: usize = 100;
const SHIFT: Shift = Shift([-0.5, -0.25]);
const CROP: Within = Within(0.2);

fn run(device: &str, lines: usize) -> Result<()> {
    let mut random = fastrand::Rng::with_seed(3);
    let point = |index| Point { at: [random.f32(), random.f32()], line: (index / LINE) as u32 };
    let scan: Vec<_> = (0..lines * LINE).map(point).collect();

    let queue = &offload::Device::open(device)?.queue()?;
    let (mut points, mut line_bounds) = (queue.upload(&scan)?, queue.alloc(lines)?);
    prim::transform_in_place(queue, &mut points, SHIFT)?;
    prim::segmented_reduce(queue, &points, Segments::of_size(LINE), &mut line_bounds, Enclose)?;

    let (mut kept, mut count) = (queue.alloc(scan.len())?, queue.alloc(1)?);
    prim::select_if(queue, &points, &mut kept, &mut count, CROP)?;
    let bounds = prim::reduce(Call::on(queue).len(&count), &kept, Enclose)?;

    let (mut firsts, mut lines_kept) = (queue.alloc(lines)?, queue.alloc(1)?);
    prim::unique(Call::on(queue).len(&count), &kept, &mut firsts, &mut lines_kept, SameLine)?;
    let (mut first_kept, mut first_pair) = (queue.alloc(1)?, queue.alloc(1)?);
    prim::find_if(queue, &points, &mut first_kept, CROP)?;
    prim::adjacent_find(Call::on(queue).len(&count), &kept, &mut first_pair, SameLine)?;

    // The same operators in plain loops.
    let moved: Vec<_> = scan.iter().map(|&point| SHIFT.map(point, 0)).collect();
    let mut inside: Vec<_> = moved.iter().copied().filter(|&point| CROP.test(point)).collect();
    let (bounds, of_lines) = (bounds.get()?, queue.download(&line_bounds)?);
    ensure!(bounds == enclose(&inside));
    ensure!(of_lines.into_iter().map(Some).eq(moved.chunks(LINE).map(enclose)));
    let first = moved.iter().take_while(|&&point| !CROP.test(point)).count();
    ensure!(queue.download(&first_kept)? == [first as u64]);
    let pair = inside.windows(2).position(|pair| pair[0].line == pair[1].line);
    ensure!(queue.download(&first_pair)? == [pair.unwrap_or(inside.len()) as u64]);
    inside.dedup_by_key(|point| point.line);
    ensure!(queue.download(firsts.slice(..queue.download(&lines_kept)?[0] as usize)?)? == inside);

    println!("kept {} points on {}, in {bounds:?}", queue.download(&count)?[0], queue.device());
    Ok(())
}

fn enclose(points: &[Point]) -> Option<Bounds> {
    points.iter().map(|&point| Enclose.lift(point, 0)).reduce(|a, b| Enclose.combine(a, b))
}

fn main() -> Result<()> {
    run(&std::env::args().nth(1).unwrap_or("auto".into()), 3000)
}

#[test]
fn agrees_with_loops() -> Result<()> {
    ["cpu", "sim32", "sim64"].into_iter().try_for_each(|device| run(device, 71))
}
