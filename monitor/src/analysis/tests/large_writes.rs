use super::second::*;
use crate::{
    analysis::LargeWrites,
    model::{Context, Signal::*},
};

fn with_a_cache_of(bytes: &str) -> Context {
    let mut context = SLOW_DISK.context();
    context.settings.as_mut().unwrap().others.insert("binlog_cache_size", bytes.into());
    context
}

#[test]
fn transactions_that_fit_a_raised_cache_do_not_add_up_to_a_large_one() {
    let mut interval = SLOW_DISK.with(&[(BinlogBytes, 71e6), (BinlogCacheSpills, 1.0)]).interval();
    LargeWrites::default().annotate(&mut interval, &with_a_cache_of("1048576"));
    assert_eq!(interval.signals.total(LargeBinlogBytes), Some(0.0));
}

#[test]
fn only_what_ordinary_transactions_cannot_explain_is_large() {
    let mut large_writes = LargeWrites::default();
    // Each second has 1,000 transactions.
    for (case, signals, expected) in [
        ("nothing is known yet", &[(BinlogBytes, 30e6), (BinlogCacheSpills, 1.0)], 0.0),
        ("10 kB each", &[(BinlogBytes, 10e6), (BinlogCacheSpills, 0.0)], 0.0),
        ("one just too big", &[(BinlogBytes, 11e6), (BinlogCacheSpills, 1.0)], 0.0),
        ("500 bytes each", &[(BinlogBytes, 0.5e6), (BinlogCacheSpills, 0.0)], 0.0),
        ("a large one", &[(BinlogBytes, 30e6), (BinlogCacheSpills, 1.0)], 29e6),
        ("its spill comes later", &[(BinlogBytes, 90e6), (BinlogCacheSpills, 0.0)], 89e6),
    ] {
        let mut interval = SLOW_DISK.with(signals).interval();
        large_writes.annotate(&mut interval, &with_a_cache_of("32768"));
        assert_eq!(interval.signals.total(LargeBinlogBytes), Some(expected), "{case}");
    }
}

#[test]
fn bytes_that_a_raised_cache_could_hold_are_large_if_a_spill_follows_them() {
    let mut large_writes = LargeWrites::default();
    for (case, signals, expected) in [
        ("nothing is known yet", &[(BinlogBytes, 41e6), (BinlogCacheSpills, 0.0)], 0.0),
        ("its spill, and 500 bytes each", &[(BinlogBytes, 0.5e6), (BinlogCacheSpills, 1.0)], 0.0),
        ("written, and not yet synced", &[(BinlogBytes, 41e6), (BinlogCacheSpills, 0.0)], 0.0),
        ("synced", &[(BinlogBytes, 0.5e6), (BinlogCacheSpills, 1.0)], 40e6),
        ("both in one interval", &[(BinlogBytes, 41e6), (BinlogCacheSpills, 1.0)], 40e6),
        ("all grow to 40 kB", &[(BinlogBytes, 40e6), (BinlogCacheSpills, 0.0)], 0.0),
        ("and stay so", &[(BinlogBytes, 40e6), (BinlogCacheSpills, 0.0)], 0.0),
        ("and still do", &[(BinlogBytes, 40e6), (BinlogCacheSpills, 0.0)], 0.0),
        ("one just too big", &[(BinlogBytes, 41e6), (BinlogCacheSpills, 1.0)], 0.0),
    ] {
        let mut interval = SLOW_DISK.with(signals).interval();
        large_writes.annotate(&mut interval, &with_a_cache_of("1048576"));
        assert_eq!(interval.signals.total(LargeBinlogBytes), Some(expected), "{case}");
    }
}
