//! The napkin estimate beside the measured rate.

use super::{Context, Interval, Role, text};

/// One sentence: the naive ceiling, what was measured, and what parts them.
pub fn napkin_line(interval: &Interval, context: &Context) -> String {
    let settings = context.settings.as_ref();
    if let Some(settings) = settings.filter(|settings| !settings.commits_wait_for_syncs()) {
        return format!(
            "commits do not wait for syncs ({})",
            settings.durability_risks().join(", ")
        );
    }
    let approximate = text::approximate(interval.ratios_are_approximate());
    let groups = interval.group_size(context).map(|size| {
        let groups = format!("groups of {}", size.text());
        let log_syncs = |role| interval.paired.syncs.get(&role).map(|&count| count as f64);
        let Some(redo) = log_syncs(Role::Redo) else { return groups };
        let groups_made = interval.paired.transactions as f64 / size.mean;
        let each = (redo + log_syncs(Role::Binlog).unwrap_or(0.0)) / groups_made;
        format!("{groups} at {each:.1} log syncs each")
    });

    let Some(syncs) = interval.traced() else {
        let groups = groups.map(|groups| format!("; commits go in {groups}")).unwrap_or_default();
        return format!("needs traced sync latency{groups}");
    };
    let Some(latency) = syncs.of_roles(&Role::LOGS).histogram.latency() else {
        return "no log syncs in this window".into();
    };
    let ceiling = 1e6 / latency.mean;
    let estimate = format!("{} fsync → {} txn/s", text::micros(latency.mean), text::rate(ceiling));
    match (interval.transactions_per_second(), groups) {
        (Some(rate), Some(groups)) => {
            let times = text::factor(rate / ceiling);
            format!("{estimate}. Measured: {approximate}{times}× that, in {groups}")
        }
        _ => estimate,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{FileKey, Settings, Syncs, TransactionSource, Transactions};

    fn context(flush_log: u64, sync_binlog: u64) -> Context {
        let settings = Settings {
            innodb_flush_log_at_trx_commit: Some(flush_log),
            log_bin: true,
            binlog_is_in_engine: false,
            sync_binlog: Some(sync_binlog),
            innodb_flush_method: None,
            group_commit: None,
        };
        Context { settings: Some(settings), ..Context::default() }
    }

    /// The run in Simon Eskildsen's article: 16,000 inserts in 3 s on a 1 ms disk.
    fn article() -> Interval {
        let source = TransactionSource::BinlogCommits;
        let mut interval = Interval {
            transactions: Some(Transactions { count: 16_000, seconds: 3.0, source, exact: true }),
            ..Interval::default()
        };
        let mut syncs = Syncs { traced: true, ..Syncs::default() };
        interval.paired.transactions = 16_000;
        for (role, count) in [(Role::Redo, 4_887), (Role::Binlog, 2_962)] {
            syncs.entry(FileKey { role, path: None }).histogram.record(1_000_000);
            interval.paired.syncs.insert(role, count);
        }
        Interval { syncs: Some(syncs), ..interval }
    }

    #[test]
    fn explains_the_articles_run() {
        assert_eq!(
            napkin_line(&article(), &context(1, 1)),
            "1.00ms fsync → 1,000 txn/s. Measured: 5.33× that, in groups of 5.4 at 2.6 log syncs each"
        );
    }

    #[test]
    fn gives_no_ceiling_when_commits_do_not_wait() {
        assert_eq!(
            napkin_line(&article(), &context(2, 0)),
            "commits do not wait for syncs (innodb_flush_log_at_trx_commit=2, sync_binlog=0)"
        );
    }
}
