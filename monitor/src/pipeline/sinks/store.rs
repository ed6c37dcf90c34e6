//! Takes a recording's bytes to the disk, and goes on trying whatever the disk does.

use std::{
    fs,
    fs::File,
    io,
    io::ErrorKind,
    os::unix::fs::{FileExt, MetadataExt},
    path::PathBuf,
    sync::{
        Arc, Mutex, PoisonError,
        atomic::{AtomicBool, Ordering::SeqCst},
    },
    time::Duration,
};

use super::folder::{Folder, create_private};
use crate::host::{OrLog, Spool};

const RETRY_PERIOD: Duration = Duration::from_millis(500);
/// After so many in a row, the fault may lie with this one file.
const MOST_FAILED_WRITES: u32 = 20;
/// A longer file has probably been removed for the sake of its room.
const MOST_RESCUED_BYTES: u64 = 8 << 20;

/// What the store tells the recorder's other threads.
#[derive(Default)]
pub struct StoreState {
    failure: Mutex<Option<String>>,
    /// The rest of the stream has no file to go to, so a new stream has to begin.
    pub wants_a_new_file: AtomicBool,
}

pub struct Store {
    folder: Option<Folder>,
    /// `None` between two files.
    file: Option<File>,
    path: PathBuf,
    /// Up to the last whole chunk. A write that has failed half-way is made again from here.
    length: u64,
    /// The start of the stream, from a file that was removed.
    rescued: Vec<u8>,
    failed_writes: u32,
    /// Until the end of this stream.
    is_discarding: bool,
    pub state: Arc<StoreState>,
}

impl StoreState {
    pub fn failure(&self) -> Option<String> {
        self.failure.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    pub fn report(&self, outcome: &io::Result<()>) {
        let failure = outcome.as_ref().err().map(ToString::to_string);
        *self.failure.lock().unwrap_or_else(PoisonError::into_inner) = failure;
    }
}

impl Store {
    pub fn new((file, path): (File, PathBuf), folder: Option<Folder>) -> Self {
        let state = Arc::default();
        Self {
            folder,
            file: Some(file),
            path,
            length: 0,
            rescued: Vec::new(),
            failed_writes: 0,
            is_discarding: false,
            state,
        }
    }

    pub fn run(mut self, input: &Spool) {
        // A run that fails to start removes nothing.
        if input.await_bytes() {
            self.tidy();
        }
        while let Some(chunk) = input.take() {
            if chunk.is_empty() {
                self.end_file();
                self.tidy();
            } else if !self.write_patiently(&chunk, input) {
                break;
            }
        }
        self.end_file();
    }

    /// Returns false if the run has ended first.
    fn write_patiently(&mut self, chunk: &[u8], input: &Spool) -> bool {
        while !self.is_discarding {
            let is_last_try = input.is_closed();
            let outcome = self.write(chunk);
            self.state.report(&outcome);
            if outcome.is_ok() || is_last_try {
                return outcome.is_ok();
            }
            std::thread::sleep(RETRY_PERIOD);
            self.tidy();
        }
        true
    }

    fn write(&mut self, chunk: &[u8]) -> io::Result<()> {
        let file = match (&self.file, &mut self.folder) {
            (Some(file), _) => file,
            (None, None) => self.file.insert(create_private(&self.path)?),
            (None, Some(folder)) => {
                let (file, path) = folder.new_file()?;
                self.path = path;
                self.file.insert(file)
            }
        };
        if file.metadata().is_ok_and(|file| file.nlink() == 0) {
            // What waits in memory cannot be read without what came before it.
            let mut start = vec![0; self.length.min(MOST_RESCUED_BYTES) as usize];
            if self.length <= MOST_RESCUED_BYTES && file.read_exact_at(&mut start, 0).is_ok() {
                self.rescued.extend(start);
                (self.file, self.length) = (None, 0);
            } else {
                self.abandon();
            }
            return Err(io::Error::other("its file was removed"));
        }
        self.folder.as_ref().map_or(Ok(()), |folder| folder.check_room(file))?;
        let bytes = [&self.rescued, chunk].concat();
        let Err(error) = file.write_all_at(&bytes, self.length) else {
            self.length += bytes.len() as u64;
            (self.rescued, self.failed_writes) = (Vec::new(), 0);
            return Ok(());
        };
        let is_full = matches!(error.kind(), ErrorKind::StorageFull | ErrorKind::QuotaExceeded);
        self.failed_writes += u32::from(!is_full);
        if self.folder.is_some() && self.length > 0 && self.failed_writes >= MOST_FAILED_WRITES {
            self.abandon();
        }
        Err(error)
    }

    fn abandon(&mut self) {
        (self.file, self.is_discarding, self.failed_writes) = (None, true, 0);
        self.state.wants_a_new_file.store(true, SeqCst);
    }

    fn end_file(&mut self) {
        if let Some(file) = self.file.take() {
            if self.length == 0 {
                // It would be in the next run's way.
                fs::remove_file(&self.path).or_log("remove an empty recording");
            } else if let failure @ Err(_) = file.sync_all() {
                self.state.report(&failure);
            }
        }
        (self.length, self.is_discarding) = (0, false);
    }

    fn tidy(&mut self) {
        if let Some(folder) = &mut self.folder {
            folder.tidy(self.file.is_some().then_some(&self.path));
        }
    }
}
