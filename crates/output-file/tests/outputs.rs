//! What becomes of the files at an output's path.

use output_file::{Output, save, write, write_all};
use std::path::{Path, PathBuf};
use std::{fs, io};
use tempfile::TempDir;

/// A folder that holds the files `a` and `b`.
fn folder() -> (TempDir, [PathBuf; 2]) {
    let folder = TempDir::new().unwrap();
    let paths = ["a", "b"].map(|name| folder.path().join(name));
    paths.iter().for_each(|path| fs::write(path, "old text").unwrap());
    (folder, paths)
}

/// Every file of a folder, hidden ones too, as `name=text`.
fn listing(folder: impl AsRef<Path>) -> String {
    let entries = fs::read_dir(folder).unwrap().map(Result::unwrap);
    let mut files = Vec::from_iter(entries.map(|entry| {
        let text = fs::read_to_string(entry.path()).unwrap_or_default();
        format!("{}={text}", entry.file_name().display())
    }));
    files.sort();
    files.join(", ")
}

const UNTOUCHED: &str = "a=old text, b=old text";

#[track_caller]
fn refusal(path: &Path) -> String {
    Output::new(path).unwrap_err().cause.to_string()
}

#[test]
fn files_and_their_folders_are_made_or_replaced() {
    let (folder, [a, _]) = folder();
    write_all(&[(a, "1"), (folder.path().join("new/c"), "2")]).unwrap();
    assert_eq!(listing(&folder), "a=1, b=old text, new=");
    assert_eq!(listing(folder.path().join("new")), "c=2");
}

#[test]
fn a_failure_while_writing_changes_nothing() {
    let (folder, paths) = folder();
    let error = save(&Output::all(&paths).unwrap(), |index, file| {
        file.write_all(b"new")?;
        if index == 1 { Err(io::ErrorKind::StorageFull.into()) } else { Ok(()) }
    });
    assert_eq!(error.unwrap_err().path, paths[1]);
    assert_eq!(listing(&folder), UNTOUCHED);
}

#[test]
fn a_failure_to_replace_the_last_file_restores_the_others() {
    let (folder, [a, b]) = folder();
    let [linked, new, last] = ["linked", "new", "z"].map(|name| folder.path().join(name));
    fs::hard_link(&b, linked).unwrap();
    let outputs = Output::all([&a, &b, &new, &last]).unwrap();
    fs::create_dir(&last).unwrap();
    assert_eq!(save(&outputs, |_, file| file.write_all(b"new")).unwrap_err().path, last);
    assert_eq!(listing(&folder), format!("{UNTOUCHED}, linked=old text, z="));
}

#[test]
fn a_folder_is_refused_whether_or_not_it_exists() {
    let (folder, _) = folder();
    assert_eq!(refusal(folder.path()), "it is a folder");
    for name in ["missing/", "missing/."] {
        assert_eq!(refusal(&folder.path().join(name)), "it names a folder, not a file");
        write(&folder.path().join(name), "new").unwrap_err();
    }
    Output::new(folder.path().join("a/")).unwrap_err();
    Output::new(folder.path().join("missing/c")).unwrap_err();
    assert_eq!(listing(&folder), UNTOUCHED);
}

#[test]
fn two_outputs_may_not_be_one_file() {
    let (folder, _) = folder();
    for names in [["a", "./a"], ["c", "./c"]] {
        let error = Output::all(names.map(|name| folder.path().join(name))).unwrap_err();
        assert!(error.cause.to_string().starts_with("it is the same file as"), "{error:?}");
    }
}

#[cfg(unix)]
mod unix {
    use super::*;
    use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
    use std::os::unix::process::ExitStatusExt;
    use std::process::Command;

    fn set_mode(path: &Path, mode: u32) {
        fs::set_permissions(path, PermissionsExt::from_mode(mode)).unwrap();
    }

