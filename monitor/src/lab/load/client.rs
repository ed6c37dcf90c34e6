//! One client's loop.

use std::{
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
    time::Duration,
};

use mysql_async::{Conn, Result, Statement, Value, prelude::Queryable};
use tokio::{
    sync::{RwLock, watch},
    time::{Instant, sleep_until},
};

use super::Meter;
use crate::{model::Shape, mysql::sql};

/// Lock wait timeout and deadlock: the transaction is tried again.
const TRANSIENT_ERRORS: [u16; 2] = [1205, 1213];
const SHOPS: i64 = 1_000;

/// What the clients of one run share.
pub struct SharedRun {
    pub shape: Shape,
    pub table: String,
    pub limit: Option<u64>,
    pub started: Instant,
    /// Transactions handed out so far. With a rate, each one's number fixes when it is due, so a
    /// backlog takes no memory.
    pub tickets: AtomicU64,
    /// Tickets that were used. One that waits for its turn is dropped when the run stops.
    pub begun: AtomicU64,
    /// Each transaction holds it for reading, so that emptying the table waits for none of our own.
    pub table_use: RwLock<()>,
    pub stopping: watch::Sender<bool>,
    pub meter: Meter,
}

pub async fn prepare(conn: &mut Conn, table: &str, shape: &Shape) -> Result<Statement> {
    let values = vec!["(?, ?)"; rows_per_statement(shape)].join(", ");
    conn.prep(format!("INSERT INTO {table} (shop_id, title) VALUES {values}")).await
}

fn rows_per_statement(shape: &Shape) -> usize {
    if shape.multi_row { shape.commit_size as usize } else { 1 }
}

/// Returns the connection when the run is over.
pub async fn work(mut conn: Conn, run: Arc<SharedRun>) -> Result<Conn> {
    let insert = prepare(&mut conn, &run.table, &run.shape).await?;
    let title: Vec<u8> = (0..run.shape.row_bytes).map(|_| fastrand::lowercase() as u8).collect();
    while let Some(start) = next_start(&run).await {
        run.begun.fetch_add(1, Relaxed);
        while let Err(error) = transact(&mut conn, &insert, &run, &title).await {
            run.meter.update(|state| state.stats.get_or_insert_default().errors += 1);
            if !sql::error_code(&error).is_some_and(|code| TRANSIENT_ERRORS.contains(&code)) {
                return Err(error);
            }
            conn.query_drop("ROLLBACK").await?;
            // The lock that it waits for may be held for hours.
            if *run.stopping.borrow() {
                return Ok(conn);
            }
        }
        run.meter.update(|state| {
            let stats = state.stats.get_or_insert_default();
            stats.transactions += 1;
            stats.rows += u64::from(run.shape.commit_size);
            stats.histogram.record(start.elapsed().as_nanos() as u64);
        });
    }
    Ok(conn)
}

/// Waits for the next transaction's turn, and gives the time from which its latency counts.
async fn next_start(run: &SharedRun) -> Option<Instant> {
    if *run.stopping.borrow() {
        return None;
    }
    let ticket = run.tickets.fetch_add(1, Relaxed);
    if run.limit.is_some_and(|limit| ticket >= limit) {
        return None;
    }
    let Some(rate) = run.shape.rate else { return Some(Instant::now()) };
    let due = run.started + Duration::from_secs_f64(ticket as f64 / rate);
    if due <= Instant::now() {
        return Some(due);
    }
    let mut stopping = run.stopping.subscribe();
    tokio::select! {
        // The timer's lateness is ours, not the server's.
        () = sleep_until(due) => Some(Instant::now()),
        _ = stopping.wait_for(|&stopping| stopping) => None,
    }
}

async fn transact(
    conn: &mut Conn,
    insert: &Statement,
    run: &SharedRun,
    title: &[u8],
) -> Result<()> {
    let (_in_use, shape) = (run.table_use.read().await, &run.shape);
    let rows = rows_per_statement(shape);
    let values = || -> Vec<Value> {
        let row = |_| [Value::Int(fastrand::i64(1..=SHOPS)), Value::Bytes(title.to_vec())];
        (0..rows).flat_map(row).collect()
    };
    let statements = shape.commit_size as usize / rows;
    if statements == 1 {
        return conn.exec_drop(insert, values()).await;
    }
    conn.query_drop("BEGIN").await?;
    for _ in 0..statements {
        conn.exec_drop(insert, values()).await?;
    }
    conn.query_drop("COMMIT").await
}
