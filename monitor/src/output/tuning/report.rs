//! The tuner's table and recommendation.

use crate::{
    lab::tune::{Goal, Measure, Tuning},
    output::document::{Document, Passage},
    wording::{tuning as words, units, units::or_unknown},
};

pub fn report(tuning: &Tuning) -> Document {
    let (mut document, advice) = (Document::new("fsynctop tune"), tuning.advice());
    if tuning.evidence.candidates().iter().any(|candidate| candidate.pairs.count() > 0) {
        document.add(table(tuning));
        document.add(Passage::Lines(
            [vec![words::legend(tuning.goal)], words::passed_over(tuning)].concat(),
        ));
        let others =
            Goal::ALL.into_iter().filter(|&it| ![it, Goal::Replica].contains(&tuning.goal));
        document.add(Passage::Lines(others.map(|goal| words::alternative(tuning, goal)).collect()));
    }
    document.add(Passage::Lines(words::conclusion(tuning)));
    if tuning.winner(advice).is_some() {
        let options = [vec!["[mysqld]".into()], words::option_lines(tuning, advice)].concat();
        document.add(Passage::Code { language: "sql", lines: words::sql(tuning, advice) });
        document.add(Passage::Code { language: "ini", lines: options });
    }
    document.add(Passage::Lines(words::ending(tuning)));
    document
}

/// The first row is the current setting, with its own figures.
fn table(tuning: &Tuning) -> Passage {
    let (evidence, is_for_a_replica) = (&tuning.evidence, tuning.goal == Goal::Replica);
    let measures =
        [words::measures(tuning), vec![Measure::RedoSyncs, Measure::BinlogSyncs]].concat();
    let row = |first: [String; 3], figure: &dyn Fn(Measure) -> String| {
        Vec::from_iter(first.into_iter().chain(measures.iter().map(|&measure| figure(measure))))
    };
    let third = if is_for_a_replica { "replica" } else { "model" };
    let now = [words::setting(tuning, evidence.baseline.current), "now".into(), String::new()];
    let mut rows = vec![
        row(["setting", "pairs", third].map(String::from), &|it| words::measure_name(it).into()),
        row(now, &|measure| {
            or_unknown(
                evidence.current(measure),
                match measure {
                    Measure::Throughput => units::rate,
                    Measure::P99 | Measure::CommitTime => units::micros,
                    _ => units::factor,
                },
            )
        }),
    ];
    for it in evidence.candidates().iter().filter(|candidate| candidate.pairs.count() > 0) {
        let third = match is_for_a_replica {
            true => or_unknown(it.replica, |pace| format!("{}×", units::factor(pace.speed))),
            false => or_unknown(it.predicted(tuning.goal.measure()), units::rough_change),
        };
        let first = [words::setting(tuning, it.setting), it.pairs.count().to_string(), third];
        rows.push(row(first, &|measure| {
            words::paired(it, measure, measure == tuning.goal.measure())
        }));
    }
    Passage::Grid { rows, left_aligned: &[0, 3, 4, 5, 6, 7, 8] }
}
