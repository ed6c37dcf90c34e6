//! Reads the times of `--from`, `--to` and `--at`.

use jiff::{
    Zoned,
    civil::{Date, Time},
    fmt::strtime,
    tz::Offset,
};

use super::values::length;
use crate::{host::clock, recording::Moment, wording::Clock};

const FORMS: &str = "give a time such as 03:10, 'yesterday 03:10', '2026-03-01 03:10' or \
                     2026-03-01T03:10:00+01:00, or an offset from the start such as 10m";

pub fn parse(text: &str) -> Result<Moment, String> {
    parse_at(text.trim(), &Clock::local().at(clock::unix_ms()))
}

fn parse_at(text: &str, now: &Zoned) -> Result<Moment, String> {
    if looks_like_a_time_of_day(text) {
        return Err(format!(
            "it could be a time of day or seconds from the start: write it like 03:10, or as {text}s"
        ));
    }
    if let Some(offset) = length(text) {
        return Ok(Moment::Offset(offset));
    }
    let upper = text.to_uppercase();
    let (date, rest) = split_off_the_date(&upper, now.date())?;
    if date.is_some() && rest.is_empty() {
        return Err(format!("add a time of day, as in '{text} 03:10'"));
    }
    let digits = rest.find(|letter: char| !letter.is_ascii_digit() && !":.".contains(letter));
    let (time, rest) = rest.split_at(digits.unwrap_or(rest.len()));
    let rest = rest.trim_start();
    let (half, zone) =
        rest.split_at(if matches!(rest.get(..2), Some("AM" | "PM")) { 2 } else { 0 });
    let time = ["%H:%M", "%H:%M:%S%.f", "%I%p", "%I:%M%p", "%I:%M:%S%p"]
        .iter()
        .find_map(|pattern| Time::strptime(pattern, format!("{time}{half}")).ok())
        .filter(|_| time.split([':', '.']).skip(1).take(2).all(|part| part.len() == 2))
        .ok_or(FORMS)?;
    let offset = (!zone.is_empty()).then(|| offset(zone.trim(), now)).transpose()?;
    Ok(Moment::OnTheClock { date, time, offset })
}

/// `0310` and `03.10` are how some write a time of day, and would pass for seconds.
fn looks_like_a_time_of_day(text: &str) -> bool {
    let is_below = |digits: &str, limit| digits.parse().is_ok_and(|number: u8| number < limit);
    match text.split_once('.') {
        _ if !text.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.') => false,
        Some(("0", _)) => false,
        Some((hour, minute)) => minute.len() == 2 && is_below(hour, 24) && is_below(minute, 60),
        None if text.len() > 1 && text.starts_with('0') => true,
        None => {
            matches!(text.len(), 4 | 6) && is_below(&text[..2], 24) && is_below(&text[2..4], 60)
        }
    }
}

fn split_off_the_date(text: &str, today: Date) -> Result<(Option<Date>, &str), String> {
    for (word, date) in [("TODAY", Some(today)), ("YESTERDAY", today.yesterday().ok())] {
        if let Some(rest) = text.strip_prefix(word).or(text.strip_suffix(word)) {
            return Ok((date, rest.trim().trim_start_matches("AT ")));
        }
    }
    let (first, rest) = text.split_once([' ', 'T']).unwrap_or((text, ""));
    if first.contains(':') || first.matches(['-', '/', '.']).count() < 2 {
        return Ok((None, text));
    }
    // 01/03 is in March for some and in January for others.
    let date = first.parse().map_err(|_| "give a real date, year first, as in 2026-03-01")?;
    Ok((Some(date), rest.trim()))
}

/// Of `UTC`, `+01:00`, one of the user's own abbreviations, or `CET (+01:00)` as fsynctop prints it.
fn offset(zone: &str, now: &Zoned) -> Result<Offset, String> {
    let zone = zone.split_once('(').map_or(zone, |(_, offset)| offset.trim_end_matches(')'));
    if ["Z", "UTC", "GMT"].contains(&zone) {
        return Ok(Offset::UTC);
    }
    let in_digits = ["%:z", "%z", "%:::z"]
        .iter()
        .find_map(|pattern| strtime::parse(pattern, zone.trim_start_matches("UTC")).ok()?.offset());
    // Elsewhere, CST or IST can mean any of several zones.
    let own = || {
        let mut changes = now.time_zone().preceding(now.timestamp()).take(2);
        changes.find(|change| change.abbreviation() == zone).map(|change| change.offset())
    };
    let present = (now.strftime("%Z").to_string() == zone).then_some(now.offset());
    in_digits.or(present).or_else(own).ok_or_else(|| {
        format!("{zone} is not your time zone: give an offset such as +01:00, or set TZ")
    })
}

#[cfg(test)]
mod tests {
    use jiff::Timestamp;

    use super::*;

    /// Just after midnight in Berlin, and still the day before in UTC.
    fn now() -> Zoned {
        "2026-03-02T00:30:00+01:00[Europe/Berlin]".parse().unwrap()
    }

    #[test]
    fn each_spelling_of_a_time_is_that_time() {
        let ms = |time: &str| time.parse::<Timestamp>().unwrap().as_millisecond() as u64;
        let clock = Clock { zone: now().time_zone().clone(), has_dates: false };
        let recorded = ms("2026-02-27T03:10Z")..ms("2026-03-01T23:00Z");
        for text in [
            "4:10",
            "04:10:00.000",
            "4:10am",
            "4:10 AM",
            "03:10 UTC",
            "04:10 CET",
            "05:10 CEST",
            "22:10-05",
            "yesterday 04:10",
            "Yesterday at 4:10",
            "04:10 yesterday",
            "2026-03-01 04:10",
            "2026-03-01T04:10:00",
            "2026-03-01 3:10 UTC",
            "2026-03-01t03:10:00.000z",
            "2026-03-01T08:40:00+05:30",
            "2026-03-01 04:10:00 +0100",
            "2026-03-01 04:10:00 CET (+01:00)",
            "2d",
            "172800.0",
        ] {
            let found = parse_at(text, &now()).map(|it| it.within(&recorded, &clock).unwrap());
            assert_eq!(found, Ok(ms("2026-03-01T03:10Z")), "{text}");
        }
    }

    #[test]
    fn a_refusal_names_its_cause() {
        for (cause, texts) in [
            ("or seconds", &["0310", "03.10", "3.10", "1530", "153000"][..]),
            ("add a time of day", &["yesterday", "2026-03-01"]),
            ("year first", &["01/03/2026 04:10", "1.3.2026 04:10", "2026-02-30 04:10"]),
            ("not your time zone", &["04:10 PST"]),
            ("give a time such as", &["25:00", "3:7", "15:10pm", "-5m", "last night", "", "é"]),
        ] {
            for text in texts {
                let refusal = parse_at(text, &now()).expect_err(text);
                assert!(refusal.contains(cause), "{text}: {refusal}");
            }
        }
    }
}
