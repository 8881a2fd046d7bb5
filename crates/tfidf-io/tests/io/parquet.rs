use std::sync::Arc;

use ::parquet::basic::Compression;
use ::parquet::data_type::{ByteArray, ByteArrayType, DataType, Int32Type, Int64Type};
use ::parquet::file::metadata::{
    ColumnChunkMetaDataBuilder, ParquetMetaDataReader, ParquetMetaDataWriter,
};
use ::parquet::file::properties::WriterProperties;
use ::parquet::file::writer::{SerializedFileWriter, SerializedRowGroupWriter};
use ::parquet::schema::parser::parse_message_type;
use arrow_array::StringArray;

use super::*;

const SCHEMA: &str = "message m {
    required int64 ID;
    optional binary text (STRING);
    optional group tags (LIST) { repeated group list { optional binary element (STRING); } }
    required int32 day (DATE);
}";

fn write_column<T: DataType>(
    group: &mut SerializedRowGroupWriter<'_, Vec<u8>>,
    values: &[T::T],
    definitions: Option<&[i16]>,
    repetitions: Option<&[i16]>,
) {
    let mut column = group.next_column().unwrap().unwrap();
    column.typed::<T>().write_batch(values, definitions, repetitions).unwrap();
    column.close().unwrap();
}

/// Two row groups, in which rows alternate between a text with two tags and nulls.
fn write_parquet(pairs: usize, compression: Compression) -> Vec<u8> {
    let properties = WriterProperties::builder().set_compression(compression).build();
    let schema = Arc::new(parse_message_type(SCHEMA).unwrap());
    let mut writer = SerializedFileWriter::new(Vec::new(), schema, properties.into()).unwrap();
    for first in [0, 2 * pairs as i64] {
        let ids: Vec<_> = (first..).take(2 * pairs).collect();
        let texts: Vec<ByteArray> =
            ids.iter().step_by(2).map(|id| format!("é {id}").as_str().into()).collect();
        let tags: Vec<ByteArray> = ["a", "b"].repeat(pairs).into_iter().map(Into::into).collect();
        let mut group = writer.next_row_group().unwrap();
        write_column::<Int64Type>(&mut group, &ids, None, None);
        write_column::<ByteArrayType>(&mut group, &texts, Some(&[1, 0].repeat(pairs)), None);
        write_column::<ByteArrayType>(
            &mut group,
            &tags,
            Some(&[3, 3, 0].repeat(pairs)),
            Some(&[0, 1, 0].repeat(pairs)),
        );
        write_column::<Int32Type>(&mut group, &vec![0; 2 * pairs], None, None);
        group.close().unwrap();
    }
    writer.into_inner().unwrap()
}

#[test]
fn rows_keep_their_nulls_and_lists_across_groups_and_batches() {
    let doc = |id: usize| match id % 2 {
        0 => TestDocument {
            id: id.to_string(),
            text: format!("é {id}"),
            fields: vec!["tags=a".into(), "tags=b".into()],
        },
        _ => TestDocument { id: id.to_string(), text: String::new(), fields: vec![] },
    };
    let (gzip, zstd) =
        (Compression::GZIP(Default::default()), Compression::ZSTD(Default::default()));
    for (pairs, compression) in [
        (5000, Compression::SNAPPY),
        (1, gzip),
        (2, zstd),
        (3, Compression::LZ4_RAW),
        (4, Compression::BROTLI(Default::default())),
    ] {
        let read = read_with(
            "a.parquet",
            write_parquet(pairs, compression),
            &select_fields(None, &[], &["tags"]),
        );
        assert!(read.unwrap().0.into_iter().eq((0..4 * pairs).map(doc)), "{compression}");
    }
    let plain = write_parquet(2, Compression::UNCOMPRESSED);
    assert_eq!(
        read_file("a.parquet.zst", ::zstd::encode_all(&*plain, 1).unwrap()),
        read_file("a.parquet", plain)
    );
}

#[test]
fn what_cannot_be_read_is_named() {
    let plain = write_parquet(1, Compression::UNCOMPRESSED);
    assert_error(
        read_with("a.parquet", &plain, &select_fields(None, &["body"], &[])),
        &["\"text\", \"tags\""],
    );
    assert_rejected("a.parquet", &plain[..plain.len() - 1], &["a.parquet", "bad Parquet"]);
}

#[test]
fn corruption_gives_rows_or_an_error_that_names_the_file() {
    let intact = write_parquet(1, Compression::UNCOMPRESSED);
    let (_directory, path) = save_file("a.parquet", "");
    let read = |batch: Result<tfidf_io::Batch, Error>| batch?.for_each(|_| Ok(()));
    for at in 0..intact.len() {
        let mut bytes = intact.clone();
        bytes[at] ^= 1 << (at % 8);
        fs::write(&path, bytes).unwrap();
        let result: Result<(), Error> = RecordReader::new(select_fields(None, &[], &["tags"]))
            .unwrap()
            .read_files(&[&path])
            .unwrap()
            .try_for_each(read);
        assert!(result.err().is_none_or(|error| error.to_string().contains("a.parquet")));
    }
}

/// Replaces the footer of a file with one whose columns `edit` has changed.
fn rewrite_footer(
    file: Vec<u8>,
    edit: fn(ColumnChunkMetaDataBuilder) -> ColumnChunkMetaDataBuilder,
) -> Vec<u8> {
    let (_directory, path) = save_file("a.parquet", &file);
    let metadata = ParquetMetaDataReader::new().parse_and_finish(&fs::File::open(path).unwrap());
    let mut builder = metadata.unwrap().into_builder();
    let mut groups = builder.take_row_groups();
    for column in groups.iter_mut().flat_map(|group| group.columns_mut()) {
        *column = edit(column.clone().into_builder()).build().unwrap();
    }
    let mut file = file;
    ParquetMetaDataWriter::new(&mut file, &builder.set_row_groups(groups).build())
        .finish()
        .unwrap();
    file
}

#[test]
fn a_dictionary_offset_of_zero_means_no_dictionary() {
    let properties = WriterProperties::builder().set_dictionary_enabled(false).build();
    let batch = records::create_batch([("text", Arc::new(StringArray::from(vec!["a", "b"])))]);
    let file = records::to_parquet(&batch, Some(properties));
    let file = rewrite_footer(file, |column| column.set_dictionary_page_offset(Some(0)));
    assert_eq!(read_file("a.parquet", file), to_documents(&[("1", "a"), ("2", "b")]));
}
