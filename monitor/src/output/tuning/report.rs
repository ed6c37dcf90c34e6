//! The tuner's table, plot and recommendation.

use super::paste;
use crate::{
    lab::tune::{Goal, Measure, Reason, Tuning},
    model::GroupCommit,
    output::{
        document::{Document, Passage},
        plot,
        plot::{PlotAxis, PlotPoint},
    },
    wording::{tuning as words, units, units::or_unknown},
};

const TITLE: &str = "fsynctop tune";

pub fn report(tuning: &Tuning) -> Document {
    let (mut document, advice) = (Document::new(TITLE), tuning.advice());
    if tuning.evidence.candidates.iter().any(|candidate| candidate.pairs().count() > 0) {
        document.add(table(tuning));
        document.add(Passage::Lines([vec![words::legend()], words::passed_over(tuning)].concat()));
        document.add(Passage::Code { language: "text", lines: plot(tuning) });
        let others = Goal::ALL.into_iter().filter(|&goal| goal != tuning.goal);
        document.add(Passage::Lines(others.map(|goal| words::alternative(tuning, goal)).collect()));
    }
    document.add(Passage::Lines(words::conclusion(tuning)));
    if tuning.winner(advice).is_some() {
        let options = [vec!["[mysqld]".into()], paste::option_lines(tuning, advice)].concat();
        document.add(Passage::Code { language: "sql", lines: paste::sql(tuning, advice) });
        document.add(Passage::Code { language: "ini", lines: options });
    }
    document.add(Passage::Lines(words::ending(tuning)));
    document
}

/// For a server on which trials would be pointless.
pub fn untried(reason: Reason) -> Document {
    let mut document = Document::new(TITLE);
    document.add(Passage::Lines(vec![words::no_change(reason)]));
    document
}

/// The current setting is A, with its own figures.
fn table(tuning: &Tuning) -> Passage {
    let (evidence, measures) = (&tuning.evidence, words::measures(tuning));
    let row =
        |letter: char, setting: GroupCommit, pairs: String, figure: &dyn Fn(Measure) -> String| {
            let delay = units::count(setting.effective_delay_us(evidence.baseline.flavor));
            let mut cells =
                vec![letter.into(), format!("{delay}µs"), units::count(setting.count), pairs];
            cells.extend(measures.iter().map(|&measure| figure(measure)));
            cells
        };
    let headings = measures.iter().map(|&measure| words::measure_name(measure));
    let headings = ["", "delay", "count", "pairs"].into_iter().chain(headings);
    let mut rows = vec![headings.map(String::from).collect()];
    rows.push(row('A', evidence.baseline.current, "now".into(), &|measure| {
        or_unknown(evidence.current(measure), unit_of(measure))
    }));
    for (candidate, letter) in evidence.candidates.iter().zip('B'..) {
        let pairs = candidate.pairs().count().to_string();
        rows.push(row(letter, candidate.setting, pairs, &|measure| {
            words::paired(candidate, measure)
        }));
    }
    Passage::Grid { rows, left_aligned: &[0, 4, 5, 6, 7] }
}

fn unit_of(measure: Measure) -> fn(f64) -> String {
    match measure {
        Measure::Throughput => units::rate,
        Measure::P99 | Measure::CommitTime => units::micros,
        Measure::Syncs => units::factor,
    }
}

/// The table's changes, one against another.
fn plot(tuning: &Tuning) -> Vec<String> {
    let (across, up) = match tuning.evidence.is_observed() {
        true => (Measure::CommitTime, Measure::Syncs),
        false => (Measure::P99, Measure::Throughput),
    };
    let mut points = vec![PlotPoint { letter: 'A', x: 1.0, y: 1.0 }];
    for (candidate, letter) in tuning.evidence.candidates.iter().zip('B'..) {
        if let Some((x, y)) = candidate.pairs().ratio(across).zip(candidate.pairs().ratio(up)) {
            points.push(PlotPoint { letter, x, y });
        }
    }
    if points.len() < 3 {
        return Vec::new();
    }
    // Unseen corners keep noise from filling the plot.
    points.extend([0.9, 1.1].map(|ratio| PlotPoint { letter: ' ', x: ratio, y: ratio }));
    let axis = |measure| PlotAxis { title: words::measure_name(measure), format: units::change };
    plot::scatter(&points, axis(across), axis(up)).lines().map(String::from).collect()
}
