//! Properties of every text format: encodings, line ends, compression and limits.

use std::io::{Read, Write};

use proptest::prelude::*;
use tfidf_io::MAX_RECORD_BYTES;

use super::*;

/// A file name, what goes before and after the records, and how to write one.
type Layout = (&'static str, &'static str, &'static str, fn(&str, &str) -> String);

const LAYOUTS: [Layout; 8] = [
    ("a.jsonl", "", "", |id, text| format!("{{\"id\":\"{id}\",\"text\":\"{text}\"}}\n")),
    ("a.json", "[\n", "]\n", |id, text| format!("{{\"id\":\"{id}\",\"text\":\"{text}\"}},\n")),
    ("a.ndjson", "", "", |id, text| format!("{{\n\"id\":\"{id}\",\n\"text\":\"{text}\"\n}}\n")),
    ("a.csv", "id,text\n", "", |id, text| format!("{id},\"{text}\"\n")),
    ("a.tsv", "id\ttext\n", "", |id, text| format!("{id}\t{text}\n")),
    ("A.TSV", "", "", |id, text| format!("{id}\t{text}\n")),
    ("a.trec", "", "", |id, text| format!("<DOC>\n<DOCNO>{id}</DOCNO>\n{text}\n</DOC>\n")),
    ("a.lines", "", "", |_, text| format!("{text}\n")),
];

const PAIRS: [(&str, &str); 3] = [("1", "crème brûlée"), ("2", "a dog"), ("3", "the end")];

fn write_layout((_, before, after, record): Layout, pairs: &[(&str, &str)]) -> String {
    let records: String = pairs.iter().map(|(id, text)| record(id, text)).collect();
    [before, &records, after].concat()
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn zstd(bytes: &[u8]) -> Vec<u8> {
    zstd::encode_all(bytes, 1).unwrap()
}

fn bzip2(bytes: &[u8]) -> Vec<u8> {
    let mut compressed = Vec::new();
    bzip2::read::BzEncoder::new(bytes, bzip2::Compression::fast())
        .read_to_end(&mut compressed)
        .unwrap();
    compressed
}

fn xz(bytes: &[u8]) -> Vec<u8> {
    liblzma::encode_all(bytes, 0).unwrap()
}

fn utf16(text: &str, bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(bytes).collect()
}

#[test]
fn files_as_people_save_them_read_as_the_clean_file() {
    for layout in LAYOUTS {
        let clean = write_layout(layout, &PAIRS);
        let marked = format!("\u{feff}{clean}");
        for content in [
            clean.clone().into_bytes(),
            marked.clone().into(),
            utf16(&marked, u16::to_le_bytes),
            utf16(&marked.replace('\n', "\r\n"), u16::to_be_bytes),
            clean.replace('\n', "\r\n").into(),
            clean.replace('\n', "\r").into(),
            format!("\n \n{}", clean.replace('\n', "\n\r\n  \n")).into(),
            clean.trim_end().into(),
        ] {
            assert_eq!(
                read_file(layout.0, &content),
                to_documents(&PAIRS),
                "{}",
                content.escape_ascii()
            );
        }
    }
}

#[test]
fn empty_files_have_no_documents() {
    for layout in LAYOUTS {
        for content in ["", "\u{feff}", "\n\n", &write_layout(layout, &[])] {
            assert_eq!(read_file(layout.0, content), []);
        }
    }
}

#[test]
fn every_member_of_a_compressed_file_is_read_and_a_truncated_one_is_an_error() {
    for layout in LAYOUTS {
        let clean = write_layout(layout, &PAIRS);
        for (extension, compress) in
            [("gz", gzip as fn(&[u8]) -> Vec<u8>), ("zst", zstd), ("bz2", bzip2), ("XZ", xz)]
        {
            let name = format!("{}.{extension}", layout.0);
            let members: Vec<u8> = clean.as_bytes().chunks(29).flat_map(compress).collect();
            assert_eq!(read_file(&name, &members), to_documents(&PAIRS));
            assert_rejected(&name, &members[..members.len() - 3], &[&name]);
        }
    }
}

#[test]
fn other_encodings_are_named_not_guessed() {
    let named =
        |label: &str| Options { encoding: Some(label.parse().unwrap()), ..Options::default() };
    for layout in LAYOUTS {
        let clean = write_layout(layout, &PAIRS);
        let latin: Vec<u8> = clean.chars().map(|c| c as u8).collect();
        let line = clean.lines().position(|line| !line.is_ascii()).unwrap() + 1;
        assert_rejected(layout.0, &latin, &[&format!("{}, line {line}:", layout.0), "encoding="]);
        assert_eq!(read_with(layout.0, &latin, &named("latin1")).unwrap().0, to_documents(&PAIRS));
        let lossy = read_with(layout.0, &latin, &named("utf-8")).unwrap().0;
        assert_eq!(lossy[0].text, "cr\u{fffd}me br\u{fffd}l\u{fffd}e");

        let unmarked = utf16(&clean, u16::to_le_bytes);
        assert_rejected(layout.0, &unmarked, &["encoding=utf-16le"]);
        assert_eq!(
            read_with(layout.0, &unmarked, &named("utf-16le")).unwrap().0,
            to_documents(&PAIRS)
        );
    }
}

#[test]
fn records_and_their_lines_survive_the_edges_of_batches() {
    let length = |n: usize| if n == 700 { 3 << 20 } else { n * 7919 % 3000 };
    let owned: Vec<_> =
        (1..=2000).map(|n| (n.to_string(), "é".repeat(1 + length(n) / 2))).collect();
    let pairs: Vec<_> = owned.iter().map(|(id, text)| (&**id, &**text)).collect();
    for layout in LAYOUTS {
        let content = write_layout(layout, &pairs).replace('\n', "\r\n");
        assert!(read_file(layout.0, &content) == to_documents(&pairs), "{}", layout.0);

        let (_directory, path) = save_file(layout.0, content);
        let mut location = None;
        for batch in RecordReader::new(Options::default()).unwrap().read_files(&[path]).unwrap() {
            let visited = batch.unwrap().for_each(|record| {
                location = location
                    .take()
                    .or((record.id() == "1999").then(|| record.location().to_string()));
                Ok::<_, Error>(())
            });
            visited.unwrap();
        }
        let line = 1 + layout.1.lines().count() + 1998 * layout.3("", "").lines().count();
        assert!(location.unwrap().ends_with(&format!("{}, line {line}", layout.0)), "{}", layout.0);
    }
}

#[test]
fn a_document_past_the_limit_is_rejected_without_reading_it_all() {
    let gibibytes = zstd(&vec![b'a'; 1 << 20]).repeat(8 << 10);
    for (name, start) in [("a.jsonl.zst", "{\"text\":\"a\"}\n{\"text\":\""), ("a.txt.zst", "")] {
        assert_rejected(
            name,
            [&zstd(start.as_bytes())[..], &gibibytes].concat(),
            &[name, "256 MiB"],
        );
    }
    let at_limit = [zstd(&vec![b'a'; 1 << 20]).repeat(256), zstd(b"\nb")].concat();
    let lengths: Vec<_> =
        read_file("a.lines.zst", at_limit).iter().map(|doc| doc.text.len()).collect();
    assert_eq!(lengths, [MAX_RECORD_BYTES, 1]);
}

#[test]
fn numbering_runs_on_across_files_and_can_be_refused() {
    let ((_a, csv), (_b, json)) =
        (save_file("a.csv", "text\nx\n\ny\n"), save_file("b.jsonl", "{\"text\":\"z\"}"));
    let (read, summary) = read_paths(&[&csv, &json], &Options::default()).unwrap();
    assert_eq!(read, to_documents(&[("1", "x"), ("2", "y"), ("3", "z")]));
    assert!(summary.notes == [Note::Numbered]);
    let strict = Options { is_update: true, ..Options::default() };
    assert_error(read_paths(&[csv], &strict), &["a.csv", "no ids", "id_field="]);
}

#[test]
fn bad_options_say_what_is_expected() {
    for field in ["title^0", "title^256", "title^1.5", "^2"] {
        let message = field.parse::<tfidf_index::TextField>().unwrap_err().to_string();
        assert!(message.contains(field) && message.contains("1 to 255"));
    }
    assert_error("xlsx".parse::<tfidf_io::Format>(), &["jsonl", "parquet"]);
    assert_error("klingon".parse::<tfidf_io::Encoding>(), &["windows-1252"]);
}

proptest! {
    #![proptest_config(seed_cases(400))]

    #[test]
    fn any_corruption_gives_documents_or_an_error_that_names_the_file(
        layout in prop::sample::select(&LAYOUTS[..]),
        edits in prop::collection::vec((any::<prop::sample::Index>(), prop::sample::select(&b"\"\\\n\r\t,;{}[]<>/& \xc3"[..])), 1..6),
        keep in any::<prop::sample::Index>(),
    ) {
        let mut bytes = write_layout(layout, &PAIRS).repeat(2).into_bytes();
        for (at, byte) in edits {
            *at.get_mut(&mut bytes) = byte;
        }
        bytes.truncate(keep.index(bytes.len()));
        match read_with(layout.0, bytes, &Options::default()) {
            Ok((read, _)) => prop_assert!(read.iter().all(|doc| !doc.id.is_empty())),
            Err(error) => prop_assert!(error.to_string().contains(layout.0)),
        }
    }
}
