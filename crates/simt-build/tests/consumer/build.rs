fn main() {
    let program = simt_build::Program::new("prim", &prim_kernels::SOURCES);
    simt_build::embed(&program.feature("builtin").filter("histogram"));
}
