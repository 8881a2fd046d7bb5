//! Batches of documents, and how a thread indexes each document of one.

mod indexer;

use smallvec::SmallVec;
use tfidf_core::{Error, FieldType, Result, Schema, ValueField, limits::BATCH_DOCUMENTS};
use tfidf_format::stored::{BlockEncoder, Entry};

pub(crate) use self::indexer::DocumentIndexer;
use crate::{Document, context::Context, output::Spool, records::Records};

/// Some consecutive documents, in any form. About a megabyte of text is a good size.
///
/// A batch is fed on one of the build's threads, so parsing runs on all cores too.
pub trait Batch: Send {
    /// The error of feeding the batch.
    type Error: From<Error> + Send;

    /// The approximate size of the text, in bytes. A large batch waits until the memory budget has
    /// capacity for it.
    fn estimate_size(&self) -> usize {
        0
    }

    /// Gives each document to `sink`, in order.
    fn feed(self, sink: &mut Sink<'_>) -> Result<(), Self::Error>;
}

impl Batch for Vec<Document<'_>> {
    type Error = Error;

    fn estimate_size(&self) -> usize {
        self.iter().map(Document::get_text_size).sum()
    }

    fn feed(self, sink: &mut Sink<'_>) -> Result<()> {
        self.iter().try_for_each(|document| sink.add(document))
    }
}

/// Receives the documents of one [`Batch`].
pub struct Sink<'a> {
    indexer: &'a mut DocumentIndexer,
    context: &'a Context,
    records: Records,
    /// The numbers and dates of the current document.
    sort_keys: Vec<(ValueField, u128)>,
}

impl Sink<'_> {
    /// Indexes a document. A rejected one changes nothing, so the batch may continue.
    pub fn add(&mut self, document: &Document<'_>) -> Result<()> {
        let Self { indexer, context, records, sort_keys } = self;
        context.directory.cancellation().check()?;
        sort_keys.clear();
        document.validate(&context.schema, |field, key| sort_keys.push((field, key)))?;
        BATCH_DOCUMENTS.check(u64::from(records.document_count()) + 1)?;
        let summary = indexer.add(document, context)?;
        records.push(document.id().as_bytes(), summary, sort_keys);
        if context.schema.stores_records() {
            store_record(document, &context.schema, &mut records.stored);
        }
        Ok(())
    }
}

/// Inverts the documents of `batch`, and returns their records.
pub(crate) fn index_batch<B: Batch>(
    batch: B,
    indexer: &mut DocumentIndexer,
    context: &Context,
) -> Result<Records, B::Error> {
    indexer.inverter.start_batch();
    let records = Records::new(&context.directory);
    let mut sink = Sink { indexer, context, records, sort_keys: Vec::new() };
    batch.feed(&mut sink)?;
    Ok(sink.records)
}

fn store_record(document: &Document<'_>, schema: &Schema, encoder: &mut BlockEncoder<Spool>) {
    let fields: SmallVec<[_; 4]> = document.strings(schema, FieldType::Stored).collect();
    let mut entries = SmallVec::<[Entry<'_>; 8]>::new();
    entries.extend(document.is_pretokenized.then_some(Entry::Pretokenized));
    for part in document.texts(schema).filter(|_| schema.stores_text) {
        entries.extend(part.field.map(Entry::TextField));
        entries.push(Entry::Text(part.text, part.weight));
    }
    entries.extend(fields.iter().map(|(field, value)| Entry::Field(*field, value)));
    encoder.push_entries(&entries);
}
