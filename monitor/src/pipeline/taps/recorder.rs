//! Makes the recording away from the engine: one thread compresses, and another waits for the disk.

use std::{
    fs,
    fs::File,
    io,
    io::ErrorKind,
    path::{Path, PathBuf},
    sync::{
        Arc, OnceLock,
        mpsc::{Receiver, RecvTimeoutError, SyncSender, TrySendError, channel, sync_channel},
    },
    time::Duration,
};

use anyhow::{Result, anyhow};

use super::folder::{Folder, Retention};
use crate::{
    host::{Invoker, OrLog, Spool},
    model::{Notice, Report},
    recording::Writer,
};

/// Intervals that may wait to be compressed.
const BACKLOG: usize = 32;
/// A disk that has not taken an interval for this long is worth a notice.
const STALL: Duration = Duration::from_secs(3);
const FLUSH_PATIENCE: Duration = Duration::from_secs(10);

pub struct Recorder {
    name: String,
    queue: Option<SyncSender<Box<Report>>>,
    spool: Spool,
    failure: Arc<OnceLock<String>>,
    /// Disconnects when the disk's thread ends.
    finished: Receiver<()>,
    say: fn(&Notice),
}

impl Recorder {
    pub fn to_file(path: &Path, say: fn(&Notice)) -> Result<Self> {
        let name = path.display().to_string();
        let file = Invoker::current().run(|| File::create_new(path));
        let file = file.map_err(|error| match error.kind() {
            ErrorKind::AlreadyExists => {
                anyhow!("{name} exists, and is not overwritten: remove it, or choose another name")
            }
            _ => anyhow!("cannot create the recording {name} ({error}): choose another place"),
        })?;
        Ok(Self::start(name, (file, path.into()), None, say))
    }

    pub fn to_directory(path: &Path, retention: Retention, say: fn(&Notice)) -> Result<Self> {
        let name = path.display().to_string();
        let opened = Invoker::current().run(|| {
            let mut folder = Folder::open(path.into(), retention)?;
            Ok((folder.new_file()?, folder))
        });
        let (first, folder) = opened.map_err(|error| {
            anyhow!("cannot record into {name} ({error}): choose another place")
        })?;
        Ok(Self::start(name, first, Some(folder), say))
    }

    fn start(
        name: String,
        first: (File, PathBuf),
        folder: Option<Folder>,
        say: fn(&Notice),
    ) -> Self {
        let (owner, retention) =
            (Invoker::current(), folder.as_ref().map(|folder| folder.retention));
        let (queue, reports) = sync_channel(BACKLOG);
        let (done, finished) = channel();
        let failure = Arc::<OnceLock<String>>::default();
        let spool = Spool::default();

        let (output, failed) = (spool.clone(), failure.clone());
        std::thread::spawn(move || {
            if let Err(error) = compress(&reports, &output, retention, &failed) {
                failed.get_or_init(|| error.to_string());
            }
            output.close();
        });
        let (input, failed) = (spool.clone(), failure.clone());
        std::thread::spawn(move || {
            let _done = done;
            // As root, it could also use up the blocks that a file system reserves.
            if let Err(error) =
                owner.assume_on_this_thread().and_then(|()| store(&input, first, folder))
            {
                failed.get_or_init(|| error.to_string());
            }
        });
        Self { name, queue: Some(queue), spool, failure, finished, say }
    }

    pub fn record(&mut self, report: &Report, may_wait: bool) {
        let Some(queue) = &self.queue else { return };
        if may_wait {
            queue.send(report.clone().into()).or_log("record an interval");
        } else if let Err(TrySendError::Full(_)) = queue.try_send(report.clone().into()) {
            self.failure.get_or_init(|| "compressing does not keep up".into());
        }
        if self.failure.get().is_some() {
            self.queue = None;
        }
    }

    pub fn problem(&self) -> Option<Notice> {
        let path = self.name.clone();
        if let Some(cause) = self.failure.get() {
            return Some(Notice::RecordingStopped { path, cause: cause.clone() });
        }
        (self.spool.delay() > STALL).then_some(Notice::RecordingStalled { path })
    }
}

/// Only a recording that lacks nothing gets its end mark.
fn compress(
    reports: &Receiver<Box<Report>>,
    output: &Spool,
    retention: Option<Retention>,
    failure: &OnceLock<String>,
) -> io::Result<()> {
    let Ok(mut start) = reports.recv() else { return Ok(()) };
    let mut writer = Writer::new(output.clone())?;
    writer.append(&start)?;
    let mut seconds = 0.0;
    for report in reports {
        if seconds > 0.0 && retention.is_some_and(|kept| kept.is_file_full(seconds, writer.bytes)) {
            writer.finish()?.end_file();
            (writer, seconds) = (Writer::new(output.clone())?, 0.0);
            writer.append(&start)?;
        }
        writer.append(&report)?;
        seconds += report.interval.seconds;
        start.context = report.context;
    }
    if failure.get().is_none() {
        writer.finish()?;
    }
    Ok(())
}

fn store(input: &Spool, first: (File, PathBuf), mut folder: Option<Folder>) -> io::Result<()> {
    let (mut file, mut path) = first;
    // A run that fails to start removes nothing.
    if let Some(folder) = folder.as_ref().filter(|_| input.await_bytes()) {
        folder.remove_old_files().or_log("remove old recordings");
    }
    while input.drain_into(&file)?
        && let Some(folder) = &mut folder
    {
        file.sync_all()?;
        folder.remove_old_files().or_log("remove old recordings");
        (file, path) = folder.new_file()?;
    }
    if file.metadata()?.len() == 0 {
        // The run failed before it began, and an empty file would be in the next one's way.
        return fs::remove_file(path);
    }
    file.sync_all()
}

impl Drop for Recorder {
    fn drop(&mut self) {
        let was_sound = self.failure.get().is_none();
        self.queue = None;
        if self.finished.recv_timeout(FLUSH_PATIENCE) == Err(RecvTimeoutError::Timeout) {
            self.failure.get_or_init(|| "its disk has stalled".into());
        }
        if was_sound && let Some(problem) = self.problem() {
            (self.say)(&problem);
        }
    }
}
