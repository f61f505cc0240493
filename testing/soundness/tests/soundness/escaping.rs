//! Operators that reach for memory, or for the host's addresses.

use crate::{build, kernel_crate};
use prim::offload::{Device, Error::Simulator};
use simt::sim::Kind;

kernel_crate!(forger {
    #[derive(Clone, Copy)]
    pub(crate) struct Forge;

    impl prim_kernels::Combine for Forge {
        type Item = u32;

        /// Reads the kernel's own workgroup memory as a reference.
        fn combine(self, a: u32, b: u32) -> u32 {
            if a == 7 { *simt::Arena::new().take::<&u32>(1).read(0) } else { a.max(b) }
        }
    }

    prim_kernels::instances! { reduce user_forge: Forge; }
});

#[test]
fn workgroup_memory_is_out_of_reach_on_every_device() -> prim::Result<()> {
    let reduce = |device, items: &[u32]| {
        let queue = Device::open(device)?.queue()?;
        prim::reduce(&queue, &queue.upload(items)?, forger::Forge)?.get()
    };
    assert_eq!(reduce("sim32", &[1, 3, 2])?, Some(3));
    match reduce("sim32", &[7; 99]) {
        Err(prim::Error::Device(Simulator(report))) => assert_eq!(report.kind, Kind::Confined),
        other => panic!("{other:?}"),
    }
    assert!(std::panic::catch_unwind(|| reduce("cpu", &[7; 99]).is_ok()).is_err());

    let refusal = build(forger::SOURCE).unwrap_err().to_string();
    assert!(refusal.contains("`user_forge` for sm_90: an operator may only compute"), "{refusal}");
    Ok(())
}

/// What only a GPU build sees, as under a `cfg`, is checked there.
#[test]
fn a_gpu_build_refuses_references_and_invalid_values() {
    let not_a_reference = "an operator or an item cannot hold a `&'static u32`";
    for (state, item, expected) in [
        ("Choice", "u32", not_a_reference),
        ("u32", "Option<&'static u32>", not_a_reference),
        ("u32", "bool", "any bytes must be a valid item"),
    ] {
        let source = format!(
            "#[derive(Clone, Copy)] #[repr(C, u64)] enum Choice {{ A, B, C(&'static u32) }}
             #[derive(Clone, Copy)] #[repr(C)] struct Test({state});
             impl prim_kernels::Predicate for Test {{
                 type Item = {item};
                 fn test(self, _: Self::Item) -> bool {{ true }}
             }}
             prim_kernels::instances! {{ find_if user_test: Test; }}"
        );
        let refusal = build(&source).unwrap_err().to_string();
        assert!(refusal.contains(expected), "{refusal}");
    }
}
