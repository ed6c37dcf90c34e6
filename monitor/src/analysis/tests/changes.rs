use super::second::FAST;
use crate::{
    analysis::changes::Changes,
    model::{Assignment, Interval},
};

#[test]
fn a_change_is_named_only_for_a_trouble_that_follows_it_closely() {
    let at = |seconds: u64| Interval {
        end_unix_ms: seconds * 1_000,
        seconds: 1.0,
        ..Interval::default()
    };
    let durable = FAST.context();
    let mut lax = durable.clone();
    lax.settings.as_mut().unwrap().sync_binlog = Some(0);
    let mut changes = Changes::default();
    changes.note(&at(10), &lax);
    changes.note(&at(11), &durable);
    changes.note(&at(12), &durable);

    assert_eq!(changes.just_before(11_000), [Assignment { name: "sync_binlog", value: 1 }]);
    assert_eq!(changes.just_before(9_000), []);
    assert_eq!(changes.just_before(20_000), []);
}
