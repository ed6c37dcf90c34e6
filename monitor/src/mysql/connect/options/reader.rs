//! Reads option files and what they include.

use std::{
    collections::HashSet,
    fs,
    fs::{File, Metadata},
    io,
    io::{ErrorKind, Read},
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, anyhow, bail, ensure};
use tracing::{debug, info};

use super::{
    Options, login_path, names,
    syntax::{Line, parse_line},
};
use crate::host::Invoker;

const MAX_FILE_BYTES: u64 = 1 << 20;
/// Includes can multiply without looping.
const MAX_FILES: usize = 1_000;

/// Where a file's name came from, which decides who reads it and whether it has to exist.
#[derive(Clone, Copy, PartialEq)]
pub enum Origin {
    System,
    Root,
    User,
    Named,
}

pub struct OptionReader<'a> {
    options: Options,
    groups: Vec<String>,
    invoker: &'a Invoker,
    warnings: Vec<String>,
    seen_groups: HashSet<String>,
    /// Device and inode of each file in the chain of includes.
    including: Vec<(u64, u64)>,
    files_read: usize,
}

impl<'a> OptionReader<'a> {
    pub fn new(options: Options, groups: Vec<String>, invoker: &'a Invoker) -> Self {
        Self {
            options,
            groups: groups.iter().map(|group| group.to_lowercase()).collect(),
            invoker,
            warnings: Vec::new(),
            seen_groups: HashSet::new(),
            including: Vec::new(),
            files_read: 0,
        }
    }

    pub fn finish(self) -> (Options, Vec<String>) {
        (self.options, self.warnings)
    }

    pub fn has_seen(&self, group: &str) -> bool {
        self.seen_groups.contains(&group.to_lowercase())
    }

    pub fn read(&mut self, path: &Path, origin: Origin) -> Result<()> {
        let Some((bytes, metadata)) = self.load(path, origin)? else { return Ok(()) };
        let id = (metadata.dev(), metadata.ino());
        let name = path.display();
        ensure!(!self.including.contains(&id), "{name} includes itself: remove the !include loop");
        self.including.push(id);
        self.apply(path, &bytes, origin)?;
        self.including.pop();
        Ok(())
    }

    pub fn read_login_file(&mut self, path: &Path, origin: Origin) -> Result<()> {
        let Some((bytes, metadata)) = self.load(path, origin)? else { return Ok(()) };
        let name = path.display();
        if metadata.mode() & 0o077 != 0 {
            self.warnings.push(format!("ignoring {name}, which others can access: chmod 600 it"));
            return Ok(());
        }
        let text = login_path::decode(&bytes).with_context(|| {
            format!("{name} is damaged: remove it, and write it again with mysql_config_editor")
        })?;
        self.apply(path, &text, origin)
    }

    fn as_owner<T: Send>(
        &self,
        origin: Origin,
        work: impl FnOnce() -> io::Result<T> + Send,
    ) -> io::Result<T> {
        match origin {
            Origin::System | Origin::Root => work(),
            Origin::User | Origin::Named => self.invoker.run(work),
        }
    }

    fn load(&mut self, path: &Path, origin: Origin) -> Result<Option<(Vec<u8>, Metadata)>> {
        let name = path.display();
        self.files_read += 1;
        ensure!(self.files_read <= MAX_FILES, "{name}: more than {MAX_FILES} files are included");
        let loaded = self.as_owner(origin, || {
            let (file, mut bytes) = (File::open(path)?, Vec::new());
            (&file).take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)?;
            Ok((bytes, file.metadata()?))
        });
        let (bytes, metadata) = match loaded {
            Ok(loaded) => loaded,
            Err(error) if origin == Origin::Named => {
                let is_sudo_issue =
                    error.kind() == ErrorKind::PermissionDenied && self.invoker.is_behind_sudo();
                let remedy = match is_sudo_issue {
                    true => "it is read as you; for root's, run `sudo env -u SUDO_UID fsynctop`",
                    false => "check its path and permissions",
                };
                bail!("cannot read the option file {name} ({error}): {remedy}");
            }
            Err(error) => {
                debug!(?path, %error, "skipping an option file");
                if error.kind() != ErrorKind::NotFound && origin != Origin::System {
                    self.warnings.push(format!("ignoring {name}: {error}"));
                }
                return Ok(None);
            }
        };
        ensure!(bytes.len() as u64 <= MAX_FILE_BYTES, "{name} is over 1 MiB: not an option file");
        if metadata.is_file() && metadata.mode() & 0o002 != 0 {
            self.warnings.push(format!("ignoring {name}, which anyone can write: chmod o-w it"));
            return Ok(None);
        }
        info!(?path, "reading an option file");
        Ok(Some((bytes, metadata)))
    }

    fn apply(&mut self, path: &Path, bytes: &[u8], origin: Origin) -> Result<()> {
        let name = path.display();
        ensure!(!bytes.contains(&0), "{name} is UTF-16 or binary: save it as UTF-8");
        let included = if origin == Origin::Named { Origin::User } else { origin };
        let beside = |relative: &str| path.parent().unwrap_or(path).join(relative);
        let mut wanted = None;
        let text = String::from_utf8_lossy(bytes).replace("\r\n", "\n");
        for (index, line) in text.split(['\n', '\r']).enumerate() {
            let place = || format!("{name}, line {}", index + 1);
            match parse_line(line).map_err(|problem| anyhow!("{}: {problem}", place()))? {
                Line::Blank => {}
                Line::Group(group) => {
                    wanted = Some(self.groups.contains(&group));
                    self.seen_groups.insert(group);
                }
                Line::Include(file) => self.read(&beside(file), included)?,
                Line::IncludeDirectory(directory) => {
                    for file in self.option_files_in(&beside(directory), included) {
                        self.read(&file, included)?;
                    }
                }
                Line::Option { name, value, cut_at_hash } => {
                    let needs_group = || format!("{}: put [client] above the options", place());
                    if !wanted.with_context(needs_group)? {
                        continue;
                    }
                    let Some(option) = names::resolve(&name).with_context(place)? else { continue };
                    let name = option.name;
                    let is_garbled = value.as_ref().is_some_and(|text| text.contains('\u{fffd}'));
                    if is_garbled && matches!(name, "user" | "password" | "password1") {
                        bail!("{}: the {name} is not UTF-8: save the file as UTF-8", place());
                    }
                    self.options.set(&option, value.as_deref()).with_context(place)?;
                    if name == "socket" {
                        self.options.socket_is_default = origin == Origin::System;
                    } else if name.starts_with("password") {
                        self.options.password_hint = cut_at_hash.then(|| {
                            format!("in {}, a # starts a comment: quote the password", place())
                        });
                    }
                }
            }
        }
        Ok(())
    }

    fn option_files_in(&mut self, directory: &Path, origin: Origin) -> Vec<PathBuf> {
        let list = || fs::read_dir(directory)?.map(|entry| Ok(entry?.path())).collect();
        let mut files: Vec<PathBuf> = self.as_owner(origin, list).unwrap_or_else(|error| {
            self.warnings.push(format!("ignoring {}: {error}", directory.display()));
            Vec::new()
        });
        files.retain(|file| file.extension().is_some_and(|extension| extension == "cnf"));
        files.sort();
        files
    }
}
