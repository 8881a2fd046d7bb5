//! A temporary directory for an index that contains a copy of the user's text.

use std::path::PathBuf;
use std::{fs, io, process};

use anyhow::{Context, Result};
use tempfile::TempDir;

/// The exit status by which shells recognize an interrupted command.
const INTERRUPTED_STATUS: i32 = 130;
/// A running build may create a file while the directory is being removed.
const MAX_REMOVAL_ATTEMPTS: usize = 100;

/// Creates a directory that only its owner can enter. It is removed when it is dropped, or when a
/// signal ends the process.
pub fn create_private_directory() -> Result<TempDir> {
    let builder = &mut tempfile::Builder::new();
    // On other platforms, each user has a private temporary directory.
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
    let directory = builder.tempdir().context("cannot create a temporary directory; set TMPDIR")?;
    remove_on_signal(directory.path().to_owned()).context("cannot install a signal handler")?;
    Ok(directory)
}

fn remove_and_exit(path: PathBuf) -> ! {
    // The build fails once its directory is gone; the lock keeps it from reporting that.
    let _stderr = io::stderr().lock();
    (0..MAX_REMOVAL_ATTEMPTS).find(|_| fs::remove_dir_all(&path).is_ok());
    process::exit(INTERRUPTED_STATUS)
}

#[cfg(unix)]
fn remove_on_signal(path: PathBuf) -> io::Result<()> {
    use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
    let handled = [SIGINT, SIGTERM, SIGHUP].into_iter().filter(|&signal| !is_ignored(signal));
    let mut signals = signal_hook::iterator::Signals::new(handled)?;
    let wait = move || signals.forever().next().map(|_| remove_and_exit(path));
    std::thread::Builder::new().spawn(wait).map(drop)
}

/// Whether the parent process has `signal` ignored, as `nohup` does with SIGHUP.
#[cfg(unix)]
#[allow(unsafe_code, reason = "signal-hook cannot query a disposition")]
fn is_ignored(signal: libc::c_int) -> bool {
    // SAFETY: all zeros is a valid `sigaction`, and with a null new action the call only reads the
    // current one into it.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action) == 0
            && action.sa_sigaction == libc::SIG_IGN
    }
}

/// signal-hook's iterator is only for Unix, so this polls a flag.
#[cfg(not(unix))]
fn remove_on_signal(path: PathBuf) -> io::Result<()> {
    use std::sync::Arc;
    use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
    let is_interrupted = Arc::new(AtomicBool::new(false));
    signal_hook::flag::register(signal_hook::consts::SIGINT, is_interrupted.clone())?;
    let wait = move || {
        while !is_interrupted.load(Relaxed) {
            std::thread::sleep(std::time::Duration::from_millis(50));
        }
        remove_and_exit(path)
    };
    std::thread::Builder::new().spawn(wait).map(drop)
}
