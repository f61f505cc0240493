//! `group_by [DEVICE]` groups rows by two columns, with three aggregates in one pass, as in
//!
//! ```sql
//! SELECT shop, product, SUM(quantity) AS sold, MAX(price), COUNT(*) FROM sales
//! GROUP BY shop, product ORDER BY sold DESC, shop, product LIMIT 10
//! ```
//!
//! The number of groups stays on the device, so no call waits for the one before.

use anyhow::{Result, ensure};
use prim::{Call, Order, gathered, op, zip2};
use std::collections::BTreeMap;

const TOP: usize = 10;

prim::plain! {
    #[derive(Debug, PartialEq)]
    struct Totals { sold: u64, highest_price: f32, sales: u32 }
}

impl Totals {
    fn of(quantity: u32, price: f32) -> Self {
        Self { sold: quantity.into(), highest_price: price, sales: 1 }
    }

    fn and(self, other: Self) -> Self {
        let highest_price = self.highest_price.max(other.highest_price);
        Self { sold: self.sold + other.sold, highest_price, sales: self.sales + other.sales }
    }
}

fn key(shop: u16, product: u32) -> u64 {
    u64::from(shop) << 32 | u64::from(product)
}

fn run(device: &str, rows: usize) -> Result<()> {
    let mut random = fastrand::Rng::with_seed(1);
    let shops = Vec::from_iter((0..rows).map(|_| random.u16(..20)));
    let products = Vec::from_iter((0..rows).map(|_| random.u32(..500) * 1009));
    let quantities = Vec::from_iter((0..rows).map(|_| random.u32(1..100)));
    let prices = Vec::from_iter((0..rows).map(|_| random.f32() * 50.0));

    let queue = offload::Device::open(device)?.queue()?;
    let (shop, product) = (queue.upload(&shops)?, queue.upload(&products)?);
    let (quantity, price) = (queue.upload(&quantities)?, queue.upload(&prices)?);

    // Bring each group's rows together. The sort skips the bytes that all keys share.
    let unsorted =
        zip2(&shop, &product).map(op!(|(shop, product): (u16, u32)| -> u64 { key(shop, product) }));
    let (mut keys, mut order) = (queue.alloc(rows)?, queue.alloc(rows)?);
    let numbers = prim::counting(0u32, 1, rows);
    prim::sort_pairs_into(&queue, unsorted, numbers, &mut keys, &mut order, Order::ASCENDING)?;

    // Aggregate, reading the other columns through that order.
    let sales = zip2(gathered(&quantity, &order), gathered(&price, &order))
        .map(op!(|(quantity, price): (u32, f32)| -> Totals { Totals::of(quantity, price) }));
    let (mut groups, mut totals, mut count) =
        (queue.alloc(rows)?, queue.alloc(rows)?, queue.alloc(1)?);
    let add = op!(|a: Totals, b: Totals| -> Totals { a.and(b) });
    prim::reduce_by_key(&queue, &keys, sales, &mut groups, &mut totals, &mut count, add)?;

    // Rank only as many groups as there turn out to be.
    let sold = prim::map(&totals, op!(|totals: Totals| -> u64 { totals.sold }));
    let (mut most, mut top, mut best) =
        (queue.alloc(TOP)?, queue.alloc::<u32>(TOP)?, queue.alloc(TOP)?);
    prim::top_k(Call::on(&queue).len(&count), sold, &mut most, &mut top, Order::DESCENDING)?;
    prim::copy(&queue, zip2(gathered(&groups, &top), gathered(&totals, &top)), &mut best)?;
    let best = Vec::<(u64, Totals)>::from_iter(queue.download(&best)?.into_iter().map(Into::into));

    let mut expected = BTreeMap::<u64, Totals>::new();
    for row in 0..rows {
        let sale = Totals::of(quantities[row], prices[row]);
        expected
            .entry(key(shops[row], products[row]))
            .and_modify(|it| *it = it.and(sale))
            .or_insert(sale);
    }
    let mut expected = Vec::from_iter(expected);
    expected.sort_by_key(|(_, totals)| std::cmp::Reverse(totals.sold));
    ensure!(best == expected[..TOP], "{best:?} should be {:?}", &expected[..TOP]);
    println!("of {} groups on {}, the best is {:?}", expected.len(), queue.device(), best[0].1);
    Ok(())
}

fn main() -> Result<()> {
    run(&std::env::args().nth(1).unwrap_or("auto".into()), 1_000_000)
}

#[test]
fn agrees_with_a_map() -> Result<()> {
    ["cpu", "sim32"].into_iter().try_for_each(|device| run(device, 5000))
}
