//! A latency histogram on a logarithmic axis, under its percentiles.

use ratatui::{buffer::Buffer, layout::Rect, style::Color, text::Line, widgets::Widget};

use super::{bars, bars::Bar, rows::take_rows};
use crate::{
    model::{Bucket, Histogram},
    ui::theme::Theme,
    wording::{Words, units},
};

/// At most a quarter of a doubling to a column, which keeps nearby humps apart.
const BUCKETS_PER_COLUMN: (u16, u16) = (2, 8);

/// Which buckets fall in which column. The end columns also take what lies beyond them.
struct LatencyAxis {
    first_bucket: u16,
    buckets_per_column: u16,
    columns: u16,
}

impl LatencyAxis {
    /// Leaves out ever more of both tails until the rest fits, so that a few outliers cannot
    /// squeeze the humps into one column.
    fn fitting(histogram: &Histogram, columns: u16) -> Option<Self> {
        let (finest, coarsest) = BUCKETS_PER_COLUMN;
        let span = |tail| Some((histogram.bucket_at(tail)?, histogram.bucket_at(1.0 - tail)?));
        let fits = |(low, high): &(u16, u16)| high - low < columns.saturating_mul(coarsest);
        let (low, high) = [0.001, 0.01, 0.05, 0.25, 0.5].into_iter().filter_map(span).find(fits)?;
        let buckets_per_column = ((high - low) / columns + 1).clamp(finest, coarsest);
        let start =
            low.midpoint(high).saturating_sub(columns.saturating_mul(buckets_per_column) / 2);
        Some(Self {
            first_bucket: start.next_multiple_of(buckets_per_column),
            buckets_per_column,
            columns,
        })
    }

    fn column(&self, bucket: u16) -> u16 {
        (bucket.saturating_sub(self.first_bucket) / self.buckets_per_column).min(self.columns - 1)
    }

    fn counts(&self, histogram: &Histogram) -> Vec<u64> {
        let mut counts = vec![0; self.columns.into()];
        for bucket in histogram.buckets() {
            counts[usize::from(self.column(bucket.number))] += bucket.count;
        }
        counts
    }
}

/// Each layer includes the ones before it, so that they stack. `None` if there is nothing to draw.
pub fn draw(
    layers: &[(Histogram, Color)],
    theme: &Theme,
    mut inner: Rect,
    buffer: &mut Buffer,
) -> Option<()> {
    let (all, _) = layers.last()?;
    let (latency, axis) = (all.latency()?, LatencyAxis::fitting(all, inner.width)?);
    let mut percentiles = latency.words();
    if percentiles.chars().count() > inner.width.into() {
        let [p50, p99, max] = [latency.p50, latency.p99, latency.max].map(units::micros);
        percentiles = format!("p50 {p50} p99 {p99} max {max}");
    }
    Line::from(percentiles).centered().render(take_rows(&mut inner, 1), buffer);
    let height = inner.height.saturating_sub(1);
    let plot = take_rows(&mut inner, height);
    let tallest = axis.counts(all).into_iter().max().unwrap_or(1) as f64;
    let layers: Vec<_> =
        layers.iter().map(|(histogram, colour)| (axis.counts(histogram), *colour)).collect();
    for (column, x) in (plot.left()..plot.right()).enumerate() {
        let bar = |(counts, colour): &(Vec<u64>, _)| Bar {
            share: counts[column] as f64 / tallest,
            colour: *colour,
        };
        let stack: Vec<_> = layers.iter().map(bar).collect();
        bars::draw_column(&stack, x, plot, buffer);
    }
    Line::styled(labels(&axis, all), theme.quiet()).render(inner, buffer);
    Some(())
}

/// Round durations under their columns, and an arrow at an end that holds outliers.
fn labels(axis: &LatencyAxis, histogram: &Histogram) -> String {
    let end_bucket = axis.first_bucket + axis.columns * axis.buckets_per_column;
    let is_inside = |bucket: &u16| (axis.first_bucket..end_bucket).contains(bucket);
    let overflows = |end: Option<&Bucket>| end.is_some_and(|end| !is_inside(&end.number));
    let mut row = vec![' '; axis.columns.into()];
    // Powers of ten get their place first.
    for nanos in
        [1, 5, 2].into_iter().flat_map(|digit| (2..11).map(move |power| digit * 10u64.pow(power)))
    {
        let bucket = Histogram::bucket_of(nanos);
        let column = usize::from(axis.column(bucket));
        let label: Vec<_> = format!(" └{} ", units::round_duration(nanos)).chars().collect();
        let place = column.checked_sub(1).and_then(|start| row.get_mut(start..start + label.len()));
        if let Some(place) = place
            && is_inside(&bucket)
            && place.iter().all(|&letter| letter == ' ')
        {
            place.copy_from_slice(&label);
        }
    }
    if overflows(histogram.buckets().first()) {
        row[0] = '‹';
    }
    if overflows(histogram.buckets().last()) {
        row[usize::from(axis.columns) - 1] = '›';
    }
    row.into_iter().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn two_humps_stay_apart_on_a_small_screen_despite_outliers() {
        let mut histogram = Histogram::default();
        let humps = (450..600).chain(900..1_200).cycle().take(9_000);
        for micros in humps.chain([2; 40]).chain([900_000; 40]) {
            histogram.record(micros * 1_000);
        }
        let counts = LatencyAxis::fitting(&histogram, 34).unwrap().counts(&histogram);
        let humps = counts.split(|&count| count < 100).filter(|run| !run.is_empty());
        assert_eq!(humps.count(), 2, "{counts:?}");
        assert_eq!(counts.iter().sum::<u64>(), 9_080);
    }
}
