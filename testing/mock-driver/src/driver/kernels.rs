//! Modules and launches.

use super::memory::Kind;
use super::{
    Driver, INVALID_HANDLE, INVALID_VALUE, LAUNCH_FAILED, NOT_FOUND, Result, export, put, require,
};
use crate::Launch;
use std::ffi::{CStr, CString, c_char};

/// The size of every variable.
const VARIABLE_BYTES: usize = 16;

/// The offsets and sizes of the arguments of the kernel `padded`: a pointer and a word.
const PADDED_ARGUMENTS: [(usize, usize); 2] = [(0, 8), (8, 4)];
const INVALID_IMAGE: u32 = 200;
const OUT_OF_RESOURCES: u32 = 701;
const NOT_SUPPORTED: u32 = 801;

pub(super) struct Module {
    bytes: Vec<u8>,
    /// Where the caller's image is.
    image: usize,
    variable: Option<usize>,
}

pub(super) struct Function {
    module: usize,
    name: String,
    allowed_shared: u32,
}

/// Like a driver, it takes the length from the image itself.
unsafe fn bytes_of<'a>(image: *const u8) -> &'a [u8] {
    if *image != 0x7f {
        return CStr::from_ptr(image.cast()).to_bytes();
    }
    let sections = usize::from(*image.add(60).cast::<u16>());
    let bytes = *image.add(40).cast::<usize>() + 64 * sections;
    std::slice::from_raw_parts(image, bytes)
}

impl Driver {
    unsafe fn load(&mut self, image: *const u8) -> Result<usize> {
        let (bytes, handle) = (bytes_of(image), self.device().map(|_| self.handle())?);
        // HIP has crashed on a binary with no code for the GPU.
        let names_target = |target: &str| String::from_utf8_lossy(bytes).contains(target);
        assert!(!self.is_hip || names_target(self.target().split(':').next().unwrap()));
        let module = Module { bytes: bytes.into(), image: image as usize, variable: None };
        self.modules.insert(handle, module);
        Ok(handle)
    }

    unsafe fn symbol(
        &mut self,
        module: usize,
        name: *const c_char,
    ) -> Result<(&mut Module, String)> {
        let name = CStr::from_ptr(name).to_string_lossy().into_owned();
        let module = self.modules.get_mut(&module).ok_or(INVALID_HANDLE)?;
        // HIP keeps using the caller's image.
        require(
            !self.is_hip || bytes_of(module.image as *const u8) == module.bytes,
            INVALID_IMAGE,
        )?;
        let mut words = module.bytes.split(|&byte| !byte.is_ascii_alphanumeric() && byte != b'_');
        require(words.any(|word| word == name.as_bytes()), NOT_FOUND)?;
        Ok((module, name))
    }

    fn function(&mut self, handle: usize) -> Result<&mut Function> {
        self.functions.get_mut(&handle).ok_or(INVALID_HANDLE)
    }

    /// Reads the parameters from a list of extra options.
    unsafe fn unpack(&self, options: *const [usize; 5], launch: &mut Launch) -> Result<Vec<u8>> {
        if let Some(&[buffer_tag, buffer, size_tag, size, end]) = options.as_ref() {
            require(
                [buffer_tag, size_tag, end] == [1, 2, if self.is_hip { 3 } else { 0 }],
                INVALID_VALUE,
            )?;
            launch.params_bytes = *(size as *const usize);
            let kept = launch.params_bytes.min(size_of_val(&launch.params));
            launch.params.as_mut_ptr().cast::<u8>().copy_from(buffer as *const u8, kept);
            return Ok(std::slice::from_raw_parts(buffer as *const u8, launch.params_bytes).into());
        }
        Ok(Vec::new())
    }

    unsafe fn launch(
        &mut self,
        function: usize,
        mut launch: Launch,
        unpacked: usize,
        options: *const [usize; 5],
    ) -> Result {
        let Launch { grid, block, shared_bytes, stream, .. } = launch;
        let params = self.unpack(options, &mut launch)?;
        require(unpacked == 0 && !grid.contains(&0) && !block.contains(&0), INVALID_VALUE)?;
        require(shared_bytes <= self.function(function)?.allowed_shared, INVALID_VALUE)?;
        let is_strict = !self.is_hip && self.function(function)?.name == "padded";
        require(!is_strict || launch.params_bytes == 12, OUT_OF_RESOURCES)?;
        self.seen.launch = launch;
        self.enqueue(stream, move |d| d.run(function, &launch, &params))
    }

    unsafe fn run(&self, function: usize, launch: &Launch, params: &[u8]) -> Result {
        let Function { module, name, .. } = self.functions.get(&function).ok_or(LAUNCH_FAILED)?;
        if let Some(emulator) = &self.emulator {
            let kernel = CString::new(name.as_str()).map_err(|_| LAUNCH_FAILED)?;
            return emulator.run(&self.modules[module].bytes, &kernel, launch, params);
        }
        let [input, len, output, _, operand, ..] = launch.params.map(|word| word as usize);
        match name.as_str() {
            "add" => {
                let input = self.reach::<u32>(input, len)?.to_vec();
                for (sum, item) in self.reach::<u32>(output, len)?.iter_mut().zip(input) {
                    *sum = item.wrapping_add(operand as u32);
                }
                Ok(())
            }
            "wave_ranks" => Err(LAUNCH_FAILED),
            _ => Ok(()),
        }
    }
}

