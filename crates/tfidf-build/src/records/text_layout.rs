//! Writes each document's primary text field and the boundaries of its text values.

use std::collections::BTreeSet;

use tfidf_core::Result;
use tfidf_format::sections::segment::*;
use tfidf_read::ValueBoundary;

use crate::{
    directory::IndexDirectory,
    output::{ContainerFileWriter, PackedArrayWriter},
};

pub struct TextLayoutWriter {
    primary_fields: UniformArrayWriter,
    primary_field_set: BTreeSet<u64>,
    boundary_count: u64,
    boundary_offsets: UniformArrayWriter,
    boundary_ends: PackedArrayWriter,
    boundary_fields: PackedArrayWriter,
}

impl TextLayoutWriter {
    pub fn new(directory: &IndexDirectory) -> Self {
        Self {
            primary_fields: UniformArrayWriter::new(directory),
            primary_field_set: BTreeSet::new(),
            boundary_count: 0,
            boundary_offsets: UniformArrayWriter::new(directory),
            boundary_ends: directory.create_packed_array(),
            boundary_fields: directory.create_packed_array(),
        }
    }

    /// Adds the next document. `boundaries` are empty if its only value is of the primary field.
    #[inline]
    pub fn push(
        &mut self,
        primary_field: Option<usize>,
        boundaries: &[ValueBoundary],
    ) -> Result<()> {
        self.primary_fields.push(encode_field(primary_field))?;
        self.primary_field_set.insert(encode_field(primary_field));
        self.boundary_offsets.push(self.boundary_count)?;
        self.boundary_count += boundaries.len() as u64;
        for (index, boundary) in boundaries.iter().enumerate() {
            // The last value has no end, and a zero keeps the array narrow.
            let is_last = index + 1 == boundaries.len();
            self.boundary_ends.push(if is_last { 0 } else { boundary.end.into() })?;
            self.boundary_fields.push(encode_field(boundary.field))?;
        }
        Ok(())
    }

    pub fn finish(mut self, file: &mut ContainerFileWriter) -> Result<()> {
        let set = self.primary_field_set;
        let max_field = set.last().copied().unwrap_or(0);
        file.write_packed(PRIMARY_FIELD_SET, set.len() as u64, max_field, set.into_iter().map(Ok))?;
        self.primary_fields.finish(PRIMARY_FIELDS, file)?;
        self.boundary_offsets.push(self.boundary_count)?;
        self.boundary_offsets.finish(BOUNDARY_OFFSETS, file)?;
        file.write_packed_array(BOUNDARY_ENDS, self.boundary_ends)?;
        file.write_packed_array(BOUNDARY_FIELDS, self.boundary_fields)
    }
}

fn encode_field(field: Option<usize>) -> u64 {
    field.map_or(0, |index| index as u64 + 1)
}

/// A packed array that is written as a single value if all its values are equal.
struct UniformArrayWriter {
    values: PackedArrayWriter,
    /// The last run of equal values, which `values` does not have yet.
    run_value: u64,
    run_length: u64,
    is_uniform: bool,
}

impl UniformArrayWriter {
    fn new(directory: &IndexDirectory) -> Self {
        Self {
            values: directory.create_packed_array(),
            run_value: 0,
            run_length: 0,
            is_uniform: true,
        }
    }

    #[inline]
    fn push(&mut self, value: u64) -> Result<()> {
        if value != self.run_value {
            self.is_uniform &= self.run_length == 0;
            self.end_run()?;
        }
        (self.run_value, self.run_length) = (value, self.run_length + 1);
        Ok(())
    }

    fn end_run(&mut self) -> Result<()> {
        (0..std::mem::take(&mut self.run_length)).try_for_each(|_| self.values.push(self.run_value))
    }

    fn finish(mut self, section: usize, file: &mut ContainerFileWriter) -> Result<()> {
        if self.is_uniform {
            self.run_length = 1;
        }
        self.end_run()?;
        file.write_packed_array(section, self.values)
    }
}
