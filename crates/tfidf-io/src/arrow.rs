//! Arrow record batches as records. Parquet files and data frames are both read through this.

use std::sync::Arc;

use arrow_array::{RecordBatch, RecordBatchReader};
use arrow_schema::{DataType, Fields};

use crate::arrow_rows::{Rows, select_rows};
use crate::batch::Content;
use crate::selection::{Columns, KeyRoles, Selection};
use crate::{Batch, Error, ErrorKind, Location, RecordReader};

/// Splits record batches into [`Rows`] of about `BATCH_BYTES`, so that threads can share a large one.
pub(crate) fn split_batches(
    batches: impl Iterator<Item = Result<RecordBatch, ErrorKind>>,
    file: Option<Arc<str>>,
    reader: RecordReader,
) -> impl Iterator<Item = Result<Content, Error>> {
    let (mut batches, mut current) = (batches.fuse(), None::<RecordBatch>);
    let (mut offset, mut start) = (0, 0);
    std::iter::from_fn(move || {
        loop {
            if let Some(batch) = current.as_ref().filter(|batch| start < batch.num_rows()) {
                let (range, byte_count) = select_rows(batch, start, &reader.0.selection);
                start = range.end;
                let rows =
                    Rows { batch: batch.clone(), range, byte_count, file: file.clone(), offset };
                return Some(Ok(Content::Rows(rows)));
            }
            offset += std::mem::take(&mut start) as u64;
            current = None;
            match batches.next()? {
                Ok(batch) => current = Some(batch),
                Err(error) => {
                    return Some(Err(Location::row(file.as_deref(), offset + 1).error(error)));
                }
            }
        }
    })
}

/// The columns of a schema, and the indexes of the top-level ones that are selected.
pub(crate) fn select_columns(fields: &Fields, selection: &Selection) -> (Columns, Vec<usize>) {
    let (mut columns, mut indexes) = (Columns::default(), Vec::new());
    for (index, field) in fields.iter().enumerate() {
        let roles = selection.match_key(selection.get_root(), field.name());
        if roles.exact | roles.nested != 0 {
            indexes.push(index);
        }
        describe_column(field.name(), field.data_type(), roles, selection, &mut columns);
    }
    (columns, indexes)
}

fn describe_column(
    name: &str,
    data_type: &DataType,
    roles: KeyRoles,
    selection: &Selection,
    columns: &mut Columns,
) {
    columns.roles |= roles.exact;
    match data_type {
        DataType::List(item) | DataType::LargeList(item) | DataType::FixedSizeList(item, _) => {
            describe_column(name, item.data_type(), roles, selection, columns);
        }
        DataType::Struct(fields) => {
            for field in fields {
                let name = format!("{name}.{}", field.name());
                let roles = selection.match_key(roles, field.name());
                describe_column(&name, field.data_type(), roles, selection, columns);
            }
        }
        other => {
            // The keys of a map are data, so any nested name may occur.
            columns.roles |= if matches!(other, DataType::Map(..)) { roles.nested } else { 0 };
            columns.names.push(name.into());
        }
    }
}

impl RecordReader {
    /// Reads the rows of a stream of Arrow record batches, such as a data frame.
    pub fn read_arrow<S: RecordBatchReader + Send>(
        &self,
        stream: S,
    ) -> Result<impl Iterator<Item = Result<Batch, Error>> + Send + use<S>, Error> {
        let shared = self.0.clone();
        let (columns, indexes) = select_columns(stream.schema().fields(), &shared.selection);
        let is_numbered = shared.accept_columns(&columns, "table")?;
        let batches = stream.map(move |batch| {
            let selected = batch.and_then(|batch| batch.project(&indexes));
            selected.map_err(|error| ErrorKind::Arrow(error.to_string()))
        });
        let contents = split_batches(batches, None, self.clone());
        Ok(contents.map(move |content| Ok(Batch::new(content?, is_numbered, &shared))))
    }
}
