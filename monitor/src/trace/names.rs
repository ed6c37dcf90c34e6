//! Turns the probe's fingerprints back into paths.

use std::collections::VecDeque;

use super::records::{Call, NAME_SLOTS, NO_FILE, NameHeader};
use crate::model::{FileName, foreign};

/// A sync holds its descriptor until it returns, so only descriptors that share a slot, and
/// renames, make a call refer to anything but the latest name.
const NAMES_PER_SLOT: usize = 8;

/// The path's record was dropped, with the ring full.
pub struct NameLost;

/// For each slot, the latest first.
pub struct Names(Vec<VecDeque<KnownName>>);

#[derive(Clone)]
struct KnownName {
    fingerprint: u64,
    name: FileName,
}

impl Default for Names {
    fn default() -> Self {
        Self(vec![VecDeque::new(); NAME_SLOTS])
    }
}

impl Names {
    pub fn learn(&mut self, header: &NameHeader, components: &[u8]) {
        let components = components.get(..header.length as usize).unwrap_or(components);
        let mut path = String::from(if header.reached_root == 0 { "…" } else { "" });
        for component in components.rsplit(|&byte| byte == 0).filter(|part| !part.is_empty()) {
            path.push('/');
            path.push_str(&foreign::from_bytes(component));
        }
        if path.is_empty() {
            path.push('/');
        }
        let slot = &mut self.0[header.name_slot as usize % NAME_SLOTS];
        slot.retain(|known| known.fingerprint != header.file);
        slot.truncate(NAMES_PER_SLOT - 1);
        let name = FileName { path: path.into(), is_directory: header.is_directory != 0 };
        slot.push_front(KnownName { fingerprint: header.file, name });
    }

    pub fn of(&self, call: &Call) -> Result<Option<FileName>, NameLost> {
        if call.file == NO_FILE {
            return Ok(None);
        }
        let slot = &self.0[call.name_slot as usize % NAME_SLOTS];
        let known = slot.iter().find(|known| known.fingerprint == call.file).ok_or(NameLost)?;
        Ok(Some(known.name.clone()))
    }
}
