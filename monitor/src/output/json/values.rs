//! What several lines have in common.

use serde::{Serialize, Serializer};

use crate::model::{Flavor, GroupCommit, Latency, Mode, foreign};

/// One line, in which even the control characters that JSON allows are escaped.
pub fn line(object: &impl Serialize) -> String {
    let mut line = String::new();
    for letter in serde_json::to_string(object).expect("every key is a string").chars() {
        if foreign::is_unprintable(letter) {
            line += &format!("\\u{:04x}", u32::from(letter));
        } else {
            line.push(letter);
        }
    }
    line
}

/// Three decimals: nanoseconds, for a figure in microseconds.
pub fn rounded(figure: f64) -> f64 {
    (figure * 1e3).round() / 1e3
}

pub fn mode_name(mode: Mode) -> &'static str {
    match mode {
        Mode::Ebpf => "ebpf",
        Mode::Counters => "counters",
    }
}

/// In microseconds.
#[derive(Serialize)]
pub struct LatencyJson {
    mean: f64,
    p50: f64,
    p95: f64,
    p99: f64,
    max: f64,
}

impl LatencyJson {
    pub fn new(Latency { mean, p50, p95, p99, max }: Latency) -> Self {
        let [mean, p50, p95, p99] = [mean, p50, p95, p99].map(rounded);
        Self { mean, p50, p95, p99, max }
    }
}

/// A group-commit setting under the server's own names.
pub struct VariablesJson(pub GroupCommit, pub Flavor);

impl Serialize for VariablesJson {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        let Self(setting, flavor) = *self;
        to.collect_map(setting.assignments(flavor).map(|variable| (variable.name, variable.value)))
    }
}
