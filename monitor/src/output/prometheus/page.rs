//! Prometheus's text format 0.0.4, which every Prometheus and promtool reads. The prometheus-client
//! crate writes only OpenMetrics.

use crate::model::foreign;

pub const CONTENT_TYPE: &str = "text/plain; version=0.0.4; charset=utf-8";

/// One line of a metric.
pub struct Series {
    /// Such as a histogram's `_sum`.
    suffix: &'static str,
    labels: Vec<String>,
    value: f64,
}

impl Series {
    pub fn new(value: impl Into<f64>) -> Self {
        Self { suffix: "", labels: Vec::new(), value: value.into() }
    }

    pub fn count(count: u64) -> Self {
        Self::new(count as f64)
    }

    pub fn suffix(self, suffix: &'static str) -> Self {
        Self { suffix, ..self }
    }

    pub fn label(mut self, name: &str, value: &str) -> Self {
        let escaped = foreign::printable(value).replace('\\', r"\\").replace('"', "\\\"");
        self.labels.push(format!("{name}=\"{escaped}\""));
        self
    }
}

/// A metric with no series, such as `None`, is left out.
#[derive(Default)]
pub struct MetricsPage(pub String);

impl MetricsPage {
    pub fn counter(&mut self, name: &str, help: &str, series: impl IntoIterator<Item = Series>) {
        self.add("counter", name, help, series);
    }

    pub fn gauge(&mut self, name: &str, help: &str, series: impl IntoIterator<Item = Series>) {
        self.add("gauge", name, help, series);
    }

    pub fn histogram(&mut self, name: &str, help: &str, series: impl IntoIterator<Item = Series>) {
        self.add("histogram", name, help, series);
    }

    fn add(&mut self, kind: &str, name: &str, help: &str, all: impl IntoIterator<Item = Series>) {
        let name = format!("fsynctop_{name}");
        for (index, Series { suffix, labels, value }) in all.into_iter().enumerate() {
            if index == 0 {
                self.0 += &format!("# HELP {name} {help}\n# TYPE {name} {kind}\n");
            }
            let labels =
                if labels.is_empty() { String::new() } else { format!("{{{}}}", labels.join(",")) };
            self.0 += &format!("{name}{suffix}{labels} {value}\n");
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_servers_text_stays_inside_its_label() {
        let series = Series::new(1).label("server", "8\"} 1\nevil{a=\"\\");
        assert_eq!(series.labels, [r#"server="8\"} 1\\nevil{a=\"\\""#]);
    }
}
