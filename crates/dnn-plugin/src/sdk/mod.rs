//! Engines in safe Rust.

pub(crate) mod entry;
mod execution;
mod instance;

use std::ffi::CStr;

pub use execution::Execution;

use crate::abi::{DeviceKind, Opaque, Status};
use crate::{Graph, GraphError, Knob, Settings, WireError};

/// Why an engine declines a graph or fails at it. The host shows the text to the user.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum EngineError {
    /// The engine does not do this, though another might.
    #[error("{0}")]
    Unsupported(String),
    /// The host passed something that is not allowed.
    #[error("{0}")]
    Invalid(String),
    /// The engine, or a library under it, failed.
    #[error("{0}")]
    Failed(String),
}

impl EngineError {
    fn status(&self) -> Status {
        match self {
            Self::Unsupported(_) => Status::NOT_APPLICABLE,
            Self::Invalid(_) => Status::INVALID_VALUE,
            Self::Failed(_) => Status::INTERNAL_ERROR,
        }
    }
}

impl From<GraphError> for EngineError {
    fn from(error: GraphError) -> Self {
        Self::Invalid(error.to_string())
    }
}

impl From<WireError> for EngineError {
    fn from(error: WireError) -> Self {
        Self::Invalid(error.to_string())
    }
}

/// An engine: it says which graphs it runs, plans them and executes the plans.
///
/// The code around it validates graphs and knob values, plans again when shapes are overridden,
/// and turns panics into errors. [`export_engine!`](crate::export_engine) makes it a plugin.
pub trait Engine: Sized + Send + 'static {
    /// The name of the engine and of its plugin. The engine's ID is the hash of it.
    const NAME: &'static CStr;
    /// The plugin's own version. Tuning results from another version are not replayed.
    const VERSION: &'static CStr;
    /// Where its buffers live.
    const DEVICE: DeviceKind;
    /// The plugin API that it implements. From `1.3.0` on, it is also offered tensors that are
    /// [ragged](crate::Tensor::ragged) or have another [alignment](crate::Tensor::alignment).
    const API_VERSION: &'static CStr = c"1.2.0";

    /// What [`plan`](Self::plan) prepares for [`execute`](Self::execute).
    type Plan: Send;

    /// Starts the engine for work on `stream`, which is null on the CPU.
    fn new(stream: Opaque) -> Result<Self, EngineError>;

    /// Accepts a graph, or says why not. Hosts ask often, so this should be quick.
    fn check(&mut self, graph: &Graph) -> Result<(), EngineError>;

    /// The knobs that it offers for a graph that it accepts.
    fn knobs(&mut self, _graph: &Graph) -> Result<Vec<Knob>, EngineError> {
        Ok(Vec::new())
    }

    /// Prepares a graph that it accepts. `settings` has an allowed value for each of its knobs.
    fn plan(&mut self, graph: &Graph, settings: &Settings) -> Result<Self::Plan, EngineError>;

    /// The bytes of workspace that executing `plan` needs.
    fn workspace(_plan: &Self::Plan) -> usize {
        0
    }

    /// Runs a plan, or on a GPU enqueues it.
    fn execute(
        &mut self,
        plan: &mut Self::Plan,
        execution: Execution<'_>,
    ) -> Result<(), EngineError>;
}

/// Exports an [`Engine`] from a `cdylib` crate under hipDNN's symbols.
#[macro_export]
macro_rules! export_engine {
    ($engine:ty) => {
        $crate::with_entry_points!($crate::export_entry_points, $engine);
    };
}

#[doc(hidden)]
#[macro_export]
macro_rules! export_entry_points {
    (
        [$engine:ty]
        $($group:ident {
            $($field:ident = $symbol:ident($($argument:ident: $type:ty),*) $(-> $output:ty)?;)*
        })*
    ) => {
        const _: () = {
            use ::std::ffi::{c_char, c_int};
            use $crate::abi::{Api, Data, DeviceBuffer, Logger, Opaque, Status};

            const API: Api = Api::of::<$engine>();
            $($(
                #[unsafe(no_mangle)]
                unsafe extern "C" fn $symbol($($argument: $type),*) $(-> $output)? {
                    let entry: Option<unsafe extern "C" fn($($type),*) $(-> $output)?> =
                        API.$field.into();
                    // SAFETY: the host's promises for this symbol are the entry point's.
                    unsafe { entry.expect("an engine has every entry point")($($argument),*) }
                }
            )*)*
        };
    };
}

/// The calling crate's version, for [`Engine::VERSION`].
#[macro_export]
macro_rules! package_version {
    () => {
        match ::std::ffi::CStr::from_bytes_with_nul(
            concat!(env!("CARGO_PKG_VERSION"), "\0").as_bytes(),
        ) {
            Ok(version) => version,
            Err(_) => panic!("a version has no NUL in it"),
        }
    };
}
