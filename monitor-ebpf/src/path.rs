//! Names a file at the time of the call.
//!
//! Descriptors, inode numbers and dentries are all reused, and any directory above a file can be
//! renamed. So each sync takes a fingerprint of the whole chain of name hashes, which is cheap,
//! and the path is spelled out only when a descriptor's fingerprint changes.

use aya_ebpf::helpers::generated::bpf_probe_read_kernel_str;

use crate::{
    EVENTS, QUIETLY,
    kernel::{File, Step, Task, Walk, name_of},
    records::{KIND_NAME, NO_FILE, NameHeader},
};

const MAX_STEPS: usize = 64;
/// The longest name, with its terminator.
const COMPONENT_BYTES: usize = 256;
const SHORT_PATH: usize = 256;
const LONG_PATH: usize = 4096;

#[repr(C)]
struct NameRecord<const BYTES: usize> {
    header: NameHeader,
    components: [u8; BYTES],
    /// Lets the verifier see that a component fits wherever it starts.
    overhang: [u8; COMPONENT_BYTES],
}

/// Returns the file's fingerprint, announcing its path unless `announced` shows that it has been.
#[inline(always)]
pub fn identify(task: Task, file: File, name_slot: usize, announced: &mut u64) -> u64 {
    let Some(walk) = Walk::from(task, file) else { return NO_FILE };
    let (fingerprint, length) = fingerprint(walk);
    if *announced != fingerprint {
        let header = NameHeader {
            kind: KIND_NAME,
            name_slot: name_slot as u32,
            file: fingerprint,
            length: 0,
            is_directory: file.is_directory().into(),
            reached_root: 0,
        };
        let sent = if length < SHORT_PATH as u64 {
            announce::<SHORT_PATH>(header, walk)
        } else {
            announce::<LONG_PATH>(header, walk)
        };
        if sent {
            *announced = fingerprint;
        }
    }
    fingerprint
}

/// The fingerprint, never `NO_FILE`, and the path's length.
#[inline(always)]
fn fingerprint(mut walk: Walk) -> (u64, u64) {
    const GOLDEN_RATIO: u64 = 0x9e37_79b9_7f4a_7c15;
    let (mut fingerprint, mut lengths) = (0u64, 0u64);
    for _ in 0..MAX_STEPS {
        match walk.step() {
            Some(Step::Component { dentry, hash_len }) => {
                fingerprint = (fingerprint ^ dentry).wrapping_mul(GOLDEN_RATIO).rotate_left(32);
                fingerprint = (fingerprint ^ hash_len).wrapping_mul(GOLDEN_RATIO).rotate_left(32);
                // Summed whole, so that the verifier has no range to track through the loop.
                lengths = lengths.wrapping_add(hash_len).wrapping_add(1 << 32);
            }
            Some(Step::CrossedMount) => {}
            Some(Step::Root) => return (fingerprint | 3, lengths >> 32),
            _ => break,
        }
    }
    (fingerprint & !2 | 1, lengths >> 32)
}

#[inline(always)]
fn announce<const BYTES: usize>(header: NameHeader, mut walk: Walk) -> bool {
    let Some(mut entry) = EVENTS.reserve::<NameRecord<BYTES>>(0) else { return false };
    let record = entry.as_mut_ptr();
    // SAFETY: `record` is reserved for this program, and each write starts below `BYTES` and is at
    // most `COMPONENT_BYTES` long. The length lives in the record, where the verifier forgets it.
    unsafe {
        (*record).header = header;
        let length = &raw mut (*record).header.length;
        for _ in 0..MAX_STEPS {
            match walk.step() {
                Some(Step::Component { dentry, .. }) => {
                    let Some(name) = name_of(dentry) else { break };
                    let used = length.read_volatile() as usize;
                    if used >= BYTES {
                        break;
                    }
                    let written = bpf_probe_read_kernel_str(
                        (&raw mut (*record).components).byte_add(used).cast(),
                        COMPONENT_BYTES as u32,
                        name as *const _,
                    );
                    if written <= 0 {
                        break;
                    }
                    length.write_volatile(length.read_volatile() + written as u32);
                }
                Some(Step::CrossedMount) => {}
                Some(Step::Root) => {
                    (*record).header.reached_root = 1;
                    break;
                }
                _ => break,
            }
        }
    }
    entry.submit(QUIETLY);
    true
}
