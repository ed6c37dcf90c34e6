//! The file operations that a database server needs, passed to the backing directory.

use std::{
    ffi::OsStr,
    fs,
    fs::{DirBuilder, File, Permissions},
    io,
    os::unix::fs::{DirBuilderExt, DirEntryExt, FileExt, PermissionsExt},
    path::Path,
    sync::Arc,
    time::{Duration, SystemTime},
};

use fuser::*;
use rustix::fs::{CWD, FallocateFlags, StatVfs};

use super::nodes::Nodes;

/// Nothing else changes the backing directory.
const TTL: Duration = Duration::from_secs(60);
const GENERATION: Generation = Generation(0);

/// Runs in place of a sync, with the file's path and its unsynced bytes, on a thread of its own.
pub type OnSync = Arc<dyn Fn(&Path, u64) -> io::Result<()> + Send + Sync>;

pub struct Passthrough {
    pub nodes: Nodes,
    pub on_sync: OnSync,
}

/// Answers with the outcome of a block in which `?` works.
macro_rules! answer {
    ($reply:ident, $work:expr, |$value:pat_param| $success:expr) => {{
        let work = || -> io::Result<_> { $work };
        match work() {
            Ok($value) => $success,
            Err(error) => $reply.error(error.into()),
        }
    }};
    ($reply:ident, $work:expr) => {
        answer!($reply, $work, |()| $reply.ok())
    };
}

impl Passthrough {
    fn sync(&self, inode: INodeNo, reply: ReplyEmpty) {
        let (path, on_sync) =
            (self.nodes.path(inode).and_then(fs::read_link), self.on_sync.clone());
        let bytes = self.nodes.take_unsynced(inode);
        std::thread::spawn(move || answer!(reply, on_sync(&path?, bytes)));
    }
}

// Laid out by hand: one line for each of the trait's many unused arguments would bury the logic.
#[rustfmt::skip]
impl Filesystem for Passthrough {
    fn lookup(&self, _: &Request, parent: INodeNo, name: &OsStr, reply: ReplyEntry) {
        answer!(reply, self.nodes.look_up(parent, name), |attr| reply.entry(&TTL, &attr, GENERATION));
    }

    fn forget(&self, _: &Request, inode: INodeNo, lookups: u64) {
        self.nodes.take_unsynced(inode);
        self.nodes.forget(inode, lookups);
    }

    fn getattr(&self, _: &Request, inode: INodeNo, _: Option<FileHandle>, reply: ReplyAttr) {
        answer!(reply, self.nodes.attributes(inode), |attr| reply.attr(&TTL, &attr));
    }

    fn setattr(
        &self, _: &Request, inode: INodeNo, mode: Option<u32>, _: Option<u32>, _: Option<u32>,
        size: Option<u64>, _: Option<TimeOrNow>, _: Option<TimeOrNow>, _: Option<SystemTime>,
        _: Option<FileHandle>, _: Option<SystemTime>, _: Option<SystemTime>, _: Option<SystemTime>,
        _: Option<BsdFileFlags>, _: bool, reply: ReplyAttr,
    ) {
        answer!(reply, {
            let path = self.nodes.path(inode)?;
            if let Some(mode) = mode {
                fs::set_permissions(&path, Permissions::from_mode(mode))?;
            }
            if let Some(size) = size {
                File::options().write(true).open(&path)?.set_len(size)?;
            }
            self.nodes.attributes(inode)
        }, |attr| reply.attr(&TTL, &attr));
    }

    fn mkdir(
        &self, _: &Request, parent: INodeNo, name: &OsStr, mode: u32, _: u32, _: Owner,
        reply: ReplyEntry,
    ) {
        answer!(reply, {
            DirBuilder::new().mode(mode).create(self.nodes.child(parent, name)?)?;
            self.nodes.look_up(parent, name)
        }, |attr| reply.entry(&TTL, &attr, GENERATION));
    }

    fn unlink(&self, _: &Request, parent: INodeNo, name: &OsStr, reply: ReplyEmpty) {
        answer!(reply, fs::remove_file(self.nodes.child(parent, name)?));
    }

    fn rmdir(&self, _: &Request, parent: INodeNo, name: &OsStr, reply: ReplyEmpty) {
        answer!(reply, fs::remove_dir(self.nodes.child(parent, name)?));
    }

