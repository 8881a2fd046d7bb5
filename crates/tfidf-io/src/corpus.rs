//! Files of any format as one sequence of batches.

mod parquet;

use std::collections::VecDeque;
use std::path::Path;

use crate::batch::{Content, Input};
use crate::compression::ByteReader;
use crate::partitions::Partition;
use crate::selection::{Columns, Selection};
use crate::source::Source;
use crate::stream::{BufferPool, Stream};
use crate::{
    BATCH_BYTES, Batch, Error, ErrorKind, Format, Location, Options, RecordReader, SkipReason, walk,
};

/// The records of files, directories and standard input, in order, as [`Batch`]es.
///
/// It ends after its first error.
pub struct Corpus {
    pub(crate) reader: RecordReader,
    pub(crate) sources: VecDeque<Source>,
    /// The id prefixes of the input directories in which no file was found.
    pub(crate) empty_directories: Vec<String>,
    current: Option<OpenFile>,
    buffer_pool: BufferPool,
}

struct OpenFile {
    input: Input,
    is_numbered: bool,
    partition: Partition,
}

impl RecordReader {
    /// Lists the inputs, walking directories in sorted order. `-` is standard input.
    pub fn read_files(&self, inputs: &[impl AsRef<Path>]) -> Result<Corpus, Error> {
        let listing = walk::list_files(inputs.iter().map(AsRef::as_ref), &self.0)?;
        let (sources, empty_directories) = (listing.sources.into(), listing.empty_directories);
        Ok(Corpus { sources, empty_directories, ..Corpus::new(self) })
    }
}

impl Corpus {
    fn new(reader: &RecordReader) -> Self {
        let (sources, empty_directories, current, buffer_pool) = Default::default();
        Self { reader: reader.clone(), sources, empty_directories, current, buffer_pool }
    }

    /// The size of the files that have not been opened yet, unless one is a pipe.
    pub fn bytes_total(&self) -> Option<u64> {
        self.sources.iter().map(|source| source.len).sum()
    }

    fn read_batch(&mut self) -> Result<Option<Batch>, Error> {
        loop {
            self.reader.0.options.cancellation.check()?;
            if let Some(file) = &mut self.current
                && let Some(content) = file.input.next().transpose()?
            {
                let mut batch = Batch::new(content, file.is_numbered, &self.reader.0);
                batch.partition = file.partition.clone();
                return Ok(Some(batch));
            }
            self.current = None;
            let files = self.take_whole_files();
            if !files.is_empty() {
                return Ok(Some(Batch::new(Content::Files(files), false, &self.reader.0)));
            }
            let Some(source) = self.sources.pop_front() else { return Ok(None) };
            match self.open_file(&source) {
                Err(error)
                    if source.is_walked
                        && matches!(error.kind(), ErrorKind::Binary)
                        && self.reader.0.options.format.is_some() =>
                {
                    self.reader.0.count_skipped(SkipReason::Binary);
                }
                result => result?,
            }
        }
    }

    /// Takes up to a batch of the next sources, as long as they are one document each.
    fn take_whole_files(&mut self) -> Vec<Source> {
        // Opening a file costs about as much as reading this many bytes.
        const OPEN_COST_BYTES: u64 = 4096;
        let mut byte_count = 0;
        let files = self.sources.iter().take_while(|source| {
            let fits = byte_count < BATCH_BYTES as u64;
            byte_count += OPEN_COST_BYTES + source.len.unwrap_or(0);
            fits && source.format.is_whole_file()
        });
        let file_count = files.count();
        self.sources.drain(..file_count).collect()
    }

    fn open_file(&mut self, source: &Source) -> Result<(), Error> {
        let (shared, name) = (&self.reader.0, source.get_name());
        let (input, columns) = match source.format {
            Format::Parquet => parquet::open(source, &self.reader)?,
            Format::Ciff => crate::ciff::open(source, &self.reader)?,
            format => {
                let text = source.open_text(shared.options.encoding, &shared.bytes_read)?;
                self.open_stream(text, &name, format)?
            }
        };
        self.start(input, columns, &name, Partition::from_path(&source.path, &shared.selection))
    }

    fn open_stream(
        &self,
        text: ByteReader,
        name: &str,
        format: Format,
    ) -> Result<(Input, Columns), Error> {
        let (mut stream, columns) =
            Stream::open(text, name, format, &self.reader.0, self.buffer_pool.clone())?;
        let blocks = std::iter::from_fn(move || stream.read_block().transpose());
        Ok((Box::new(blocks.map(|block| block.map(Content::Block))), columns))
    }

    fn start(
        &mut self,
        input: Input,
        mut columns: Columns,
        name: &str,
        partition: Partition,
    ) -> Result<(), Error> {
        columns.roles |= partition.get_roles();
        let accepted = self.reader.0.accept_columns(&columns, name);
        let is_numbered = accepted.map_err(|error| Location::file(name).error(error))?;
        self.current = Some(OpenFile { input, is_numbered, partition });
        Ok(())
    }
}

impl Iterator for Corpus {
    type Item = Result<Batch, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        let batch = self.read_batch();
        if batch.is_err() {
            self.current = None;
            self.sources.clear();
        }
        batch.transpose()
    }
}

/// Parses JSON, CSV or TSV in memory as (id, text, location), taking from each record the first of
/// `id_names` and the first of `text_names` that it has. Errors name `file`.
pub fn read_id_text_records(
    text: String,
    file: &str,
    format: Format,
    id_names: &[&str],
    text_names: &[&str],
) -> Result<Vec<(String, String, Location)>, Error> {
    let options =
        Options { is_update: true, escape: Some(crate::Escape(None)), ..Options::default() };
    let selection = Selection::for_alternatives(id_names, text_names);
    let mut corpus = Corpus::new(&RecordReader::with_selection(selection, options));
    let (input, columns) =
        corpus.open_stream(Box::new(std::io::Cursor::new(text)), file, format)?;
    corpus.start(input, columns, file, Partition::default())?;
    let mut records = Vec::new();
    for batch in corpus {
        batch?.for_each(|record| {
            let parts: Vec<_> = record.texts().map(|(part, _)| part).collect();
            records.push((record.id().into(), parts.join(" "), record.location()));
            Ok::<_, Error>(())
        })?;
    }
    Ok(records)
}
