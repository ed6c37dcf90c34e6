//! Reads a recording, one report in memory at a time.

use std::{
    io::{BufReader, Read, Seek, SeekFrom},
    sync::Arc,
};

use anyhow::{Context as _, Result, bail, ensure};
use zstd::stream::raw::{DParameter, Decoder, Operation};

use super::{
    frame::{FRAME_BYTES, HEADER_BYTES, MAGIC, MAX_RECORD_BYTES, VERSION, WINDOW_LOG},
    v1::Record,
};
use crate::model::{Context, Report};

enum Chunk {
    Payload(Vec<u8>),
    End,
    CutShort,
}

pub struct Reader<R> {
    input: BufReader<R>,
    decompressor: Decoder<'static>,
    context: Arc<Context>,
    position: usize,
    /// Whole records. The first is the start, with an empty interval.
    pub records: usize,
    pub is_whole: bool,
}

impl<R: Read + Seek> Reader<R> {
    /// Checks every checksum first, so that damage shows before any figure does.
    pub fn open(mut input: R) -> Result<Self> {
        input.rewind()?;
        let mut reader = Self {
            input: BufReader::new(input),
            decompressor: Decoder::new()?,
            context: Arc::default(),
            position: 0,
            records: 0,
            is_whole: false,
        };
        reader.decompressor.set_parameter(DParameter::WindowLogMax(WINDOW_LOG))?;
        let header = reader.read_up_to(HEADER_BYTES as usize)?;
        let version = header.strip_prefix(MAGIC).and_then(|rest| rest.try_into().ok());
        match version.map(u32::from_le_bytes) {
            Some(VERSION) => {}
            Some(newer @ 2..) => {
                bail!("its format is version {newer}, and this fsynctop reads {VERSION}: upgrade")
            }
            _ => bail!("it is not a recording: make one with `fsynctop --record FILE`"),
        }
        reader.is_whole = loop {
            match reader
                .chunk()
                .with_context(|| format!("it is damaged after {} records", reader.records))?
            {
                Chunk::Payload(_) => reader.records += 1,
                ending => break matches!(ending, Chunk::End),
            }
        };
        ensure!(reader.records > 0, "it was cut short before anything was recorded");
        reader.input.seek(SeekFrom::Start(HEADER_BYTES))?;
        Ok(reader)
    }

    /// The end of the last interval, which is found without parsing all those before it.
    pub fn end_unix_ms(mut self) -> Result<Option<u64>> {
        /// The very last records may hold no interval.
        const PARSED: usize = 8;

        while self.position + PARSED < self.records {
            self.decompress()?;
            self.position += 1;
        }
        let mut end = None;
        while let Some(report) = self.next()? {
            end = Some(report.interval.end_unix_ms);
        }
        Ok(end)
    }

    pub fn next(&mut self) -> Result<Option<Report>> {
        while self.position < self.records {
            let report = self.report();
            let report =
                report.with_context(|| format!("it is damaged after {} records", self.position))?;
            self.position += 1;
            if report.is_some() {
                return Ok(report);
            }
        }
        Ok(None)
    }

    /// `None` for a record without an interval.
    fn report(&mut self) -> Result<Option<Report>> {
        let record: Record = serde_json::from_slice(&self.decompress()?)?;
        record.read(&mut self.context)
    }

    /// The next record's JSON.
    fn decompress(&mut self) -> Result<Vec<u8>> {
        let Chunk::Payload(payload) = self.chunk()? else { bail!("it changed while being read") };
        let (mut rest, mut json, mut block) = (&payload[..], Vec::new(), [0; 1 << 14]);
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

    fn chunk(&mut self) -> Result<Chunk> {
        let frame = self.read_up_to(FRAME_BYTES)?;
        let (&[length, length_sum, payload_sum], _) = frame.as_chunks::<4>() else {
            return Ok(Chunk::CutShort);
        };
        let is_intact = |bytes: &[u8], sum| crc32fast::hash(bytes) == u32::from_le_bytes(sum);
        if !is_intact(&length, length_sum) {
            let is_blank = length_sum.ends_with(&[0]) && payload_sum == [0; 4];
            ensure!(is_blank && self.only_zeroes_follow()?, "a length's checksum is wrong");
            return Ok(Chunk::CutShort);
        }
        let length = u32::from_le_bytes(length) as usize;
        ensure!(length <= MAX_RECORD_BYTES, "a record is too large");
        let payload = self.read_up_to(length)?;
        if payload.len() < length {
            return Ok(Chunk::CutShort);
        }
        if !is_intact(&payload, payload_sum) {
            ensure!(
                payload.ends_with(&[0]) && self.only_zeroes_follow()?,
                "a record's checksum is wrong"
            );
            return Ok(Chunk::CutShort);
        }
        Ok(if payload.is_empty() { Chunk::End } else { Chunk::Payload(payload) })
    }

    /// After a power cut, a file can end in space that was never written, from anywhere in a chunk.
    fn only_zeroes_follow(&mut self) -> Result<bool> {
        let rest = self.read_up_to(MAX_RECORD_BYTES)?;
        Ok(rest.len() < MAX_RECORD_BYTES && rest.iter().all(|&byte| byte == 0))
    }

    fn read_up_to(&mut self, length: usize) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.input.by_ref().take(length as u64).read_to_end(&mut bytes)?;
        Ok(bytes)
    }
}
