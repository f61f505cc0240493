//! What the file commands give for good input.

use crate::folder::Folder;
use crate::{prim, succeeds};

#[test]
fn sorts_floats_stably_with_their_bits() {
    let folder = Folder::new();
    folder.save("in.npy", "<f4", &[0.0f32, -f32::NAN, -0.0, -1.0]);
    for device in ["cpu", "sim64"] {
        succeeds(prim("sort in.npy -o out.npy --device").arg(device).current_dir(&folder.0));
        let sorted = [-1.0, 0.0, -0.0, -f32::NAN].map(f32::to_bits);
        assert_eq!(folder.load::<u32>("out.npy", "<f4"), sorted);
    }
    succeeds(&mut folder.prim("sort in.npy -o out.npy --argsort --descending"));
    assert_eq!(folder.load::<i64>("out.npy", "<i8"), [1, 0, 2, 3]);
}

#[test]
fn sorts_pairs_by_some_bits_onto_their_own_files() {
    let folder = Folder::new();
    folder.save("k.npy", "|u1", &[0x23u8, 0x19, 0x21]);
    folder.save("v.npy", ">i2", &[1i16, 2, -3].map(i16::to_be));
    succeeds(&mut folder.prim("sort k.npy -o k.npy --bits 4..8 --values v.npy --values-out v.npy"));
    assert_eq!(folder.load::<u8>("k.npy", "|u1"), [0x19, 0x23, 0x21]);
    assert_eq!(folder.load::<i16>("v.npy", "<i2"), [2, 1, -3]);
    assert_eq!(folder.names(), ["k.npy", "v.npy"]);
}

#[test]
fn runs_keep_their_first_item_and_join_zeros_and_nans() {
    let folder = Folder::new();
    folder.save("in.npy", "<f4", &[-0.0f32, 0.0, 2.0, f32::NAN, -f32::NAN, f32::NAN]);
    succeeds(&mut folder.prim("runs in.npy -o values.npy --counts counts.npy"));
    assert_eq!(folder.load::<u32>("values.npy", "<f4"), [-0.0, 2.0, f32::NAN].map(f32::to_bits));
    assert_eq!(folder.load::<i64>("counts.npy", "<i8"), [2, 1, 3]);
}

#[test]
fn runs_join_across_pieces() {
    let folder = Folder::new();
    let runs =
        [(-0.0, 1 << 19), (0.0, 5), (f32::NAN, (1 << 19) - 5), (-f32::NAN, 1 << 19), (1.0, 2)];
    folder.save("in.npy", "<f4", &runs.map(|(item, length)| vec![item; length]).concat());
    succeeds(&mut folder.prim("runs in.npy -o values.npy --counts counts.npy"));
    assert_eq!(folder.load::<u32>("values.npy", "<f4"), [-0.0, f32::NAN, 1.0].map(f32::to_bits));
    assert_eq!(folder.load::<i64>("counts.npy", "<i8"), [(1 << 19) + 5, (1 << 20) - 5, 2]);
}

#[test]
fn fortran_order_is_read_in_c_order_across_pieces() {
    let (folder, [a, b, c]) = (Folder::new(), [3u64, 401, 457]);
    let c_position = |stored: u64| (stored % a * b + stored / a % b) * c + stored / a / b;
    let items: Vec<_> = (0..a * b * c).map(c_position).collect();
    folder.save_as("in.npy", ["'<u8'", "True", &format!("({a}, 1, {b}, {c})")], &items);
    succeeds(&mut folder.prim("scan in.npy -o out.npy --op max"));
    assert!(folder.load::<u64>("out.npy", "<u8").into_iter().eq(0..a * b * c));
}

#[test]
fn reduces_and_sums_in_64_bits() {
    let folder = Folder::new();
    folder.save("bytes.npy", "|i1", &[-100i8, 7, -100]);
    folder.save("flags.npy", "|b1", &[1u8; 300]);
    folder.save("reals.npy", ">f4", &[0.1f32, f32::NEG_INFINITY].map(|x| x.to_bits().to_be()));
    folder.save("halves.npy", "<f2", &[0x3c00u16, 0x7e00]);
    folder.save_as("scalar.npy", ["'<u8'", "False", "()"], &[u64::MAX]);
    folder.save_as::<u8>("empty.npy", ["'<f8'", "True", "(3, 0, 2)"], &[]);
    for (arguments, printed) in [
        ("bytes.npy --op sum", "-193"),
        ("bytes.npy --op argmin", "0"),
        ("bytes.npy --op argmax", "1"),
        ("flags.npy --op sum", "300"),
        ("reals.npy --op max", "0.1"),
        ("reals.npy --op min", "-inf"),
        ("halves.npy --op min", "NaN"),
        ("scalar.npy --op max", "18446744073709551615"),
        ("empty.npy --op sum", "0.0"),
    ] {
        assert_eq!(succeeds(&mut folder.prim(&format!("reduce {arguments}"))).trim(), printed);
    }
}

#[test]
fn exclusive_scans_start_from_the_identity() {
    let folder = Folder::new();
    folder.save("bytes.npy", "|u1", &[200u8, 100, 150]);
    folder.save("flags.npy", "|b1", &[1u8, 0, 1]);
    succeeds(&mut folder.prim("scan bytes.npy -o out.npy --exclusive"));
    assert_eq!(folder.load::<u64>("out.npy", "<u8"), [0, 200, 300]);
    succeeds(&mut folder.prim("scan bytes.npy -o out.npy --exclusive --op min"));
    assert_eq!(folder.load::<u8>("out.npy", "|u1"), [255, 200, 100]);
    succeeds(&mut folder.prim("scan flags.npy -o out.npy --exclusive --op min"));
    assert_eq!(folder.load::<u8>("out.npy", "|b1"), [1, 1, 0]);
    succeeds(&mut folder.prim("scan flags.npy -o out.npy"));
    assert_eq!(folder.load::<i64>("out.npy", "<i8"), [1, 1, 2]);
}

