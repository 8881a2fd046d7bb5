//! The envelope of every file but the manifest: sections under per-chunk checksums.
//!
//! ```text
//! sections | a CRC-32 per chunk of them | footer
//! ```
//!
//! Opening verifies only the footer. A chunk is verified before its first use, so a [`Section`]
//! returns no unverified byte, and later reads cost a test of one bit.

mod footer;
mod writer;

use std::{
    ops::Range,
    path::{Path, PathBuf},
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
};

use byteorder::{ByteOrder, LE};
use tfidf_core::{Error, Result};

use self::footer::Footer;
pub use self::writer::Writer;

const CHUNK_BYTES: usize = 16 << 10;
/// Sections of field 0 with a kind below this are found by array index, others by binary search.
const DIRECT_KINDS: usize = 24;

/// Identifies a section. It converts from `kind`, which means field 0, or from `(kind, field)`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct SectionId {
    /// One of the constants in [`sections`](crate::sections).
    pub kind: usize,
    /// The field that the section belongs to.
    pub field: usize,
}

impl From<usize> for SectionId {
    #[inline]
    fn from(kind: usize) -> Self {
        Self { kind, field: 0 }
    }
}

impl From<(usize, usize)> for SectionId {
    #[inline]
    fn from((kind, field): (usize, usize)) -> Self {
        Self { kind, field }
    }
}

/// A container's bytes, mapped or in memory. Clones share the bytes and their verification.
#[derive(Clone)]
pub struct Container {
    bytes: Arc<dyn AsRef<[u8]> + Send + Sync>,
    path: Arc<Path>,
    footer: Arc<Footer>,
    direct_sections: [Range<usize>; DIRECT_KINDS],
    /// A bit per chunk, set once its checksum has matched.
    verified_chunks: Arc<[AtomicU64]>,
}

impl Container {
    /// Reads the footer. `path` is used in errors.
    pub fn new(bytes: impl AsRef<[u8]> + Send + Sync + 'static, path: PathBuf) -> Result<Self> {
        let footer = Footer::decode(bytes.as_ref(), &path)?;
        let word_count = footer.payload_size.div_ceil(CHUNK_BYTES * 64);
        let find_direct = |kind: usize| find_range(&footer, kind.into()).unwrap_or_default();
        Ok(Self {
            bytes: Arc::new(bytes),
            path: path.into(),
            direct_sections: std::array::from_fn(find_direct),
            footer: Arc::new(footer),
            verified_chunks: (0..word_count).map(|_| AtomicU64::new(0)).collect(),
        })
    }

    /// The path that errors name.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The format version of the file.
    pub fn version(&self) -> u32 {
        self.footer.version
    }

    /// A hash of the contents, by which a manifest identifies the file.
    pub fn fingerprint(&self) -> u64 {
        self.footer.fingerprint
    }

    /// The size of the whole container in bytes.
    pub fn size(&self) -> u64 {
        self.unverified_bytes().len() as u64
    }

    /// An error that names this container.
    pub fn damaged(&self, problem: impl Into<String>) -> Error {
        Error::damaged(&self.path, problem)
    }

