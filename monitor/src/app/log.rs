//! The diagnostic log of `--log-file`.
//!
//! Any thread may log, the engine and the settings guard among them, so none of them touches the
//! file: its disk may be the one that has stalled.

use std::{
    fs::File,
    io,
    io::{IsTerminal, Write},
    os::unix::fs::OpenOptionsExt,
    path::Path,
    sync::{
        atomic::{AtomicBool, Ordering::Relaxed},
        mpsc::{Receiver, channel},
    },
    time::Duration,
};

use anyhow::{Context, Result, bail, ensure};
use tracing_subscriber::{filter::Targets, fmt, layer::SubscriberExt};

use super::console;
use crate::{
    host::{Invoker, Spool},
    model::foreign,
};

const DEFAULT_FILTER: &str = "debug";
const FLUSH_PATIENCE: Duration = Duration::from_secs(2);

/// The spool has had no room for some event.
static HAS_DROPPED: AtomicBool = AtomicBool::new(false);

/// Writes the rest of the log when dropped.
pub struct Log {
    spool: Spool,
    written: Receiver<io::Result<()>>,
}

impl Log {
    pub fn start(path: &Path) -> Result<Self> {
        let filter = filter()?;
        let (owner, name) = (Invoker::current(), path.display());
        // Opening a pipe would wait for its reader.
        let mut options = File::options();
        options.create(true).append(true).mode(0o600).custom_flags(libc::O_NONBLOCK);
        let file = match owner.run(|| options.open(path)) {
            Err(error) if error.raw_os_error() == Some(libc::ENXIO) => {
                bail!("nothing reads {name}: start its reader first, or give --log-file a file")
            }
            file => file.with_context(|| format!("choose another --log-file than {name}"))?,
        };
        rustix::fs::fcntl_setfl(&file, rustix::fs::OFlags::APPEND)?;
        ensure!(!file.is_terminal(), "{name} is a terminal: give --log-file a file, and tail it");

        let (spool, (announce, written)) = (Spool::default(), channel());
        let input = spool.clone();
        std::thread::spawn(move || {
            announce.send(owner.assume_on_this_thread().and_then(|()| input.drain_into(&file)))
        });
        let output = spool.clone();
        let events = fmt::layer()
            .with_thread_names(true)
            // Its own errors would go to standard error, over the screen.
            .log_internal_errors(false)
            .with_writer(move || EventWriter(output.clone()));
        tracing::subscriber::set_global_default(
            tracing_subscriber::registry().with(filter).with(events),
        )?;

        let kernel = rustix::system::uname();
        let (version, uid) = (env!("CARGO_PKG_VERSION"), rustix::process::geteuid().as_raw());
        tracing::info!(version, kernel = ?kernel.release(), uid, "started");
        Ok(Self { spool, written })
    }
}

/// Any word passes for a module's name, so a mistyped level would silently empty the log.
fn filter() -> Result<Targets> {
    let text = console::environment_variable("RUST_LOG").unwrap_or(DEFAULT_FILTER.into());
    if let Ok(filter) = text.parse::<Targets>()
        && (filter.default_level().is_some()
            || filter.iter().any(|(module, _)| module.starts_with("fsynctop")))
    {
        return Ok(filter);
    }
    bail!("RUST_LOG={text} selects nothing of fsynctop's: try info, or fsynctop::mysql=trace")
}

impl Drop for Log {
    fn drop(&mut self) {
        self.spool.close();
        match self.written.recv_timeout(FLUSH_PATIENCE) {
            Ok(Ok(())) if !HAS_DROPPED.load(Relaxed) => {}
            Ok(Ok(())) => console::say("the log is incomplete: its disk did not keep up"),
            Ok(Err(error)) => console::say(&format!("the log is incomplete: {error}")),
            Err(_) => console::say("the log is incomplete: its disk has stalled"),
        }
    }
}

/// Is given one whole event at a time. Indents its further lines, so that a server's text can
/// neither pass for an event nor steer the terminal that shows the log.
struct EventWriter(Spool);

impl Write for EventWriter {
    fn write(&mut self, event: &[u8]) -> io::Result<usize> {
        let text = String::from_utf8_lossy(event);
        let lines: Vec<_> = text.lines().map(foreign::printable).collect();
        if self.0.write_all(format!("{}\n", lines.join("\n    ")).as_bytes()).is_err() {
            HAS_DROPPED.store(true, Relaxed);
        }
        Ok(event.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
