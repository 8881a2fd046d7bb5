//! Positions, doc values and ids: decoding never panics, and what decodes can be encoded again.

#![no_main]

use libfuzzer_sys::fuzz_target;
use tfidf_format::{
    doc_values::{OrdinalTable, SortKeys},
    ids::{ID_BLOCK, IdDecoder, IdEncoder},
    positions::{BLOCK_POSTINGS, PADDING, PositionEncoder, PositionLists, TermPositions},
};

fn check_positions(bytes: &[u8], df: u32) -> Option<()> {
    let (positions, mut lists) = (TermPositions::parse(bytes, df, 0)?, PositionLists::default());
    for rank in 0..df {
        assert!(positions.decode(&[rank], &mut lists).is_none() || !lists.get(0).is_empty());
    }
    let (mut marked, mut encoder, mut encoded) =
        (Vec::new(), PositionEncoder::default(), Vec::new());
    positions.decode_block(0, &mut marked)?;
    let posting_count = df.min(BLOCK_POSTINGS as u32);
    encoder.extend(&marked, &mut (posting_count as usize));
    encoder.finish(None, 0, &mut encoded);
    encoded.extend([0; PADDING]);
    let positions = TermPositions::parse(&encoded, posting_count, 0).unwrap();
    positions.decode(&Vec::from_iter(0..posting_count), &mut lists).unwrap();
    assert!(lists.iter().flatten().copied().eq(marked.iter().map(|marked| marked >> 1)));
    Some(())
}

fn check_doc_values(bytes: &[u8], document_count: u32) {
    let words = Vec::from_iter(bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes));
    if let Some(table) = OrdinalTable::parse(&words, document_count) {
        let mut ordinals = (0..document_count).flat_map(|doc| table.doc_ordinals(doc));
        assert!(ordinals.all(|ordinal| ordinal < table.value_count));
    }
    if let Some(keys) = SortKeys::parse(bytes) {
        assert!(keys.get(document_count).is_none() || (document_count as usize) < bytes.len());
    }
}

fn check_ids(bytes: &[u8]) {
    let (mut decoder, mut id) = (IdDecoder::new(bytes), Vec::new());
    while decoder.read_format_1(&mut id).is_some() {
        assert!(id.len() <= bytes.len());
    }
    let (mut decoder, mut id) = (IdDecoder::new(bytes), Vec::new());
    let read_id =
        |_| decoder.read(&mut id, |length| bytes.get(..length as usize)).map(|()| id.clone());
    let ids: Vec<Vec<u8>> = (0..ID_BLOCK).map_while(read_id).collect();

    let (mut encoder, mut block, mut id) = (IdEncoder::default(), Vec::new(), Vec::new());
    ids.iter().for_each(|id| encoder.push(id));
    encoder.end_block(&mut block);
    let (mut decoder, prefixes) = (IdDecoder::new(&block), encoder.list_prefixes());
    for expected in ids {
        decoder.read(&mut id, |number| prefixes.get(number as usize).copied()).unwrap();
        assert_eq!(id, expected);
    }
}

fuzz_target!(|input: (u8, &[u8])| {
    let (count, bytes) = input;
    check_positions(bytes, count.into());
    check_doc_values(bytes, count.into());
    check_ids(bytes);
});
