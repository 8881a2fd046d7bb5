//! Any valid Arrow column, as a Parquet file or a data frame gives it, is indexed or is rejected with
//! a message. A row has the same values in a slice of the column as in the whole.

#![no_main]

use std::sync::Arc;

use arrow_data::ArrayData;
use libfuzzer_sys::arbitrary::{Error::IncorrectFormat, Result, Unstructured};
use libfuzzer_sys::fuzz_target;
use tfidf_index::{FieldMapping, FieldType, IndexBuilder};
use tfidf_io::arrow_array::{types::*, *};
use tfidf_io::arrow_schema::{DataType, Field, TimeUnit::*};
use tfidf_io::{Error, Options, RecordReader, apply_mapping};

const ROW_COUNT: usize = 4;

/// An array of a fixed-width type, with arbitrary bytes and nulls.
fn generate_primitives(input: &mut Unstructured<'_>) -> Result<ArrayRef> {
    use DataType::*;
    let (precision, scale, unit) = (
        input.arbitrary()?,
        input.arbitrary()?,
        *input.choose(&[Second, Millisecond, Microsecond, Nanosecond])?,
    );
    let numbers = [Boolean, Int8, Int64, UInt64, Float16, Float32, Float64, FixedSizeBinary(16)];
    let times = [Date32, Date64, Timestamp(unit, None), Duration(unit)];
    let decimals = [Decimal32, Decimal64, Decimal128, Decimal256].map(|new| new(precision, scale));
    let data_type = input.choose(&[&numbers[..], &times, &decimals].concat())?.clone();
    let (validity, mut bytes) = (!input.arbitrary::<u8>()?, vec![0; 32 * ROW_COUNT]);
    input.fill_buffer(&mut bytes[..data_type.primitive_width().unwrap_or(16) * ROW_COUNT])?;
    let builder = ArrayData::builder(data_type).len(ROW_COUNT).align_buffers(true);
    let builder = builder.null_bit_buffer(Some(vec![validity].into())).add_buffer(bytes.into());
    Ok(make_array(builder.build().map_err(|_| IncorrectFormat)?))
}

fn generate_array(input: &mut Unstructured<'_>, depth: usize) -> Result<ArrayRef> {
    let choice = input.int_in_range(0..=if depth < 3 { 9 } else { 2 })?;
    let items = match choice {
        0 => return generate_primitives(input),
        1 => {
            return Ok(Arc::new(StringViewArray::from_iter(
                input.arbitrary::<[Option<&str>; ROW_COUNT]>()?,
            )));
        }
        2 => {
            return Ok(Arc::new(BinaryArray::from_iter(
                input.arbitrary::<[Option<&[u8]>; ROW_COUNT]>()?,
            )));
        }
        _ => generate_array(input, depth + 1)?,
    };
    let field = Arc::new(Field::new("f", items.data_type().clone(), true));
    let mut offsets = input
        .arbitrary::<[u8; ROW_COUNT + 1]>()?
        .map(|byte| i32::from(byte) % (ROW_COUNT as i32 + 1));
    offsets.sort_unstable();
    let offsets = arrow_buffer::OffsetBuffer::new(offsets.to_vec().into());
    Ok(match choice {
        3 => Arc::new(ListArray::new(field, offsets, items, None)),
        4 => Arc::new(ListViewArray::from(ListArray::new(field, offsets, items, None))),
        5 => Arc::new(FixedSizeListArray::new(field, 1, items, None)),
        6 => Arc::new(StructArray::from(vec![(field, items)])),
        7 => {
            let keys = StringArray::from_iter_values(input.arbitrary::<[&str; ROW_COUNT]>()?);
            let key_field = Arc::new(Field::new("key", DataType::Utf8, false));
            let entries =
                StructArray::from(vec![(key_field, Arc::new(keys) as ArrayRef), (field, items)]);
            let entry_field = Arc::new(Field::new("entries", entries.data_type().clone(), false));
            Arc::new(MapArray::new(entry_field, offsets, entries, None, false))
        }
        8 => {
            let keys = offsets[1..].iter().map(|&key| (key < ROW_COUNT as i32).then_some(key));
            Arc::new(DictionaryArray::new(Int32Array::from_iter(keys), items))
        }
        _ => {
            let run_ends = Int32Array::from(vec![1, 3, ROW_COUNT as i32]);
            let runs = RunArray::<Int32Type>::try_new(&run_ends, &items.slice(1, 3));
            Arc::new(runs.map_err(|_| IncorrectFormat)?)
        }
    })
}

/// Adds the rows to an index that is never committed, and returns the values of each.
fn read_rows(
    column: ArrayRef,
    field_type: FieldType,
) -> Result<Vec<Vec<String>>, Box<dyn std::error::Error>> {
    let directory = tempfile::tempdir()?;
    let builder = apply_mapping(IndexBuilder::new().threads(1), FieldMapping::default());
    let builder = match field_type {
        FieldType::Number => builder.number_field("f"),
        FieldType::Date => builder.date_field("f"),
        _ => builder.filter_field("f"),
    };
    let mut writer = builder.create(&directory)?;
    let reader = RecordReader::new(Options::for_new_index(&writer))?;
    let table = RecordBatch::try_from_iter([("text", column.clone()), ("f", column)])?;
    let read_batches =
        || reader.read_arrow(RecordBatchIterator::new([Ok(table.clone())], table.schema()));
    let mut rows = Vec::new();
    for batch in read_batches()? {
        batch?.for_each(|record| {
            let texts = record.texts().map(|(text, _)| text);
            rows.push(
                texts.chain(record.fields().map(|(_, value)| value)).map(String::from).collect(),
            );
            Ok::<_, Error>(())
        })?;
    }
    read_batches()?.try_for_each(|batch| batch?.add_to(&mut writer))?;
    Ok(rows)
}

fuzz_target!(|input: &[u8]| {
    let input = &mut Unstructured::new(input);
    let Ok(&field_type) = input.choose(&[FieldType::Keyword, FieldType::Number, FieldType::Date])
    else {
        return;
    };
    let Ok(column) = generate_array(input, 0) else { return };
    match read_rows(column.clone(), field_type) {
        Ok(rows) => assert_eq!(read_rows(column.slice(1, 2), field_type).unwrap(), rows[1..3]),
        Err(error) => assert!(!error.to_string().is_empty()),
    }
});
