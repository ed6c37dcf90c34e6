//! An outside client, which shares no code with fsynctop's load.

use std::process::{Command, Stdio};

use crate::{Background, Server, output_of, wait_until};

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

    /// Clients that each send one statement again and again. `options` are sysbench's.
    pub fn clients(&self, options: &str, statement: &str) -> Background {
        let script = format!(
            "function event() c = c or sysbench.sql.driver():connect(); c:query([[{statement}]]) end"
        );
        let script = self.setup.directory.write(&format!("{}.lua", statement.len()), script);
        let mut client = self.client();
        let before = client.status("Connections");
        let words = format!("{script} {options} --time=600 run");
        let running = Background::start(&mut self.sysbench_without_table().command(&words));
        wait_until("the clients connect", || client.status("Connections") > before);
        running
    }

    pub fn inserters(&self, count: u32) -> Background {
        self.clients(&format!("--threads={count}"), "INSERT INTO t (n) VALUES (1)")
    }

    pub fn sysbench_without_table(&self) -> Sysbench {
        Sysbench(self.socket())
    }
}
