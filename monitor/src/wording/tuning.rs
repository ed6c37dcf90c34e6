//! The tuner's reasons and findings.

use super::{
    Words,
    server::group_commit,
    units::{counted, or_unknown, percent},
};
use crate::lab::tune::{Challenger, Estimate, PassedOver, Reason, Tuning, WorstCase};

impl Words for Reason {
    fn words(&self) -> String {
        String::from(match self {
            Self::Won => "it beat the current setting",
            Self::TooCostly => "keep what you have: the gain costs more than 10% of throughput",
            Self::NoGain => "keep what you have: nothing beat it beyond noise",
            Self::CurrentIsOnCliff => "the current setting sits on a cliff",
            Self::NoBinlog => {
                "keep what you have: the binlog is off, and without one the group-commit settings \
                 do nothing"
            }
        })
    }
}

impl Words for WorstCase {
    fn words(&self) -> String {
        let clients = counted(self.clients.into(), "client");
        format!("with {clients}, {} of what no delay gives", percent(self.share))
    }
}

impl Words for Estimate {
    fn words(&self) -> String {
        let change = |ratio: f64| format!("{:+.0}%", (ratio - 1.0) * 100.0);
        format!("{:>6}  ({} to {})", change(self.ratio), change(self.low), change(self.high))
    }
}

/// The lines on the settings that were passed over, and on the one that was put to the test.
pub fn findings(tuning: &Tuning) -> Vec<String> {
    let flavor = tuning.baseline.flavor;
    let mut lines = Vec::new();
    for PassedOver { setting, worst } in &tuning.recommendation.passed_over {
        let setting = group_commit(*setting, flavor);
        lines.push(if tuning.is_observed {
            format!("Backed off from {setting}: throughput fell to {}.", percent(worst.share))
        } else {
            format!("On a cliff, {setting}: {}.", worst.words())
        });
    }
    if let Some(Challenger { setting, throughput, p99, syncs }) = tuning.recommendation.challenger {
        let setting = group_commit(setting, flavor);
        lines.push(format!("Against the current setting, {setting} gave (95% interval):"));
        for (name, estimate) in [("txn/s", throughput), ("p99", p99), ("syncs/txn", syncs)] {
            lines.push(format!("  {name:<10} {}", or_unknown(estimate, |known| known.words())));
        }
    }
    lines
}

/// The lines with the recommendation and its worst case.
pub fn advice(tuning: &Tuning) -> Vec<String> {
    let recommendation = &tuning.recommendation;
    let mut lines = vec![if tuning.is_changed() {
        let setting = group_commit(recommendation.setting, tuning.baseline.flavor);
        format!("Recommendation: {setting}; {}.", recommendation.reason.words())
    } else {
        no_change(recommendation.reason)
    }];
    if let Some(worst) = recommendation.worst_case {
        lines.push(format!("Worst case: {}.", worst.words()));
    }
    if tuning.is_changed() && !tuning.baseline.waits(recommendation.setting) {
        lines.push("Worst case: none, since no commit waits for company.".into());
    }
    lines
}

pub fn no_change(reason: Reason) -> String {
    format!("Recommendation: {}.", reason.words())
}

pub fn state_of_server(tuning: &Tuning) -> &'static str {
    if tuning.is_applied {
        "It is in force until the server restarts."
    } else {
        "The server's settings are as they were."
    }
}

pub fn caveat(tuning: &Tuning) -> &'static str {
    if tuning.is_observed {
        "This holds for the traffic of the last few minutes; it was not tried with fewer writers."
    } else {
        "A synthetic load is not your workload: check with `fsynctop tune --observe`."
    }
}
