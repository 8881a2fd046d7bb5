//! Compares the SIMD kernels with scalar code, at every instruction level that the machine has.

use fearless_simd::{Level, dispatch};
use proptest::{collection::vec, prelude::*, test_runner::RngSeed};

use crate::{
    block::{BLOCK, Block, NO_MORE_DOCS, PADDING},
    column::{self, Column},
    varint,
};

fn list_levels() -> Vec<Level> {
    let best = Level::new();
    let levels = [
        Some(best),
        #[cfg(target_arch = "x86_64")]
        best.as_avx2().map(Level::Avx2),
        #[cfg(target_arch = "x86_64")]
        best.as_sse4_2().map(Level::Sse4_2),
        Some(Level::baseline()),
    ];
    levels.into_iter().flatten().collect()
}

fn list_postings(block: &Block) -> Vec<(u32, u32)> {
    block.docs.into_iter().zip(block.counts).take(block.len).collect()
}

/// Decodes a block a bit at a time, to its `(gap − 1, count − 1)` pairs.
fn decode_steps(bytes: &[u8], len: usize) -> Option<Vec<(u64, u64)>> {
    if let [0xff, varints @ ..] = bytes {
        let mut varints = varints;
        let mut read = || varint::read_varint(&mut varints);
        return (0..len).map(|_| Some((read()?, read()?))).collect();
    }
    let (headers, data) = bytes.split_at(len.div_ceil(8));
    let mut bits = data.iter().flat_map(|byte| (0..8).map(move |bit| u64::from(byte >> bit & 1)));
    let mut read = |width| (0..width).fold(0, |value, bit| value | bits.next().unwrap() << bit);
    let decode = |index: usize| {
        let header = headers[index / 8];
        let (width, count_bits) =
            (header % 32, [0, 1, 2, 3, 4, 6, 8, 12][usize::from(header / 32)]);
        if width > 25 || count_bits > width {
            return (0, 0);
        }
        let count = read(count_bits);
        (read(width - count_bits), count)
    };
    Some((0..len).map(decode).collect())
}

/// The same for a block of format 1, a byte at a time.
fn decode_format_1_steps(bytes: &[u8], len: usize) -> Option<Vec<(u64, u64)>> {
    let (controls, mut rest) = bytes.split_at(len.div_ceil(4));
    let mut values = Vec::new();
    for i in 0..controls.len() * 4 {
        let length = [0, 1, 2, 4][usize::from(controls[i / 4] >> (i % 4 * 2) & 3)];
        let value = rest.split_off(..length)?.iter().rev();
        values.push(value.fold(0, |value, &byte| value << 8 | u64::from(byte)));
    }
    let decode = |value: &u64| match value & 3 {
        3 => Some((value >> 2, varint::read_varint(&mut rest)?.checked_add(3)?)),
        small => Some((value >> 2, small)),
    };
    values[..len].iter().map(decode).collect()
}

fn sum_steps(steps: Vec<(u64, u64)>, first: u32, limit: u32) -> Option<Vec<(u32, u32)>> {
    let mut next = u64::from(first);
    let to_posting = |(gap, count): (u64, u64)| {
        let doc = next.checked_add(gap).filter(|&doc| doc < limit.into())?;
        next = doc + 1;
        Some((doc as u32, u32::try_from(count).ok()?.checked_add(1)?))
    };
    steps.into_iter().map(to_posting).collect()
}

fn assert_decodes_to(
    expected: Option<Vec<(u32, u32)>>,
    decode: impl Fn(Level, &mut Block) -> Option<()>,
) {
    for level in list_levels() {
        let mut block = Block { docs: [7; BLOCK], counts: [7; BLOCK], len: 7 };
        assert_eq!(
            decode(level, &mut block).map(|()| list_postings(&block)),
            expected,
            "{level:?}"
        );
        let Some(postings) = &expected else { continue };
        assert!(block.docs[block.len..].iter().all(|&doc| doc == NO_MORE_DOCS));
        let docs: Vec<u32> = postings.iter().flat_map(|&(doc, _)| [doc, doc + 1]).collect();
        let find = |doc| postings.iter().find(|posting| posting.0 == doc).map_or(0, |p| p.1);
        let (span, mut counts) = (docs[0]..docs[docs.len() - 1], vec![7; docs.len()]);
        let done = dispatch!(level, simd => block.lookup_with(simd, span, &docs, &mut counts));
        assert_eq!(done, docs.len() - 1);
        assert!(docs[..done].iter().zip(counts).all(|(&doc, count)| count == find(doc)));
    }
}

