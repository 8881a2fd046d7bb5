//! All that differs between operating systems.
//!
//! `std::fs::rename` replaces its target atomically on all of them. Windows may refuse to delete a
//! file that a reader has mapped, so removals are allowed to fail and the next writer tries again.

use std::{fs::File, io, path::Path};

/// Makes the names in a directory durable. Windows has no such call; NTFS journals them in order.
pub fn sync_directory(path: &Path) -> io::Result<()> {
    if cfg!(unix) { File::open(path)?.sync_all() } else { Ok(()) }
}

/// Makes a file durable. Windows needs write access for that; on Unix the file is read-only.
pub fn sync_file(path: &Path) -> io::Result<()> {
    File::options().read(true).write(!cfg!(unix)).open(path)?.sync_all()
}

/// Creates a file that only the returned handle can write. On Windows it stays writable, as a
/// read-only file cannot be removed there, and a mapped file cannot be truncated anyway.
pub fn create_read_only(path: &Path) -> io::Result<File> {
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o444);
    options.write(true).create_new(true).open(path)
}

/// Whether `path` still names the open `file`. Unix lets a name be removed and used again while
/// its file is open.
#[cfg(unix)]
pub fn is_same_file(file: &File, path: &Path) -> bool {
    use std::os::unix::fs::MetadataExt;
    let get_identity = |metadata: std::fs::Metadata| (metadata.dev(), metadata.ino());
    let identity = file.metadata().map(get_identity);
    identity.is_ok_and(|identity| path.metadata().map(get_identity).ok() == Some(identity))
}

#[cfg(not(unix))]
pub fn is_same_file(_: &File, path: &Path) -> bool {
    path.exists()
}

/// Keeps a locked file open, and so locked, until it is dropped.
///
/// A forked child inherits descriptors, and would keep the lock after its parent is killed. On
/// Linux the descriptor is therefore closed, and the file is kept open by a mapping that forks omit.
pub struct LockGuard {
    #[cfg(target_os = "linux")]
    _mapping: memmap2::MmapRaw,
    #[cfg(not(target_os = "linux"))]
    file: File,
}

impl LockGuard {
    #[cfg(target_os = "linux")]
    pub fn new(file: File) -> io::Result<Self> {
        let mapping = memmap2::MmapOptions::new().len(1).map_raw_read_only(&file)?;
        mapping.advise(memmap2::Advice::DontFork)?;
        Ok(Self { _mapping: mapping })
    }

    #[cfg(not(target_os = "linux"))]
    pub fn new(file: File) -> io::Result<Self> {
        Ok(Self { file })
    }
}

#[cfg(not(target_os = "linux"))]
impl Drop for LockGuard {
    fn drop(&mut self) {
        // Closing does not unlock while a forked child has a copy of the descriptor.
        let _ = self.file.unlock();
    }
}

/// Requests huge pages for memory that is written at random, to save page faults and TLB entries.
pub fn prefer_huge_pages(_memory: &memmap2::MmapMut) {
    #[cfg(target_os = "linux")]
    let _ = _memory.advise(memmap2::Advice::HugePage);
}

/// Returns the heap's free pages to the operating system. glibc otherwise keeps them for each thread,
/// where the mapped memory that a build allocates next cannot reuse them.
#[allow(unsafe_code)]
pub fn release_free_memory() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: it has no precondition, and changes no allocated memory.
    let _ = unsafe { libc::malloc_trim(0) };
}
