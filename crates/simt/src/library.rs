//! The packs that a crate's build script made.

/// A program's name and its embedded packs. Made by [`library!`](crate::library).
#[derive(Debug)]
#[non_exhaustive]
pub struct Library {
    /// What its pack files are called.
    pub name: &'static str,
    /// A pack for each target that the build asked for.
    pub packs: &'static [&'static [u8]],
}

impl Library {
    #[doc(hidden)]
    pub const fn new(name: &'static str, packs: &'static [&'static [u8]]) -> Self {
        Self { name, packs }
    }
}

/// The [`Library`] that this package's build script last embedded with `simt-build`.
///
/// In code that is compiled for a GPU it is empty, so a kernel crate can hold its own packs.
#[macro_export]
macro_rules! library {
    () => {{
        #[cfg(any(target_arch = "nvptx64", target_arch = "amdgpu"))]
        let library = $crate::Library::new("", &[]);
        #[cfg(not(any(target_arch = "nvptx64", target_arch = "amdgpu")))]
        let library = $crate::Library::new(
            env!("SIMT_PROGRAM", "build.rs must call `simt_build::embed_crate`"),
            include!(concat!(env!("OUT_DIR"), "/", env!("SIMT_PROGRAM"), "-packs.rs")),
        );
        library
    }};
}
