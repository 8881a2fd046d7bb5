//! Each decoder returns its encoder's input.

use proptest::{collection::vec, prelude::*, test_runner::RngSeed};
use tfidf_format::{
    block::{Block, PADDING},
    container::{Container, Writer},
    list::ListEncoder,
    packed::{self, Packed},
    postings::{self, Postings},
};

fn create_container(sections: &[Vec<u8>]) -> Container {
    let mut writer = Writer::new(Vec::new(), 0);
    sections.iter().enumerate().for_each(|(number, bytes)| writer.section(number, bytes).unwrap());
    Container::new(writer.finish().unwrap().0, "test".into()).unwrap()
}

/// Returns the postings that were decoded, and the escape of their column if they have one.
fn round_trip(input: &[(u32, u32)], document_count: u32) -> (Vec<(u32, u32)>, Option<u32>) {
    let (mut encoder, mut bytes) = (ListEncoder::default(), Vec::new());
    input.iter().for_each(|&(doc, count)| encoder.push(doc, count));
    postings::write(&mut encoder, document_count, &mut bytes);
    bytes.extend([0xff; PADDING]);

    let Postings { df, column, list } = Postings::parse(&bytes, document_count).unwrap();
    assert_eq!(df as usize, input.len());
    let (mut block, mut list_postings) = (Block::default(), Vec::new());
    for index in 0..list.block_count() {
        list.decode(index, &mut block).unwrap();
        assert!(block.docs[..block.len].iter().all(|&doc| list.find(index / 3, doc) == index));
        list_postings.extend(block.docs.into_iter().zip(block.counts).take(block.len));
    }
    let Some(column) = column else { return (list_postings, None) };
    let mut escapes = list_postings.into_iter();
    let posting = |doc| match column.code(doc) {
        0 => None,
        code if code < column.escape() => Some((doc, code)),
        code => escapes.next().map(|(doc, excess)| (doc, excess + (code - 1))),
    };
    ((0..document_count).filter_map(posting).collect(), Some(column.escape()))
}

#[test]
fn the_largest_gaps_and_counts_fit() {
    let last = (1 << 30) - 1;
    for input in [&[(last, u32::MAX)][..], &[(0, 4), (last, 1)]] {
        assert_eq!(round_trip(input, last + 1), (input.to_vec(), None));
    }
    for (usual_count, escape) in [(2, 3), (9, 15), (40, 255)] {
        let count = |doc| if doc % 100 == 0 { u32::MAX } else { usual_count };
        let input: Vec<_> = (0..1000).map(|doc| (doc, count(doc))).collect();
        assert_eq!(round_trip(&input, 1000), (input, Some(escape)));
    }
}

#[test]
fn the_example_in_the_format_document_has_its_bytes() {
    let (mut encoder, mut bytes) = (ListEncoder::default(), Vec::new());
    encoder.extend([(0, 1), (2, 5), (300, 1)]);
    encoder.finish(&mut bytes);
    assert_eq!(bytes, [0x6c, 0x00, 0xc0, 0x00, 0x48, 0x09]);
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn postings_as_lists_and_columns(
        steps in vec(any::<(u32, u32)>(), 1..2000),
        max_gap in prop::sample::select(&[1, 3, 12, 200, 500_000][..]),
        max_count in prop::sample::select(&[1, 2, 3, 20, u32::MAX][..]),
        after in 0..200u32,
    ) {
        let mut next = 0;
        let posting = |(gap, count): (u32, u32)| {
            next += gap % max_gap + 1;
            (next - 1, count % max_count + 1)
        };
        let input: Vec<_> = steps.into_iter().map(posting).collect();
        assert_eq!(round_trip(&input, next + after).0, input);
    }

    #[test]
    fn packed_arrays_of_every_width(values in vec(any::<u64>(), 0..200), bits in 1..=57) {
        let values: Vec<u64> = values.into_iter().map(|value| value >> (64 - bits)).collect();
        let (count, max_value) = (values.len() as u64, values.iter().max().map_or(0, |max| *max));
        let mut bytes = Vec::new();
        packed::write(&mut bytes, count, max_value, values.iter().copied().map(Ok)).unwrap();
        let container = create_container(&[bytes]);
        let array = Packed::new(container.section(0)).unwrap();
        assert!(array.values().unwrap().eq(values.iter().copied()));
        assert!((0..count).map(|index| array.get(index).unwrap()).eq(values));
        assert!(array.get(count).is_err());
    }

    #[test]
    fn sections_of_any_size(sizes in vec(prop_oneof![0..100usize, 16_300..16_500usize], 0..12)) {
        let bytes = |size: usize| (0..size).map(|offset| (offset * size % 251) as u8).collect();
        let sections: Vec<Vec<u8>> = sizes.into_iter().map(bytes).collect();
        let container = create_container(&sections);
        for (number, bytes) in sections.iter().enumerate() {
            assert_eq!(container.section(number).all().unwrap(), bytes);
            assert!(container.section(number).get(0..bytes.len() as u64 + 1).is_err());
        }
        container.verify().unwrap();
    }
}
