//! Finding, naming and describing devices, with drivers as they misbehave in the field.

use crate::behaviour::assert_fails;
use mock_driver::{Machine, Vendor, seen};
use offload::{Backend, Device, Error, Result, Unavailable};

fn uids() -> Vec<String> {
    Device::all().iter().map(|device| device.uid().into()).collect()
}

/// Checks the UIDs of all devices, and that each opens its own.
fn expect_uids(machine: Machine, expected: &[&str]) {
    machine.run(|| {
        assert_eq!(uids(), expected);
        Device::all().iter().try_for_each(|device| {
            assert_eq!(Device::open(&device.uid().to_lowercase())?, *device);
            Ok::<_, Error>(())
        })
    });
}

/// Checks that only `backend` is missing, and why.
fn expect_problem(machine: Machine, backend: Backend, expected: &str) {
    machine.run(|| -> Result<()> {
        let message = Device::open(&format!("{backend}:0")).unwrap_err().to_string();
        assert_eq!(message, format!("the {backend} back end is unavailable: {expected}"));
        assert_eq!(Device::all().len(), 2);
        assert_ne!(Device::best()?.backend(), Backend::Cpu);
        Ok(())
    });
}

#[test]
fn devices_have_their_drivers_properties() {
    Machine::default().run(|| -> Result<()> {
        let (hip, cuda) = (Device::open("hip:0")?, Device::open("cuda:0")?);
        // ROCm/clr#151: the architecture is at its place in ROCm 6's layout.
        assert_eq!((hip.target(), &*hip.properties().name), ("gfx942", "gfx942"));
        assert_eq!((hip.name(), hip.uid()), ("Mock \"Instinct\"", "AMDGPU-GPU-0123456789abcde0"));
        assert_eq!((hip.compute_units(), hip.properties().shared_bytes), (304, 65_536));
        let facts = cuda.properties();
        assert_eq!(
            (cuda.target(), &*facts.name, &*facts.driver_version),
            ("sm_90", "Mock H100", "12040")
        );
        assert_eq!((facts.clock_mhz, facts.memory_clock_mhz, facts.vendor_id), (1980, 2619, 4318));
        assert_eq!(facts.max_work_group_size_per_dimension, [1024, 1024, 64]);
        assert_eq!(facts.max_work_size_per_dimension, [i32::MAX as u32, 65_535, 65_535]);
        assert_eq!((facts.shared_bytes, facts.max_shared_bytes), (49_152, 232_448));
        assert_eq!(seen(Vendor::Cuda).selected, -1, "listing makes no context");
        assert_eq!(Device::open("auto")?, cuda);
        Ok(())
    });
}

#[test]
fn only_the_named_driver_is_opened() {
    Machine::default().run(|| -> Result<()> {
        Device::open("cpu")?.queue()?;
        Device::open("cuda:0")?;
        assert_eq!(seen(Vendor::Hip).calls, 0);
        for name in ["cuda:1", "gpu", "", "hip:-1"] {
            let choices = "the choices are auto, hip:0, cuda:0, cpu, sim32, sim64";
            let message = Device::open(name).unwrap_err().to_string();
            assert_eq!(message, format!("there is no device `{name}`; {choices}"));
        }
        Ok(())
    });
}

/// XuehaiPan/nvitop#99, and LLVM 22's UID that stops at a zero byte.
#[test]
fn a_zero_byte_does_not_cut_a_cuda_uid_short() {
    let machine = Machine::new("uuid=130961397ada8313ee08000dd8540fe1", "devices=0");
    expect_uids(machine, &["CUDA-130961397ada8313ee08000dd8540fe1", "HOST"]);
}

/// ROCm/numba-hip#7
#[test]
fn hips_placeholder_uuid_falls_back_to_the_index() {
    expect_uids(Machine::new("devices=0", "devices=2 uuid=XX"), &["AMDGPU-0", "AMDGPU-1", "HOST"]);
}

/// ROCm/hip#3897
#[test]
fn an_empty_uuid_falls_back_to_the_index() {
    expect_uids(Machine::new("uuid=0", "uuid="), &["AMDGPU-0", "CUDA-0", "HOST"]);
}

/// LLVM 22 loses every device.
#[test]
fn a_failed_uuid_query_falls_back_to_the_index() {
    let machine = Machine::new("cuDeviceGetUuid_v2=801", "hipDeviceGetUuid=1");
    expect_uids(machine, &["AMDGPU-0", "CUDA-0", "HOST"]);
}

