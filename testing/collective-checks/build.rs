//! Compiles `src/` for the GPUs that `IRONSTONE_ARCH` names.

fn main() {
    simt_build::embed_crate(&[&prim_kernels::SOURCES]);
}
