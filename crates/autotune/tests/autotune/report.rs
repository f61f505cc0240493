//! The HTML page.

use crate::folder::{fixture, has_all};

#[test]
fn the_page_shows_the_winner_and_keeps_text_as_text() {
    let folder = crate::tables::folder();
    folder
        .write("a.json", fixture("results-v1.json").replace("output item 7", "<script>x</script>"));
    folder.succeeds("report a.json --templates templates --out page.html");
    let page = folder.read("page.html");
    has_all(
        &page,
        &[
            "winner\" title=\"items:8, threads:256: 125.00 G items",
            "<dd>+25.0%</dd>",
            "<dd>± 0.10%</dd>",
            ">72</td>",
            "&lt;script&gt;",
        ],
    );
    for outside in ["<script", "src=", "http:", "https:", "url("] {
        assert!(!page.contains(outside), "{outside}");
    }
}