/// A `CUlaunchConfig`. An attribute starts with its id, some padding, and its value.
#[repr(C)]
struct LaunchConfig {
    grid: [u32; 3],
    block: [u32; 3],
    shared_bytes: u32,
    stream: usize,
    attributes: *const [u32; 3],
    attribute_count: u32,
}

export! {
    hipModuleLoadData (out: *mut usize, image: *const u8) => |d| put(out, d.load(image)?);
    // A library's handle is its module's.
    cuLibraryLoadData (
        out: *mut usize, image: *const u8, _compiler_options: usize, _compiler_values: usize, compiler_count: u32,
        _options: usize, _values: usize, count: u32
    ) => |d| require(compiler_count == 0 && count == 0, INVALID_VALUE).and_then(|()| put(out, d.load(image)?));
    cuLibraryGetModule (out: *mut usize, library: usize) =>
        |d| require(d.modules.contains_key(&library), INVALID_HANDLE).and_then(|()| put(out, library));
    cuLibraryUnload | hipModuleUnload (module: usize) => |d| {
        d.functions.retain(|_, function| function.module != module);
        d.modules.remove(&module).ok_or(INVALID_HANDLE)?.variable.map_or(Ok(()), |address| d.free(Kind::Device, address))
    };
    cuModuleGetFunction | hipModuleGetFunction (out: *mut usize, module: usize, name: *const c_char) => |d| {
        let (name, handle) = (d.symbol(module, name)?.1, d.handle());
        let allowed_shared = if d.is_hip { d.max_shared() } else { 49_152 };
        d.functions.insert(handle, Function { module, name, allowed_shared });
        put(out, handle)
    };
    cuModuleGetGlobal_v2 | hipModuleGetGlobal (out: *mut usize, bytes: *mut usize, module: usize, name: *const c_char) => |d| {
        let address = match d.symbol(module, name)?.0.variable {
            Some(address) => address,
            None => d.allocate(Kind::Device, VARIABLE_BYTES)?,
        };
        d.symbol(module, name)?.0.variable = Some(address);
        put(bytes, VARIABLE_BYTES).and(put(out, address))
    };
    cuFuncGetParamInfo (function: usize, index: usize, offset: *mut usize, size: *mut usize) => |d| {
        require(d.function(function)?.name == "padded", NOT_SUPPORTED)?;
        let place = PADDED_ARGUMENTS.get(index).ok_or(INVALID_VALUE)?;
        put(offset, place.0).and(put(size, place.1))
    };
    cuFuncSetAttribute (function: usize, which: u32, bytes: u32) => |d| {
        require(which == 8 && bytes <= d.max_shared(), INVALID_VALUE)?;
        d.function(function).map(|function| function.allowed_shared = bytes)
    };
    cuOccupancyMaxActiveBlocksPerMultiprocessor | hipModuleOccupancyMaxActiveBlocksPerMultiprocessor
        (out: *mut i32, function: usize, threads: i32, _shared: usize) =>
        |d| d.function(function).and_then(|_| put(out, 2048 / threads));
    cuOccupancyMaxPotentialBlockSize
        (_blocks: *mut i32, out: *mut i32, function: usize, _shared_for: usize, shared: usize, _limit: i32) =>
        |d| d.function(function).and_then(|_| put(out, if shared == 0 { 1024 } else { 512 }));
    hipModuleOccupancyMaxPotentialBlockSize (_blocks: *mut i32, out: *mut i32, function: usize, shared: usize, _limit: i32) =>
        |d| d.function(function).and_then(|_| put(out, if shared == 0 { 1024 } else { 512 }));

    cuLaunchKernel | hipModuleLaunchKernel (
        function: usize, x: u32, y: u32, z: u32, width: u32, height: u32, depth: u32,
        shared_bytes: u32, stream: usize, unpacked: usize, options: *const [usize; 5]
    ) => |d| {
        let (grid, block) = ([x, y, z], [width, height, depth]);
        d.launch(function, Launch { grid, block, shared_bytes, stream, ..Launch::default() }, unpacked, options)
    };
    cuLaunchKernelEx (config: *const LaunchConfig, function: usize, unpacked: usize, options: *const [usize; 5]) => |d| {
        let LaunchConfig { grid, block, shared_bytes, stream, attributes, attribute_count } = config.read();
        let starts_early = attribute_count != 0;
        require(!starts_early || attribute_count == 1 && matches!(attributes.read(), [6, _, 1]), INVALID_VALUE)?;
        d.launch(function, Launch { grid, block, shared_bytes, stream, starts_early, ..Launch::default() }, unpacked, options)
    };
}
