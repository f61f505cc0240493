//! Groups rows by two columns with three aggregates, and takes the top ten, as in
//!
//! ```sql
//! SELECT shop, product, SUM(quantity) AS sold, MAX(price), COUNT(*) FROM sales
//! GROUP BY shop, product ORDER BY sold DESC, shop, product LIMIT 10
//! ```
//!
//! The number of groups stays on the device, so no call waits for the one before.
//!
//! `cargo run --release -p ironstone-prim --example group_by -- 100000000`

use bytemuck::Pod;
use offload::{Buffer, Device, Queue};
use prim::{Arithmetic, Call, Equal, Max, Order, WideSum};
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::error::Error;
use std::time::Instant;

const TOP: usize = 10;

struct Sales {
    shop: Vec<u16>,
    product: Vec<u32>,
    quantity: Vec<u32>,
    price: Vec<f32>,
}

#[derive(Debug, PartialEq)]
struct Group {
    shop: u16,
    product: u32,
    sold: u64,
    highest_price: f32,
    sales: u32,
}

fn main() -> Result<(), Box<dyn Error>> {
    let rows = std::env::args().nth(1).map_or(Ok(1_000_000), |rows| rows.parse())?;
    let sales = Sales::random(rows);
    let groups = best_sellers(&Device::best()?.queue()?, &sales)?;
    groups.iter().for_each(|group| println!("{group:?}"));
    assert_eq!(groups, sales.best_sellers_plainly());
    Ok(())
}

fn best_sellers(queue: &Queue, sales: &Sales) -> prim::Result<Vec<Group>> {
    let rows = sales.shop.len();
    let (shop, product) = (queue.upload(&sales.shop)?, queue.upload(&sales.product)?);
    let (quantity, price) = (queue.upload(&sales.quantity)?, queue.upload(&sales.price)?);
    let shift = queue.upload(&[1u64 << 32])?;
    let began = Instant::now();

    // Make one key of the two. The sort skips the bytes that all keys share.
    let (mut keys, mut spare) = (queue.alloc::<u64>(rows)?, queue.alloc::<u64>(rows)?);
    prim::cast(queue, &shop, &mut keys)?;
    prim::cast(queue, &product, &mut spare)?;
    prim::zip_in_place(queue, &mut keys, &shift, Arithmetic::Multiply)?;
    prim::zip_in_place(queue, &mut keys, &spare, Arithmetic::Add)?;

    // Bring each group's rows together.
    let mut order = queue.alloc::<u32>(rows)?;
    prim::iota(queue, &mut order, 0, 1)?;
    prim::sort_pairs(queue, &mut keys, &mut order, Order::ASCENDING)?;
    let (quantity, price) = (take(queue, &quantity, &order)?, take(queue, &price, &order)?);

    // Aggregate. There are at most as many groups as rows.
    let (mut group_keys, mut groups) = (spare, queue.alloc(1)?);
    let (mut sold, mut highest, mut counts) = (queue.alloc(rows)?, queue.alloc(rows)?, order);
    prim::reduce_by_key(queue, &keys, &quantity, &mut group_keys, &mut sold, &mut groups, WideSum)?;
    prim::reduce_by_key(queue, &keys, &price, &mut group_keys, &mut highest, &mut groups, Max)?;
    prim::run_lengths(queue, &keys, &mut group_keys, &mut counts, &mut groups, Equal)?;

    // Rank only as many as there turn out to be.
    let (mut top_sold, mut top) = (queue.alloc(TOP.min(rows))?, queue.alloc(TOP.min(rows))?);
    queue.zero(&mut top)?;
    prim::top_k(Call::on(queue).len(&groups), &sold, &mut top_sold, &mut top, Order::DESCENDING)?;
    let keys = take(queue, &group_keys, &top)?;
    let (highest, counts) = (take(queue, &highest, &top)?, take(queue, &counts, &top)?);

    let groups = queue.download(&groups)?[0] as usize;
    eprintln!("{rows} rows in {groups} groups on {}: {:.1?}", queue.device(), began.elapsed());
    let (keys, sold) = (queue.download(&keys)?, queue.download(&top_sold)?);
    let (highest, counts) = (queue.download(&highest)?, queue.download(&counts)?);
    let group = |at: usize| Group {
        shop: (keys[at] >> 32) as u16,
        product: keys[at] as u32,
        sold: sold[at],
        highest_price: highest[at],
        sales: counts[at],
    };
    Ok((0..groups.min(TOP)).map(group).collect())
}

fn take<T: Pod + Send + Sync>(
    queue: &Queue,
    column: &Buffer<T>,
    rows: &Buffer<u32>,
) -> prim::Result<Buffer<T>> {
    let mut taken = queue.alloc(rows.len())?;
    prim::gather(queue, column, rows, &mut taken)?;
    Ok(taken)
}

impl Sales {
    fn random(rows: usize) -> Self {
        let mut rng = fastrand::Rng::with_seed(1);
        Self {
            shop: (0..rows).map(|_| rng.u16(..20)).collect(),
            product: (0..rows).map(|_| rng.u32(..500) * 1009).collect(),
            quantity: (0..rows).map(|_| rng.u32(1..100)).collect(),
            price: (0..rows).map(|_| rng.f32() * 50.0).collect(),
        }
    }

    fn best_sellers_plainly(&self) -> Vec<Group> {
        let mut groups = BTreeMap::new();
        for (row, (&shop, &product)) in self.shop.iter().zip(&self.product).enumerate() {
            let empty = Group { shop, product, sold: 0, highest_price: 0.0, sales: 0 };
            let group = groups.entry((shop, product)).or_insert(empty);
            group.sold += u64::from(self.quantity[row]);
            group.highest_price = group.highest_price.max(self.price[row]);
            group.sales += 1;
        }
        let mut groups: Vec<_> = groups.into_values().collect();
        groups.sort_by_key(|group| Reverse(group.sold));
        groups.truncate(TOP);
        groups
    }
}

#[test]
fn agrees_with_a_map() -> Result<(), Box<dyn Error>> {
    for (device, rows) in [("cpu", 50_000), ("cpu", 0), ("sim32", 5000), ("sim64", 3)] {
        let sales = Sales::random(rows);
        let groups = best_sellers(&Device::open(device)?.queue()?, &sales)?;
        assert_eq!(groups, sales.best_sellers_plainly());
    }
    Ok(())
}
