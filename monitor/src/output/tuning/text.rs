//! The tuner's table, plot and recommendation.

use super::paste;
use crate::{
    lab::tune::{Measurement, Phase, Tuning},
    model::{GroupCommit, ratio},
    output::{
        plot,
        plot::{PlotAxis, PlotPoint},
        table::{Table, left, right},
    },
    wording,
    wording::{units, units::or_unknown},
};

const SETTINGS: Table = Table(&[
    right("", 1),
    right("delay", 9),
    right("count", 6),
    right("trials", 7),
    right("txn/s", 8),
    right("p99", 8),
    right("syncs/txn", 10),
    left("", 0),
]);

/// The means of one setting's trials at full load.
struct SettingRow {
    letter: char,
    setting: GroupCommit,
    delay_us: u64,
    trials: usize,
    per_second: Option<f64>,
    p99_us: Option<f64>,
    syncs_per_transaction: Option<f64>,
}

pub fn report(tuning: &Tuning) -> String {
    let rows = rows(tuning);
    let mut lines = vec![String::new(), SETTINGS.heading()];
    lines.extend(rows.iter().map(|row| row.text(tuning)));
    if let Some(plot) = plot(&rows, tuning.is_observed) {
        lines.extend([String::new(), plot]);
    }
    lines.push(String::new());
    lines.extend(wording::tuning::findings(tuning));
    lines.push(String::new());
    lines.extend(wording::tuning::advice(tuning));
    if tuning.is_changed() {
        let [sql, options] =
            [paste::sql(tuning), paste::option_lines(tuning)].map(|block| block.join("\n  "));
        lines.push(format!("\n  {sql}\n\n  [mysqld]\n  {options}\n"));
    }
    lines.push(wording::tuning::state_of_server(tuning).into());
    lines.push(wording::tuning::caveat(tuning).into());
    lines.join("\n")
}

/// The current setting comes first, and then the others by their delay.
fn rows(tuning: &Tuning) -> Vec<SettingRow> {
    let (current, flavor) = (tuning.baseline.current, tuning.baseline.flavor);
    let at_full_load = tuning.trials.iter().filter(|done| done.trial.phase != Phase::Cliff);
    let mut settings: Vec<_> = at_full_load.clone().map(|done| done.trial.setting).collect();
    settings
        .sort_by_key(|&setting| (setting != current, setting.effective_delay_us(flavor), setting));
    settings.dedup();

    let mut rows = Vec::new();
    for (setting, letter) in settings.into_iter().zip('A'..) {
        let trials = at_full_load.clone().filter(|done| done.trial.setting == setting);
        let measured: Vec<_> = trials.map(|done| done.measured).collect();
        let mean = |figure: fn(&Measurement) -> Option<f64>| {
            let known: Vec<_> = measured.iter().filter_map(figure).collect();
            ratio(known.iter().sum(), known.len() as f64)
        };
        rows.push(SettingRow {
            letter,
            setting,
            delay_us: setting.effective_delay_us(flavor),
            trials: measured.len(),
            per_second: mean(|trial| Some(trial.per_second)),
            p99_us: mean(|trial| trial.p99_us),
            syncs_per_transaction: mean(|trial| trial.syncs_per_transaction),
        });
    }
    rows
}

/// The latency of the server's own clients is unknown, so their plot has other axes.
fn plot(rows: &[SettingRow], is_observed: bool) -> Option<String> {
    let point = |row: &SettingRow| {
        let (x, y) = if is_observed {
            (row.delay_us as f64, row.syncs_per_transaction?)
        } else {
            (row.p99_us?, row.per_second?)
        };
        Some(PlotPoint { letter: row.letter, x, y })
    };
    let points: Vec<_> = rows.iter().filter_map(point).collect();
    if points.len() < 2 {
        return None;
    }
    let (time, vertical) = if is_observed {
        ("delay added", PlotAxis { title: "syncs/txn", format: units::factor })
    } else {
        ("p99", PlotAxis { title: "txn/s", format: units::rate })
    };
    Some(plot::scatter(&points, PlotAxis { title: time, format: units::micros }, vertical))
}

impl SettingRow {
    fn text(&self, tuning: &Tuning) -> String {
        let remark = if self.setting == tuning.baseline.current {
            " current"
        } else if self.setting == tuning.recommendation.setting {
            " recommended"
        } else {
            ""
        };
        SETTINGS.row([
            self.letter.into(),
            format!("{}µs", units::count(self.delay_us)),
            units::count(self.setting.count),
            self.trials.to_string(),
            or_unknown(self.per_second, units::rate),
            or_unknown(self.p99_us, units::micros),
            or_unknown(self.syncs_per_transaction, units::factor),
            remark.into(),
        ])
    }
}
