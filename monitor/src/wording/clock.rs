//! Times, as the user's own clock shows them.

use std::ops::Range;

use jiff::{Timestamp, Zoned, tz::TimeZone};

#[derive(Clone, Debug)]
pub struct Clock {
    pub zone: TimeZone,
    /// What is shown spans days, so a time of day alone would not tell which is meant.
    pub has_dates: bool,
}

impl Clock {
    /// For JSON and the log.
    pub const UTC: Self = Self { zone: TimeZone::UTC, has_dates: false };

    /// By `TZ`, or else `/etc/localtime`.
    pub fn local() -> Self {
        Self { zone: TimeZone::try_system().unwrap_or(TimeZone::UTC), has_dates: false }
    }

    /// For times within this span.
    pub fn spanning(&self, unix_ms: &Range<u64>) -> Self {
        let has_dates = self.at(unix_ms.start).date() != self.at(unix_ms.end).date();
        Self { zone: self.zone.clone(), has_dates }
    }

    pub fn at(&self, unix_ms: u64) -> Zoned {
        let time = i64::try_from(unix_ms).ok().and_then(|it| Timestamp::from_millisecond(it).ok());
        time.unwrap_or(Timestamp::MAX).to_zoned(self.zone.clone())
    }

    pub fn format(&self, unix_ms: u64, pattern: &str) -> String {
        self.at(unix_ms).strftime(pattern).to_string()
    }

    /// `03:10:00`, after its date if need be.
    pub fn time(&self, unix_ms: u64) -> String {
        self.format(unix_ms, if self.has_dates { "%F %T" } else { "%T" })
    }

    /// `CET (+01:00)`, `UTC`, or for a zone without an abbreviation `+04:00`.
    pub fn zone_name(&self, unix_ms: u64) -> String {
        let (name, offset) = (self.format(unix_ms, "%Z"), self.format(unix_ms, "%:z"));
        match (name.as_str(), offset.as_str()) {
            ("UTC", "+00:00") => name,
            _ if name.starts_with(['+', '-']) => offset,
            _ => format!("{name} ({offset})"),
        }
    }

    pub fn time_and_zone(&self, unix_ms: u64) -> String {
        format!("{} {}", self.time(unix_ms), self.zone_name(unix_ms))
    }

    /// `2026-03-01 04:10:00 CET (+01:00)`, which `--from` reads back.
    pub fn in_full(&self, unix_ms: u64) -> String {
        format!("{} {}", self.format(unix_ms, "%F %T"), self.zone_name(unix_ms))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_time_comes_with_the_offset_that_held_then() {
        // From `TZ=ZONE date -d @SECONDS '+%F %T %Z %:z'`.
        for (zone, seconds, expected) in [
            ("UTC", 1_772_334_600, "2026-03-01 03:10:00 UTC"),
            ("Europe/Berlin", 1_772_334_600, "2026-03-01 04:10:00 CET (+01:00)"),
            ("Europe/Berlin", 1_782_334_600, "2026-06-24 22:56:40 CEST (+02:00)"),
            ("America/St_Johns", 1_772_334_600, "2026-02-28 23:40:00 NST (-03:30)"),
            ("Asia/Dubai", 1_772_334_600, "2026-03-01 07:10:00 +04:00"),
        ] {
            let clock = Clock { zone: TimeZone::get(zone).unwrap(), has_dates: false };
            assert_eq!(clock.in_full(seconds * 1_000), expected);
        }
    }
}