    fn rename(
        &self, _: &Request, parent: INodeNo, name: &OsStr, new_parent: INodeNo, new_name: &OsStr,
        flags: RenameFlags, _: Option<Owner>, reply: ReplyEmpty,
    ) {
        let flags = rustix::fs::RenameFlags::from_bits_retain(flags.bits());
        answer!(reply, {
            let (from, to) = (self.nodes.child(parent, name)?, self.nodes.child(new_parent, new_name)?);
            Ok(rustix::fs::renameat_with(CWD, from, CWD, to, flags)?)
        });
    }

    fn open(&self, _: &Request, inode: INodeNo, flags: OpenFlags, _: bool, reply: ReplyOpen) {
        answer!(reply, self.nodes.open(self.nodes.path(inode)?, flags.0, 0), |handle| {
            reply.opened(handle, FopenFlags::empty())
        });
    }

    fn create(
        &self, _: &Request, parent: INodeNo, name: &OsStr, mode: u32, _: u32, flags: i32, _: bool,
        _: Owner, reply: ReplyCreate,
    ) {
        answer!(reply, {
            let handle = self.nodes.open(self.nodes.child(parent, name)?, flags | libc::O_CREAT, mode)?;
            Ok((handle, self.nodes.look_up(parent, name)?))
        }, |(handle, attr)| reply.created(&TTL, &attr, GENERATION, handle, FopenFlags::empty()));
    }

    fn read(
        &self, _: &Request, _: INodeNo, handle: FileHandle, offset: u64, size: u32, _: OpenFlags,
        _: Option<LockOwner>, reply: ReplyData,
    ) {
        answer!(reply, {
            let mut bytes = vec![0; size as usize];
            let length = self.nodes.file(handle)?.read_at(&mut bytes, offset)?;
            bytes.truncate(length);
            Ok(bytes)
        }, |bytes| reply.data(&bytes));
    }

    fn write(
        &self, _: &Request, inode: INodeNo, handle: FileHandle, offset: u64, bytes: &[u8],
        _: WriteFlags, _: OpenFlags, _: Option<LockOwner>, reply: ReplyWrite,
    ) {
        self.nodes.add_unsynced(inode, bytes.len());
        answer!(reply, self.nodes.file(handle)?.write_all_at(bytes, offset), |()| {
            reply.written(bytes.len() as u32)
        });
    }

    fn fallocate(
        &self, _: &Request, _: INodeNo, handle: FileHandle, offset: u64, length: u64, mode: i32,
        reply: ReplyEmpty,
    ) {
        let mode = FallocateFlags::from_bits_retain(mode as u32);
        answer!(reply, Ok(rustix::fs::fallocate(self.nodes.file(handle)?, mode, offset, length)?));
    }

    fn release(
        &self, _: &Request, _: INodeNo, handle: FileHandle, _: OpenFlags, _: Option<LockOwner>,
        _: bool, reply: ReplyEmpty,
    ) {
        self.nodes.close(handle);
        reply.ok();
    }

    fn fsync(&self, _: &Request, inode: INodeNo, _: FileHandle, _: bool, reply: ReplyEmpty) {
        self.sync(inode, reply);
    }

    fn fsyncdir(&self, _: &Request, inode: INodeNo, _: FileHandle, _: bool, reply: ReplyEmpty) {
        self.sync(inode, reply);
    }

    fn readdir(
        &self, _: &Request, inode: INodeNo, _: FileHandle, after: u64, mut reply: ReplyDirectory,
    ) {
        // Inode numbers serve as positions, which stay valid while files are being removed.
        answer!(reply, fs::read_dir(self.nodes.path(inode)?)?.collect::<io::Result<Vec<_>>>(), |mut all| {
            all.sort_by_key(DirEntryExt::ino);
            for entry in all.iter().filter(|entry| entry.ino() > after) {
                let kind = entry.file_type().ok().and_then(FileType::from_std);
                let kind = kind.unwrap_or(FileType::RegularFile);
                if reply.add(INodeNo(entry.ino()), entry.ino(), kind, entry.file_name()) {
                    break;
                }
            }
            reply.ok();
        });
    }

    fn statfs(&self, _: &Request, inode: INodeNo, reply: ReplyStatfs) {
        answer!(reply, Ok(rustix::fs::statvfs(self.nodes.path(inode)?)?), |space| {
            let StatVfs { f_blocks, f_bfree, f_bavail, f_files, f_ffree, .. } = space;
            let [block, name, fragment] =
                [space.f_bsize, space.f_namemax, space.f_frsize].map(|size| size as u32);
            reply.statfs(f_blocks, f_bfree, f_bavail, f_files, f_ffree, block, name, fragment)
        });
    }
}
