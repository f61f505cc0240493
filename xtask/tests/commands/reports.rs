//! What the reports do with awkward text, and with too much of it.

use crate::fixture::{Repo, assert_contains};
use serde_json::json;

#[test]
fn subjects_names_and_urls_stay_text() {
    let subject = "<script>x</script> | [a](http://b) `c` @team #1 GH-13 gh-2 :tada::+1: {{ 7 * 7 }} snake_case";
    let lib = Repo::new();
    let (old, new) = (lib.commit("Root", &[]), lib.commit(subject, &[]));
    let top = Repo::new();
    top.pin(&[
        ("[a]&", "https://github.com/org/lib.git", &old),
        ("b", "git@github.com:org/b", &old),
    ]);
    top.pin(&[("[a]&", "javascript:x\"><img>", &new), ("b", "git@github.com:org/b", &new)]);
    let line = "manifest diff --start HEAD~ --end HEAD --offline --output-dir out --objects";
    top.xtask(line, &[lib.dir()]).text();

    let [markdown, html, json] =
        ["md", "html", "json"].map(|e| top.read(&format!("out/manifest-diff.{e}")));
    for markup in [
        "<script", "<img", "[a]", "http://b", "`c`", "@team", " #1", "> |", "GH-1", "gh-2",
        ":tada:", ":+1:",
    ] {
        assert!(!markdown.contains(markup), "{markup} in:\n{markdown}");
    }
    let link = format!("https://github.com/org/b/commit/{new}");
    assert_contains(
        &markdown,
        &["&#60;script&#62;", "&#124;", "{{ 7 &#42; 7 }} snake_case", &link],
    );
    for markup in ["<script>x", "<img", "href=\"javascript", " src="] {
        assert!(!html.contains(markup), "{markup}");
    }
    assert_contains(&html, &["&lt;script&gt;x", "[a]&amp;", &link]);
    assert_contains(&json, &[subject]);
}

#[test]
fn markdown_fits_a_comment_and_keeps_the_worst_news() {
    let top = Repo::new();
    let long = "<".repeat(300);
    for (file, [usual, odd]) in [("old.json", [1, 2]), ("new.json", [2, 1])] {
        let locked = |name: &str, major| json!({"name": name, "version": format!("{major}.0.0")});
        let mut crates = Vec::from_iter((0..500).map(|n| locked(&format!("{n}{long}"), usual)));
        crates.push(locked("zebra", odd));
        top.write(
            file,
            json!({"the_rock_commit": null, "submodules": [], "crates": crates}).to_string(),
        );
    }
    let markdown = top.xtask("manifest diff --start old.json --end new.json", &[]).text();
    assert!(markdown.len() < 65_536);
    assert_contains(&markdown[..300], &["| **downgrade** | zebra | 2.0.0 → 1.0.0 |"]);
    assert_contains(&markdown, &["… and 471 more."]);
}
