//! The unit of work of one parsing thread.

use std::sync::Arc;

use crate::arrow_rows::Rows;
use crate::buffered_records::BufferedRecords;
use crate::files::parse_files;
use crate::partitions::Partition;
use crate::reader::Shared;
use crate::source::Source;
use crate::stream::Block;
use crate::values::Values;
use crate::{Error, ErrorKind, Location, Record, chunks};

pub(crate) enum Content {
    Block(Block),
    Rows(Rows),
    Buffered(BufferedRecords),
    /// Files that are one document each. They are opened when the batch is parsed.
    Files(Vec<Source>),
    /// An input that cannot be read, reported when the batch is parsed.
    Invalid(Error),
}

/// The contents of one open file.
pub(crate) type Input = Box<dyn Iterator<Item = Result<Content, Error>> + Send>;

/// About a mebibyte of whole records, not yet parsed.
pub struct Batch {
    content: Content,
    /// The id of the first record, if the input has no ids.
    first_number: Option<u64>,
    pub(crate) partition: Partition,
    pub(crate) shared: Arc<Shared>,
}

impl Batch {
    pub(crate) fn new(content: Content, is_numbered: bool, shared: &Arc<Shared>) -> Self {
        let record_count = match &content {
            Content::Block(block) => block.len(),
            Content::Rows(rows) => rows.len(),
            Content::Buffered(records) => records.len(),
            Content::Files(_) | Content::Invalid(_) => 0,
        };
        let first_number = is_numbered.then(|| shared.reserve_numbers(record_count));
        Self { content, first_number, partition: Partition::default(), shared: shared.clone() }
    }

    /// The approximate size of the records, in bytes. A compressed file that is one document counts
    /// as its size on disk.
    pub fn estimate_size(&self) -> usize {
        match &self.content {
            Content::Block(block) => block.get_byte_count(),
            Content::Rows(rows) => rows.byte_count,
            Content::Buffered(records) => records.get_byte_count(),
            Content::Files(files) => files.iter().filter_map(|file| file.len).sum::<u64>() as usize,
            Content::Invalid(_) => 0,
        }
    }

    /// Parses the records in order and passes each to `visit`, stopping at the first error. If the
    /// mapping has chunking, it passes each chunk instead.
    pub fn for_each<E: From<Error>>(
        self,
        mut visit: impl FnMut(&Record<'_>) -> Result<(), E>,
    ) -> Result<(), E> {
        let (shared, selection) = (&*self.shared, &self.shared.selection);
        let (mut document_count, mut without_text_count, mut present_roles) = (0, 0, 0);
        let (mut digits, content_roles) = (itoa::Buffer::new(), selection.get_content_roles());
        let visit = |values: &mut Values<'_>, locate: &dyn Fn() -> Location| {
            if let Some(error) = values.error.take() {
                return Err(locate().error(error).into());
            }
            self.partition.add_values(values);
            let id = match self.first_number {
                None => values.get_id(selection).ok_or(ErrorKind::InvalidId),
                Some(_) if values.present & selection.ids != 0 => Err(ErrorKind::UnexpectedId),
                Some(first) => Ok(digits.format(first + document_count)),
            };
            let id = id.map_err(|error| locate().error(error))?;
            document_count += 1;
            without_text_count += u64::from(values.present & content_roles == 0);
            present_roles |= values.present;
            let record = Record { id, values, shared, locate };
            match shared.options.mapping.chunking {
                Some(chunking) => chunks::for_each_chunk(&record, chunking, &mut visit),
                None => visit(&record),
            }
        };
        match self.content {
            Content::Block(block) => block.parse(selection, visit)?,
            Content::Rows(rows) => rows.parse(selection, visit)?,
            Content::Buffered(records) => records.parse(visit)?,
            Content::Files(files) => parse_files(&files, shared, visit)?,
            Content::Invalid(error) => return Err(error.into()),
        }
        let mut statistics = shared.lock_statistics();
        statistics.document_count += document_count;
        statistics.without_text_count += without_text_count;
        statistics.present_roles |= present_roles;
        Ok(())
    }
}
