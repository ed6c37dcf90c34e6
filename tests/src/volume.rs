//! A modelled volume: a real block device with a file system on it, whose speed a test sets while it runs.
//!
//! An image in memory is served as one FUSE file, under a loop device with direct I/O. So the
//! journal, the page cache and the device's counters behave as they do on a real one.

use std::{
    collections::BTreeMap,
    ffi::OsStr,
    fs::{self, File},
    os::{fd::AsRawFd, unix::fs::FileExt},
    process::Command,
    sync::{Arc, Mutex, mpsc},
    time::{Duration, Instant},
};

use fuser::*;
use rustix::{
    fs::{FallocateFlags, MemfdFlags, fallocate, memfd_create},
    mount::{MountFlags, UnmountFlags, mount, unmount},
};

use crate::output_of;

const IMAGE: INodeNo = INodeNo(2);
const IMAGE_BYTES: u64 = 3 << 30;
const TTL: Duration = Duration::from_secs(3_600);
/// A limit lets the operations of this much idle time through at once.
const BURST: Duration = Duration::from_millis(10);

#[derive(Clone, Copy)]
pub struct Speed {
    pub io_ms: f64,
    pub flush_ms: f64,
    pub iops: f64,
    pub megabytes_per_second: f64,
    pub discarded_megabytes_per_second: f64,
}

impl Speed {
    pub const FAST: Self = Self {
        io_ms: 0.0,
        flush_ms: 0.0,
        iops: 1e9,
        megabytes_per_second: 1e9,
        discarded_megabytes_per_second: 1e9,
    };
    pub const CLOUD: Self =
        Self { io_ms: 0.3, iops: 3_000.0, megabytes_per_second: 60.0, ..Self::FAST };

    pub const fn flushing_in(flush_ms: f64) -> Self {
        Self { flush_ms, ..Self::FAST }
    }
}

struct Model {
    speed: Speed,
    /// When the operations so far will have been let through.
    free_at: Instant,
    stopped_until: Instant,
    next_flush_hangs_for: Duration,
}

type Answer = Box<dyn FnOnce() + Send>;

struct Image {
    bytes: File,
    model: Arc<Mutex<Model>>,
    answers: mpsc::Sender<(Instant, Answer)>,
}

/// It takes over what a directory holds. Mounted in the test run's own mount namespace.
pub struct Volume {
    model: Arc<Mutex<Model>>,
    /// Such as `/dev/loop3`.
    pub device: String,
    mount_points: [String; 2],
}

impl Volume {
    pub fn over(directory: &str) -> Self {
        let options = ["-q", "-m0", "-E", "nodiscard,lazy_journal_init=1", "-d", directory];
        Self::new(directory, Command::new("mkfs.ext4").args(options), "noinit_itable")
    }

    /// It starts empty.
    pub fn formatted(directory: &str, file_system: &str) -> Self {
        match file_system {
            "ext4" => Self::over(directory),
            "ext4 without a journal" => {
                let options = ["-q", "-O", "^has_journal", "-E", "nodiscard"];
                Self::new(directory, Command::new("mkfs.ext4").args(options), "noinit_itable")
            }
            other => Self::new(directory, Command::new(format!("mkfs.{other}")).arg("-qK"), "rw"),
        }
    }

    fn new(directory: &str, format: &mut Command, mount_options: &str) -> Self {
        let now = Instant::now();
        let model = Arc::new(Mutex::new(Model {
            speed: Speed::FAST,
            free_at: now,
            stopped_until: now,
            next_flush_hangs_for: Duration::ZERO,
        }));
        let served = format!("{directory}.volume");
        Image::serve(model.clone(), &served);
        let image = format!("{served}/image");
        output_of(format.arg(&image));
        let device =
            output_of(Command::new("losetup").args(["--direct-io", "-f", "--show", &image]));
        output_of(Command::new("mount").args(["-o", mount_options, device.trim(), directory]));
        // It is then freed when it is unmounted.
        output_of(Command::new("losetup").args(["--detach", device.trim()]));
        Self { model, device: device.trim().into(), mount_points: [directory.into(), served] }
    }

    pub fn directory(&self) -> &str {
        &self.mount_points[0]
    }

    pub fn remount(&self, option: &str) {
        let options = format!("remount,{option}");
        output_of(Command::new("mount").args(["-o", &options, self.directory()]));
    }

    pub fn set(&self, speed: Speed) {
        self.model.lock().unwrap().speed = speed;
    }

    pub fn stop_for(&self, length: Duration) {
        self.model.lock().unwrap().stopped_until = Instant::now() + length;
    }

    pub fn hang_one_flush(&self, length: Duration) {
        self.model.lock().unwrap().next_flush_hangs_for = length;
    }
}

impl Drop for Volume {
    fn drop(&mut self) {
        self.set(Speed::FAST);
        for point in &self.mount_points {
            let _ = unmount(point, UnmountFlags::DETACH);
        }
    }
}

impl Model {
    /// When an operation that takes up so much of the limits, and then so long, is done.
    fn admit(&mut self, occupied_seconds: f64, latency_ms: f64) -> Instant {
        let now = Instant::now();
        self.free_at = self.free_at.max(now - BURST) + Duration::from_secs_f64(occupied_seconds);
        self.free_at.max(now).max(self.stopped_until) + Duration::from_secs_f64(latency_ms / 1e3)
    }