    #[test]
    fn links_are_written_through_unless_they_dangle() {
        let (folder, [a, b]) = folder();
        let [soft, hard, dangling] = ["soft", "hard", "x"].map(|name| folder.path().join(name));
        symlink("a", &soft).and(fs::hard_link(&b, &hard)).and(symlink("y", &dangling)).unwrap();
        assert_eq!(refusal(&dangling), "it is a link to nothing");
        Output::all([&a, &soft]).unwrap_err();
        Output::all([&b, &hard]).unwrap_err();
        write_all(&[(&soft, "1"), (&hard, "2")]).unwrap();
        assert_eq!(listing(&folder), "a=1, b=2, hard=2, soft=1, x=");
        assert!(soft.is_symlink() && dangling.is_symlink());
    }

    #[test]
    fn an_old_file_keeps_its_mode_and_a_new_one_has_the_usual_mode() {
        let (folder, [a, b]) = folder();
        let mode = |path: &Path| path.metadata().unwrap().mode() & 0o7777;
        for old in [0o600, 0o666, 0o750] {
            set_mode(&a, old);
            write(&a, "new").unwrap();
            assert_eq!(mode(&a), old);
        }
        let new = folder.path().join("c");
        write(&new, "new").unwrap();
        assert_eq!(mode(&new), mode(&b));
    }

    #[test]
    #[cfg(target_os = "linux")]
    fn the_files_permissions_decide_and_not_the_folders() {
        // SAFETY: no preconditions. It makes root an ordinary user, for this thread's files alone.
        unsafe { libc::setfsuid(65534) };
        let (folder, [a, b]) = folder();
        set_mode(&a, 0o444);
        assert_eq!(Output::new(&a).unwrap_err().cause.kind(), io::ErrorKind::PermissionDenied);
        set_mode(folder.path(), 0o555);
        write(&b, "new").unwrap();
        Output::new(folder.path().join("c")).unwrap_err();
        set_mode(folder.path(), 0o755);
        assert_eq!(listing(&folder), "a=old text, b=new");
    }

    #[test]
    fn pipes_devices_and_open_files_are_written_into() {
        use std::os::fd::AsRawFd;
        let (folder, [a, _]) = folder();
        let (reader, writer) = io::pipe().unwrap();
        let open = fs::File::options().read(true).write(true).open(a).unwrap();
        let names = [writer.as_raw_fd(), open.as_raw_fd()].map(|fd| format!("/dev/fd/{fd}"));
        write_all(&[(&names[0], "1"), (&names[1], "2")]).unwrap();
        drop(writer);
        assert_eq!(io::read_to_string(reader).unwrap(), "1");
        assert_eq!(io::read_to_string(open).unwrap(), "2");
        assert_eq!(listing(&folder), "a=2, b=old text");
    }

    /// Runs itself again as a child, which gets the signal before or after its last write.
    #[test]
    fn a_signal_leaves_no_draft_and_both_files_or_neither() {
        const PLAN: &str = "OUTPUT_FILE_TEST_SIGNAL";
        if let Ok(plan) = std::env::var(PLAN) {
            let (signal, when) = plan.split_once(' ').unwrap();
            let signal = signal.parse().unwrap();
            let action = if when == "ignored" { libc::SIG_IGN } else { libc::SIG_DFL };
            // SAFETY: neither action is a function.
            unsafe { libc::signal(signal, action) };
            return save(&Output::all(["a", "b"]).unwrap(), |index, file| {
                file.write_all(b"new")?;
                if index == usize::from(when == "late") {
                    // SAFETY: no preconditions.
                    unsafe { libc::raise(signal) };
                }
                Ok(())
            })
            .unwrap();
        }
        for signal in [libc::SIGINT, libc::SIGTERM, libc::SIGHUP] {
            for (when, death, files) in [
                ("early", Some(signal), UNTOUCHED),
                ("late", Some(signal), "a=new, b=new"),
                ("ignored", None, "a=new, b=new"),
            ] {
                let (folder, _) = folder();
                let mut child = Command::new(std::env::current_exe().unwrap());
                child.arg("a_signal_leaves").env(PLAN, format!("{signal} {when}"));
                let status = child.current_dir(&folder).output().unwrap().status;
                assert_eq!((status.signal(), &*listing(&folder)), (death, files), "{when}");
            }
        }
    }
}
