//! The values of the rows of an Arrow record batch.

use std::ops::Range;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::*;
use arrow_array::{
    Array, RecordBatch, downcast_dictionary_array, downcast_integer_array, downcast_run_array,
};
use arrow_schema::{DataType, TimeUnit};
use jiff::{Timestamp, tz::TimeZone};

use crate::selection::Selection;
use crate::values::{RecordVisitor, Values};
use crate::{BATCH_BYTES, Error, ErrorKind, FieldWriter, Location};

const NANOSECONDS_PER_DAY: i128 = 86_400_000_000_000;

/// Consecutive rows of a record batch, with only the selected columns.
pub(crate) struct Rows {
    pub batch: RecordBatch,
    pub range: Range<usize>,
    /// The estimated size of the rows' values.
    pub byte_count: usize,
    pub file: Option<Arc<str>>,
    /// How many rows of the input precede `batch`.
    pub offset: u64,
}

impl Rows {
    pub fn len(&self) -> usize {
        self.range.len()
    }

    pub fn parse<E: From<Error>>(
        &self,
        selection: &Selection,
        mut visit: impl RecordVisitor<E>,
    ) -> Result<(), E> {
        let mut values = Values::default();
        for row in self.range.clone() {
            values.clear();
            write_row(&self.batch, row, &mut FieldWriter::new(selection, &mut values));
            let number = self.offset + row as u64 + 1;
            visit(&mut values, &|| Location::row(self.file.as_deref(), number))?;
        }
        Ok(())
    }
}

/// The rows from `start` that make a batch, and their size. It is estimated from a sample, which
/// needs no knowledge of the arrays' layouts.
pub(crate) fn select_rows(
    batch: &RecordBatch,
    start: usize,
    selection: &Selection,
) -> (Range<usize>, usize) {
    const MAX_STRIDE: usize = 32;
    let (mut values, mut end, mut byte_count) = (Values::default(), start, 0);
    while end < batch.num_rows() && byte_count < BATCH_BYTES {
        values.clear();
        write_row(batch, end, &mut FieldWriter::new(selection, &mut values));
        let text_bytes: usize = values.iter(!0).map(|value| value.text.len()).sum();
        let row_bytes = text_bytes + size_of::<u128>() * (values.len() + 1);
        let stride = (BATCH_BYTES / MAX_STRIDE / row_bytes).clamp(1, MAX_STRIDE);
        byte_count += stride * row_bytes;
        end += stride;
    }
    (start..end.min(batch.num_rows()), byte_count)
}

fn write_row<'a>(batch: &'a RecordBatch, row: usize, writer: &mut FieldWriter<'_, 'a>) {
    for (field, column) in batch.schema_ref().fields().iter().zip(batch.columns()) {
        write_field(field.name(), column, row, writer);
    }
}

fn write_field<'a>(key: &str, array: &'a dyn Array, row: usize, writer: &mut FieldWriter<'_, 'a>) {
    let Ok(()) = writer.write_field(key, |field| {
        write_value(array, row, field);
        Ok::<_, std::convert::Infallible>(())
    });
}

fn write_value<'a>(array: &'a dyn Array, row: usize, writer: &mut FieldWriter<'_, 'a>) {
    if array.is_valid(row) && try_write_value(array, row, writer).is_none() {
        let (name, data_type) = (writer.get_key().into(), array.data_type().to_string());
        writer.fail(ErrorKind::ColumnType { name, data_type });
    }
}

fn write_items<'a>(items: &'a dyn Array, start: i64, len: i64, writer: &mut FieldWriter<'_, 'a>) {
    (start..start + len).for_each(|index| write_value(items, index as usize, writer));
}

/// Validates each value, because the C data interface imports string arrays unchecked.
fn get_string(array: &dyn Array, row: usize) -> Option<&str> {
    let bytes = match array.data_type() {
        DataType::Utf8 => array.as_string::<i32>().value(row).as_bytes(),
        DataType::LargeUtf8 => array.as_string::<i64>().value(row).as_bytes(),
        DataType::Utf8View => array.as_string_view().value(row).as_bytes(),
        DataType::Binary => array.as_binary::<i32>().value(row),
        DataType::LargeBinary => array.as_binary::<i64>().value(row),
        DataType::BinaryView => array.as_binary_view().value(row),
        _ => return None,
    };
    simdutf8::basic::from_utf8(bytes).ok()
}

fn get_integer(array: &dyn Array, row: usize) -> Option<i128> {
    downcast_integer_array!(array => Some(array.value(row).into()), _ => None)
}

