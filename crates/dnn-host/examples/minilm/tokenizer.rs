//! BERT's uncased WordPiece tokenizer.

use std::collections::HashMap;

use anyhow::{Context, Result};
use unicode_categories::UnicodeCategories;
use unicode_normalization::UnicodeNormalization;

/// A longer word is unknown.
const LONGEST_WORD: usize = 100;

pub(crate) struct Tokenizer<'a> {
    ids: HashMap<&'a str, i32>,
    first: i32,
    last: i32,
    unknown: i32,
}

impl<'a> Tokenizer<'a> {
    /// `vocabulary` has one token on each line, in order of id.
    pub(crate) fn new(vocabulary: &'a str) -> Result<Self> {
        let ids: HashMap<_, _> = vocabulary.lines().zip(0..).collect();
        let id = |token| ids.get(token).copied().with_context(|| format!("it has no {token}"));
        let (first, last, unknown) = (id("[CLS]")?, id("[SEP]")?, id("[UNK]")?);
        Ok(Self { ids, first, last, unknown })
    }

    /// The ids of `text`, between the tokens that open and close a sentence.
    pub(crate) fn encode(&self, text: &str) -> Vec<i32> {
        let mut spaced = String::new();
        for c in text.nfd().filter(|c| !c.is_mark_nonspacing()).flat_map(char::to_lowercase) {
            match c {
                '\t' | '\n' | '\r' => spaced.push(' '),
                _ if c.is_other() || c == char::REPLACEMENT_CHARACTER => {}
                _ if stands_alone(c) => spaced.extend([' ', c, ' ']),
                _ => spaced.push(c),
            }
        }
        let words = spaced.split_whitespace();
        let pieces = words.flat_map(|word| self.pieces(word).unwrap_or_else(|| vec![self.unknown]));
        [self.first].into_iter().chain(pieces).chain([self.last]).collect()
    }

    /// Takes the longest known start of a word, again and again.
    fn pieces(&self, mut word: &str) -> Option<Vec<i32>> {
        (word.chars().count() <= LONGEST_WORD).then_some(())?;
        let mut pieces = Vec::new();
        while !word.is_empty() {
            let prefix = if pieces.is_empty() { "" } else { "##" };
            let mut ends = (1..=word.len()).rev().filter(|&end| word.is_char_boundary(end));
            let (id, end) = ends.find_map(|end| {
                Some((*self.ids.get(format!("{prefix}{}", &word[..end]).as_str())?, end))
            })?;
            pieces.push(id);
            word = &word[end..];
        }
        Some(pieces)
    }
}

/// Punctuation and Chinese characters are words of their own.
fn stands_alone(c: char) -> bool {
    let is_ideograph = matches!(
        u32::from(c),
        0x3400..=0x4dbf | 0x4e00..=0x9fff | 0xf900..=0xfaff | 0x2_0000..=0x2_fa1f
    );
    is_ideograph || c.is_ascii_punctuation() || c.is_punctuation()
}
