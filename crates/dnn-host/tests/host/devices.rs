//! Which device and which of NVIDIA's libraries the command takes.

use std::process::Command;

use mock_driver::Machine;

use crate::support::*;

const PROGRAM: &str = env!("CARGO_BIN_EXE_dnn-host");

#[test]
fn auto_passes_over_a_gpu_on_which_no_engine_runs_the_graph() {
    let (folder, machine) = (Fakes::new(&[]), Machine::new("devices=0", ""));
    let graph = folder.path().join("graph.json");
    std::fs::write(&graph, negation().to_json()).unwrap();
    let mut command = machine.command(PROGRAM);
    let output =
        command.arg("explain").arg(graph).args(["--engine", "IRONSTONE_CPU"]).output().unwrap();
    let [out, error] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert!(output.status.success() && out.contains("on cpu:"), "{out}{error}");
    assert!(error.contains("passing over hip:0: no engine can run node `negate`"), "{error}");
}

#[test]
#[cfg(feature = "cuda")]
fn a_versioned_library_wins_over_a_development_packages() {
    const DRIVER: &str = "cuInit cuDeviceGet cuDevicePrimaryCtxRetain cuCtxGetCurrent \
                          cuCtxSetCurrent cuStreamGetCtx cuMemcpyHtoDAsync_v2 cuMemsetD32Async";
    let folder = Fakes::new(&[]);
    let driver =
        String::from_iter(DRIVER.split(' ').map(|name| format!("int {name}() {{ return 0; }}")));
    for (name, source) in [
        ("libcuda.so.1", driver.as_str()),
        ("libcuda.so", ""),
        ("libcudnn.so.9", ""),
        ("libcudnn.so", ""),
    ] {
        std::fs::write(folder.path().join("library.c"), source).unwrap();
        let mut compiler = Command::new("cc");
        compiler.current_dir(folder.path()).args(["-shared", "-fPIC", "library.c", "-o", name]);
        assert!(compiler.status().unwrap().success());
    }
    let output =
        Command::new(PROGRAM).arg("plugins").env("LD_LIBRARY_PATH", folder.path()).output();
    let text = String::from_utf8(output.unwrap().stdout).unwrap();
    assert!(text.contains("libcudnn.so.9 is not cuDNN 9: it lacks cudnnGetVersion"), "{text}");
}
