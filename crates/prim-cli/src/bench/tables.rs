//! A run's results as text and as Markdown. Both lead with the losses.

use super::items_label;
use crate::report::{Line, table};
use indicatif::BinaryBytes;
use prim_harness::bench::{Case, Measurement, Score, Scores};

pub(super) fn text(lines: &[Measurement], scores: Option<&Scores>) -> String {
    let Some(scores) = scores else { return table(lines) };
    let (losses, others) = split(lines, scores);
    let sections = [("Losses, the worst first", losses), ("Level, ahead or with no peer", others)];
    let sections = sections.into_iter().filter(|(_, lines)| !lines.is_empty());
    let sections = sections.map(|(title, lines)| format!("{title}\n{}\n\n", table(lines)));
    format!("{}{}\n\n{}", String::from_iter(sections), table(&scores.algorithms), verdict(scores))
}

pub(super) fn markdown(device: &str, lines: &[Measurement], scores: &Scores) -> String {
    let brief = |line: &Measurement| {
        let is_shown = |(heading, _): &(String, String)| {
            !["G items/s", "GB/s", "scratch", "its scratch"].contains(&&**heading)
        };
        Vec::from_iter(line.cells().into_iter().filter(is_shown))
    };
    let sections = [
        ("Losses", Vec::from_iter(split(lines, scores).0.into_iter().map(brief))),
        ("By algorithm", scores.algorithms.iter().map(Line::cells).collect()),
        ("Every case", lines.iter().map(brief).collect()),
    ];
    let mut page =
        format!("# `prim bench` on {}\n\n{}\n", escape(device), escape(&verdict(scores)));
    for (title, rows) in sections {
        let Some(widest) = rows.iter().max_by_key(|cells| cells.len()) else { continue };
        let row = |cells: &mut dyn Iterator<Item = &String>| {
            format!("|{}\n", String::from_iter(cells.map(|cell| format!(" {} |", escape(cell)))))
        };
        page += &format!("\n## {title}\n\n{}", row(&mut widest.iter().map(|(heading, _)| heading)));
        page += &format!("|---|{}\n", "--:|".repeat(widest.len() - 1));
        page.extend(rows.iter().map(|cells| row(&mut cells.iter().map(|(_, cell)| cell))));
    }
    page.trim_end().into()
}

/// The losses, from the worst up, and the other lines in their order.
fn split<'a>(
    lines: &'a [Measurement],
    scores: &Scores,
) -> (Vec<&'a Measurement>, Vec<&'a Measurement>) {
    let (mut losses, others): (Vec<_>, _) =
        lines.iter().partition(|it| it.is_loss(scores.copy_speed));
    losses.sort_by(|a, b| a.ratio().unwrap_or(0.0).total_cmp(&b.ratio().unwrap_or(0.0)));
    (losses, others)
}

fn verdict(Scores { all, copy_speed, .. }: &Scores) -> String {
    format!(
        "The best peer's time over ours, in {} cases: the geometric mean is {}, leaving out {} where \
         CUB is over 10 times slower. The worst is {}, for {} at {} items. Losses: {}. A copy ran at \
         {:.0} GB/s.",
        all.cases,
        all.geometric_mean.map_or("unknown".into(), ratio),
        all.routs,
        ratio(all.worst),
        all.worst_case,
        items_label(all.worst_items),
        all.losses,
        copy_speed / 1e9,
    )
}

pub(super) fn ratio(ratio: f64) -> String {
    format!("{ratio:.*}", if ratio < 10.0 { 2 } else { 0 })
}

/// Devices and peers name themselves, and their names must stay text.
fn escape(text: &str) -> String {
    let escaped = text.chars().map(|symbol| match symbol {
        '\\' | '`' | '*' | '_' | '[' | ']' | '<' | '>' | '|' | '&' | '~' | '$' => {
            format!("\\{symbol}")
        }
        _ if symbol.is_control() => " ".into(),
        _ => symbol.into(),
    });
    escaped.collect()
}

fn cells<const N: usize>(cells: [(&str, String); N]) -> Vec<(String, String)> {
    cells.map(|(heading, cell)| (heading.into(), cell)).into()
}

impl Line for Case {
    fn cells(&self) -> Vec<(String, String)> {
        cells([("", self.name.clone()), ("items", items_label(self.len))])
    }
}

impl Line for Measurement {
    fn cells(&self) -> Vec<(String, String)> {
        let microseconds = |seconds: f64| format!("{:.1}", seconds * 1e6);
        let size = |bytes: usize| BinaryBytes(bytes as u64).to_string();
        let billions_a_second = |count: usize| count as f64 / self.seconds / 1e9;
        let ours = cells([
            ("", self.name.clone()),
            ("items", items_label(self.items)),
            ("µs", microseconds(self.seconds)),
            ("G items/s", format!("{:.3}", billions_a_second(self.items))),
            ("GB/s", format!("{:.1}", billions_a_second(self.bytes))),
            ("of copy", format!("{:.0}%", self.share_of_copy * 100.0)),
            ("scratch", size(self.scratch_bytes)),
        ]);
        let theirs = self.peer.iter().flat_map(|peer| {
            cells([
                ("best peer", peer.name.clone()),
                ("its µs", microseconds(peer.seconds)),
                (
                    "its scratch",
                    if peer.scratch_bytes > 0 { size(peer.scratch_bytes) } else { "".into() },
                ),
                ("its time / ours", ratio(peer.time_over_ours)),
            ])
        });
        ours.into_iter().chain(theirs).collect()
    }
}

impl Line for Score {
    fn cells(&self) -> Vec<(String, String)> {
        cells([
            ("", self.name.into()),
            ("cases", self.cases.to_string()),
            ("losses", self.losses.to_string()),
            ("geometric mean", self.geometric_mean.map(ratio).unwrap_or_default()),
            ("worst", ratio(self.worst)),
            ("median", ratio(self.median)),
            ("best", ratio(self.best)),
        ])
    }
}

#[cfg(test)]
pub(super) mod tests {
    use super::*;
    use prim_harness::bench::PeerMeasurement;

    /// A win and then a loss, against a peer whose name is markup.
    pub(in crate::bench) fn run() -> (Vec<Measurement>, Scores) {
        let line = |(name, time_over_ours): (&str, f64)| Measurement {
            algorithm: "sort",
            name: name.into(),
            items: 1024,
            cold: false,
            queued: false,
            seconds: 1.0,
            bytes: 1,
            share_of_copy: 1.0,
            scratch_bytes: 0,
            peer: Some(PeerMeasurement {
                name: "<b>|".into(),
                function: String::new(),
                seconds: time_over_ours,
                time_over_ours,
                scratch_bytes: 0,
            }),
            peers: Vec::new(),
        };
        let lines = Vec::from([("won", 8.0), ("lost", 0.5)].map(line));
        let scores = Scores::of(&lines, 1e9).unwrap();
        (lines, scores)
    }

    #[test]
    fn losses_lead_and_names_stay_text() {
        let (lines, scores) = run();
        let (text, page) = (text(&lines, Some(&scores)), markdown("A & B", &lines, &scores));
        assert!(text.find(" lost ").unwrap() < text.find(" won ").unwrap(), "{text}");
        assert!(text.contains("mean is 2.00") && text.contains("worst is 0.50, for lost at 2^10"));
        assert!(page.find("| lost |").unwrap() < page.find("| won |").unwrap(), "{page}");
        assert!(page.contains(r"| \<b\>\| |") && page.contains(r"A \& B"), "{page}");
    }
}
