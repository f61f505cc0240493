use crate::{build, fixture, probe, probe_crate, ptx};
use simt_build::{KernelCrate, Program};

const FIXTURE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixture");

#[test]
fn a_filter_picks_kernels() {
    let pack = build(&fixture().filter("wave_,count"), "sm_90").unwrap();
    let names: Vec<_> = pack.kernels().iter().map(|kernel| &kernel.name).collect();
    assert_eq!(names, ["count", "wave_ranks", "wave_sums"]);
}

#[test]
fn kernels_can_be_picked_by_their_whole_names() {
    let code = |program: &Program| build(program, "sm_90").unwrap().code("count").unwrap();
    let program = fixture().only(["wave_", "count"]);
    assert_eq!(build(&program, "sm_90").unwrap().kernels().len(), 1);
    assert_eq!(code(&program), code(&fixture().filter("wave_,count")));
}

#[test]
fn kernels_see_defines_and_features_but_not_the_environment() {
    let body = r#"let length = |text: Option<&str>| text.map_or(0, str::len) as u32;
        let feature = if cfg!(feature = "on") { 7000 } else { 0 };
        out.write(0, feature + 100 * length(option_env!("TILE")) + length(option_env!("PATH")))"#;
    let program = probe("", body).define("TILE", "abc").feature("on");
    let code = ptx(&build(&program, "sm_90").unwrap(), "probe");
    assert!(code.contains(", 7300;"), "{code}");
}

#[test]
fn a_kernel_crate_can_use_another() {
    let parts = KernelCrate::from_directory("parts", FIXTURE).unwrap();
    let parts = parts
        .file("lib.rs", "#![no_std] pub fn mark() -> u32 { 4321 + simt::wave::lanes() as u32 }");
    let root = probe_crate("", "KernelInfo::new(64)", "out.write(0, parts::mark())");
    let pack = build(&Program::new("probe", root.dependency(parts)), "sm_90").unwrap();
    assert!(ptx(&pack, "probe").contains(", 4353;"));
    assert_eq!(pack.abi(), 0);
}

#[test]
fn embedded_sources_are_the_folder() {
    let on_disk = KernelCrate::from_directory("fixture", FIXTURE).unwrap();
    assert_eq!(on_disk, KernelCrate::from(&fixture::SOURCES));
    let simt = concat!(env!("CARGO_MANIFEST_DIR"), "/../simt");
    assert!(
        KernelCrate::from_directory("simt", simt).unwrap() == KernelCrate::from(&simt::SOURCES)
    );
}
