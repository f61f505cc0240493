//! The comparison with a peer as an SVG chart: a row for each case, and a panel for each size.

use super::{Measurement, items_label};
use svg::Document;
use svg::node::element::{Line, Rectangle, Text};

const NAMES_WIDTH: f64 = 230.0;
const PANEL_WIDTH: f64 = 165.0;
const HEADER_HEIGHT: f64 = 66.0;
const ROW_HEIGHT: f64 = 20.0;
/// The length of a bar for each doubling.
const OCTAVE: f64 = 30.0;
/// Bars end at these ratios. Their labels go on.
const SHOWN: (f64, f64) = (0.5, 8.0);

pub(super) fn draw(device: &str, measurements: &[Measurement]) -> Document {
    let compared = || measurements.iter().filter_map(|ours| Some((ours, ours.peer.as_ref()?)));
    let (mut names, mut sizes) = (Vec::new(), Vec::new());
    let places: Vec<_> = compared()
        .map(|(ours, _)| (place(&mut names, ours.name), place(&mut sizes, ours.items)))
        .collect();
    let row_top = |row: usize| HEADER_HEIGHT + row as f64 * ROW_HEIGHT;
    let axis = |panel: usize| NAMES_WIDTH + panel as f64 * PANEL_WIDTH - SHOWN.0.log2() * OCTAVE;
    let (width, bottom) =
        (NAMES_WIDTH + sizes.len() as f64 * PANEL_WIDTH + 20.0, row_top(names.len()));

    let peer = compared().next().map_or("", |(_, peer)| &peer.name);
    let cold = if compared().any(|(ours, _)| ours.cold) { ", cold" } else { "" };
    let title =
        format!("{peer}'s time over Ironstone's on {device}{cold}. Above 1, Ironstone is faster");
    let mut chart = Document::new()
        .set("viewBox", (0.0, 0.0, width.max(700.0), bottom + 12.0))
        .set("font-family", "system-ui, sans-serif")
        .set("font-size", 12)
        .add(Rectangle::new().set("width", "100%").set("height", "100%").set("fill", "white"))
        .add(text(12.0, 24.0, title).set("font-size", 15).set("font-weight", 600));
    for (row, name) in names.iter().enumerate() {
        chart = chart.add(text(12.0, row_top(row) + 13.0, name));
    }
    for ((_, peer), (row, panel)) in compared().zip(places) {
        let ratio = peer.time_over_ours;
        let length = ratio.clamp(SHOWN.0, SHOWN.1).log2() * OCTAVE;
        let bar = Rectangle::new()
            .set("x", format!("{:.1}", axis(panel) + length.min(0.0)))
            .set("y", row_top(row) + 2.0)
            .set("width", format!("{:.1}", length.abs()))
            .set("height", ROW_HEIGHT - 5.0)
            .set("fill", if ratio < 1.0 { "#d55e00" } else { "#0072b2" });
        let label = format!("{ratio:.*}×", if ratio < 10.0 { 2 } else { 0 });
        let label = text(axis(panel) + length.max(0.0).round() + 4.0, row_top(row) + 13.0, label);
        chart = chart.add(bar).add(label);
    }
    for (panel, &items) in sizes.iter().enumerate() {
        let (x, top) = (axis(panel), HEADER_HEIGHT - 2.0);
        let line = Line::new().set("x1", x).set("x2", x).set("y1", top).set("y2", bottom);
        let heading = text(x, top - 8.0, format!("{} items", items_label(items)));
        chart = chart.add(line.set("stroke", "#555")).add(heading.set("font-weight", 600));
    }
    chart
}

fn text(x: f64, y: f64, words: impl ToString) -> Text {
    Text::new(words.to_string()).set("x", x).set("y", y)
}

/// Where `item` is in `seen`, which gains it if it is new.
fn place<T: PartialEq>(seen: &mut Vec<T>, item: T) -> usize {
    seen.iter().position(|earlier| *earlier == item).unwrap_or_else(|| {
        seen.push(item);
        seen.len() - 1
    })
}

#[cfg(test)]
mod tests {
    use super::super::PeerMeasurement;
    use super::*;

    #[test]
    fn a_loss_is_drawn_leftward_and_names_stay_text() {
        let peer = PeerMeasurement {
            name: "<b>".into(),
            seconds: 1.0,
            time_over_ours: 0.5,
            scratch_bytes: 0,
        };
        let loss = Measurement {
            name: "sort",
            items: 1024,
            cold: true,
            seconds: 2.0,
            bytes: 1,
            share_of_copy: 1.0,
            scratch_bytes: 0,
            peer: Some(peer),
        };
        let chart = draw("A & B", &[loss]).to_string();
        for part in
            ["&lt;b&gt;", "A &amp; B, cold", "0.50×", "2^10 items", r#"width="30.0" x="230.0""#]
        {
            assert!(chart.contains(part), "{part} is not in {chart}");
        }
    }
}
