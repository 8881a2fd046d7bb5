//! Arrow batches and buffered records, which must agree with files.

use std::sync::Arc;

use ::parquet::arrow::ArrowWriter;
use ::parquet::file::properties::WriterProperties;
use arrow_array::builder::{MapBuilder, StringBuilder};
use arrow_array::types::{Int8Type, Int32Type};
use arrow_array::*;
use tfidf_io::FieldWriter;

use super::*;

pub fn create_batch<const N: usize>(columns: [(&str, ArrayRef); N]) -> RecordBatch {
    RecordBatch::try_from_iter(columns).unwrap()
}

pub fn to_parquet(batch: &RecordBatch, properties: Option<WriterProperties>) -> Vec<u8> {
    let mut writer = ArrowWriter::try_new(Vec::new(), batch.schema(), properties).unwrap();
    writer.write(batch).unwrap();
    writer.into_inner().unwrap()
}

fn read_arrow(batch: &RecordBatch, options: &Options) -> Result<Vec<TestDocument>, Error> {
    let stream = RecordBatchIterator::new([Ok(batch.clone())], batch.schema());
    collect_documents(RecordReader::new(options.clone())?.read_arrow(stream)?)
}

/// Reads a batch directly and through Parquet, which must give the same documents.
#[track_caller]
fn read_both_ways(batch: &RecordBatch, options: &Options) -> Vec<TestDocument> {
    let documents = read_arrow(batch, options).unwrap();
    assert_eq!(read_with("a.parquet", to_parquet(batch, None), options).unwrap().0, documents);
    documents
}

#[test]
fn every_column_type_has_its_value_and_nan_has_none() {
    let decimals = Decimal128Array::from(vec![-150, 1]).with_precision_and_scale(5, 2).unwrap();
    let uuids = FixedSizeBinaryArray::try_from_iter([[0xab; 16]; 2].into_iter()).unwrap();
    let lists = ListArray::from_iter_primitive::<Int32Type, _, _>([Some([Some(1), None]); 2]);
    let cases: [(ArrayRef, &str); 11] = [
        (Arc::new(UInt64Array::from(vec![u64::MAX, 0])), "18446744073709551615"),
        (Arc::new(Float32Array::from(vec![0.1, 0.0])), "0.1"),
        (Arc::new(Float64Array::from(vec![1987.0, 0.0])), "1987"),
        (Arc::new(BooleanArray::from(vec![true, false])), "true"),
        (Arc::new(decimals), "-1.50"),
        (Arc::new(Date32Array::from(vec![18_627, 0])), "2020-12-31"),
        (Arc::new(Date32Array::from(vec![2_932_896, 0])), "9999-12-31"),
        (Arc::new(TimestampMillisecondArray::from(vec![1500, 0])), "1970-01-01T00:00:01.5Z"),
        (Arc::new(uuids), "abababab-abab-abab-abab-abababababab"),
        (Arc::new(DictionaryArray::<Int8Type>::from_iter(["x", "y"])), "x"),
        (Arc::new(lists), "1"),
    ];
    for (array, expected) in cases {
        let batch = create_batch([
            ("text", Arc::new(StringViewArray::from(vec![Some("a"), None]))),
            ("item", array),
            ("list", Arc::new(Float64Array::from(vec![f64::NAN, 1.0]))),
        ]);
        let documents = read_both_ways(&batch, &select_fields(None, &[], &["item", "list"]));
        assert_eq!(documents[0].fields, [format!("item={expected}")]);
    }
}

#[test]
fn structs_and_maps_are_objects() {
    let mut map = MapBuilder::new(None, StringBuilder::new(), StringBuilder::new());
    for (key, value) in [("en", "moon"), ("de", "Mond")] {
        map.keys().append_value(key);
        map.values().append_value(value);
    }
    map.append(true).unwrap();
    let fields = create_batch([
        ("list", Arc::new(StringArray::from(vec!["tide"]))),
        ("year", Arc::new(Int32Array::from(vec![1987]))),
    ]);
    let batch = create_batch([
        ("names", Arc::new(map.finish())),
        ("meta", Arc::new(StructArray::from(fields))),
    ]);
    let options = select_fields(None, &["names", "meta"], &["names.de", "meta.list", "Meta.Year"]);
    let documents = read_both_ways(&batch, &options);
    assert_eq!(documents[0].text, "moon Mond tide");
    assert_eq!(documents[0].fields, ["names.de=Mond", "meta.list=tide", "Meta.Year=1987"]);
}

#[test]
fn a_large_sliced_batch_is_split_and_its_rows_are_located() {
    let ids = Int32Array::from_iter((0..9000).map(|id| (id != 8000).then_some(id)));
    let texts = StringArray::from_iter_values((0..9000).map(|id| format!("{id:500}")));
    let batch = create_batch([("id", Arc::new(ids)), ("text", Arc::new(texts))]);
    let documents = read_both_ways(&batch.slice(7, 7000), &Options::default());
    assert!(documents.iter().map(|document| document.text.trim().parse()).eq((7..7007).map(Ok)));
    assert_error(read_arrow(&batch, &Options::default()), &["row 8001:", "needs one id"]);
}

#[test]
fn an_unreadable_value_names_its_column() {
    let cases: [(ArrayRef, &str); 2] = [
        (Arc::new(BinaryArray::from_vec(vec![b"\xff"])), "UTF-8"),
        (Arc::new(DurationSecondArray::from(vec![1])), "Duration"),
    ];
    for (array, cause) in cases {
        let result = read_arrow(&create_batch([("text", array)]), &Options::default());
        assert_error(result, &["row 1:", "\"text\"", cause]);
    }
}

fn write_text(record: &mut FieldWriter<'_, '_>, key: &str, text: &str) -> Result<(), Error> {
    record.write_field(key, |value| {
        value.write_text(text);
        Ok(())
    })
}

#[test]
fn buffered_records_follow_the_rules_of_files() {
    let read_buffered = |options| {
        let reader = RecordReader::new(options)?;
        let mut buffer = reader.new_buffer();
        buffer.push(|record| {
            write_text(record, " Title ", "moon")?;
            record.write_field("image", |_| -> Result<(), Error> { panic!("not selected") })?;
            record.write_field("meta", |meta| write_text(meta, "lang", "en"))
        })?;
        let documents = collect_documents([Ok(buffer.take_batch())])?;
        reader.finish().map(|_| documents)
    };
    let json = r#"{" Title ": "moon", "image": 1, "meta": {"lang": "en"}}"#;
    let options = select_fields(None, &["title^2"], &["meta.lang"]);
    assert_eq!(
        read_buffered(options.clone()).unwrap(),
        read_with("a.json", json, &options).unwrap().0
    );
    assert_error(read_buffered(select_fields(None, &["title", "bdoy"], &[])), &["\"bdoy\""]);
    assert_error(read_buffered(select_fields(None, &["body"], &[])), &["document 1:", "\"image\""]);
    assert_error(read_buffered(select_fields(None, &[], &["meta"])), &["document 1:", "meta.NAME"]);
}
