//! The application of the tour's second act, and the sessions that get in its way.
//!
//! It takes a `Throwaway`, so that it can reach no other server.

use std::time::Duration;

use anyhow::{Context, Result, bail};
use futures_util::future::{try_join_all, try_join5};
use mysql_async::{Conn, OptsBuilder, prelude::Queryable};
use tokio::{sync::watch, time::sleep};

use super::throwaway::Throwaway;
use crate::{
    host,
    host::OrLog,
    model::{Chapter, Trouble},
};

const CUSTOMERS: usize = 32;
/// On average. Together they order 200 times a second.
const BETWEEN_ORDERS: Duration = Duration::from_millis(150);
/// The application's own work, during which an order holds its product's row.
const CHECKOUT: Duration = Duration::from_millis(5);
const PRODUCTS: u32 = 1_000;
const FORGOTTEN_PRODUCTS: u32 = 20;
/// Each has 32 kB, and an update logs it twice.
const PHOTOS: u32 = 640;
/// At most.
const PHOTOS_A_BATCH: u32 = 12;
const BETWEEN_JOBS: Duration = Duration::from_millis(700);
const BETWEEN_BATCHES: Duration = Duration::from_millis(200);
const BETWEEN_PURGES: Duration = Duration::from_secs(20);

/// Dropping it ends its sessions.
pub struct Shop {
    chapter: watch::Sender<Chapter>,
    failure: watch::Receiver<Option<String>>,
}

/// Each session follows the chapter by itself.
#[derive(Clone)]
struct Session {
    socket: String,
    chapter: watch::Receiver<Chapter>,
}

impl Shop {
    /// Makes its tables and accounts. Nobody connects before the second act.
    pub async fn set_up(server: &Throwaway) -> Result<Self> {
        let (chapter, follower) = watch::channel(Chapter::Napkin);
        let socket = server.socket().into_os_string().into_string().ok();
        let socket = socket.context("the demo's directory is not named in UTF-8: set TMPDIR")?;
        let session = Session { socket, chapter: follower };
        let mut root = session.connect("root").await?;
        for statement in definitions() {
            root.query_drop(statement).await?;
        }
        root.disconnect().await?;
        let (report, failure) = watch::channel(None);
        // On a thread of its own, since a slow terminal must not make anybody hold a lock.
        host::spawn_runtime("shop", async move {
            let customers = try_join_all((0..CUSTOMERS).map(|_| session.clone().order()));
            let (support, job) = (session.clone().forget(), session.clone().resize());
            let purge = session.clone().purge();
            let outcome = try_join5(customers, support, job, purge, session.until_dropped()).await;
            report.send_replace(outcome.err().map(|error| error.to_string()));
        })?;
        Ok(Self { chapter, failure })
    }

    pub fn play(&self, chapter: Chapter) -> Result<()> {
        if let Some(failure) = &*self.failure.borrow()
            && chapter.is_in_second_act()
        {
            bail!("the second act's sessions have stopped ({failure}): start the demo again");
        }
        self.chapter.send_replace(chapter);
        Ok(())
    }
}

fn definitions() -> Vec<String> {
    let products = Vec::from_iter((1..=PRODUCTS).map(|id| format!("({id})"))).join(", ");
    let accounts = "shop@localhost, support@localhost, etl@localhost";
    vec![
        // Only the huge transaction outgrows it, so that the verdict can tell its size.
        "SET GLOBAL binlog_cache_size = 1048576".into(),
        "CREATE DATABASE shop".into(),
        "CREATE TABLE shop.products (id INT PRIMARY KEY, sold INT NOT NULL DEFAULT 0, \
         price INT NOT NULL DEFAULT 10)"
            .into(),
        format!("INSERT INTO shop.products (id) VALUES {products}"),
        "CREATE TABLE shop.photos (id INT PRIMARY KEY, version INT NOT NULL, image BLOB)".into(),
        format!(
            "INSERT INTO shop.photos SELECT id, 0, REPEAT('x', 32000) FROM shop.products \
             WHERE id <= {PHOTOS}"
        ),
        format!("CREATE USER {accounts}"),
        format!("GRANT SELECT, UPDATE ON shop.* TO {accounts}"),
    ]
}

