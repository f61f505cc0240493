//! Errors of `prim` and `offload` as the exceptions that NumPy would raise.

use manifests::gpu;
use pyo3::PyErr;
use pyo3::exceptions::{PyIndexError, PyMemoryError, PyRuntimeError, PyValueError};

pub(crate) fn exception(error: impl Into<prim::Error>) -> PyErr {
    use offload::Error::{Fault, NoPack, OutOfMemory, PackAbi};
    let error = error.into();
    let message = error.to_string();
    match error {
        prim::Error::Device(NoPack { target, .. }) => PyRuntimeError::new_err(format!(
            "ironstone has no kernels for {target}: {}",
            remedy(&target)
        )),
        prim::Error::Device(PackAbi { pack, target, .. }) => PyRuntimeError::new_err(format!(
            "{pack} is from another version of ironstone: {}",
            remedy(&target)
        )),
        prim::Error::Device(OutOfMemory { .. }) => PyMemoryError::new_err(message),
        prim::Error::Device(Fault(..)) => PyValueError::new_err(format!(
            "in this call or an earlier one on its stream, {message}"
        )),
        prim::Error::Device(_) => PyRuntimeError::new_err(message),
        prim::Error::IndexOutOfRange { .. } => PyIndexError::new_err(message),
        _ => PyValueError::new_err(message),
    }
}

fn remedy(target: &str) -> String {
    let number = |name: &str| name.strip_prefix("sm_")?.parse::<u32>().ok();
    // An NVIDIA GPU also runs the kernels of any before it.
    let suits = |known: &&gpu::Target| {
        known.name == target || number(&known.name).zip(number(target)).is_some_and(|(a, b)| a < b)
    };
    match gpu::targets().iter().filter(suits).max_by_key(|known| number(&known.name)) {
        Some(known) => format!(
            "install the wheel ironstone-kernels-{key} {}, which `cargo xtask wheel --arch {key}` builds",
            env!("CARGO_PKG_VERSION"),
            key = known.family_key()
        ),
        None => "no wheel supports this GPU".into(),
    }
}
