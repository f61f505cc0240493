//! Keeping text as text in GitHub's Markdown.

use std::io::{self, Write};

/// Longer text is cut, so that a few rows always fit a comment.
const MAX_CHARS: usize = 200;

/// Writes `text` so that it makes no markup, link, mention, emoji or new line. Character references
/// are used because, unlike backslashes, they also work inside HTML tags such as `<summary>`.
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
        // GitHub finds these after decoding, so only a gap stops them.
        let needs_gap = match c {
            '@' | '#' => true,
            '-' => {
                matches!(before.as_bytes(), [.., b'G' | b'g', b'H' | b'h'])
                    && after.starts_with(|c: char| c.is_ascii_digit())
            }
            ':' => {
                let is_in_name = |c: char| c.is_ascii_alphanumeric() || "_+-".contains(c);
                after.starts_with(is_in_name)
                    && after.trim_start_matches(is_in_name).starts_with(':')
            }
            _ => false,
        };
        match c {
            _ if is_markup => escaped += &format!("&#{};", u32::from(c)),
            _ if needs_gap => escaped += &format!("{c}&#8203;"),
            // Bidirectional overrides could reorder the rest of the row.
            '\u{202A}'..='\u{202E}' | '\u{2066}'..='\u{2069}' => escaped.push(' '),
            _ => escaped.push(if c.is_control() { ' ' } else { c }),
        }
    }
    escaped.extend(text.chars().nth(MAX_CHARS).map(|_| '…'));
    out.write_all(escaped.as_bytes())
}
