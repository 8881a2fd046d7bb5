//! Parquet files as Arrow record batches of the selected columns.

use std::fs::File;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use arrow_array::RecordBatch;
use arrow_schema::{DataType, FieldRef, Fields, Schema, TimeUnit};
use parquet::arrow::arrow_reader::{
    ArrowReaderMetadata, ArrowReaderOptions, ParquetRecordBatchReader,
    ParquetRecordBatchReaderBuilder,
};
use parquet::arrow::{ArrowStringType, ProjectionMask};
use parquet::basic::Type;
use parquet::errors::ParquetError;
use parquet::file::metadata::{ParquetMetaData, ParquetMetaDataReader};

use crate::arrow::{select_columns, split_batches};
use crate::batch::Input;
use crate::selection::Columns;
use crate::source::Source;
use crate::{BATCH_BYTES, Error, ErrorKind, RecordReader};

const MAX_BATCH_ROWS: usize = 8192;

pub(super) fn open(source: &Source, reader: &RecordReader) -> Result<(Input, Columns), Error> {
    let bytes_read = reader.0.bytes_read.clone();
    let (file, mut unreported_bytes) =
        source.open_seekable(&bytes_read).map_err(|error| source.error(error))?;
    let (mut batches, columns, mut remaining_rows) =
        catch_errors(|| open_batches(file, reader)).map_err(|error| source.error(error))?;
    let read_batch = move || -> Result<Option<RecordBatch>, ErrorKind> {
        let batch = catch_errors(|| Ok(batches.next().transpose()?))?;
        // Progress advances in proportion to the rows.
        let row_count = batch.as_ref().map_or(u64::MAX, |batch| batch.num_rows() as u64);
        let fraction = row_count as f64 / remaining_rows.max(1) as f64;
        let byte_count = unreported_bytes.min((unreported_bytes as f64 * fraction) as u64);
        bytes_read.fetch_add(byte_count, Relaxed);
        unreported_bytes -= byte_count;
        remaining_rows = remaining_rows.saturating_sub(row_count);
        Ok(batch)
    };
    let batches = std::iter::repeat_with(read_batch).map_while(Result::transpose);
    Ok((Box::new(split_batches(batches, Some(source.get_name().into()), reader.clone())), columns))
}

/// Returns the batches, the file's columns and its row count.
fn open_batches(
    file: File,
    reader: &RecordReader,
) -> Result<(ParquetRecordBatchReader, Columns, u64), ParquetError> {
    let metadata = remove_zero_offsets(ParquetMetaDataReader::new().parse_and_finish(&file)?)?;
    // String views point into the decoded pages, so no text is copied.
    let options = ArrowReaderOptions::new()
        .with_skip_arrow_metadata(true)
        .with_arrow_string_type(Some(ArrowStringType::Utf8View));
    let metadata = ArrowReaderMetadata::try_new(Arc::new(metadata), options)?;
    let metadata = widen_int96_range(metadata)?;
    let (columns, indexes) = select_columns(metadata.schema().fields(), &reader.0.selection);
    let mask = ProjectionMask::roots(metadata.parquet_schema(), indexes);

    let row_bytes = metadata.metadata().row_groups().iter().map(|group| {
        let selected = group.columns().iter().enumerate().filter(|leaf| mask.leaf_included(leaf.0));
        let bytes: f64 = selected.map(|(_, column)| column.uncompressed_size() as f64).sum();
        (bytes / group.num_rows().max(1) as f64) as usize
    });
    let batch_rows = (BATCH_BYTES / row_bytes.max().unwrap_or(0).max(1)).clamp(1, MAX_BATCH_ROWS);
    let row_count = metadata.metadata().file_metadata().num_rows().unsigned_abs();
    let builder = ParquetRecordBatchReaderBuilder::new_with_metadata(file, metadata);
    Ok((builder.with_projection(mask).with_batch_size(batch_rows).build()?, columns, row_count))
}

/// Reads INT96 timestamps, which Spark and Hive write, as microseconds. As nanoseconds, a year
/// outside 1677 to 2262 would wrap around.
fn widen_int96_range(metadata: ArrowReaderMetadata) -> Result<ArrowReaderMetadata, ParquetError> {
    fn convert_field(field: &FieldRef, leaf_types: &mut dyn Iterator<Item = Type>) -> FieldRef {
        let data_type = match field.data_type() {
            DataType::Struct(fields) => {
                DataType::Struct(fields.iter().map(|f| convert_field(f, leaf_types)).collect())
            }
            DataType::List(item) => DataType::List(convert_field(item, leaf_types)),
            DataType::Map(entry, is_sorted) => {
                DataType::Map(convert_field(entry, leaf_types), *is_sorted)
            }
            _ if leaf_types.next() == Some(Type::INT96) => {
                DataType::Timestamp(TimeUnit::Microsecond, None)
            }
            leaf => leaf.clone(),
        };
        Arc::new(field.as_ref().clone().with_data_type(data_type))
    }
    let mut leaf_types =
        metadata.parquet_schema().columns().iter().map(|leaf| leaf.physical_type());
    let old_fields = metadata.schema().fields();
    let fields: Fields =
        old_fields.iter().map(|field| convert_field(field, &mut leaf_types)).collect();
    if fields == *old_fields {
        return Ok(metadata);
    }
    let options = ArrowReaderOptions::new().with_schema(Arc::new(Schema::new(fields)));
    ArrowReaderMetadata::try_new(metadata.metadata().clone(), options)
}

/// Some writers give a column that has no dictionary page the dictionary offset 0.
fn remove_zero_offsets(metadata: ParquetMetaData) -> Result<ParquetMetaData, ParquetError> {
    let mut builder = metadata.into_builder();
    let mut groups = builder.take_row_groups();
    for column in groups.iter_mut().flat_map(|group| group.columns_mut()) {
        if column.dictionary_page_offset() == Some(0) {
            *column = column.clone().into_builder().set_dictionary_page_offset(None).build()?;
        }
    }
    Ok(builder.set_row_groups(groups).build())
}

/// The decoders panic on some corrupt pages instead of returning an error.
fn catch_errors<T>(decode: impl FnOnce() -> Result<T, ParquetError>) -> Result<T, ErrorKind> {
    match catch_unwind(AssertUnwindSafe(decode)) {
        Ok(result) => result.map_err(|error| {
            let message = error.to_string();
            ErrorKind::Parquet(message.rsplit("Parquet error: ").next().unwrap_or_default().into())
        }),
        Err(_) => Err(ErrorKind::Parquet("the file is corrupt".into())),
    }
}
