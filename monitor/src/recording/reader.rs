//! Reads the records of one zstd stream, one in memory at a time.

use std::sync::Arc;

use anyhow::{Context as _, Result, ensure};
use zstd::stream::raw::{DParameter, Decoder, Operation};

use super::{
    chunks::{ChunkFile, Damage},
    frame::{MAX_RECORD_BYTES, RECORD, WINDOW_LOG},
    v1::Record,
};
use crate::model::{Context, Report};

pub struct Reader {
    file: Arc<ChunkFile>,
    stream_offset: u64,
    offset: u64,
    decompressor: Decoder<'static>,
    pub context: Arc<Context>,
    /// The number of records before the next.
    pub position: usize,
}

impl Reader {
    pub fn new(file: &Arc<ChunkFile>, offset: u64) -> Result<Self> {
        let mut decompressor = Decoder::new()?;
        decompressor.set_parameter(DParameter::WindowLogMax(WINDOW_LOG))?;
        let (file, context) = (file.clone(), Arc::default());
        Ok(Self { file, stream_offset: offset, offset, decompressor, context, position: 0 })
    }

    pub fn reads(&self, file: &Arc<ChunkFile>, offset: u64) -> bool {
        Arc::ptr_eq(&self.file, file) && self.stream_offset == offset
    }

    /// Parses only the records that change the context, since parsing is most of the work.
    pub fn skip_to(&mut self, position: usize) -> Result<()> {
        while self.position < position {
            self.read(|json| json.starts_with(br#"{"context""#))?;
        }
        Ok(())
    }

    /// `None` once `end` records have been read.
    pub fn next_before(&mut self, end: usize) -> Result<Option<Report>> {
        while self.position < end {
            if let Some(report) = self.read(|_| true)? {
                return Ok(Some(report));
            }
        }
        Ok(None)
    }

    fn read(&mut self, is_wanted: fn(&[u8]) -> bool) -> Result<Option<Report>> {
        let (offset, chunk) = (self.offset, self.file.chunk(self.offset, RECORD)?);
        (self.offset, self.position) = (chunk.end, self.position + 1);
        let report = self.decompress(&chunk.payload).and_then(|json| match is_wanted(&json) {
            true => serde_json::from_slice::<Record>(&json)?.read(&mut self.context),
            false => Ok(None),
        });
        report.context(Damage(offset))
    }

    fn decompress(&mut self, mut rest: &[u8]) -> Result<Vec<u8>> {
        let (mut json, mut block) = (Vec::new(), [0; 1 << 14]);
        loop {
            let progress = self.decompressor.run_on_buffers(rest, &mut block)?;
            if progress.bytes_read == 0 && progress.bytes_written == 0 {
                break;
            }
            rest = &rest[progress.bytes_read..];
            json.extend_from_slice(&block[..progress.bytes_written]);
            ensure!(json.len() <= MAX_RECORD_BYTES, "a record is too large");
            if rest.is_empty() && progress.bytes_written < block.len() {
                break;
            }
        }
        Ok(json)
    }
}
