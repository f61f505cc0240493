use crate::{cache, fixture};
use simt_build::Builder;
use std::os::unix::fs::{MetadataExt, symlink};
use std::{fs, thread};

#[test]
fn packs_are_built_once_reproducibly_and_again_if_damaged() {
    let target = simt_build::select("gfx1100").unwrap()[0];
    let expected = Builder::new(cache()).unwrap().build(&fixture(), target).unwrap();

    // A cache with `core` and nothing else.
    let folder = tempfile::tempdir().unwrap();
    for entry in fs::read_dir(cache()).unwrap().map(Result::unwrap) {
        if entry.file_name().to_string_lossy().starts_with("amdgcn") {
            symlink(entry.path(), folder.path().join(entry.file_name())).unwrap();
        }
    }
    let builder = Builder::new(folder.path()).unwrap();
    let build =
        || assert!(builder.build(&fixture(), target).unwrap().as_bytes() == expected.as_bytes());
    thread::scope(|scope| (0..3).for_each(|_| drop(scope.spawn(build))));

    let mut kept = Vec::from_iter(fs::read_dir(folder.path().join("packs")).unwrap().flatten());
    kept.retain(|entry| entry.path().extension().is_some_and(|end| end == "pack"));
    let [kept] = &*kept else { panic!("{kept:?}") };
    let file = || fs::metadata(kept.path()).unwrap().ino();
    let first = file();
    build();
    assert_eq!(file(), first, "an unchanged pack is not written again");

    let mut damaged = expected.as_bytes().to_vec();
    *damaged.last_mut().unwrap() ^= 1;
    fs::write(kept.path(), damaged).unwrap();
    build();
}
