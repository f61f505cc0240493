//! How Ironstone's commands write files. It is internal, and may change in any release.
//!
//! A path means what it does to `cp`: links are written through, a file keeps its owner and mode,
//! pipes and devices take the bytes as they come, and a read-only file, a dangling link or
//! `missing/` is refused. Unlike with `cp`, a failure or a signal leaves every file as it was,
//! or else all of them complete.

#![doc(hidden)]

mod draft;
mod output;
mod signals;

pub use output::Output;

use draft::Draft;
use signals::Deferral;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

/// Why an output was not written.
#[derive(Debug, thiserror::Error)]
#[error("cannot write {}", path.display())]
pub struct Error {
    /// The output, as the user named it.
    pub path: PathBuf,
    /// What went wrong.
    #[source]
    pub cause: io::Error,
}

impl Error {
    fn at(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self { path: path.into(), cause }
    }
}

/// Writes one file, making its folder if need be.
pub fn write(path: &Path, contents: impl AsRef<[u8]>) -> Result<(), Error> {
    write_all(&[(path, contents)])
}

/// Writes all of the files or none, making their folders if need be.
pub fn write_all(files: &[(impl AsRef<Path>, impl AsRef<[u8]>)]) -> Result<(), Error> {
    for path in files.iter().map(|(path, _)| path.as_ref()) {
        let folder = path.parent().map_or(Ok(()), std::fs::create_dir_all);
        folder.map_err(Error::at(path))?;
    }
    let outputs = Output::all(files.iter().map(|(path, _)| path))?;
    save(&outputs, |index, file| file.write_all(files[index].1.as_ref()))
}

/// Writes all of the outputs or none. `fill` is given each one's index, and an unbuffered writer.
///
/// A signal that would end the process makes that writer fail, and takes effect on return.
pub fn save(
    outputs: &[Output],
    mut fill: impl FnMut(usize, &mut dyn Write) -> io::Result<()>,
) -> Result<(), Error> {
    let (streams, files): (Vec<_>, Vec<_>) =
        outputs.iter().enumerate().partition(|(_, output)| output.is_stream());
    // A pipe may block for ever, so signals are not deferred yet.
    for (index, output) in streams {
        let written = output.open().and_then(|mut stream| fill(index, &mut stream));
        written.map_err(Error::at(output.path()))?;
    }

    let deferral = Deferral::begin();
    let drafts = files.into_iter().map(|(index, output)| {
        let draft = Draft::write(output, |file| fill(index, &mut deferral.watch(file)));
        draft.map_err(Error::at(output.path()))
    });
    draft::commit_all(drafts.collect::<Result<_, _>>()?)
}
