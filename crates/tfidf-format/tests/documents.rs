//! Round trips of what a segment has for its documents: ids, stored records, positions and values.

use std::collections::BTreeSet;

use proptest::{collection::vec, prelude::*, test_runner::RngSeed};
use tfidf_format::{
    doc_values::{OrdinalEncoder, OrdinalTable, SortKeys},
    ids::{ID_BLOCK, IdDecoder, IdEncoder},
    positions::*,
    stored::{self, BlockEncoder, Entry},
};

/// Encodes `ids`, checks that they decode, and returns the size of their blocks.
fn assert_ids_round_trip(ids: &[String]) -> usize {
    let (mut encoder, mut size) = (IdEncoder::default(), 0);
    for block_ids in ids.chunks(ID_BLOCK as usize) {
        let (mut block, mut id) = (Vec::new(), Vec::new());
        block_ids.iter().for_each(|id| encoder.push(id.as_bytes()));
        encoder.end_block(&mut block);
        let (mut decoder, prefixes) = (IdDecoder::new(&block), encoder.list_prefixes());
        for expected in block_ids {
            decoder.read(&mut id, |number| prefixes.get(number as usize).copied()).unwrap();
            assert_eq!(id, expected.as_bytes());
        }
        size += block.len();
    }
    size
}

#[test]
fn numbered_ids_are_small_in_any_order() {
    let create_ids =
        |step| Vec::from_iter((0..2000).map(|n| format!("doc-{:04}", n * step % 2000)));
    assert!(assert_ids_round_trip(&create_ids(1)) <= 2000 / 4);
    assert!(assert_ids_round_trip(&create_ids(777)) <= 2000 * 3);
}

#[test]
fn ids_round_trip_after_the_prefix_table_is_full() {
    assert_ids_round_trip(&Vec::from_iter((0..10_000).map(|n| format!("{}.txt#{}", n / 2, n % 2))));
}

