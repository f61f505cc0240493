//! `sort_strings [DEVICE]` sorts strings that are held as Arrow holds them: offsets into bytes.

use anyhow::{Result, ensure};
use prim::{View, op};

/// The bytes of string number `at`.
fn string<'a>(offsets: View<'a, u32>, bytes: View<'a, u8>, at: u32) -> impl Iterator<Item = u8> {
    bytes.at(offsets.at(at as usize) as usize..offsets.at(at as usize + 1) as usize).iter()
}

fn run(device: &str, len: usize) -> Result<()> {
    let mut random = fastrand::Rng::with_seed(1);
    let word = |_| String::from_iter((0..random.usize(..12)).map(|_| random.char('a'..='d')));
    let words = Vec::from_iter((0..len).map(word));
    let mut offsets = vec![0];
    (0..len).for_each(|at| offsets.push(offsets[at] + words[at].len() as u32));

    let queue = offload::Device::open(device)?.queue()?;
    let (offsets, bytes) = (queue.upload(&offsets)?, queue.upload(words.concat().as_bytes())?);
    let alphabetical = op!([offsets: &[u32], bytes: &[u8]] |a: u32, b: u32| -> bool {
        string(offsets, bytes, a).lt(string(offsets, bytes, b))
    });
    let mut order = queue.alloc(len)?;
    prim::merge_sort_into(&queue, prim::counting(0u32, 1, len), &mut order, alphabetical)?;

    let mut expected = Vec::from_iter(0..len as u32);
    expected.sort_by_key(|&at| &words[at as usize]);
    ensure!(queue.download(&order)? == expected, "the order differs from a stable sort's");
    println!("sorted {len} strings on {}", queue.device());
    Ok(())
}

fn main() -> Result<()> {
    run(&std::env::args().nth(1).unwrap_or("auto".into()), 200_000)
}

#[test]
fn agrees_with_a_stable_sort() -> Result<()> {
    ["cpu", "sim32"].into_iter().try_for_each(|device| run(device, 4001))
}
