//! Writing .npy files, all or nothing.

use super::PIECE_BYTES;
use super::dtype::Dtype;
use crate::report;
use anyhow::{Context, Result, ensure};
use npyz::{WriteOptions, WriterBuilder};
use offload::Buffer;
use std::fs::{self, Permissions};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use tempfile::{NamedTempFile, TempPath};

/// Where a file is to go. Nothing is there until [`save`].
pub(super) struct Output {
    path: PathBuf,
    /// The path with links followed, so that a link is written through and not replaced.
    pub(super) target: PathBuf,
    /// Set this to save a matrix and not a vector.
    pub(super) rows: Option<usize>,
    /// Those of the file that is there now.
    permissions: Option<Permissions>,
}

impl Output {
    /// Finds out before any work is done whether the file can be written.
    pub(super) fn new(path: &Path) -> Result<Self> {
        Self::resolve(path).with_context(|| cannot_write(path))
    }

    fn resolve(path: &Path) -> Result<Self> {
        let (target, permissions) = match fs::metadata(path) {
            Ok(metadata) => {
                ensure!(metadata.is_file(), "it is not a regular file");
                (path.canonicalize()?, Some(metadata.permissions()))
            }
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                let path = std::path::absolute(path)?;
                let (folder, name) = path.parent().zip(path.file_name()).ok_or(error)?;
                (folder.canonicalize()?.join(name), None)
            }
            Err(error) => return Err(error.into()),
        };
        let output = Self { path: path.into(), target, rows: None, permissions };
        output.temporary()?;
        Ok(output)
    }

    fn temporary(&self) -> io::Result<NamedTempFile> {
        let folder = self.target.parent().unwrap_or(&self.target);
        tempfile::Builder::new().prefix(".prim").make_in(folder, |path| fs::File::create_new(path))
    }

    fn draft(&self, dtype: Dtype, items: &Buffer<u8>) -> Result<TempPath> {
        let (mut file, path) = self.temporary()?.into_parts();
        if let Some(permissions) = &self.permissions {
            file.set_permissions(permissions.clone())?;
        }
        let len = (items.len() / dtype.scalar().bytes()) as u64;
        let shape = self.rows.map_or(vec![len], |rows| vec![rows as u64, len / rows as u64]);
        let header = WriteOptions::new_header_only().dtype(dtype.descr()?).shape(&shape);
        header.writer(&mut file).write_header_only()?;

        let (progress, mut piece) =
            (report::progress(items.len().div_ceil(PIECE_BYTES)), Vec::new());
        for start in (0..items.len()).step_by(PIECE_BYTES) {
            piece.resize(PIECE_BYTES.min(items.len() - start), 0);
            items.queue().read(items.slice(start..start + piece.len())?, &mut piece)?;
            file.write_all(&piece)?;
            progress.inc(1);
        }
        if self.permissions.is_some() {
            // Or a crash could leave neither the old contents nor the new.
            file.sync_data()?;
        }
        Ok(path)
    }

    /// Puts `draft` in place. If `undoable`, the old file is kept until the result is dropped.
    fn replace(&self, draft: TempPath, undoable: bool) -> io::Result<Option<TempPath>> {
        let mut old = None;
        if undoable && self.permissions.is_some() {
            fs::rename(&self.target, old.insert(self.temporary()?.into_temp_path()))?;
        }
        match (draft.persist(&self.target), old) {
            (Ok(()), old) => Ok(old),
            (Err(error), None) => Err(error.error),
            (Err(error), old) => self.undo(old).and(Err(error.error)),
        }
    }

    fn undo(&self, old: Option<TempPath>) -> io::Result<()> {
        match old {
            Some(old) => fs::rename(old.keep()?, &self.target),
            None => fs::remove_file(&self.target),
        }
    }
}

/// Writes every file beside its target, and only then puts them in place.
pub(super) fn save(files: &[(&Output, Dtype, &Buffer<u8>)]) -> Result<()> {
    let drafts = files.iter().map(|&(output, dtype, items)| {
        items.queue().synchronize()?;
        Ok((output, output.draft(dtype, items).with_context(|| cannot_write(&output.path))?))
    });
    let mut replaced = Vec::new();
    for (output, draft) in drafts.collect::<Result<Vec<_>>>()? {
        match output.replace(draft, replaced.len() + 1 < files.len()) {
            Ok(old) => replaced.push((output, old)),
            Err(error) => {
                replaced.into_iter().try_for_each(|(output, old)| output.undo(old))?;
                return Err(error).context(cannot_write(&output.path));
            }
        }
    }
    Ok(())
}

fn cannot_write(path: &Path) -> String {
    format!("cannot write {}", path.display())
}