/// The ascending positions of each posting, up to any width.
fn generate_postings() -> impl Strategy<Value = Vec<Vec<u32>>> {
    let posting = |bits: u32| {
        let generate = |lengths| vec(0..1u32 << bits, lengths);
        prop_oneof![20 => generate(1..4), 1 => generate(50..200)].prop_map(|mut positions| {
            positions.sort_unstable();
            positions
        })
    };
    (0..=31u32).prop_flat_map(move |bits| vec(posting(bits), 1..200))
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn ids_round_trip(ids in vec(prop_oneof!["a?[0189]{0,2}", "[a09]{0,3}9{0,25}"], 0..50)) {
        assert_ids_round_trip(&ids);
    }

    #[test]
    fn positions_round_trip(postings in generate_postings(), chunk in 1..300usize, limit in 1..99usize) {
        let mark = |positions: &[u32]| {
            Vec::from_iter(positions.iter().zip(0..).map(|(&p, index)| mark_position(p, index == 0)))
        };
        let marked: Vec<u32> = postings.iter().flat_map(|positions| mark(positions)).collect();
        let (mut encoder, mut bytes) = (PositionEncoder::default(), Vec::new());
        for mut rest in marked.chunks(chunk) {
            while !rest.is_empty() {
                rest = encoder.extend(rest, &mut { limit });
            }
        }
        encoder.finish(None, 0, &mut bytes);
        bytes.extend([0xff; PADDING]);

        let df = postings.len() as u32;
        let (encoded, mut lists) = (TermPositions::parse(&bytes, df, 0).unwrap(), PositionLists::default());
        encoded.decode(&Vec::from_iter((0..df).rev().chain([NO_RANK])), &mut lists).unwrap();
        prop_assert!(postings.iter().rev().chain([&vec![]]).eq(lists.iter()));

        // Each posting is tested against the next, which is found among few ranks or among many.
        let ranks = Vec::from_iter((0..df - 1).step_by(limit % 24 + 1));
        let distance = chunk as i32 % 5 - 2;
        encoded.decode(&ranks, &mut lists).unwrap();
        encoded.intersect(&Vec::from_iter(ranks.iter().map(|rank| rank + 1)), distance, &mut lists).unwrap();
        for (&rank, list) in ranks.iter().zip(lists.iter()) {
            let is_followed = |p: &u32| postings[rank as usize + 1].contains(&p.wrapping_add_signed(distance));
            prop_assert_eq!(!list.is_empty(), postings[rank as usize].iter().any(is_followed));
        }

        let (mut block, mut decoded) = (Vec::new(), Vec::new());
        for index in 0..postings.len().div_ceil(BLOCK_POSTINGS) {
            encoded.decode_block(index, &mut block).unwrap();
            decoded.extend_from_slice(&block);
        }
        prop_assert_eq!(decoded, marked);
    }

    #[test]
    fn arbitrary_bytes_decode_to_few_positions(bytes in vec(any::<u8>(), 0..200), df in 1..200u32) {
        let (mut lists, mut block) = (PositionLists::default(), Vec::new());
        let Some(encoded) = TermPositions::parse(&bytes, df, 0) else { return Ok(()) };
        for rank in 0..df {
            if encoded.decode(&[rank], &mut lists).is_some() {
                prop_assert!((1..bytes.len() * 8).contains(&lists.get(0).len()));
            }
        }
        prop_assert!(encoded.decode_block(0, &mut block).is_none() || block[0] & 1 == 1);
    }

    #[test]
    fn ordinals_are_transposed(values in vec(proptest::collection::btree_set(0..600u32, 1..3), 0..300)) {
        let mut encoder = OrdinalEncoder::default();
        values.iter().for_each(|docs| encoder.push_value(docs.iter().copied()));
        let words = encoder.finish(0, 600);
        let table = OrdinalTable::parse(&words, 600).unwrap();
        for doc in 0..600 {
            let expected = (0..values.len() as u32).filter(|&o| values[o as usize].contains(&doc));
            prop_assert!(table.doc_ordinals(doc).eq(expected));
        }
    }

    #[test]
    fn sort_keys_round_trip(keys in vec(any::<u64>(), 1..50), down in 0..64, up in 0..12) {
        let keys = BTreeSet::from_iter(keys.into_iter().map(|key| u128::from(key >> down) << up));
        let bytes = SortKeys::encode(keys.iter().copied());
        let encoded = SortKeys::parse(&bytes).unwrap();
        prop_assert!((0..keys.len() as u32).map(|ordinal| encoded.get(ordinal).unwrap()).eq(keys));
    }

    #[test]
    fn stored_records_round_trip(given in vec(("\\PC{0,3}", 0..3000usize, 0..600usize), 0..40)) {
        let texts = Vec::from_iter(given.iter().map(|(text, repeats, _)| text.repeat(*repeats)));
        let entries = texts.iter().zip(&given).map(|(text, &(_, number, tag))| match tag {
            0..10 => Entry::Pretokenized,
            10..50 => Entry::TextField(number),
            50..256 => Entry::Text(text, tag as u8),
            _ => Entry::Field(tag - 256, text),
        });
        let mut encoder = BlockEncoder::new(Vec::new());
        entries.clone().for_each(|entry| encoder.push_entries(&[entry]));
        let (bytes, sizes) = encoder.finish().unwrap();
        let mut rest = &bytes[..];
        let blocks = sizes.iter().map(|&(_, size)| rest.split_off(..size as usize).unwrap());
        let blocks = Vec::from_iter(blocks.map(|block| stored::decompress(block).unwrap()));
        let records = blocks.iter().flat_map(|block| stored::records(block));
        prop_assert!(records.map(|mut record| Entry::read(&mut record).unwrap()).eq(entries));
    }
}

#[test]
fn large_records_round_trip_in_frames() {
    for size in [(256 << 10) - 6, (256 << 10) - 5, 256 << 10, 1 << 20] {
        let record = Vec::from_iter((0..size).map(|index: usize| (index % 251) as u8));
        let mut encoder = BlockEncoder::new(Vec::new());
        encoder.push(b"a");
        encoder.push(&record);
        let (block, sizes) = encoder.finish().unwrap();
        assert_eq!(sizes, [(2, block.len() as u64)]);
        assert!(stored::records(&stored::decompress(&block).unwrap()).eq([b"a", &record[..]]));
    }
}

#[test]
fn a_failed_write_of_stored_records_is_reported() {
    let mut output = [0; 100];
    let mut encoder = BlockEncoder::new(&mut output[..]);
    encoder.push(&vec![0; 1 << 20]);
    assert_eq!(encoder.finish().unwrap_err().kind(), std::io::ErrorKind::WriteZero);
}

#[test]
fn positions_are_encoded_as_specified() {
    let (mut encoder, mut bytes) = (PositionEncoder::default(), Vec::new());
    encoder.extend(
        &[(1, true), (5, false), (2, true)].map(|(p, first)| mark_position(p, first)),
        &mut 2,
    );
    encoder.finish(None, 0, &mut bytes);
    assert_eq!(bytes, [0x83, 0x4d, 0x05]);
}
