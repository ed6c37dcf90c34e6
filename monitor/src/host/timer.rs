//! A timer for the engine, which wakes some fifteen times a second to see whether commits still flow.
//!
//! tokio's own would wake it twice for each, as a deadline moves down the levels of its wheel.

use std::{io, os::fd::OwnedFd, time::Duration};

use rustix::time::{
    Itimerspec, TimerfdClockId, TimerfdFlags, TimerfdTimerFlags, Timespec, timerfd_create,
    timerfd_settime,
};
use tokio::io::{Interest, unix::AsyncFd};

pub struct Timer(AsyncFd<OwnedFd>);

impl Timer {
    pub fn new() -> io::Result<Self> {
        let flags = TimerfdFlags::NONBLOCK | TimerfdFlags::CLOEXEC;
        let timer = timerfd_create(TimerfdClockId::Monotonic, flags)?;
        // SAFETY: the descriptor is owned, and is never replaced.
        Ok(Self(unsafe { AsyncFd::register_with_interest(timer, Interest::READABLE) }?))
    }

    /// After one that was cancelled, it may return early.
    pub async fn sleep(&self, time: Duration) -> io::Result<()> {
        // Zero would switch it off.
        let it_value = time.max(Duration::from_nanos(1)).try_into().map_err(io::Error::other)?;
        let once = Itimerspec { it_value, it_interval: Timespec::default() };
        timerfd_settime(&self.0, TimerfdTimerFlags::empty(), &once)?;
        // Setting it has cleared its count, so it need not be read.
        self.0.readable().await?.clear_ready();
        Ok(())
    }
}
