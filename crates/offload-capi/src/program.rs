//! Programs, their symbols, and launches.

use crate::info::Value;
use crate::library::{Handle, Library};
use crate::lock;
use crate::result::{Code, Result, not_null};
use offload::raw::{self, Address, Driver, Function, Launch};
use offload::{Device, Module, Properties};
use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::ffi::{CStr, CString, c_char, c_void};
use std::sync::Mutex;

const KERNEL: u32 = 0;
const VARIABLE: u32 = 1;

/// `ol_kernel_launch_size_args_t`.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct LaunchSize {
    /// How many dimensions are in use. In the others, 0 means 1.
    pub dimensions: usize,
    /// Blocks along each dimension.
    pub groups: [u32; 3],
    /// Threads along each dimension of a block.
    pub group_size: [u32; 3],
    /// Dynamic workgroup memory of each block, in bytes.
    pub shared_bytes: usize,
}

impl LaunchSize {
    fn checked(
        &self,
        limits: &Properties,
        params: *const u8,
        params_bytes: usize,
    ) -> Result<Launch> {
        let within = |what, sizes: [u32; 3], limit: [u32; 3]| {
            let sizes = [0, 1, 2].map(|axis| sizes[axis].max(u32::from(axis >= self.dimensions)));
            if (0..3).all(|axis| (1..=limit[axis]).contains(&sizes[axis])) {
                return Ok(sizes);
            }
            Err(Code::InvalidSize
                .because(format!("{what} is {sizes:?}, and may be 1 to {limit:?}")))
        };
        let at_most =
            |what, value: u64, limit: u64| match value <= limit {
                true => Ok(value as u32),
                false => Err(Code::InvalidSize
                    .because(format!("{what} is {value}, and the limit is {limit}"))),
            };
        let grid = within("NumGroups", self.groups, limits.max_work_size_per_dimension)?;
        let block = within("GroupSize", self.group_size, limits.max_work_group_size_per_dimension)?;
        let threads = block.map(u64::from).iter().product();
        at_most("the group's size", threads, limits.max_work_group_size.into())?;
        let shared_bytes =
            at_most("DynSharedMemory", self.shared_bytes as u64, limits.max_shared_bytes)?;
        Ok(Launch { grid, block, shared_bytes, params, params_bytes })
    }
}

pub(crate) struct Program {
    device: Device,
    module: Module,
    /// By name and kind; `None` once the program is destroyed.
    symbols: Mutex<Option<HashMap<(CString, u32), Handle>>>,
}

pub(crate) struct Symbol {
    device: Device,
    kind: Kind,
    _module: Module,
}

enum Kind {
    Kernel(Kernel),
    Variable(Address, usize),
}

struct Kernel {
    function: Function,
    arguments_end: Option<usize>,
    /// The most dynamic workgroup memory that it has been allowed so far.
    allowed_shared: Mutex<u32>,
}

impl Symbol {
    fn kernel(&self, device: &Device) -> Result<&Kernel> {
        let Kind::Kernel(kernel) = &self.kind else {
            return Err(Code::SymbolKind.because("the symbol is not a kernel"));
        };
        Code::InvalidDevice.unless(self.device == *device, "the kernel is another device's")?;
        Ok(kernel)
    }
}

impl Kernel {
    unsafe fn new(driver: &dyn Driver, function: Function) -> Result<Self> {
        Ok(Self {
            function,
            arguments_end: driver.arguments_end(function)?,
            allowed_shared: 0.into(),
        })
    }

    unsafe fn allow_shared(&self, driver: &dyn Driver, bytes: u32) -> Result {
        let mut allowed = lock(&self.allowed_shared);
        if bytes > *allowed {
            driver.allow_shared(self.function, bytes)?;
            *allowed = bytes;
        }
        Ok(())
    }
}

unsafe fn bytes<'a>(start: *const c_void, size: usize) -> Result<&'a [u8]> {
    Code::InvalidSize.unless(size <= isize::MAX as usize, "`size` is larger than memory")?;
    Ok(std::slice::from_raw_parts(start.cast(), size))
}

impl Library {
    pub(crate) unsafe fn is_valid_binary(
        &self,
        device: Handle,
        image: *const c_void,
        size: usize,
        is_valid: *mut bool,
    ) -> Result {
        not_null!(device, image, is_valid);
        is_valid.write(self.devices.get(device)?.driver().check_image(bytes(image, size)?).is_ok());
        Ok(())
    }

