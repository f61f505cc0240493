//! The comparison with the peers as an SVG chart: a row for each algorithm, and a dot for each case.

use super::tables::ratio;
use prim_harness::bench::{Measurement, Scores};
use svg::Document;
use svg::node::element::{Circle, Line, Rectangle, Text};

const NAMES_WIDTH: f64 = 190.0;
const HEADER_HEIGHT: f64 = 84.0;
const ROW_HEIGHT: f64 = 22.0;
/// The distance of each doubling.
const OCTAVE: f64 = 88.0;
/// The ratios that are marked. Dots stop at the first and the last.
const TICKS: [f64; 7] = [0.5, 1.0, 2.0, 4.0, 8.0, 16.0, 32.0];
const WIN: &str = "#0072b2";
const LOSS: &str = "#d55e00";

pub(super) fn draw(device: &str, measurements: &[Measurement], scores: &Scores) -> Document {
    let [least, .., most] = TICKS;
    let x_of =
        |ratio: f64| (NAMES_WIDTH + (ratio.clamp(least, most) / least).log2() * OCTAVE).round();
    let y_of = |row: usize| HEADER_HEIGHT + (row as f64 + 0.5) * ROW_HEIGHT;
    let (means, bottom) = (x_of(most) + 64.0, y_of(scores.algorithms.len()) - ROW_HEIGHT / 2.0);
    let cold = if measurements.iter().any(|it| it.cold) { ", cold" } else { "" };
    let title = format!("The best peer's time over Ironstone's on {device}{cold}");
    let legend = "Above 1, Ironstone is faster. A dot is a case, orange for a loss; a bar is a geometric mean";
    let mut chart = Document::new()
        .set("viewBox", (0.0, 0.0, means + 16.0, bottom + 12.0))
        .set("font-family", "system-ui, sans-serif")
        .set("font-size", 12)
        .add(Rectangle::new().set("width", "100%").set("height", "100%").set("fill", "white"))
        .add(text(12.0, 24.0, "start", title).set("font-size", 15).set("font-weight", 600))
        .add(text(12.0, 44.0, "start", legend).set("fill", "#555"))
        .add(text(means, HEADER_HEIGHT - 8.0, "end", "mean").set("font-weight", 600));
    for tick in TICKS {
        let label = format!("{tick}×{}", if tick == most { "+" } else { "" });
        let line = upright(x_of(tick), HEADER_HEIGHT, bottom);
        chart = chart.add(line.set("stroke", if tick == 1.0 { "#555" } else { "#ddd" })).add(text(
            x_of(tick),
            HEADER_HEIGHT - 8.0,
            "middle",
            label,
        ));
    }
    for (row, score) in scores.algorithms.iter().enumerate() {
        let y = y_of(row);
        chart = chart.add(text(12.0, y + 4.0, "start", score.name));
        let cases = measurements.iter().filter(|case| case.algorithm == score.name);
        for (case, ratio) in cases.filter_map(|case| Some((case, case.ratio()?))) {
            let colour = if case.is_loss(scores.copy_speed) { LOSS } else { WIN };
            let dot = Circle::new().set("cx", x_of(ratio)).set("cy", y).set("r", 4);
            chart = chart.add(dot.set("fill", colour).set("opacity", 0.55));
        }
        if let Some(mean) = score.geometric_mean {
            let bar = upright(x_of(mean), y - 8.0, y + 8.0).set("stroke", "black");
            let label = text(means, y + 4.0, "end", format!("{}×", ratio(mean)));
            chart = chart.add(bar.set("stroke-width", 2)).add(label);
        }
    }
    chart
}

fn text(x: f64, y: f64, anchor: &str, words: impl ToString) -> Text {
    Text::new(words.to_string()).set("x", x).set("y", y).set("text-anchor", anchor)
}

fn upright(x: f64, top: f64, bottom: f64) -> Line {
    Line::new().set("x1", x).set("x2", x).set("y1", top).set("y2", bottom)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_loss_is_drawn_leftward_and_names_stay_text() {
        let (lines, scores) = super::super::tables::tests::run();
        let chart = draw("A & <b>", &lines, &scores).to_string();
        for part in ["A &amp; &lt;b&gt;", "2.00×", r##"cx="190" cy="95" fill="#d55e00""##] {
            assert!(chart.contains(part), "{part} is not in {chart}");
        }
    }
}
