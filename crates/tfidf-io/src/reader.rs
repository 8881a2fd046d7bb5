//! The state that all batches of one ingestion share: options, numbering, progress and notes.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use tfidf_index::Schema;

use crate::selection::{Columns, Roles, Selection, TERMS, TITLE_FIELD};
use crate::term_weights::WeightTypes;
use crate::{Error, ErrorKind, Note, Options, SkipReason, Summary};

/// Reads records from any source under one set of [`Options`]. Clones share their state.
#[derive(Clone)]
pub struct RecordReader(pub(crate) Arc<Shared>);

pub(crate) struct Shared {
    pub options: Options,
    pub selection: Selection,
    /// Parses numbers and dates under the options' formats.
    pub value_parser: Schema,
    pub weight_types: WeightTypes,
    pub bytes_read: Arc<AtomicU64>,
    /// How many records have been numbered for lack of ids.
    numbered_count: AtomicU64,
    statistics: Mutex<Statistics>,
}

#[derive(Default)]
pub(crate) struct Statistics {
    pub document_count: u64,
    pub without_text_count: u64,
    /// The roles that some record has.
    pub present_roles: Roles,
    pub skipped: BTreeMap<SkipReason, u64>,
    notes: Vec<Note>,
}

impl RecordReader {
    /// Validates the options.
    pub fn new(options: Options) -> Result<Self, Error> {
        let mapping = &options.mapping;
        if let Some(chunking) = mapping.chunking {
            if chunking.overlap >= chunking.words {
                let expected = format!("a chunk overlap below the chunk size {}", chunking.words);
                return Err(ErrorKind::invalid_option(chunking.overlap, expected));
            }
            if let Some(name) = &mapping.terms_field {
                return Err(ErrorKind::invalid_option(name, "a terms field that can be chunked"));
            }
        }
        if mapping.terms_scale == Some(0) {
            return Err(ErrorKind::invalid_option(0, "a positive scale for term weights"));
        }
        let reader = Self::with_selection(Selection::for_documents(&options)?, options);
        reader.0.value_parser.validate().map_err(tfidf_index::Error::from)?;
        Ok(reader)
    }

    pub(crate) fn with_selection(selection: Selection, options: Options) -> Self {
        let (weight_types, bytes_read, numbered_count, statistics) = Default::default();
        let value_parser = Schema {
            date_format: options.date_format.clone(),
            decimal_separator: options.decimal_separator,
            ..Schema::default()
        };
        let shared = Shared {
            options,
            selection,
            value_parser,
            weight_types,
            bytes_read,
            numbered_count,
            statistics,
        };
        Self(Arc::new(shared))
    }

    /// The bytes read from files so far, before decompression.
    pub fn bytes_read(&self) -> u64 {
        self.0.bytes_read.load(Relaxed)
    }

    /// Summarizes the batches parsed so far. Unless they update an index, a named field that no
    /// record has is an error.
    pub fn finish(&self) -> Result<Summary, Error> {
        let (shared, statistics) = (&*self.0, self.0.lock_statistics());
        let (selection, mut notes) = (&shared.selection, statistics.notes.clone());
        if statistics.document_count > 0 {
            let absent = selection.named & !selection.ids & !statistics.present_roles;
            for name in selection.list_names(absent) {
                if !shared.options.is_update {
                    return Err(ErrorKind::AbsentField(name).into());
                }
                notes.push(Note::AbsentField(name));
            }
        }
        let without_text_count = statistics.without_text_count;
        notes.extend((without_text_count > 0).then_some(Note::WithoutText(without_text_count)));
        notes.extend((shared.numbered_count.load(Relaxed) > 0).then_some(Note::Numbered));
        notes.extend(shared.weight_types.has_floats().then_some(Note::ScaledWeights));
        if !statistics.skipped.is_empty() {
            notes.push(Note::Skipped(statistics.skipped.clone().into_iter().collect()));
        }
        Ok(Summary { document_count: statistics.document_count, notes })
    }
}

impl Shared {
    pub fn lock_statistics(&self) -> MutexGuard<'_, Statistics> {
        self.statistics.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn add_note(&self, note: Note) {
        // A directory of many similar files would repeat the same note for each.
        const MAX_NOTES: usize = 5;
        let notes = &mut self.lock_statistics().notes;
        if notes.len() < MAX_NOTES {
            notes.push(note);
        }
    }

    pub fn count_skipped(&self, reason: SkipReason) {
        *self.lock_statistics().skipped.entry(reason).or_default() += 1;
    }

    /// Reserves `count` consecutive ids, and returns the first.
    pub fn reserve_numbers(&self, count: usize) -> u64 {
        self.numbered_count.fetch_add(count as u64, Relaxed) + 1
    }

    /// Checks the columns of the input `name`, and returns whether its records need numbers.
    pub fn accept_columns(&self, columns: &Columns, name: &str) -> Result<bool, ErrorKind> {
        let selection = &self.selection;
        selection.check_columns(columns)?;
        let is_numbered = columns.roles & selection.ids == 0;
        if is_numbered && self.options.is_update {
            return Err(ErrorKind::IdsRequired);
        }
        // A title beside a column such as "body" or "abstract" is rarely the only intended text.
        let default_title = selection.get_roles(TITLE_FIELD) & selection.texts & !selection.named;
        if columns.roles & (selection.texts | TERMS) == default_title {
            let unread = columns.names.iter().filter(|name| selection.get_roles(name) == 0);
            let unread: Vec<_> = unread.cloned().collect();
            if !unread.is_empty() {
                self.add_note(Note::TitleOnly { input: name.into(), unread });
            }
        }
        Ok(is_numbered)
    }
}
