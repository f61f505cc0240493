//! Compiles `src/`, and the closures of the examples and tests, for the GPUs that `IRONSTONE_ARCH` names.

fn main() {
    simt_build::embed_crate(&[&prim_kernels::SOURCES]);
    prim_build::embed_closures();
}
