//! A process that syncs on command: a JSON array in, a JSON value out, one a line.

use std::{
    collections::BTreeSet,
    fs::{self, File},
    io::{Write, stdin},
    os::{
        fd::AsRawFd,
        unix::fs::{FileExt, OpenOptionsExt},
    },
    sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed},
    time::{Duration, Instant},
};

use serde_json::{Value, json};

fn main() {
    let mut file = None;
    let mut lines = stdin().lines();
    while let Some(line) = lines.next() {
        let words: Value = serde_json::from_str(&line.unwrap()).unwrap();
        let (text, count) = (words[1].as_str().unwrap_or(""), words[2].as_u64().unwrap_or(1));
        let mut reply = Value::Null;
        match words[0].as_str().unwrap() {
            "open" => file = Some(open(text, words[2].as_i64().unwrap_or(0) as i32)),
            "close" => file = None,
            "call" => reply = time_calls(file.as_ref().unwrap(), text, count),
            "threads" => std::thread::scope(|scope| {
                for _ in 0..count {
                    scope.spawn(|| file.as_ref().unwrap().sync_all().unwrap());
                }
            }),
            "until told" => {
                reply =
                    json!(sync_during(file.as_ref().unwrap(), text == "append", count, || drop(
                        lines.next()
                    )))
            }
            "after work" => reply = sync_after_work(file.as_ref().unwrap(), count),
            "churn" => reply = json!(churn(text, count)),
            "bursts" => reply = json!({ "nanos": bursts(file.as_ref().unwrap(), text, count) }),
            "paced" => reply = json!(paced(file.as_ref().unwrap(), text.parse().unwrap(), count)),
            "chroot" => std::os::unix::fs::chroot(text).unwrap(),
            // SAFETY: no such descriptor is open.
            "bad descriptor" => reply = json!(unsafe { libc::fsync(987_654) }),
            other => panic!("unknown command {other}"),
        }
        println!("{reply}");
    }
}

fn open(path: &str, flags: i32) -> File {
    if fs::metadata(path).is_ok_and(|metadata| metadata.is_dir()) {
        return File::open(path).unwrap();
    }
    File::options().create(true).truncate(false).write(true).custom_flags(flags).open(path).unwrap()
}

/// The caller's own view, which is the tests' oracle for latency.
fn time_calls(mut file: &File, syscall: &str, count: u64) -> Value {
    let mut errors = 0;
    let mut time = |_| {
        let started = Instant::now();
        let outcome = match syscall {
            "fsync" => file.sync_all(),
            "fdatasync" => file.sync_data(),
            "msync" => msync(libc::MS_SYNC),
            "msync later" => msync(libc::MS_ASYNC),
            "write" => file.write_all(b"x"),
            _ => file.write_all_at(b"x", 0),
        };
        errors += u64::from(outcome.is_err());
        started.elapsed()
    };
    let mut times: Vec<_> = (0..count).map(&mut time).collect();
    times.sort();
    json!({ "p50_us": times[times.len() / 2].as_secs_f64() * 1e6, "errors": errors })
}

/// Of a page of this program, which is clean.
fn msync(flags: i32) -> std::io::Result<()> {
    let page = (msync as *const ()).map_addr(|address| address & !0xffff).cast_mut();
    // SAFETY: the call changes no memory, and fails on an address that is not mapped.
    match unsafe { libc::msync(page.cast(), 1, flags) } {
        0 => Ok(()),
        _ => Err(std::io::Error::last_os_error()),
    }
}

/// Writes and syncs in each thread until `wait` returns. Returns how often.
fn sync_during(file: &File, appends: bool, threads: u64, wait: impl FnOnce()) -> u64 {
    let (is_over, issued) = (AtomicBool::new(false), AtomicU64::new(0));
    std::thread::scope(|scope| {
        for _ in 0..threads {
            scope.spawn(|| {
                while !is_over.load(Relaxed) {
                    let end = appends.then(|| file.metadata().unwrap().len());
                    file.write_all_at(b"x", end.unwrap_or(0)).unwrap();
                    // A sync that fails, as on /dev/null, counts too.
                    let _ = file.sync_data();
                    issued.fetch_add(1, Relaxed);
                }
            });
        }
        wait();
        is_over.store(true, Relaxed);
    });
    issued.into_inner()
}

/// Computes for 2 ms before each sync. Returns the mean wait for a core inside the syncs, by /proc.
fn sync_after_work(file: &File, count: u64) -> Value {
    let queued_ns = || -> f64 {
        let counters = fs::read_to_string("/proc/thread-self/schedstat").unwrap();
        counters.split(' ').nth(1).unwrap().parse().unwrap()
    };
    let mut sum_ns = 0.0;
    for _ in 0..count {
        let started = Instant::now();
        while started.elapsed() < Duration::from_millis(2) {}
        let before = queued_ns();
        file.sync_all().unwrap();
        sum_ns += queued_ns() - before;
    }
    json!({ "waiting_for_cpu_us": sum_ns / 1e3 / count as f64 })
}

/// Creates, syncs, closes and unlinks; file `n` gets `n % 3 + 1` syncs. Returns the descriptors used.
fn churn(directory: &str, files: u64) -> BTreeSet<i32> {
    let cycle = |number: u64| {
        let path = format!("{directory}/f{number:06}");
        let file = File::create(&path).unwrap();
        for _ in 0..=number % 3 {
            file.sync_all().unwrap();
        }
        let descriptor = file.as_raw_fd();
        drop(file);
        fs::remove_file(path).unwrap();
        descriptor
    };
    (0..files).map(cycle).collect()
}

/// Nanoseconds a call, in the median burst. The pauses let a tracer keep up.
fn bursts(file: &File, syscall: &str, count: u64) -> f64 {
    const CALLS: u32 = 2_000;
    let is_sync = syscall == "fsync";
    let burst = |_| {
        std::thread::sleep(Duration::from_millis(10));
        let started = Instant::now();
        for _ in 0..CALLS {
            if is_sync {
                file.sync_all().unwrap();
            } else {
                std::hint::black_box(rustix::process::getppid());
            }
        }
        started.elapsed()
    };
    let mut times: Vec<_> = (0..count).map(burst).collect();
    times.sort();
    times[times.len() / 2].as_nanos() as f64 / f64::from(CALLS)
}

/// Syncs at a rate, or as fast as it can, and returns how often.
fn paced(file: &File, rate: f64, seconds: u64) -> u64 {
    let (started, mut issued) = (Instant::now(), 0);
    while started.elapsed().as_secs() < seconds {
        if issued as f64 > started.elapsed().as_secs_f64() * rate {
            std::thread::sleep(Duration::from_millis(1));
        } else {
            file.sync_all().unwrap();
            issued += 1;
        }
    }
    issued
}
