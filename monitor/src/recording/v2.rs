//! What format version 2 stores after each block of records: their sum and their outline.
//!
//! The records themselves are those of version 1, and its rules for changes hold here too.

use std::io;

use anyhow::Result;
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use super::{
    frame::MAX_RECORD_BYTES,
    v1::{StoredInterval, StoredName},
};
use crate::{
    analysis::{Event, Outline},
    model::{Chapter, Interval},
};

/// The places in the file that belong to an outline.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Offsets {
    pub records: u64,
    pub sum: u64,
    pub previous_outline: Option<u64>,
}

#[derive(Serialize, Deserialize)]
struct StoredOutline {
    offsets: Offsets,
    start_unix_ms: u64,
    end_unix_ms: u64,
    seconds: f64,
    healthy_seconds: f64,
    trouble_since_unix_ms: Option<u64>,
    rates: Vec<Option<f32>>,
    events: Vec<StoredEvent>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct StoredEvent {
    index: usize,
    #[serde(skip_serializing_if = "is_default")]
    marked: bool,
    #[serde(skip_serializing_if = "is_default")]
    chapter: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    ended_stalls: usize,
    #[serde(skip_serializing_if = "is_default")]
    stalled: bool,
    #[serde(skip_serializing_if = "is_default")]
    paused: bool,
    #[serde(skip_serializing_if = "is_default")]
    slow_spell: bool,
    #[serde(skip_serializing_if = "is_default")]
    unrecorded_seconds: f64,
}

pub fn pack_outline(outline: &Outline, offsets: Offsets) -> io::Result<Vec<u8>> {
    let event = |(&index, event): (&usize, &Event)| StoredEvent {
        index,
        marked: event.is_marked,
        chapter: event.chapter.map(|chapter| chapter.stored_name().into()),
        ended_stalls: event.ended_stalls,
        stalled: event.is_stalled,
        paused: event.has_paused,
        slow_spell: event.starts_a_slow_spell,
        unrecorded_seconds: event.unrecorded_seconds,
    };
    pack(&StoredOutline {
        offsets,
        start_unix_ms: outline.span.start,
        end_unix_ms: outline.span.end,
        seconds: outline.seconds,
        healthy_seconds: outline.healthy_seconds,
        trouble_since_unix_ms: outline.trouble_since_unix_ms,
        rates: outline.rates.clone(),
        events: outline.events.iter().map(event).collect(),
    })
}

pub fn unpack_outline(bytes: &[u8]) -> Result<(Outline, Offsets)> {
    let stored: StoredOutline = unpack(bytes)?;
    let event = |stored: StoredEvent| {
        let event = Event {
            is_marked: stored.marked,
            chapter: stored.chapter.as_deref().and_then(Chapter::from_stored),
            ended_stalls: stored.ended_stalls,
            is_stalled: stored.stalled,
            has_paused: stored.paused,
            starts_a_slow_spell: stored.slow_spell,
            unrecorded_seconds: stored.unrecorded_seconds,
        };
        (stored.index, event)
    };
    let inside = stored.events.into_iter().filter(|event| event.index < stored.rates.len());
    let outline = Outline {
        span: stored.start_unix_ms..stored.end_unix_ms,
        seconds: stored.seconds,
        healthy_seconds: stored.healthy_seconds,
        trouble_since_unix_ms: stored.trouble_since_unix_ms,
        events: inside.map(event).collect(),
        rates: stored.rates,
    };
    Ok((outline, stored.offsets))
}

pub fn pack_sum(sum: &Interval) -> io::Result<Vec<u8>> {
    pack(&StoredInterval::new(sum))
}

pub fn unpack_sum(bytes: &[u8]) -> Result<Interval> {
    unpack::<StoredInterval>(bytes)?.read()
}

fn pack(value: &impl Serialize) -> io::Result<Vec<u8>> {
    zstd::bulk::compress(&serde_json::to_vec(value)?, zstd::DEFAULT_COMPRESSION_LEVEL)
}

fn unpack<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    Ok(serde_json::from_slice(&zstd::bulk::decompress(bytes, MAX_RECORD_BYTES)?)?)
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
