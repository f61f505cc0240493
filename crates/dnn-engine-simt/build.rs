//! Embeds the kernel packs that `IRONSTONE_ARCH` asks for.

fn main() {
    simt_build::embed(&simt_build::Program::new("dnn", &dnn_kernels::SOURCES));
}
