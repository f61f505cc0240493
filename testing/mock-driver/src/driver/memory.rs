//! Allocations, copies and fills.

use super::{Driver, ILLEGAL_ADDRESS, INVALID_VALUE, OUT_OF_MEMORY, Result, export, put, require};
use std::alloc::{self, Layout};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Device,
    Pooled,
    Pinned,
    Registered,
}

pub(super) struct Allocation {
    kind: Kind,
    bytes: usize,
}

fn layout(bytes: usize) -> Layout {
    Layout::from_size_align(bytes, 256).unwrap()
}

impl Driver {
    pub(super) unsafe fn allocate(&mut self, kind: Kind, bytes: usize) -> Result<usize> {
        self.device()?;
        require(bytes != 0, INVALID_VALUE)?;
        let on_device =
            self.allocations.values().filter(|a| matches!(a.kind, Kind::Device | Kind::Pooled));
        let free = self.memory() - self.pooled - on_device.map(|a| a.bytes).sum::<usize>();
        require(bytes <= if kind == Kind::Pinned { self.memory() } else { free }, OUT_OF_MEMORY)?;
        let start = alloc::alloc(layout(bytes));
        start.write_bytes(0xcd, bytes);
        self.allocations.insert(start as usize, Allocation { kind, bytes });
        Ok(start as usize)
    }

    pub(super) unsafe fn free(&mut self, kind: Kind, address: usize) -> Result {
        require(self.allocations.get(&address).is_some_and(|a| a.kind == kind), INVALID_VALUE)?;
        let Allocation { bytes, .. } = self.allocations.remove(&address).unwrap();
        self.pooled += if kind == Kind::Pooled { bytes } else { 0 };
        if kind != Kind::Registered {
            alloc::dealloc(address as *mut u8, layout(bytes));
        }
        Ok(())
    }

    /// The items at `address`, if the device can reach them.
    pub(super) unsafe fn reach<'a, T>(&self, address: usize, len: usize) -> Result<&'a mut [T]> {
        let (start, allocation) =
            self.allocations.range(..=address).next_back().ok_or(ILLEGAL_ADDRESS)?;
        require(address + len * size_of::<T>() <= start + allocation.bytes, ILLEGAL_ADDRESS)?;
        require(address.is_multiple_of(align_of::<T>()), ILLEGAL_ADDRESS)?;
        Ok(std::slice::from_raw_parts_mut(address as *mut T, len))
    }

    /// `on_device` holds the ends that must be device memory.
    unsafe fn copy(
        &mut self,
        stream: usize,
        ends: [usize; 2],
        on_device: Vec<usize>,
        bytes: usize,
    ) -> Result {
        self.enqueue(stream, move |d| {
            on_device.iter().try_for_each(|&end| d.reach::<u8>(end, bytes).map(drop))?;
            (ends[0] as *mut u8).copy_from(ends[1] as *const u8, bytes);
            Ok(())
        })
    }

    unsafe fn set<T: Copy + Send + Sync + 'static>(
        &mut self,
        stream: usize,
        to: usize,
        value: T,
        len: usize,
    ) -> Result {
        self.enqueue(stream, move |d| d.reach(to, len).map(|items| items.fill(value)))
    }
}

export! {
    cuMemAlloc_v2 | hipMalloc (out: *mut usize, bytes: usize) => |d| put(out, d.allocate(Kind::Device, bytes)?);
    cuMemAllocManaged | hipMallocManaged (out: *mut usize, bytes: usize, _flags: u32) =>
        |d| put(out, d.allocate(Kind::Device, bytes)?);
    cuMemHostAlloc | hipHostMalloc (out: *mut usize, bytes: usize, _flags: u32) =>
        |d| put(out, d.allocate(Kind::Pinned, bytes)?);
    cuMemFree_v2 | hipFree (address: usize) => |d| d.drain_all().and_then(|()| d.free(Kind::Device, address));
    cuMemFreeHost | hipHostFree (address: usize) => |d| d.drain_all().and_then(|()| d.free(Kind::Pinned, address));
    cuMemHostRegister_v2 | hipHostRegister (address: usize, bytes: usize, _flags: u32) => |d| {
        require(d.reach::<u8>(address, 1).is_err(), 712)?;
        d.allocations.insert(address, Allocation { kind: Kind::Registered, bytes });
        Ok(())
    };
    cuMemHostUnregister | hipHostUnregister (address: usize) => |d| d.free(Kind::Registered, address);
    cuMemHostGetDevicePointer_v2 | hipHostGetDevicePointer (out: *mut usize, address: usize, _flags: u32) =>
        |_d| put(out, address);

    cuMemPoolCreate | hipMemPoolCreate (out: *mut usize, properties: *const [i32; 4]) => |d| {
        d.fatal_on_hip("its stream-ordered pools lose stores and zero live memory")?;
        require(*properties == [1, 0, 1, d.device()?], INVALID_VALUE)?;
        put(out, d.handle())
    };
    cuMemPoolSetAttribute | hipMemPoolSetAttribute (_pool: usize, which: u32, _value: *const u64) =>
        |_d| require(which == 4, INVALID_VALUE);
    cuMemPoolTrimTo | hipMemPoolTrimTo (_pool: usize, keep: usize) => |d| {
        d.pooled = d.pooled.min(keep);
        Ok(())
    };
    cuMemAllocFromPoolAsync | hipMallocFromPoolAsync (out: *mut usize, bytes: usize, _pool: usize, stream: usize) =>
        |d| d.running(stream).and_then(|()| put(out, d.allocate(Kind::Pooled, bytes)?));
    cuMemAllocAsync (out: *mut usize, bytes: usize, stream: usize) =>
        |d| d.running(stream).and_then(|()| put(out, d.allocate(Kind::Pooled, bytes)?));
    cuMemFreeAsync | hipFreeAsync (address: usize, stream: usize) =>
        |d| d.running(stream).and_then(|()| d.enqueue(stream, move |d| d.free(Kind::Pooled, address)));

    cuMemcpyHtoDAsync_v2 | hipMemcpyHtoDAsync (to: usize, from: usize, bytes: usize, stream: usize) =>
        |d| d.copy(stream, [to, from], vec![to], bytes);
    cuMemcpyDtoHAsync_v2 | hipMemcpyDtoHAsync (to: usize, from: usize, bytes: usize, stream: usize) =>
        |d| d.copy(stream, [to, from], vec![from], bytes);
    cuMemcpyDtoDAsync_v2 | hipMemcpyDtoDAsync (to: usize, from: usize, bytes: usize, stream: usize) =>
        |d| d.copy(stream, [to, from], vec![to, from], bytes);
    cuMemsetD8Async | hipMemsetD8Async (to: usize, value: u8, len: usize, stream: usize) => |d| d.set(stream, to, value, len);
    cuMemsetD16Async | hipMemsetD16Async (to: usize, value: u16, len: usize, stream: usize) => |d| d.set(stream, to, value, len);
    cuMemsetD32Async | hipMemsetD32Async (to: usize, value: u32, len: usize, stream: usize) => |d| d.set(stream, to, value, len);
}
