//! Where among a function's first instructions its probe goes.
//!
//! The kernel emulates a `push` or a jump under a probe, and single-steps most else at several
//! times the cost. The probe therefore moves past a few instructions that are matched in full, and
//! that never branch. It cannot land inside an instruction, and every call still reaches it.

/// What a hit costs the server, by docs/internals/performance.md.
const EMULATED_NS: u64 = 5_000;
/// A step traps once more, and runs the instruction elsewhere.
pub const STEPPED_NS: u64 = 12_000;

#[derive(Debug, PartialEq)]
pub struct Landing {
    /// Bytes.
    pub skipped: u64,
    pub cost_ns: u64,
}

pub fn landing(code: &[u8], is_x86: bool) -> Landing {
    let mut skipped = 0;
    while is_x86 && let Some(rest) = code.get(skipped..) {
        if is_emulated(rest) {
            return Landing { skipped: skipped as u64, cost_ns: EMULATED_NS };
        }
        let Some(length) = length_if_harmless(rest) else { break };
        skipped += length;
    }
    Landing { skipped: 0, cost_ns: STEPPED_NS }
}

fn is_emulated(code: &[u8]) -> bool {
    matches!(
        code,
        [0x50..=0x57, ..] | [0x41, 0x50..=0x57, ..] // push
        | [0x70..=0x7f, ..] | [0x0f, 0x80..=0x8f, ..] // a conditional jump
    )
}

fn length_if_harmless(code: &[u8]) -> Option<usize> {
    match code {
        [0xf3, 0x0f, 0x1e, 0xfa, ..] => Some(4), // endbr64
        [0x66, 0x0f, 0xef, 0xc0, ..] => Some(4), // pxor %xmm0, %xmm0
        [0x40 | 0x48, 0x84 | 0x85, 0xc0..=0xff, ..] => Some(3), // test, of two registers
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The bytes are the servers' own, and the lengths are objdump's.
    #[test]
    fn a_probe_moves_only_to_an_instruction_that_is_emulated() {
        for (code, skipped, cost_ns) in [
            (&[0x55, 0x48, 0x89, 0xe5][..], 0, EMULATED_NS),
            (&[0xf3, 0x0f, 0x1e, 0xfa, 0x55], 4, EMULATED_NS),
            (&[0xf3, 0x0f, 0x1e, 0xfa, 0x48, 0x85, 0xd2, 0x74, 0x3f], 7, EMULATED_NS),
            (&[0x48, 0x8b, 0x87, 0x78, 0x0e, 0x00, 0x00, 0x55], 0, STEPPED_NS),
            // This `test` reads memory, and what looks like a `push` is its displacement.
            (&[0x48, 0x85, 0x47, 0x50], 0, STEPPED_NS),
            (&[0xf3, 0x0f, 0x1e, 0xfa], 0, STEPPED_NS),
        ] {
            assert_eq!(landing(code, true), Landing { skipped, cost_ns }, "{code:x?}");
        }
        assert_eq!(landing(&[0xf3, 0x0f, 0x1e, 0xfa, 0x55], false).skipped, 0);
    }
}
