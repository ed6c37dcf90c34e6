//! The fields that version 0.1.0 printed for the commands that a replay does not cover.

use std::collections::BTreeSet;

use serde_json::Value;

use super::{RestoreLine, SummaryLine, line};
use crate::{
    model::Report,
    output::{
        disk,
        doctor::{Check, CheckStatus},
        sweep, tuning,
    },
    testing::recorded,
};

/// Adds the path of each member, such as `recommendation.passed_over[].share`.
fn add_fields(value: &Value, path: &str, fields: &mut BTreeSet<String>) {
    match value {
        Value::Object(members) => {
            for (name, member) in members {
                fields.insert(format!("{path}.{name}"));
                add_fields(member, &format!("{path}.{name}"), fields);
            }
        }
        Value::Array(items) => {
            for item in items {
                add_fields(item, &format!("{path}[]"), fields);
            }
        }
        _ => {}
    }
}

#[test]
fn every_released_field_is_still_there() {
    let mut loaded = Report::default();
    for report in recorded("tour-v1.fsr") {
        loaded.merge(&report);
    }
    let check = Check { name: "server", status: CheckStatus::Ok, detail: String::new() };
    let mut fields = BTreeSet::new();
    for (command, lines) in [
        ("disk", disk::tests::example_json()),
        ("doctor", line(&check)),
        (
            "load",
            line(
                &SummaryLine::new(
                    &loaded,
                    &crate::analysis::verdict(&loaded.interval, &loaded.context),
                )
                .with_pace(100.0, 0.0),
            ),
        ),
        ("restore", line(&RestoreLine::new(&[]))),
        ("sweep", sweep::tests::example_json()),
        ("tune", tuning::tests::example_json()),
    ] {
        for line in lines.lines() {
            let line: Value = serde_json::from_str(line).unwrap();
            let path = format!("{command} {}", line["type"].as_str().unwrap());
            add_fields(&line, &path, &mut fields);
        }
    }
    for released in include_str!("../../../../tests/fixtures/0.1.0/fields.txt").lines() {
        assert!(fields.contains(released), "{released} is gone");
    }
}
