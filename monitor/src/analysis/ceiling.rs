//! A limit that lies below the device, as a cloud volume's does, and so cannot be read.
//!
//! A disk that is merely slow does more when more is asked of it at once. One at its limit does the
//! same from moment to moment, however its queue swings.

use crate::model::{Device, IoLimit, Measure, Signal, ratio};

/// Of slices, which are a tenth of a second each.
const ENOUGH_SECONDS: f64 = 0.8;
/// A rate that swings by more, as a share of its mean, is not flat.
const FLAT: f64 = 0.12;
/// The queue has to swing by this many times as much.
const QUEUE_FACTOR: f64 = 2.5;
/// With a shorter queue, nothing has waited for the limit.
const QUEUED: f64 = 1.2;
/// Where both rates are flat, operations of this size are more likely at a limit on bytes.
const LARGE_BYTES: f64 = 65_536.0;

pub fn ceiling(device: &Device) -> Option<IoLimit> {
    use Signal::*;
    let signals = &device.signals;
    let swing = |mean, square| {
        let (mean, square) = (signals.rate(mean)?, signals.rate(square)?);
        ratio((square - mean * mean).max(0.0).sqrt(), mean)
    };
    let millis = signals.get(SliceMillis).filter(|slices| slices.seconds >= ENOUGH_SECONDS)?;
    let of_operations = swing(SliceOperations, SliceOperationsSquared)?;
    let of_bytes = swing(SliceBytes, SliceBytesSquared)?;
    let are_large = signals.per(SliceBytes, SliceOperations)? >= LARGE_BYTES;
    let (measure, signal, flattest) =
        match of_bytes * if are_large { 0.5 } else { 2.0 } < of_operations {
            true => (Measure::Bytes, SliceBytes, of_bytes),
            false => (Measure::Operations, SliceOperations, of_operations),
        };
    let used = signals.get(signal)?;
    let is_a_ceiling = millis.per_second()? / 1e3 >= QUEUED
        && flattest <= FLAT
        && swing(SliceMillis, SliceMillisSquared)? >= QUEUE_FACTOR * flattest;
    is_a_ceiling.then_some(IoLimit { measure, per_second: used.per_second()?, used })
}
