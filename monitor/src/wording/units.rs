//! Numbers, durations and times as text.

use crate::model::Precision;

/// Stands for a figure that is unknown.
pub const UNKNOWN: &str = "–";

/// Formats a figure, or gives the dash.
pub fn or_unknown<T>(figure: Option<T>, format: impl FnOnce(T) -> String) -> String {
    figure.map_or_else(|| UNKNOWN.into(), format)
}

/// The sign that goes before a figure.
pub fn qualifier(precision: Precision) -> &'static str {
    match precision {
        Precision::Exact => "",
        Precision::Approximate => "≈",
        Precision::LowerBound => "≥",
    }
}

/// Formats a figure with its qualifier, or gives the dash.
pub fn qualified(precision: Precision, figure: Option<f64>, format: fn(f64) -> String) -> String {
    or_unknown(figure, |figure| format!("{}{}", qualifier(precision), format(figure)))
}

/// `0.5` → `50%`.
pub fn percent(share: f64) -> String {
    format!("{:.0}%", share * 100.0)
}

/// `1.25` → `+25%`.
pub fn change(ratio: f64) -> String {
    match ((ratio - 1.0) * 100.0).round() {
        0.0 => "0%".into(),
        200.0.. => format!("{}×", factor(ratio)),
        percent => format!("{percent:+}%"),
    }
}

/// To the nearest 5%, for a prediction.
pub fn rough_change(ratio: f64) -> String {
    match ratio {
        _ if !ratio.is_finite() => UNKNOWN.into(),
        ..0.075 => change(ratio),
        ..2.975 => change((ratio * 20.0).round() / 20.0),
        _ => format!("{}×", rough(ratio)),
    }
}

/// `16000` → `16,000`.
pub fn count(number: u64) -> String {
    let digits = number.to_string();
    let mut grouped = String::new();
    for (index, digit) in digits.chars().enumerate() {
        if index > 0 && (digits.len() - index).is_multiple_of(3) {
            grouped.push(',');
        }
        grouped.push(digit);
    }
    grouped
}

/// `1 client`, `16 clients`.
pub fn counted(number: u64, noun: &str) -> String {
    format!("{} {noun}{}", count(number), if number == 1 { "" } else { "s" })
}

/// A rate, with decimals only where they matter. Something never rounds to nothing.
pub fn rate(per_second: f64) -> String {
    match per_second {
        0.0 => "0".into(),
        ..0.05 => "<0.1".into(),
        ..9.95 => format!("{per_second:.1}"),
        _ => count(per_second.round() as u64),
    }
}

/// Rounded to two significant digits.
pub fn rough(value: f64) -> f64 {
    format!("{value:.1e}").parse().unwrap_or(value)
}

/// Three significant digits, or all the whole ones.
pub fn factor(value: f64) -> String {
    match value {
        ..9.995 => format!("{value:.2}"),
        ..99.95 => format!("{value:.1}"),
        _ => count(value.round() as u64),
    }
}

pub fn micros(micros: f64) -> String {
    match micros {
        ..9.95 => format!("{micros:.1}µs"),
        ..999.5 => format!("{micros:.0}µs"),
        ..999_500.0 => format!("{}ms", factor(micros / 1e3)),
        _ => format!("{}s", factor(micros / 1e6)),
    }
}

pub fn nanos(nanos: u64) -> String {
    micros(nanos as f64 / 1e3)
}

/// In whole seconds: `1h 5m 3s`.
pub fn length(seconds: f64) -> String {
    humantime::format_duration(std::time::Duration::from_secs(seconds.round() as u64)).to_string()
}

/// Without trailing zeroes, for the marks on an axis.
pub fn round_duration(nanos: u64) -> String {
    format!("{:?}", std::time::Duration::from_nanos(nanos))
}

/// In powers of ten, as disks are sold.
pub fn bytes(bytes: f64) -> String {
    match bytes {
        ..999.5 => format!("{bytes:.0}B"),
        ..999.5e3 => format!("{}kB", factor(bytes / 1e3)),
        ..999.5e6 => format!("{}MB", factor(bytes / 1e6)),
        _ => format!("{}GB", factor(bytes / 1e9)),
    }
}

/// RFC 3339, in UTC.
pub fn timestamp(unix_ms: u64) -> String {
    super::Clock::UTC.format(unix_ms, "%FT%T%.3fZ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn figures_round_across_their_units() {
        assert_eq!(count(1_234_567), "1,234,567");
        assert_eq!([0.0, 0.01, 9.96, 5330.4].map(rate), ["0", "<0.1", "10", "5,330"]);
        assert_eq!(
            [0.42, 999.6, 12_340.0, 999_999.0].map(micros),
            ["0.4µs", "1.00ms", "12.3ms", "1.00s"]
        );
    }
}
