//! The one table of signals: the figures beside transactions and syncs that explain what commits
//! wait for. The status statement, recordings, JSON and the metrics all follow it.

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// An interval keeps its growth.
    Counter,
    /// An interval keeps its mean.
    Gauge,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Unit {
    Events,
    Sessions,
    Share,
    Bytes,
    Micros,
    Millis,
    Seconds,
}

/// An object in a line of JSON.
#[derive(Clone, Copy, PartialEq)]
pub enum Section {
    Commits,
    Host,
}

#[derive(Clone, Copy)]
pub struct Declaration {
    pub kind: Kind,
    pub unit: Unit,
    /// In recordings. It never changes.
    pub stored_name: &'static str,
    /// Its names in `SHOW GLOBAL STATUS`, in lower case. Without any, its reader works it out.
    pub status: &'static [&'static str],
    /// Without a binlog it stays at zero, which would pass for a measurement.
    pub needs_binlog: bool,
    /// Events are given as their number, other counters as a rate, and gauges as their mean.
    pub json: Option<(Section, &'static str)>,
    pub metric: Option<&'static str>,
}

const fn counter(stored_name: &'static str, unit: Unit) -> Declaration {
    let kind = Kind::Counter;
    Declaration {
        kind,
        unit,
        stored_name,
        status: &[],
        needs_binlog: false,
        json: None,
        metric: None,
    }
}

const fn gauge(stored_name: &'static str, unit: Unit) -> Declaration {
    Declaration { kind: Kind::Gauge, ..counter(stored_name, unit) }
}

impl Declaration {
    const fn status(self, status: &'static [&'static str]) -> Self {
        Self { status, ..self }
    }

    const fn of_binlog(self, status: &'static [&'static str]) -> Self {
        Self { status, needs_binlog: true, ..self }
    }

    const fn json(self, section: Section, name: &'static str) -> Self {
        Self { json: Some((section, name)), ..self }
    }

    const fn metric(self, name: &'static str) -> Self {
        Self { metric: Some(name), ..self }
    }
}

impl Signal {
    /// It comes from the snapshots of the sessions, which the table lists first.
    pub fn is_of_a_snapshot(self) -> bool {
        self < Self::Pauses
    }
}

