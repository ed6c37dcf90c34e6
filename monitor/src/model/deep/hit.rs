//! The places on the commit path that are probed. `trace/sites.rs` names their functions.

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Point {
    /// MySQL: a thread joins a stage's queue. Only a leader does so more than once in a commit.
    Enrol,
    /// MySQL: the leader syncs the redo log for its batch.
    RedoFlush,
    /// MariaDB: a statement ends, and may commit. If it does, its own redo sync comes next.
    Begin,
    /// MariaDB: the redo log is synced, and the thread joins the binlog's queue.
    Join,
    /// MariaDB: the leader waits for company, before it writes.
    Gather,
    /// The leader writes one member to the binlog.
    Write,
    /// MySQL: the leader waits for company, after it has written.
    Delay,
    Sync,
    /// MariaDB: the binlog's sync is over.
    Synced,
    /// MariaDB: the leader starts a new binlog.
    Rotation,
    /// A wait for a replica begins.
    Ack,
    /// MySQL: the same, where the server waits only after the engine's commit.
    LateAck,
    /// MariaDB: the wait for a replica is over.
    Acked,
    /// MySQL: the leader commits every member in the engine.
    Engine,
    End,
    /// MySQL without a binlog: InnoDB has committed a transaction that wrote.
    Unlogged,
}

#[derive(Clone, Copy, Debug)]
pub struct Hit {
    pub point: Point,
    pub thread: u32,
    pub at_ns: u64,
}

/// Which of the points are probed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ProbeSet {
    MySql,
    MariaDb,
    MySqlWithoutBinlog,
}
