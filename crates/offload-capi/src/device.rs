//! Platforms and devices.

use crate::info::Value;
use crate::library::{Handle, Library};
use crate::lock;
use crate::queue::Queue;
use crate::result::{Code, Result};
use offload::raw::{Driver, Stream};
use offload::{Backend, DeviceKind};
use std::ffi::c_void;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

pub(crate) struct Device {
    pub(crate) inner: offload::Device,
    platform: Handle,
    /// Queues for the calls that name none. Each serves one call at a time.
    spare_queues: Mutex<Vec<Queue>>,
    has_had_a_queue: AtomicBool,
}

impl Device {
    pub(crate) fn new(inner: offload::Device, platform: Handle) -> Self {
        Self { inner, platform, spare_queues: Mutex::default(), has_had_a_queue: false.into() }
    }

    pub(crate) fn driver(&self) -> &dyn Driver {
        self.inner.driver()
    }

    pub(crate) fn is_host(&self) -> bool {
        self.inner.backend() == Backend::Cpu
    }

    pub(crate) fn queue(&self, own_handle: Handle) -> Result<Queue> {
        self.has_had_a_queue.store(true, Relaxed);
        Queue::new(self.inner.clone(), own_handle)
    }

    /// Enqueues work apart from every queue of the program's, and waits for it.
    pub(crate) fn run_now(&self, enqueue: impl FnOnce(Stream) -> offload::Result<()>) -> Result {
        let spare = lock(&self.spare_queues).pop();
        let queue = spare.map_or_else(|| self.queue(Handle::NULL), Ok)?;
        let result = enqueue(queue.stream).map_err(Into::into).and(queue.synchronize());
        lock(&self.spare_queues).push(queue);
        result
    }

    /// Waits for all its work, without waking a device that was never used.
    pub(crate) fn finish(&self) {
        if self.has_had_a_queue.load(Relaxed) {
            _ = self.driver().synchronize();
        }
    }
}

impl Library {
    pub(crate) unsafe fn iterate_devices(
        &self,
        callback: Option<unsafe extern "C" fn(Handle, *mut c_void) -> bool>,
        data: *mut c_void,
    ) -> Result {
        let callback =
            callback.ok_or_else(|| Code::InvalidNullPointer.because("`callback` is null"))?;
        self.devices.handles().into_iter().all(|device| callback(device, data));
        Ok(())
    }

    pub(crate) fn platform_info(&self, platform: Handle, property: u32) -> Result<Value> {
        let platform = self.platforms.get(platform)?;
        Ok(match property {
            0 => platform.name.into(),
            1 => platform.vendor.into(),
            2 => platform.version.into(),
            3 => Value::from(match platform.backend {
                Backend::Cuda => 1u32,
                Backend::Hip => 2,
                _ => 4,
            }),
            _ => return Code::not_one_of(property, "ol_platform_info_t"),
        })
    }

    pub(crate) fn device_info(&self, device: Handle, property: u32) -> Result<Value> {
        let device = self.devices.get(device)?;
        let facts = device.inner.properties();
        Ok(match property {
            0 => Value::from(if facts.kind == DeviceKind::Gpu { 2u32 } else { 4 }),
            1 => device.platform.into(),
            2 => facts.name.as_str().into(),
            3 => facts.product_name.as_str().into(),
            4 => facts.uid.as_str().into(),
            5 => facts.vendor.as_str().into(),
            6 => facts.driver_version.as_str().into(),
            7 => facts.max_work_group_size.into(),
            8 => facts.max_work_group_size_per_dimension.into(),
            9 => facts.max_work_size.into(),
            10 => facts.max_work_size_per_dimension.into(),
            11 => facts.vendor_id.into(),
            12 => facts.compute_units.into(),
            13 => facts.clock_mhz.into(),
            14 => facts.memory_clock_mhz.into(),
            15 => facts.address_bits.into(),
            16 => facts.max_allocation_bytes.into(),
            17 => facts.memory_bytes.into(),
            18 => facts.shared_bytes.into(),
            19 => facts.single.bits().into(),
            20 => facts.double.bits().into(),
            21 => facts.half.bits().into(),
            22 => facts.vector_widths.char.into(),
            23 => facts.vector_widths.short.into(),
            24 => facts.vector_widths.int.into(),
            25 => facts.vector_widths.long.into(),
            26 => facts.vector_widths.float.into(),
            27 => facts.vector_widths.double.into(),
            28 => facts.vector_widths.half.into(),
            _ => return Code::not_one_of(property, "ol_device_info_t"),
        })
    }
}
