//! Writes a table of results as CSV or Parquet.

use std::borrow::Cow;
use std::io::{self, Write};
use std::path::Path;
use std::sync::Arc;

use arrow_array::builder::{Float32Builder, StringBuilder};
use arrow_array::{ArrayRef, RecordBatch};
use arrow_schema::{DataType, Field, Schema, SchemaRef};
use parquet::arrow::ArrowWriter;
use parquet::basic::Compression;
use parquet::file::properties::WriterProperties;

use crate::{AtomicFile, BATCH_BYTES, Error, ErrorKind, Location, get_display_name};

/// The buffered size at which a Parquet row group ends.
const ROW_GROUP_BYTES: usize = 16 << 20;

/// The type of a column.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ColumnType {
    /// Strings.
    Text,
    /// 32-bit floats.
    Score,
}

/// The value of one cell.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum CellValue<'a> {
    /// A value of a [`ColumnType::Text`] column.
    Text(&'a str),
    /// A value of a [`ColumnType::Score`] column.
    Score(f32),
}

/// Writes rows to a file, which replaces any old one on [`commit`](Self::commit).
///
/// In CSV and TSV, text that a spreadsheet would evaluate as a formula gets a leading apostrophe.
/// Parquet contains every text unchanged.
pub struct TableWriter {
    name: String,
    encoder: Encoder,
}

enum Encoder {
    Delimited(Box<csv::Writer<AtomicFile>>),
    Parquet(Box<ParquetEncoder>),
}

impl TableWriter {
    /// Starts a file in the format of its extension: `csv`, `tsv` or `parquet`.
    pub fn create(path: &Path, columns: &[(&str, ColumnType)]) -> Result<Self, Error> {
        let name = get_display_name(path);
        let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
        let encoder = match extension.to_str() {
            Some("csv") => create_csv_writer(AtomicFile::create(path)?, b',', columns),
            Some("tsv") => create_csv_writer(AtomicFile::create(path)?, b'\t', columns),
            Some("parquet") => ParquetEncoder::create(AtomicFile::create(path)?, columns),
            _ => return Err(ErrorKind::invalid_option(name, "a .csv, .tsv or .parquet file")),
        };
        Ok(Self { encoder: encoder.map_err(|error| Location::file(&name).error(error))?, name })
    }

