//! `join [DEVICE]` is an inner join with a filter on two columns, as in
//!
//! ```sql
//! SELECT orders.row, offers.row FROM orders JOIN offers USING (product)
//! WHERE offers.price <= orders.budget
//! ```

use anyhow::{Result, ensure};
use prim::{Order, op, zip2};

fn run(device: &str, rows: usize) -> Result<()> {
    let mut random = fastrand::Rng::with_seed(1);
    let mut column = |bound: usize| Vec::from_iter((0..rows).map(|_| random.u32(..bound as u32)));
    let [wanted, offered, budgets, prices] = [rows / 3, rows / 3, 100, 100].map(&mut column);

    let queue = offload::Device::open(device)?.queue()?;
    let (needles, keys) = (queue.upload(&wanted)?, queue.upload(&offered)?);
    let (budget, price) = (queue.upload(&budgets)?, queue.upload(&prices)?);
    let new = |len| queue.alloc::<u32>(len);

    // Sort the offers by product, and find each order's range of them.
    let (mut sorted, mut offers, mut first, mut end) =
        (new(rows)?, new(rows)?, new(rows)?, new(rows)?);
    let (numbers, order) = (prim::counting(0u32, 1, rows), Order::ASCENDING);
    prim::sort_pairs_into(&queue, &keys, numbers, &mut sorted, &mut offers, order)?;
    prim::lower_bound(&queue, &sorted, &needles, &mut first, order)?;
    prim::upper_bound(&queue, &sorted, &needles, &mut end, order)?;

    // Make a row for each match.
    let matches = zip2(&first, &end).map(op!(|(first, end): (u32, u32)| -> u32 { end - first }));
    let room = prim::reduce(&queue, matches, prim::WideSum)?.get()? as usize;
    let (mut left, mut right, mut count) = (new(room)?, new(room)?, queue.alloc(1)?);
    prim::expand(&queue, matches, &mut left, &mut right, &mut count)?;
    let offer = op!([first: &[u32], offers: &[u32]] |rank: u32, order: u32| -> u32 {
        offers[(first[order as usize] + rank) as usize]
    });
    prim::zip_in_place(&queue, &mut right, &left, offer)?;

    // Keep those that the order can afford.
    let affords = op!([budget: &[u32], price: &[u32]] |(order, offer): (u32, u32)| -> bool {
        price[offer as usize] <= budget[order as usize]
    });
    let mut pairs = queue.alloc(room)?;
    prim::select_if(&queue, zip2(&left, &right), &mut pairs, &mut count, affords)?;
    let pairs = queue.download(pairs.slice(..queue.download(&count)?[0] as usize)?)?;

    let mut by_product = vec![Vec::new(); rows];
    (0..rows).for_each(|offer| by_product[offered[offer] as usize].push(offer));
    let all = (0..rows)
        .flat_map(|order| by_product[wanted[order] as usize].iter().map(move |&it| (order, it)));
    let expected = all.filter(|&(order, offer)| prices[offer] <= budgets[order]);
    ensure!(pairs.iter().map(|it| (it.0 as usize, it.1 as usize)).eq(expected), "the rows differ");
    println!("joined {rows} orders and offers into {} rows on {}", pairs.len(), queue.device());
    Ok(())
}

fn main() -> Result<()> {
    run(&std::env::args().nth(1).unwrap_or("auto".into()), 300_000)
}

#[test]
fn agrees_with_a_hash_join() -> Result<()> {
    ["cpu", "sim32"].into_iter().try_for_each(|device| run(device, 3001))
}
