//! The names of images, registries and tags.

use crate::{Error, Result};
use std::net::Ipv4Addr;

const MAX_TAG_CHARS: usize = 128;
/// Starts the tag that names a commit.
const COMMIT_PREFIX: &str = "sha-";

/// Refuses what is no reference. The message never repeats it, since it may hold a password.
pub(super) fn check(what: &str, reference: &str) -> Result<()> {
    let (name, digest) = reference.split_once("@sha256:").unwrap_or((reference, ""));
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || "._-/:".contains(c);
    let fault = if name.contains('@') {
        "it must not hold credentials; log in with `docker login` or `buildah login`"
    } else if name.contains("://") {
        "it takes no scheme such as https://"
    } else if !name.starts_with(|c: char| c.is_ascii_alphanumeric())
        || !name.chars().all(is_allowed)
        || !digest.chars().all(|c| c.is_ascii_hexdigit())
    {
        "it must start with a letter or digit, and hold only those and . _ - / :"
    } else {
        return Ok(());
    };
    Err(Error::input(what, fault))
}

/// Whether a reference is to a registry on this machine, which Docker too reaches without TLS.
pub(super) fn is_loopback(reference: &str) -> bool {
    let host = reference.split([':', '/']).next().unwrap_or_default();
    host == "localhost" || host.parse().is_ok_and(|address: Ipv4Addr| address.is_loopback())
}

/// The tags of a build: the commit's, and then those that follow the branch.
pub(super) fn tags(commit: &str, branch: Option<&str>) -> Result<Vec<String>> {
    let mut tags = vec![format!("{COMMIT_PREFIX}{commit}")];
    match branch {
        None => {}
        Some("main") => tags.extend(["main".into(), "latest".into()]),
        Some(branch) => {
            let staged = branch.strip_prefix("stage/docker/").map(|name| format!("stage-{name}"));
            let is_allowed = |c: char| c.is_ascii_alphanumeric() || "._-".contains(c);
            let words = staged.as_deref().unwrap_or(branch).split(|c| !is_allowed(c));
            let tag = Vec::from_iter(words.filter(|word| !word.is_empty())).join("-");
            let tag =
                String::from_iter(tag.trim_start_matches(['.', '-']).chars().take(MAX_TAG_CHARS));
            if matches!(&*tag, "" | "main" | "latest") || tag.starts_with(COMMIT_PREFIX) {
                return Err(Error::input(
                    branch,
                    format!("this branch cannot have the tag `{tag}`"),
                ));
            }
            tags.push(tag);
        }
    }
    Ok(tags)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tags_follow_the_branch() {
        let of = |branch| tags("abc", branch).map(|tags| tags.join(" "));
        assert_eq!(of(None).unwrap(), "sha-abc");
        assert_eq!(of(Some("main")).unwrap(), "sha-abc main latest");
        assert_eq!(of(Some("stage/docker/new/gcc")).unwrap(), "sha-abc stage-new-gcc");
        assert_eq!(of(Some(".users/é/fix#1")).unwrap(), "sha-abc users-fix-1");
        for impostor in ["latest", "main!", "sha-abc", "é"] {
            assert!(of(Some(impostor)).is_err(), "{impostor}");
        }
    }

    #[test]
    fn only_this_machine_is_loopback() {
        assert!(is_loopback("localhost:5000/a") && is_loopback("127.0.0.1/a"));
        assert!(!is_loopback("localhost.example/a") && !is_loopback("127.0.0.1.example/a"));
    }
}
