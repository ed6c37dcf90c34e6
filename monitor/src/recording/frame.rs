//! What surrounds the records.

pub const MAGIC: &[u8; 12] = b"FSYNCTOP-REC";
pub const VERSION: u32 = 2;
pub const HEADER_BYTES: u64 = 16;
/// A chunk's length, that length's checksum, and the payload's.
pub const FRAME_BYTES: usize = 12;
/// The zstd window is 2 to the power of this, in bytes.
pub const WINDOW_LOG: u32 = 19;
/// Compressed or not. Bounds what a damaged or crafted file can make the reader hold.
pub const MAX_RECORD_BYTES: usize = 16 << 20;
/// A seek decodes two or three blocks, and opening reads one outline for each.
pub const INTERVALS_IN_A_BLOCK: usize = 256;

/// From version 2, a payload's first byte says what it holds. Before, all were records.
pub const RECORD: u8 = b'R';
pub const SUM: u8 = b'S';
pub const OUTLINE: u8 = b'O';
