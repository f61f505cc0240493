//! Programs, symbols and launches.

use crate::*;
use Code::*;
use mock_driver::{Vendor, image, seen};

const SIZE: LaunchSize =
    LaunchSize { dimensions: 2, groups: [5, 6, 0], group_size: [32, 4, 1], shared_bytes: 60_000 };

unsafe fn load(device: Handle, target: &str) -> Handle {
    let code = image::for_target(target, "add wave_ranks padded table");
    assert!(made(|is_valid| olIsValidBinary(device, from(&*code), code.len(), is_valid)));
    made(|program| olCreateProgram(device, from(&*code), code.len(), program))
}

unsafe fn symbol(program: Handle, name: &CStr, kind: u32) -> Handle {
    made(|symbol| olGetSymbol(program, name.as_ptr(), kind, symbol))
}

#[test]
fn a_kernel_runs_with_its_shape_and_arguments() {
    with_devices(|devices| unsafe {
        for (device, target, vendor) in
            [(devices.cuda, "sm_80", Vendor::Cuda), (devices.hip, "gfx942", Vendor::Hip)]
        {
            let program = load(device, target);
            let (kernel, table) = (symbol(program, c"add", 0), symbol(program, c"table", 1));
            assert_eq!(symbol(program, c"add", 0), kernel);
            assert_eq!(
                [kernel, table].map(|symbol| info::<u32, _>(olGetSymbolInfo, symbol, 0)),
                [0, 1]
            );
            assert_eq!(info::<usize, _>(olGetSymbolInfo, table, 2), 16);
            assert_eq!(made(|size| olCalculateOptimalOccupancy(device, kernel, 8, size)), 512);

            let (address, mut items) =
                (info::<*mut c_void, _>(olGetSymbolInfo, table, 1), [1u32, 2, 3, 4]);
            let arguments = [address.addr(), 4, address.addr(), 4, 10];
            let queue = queue_on(device);
            ok(olMemcpy(NULL, address, device, from(&items), devices.host, 16));
            ok(olLaunchKernel(NULL, device, kernel, from(&arguments), 40, &SIZE));
            ok(olLaunchKernel(queue, device, kernel, from(&arguments), 40, &SIZE));
            ok(olMemcpy(queue, to(&mut items), devices.host, address, device, 16));
            ok(olDestroyProgram(program));
            assert_eq!(items, [21, 22, 23, 24]);
            let launch = seen(vendor).launch;
            assert_eq!((launch.grid, launch.block), ([5, 6, 1], [32, 4, 1]));
            assert_eq!((launch.shared_bytes, launch.params_bytes), (60_000, 40));
        }
    });
}

#[test]
fn arguments_may_end_in_a_structs_padding() {
    with_devices(|Devices { cuda, .. }| unsafe {
        let kernel = symbol(load(cuda, "sm_90"), c"padded", 0);
        let launch = |size| olLaunchKernel(NULL, cuda, kernel, from(&[0u64; 4]), size, &SIZE);
        ok(launch(12));
        ok(launch(16));
        fails(OutOfResources, launch(32));
    });
}

#[test]
fn wrong_launches_are_refused_and_a_trap_is_reported() {
    with_devices(|Devices { cuda, other_cuda, .. }| unsafe {
        let program = load(cuda, "sm_90");
        let (kernel, table) = (symbol(program, c"wave_ranks", 0), symbol(program, c"table", 1));
        let launch =
            |queue, device, kernel, size| olLaunchKernel(queue, device, kernel, NOWHERE, 0, &size);
        fails(NotFound, olGetSymbol(program, c"missing".as_ptr(), 0, &mut Handle::default()));
        fails(
            InvalidEnumeration,
            olGetSymbol(program, c"add".as_ptr(), BAD_ENUM, &mut Handle::default()),
        );
        fails(SymbolKind, olGetSymbolInfoSize(kernel, 1, &mut 0));
        fails(SymbolKind, olCalculateOptimalOccupancy(cuda, table, 0, &mut 0));
        fails(SymbolKind, launch(NULL, cuda, table, SIZE));
        fails(InvalidDevice, launch(queue_on(other_cuda), cuda, kernel, SIZE));
        fails(InvalidDevice, launch(NULL, other_cuda, kernel, SIZE));
        for size in [
            LaunchSize { groups: [5, 0, 1], ..SIZE },
            LaunchSize { groups: [1, 65_536, 1], ..SIZE },
            LaunchSize { group_size: [64, 32, 1], ..SIZE },
            LaunchSize { shared_bytes: 1 << 32, ..SIZE },
        ] {
            fails(InvalidSize, launch(NULL, cuda, kernel, size));
        }
        fails(BackendFailure, launch(NULL, cuda, kernel, SIZE));
    });
}

/// ROCm/clr#4, and LLVM 22's crash on a program for the host.
#[test]
fn code_that_a_device_cannot_run_is_an_error() {
    with_devices(|devices| unsafe {
        let code = image::code_object("gfx803", "add");
        for (device, error) in
            devices.each().into_iter().zip([InvalidBinary, InvalidBinary, Unsupported])
        {
            for size in [code.len(), 0] {
                assert!(!made(|is_valid| olIsValidBinary(device, from(&*code), size, is_valid)));
                fails(error, olCreateProgram(device, from(&*code), size, &mut Handle::default()));
            }
        }
    });
}
