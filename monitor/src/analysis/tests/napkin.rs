use super::second::{FAST, Second};
use crate::{analysis, model::Role, wording::Words};

/// The run in Simon Eskildsen's article: 16,000 inserts in 3 s on a 1 ms disk.
#[test]
fn the_napkin_explains_the_articles_run() {
    let article = Second { transactions: 16_000, log_syncs: (2_962, 1_000), ..FAST };
    let mut interval = article.interval();
    interval.paired.syncs.insert(Role::Redo, 4_887);
    interval.transactions.as_mut().unwrap().seconds = 3.0;
    assert_eq!(
        analysis::napkin(&interval, &article.context()).words(),
        "1.00ms fsync → 1,000 txn/s. Measured: 5.33× that, in groups of 5.4 at 2.6 log syncs each"
    );
    assert_eq!(
        analysis::napkin(&interval, &Second { is_durable: false, ..article }.context()).words(),
        "commits do not wait for syncs (innodb_flush_log_at_trx_commit=2, sync_binlog=0)"
    );
}
