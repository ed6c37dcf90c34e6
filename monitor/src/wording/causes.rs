//! Each cause in words: what it is, the evidence for it, and what to do about it.

use super::{
    Words, disk_causes,
    files::log_name,
    remedies::{Advised, capacity, locks, logs, replication, storage},
    units::{bytes, micros, percent, rate},
    who,
};
use crate::{
    analysis,
    model::{
        Cause, Context, Finding, HeavyWork, Hog, Interval, Role, ServerLock, Signal, StoragePart,
        ratio,
    },
};

pub struct CauseWords {
    /// It completes "Commits stopped for 300ms: …".
    pub name: String,
    /// It completes "5ms of that is log syncs: …". It is `None` where its figures are unknown.
    pub evidence: Option<String>,
    pub remedy: String,
}

/// `interval` holds the figures that the cause was found in.
pub fn of(finding: &Finding, interval: &Interval, context: &Context) -> CauseWords {
    let CauseWords { name, evidence, remedy } = without_who(finding, interval, context);
    let note = finding.who.as_ref().map(|who| who::note(finding.cause, who)).unwrap_or_default();
    CauseWords { name: name + &note, evidence: evidence.map(|evidence| evidence + &note), remedy }
}

fn without_who(finding: &Finding, interval: &Interval, context: &Context) -> CauseWords {
    let (server, signals) = (Advised(context), &interval.signals);
    let words = |name: &str, evidence, remedy| CauseWords { name: name.into(), evidence, remedy };
    let path = analysis::group_path(interval, context);
    let (log, who) = (finding.file.unwrap_or(Role::Redo), finding.who.as_ref());
    let count = |signal| signals.rate(signal).map(rate);
    let crowded = |who: &str, remedy| {
        words(
            &format!("the disk is crowded by {who}"),
            disk_causes::crowded_by(who, finding, interval),
            remedy,
        )
    };
    let for_a_slow_log = |part| match finding.latency_before {
        Some(_) => storage::for_a_step(interval.device_under(log)),
        None => logs::for_slow_log(log, interval.device_under(log), part, server),
    };
    match finding.cause {
        Cause::Unknown => words("a wait inside the server, whose cause cannot be seen", None, logs::for_the_unknown(server)),
        Cause::HungSync => words(&format!("a hung {} sync", log_name(log)), None, storage::FOR_A_HUNG_DISK.into()),
        Cause::HungWrite => words("a write hung on the disk", None, storage::FOR_A_HUNG_DISK.into()),
        Cause::Frozen => words("a frozen file system", None, storage::FOR_A_FROZEN_FILE_SYSTEM.into()),
        Cause::Full => words("a full file system", None, logs::for_full_disk(server)),
        Cause::SlowLog => words("a slow log disk", disk_causes::slow_log(finding, interval, context), for_a_slow_log(analysis::slow_part(interval, log))),
        Cause::UntimedLog => words(
            "a slow log disk",
            Some(format!("that points to the log disk, though its syncs are not timed here{}", disk_causes::step(finding, interval))),
            for_a_slow_log(None),
        ),
        Cause::BlockedWrites => words(
            "a disk that is slow to take writes",
            Some(format!("the disk is slow to take the server's writes{}", disk_causes::step(finding, interval))),
            for_a_slow_log(Some(StoragePart::Data)),
        ),
        Cause::Neighbour => crowded(&finding.hog.as_ref().map_or("other work".into(), Words::words), storage::for_a_neighbour(finding.hog.as_ref())),
        Cause::Trim => words("the disk is busy discarding free space, most likely for fstrim", None, storage::FOR_A_TRIM.into()),
        Cause::Discards => words("the disk is busy discarding deleted files, as after a DROP, a purge of binlogs or any program's rm", None, storage::FOR_DISCARDS.into()),
        Cause::HeavyStatement => crowded(&finding.work.unwrap_or(HeavyWork::Other).words(), storage::for_a_statement(finding.work, who)),
        Cause::PageFlushing => {
            // With its copy in the doublewrite buffer, a page of the usual size is 32 KiB.
            let pages = signals.rate(Signal::PageWrites).or(finding.load.map(|load| load.bytes / 32_768.0));
            crowded("InnoDB's own flushing of pages", storage::for_flushing(pages, server))
        }
        Cause::OtherFiles => crowded("the server's own work on temporary or other files", storage::FOR_OTHER_FILES.into()),
        Cause::BulkWrites => crowded("the logging of unusually large transactions", storage::for_bulk_writes(who)),
        Cause::CgroupIoLimit => words(
            &format!("the server's cgroup is throttled to {}", finding.limit.as_ref().map_or("a limit on its I/O".into(), Words::words)),
            None,
            storage::for_a_cgroups_limit(finding.limit),
        ),
        Cause::VolumeLimit => words(&disk_causes::volume_limit(finding, interval), None, storage::for_a_volumes_limit(finding.limit)),
        Cause::BusyCores => words("a shortage of cores", Some(busy_cores(finding.hog.as_ref(), interval)), capacity::for_busy_cores(finding.hog.as_ref(), who)),
        Cause::CpuQuota => words(
            "the server's CPU quota",
            signals.per(Signal::ThrottledPeriods, Signal::QuotaPeriods).map(|share| format!("the server's CPU quota runs out in {} of its periods", percent(share))),
            capacity::FOR_A_QUOTA.into(),
        ),
        Cause::LoneClient => words(
            "one client commits at a time, and nobody shares its syncs",
            None,
            "Commit many rows at once, or write from several connections so that they share syncs.".into(),
        ),
        Cause::SerialApply => words(
            "it applies one transaction at a time",
            path.and_then(|path| path.log_sync).map(|sync| format!("it applies one transaction at a time, and the log disk takes {} for each sync", micros(sync.mean.0))),
            replication::for_serial_apply(signals.rate(Signal::Appliers), server),
        ),
        Cause::HotRows => words(
            "a queue for the same rows",
            count(Signal::LockWaits).map(|waits| {
                let deadlocks = signals.rate(Signal::Deadlocks).filter(|&deadlocks| deadlocks >= 1.0);
                let deadlocks = deadlocks.map(|deadlocks| format!(", and {} of those end in a deadlock", rate(deadlocks)));
                format!("writers queue for the same rows, {waits} times a second{}", deadlocks.unwrap_or_default())
            }),
            locks::for_hot_rows(who, server),
        ),
        Cause::LockingScans => words(
            "most likely writes that scan a table, and lock its rows",
            analysis::rows_read_a_commit(interval).map(|rows| format!("most likely writes scan a table and lock its rows, since {} are read for each commit", rate(rows))),
            locks::FOR_LOCKING_SCANS.into(),
        ),
        Cause::OpenTransaction => words(
            "row locks that an open transaction keeps",
            Some(if who.is_some() { "the rows stay locked" } else { "an open transaction keeps the rows" }.into()),
            locks::for_an_open_transaction(who, server),
        ),
        Cause::Deadlocks => words(
            "deadlocks",
            signals.total(Signal::Deadlocks).zip(interval.commit_count()).and_then(|(failed, commits)| {
                let share = percent(ratio(failed, failed + commits as f64)?);
                Some(format!("{} transactions a second are rolled back by a deadlock, which is about {share} of all", count(Signal::Deadlocks)?))
            }),
            locks::FOR_DEADLOCKS.into(),
        ),
        Cause::ServerLock => {
            let lock = finding.lock.unwrap_or(ServerLock::Table);
            words(&lock.words(), None, locks::for_lock(lock, who, server))
        }
        Cause::AutoIncrementLock => words("a table's AUTO-INC lock", None, locks::FOR_AN_AUTO_INCREMENT_LOCK.into()),
        Cause::Checkpoint => words(
            "most likely a full redo log",
            signals.rate(Signal::CheckpointAge).map(|used| {
                format!("the redo log is {} full, so writers most likely wait while pages are flushed to make room", percent(used))
            }),
            logs::for_checkpoint(server),
        ),
        Cause::CommitDelay => words(
            "the commit delay",
            context.commit_delay_us().map(|delay| format!("the server is set to wait up to {} for a group to fill", micros(delay as f64))),
            logs::for_delay(server),
        ),
        Cause::ReplicaAck => match signals.per(Signal::AckMicros, Signal::Acks) {
            Some(wait) => words("a replica", Some(format!("a replica takes {} to acknowledge a commit", micros(wait))), replication::FOR_A_SLOW_ACK.into()),
            None => words("no acknowledgement from a replica", None, replication::for_missing_ack(server)),
        },
        Cause::FlowControl => words(
            "the cluster's flow control",
            analysis::flow_control_share(interval).map(|share| format!("the cluster pauses writers for {} of the time, so that a member can catch up", percent(share))),
            replication::FOR_FLOW_CONTROL.into(),
        ),
        Cause::LargeTransaction => {
            // It is the mean of all that outgrew the binlog's cache, and so the largest has at least that.
            let size = finding.bytes.map(|size| bytes(size as f64));
            let it = size.as_ref().map_or("a large transaction".into(), |size| format!("a transaction of {size} or more"));
            let evidence = size.map(|size| format!("transactions of about {size} hold up all other commits while they go into the binlog"));
            words(&format!("{it} going into the binlog"), evidence, logs::for_large_transactions(server))
        }
        Cause::Rotation => match interval.traced().and_then(|syncs| ratio(syncs.rotations() as f64, syncs.seconds)).zip(path) {
            Some((times, path)) => {
                let (times, share) = (rate(times), percent(path.rotating()));
                let evidence = format!("the binlog starts a new file {times} times a second, which stops commits for {share} of the time");
                words("rotations", Some(evidence), logs::for_rotations(server))
            }
            None => words("the binlog's rotation", None, logs::FOR_A_LONG_ROTATION.into()),
        },
        Cause::ThreadPool => {
            let delay = signals.rate(Signal::AnswerDelay);
            let evidence = delay.map(|delay| format!("a request waits {} for a thread of the pool", micros(delay)));
            words("no free thread in the thread pool", evidence, capacity::for_the_thread_pool(server))
        }
        Cause::InnodbQueue => words(
            "most likely the queue for entering InnoDB",
            server.number("innodb_thread_concurrency").zip(count(Signal::ActiveClients)).map(|(limit, active)| {
                format!("most likely the queue for entering InnoDB, which admits {limit} of {active} busy sessions at once")
            }),
            capacity::for_innodbs_queue(server),
        ),
        Cause::PurgeDelay => words(
            "most likely InnoDB delays writes, because purge is behind innodb_max_purge_lag",
            None,
            "Purge cannot pass the oldest open transaction: find it in information_schema.INNODB_TRX, and have it end. Without the delay, the undo logs would grow until then.".into(),
        ),
        Cause::Signalled => words("a signal or a debugger has stopped the server's process", None, capacity::for_a_stopped_process(context.pid)),
        Cause::FrozenCgroup => words("the server's container or cgroup is frozen", None, capacity::FOR_A_FROZEN_CGROUP.into()),
        Cause::PageReads => words(
            "reads of pages that are not in the buffer pool",
            count(Signal::PageReads).map(|reads| format!("most likely because the disk is busy reading {reads} pages a second that are not in the buffer pool")),
            capacity::for_page_reads(signals, server),
        ),
        Cause::Paging => words(
            "the server's own memory has to be paged in",
            signals.rate(Signal::MemoryLimit).map(|limit| format!("the server's own memory has to be paged in, under a limit of {}", bytes(limit))),
            capacity::FOR_PAGING.into(),
        ),
    }
}

