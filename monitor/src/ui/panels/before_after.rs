//! The figures before and after the last change, what the model expected of it, and whether they
//! differ by more than noise.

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
    analysis::{Change, ComparedFigure, Difference, LoadShift, predict::Outcome},
    model::foreign,
    ui::{Figures, scene::Scene},
    wording::{Words, comparison, figures, units},
};

const WIDTH_FOR_ALL: u16 = 47;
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
    let Figures { history, context, judge } = scene.view.figures();
    let predicted =
        scene.view.forecast().last_change(history, context, judge.settings_before_a_change());
    // In a narrow panel, the prediction takes the place of the figure before.
    let is_wide = area.width >= WIDTH_FOR_ALL || predicted.is_none();
    let has_bounds = area.width >= WIDTH_FOR_BOUNDS + predicted.map_or(0, |_| 8);
    let row = |[label, before, after, model, change]: [Line<'static>; 5]| {
        let (before, model) = (is_wide.then_some(before), predicted.map(|_| model));
        Row::new([Some(label), before, Some(after), model, Some(change)].into_iter().flatten())
    };
    let right = |text: String| Line::from(text).right_aligned();
    let rows = shown.map(|figure| {
        let [a, b] = [before, after].map(|side| comparison::figure(figure, &side.total));
        let expected = predicted.and_then(|outcomes| expected_ratio(figure, outcomes));
        row([
            Line::styled(figure.words(), theme.quiet()),
            right(a),
            right(b).bold(),
            right(expected.map(units::rough_change).unwrap_or_default()),
            change(scene, find(figure), has_bounds),
        ])
    });
    let [a, b, model] = ["before", "after", "model"].map(|heading| right(heading.into()));
    let heading = row([Line::default(), a, b, model, " change".into()]);
    let figures = 1 + usize::from(is_wide) + usize::from(predicted.is_some());
    let widths = [vec![Length(13)], vec![Length(7); figures], vec![Fill(1)]].concat();
    let mut panel = theme.panel(&foreign::printable(&mark.words()));
    if LoadShift::seen_in(&differences).is_some() {
        panel = panel.title_bottom(Line::styled(" the load changed too ", theme.alarming()));
    } else if !before.is_long_enough() || !after.is_long_enough() {
        panel = panel.title_bottom(Line::styled(" too short to tell from noise ", theme.quiet()));
    }
    Table::new(rows, widths).header(heading.style(theme.quiet())).block(panel).render(area, buffer);
}

fn expected_ratio(figure: ComparedFigure, outcomes: [Outcome; 2]) -> Option<f64> {
    use ComparedFigure::*;

    let [before, after] = outcomes.map(|outcome| match figure {
        TransactionRate => Some(outcome.per_second),
        TransactionsPerSync => Some(outcome.syncs_per_transaction().recip()),
        ProbedMean | CommitMean => Some(outcome.commit_us),
        _ => None,
    });
    Some(after? / before?)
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
