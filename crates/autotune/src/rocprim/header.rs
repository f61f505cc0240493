//! Changing a config header in place, so that whatever was not measured stays as it is.
//!
//! It reads the shape that our headers share with rocPRIM's own: a picker for each target, made of
//! `if constexpr` cases and then a default; a picker for the unknown target; and a list of targets.

use anyhow::{Context, Result, anyhow, bail, ensure};
use std::collections::BTreeSet;
use std::ops::Range;

const TARGET: &str = "comp_target";

/// A header's text, and where its parts are.
pub(super) struct Header<'a> {
    text: &'a str,
    pickers: Vec<Picker>,
    /// The place of the unknown target's picker among them.
    unknown: usize,
    /// The target to which that forwards.
    fallback: Target,
    list: Vec<Target>,
}

/// A `comp_target<…>` in the text.
struct Target {
    /// Its architecture, model and representation. The first implies the generation.
    key: [String; 3],
    span: Range<usize>,
}

/// Spans take in the blank lines and comments before them.
struct Picker {
    target: Target,
    span: Range<usize>,
    body: Range<usize>,
    cases: Vec<Case>,
}

struct Case {
    /// The terms of its condition, less their spelling.
    class: BTreeSet<String>,
    span: Range<usize>,
}

impl<'a> Header<'a> {
    /// `name` is the algorithm's, as in `NAME_config_picker`.
    pub(super) fn parse(text: &'a str, name: &str) -> Result<Self> {
        let code = Code::without_comments(text)?;
        let (picker, list) = (format!("{name}_config_picker"), format!("{name}_targets"));
        let definitions = code.words(&picker, 0..text.len());
        let definitions = definitions.filter(|&end| code.0[end..].trim_start().starts_with('('));
        let pickers: Vec<_> = definitions.map(|end| code.picker(end)).collect::<Result<_>>()?;
        ensure!(
            !pickers.is_empty(),
            "it has no `{picker}`; rocPRIM's older headers cannot be updated"
        );

        let start = code.words(&list, 0..text.len()).last();
        let end = start.and_then(|start| Some(start + code.0[start..].find(';')?));
        let (start, end) = start.zip(end).with_context(|| format!("it has no `{list}`"))?;
        ensure!(code.0[end..].contains("#endif"), "it is cut short, before its `#endif`");
        let list = code.targets(start..end)?;

        let mut defined = BTreeSet::new();
        for Picker { target, .. } in &pickers {
            ensure!(defined.insert(&target.key), code.fault(target.span.start, "a second picker"));
        }
        let unknown = pickers.iter().position(|picker| picker.target.is_unknown());
        let unknown = unknown.context("it has no picker for the unknown target")?;
        let fallback = code.only_target(pickers[unknown].body.clone())?;
        for Target { key, span } in list.iter().chain([&fallback]) {
            ensure!(defined.contains(key), code.fault(span.start, "a target with no picker"));
        }
        ensure!(list.iter().any(Target::is_unknown), "its list lacks the unknown target");
        Ok(Self { text, pickers, unknown, fallback, list })
    }

    /// This header, with each of `new`'s cases in place of its own for that target and class.
    pub(super) fn updated_with(&self, new: &Header<'_>) -> String {
        let mut edits = Vec::new();
        for picker in new.pickers.iter().filter(|picker| !picker.target.is_unknown()) {
            let key = &picker.target.key;
            let is_later = |target: &Target| target.key > *key || target.is_unknown();
            if let Some(old) = self.pickers.iter().find(|old| old.target.key == *key) {
                for case in &picker.cases {
                    let replaced = old.cases.iter().find(|old| old.class == case.class);
                    // A further case goes first, where no wider one can hide it.
                    let span = replaced.map_or(before(&old.body), |old| old.span.clone());
                    edits.push((span, new.text[case.span.clone()].into()));
                }
            } else {
                let next = self.pickers.iter().find(|old| is_later(&old.target));
                let next = next.unwrap_or(&self.pickers[self.unknown]);
                edits.push((before(&next.span), new.text[picker.span.clone()].into()));
            }
            if self.list.iter().all(|listed| listed.key != *key)
                && let Some(next) = self.list.iter().find(|listed| is_later(listed))
            {
                let line = self.text[..next.span.start].rsplit('\n').next().unwrap_or_default();
                let target = &new.text[picker.target.span.clone()];
                edits.push((before(&next.span), format!("{target},\n{}", " ".repeat(line.len()))));
            }
        }
        self.edited(edits)
    }

    /// This header, with unknown GPUs sent to the first target of this architecture or model.
    pub(super) fn with_fallback(&self, name: &str) -> Result<String> {
        let name = name.to_ascii_lowercase();
        // C++ needs a picker to come before its caller.
        let mut targets = self.pickers[..self.unknown].iter().map(|picker| &picker.target);
        let target = targets.find(|target| target.key[..2].contains(&name));
        let target = target.with_context(|| format!("the fallback `{name}` was not measured"))?;
        Ok(self.edited(vec![(self.fallback.span.clone(), self.text[target.span.clone()].into())]))
    }

    fn edited(&self, mut edits: Vec<(Range<usize>, String)>) -> String {
        edits.sort_by_key(|(span, _)| (span.start, span.end));
        let (mut text, mut copied) = (String::new(), 0);
        for (span, new) in edits {
            text.extend([&self.text[copied.min(span.start)..span.start], &new]);
            copied = span.end;
        }
        text + &self.text[copied..]
    }
}

