//! Holds back Ctrl-Z, and the stops of a job in the background, for as long as something must not
//! be left unattended.

use std::{
    sync::atomic::{AtomicBool, Ordering::SeqCst},
    time::Duration,
};

/// Every stop that can be caught.
const STOPS: [libc::c_int; 3] = [libc::SIGTSTP, libc::SIGTTIN, libc::SIGTTOU];

static IS_WANTED: AtomicBool = AtomicBool::new(false);
static IS_BY_KEY: AtomicBool = AtomicBool::new(false);

/// While it lives, a request to suspend only waits. Dropping it grants the request.
pub struct Wakefulness {
    caught: Vec<libc::c_int>,
}

extern "C" fn note_the_request(signal: libc::c_int) {
    IS_BY_KEY.fetch_or(signal == libc::SIGTSTP, SeqCst);
    IS_WANTED.store(true, SeqCst);
}

/// For the rest of this run.
pub fn forbid() {
    for signal in STOPS {
        // SAFETY: ignoring a signal needs no handler.
        unsafe { libc::signal(signal, libc::SIG_IGN) };
    }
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
    pub fn begin() -> Self {
        let handler: extern "C" fn(libc::c_int) = note_the_request;
        let caught =
            Vec::from_iter(STOPS.into_iter().filter(|&stop| action_for(stop) == libc::SIG_DFL));
        for &signal in &caught {
            // SAFETY: the handler only stores to atomics.
            unsafe { libc::signal(signal, handler as libc::sighandler_t) };
        }
        Self { caught }
    }
}

impl Drop for Wakefulness {
    fn drop(&mut self) {
        // SAFETY: neither call takes a pointer.
        unsafe {
            for &signal in &self.caught {
                libc::signal(signal, libc::SIG_DFL);
            }
            // A call on the terminal is tried again, and so raises its own signal.
            if IS_BY_KEY.swap(false, SeqCst) {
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
