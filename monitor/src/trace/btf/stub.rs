//! Writes BTF that holds nothing but one function's id.

use super::{
    kind::{FUNC, PTR},
    reader::MAGIC,
};

const VERSION: u32 = 1;
const HEADER_BYTES: u32 = 24;

pub fn with_function(name: &str, id: u32) -> Vec<u8> {
    let strings = format!("\0{name}\0");
    let (pointer, function) = ([0, PTR << 24, 0], [1, FUNC << 24, 0]);
    let type_bytes = id * size_of_val(&pointer) as u32;
    let header =
        [MAGIC | VERSION << 16, HEADER_BYTES, 0, type_bytes, type_bytes, strings.len() as u32];
    let words = header.into_iter().chain((1..id).flat_map(|_| pointer)).chain(function);
    words.flat_map(u32::to_ne_bytes).chain(strings.bytes()).collect()
}
