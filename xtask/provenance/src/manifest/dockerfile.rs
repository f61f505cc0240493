//! The images that a Dockerfile starts from.

use std::collections::{BTreeMap, BTreeSet};

/// No image's reference is longer, and arguments that name each other could grow without end.
const MAX_EXPANDED_BYTES: usize = 512;

pub(super) fn is_dockerfile(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path);
    !name.ends_with(".md")
        && name.split('.').any(|part| matches!(part, "Dockerfile" | "Containerfile"))
}

/// The image of each `FROM`, with arguments at their defaults. Earlier stages are left out, and so
/// is an image that only the builder's arguments name.
pub(super) fn bases(dockerfile: &str) -> Vec<String> {
    let (mut defaults, mut stages, mut bases) = (BTreeMap::new(), BTreeSet::new(), Vec::new());
    let mut in_stage = false;
    for line in dockerfile.replace("\\\r\n", " ").replace("\\\n", " ").lines() {
        let mut words = line.split_whitespace().filter(|word| !word.starts_with("--"));
        match words.next().map(str::to_ascii_uppercase).as_deref() {
            Some("ARG") if !in_stage => {
                for (name, value) in words.filter_map(|word| word.split_once('=')) {
                    let value = expand(value.trim_matches(['"', '\'']), &defaults);
                    defaults.insert(name.to_owned(), value);
                }
            }
            Some("FROM") => {
                in_stage = true;
                let image = expand(words.next().unwrap_or_default(), &defaults);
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

/// Replaces each `$NAME` and `${NAME}` that has a value, and fits.
fn expand(text: &str, values: &BTreeMap<String, String>) -> String {
    let mut pieces = text.split('$');
    let mut expanded = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let end = piece.find(|c: char| !c.is_ascii_alphanumeric() && c != '_');
        let braced = piece.strip_prefix('{').and_then(|piece| piece.split_once('}'));
        let (name, rest) = braced.unwrap_or(piece.split_at(end.unwrap_or(piece.len())));
        let value = values.get(name).filter(|it| expanded.len() + it.len() <= MAX_EXPANDED_BYTES);
        expanded.extend(value.map_or(["$", piece], |value| [value, rest]));
    }
    expanded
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

    #[test]
    fn arguments_use_earlier_ones_but_do_not_grow_without_end() {
        assert_eq!(super::bases("ARG Z=os\nARG A=$Z:1\nFROM $A-$Z$ZZ"), ["os:1-os$ZZ"]);
        let long = format!("ARG A={}\nFROM x$A", "a".repeat(9999));
        assert_eq!(super::bases(&long), ["x$A"]);
        let doubling = format!("ARG A=a\n{}FROM x$A", "ARG A=$A$A\n".repeat(99));
        assert_eq!(super::bases(&doubling), ["x$A"]);
    }
}
