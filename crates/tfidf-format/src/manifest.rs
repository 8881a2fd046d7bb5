//! The manifest, which lists the files of one commit.
//!
//! ```text
//! magic | u32 format version | body | CRC-32 of all that
//! ```

mod encoding;
mod files;

use std::{collections::BTreeMap, io, path::Path};

use byteorder::{ByteOrder, LE};
use tfidf_core::{Error, Result, Schema, limits};

pub use self::files::{FileKind, FileRef};

/// The format version that this release writes. It reads this one and all earlier ones.
pub const VERSION: u32 = 2;
/// The manifest's name in an index's directory.
pub const MANIFEST: &str = "tfidf.manifest";

const MAGIC: &[u8; 8] = b"TFIDFIDX";
const MAX_BYTES: usize = 64 << 20;

/// One commit of an index.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Manifest {
    /// The format version that the manifest was read in; 0 for one that was not read from a file.
    pub version: u32,
    /// Features that a reader must support. This version defines none.
    pub required: Vec<String>,
    /// The number of commits so far.
    pub generation: u64,
    /// No file has had this number or a higher one.
    pub next_file: u64,
    /// The settings that were fixed when the index was created.
    pub schema: Schema,
    /// The statistics that the index has adopted.
    pub statistics: Option<FileRef>,
    /// The segments, in order of their documents' arrival.
    pub segments: Vec<SegmentEntry>,
    /// The drift of each segment whose weights are stale, by the number of its file.
    pub drifts: BTreeMap<u64, Drift>,
    /// The sum of the live documents' pivot norms, if the index stores a pivoted weighting.
    pub pivot_sum: Option<u128>,
}

/// A segment and its associated files.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SegmentEntry {
    /// The segment's file.
    pub file: FileRef,
    /// The number of documents, including deleted ones.
    pub document_count: u32,
    /// The number of text terms, which have the first ordinals.
    pub term_count: u32,
    /// The number of postings of those terms.
    pub posting_count: u64,
    /// The number of documents that are not deleted.
    pub live_count: u32,
    /// The sum of their lengths.
    pub live_length: u64,
    /// The deletions file, if any document is deleted.
    pub deletions: Option<FileRef>,
    /// A file for each of the schema's weightings.
    pub weights: Vec<FileRef>,
}

/// How far the statistics have changed since a segment's weights were derived.
#[derive(Clone, Debug, PartialEq, bincode::Encode, bincode::Decode)]
pub struct Drift {
    /// `N` at the time of derivation.
    pub document_count: u64,
    /// The total length of the documents at that time.
    pub total_length: u64,
    /// The sum of their pivot norms at that time.
    pub pivot_sum: u128,
    /// No term's df has exceeded this since that time.
    pub max_df: u64,
    /// Growth in df has divided no idf by more than this, except in the `outliers`.
    pub idf_ratio: f64,
    /// The same bound for the `outliers`.
    pub outlier_idf_ratio: f64,
    /// The documents, ascending, that contain a rare term whose df has grown markedly.
    pub outliers: Vec<u32>,
}

impl Manifest {
    /// Every file of the commit but the manifest itself.
    pub fn files(&self) -> impl Iterator<Item = &FileRef> {
        let segments = self.segments.iter().flat_map(|segment| {
            [&segment.file].into_iter().chain(&segment.deletions).chain(&segment.weights)
        });
        segments.chain(&self.statistics)
    }

    /// Encodes the manifest in the current version. Fails if it is too large to be decoded.
    pub fn encode(&self) -> Result<Vec<u8>> {
        let body = encoding::encode(self).map_err(|error| io::Error::other(error.to_string()));
        let body = body.map_err(Error::io(MANIFEST.as_ref()))?;
        let limit = limits::Limit { name: "bytes in a manifest", maximum: MAX_BYTES as u64 / 2 };
        limit.check(body.len() as u64)?;
        let mut bytes = [&MAGIC[..], &VERSION.to_le_bytes(), &body].concat();
        bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
        Ok(bytes)
    }

    /// Decodes the manifest that was read from `path`.
    pub fn decode(bytes: &[u8], path: &Path) -> Result<Self> {
        let Some((version, [body @ .., _, _, _, _])) =
            bytes.strip_prefix(MAGIC).and_then(<[u8]>::split_first_chunk::<4>)
        else {
            return Err(Error::damaged(
                path,
                format!("no manifest header in size={}", bytes.len()),
            ));
        };
        let version = LE::read_u32(version);
        let decode_body = match version {
            1 => encoding::decode_v1,
            VERSION => encoding::decode_v2,
            found => return Err(Error::Version { path: path.into(), found, supported: VERSION }),
        };
        verify_checksum(bytes, "manifest", path)?;
        let manifest = decode_body(body)
            .map_err(|error| Error::damaged(path, format!("malformed record: {error}")))?;
        if let Some(feature) = manifest.required.first() {
            let need = format!("it uses the feature {feature:?}");
            return Err(Error::Unsupported { path: path.to_owned(), need });
        }
        manifest.validate().map_err(|problem| Error::damaged(path, problem))?;
        Ok(Self { version, ..manifest })
    }

    fn validate(&self) -> Result<(), String> {
        let Self { generation, next_file, .. } = *self;
        let weighting_count = self.schema.weightings.len();
        let document_count =
            self.segments.iter().map(|entry| u64::from(entry.document_count)).sum();
        limits::INDEX_DOCUMENTS.check(document_count).map_err(|error| error.to_string())?;
        if generation.max(next_file) >= u64::MAX / 2 || weighting_count == 0 {
            return Err(format!(
                "generation={generation}, next_file={next_file} or \
                 weighting_count={weighting_count} is out of range"
            ));
        }
        let is_consistent = |entry: &&SegmentEntry| {
            entry.live_count <= entry.document_count
                && entry.live_length <= u64::from(entry.live_count) * u64::from(u32::MAX)
                && entry.deletions.is_some() == (entry.live_count < entry.document_count)
                && entry.weights.len() == weighting_count
        };
        match self.segments.iter().find(|entry| !is_consistent(entry)) {
            Some(entry) => Err(format!("inconsistent {entry:?}")),
            None => Ok(()),
        }
    }
}

/// Verifies that `bytes`, which are at least four, end with the CRC-32 of the rest.
pub(crate) fn verify_checksum(bytes: &[u8], name: &str, path: &Path) -> Result<()> {
    let (data, checksum) = bytes.split_at(bytes.len() - 4);
    let (actual, expected) = (crc32fast::hash(data), LE::read_u32(checksum));
    if actual == expected {
        return Ok(());
    }
    Err(Error::damaged(path, format!("{name} checksum={actual:08x}, expected {expected:08x}")))
}
