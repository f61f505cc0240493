use simt::pack::Pack;

static PACKS: &[&[u8]] = include!(concat!(env!("OUT_DIR"), "/prim-packs.rs"));

fn main() {
    let packs: Vec<_> = PACKS.iter().map(|&bytes| Pack::parse(bytes).unwrap()).collect();
    assert_eq!(packs.iter().map(Pack::target).collect::<Vec<_>>(), ["gfx942", "sm_90"]);
    for pack in packs {
        assert!(!pack.code(&pack.kernels()[0].name).unwrap().is_empty());
        println!("{pack:?}");
    }
}
