use super::second::*;
use crate::{
    analysis::VerdictSmoother,
    model::{Cause, Interval, Mark, Report, Signal},
};

fn hot_row() -> Second {
    SLOW_DISK.with(&[(Signal::LockWaiters, 8.0)])
}

/// The first letter of each interval's cause.
fn causes(reports: impl IntoIterator<Item = Report>) -> String {
    let mut judge = VerdictSmoother::default();
    reports.into_iter().map(|report| judge.push(&report).cause().name()[..1].to_owned()).collect()
}

fn seconds(stretches: &[(usize, Second)]) -> Vec<Report> {
    stretches.iter().flat_map(|&(length, second)| vec![second.report(); length]).collect()
}

#[test]
fn two_causes_that_take_turns_do_not_flicker() {
    let turns = [(1, hot_row()), (1, SLOW_DISK)].repeat(5);
    assert_eq!(causes(seconds(&[&[(6, SLOW_DISK)], &turns[..]].concat())), "s".repeat(16));
}

#[test]
fn a_cause_that_lasts_takes_over() {
    assert_eq!(causes(seconds(&[(6, SLOW_DISK), (6, hot_row())])), "ssssssssssrr");
}

#[test]
fn work_that_begins_is_judged_at_once() {
    assert_eq!(causes(seconds(&[(6, QUIET), (2, SLOW_DISK)])), "iiiiiiss");
}

#[test]
fn a_change_sets_the_past_aside() {
    let mut reports = seconds(&[(6, SLOW_DISK), (2, hot_row())]);
    reports[5].interval.marks.push(Mark::LoadOff);
    assert_eq!(causes(reports), "ssssssrr");
}

#[test]
fn a_server_that_is_gone_is_not_called_healthy() {
    let mut reports = seconds(&[(9, FAST)]);
    reports[6].interval = Interval { seconds: 1.0, ..Interval::default() };
    assert_eq!(causes(reports), "hhhhhhuhh");
}

#[test]
fn a_stall_is_not_held_back() {
    let mut judge = VerdictSmoother::default();
    for report in seconds(&[(9, FAST)]) {
        judge.push(&report);
    }
    let hung = Second { in_flight_ms: 1_200, ..FAST };
    assert_eq!(judge.push(&hung.report()).cause(), Cause::Stall);
    assert_eq!(judge.push(&FAST.report()).cause(), Cause::Healthy);
}
