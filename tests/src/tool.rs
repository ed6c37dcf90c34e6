//! Runs the fsynctop binary.

use std::{
    ffi::{OsStr, OsString},
    fs,
    io::{BufRead, BufReader},
    os::{fd::AsRawFd, unix::process::CommandExt},
    path::PathBuf,
    process::{Child, Command, Stdio},
    sync::{
        LazyLock,
        mpsc::{Receiver, channel},
    },
    time::Instant,
};

use crate::{Container, NOBODY, PATIENCE, Signal, Terminal, Value, output_of, path};

/// A copy that every user can run.
static BINARY: LazyLock<PathBuf> = LazyLock::new(|| {
    // Suites that run side by side have the same process id, each in its own namespace.
    let suite = std::env::current_exe().unwrap();
    let name = format!("fsynctop-{}-{}", suite.file_name().unwrap().display(), std::process::id());
    let copy = path("FSYNCTOP_TEST_SCRATCH").join(name);
    // Another program writes it, so that no child of ours inherits it open for writing.
    output_of(Command::new("cp").arg(path("FSYNCTOP_TEST_BINARY")).arg(&copy));
    copy
});

#[derive(Clone)]
pub struct Fsynctop {
    words: Vec<OsString>,
    environment: Vec<(String, String)>,
    container: Option<Container>,
    is_a_job: bool,
}

/// The binary with arguments that are separated by spaces.
pub fn fsynctop(words: &str) -> Fsynctop {
    program(&BINARY).args(words.split_whitespace())
}

/// Another build of it, or another program to be run in the same ways.
pub fn program(binary: &std::path::Path) -> Fsynctop {
    let tool = Fsynctop {
        words: vec![binary.into()],
        environment: Vec::new(),
        container: None,
        is_a_job: false,
    };
    tool.env("LANG", "C.UTF-8").env("HOME", "/nonexistent")
}

impl Fsynctop {
    pub fn args(mut self, arguments: impl IntoIterator<Item: AsRef<OsStr>>) -> Self {
        self.words.extend(arguments.into_iter().map(|argument| argument.as_ref().into()));
        self
    }

    pub fn env(mut self, name: &str, value: &str) -> Self {
        self.environment.push((name.into(), value.into()));
        self
    }

    /// Runs it through another program, such as `unshare --mount`.
    pub fn under(mut self, program: &[&str]) -> Self {
        self.words.splice(..0, program.iter().map(Into::into));
        self
    }

    /// `capabilities` as setpriv takes them: `+bpf,+perfmon`, or `-all`.
    pub fn as_nobody(self, capabilities: &str) -> Self {
        let flags = format!(
            "setpriv --reuid={NOBODY} --regid={NOBODY} --clear-groups --inh-caps={capabilities} \
             --ambient-caps={capabilities}"
        );
        self.under(&flags.split(' ').collect::<Vec<_>>())
    }

    /// With the shipped unit's capabilities, and the tracefs that it asks for.
    pub fn as_the_service(self) -> Self {
        let script = r#"mount -t tracefs tracefs /sys/kernel/tracing 2>/dev/null; exec "$@""#;
        self.as_nobody("+bpf,+perfmon,+dac_read_search,+sys_ptrace")
            .under(&["unshare", "--mount", "sh", "-c", script, "sh"])
    }

    /// As sudo would run it for the user nobody.
    pub fn behind_sudo(self) -> Self {
        self.env("SUDO_UID", &NOBODY.to_string()).env("SUDO_GID", &NOBODY.to_string())
    }

    pub fn inside(self, container: &Container) -> Self {
        Self { container: Some(container.clone()), ..self }
    }

    /// In a process group of its own, as a shell would start it.
    pub fn as_a_job(self) -> Self {
        Self { is_a_job: true, ..self }
    }

    pub fn command(&self) -> Command {
        let mut command = Command::new(&self.words[0]);
        command.args(&self.words[1..]).envs(self.environment.clone()).stdin(Stdio::null());
        if self.is_a_job {
            command.process_group(0);
        }
        let heed_signals = || {
            for signal in [libc::SIGINT, libc::SIGHUP] {
                // SAFETY: the default action needs no handler.
                unsafe { libc::signal(signal, libc::SIG_DFL) };
            }
            Ok(())
        };
        // The tests themselves may run under nohup, or in a script's background.
        // SAFETY: the closure makes only system calls.
        unsafe { command.pre_exec(heed_signals) };
        command
    }

