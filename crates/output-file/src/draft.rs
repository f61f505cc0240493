//! New contents that wait in a temporary file, and the step that puts them in place.

use crate::signals::Deferral;
use crate::{Error, Output};
use std::fs::{self, File};
use std::io::{self, Seek};
use std::path::Path;
use tempfile::{NamedTempFile, TempPath};

/// A temporary file that is to become an output's contents. Dropping it removes it.
pub(crate) struct Draft<'a> {
    output: &'a Output,
    path: TempPath,
    /// Whether renaming it would differ in nothing from writing into the output.
    can_stand_in: bool,
}

impl<'a> Draft<'a> {
    /// Fails where writing the output would.
    pub(crate) fn rehearse(output: &'a Output) -> io::Result<()> {
        let _deferral = Deferral::begin();
        Self::create(output).map(drop)
    }

    pub(crate) fn write(
        output: &'a Output,
        fill: impl FnOnce(&mut File) -> io::Result<()>,
    ) -> io::Result<Self> {
        let (mut file, draft) = Self::create(output)?;
        fill(&mut file)?;
        if output.is_durable && draft.can_stand_in {
            file.sync_data()?;
        }
        Ok(draft)
    }

    fn create(output: &'a Output) -> io::Result<(File, Self)> {
        let Some(existing) = &output.existing else {
            // With the mode of any new file, where a temporary one is private.
            let created = beside(output, |path| File::create_new(path))?;
            let (file, path) = created.into_parts();
            return Ok((file, Self { output, path, can_stand_in: true }));
        };
        // A rename would not ask whether the file may be written.
        output.open()?;
        let (draft, can_stand_in) = match hidden().tempfile_in(folder(output)) {
            Ok(draft) => {
                let is_alike = take_identity(draft.as_file(), output, existing);
                (draft, is_alike)
            }
            // A file may be writable where its folder is not.
            Err(_) => (hidden().tempfile()?, false),
        };
        let (file, path) = draft.into_parts();
        Ok((file, Self { output, path, can_stand_in }))
    }

    /// Puts the contents in place. With `is_last`, nothing will need to be undone afterwards.
    fn commit(self, is_last: bool, undo: &mut Vec<Undo<'a>>) -> io::Result<()> {
        let Self { output, mut path, can_stand_in } = self;
        if output.existing.is_none() {
            path.persist(&output.target)?;
            undo.push(Undo::Remove(output));
            return Ok(());
        }
        // Not every file system has hard links, and a mounted file cannot be renamed over.
        let link = || beside(output, |name| fs::hard_link(&output.target, name));
        if can_stand_in && let Ok(old) = (!is_last).then(link).transpose() {
            match path.persist(&output.target) {
                Ok(()) => {
                    undo.extend(old.map(|old| Undo::Rename(output, old.into_temp_path())));
                    return Ok(());
                }
                Err(refusal) => path = refusal.path,
            }
        }
        let mut old = hidden().tempfile_in(folder(output)).or_else(|_| hidden().tempfile())?;
        io::copy(&mut File::open(output.path())?, old.as_file_mut())?;
        undo.push(Undo::Overwrite(output, old.into_temp_path()));
        overwrite(output, &path)
    }
}

/// Puts every draft in place, or else leaves every output as it was.
pub(crate) fn commit_all(drafts: Vec<Draft<'_>>) -> Result<(), Error> {
    let (count, mut undo) = (drafts.len(), Vec::new());
    for (index, draft) in drafts.into_iter().enumerate() {
        let path = draft.output.path();
        if let Err(cause) = draft.commit(index + 1 == count, &mut undo) {
            let undone: Vec<_> = undo.into_iter().rev().map(Undo::run).collect();
            return undone.into_iter().collect::<Result<(), _>>().and(Err(Error::at(path)(cause)));
        }
    }
    Ok(())
}

/// How to give an output its old state back, from the temporary file that holds it.
enum Undo<'a> {
    Remove(&'a Output),
    Rename(&'a Output, TempPath),
    Overwrite(&'a Output, TempPath),
}

impl Undo<'_> {
    fn run(self) -> Result<(), Error> {
        let (restored, output, mut old) = match self {
            Self::Remove(output) => {
                return fs::remove_file(&output.target).map_err(Error::at(output.path()));
            }
            Self::Rename(output, old) => (fs::rename(&old, &output.target), output, old),
            Self::Overwrite(output, old) => (overwrite(output, &old), output, old),
        };
        restored.map_err(|error| {
            old.disable_cleanup(true);
            let cause = format!("{error}; its old contents are in {}", old.display());
            Error::at(output.path())(io::Error::new(error.kind(), cause))
        })
    }
}

/// Truncates last, so that the old contents' room is still there should they have to come back.
fn overwrite(output: &Output, source: &Path) -> io::Result<()> {
    let mut file = output.open()?;
    io::copy(&mut File::open(source)?, &mut file)?;
    let end = file.stream_position()?;
    file.set_len(end)?;
    if output.is_durable { file.sync_data() } else { Ok(()) }
}

/// Gives `draft` the owner and mode of the existing file, if it can then take that file's place.
fn take_identity(draft: &File, output: &Output, existing: &fs::Metadata) -> bool {
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, fchown};
        // Its other names, or whoever passed it to us open, would be left with the old contents.
        let is_shared = existing.nlink() != 1
            || ["/dev", "/proc"].iter().any(|folder| output.path().starts_with(folder))
                && output.path() != output.target;
        if is_shared || fchown(draft, Some(existing.uid()), Some(existing.gid())).is_err() {
            return false;
        }
    }
    #[cfg(not(unix))]
    let _ = output;
    draft.set_permissions(existing.permissions()).is_ok()
}

fn hidden() -> tempfile::Builder<'static, 'static> {
    let mut builder = tempfile::Builder::new();
    builder.prefix(".ironstone-");
    builder
}

fn folder(output: &Output) -> &Path {
    output.target.parent().unwrap_or(&output.target)
}

/// Calls `make` with an unused name in the output's folder.
fn beside<F>(
    output: &Output,
    make: impl FnMut(&Path) -> io::Result<F>,
) -> io::Result<NamedTempFile<F>> {
    hidden().make_in(folder(output), make)
}
