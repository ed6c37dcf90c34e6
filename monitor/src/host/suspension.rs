//! Holds back Ctrl-Z for as long as something must not be left unattended.

use std::{
    sync::atomic::{AtomicBool, Ordering::SeqCst},
    time::Duration,
};

static IS_WANTED: AtomicBool = AtomicBool::new(false);

/// While it lives, a request to suspend only waits. Dropping it grants the request.
pub struct Wakefulness(());

extern "C" fn note_the_request(_: libc::c_int) {
    IS_WANTED.store(true, SeqCst);
}

/// The present action for a signal: `SIG_DFL`, `SIG_IGN` or a handler.
pub fn action_for(signal: libc::c_int) -> libc::sighandler_t {
    // SAFETY: zeroes make a valid `sigaction`, and without a new action the call only reads.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &raw mut action);
        action.sa_sigaction
    }
}

impl Wakefulness {
    /// `None` where the signal does not suspend anyway.
    pub fn begin() -> Option<Self> {
        if action_for(libc::SIGTSTP) != libc::SIG_DFL {
            return None;
        }
        let handler: extern "C" fn(libc::c_int) = note_the_request;
        // SAFETY: the handler only stores to an atomic.
        unsafe { libc::signal(libc::SIGTSTP, handler as libc::sighandler_t) };
        Some(Self(()))
    }
}

impl Drop for Wakefulness {
    fn drop(&mut self) {
        // SAFETY: neither call takes a pointer.
        unsafe {
            libc::signal(libc::SIGTSTP, libc::SIG_DFL);
            if is_wanted() {
                libc::raise(libc::SIGTSTP);
            }
        }
        IS_WANTED.store(false, SeqCst);
    }
}

/// Whether a request is waiting for a `Wakefulness` to end.
pub fn is_wanted() -> bool {
    IS_WANTED.load(SeqCst)
}

/// Suspends this job, and returns when it has been resumed.
pub fn suspend() -> rustix::io::Result<()> {
    rustix::process::kill_current_process_group(rustix::process::Signal::TSTP)?;
    while is_wanted() {
        std::thread::sleep(Duration::from_millis(10));
    }
    Ok(())
}
