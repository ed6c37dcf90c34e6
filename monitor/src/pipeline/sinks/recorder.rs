//! Makes the recording away from the engine: one thread compresses, and another waits for the disk.
//!
//! While the disk fails or stalls, intervals wait in memory. Those for which there is no more room
//! are left out, and the next one says how long that was.

use std::{
    io,
    io::ErrorKind,
    mem::take,
    path::Path,
    sync::{
        Arc,
        atomic::Ordering::SeqCst,
        mpsc::{Receiver, RecvTimeoutError, SyncSender, TrySendError, channel, sync_channel},
    },
    time::{Duration, Instant},
};

use anyhow::{Result, anyhow};

use super::{
    folder::{Folder, FolderSettings, Retention, create_private},
    store::{Store, StoreState},
};
use crate::{
    host::{Invoker, OrLog, Spool},
    model::{Interval, Notice, Report},
    recording::Writer,
};

/// Intervals that may wait to be compressed.
const BACKLOG: usize = 32;
/// A disk that has not taken an interval for this long is worth a notice.
const STALL: Duration = Duration::from_secs(3);
const FLUSH_PATIENCE: Duration = Duration::from_secs(10);

pub struct Recorder {
    name: String,
    /// `None` once it has finished.
    queue: Option<SyncSender<Box<Report>>>,
    spool: Spool,
    state: Arc<StoreState>,
    stopped_at: Option<Instant>,
    omission: Omission,
    /// Disconnects when the disk's thread ends.
    finished: Receiver<()>,
    say: fn(&Notice),
}

/// The seconds that were left out since the last recorded interval.
#[derive(Default)]
struct Omission(f64);

impl Omission {
    fn add(&mut self, interval: &Interval) {
        self.0 += interval.seconds + interval.unrecorded_seconds;
    }

    fn note_in(&mut self, interval: &mut Interval) {
        if self.0 > 0.0 {
            interval.follow_a_gap(take(&mut self.0));
        }
    }
}

impl Recorder {
    pub fn to_file(path: &Path, say: fn(&Notice)) -> Result<Self> {
        let name = path.display().to_string();
        let file = Invoker::current().run(|| create_private(path));
        let file = file.map_err(|error| match error.kind() {
            ErrorKind::AlreadyExists => {
                anyhow!("{name} exists, and is not overwritten: remove it, or choose another name")
            }
            _ => anyhow!("cannot create the recording {name} ({error}): choose another place"),
        })?;
        Ok(Self::start(name, Store::new((file, path.into()), None), None, say))
    }

    pub fn to_directory(settings: &FolderSettings, say: fn(&Notice)) -> Result<Self> {
        let name = settings.path.display().to_string();
        let opened = Invoker::current().run(|| {
            let mut folder = Folder::open(settings.clone())?;
            Ok((folder.retention, Store::new(folder.new_file()?, Some(folder))))
        });
        let (retention, store) = opened.map_err(|error| {
            anyhow!("cannot record into {name} ({error}): choose another place")
        })?;
        Ok(Self::start(name, store, Some(retention), say))
    }

    fn start(name: String, store: Store, retention: Option<Retention>, say: fn(&Notice)) -> Self {
        let (queue, reports) = sync_channel(BACKLOG);
        let (done, finished) = channel();
        let (spool, state, owner) = (Spool::default(), store.state.clone(), Invoker::current());

        let (output, of_store) = (spool.clone(), state.clone());
        std::thread::spawn(move || {
            if let failure @ Err(_) = compress(&reports, &output, retention, &of_store) {
                of_store.report(&failure);
            }
            output.close();
        });
        let input = spool.clone();
        std::thread::spawn(move || {
            let _done = done;
            // As root, it could also use up the blocks that a file system reserves.
            match owner.assume_on_this_thread() {
                Ok(()) => store.run(&input),
                failure => store.state.report(&failure),
            }
        });
        let (queue, omission) = (Some(queue), Omission::default());
        Self { name, queue, spool, state, stopped_at: None, omission, finished, say }
    }

    pub fn record(&mut self, report: &Report) {
        let mut report = Box::new(report.clone());
        self.omission.note_in(&mut report.interval);
        if self.state.failure().is_some() {
            self.stopped_at.get_or_insert_with(Instant::now);
        } else if let Some(stopped_at) = self.stopped_at.take() {
            report.interval.mark_resumption(stopped_at.elapsed().as_secs_f64());
        }
        if let Some(Err(TrySendError::Full(report))) =
            self.queue.as_ref().map(|queue| queue.try_send(report))
        {
            self.omission.add(&report.interval);
        }
    }

    /// For a replay, which can wait for a slow disk.
    pub fn record_patiently(&mut self, report: &Report) {
        while self.spool.is_half_full() && self.state.failure().is_none() {
            std::thread::sleep(Duration::from_millis(10));
        }
        if let Some(queue) = &self.queue {
            queue.send(report.clone().into()).or_log("record an interval");
        }
    }

    pub fn problem(&self) -> Option<Notice> {
        let path = self.name.clone();
        if let Some(cause) = self.state.failure() {
            return Some(Notice::RecordingStopped { path, cause });
        }
        (self.spool.delay() > STALL).then_some(Notice::RecordingStalled { path })
    }

    /// Waits for the disk, and says so if it has not taken all.
    pub fn finish(&mut self) -> Option<Notice> {
        drop(self.queue.take()?);
        let cause = match self.finished.recv_timeout(FLUSH_PATIENCE) {
            Err(RecvTimeoutError::Timeout) => "its disk has stalled".into(),
            _ => self.state.failure()?,
        };
        Some(Notice::RecordingCutShort { path: self.name.clone(), cause })
    }
}

fn compress(
    reports: &Receiver<Box<Report>>,
    output: &Spool,
    retention: Option<Retention>,
    store: &StoreState,
) -> io::Result<()> {
    let Ok(mut start) = reports.recv() else { return Ok(()) };
    let mut writer = Writer::new(output.clone())?;
    writer.append(&start)?;
    let (mut seconds, mut omission) = (0.0, Omission::default());
    for mut report in reports {
        if !output.has_room() {
            omission.add(&report.interval);
            continue;
        }
        let is_full = retention.is_some_and(|kept| kept.is_file_full(seconds, writer.bytes));
        if store.wants_a_new_file.swap(false, SeqCst) || (seconds > 0.0 && is_full) {
            writer.finish()?;
            output.end_file();
            writer.go_on_in(output.clone())?;
            seconds = 0.0;
            writer.append(&start)?;
        }
        omission.note_in(&mut report.interval);
        match writer.append(&report) {
            Err(error) if error.kind() == ErrorKind::InvalidInput => omission.add(&report.interval),
            outcome => outcome?,
        }
        seconds += report.interval.seconds;
        start.context = report.context;
    }
    // Only a recording that lacks nothing at its end gets the end mark.
    if omission.0 == 0.0 {
        writer.finish()?;
    }
    Ok(())
}

impl Drop for Recorder {
    fn drop(&mut self) {
        self.finish().inspect(self.say);
    }
}
