//! The section on the devices under the logs and the data.

use serde::Serialize;
use serde_json::{Map, Value, json};
use strum::VariantArray;

use super::rounded;
use crate::{
    analysis,
    analysis::{User, Users},
    model::{Device, Interval, IoLimit, Load, Micros, Role, Signal},
};

#[derive(Serialize)]
pub struct DeviceJson<'a> {
    name: Option<&'a str>,
    file_system: &'a str,
    holds: Vec<&'static str>,
    mounted_with_discard: bool,
    operations_per_second: Option<f64>,
    bytes_per_second: Option<f64>,
    reads_per_second: Option<f64>,
    writes_per_second: Option<f64>,
    read_bytes_per_second: Option<f64>,
    write_bytes_per_second: Option<f64>,
    flushes_per_second: Option<f64>,
    latency_us: LatenciesJson,
    queue: Option<f64>,
    users: Option<Map<String, Value>>,
    busiest_program: Option<ProgramJson<'a>>,
    limits: Vec<LimitJson>,
}

#[derive(Serialize)]
struct LatenciesJson {
    mean: Option<f64>,
    read: Option<f64>,
    write: Option<f64>,
    flush: Option<f64>,
}

#[derive(Serialize)]
struct ProgramJson<'a> {
    name: &'a str,
    pid: u32,
    bytes_per_second: f64,
}

#[derive(Serialize)]
struct LimitJson {
    set_by: &'static str,
    measure: &'static str,
    per_second: f64,
    used_ratio: Option<f64>,
}

impl<'a> DeviceJson<'a> {
    /// `None` where they are unknown.
    pub fn list(interval: &'a Interval) -> Option<Vec<Self>> {
        let devices = Vec::from_iter(interval.devices.iter().map(|it| Self::new(it, interval)));
        (!devices.is_empty()).then_some(devices)
    }

    fn new(device: &'a Device, interval: &'a Interval) -> Self {
        let rate = |signal| device.signals.rate(signal).map(rounded);
        let micros = |time: Option<Micros>| time.map(|time| rounded(time.0));
        let set = device.limits.iter().map(|limit| LimitJson::new("cgroup", limit));
        let ceiling = analysis::ceiling(device).map(|limit| LimitJson::new("volume", &limit));
        let users = Users::of(device, interval);
        let hog = users.and_then(|users| analysis::busiest_program(&users, interval));
        Self {
            name: device.name.as_deref(),
            file_system: &device.file_system,
            holds: device.holds.iter().map(Role::name_on_a_device).collect(),
            mounted_with_discard: device.discards_at_once,
            operations_per_second: device.operations().map(rounded),
            bytes_per_second: device.bytes().map(rounded),
            reads_per_second: rate(Signal::DeviceReads),
            writes_per_second: rate(Signal::DeviceWrites),
            read_bytes_per_second: rate(Signal::DeviceBytesRead),
            write_bytes_per_second: rate(Signal::DeviceBytesWritten),
            flushes_per_second: rate(Signal::DeviceFlushes),
            latency_us: LatenciesJson {
                mean: micros(device.latency()),
                read: micros(device.read_latency()),
                write: micros(device.write_latency()),
                flush: micros(device.flush_latency()),
            },
            queue: device.queue().map(rounded),
            users: users.map(|users| users_json(&users, device)),
            busiest_program: hog.map(|hog| ProgramJson {
                name: &hog.name,
                pid: hog.pid,
                bytes_per_second: rounded(hog.rate),
            }),
            limits: set.chain(ceiling).collect(),
        }
    }
}

fn users_json(users: &Users, device: &Device) -> Map<String, Value> {
    let load = |Load { operations, bytes }| json!({ "operations_per_second": rounded(operations), "bytes_per_second": rounded(bytes) });
    let each = User::VARIANTS.iter().map(|&user| (<&str>::from(user), load(users.load(user))));
    let discards = ("discards", Load::of_discards(device).map_or(Value::Null, load));
    each.chain([discards]).map(|(name, load)| (name.into(), load)).collect()
}

impl LimitJson {
    fn new(set_by: &'static str, limit: &IoLimit) -> Self {
        Self {
            set_by,
            measure: limit.measure.into(),
            per_second: rounded(limit.per_second),
            used_ratio: limit.used_share().map(rounded),
        }
    }
}