    /// Appends a row, which must have a value of the right type for each column.
    pub fn write_row(&mut self, row: &[CellValue<'_>]) -> Result<(), Error> {
        let result = match &mut self.encoder {
            Encoder::Delimited(writer) => write_csv_row(writer, row),
            Encoder::Parquet(encoder) => encoder.write_row(row),
        };
        result.map_err(|error| Location::file(&self.name).error(error))
    }

    /// Completes the file and gives it its name.
    pub fn commit(self) -> Result<(), Error> {
        let file = match self.encoder {
            Encoder::Delimited(writer) => writer.into_inner().map_err(|error| error.into_error()),
            Encoder::Parquet(encoder) => encoder.finish(),
        };
        file.map_err(|error| Location::file(self.name).error(error))?.commit()
    }
}

fn create_csv_writer(
    file: AtomicFile,
    delimiter: u8,
    columns: &[(&str, ColumnType)],
) -> io::Result<Encoder> {
    let mut builder = csv::WriterBuilder::new();
    // With all text quoted, a spreadsheet that also splits at semicolons keeps each cell whole.
    builder.delimiter(delimiter).quote_style(csv::QuoteStyle::NonNumeric);
    let mut writer = builder.from_writer(file);
    writer.write_record(columns.iter().map(|&(name, _)| name))?;
    Ok(Encoder::Delimited(Box::new(writer)))
}

fn write_csv_row(writer: &mut csv::Writer<impl Write>, row: &[CellValue<'_>]) -> io::Result<()> {
    for &cell in row {
        match cell {
            CellValue::Text(text) => writer.write_field(escape_formula(text).as_bytes())?,
            CellValue::Score(score) => writer.write_field(zmij::Buffer::new().format(score))?,
        }
    }
    Ok(writer.write_record(None::<&[u8]>)?)
}

/// Puts an apostrophe before text that a spreadsheet would evaluate. A negative integer is kept.
fn escape_formula(text: &str) -> Cow<'_, str> {
    const FORMULA_PREFIXES: [char; 8] = ['=', '+', '-', '@', '＝', '＋', '－', '＠'];
    let visible = text.trim_start_matches(|c: char| c.is_whitespace() || c.is_control());
    let is_formula = visible.starts_with(FORMULA_PREFIXES) || text.starts_with(['\t', '\r', '\n']);
    let is_negative_integer = text.parse::<i64>().is_ok_and(i64::is_negative);
    if is_formula && !is_negative_integer { format!("'{text}").into() } else { text.into() }
}

enum ColumnBuilder {
    Text(StringBuilder),
    Score(Float32Builder),
}

struct ParquetEncoder {
    writer: ArrowWriter<AtomicFile>,
    schema: SchemaRef,
    columns: Vec<ColumnBuilder>,
    /// The approximate size of the values in `columns`.
    buffered_bytes: usize,
}

impl ParquetEncoder {
    fn create(file: AtomicFile, columns: &[(&str, ColumnType)]) -> io::Result<Encoder> {
        let create_column = |&(name, column_type): &(&str, ColumnType)| {
            let (data_type, builder) = match column_type {
                ColumnType::Text => (DataType::Utf8, ColumnBuilder::Text(StringBuilder::new())),
                ColumnType::Score => {
                    (DataType::Float32, ColumnBuilder::Score(Float32Builder::new()))
                }
            };
            (Field::new(name, data_type, false), builder)
        };
        let (fields, columns): (Vec<_>, _) = columns.iter().map(create_column).unzip();
        let schema = Arc::new(Schema::new(fields));
        let properties = WriterProperties::builder().set_compression(Compression::SNAPPY).build();
        let writer = ArrowWriter::try_new(file, Arc::clone(&schema), Some(properties))?;
        Ok(Encoder::Parquet(Box::new(Self { writer, schema, columns, buffered_bytes: 0 })))
    }

    fn write_row(&mut self, row: &[CellValue<'_>]) -> io::Result<()> {
        for (index, (column, &cell)) in self.columns.iter_mut().zip(row).enumerate() {
            match (column, cell) {
                (ColumnBuilder::Text(builder), CellValue::Text(text)) => {
                    builder.append_value(text);
                    self.buffered_bytes += text.len();
                }
                (ColumnBuilder::Score(builder), CellValue::Score(score)) => {
                    builder.append_value(score)
                }
                _ => return Err(io::Error::other(format!("column {index} cannot store {cell:?}"))),
            }
            self.buffered_bytes += size_of::<u32>();
        }
        if self.buffered_bytes >= BATCH_BYTES { self.write_batch() } else { Ok(()) }
    }

    fn write_batch(&mut self) -> io::Result<()> {
        let finish_column = |column: &mut ColumnBuilder| -> ArrayRef {
            match column {
                ColumnBuilder::Text(builder) => Arc::new(builder.finish()),
                ColumnBuilder::Score(builder) => Arc::new(builder.finish()),
            }
        };
        let arrays = self.columns.iter_mut().map(finish_column).collect();
        let batch = RecordBatch::try_new(Arc::clone(&self.schema), arrays);
        self.writer.write(&batch.map_err(io::Error::other)?)?;
        self.buffered_bytes = 0;
        if self.writer.memory_size() >= ROW_GROUP_BYTES {
            self.writer.flush()?;
        }
        Ok(())
    }

    fn finish(mut self) -> io::Result<AtomicFile> {
        self.write_batch()?;
        Ok(self.writer.into_inner()?)
    }
}
