//! The latency view: the storage, latency over time, and the slowest syncs.

use ratatui::{
    buffer::Buffer,
    layout::{
        Constraint::{Fill, Length},
        Layout, Rect,
    },
    style::Stylize,
    text::Line,
    widgets::{Row, Table, Widget},
};

use crate::{
    model::{Bucket, Histogram, Interval, foreign},
    ui::{
        scene::Scene,
        widgets::{
            history_plot::{HistoryPlot, Slot},
            prose::tail,
        },
    },
    wording::{Words, units},
};

const SHADES: [&str; 4] = ["░", "▒", "▓", "█"];
/// With fewer rows, the heatmap has them all.
const ROWS_FOR_BOTH: u16 = 11;

pub fn draw(scene: &Scene, mut area: Rect, buffer: &mut Buffer) {
    super::storage::draw(scene, &mut area, buffer);
    if area.height < ROWS_FOR_BOTH {
        return heatmap(scene, area, buffer);
    }
    let [top, bottom] = area.layout(&Layout::vertical([Fill(3), Fill(2)]));
    heatmap(scene, top, buffer);
    slowest(scene, bottom, buffer);
}

fn heatmap(scene: &Scene, area: Rect, buffer: &mut Buffer) {
    let theme = &scene.theme;
    let legend = Line::from(vec![
        " few ".fg(theme.muted),
        SHADES.concat().fg(theme.syncs),
        " many ".fg(theme.muted),
    ]);
    let history = HistoryPlot::frame(scene, "sync latency over time", legend, area, buffer);
    let plot = history.plot;
    let histogram = |interval: &Interval| interval.traced().map(|syncs| syncs.total().histogram);
    let columns: Vec<_> = history.slots.iter().map(|slot| histogram(slot.interval)).collect();
    let mut all = Histogram::default();
    for column in columns.iter().flatten() {
        all.merge(column);
    }
    // The top is the slowest sync of all, since outliers are what this view is for.
    let (Some(low), Some(high), false) =
        (all.bucket_at(0.001), all.bucket_at(1.0), plot.is_empty())
    else {
        return Line::styled("no traced syncs", theme.quiet()).centered().render(plot, buffer);
    };
    let buckets_per_row = (high - low) / plot.height + 1;
    let rates = |(column, Slot { interval, .. }): (&Option<Histogram>, &Slot)| {
        let mut rates = vec![0.0; plot.height.into()];
        for &Bucket { number, count } in column.iter().flat_map(Histogram::buckets) {
            rates[usize::from(number.saturating_sub(low) / buckets_per_row)] +=
                count as f64 / interval.seconds;
        }
        rates
    };
    let cells: Vec<_> = columns.iter().zip(&history.slots).map(rates).collect();
    // Before the cells, so that no line hides an outlier.
    history.draw_marks(buffer);
    let busiest = cells.iter().flatten().copied().fold(0.0, f64::max);
    for (rates, Slot { columns, .. }) in cells.iter().zip(&history.slots) {
        for (&rate, y) in rates.iter().zip((plot.top()..plot.bottom()).rev()) {
            if rate <= 0.0 {
                continue;
            }

            // Each shade stands for a quarter of the one above.
            let shade = SHADES[3 - ((busiest / rate).log(4.0) as usize).min(3)];
            buffer.set_string(columns.start, y, shade.repeat(columns.len()), theme.syncs);
        }
    }
    for row in (0..plot.height).rev().step_by(2) {
        let middle = f64::from(low) + (f64::from(row) + 0.5) * f64::from(buckets_per_row);
        history.label_row(
            plot.bottom() - 1 - row,
            &units::micros(Histogram::micros_at(middle)),
            theme.quiet(),
            buffer,
        );
    }
}

fn slowest(scene: &Scene, area: Rect, buffer: &mut Buffer) {
    let (theme, clock) = (&scene.theme, &scene.snapshot.clock);
    let (pattern, width) = if clock.has_dates { ("%m-%d %T%.3f", 18) } else { ("%T%.3f", 12) };
    let fixed = [width, 8, 24, 8];
    let for_path = usize::from(area.width.saturating_sub(fixed.iter().sum::<u16>() + 6));
    let syncs = scene.snapshot.window.syncs.iter().flat_map(|syncs| &syncs.slowest);
    let rows = syncs.map(|sync| {
        let path = foreign::printable(sync.file.path.as_deref().unwrap_or(units::UNKNOWN));
        let datadir = scene.snapshot.context.server.as_ref().map_or("", |server| &server.datadir);
        Row::new([
            Line::from(clock.format(sync.start_unix_ms, pattern)),
            Line::from(units::nanos(sync.duration_ns).bold()).right_aligned(),
            match &sync.owner {
                Some(owner) => format!("session {}", owner.words()).into(),
                None => foreign::printable(&sync.thread_name).into_owned().into(),
            },
            tail(path.strip_prefix(datadir).unwrap_or(&path), for_path)
                .fg(theme.role(sync.file.role))
                .into(),
            Line::styled(
                if sync.errno == 0 { String::new() } else { format!("errno {}", sync.errno) },
                theme.alarming(),
            ),
        ])
    });
    let start = clock.format(scene.snapshot.window.end_unix_ms, "start, %Z");
    let heading = Row::new([&start, "duration", "made by", "file"]).style(theme.quiet());
    let widths = [Length(fixed[0]), Length(fixed[1]), Length(fixed[2]), Fill(1), Length(fixed[3])];
    let panel = theme.panel("slowest syncs in the window, up to three an interval");
    Table::new(rows, widths).header(heading).block(panel).render(area, buffer);
}
