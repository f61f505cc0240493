//! Keeping text as text in GitHub's Markdown.

use std::io::{self, Write};

/// Longer text is cut, so that a few rows always fit a comment.
const MAX_CHARS: usize = 200;

/// Writes `text` so that it makes no markup, link, mention or new line. Character references are
/// used because, unlike backslashes, they also work inside HTML tags such as `<summary>`.
pub(super) fn escape(text: &str, out: &mut dyn Write) -> io::Result<()> {
    let mut escaped = String::with_capacity(text.len());
    for (at, c) in text.char_indices().take(MAX_CHARS) {
        let (before, after) = (&text[..at], &text[at + c.len_utf8()..]);
        let is_markup = match c {
            '&' | '<' | '>' | '\\' | '`' | '*' | '[' | ']' | '|' | '~' | '$' => true,
            '_' => {
                !(before.ends_with(char::is_alphanumeric)
                    && after.starts_with(char::is_alphanumeric))
            }
            ':' => after.starts_with("//"),
            '.' => before.ends_with("www"),
            _ => false,
        };
        match c {
            _ if is_markup => escaped += &format!("&#{};", u32::from(c)),
            // GitHub finds mentions and issue numbers after decoding, so only a gap stops them.
            '@' | '#' => escaped += &format!("{c}&#8203;"),
            // Bidirectional overrides could reorder the rest of the row.
            '\u{202A}'..='\u{202E}' | '\u{2066}'..='\u{2069}' => escaped.push(' '),
            _ => escaped.push(if c.is_control() { ' ' } else { c }),
        }
    }
    escaped.extend(text.chars().nth(MAX_CHARS).map(|_| '…'));
    out.write_all(escaped.as_bytes())
}
