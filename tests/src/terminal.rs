//! fsynctop in a pseudo-terminal, with an emulator to read the screen from.

use std::{
    fs::File,
    io::{Read, Write},
    os::unix::process::CommandExt,
    process::{Child, Command},
    time::Instant,
};

use rustix::{
    event::{PollFd, PollFlags, Timespec, poll},
    pty::{OpenptFlags, ioctl_tiocgptpeer, openpt, unlockpt},
    termios::{LocalModes, Winsize, tcgetattr, tcsetwinsize},
};

use crate::{Fsynctop, PATIENCE};

pub struct Terminal {
    master: Option<File>,
    child: Child,
    emulator: vt100::Parser,
    /// Every byte that the program wrote.
    pub raw: Vec<u8>,
}

impl Terminal {
    pub(crate) fn open(tool: &Fsynctop, columns: u16, rows: u16) -> Self {
        let flags = OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC;
        let master = openpt(flags).unwrap();
        unlockpt(&master).unwrap();
        tcsetwinsize(&master, size(columns, rows)).unwrap();
        let side = || ioctl_tiocgptpeer(&master, flags).unwrap();
        let mut command: Command = tool.command();
        command.env("TERM", "xterm-256color").stdin(side()).stdout(side()).stderr(side());
        let become_session_leader = || {
            rustix::process::setsid()?;
            Ok(rustix::process::ioctl_tiocsctty(rustix::stdio::stdin())?)
        };
        // SAFETY: the closure makes only system calls.
        let child = unsafe { command.pre_exec(become_session_leader) }.spawn().unwrap();
        Self {
            master: Some(master.into()),
            child,
            emulator: vt100::Parser::new(rows.try_into().unwrap(), columns.try_into().unwrap(), 0),
            raw: Vec::new(),
        }
    }

    pub fn pid(&self) -> u32 {
        self.child.id()
    }

    fn master(&self) -> &File {
        self.master.as_ref().unwrap()
    }

    pub fn press(&mut self, keys: &str) {
        self.master().write_all(keys.as_bytes()).unwrap();
    }

    /// Waits for the redraw. The emulator keeps its size, since it cannot be as small as a terminal.
    pub fn resize(&mut self, columns: u16, rows: u16) {
        const CLEAR: &[u8] = b"\x1b[2J";
        let drawn = self.raw.len();
        tcsetwinsize(self.master(), size(columns, rows)).unwrap();
        let started = Instant::now();
        while !self.raw[drawn..].windows(CLEAR.len()).any(|bytes| bytes == CLEAR) {
            assert!(
                self.read_some(5) || self.is_running(),
                "died at {columns}×{rows}:\n{}",
                self.screen()
            );
            assert!(started.elapsed() < PATIENCE, "no redraw at {columns}×{rows}");
        }
    }

    fn read_some(&mut self, wait_ms: i64) -> bool {
        let wait = Timespec { tv_sec: 0, tv_nsec: wait_ms * 1_000_000 };
        let mut bytes = [0; 1 << 16];
        let is_ready = poll(&mut [PollFd::new(self.master(), PollFlags::IN)], Some(&wait)) == Ok(1);
        let length = if is_ready { self.master().read(&mut bytes).unwrap_or(0) } else { 0 };
        self.emulator.process(&bytes[..length]);
        self.raw.extend(&bytes[..length]);
        length > 0
    }

    /// A busy kernel may hand over the parts of one write far apart. ratatui ends each frame by
    /// hiding the cursor.
    fn is_amid_a_frame(&self) -> bool {
        self.emulator.screen().alternate_screen() && !self.raw.ends_with(b"\x1b[?25l")
    }

    /// The screen, once the frame being drawn is complete.
    pub fn screen(&mut self) -> String {
        let started = Instant::now();
        while self.read_some(20) || (self.is_amid_a_frame() && self.is_running()) {
            assert!(started.elapsed() < PATIENCE, "the frame never ended");
        }
        self.emulator.screen().rows(0, u16::MAX).collect::<Vec<_>>().join("\n")
    }

    /// As of the last `screen`.
    pub fn cells(&self) -> vt100::Screen {
        self.emulator.screen().clone()
    }

    #[track_caller]
    pub fn until(&mut self, what: &str, mut holds: impl FnMut(&str) -> bool) -> String {
        let started = Instant::now();
        loop {
            let (is_running, screen) = (self.is_running(), self.screen());
            if holds(&screen) {
                return screen;
            }
            assert!(is_running && started.elapsed() < PATIENCE, "never saw {what}:\n{screen}");
        }
    }

    #[track_caller]
    pub fn shows(&mut self, text: &str) -> String {
        self.until(text, |screen| screen.contains(text))
    }

    /// The figure in the tile with this title.
    pub fn tile(screen: &str, title: &str) -> Option<f64> {
        let mut lines = screen.lines().skip_while(|line| !line.contains("╭ txn/s"));
        let index =
            lines.next()?.split('╭').position(|tile| tile.starts_with(&format!(" {title} ")))?;
        lines.next()?.split('│').nth(2 * index - 1)?.trim().replace(',', "").parse().ok()
    }

    pub fn is_restored(&self) -> bool {
        let (screen, modes) =
            (self.emulator.screen(), tcgetattr(self.master()).unwrap().local_modes);
        !screen.alternate_screen()
            && !screen.hide_cursor()
            && modes.contains(LocalModes::ECHO | LocalModes::ICANON)
    }

    fn is_running(&mut self) -> bool {
        self.child.try_wait().unwrap().is_none()
    }

    /// As when SSH drops.
    pub fn hang_up(&mut self) {
        self.master = None;
    }

    pub fn wait(&mut self) -> Option<i32> {
        crate::wait_until("fsynctop ends", || {
            let has_ended = !self.is_running();
            while self.master.is_some() && self.read_some(1) {}
            has_ended
        });
        self.child.wait().unwrap().code()
    }

    /// Quits by key, and checks that all is well afterwards.
    #[track_caller]
    pub fn quit(&mut self) {
        self.press("q");
        assert_eq!(self.wait(), Some(0), "{}", self.screen());
        assert!(self.is_restored());
    }
}

fn size(columns: u16, rows: u16) -> Winsize {
    Winsize { ws_row: rows, ws_col: columns, ws_xpixel: 0, ws_ypixel: 0 }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
