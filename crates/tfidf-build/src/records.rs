//! Writes what a segment has for each document: id, length, text layout, values and stored record.

mod text_layout;

use std::mem;

use tfidf_core::{Error, Result, ValueField};
use tfidf_format::{
    ids::{self, ID_BLOCK, IdEncoder},
    manifest::{FileKind, SegmentEntry},
    sections::segment::*,
    stored::BlockEncoder,
};
use tfidf_read::ValueBoundary;

use self::text_layout::TextLayoutWriter;
use crate::{
    context::Context,
    directory::IndexDirectory,
    doc_values::DocValuesWriter,
    lexicon::{Output, PairWriter, TermTotals},
    output::{ContainerFileWriter, PackedArrayWriter, Spool},
};

/// The stored blocks of a batch stay in memory up to this size, which only a large document exceeds.
const MAX_STORED_MEMORY_BYTES: usize = 2 << 20;

/// What analysis determines about a document, apart from its postings.
#[derive(Default)]
pub struct TextSummary {
    /// The sum of the counts of the text's terms.
    pub length: u64,
    /// The text field whose counts are implied by the others' and the totals.
    pub primary_field: Option<usize>,
    /// The text values that have tokens, if the schema has positions.
    pub boundaries: Vec<ValueBoundary>,
}

/// The records of some consecutive documents, prepared on any thread.
pub struct Records {
    documents: Vec<Record>,
    ids: Vec<u8>,
    boundaries: Vec<ValueBoundary>,
    /// Each number and date, with the index of its document.
    sort_keys: Vec<(ValueField, u128, u32)>,
    pub stored: BlockEncoder<Spool>,
}

struct Record {
    /// The ends of the document's elements in `ids` and in `boundaries`.
    id_end: usize,
    boundaries_end: usize,
    length: u64,
    primary_field: Option<usize>,
}

impl Records {
    pub fn new(directory: &IndexDirectory) -> Self {
        let (documents, ids, boundaries, sort_keys) = Default::default();
        let stored = BlockEncoder::new(directory.create_spool_with_limit(MAX_STORED_MEMORY_BYTES));
        Self { documents, ids, boundaries, sort_keys, stored }
    }

    #[inline]
    pub fn push(&mut self, id: &[u8], summary: &TextSummary, sort_keys: &[(ValueField, u128)]) {
        let TextSummary { length, primary_field, ref boundaries } = *summary;
        let index = self.document_count();
        self.sort_keys.extend(sort_keys.iter().map(|&(field, key)| (field, key, index)));
        self.ids.extend_from_slice(id);
        // A single value of the primary field is implied.
        if !matches!(boundaries[..], [only] if only.field == primary_field) {
            self.boundaries.extend_from_slice(boundaries);
        }
        let (id_end, boundaries_end) = (self.ids.len(), self.boundaries.len());
        self.documents.push(Record { id_end, boundaries_end, length, primary_field });
    }

    pub fn document_count(&self) -> u32 {
        self.documents.len() as u32
    }
}

/// A segment's file while its documents arrive. Stored text is written to it directly.
pub struct RecordWriter {
    file: ContainerFileWriter,
    doc_values: DocValuesWriter,
    pairs: PairWriter,
    ids: IdWriter,
    text_layout: TextLayoutWriter,
    lengths: PackedArrayWriter,
    total_length: u64,
    stored_offsets: PackedArrayWriter,
    stored_firsts: PackedArrayWriter,
    stored_count: u64,
}

/// A segment that is written, but has no weights yet.
pub struct NewSegment {
    pub entry: SegmentEntry,
    /// The documents' [`ids::key`]s, sorted.
    pub keys: Vec<u64>,
}

impl RecordWriter {
    pub fn new(directory: &IndexDirectory) -> Result<Self> {
        let mut writer = Self {
            file: directory.create_container(FileKind::Segment, STORED)?,
            doc_values: DocValuesWriter::default(),
            pairs: PairWriter::default(),
            ids: IdWriter::new(directory)?,
            text_layout: TextLayoutWriter::new(directory),
            lengths: directory.create_packed_array(),
            total_length: 0,
            stored_offsets: directory.create_packed_array(),
            stored_firsts: directory.create_packed_array(),
            stored_count: 0,
        };
        writer.stored_offsets.push(0)?;
        writer.stored_firsts.push(0)?;
        Ok(writer)
    }

    pub fn document_count(&self) -> u32 {
        self.ids.keys.len() as u32
    }

