//! `beside_cub LIBRARY [ITEMS]` times fused calls beside CUB's with the same iterators, on `cuda:0`,
//! and checks that both give the same results. `LIBRARY` is built from `peer/fused.cu`.

use anyhow::{Result, ensure};
use offload::{Buffer, Queue};
use prim::{Segments, Sum, op, zip2};
use std::ffi::{c_int, c_void};

/// Mirrors `Arguments` in `peer/fused.cu`.
#[repr(C)]
struct Arguments {
    inputs: [*const c_void; 4],
    outputs: [*mut c_void; 3],
    scratch: *mut c_void,
    scratch_bytes: usize,
    stream: *mut c_void,
    items: c_int,
    rows: c_int,
}

const SCRATCH_BYTES: usize = 64 << 20;
/// The entries of the dense vector, which fits the cache.
const COLUMNS: u32 = 1 << 20;

struct Race {
    queue: Queue,
    peer: libloading::Library,
    items: usize,
}

impl Race {
    /// Times `ours` and the peer's `function`. Each writes two columns of `rows` and a count.
    fn run(
        &self,
        (case, function): (&str, &str),
        inputs: &[*const c_void],
        rows: usize,
        ours: impl Fn(&mut [Buffer<f32>; 2], &mut Buffer<u64>) -> prim::Result<()>,
    ) -> Result<()> {
        let queue = &self.queue;
        let outputs = || anyhow::Ok(([queue.alloc(rows)?, queue.alloc(rows)?], queue.alloc(1)?));
        let ((mut own, mut own_count), (peers, peers_count)) = (outputs()?, outputs()?);
        let scratch = queue.alloc::<u8>(SCRATCH_BYTES)?;
        let arguments = Arguments {
            inputs: std::array::from_fn(|at| inputs[at.min(inputs.len() - 1)]),
            outputs: [address(&peers[0]), address(&peers[1]), address(&peers_count)]
                .map(|it| it.cast_mut()),
            scratch: address(&scratch).cast_mut(),
            scratch_bytes: SCRATCH_BYTES,
            stream: queue.raw_stream().unwrap_or_default(),
            items: self.items.try_into()?,
            rows: rows.try_into()?,
        };
        // SAFETY: the library's functions have this signature.
        let peer = unsafe { self.peer.get::<unsafe extern "C" fn(&Arguments) -> c_int>(function) }?;

        // They take turns, so that both meet the same clocks.
        let mut times = [Vec::new(), Vec::new()];
        for _ in 0..11 {
            times[0].push(seconds(queue, || Ok(ours(&mut own, &mut own_count)?))?);
            times[1].push(seconds(queue, || {
                // SAFETY: the buffers are as long as the function needs.
                ensure!(unsafe { peer(&arguments) } == 0, "CUB failed");
                Ok(())
            })?);
        }
        for (own, peers) in own.iter().zip(&peers) {
            let mut pairs = queue.download(own)?.into_iter().zip(queue.download(peers)?);
            ensure!(pairs.all(|(a, b)| (a - b).abs() <= 1e-4 * b.abs()), "{case}: results differ");
        }
        ensure!(
            queue.download(&own_count)? == queue.download(&peers_count)?,
            "{case}: counts differ"
        );
        let [own, peers] =
            times.map(|mut times| 1e6 * *times.select_nth_unstable_by(5, f64::total_cmp).1);
        println!("{case:<34} {own:>9.1} µs, CUB {peers:>9.1} µs, ratio {:.2}", peers / own);
        Ok(())
    }
}

/// The device's time for one of several runs in a row, after one that keeps it busy meanwhile.
fn seconds(queue: &Queue, mut work: impl FnMut() -> Result<()>) -> Result<f64> {
    const RUNS: u32 = 4;
    work()?;
    let start = queue.record()?;
    (0..RUNS).try_for_each(|_| work())?;
    let end = queue.record()?;
    end.synchronize()?;
    Ok((end.elapsed_since(&start)? / RUNS).as_secs_f64())
}

fn address<T: prim_kernels::Plain>(buffer: &Buffer<T>) -> *const c_void {
    buffer.as_slice().as_ptr().cast()
}

/// Bits that look random, from SplitMix64's mixing of a position.
fn scramble(position: u64) -> u64 {
    let mixed = (position ^ position >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb) >> 40
}