    pub(crate) unsafe fn create_program(
        &self,
        device: Handle,
        image: *const c_void,
        size: usize,
        program: *mut Handle,
    ) -> Result {
        not_null!(device, image, program);
        let device = self.devices.get(device)?.inner.clone();
        let module = Module::load(&device, bytes(image, size)?)?;
        program.write(self.programs.add(Program {
            device,
            module,
            symbols: Some(HashMap::new()).into(),
        }));
        Ok(())
    }

    pub(crate) fn destroy_program(&self, program: Handle) -> Result {
        not_null!(program);
        let program = self.programs.remove(program)?;
        let symbols = lock(&program.symbols).take().unwrap_or_default();
        symbols.into_values().try_for_each(|symbol| self.symbols.remove(symbol).map(drop))
    }

    pub(crate) unsafe fn symbol(
        &self,
        program: Handle,
        name: *const c_char,
        kind: u32,
        symbol: *mut Handle,
    ) -> Result {
        not_null!(program, name, symbol);
        let Program { device, module, symbols } = &*self.programs.get(program)?;
        let (name, mut symbols) = (CStr::from_ptr(name), lock(symbols));
        let symbols = symbols
            .as_mut()
            .ok_or_else(|| Code::InvalidArgument.because("the program was destroyed"))?;
        symbol.write(match symbols.entry((name.into(), kind)) {
            Entry::Occupied(known) => *known.get(),
            Entry::Vacant(place) => {
                let (driver, handle) = (device.driver(), module.handle());
                let found = match kind {
                    KERNEL => match driver.function(handle, name)? {
                        Some(function) => Some(Kind::Kernel(Kernel::new(driver, function)?)),
                        None => None,
                    },
                    VARIABLE => driver
                        .variable(handle, name)?
                        .map(|(start, bytes)| Kind::Variable(start, bytes)),
                    _ => return Code::not_one_of(kind, "ol_symbol_kind_t"),
                };
                let kind = found.ok_or_else(|| {
                    Code::NotFound.because(format!("the program has no {name:?} of that kind"))
                })?;
                *place.insert(self.symbols.add(Symbol {
                    device: device.clone(),
                    kind,
                    _module: module.clone(),
                }))
            }
        });
        Ok(())
    }

    pub(crate) fn symbol_info(&self, symbol: Handle, property: u32) -> Result<Value> {
        match (property, &self.symbols.get(symbol)?.kind) {
            (0, Kind::Kernel(..)) => Ok(KERNEL.into()),
            (0, Kind::Variable(..)) => Ok(VARIABLE.into()),
            (1, Kind::Variable(start, _)) => Ok(start.0.expose_provenance().into()),
            (2, Kind::Variable(_, bytes)) => Ok((*bytes).into()),
            (1 | 2, Kind::Kernel(..)) => {
                Err(Code::SymbolKind.because("the symbol is not a variable"))
            }
            _ => Code::not_one_of(property, "ol_symbol_info_t"),
        }
    }

    pub(crate) unsafe fn optimal_group_size(
        &self,
        device: Handle,
        kernel: Handle,
        shared_bytes: usize,
        size: *mut usize,
    ) -> Result {
        not_null!(device, kernel, size);
        let (device, symbol) = (&self.devices.get(device)?.inner, self.symbols.get(kernel)?);
        let kernel = symbol.kernel(device)?;
        let allowed = device.properties().max_shared_bytes.min(shared_bytes as u64) as u32;
        kernel.allow_shared(device.driver(), allowed)?;
        size.write(device.driver().best_block_size(kernel.function, shared_bytes)? as usize);
        Ok(())
    }

    pub(crate) unsafe fn launch(
        &self,
        queue: Handle,
        device: Handle,
        kernel: Handle,
        (arguments, arguments_size): (*const c_void, usize),
        size: *const LaunchSize,
    ) -> Result {
        Code::InvalidArgument.unless(
            arguments_size == 0 || !arguments.is_null(),
            "`arguments` is null, and has a size",
        )?;
        not_null!(device, kernel, size);
        let (device, queue) = (self.devices.get(device)?, self.optional_queue(queue)?);
        let is_its_own = queue.as_ref().is_none_or(|queue| queue.device == device.inner);
        Code::InvalidDevice.unless(is_its_own, "the queue is another device's")?;
        let symbol = self.symbols.get(kernel)?;
        let kernel = symbol.kernel(&device.inner)?;
        let passed_bytes = raw::unpadded(arguments_size, kernel.arguments_end);
        let launch = (*size).checked(device.inner.properties(), arguments.cast(), passed_bytes)?;
        kernel.allow_shared(device.driver(), launch.shared_bytes)?;
        let enqueue = |stream| device.driver().launch(stream, kernel.function, &launch);
        match queue {
            Some(queue) => Ok(enqueue(queue.stream)?),
            None => device.run_now(enqueue),
        }
    }
}
