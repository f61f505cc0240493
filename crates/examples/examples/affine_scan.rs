//! `affine_scan [DEVICE]` hashes every prefix of a text at once.
//!
//! A rolling hash takes each byte as the step from `x` to `257 * x + byte`. That looks sequential,
//! but such steps compose, so a scan can take them.

use anyhow::{Result, ensure};
use own_code::affine::{Affine, Compose};
use std::num::NonZeroU32;

const MODULUS: NonZeroU32 = NonZeroU32::new(1_000_000_007).unwrap();

fn run(device: &str, len: usize) -> Result<()> {
    let mut random = fastrand::Rng::with_seed(1);
    let text: Vec<u8> = (0..len).map(|_| random.u8(..)).collect();
    let steps =
        Vec::from_iter(text.iter().map(|&byte| Affine { factor: 257, offset: byte.into() }));

    let queue = offload::Device::open(device)?.queue()?;
    let mut maps = queue.upload(&steps)?;
    prim::inclusive_scan_in_place(&queue, &mut maps, Compose { modulus: MODULUS })?;
    let prefixes = queue.download(&maps)?;

    let mut hash = 0;
    for (byte, prefix) in text.into_iter().zip(prefixes) {
        hash = (257 * hash + u64::from(byte)) % u64::from(MODULUS.get());
        ensure!(u64::from(prefix.offset) == hash, "{prefix:?} should give {hash}");
    }
    println!("hashed {len} prefixes on {}; the last is {hash}", queue.device());
    Ok(())
}

fn main() -> Result<()> {
    run(&std::env::args().nth(1).unwrap_or("auto".into()), 1_000_000)
}

#[test]
fn agrees_with_a_loop() -> Result<()> {
    ["cpu", "sim32", "sim64"].into_iter().try_for_each(|device| run(device, 20_011))
}
