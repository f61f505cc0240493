//! Finding a GPU's pack.

use super::Program;
use crate::image::sm_number;
use crate::{Device, Error, Result, lock};
use simt::pack::Pack;
use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::{env, fs};

#[derive(Debug)]
pub(super) struct Found {
    pub(super) pack: Pack<'static>,
    /// Where it came from, for errors.
    pub(super) origin: String,
}

static ADDED_FOLDERS: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

/// Has every [`Program`] look for packs in `folder`, after those in `IRONSTONE_KERNEL_PATH`. This is
/// for a library, whose packs are not beside the executable.
pub fn add_kernel_folder(folder: impl Into<PathBuf>) {
    lock(&ADDED_FOLDERS).push(folder.into());
}

pub(super) fn bad_pack(origin: &str, device: &Device, cause: impl Display) -> Error {
    Error::BadPack { pack: origin.into(), target: device.target().into(), cause: cause.to_string() }
}

pub(super) fn find(program: &Program, device: &Device) -> Result<Found> {
    let mut search = Search { program, device, seen: BTreeSet::new() };
    for folder in folders() {
        if let Some(found) = search.best(files(program, &folder), read_file)? {
            return Ok(found);
        }
    }
    let mut embedded = Vec::new();
    let origin = format!("a pack embedded for `{}`", program.name);
    for &bytes in program.packs {
        let pack = Pack::parse(bytes).map_err(|cause| bad_pack(&origin, device, cause))?;
        embedded.push((pack.target().into(), pack));
    }
    let found = search.best(embedded, |pack, _| Ok(Found { pack, origin: origin.clone() }))?;
    found.ok_or_else(|| Error::NoPack {
        program: program.name,
        target: device.target().into(),
        found: search.seen.into_iter().collect(),
    })
}

fn folders() -> Vec<PathBuf> {
    let listed = env::var_os("IRONSTONE_KERNEL_PATH").unwrap_or_default();
    let mut folders: Vec<_> = env::split_paths(&listed).collect();
    folders.extend_from_slice(&lock(&ADDED_FOLDERS));
    if let Some(beside) = env::current_exe().ok().as_deref().and_then(Path::parent) {
        folders.extend([beside.join("../lib/ironstone"), beside.into()]);
    }
    folders
}

/// The program's packs in `folder`, with their targets. Like `PATH`, the list may hold folders that
/// do not exist.
fn files(program: &Program, folder: &Path) -> Vec<(String, PathBuf)> {
    let target = |path: &Path| {
        let rest = path.file_name()?.to_str()?.strip_prefix(program.name)?;
        Some(rest.strip_prefix('-')?.strip_suffix(".pack")?.to_owned())
    };
    let paths = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    paths.filter_map(|path| Some((target(&path)?, path))).collect()
}

fn read_file(path: PathBuf, device: &Device) -> Result<Found> {
    let origin = path.display().to_string();
    let bytes = fs::read(path).map_err(|cause| bad_pack(&origin, device, cause))?;
    let pack = Pack::parse(bytes).map_err(|cause| bad_pack(&origin, device, cause))?;
    Ok(Found { pack, origin })
}

struct Search<'a> {
    program: &'a Program,
    device: &'a Device,
    /// The packs that did not suit, for the error.
    seen: BTreeSet<String>,
}

impl Search<'_> {
    /// The best of one place's packs. One that should suit, and is unusable, is an error.
    fn best<T>(
        &mut self,
        mut candidates: Vec<(String, T)>,
        open: impl Fn(T, &Device) -> Result<Found>,
    ) -> Result<Option<Found>> {
        let (wanted, limit) = (self.device.target(), self.device.properties().max_shared_bytes);
        candidates.sort_by_key(|(target, _)| Reverse(sm_number(target)));
        for (target, candidate) in candidates {
            let is_older = sm_number(&target).zip(sm_number(wanted)).is_some_and(|(a, b)| a < b);
            if target != wanted && !is_older {
                self.seen.insert(target);
                continue;
            }
            let found = open(candidate, self.device)?;
            self.check(&found, &target)?;
            let kernels = found.pack.kernels().iter();
            match kernels.map(|kernel| u64::from(kernel.info.shared_bytes)).max() {
                Some(bytes) if bytes > limit => self.seen.insert(format!(
                    "{target}, which needs {bytes} bytes of workgroup memory where there are {limit}"
                )),
                _ => return Ok(Some(found)),
            };
        }
        Ok(None)
    }

    fn check(&self, Found { pack, origin }: &Found, target: &str) -> Result<()> {
        if (pack.program(), pack.target()) != (self.program.name, target) {
            let cause = format!("it holds `{}` for {}", pack.program(), pack.target());
            return Err(bad_pack(origin, self.device, cause));
        }
        match self.program.abi {
            Some(needed) if needed != pack.abi() => Err(Error::PackAbi {
                pack: origin.clone(),
                target: self.device.target().into(),
                found: pack.abi(),
                needed,
            }),
            _ => Ok(()),
        }
    }
}
