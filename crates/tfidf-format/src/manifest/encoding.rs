//! The body of a manifest in each format version. This is the only use of bincode.
//!
//! Version 2 is a sequence of `(tag, bytes)` records. A reader skips the tags that it does not know,
//! so a record that changes results must also add a [required](Manifest::required) feature.
//! Version 1 is one positional tuple.

use std::error::Error;

use bincode::{Decode, Encode, config::Config};
use tfidf_core::{FieldType, Schema};

use super::{Drift, FileKind, FileRef, MAX_BYTES, Manifest, SegmentEntry};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const REQUIRED: u32 = 0;
const COUNTERS: u32 = 1;
const SCHEMA: u32 = 2;
const STATISTICS: u32 = 3;
const SEGMENT: u32 = 4;
const DRIFT: u32 = 5;
const PIVOT_SUM: u32 = 6;

/// A file's kind, number and fingerprint.
type FileV1 = (u32, u64, u64);
/// The same, and whether the file is named by its content.
type FileV2 = (FileV1, bool);
/// The fields of a [`SegmentEntry`], in order.
type Segment<File> = (File, u32, u32, u64, u32, u64, Option<File>, Vec<File>);

fn get_config() -> impl Config {
    bincode::config::standard().with_limit::<MAX_BYTES>()
}

fn encode_value(value: impl Encode) -> Result<Vec<u8>> {
    Ok(bincode::encode_to_vec(value, get_config())?)
}

fn decode_value<T: Decode<()>>(bytes: &[u8]) -> Result<T> {
    Ok(bincode::decode_from_slice(bytes, get_config())?.0)
}

fn encode_file(file: &FileRef) -> FileV2 {
    ((file.kind as u32, file.number, file.fingerprint), file.is_named_by_content)
}

fn decode_file(((kind, number, fingerprint), is_named_by_content): FileV2) -> Result<FileRef> {
    let kind = *FileKind::ALL.get(kind as usize).ok_or_else(|| format!("file kind={kind}"))?;
    Ok(FileRef { kind, number, fingerprint, is_named_by_content })
}

fn encode_segment(entry: &SegmentEntry) -> Segment<FileV2> {
    let SegmentEntry { document_count, term_count, posting_count, live_count, live_length, .. } =
        *entry;
    let deletions = entry.deletions.as_ref().map(encode_file);
    let weights = entry.weights.iter().map(encode_file).collect();
    (
        encode_file(&entry.file),
        document_count,
        term_count,
        posting_count,
        live_count,
        live_length,
        deletions,
        weights,
    )
}

fn decode_segment<File>(
    (file, document_count, term_count, posting_count, live_count, live_length, deletions, weights): Segment<File>,
    decode_file: fn(File) -> Result<FileRef>,
) -> Result<SegmentEntry> {
    let (file, deletions) = (decode_file(file)?, deletions.map(decode_file).transpose()?);
    let weights = weights.into_iter().map(decode_file).collect::<Result<_>>()?;
    Ok(SegmentEntry {
        file,
        document_count,
        term_count,
        posting_count,
        live_count,
        live_length,
        deletions,
        weights,
    })
}

pub fn encode(manifest: &Manifest) -> Result<Vec<u8>> {
    let mut records = vec![
        (REQUIRED, encode_value(&manifest.required)?),
        (COUNTERS, encode_value((manifest.generation, manifest.next_file))?),
        (SCHEMA, serde_json::to_vec(&manifest.schema)?),
        (STATISTICS, encode_value(manifest.statistics.as_ref().map(encode_file))?),
        (PIVOT_SUM, encode_value(manifest.pivot_sum)?),
    ];
    for entry in &manifest.segments {
        records.push((SEGMENT, encode_value(encode_segment(entry))?));
    }
    for (segment_number, drift) in &manifest.drifts {
        records.push((DRIFT, encode_value((segment_number, drift))?));
    }
    encode_value(records)
}

pub fn decode_v2(body: &[u8]) -> Result<Manifest> {
    let mut manifest = Manifest::default();
    for (tag, bytes) in &decode_value::<Vec<(u32, Vec<u8>)>>(body)? {
        match *tag {
            REQUIRED => manifest.required = decode_value(bytes)?,
            // The other records may use the feature, for which the caller refuses the manifest.
            _ if !manifest.required.is_empty() => break,
            COUNTERS => (manifest.generation, manifest.next_file) = decode_value(bytes)?,
            SCHEMA => manifest.schema = serde_json::from_slice(bytes)?,
            STATISTICS => {
                manifest.statistics =
                    decode_value::<Option<_>>(bytes)?.map(decode_file).transpose()?
            }
            PIVOT_SUM => manifest.pivot_sum = decode_value(bytes)?,
            SEGMENT => manifest.segments.push(decode_segment(decode_value(bytes)?, decode_file)?),
            DRIFT => manifest.drifts.extend([decode_value::<(u64, Drift)>(bytes)?]),
            _ => {}
        }
    }
    Ok(manifest)
}

pub fn decode_v1(body: &[u8]) -> Result<Manifest> {
    type SchemaV1 = (String, Vec<String>, bool, [Vec<String>; 2]);
    type ManifestV1 = (Vec<String>, u64, u64, SchemaV1, Option<FileV1>, Vec<Segment<FileV1>>);
    let (required, generation, next_file, schema, statistics, segments): ManifestV1 =
        decode_value(body)?;

    let (analyzer, weightings, stores_text, field_names) = schema;
    let mut schema = Schema { analyzer, weightings, stores_text, ..Schema::default() };
    for (names, field_type) in field_names.into_iter().zip([FieldType::Keyword, FieldType::Stored])
    {
        for name in names {
            schema.add_field(name, field_type);
        }
    }
    let decode_file = |file| decode_file((file, false));
    let statistics = statistics.map(decode_file).transpose()?;
    let segments = segments.into_iter().map(|segment| decode_segment(segment, decode_file));
    let segments = segments.collect::<Result<_>>()?;
    Ok(Manifest {
        required,
        generation,
        next_file,
        schema,
        statistics,
        segments,
        ..Default::default()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn unknown_records_are_skipped() {
        let manifest = Manifest { generation: 7, pivot_sum: Some(1 << 70), ..Manifest::default() };
        let mut records: Vec<(u32, Vec<u8>)> = decode_value(&encode(&manifest).unwrap()).unwrap();
        records.insert(1, (900, vec![1, 2, 3]));
        assert_eq!(decode_v2(&encode_value(records).unwrap()).unwrap(), manifest);
    }
}