    /// One of the [sections](crate::sections). It is empty if the file does not have it.
    #[inline]
    pub fn section(&self, id: impl Into<SectionId>) -> Section<'_> {
        let id = id.into();
        let range = match self.direct_sections.get(id.kind) {
            Some(range) if id.field == 0 => range.clone(),
            _ => find_range(&self.footer, id).unwrap_or_default(),
        };
        Section { container: self, start: range.start, bytes: &self.unverified_bytes()[range] }
    }

    /// A section, or `None` if it is absent or empty.
    #[inline]
    pub fn find_section(&self, id: impl Into<SectionId>) -> Option<Section<'_>> {
        Some(self.section(id)).filter(|section| section.size() > 0)
    }

    /// The ids of the file's sections, ascending.
    pub fn section_ids(&self) -> impl Iterator<Item = SectionId> {
        self.footer.sections.iter().map(|(id, _)| *id)
    }

    /// Verifies the fingerprint and every chunk that is not verified yet. Returns all the bytes.
    pub fn verify(&self) -> Result<&[u8]> {
        let (bytes, payload_size) = (self.unverified_bytes(), self.footer.payload_size);
        self.verify_range(0..payload_size)?;
        let checksums = &bytes[payload_size..][..payload_size.div_ceil(CHUNK_BYTES) * 4];
        let (actual, expected) = (self.footer.compute_fingerprint(checksums), self.fingerprint());
        if actual != expected {
            return Err(
                self.damaged(format!("fingerprint={actual:016x}, expected {expected:016x}"))
            );
        }
        Ok(bytes)
    }

    #[inline]
    fn unverified_bytes(&self) -> &[u8] {
        (*self.bytes).as_ref()
    }

    #[inline]
    fn verify_range(&self, bytes: Range<usize>) -> Result<()> {
        let (mut chunk, end) = (bytes.start / CHUNK_BYTES, bytes.end.div_ceil(CHUNK_BYTES));
        while chunk < end {
            match (self.verified_chunks[chunk / 64].load(Relaxed) >> (chunk % 64)).trailing_ones() {
                0 => self.verify_chunk(chunk)?,
                verified_count => chunk += verified_count as usize,
            }
        }
        Ok(())
    }

    #[cold]
    fn verify_chunk(&self, chunk: usize) -> Result<()> {
        let (payload, checksums) = self.unverified_bytes().split_at(self.footer.payload_size);
        let range = chunk * CHUNK_BYTES..payload.len().min((chunk + 1) * CHUNK_BYTES);
        let actual = crc32fast::hash(&payload[range.clone()]);
        let expected = LE::read_u32(&checksums[chunk * 4..]);
        if actual != expected {
            let problem =
                format!("bytes {range:?}: checksum={actual:08x}, expected {expected:08x}");
            return Err(self.damaged(problem));
        }
        self.verified_chunks[chunk / 64].fetch_or(1 << (chunk % 64), Relaxed);
        Ok(())
    }
}

fn find_range(footer: &Footer, id: SectionId) -> Option<Range<usize>> {
    let index = footer.sections.binary_search_by_key(&id, |(id, _)| *id).ok()?;
    Some(footer.sections[index].1.clone())
}

/// A section of a [`Container`].
#[derive(Clone, Copy)]
pub struct Section<'a> {
    container: &'a Container,
    start: usize,
    bytes: &'a [u8],
}

impl<'a> Section<'a> {
    /// The verified bytes in `range`.
    #[inline]
    pub fn get(&self, range: Range<u64>) -> Result<&'a [u8]> {
        let to_index = |offset| usize::try_from(offset).unwrap_or(usize::MAX);
        let (start, end) = (to_index(range.start), to_index(range.end));
        let bytes = self.bytes.get(start..end).ok_or_else(|| self.out_of_range(range))?;
        self.container.verify_range(self.start + start..self.start + end)?;
        Ok(bytes)
    }

    #[cold]
    fn out_of_range(self, range: Range<u64>) -> Error {
        self.container.damaged(format!("range={range:?} exceeds section_size={}", self.size()))
    }

    /// Prefetches `length` bytes from `start`.
    #[inline]
    pub fn prefetch(&self, start: u64, length: u64) {
        crate::prefetch(self.bytes, start as usize, length as usize);
    }

    /// All the section's bytes, verified.
    #[inline]
    pub fn all(&self) -> Result<&'a [u8]> {
        self.get(0..self.size())
    }

    /// The section's size in bytes.
    #[inline]
    pub fn size(&self) -> u64 {
        self.bytes.len() as u64
    }

    /// The container of the section.
    #[inline]
    pub fn container(&self) -> &'a Container {
        self.container
    }
}
