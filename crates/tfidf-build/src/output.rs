//! Files being written: containers, and the spools that buffer sections until they are written.

use std::{
    fs::{self, File},
    io::{self, BufReader, BufWriter, Read, Seek, Write},
    path::{Path, PathBuf},
    sync::Arc,
};

use byteorder::{LE, ReadBytesExt, WriteBytesExt};
use tempfile::SpooledTempFile;
use tfidf_core::{CancellationToken, Error, Result};
use tfidf_format::{
    container::{self, SectionId},
    manifest::{FileKind, FileRef},
    packed,
};

const SPOOL_BUFFER_BYTES: usize = 64 << 10;

/// An operation that changes the disk. Tests inject a failure into each.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum IoOperation {
    Create,
    Write,
    Sync,
    Rename,
    Remove,
}

/// Called before each [`IoOperation`]; its error replaces the operation.
pub type IoHook = Arc<dyn Fn(IoOperation) -> io::Result<()> + Send + Sync>;

/// A file whose writes go through an [`IoHook`].
pub struct HookedWriter<F>(pub F, pub IoHook);

impl<F: Write> Write for HookedWriter<F> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        (self.1)(IoOperation::Write)?;
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

/// Limits the size of each write to a file.
///
/// Linux caches a file in units as large as its writes, and maps whole units. A merge reads each
/// run at several offsets, so small units keep less of it resident.
struct ChunkedWriter {
    file: HookedWriter<File>,
    max_write_bytes: usize,
}

impl Write for ChunkedWriter {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write(&bytes[..bytes.len().min(self.max_write_bytes)])
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}

/// A container being written. It is not durable until the commit syncs it.
pub struct ContainerFileWriter {
    output: container::Writer<ChunkedWriter>,
    path: PathBuf,
    name: (FileKind, u64),
    cancellation: CancellationToken,
}

impl ContainerFileWriter {
    pub fn new(
        file: HookedWriter<File>,
        path: PathBuf,
        name: (FileKind, u64),
        section: SectionId,
        cancellation: CancellationToken,
    ) -> Self {
        let max_write_bytes = if name.0 == FileKind::Temporary { 64 << 10 } else { usize::MAX };
        let file = ChunkedWriter { file, max_write_bytes };
        Self { output: container::Writer::new(file, section), path, name, cancellation }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// How many bytes the current section has so far.
    pub fn position(&self) -> u64 {
        self.output.position()
    }

    /// Adds to the current section.
    pub fn write(&mut self, bytes: &[u8]) -> Result<()> {
        self.cancellation.check()?;
        self.output.write_all(bytes).map_err(Error::io(&self.path))
    }

    /// Begins a section with `bytes`.
    pub fn write_section(&mut self, section: impl Into<SectionId>, bytes: &[u8]) -> Result<()> {
        self.cancellation.check()?;
        self.output.section(section, bytes).map_err(Error::io(&self.path))
    }

    /// Writes a section from a spool.
    pub fn write_spool(&mut self, section: impl Into<SectionId>, spool: Spool) -> Result<()> {
        self.write_section(section, &[])?;
        self.append_spool(spool)
    }

    /// Adds a spool to the current section.
    pub fn append_spool(&mut self, spool: Spool) -> Result<()> {
        self.cancellation.check()?;
        let copy = spool.into_reader().and_then(|mut bytes| io::copy(&mut bytes, &mut self.output));
        copy.map(drop).map_err(Error::io(&self.path))
    }

    /// Writes a section of `count` packed values, none above `max_value`.
    pub fn write_packed(
        &mut self,
        section: impl Into<SectionId>,
        count: u64,
        max_value: u64,
        values: impl IntoIterator<Item = io::Result<u64>>,
    ) -> Result<()> {
        self.write_section(section, &[])?;
        packed::write(&mut self.output, count, max_value, values).map_err(Error::io(&self.path))
    }

    /// Writes a section of packed values from a spool.
    pub fn write_packed_array(
        &mut self,
        section: impl Into<SectionId>,
        numbers: PackedArrayWriter,
    ) -> Result<()> {
        let mut bytes = numbers.spool.into_reader().map_err(Error::io(&self.path))?;
        let values = (0..numbers.count).map(|_| bytes.read_u64::<LE>());
        self.write_packed(section, numbers.count, numbers.max_value, values)
    }

    /// Ends the container, and renames it to include its fingerprint.
    pub fn finish(self) -> Result<FileRef> {
        let (_, fingerprint) = self.output.finish().map_err(Error::io(&self.path))?;
        let file = FileRef::new(self.name.0, self.name.1, fingerprint);
        let target = self.path.with_file_name(file.name());
        fs::rename(&self.path, &target).map_err(Error::io(&target))?;
        Ok(file)
    }
}

/// Bytes buffered in memory up to a limit, and then in an unnamed file in the index's directory.
pub struct Spool {
    output: BufWriter<HookedWriter<SpooledTempFile>>,
    directory: PathBuf,
}

impl Spool {
    pub fn new(directory: &Path, max_memory_bytes: usize, io_hook: IoHook) -> Self {
        let file =
            HookedWriter(tempfile::spooled_tempfile_in(max_memory_bytes, directory), io_hook);
        Self {
            output: BufWriter::with_capacity(SPOOL_BUFFER_BYTES, file),
            directory: directory.to_owned(),
        }
    }

    pub fn push(&mut self, bytes: &[u8]) -> Result<()> {
        self.output.write_all(bytes).map_err(Error::io(&self.directory))
    }

    fn into_reader(self) -> io::Result<impl Read> {
        let HookedWriter(mut file, _) = self.output.into_inner()?;
        file.rewind()?;
        Ok(BufReader::with_capacity(SPOOL_BUFFER_BYTES, file))
    }
}

impl Write for Spool {
    #[inline]
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.output.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.output.flush()
    }
}

/// A spool of numbers, which are packed once their maximum is known.
pub struct PackedArrayWriter {
    spool: Spool,
    count: u64,
    max_value: u64,
}

impl PackedArrayWriter {
    pub fn new(spool: Spool) -> Self {
        Self { spool, count: 0, max_value: 0 }
    }

    #[inline]
    pub fn push(&mut self, number: u64) -> Result<()> {
        (self.count, self.max_value) = (self.count + 1, self.max_value.max(number));
        self.spool.output.write_u64::<LE>(number).map_err(Error::io(&self.spool.directory))
    }
}
