//! `collective-checks DEVICE [CHECK]...` runs the wave and block collectives on a device, and compares
//! what each thread got with a plain reference. The tests do the same on both simulators.

mod adjacent;
mod combining;
mod harness;
mod moving;
mod sorting;

use anyhow::{Context, Result, bail, ensure};
use harness::Harness;

macro_rules! checks {
    ($($module:ident: $($name:ident),*;)*) => {
        const CHECKS: &[(&str, fn(&mut Harness) -> Result<()>)] =
            &[$($((stringify!($name), $module::$name)),*),*];

        $($(
            #[test]
            fn $name() -> Result<()> {
                ["sim32", "sim64"].iter().try_for_each(|name| $module::$name(&mut Harness::open(name)?))
            }
        )*)*
    };
}

checks! {
    combining: wave_reduce, wave_scan, block_reduce, block_scan, groups_of_seven, histogram;
    moving: load_and_store, scatter_and_gather, shuffle, run_length_decode;
    sorting: merge_sort, merge, radix_sort, bitonic_sort, inconsistent_comparator;
    adjacent: adjacent_difference, discontinuity, discontinuity_grid;
}

fn main() -> Result<()> {
    let mut arguments = std::env::args().skip(1);
    let device = arguments.next().context("usage: collective-checks DEVICE [CHECK]...")?;
    let wanted: Vec<_> = arguments.collect();
    if let Some(unknown) = wanted.iter().find(|name| CHECKS.iter().all(|check| check.0 != *name)) {
        bail!("there is no check called `{unknown}`");
    }

    let mut failures = 0;
    for (name, check) in CHECKS {
        if wanted.is_empty() || wanted.iter().any(|wanted| wanted == name) {
            let mut harness = Harness::open(&device)?;
            match check(&mut harness) {
                Ok(()) => println!("ok      {name}: {}", harness.summary()),
                Err(error) => {
                    failures += 1;
                    println!("FAILED  {name}: {error:#}");
                }
            }
        }
    }
    ensure!(failures == 0, "{failures} check(s) failed on {device}");
    Ok(())
}
