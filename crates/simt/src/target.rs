//! The GPU that this code is being compiled for, as constants for choosing configs.

/// The target's name, such as `sm_90` or `gfx942`; `sim` when compiled for the host.
pub const NAME: &str = match option_env!("SIMT_TARGET") {
    Some(name) => name,
    None => "sim",
};

/// The most workgroup memory that one block can have, in bytes.
pub const SHARED_BYTES: usize = match option_env!("SIMT_SHARED_BYTES") {
    Some(text) => match usize::from_str_radix(text, 10) {
        Ok(bytes) => bytes,
        Err(_) => panic!("SIMT_SHARED_BYTES is not a number"),
    },
    None => 64 * 1024,
};

/// Whether [`NAME`] is `name`.
pub const fn is(name: &str) -> bool {
    NAME.eq_ignore_ascii_case(name)
}
