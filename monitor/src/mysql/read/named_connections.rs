//! MariaDB's named connections, of which no statement can safely give more than the number that
//! apply. The data directory lists them all, so the others have stopped.

use std::{
    fs::File,
    io::{self, Read},
    path::Path,
};

use mysql_async::Row;
use tokio::{task::JoinHandle, time::timeout_at};

use super::optional::Deadline;
use crate::{
    host::{Process, descriptor_path},
    model::{Channel, ChannelState},
    mysql::{NamedValues, Profile, sql::named_column},
};

/// One name to a line.
const LIST: &str = "multi-master.info";
const MOST_BYTES: u64 = 16_384;

#[derive(Default)]
pub struct NamedConnections {
    /// `None` when the server is remote, or no MariaDB.
    process: Option<Process>,
    listed: usize,
    /// A stalled disk can hold it up.
    listing: Option<JoinHandle<io::Result<usize>>>,
}

impl NamedConnections {
    pub fn of(process: Option<Process>) -> Self {
        Self { process, ..Self::default() }
    }

    /// `default` is the answer about the default connection.
    pub async fn channels(
        &mut self,
        default: &[Row],
        profile: &Profile,
        status: &NamedValues,
        deadline: Deadline,
    ) -> Vec<Channel> {
        let applies =
            |row: &&Row| named_column(row, "Slave_SQL_Running").is_some_and(|runs| runs == "Yes");
        let applying = status.number("slaves_running").unwrap_or(0) as usize;
        let applying = applying.saturating_sub(default.iter().filter(applies).count());
        self.listed = self.count(profile, deadline).await.unwrap_or(self.listed);
        let channel = |index| Channel {
            name: Channel::OF_MARIADB_NAMED.into(),
            state: if index < applying { ChannelState::Unknown } else { ChannelState::Stopped },
            ..Channel::default()
        };
        (0..self.listed.max(applying)).map(channel).collect()
    }

    async fn count(&mut self, profile: &Profile, deadline: Deadline) -> Option<usize> {
        let (process, list) =
            (self.process.clone()?, profile.variables.path("datadir")?.join(LIST));
        let start = || tokio::task::spawn_blocking(move || count_lines(&process, &list));
        let listed = timeout_at(deadline.end, self.listing.get_or_insert_with(start)).await.ok()?;
        self.listing = None;
        listed.ok()?.ok()
    }
}

/// The server's account can make this path lead anywhere, so nothing of its text is shown.
fn count_lines(process: &Process, path: &Path) -> io::Result<usize> {
    let located = process.locate(path)?;
    let (path, mut bytes) = (descriptor_path(&located), Vec::new());
    if Path::new(&path).is_file() {
        File::open(path)?.take(MOST_BYTES).read_to_end(&mut bytes)?;
    }
    Ok(bytes.iter().filter(|&&byte| byte == b'\n').count())
}
