//! Looks for what is too slow or too costly to read with each sample: free space, a frozen file
//! system, and the programs that crowd the server.
//!
//! It has a thread of its own, since a stalled disk can block it. Apart from free space, it looks
//! only for what the figures have made it suspect.

use std::{
    collections::HashSet,
    io,
    mem::take,
    os::fd::OwnedFd,
    path::Path,
    sync::{Arc, Mutex, PoisonError, mpsc},
    time::{Duration, Instant},
};

use super::{FileId, OrLog, Process, clock, hogs};
use crate::{
    analysis::Suspicions,
    model::{Hog, Layout, Sightings},
};

const FREE_SPACE_PERIOD: Duration = Duration::from_secs(10);
const HOG_PERIOD: Duration = Duration::from_secs(3);
/// A look rests this many times the CPU time that it took, so that each kind stays under a third
/// of a percent of a core, however many processes and threads there are.
const REST_FACTOR: u32 = 300;

pub struct HostScanner {
    requests: mpsc::SyncSender<Request>,
    seen: Arc<Mutex<Seen>>,
}

#[derive(Default)]
struct Seen {
    latest: Sightings,
    /// At any look since the last report. The last look of a pause may come just after the thaw.
    was_frozen: bool,
}

struct Request {
    server: Process,
    layout: Layout,
    suspicions: Suspicions,
}

/// The latest result of one kind of look.
#[derive(Default)]
struct Finding<T> {
    value: T,
    due: Option<Instant>,
}

#[derive(Default)]
struct Findings {
    free_bytes: Finding<Option<u64>>,
    is_frozen: Finding<bool>,
    cpu_hog: Finding<Option<Hog>>,
    disk_hog: Finding<Option<Hog>>,
    disk_users: hogs::DiskUsers,
}

impl HostScanner {
    pub fn start() -> io::Result<Self> {
        let (requests, inbox) = mpsc::sync_channel::<Request>(1);
        let seen = Arc::<Mutex<Seen>>::default();
        let shared = seen.clone();
        std::thread::Builder::new().name("scanner".into()).spawn(move || {
            let mut findings = Findings::default();
            for request in inbox {
                let latest = findings.update(&request);
                let mut seen = shared.lock().unwrap_or_else(PoisonError::into_inner);
                *seen = Seen { was_frozen: seen.was_frozen || latest.is_frozen, latest };
            }
        })?;
        Ok(Self { requests, seen })
    }

    /// Never waits. While it is still busy, the next request will do as well.
    pub fn ask(&self, server: Process, layout: Layout, suspicions: Suspicions) {
        drop(self.requests.try_send(Request { server, layout, suspicions }));
    }

    /// For the interval that ends now.
    pub fn report(&self) -> Sightings {
        let mut seen = self.seen.lock().unwrap_or_else(PoisonError::into_inner);
        let is_frozen = take(&mut seen.was_frozen) || seen.latest.is_frozen;
        Sightings { is_frozen, ..seen.latest.clone() }
    }
}

impl Findings {
    fn update(&mut self, Request { server, layout, suspicions }: &Request) -> Sightings {
        if suspicions.no_space {
            self.free_bytes.due = None;
        }
        let directories = || directories(server, layout);
        let devices = || -> HashSet<u64> {
            directories().iter().filter_map(FileId::of_open).map(|file| file.device).collect()
        };
        Sightings {
            free_bytes: self
                .free_bytes
                .get(true, FREE_SPACE_PERIOD, || directories().iter().filter_map(free_bytes).min()),
            is_frozen: self
                .is_frozen
                .get(suspicions.blocked_writes, Duration::ZERO, || is_frozen(server)),
            cpu_hog: self.cpu_hog.get(suspicions.cpu_hog, HOG_PERIOD, || hogs::of_cores(server)),
            disk_hog: self.disk_hog.get(suspicions.disk_hog, Duration::ZERO, || {
                self.disk_users.busiest(server, &devices())
            }),
            ..Sightings::default()
        }
    }
}

impl<T: Clone + Default> Finding<T> {
    fn get(&mut self, is_wanted: bool, period: Duration, look: impl FnOnce() -> T) -> T {
        if !is_wanted {
            self.value = T::default();
        } else if self.due.is_none_or(|due| due <= Instant::now()) {
            let before = clock::thread_cpu_time();
            self.value = look();
            self.due = Some(
                Instant::now() + period.max((clock::thread_cpu_time() - before) * REST_FACTOR),
            );
        }
        self.value.clone()
    }
}

/// Those of the data and the logs.
fn directories(server: &Process, layout: &Layout) -> Vec<OwnedFd> {
    let logs = layout.numbered.iter().filter_map(|log| Path::new(&log.path).parent());
    let homes = layout.homes.iter().map(|home| Path::new(&home.path));
    let all = logs.chain(homes).chain([Path::new(".")]);
    all.filter_map(|path| server.locate(path).or_log("open a directory of the server")).collect()
}

fn free_bytes(directory: &OwnedFd) -> Option<u64> {
    let space = rustix::fs::fstatvfs(directory).or_log("ask for free space")?;
    // Some FUSE file systems report no size at all.
    (space.f_blocks > 0).then(|| space.f_bavail.saturating_mul(space.f_frsize))
}

/// A writer sleeps on this semaphore for as long as `fsfreeze` or a snapshot holds it.
fn is_frozen(server: &Process) -> bool {
    let mut places =
        server.threads().flat_map(|thread| server.read(format!("task/{thread}/wchan")));
    places.any(|function| function == "percpu_rwsem_wait")
}
