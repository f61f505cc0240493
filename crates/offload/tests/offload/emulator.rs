//! The mock driver's way out to an instruction emulator.

use crate::behaviour::assert_fails;
use mock_driver::{Machine, image};
use offload::{Device, Error, Module};
use simt::KernelInfo;
use std::io::Write;
use std::process::{Command, Stdio};

/// Writes what it was given to the address that the kernel takes, and fails a launch of 13 blocks.
const ECHO: &str = "
    #include <stdint.h>
    #include <string.h>
    int emulate_launch(const uint8_t *image, size_t image_bytes, const char *kernel, uint32_t blocks,
                       uint32_t threads, uint32_t shared_bytes, const void *params, size_t params_bytes) {
        uint64_t given[] = {image[1], image_bytes, strlen(kernel), blocks, threads, shared_bytes, params_bytes};
        memcpy(*(void *const *)params, given, sizeof given);
        return blocks == 13;
    }";

#[test]
fn an_emulator_gets_each_launch_and_may_fail_it() {
    let library = concat!(env!("CARGO_TARGET_TMPDIR"), "/libecho_emulator.so");
    let mut cc = Command::new("cc");
    cc.args(["-shared", "-fPIC", "-xc", "-", "-o", library]).stdin(Stdio::piped());
    let mut cc = cc.spawn().unwrap();
    cc.stdin.take().unwrap().write_all(ECHO.as_bytes()).unwrap();
    assert!(cc.wait().unwrap().success());

    Machine::new("", &format!("emulator={library}")).run(|| -> offload::Result<()> {
        let (gpu, code) = (Device::open("hip:0")?, image::for_target("gfx942", "echo"));
        let mut info = KernelInfo::new(192).with_params::<*mut u64>();
        info.shared_bytes = 512;
        // SAFETY: the emulator runs none of the image.
        let module = unsafe { Module::load(&gpu, &code) }?;
        let (queue, kernel) = (gpu.queue()?, module.kernel("echo", info)?);
        let mut given = queue.alloc::<u64>(7)?;
        let address = given.as_slice_mut().as_mut_ptr();
        // SAFETY: it writes the seven words of `given`.
        let launch = |blocks| unsafe { queue.launch(&kernel, blocks, &address) };
        launch(5)?;
        assert_eq!(queue.download(&given)?, [b'E'.into(), code.len() as u64, 4, 5, 192, 512, 8]);
        assert_fails!(launch(13).and_then(|()| queue.synchronize()), Error::DeviceLost(_));
        Ok(())
    });
}
