//! Properties, and the order in which arguments are checked.

use crate::*;
use Code::*;

const STRINGS: std::ops::RangeInclusive<u32> = 2..=6;

unsafe fn text(query: Query<Handle>, subject: Handle, property: u32) -> String {
    let mut bytes = [0xff; 256];
    ok(query(subject, property, bytes.len(), to(&mut bytes)));
    CStr::from_bytes_until_nul(&bytes).unwrap().to_str().unwrap().into()
}

#[test]
fn every_property_of_every_device_has_its_size() {
    with_devices(|devices| unsafe {
        for (device, property) in
            devices.each().into_iter().flat_map(|d| (0..29).map(move |p| (d, p)))
        {
            let size = made(|size| olGetDeviceInfoSize(device, property, size));
            let expected = match property {
                1 | 16..=18 => 8,
                8 | 10 => 12,
                _ if STRINGS.contains(&property) => {
                    text(olGetDeviceInfo, device, property).len().max(1) + 1
                }
                _ => 4,
            };
            assert_eq!(size, expected, "property {property}");

            let mut bytes = vec![0xee_u8; size + 1];
            fails(InvalidSize, olGetDeviceInfo(device, property, size - 1, to(&mut *bytes)));
            assert!(bytes.iter().all(|&byte| byte == 0xee));
            ok(olGetDeviceInfo(device, property, size + 1, to(&mut *bytes)));
            assert!(bytes[size - 1] != 0xee && bytes[size] == 0xee);
        }
        for device in devices.each() {
            fails(InvalidNullHandle, olGetDeviceInfoSize(NULL, 0, &mut 0));
            fails(InvalidEnumeration, olGetDeviceInfoSize(device, BAD_ENUM, &mut 0));
            fails(InvalidEnumeration, olGetDeviceInfoSize(device, 29, &mut 0));
            fails(InvalidNullPointer, olGetDeviceInfoSize(device, 0, ptr::null_mut()));
        }
    });
}

#[test]
fn properties_have_llvms_numbers() {
    with_devices(|devices| unsafe {
        let number = |device, property| info::<u32, _>(olGetDeviceInfo, device, property);
        assert_eq!(devices.each().map(|device| number(device, 0)), [2, 2, 4]);
        assert_eq!(
            [7, 9, 11, 12, 13, 14, 15, 19, 20, 21, 22, 28]
                .map(|property| number(devices.cuda, property)),
            [1024, u32::MAX, 4318, 132, 1980, 2619, 64, 127, 127, 0, 1, 0]
        );
        assert_eq!(info::<[u32; 3], _>(olGetDeviceInfo, devices.cuda, 8), [1024, 1024, 64]);
        assert_eq!(info::<u64, _>(olGetDeviceInfo, devices.cuda, 18), 49_152);
        assert_eq!(
            Vec::from_iter(STRINGS.map(|property| text(olGetDeviceInfo, devices.hip, property))),
            ["gfx942", "Mock \"Instinct\"", "AMDGPU-GPU-0123456789abcde0", "AMD", "60342134"]
        );

        let platform = |device| info::<Handle, _>(olGetDeviceInfo, device, 1);
        assert_eq!(platform(devices.cuda), platform(devices.other_cuda));
        let platforms = devices.each().map(platform);
        assert_eq!(platforms.map(|p| info::<u32, _>(olGetPlatformInfo, p, 3)), [2, 1, 4]);
        assert_eq!(platforms.map(|p| text(olGetPlatformInfo, p, 0)), ["AMDGPU", "CUDA", "Host"]);
        assert_eq!(made(|size| olGetPlatformInfoSize(platforms[0], 2, size)), "v0.0.1\0".len());
    });
}

#[test]
fn arguments_are_checked_in_llvms_order() {
    with_devices(|Devices { cuda, .. }| unsafe {
        let mut byte = 0u8;
        fails(InvalidSize, olGetDeviceInfo(NULL, BAD_ENUM, 0, NOWHERE));
        fails(InvalidNullHandle, olGetDeviceInfo(NULL, BAD_ENUM, 1, NOWHERE));
        fails(InvalidNullPointer, olGetDeviceInfo(cuda, BAD_ENUM, 1, NOWHERE));
        fails(InvalidEnumeration, olGetDeviceInfo(cuda, BAD_ENUM, 1, to(&mut byte)));
        fails(InvalidSize, olGetDeviceInfo(cuda, 0, 1, to(&mut byte)));

        fails(InvalidSize, olMemAlloc(NULL, BAD_ENUM, 0, ptr::null_mut()));
        fails(InvalidNullHandle, olMemAlloc(NULL, BAD_ENUM, 1, ptr::null_mut()));
        fails(InvalidNullPointer, olMemAlloc(cuda, BAD_ENUM, 1, ptr::null_mut()));
        fails(InvalidEnumeration, olMemAlloc(cuda, BAD_ENUM, 1, &mut ptr::null_mut()));
        fails(InvalidNullPointer, olGetMemInfo(NOWHERE, 0, 1, to(&mut byte)));
        fails(NotFound, olGetMemInfoSize(from(&byte), BAD_ENUM, &mut 0));
        fails(InvalidNullHandle, olMemcpy(NULL, NOWHERE, cuda, NOWHERE, NULL, 0));
        fails(InvalidNullPointer, olMemcpy(NULL, NOWHERE, cuda, from(&byte), cuda, 0));
        fails(InvalidArgument, olLaunchKernel(NULL, NULL, NULL, NOWHERE, 4, ptr::null()));
        fails(InvalidNullHandle, olLaunchKernel(NULL, NULL, NULL, NOWHERE, 0, ptr::null()));
        fails(InvalidNullHandle, olLaunchHostFunction(NULL, None, NOWHERE));
        fails(InvalidNullPointer, olLaunchHostFunction(queue_on(cuda), None, NOWHERE));
        fails(InvalidNullPointer, olIterateDevices(None, NOWHERE));
    });
}

#[test]
fn identical_errors_share_a_report_and_distinct_ones_are_bounded() {
    with_devices(|Devices { host, .. }| unsafe {
        let twin = olSyncQueueWithCodeLoc(NULL, ptr::null());
        assert!(ptr::eq(olSyncQueue(NULL).unwrap(), twin.unwrap()));
        let report = |property| ptr::from_ref(olGetDeviceInfoSize(host, property, &mut 0).unwrap());
        let distinct: std::collections::HashSet<_> = (29..10_000).map(report).collect();
        assert!(distinct.len() <= 4097);
    });
}

#[test]
fn a_callback_can_stop_the_iteration() {
    unsafe extern "C" fn count(_: Handle, calls: *mut c_void) -> bool {
        *calls.cast::<u32>() += 1;
        false
    }
    with_devices(|_| {
        assert_eq!(
            made(|calls: *mut u32| unsafe { olIterateDevices(Some(count), calls.cast()) }),
            1
        )
    });
}
