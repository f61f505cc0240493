//! Copies and fills.

use crate::device::Device;
use crate::library::{Handle, Library};
use crate::result::{Code, Result, not_null};
use offload::Backend;
use offload::raw::{Address, Direction};
use std::ffi::c_void;

/// How much of a copy between two vendors' GPUs passes through the host at a time.
const STAGE_BYTES: usize = 8 << 20;

/// One end of a copy.
type End<'a> = (&'a Device, *mut c_void);

unsafe fn copy_now(from: End, to: End, bytes: usize) -> Result {
    let run = |device: &Device, direction, from, to, bytes| {
        device.run_now(|stream| {
            device.driver().copy(stream, direction, Address(from), Address(to), bytes)
        })
    };
    if let Some((device, direction)) = route(from.0, to.0) {
        return run(device, direction, from.1, to.1, bytes);
    }
    let mut stage = vec![0u8; bytes.min(STAGE_BYTES)];
    (0..bytes).step_by(STAGE_BYTES).try_for_each(|offset| {
        let (stage, bytes) = (stage.as_mut_ptr().cast(), STAGE_BYTES.min(bytes - offset));
        run(from.0, Direction::ToHost, from.1.wrapping_byte_add(offset), stage, bytes)?;
        run(to.0, Direction::ToDevice, stage, to.1.wrapping_byte_add(offset), bytes)
    })
}

/// A device whose driver reaches both ends, and the direction as it sees it.
fn route<'a>(from: &'a Device, to: &'a Device) -> Option<(&'a Device, Direction)> {
    match (from.inner.backend(), to.inner.backend()) {
        (one, other) if one == other => Some((from, Direction::OnDevice)),
        (Backend::Cpu, _) => Some((to, Direction::ToDevice)),
        (_, Backend::Cpu) => Some((from, Direction::ToHost)),
        _ => None,
    }
}

impl Library {
    pub(crate) unsafe fn copy(
        &self,
        queue: Handle,
        (to, to_device): (*mut c_void, Handle),
        (from, from_device): (*const c_void, Handle),
        size: usize,
    ) -> Result {
        not_null!(to_device, from_device, to, from);
        let (source, target) = (self.devices.get(from_device)?, self.devices.get(to_device)?);
        let queue = self.optional_queue(queue)?;
        let is_on_gpu = queue.as_ref().is_some_and(|queue| queue.device.backend() != Backend::Cpu);
        Code::InvalidArgument.unless(
            !(is_on_gpu && source.is_host() && target.is_host()),
            "a GPU's queue cannot copy from the host to the host",
        )?;
        if size == 0 {
            return Ok(());
        }
        self.allocations.check_range(from, size)?;
        self.allocations.check_range(to, size)?;

        if let Some(queue) = queue {
            if let Some((device, direction)) = route(&source, &target)
                && device.inner.backend() == queue.device.backend()
            {
                let driver = queue.device.driver();
                return Ok(driver.copy(
                    queue.stream,
                    direction,
                    Address::of(from),
                    Address(to),
                    size,
                )?);
            }
            // The queue's driver cannot make this copy, so the caller keeps the order.
            queue.synchronize()?;
        }
        copy_now((&source, from.cast_mut()), (&target, to), size)
    }

    pub(crate) unsafe fn fill(
        &self,
        queue: Handle,
        address: *mut c_void,
        pattern_size: usize,
        pattern: *const c_void,
        size: usize,
    ) -> Result {
        let is_whole = pattern_size != 0 && size.is_multiple_of(pattern_size);
        Code::InvalidSize.unless(is_whole, "`size` is not a whole number of patterns")?;
        not_null!(address, pattern);
        let queue = self.optional_queue(queue)?;
        if size == 0 {
            return Ok(());
        }
        self.allocations.check_range(address, size)?;
        let owner = self.allocations.holding(address);
        let owner =
            owner.map(|allocation| self.devices.get(allocation.device_handle)).transpose()?;

        let pattern = std::slice::from_raw_parts(pattern.cast(), pattern_size);
        let fill = |device: &offload::Device, stream| {
            device.driver().fill(stream, Address(address), pattern, size / pattern_size)
        };
        match (queue, owner) {
            (Some(queue), owner) => {
                let is_reachable =
                    owner.is_none_or(|owner| owner.inner.backend() == queue.device.backend());
                Code::InvalidDevice
                    .unless(is_reachable, "the queue and the memory are of different platforms")?;
                Ok(fill(&queue.device, queue.stream)?)
            }
            (None, Some(owner)) => owner.run_now(|stream| fill(&owner.inner, stream)),
            (None, None) => {
                Err(Code::InvalidArgument
                    .because("without a queue, `address` must be from olMemAlloc"))
            }
        }
    }
}