macro_rules! signals {
    ($(#[doc = $help:literal] $name:ident = $declaration:expr;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::VariantArray)]
        pub enum Signal {
            $(#[doc = $help] $name,)*
        }

        impl Signal {
            pub fn declaration(self) -> Declaration {
                use Unit::*;
                match self {
                    $(Self::$name => $declaration,)*
                }
            }

            pub fn help(self) -> &'static str {
                match self {
                    $(Self::$name => $help.trim_start(),)*
                }
            }
        }
    };
}

signals! {
    // From the sessions' states.

    /// Sessions that are writing, committing or applying. Version 0.1.0 recorded readers too.
    ActiveWriters = gauge("active_writers", Sessions).json(Section::Commits, "active_writers");
    /// The writers that are inside a commit, and wait for no lock or replica.
    Committing = gauge("committing", Sessions).json(Section::Commits, "committing");
    /// Those that wait for a semi-sync replica.
    AckWaiters = gauge("ack_waiters", Sessions);
    /// Those that wait for the global read lock.
    GlobalLockWaiters = gauge("global_lock_waiters", Sessions);
    /// Those that wait for a backup lock.
    BackupLockWaiters = gauge("backup_lock_waiters", Sessions);
    /// Sessions that wait for a table. They may be readers, so they are not among the writers.
    TableLockWaiters = gauge("table_lock_waiters", Sessions);
    /// The part of those that wait for a table-level lock.
    TableLevelWaiters = gauge("table_level_waiters", Sessions);
    /// The part of those that wait for a table's flush.
    TableFlushWaiters = gauge("table_flush_waiters", Sessions);
    /// The writers that commit or wait as above, and whose statement is over a second old.
    StuckWriters = gauge("stuck_writers", Sessions);
    /// Clients in a state that is known neither as work nor as a wait.
    UnknownStates = gauge("unknown_states", Sessions);
    /// The clients that are in any statement, reads included.
    ActiveClients = gauge("active_clients", Sessions);
    /// The writers in all the snapshots together, which says how far their mean can be trusted.
    WritersSeen = counter("writers_seen", Events);
    /// The writers that the snapshot before found writing too.
    RepeatWriters = gauge("repeat_writers", Sessions);
    /// The sessions that any of the last few snapshots found writing.
    RecentWriters = gauge("recent_writers", Sessions);
    /// The time for which the only writer is the one that was seen last.
    LoneWriter = gauge("lone_writer", Share);
    /// The time for which one session stays at work in a statement while others write.
    BatchJob = gauge("batch_job", Share);
    /// How much longer than its shortest the server takes to answer fsynctop.
    AnswerDelay = gauge("answer_delay", Micros).metric("answer_delay_seconds");
    /// A replica's appliers.
    Appliers = gauge("appliers", Sessions);
    /// Those that are applying.
    BusyAppliers = gauge("busy_appliers", Sessions);

    // From those sessions' threads.

    /// The writers in a statement whose thread runs.
    StatementsRunning = gauge("statements_running", Sessions);
    /// Those that wait for a core.
    StatementsAwaitingCpu = gauge("statements_awaiting_cpu", Sessions);
    /// Those that read a page.
    StatementsReading = gauge("statements_reading", Sessions);
    /// Those that wait for the server's own memory to be paged in.
    StatementsPaging = gauge("statements_paging", Sessions);
    /// Those that are blocked in a write.
    StatementsWriting = gauge("statements_writing", Sessions);
    /// Those that are in a sync.
    StatementsSyncing = gauge("statements_syncing", Sessions);
    /// Those that wait for another of the server's threads.
    StatementsInside = gauge("statements_inside", Sessions);
    /// The part of those that the server has put to sleep for a set time.
    StatementsSleeping = gauge("statements_sleeping", Sessions);
    /// The writers in a commit whose thread runs.
    CommitsRunning = gauge("commits_running", Sessions);
    /// Those that wait for a core.
    CommitsAwaitingCpu = gauge("commits_awaiting_cpu", Sessions);
    /// Those that are blocked in a write.
    CommitsWriting = gauge("commits_writing", Sessions);
    /// The time for which a signal or a debugger has stopped the process.
    Signalled = gauge("signalled", Share);
    /// The time for which its cgroup is frozen.
    CgroupFrozen = gauge("cgroup_frozen", Share);

    // From the stream of syncs.

    /// Pauses of commits that ended within a second. It is unknown where they cannot be seen.
    Pauses = counter("pauses", Events);
    /// Their length.
    PauseSeconds = counter("pause_seconds", Seconds);
    /// The time that the binlog's rotations took between their syncs.
    RotationWorkMicros = counter("rotation_work_micros", Micros);

    // From the server's status.

    /// The writers in the one snapshot that each sample takes, whatever the last one showed.
    WritersAtSamples = gauge("writers_at_samples", Sessions);
    /// All sessions, idle ones included.
    Connections = gauge("connections", Sessions).status(&["threads_connected"]);
    /// The statements that clients have sent.
    Requests = counter("requests", Events).status(&["questions"]);
    /// Statements that write, those inside stored programs included.
    WriteStatements = counter("write_statements", Events);
    /// COMMIT statements, those of readers included.
    CommitStatements = counter("commit_statements", Events).status(&["com_commit"]);
    /// Sessions that wait for a row lock.
    LockWaiters = gauge("lock_waiters", Sessions)
        .status(&["innodb_row_lock_current_waits"])
        .json(Section::Commits, "row_lock_waiters");
    /// Waits for a row lock.
    LockWaits = counter("lock_waits", Events)
        .status(&["innodb_row_lock_waits"])
        .json(Section::Commits, "row_lock_waits")
        .metric("row_lock_waits_total");
    /// The time of those that have ended.
    LockWaitMillis = counter("lock_wait_millis", Millis).status(&["innodb_row_lock_time"]);
    /// Sessions that wait for an AUTO-INC lock. It is asked only while writers are stuck.
    AutoIncrementWaiters = gauge("auto_increment_waiters", Sessions);
    /// Transactions that InnoDB has rolled back to end a deadlock.
    Deadlocks = counter("deadlocks", Events)
        .status(&["innodb_deadlocks"])
        .json(Section::Commits, "deadlocks")
        .metric("deadlocks_total");
    /// Rows that statements have read, be it to return or to change them.
    RowsRead = counter("rows_read", Events).status(&["innodb_rows_read", "rows_read"]);
    /// Pages that a statement needed, and that were not in the buffer pool.
    PageReads = counter("page_reads", Events)
        .status(&["innodb_buffer_pool_reads"])
        .json(Section::Commits, "page_reads")
        .metric("page_reads_total");
    /// Pages that were written to the data files.
    PageWrites = counter("page_writes", Events).status(&["innodb_pages_written"]);
    /// Those that went to the doublewrite buffer first.
    DoublewritePages = counter("doublewrite_pages", Events).status(&["innodb_dblwr_pages_written"]);
    /// Pages that were read, be it ahead of need.
    AllPageReads = counter("all_page_reads", Events).status(&["innodb_pages_read"]);
    /// The size of a page.
    PageSize = gauge("page_size", Bytes).status(&["innodb_page_size"]);
    /// What was written to the redo log.
    RedoBytes = counter("redo_bytes", Bytes).status(&["innodb_os_log_written"]);
    /// The checkpoint's age as a share of the server's limit for it, or else of the redo log.
    CheckpointAge = gauge("checkpoint_age", Share).json(Section::Commits, "checkpoint_age_ratio");
    /// That limit, where the server gives one.
    CheckpointLimit = gauge("checkpoint_limit", Bytes).status(&["innodb_checkpoint_max_age"]);
    /// MariaDB's commit groups.
    CommitGroups = counter("commit_groups", Events).of_binlog(&["binlog_group_commits"]);
    /// Those that stopped waiting because they were full.
    TriggerCount = counter("trigger_count", Events)
        .of_binlog(&["binlog_group_commit_trigger_count"]);
    /// Those that waited out the delay.
    TriggerTimeout = counter("trigger_timeout", Events)
        .of_binlog(&["binlog_group_commit_trigger_timeout"]);
    /// Those that stopped waiting because a member held a lock that another wanted.
    TriggerLockWait = counter("trigger_lock_wait", Events)
        .of_binlog(&["binlog_group_commit_trigger_lock_wait"]);
    /// Transactions that outgrew the binlog's cache.
    BinlogCacheSpills = counter("binlog_cache_spills", Events)
        .of_binlog(&["binlog_cache_disk_use"]);
    /// What was written to the binlog.
    BinlogBytes = counter("binlog_bytes", Bytes).of_binlog(&["binlog_bytes_written"]);
    /// The part of it that is not from ordinary transactions.
    LargeBinlogBytes = counter("large_binlog_bytes", Bytes);
    /// Semi-sync's waits for a replica.
    Acks = counter("acks", Events)
        .of_binlog(&["rpl_semi_sync_master_tx_waits", "rpl_semi_sync_source_tx_waits"]);
    /// Their time.
    AckMicros = counter("ack_micros", Micros)
        .of_binlog(&["rpl_semi_sync_master_tx_wait_time", "rpl_semi_sync_source_tx_wait_time"]);
    /// The time for which Galera has paused all writers.
    FlowControlMicros = counter("flow_control_micros", Micros);
    /// Group Replication's flow control, as the sum over the sessions that it pauses.
    PausedSessionMicros = counter("paused_session_micros", Micros)
        .status(&["gr_flow_control_throttle_time_sum"]);
    /// The seconds of lag that the replica gains in a second. It may be negative.
    LagGrowth = gauge("lag_growth", Seconds);

    // From performance_schema.

    /// COMMIT statements.
    Commits = counter("commits", Events);
    /// Their time.
    CommitMicros = counter("commit_micros", Micros);
    /// Statements that change rows.
    Writes = counter("writes", Events);
    /// Their time.
    WriteMicros = counter("write_micros", Micros);
    /// Executions of prepared statements.
    Executions = counter("executions", Events);
    /// Their time.
    ExecutionMicros = counter("execution_micros", Micros);
    /// The binlog's syncs as MySQL itself counts them, with its opens and closes.
    BinlogSyncs = counter("binlog_syncs", Events);
    /// Their time.
    BinlogSyncMicros = counter("binlog_sync_micros", Micros);
    /// Likewise for the redo log.
    RedoSyncs = counter("redo_syncs", Events);
    /// Their time.
    RedoSyncMicros = counter("redo_sync_micros", Micros);
    /// Likewise for the tablespaces and the doublewrite files.
    DataSyncMicros = counter("data_sync_micros", Micros);

    // From the host.

    /// The time for which the cores that the server may use were busy, over their number.
    CoresBusy = counter("cores_busy", Seconds).json(Section::Host, "cores_busy_ratio");
    /// Their number.
    Cores = gauge("cores", Events);
    /// The cores' worth of time that its cgroups' lowest quota allows.
    QuotaCores = gauge("quota_cores", Events);
    /// The server's time on them.
    ServerCpuSeconds = counter("server_cpu_seconds", Seconds).json(Section::Host, "server_cores");
    /// The periods of its cgroup's CPU quota.
    QuotaPeriods = counter("quota_periods", Events);
    /// Those in which the quota ran out.
    ThrottledPeriods = counter("throttled_periods", Events);
    /// The lowest limit that a cgroup sets on the server's memory.
    MemoryLimit = gauge("memory_limit", Bytes).json(Section::Host, "memory_limit_bytes");
    /// The times that the server's cgroup has run into that limit.
    MemoryLimitHits = counter("memory_limit_hits", Events)
        .json(Section::Host, "memory_limit_hits")
        .metric("memory_limit_hits_total");
    /// The commits of its file systems' journals.
    JournalCommits = counter("journal_commits", Events);
    /// The flushes of its devices.
    DeviceFlushes = counter("device_flushes", Events);
    /// What they read.
    DeviceBytesRead = counter("device_bytes_read", Bytes);
    /// What they wrote.
    DeviceBytesWritten = counter("device_bytes_written", Bytes)
        .json(Section::Host, "device_write_bytes_per_second");
    /// What the server read from any device.
    ServerBytesRead = counter("server_bytes_read", Bytes);
    /// What it wrote.
    ServerBytesWritten = counter("server_bytes_written", Bytes);
    /// What it handed to `write` and the like, whether or not that reached a device.
    ServerWriteCallBytes = counter("server_write_call_bytes", Bytes);

    // Of one device, which also has its own flushes, bytes and journal commits.

    /// Its reads.
    DeviceReads = counter("device_reads", Events);
    /// Their time.
    DeviceReadMillis = counter("device_read_millis", Millis);
    /// Its writes.
    DeviceWrites = counter("device_writes", Events);
    /// Their time.
    DeviceWriteMillis = counter("device_write_millis", Millis);
    /// The time of its flushes.
    DeviceFlushMillis = counter("device_flush_millis", Millis);
    /// Its discards.
    DeviceDiscards = counter("device_discards", Events);
    /// Their time.
    DeviceDiscardMillis = counter("device_discard_millis", Millis);
    /// Their size.
    DeviceBytesDiscarded = counter("device_bytes_discarded", Bytes);
    /// The writes of the logs of XFS on it.
    XfsLogWrites = counter("xfs_log_writes", Events);
    /// Their size.
    XfsLogBytes = counter("xfs_log_bytes", Bytes);
    /// The time between two looks in which it had requests and finished none.
    DeviceStuckSeconds = counter("device_stuck_seconds", Seconds);
    /// Its operations a second, in slices of 100 ms or more with a queue. These are taken while writers may be suffering.
    SliceOperations = gauge("slice_operations", Events);
    /// Their square, for the variance.
    SliceOperationsSquared = gauge("slice_operations_squared", Events);
    /// Likewise its bytes a second.
    SliceBytes = gauge("slice_bytes", Bytes);
    /// Their square.
    SliceBytesSquared = gauge("slice_bytes_squared", Bytes);
    /// Likewise the time of its operations in a second.
    SliceMillis = gauge("slice_millis", Millis);
    /// Its square.
    SliceMillisSquared = gauge("slice_millis_squared", Millis);
}
