//! The figures before and after the last change, and whether they differ by more than noise.

use ratatui::{
    buffer::Buffer,
    layout::{
        Constraint::{Fill, Length},
        Rect,
    },
    style::Stylize,
    text::Line,
    widgets::{Paragraph, Row, Table, Widget},
};

use crate::{
    analysis::{Change, ComparedFigure, Difference, LoadShift},
    model::foreign,
    ui::scene::Scene,
    wording::{Words, comparison, figures, units},
};

const WIDTH_FOR_BOUNDS: u16 = 56;

pub fn draw(scene: &Scene, area: Rect, buffer: &mut Buffer) {
    use ComparedFigure::*;

    let theme = &scene.theme;
    let Some(Change { before, mark, after }) = scene.snapshot.history.last_change() else {
        let waiting = Paragraph::new("no change yet").style(theme.quiet());
        return waiting.block(theme.panel("before and after")).render(area, buffer);
    };
    let differences = Difference::between(before, after);
    let find = |figure| Difference::find(&differences, figure);
    let either = |best, other| if find(best).ratio().is_some() { best } else { other };
    let shown = [
        TransactionRate,
        TransactionsPerSync,
        either(ProbedMean, CommitMean),
        either(LoadP50, SyncMean),
        either(LoadP99, either(ProbedP99, SyncP99)),
    ];
    let right = |text: String| Line::from(text).right_aligned();
    let rows = shown.map(|figure| {
        let [a, b] = [before, after].map(|side| comparison::figure(figure, &side.total));
        let change = change(scene, find(figure), area.width >= WIDTH_FOR_BOUNDS);
        Row::new([Line::styled(figure.words(), theme.quiet()), right(a), right(b).bold(), change])
    });
    let heading =
        [Line::default(), right("before".into()), right("after".into()), " change".into()];
    let mut panel = theme.panel(&foreign::printable(&mark.words()));
    if LoadShift::seen_in(&differences).is_some() {
        panel = panel.title_bottom(Line::styled(" the load changed too ", theme.alarming()));
    } else if !before.is_long_enough() || !after.is_long_enough() {
        panel = panel.title_bottom(Line::styled(" too short to tell from noise ", theme.quiet()));
    }
    Table::new(rows, [Length(13), Length(7), Length(7), Fill(1)])
        .header(Row::new(heading).style(theme.quiet()))
        .block(panel)
        .render(area, buffer);
}

fn change(scene: &Scene, difference: Difference, has_room: bool) -> Line<'static> {
    let muted = scene.theme.muted;
    let Some(estimate) = difference.estimate else {
        return Line::from(format!("{:>7}", units::UNKNOWN).fg(muted));
    };
    let mut line = Line::from(match estimate.differs() {
        true => format!("{:>7}", units::change(estimate.ratio)).bold(),
        false => "  noise".fg(muted),
    });
    if has_room {
        line.push_span(format!("  {}", figures::bounds(estimate)).fg(muted));
    }
    line
}