impl Words for Finding {
    fn words(&self) -> String {
        of(self, &Interval::default(), &Context::default()).name
    }
}

fn busy_cores(hog: Option<&Hog>, Interval { signals, .. }: &Interval) -> String {
    let busy = match signals.rate(Signal::CoresBusy) {
        Some(busy) => format!("the server's cores are {} busy", percent(busy)),
        None => "the server's threads queue for a core".into(),
    };
    match (hog, signals.rate(Signal::ServerCpuSeconds)) {
        (Some(hog), _) => format!("{busy}, and {} takes {:.1} of them", hog.words(), hog.rate),
        (None, Some(cores)) => format!("{busy}, and it uses {cores:.1} of them itself"),
        (None, None) => busy,
    }
}

impl Words for Hog {
    fn words(&self) -> String {
        match self.processes {
            ..=1 => format!("{} (pid {})", self.name, self.pid),
            processes => format!("{} (pid {} and {} more)", self.name, self.pid, processes - 1),
        }
    }
}

impl Words for ServerLock {
    fn words(&self) -> String {
        String::from(match self {
            Self::GlobalRead => "the global read lock",
            Self::Backup => "a backup lock",
            Self::Table => "a table's metadata lock",
            Self::TableLevel => "a table-level lock, as of MyISAM or Aria",
            Self::TableFlush => "a table's flush, which waits for a long statement",
        })
    }
}
