//! Follows a path inside a root directory, which neither a symlink nor `..` can leave.
//!
//! `openat2` does the same, but systemd forbids it to a service with a dynamic user.

use std::{
    ffi::{OsStr, OsString},
    io,
    os::{fd::OwnedFd, unix::ffi::OsStrExt},
    path::Path,
};

use rustix::{
    fs::{FileType, Mode, OFlags, fstat, openat, readlinkat},
    io::Errno,
};

/// The kernel's own limit.
const MAX_SYMLINKS: u32 = 40;

/// Gives an `O_PATH` descriptor.
pub fn open(root: OwnedFd, path: &Path) -> io::Result<OwnedFd> {
    let reversed = |path: &Path| path.iter().rev().map(OsString::from).collect::<Vec<_>>();
    let mut ahead = reversed(path);
    // `..` goes back along these, so that moving a directory meanwhile opens no way out.
    let mut entered = Vec::new();
    let mut symlinks = 0;
    while let Some(name) = ahead.pop() {
        match name.as_bytes() {
            b"/" => entered.clear(),
            b"." => {}
            b".." => drop(entered.pop()),
            _ => {
                let flags = OFlags::PATH | OFlags::NOFOLLOW | OFlags::CLOEXEC;
                let next = openat(entered.last().unwrap_or(&root), &name, flags, Mode::empty())?;
                if FileType::from_raw_mode(fstat(&next)?.st_mode) != FileType::Symlink {
                    entered.push(next);
                    continue;
                }
                symlinks += 1;
                if symlinks > MAX_SYMLINKS {
                    return Err(Errno::LOOP.into());
                }
                let target = readlinkat(&next, "", Vec::new())?;
                ahead.extend(reversed(OsStr::from_bytes(target.as_bytes()).as_ref()));
            }
        }
    }
    Ok(entered.pop().unwrap_or(root))
}

#[cfg(test)]
mod tests {
    use std::{fs, os::unix::fs::symlink};

    use proptest::prelude::*;
    use rustix::fs::{ResolveFlags, openat2};

    use super::*;
    use crate::{host::FileId, testing::seeded};

    const NAMES: [&str; 9] = ["a", "b", "..", ".", "absolute", "up", "near", "loop", "etc"];

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn paths_lead_where_the_kernel_takes_them(
            paths in prop::collection::vec(prop::collection::vec(prop::sample::select(&NAMES[..]), 0..5), 20),
        ) {
            let directory = tempfile::tempdir().unwrap();
            fs::create_dir_all(directory.path().join("a/b")).unwrap();
            for place in ["", "a", "a/b"] {
                for (name, target) in [("absolute", "/a/b"), ("up", "../../../.."), ("near", "./a"), ("loop", "loop")] {
                    symlink(target, directory.path().join(place).join(name)).unwrap();
                }
            }
            let root = || OwnedFd::from(fs::File::open(&directory).unwrap());
            for path in paths.iter().map(|names| format!("/{}", names.join("/"))) {
                let ours = open(root(), path.as_ref()).map_err(|error| Errno::from_io_error(&error));
                // The kernel asks for another try when anything on the machine is renamed meanwhile.
                let attempt = || openat2(root(), &path, OFlags::PATH, Mode::empty(), ResolveFlags::IN_ROOT);
                let kernels = std::iter::repeat_with(attempt).find(|outcome| !matches!(outcome, Err(Errno::AGAIN))).unwrap();
                let identity = |file| FileId::of_open(&file).unwrap();
                prop_assert_eq!(ours.map(identity), kernels.map(identity).map_err(Some), "{}", path);
            }
        }
    }
}