/// Returns `None` if the type is unsupported or the value is out of range.
fn try_write_value<'a>(
    array: &'a dyn Array,
    row: usize,
    writer: &mut FieldWriter<'_, 'a>,
) -> Option<()> {
    use DataType::*;
    macro_rules! get {
        ($type:ty) => {
            array.as_primitive::<$type>().value(row)
        };
    }
    macro_rules! write_decimal {
        ($type:ty) => {
            writer.write_decimal(&array.as_primitive::<$type>().value_as_string(row))
        };
    }
    macro_rules! write_list {
        ($list:expr, $length:ident) => {{
            let list = $list;
            let start = list.value_offsets()[row];
            write_items(list.values(), start.into(), list.$length(row).into(), writer)
        }};
    }
    match array.data_type() {
        Null => {}
        Boolean => writer.write_bool(array.as_boolean().value(row)),
        integer if integer.is_integer() => writer.write_integer(get_integer(array, row)?),
        Float16 => write_single_precision(get!(Float16Type).to_f32(), writer)?,
        Float32 => write_single_precision(get!(Float32Type), writer)?,
        Float64 => writer.write_float(get!(Float64Type)),
        Decimal32(..) => write_decimal!(Decimal32Type),
        Decimal64(..) => write_decimal!(Decimal64Type),
        Decimal128(..) => write_decimal!(Decimal128Type),
        Decimal256(..) => write_decimal!(Decimal256Type),
        Date32 => write_day(i128::from(get!(Date32Type)) * NANOSECONDS_PER_DAY, writer),
        Date64 => write_day(i128::from(get!(Date64Type)) * 1_000_000, writer),
        Timestamp(unit, _) => writer.write_date(to_timestamp(match unit {
            TimeUnit::Second => i128::from(get!(TimestampSecondType)) * 1_000_000_000,
            TimeUnit::Millisecond => i128::from(get!(TimestampMillisecondType)) * 1_000_000,
            TimeUnit::Microsecond => i128::from(get!(TimestampMicrosecondType)) * 1_000,
            TimeUnit::Nanosecond => i128::from(get!(TimestampNanosecondType)),
        })),
        FixedSizeBinary(16) => {
            let bytes = array.as_fixed_size_binary().value(row).try_into().ok()?;
            writer.write_text(&format_uuid(bytes));
        }
        List(_) => write_list!(array.as_list::<i32>(), value_length),
        LargeList(_) => write_list!(array.as_list::<i64>(), value_length),
        ListView(_) => write_list!(array.as_list_view::<i32>(), value_size),
        LargeListView(_) => write_list!(array.as_list_view::<i64>(), value_size),
        FixedSizeList(_, len) => {
            let (items, len) = (array.as_fixed_size_list().values(), i64::from(*len));
            write_items(items, row as i64 * len, len, writer);
        }
        Struct(fields) => {
            for (field, column) in fields.iter().zip(array.as_struct().columns()) {
                write_field(field.name(), column, row, writer);
            }
        }
        Map(..) => {
            let (map, offsets) = (array.as_map(), array.as_map().value_offsets());
            for index in offsets[row] as usize..offsets[row + 1] as usize {
                let number = get_integer(map.keys(), index).map(|key| key.to_string());
                let key = number.as_deref().or_else(|| get_string(map.keys(), index))?;
                write_field(key, map.values(), index, writer);
            }
        }
        Dictionary(..) => downcast_dictionary_array!(
            array => write_value(array.values(), array.key(row)?, writer),
            _ => return None
        ),
        RunEndEncoded(..) => downcast_run_array!(
            array => write_value(array.values(), array.get_physical_index(row), writer),
            _ => return None
        ),
        Utf8 | LargeUtf8 | Utf8View | Binary | LargeBinary | BinaryView => {
            match get_string(array, row) {
                Some(text) => writer.write_borrowed_text(text),
                None => writer.fail(ErrorKind::ColumnNotUtf8(writer.get_key().into())),
            }
        }
        _ => return None,
    }
    Some(())
}

/// Widens by way of the shortest decimal, so that `0.1_f32` equals the query's `0.1`.
fn write_single_precision(value: f32, writer: &mut FieldWriter<'_, '_>) -> Option<()> {
    writer.write_float(zmij::Buffer::new().format(value).parse().ok()?);
    Some(())
}

/// Saturates, because tables use the end of the year 9999 as a sentinel.
fn to_timestamp(nanoseconds: i128) -> Timestamp {
    let (min, max) = (Timestamp::MIN.as_nanosecond(), Timestamp::MAX.as_nanosecond());
    Timestamp::from_nanosecond(nanoseconds.clamp(min, max)).unwrap_or_default()
}

fn write_day(nanoseconds: i128, writer: &mut FieldWriter<'_, '_>) {
    writer.write_day(match to_timestamp(nanoseconds) {
        timestamp if timestamp == Timestamp::MAX => jiff::civil::Date::MAX,
        timestamp => TimeZone::UTC.to_datetime(timestamp).date(),
    });
}

fn format_uuid(bytes: [u8; 16]) -> String {
    let hex = format!("{:032x}", u128::from_be_bytes(bytes));
    [&hex[..8], &hex[8..12], &hex[12..16], &hex[16..20], &hex[20..]].join("-")
}
