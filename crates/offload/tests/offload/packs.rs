//! Which pack a GPU gets, and what is said when there is none.

use crate::behaviour::{FIXTURE, add, assert_fails};
use crate::mock_pack;
use mock_driver::{Machine, Vendor, folder, image, seen};
use offload::{Device, Error, Program, Result};
use simt::pack::{AWAIT_EARLIER, Module, Usage};
use std::fs;
use std::path::Path;

/// A pack that can be told by its kernels' threads.
fn marked(target: &str, threads: u32, shared_bytes: u32) -> Vec<u8> {
    mock_pack(target, 7, |info| (info.threads, info.shared_bytes) = (threads, shared_bytes))
}

fn program(embedded: Vec<Vec<u8>>) -> Program {
    let packs: Vec<&[u8]> = embedded.into_iter().map(|pack| &*pack.leak()).collect();
    Program::new("custom", packs.leak(), &[]).with_abi(7)
}

fn threads(program: &Program, device: &str) -> Result<u32> {
    Ok(program.kernel(&Device::open(device)?, "add")?.info().threads)
}

#[test]
fn nvidia_takes_the_highest_target_that_fits() {
    Machine::new("target=sm_121 shared=101376", "").run(|| -> Result<()> {
        let packs = [
            ("sm_80", 80, 0),
            ("sm_130", 130, 0),
            ("sm_89", 89, 101_376),
            ("sm_100", 100, 101_377),
        ];
        let program =
            program(packs.map(|(target, mark, shared)| marked(target, mark, shared)).into());
        assert_eq!((threads(&program, "cuda:0")?, seen(Vendor::Cuda).modules), (89, 1));
        Ok(())
    });
}

#[test]
fn a_shape_is_known_without_loading_its_kernel() {
    Machine::default().run(|| -> Result<()> {
        let (program, gpu) = (program(vec![marked("sm_90", 96, 0)]), Device::open("cuda:0")?);
        assert_eq!((program.info(&gpu, "add")?.threads, seen(Vendor::Cuda).modules), (96, 0));
        assert_eq!(program.packed_kernels(&gpu)?[..2], ["add", "count"]);
        assert!(program.packed_kernels(&Device::open("cpu")?)?.is_empty());
        assert_eq!(seen(Vendor::Cuda).modules, 0);
        assert_fails!(program.info(&gpu, "absent"), Error::NoSymbol { .. });
        Ok(())
    });
}

/// Whether a launch may start early, of a kernel whose PTX ends with `entry`.
fn starts_early(entry: &str) -> Result<bool> {
    let code = [&image::for_target("sm_90", "idle"), entry.as_bytes()].concat();
    let info = simt::KernelInfo::new(32).with_params::<u32>();
    let module = Module::new("idle", info, Usage::default(), &code).unwrap();
    let program = program(vec![simt::pack::write("custom", "sm_90", 7, &[module]).unwrap()]);
    let queue = Device::open("cuda:0")?.queue()?;
    // SAFETY: the kernel does nothing.
    unsafe { queue.launch(&program.kernel(queue.device(), "idle")?, 3, &5u32) }?;
    let launch = seen(Vendor::Cuda).launch;
    assert_eq!((launch.grid, launch.block, launch.params[0]), ([3, 1, 1], [32, 1, 1], 5));
    Ok(launch.starts_early)
}

#[test]
fn only_a_kernel_that_waits_for_earlier_ones_starts_early() {
    Machine::default().run(|| -> Result<()> {
        assert_eq!((starts_early(AWAIT_EARLIER)?, starts_early("")?), (true, false));
        Ok(())
    });
}

#[test]
fn no_kernel_starts_early_where_that_could_not_be_captured() {
    Machine::new("version=12020", "").run(|| -> Result<()> {
        assert!(!starts_early(AWAIT_EARLIER)?);
        Ok(())
    });
}

