//! Bad input gets a message that names it, and leaves every file as it was.

use crate::folder::Folder;
use crate::{refuses, succeeds};

#[track_caller]
fn refuses_harmlessly(folder: &Folder, arguments: &str, message: &str) {
    folder.write("out.npy", b"precious");
    let before = folder.names();
    refuses(&mut folder.prim(arguments), message);
    assert_eq!((folder.names(), folder.read("out.npy")), (before, b"precious".into()));
}

#[test]
fn files_that_are_not_arrays_of_numbers() {
    let folder = Folder::new();
    let sort = |message: &str| {
        let message = format!("cannot read in.npy: {message}");
        refuses_harmlessly(&folder, "sort in.npy -o out.npy", &message);
    };
    sort(&std::fs::File::open(folder.0.path().join("in.npy")).unwrap_err().to_string());
    for (descr, shape, message) in [
        ("'<u4'", "(9,)", "it is truncated: shape [9] needs 36 bytes, and it has 32"),
        ("'<u4'", "(1000000000000000,)", "it is truncated"),
        ("'<u4'", "(4294967296, 4294967296)", "its shape [4294967296, 4294967296] is larger than"),
        ("'<u4'", "(-1,)", "it is not a .npy file"),
        ("'<u4", "(1,)", "it is not a .npy file"),
        ("'<c8'", "(1,)", "it holds complex numbers (<c8)"),
        ("'<f16'", "(1,)", "it holds long doubles"),
        ("'<U3'", "(1,)", "it holds text"),
        ("'<M8[ns]'", "(1,)", "it holds dates"),
        ("'|O'", "(1,)", "it holds Python objects"),
        ("[('x', '<i4')]", "(1,)", "it holds records"),
    ] {
        folder.save_as("in.npy", [descr, "False", shape], &[0u8; 32]);
        sort(message);
    }
    folder.save("in.npy", "<u4", &[0u32]);
    folder.write("in.npy", &folder.read("in.npy")[..30]);
    sort("it is truncated, within its header");
    folder.write("in.npy", b"1,2,3\n");
    sort("it is not a .npy file");
}

#[test]
fn requests_that_have_no_answer() {
    let folder = Folder::new();
    folder.save("ints.npy", "<i8", &[3, 1, i64::MAX - 9999]);
    folder.save("reals.npy", "<f4", &[1.0f32, 2.0]);
    folder.save::<u8>("empty.npy", "|u1", &[]);
    let pairs = "sort ints.npy -o out.npy --values";
    for (arguments, message) in [
        (
            &*format!("{pairs} reals.npy --values-out w.npy"),
            "ints.npy has 3 keys, and reals.npy has 2",
        ),
        (&format!("{pairs} ints.npy --values-out ./out.npy"), "./out.npy: it is the same file as"),
        (&format!("{pairs} ints.npy --values-out no/w.npy"), "cannot write no/w.npy"),
        (&format!("{pairs} ints.npy --values-out ."), "it is a folder"),
        ("scan ints.npy -o new/", "it names a folder"),
        (&format!("{pairs} ints.npy"), "--values-out"),
        ("sort ints.npy -o out.npy --bits 8..65", "bits 8..65"),
        ("sort reals.npy -o out.npy --bits 0..8", "integers only"),
        ("reduce empty.npy --op argmin", "empty.npy is empty"),
        ("histogram empty.npy -o out.npy --bins 4 --range 6 5", "6 is above 5"),
        ("histogram reals.npy -o out.npy --bins 4 --range 0 inf", "finite"),
        ("histogram reals.npy -o out.npy --bins 0 --range 0 1", "1..=134217728"),
        ("histogram ints.npy -o out.npy --edges 0,0.7,0.2", "0.2 follows 0.7"),
        ("histogram ints.npy -o out.npy --edges 0,nan", "NaN follows 0"),
        ("histogram ints.npy -o out.npy --edges 0,x", "`x` is not a number"),
        ("histogram ints.npy -o out.npy --edges empty.npy", "needs 2 edges"),
        ("histogram ints.npy -o out.npy --edges 0,1 --channels 4", "not whole pixels"),
        ("histogram empty.npy -o out.npy --edges 0,1 --channels 2 --active 3", "3 of 2 channels"),
        (
            "histogram reals.npy -o out.npy --bins 9 --range 1e20 100000000000000016384",
            "cannot tell",
        ),
    ] {
        refuses_harmlessly(&folder, arguments, message);
    }
}

#[test]
fn a_file_of_two_arrays_is_read_but_not_replaced() {
    let folder = Folder::new();
    folder.save("one.npy", "|u1", &[1u8, 2]);
    let two = folder.read("one.npy").repeat(2);
    folder.write("two.npy", &two);
    for arguments in [
        "sort two.npy -o two.npy",
        "sort one.npy -o ./two.npy --values two.npy --values-out out.npy",
        "scan two.npy -o two.npy",
        "runs two.npy -o out.npy --counts two.npy",
        "histogram two.npy --edges 0,1 -o two.npy",
        "histogram one.npy --edges two.npy -o two.npy",
    ] {
        refuses_harmlessly(&folder, arguments, "bytes follow its first array");
        assert_eq!(folder.read("two.npy"), two);
    }
    succeeds(&mut folder.prim("sort two.npy -o out.npy"));
    assert_eq!(folder.load::<u8>("out.npy", "|u1"), [1, 2]);
}

#[test]
#[cfg(target_os = "linux")]
fn memory_follows_the_result_and_its_lack_is_an_error() {
    let folder = Folder::new();
    folder.save("zeros.npy", "|u1", &vec![0u8; 16 << 20]);
    let in_100_megabytes = |arguments: &str| {
        let mut shell = std::process::Command::new("sh");
        let line = format!("ulimit -v 100000 && exec \"$0\" --device cpu {arguments}");
        shell.args(["-c", &line, env!("CARGO_BIN_EXE_prim")]).current_dir(&folder.0);
        shell.env("RAYON_NUM_THREADS", "2");
        shell
    };
    succeeds(&mut in_100_megabytes("runs zeros.npy -o values.npy --counts counts.npy"));
    assert_eq!(folder.load::<i64>("counts.npy", "<i8"), [16 << 20]);
    refuses(&mut in_100_megabytes("histogram zeros.npy --bins 20000000 --range 0 1"), "memory");
}
