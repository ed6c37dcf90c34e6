//! What holds whatever the figures are. The verdict itself is tried in `tests/situations.rs`.

use proptest::prelude::*;

use super::second::*;
use crate::{
    analysis::{account, verdict},
    model::{Signal::*, *},
    testing,
};

#[test]
fn a_hair_more_in_each_sync_changes_nothing() {
    for micros in [990, 1_010] {
        let second = Second { transactions: 400, writers: 0.6, log_syncs: (340, micros), ..FAST };
        assert_eq!(verdict(&second.interval(), &second.context()).name(), "healthy");
    }
}

#[test]
fn healthy_and_idle_are_not_claimed_without_the_sessions() {
    for transactions in [0, 400] {
        let second = Second { transactions, log_syncs: (transactions, 200), ..FAST };
        let unseen = Interval { signals: Signals::default(), ..second.interval() };
        assert_eq!(verdict(&unseen, &second.context()).name(), "unclear");
    }
}

#[test]
fn a_hung_sync_of_a_data_file_is_no_stall_while_commits_flow() {
    let hung = InFlight { file: FileKey { role: Role::Table, path: None }, age_ns: 5_000_000_000 };
    let interval = Interval { in_flight: vec![hung], ..FAST.interval() };
    assert_eq!(verdict(&interval, &FAST.context()).name(), "healthy");
}

#[test]
fn a_write_has_no_time_while_most_writers_get_nowhere() {
    let time = |transactions| {
        let second = Second { transactions, writers: 24.0, log_syncs: (2, 300), ..FAST };
        account(&second.interval(), &second.context()).write_time()
    };
    assert_eq!((time(2), time(48).map(|time| time.0.round())), (None, Some(500_000.0)));
}

proptest! {
    #![proptest_config(testing::seeded())]

    #[test]
    fn circumstances_divide_the_sessions_and_never_add_to_them(
        writers in 8.0..200.0f64,
        amounts in proptest::array::uniform8(0.0..1.0f64),
    ) {
        let second = Second { writers, ..SLOW_DISK };
        let mut interval = second.interval();
        let scales = [
            (CoresBusy, 1.0), (CheckpointAge, 1.0), (LargeBinlogBytes, 1e8), (BinlogCacheSpills, 9.0),
            (FlowControlMicros, 1e6), (CommitsWriting, 9.0), (CommitsRunning, 9.0), (StatementsReading, 9.0),
        ];
        for ((signal, scale), amount) in scales.into_iter().zip(amounts) {
            interval.signals.add(signal, scale * amount, 1.0);
        }
        prop_assert!((account(&interval, &second.context()).total().0 - writers).abs() < 1e-6);
    }
}