#[test]
fn empty_input_gives_empty_output() {
    let folder = Folder::new();
    folder.save::<f64>("in.npy", "<f8", &[]);
    for command in ["sort", "scan"] {
        succeeds(&mut folder.prim(&format!("{command} in.npy -o out.npy")));
        assert!(folder.load::<f64>("out.npy", "<f8").is_empty());
    }
}

#[test]
fn histograms_take_whole_and_fractional_levels() {
    let folder = Folder::new();
    folder.save("in.npy", "<i8", &[2i64, 6, 7, 2, 3, 0, 2, 2, 6, -1, i64::MAX]);
    for (arguments, counts) in [
        ("--bins 7 --range 0 12", &[1, 5, 0, 2, 1, 0, 0][..]),
        ("--bins 2 --range -1.5 2.5", &[2, 4]),
        ("--bins 2 --range -1e3 1e3", &[1, 9]),
        ("--bins 1 --range 9223372036854775807 9223372036854775808", &[1]),
    ] {
        succeeds(&mut folder.prim(&format!("histogram in.npy {arguments} -o out.npy")));
        assert_eq!(folder.load::<i64>("out.npy", "<i8"), counts, "{arguments}");
    }
    let bars = succeeds(&mut folder.prim("histogram in.npy --bins 3 --range 0 12"));
    assert_eq!(
        bars,
        format!("[ 0,  4)  6  {}\n[ 4,  8)  3  {}\n[ 8, 12]  0\n", "█".repeat(50), "█".repeat(25))
    );
}

/// The counts are those of NumPy 2.4.
#[test]
fn histograms_have_numpy_s_edges() {
    let (folder, large) = (Folder::new(), 1i64 << 60);
    folder.save("marks.npy", "<i4", &[1i32, 2, 3, 4, 5, 5, 5]);
    folder.save("tenths.npy", "<f4", &std::array::from_fn::<_, 10, _>(|at| at as f32 / 10.0));
    folder.save("halves.npy", "<f2", &[0.1, 0.3, 0.7].map(prim::f16::from_f64));
    folder.save("large.npy", "<i8", &[-1, 0, 1919, 1920, 4096, 4097].map(|at| large + at));
    let around_large = format!("large.npy --bins 2 --range {large} {}", large + 4096);
    for (arguments, counts) in [
        ("marks.npy --bins 4 --range 1 5", &[1, 1, 1, 4][..]),
        ("marks.npy --edges 1,3,5", &[2, 5]),
        ("marks.npy --bins 2 --range 5 5", &[0, 3]),
        ("tenths.npy --bins 10 --range 0 1", &[1; 10]),
        ("halves.npy --bins 10 --range 0 1", &[0, 1, 0, 1, 0, 0, 0, 1, 0, 0]),
        (&around_large, &[2, 2]),
    ] {
        succeeds(&mut folder.prim(&format!("histogram {arguments} -o out.npy")));
        assert_eq!(folder.load::<i64>("out.npy", "<i8"), counts, "{arguments}");
    }
}

#[test]
fn histograms_take_edges_from_a_list_or_a_file() {
    let folder = Folder::new();
    folder.save("in.npy", "<i8", &[-3i64, 0, 1, 2, 9, i64::MAX]);
    folder.save("edges.npy", "<f4", &[-0.5f32, 1.5, 9.0]);
    for (edges, counts) in [("-inf,0,0,2.5,inf", &[1, 0, 3, 2][..]), ("edges.npy", &[2, 2])] {
        succeeds(&mut folder.prim(&format!("histogram in.npy --edges {edges} -o out.npy")));
        assert_eq!(folder.load::<i64>("out.npy", "<i8"), counts, "{edges}");
    }
}

#[test]
fn histograms_give_each_channel_a_row() {
    let folder = Folder::new();
    folder.save_as("c.npy", ["'|u1'", "False", "(2, 3)"], &[0u8, 1, 9, 0, 0, 9]);
    folder.save_as("f.npy", ["'|u1'", "True", "(2, 3)"], &[0u8, 0, 1, 0, 9, 9]);
    let options = "--channels 3 --active 2 --bins 2 --range 0 2";
    for name in ["c.npy", "f.npy"] {
        succeeds(&mut folder.prim(&format!("histogram {name} {options} -o out.npy")));
        let saved = folder.read("out.npy");
        assert!(String::from_utf8_lossy(&saved).contains("(2, 2"));
        assert!(saved.ends_with(bytemuck::cast_slice(&[2i64, 0, 1, 1])), "{name}");
    }
    let bars = succeeds(&mut folder.prim(&format!("histogram c.npy {options}")));
    assert!(bars.contains("[1, 2]  0\n\nchannel 1\n[0, 1)  1"), "{bars}");
}

#[cfg(unix)]
#[test]
fn an_output_keeps_its_link_and_its_permissions() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let folder = Folder::new();
    let [file, link] = ["file.npy", "link.npy"].map(|name| folder.0.path().join(name));
    folder.save("file.npy", "|u1", &[2u8, 1]);
    std::fs::set_permissions(&file, PermissionsExt::from_mode(0o640)).unwrap();
    symlink("file.npy", &link).unwrap();
    succeeds(&mut folder.prim("sort link.npy -o link.npy"));
    assert_eq!(folder.load::<u8>("file.npy", "|u1"), [1, 2]);
    assert!(link.is_symlink());
    assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, 0o640);
}
