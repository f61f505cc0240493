//! Allocations and registered host memory.

use crate::info::Value;
use crate::library::{Handle, Library};
use crate::lock;
use crate::result::{Code, Result, not_null};
use offload::raw::{Address, Memory};
use offload::{Backend, Device};
use std::collections::{BTreeMap, HashMap};
use std::ffi::c_void;
use std::sync::Mutex;

/// In the order of `ol_alloc_type_t`.
const KINDS: [Memory; 3] = [Memory::Pinned, Memory::Device, Memory::Managed];

#[derive(Clone)]
pub(crate) struct Allocation {
    pub(crate) device_handle: Handle,
    device: Device,
    kind: u32,
    start: Address,
    bytes: usize,
}

impl Allocation {
    /// # Safety
    /// It must have left the table.
    unsafe fn free(&self) -> Result {
        Ok(self.device.driver().free(KINDS[self.kind as usize], self.start)?)
    }
}

/// By start address.
#[derive(Default)]
pub(crate) struct Allocations(Mutex<BTreeMap<usize, Allocation>>);

impl Allocations {
    pub(crate) fn holding(&self, address: *const c_void) -> Option<Allocation> {
        let all = lock(&self.0);
        let (start, allocation) = all.range(..=address.addr()).next_back()?;
        (address.addr() - start < allocation.bytes).then(|| allocation.clone())
    }

    /// Refuses a range that starts in an allocation and runs past its end.
    pub(crate) fn check_range(&self, address: *const c_void, bytes: usize) -> Result {
        let room =
            self.holding(address).map(|found| found.start.0.addr() + found.bytes - address.addr());
        Code::InvalidSize.unless(
            bytes <= room.unwrap_or(isize::MAX as usize),
            "the range runs past its allocation",
        )
    }
}

impl Drop for Allocations {
    fn drop(&mut self) {
        // SAFETY: the table is going.
        lock(&self.0).values().for_each(|allocation| _ = unsafe { allocation.free() });
    }
}

struct Registration {
    device: Device,
    start: Address,
    bytes: usize,
    mapped: Address,
    users: usize,
}

/// By back end, since memory is pinned for all of one's devices at once, then by start address.
#[derive(Default)]
pub(crate) struct Registrations(Mutex<HashMap<Backend, BTreeMap<usize, Registration>>>);

impl Drop for Registrations {
    fn drop(&mut self) {
        for Registration { device, start, .. } in lock(&self.0).values().flat_map(BTreeMap::values)
        {
            // SAFETY: it is registered, and the table is going.
            _ = unsafe { device.driver().unregister(*start) };
        }
    }
}

/// The last registration that overlaps `start..end`.
fn overlapping(
    all: &mut BTreeMap<usize, Registration>,
    start: usize,
    end: usize,
) -> Option<&mut Registration> {
    let (first, registration) = all.range_mut(..end).next_back()?;
    (first + registration.bytes > start).then_some(registration)
}

impl Library {
    pub(crate) unsafe fn allocate(
        &self,
        device: Handle,
        kind: u32,
        size: usize,
        address: *mut *mut c_void,
    ) -> Result {
        Code::InvalidSize.unless(size != 0, "`size` is 0")?;
        not_null!(device, address);
        let (device_handle, device) = (device, self.devices.get(device)?.inner.clone());
        let Some(&memory) = KINDS.get(kind as usize) else {
            return Code::not_one_of(kind, "ol_alloc_type_t");
        };
        let start = device.driver().allocate(memory, size)?;
        let start = start.ok_or_else(|| {
            Code::OutOfResources.because(format!("{device} has no room for {size} bytes"))
        })?;
        lock(&self.allocations.0)
            .insert(start.0.addr(), Allocation { device_handle, device, kind, start, bytes: size });
        address.write(start.0);
        Ok(())
    }

    pub(crate) unsafe fn free(&self, address: *mut c_void) -> Result {
        not_null!(address);
        let allocation = lock(&self.allocations.0).remove(&address.addr());
        allocation
            .ok_or_else(|| Code::InvalidArgument.because("no allocation starts at `address`"))?
            .free()
    }

    pub(crate) fn memory_info(&self, address: *const c_void, property: u32) -> Result<Value> {
        let allocation = self.allocations.holding(address);
        let allocation =
            allocation.ok_or_else(|| Code::NotFound.because("no allocation holds `address`"))?;
        Ok(match property {
            0 => allocation.device_handle.into(),
            1 => allocation.start.0.expose_provenance().into(),
            2 => allocation.bytes.into(),
            3 => allocation.kind.into(),
            _ => return Code::not_one_of(property, "ol_mem_info_t"),
        })
    }

    pub(crate) unsafe fn register(
        &self,
        device: Handle,
        address: *mut c_void,
        size: usize,
        pinned: *mut *mut c_void,
    ) -> Result {
        Code::InvalidSize.unless(size != 0, "`size` is 0")?;
        not_null!(device, address, pinned);
        let device = self.devices.get(device)?.inner.clone();
        let end = address.addr().checked_add(size);
        let end =
            end.ok_or_else(|| Code::InvalidSize.because("the range runs past the last address"))?;

        let mut backends = lock(&self.registrations.0);
        let all = backends.entry(device.backend()).or_default();
        if let Some(found) = overlapping(all, address.addr(), end) {
            let first = found.start.0.addr();
            let is_within = first <= address.addr() && end <= first + found.bytes;
            Code::InvalidArgument
                .unless(is_within, "the range partly overlaps a registered one")?;
            found.users += 1;
            pinned.write(found.mapped.0.wrapping_byte_add(address.addr() - first));
        } else {
            let start = Address(address);
            let mapped = device.driver().register(start, size)?;
            all.insert(
                address.addr(),
                Registration { device, start, bytes: size, mapped, users: 1 },
            );
            pinned.write(mapped.0);
        }
        Ok(())
    }

    pub(crate) unsafe fn unregister(&self, device: Handle, address: *mut c_void) -> Result {
        not_null!(device, address);
        let backend = self.devices.get(device)?.inner.backend();
        let mut backends = lock(&self.registrations.0);
        let all = backends.entry(backend).or_default();
        let found = overlapping(all, address.addr(), address.addr().saturating_add(1));
        let found =
            found.ok_or_else(|| Code::InvalidArgument.because("`address` is not registered"))?;
        found.users -= 1;
        if found.users == 0 {
            let (device, start) = (found.device.clone(), found.start);
            all.remove(&start.0.addr());
            device.driver().unregister(start)?;
        }
        Ok(())
    }
}
