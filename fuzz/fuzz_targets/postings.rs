//! Lists, columns and bounds: whatever decodes is in order and in range, and encodes again.

#![no_main]

use libfuzzer_sys::fuzz_target;
use tfidf_format::{
    block::{BLOCK, Block, PADDING},
    bounds::Bounds,
    list::{ListEncoder, PostingList},
    postings::Postings,
};

fn decode(list: PostingList<'_>) -> Option<Vec<(u32, u32)>> {
    let (mut block, mut postings) = (Block::default(), Vec::new());
    for index in 0..list.block_count() {
        list.decode(index, &mut block)?;
        postings.extend(block.docs.into_iter().zip(block.counts).take(block.len));
    }
    Some(postings)
}

fuzz_target!(|input: (u32, u8, &[u8])| {
    let (number, shift, bytes) = input;
    let document_count = (number >> 2 >> (shift % 30)) + 1;
    if let Some(bounds) = Bounds::parse(bytes, number % document_count + 1, document_count) {
        assert!(bounds.ranked().count() + bounds.maxima.len() < bytes.len());
    }
    let padded = [bytes, &[0; PADDING]].concat();
    let Some(Postings { column, list, .. }) = Postings::parse(&padded, document_count) else {
        return;
    };
    if let Some(column) = column {
        let mut block = Block::default();
        for first in (0..document_count).step_by(BLOCK) {
            column.decode(first, &mut block);
            assert!((0..block.len).all(|i| column.code(block.docs[i]) == block.counts[i]));
        }
    }
    let Some(postings) = decode(list).filter(|postings| !postings.is_empty()) else { return };
    assert!(postings.is_sorted_by(|a, b| a.0 < b.0));
    let (mut encoder, mut encoded) = (ListEncoder::default(), Vec::new());
    for (rank, &(doc, count)) in postings.iter().enumerate() {
        assert!(doc < document_count && count > 0 && list.find(0, doc) == rank / BLOCK);
        encoder.push(doc, count);
    }
    encoder.finish(&mut encoded);
    encoded.extend([0; PADDING]);
    assert_eq!(
        PostingList::new(&encoded, list.count(), document_count).and_then(decode),
        Some(postings)
    );
});
