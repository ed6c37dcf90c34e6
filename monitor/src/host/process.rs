//! Another process, seen through /proc.

use std::{
    collections::HashSet,
    fs, io,
    io::Read,
    os::{
        fd::{AsFd, AsRawFd, OwnedFd},
        unix::fs::MetadataExt,
    },
    path::{Path, PathBuf},
    time::Duration,
};

use procfs_core::{FromRead, process::Stat};
use rustix::{
    fs::{AtFlags, CWD, Mode, OFlags, StatxFlags, makedev, statx},
    io::Errno,
    time::{ClockId, clock_gettime},
};

const SERVER_NAMES: [&str; 2] = ["mysqld", "mariadbd"];

/// A file's device and inode.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FileId {
    pub device: u64,
    pub inode: u64,
}

impl FileId {
    pub fn of(path: impl AsRef<Path>) -> io::Result<Self> {
        // From the cache, since asking a network or FUSE file system can hang.
        match statx(CWD, path.as_ref(), AtFlags::STATX_DONT_SYNC, StatxFlags::INO) {
            Err(Errno::NOSYS) => {
                fs::metadata(path).map(|file| Self { device: file.dev(), inode: file.ino() })
            }
            file => {
                let file = file?;
                let device = makedev(file.stx_dev_major, file.stx_dev_minor);
                Ok(Self { device, inode: file.stx_ino })
            }
        }
    }

    pub fn of_open(file: &OwnedFd) -> Option<Self> {
        Self::of(descriptor_path(file)).ok()
    }
}

/// A path that reaches exactly the file behind one of our descriptors.
pub fn descriptor_path(descriptor: &impl AsFd) -> String {
    format!("/proc/self/fd/{}", descriptor.as_fd().as_raw_fd())
}

#[derive(Clone, Debug, PartialEq)]
pub struct Process {
    pub pid: u32,
    pub name: String,
    /// Tells this process from a later one with the same id.
    start_ticks: u64,
}

impl Process {
    /// `None` when there is no such process, or only its zombie.
    pub fn find(pid: u32) -> Option<Self> {
        let stat = main_thread(pid)?;
        if matches!(stat.state, 'Z' | 'X') && stat.num_threads == 1 {
            return None;
        }
        Some(Self { pid, name: stat.comm, start_ticks: stat.starttime })
    }

    /// The id of every process in sight.
    pub(super) fn all_ids() -> impl Iterator<Item = u32> {
        numbered_entries("/proc")
    }

    /// Every process that is named like a server.
    pub fn servers() -> Vec<Self> {
        let mut servers: Vec<_> = Self::all_ids().filter_map(Self::find).collect();
        servers.retain(Self::is_named_like_a_server);
        servers.sort_by_key(|server| server.pid);
        servers
    }

    pub fn is_named_like_a_server(&self) -> bool {
        SERVER_NAMES.contains(&self.name.strip_suffix("-debug").unwrap_or(&self.name))
    }

    pub fn is_alive(&self) -> bool {
        Self::find(self.pid).is_some_and(|now| now.start_ticks == self.start_ticks)
    }

    pub fn age(&self) -> Duration {
        let started = self.start_ticks as f64 / rustix::param::clock_ticks_per_second() as f64;
        let now: Duration = clock_gettime(ClockId::Boottime).try_into().unwrap_or_default();
        now.saturating_sub(Duration::from_secs_f64(started))
    }

    /// By a signal or a debugger.
    pub fn is_stopped(&self) -> bool {
        main_thread(self.pid).is_some_and(|stat| matches!(stat.state, 'T' | 't'))
    }

    pub fn path(&self, entry: impl AsRef<Path>) -> PathBuf {
        Path::new("/proc").join(self.pid.to_string()).join(entry)
    }

    pub fn read(&self, entry: impl AsRef<Path>) -> io::Result<String> {
        read_text(self.path(entry))
    }

    /// The last number on a line of a `status` file: for `NSpid`, the innermost namespace's id.
    pub fn status_number(&self, file: &str, field: &str) -> Option<u32> {
        let status = self.read(file).ok()?;
        let line = status.lines().find_map(|line| line.strip_prefix(field)?.strip_prefix(':'))?;
        line.split_whitespace().last()?.parse().ok()
    }

    /// The value of a `--name=value` argument.
    pub fn argument(&self, name: &str) -> Option<String> {
        let prefix = format!("--{name}=");
        let arguments = self.read("cmdline").ok()?;
        arguments.rsplit('\0').find_map(|argument| argument.strip_prefix(&prefix)).map(Into::into)
    }

    /// A server works in its data directory, which identifies it across restarts.
    pub fn working_directory(&self) -> Option<FileId> {
        FileId::of(self.path("cwd")).ok()
    }

    pub fn threads(&self) -> impl Iterator<Item = u32> + use<> {
        numbered_entries(self.path("task"))
    }

    pub fn descriptors(&self) -> impl Iterator<Item = u32> + use<> {
        numbered_entries(self.path("fd"))
    }

    pub fn socket_inodes(&self) -> HashSet<u64> {
        let inode = |descriptor| {
            let target = fs::read_link(self.path(format!("fd/{descriptor}"))).ok()?;
            target.to_str()?.strip_prefix("socket:[")?.strip_suffix(']')?.parse().ok()
        };
        self.descriptors().filter_map(inode).collect()
    }

    /// Opens a path as this process would see it: its symlinks cannot lead out of a container.
    pub fn locate(&self, path: &Path) -> io::Result<OwnedFd> {
        let flags = OFlags::PATH | OFlags::CLOEXEC;
        let root = rustix::fs::open(self.path("root"), flags, Mode::empty())?;
        let path = match path.is_absolute() {
            true => path.to_owned(),
            false => self.own_name_for(&self.path("cwd"))?.join(path),
        };
        super::rooted::open(root, &path)
    }

    /// A path without symlinks, as the probe would report it for this process.
    pub fn canonical(&self, path: &Path) -> io::Result<PathBuf> {
        let file = self.locate(path)?;
        self.own_name_for(descriptor_path(&file).as_ref())
    }

    /// What this process calls the target of a link in /proc.
    pub fn own_name_for(&self, link: &Path) -> io::Result<PathBuf> {
        let (target, root) = (fs::read_link(link)?, fs::read_link(self.path("root"))?);
        Ok(Path::new("/").join(target.strip_prefix(root).unwrap_or(&target)))
    }
}

/// The process's own `stat` would add up the times of every thread.
fn main_thread(pid: u32) -> Option<Stat> {
    Stat::from_read(read_text(format!("/proc/{pid}/task/{pid}/stat")).ok()?.as_bytes()).ok()
}

/// In half the system calls of `fs::read`, which asks for a size that /proc does not know.
pub(super) fn read_text(path: impl AsRef<Path>) -> io::Result<String> {
    let mut bytes = Vec::with_capacity(2_048);
    fs::File::open(path)?.take(u64::MAX).read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

fn numbered_entries<P: AsRef<Path>>(directory: P) -> impl Iterator<Item = u32> + use<P> {
    let entries = fs::read_dir(directory).into_iter().flatten().flatten();
    entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok())
}
