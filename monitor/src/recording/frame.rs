//! What surrounds the records, in every version of the format.

pub const MAGIC: &[u8; 12] = b"FSYNCTOP-REC";
pub const VERSION: u32 = 1;
pub const HEADER_BYTES: u64 = 16;
/// A chunk's length, that length's checksum, and the payload's.
pub const FRAME_BYTES: usize = 12;
/// The zstd window is 2 to the power of this, in bytes.
pub const WINDOW_LOG: u32 = 19;
/// Compressed or not. Bounds what a damaged or crafted file can make the reader hold.
pub const MAX_RECORD_BYTES: usize = 16 << 20;
