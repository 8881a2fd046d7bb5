//! Replaces a file with a complete new one, or not at all.

use std::fs::{self, File};
use std::io::{self, BufWriter, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use tempfile::TempPath;

use crate::source::get_display_name;
use crate::{Error, Location};

const BUFFER_BYTES: usize = 1 << 16;

/// A buffered file that is written under a temporary name, and renamed by [`commit`](Self::commit).
/// Dropping it leaves any old file as it was.
///
/// A device or a pipe, such as `/dev/stdout`, is written directly.
pub struct AtomicFile {
    writer: BufWriter<File>,
    /// The temporary file and its destination.
    rename: Option<(TempPath, PathBuf)>,
    name: String,
}

impl AtomicFile {
    /// Starts the file. If `path` is a symbolic link, its target is replaced.
    pub fn create(path: impl AsRef<Path>) -> Result<Self, Error> {
        let name = get_display_name(&path);
        match Self::open_output(path.as_ref()) {
            Ok((file, rename)) => {
                Ok(Self { writer: BufWriter::with_capacity(BUFFER_BYTES, file), rename, name })
            }
            Err(error) => Err(Location::file(name).error(error)),
        }
    }

    fn open_output(path: &Path) -> io::Result<(File, Option<(TempPath, PathBuf)>)> {
        let existing = fs::metadata(path).ok();
        if existing.as_ref().is_some_and(|metadata| !metadata.is_file()) {
            return Ok((File::options().write(true).open(path)?, None));
        }
        let target = path.canonicalize().or_else(|_| std::path::absolute(path))?;
        // Unlike tempfile's default, `create_new` gives the permissions of any other new file.
        let (file, temporary) = tempfile::Builder::new()
            .make_in(target.parent().unwrap_or(&target), |name| File::create_new(name))?
            .into_parts();
        if let Some(metadata) = existing {
            file.set_permissions(metadata.permissions())?;
        }
        Ok((file, Some((temporary, target))))
    }

    /// Attaches the file's name to a write error.
    pub fn to_error(&self, error: io::Error) -> Error {
        Location::file(&self.name).error(error)
    }

    /// Makes the content durable under the temporary name. To replace several files together, sync
    /// all of them and then commit each, so that a full disk replaces none.
    pub fn sync(&mut self) -> Result<(), Error> {
        let is_file = self.rename.is_some();
        let synced = (self.writer.flush())
            .and_then(|()| if is_file { self.writer.get_ref().sync_all() } else { Ok(()) });
        synced.map_err(|error| self.to_error(error))
    }

    /// Syncs the file and gives it its name.
    pub fn commit(mut self) -> Result<(), Error> {
        self.sync()?;
        let Self { writer, rename, name } = self;
        drop(writer);
        let renamed = rename.map_or(Ok(()), |(temporary, target)| temporary.persist(target));
        renamed.map_err(|error| Location::file(name).error(error.error))
    }
}

impl Write for AtomicFile {
    #[inline]
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.writer.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.writer.flush()
    }
}

impl Seek for AtomicFile {
    fn seek(&mut self, position: SeekFrom) -> io::Result<u64> {
        self.writer.seek(position)
    }
}
