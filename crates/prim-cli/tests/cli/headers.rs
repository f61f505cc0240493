//! Every header gives a result or a message, whatever it claims.

use crate::folder::Folder;
use crate::{refuses, succeeds};

const SUM: &str = "reduce in.npy --op sum";

/// The bytes 1 to 6, under a header.
fn file(version: u8, text: &[u8]) -> Vec<u8> {
    let length = (text.len() as u32).to_le_bytes();
    let length = &length[..if version == 1 { 2 } else { 4 }];
    [b"\x93NUMPY", &[version, 0][..], length, text, &[1, 2, 3, 4, 5, 6]].concat()
}

fn of_shape(shape: &str) -> Vec<u8> {
    format!("{{'descr': '|u1', 'fortran_order': True, 'shape': {shape}, }}   \n").into()
}

#[test]
fn every_version_and_python_2_shapes_are_read() {
    let folder = Folder::new();
    for (version, shape) in [(1, "(2L, 3L)"), (2, "(6,)"), (3, "(3, 2)")] {
        folder.write("in.npy", &file(version, &of_shape(shape)));
        assert_eq!(succeeds(&mut folder.prim(SUM)), "21\n");
    }
}

#[test]
fn refusals_name_the_cause() {
    let folder = Folder::new();
    let many_fields = format!("{{'descr': [{}", "('field', '<i4'), ".repeat(9000));
    for (bytes, message) in [
        (Vec::new(), "it is empty"),
        (b"PK\x03\x04\x2d\0\0\0\0\0".into(), "it is a .npz archive"),
        (file(4, &of_shape("(6,)")), "version 4.0"),
        (file(1, b"{'descr': [('\xe9', '<i4')], "), "it holds records"),
        (file(1, b"{'descr': '<m8[10s]', "), "it holds dates or times"),
        (file(2, many_fields.as_bytes()), "it holds records"),
        (file(1, &of_shape("(4294967296, 0x100000000, 0)")), "is larger than any memory"),
        (file(1, &of_shape(&"[".repeat(5000))), "opens 5001 brackets; the limit is 4"),
    ] {
        folder.write("in.npy", &bytes);
        refuses(&mut folder.prim(SUM), message);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn huge_claims_are_refused_within_a_gibibyte() {
    let folder = Folder::new();
    let long_header = b"\x93NUMPY\x02\0\xff\xff\xff\xff{";
    let many_items = file(1, &of_shape("(1000000, 1000000)"));
    for (bytes, input, message) in [
        (&long_header[..], "in.npy", "its header claims 4294967295 bytes; the limit is 10000"),
        (&many_items, "in.npy", "needs 1000000000000 bytes, and it has 6"),
        (&many_items, "/dev/stdin", "cannot load /dev/stdin"),
    ] {
        folder.write("in.npy", bytes);
        let script = r#"ulimit -v 1048576 && cat in.npy | "$0" --device cpu sort "$1" -o out.npy"#;
        let mut shell = std::process::Command::new("sh");
        shell.args(["-c", script, env!("CARGO_BIN_EXE_prim"), input]).current_dir(&folder.0);
        refuses(&mut shell, message);
    }
}

#[test]
fn mutated_headers_never_crash() {
    const LIKELY: &[u8] = b"0123456789(){}[]',:-<>|Lbfiu \0\xff";
    let folder = Folder::new();
    for version in 1..=3 {
        mutants::check(file(version, &of_shape("(2, 3)")), LIKELY, 50, |bytes| {
            folder.write("in.npy", bytes);
            let output = folder.prim(SUM).output().unwrap();
            let is_refused =
                output.stderr.starts_with(b"error: ") && output.status.code() == Some(1);
            assert!(output.status.success() || is_refused, "{}: {output:?}", bytes.escape_ascii());
            output.status.success()
        });
    }
}
