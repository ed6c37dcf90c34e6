//! The backing files behind FUSE's inode numbers and file handles.

use std::{
    collections::HashMap,
    ffi::OsStr,
    fs::File,
    io,
    os::fd::{AsRawFd, OwnedFd},
    path::PathBuf,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use fuser::{FileAttr, FileHandle, INodeNo};
use rustix::fs::{Mode, OFlags, open};

/// Each inode is held by a descriptor, so that renames and unlinks need no bookkeeping.
pub struct Nodes(Mutex<Tables>);

struct Tables {
    /// With the number of look-ups that the kernel has yet to forget.
    inodes: HashMap<INodeNo, (Arc<File>, u64)>,
    handles: HashMap<u64, Arc<File>>,
    /// The bytes written since the last sync.
    unsynced: HashMap<INodeNo, u64>,
}

fn path_to(file: &File) -> PathBuf {
    format!("/proc/self/fd/{}", file.as_raw_fd()).into()
}

fn stale() -> io::Error {
    io::Error::from_raw_os_error(libc::ESTALE)
}

impl Nodes {
    pub fn new(root: OwnedFd) -> Self {
        let inodes = [(INodeNo::ROOT, (Arc::new(root.into()), 1))].into();
        Self(Mutex::new(Tables { inodes, handles: HashMap::new(), unsynced: HashMap::new() }))
    }

    fn tables(&self) -> MutexGuard<'_, Tables> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn inode(&self, inode: INodeNo) -> io::Result<Arc<File>> {
        Ok(self.tables().inodes.get(&inode).ok_or_else(stale)?.0.clone())
    }

    pub fn add_unsynced(&self, inode: INodeNo, bytes: usize) {
        *self.tables().unsynced.entry(inode).or_default() += bytes as u64;
    }

    pub fn take_unsynced(&self, inode: INodeNo) -> u64 {
        self.tables().unsynced.remove(&inode).unwrap_or(0)
    }

    /// Valid while the kernel's request lasts, since the kernel holds the inode that long.
    pub fn path(&self, inode: INodeNo) -> io::Result<PathBuf> {
        Ok(path_to(&*self.inode(inode)?))
    }

    pub fn child(&self, parent: INodeNo, name: &OsStr) -> io::Result<PathBuf> {
        Ok(self.path(parent)?.join(name))
    }

    pub fn attributes(&self, inode: INodeNo) -> io::Result<FileAttr> {
        Ok(FileAttr { ino: inode, ..FileAttr::try_from(&self.inode(inode)?.metadata()?)? })
    }

    pub fn look_up(&self, parent: INodeNo, name: &OsStr) -> io::Result<FileAttr> {
        let flags = OFlags::PATH | OFlags::NOFOLLOW | OFlags::CLOEXEC;
        let file = File::from(open(self.child(parent, name)?, flags, Mode::empty())?);
        let attributes = FileAttr::try_from(&file.metadata()?)?;
        self.tables().inodes.entry(attributes.ino).or_insert((file.into(), 0)).1 += 1;
        Ok(attributes)
    }

    pub fn forget(&self, inode: INodeNo, lookups: u64) {
        let mut tables = self.tables();
        if let Some((_, left)) = tables.inodes.get_mut(&inode) {
            *left = left.saturating_sub(lookups);
            if *left == 0 && inode != INodeNo::ROOT {
                tables.inodes.remove(&inode);
            }
        }
    }

    /// Direct and synchronous I/O stop at FUSE, which turns the latter into syncs.
    pub fn open(&self, path: PathBuf, flags: i32, mode: u32) -> io::Result<FileHandle> {
        let kept = libc::O_ACCMODE | libc::O_CREAT | libc::O_EXCL | libc::O_TRUNC;
        let flags = OFlags::from_bits_retain((flags & kept) as u32) | OFlags::CLOEXEC;
        let file = File::from(open(path, flags, Mode::from_raw_mode(mode))?);
        let handle = file.as_raw_fd() as u64;
        self.tables().handles.insert(handle, file.into());
        Ok(FileHandle(handle))
    }

    pub fn file(&self, handle: FileHandle) -> io::Result<Arc<File>> {
        self.tables().handles.get(&handle.0).cloned().ok_or_else(stale)
    }

    pub fn close(&self, handle: FileHandle) {
        self.tables().handles.remove(&handle.0);
    }
}
