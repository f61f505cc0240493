//! `--axis` and `top-k`.

use crate::folder::Folder;
use crate::{refuses, succeeds};
use std::cmp::Reverse;

const SHAPE: [usize; 3] = [3, 5, 4];

/// With many ties.
fn items() -> Vec<i64> {
    (0..60).map(|at| at * at % 7 - 3).collect()
}

/// The array whose lines along `axis` are `each` of those of the items.
fn along(axis: usize, each: fn(Vec<i64>) -> Vec<i64>) -> (Vec<usize>, Vec<i64>) {
    let (len, stride) = (SHAPE[axis], SHAPE[axis + 1..].iter().product());
    let (mut shape, mut results) = (SHAPE.to_vec(), Vec::new());
    for matrix in items().chunks(len * stride) {
        let line = |start| each(matrix[start..].iter().step_by(stride).copied().collect());
        let lines = Vec::from_iter((0..stride).map(line));
        shape[axis] = lines[0].len();
        results.extend((0..shape[axis]).flat_map(|at| lines.iter().map(move |line| line[at])));
    }
    (shape, results)
}

fn sorted<K: Ord>(mut line: Vec<i64>, key: impl Fn(i64) -> K) -> Vec<i64> {
    line.sort_by_key(|&item| key(item));
    line
}

fn argsort<K: Ord>(line: Vec<i64>, key: fn(i64) -> K) -> Vec<i64> {
    sorted((0..line.len() as i64).collect(), |at| key(line[at as usize]))
}

#[test]
fn every_command_works_along_every_axis() {
    let folder = Folder::new();
    folder.save_as("in.npy", ["'<i8'", "False", "(3, 5, 4)"], &items());
    let narrow = Vec::from_iter(items().into_iter().map(|item| item as i16));
    folder.save_as("keys.npy", ["'<i2'", "False", "(3, 5, 4)"], &narrow);
    let cases: [(&str, fn(_) -> _); 9] = [
        ("sort in.npy -o", |line| sorted(line, |item| item)),
        ("sort keys.npy --argsort --descending -o", |line| argsort(line, Reverse)),
        ("sort keys.npy -o k.npy --values in.npy --values-out", |line| sorted(line, |item| item)),
        ("top-k in.npy -k 2 -o", |line| sorted(line, Reverse)[..2].into()),
        ("top-k keys.npy -k 3 --smallest --indices", |line| argsort(line, |item| item)[..3].into()),
        ("scan keys.npy -o", |line| (1..=line.len()).map(|end| line[..end].iter().sum()).collect()),
        ("reduce keys.npy --op sum -o", |line| vec![line.iter().sum()]),
        ("reduce in.npy --op min -o", |line| sorted(line, |item| item)[..1].into()),
        ("reduce keys.npy --op argmax -o", |line| argsort(line, Reverse)[..1].into()),
    ];
    for (command, each) in cases {
        for (axis, name) in [(0, "0"), (1, "-2"), (2, "2")] {
            succeeds(&mut folder.prim(&format!("{command} out.npy --axis {name}")));
            let mut expected = along(axis, each);
            if command.starts_with("reduce") {
                expected.0.remove(axis);
            }
            assert_eq!(folder.load_array("out.npy", "<i8"), expected, "{command} {axis}");
        }
    }
}

#[test]
fn results_are_printed_where_no_file_is_named() {
    let folder = Folder::new();
    folder.save_as("in.npy", ["'<f4'", "True", "(2, 2)"], &[0.1f32, 2.0, f32::NAN, 2.0]);
    for (arguments, printed) in [
        ("top-k in.npy -k 3", "1\tNaN\n2\t2.0\n3\t2.0\n"),
        ("top-k in.npy -k 1 --smallest --axis 1", "0\t0.1\n\n0\t2.0\n"),
        ("top-k in.npy -k 0 --axis 0", ""),
        ("reduce in.npy --op sum --axis 0", "2.1\nNaN\n"),
    ] {
        assert_eq!(succeeds(&mut folder.prim(arguments)), printed, "{arguments}");
    }
}

#[test]
fn empty_arrays_keep_their_shapes() {
    let folder = Folder::new();
    folder.save_as::<i64>("in.npy", ["'<i8'", "False", "(2, 0, 3)"], &[]);
    for (command, shape) in [
        ("sort in.npy --axis 0", &[2, 0, 3][..]),
        ("sort in.npy --axis 1 --argsort", &[2, 0, 3]),
        ("scan in.npy --axis 1", &[2, 0, 3]),
        ("top-k in.npy -k 2 --axis 2", &[2, 0, 2]),
        ("reduce in.npy --op max --axis 0", &[0, 3]),
        ("reduce in.npy --op sum --axis 1", &[2, 3]),
        ("reduce in.npy --op sum", &[]),
    ] {
        succeeds(&mut folder.prim(&format!("{command} -o out.npy")));
        let zeros = vec![0i64; shape.iter().product()];
        assert_eq!(folder.load_array("out.npy", "<i8"), (shape.into(), zeros), "{command}");
    }
}

#[test]
fn an_axis_or_a_k_that_the_array_lacks_is_refused() {
    let folder = Folder::new();
    folder.save_as("a.npy", ["'|u1'", "False", "(2, 3)"], &[0u8; 6]);
    folder.save_as("b.npy", ["'|u1'", "False", "(3, 2)"], &[0u8; 6]);
    for (arguments, message) in [
        ("scan a.npy -o o.npy --axis 2", "a.npy has shape [2, 3], and so no axis 2"),
        ("reduce a.npy --op sum --axis -3", "no axis -3"),
        ("top-k a.npy -k 3 --axis 0", "k is 3, but a.npy has only 2"),
        ("sort a.npy -o o.npy --values b.npy --values-out w.npy --axis 0", "the shapes differ"),
    ] {
        refuses(&mut folder.prim(arguments), message);
    }
}
