//! Graphs, their formats, and the rules of the ABI.

mod formats;
mod graphs;
mod schema;

use dnn_plugin::abi::{Version, engine_id};

#[track_caller]
fn assert_fails<T>(outcome: Result<T, impl ToString>, expected: &str) {
    let message = outcome.err().map_or_else(|| "no error".into(), |error| error.to_string());
    assert!(message.contains(expected), "expected {expected:?} in: {message}");
}

#[test]
fn engine_ids_match_hipdnns() {
    assert_eq!(engine_id(b"MIOPEN_ENGINE"), 0x15B4_6865_C717_A122);
}

#[test]
fn versions_have_three_numbers_and_perhaps_a_tweak() {
    assert_eq!("1.12.3".parse().ok(), Some(Version(1, 12, 3)));
    assert_eq!("1.0.0.a1b2".parse().ok(), Some(Version::BASE));
    for text in
        ["", "1", "1.2", "1.2.", "1.2.3.", "1.2.3.4.5", "+1.2.3", "-1.2.3", " 1.2.3", "1.2.x"]
    {
        assert_fails(text.parse::<Version>(), "MAJOR.MINOR.PATCH");
    }
}

#[test]
fn an_arena_never_overlaps_live_ranges_and_reuses_dead_ones() {
    let (mut arena, mut random) = (dnn_plugin::Arena::default(), fastrand::Rng::with_seed(1));
    let mut live = Vec::<std::ops::Range<usize>>::new();
    for _ in 0..1000 {
        if live.len() == 8 {
            arena.release(live.swap_remove(random.usize(..8)).start);
        }
        let bytes = random.usize(1..=1024);
        let start = arena.reserve(bytes);
        assert!(live.iter().all(|other| other.end <= start || start + bytes <= other.start));
        live.push(start..start + bytes);
    }
    assert!(arena.size() <= 16 * 1024);
}
