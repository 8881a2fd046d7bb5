//! The manifest, containers, packed arrays and stored records. The input is given valid checksums,
//! so that it reaches the decoders behind them.

#![no_main]

use libfuzzer_sys::fuzz_target;
use tfidf_format::{
    container::{Container, Writer},
    manifest::{FileKind, Manifest},
    packed::Packed,
    stored::{self, Entry},
};

fn check_manifest(version: u32, body: &[u8]) {
    let mut bytes = [b"TFIDFIDX", &version.to_le_bytes()[..], body].concat();
    bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
    let Ok(manifest) = Manifest::decode(&bytes, "fuzz".as_ref()) else { return };
    let encoded = manifest.encode().unwrap();
    assert_eq!(Manifest::decode(&encoded, "fuzz".as_ref()).unwrap().encode().unwrap(), encoded);
    for file in manifest.files() {
        let parsed = FileKind::parse_name(&file.name());
        assert!(parsed.is_none_or(|parsed| parsed == (file.kind, file.number)));
    }
}

fn write_container(section: &[u8]) -> Vec<u8> {
    let mut writer = Writer::new(Vec::new(), 0);
    writer.section(0, section).unwrap();
    writer.finish().unwrap().0
}

/// XORs the input into the fields of a valid footer.
fn check_footer(noise: &[u8]) {
    let (mut bytes, footer_size) = (write_container(noise), write_container(&[]).len());
    let start = bytes.len() - footer_size;
    let (fields, rest) = bytes[start..].split_at_mut(footer_size - 12);
    fields.iter_mut().zip(noise).for_each(|(byte, noise)| *byte ^= noise);
    rest[..4].copy_from_slice(&crc32fast::hash(fields).to_le_bytes());
    let Ok(container) = Container::new(bytes, "fuzz".into()) else { return };
    let is_readable = container.section_ids().all(|id| container.section(id).all().is_ok());
    assert!(is_readable || container.verify().is_err());
}

fn check_packed(bytes: &[u8]) {
    let container = Container::new(write_container(bytes), "fuzz".into()).unwrap();
    let Ok(array) = Packed::new(container.section(0)) else { return };
    let expected = (0..array.count()).map(|index| array.get(index).unwrap());
    assert!(array.values().unwrap().eq(expected));
}

fn check_records(block: &[u8]) {
    for mut record in stored::records(block) {
        while let Some(entry) = Entry::read(&mut record) {
            let mut encoded = Vec::new();
            entry.write(&mut encoded);
            assert_eq!(Entry::read(&mut &encoded[..]), Some(entry));
        }
    }
}

fuzz_target!(|input: &[u8]| {
    let Some((choice, bytes)) = input.split_first() else { return };
    match choice % 6 {
        0 => check_manifest(1, bytes),
        1 => check_manifest(2, bytes),
        2 => check_footer(bytes),
        3 => check_packed(bytes),
        4 => check_records(bytes),
        _ => check_records(&stored::decompress(bytes).unwrap_or_default()),
    }
});
