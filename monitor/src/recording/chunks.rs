//! A recording's file, as checksummed chunks that can be read from anywhere.

use std::{fs::File, os::unix::fs::FileExt};

use anyhow::{Context, Result, bail, ensure};

use super::frame::{FRAME_BYTES, HEADER_BYTES, MAGIC, MAX_RECORD_BYTES, OUTLINE, RECORD, VERSION};

#[derive(Debug, thiserror::Error)]
#[error("it is damaged at byte {0}")]
pub struct Damage(pub u64);

pub struct ChunkFile {
    /// It stays open, since a recorder may remove it meanwhile.
    file: File,
    /// What a recorder adds later is not read.
    length: u64,
    has_kinds: bool,
}

pub struct Chunk {
    pub kind: u8,
    pub payload: Vec<u8>,
    /// Where the next one begins.
    pub end: u64,
}

pub enum Found {
    Chunk(Chunk),
    End,
    CutShort,
}

impl ChunkFile {
    pub fn open(file: File) -> Result<Self> {
        let mut opened = Self { length: file.metadata()?.len(), file, has_kinds: false };
        let header = opened.read_up_to(0, HEADER_BYTES as usize)?;
        let version = header.strip_prefix(MAGIC).and_then(|rest| rest.try_into().ok());
        opened.has_kinds = match version.map(u32::from_le_bytes) {
            Some(known @ 1..=VERSION) => known > 1,
            Some(newer @ 1..) => {
                bail!("its format is version {newer}, and this fsynctop reads {VERSION}: upgrade")
            }
            _ => bail!("it is not a recording: make one with `fsynctop --record FILE`"),
        };
        Ok(opened)
    }

    /// For a place that the file itself has named.
    pub fn chunk(&self, offset: u64, kind: u8) -> Result<Chunk> {
        match self.look_at(offset)? {
            Found::Chunk(chunk) if chunk.kind == kind => Ok(chunk),
            _ => Err(Damage(offset).into()),
        }
    }

    pub fn look_at(&self, offset: u64) -> Result<Found> {
        let frame = self.read_up_to(offset, FRAME_BYTES)?;
        let (&[length, length_sum, payload_sum], _) = frame.as_chunks::<4>() else {
            return Ok(Found::CutShort);
        };
        let start = offset + FRAME_BYTES as u64;
        if !is_intact(&length, &length_sum) {
            let is_blank = length_sum.ends_with(&[0]) && payload_sum == [0; 4];
            ensure!(is_blank && self.has_only_zeroes_from(start)?, Damage(offset));
            return Ok(Found::CutShort);
        }
        let length = u32::from_le_bytes(length) as usize;
        ensure!(length <= MAX_RECORD_BYTES, Damage(offset));
        let (mut payload, end) = (self.read_up_to(start, length)?, start + length as u64);
        if payload.len() < length {
            return Ok(Found::CutShort);
        }
        if !is_intact(&payload, &payload_sum) {
            ensure!(payload.ends_with(&[0]) && self.has_only_zeroes_from(end)?, Damage(offset));
            return Ok(Found::CutShort);
        }
        if payload.is_empty() {
            return Ok(Found::End);
        }
        let kind = if self.has_kinds { payload.remove(0) } else { RECORD };
        Ok(Found::Chunk(Chunk { kind, payload, end }))
    }

    /// Searches back from the end, so that a file that is cut short opens as fast as a whole one.
    /// Two checksums tell a chunk from bytes that only look like one.
    pub fn last_outline(&self) -> Result<Option<u64>> {
        const STEP: usize = 1 << 14;

        let length = if self.has_kinds { self.length as usize } else { 0 };
        for start in (0..length).step_by(STEP).rev() {
            let bytes = self.read_up_to(start as u64, STEP + FRAME_BYTES)?;
            for (index, head) in bytes.windows(FRAME_BYTES + 1).enumerate().rev() {
                let offset = (start + index) as u64;
                if head[FRAME_BYTES] == OUTLINE
                    && is_intact(&head[..4], &head[4..8])
                    && matches!(self.look_at(offset)?, Found::Chunk(_))
                {
                    return Ok(Some(offset));
                }
            }
        }
        Ok(None)
    }

    /// After a power cut, a file can end in space that was never written, from anywhere in a chunk.
    fn has_only_zeroes_from(&self, offset: u64) -> Result<bool> {
        let rest = self.read_up_to(offset, MAX_RECORD_BYTES)?;
        Ok(rest.len() < MAX_RECORD_BYTES && rest.iter().all(|&byte| byte == 0))
    }

    fn read_up_to(&self, offset: u64, length: usize) -> Result<Vec<u8>> {
        let mut bytes = vec![0; self.length.saturating_sub(offset).min(length as u64) as usize];
        self.file.read_exact_at(&mut bytes, offset).context("it cannot be read")?;
        Ok(bytes)
    }
}

fn is_intact(bytes: &[u8], checksum: &[u8]) -> bool {
    crc32fast::hash(bytes).to_le_bytes() == checksum
}
