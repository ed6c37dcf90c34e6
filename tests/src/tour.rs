//! The demo's tour in a terminal, with a way in to its server.

use std::{fs, path::Path};

use crate::{Client, Scratch, Terminal, fsynctop, scratch};

pub struct Tour {
    pub terminal: Terminal,
    /// The demo's `$TMPDIR`.
    pub directory: Scratch,
}

impl Tour {
    pub const NEXT: &str = "\x1b[C";
    pub const BACK: &str = "\x1b[D";
    /// Each one's title, and what the verdict has to say of it.
    pub const TROUBLES: [(&str, &str); 4] = [
        ("the volume's IOPS run out", "the log volume is most likely throttled"),
        ("a forgotten transaction", "row locks that an open transaction keeps"),
        ("one huge transaction", "going into the binlog"),
        ("a hot row", "a queue for the same rows"),
    ];

    pub fn start(binary: &Path, flags: &str, columns: u16, rows: u16) -> Self {
        let directory = scratch();
        let demo = fsynctop(&format!("demo --tour {flags} --server-binary")).args([binary]);
        let mut terminal = demo.env("TMPDIR", &directory.root()).in_terminal(columns, rows);
        terminal.shows("→ next");
        Self { terminal, directory }
    }

    pub fn server_pid(&self) -> u32 {
        fs::read_to_string(self.file("mysql.pid")).unwrap().trim().parse().unwrap()
    }

    pub fn client(&self) -> Client {
        Client::connect(&self.file("mysql.sock")).unwrap()
    }

    fn file(&self, name: &str) -> String {
        let own = fs::read_dir(self.directory.root()).unwrap().next().unwrap().unwrap();
        own.path().join(name).display().to_string()
    }
}