fn before(span: &Range<usize>) -> Range<usize> {
    span.start..span.start
}

impl Target {
    fn is_unknown(&self) -> bool {
        self.key[0] == "unknown"
    }
}

/// C++ with its comments blanked, so that each position is still that of the text.
struct Code(String);

impl Code {
    fn without_comments(text: &str) -> Result<Self> {
        let mut code = Self(String::with_capacity(text.len()));
        while let Some(slash) = text[code.0.len()..].find('/') {
            code.0 += &text[code.0.len()..][..slash];
            let rest = &text[code.0.len()..];
            let len = match rest.as_bytes() {
                [_, b'/', ..] => rest.find('\n').unwrap_or(rest.len()),
                [_, b'*', ..] => {
                    let end = rest[2..].find("*/");
                    end.ok_or_else(|| code.fault(code.0.len(), "a comment with no end"))? + 4
                }
                _ => {
                    code.0.push('/');
                    continue;
                }
            };
            code.0.extend(rest[..len].bytes().map(|byte| if byte == b'\n' { '\n' } else { ' ' }));
        }
        code.0 += &text[code.0.len()..];
        match code.0.find("<<<<<<<") {
            Some(at) => Err(code.fault(at, "a merge conflict")),
            None => Ok(code),
        }
    }

    fn fault(&self, at: usize, what: &str) -> anyhow::Error {
        anyhow!("line {} has {what}", self.0[..at].matches('\n').count() + 1)
    }

    /// Where each whole `word` in `span` ends.
    fn words(&self, word: &str, span: Range<usize>) -> impl Iterator<Item = usize> {
        let is_in_word = |c: char| c.is_ascii_alphanumeric() || c == '_';
        let starts = self.0[span.clone()].match_indices(word).map(move |(at, _)| span.start + at);
        let starts = starts.filter(move |&start| !self.0[..start].ends_with(is_in_word));
        starts
            .map(|start| start + word.len())
            .filter(move |&end| !self.0[end..].starts_with(is_in_word))
    }

    /// What lies between the next token after `at`, which must be `open`, and the matching `close`.
    fn bracketed(&self, at: usize, [open, close]: [u8; 2]) -> Result<Range<usize>> {
        let start = self.0.len() - self.0[at..].trim_start().len();
        let bytes = &self.0.as_bytes()[start..];
        ensure!(bytes.first() == Some(&open), self.fault(start, &format!("no `{}`", open as char)));
        let mut depth = 0;
        let len = bytes.iter().position(|&byte| {
            depth += i32::from(byte == open) - i32::from(byte == close);
            depth == 0
        });
        let len =
            len.ok_or_else(|| self.fault(start, &format!("an unclosed `{}`", open as char)))?;
        Ok(start + 1..start + len)
    }

    fn targets(&self, span: Range<usize>) -> Result<Vec<Target>> {
        let target = |end| {
            let inside = self.bracketed(end, *b"<>")?;
            let names =
                self.0[inside.clone()].split(',').filter_map(|path| path.rsplit(':').next());
            let key = Vec::from_iter(names.skip(1).map(|name| name.trim().to_owned())).try_into();
            let key = key.map_err(|_| self.fault(end, "a target that is not of four parts"))?;
            Ok(Target { key, span: end - TARGET.len()..inside.end + 1 })
        };
        self.words(TARGET, span).map(target).collect()
    }

    fn only_target(&self, span: Range<usize>) -> Result<Target> {
        match <[Target; 1]>::try_from(self.targets(span.clone())?) {
            Ok([target]) => Ok(target),
            Err(_) => bail!(self.fault(span.start, "a picker that does not name one target")),
        }
    }

    /// The picker whose name ends at `name_end`.
    fn picker(&self, name_end: usize) -> Result<Picker> {
        let start = self.0[..name_end].rfind(['{', '}', ';']).map_or(0, |end| end + 1);
        let signature = self.0[name_end..].find(['{', '}', ';']).unwrap_or_default();
        let target = self.only_target(name_end..name_end + signature)?;
        let body = self.bracketed(name_end + signature, *b"{}")?;

        let (mut cases, mut at) = (Vec::new(), body.start);
        while let Some(rest) = self.0[at..body.end].trim_start().strip_prefix("if constexpr") {
            let condition = self.bracketed(body.end - rest.len(), *b"()")?;
            let end = self.bracketed(condition.end + 1, *b"{}")?.end + 1;
            ensure!(end <= body.end, self.fault(condition.start, "an unclosed `(`"));
            cases.push(Case { class: terms(&self.0[condition]), span: at..end });
            at = end;
        }
        let rest = &self.0[at..body.end];
        let is_whole = rest.contains("return") && !rest.contains("template");
        ensure!(is_whole, self.fault(at, "a picker that does not end in its default"));
        Ok(Picker { target, span: start..body.end + 1, body, cases })
    }
}

/// Leaves out that a type of one byte is not the empty type, which only some headers trouble to say.
fn terms(condition: &str) -> BTreeSet<String> {
    let bare = |term: &str| term.replace(|c: char| c.is_whitespace() || "()".contains(c), "");
    condition.split("&&").map(bare).filter(|term| !term.starts_with("!std::is_same")).collect()
}
