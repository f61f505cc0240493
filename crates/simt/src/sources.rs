//! A kernel crate's source, carried inside the crate so that `simt-build` can compile it for a GPU
//! wherever the crate came from.

/// Everything under a kernel crate's `src/`. Made by [`sources!`](crate::sources).
#[derive(Debug)]
pub struct Sources {
    #[doc(hidden)]
    pub name: &'static str,
    #[doc(hidden)]
    pub dependencies: &'static [&'static Sources],
    #[doc(hidden)]
    pub features: &'static [(&'static str, bool)],
    #[doc(hidden)]
    #[cfg(not(any(target_arch = "nvptx64", target_arch = "amdgpu")))]
    pub files: include_dir::Dir<'static>,
}

/// Embeds the calling crate's `src/` folder. The arguments name the other kernel crates that it
/// uses, each of which has a `SOURCES` of its own; `simt` goes without saying.
///
/// ```
/// pub static SOURCES: simt::Sources = simt::sources!();
/// ```
///
/// If kernel code depends on cargo features of the crate, list them, and those that are on for the
/// build script are on for the GPU too: `sources!(prim_kernels; features = ["single"])`.
#[macro_export]
macro_rules! sources {
    ($($dependency:ident),* $(,)? $(; features = [$($feature:literal),* $(,)?])?) => {
        $crate::Sources {
            name: module_path!(),
            dependencies: &[$(&$dependency::SOURCES),*],
            features: &[$($(($feature, cfg!(feature = $feature))),*)?],
            #[cfg(not(any(target_arch = "nvptx64", target_arch = "amdgpu")))]
            files: {
                use $crate::include_dir;
                include_dir::include_dir!("$CARGO_MANIFEST_DIR/src")
            },
        }
    };
}