    fn transfer(&mut self, bytes: usize) -> Instant {
        let Speed { io_ms, iops, megabytes_per_second, .. } = self.speed;
        self.admit((1.0 / iops).max(bytes as f64 / 1e6 / megabytes_per_second), io_ms)
    }
}

impl Image {
    fn serve(model: Arc<Mutex<Model>>, directory: &str) {
        let bytes = File::from(memfd_create("volume", MemfdFlags::CLOEXEC).unwrap());
        bytes.set_len(IMAGE_BYTES).unwrap();
        let device = File::options().read(true).write(true).open("/dev/fuse").unwrap();
        let options = format!("fd={},rootmode=40000,user_id=0,group_id=0", device.as_raw_fd());
        let options = std::ffi::CString::new(options).unwrap();
        fs::create_dir(directory).unwrap();
        mount("volume", directory, "fuse", MountFlags::empty(), &*options).unwrap();
        let (answers, due) = mpsc::channel();
        spawn_urgent(move || answer_when_due(due));
        spawn_urgent(move || {
            let image = Self { bytes, model, answers };
            let session =
                Session::from_fd(image, device.into(), SessionACL::All, Config::default());
            let _ = session.unwrap().run();
        });
    }

    fn attributes(&self, ino: INodeNo) -> FileAttr {
        let kind = if ino == IMAGE { FileType::RegularFile } else { FileType::Directory };
        FileAttr { ino, kind, nlink: 1, ..(&self.bytes.metadata().unwrap()).try_into().unwrap() }
    }

    fn later(
        &self,
        due: impl FnOnce(&mut Model) -> Instant,
        answer: impl FnOnce() + Send + 'static,
    ) {
        let due = due(&mut self.model.lock().unwrap());
        if due <= Instant::now() {
            return answer();
        }
        self.answers.send((due, Box::new(answer))).unwrap();
    }
}

/// A real volume does not get slower when the host's cores are busy.
fn spawn_urgent(work: impl FnOnce() + Send + 'static) {
    std::thread::spawn(|| {
        rustix::process::setpriority_process(Some(rustix::thread::gettid()), -20).unwrap();
        work();
    });
}

fn answer_when_due(inbox: mpsc::Receiver<(Instant, Answer)>) {
    let mut waiting = BTreeMap::<(Instant, u64), Answer>::new();
    for number in 0.. {
        let first = waiting.keys().next();
        let wait = first.map_or(TTL, |(due, _)| due.saturating_duration_since(Instant::now()));
        match inbox.recv_timeout(wait) {
            Ok((due, answer)) => drop(waiting.insert((due, number), answer)),
            Err(mpsc::RecvTimeoutError::Timeout) => {}
            Err(mpsc::RecvTimeoutError::Disconnected) => return,
        }
        while let Some(first) = waiting.first_entry().filter(|it| it.key().0 <= Instant::now()) {
            first.remove()();
        }
    }
}

// Laid out by hand: one line for each of the trait's many unused arguments would bury the logic.
#[rustfmt::skip]
impl Filesystem for Image {
    /// Without this, the loop device would hand over one operation at a time.
    fn init(&mut self, _: &Request, config: &mut KernelConfig) -> std::io::Result<()> {
        config.add_capabilities(InitFlags::FUSE_ASYNC_DIO).unwrap();
        config.set_max_background(128).unwrap();
        Ok(())
    }

    fn lookup(&self, _: &Request, _: INodeNo, _: &OsStr, reply: ReplyEntry) {
        reply.entry(&TTL, &self.attributes(IMAGE), Generation(0));
    }

    fn getattr(&self, _: &Request, inode: INodeNo, _: Option<FileHandle>, reply: ReplyAttr) {
        reply.attr(&TTL, &self.attributes(inode));
    }

    fn read(
        &self, _: &Request, _: INodeNo, _: FileHandle, offset: u64, size: u32, _: OpenFlags,
        _: Option<LockOwner>, reply: ReplyData,
    ) {
        let mut bytes = vec![0; size as usize];
        self.bytes.read_at(&mut bytes, offset).unwrap();
        self.later(|model| model.transfer(size as usize), move || reply.data(&bytes));
    }

    fn write(
        &self, _: &Request, _: INodeNo, _: FileHandle, offset: u64, bytes: &[u8], _: WriteFlags,
        _: OpenFlags, _: Option<LockOwner>, reply: ReplyWrite,
    ) {
        let length = bytes.len();
        self.bytes.write_all_at(bytes, offset).unwrap();
        self.later(|model| model.transfer(length), move || reply.written(length as u32));
    }

    fn fsync(&self, _: &Request, _: INodeNo, _: FileHandle, _: bool, reply: ReplyEmpty) {
        let due = |model: &mut Model| {
            model.admit(0.0, model.speed.flush_ms) + std::mem::take(&mut model.next_flush_hangs_for)
        };
        self.later(due, move || reply.ok());
    }

    fn fallocate(
        &self, _: &Request, _: INodeNo, _: FileHandle, offset: u64, length: u64, _: i32,
        reply: ReplyEmpty,
    ) {
        let hole = FallocateFlags::PUNCH_HOLE | FallocateFlags::KEEP_SIZE;
        fallocate(&self.bytes, hole, offset, length).unwrap();
        let due = |model: &mut Model| {
            let seconds = length as f64 / 1e6 / model.speed.discarded_megabytes_per_second;
            model.admit(seconds, model.speed.io_ms)
        };
        self.later(due, move || reply.ok());
    }
}
