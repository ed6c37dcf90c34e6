//! Reports in a temporary file, from which any block can be read at once.
//!
//! A recording is one compressed stream, which can only be read from its start.

use std::{fs::File, io::Write, ops::Range, os::unix::fs::FileExt, sync::Arc};

use anyhow::{Context, Result};

use super::v1::Record;
use crate::model::Report;

const LEVEL: i32 = 1;
const NO_ROOM: &str = "cannot write a temporary copy to seek in: set TMPDIR to a place with room";

pub struct Cache {
    file: File,
    /// Where each lies in the file.
    blocks: Vec<Range<u64>>,
}

impl Cache {
    pub fn new() -> Result<Self> {
        Ok(Self { file: tempfile::tempfile().context(NO_ROOM)?, blocks: Vec::new() })
    }

    pub fn push(&mut self, block: &[Report]) -> Result<()> {
        let mut context = None;
        let record = |report: &Report| Record::new(&report.interval, &report.context, &mut context);
        let json = serde_json::to_vec(&Vec::from_iter(block.iter().map(record)))?;
        let bytes = zstd::bulk::compress(&json, LEVEL)?;
        self.file.write_all(&bytes).context(NO_ROOM)?;
        let start = self.blocks.last().map_or(0, |last| last.end);
        self.blocks.push(start..start + bytes.len() as u64);
        Ok(())
    }

    pub fn block(&self, index: usize) -> Result<Vec<Report>> {
        let place = &self.blocks[index];
        let mut bytes = vec![0; (place.end - place.start) as usize];
        self.file.read_exact_at(&mut bytes, place.start)?;
        let records: Vec<Record> = serde_json::from_slice(&zstd::decode_all(&bytes[..])?)?;
        let mut context = Arc::default();
        records.into_iter().filter_map(|record| record.read(&mut context).transpose()).collect()
    }
}
