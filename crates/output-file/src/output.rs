//! What an output's path names, and whether it can be written.

use crate::Error;
use crate::draft::Draft;
use std::collections::HashMap;
use std::fs::{self, File, Metadata};
use std::io;
use std::path::{Path, PathBuf, is_separator};

/// Where a file is to go. Nothing there changes until [`save`](crate::save).
#[derive(Debug)]
pub struct Output {
    path: PathBuf,
    /// The path with every link followed.
    pub(crate) target: PathBuf,
    /// The file that is there now.
    pub(crate) existing: Option<Metadata>,
    /// Whether the new contents must be on the disk before the old ones go.
    pub(crate) is_durable: bool,
}

/// Equal for two names of one file.
#[derive(PartialEq, Eq, Hash)]
enum Identity {
    #[cfg(unix)]
    Inode(u64, u64),
    Path(PathBuf),
}

impl Output {
    /// Finds out, before any work is done, whether the file can be written.
    pub fn new(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        let output = Self::resolve(path).map_err(Error::at(path))?;
        if !output.is_stream() {
            Draft::rehearse(&output).map_err(Error::at(path))?;
        }
        Ok(output)
    }

    /// [`new`](Self::new) of each path. No two may name one file.
    pub fn all(paths: impl IntoIterator<Item: AsRef<Path>>) -> Result<Vec<Self>, Error> {
        let outputs: Vec<_> = paths.into_iter().map(Self::new).collect::<Result<_, _>>()?;
        let mut seen = HashMap::new();
        for output in outputs.iter().filter(|output| !output.is_stream()) {
            if let Some(earlier) = seen.insert(output.identity(), &output.path) {
                let cause = format!("it is the same file as the output {}", earlier.display());
                return Err(Error::at(&output.path)(io::Error::other(cause)));
            }
        }
        Ok(outputs)
    }

    /// Whether saving it would replace the file at `path`.
    pub fn replaces(&self, path: &Path) -> bool {
        !self.is_stream()
            && Self::resolve(path).is_ok_and(|other| other.identity() == self.identity())
    }

    /// Says that the contents can be made again from `inputs`. Unless the output replaces one of
    /// them, a power cut then loses nothing, and saving does not wait for the disk.
    pub fn derive_from(&mut self, inputs: &[&Path]) {
        self.is_durable = inputs.iter().any(|input| self.replaces(input));
    }

    /// The path as it was given.
    pub fn path(&self) -> &Path {
        &self.path
    }

    fn resolve(path: &Path) -> io::Result<Self> {
        let refuse = |cause| Err(io::Error::other(cause));
        let (target, existing) = match fs::metadata(path) {
            Ok(metadata) if metadata.is_dir() => return refuse("it is a folder"),
            // An open file has a name under /dev/fd, and perhaps no other.
            Ok(metadata) => (path.canonicalize().unwrap_or_else(|_| path.into()), Some(metadata)),
            Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error),
            Err(_) if path.is_symlink() => return refuse("it is a link to nothing"),
            Err(_) if names_a_folder(path) => return refuse("it names a folder, not a file"),
            Err(error) => {
                let path = std::path::absolute(path)?;
                let (folder, name) = path.parent().zip(path.file_name()).ok_or(error)?;
                (folder.canonicalize()?.join(name), None)
            }
        };
        Ok(Self { path: path.into(), target, is_durable: existing.is_some(), existing })
    }

    /// Whether it is a pipe or a device, which has no contents to keep.
    pub(crate) fn is_stream(&self) -> bool {
        self.existing.as_ref().is_some_and(|metadata| !metadata.is_file())
    }

    /// Opens what is there for writing, and changes nothing.
    pub(crate) fn open(&self) -> io::Result<File> {
        File::options().write(true).open(&self.path)
    }

    fn identity(&self) -> Identity {
        #[cfg(unix)]
        if let Some(metadata) = &self.existing {
            use std::os::unix::fs::MetadataExt;
            return Identity::Inode(metadata.dev(), metadata.ino());
        }
        Identity::Path(self.target.clone())
    }
}

/// `Path`'s own methods ignore a final `/` or `/.`.
fn names_a_folder(path: &Path) -> bool {
    let text = path.to_string_lossy();
    text.strip_suffix('.').unwrap_or(&text).ends_with(is_separator)
}
