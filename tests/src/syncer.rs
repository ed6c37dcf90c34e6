//! Drives the `syncer` program.

use std::{
    io::{BufRead, BufReader, Write},
    process::{Child, ChildStdout, Command, Stdio},
};

use crate::{Container, Fsynctop, Running, Value, fsynctop, json, number};

pub struct Syncer {
    child: Child,
    replies: BufReader<ChildStdout>,
}

impl Syncer {
    /// Cargo puts it beside the benchmark, and one directory above the tests.
    pub fn program() -> std::path::PathBuf {
        let this = std::env::current_exe().unwrap();
        this.ancestors()
            .map(|directory| directory.join("syncer"))
            .find(|path| path.is_file())
            .unwrap()
    }

    pub fn start(container: Option<&Container>) -> Self {
        let mut command = Command::new(Self::program());
        let mut child =
            Container::spawn_in(container, command.stdin(Stdio::piped()).stdout(Stdio::piped()));
        Self { replies: BufReader::new(child.stdout.take().unwrap()), child }
    }

    pub fn pid(&self) -> u32 {
        self.child.id()
    }

    /// fsynctop with `words`, tracing this process.
    pub fn fsynctop(&self, words: &str) -> Fsynctop {
        fsynctop(words).args(["--no-sql", "--pid", &self.pid().to_string()])
    }

    pub fn send(&mut self, command: Value) {
        writeln!(self.child.stdin.as_mut().unwrap(), "{command}").unwrap();
    }

    pub fn reply(&mut self) -> Value {
        let mut line = String::new();
        self.replies.read_line(&mut line).unwrap();
        serde_json::from_str(&line).unwrap()
    }

    pub fn ask(&mut self, command: Value) -> Value {
        self.send(command);
        self.reply()
    }

    /// Calls `syscall` on the open file.
    pub fn call(&mut self, syscall: &str, times: u64) -> Value {
        self.ask(json!(["call", syscall, times]))
    }

    /// Has `threads` write to the open file and sync it during `work`. Returns how often they did.
    pub fn keeps_syncing(&mut self, threads: u32, work: impl FnOnce()) -> f64 {
        self.keeps("overwrite", threads, work)
    }

    /// Likewise, where `pattern` is `overwrite` or `append`.
    pub fn keeps(&mut self, pattern: &str, threads: u32, work: impl FnOnce()) -> f64 {
        self.send(json!(["until told", pattern, threads]));
        work();
        number(&self.ask(json!("stop")))
    }

    /// Syncs until each watch has had enough samples, and returns their first lines with a split.
    pub fn until_split(&mut self, pattern: &str, watches: Vec<Running>) -> Vec<Value> {
        let split =
            |mut watch: Running| watch.until("a split", |line| !line["storage_us"].is_null());
        let mut lines = Vec::new();
        self.keeps(pattern, 1, || lines.extend(watches.into_iter().map(split)));
        lines
    }

    /// Opens a file, leaves it open, and syncs it.
    pub fn sync(&mut self, path: &str, times: u64) -> Value {
        self.ask(json!(["open", path]));
        self.call("fsync", times)
    }
}

impl Drop for Syncer {
    fn drop(&mut self) {
        let _ = self.child.kill();
        // One that hangs in a sync cannot be reaped until its disk answers.
        if !std::thread::panicking() {
            let _ = self.child.wait();
        }
    }
}
