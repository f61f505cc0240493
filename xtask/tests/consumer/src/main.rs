use prim::offload::Device;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let queue = Device::best()?.queue()?;
    let multiples: Vec<u32> = (2..100_000).map(|n| 21 * n).collect();
    let mut items = queue.upload(&multiples)?;

    assert_eq!(prim::reduce(&queue, &items, consumer::CommonDivisor)?.get()?, Some(21));
    prim::sort_with(&queue, &mut items, prim::Order::DESCENDING)?;
    assert!(queue.download(&items)?.iter().eq(multiples.iter().rev()));
    println!("a dependent's own operator and a built-in sort ran on {}", queue.device());
    Ok(())
}
