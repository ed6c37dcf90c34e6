//! An outside client, which shares no code with fsynctop's load.

use std::process::{Command, Stdio};

use crate::{Server, output_of};

/// Holds the server's socket.
pub struct Sysbench(String);

impl Sysbench {
    pub fn command(&self, words: &str) -> Command {
        let mut command = Command::new("sysbench");
        command.args(["--db-driver=mysql", "--mysql-user=root", "--mysql-db=test"]);
        command.arg(format!("--mysql-socket={}", self.0)).args(words.split(' '));
        command
    }

    /// Returns transactions a second.
    pub fn run(&self, words: &str) -> f64 {
        let report = output_of(self.command(words).arg("run"));
        let line = report.lines().find(|line| line.contains("transactions:")).unwrap();
        line.split(['(', ' ']).rev().nth(2).unwrap().parse().unwrap()
    }

    /// Runs until the server goes, or for ten minutes.
    pub fn run_in_background(&self, words: &str) {
        let mut command = self.command(words);
        command.args(["--time=600", "run"]).stdout(Stdio::null()).stderr(Stdio::null());
        std::thread::spawn(move || command.status());
    }
}

impl Server {
    /// Prepares sysbench's table.
    pub fn sysbench(&self) -> Sysbench {
        let sysbench = self.sysbench_without_table();
        output_of(sysbench.command("oltp_insert --table-size=0").arg("prepare"));
        sysbench
    }

    pub fn sysbench_without_table(&self) -> Sysbench {
        Sysbench(self.socket())
    }
}
