//! A container's footer, which is the only part that differs between format versions.
//!
//! ```text
//! section table | u64 payload size | u64 fingerprint | u32 version | CRC-32 of all that | magic
//! ```
//!
//! In version 2 the table is a `(kind, field, start, end)` row of `u64` for each section, sorted,
//! and then the number of rows. In version 1 it is `(start, end)` for each of the kinds 0 to 11.

use std::{ops::Range, path::Path};

use byteorder::{ByteOrder, LE};
use tfidf_core::{Error, Result};
use xxhash_rust::xxh3::Xxh3;

use super::{CHUNK_BYTES, SectionId};
use crate::manifest::VERSION;

const MAGIC: &[u8; 8] = b"TFIDFBOX";
const ROW_BYTES: usize = 32;
const V1_TABLE_BYTES: usize = 12 * 16;

/// The byte range of each section, sorted by id.
pub type SectionTable = Vec<(SectionId, Range<usize>)>;

/// A decoded footer whose ranges lie within the file.
pub struct Footer {
    pub version: u32,
    pub payload_size: usize,
    pub fingerprint: u64,
    pub sections: SectionTable,
}

impl Footer {
    /// The footer of a new container whose chunks have these `checksums`.
    pub fn new(sections: SectionTable, payload_size: usize, checksums: &[u8]) -> Self {
        let footer = Self { version: VERSION, payload_size, fingerprint: 0, sections };
        Self { fingerprint: footer.compute_fingerprint(checksums), ..footer }
    }

    /// Hashes the chunks' checksums and, from version 2 on, the section table.
    pub fn compute_fingerprint(&self, checksums: &[u8]) -> u64 {
        let mut hasher = Xxh3::new();
        hasher.update(checksums);
        if self.version > 1 {
            hasher.update(&self.encode_table());
        }
        hasher.digest()
    }

    fn encode_table(&self) -> Vec<u8> {
        let rows = self.sections.iter();
        let numbers = rows.flat_map(|(id, range)| [id.kind, id.field, range.start, range.end]);
        numbers.chain([self.sections.len()]).flat_map(|n| (n as u64).to_le_bytes()).collect()
    }

    pub fn encode(&self) -> Vec<u8> {
        let mut bytes = self.encode_table();
        bytes.extend((self.payload_size as u64).to_le_bytes());
        bytes.extend(self.fingerprint.to_le_bytes());
        bytes.extend(self.version.to_le_bytes());
        bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
        bytes.extend(MAGIC);
        bytes
    }

    /// Decodes the footer at the end of `file`.
    pub fn decode(file: &[u8], path: &Path) -> Result<Self> {
        let size = file.len();
        let no_footer = || {
            let problem = format!("no footer at size={size}: truncated, or not a tfidf-index file");
            Error::damaged(path, problem)
        };
        let (rest, trailer) = (file.strip_suffix(MAGIC))
            .and_then(<[u8]>::split_last_chunk::<24>)
            .ok_or_else(no_footer)?;
        let version = LE::read_u32(&trailer[16..]);
        let table_size = match version {
            1 => Some(V1_TABLE_BYTES),
            VERSION => (rest.last_chunk::<8>())
                .and_then(|count| read_size(count).checked_mul(ROW_BYTES)?.checked_add(8)),
            found => return Err(Error::Version { path: path.into(), found, supported: VERSION }),
        };
        let table_start = table_size.and_then(|table_size| rest.len().checked_sub(table_size));
        let table_start = table_start.ok_or_else(no_footer)?;
        crate::manifest::verify_checksum(&file[table_start..size - MAGIC.len()], "footer", path)?;

        let table = &rest[table_start..];
        let read_range = |bytes: &[u8]| read_size(bytes)..read_size(&bytes[8..]);
        let sections: SectionTable = if version == 1 {
            (0..).map(SectionId::from).zip(table.chunks_exact(16).map(read_range)).collect()
        } else {
            let read_id = |row: &[u8]| SectionId::from((read_size(row), read_size(&row[8..])));
            table
                .chunks_exact(ROW_BYTES)
                .map(|row| (read_id(row), read_range(&row[16..])))
                .collect()
        };
        let payload_size = read_size(trailer);
        if payload_size.checked_add(payload_size.div_ceil(CHUNK_BYTES) * 4) != Some(table_start)
            || sections.iter().any(|(_, range)| range.start > range.end || range.end > payload_size)
            || !sections.is_sorted_by(|a, b| a.0 < b.0)
        {
            let problem =
                format!("payload_size={payload_size} or a section does not fit size={size}");
            return Err(Error::damaged(path, problem));
        }
        Ok(Self { version, payload_size, fingerprint: LE::read_u64(&trailer[8..]), sections })
    }
}

fn read_size(bytes: &[u8]) -> usize {
    usize::try_from(LE::read_u64(bytes)).unwrap_or(usize::MAX)
}
