use crate::{build, fixture, probe, probe_crate};
use simt_build::Program;

#[track_caller]
fn assert_fails(program: &Program, target: &str, expected: &str) {
    let message = build(program, target).unwrap_err().to_string();
    assert!(message.contains(expected), "{message}");
}

#[test]
fn a_call_is_refused() {
    let items = "fn fib(n: u32) -> u32 { if n < 2 { n } else { fib(n - 1) ^ (3 * fib(n - 2)) } }";
    let program = probe(items, "out.write(0, fib(out.read(0)))");
    for target in ["sm_90", "gfx942"] {
        assert_fails(&program, target, &format!("kernel `probe` for {target}: a call to `"));
    }
}

#[test]
fn an_undefined_symbol_is_refused() {
    let program =
        probe(r#"unsafe extern "C" { safe fn getpid() -> u32; }"#, "out.write(0, getpid())");
    for target in ["sm_90", "gfx942"] {
        assert_fails(&program, target, "uses `getpid`");
    }
}

#[test]
fn a_call_through_a_pointer_is_refused() {
    let program = probe("", "out.cast::<fn()>().read(0)()");
    for target in ["sm_90", "gfx942"] {
        assert_fails(&program, target, "calls a function through a pointer");
    }
}

#[test]
fn a_shape_must_fit_the_target() {
    let shaped = |info| Program::new("probe", probe_crate("", info, "out.write(0, 1)"));
    let large = shaped(
        "KernelInfo::new(64).with_shared({ let mut a = Arena::new(); a.take::<u8>(65537); a })",
    );
    assert_eq!(build(&large, "sm_90").unwrap().kernels()[0].info.shared_bytes, 65537);
    assert_fails(
        &large,
        "gfx942",
        "65537 bytes of workgroup memory, and the target allows 0 to 65536",
    );
    assert_fails(&shaped("KernelInfo::new(1025)"), "sm_90", "1025 threads");
}

#[test]
fn a_compile_error_names_its_file() {
    assert_fails(&probe("", "out.write(0, 1.5)"), "sm_90", "fixture/src/lib.rs:1:");
}

#[test]
fn a_filter_must_match() {
    assert_fails(&fixture().filter("absent"), "sm_90", "no kernel matching `absent`");
}

#[test]
fn a_name_cannot_be_a_path() {
    assert_fails(&Program::new("../x", &fixture::SOURCES), "sm_90", "`../x` is not a valid name");
}

#[test]
fn confined_code_cannot_reach_memory_or_synchronise_by_any_path() {
    let items = "fn poke(x: u32) -> u32 { Arena::new().take(1).write(0, x); x } \
                 static TABLE: [fn(u32) -> u32; 1] = [poke];";
    for (code, target) in [
        ("{ Global::EMPTY.write(x as usize, x); x }", "sm_90"),
        ("if x == 7 { barrier(); 1 } else { 2 }", "gfx942"),
        ("wave::fold(wave::Fold::Add, x)", "sm_90"),
        ("TABLE[x as usize](x)", "gfx942"),
    ] {
        let program =
            probe(items, &format!("let x = out.read(0); out.write(0, confined(|| {code}))"));
        assert_fails(
            &program,
            target,
            &format!("`probe` for {target}: an operator may only compute"),
        );
    }
}

#[test]
fn confinement_leaves_no_trace_in_the_code() {
    let code = |body| crate::ptx(&build(&probe("", body), "sm_90").unwrap(), "probe");
    assert_eq!(
        code("out.write(0, confined(|| 3 * unsafe { unconfined(|| out.read(1)) }))"),
        code("out.write(0, 3 * out.read(1))"),
    );
}