fn assert_matches_scalar(bytes: &[u8], len: usize, first: u32, limit: u32) {
    let expected = decode_steps(bytes, len).and_then(|steps| sum_steps(steps, first, limit));
    assert_decodes_to(expected, |level, block| block.decode_with(level, bytes, len, first, limit));
}

/// Integers of every width up to `bits`.
fn generate_integer(bits: u32) -> impl Strategy<Value = u32> {
    (any::<u32>(), 0..=bits).prop_map(|(number, bits)| number.unbounded_shr(32 - bits))
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 1000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_block_decodes_as_it_does_a_bit_at_a_time(
        steps in (0..=22u32, prop::sample::select(&[1, 2, 3, 5, 8, 12, 32][..]))
            .prop_flat_map(|(gap_bits, count_bits)| vec((generate_integer(gap_bits), generate_integer(count_bits)), BLOCK)),
        len in prop_oneof![1..BLOCK, Just(BLOCK)],
        first in generate_integer(29),
        (index, noise) in any::<(prop::sample::Index, u8)>(),
    ) {
        let (mut block, mut next) = (Block { len, ..Block::default() }, first);
        for (i, &(gap, count)) in steps[..len].iter().enumerate() {
            (block.docs[i], block.counts[i]) = (next + gap, count.max(1));
            next += gap + 1;
        }
        let mut bytes = Vec::new();
        block.encode(first, &mut bytes);
        let index = index.index(bytes.len());
        bytes.extend([0xa5; PADDING]);
        let steps = decode_steps(&bytes, len).unwrap();
        assert_eq!(sum_steps(steps, first, next), Some(list_postings(&block)));
        assert_matches_scalar(&bytes, len, first, next);
        assert_matches_scalar(&bytes, len, first, next - 1);
        bytes[index] = noise;
        assert_matches_scalar(&bytes, len, first, 1 << 30);
    }

    #[test]
    fn a_format_1_block_decodes_as_it_does_a_byte_at_a_time(
        bytes in vec(generate_integer(8).prop_map(|byte| byte as u8), 2 * PADDING),
        control_mask in prop::sample::select(&[0x55, 0xaa, 0xff][..]),
        len in prop_oneof![1..BLOCK, Just(BLOCK)],
        (first, limit) in (generate_integer(20), prop_oneof![generate_integer(30), Just(1 << 30)]),
    ) {
        let mut bytes = bytes;
        bytes[..len.div_ceil(4)].iter_mut().for_each(|control| *control &= control_mask);
        let expected = decode_format_1_steps(&bytes, len).and_then(|steps| sum_steps(steps, first, limit));
        assert_decodes_to(expected, |level, block| {
            dispatch!(level, simd => block.decode_stream_vbyte(simd, &bytes, len, first, limit))
        });
    }

    #[test]
    fn a_column_decodes_to_the_counts_that_were_set(
        counts in vec(generate_integer(9), 1..400),
        bits in prop_oneof![Just(2), Just(4), Just(8)],
    ) {
        let document_count = counts.len() as u32;
        let mut bytes = vec![0; column::compute_size(document_count, bits)];
        (0..).zip(&counts).for_each(|(doc, &count)| column::set_count(&mut bytes, bits, doc, count));
        let column = Column::split_off(&mut &bytes[..], document_count, bits).unwrap();
        let codes = (0..).zip(counts.iter().map(|&count| count.min((1 << bits) - 1)));
        assert!(codes.clone().all(|(doc, code)| column.code(doc) == code));

        let expected_postings: Vec<(u32, u32)> = codes.filter(|&(_, code)| code > 0).collect();
        for level in list_levels() {
            let (mut block, mut decoded) = (Block::default(), Vec::new());
            for first in (0..document_count).step_by(BLOCK) {
                dispatch!(level, simd => column.decode_with(simd, first, &mut block));
                decoded.extend(list_postings(&block));
            }
            assert_eq!(decoded, expected_postings, "{level:?}");
        }
        let mut expected = vec![0; counts.len().div_ceil(64)];
        expected_postings.iter().for_each(|&(doc, _)| expected[doc as usize / 64] |= 1u64 << (doc % 64));
        for level in list_levels() {
            let mut words = vec![u64::MAX; expected.len()];
            dispatch!(level, simd => column.combine_with(simd, &mut words, |word, present| word & present));
            assert_eq!(words, expected, "{level:?}");
        }
    }
}
