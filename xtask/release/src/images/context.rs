//! The build context of a family's image: the commands of each platform, and the family's packs.

use super::Options;
use crate::{Error, Family, Result, entries, packs};
use std::fs;
use std::path::Path;

/// Fills `context` with a folder per architecture, and `packs`.
pub(super) fn stage(context: &Path, family: &Family, options: &Options) -> Result<()> {
    for arch in &options.platforms {
        let dist = options.dist.get(arch).ok_or_else(|| {
            Error::input(
                arch,
                format!("no commands; pass `--dist {arch}=DIR`, or leave it out of --platform"),
            )
        })?;
        if !dist.join("bin").is_dir() {
            return Err(Error::at(dist)("no bin folder; `cargo xtask dist` builds it"));
        }
        copy_tree(dist, &context.join(arch.name()))?;
    }
    let folder = context.join("packs");
    make_folder(&folder)?;
    let packs = packs::check(&options.kernels, &family.targets)?;
    packs.files.iter().try_for_each(|pack| copy_file(pack, &folder))
}

/// Copies all but packs, which may be of any family.
fn copy_tree(from: &Path, to: &Path) -> Result<()> {
    make_folder(to)?;
    for path in entries(from)? {
        if path.is_dir() {
            copy_tree(&path, &to.join(path.file_name().unwrap_or_default()))?;
        } else if path.extension().is_none_or(|extension| extension != "pack") {
            copy_file(&path, to)?;
        }
    }
    Ok(())
}

fn make_folder(folder: &Path) -> Result<()> {
    fs::create_dir_all(folder).map_err(Error::at(folder))?;
    set_mode(folder, 0o755)
}

fn copy_file(file: &Path, folder: &Path) -> Result<()> {
    let copy = folder.join(file.file_name().unwrap_or_default());
    fs::copy(file, &copy).map_err(Error::at(file))?;
    set_mode(&copy, if folder.ends_with("bin") { 0o755 } else { 0o644 })
}

/// The image's user owns nothing, and CI's artifacts lose their modes on the way here.
fn set_mode(path: &Path, mode: u32) -> Result<()> {
    #[cfg(unix)]
    fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(mode))
        .map_err(Error::at(path))?;
    #[cfg(not(unix))]
    let _ = (path, mode);
    Ok(())
}
