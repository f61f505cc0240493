//! Seeded damage to a valid input, to show that a reader accepts or refuses it and never panics.

/// Bytes that mean something in JSON, TOML, Python or a Dockerfile.
pub const TEXT: &[u8] = b"\"'(){}[]<>=:,.$\\/@|-019ex \n\xC3";
/// Bytes that make a length or an offset extreme.
pub const BINARY: &[u8] = &[0, 0xff];

/// Endless copies of `valid`, each with one fault. A new byte is mostly one of `likely`.
pub fn of(valid: &[u8], likely: &[u8]) -> impl Iterator<Item = Vec<u8>> {
    let mut random = fastrand::Rng::with_seed(1);
    std::iter::repeat_with(move || {
        let (mut bytes, at) = (valid.to_vec(), random.usize(..valid.len()));
        let byte = likely.get(random.usize(..=likely.len())).copied().unwrap_or(random.u8(..));
        match random.u8(..12) {
            0 => bytes.truncate(at),
            1 | 2 => drop(bytes.remove(at)),
            3 | 4 => bytes.insert(at, byte),
            _ => bytes[at] = byte,
        }
        bytes
    })
}

/// Gives `accepts` the valid input and then `rounds` mutants, and returns how many it refused.
///
/// # Panics
/// Unless it accepts the first and some but not all of the others, since the mutants would then
/// miss one of its outcomes.
#[track_caller]
pub fn check(
    valid: impl AsRef<[u8]>,
    likely: &[u8],
    rounds: usize,
    mut accepts: impl FnMut(&[u8]) -> bool,
) -> usize {
    let valid = valid.as_ref();
    assert!(accepts(valid), "the valid input was refused");
    let refused = of(valid, likely).take(rounds).filter(|mutant| !accepts(mutant)).count();
    assert!((1..rounds).contains(&refused), "{refused} of {rounds} mutants were refused");
    refused
}
