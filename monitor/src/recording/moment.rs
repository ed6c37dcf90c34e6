//! Times as a user names them, and where they fall in a recording.

use std::{ops::Range, time::Duration};

use anyhow::{Result, bail, ensure};
use jiff::{
    civil::{Date, DateTime, Time},
    tz::{AmbiguousOffset, Offset},
};

use crate::wording::Clock;

const HALF_A_DAY_MS: u64 = 43_200_000;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Moment {
    /// Without an offset it is on the user's clock, and without a date the recording tells the day.
    OnTheClock { date: Option<Date>, time: Time, offset: Option<Offset> },
    /// Since the recording's start.
    Offset(Duration),
}

/// A part of a recording.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Excerpt {
    pub from: Option<Moment>,
    pub to: Option<Moment>,
}

impl Moment {
    pub fn is_a_time_of_day(self) -> bool {
        matches!(self, Self::OnTheClock { date: None, .. })
    }

    /// A time of day means its last occurrence in `span`, as in "last night", or else the nearest.
    pub fn within(self, span: &Range<u64>, clock: &Clock) -> Result<u64> {
        match self {
            Self::Offset(offset) => Ok(span.start.saturating_add(offset.as_millis() as u64)),
            Self::OnTheClock { date: Some(date), time, offset } => {
                unix_ms(date.to_datetime(time), offset, clock)
            }
            Self::OnTheClock { date: None, time, offset } => {
                let [start, end] = [span.start, span.end].map(|it| reading(it, offset, clock));
                let beyond = next_occurrence(time, end)?;
                let latest = beyond.yesterday()?;
                let is_nearer = latest.duration_until(start) > end.duration_until(beyond);
                unix_ms(if is_nearer { beyond } else { latest }, offset, clock)
            }
        }
    }
}

impl Excerpt {
    /// A time of day at which it ends is the first after its start.
    pub fn within(self, span: &Range<u64>, clock: &Clock) -> Result<Range<u64>> {
        let start = self.from.map(|from| from.within(span, clock)).transpose()?;
        let end = match (self.to, start) {
            (Some(Moment::OnTheClock { date: None, time, offset }), Some(start)) => {
                let from = reading(start, offset, clock);
                let to = next_occurrence(time, from)?;
                let end = unix_ms(to, offset, clock)?;
                ensure!(
                    to.date() == from.date() || end.saturating_sub(start) <= HALF_A_DAY_MS,
                    "--to is not later in the day than --from: swap them, or for the next day give \
                     --to a date, as in '{}'",
                    to.strftime("%F %T")
                );
                end
            }
            (Some(to), _) => to.within(span, clock)?,
            (None, _) => u64::MAX,
        };
        Ok(start.unwrap_or(0)..end)
    }
}

/// What a clock with this offset, or else the user's, showed then.
fn reading(unix_ms: u64, offset: Option<Offset>, clock: &Clock) -> DateTime {
    let local = clock.at(unix_ms);
    offset.map_or(local.datetime(), |offset| offset.to_datetime(local.timestamp()))
}

fn next_occurrence(time: Time, after: DateTime) -> Result<DateTime> {
    let today = after.date().to_datetime(time);
    Ok(if today > after { today } else { today.tomorrow()? })
}

fn unix_ms(time: DateTime, offset: Option<Offset>, clock: &Clock) -> Result<u64> {
    let at = |offset: Offset| {
        anyhow::Ok(offset.to_timestamp(time)?.as_millisecond().max(0).cast_unsigned())
    };
    let written = time.strftime("%F %T");
    match (offset, clock.zone.to_ambiguous_timestamp(time).offset()) {
        (Some(offset), _) | (None, AmbiguousOffset::Unambiguous { offset }) => at(offset),
        (None, AmbiguousOffset::Fold { before, after }) => bail!(
            "{written} occurs twice, since the clocks go back: give '{}' for the first, or '{}' \
             for the second",
            clock.in_full(at(before)?),
            clock.in_full(at(after)?)
        ),
        (None, AmbiguousOffset::Gap { before, after }) => bail!(
            "{written} never occurs, since the clocks go forward: give a time before or after the \
             change, such as '{}' or '{}'",
            clock.in_full(at(after)?),
            clock.in_full(at(before)?)
        ),
    }
}

#[cfg(test)]
mod tests {
    use jiff::{Timestamp, civil::time, tz::TimeZone};

    use super::*;

    const HOUR_MS: u64 = 3_600_000;

    fn at(hour: i8, minute: i8) -> Moment {
        Moment::OnTheClock { date: None, time: time(hour, minute, 0, 0), offset: None }
    }

    fn ms(time: &str) -> u64 {
        time.parse::<Timestamp>().unwrap().as_millisecond() as u64
    }

    #[test]
    fn a_time_of_day_is_the_last_in_the_recording_or_else_the_nearest() {
        // In hours since the first midnight.
        for (case, recorded, from, to, expected) in [
            ("the last of three nights", 10..84, 3, 4, 75..76),
            ("over midnight", 10..84, 23, 1, 71..73),
            ("a little before the start", 34..36, 9, 11, 33..35),
            ("a little after the end", 34..36, 13, 14, 37..38),
        ] {
            let span = recorded.start * HOUR_MS..recorded.end * HOUR_MS;
            let excerpt = Excerpt { from: Some(at(from, 0)), to: Some(at(to, 0)) };
            let found = excerpt.within(&span, &Clock::UTC).unwrap();
            assert_eq!(found.start / HOUR_MS..found.end / HOUR_MS, expected, "{case}");
        }
    }

    /// Berlin's clocks change at 01:00 UTC on these days, by `zdump -v Europe/Berlin`.
    #[test]
    fn the_nights_in_which_the_clocks_change() {
        let berlin = Clock { zone: TimeZone::get("Europe/Berlin").unwrap(), has_dates: false };
        let spring = ms("2026-03-27T12:00Z")..ms("2026-03-29T12:00Z");
        let autumn = ms("2026-10-23T12:00Z")..ms("2026-10-25T12:00Z");
        let night = Excerpt { from: Some(at(1, 0)), to: Some(at(4, 0)) };
        let found = [&spring, &autumn].map(|span| night.within(span, &berlin).unwrap());
        assert_eq!(found[0], ms("2026-03-29T00:00Z")..ms("2026-03-29T02:00Z"));
        assert_eq!(found[1], ms("2026-10-24T23:00Z")..ms("2026-10-25T03:00Z"));

        let refusal = |span| at(2, 30).within(span, &berlin).unwrap_err().to_string();
        let (never, twice) = (refusal(&spring), refusal(&autumn));
        assert!(never.starts_with("2026-03-29 02:30:00 never occurs"), "{never}");
        assert!(twice.starts_with("2026-10-25 02:30:00 occurs twice"), "{twice}");
        assert!(twice.contains("02:30:00 CEST (+02:00)' for the first"), "{twice}");

        let offset = Some(jiff::tz::offset(1));
        let second = Moment::OnTheClock { date: None, time: time(2, 30, 0, 0), offset };
        assert_eq!(second.within(&autumn, &berlin).unwrap(), ms("2026-10-25T01:30Z"));
    }
}