#[test]
fn a_folder_comes_before_embedded_packs() {
    Machine::default().with_file("custom-sm_80.pack", &marked("sm_80", 64, 0)).run(
        || -> Result<()> {
            let program = program(vec![marked("sm_90", 32, 0), marked("gfx942", 256, 0)]);
            assert_eq!((threads(&program, "cuda:0")?, threads(&program, "hip:0")?), (64, 256));
            Ok(())
        },
    );
}

/// Where `cargo xtask dist` puts them.
#[test]
fn packs_shipped_with_the_executable_are_found() {
    Machine::default().run(|| -> Result<()> {
        let folder = std::env::current_exe().unwrap().with_file_name("../lib/ironstone");
        let path = folder.join("shipped-sm_90.pack");
        fs::create_dir_all(folder).unwrap();
        fs::write(&path, simt::pack::write("shipped", "sm_90", 0, &[]).unwrap()).unwrap();
        let error = Program::new("shipped", &[], &[]).kernel(&Device::open("cuda:0")?, "k");
        let expected = format!("{} has no kernel or variable `k`", path.display());
        assert_eq!(error.unwrap_err().to_string(), expected);
        Ok(())
    });
}

#[test]
fn a_missing_pack_names_the_cure_and_the_cure_works() {
    Machine::default().run(|| -> Result<()> {
        let program = program(vec![marked("gfx90a", 64, 0)]);
        assert_eq!(
            threads(&program, "hip:0").unwrap_err().to_string(),
            "`custom` has no kernels for gfx942 (it has: gfx90a); rebuild with IRONSTONE_ARCH=gfx942, \
             or for prim's built-in kernels run `cargo xtask kernels --arch gfx942 --out DIR` and set \
             IRONSTONE_KERNEL_PATH=DIR"
        );
        fs::write(folder().join("custom-gfx942.pack"), marked("gfx942", 128, 0)).unwrap();
        assert_eq!(threads(&program, "hip:0")?, 128);
        Ok(())
    });
}

#[test]
fn an_unusable_pack_is_never_passed_over() {
    Machine::default().run(|| -> Result<()> {
        let good = marked("sm_90", 32, 0);
        let with_file = |bytes: &[u8]| {
            fs::write(folder().join("custom-sm_90.pack"), bytes).unwrap();
            threads(&program(vec![good.clone()]), "cuda:0")
        };
        assert_fails!(
            with_file(&mock_pack("sm_90", 6, |_| {})),
            Error::PackAbi { found: 6, needed: 7, .. }
        );
        assert_fails!(with_file(&good[..good.len() - 1]), Error::BadPack { .. });
        let renamed = with_file(&marked("sm_80", 32, 0)).unwrap_err().to_string();
        assert!(
            renamed.contains("custom-sm_90.pack: it holds `custom` for sm_80; rebuild"),
            "{renamed}"
        );
        with_file(&good).map(drop)
    });
}

#[test]
fn compiled_packs_load_and_launch() {
    use simt_build::{Builder, select};
    let builder =
        Builder::new(Path::new(env!("CARGO_TARGET_TMPDIR")).with_file_name("simt")).unwrap();
    let source = simt_build::Program::new("custom", &fixture::SOURCES);
    let machine =
        select("sm_90,gfx942").unwrap().into_iter().fold(Machine::default(), |machine, target| {
            let pack = builder.build(&source, target).unwrap();
            machine.with_file(&format!("custom-{}.pack", target.name), pack.as_bytes())
        });
    machine.run(|| {
        ["cuda:0", "hip:0"].into_iter().try_for_each(|name| {
            let queue = Device::open(name)?.queue()?;
            let mut sums = queue.alloc(2)?;
            add(&queue, &queue.upload(&[1, 2])?, &mut sums, 10)?;
            assert_eq!(queue.download(&sums)?, [11, 12]);
            FIXTURE.kernel(queue.device(), "reverse_vectors").map(drop)
        })
    });
}
