//! Recordings of days, made of a few real seconds by the rules in docs/internals/formats.md.

use std::{
    fs,
    fs::File,
    io::{BufWriter, Read, Write},
};

use crate::{Server, Value, number};

const HEADER_BYTES: usize = 16;
const FRAME_BYTES: usize = 12;

/// A real recording: of ordinary intervals, and then of a global read lock that stops all commits.
pub struct StagedStall {
    start: Value,
    ordinary: Vec<Value>,
    stalled: Vec<Value>,
    /// The live run's last verdict while the stall lasted.
    pub verdict: String,
}

impl StagedStall {
    pub fn record(server: &Server, flags: &str, ordinary_intervals: usize) -> Self {
        let file = server.setup.directory.at("staged.fsr");
        let mut watch = server.fsynctop(&format!("--record {file} {flags}")).watch();
        for _ in 0..ordinary_intervals {
            watch.until("an interval", |_| true);
        }
        let (_writers, mut locker) = (server.inserters(2), server.client());
        locker.run("FLUSH TABLES WITH READ LOCK");
        let line = watch.until("a stall", |line| line["stalls"][0]["seconds"].as_f64() > Some(1.5));
        let text_of = |line: &Value| line["verdict"]["text"].as_str().unwrap().to_owned();
        let verdict = std::cell::RefCell::new(text_of(&line));
        locker.run("UNLOCK TABLES");
        watch.until("its end", |line| {
            if text_of(line).starts_with("Nothing has committed") {
                verdict.replace(text_of(line));
            }
            line["stalls"][0].is_null()
        });
        let verdict = verdict.into_inner();
        watch.summary();

        let bytes = fs::read(file).unwrap();
        let mut ordinary = records_in(&bytes[HEADER_BYTES..]);
        // A busy host may have added some.
        for record in &mut ordinary {
            record["interval"]["pauses"] = Value::Array(Vec::new());
        }
        let (start, stalled) = (ordinary.remove(0), ordinary.split_off(ordinary_intervals));
        Self { start, ordinary, stalled, verdict }
    }

    /// The ordinary intervals are repeated, each as `step_seconds` long, so that the stall lies two
    /// thirds of the way through. A mark comes before it. It is in format version 1.
    pub fn write_days(&self, days: u64, step_seconds: u64, path: &str) {
        let mut file = BufWriter::new(File::create(path).unwrap());
        file.write_all(b"FSYNCTOP-REC\x01\0\0\0").unwrap();
        let mut compressor = zstd::Encoder::new(Vec::new(), 1).unwrap();
        compressor.window_log(19).unwrap();
        let mut append = |record: &Value| {
            compressor.write_all(&serde_json::to_vec(record).unwrap()).unwrap();
            compressor.flush().unwrap();
            file.write_all(&chunk(&std::mem::take(compressor.get_mut()))).unwrap();
        };
        let end_of = |record: &Value| number(&record["interval"]["end_unix_ms"]) as u64;
        let (count, step_ms) = (days * 86_400 / step_seconds, step_seconds * 1_000);
        let before = count * 2 / 3;
        let mut unix_ms = end_of(self.ordinary.last().unwrap()) - before * step_ms;
        let mut ordinary = self.ordinary.clone();
        append(&self.start);
        for index in 0..count {
            if index == before {
                self.stalled.iter().for_each(&mut append);
                unix_ms = end_of(self.stalled.last().unwrap());
            }
            unix_ms += step_ms;
            let record = &mut ordinary[index as usize % self.ordinary.len()];
            let interval = &mut record["interval"];
            (interval["end_unix_ms"], interval["seconds"]) = (unix_ms.into(), step_seconds.into());
            interval["marks"] = Vec::from_iter((index == before / 2).then_some("a deploy")).into();
            // A recorder keeps a slice of the timeline about this often.
            interval["slices"] = match index % 120 {
                0 => self.ordinary[0]["interval"]["slices"].clone(),
                _ => Value::Null,
            };
            append(record);
        }
        file.write_all(&chunk(&[])).unwrap();
    }
}

fn chunk(payload: &[u8]) -> Vec<u8> {
    let length = (payload.len() as u32).to_le_bytes();
    let [of_length, of_payload] =
        [&length, payload].map(|bytes| crc32fast::hash(bytes).to_le_bytes());
    [&length, &of_length, &of_payload, payload].concat()
}

/// Of a file with one block.
fn records_in(mut chunks: &[u8]) -> Vec<Value> {
    let mut stream = Vec::new();
    while let Some(&length) = chunks.first_chunk() {
        let (chunk, rest) = chunks.split_at(FRAME_BYTES + u32::from_le_bytes(length) as usize);
        stream.extend(chunk[FRAME_BYTES..].strip_prefix(b"R").unwrap_or_default());
        chunks = rest;
    }
    // The stream is flushed but never ended, which the decoder reports after its last byte.
    let mut json = Vec::new();
    zstd::Decoder::new(&stream[..]).unwrap().read_to_end(&mut json).unwrap_err();
    serde_json::Deserializer::from_slice(&json).into_iter().map(Result::unwrap).collect()
}
