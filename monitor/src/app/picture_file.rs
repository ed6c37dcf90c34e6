//! Writes pictures as the user behind sudo, and never over another file.

use std::{
    fs,
    fs::File,
    io,
    io::Write,
    path::{Path, PathBuf},
};

use crate::{
    host::{Invoker, OrLog, clock},
    wording::units,
};

pub fn write(path: &Path, svg: &str) -> io::Result<()> {
    Invoker::current().run(|| {
        File::create_new(path)?.write_all(svg.as_bytes()).inspect_err(|_| {
            fs::remove_file(path).or_log("remove half a picture");
        })
    })
}

/// In the working directory, under the present time.
pub fn write_with_a_new_name(svg: &str) -> io::Result<PathBuf> {
    let time = units::timestamp(clock::unix_ms())[..19].replace(['-', ':'], "");
    let (mut path, mut copies) = (PathBuf::from(format!("fsynctop-{time}Z.svg")), 1);
    loop {
        match write(&path, svg) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => copies += 1,
            outcome => return outcome.map(|()| path),
        }
        path = format!("fsynctop-{time}Z-{copies}.svg").into();
    }
}
