//! A limit that lies below the device, as a cloud volume's does, and so cannot be read.
//!
//! A disk that is merely slow does more when more is asked of it at once. One at its limit does the
//! same from moment to moment. While exactly as much is asked all the time, the two look alike.

use crate::model::{Device, IoLimit, Measure, Signal, ratio};

/// Of slices, which count for a tenth to a quarter of a second each.
const ENOUGH_SECONDS: f64 = 0.8;
/// A rate that swings by more, as a share of its mean, is not flat.
const FLAT: f64 = 0.12;
/// What is asked has to swing by this many times as much.
const CONTRAST: f64 = 2.5;
/// Under a fixed latency, chance alone can make operations swing more than twice as much as bytes.
const CONTRAST_OF_SIZES: f64 = 3.0;
/// With a shorter queue, nothing has waited for the limit.
const QUEUED: f64 = 1.2;
/// Where both rates are flat, operations of this size are more likely at a limit on bytes.
const LARGE_BYTES: f64 = 65_536.0;
/// Single blocks keep the bytes flat at a limit on operations too, while the requests to flush swing.
const SMALL_BYTES: f64 = 4_096.0;

/// The flatter of a busy device's two rates.
struct Plateau {
    level: IoLimit,
    /// It stays so while the queue swings. A fixed latency would also keep operations flatter than bytes.
    is_tested: bool,
}

pub fn ceiling(device: &Device) -> Option<IoLimit> {
    plateau(device).filter(|plateau| plateau.is_tested).map(|plateau| plateau.level)
}

/// More load has met it, if the device does more than it used to and has become much slower.
pub fn ceiling_since(usual: &Device, device: &Device) -> Option<IoLimit> {
    let level = plateau(device)?.level;
    let before = if level.measure.is_of_bytes() { usual.bytes() } else { usual.operations() }?;
    (level.per_second >= 1.15 * before && device.latency()? >= usual.latency()? * 2.0)
        .then_some(level)
}

/// One that was found holds for as long as the device stays there.
pub fn is_still_at(known: IoLimit, device: &Device) -> bool {
    let now = if known.measure.is_of_bytes() { device.bytes() } else { device.operations() };
    now.is_some_and(|now| (now / known.per_second - 1.0).abs() <= FLAT)
        && device.queue() >= Some(QUEUED)
}

fn plateau(Device { signals, .. }: &Device) -> Option<Plateau> {
    use Signal::*;
    let swing = |mean, square| {
        let (mean, square) = (signals.rate(mean)?, signals.rate(square)?);
        ratio((square - mean * mean).max(0.0).sqrt(), mean)
    };
    let millis = signals.get(SliceMillis).filter(|slices| slices.seconds >= ENOUGH_SECONDS)?;
    let of_operations = swing(SliceOperations, SliceOperationsSquared)?;
    let of_bytes = swing(SliceBytes, SliceBytesSquared)?;
    let of_the_queue = swing(SliceMillis, SliceMillisSquared)?;
    let size = signals.per(SliceBytes, SliceOperations)?;
    let bias = if size >= LARGE_BYTES { 0.5 } else { 1.5 };
    let (measure, signal, flattest) = match size > SMALL_BYTES && of_bytes * bias < of_operations {
        true => (Measure::Bytes, SliceBytes, of_bytes),
        false => (Measure::Operations, SliceOperations, of_operations),
    };
    let is_tested =
        of_the_queue >= CONTRAST * flattest || of_operations >= CONTRAST_OF_SIZES * flattest;
    let used = signals.get(signal)?;
    let level = IoLimit { measure, per_second: used.per_second()?, used };
    (millis.per_second()? / 1e3 >= QUEUED && flattest <= FLAT)
        .then_some(Plateau { level, is_tested })
}