    /// Where to write the segment's lexicon, after its last record.
    pub fn lexicon_output(&mut self) -> Output<'_> {
        Output {
            file: &mut self.file,
            doc_values: Some(&mut self.doc_values),
            pairs: Some(&mut self.pairs),
        }
    }

    pub fn append(&mut self, records: Records) -> Result<()> {
        let first_doc = self.document_count();
        for &(field, key, index) in &records.sort_keys {
            self.doc_values.push_sort_key(field, key, first_doc + index)?;
        }
        let (mut id_start, mut boundaries_start) = (0, 0);
        for &Record { id_end, boundaries_end, length, primary_field } in &records.documents {
            self.ids.push(&records.ids[mem::replace(&mut id_start, id_end)..id_end])?;
            let boundaries = mem::replace(&mut boundaries_start, boundaries_end)..boundaries_end;
            self.text_layout.push(primary_field, &records.boundaries[boundaries])?;
            self.lengths.push(length)?;
            self.pairs.push_document(length);
            self.total_length += length;
        }
        let (blocks, sizes) = records.stored.finish().map_err(Error::io(self.file.path()))?;
        let mut offset = self.file.position();
        for (document_count, byte_count) in sizes {
            self.stored_count += u64::from(document_count);
            offset += byte_count;
            self.stored_offsets.push(offset)?;
            self.stored_firsts.push(self.stored_count)?;
        }
        self.file.append_spool(blocks)
    }

    /// Ends the segment, whose postings have been written.
    pub fn finish(mut self, totals: TermTotals, context: &Context) -> Result<NewSegment> {
        let document_count = self.document_count();
        self.pairs.finish(&mut self.file, context)?;
        let keys = self.ids.finish(&mut self.file)?;
        self.file.write_packed_array(LENGTHS, self.lengths)?;
        self.file.write_packed_array(STORED_OFFSETS, self.stored_offsets)?;
        self.file.write_packed_array(STORED_FIRSTS, self.stored_firsts)?;
        self.text_layout.finish(&mut self.file)?;
        self.doc_values.finish(document_count, &mut self.file)?;
        let entry = SegmentEntry {
            file: self.file.finish()?,
            document_count,
            term_count: totals.term_count,
            posting_count: totals.posting_count,
            live_count: document_count,
            live_length: self.total_length,
            deletions: None,
            weights: Vec::new(),
        };
        Ok(NewSegment { entry, keys })
    }
}

struct IdWriter {
    /// Each document's [`ids::key`].
    keys: Vec<u64>,
    encoder: IdEncoder,
    block: Vec<u8>,
    blocks: Spool,
    byte_count: u64,
    offsets: PackedArrayWriter,
}

impl IdWriter {
    fn new(directory: &IndexDirectory) -> Result<Self> {
        let (keys, encoder, block, byte_count) = Default::default();
        let mut offsets = directory.create_packed_array();
        offsets.push(0)?;
        Ok(Self { keys, encoder, block, blocks: directory.create_spool(), byte_count, offsets })
    }

    #[inline]
    fn push(&mut self, id: &[u8]) -> Result<()> {
        self.encoder.push(id);
        self.keys.push(ids::key(id, self.keys.len() as u32));
        if self.keys.len().is_multiple_of(ID_BLOCK as usize) { self.end_block() } else { Ok(()) }
    }

    fn end_block(&mut self) -> Result<()> {
        self.block.clear();
        self.encoder.end_block(&mut self.block);
        self.byte_count += self.block.len() as u64;
        self.blocks.push(&self.block)?;
        self.offsets.push(self.byte_count)
    }

    /// Writes the sections of the ids, and returns the sorted keys.
    fn finish(mut self, file: &mut ContainerFileWriter) -> Result<Vec<u64>> {
        if !self.keys.len().is_multiple_of(ID_BLOCK as usize) {
            self.end_block()?;
        }
        file.write_spool(IDS, self.blocks)?;
        file.write_packed_array(ID_OFFSETS, self.offsets)?;

        let mut prefix_offsets = vec![0];
        file.write_section(ID_PREFIXES, &[])?;
        for prefix in self.encoder.list_prefixes() {
            file.write(prefix)?;
            prefix_offsets.push(file.position());
        }
        let (count, end) = (prefix_offsets.len() as u64, file.position());
        file.write_packed(ID_PREFIX_OFFSETS, count, end, prefix_offsets.into_iter().map(Ok))?;

        self.keys.sort_unstable();
        let order = self.keys.iter().map(|&key| Ok(ids::split_key(key).1.into()));
        file.write_packed(ID_ORDER, self.keys.len() as u64, self.keys.len() as u64, order)?;
        Ok(self.keys)
    }
}
