//! Times the simulator, with every check on, on the access patterns of a scan and of a sort pass.

use simt::sim::{self, Options, Report};
use simt::{Arena, Global, KernelInfo, Shared, wave};
use std::time::Instant;

const THREADS: usize = 256;
const PER_THREAD: usize = 16;
const TILE: usize = THREADS * PER_THREAD;
const TILES: usize = 1024;
const DIGITS: usize = 256;

#[repr(C)]
struct Params {
    from: Global<u32>,
    to: Global<u32>,
    /// A flag for each tile, then the next ticket.
    flags: Global<u32>,
    totals: Global<u32>,
}

const STORAGE: (Shared<u32>, Arena) = {
    let mut arena = Arena::new();
    (arena.take(TILE), arena)
};
const INFO: KernelInfo = KernelInfo::new(THREADS).with_shared(STORAGE.1);

simt::kernels! {
    static KERNELS;

    scan(params: Params), INFO => { scan(params, STORAGE.0) }
    sort_pass(params: Params), INFO => { sort_pass(params, STORAGE.0) }
}

/// Vectors in and out, a wave scan, and a fenced chain from tile to tile.
fn scan(params: &Params, shared: Shared<u32>) {
    let thread = simt::thread_index();
    if thread == 0 {
        shared.write(0, params.flags.fetch_add(TILES, 1));
    }
    simt::barrier();
    let tile = shared.read(0) as usize;
    let first = tile * TILE + thread * PER_THREAD;
    let items = params.from.read_array::<PER_THREAD>(first);
    let mut sum = items.into_iter().fold(0, u32::wrapping_add);
    for step in 0..wave::lanes().ilog2() {
        sum = sum.wrapping_add(wave::shuffle_up(sum, 1 << step));
    }
    if thread == 0 {
        while tile > 0 && params.flags.load(tile - 1) == 0 {
            simt::pause(20);
        }
        simt::acquire_fence();
        shared.write(1, params.totals.read(tile.saturating_sub(1)));
        params.totals.write(tile, sum);
        simt::release_fence();
        params.flags.store(tile, 1);
    }
    simt::barrier();
    let before = shared.read(1).wrapping_add(sum);
    params.to.write_array(first, items.map(|item| item.wrapping_add(before)));
}

/// For each item: a search for peers, a counter, an exchange through workgroup memory, a scatter.
fn sort_pass(params: &Params, shared: Shared<u32>) {
    let (thread, tile) = (simt::thread_index(), simt::block_index());
    let places = || (thread..TILE).step_by(THREADS);
    places().for_each(|place| shared.write(place, 0));
    simt::barrier();
    let mut keys = [0; PER_THREAD];
    for (key, place) in keys.iter_mut().zip(places()) {
        *key = params.from.read(tile * TILE + place);
        let peers = wave::peers::<8>(*key);
        if peers & wave::lanes_below() == 0 {
            shared.fetch_add(wave::index() * DIGITS + *key as usize % DIGITS, peers.count_ones());
        }
    }
    simt::barrier();
    keys.iter().zip(places()).for_each(|(&key, place)| shared.write(place * 1237 % TILE, key));
    simt::barrier();
    for place in places() {
        let (digit, rank) = (place / PER_THREAD, place % PER_THREAD);
        params.to.write((digit * TILES + tile) * PER_THREAD + rank, shared.read(place));
    }
}

#[derive(Clone, Copy, Default)]
#[repr(C, align(16))]
struct Vector([u32; 4]);

fn global(vectors: &mut [Vector]) -> Global<u32> {
    // SAFETY: a vector is four words, and the caller keeps them until its launches are done.
    unsafe { Global::from_raw_parts(vectors.as_mut_ptr().cast(), 4 * vectors.len()) }
}

fn main() -> Result<(), Report> {
    let mut rng = fastrand::Rng::with_seed(0);
    let mut from =
        Vec::from_iter((0..TILES * TILE / 4).map(|_| Vector([(); 4].map(|()| rng.u32(..)))));
    let mut to = from.clone();
    for kernel in KERNELS {
        for lanes in [32, 64] {
            let [mut flags, mut totals] = [[Vector::default(); TILES / 4 + 1]; 2];
            let params = Params {
                from: global(&mut from),
                to: global(&mut to),
                flags: global(&mut flags),
                totals: global(&mut totals),
            };
            let start = Instant::now();
            // SAFETY: `params` is both kernels' parameter struct, and describes live, distinct memory.
            unsafe {
                sim::launch(kernel, TILES as u32, (&raw const params).cast(), &Options::new(lanes))
            }?;
            let rate = (TILES * TILE) as f64 / start.elapsed().as_secs_f64() / 1e6;
            println!("{:<9}  {lanes} lanes  {rate:5.1} million items/s", kernel.name);
        }
    }
    Ok(())
}
