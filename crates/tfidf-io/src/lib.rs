//! Input and export formats for `tfidf-index`.
//!
//! A [`RecordReader`] turns files, Arrow record batches or a caller's own objects into [`Batch`]es
//! of whole records. Producing a batch is little more than a read; the thread that takes it parses
//! it, and borrows its text without copying. Every source writes its values through one
//! [`FieldWriter`], so all of them agree on names, nesting, nulls and errors.
//!
//! ```
//! use tfidf_index::{FieldMapping, IndexBuilder};
//! use tfidf_io::{Options, RecordReader, apply_mapping};
//!
//! # let directory = tempfile::tempdir()?;
//! # let (input, index) = (directory.path().join("pets.csv"), directory.path().join("pets.idx"));
//! std::fs::write(&input, "ID;Text\nd1;the cat sat\n")?;
//! let mut writer = apply_mapping(IndexBuilder::new(), FieldMapping::default()).create(index)?;
//! let reader = RecordReader::new(Options::for_new_index(&writer))?;
//! let summary = reader.ingest(&mut writer, reader.read_files(&[input])?)?;
//! writer.commit()?;
//! assert_eq!(summary.document_count, 1);
//! # Ok::<_, Box<dyn std::error::Error>>(())
//! ```

mod allocation;
mod arrow;
mod arrow_rows;
mod atomic_file;
mod batch;
mod buffer;
mod buffered_records;
mod chunks;
mod ciff;
mod compression;
mod corpus;
mod dump;
mod error;
mod files;
mod ingest;
mod mapping;
mod matrix;
mod options;
mod partitions;
mod path_ids;
mod reader;
mod record;
mod selection;
mod source;
mod stream;
mod summary;
mod sync;
mod syntax;
mod table_output;
mod term_weights;
mod values;
mod walk;

pub use atomic_file::AtomicFile;
pub use batch::Batch;
pub use buffer::RecordBuffer;
pub use ciff::write_ciff;
pub use corpus::{Corpus, read_id_text_records};
pub use dump::{DumpedDocument, dump_documents};
pub use error::{Error, ErrorKind, Location, Remedy};
pub use ingest::{delete_documents, delete_matching};
pub use mapping::apply_mapping;
pub use matrix::MatrixWriter;
pub use options::{Delimiter, Encoding, Escape, Format, Options};
pub use path_ids::find_path_roots;
pub use reader::RecordReader;
pub use record::Record;
pub use source::{get_display_name, read_text};
pub use summary::{Note, SkipReason, Summary};
pub use sync::SyncCache;
pub use table_output::*;
pub use values::FieldWriter;
pub use {arrow_array, arrow_schema};

/// The maximum size of a record or a text file, after decompression and decoding.
pub const MAX_RECORD_BYTES: usize = 256 << 20;

/// The maximum nesting depth of a record, counting the record itself.
pub const MAX_JSON_DEPTH: usize = 128;

/// Large enough that taking a batch is rare, small enough to stay in cache until it is parsed.
const BATCH_BYTES: usize = 1 << 20;
