//! From a path to its text: standard input, compression and encodings.

use std::fs::{self, File, Metadata};
use std::hash::{Hash, Hasher};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, SystemTime};

use encoding_rs_io::DecodeReaderBytesBuilder;
use xxhash_rust::xxh3::Xxh3Default;

use crate::compression::{ByteReader, Compression};
use crate::{Encoding, Error, ErrorKind, Format, Location};

fn is_stdin(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// A path as messages and ids show it. A byte that is not UTF-8 is written as `\xe9`, so that
/// distinct paths stay distinct.
pub fn get_display_name(path: impl AsRef<Path>) -> String {
    let path = path.as_ref();
    if is_stdin(path) {
        return "standard input".into();
    }
    let mut name = String::new();
    let relative = path.strip_prefix(".").ok().filter(|rest| !rest.as_os_str().is_empty());
    for chunk in relative.unwrap_or(path).as_os_str().as_encoded_bytes().utf8_chunks() {
        name.push_str(chunk.valid());
        name.extend(chunk.invalid().escape_ascii().map(char::from));
    }
    name
}

/// One file to read, or standard input.
#[derive(Debug)]
pub(crate) struct Source {
    pub path: PathBuf,
    /// The id of the document, if the file is one document.
    pub id: String,
    pub format: Format,
    /// The size on disk, which a pipe does not have.
    pub len: Option<u64>,
    /// Whether a directory walk found the file, as opposed to the user naming it.
    pub is_walked: bool,
    /// A hash of the metadata, which changes when the content does.
    pub stamp: Option<u64>,
}

impl Source {
    pub fn new(path: PathBuf, metadata: Option<&Metadata>, format: Option<Format>) -> Self {
        let metadata = metadata.filter(|metadata| metadata.is_file());
        Self {
            id: get_display_name(&path),
            format: format.unwrap_or_else(|| Format::from_path(&path)),
            len: metadata.map(Metadata::len),
            is_walked: false,
            stamp: metadata.and_then(compute_stamp),
            path,
        }
    }

    /// The metadata of a path that the user named; `None` for standard input.
    pub fn read_metadata(path: &Path) -> Result<Option<Metadata>, Error> {
        let metadata = (!is_stdin(path)).then(|| fs::metadata(path)).transpose();
        metadata.map_err(|error| Location::file(get_display_name(path)).error(error))
    }

    pub fn get_name(&self) -> String {
        get_display_name(&self.path)
    }

    pub fn error(&self, kind: impl Into<ErrorKind>) -> Error {
        Location::file(self.get_name()).error(kind)
    }

    /// The decompressed bytes. The bytes taken from the file are added to `bytes_read`.
    pub fn open_bytes(&self, bytes_read: &Arc<AtomicU64>) -> io::Result<ByteReader> {
        let inner: ByteReader = match is_stdin(&self.path) {
            true => Box::new(io::stdin()),
            false => Box::new(File::open(&self.path)?),
        };
        let counted = CountingReader { inner, bytes_read: bytes_read.clone() };
        match Compression::from_path(&self.path) {
            Some(compression) => compression.decompress(counted),
            None => Ok(Box::new(counted)),
        }
    }

    /// The content as a seekable file, and how many of its bytes `bytes_read` has not counted. A
    /// pipe or a compressed file is copied to a temporary file.
    pub fn open_seekable(&self, bytes_read: &Arc<AtomicU64>) -> io::Result<(File, u64)> {
        if let (Some(len), None) = (self.len, Compression::from_path(&self.path)) {
            return Ok((File::open(&self.path)?, len));
        }
        let mut copy = tempfile::tempfile()?;
        io::copy(&mut self.open_bytes(bytes_read)?, &mut copy)?;
        Ok((copy, 0))
    }

    /// The content as UTF-8 that has not been validated yet.
    pub fn open_text(
        &self,
        encoding: Option<Encoding>,
        bytes_read: &Arc<AtomicU64>,
    ) -> Result<ByteReader, Error> {
        let bytes = self.open_bytes(bytes_read).map_err(|error| self.error(error))?;
        let decoder = DecodeReaderBytesBuilder::new()
            .encoding(encoding.map(|encoding| encoding.0))
            .utf8_passthru(encoding.is_none())
            .bom_override(true)
            .strip_bom(true)
            .build(bytes);
        Ok(Box::new(decoder))
    }
}

struct CountingReader {
    inner: ByteReader,
    bytes_read: Arc<AtomicU64>,
}

impl Read for CountingReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let len = self.inner.read(buffer)?;
        self.bytes_read.fetch_add(len as u64, Relaxed);
        Ok(len)
    }
}

/// The number of line ends in `bytes`.
pub(crate) fn count_lines(bytes: &[u8]) -> u64 {
    match memchr::memchr_iter(b'\n', bytes).count() {
        0 => memchr::memchr_iter(b'\r', bytes).count() as u64,
        line_count => line_count as u64,
    }
}

/// Validates bytes that start on `first_line` of `file`.
pub(crate) fn validate_utf8<'a>(
    bytes: &'a [u8],
    file: &str,
    first_line: u64,
) -> Result<&'a str, Error> {
    simdutf8::compat::from_utf8(bytes).map_err(|error| {
        let line = first_line + count_lines(&bytes[..error.valid_up_to()]);
        Location::line(file, line).error(ErrorKind::NotUtf8)
    })
}

/// Reads a whole text file, which may be compressed or have a byte-order mark, or standard input
/// for `-`. Every line end becomes `\n`.
pub fn read_text(path: impl AsRef<Path>, encoding: Option<Encoding>) -> Result<String, Error> {
    let source = Source::new(path.as_ref().into(), None, None);
    let mut bytes = Vec::new();
    let mut reader = source.open_text(encoding, &Arc::default())?;
    reader.read_to_end(&mut bytes).map_err(|error| source.error(error))?;
    if bytes.contains(&0) {
        return Err(source.error(ErrorKind::Binary));
    }
    Ok(validate_utf8(&bytes, &source.get_name(), 1)?.replace("\r\n", "\n").replace('\r', "\n"))
}

/// Hashes the metadata that changes with a file's content. Returns `None` for a file that was
/// modified so recently that another write could get the same timestamp.
fn compute_stamp(metadata: &Metadata) -> Option<u64> {
    let modified = metadata.modified().ok()?;
    let since_epoch = modified.duration_since(SystemTime::UNIX_EPOCH).ok()?;
    let resolution = Duration::from_millis(if since_epoch.subsec_nanos() == 0 { 2000 } else { 20 });
    modified.elapsed().ok().filter(|age| *age > resolution)?;
    let mut hasher = Xxh3Default::new();
    (metadata.len(), since_epoch).hash(&mut hasher);
    #[cfg(unix)]
    {
        // Tools such as `cp -p` restore the modification time, but cannot set these.
        use std::os::unix::fs::MetadataExt;
        (metadata.ino(), metadata.ctime(), metadata.ctime_nsec()).hash(&mut hasher);
    }
    Some(hasher.finish())
}
