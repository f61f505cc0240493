//! The cache: one bare partial clone per submodule, holding commits and trees but no files.

use super::Pinned;
use crate::{Error, ObjectId, Repository, Result, tool};
use std::fs::{self, File};
use std::path::Path;

/// A pull request chooses the URL, so transports that run commands, such as `ext::`, are left out.
const PROTOCOLS: &str = "file:git:http:https:ssh";

/// The submodule's cached clone, once it holds both pins.
pub(super) fn pins(
    cache: &Path,
    superproject: Option<&Repository>,
    old: Pinned,
    new: Pinned,
) -> Result<Repository> {
    let name = &new.submodule.name;
    let urls = [new, old].into_iter().filter_map(|side| side.submodule.url.as_deref());
    let mut urls = Vec::from_iter(urls.map(|url| absolute(url, superproject)));
    urls.dedup();
    let url = urls.first().ok_or_else(|| Error::input(name, "it has no URL to fetch from"))?;

    let folder = cache.join(format!("{:08x}.git", crc32fast::hash(url.as_bytes())));
    fs::create_dir_all(&folder).map_err(Error::at(&folder))?;
    let lock = File::create(folder.with_extension("lock")).map_err(Error::at(&folder))?;
    lock.lock().map_err(Error::at(&folder))?;
    let clone = Repository::at(folder).offline();
    let hash = if new.pin.as_str().len() == 40 { "sha1" } else { "sha256" };
    clone.text(&["init", "--quiet", "--bare", "--object-format", hash])?;

    for pin in [new.pin, old.pin] {
        if !clone.has(pin) {
            let attempts = urls.iter().map(|url| fetch(&clone, url, pin));
            first_success(attempts)?;
        }
    }
    Ok(clone)
}

/// Stops at the first success; failing that, gives the first error.
fn first_success(mut attempts: impl Iterator<Item = Result<()>>) -> Result<()> {
    match attempts.next() {
        Some(Err(error)) if !attempts.any(|attempt| attempt.is_ok()) => Err(error),
        _ => Ok(()),
    }
}

fn fetch(clone: &Repository, url: &str, pin: &ObjectId) -> Result<()> {
    let mut git = clone.clone().with_protocols(PROTOCOLS).command();
    // Through the environment the URL is never an option, and is not stored.
    git.env("SUBMODULE_URL", url).arg("--config-env=remote.origin.url=SUBMODULE_URL");
    git.args(["-c", "http.lowSpeedLimit=1000", "-c", "http.lowSpeedTime=60"]);
    git.args(["fetch", "--quiet", "--filter=blob:none", "--no-tags", "--no-auto-gc", "origin"]);
    tool::run("git fetch", git.arg(format!("{pin}:refs/pins/{pin}")), &[]).map(drop)
}

/// Resolves `../name.git` as git does: against the superproject's origin, or else its folder.
fn absolute(url: &str, superproject: Option<&Repository>) -> String {
    match superproject {
        Some(superproject) if url.starts_with("./") || url.starts_with("../") => {
            let root = || superproject.root().display().to_string();
            join(&superproject.origin().unwrap_or_else(root), url)
        }
        _ => url.into(),
    }
}

fn join(base: &str, relative: &str) -> String {
    let base = base.trim_end_matches('/');
    let mut url = format!("{base}/");
    let mut rest = relative;
    while let Some((step @ ("." | ".."), after)) = rest.split_once('/') {
        if step == ".." {
            url.pop();
            url.truncate(url.rfind(['/', ':']).map_or(0, |separator| separator + 1));
        }
        rest = after;
    }
    url + rest
}

#[cfg(test)]
mod tests {
    use super::join;

    #[test]
    fn relative_urls_resolve_as_in_git() {
        assert_eq!(join("https://host/org/top.git/", "../sub.git"), "https://host/org/sub.git");
        assert_eq!(join("git@host:org/top", "../../other/sub"), "git@host:other/sub");
        assert_eq!(join("/srv/top", "./sub"), "/srv/top/sub");
    }
}
