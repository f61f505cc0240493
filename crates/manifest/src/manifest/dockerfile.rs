//! The images that a Dockerfile starts from.

use std::collections::BTreeMap;

pub(super) fn is_dockerfile(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path);
    !name.ends_with(".md")
        && name.split('.').any(|part| matches!(part, "Dockerfile" | "Containerfile"))
}

/// The image of each `FROM`, with arguments at their defaults. Earlier stages are left out, and so
/// is an image that only the builder's arguments name.
pub(super) fn bases(dockerfile: &str) -> Vec<String> {
    let (mut defaults, mut stages, mut bases) = (BTreeMap::new(), Vec::new(), Vec::new());
    let mut in_stage = false;
    for line in dockerfile.replace("\\\r\n", " ").replace("\\\n", " ").lines() {
        let mut words = line.split_whitespace().filter(|word| !word.starts_with("--"));
        match words.next().map(str::to_ascii_uppercase).as_deref() {
            Some("ARG") if !in_stage => {
                for (name, value) in words.filter_map(|word| word.split_once('=')) {
                    defaults.insert(name.to_owned(), value.trim_matches(['"', '\'']).to_owned());
                }
            }
            Some("FROM") => {
                in_stage = true;
                // In reverse order `$BASE_TAG` is replaced before `$BASE`.
                let image = words.next().unwrap_or_default().to_owned();
                let image = defaults.iter().rev().fold(image, |image, (name, value)| {
                    let expand = |image: String, from: String| image.replacen(&from, value, 1);
                    // No reference is this long, and arguments that name each other could grow it.
                    if image.len() > 1024 {
                        return image;
                    }
                    expand(expand(image, format!("${{{name}}}")), format!("${name}"))
                });
                if !image.starts_with('$') && !stages.contains(&image.to_ascii_lowercase()) {
                    bases.push(image);
                }
                stages.extend(words.nth(1).map(str::to_ascii_lowercase));
            }
            _ => {}
        }
    }
    bases
}

#[cfg(test)]
mod tests {
    #[test]
    fn arguments_expand_and_stages_are_not_bases() {
        let dockerfile = "ARG OS=ubuntu OS_TAG=\"24.04\"\r\nARG GIVEN\r\n# FROM comment\r\n\
            from --platform=$BUILDPLATFORM \\\r\n  ${OS}:$OS_TAG AS Build\r\n\
            FROM build\r\nFROM ${GIVEN}\r\nFROM alpine:3\r\n";
        assert_eq!(super::bases(dockerfile), ["ubuntu:24.04", "alpine:3"]);
    }
}
