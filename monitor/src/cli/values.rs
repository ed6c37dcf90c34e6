//! Parsers for flag values. Each error says what would be right.

use std::{net::SocketAddr, path::PathBuf, time::Duration};

use ratatui::layout::Size;

use crate::{
    model::{Assignment, Settings},
    mysql::Endpoint,
};

const TEN_YEARS: Duration = Duration::from_secs(10 * 366 * 86_400);

pub fn length(text: &str) -> Option<Duration> {
    let parsed = match text.parse::<f64>() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds).ok(),
        Err(_) => humantime::parse_duration(text).ok(),
    };
    parsed.filter(|duration| *duration <= TEN_YEARS)
}

pub fn duration(text: &str) -> Result<Duration, String> {
    let parsed = length(text).filter(|duration| !duration.is_zero());
    parsed.ok_or("give a time above zero, such as 500ms, 10s or 2m".into())
}

/// Files are removed by it, and nobody means seconds.
pub fn retention(text: &str) -> Result<Duration, String> {
    match text.trim().parse::<f64>() {
        Ok(_) => Err(format!("give a unit, such as {text}d for days or {text}h for hours")),
        Err(_) => duration(text).map_err(|_| "give a time above zero, such as 12h or 30d".into()),
    }
}

pub fn svg_file(text: &str) -> Result<PathBuf, String> {
    let is_svg = text.to_ascii_lowercase().ends_with(".svg");
    is_svg.then(|| text.into()).ok_or("pictures are SVG: give a name that ends in .svg".into())
}

pub fn screen_size(text: &str) -> Result<Size, String> {
    let size = text.split_once(['x', 'X', '×']).and_then(|(width, height)| {
        Some(Size::new(width.trim().parse().ok()?, height.trim().parse().ok()?))
    });
    size.filter(|size| (40..=400).contains(&size.width) && (12..=200).contains(&size.height))
        .ok_or("give columns and rows, from 40x12 to 400x200, such as 80x24".into())
}

pub fn interval(text: &str) -> Result<Duration, String> {
    let interval = duration(text)?;
    if interval.as_millis() >= 100 { Ok(interval) } else { Err("give 100ms or more".into()) }
}

pub fn pause_threshold(text: &str) -> Result<Duration, String> {
    let threshold = duration(text)?;
    let is_possible = (20..=1_000).contains(&threshold.as_millis());
    if is_possible {
        Ok(threshold)
    } else {
        Err("give 20ms to 1s: a longer pause is a stall, and is always listed".into())
    }
}

pub fn budget(text: &str) -> Result<Duration, String> {
    let budget = duration(text)?;
    if budget.as_secs() >= 10 { Ok(budget) } else { Err("give 10s or more".into()) }
}

pub fn disk_latency(text: &str) -> Result<Duration, String> {
    let latency = duration(text)?;
    if latency.as_millis() <= 200 {
        Ok(latency)
    } else {
        Err("give 200ms or less, such as 4ms".into())
    }
}

/// A bare number would be seconds, which nobody means.
pub fn sync_latency(text: &str) -> Result<Duration, String> {
    let latency = humantime::parse_duration(text).ok();
    let possible = Duration::from_micros(1)..=Duration::from_secs(1);
    let latency = latency.filter(|latency| possible.contains(latency));
    latency.ok_or("give a time of up to 1s with its unit, such as 500us or 1.5ms".into())
}

/// As in SQL or in an option file.
pub fn assignment(text: &str) -> Result<Assignment, String> {
    let text = text.to_lowercase();
    let (name, value) =
        text.split_once('=').ok_or("give a name and a value, as in sync_binlog=1")?;
    let name = name.trim().replace('-', "_");
    let Some(name) = Settings::CHANGEABLE.into_iter().find(|known| *known == name) else {
        return Err(format!("the model knows only {}", Settings::CHANGEABLE.join(", ")));
    };
    let is_a_switch = name.ends_with("_threads");
    let value = match value.trim() {
        "on" | "true" if is_a_switch => Some(1),
        "off" | "false" if is_a_switch => Some(0),
        digits => digits.parse::<u32>().ok().filter(|&value| value <= 1 || !is_a_switch),
    };
    let wanted = if is_a_switch { "give ON or OFF" } else { "give a whole number, without a unit" };
    Ok(Assignment { name, value: value.ok_or(wanted)?.into() })
}

pub fn rate(text: &str) -> Result<f64, String> {
    let rate = text.parse().ok().filter(|rate| (0.01..=1e7).contains(rate));
    rate.ok_or("give transactions a second, from 0.01 to 10000000".into())
}

pub fn listen_address(text: &str) -> Result<SocketAddr, String> {
    let on_loopback = text.trim_start_matches(':').trim_start_matches("localhost:").parse();
    let on_loopback = on_loopback.map(|port: u16| SocketAddr::from(([127, 0, 0, 1], port)));
    on_loopback
        .or_else(|_| text.parse())
        .map_err(|_| "give a port, or an address such as 0.0.0.0:9419".into())
}

/// An IPv6 address takes a port only in brackets.
pub fn endpoint(text: &str) -> Result<Endpoint, String> {
    if text.contains('/') || text.ends_with(".sock") {
        return Ok(Endpoint::Socket(text.into()));
    }
    let with_port =
        text.rsplit_once(':').filter(|(host, _)| !host.contains(':') || host.ends_with(']'));
    let (host, port) = with_port.unwrap_or((text, "3306"));
    let port = port.parse().ok().filter(|&port| port > 0 && !host.is_empty());
    let port =
        port.ok_or("give a host with or without a port, such as db2:3306, or a socket's path")?;
    Ok(Endpoint::Tcp { host: host.trim_matches(['[', ']']).into(), port })
}

pub fn schema(text: &str) -> Result<String, String> {
    let fits = (1..=64).contains(&text.chars().count()) && !text.contains(char::is_control);
    fits.then(|| text.into()).ok_or("give a name of 1 to 64 printable characters".into())
}

/// A percentage, with or without its sign.
pub fn share_of_a_core(text: &str) -> Result<f64, String> {
    match text.strip_suffix('%').unwrap_or(text).parse::<f64>() {
        Ok(percent) if percent > 0.0 && percent.is_finite() => Ok(percent / 100.0),
        _ => Err("give a percentage above 0, such as 25%".into()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bare_number_is_seconds() {
        let millis = |text| duration(text).map(|duration| duration.as_millis());
        assert_eq!(["1.5", "500ms", "2m"].map(millis), [Ok(1_500), Ok(500), Ok(120_000)]);
        for wrong in ["0", "-1", "nan", "inf", "1e30", "soon", "", "99999999999years"] {
            assert!(duration(wrong).is_err(), "{wrong}");
        }
    }
}
