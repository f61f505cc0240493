use super::std::vec::Vec;
use super::*;

const INFO: KernelInfo = KernelInfo::new(128).with_min_blocks(2).with_config([7, 9]);

fn module(name: &str, usage: Usage) -> Module {
    Module::new(name, INFO, usage, name.repeat(50).as_bytes()).unwrap()
}

fn sample() -> Vec<u8> {
    let modules = [module("sort", Usage::new(64, 0)), module("fill", Usage::default())];
    write("demo", "gfx942", 3, &modules).unwrap()
}

#[test]
fn reads_what_was_written() {
    assert_is_the_sample(Pack::parse(sample()).unwrap());
}

#[test]
fn a_pack_in_the_first_format_still_opens() {
    assert_is_the_sample(
        Pack::parse(include_bytes!("../../tests/sample-v1.pack").to_vec()).unwrap(),
    );
}

fn assert_is_the_sample(pack: Pack) {
    assert_eq!((pack.program(), pack.target(), pack.abi()), ("demo", "gfx942", 3));
    let [fill, sort] = pack.kernels() else { panic!("{pack:?}") };
    assert_eq!((&*fill.name, fill.info, fill.usage), ("fill", INFO, Usage::default()));
    assert_eq!((sort.usage, sort.code_bytes), (Usage::new(64, 0), 200));
    assert_eq!(pack.kernel("sort"), Some(sort));
    assert_eq!(pack.code("sort").unwrap(), "sort".repeat(50).as_bytes());
    assert_eq!(pack.code("scan"), Err(Error::NoSuchKernel("scan".into())));
}

#[test]
fn every_truncation_is_an_error() {
    let bytes = sample();
    for length in 0..bytes.len() {
        let expected = if length < MAGIC.len() { Error::NotAPack } else { Error::Truncated };
        assert_eq!(Pack::parse(&bytes[..length]).unwrap_err(), expected);
    }
}

#[test]
fn every_flipped_bit_is_an_error() {
    let mut bytes = sample();
    for bit in 0..bytes.len() * 8 {
        bytes[bit / 8] ^= 1 << (bit % 8);
        let read = Pack::parse(&bytes).and_then(|pack| pack.code("fill").and(pack.code("sort")));
        assert!(read.is_err(), "bit {bit}");
        bytes[bit / 8] ^= 1 << (bit % 8);
    }
}

#[test]
fn other_versions_are_named() {
    let mut bytes = sample();
    bytes[20] = 9;
    let index_bytes = u32::from_le_bytes(bytes[12..16].try_into().unwrap()) as usize;
    let checksum = crc32fast::hash(&bytes[20..20 + index_bytes]);
    bytes[16..20].copy_from_slice(&checksum.to_le_bytes());
    assert_eq!(Pack::parse(&bytes).unwrap_err(), Error::KernelAbi(9));
    bytes[8] = 2;
    assert_eq!(Pack::parse(&bytes).unwrap_err(), Error::FormatVersion(2));
}

#[test]
fn the_writer_refuses_what_the_reader_would() {
    let twins = [module("fill", Usage::default()), module("fill", Usage::default())];
    assert_eq!(write("demo", "sm_90", 0, &twins), Err(Error::DuplicateKernel("fill".into())));
    let long = write(&"x".repeat(256), "sm_90", 0, &[]);
    assert!(matches!(long, Err(Error::TooLarge { value: 256, limit: 255, .. })));
}
