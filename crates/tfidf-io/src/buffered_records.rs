//! Records whose values are already parsed.

use crate::selection::Roles;
use crate::values::{RecordVisitor, Values};
use crate::{BATCH_BYTES, Location};

/// Owned records, stored one after another.
#[derive(Default)]
pub(crate) struct BufferedRecords {
    pub values: Values<'static>,
    /// For each record, the end of its values and the roles that are present.
    pub ends: Vec<(usize, Roles)>,
    /// How many records of the input precede these.
    pub offset: u64,
}

impl BufferedRecords {
    pub fn starting_after(offset: u64) -> Self {
        Self { offset, ..Self::default() }
    }

    pub fn len(&self) -> usize {
        self.ends.len()
    }

    pub fn get_byte_count(&self) -> usize {
        self.values.get_byte_count() + size_of_val(&*self.ends)
    }

    pub fn is_full(&self) -> bool {
        self.get_byte_count() >= BATCH_BYTES
    }

    /// Makes a record of the values that were pushed since the previous record.
    pub fn end_record(&mut self) {
        self.ends.push((self.values.len(), std::mem::take(&mut self.values.present)));
    }

    pub fn parse<E>(&self, mut visit: impl RecordVisitor<E>) -> Result<(), E> {
        let (mut values, mut start) = (Values::default(), 0);
        for (&(end, present), number) in self.ends.iter().zip(self.offset + 1..) {
            values.clear();
            values.present = present;
            self.values.slice(start..end).for_each(|value| values.push_value(value));
            visit(&mut values, &|| Location::document(number))?;
            start = end;
        }
        Ok(())
    }
}
