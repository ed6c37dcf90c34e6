//! The tuner's trials and recommendation, as text and as JSON.

use serde_json::{Value, json};

use super::{
    json::{joined, rounded, variables},
    plot,
    table::Table,
};
use crate::{
    lab::tune::{Baseline, Estimate, Goal, Measurement, Phase, Recommendation, Trial, WorstCase},
    model::{Flavor, GroupCommit, ratio, text, text::or_unknown},
};

const SETTINGS: Table = Table(&[
    ("", 1),
    ("delay", 9),
    ("count", 6),
    ("trials", 7),
    ("txn/s", 8),
    ("p99", 8),
    ("syncs/txn", 10),
    ("", -1),
]);

pub struct TuningReport<'a> {
    pub baseline: Baseline,
    pub goal: Goal,
    pub is_observed: bool,
    pub is_applied: bool,
    pub trials: &'a [(Trial, Measurement)],
    pub recommendation: &'a Recommendation,
}

pub fn trial_json(trial: &Trial, measured: &Measurement, flavor: Flavor) -> Value {
    json!({
        "type": "trial",
        "phase": trial.phase,
        "settings": variables(trial.setting, flavor),
        "clients": trial.clients,
        "seconds": rounded(measured.seconds),
        "per_second": rounded(measured.per_second),
        "p99_us": measured.p99_us.map(rounded),
        "syncs_per_transaction": measured.syncs_per_transaction.map(rounded),
        "backed_off": trial.does_harm(measured),
    })
}

impl TuningReport<'_> {
    fn is_changed(&self) -> bool {
        self.recommendation.setting != self.baseline.current
    }

    /// The names and values to set, in a safe order.
    fn assignments(&self) -> Vec<String> {
        let steps =
            self.recommendation.setting.steps_from(self.baseline.current, self.baseline.flavor);
        let steps = steps.into_iter().filter(|_| self.is_changed());
        steps.map(|(name, value)| format!("{name} = {value}")).collect()
    }

    fn statements(&self) -> Vec<String> {
        self.assignments().iter().map(|assignment| format!("SET GLOBAL {assignment};")).collect()
    }

    fn caveat(&self) -> &'static str {
        match self.is_observed {
            true => {
                "This holds for the traffic of the last few minutes; it was not tried with fewer writers."
            }
            false => "A synthetic load is not your workload: check with `fsynctop tune --observe`.",
        }
    }

    pub fn json(&self) -> Value {
        let (recommendation, flavor) = (self.recommendation, self.baseline.flavor);
        let challenger = recommendation.challenger.as_ref().map(|it| {
            json!({
                "settings": variables(it.setting, flavor),
                "throughput": it.throughput,
                "p99": it.p99,
                "syncs_per_transaction": it.syncs,
            })
        });
        let passed_over = recommendation.passed_over.iter().map(|(setting, worst)| {
            joined(json!({ "settings": variables(*setting, flavor) }), json!(worst))
        });
        json!({
            "type": "recommendation",
            "changed": self.is_changed(),
            "applied": self.is_applied,
            "settings": variables(recommendation.setting, flavor),
            "current": variables(self.baseline.current, flavor),
            "goal": self.goal,
            "reason": recommendation.reason,
            "challenger": challenger,
            "worst_case": recommendation.worst_case,
            "passed_over": passed_over.collect::<Value>(),
            "sql": self.statements(),
            "my_cnf": self.assignments(),
            "caveat": self.caveat(),
        })
    }

    pub fn text(&self) -> String {
        let Recommendation { setting, reason, challenger, worst_case, passed_over } =
            self.recommendation;
        let describe = |setting: &GroupCommit| setting.describe(self.baseline.flavor);
        let mut lines = vec![self.table_and_plot(), String::new()];
        for (setting, worst) in passed_over {
            lines.push(match self.is_observed {
                true => format!(
                    "Backed off from {}: throughput fell to {:.0}%.",
                    describe(setting),
                    worst.share * 100.0
                ),
                false => format!("On a cliff, {}: {}.", describe(setting), worst_case_text(worst)),
            });
        }
        if let Some(challenger) = challenger {
            lines.push(format!(
                "Against the current setting, {} gave (95% interval):",
                describe(&challenger.setting)
            ));
            for (name, estimate) in [
                ("txn/s", challenger.throughput),
                ("p99", challenger.p99),
                ("syncs/txn", challenger.syncs),
            ] {
                lines.push(format!("  {name:<10} {}", or_unknown(estimate, change_text)));
            }
        }
        lines.push(String::new());
        lines.push(match self.is_changed() {
            true => format!("Recommendation: {}; {reason}.", describe(setting)),
            false => format!("Recommendation: {reason}."),
        });
        lines.extend(worst_case.map(|worst| format!("Worst case: {}.", worst_case_text(&worst))));
        if self.is_changed() {
            if !self.baseline.waits(*setting) {
                lines.push("Worst case: none, since no commit waits for company.".into());
            }
            let block = [
                vec![String::new()],
                self.statements(),
                vec![String::new(), "[mysqld]".into()],
                self.assignments(),
            ];
            lines.extend(block.concat().iter().map(|line| format!("  {line}").trim_end().into()));
            lines.push(String::new());
        }
        lines.push(
            if self.is_applied {
                "It is in force until the server restarts."
            } else {
                "The server's settings are as they were."
            }
            .into(),
        );
        lines.push(self.caveat().into());
        lines.join("\n")
    }

    fn table_and_plot(&self) -> String {
        let at_full_load = || self.trials.iter().filter(|(trial, _)| trial.phase != Phase::Cliff);
        let mut settings: Vec<_> = at_full_load().map(|(trial, _)| trial.setting).collect();
        settings.sort_by_key(|it| {
            (*it != self.baseline.current, it.effective_delay_us(self.baseline.flavor), *it)
        });
        settings.dedup();
        let (mut lines, mut points) = (vec![String::new(), SETTINGS.heading()], Vec::new());
        for (setting, letter) in settings.into_iter().zip('A'..) {
            let measured: Vec<_> =
                at_full_load().filter(|it| it.0.setting == setting).map(|it| it.1).collect();
            let mean = |figure: fn(&Measurement) -> Option<f64>| {
                let known: Vec<_> = measured.iter().filter_map(figure).collect();
                ratio(known.iter().sum(), known.len() as f64)
            };
            let (rate, p99) = (mean(|it| Some(it.per_second)), mean(|it| it.p99_us));
            let (delay_us, syncs) = (
                setting.effective_delay_us(self.baseline.flavor),
                mean(|it| it.syncs_per_transaction),
            );
            let point = if self.is_observed {
                syncs.map(|syncs| (delay_us as f64, syncs))
            } else {
                p99.zip(rate)
            };
            points.extend(point.map(|(x, y)| (letter, x, y)));
            let remark = match setting {
                _ if setting == self.baseline.current => " current",
                _ if setting == self.recommendation.setting => " recommended",
                _ => "",
            };
            lines.push(SETTINGS.row([
                letter.into(),
                format!("{}µs", text::count(delay_us)),
                text::count(setting.count),
                measured.len().to_string(),
                or_unknown(rate, text::rate),
                or_unknown(p99, text::micros),
                or_unknown(syncs, text::factor),
                remark.into(),
            ]));
        }
        if points.len() > 1 {
            lines.push(String::new());
            lines.push(match self.is_observed {
                true => plot::scatter(
                    &points,
                    ("delay added", text::micros),
                    ("syncs/txn", text::factor),
                ),
                false => plot::scatter(&points, ("p99", text::micros), ("txn/s", text::rate)),
            });
        }
        lines.join("\n")
    }
}

