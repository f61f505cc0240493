//! The `cpu` device against its peers. docs/performance.md has the command and the method.

mod race;
mod sorts;
mod sweeps;

use criterion::Criterion;
use race::Meeting;
use std::time::Duration;

fn main() {
    let criterion = Criterion::default()
        .sample_size(10)
        .warm_up_time(Duration::from_millis(200))
        .measurement_time(Duration::from_secs(1));
    let mut meeting = Meeting::new(criterion.configure_from_args());
    sorts::hold(&mut meeting);
    sweeps::hold(&mut meeting);
    meeting.print_results();
}

fn random<T>(len: usize, item: fn() -> T) -> Vec<T> {
    std::iter::repeat_with(item).take(len).collect()
}

fn any_u32() -> u32 {
    fastrand::u32(..)
}
