//! Speed-ups as bars on a logarithmic axis, so that a loss is as long as the same win.
//! The site's style sheet colours them.

use std::fmt::Write;

use super::{Row, tables::ratio};

const WIDTH: f64 = 640.0;
const LABELS: f64 = 210.0;
/// Room for a figure after the longest bar.
const MARGIN: f64 = 50.0;
const PITCH: f64 = 20.0;

/// Nothing for a table that has a grid of cases.
pub fn of(rows: &[&Row]) -> Option<String> {
    let measured = rows.iter().filter(|row| !row.is_member());
    let measured = Vec::from_iter(measured.filter_map(|row| Some((row, row.speed_up()?))));
    let logs = measured.iter().flat_map(|(row, speed_up)| [speed_up.log2(), row.bar.1.log2()]);
    let low = logs.clone().reduce(f64::min)?.floor().min(-1.0);
    let high = logs.reduce(f64::max)?.ceil().max(1.0);
    let x = |ratio: f64| LABELS + (ratio.log2() - low) / (high - low) * (WIDTH - LABELS - MARGIN);
    let height = PITCH * (measured.len() + 1) as f64;

    let mut shapes = String::new();
    for power in low as i32..=high as i32 {
        let (tick, class) = (2_f64.powi(power), if power == 0 { "even" } else { "grid" });
        let (x, tick) =
            (x(tick), if power < 0 { format!("1/{}", 1.0 / tick) } else { format!("{tick}×") });
        write!(shapes, "<path class='{class}' d='M{x:.0} {PITCH}V{height}'/>").unwrap();
        write!(shapes, "<text x='{x:.0}' y='13' text-anchor='middle'>{tick}</text>").unwrap();
    }
    for (line, (row, speed_up)) in (1..).zip(measured) {
        let (top, class) = (PITCH * f64::from(line), if row.misses() { "missed" } else { "met" });
        let (left, right) = (x(speed_up.min(1.0)), x(speed_up.max(1.0)));
        let (bar, after) = (x(row.bar.1), right.max(x(row.bar.1)) + 5.0);
        write!(
            shapes,
            "<g transform='translate(0 {top})'><text y='14'>{}</text>\
             <rect class='{class}' x='{left:.1}' y='3' width='{:.1}' height='14'/>\
             <path class='bar' d='M{bar:.1} 1v18'/><text x='{after:.0}' y='14'>{}</text></g>",
            html_escape::encode_text(&row.id),
            (right - left).max(1.0),
            ratio(speed_up)
        )
        .unwrap();
    }
    Some(format!(
        "<div class='chart'><svg role='img' aria-label='The speed-ups of the table below' \
         viewBox='0 0 {WIDTH} {height}'>{shapes}</svg></div>\n\n"
    ))
}
