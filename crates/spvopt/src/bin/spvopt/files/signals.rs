//! Putting off the signals that end a run, such as Ctrl-C, while a file is half written.

pub use system::{hold, hold_for_all_threads};

/// No handler is installed, so a signal still ends the run as it would have, and one that is ignored stays ignored.
#[cfg(unix)]
mod system {
    use nix::sys::signal::{SigSet, SigmaskHow, Signal, raise};
    use std::sync::{PoisonError, RwLock};

    /// Each write shares it, and a signal that is about to end the run takes it.
    static WRITING: RwLock<()> = RwLock::new(());

    fn endings() -> SigSet {
        use Signal::{SIGALRM, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGXCPU};
        [SIGALRM, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGXCPU].into_iter().collect()
    }

    /// Runs `write` to its end. With several threads, [`hold_for_all_threads`] must come first.
    pub fn hold<T>(write: impl FnOnce() -> T) -> T {
        let _writing = WRITING.read().unwrap_or_else(PoisonError::into_inner);
        // `SIGXFSZ` stays blocked, so that passing a limit on a file's size is an error like any other.
        let earlier = (endings() | Signal::SIGXFSZ).thread_swap_mask(SigmaskHow::SIG_BLOCK);
        let written = write();
        _ = earlier.and_then(|earlier| (earlier | Signal::SIGXFSZ).thread_set_mask());
        written
    }

    /// A signal goes to any thread that does not block it. So this thread and those that it starts block them all, and
    /// one more takes each and lets it through once no file is being written.
    pub fn hold_for_all_threads() {
        let Ok(earlier) = endings().thread_swap_mask(SigmaskHow::SIG_BLOCK) else { return };
        let watch = move || {
            while let Ok(signal) = endings().wait() {
                let _no_writing = WRITING.write().unwrap_or_else(PoisonError::into_inner);
                _ = earlier.thread_set_mask().and_then(|()| raise(signal)).and_then(|()| endings().thread_block());
            }
        };
        if std::thread::Builder::new().spawn(watch).is_err() {
            _ = earlier.thread_set_mask();
        }
    }
}

#[cfg(windows)]
mod system {
    use std::process;
    use std::sync::{Once, PoisonError, RwLock};

    /// Each write shares it, and the handler takes it.
    static WRITING: RwLock<()> = RwLock::new(());
    /// The status with which Windows' own handler ends a program.
    const STATUS_CONTROL_C_EXIT: i32 = 0xC000_013A_u32.cast_signed();

    pub fn hold<T>(write: impl FnOnce() -> T) -> T {
        hold_for_all_threads();
        let _writing = WRITING.read().unwrap_or_else(PoisonError::into_inner);
        write()
    }

    pub fn hold_for_all_threads() {
        static HANDLER: Once = Once::new();
        let end = || {
            let _no_writing = WRITING.write().unwrap_or_else(PoisonError::into_inner);
            process::exit(STATUS_CONTROL_C_EXIT)
        };
        HANDLER.call_once(|| _ = ctrlc::set_handler(end));
    }
}

#[cfg(not(any(unix, windows)))]
mod system {
    pub fn hold<T>(write: impl FnOnce() -> T) -> T {
        write()
    }

    pub fn hold_for_all_threads() {}
}
