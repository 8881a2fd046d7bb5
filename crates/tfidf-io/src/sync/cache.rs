//! The file in which a sync remembers what it has read.
//!
//! It contains only hashes, so it reveals nothing about deleted documents. It applies to one commit
//! under one set of options; if it is absent, corrupt or out of date, a sync reads every file.

use std::collections::HashMap;
use std::fs;
use std::io::Write;
use std::path::Path;

use tfidf_index::Index;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use crate::source::Source;
use crate::{AtomicFile, Corpus, Error, Options};

const FILE_NAME: &str = "tfidf.sync";
const FILE_SEED: u64 = 1;
const DOCUMENT_SEED: u64 = 2;

/// The versions of the files and documents that an index contains.
#[derive(Debug, PartialEq, Eq)]
pub struct SyncCache {
    /// A hash of the options that affect how a file becomes a document.
    options_hash: u64,
    /// A file's stamp or a document's content hash, by the seeded hash of its id.
    versions: HashMap<u64, u64>,
}

impl SyncCache {
    fn new(options: &Options) -> Self {
        let description =
            format!("{:?}", (&options.mapping.text_fields, options.format, options.encoding));
        Self { options_hash: xxh3_64(description.as_bytes()), versions: HashMap::new() }
    }

    /// Records the metadata of the files in `corpus` that are one document each. Saving this after
    /// a build lets the first sync skip unchanged files.
    pub fn from_corpus(corpus: &Corpus) -> Self {
        let files = corpus.sources.iter().filter_map(Self::get_file_entry);
        Self { versions: files.collect(), ..Self::new(&corpus.reader.0.options) }
    }

    fn get_file_entry(source: &Source) -> Option<(u64, u64)> {
        let stamp = source.stamp.filter(|_| source.format.is_whole_file())?;
        Some((xxh3_64_with_seed(source.id.as_bytes(), FILE_SEED), stamp))
    }

    pub(super) fn contains_file(&self, source: &Source) -> bool {
        Self::get_file_entry(source)
            .is_some_and(|(key, stamp)| self.versions.get(&key) == Some(&stamp))
    }

    pub(super) fn get_document(&self, id: &str) -> Option<u64> {
        self.versions.get(&xxh3_64_with_seed(id.as_bytes(), DOCUMENT_SEED)).copied()
    }

    pub(super) fn insert_document(&mut self, id: &str, content_hash: u64) {
        self.versions.insert(xxh3_64_with_seed(id.as_bytes(), DOCUMENT_SEED), content_hash);
    }

    /// Seeding the checksum with the commit and the options makes it validate all three.
    fn compute_checksum(&self, entries: &[u8], index: &Index) -> [u8; 8] {
        xxh3_64_with_seed(entries, self.options_hash ^ index.commit_id()).to_le_bytes()
    }

    pub(super) fn load(directory: &Path, index: &Index, options: &Options) -> Self {
        let mut cache = Self::new(options);
        let bytes = fs::read(directory.join(FILE_NAME)).unwrap_or_default();
        if let Some((entries, checksum)) = bytes.split_last_chunk()
            && *checksum == cache.compute_checksum(entries, index)
        {
            let pairs = entries.as_chunks().0.as_chunks().0.iter();
            cache.versions = pairs.map(|pair| pair.map(u64::from_le_bytes).into()).collect();
        }
        cache
    }

    /// Saves the cache for the commit that was just made in `directory`. A failure only makes the
    /// next sync slower, so it is not reported.
    pub fn save(&self, directory: &Path) {
        if !self.versions.is_empty() {
            let _ = self.write_file(directory);
        }
    }

    fn write_file(&self, directory: &Path) -> Result<(), Error> {
        let numbers = self.versions.iter().flat_map(|(key, version)| [key, version]);
        let mut bytes: Vec<u8> = numbers.flat_map(|number| number.to_le_bytes()).collect();
        bytes.extend(self.compute_checksum(&bytes, &Index::open(directory)?));
        let mut file = AtomicFile::create(directory.join(FILE_NAME))?;
        file.write_all(&bytes).map_err(|error| file.to_error(error))?;
        file.commit()
    }
}
