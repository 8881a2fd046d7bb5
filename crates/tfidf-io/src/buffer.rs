//! Records that a caller writes field by field, such as Python's dicts.

use crate::batch::Content;
use crate::buffered_records::BufferedRecords;
use crate::selection::Columns;
use crate::{Batch, Error, FieldWriter, Location, RecordReader};

/// Collects the records of one input into [`Batch`]es.
pub struct RecordBuffer {
    reader: RecordReader,
    records: BufferedRecords,
    /// Whether the records need numbers. The first batch determines it.
    is_numbered: Option<bool>,
    first_keys: Vec<String>,
}

impl RecordReader {
    /// Starts an input of the caller's own records.
    pub fn new_buffer(&self) -> RecordBuffer {
        let (records, is_numbered, first_keys) = Default::default();
        RecordBuffer { reader: self.clone(), records, is_numbered, first_keys }
    }
}

impl RecordBuffer {
    /// Adds the record that `write` writes. After an error, the buffer is unchanged.
    pub fn push<E: From<Error>>(
        &mut self,
        write: impl FnOnce(&mut FieldWriter<'_, '_>) -> Result<(), E>,
    ) -> Result<(), E> {
        let number = self.records.offset + self.records.len() as u64 + 1;
        let values = &mut self.records.values;
        let start = values.len();
        values.keys = (number == 1).then(Vec::new);
        let result = write(&mut FieldWriter::new(&self.reader.0.selection, values));
        let error = values.error.take().map(|error| Location::document(number).error(error).into());
        if let Some(error) = result.err().or(error) {
            values.truncate(start);
            values.present = 0;
            return Err(error);
        }
        self.first_keys.extend(values.keys.take().into_iter().flatten());
        self.records.end_record();
        Ok(())
    }

    /// Whether the buffer has enough records for a batch.
    pub fn is_full(&self) -> bool {
        self.records.is_full()
    }

    /// Whether the buffer has no records.
    pub fn is_empty(&self) -> bool {
        self.records.len() == 0
    }

    /// Removes the buffered records, as a batch.
    pub fn take_batch(&mut self) -> Batch {
        let (shared, offset) = (&self.reader.0, self.records.offset + self.records.len() as u64);
        let records = std::mem::replace(&mut self.records, BufferedRecords::starting_after(offset));
        if let (None, Some(&(_, first))) = (self.is_numbered, records.ends.first()) {
            // As in a JSON file, the first record determines whether there are ids.
            let all = records.ends.iter().fold(0, |roles, &(_, present)| roles | present);
            let roles = first | all & !shared.selection.ids;
            let columns = Columns { names: self.first_keys.clone(), roles };
            match shared.accept_columns(&columns, "documents") {
                Ok(is_numbered) => self.is_numbered = Some(is_numbered),
                Err(error) => {
                    let error = Location::document(records.offset + 1).error(error);
                    return Batch::new(Content::Invalid(error), false, shared);
                }
            }
        }
        Batch::new(Content::Buffered(records), self.is_numbered == Some(true), shared)
    }
}
