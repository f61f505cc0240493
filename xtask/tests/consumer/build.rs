fn main() {
    simt_build::embed_crate(&[&prim_kernels::SOURCES]);
}
