//! The functions on each server's commit path, and where they lie in its binary.
//!
//! The servers export them for their plugins, so even a stripped binary has them. Their arguments
//! differ between versions, and are left out of the match.

use std::{collections::BTreeMap, fs::File, os::unix::fs::FileExt};

use anyhow::{Context, Result, bail};
use object::{
    Architecture, Endianness, Object, ObjectSection, ObjectSegment, ReadCache, StringTable,
    elf::STT_FUNC,
    read::elf::{ElfFile64, Sym},
};

use super::prologue::{Landing, landing};
use crate::model::{Function, Point, ProbeSet};

/// A point, and its function's names from the newest version to the oldest.
type Row = (Point, &'static [&'static str]);

const MYSQL: &[Row] = &[
    (Point::Enrol, &["Commit_stage_manager::enroll_for", "Stage_manager::enroll_for"]),
    (Point::RedoFlush, &["ha_flush_logs"]),
    (Point::Write, &["MYSQL_BIN_LOG::write_transaction", "MYSQL_BIN_LOG::write_gtid"]),
    (
        Point::Delay,
        &["Commit_stage_manager::wait_count_or_timeout", "Stage_manager::wait_count_or_timeout"],
    ),
    (Point::Sync, &["MYSQL_BIN_LOG::sync_binlog_file"]),
    (Point::Ack, &["Binlog_storage_delegate::after_sync"]),
    (Point::Engine, &["MYSQL_BIN_LOG::process_commit_stage_queue"]),
    (Point::LateAck, &["Trans_delegate::after_commit"]),
    (Point::End, &["MYSQL_BIN_LOG::finish_commit"]),
];

const MARIADB: &[Row] = &[
    (Point::Begin, &["ha_commit_trans"]),
    (Point::Join, &["MYSQL_BIN_LOG::log_and_order"]),
    (Point::Gather, &["MYSQL_BIN_LOG::wait_for_sufficient_commits"]),
    (Point::Write, &["MYSQL_BIN_LOG::write_transaction_or_stmt"]),
    (Point::Sync, &["MYSQL_BIN_LOG::flush_and_sync"]),
    // It runs after every sync, and nearly always finds nothing to do.
    (Point::Synced, &["MYSQL_BIN_LOG::rotate"]),
    (Point::Rotation, &["MYSQL_BIN_LOG::new_file_impl"]),
    (Point::Ack, &["Repl_semi_sync_master::commit_trx"]),
    (Point::Acked, &["thd_exit_cond"]),
    (Point::End, &["MYSQL_BIN_LOG::unlog"]),
];

const MYSQL_WITHOUT_BINLOG: &[Row] = &[(Point::Unlogged, &["trx_commit_complete_for_mysql"])];

/// Without any of the others, only some stages are unknown.
const ESSENTIAL: [Point; 5] =
    [Point::Enrol, Point::Join, Point::Write, Point::End, Point::Unlogged];

#[derive(Clone)]
pub struct Site {
    pub point: Point,
    /// In the file.
    pub offset: u64,
    pub hit_cost_ns: u64,
}

#[derive(Clone)]
pub struct Sites {
    pub set: ProbeSet,
    pub found: Vec<Site>,
    pub functions: BTreeMap<Point, Function>,
}

/// The exported functions, by their symbols.
struct Exports<'a>(BTreeMap<&'a [u8], u64>);

impl Exports<'_> {
    fn address_of(&self, name: &str) -> Option<u64> {
        let start = mangled(name);
        let mut from_there = self.0.range(start.as_bytes()..);
        let overload = from_there.next().filter(|(symbol, _)| symbol.starts_with(start.as_bytes()));
        self.0.get(name.as_bytes()).or(overload.map(|(_, address)| address)).copied()
    }
}

/// How a C++ function's symbol starts.
fn mangled(name: &str) -> String {
    match name.split_once("::") {
        Some((class, method)) => format!("_ZN{}{class}{}{method}E", class.len(), method.len()),
        None => format!("_Z{}{name}", name.len()),
    }
}

impl Sites {
    pub fn find(binary: &File, has_binlog: bool) -> Result<Self> {
        let cache = ReadCache::new(binary);
        let elf =
            ElfFile64::<Endianness, _>::parse(&cache).context("the binary is not 64-bit ELF")?;
        // Read in one piece, where the cache would make a system call for each name.
        let names = elf.section_by_name(".dynstr").map(|names| names.data()).transpose()?;
        let names = names.unwrap_or_default();
        let (names, endian) = (StringTable::new(names, 0, names.len() as u64), elf.endian());
        let mut exports = Exports(BTreeMap::new());
        for symbol in elf.elf_dynamic_symbol_table().iter() {
            if symbol.st_type() == STT_FUNC && !symbol.is_undefined(endian) {
                exports.0.insert(symbol.name(endian, names)?, symbol.st_value(endian));
            }
        }

        let is_mariadb = exports.address_of("TC_LOG::run_commit_ordered").is_some();
        let (set, rows) = match (is_mariadb, has_binlog) {
            (false, true) => (ProbeSet::MySql, MYSQL),
            (false, false) => (ProbeSet::MySqlWithoutBinlog, MYSQL_WITHOUT_BINLOG),
            (true, true) => (ProbeSet::MariaDb, MARIADB),
            (true, false) => bail!(
                "without binlog files, MariaDB commits in no function that it exports: start it \
                 with log_bin"
            ),
        };
        let mut sites = Self { set, found: Vec::new(), functions: BTreeMap::new() };
        for &(point, names) in rows {
            let found = names.iter().find_map(|&name| Some((name, exports.address_of(name)?)));
            let name = found.map_or(names[0], |(name, _)| name);
            sites.functions.insert(point, Function { name, is_missing: found.is_none() });
            let Some((_, address)) = found else {
                if ESSENTIAL.contains(&point) {
                    bail!("the binary does not export {name}: use a stock MySQL or MariaDB");
                }
                continue;
            };
            let entry = file_offset(&elf, address).context("a function lies outside the binary")?;
            let mut code = [0; 16];
            binary.read_exact_at(&mut code, entry)?;
            let Landing { skipped, cost_ns } =
                landing(&code, elf.architecture() == Architecture::X86_64);
            sites.found.push(Site { point, offset: entry + skipped, hit_cost_ns: cost_ns });
        }
        Ok(sites)
    }
}

/// Where in its file a program starts. It never comes there again.
pub fn start_of(binary: &File) -> Result<u64> {
    let cache = ReadCache::new(binary);
    let elf = ElfFile64::<Endianness, _>::parse(&cache)?;
    file_offset(&elf, elf.entry()).context("the binary has no start")
}

fn file_offset<'a>(elf: &impl Object<'a>, address: u64) -> Option<u64> {
    elf.segments().find_map(|segment| {
        let (start, length) = segment.file_range();
        let inside = address.checked_sub(segment.address()).filter(|&inside| inside < length)?;
        Some(start + inside)
    })
}
