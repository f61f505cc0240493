//! The command, on machines with mock drivers, with none, and with AMD's real runtime.

use mock_driver::Machine;
use serde_json::{Value, json};
use std::process::Command;

const PROGRAM: &str = env!("CARGO_BIN_EXE_device-info");

fn stdout(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

fn listing(machine: &Machine, arguments: &[&str]) -> Value {
    serde_json::from_str(&stdout(machine.command(PROGRAM).arg("--json").args(arguments))).unwrap()
}

fn column(listing: &Value, key: &str) -> Value {
    listing["devices"].as_array().unwrap().iter().map(|device| device[key].clone()).collect()
}

#[test]
fn text_has_llvms_forms_then_the_target_and_what_is_missing() {
    let text = stdout(&mut Machine::new("target=sm_121", "devices=0").command(PROGRAM));
    for part in [
        "Liboffload Version: 0.0.1\nNum Devices: 2\n\n[Mock H100]\nPlatform Name: CUDA\n",
        "\nUID: CUDA-a0a1a2a3a4a5a6a7a8a9aaabacadae00\nType: GPU\nDriver Version: 12040\n",
        "\nMax Work Group Size Per Dimension: {x: 1024, y: 1024, z: 64}\n",
        "\nMax Clock Frequency: 1980 MHz\n",
        "\nWork Group Shared Mem Size: 49152 B\n",
        " INF_NAN DENORM FMA }\nHalf Precision Floating Point Capability: 0 { }\n",
        "\nIronstone Device: cuda:0\nKernel Target: sm_120\n",
        "\nKernel Target: none needed\n\nUnavailable:\n  hip: no device (the driver sees no GPU)\n",
    ] {
        assert!(text.contains(part), "{part:?} is not in\n{text}");
    }
}

#[test]
fn json_lists_simulators_only_on_request() {
    let machine = Machine::default();
    let usual = listing(&machine, &[]);
    assert_eq!(column(&usual, "backend"), json!(["hip", "cuda", "cpu"]));
    assert_eq!(column(&usual, "kernel_target"), json!(["gfx942", "sm_90", null]));
    let amd = &usual["devices"][0];
    assert_eq!(
        (&amd["name"], &amd["product_name"]),
        (&json!("gfx942"), &json!("Mock \"Instinct\""))
    );
    assert_eq!((&amd["global_mem_size"], &usual["unavailable"]), (&json!(256 << 20), &json!([])));
    let all = listing(&machine, &["--all"]);
    assert_eq!(column(&all, "device"), json!(["hip:0", "cuda:0", "cpu", "sim32", "sim64"]));
}

#[test]
fn a_uid_selects_one_device_or_fails() {
    let machine = Machine::new("cuInit=803", "devices=2");
    let one = listing(&machine, &["--uid", "AMDGPU-GPU-0123456789abcde1"]);
    assert_eq!(column(&one, "device"), json!(["hip:1"]));
    for (uid, cause) in
        [("AMDGPU-7", "there is no device `AMDGPU-7`"), ("CUDA-0", "driver too old")]
    {
        let output = machine.command(PROGRAM).args(["--uid", uid]).output().unwrap();
        assert!(!output.status.success() && output.stdout.is_empty());
        assert!(String::from_utf8(output.stderr).unwrap().contains(cause));
    }
}

#[test]
fn without_drivers_it_lists_the_host() {
    let listing = listing(&Machine::without_drivers(), &[]);
    assert_eq!(column(&listing, "uid"), json!(["HOST"]));
    for (index, library) in ["libamdhip64", "libcuda"].iter().enumerate() {
        let reason = listing["unavailable"][index]["reason"].as_str().unwrap();
        assert!(reason.starts_with("no library") && reason.contains(library), "{reason}");
    }
}

/// "No device", and not "too old", also shows that the runtime has every function we ask for.
#[test]
#[ignore = "needs AMD's HIP runtime, in the prefix that HIP_TEST_PREFIX names"]
fn the_real_hip_runtime_sees_no_gpu() {
    let prefix = std::env::var_os("HIP_TEST_PREFIX").expect("HIP_TEST_PREFIX is set by .ci/run");
    let hidden = [("HIP_VISIBLE_DEVICES", "-1"), ("CUDA_VISIBLE_DEVICES", "-1")];
    let text = stdout(Command::new(PROGRAM).env("ROCM_PATH", prefix).envs(hidden));
    assert!(text.contains("Num Devices: 1\n") && text.contains("\nUID: HOST\n"), "{text}");
    assert!(text.contains("\n  hip: no device (the driver sees no GPU)\n"), "{text}");
}