/// LLVM 22 tries only `libcuda.so`, which few machines have and which may be a toolkit's stub.
#[test]
fn drivers_are_found_by_their_versioned_names() {
    let machine = Machine::new("uuid=0", "uuid=")
        .with_library("libcuda.so", &["cuInit"])
        .with_file("libamdhip64.so.7", b"")
        .with_library("libamdhip64.so.6", &[]);
    expect_uids(machine, &["AMDGPU-0", "CUDA-0", "HOST"]);
}

/// ROCm/hip#3198
#[test]
fn paired_compute_units_are_counted_singly() {
    Machine::new("", "target=gfx1100 units=42").run(|| -> Result<()> {
        assert_eq!(Device::open("hip:0")?.properties().compute_units, 84);
        Ok(())
    });
}

/// SauersML/gam#2972: a panic that is caught would still end a program built to abort.
#[test]
fn without_drivers_the_host_is_listed_and_nothing_panics() {
    Machine::without_drivers().run(|| -> Result<()> {
        std::panic::set_hook(Box::new(|_| std::process::abort()));
        let (listed, best) = (uids(), Device::best()?);
        drop(std::panic::take_hook());
        assert_eq!((listed, best.backend()), (vec!["HOST".into()], Backend::Cpu));
        for name in ["cuda:0", "hip:0", "CUDA-00"] {
            assert_fails!(
                Device::open(name),
                Error::Unavailable { reason: Unavailable::NoLibrary(_), .. }
            );
        }
        Ok(())
    });
}

/// LLVM 22 loses every device.
#[test]
fn a_mismatched_driver_disables_only_cuda() {
    let reason = "driver too old (cuInit failed with error 803 (the mock's words))";
    expect_problem(Machine::new("cuInit=803", ""), Backend::Cuda, reason);
}

#[test]
fn cuda_11_is_too_old() {
    let reason = "driver too old (it is CUDA 11.8, and 12.0 is needed)";
    expect_problem(Machine::new("version=11080", ""), Backend::Cuda, reason);
}

#[test]
fn a_missing_function_means_too_old() {
    let machine = Machine::default().with_library("libcuda.so.1", &["cuMemPoolTrimTo"]);
    expect_problem(machine, Backend::Cuda, "driver too old (it lacks cuMemPoolTrimTo)");
}

#[test]
fn cuda_12_0_is_new_enough() {
    let machine = Machine::new("version=12000 uuid=0", "devices=0");
    expect_uids(machine.with_library("libcuda.so.1", &["cuFuncGetParamInfo"]), &["CUDA-0", "HOST"]);
}

#[test]
fn rocm_5_is_too_old() {
    let machine =
        Machine::default().with_library("libamdhip64.so.7", &["hipGetDevicePropertiesR0600"]);
    expect_problem(
        machine,
        Backend::Hip,
        "driver too old (it is older than ROCm 6, which is needed)",
    );
}

#[test]
fn hips_invalid_device_means_no_device() {
    expect_problem(
        Machine::new("", "hipInit=101"),
        Backend::Hip,
        "no device (the driver sees no GPU)",
    );
}

#[test]
fn a_device_that_cannot_be_described_is_left_out() {
    let reason = "cuDeviceGetName failed with error 999 (the mock's words)";
    expect_problem(Machine::new("cuDeviceGetName=999", ""), Backend::Cuda, reason);
}

#[test]
fn the_best_device_is_one_that_can_do_the_job() {
    Machine::new("cuDevicePrimaryCtxRetain=46", "devices=2").run(|| -> Result<()> {
        assert_eq!(Device::best()?.to_string(), "hip:0");
        let refusing = |refused: &str| {
            Device::best_for(
                |gpu| if gpu.to_string().starts_with(refused) { Err("no") } else { Ok(()) },
            )
        };
        assert_eq!(refusing("hip:0")?.to_string(), "hip:1");
        assert_eq!(refusing("hip")?.to_string(), "cpu");
        Ok(())
    });
}

#[test]
fn a_gpu_that_is_passed_over_is_named_once_on_stderr() {
    let other_test = ["--exact", "discovery::the_best_device_is_one_that_can_do_the_job"];
    let machine = Machine::new("cuDevicePrimaryCtxRetain=46", "devices=2");
    let mut command = machine.command(std::env::current_exe().unwrap());
    let stderr = String::from_utf8(command.args(other_test).output().unwrap().stderr).unwrap();
    let expected = [
        "cuda:0: cuDevicePrimaryCtxRetain failed with error 46 (the mock's words)",
        "hip:0: no",
        "hip:1: no",
    ];
    assert_eq!(stderr, expected.map(|end| format!("warning: passing over {end}\n")).concat());
}