    pub fn spawn(self) -> Running {
        let (mut command, stderr) = (self.command(), tempfile::tempfile().unwrap());
        command.stdout(Stdio::piped()).stderr(stderr.try_clone().unwrap());
        let mut child = Container::spawn_in(self.container.as_ref(), &mut command);
        let (sender, lines) = channel();
        let stdout = BufReader::new(child.stdout.take().unwrap());
        std::thread::spawn(move || {
            for line in stdout.lines() {
                if sender.send(line.unwrap()).is_err() {
                    break;
                }
            }
        });
        Running { child, lines, stderr, seen: Vec::new(), start: Value::Null }
    }

    pub fn run(self) -> Finished {
        self.spawn().wait()
    }

    /// Runs it to a successful end with JSON output.
    #[track_caller]
    pub fn json(self) -> Finished {
        self.args(["--format", "json"]).run().succeeded()
    }

    /// Starts it with JSON output, and waits for the `start` line.
    #[track_caller]
    pub fn watch(mut self) -> Running {
        if !self.words.contains(&"--interval".into()) {
            self = self.args(["--interval", "200ms"]);
        }
        let mut running = self.args(["--format", "json"]).spawn();
        running.start = running.until("the start", |line| line["type"] == "start");
        running
    }

    pub fn in_terminal(self, columns: u16, rows: u16) -> Terminal {
        Terminal::open(&self, columns, rows)
    }
}

pub struct Running {
    child: Child,
    lines: Receiver<String>,
    stderr: fs::File,
    seen: Vec<String>,
    pub start: Value,
}

impl Running {
    pub fn pid(&self) -> u32 {
        self.child.id()
    }

    /// The next JSON line that satisfies `wanted`.
    #[track_caller]
    pub fn until(&mut self, what: &str, mut wanted: impl FnMut(&Value) -> bool) -> Value {
        let deadline = Instant::now() + PATIENCE;
        while let Ok(line) =
            self.lines.recv_timeout(deadline.saturating_duration_since(Instant::now()))
        {
            let value = serde_json::from_str(&line).unwrap();
            self.seen.push(line);
            if wanted(&value) {
                return value;
            }
        }
        panic!("never saw {what}; last: {:?}\n{}", self.seen.last().cloned(), self.stderr());
    }

    /// Waits for an interval that began after this call and in which everything is known.
    #[track_caller]
    pub fn settle(&mut self) -> Value {
        self.seen.extend(self.lines.try_iter());
        self.until("an interval", |_| true);
        self.until("an interval without a gap", |line| line["gap_seconds"] == 0.0)
    }

    /// Interrupts it, and returns the summary.
    #[track_caller]
    pub fn summary(self) -> Value {
        self.end_with(Signal::INT).succeeded().last()
    }

    pub fn end_with(self, signal: Signal) -> Finished {
        crate::signal(self.pid(), signal);
        self.wait()
    }

    pub fn wait(mut self) -> Finished {
        self.seen.extend(std::iter::from_fn(|| self.lines.recv_timeout(2 * PATIENCE).ok()));
        crate::wait_until("fsynctop ends", || self.child.try_wait().unwrap().is_some());
        let code = self.child.wait().unwrap().code();
        Finished { code, stdout: self.seen.join("\n"), stderr: self.stderr() }
    }

    /// Waits for this on its standard error.
    #[track_caller]
    pub fn says(&self, text: &str) {
        crate::wait_until(text, || self.stderr().contains(text));
    }

    /// Opened anew, since the program shares the first descriptor's position.
    fn stderr(&self) -> String {
        fs::read_to_string(format!("/proc/self/fd/{}", self.stderr.as_raw_fd())).unwrap()
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

#[derive(Debug)]
pub struct Finished {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Finished {
    #[track_caller]
    pub fn succeeded(self) -> Self {
        assert_eq!(self.code, Some(0), "{}\n{}", self.stdout, self.stderr);
        self
    }

    /// Ended with this status and a message that has each of `parts`, without a panic.
    #[track_caller]
    pub fn failed(self, code: i32, parts: &[&str]) -> Self {
        assert_eq!(self.code, Some(code), "{}\n{}", self.stdout, self.stderr);
        for part in parts {
            crate::assert_contains(&self.stderr, part);
        }
        assert!(
            !self.stderr.contains("panicked") && !self.stderr.contains("backtrace"),
            "{}",
            self.stderr
        );
        self
    }

    pub fn of_type(&self, kind: &str) -> Vec<Value> {
        let lines = self.stdout.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
        lines.filter(|line| line["type"] == kind).collect()
    }

    pub fn last(&self) -> Value {
        serde_json::from_str(self.stdout.lines().last().unwrap()).unwrap()
    }
}
