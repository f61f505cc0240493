//! Starting up, describing devices and selecting one.

use super::{Driver, INVALID_VALUE, NO_DEVICE, Result, export, put, require};
use std::ffi::c_char;

impl Driver {
    pub(super) fn target(&self) -> String {
        self.setting("target", ["sm_90".into(), "gfx942:sramecc+:xnack-".into()])
    }

    pub(super) fn memory(&self) -> usize {
        self.setting("memory", [256 << 20; 2])
    }

    pub(super) fn max_shared(&self) -> u32 {
        self.setting("shared", [232_448, 65_536])
    }

    fn attribute(&self, which: u32) -> Result<u32> {
        let sm = || self.target()["sm_".len()..].parse::<u32>().unwrap();
        Ok(match (self.is_hip, which) {
            (false, 1..=3) | (true, 56 | 26..=28) => 1024,
            (false, 4) => 64,
            (false, 5) | (true, 29) => i32::MAX as u32,
            (false, 6 | 7) | (true, 30 | 31) => 65_535,
            (false, 8) => 49_152,
            (false, 97) | (true, 74) => self.max_shared(),
            (false, 13) | (true, 5) => 1_980_999,
            (false, 36) | (true, 60) => 2_619_000,
            (false, 16) | (true, 63) => self.setting("units", [132, 304]),
            (false, 75) => sm() / 10,
            (false, 76) => sm() % 10,
            (false, 115) | (true, 88) => self.setting("pools", [1, 1]),
            _ => return Err(INVALID_VALUE),
        })
    }

    fn uuid(&self, device: i32) -> [u8; 16] {
        let default = [
            format!("a0a1a2a3a4a5a6a7a8a9aaabacadae{device:02x}"),
            format!("0123456789abcde{device:x}"),
        ];
        let text: String = self.setting("uuid", default);
        if self.is_hip {
            return std::array::from_fn(|place| text.as_bytes().get(place).copied().unwrap_or(0));
        }
        u128::from_str_radix(&text, 16).unwrap().to_be_bytes()
    }

    /// Writes a `hipDeviceProp_t` of this size, with the architecture at this offset.
    unsafe fn properties(&self, out: *mut u8, bytes: usize, offset: usize) -> Result {
        out.write_bytes(b'?', bytes);
        put_text(out.add(offset), &self.target())
    }
}

unsafe fn put_text(place: *mut u8, text: &str) -> Result {
    place.copy_from(text.as_ptr(), text.len());
    put(place.add(text.len()), 0)
}

export! {
    cuInit | hipInit (_flags: u32) => |d| require(d.setting("devices", [1, 1]) > 0, NO_DEVICE);
    cuDriverGetVersion | hipDriverGetVersion (out: *mut i32) =>
        |d| put(out, d.setting("version", [12_040, 60_342_134]));
    cuDeviceGetCount | hipGetDeviceCount (out: *mut i32) => |d| put(out, d.setting("devices", [1, 1]));
    cuDeviceGet | hipDeviceGet (out: *mut i32, index: i32) => |_d| put(out, index);
    cuDeviceGetName | hipDeviceGetName (out: *mut u8, _len: i32, _device: i32) =>
        |d| put_text(out, if d.is_hip { "Mock \"Instinct\"" } else { "Mock H100" });
    cuDeviceGetUuid_v2 | hipDeviceGetUuid (out: *mut [u8; 16], device: i32) => |d| put(out, d.uuid(device));
    cuDeviceTotalMem_v2 | hipDeviceTotalMem (out: *mut usize, _device: i32) => |d| put(out, d.memory());
    cuDeviceGetAttribute | hipDeviceGetAttribute (out: *mut u32, which: u32, _device: i32) =>
        |d| put(out, d.attribute(which)?);
    hipGetDeviceProperties (out: *mut u8, _device: i32) => |d| d.properties(out, 792, 396);
    hipGetDevicePropertiesR0600 (out: *mut u8, _device: i32) => |d| d.properties(out, 1472, 1160);

    cuDevicePrimaryCtxRetain (out: *mut usize, device: i32) => |_d| put(out, device as usize + 1);
    cuDevicePrimaryCtxRelease_v2 (_device: i32) => |_d| Ok(());
    cuCtxGetCurrent (out: *mut usize) => |d| put(out, (d.selected() + 1) as usize);
    cuCtxSetCurrent (context: usize) => |d| d.select(context as i32 - 1);
    hipGetDevice (out: *mut i32) => |d| put(out, d.selected());
    hipSetDevice (device: i32) => |d| d.select(device);
    cuGetErrorString (status: u32, out: *mut *const c_char) =>
        |_d| require(status < 1000, INVALID_VALUE).and_then(|()| put(out, hipGetErrorString(status)));
}

#[unsafe(no_mangle)]
extern "C" fn hipGetErrorString(_status: u32) -> *const c_char {
    c"the mock's words".as_ptr()
}
