//! Reads the part of FlatBuffers' schema language that schema/ uses.

use std::collections::BTreeMap;

/// A declaration, a field or a member: `name: type = default (annotations)`.
#[derive(Default)]
pub(crate) struct Item {
    pub(crate) docs: String,
    pub(crate) name: String,
    pub(crate) kind: String,
    pub(crate) default: Option<String>,
    pub(crate) annotations: BTreeMap<String, String>,
}

/// An `enum`, a `union` or a `table`.
pub(crate) struct Declaration {
    pub(crate) keyword: String,
    pub(crate) head: Item,
    pub(crate) members: Vec<Item>,
}

impl Item {
    fn parse(line: &str, docs: String) -> Self {
        let line = line.trim_end_matches([';', ',', '{', ')', ' ']);
        let (line, annotations) = line.split_once(" (").unwrap_or((line, ""));
        let (line, default) = line.split_once(" = ").map_or((line, None), |(a, b)| (a, Some(b)));
        let (name, kind) = line.split_once(':').unwrap_or((line, ""));
        let annotations = annotations.split_terminator(", ").map(|each| {
            let (key, value) = each.split_once(": ").unwrap_or((each, ""));
            (key.into(), value.trim_matches('"').into())
        });
        let (name, kind) = (name.trim().into(), kind.trim().into());
        Self {
            docs,
            name,
            kind,
            default: default.map(Into::into),
            annotations: annotations.collect(),
        }
    }

    pub(crate) fn get(&self, annotation: &str) -> Option<&str> {
        self.annotations.get(annotation).map(String::as_str)
    }

    pub(crate) fn has(&self, annotation: &str) -> bool {
        self.annotations.contains_key(annotation)
    }
}

impl Declaration {
    /// The members of an enumeration or a union, with their codes.
    pub(crate) fn codes(&self) -> impl Iterator<Item = (&str, u8)> {
        self.members.iter().scan(0, |code, member| {
            *code = member.default.as_ref().map_or(*code + 1, |own| own.parse().expect("a code"));
            Some((member.name.as_str(), *code))
        })
    }
}

pub(crate) fn declarations(text: &str) -> Vec<Declaration> {
    let (mut declarations, mut docs) = (Vec::<Declaration>::new(), String::new());
    for line in text.lines() {
        let (word, rest) = line.trim().split_once(' ').unwrap_or((line.trim(), ""));
        match word {
            "///" => docs += &format!("{line}\n"),
            "" | "//" | "}" => {}
            _ if line.starts_with(' ') => {
                let owner = declarations.last_mut().expect("a member follows a declaration");
                owner.members.push(Item::parse(line.trim(), std::mem::take(&mut docs)));
            }
            "enum" | "union" | "table" => {
                let head = Item::parse(rest, std::mem::take(&mut docs));
                declarations.push(Declaration { keyword: word.into(), head, members: Vec::new() });
            }
            "attribute" | "include" | "namespace" | "root_type" | "struct" => {}
            _ => panic!("the schema has a line that is not understood: {line}"),
        }
    }
    declarations
}