fn worst_case_text(worst: &WorstCase) -> String {
    let clients = text::counted(worst.clients.into(), "client");
    format!("with {clients}, {:.0}% of what no delay gives", worst.share * 100.0)
}

fn change_text(Estimate { ratio, low, high }: Estimate) -> String {
    let [ratio, low, high] = [ratio, low, high].map(|it| format!("{:+.0}%", (it - 1.0) * 100.0));
    format!("{ratio:>6}  ({low} to {high})")
}

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;

    use super::*;
    use crate::{
        lab::{tune, tune::Bench},
        output::json::line,
        testing::assert_snapshot,
    };

    /// A server on which a delay saves syncs, and a group that cannot fill pays all of it.
    #[derive(Default)]
    struct Imagined(Vec<(Trial, Measurement)>);

    impl Bench for Imagined {
        async fn measure(&mut self, trial: Trial) -> anyhow::Result<Measurement> {
            let GroupCommit { delay_us, count } = trial.setting;
            let fills = count < u64::from(trial.clients);
            let waited_us = if fills { 0.0 } else { 2.0 * delay_us as f64 };
            let transaction_us = 4_000.0 + waited_us + (self.0.len() % 5) as f64 * 30.0;
            let measured = Measurement {
                seconds: 1.0,
                per_second: f64::from(trial.clients) * 1e6 / transaction_us,
                p99_us: Some(2.0 * transaction_us),
                syncs_per_transaction: Some(2.0 / (2 + count) as f64),
            };
            self.0.push((trial, measured));
            Ok(measured)
        }

        fn trials_left(&self) -> u32 {
            110 - self.0.len() as u32
        }
    }

    #[test]
    fn the_report() {
        let no_delay = GroupCommit::default();
        let too_long = GroupCommit { delay_us: 100_000, count: 16 };
        for (name, current, goal, is_observed) in [
            ("syncs", no_delay, Goal::Syncs, false),
            ("keep", no_delay, Goal::Throughput, false),
            ("cliff", too_long, Goal::P99, false),
            ("observed", no_delay, Goal::Syncs, true),
        ] {
            let flavor = Flavor::MariaDB;
            let baseline = Baseline { flavor, current, writers: 16, log_sync_us: 1_000.0 };
            let mut bench = Imagined::default();
            let recommendation = match is_observed {
                true => tune::observe(&mut bench, baseline, goal).now_or_never(),
                false => tune::search(&mut bench, baseline, goal).now_or_never(),
            };
            let outcome = TuningReport {
                baseline,
                goal,
                is_observed,
                is_applied: name == "cliff",
                trials: &bench.0,
                recommendation: &recommendation.unwrap().unwrap(),
            };
            assert_snapshot!(format!("tune-{name}-text"), outcome.text());
            let (trial, measured) = &bench.0[3];
            let lines = [trial_json(trial, measured, flavor), outcome.json()];
            assert_snapshot!(format!("tune-{name}-json"), lines.each_ref().map(line).join("\n"));
        }
    }
}