/// Numbers from 0 to 1, and columns of the vector.
fn inputs(queue: &Queue, items: usize) -> Result<([Buffer<f32>; 2], Buffer<u32>)> {
    let positions =
        |step: u64| prim::counting(step, step.wrapping_mul(0x9e37_79b9_7f4a_7c15), items);
    let (mut numbers, mut columns) =
        ([queue.alloc(items)?, queue.alloc(items)?], queue.alloc(items)?);
    let fraction = op!(|position: u64| -> f32 { scramble(position) as f32 / 16_777_216.0 });
    prim::transform(queue, positions(1), &mut numbers[0], fraction)?;
    prim::transform(queue, positions(3), &mut numbers[1], fraction)?;
    let column = op!(|position: u64| -> u32 { scramble(position) as u32 % COLUMNS });
    prim::transform(queue, positions(5), &mut columns, column)?;
    Ok((numbers, columns))
}

fn sums(race: &Race, [a, b]: &[Buffer<f32>; 2]) -> Result<()> {
    let (queue, inputs) = (&race.queue, [address(a), address(b)]);
    let products = zip2(a, b).map(op!(|(a, b): (f32, f32)| -> f32 { a * b }));
    race.run(("dot product", "dot"), &inputs, 1, |[sum, _], _| {
        prim::reduce_into(queue, products, sum, Sum)
    })?;
    let kept = zip2(a, b).map(op!(|(a, b): (f32, f32)| -> f32 { if b < 0.5 { a } else { 0.0 } }));
    race.run(("filtered sum", "filtered_sum"), &inputs, 1, |[sum, _], _| {
        prim::reduce_into(queue, kept, sum, Sum)
    })
}

fn selection(race: &Race, [a, b]: &[Buffer<f32>; 2]) -> Result<()> {
    let (queue, inputs) = (&race.queue, [address(a), address(b)]);
    let passes = op!(|(a, b): (f32, f32)| -> bool { a < 0.5 && b > 0.5 });
    race.run(("select on two columns", "select_pairs"), &inputs, race.items / 3, |[x, y], count| {
        prim::select_if(queue, zip2(a, b), zip2(x, y), count, passes)
    })
}

/// Rows have from none to twice the `mean` number of entries.
fn sparse_product(
    race: &Race,
    values: &Buffer<f32>,
    columns: &Buffer<u32>,
    mean: u32,
) -> Result<()> {
    let (queue, mut random) = (&race.queue, fastrand::Rng::with_seed(1));
    let next = |&start: &u32| {
        Some(start + random.u32(..=2 * mean)).filter(|&end| end as usize <= race.items)
    };
    let offsets = queue.upload(&Vec::from_iter(std::iter::successors(Some(0), next)))?;
    let x = queue.upload(&Vec::from_iter((0..COLUMNS).map(|_| random.f32())))?;
    let inputs = [address(values), address(columns), address(&x), address(&offsets)];
    let products = zip2(values, columns)
        .map(op!([x: &[f32]] |(a, at): (f32, u32)| -> f32 { a * x[at as usize] }));
    race.run(
        (&format!("SpMV, {mean} entries a row"), "spmv"),
        &inputs,
        offsets.len() - 1,
        |[y, _], _| prim::segmented_reduce(queue, products, Segments::offsets(&offsets), y, Sum),
    )
}

fn main() -> Result<()> {
    let mut arguments = std::env::args().skip(1);
    let library = arguments.next().ok_or(anyhow::anyhow!("usage: beside_cub LIBRARY [ITEMS]"))?;
    let items = arguments.next().map_or(Ok(100_000_000), |items| items.parse())?;
    // SAFETY: the user vouches for the library.
    let peer = unsafe { libloading::Library::new(library) }?;
    let race = Race { queue: offload::Device::open("cuda:0")?.queue()?, peer, items };
    println!("{items} items on {}", race.queue.device());

    let (numbers, columns) = inputs(&race.queue, items)?;
    sums(&race, &numbers)?;
    selection(&race, &numbers)?;
    [32, 512, 8192]
        .into_iter()
        .try_for_each(|mean| sparse_product(&race, &numbers[0], &columns, mean))
}
