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
    #[cfg(not(any(target_arch = "nvptx64", target_arch = "amdgpu")))]
    pub files: include_dir::Dir<'static>,
}

/// Embeds the calling crate's `src/` folder. The arguments name the other kernel crates that it
/// uses, each of which has a `SOURCES` of its own; `simt` goes without saying.
///
/// ```
/// pub static SOURCES: simt::Sources = simt::sources!();
/// ```
#[macro_export]
macro_rules! sources {
    ($($dependency:ident),* $(,)?) => {
        $crate::Sources {
            name: module_path!(),
            dependencies: &[$(&$dependency::SOURCES),*],
            #[cfg(not(any(target_arch = "nvptx64", target_arch = "amdgpu")))]
            files: {
                use $crate::include_dir;
                include_dir::include_dir!("$CARGO_MANIFEST_DIR/src")
            },
        }
    };
}
