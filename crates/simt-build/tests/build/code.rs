//! The simulator cannot see a miscompilation, so these read the emitted code.

use crate::{build, cache, fixture, probe, ptx};
use simt_build::{Builder, Vendor};

#[test]
fn every_target_gets_every_kernel_with_its_shape() {
    for target in simt_build::select("all").unwrap() {
        let pack = build(&fixture(), &target.name).unwrap();
        assert_eq!((pack.program(), pack.target(), pack.abi()), ("fixture", &*target.name, 7));
        assert_eq!(pack.kernels().len(), fixture::KERNELS.len());
        for host in fixture::KERNELS {
            let (kernel, mut info) = (pack.kernel(host.name).unwrap(), host.info);
            if host.name == "add" {
                info.config[0] = target.shared_bytes;
            }
            assert_eq!(kernel.info, info, "{} for {}", host.name, target.name);
            let is_amd = target.vendor == Vendor::Amd;
            assert_eq!(kernel.usage.stack_bytes, is_amd.then_some(0));
            assert_eq!(kernel.usage.registers > Some(0), is_amd);
        }
    }
}

#[test]
fn every_access_names_its_space_and_no_scope_is_wider_than_the_device() {
    let pack = build(&fixture(), "sm_90").unwrap();
    let all: String = pack.kernels().iter().map(|kernel| ptx(&pack, &kernel.name)).collect();
    for word in all.split_whitespace() {
        assert!(!word.contains(".sys"), "{word}");
        if ["ld.", "st.", "atom.", "red."].iter().any(|access| word.starts_with(access)) {
            assert!([".global", ".shared", ".param"].iter().any(|s| word.contains(s)), "{word}");
        }
    }
    for expected in [
        "ld.relaxed.gpu.global.b64",
        "st.relaxed.gpu.global.b32",
        "atom.global.add.u64",
        "atom.shared.add.u32",
        "fence.acq_rel.gpu",
        "st.global.v4.b32",
        ".maxntid 128\n.minnctapersm 2",
    ] {
        assert!(all.contains(expected), "{expected}");
    }
    let wide = all.lines().find(|line| line.contains("ld.shared") && line.contains("[%rd"));
    assert_eq!(wide, None, "pointers into workgroup memory have 32 bits");
}

#[test]
fn copies_are_asynchronous_from_sm_80() {
    for (target, asynchronous) in [("sm_75", false), ("sm_80", true)] {
        let code = ptx(&build(&fixture(), target).unwrap(), "reverse_vectors");
        assert_eq!(code.contains("cp.async.cg.shared.global"), asynchronous, "{code}");
        assert_eq!(code.contains("cp.async.wait_all"), asynchronous, "{code}");
    }
}

#[test]
fn a_stream_is_read_in_vectors_that_leave_the_cache_first_from_sm_90() {
    let kernel = probe("", "out.write_array(8, out.stream_array::<8>(0))");
    for (target, is_hinted) in [("sm_89", false), ("sm_90", true)] {
        let code = ptx(&build(&kernel, target).unwrap(), "probe");
        let load = if is_hinted { "ld.global.L2::cache_hint.v4.b32" } else { "ld.global.v4.b32" };
        assert_eq!(code.matches(load).count(), 2, "{code}");
        assert_eq!(code.matches("L2::evict_first").count(), usize::from(is_hinted), "{code}");
    }
}

#[test]
fn a_barrier_between_two_tests_of_one_condition_stays_one_barrier() {
    let body = "let first = thread_index() == 0;
                if first { out.write(0, 1) }
                meet();
                if first { out.write(1, out.read(2)) }";
    let code = ptx(&build(&probe("fn meet() { barrier() }", body), "sm_90").unwrap(), "probe");
    assert_eq!(code.matches("bar.sync").count(), 1, "{code}");
}

const INDEXED_ARRAY: &str = "let mut counts = [0u32; 300];
     for at in 0..out.len() { counts[out.read(at) as usize % 300] += 1 }
     out.write(0, counts[out.read(0) as usize % 300]);";

#[test]
fn stack_is_reported_for_both_vendors() {
    for target in ["sm_90", "gfx942"] {
        let pack = build(&probe("", INDEXED_ARRAY), target).unwrap();
        assert!(pack.kernels()[0].usage.stack_bytes >= Some(1200), "{:?}", pack.kernels());
    }
}

#[test]
fn padding_takes_no_stack() {
    let body = "let mut held = [(0u8, 0u32); 2];
         for at in 0..out.len() {
             let entry = (out.read(at) as u8, at as u32);
             held = if entry.0 < held[0].0 { [entry, held[0]] } else { [held[0], entry] };
         }
         out.write(0, held[1].1);";
    let code = ptx(&build(&probe("", body), "sm_90").unwrap(), "probe");
    assert!(!code.contains(".local"), "{code}");
}

#[test]
#[ignore = "needs ptxas"]
fn ptxas_accepts_every_nvidia_target_and_gives_its_figures() {
    let builder = Builder::new(cache()).unwrap();
    let measure = |pack| builder.measure(&pack, "ptxas".as_ref()).unwrap();
    for target in simt_build::select("nvidia-all").unwrap() {
        for kernel in measure(builder.build(&fixture(), target).unwrap()).kernels() {
            assert!(kernel.usage.registers > Some(0) && kernel.usage.stack_bytes == Some(0));
        }
    }
    let with_stack = measure(build(&probe("", INDEXED_ARRAY), "sm_90").unwrap());
    assert!(with_stack.kernels()[0].usage.stack_bytes >= Some(1200));
}