impl Session {
    async fn connect(&self, account: &str) -> Result<Conn> {
        let options = OptsBuilder::default().socket(Some(&self.socket)).user(Some(account));
        // A speaker may talk for longer than writers usually wait.
        let options = options.init(vec!["SET SESSION innodb_lock_wait_timeout = 86400"]);
        Ok(Conn::new(options).await?)
    }

    async fn until(&mut self, holds: impl Fn(Chapter) -> bool) -> Result<Chapter> {
        Ok(*self.chapter.wait_for(|&chapter| holds(chapter)).await?)
    }

    async fn until_dropped(mut self) -> Result<Chapter> {
        self.until(|_| false).await
    }

    async fn order(mut self) -> Result<()> {
        loop {
            self.until(Chapter::is_in_second_act).await?;
            let mut conn = self.connect("shop").await?;
            // The speaker may kill any session, after which it starts again.
            while !conn.is_disconnected() {
                sleep(about(BETWEEN_ORDERS)).await;
                let id = match self.until(Chapter::is_in_second_act).await? {
                    Chapter::Broken(Trouble::HotRow) => PRODUCTS,
                    _ => fastrand::u32(1..=PRODUCTS),
                };
                sell(&mut conn, id).await.or_log("take an order");
            }
        }
    }

    /// Leaves a transaction open. The cure is the `KILL` that the verdict advises.
    async fn forget(mut self) -> Result<()> {
        const BROKEN: Chapter = Chapter::Broken(Trouble::ForgottenTransaction);
        loop {
            self.until(|chapter| chapter == BROKEN).await?;
            let mut conn = self.connect("support").await?;
            conn.query_drop("BEGIN").await?;
            conn.query_drop(format!(
                "UPDATE shop.products SET price = price + 1 WHERE id <= {FORGOTTEN_PRODUCTS}"
            ))
            .await?;
            self.until(|chapter| chapter != BROKEN).await?;
            let mut root = self.connect("root").await?;
            // The speaker may have done it by hand.
            root.query_drop(format!("KILL {}", conn.id())).await.or_log("kill the session");
            root.disconnect().await?;
        }
    }

    /// A batch job, which takes a few photos in each transaction, or all of them. Its uneven writes
    /// also set a limit apart from a slow disk, which no counter can do under an even load.
    async fn resize(mut self) -> Result<()> {
        loop {
            self.until(Chapter::is_in_second_act).await?;
            let mut conn = self.connect("etl").await?;
            while !conn.is_disconnected() {
                let (count, rest) = match self.until(Chapter::is_in_second_act).await? {
                    Chapter::Broken(Trouble::HugeTransaction) => (PHOTOS, BETWEEN_JOBS),
                    _ => (fastrand::u32(1..=PHOTOS_A_BATCH), about(BETWEEN_BATCHES)),
                };
                let first = fastrand::u32(0..=PHOTOS - count);
                let update = format!(
                    "UPDATE shop.photos SET version = version + 1 WHERE id > {first} \
                     ORDER BY id LIMIT {count}"
                );
                conn.query_drop(update).await.or_log("resize photos");
                sleep(rest).await;
            }
        }
    }

    /// The job's binlogs would fill the disk on servers that expire them only after days.
    async fn purge(mut self) -> Result<()> {
        loop {
            sleep(BETWEEN_PURGES).await;
            self.until(Chapter::is_in_second_act).await?;
            let mut root = self.connect("root").await?;
            let purge = "PURGE BINARY LOGS BEFORE NOW() - INTERVAL 10 SECOND";
            root.query_drop(purge).await.or_log("purge the binlogs");
            root.disconnect().await.or_log("end the purge");
        }
    }
}

async fn sell(conn: &mut Conn, id: u32) -> Result<()> {
    conn.query_drop("BEGIN").await?;
    conn.query_drop(format!("UPDATE shop.products SET sold = sold + 1 WHERE id = {id}")).await?;
    sleep(CHECKOUT).await;
    Ok(conn.query_drop("COMMIT").await?)
}

fn about(mean: Duration) -> Duration {
    mean.mul_f64(2.0 * fastrand::f64())
}
