//! Tests each step of the pruning plan on its own, against scalar arithmetic.

use std::{borrow::Cow, collections::BTreeMap};

use fearless_simd::{Level, dispatch};
use tfidf_core::Bitmap;
use tfidf_format::{
    block::{BLOCK, Block, PADDING},
    bounds::{self, Bounds, RANGE, RANKS},
    list::ListEncoder,
    postings::{self, Postings},
};
use tfidf_read::FactorCodes;
use tfidf_weight::{Idf, ImpactFunction, Norm, Tf, Weighting};

use super::{
    DocFilter,
    accumulators::Accumulators,
    block_max::UpperBoundSums,
    candidates::Candidates,
    impact_bound::ImpactUpperBound,
    known_counts::KnownCounts,
    partition::Partition,
    prime,
    range_set::WINDOW_SIZE,
    schedule,
    shortlist::Shortlist,
    sweep::{ColumnScorer, Sweep},
    term::{QuantizedTerms, TermSummary},
    window::Window,
};
use crate::{
    collector::{Collector, ScoredBatch},
    top_k::TopK,
};

const DOCUMENT_COUNT: u32 = 8 * WINDOW_SIZE as u32;
/// A window that starts at neither a segment's first document nor a multiple of its size.
const DOCS: std::ops::Range<u32> = WINDOW_SIZE as u32 + 3072..WINDOW_SIZE as u32 + 8192;

fn hash(value: u32) -> u32 {
    let mixed = value.wrapping_mul(0x9e37_79b9);
    (mixed ^ mixed >> 15).wrapping_mul(0x85eb_ca6b) >> 8
}

/// A segment's factors under one weighting.
struct TestSegment {
    function: ImpactFunction,
    factors: Vec<f32>,
    factor_codes: FactorCodes,
}

/// A term's postings and bounds, encoded.
struct TestTerm {
    get_count: fn(u32) -> u32,
    df: u32,
    postings: Vec<u8>,
    bounds: Vec<u8>,
}

impl TestSegment {
    fn new(weighting: Weighting) -> Self {
        let function = weighting.impact_function();
        let factors: Vec<_> =
            (0..DOCUMENT_COUNT).map(|doc| 0.3 + (hash(!doc) % 100) as f32 / 40.0).collect();
        Self { factor_codes: FactorCodes::new(&factors, &function), function, factors }
    }

    fn compute_impact(&self, doc: u32, count: u32) -> f32 {
        self.function.impact(count, self.factors[doc as usize])
    }

    fn impact_bound(&self) -> ImpactUpperBound<'_> {
        ImpactUpperBound::new(&self.function, &self.factor_codes)
    }

    fn create_term(&self, get_count: fn(u32) -> u32) -> TestTerm {
        let docs: Vec<_> = (0..DOCUMENT_COUNT).filter(|&doc| get_count(doc) > 0).collect();
        let (shift, cell_count) = bounds::compute_cell_layout(docs.len() as u32, DOCUMENT_COUNT);
        let (mut maxima, mut encoder) = (vec![0.0f32; cell_count], ListEncoder::default());
        for &doc in &docs {
            let maximum = &mut maxima[(doc as usize / RANGE) >> shift];
            *maximum = maximum.max(self.compute_impact(doc, get_count(doc)));
            encoder.push(doc, get_count(doc));
        }
        let (mut postings, mut bounds) = (Vec::new(), Vec::new());
        postings::write(&mut encoder, DOCUMENT_COUNT, &mut postings);
        postings.extend([0; PADDING]);
        bounds::write(&[maxima.iter().copied().fold(0.0, f32::max)], &maxima, &mut bounds);
        TestTerm { get_count, df: docs.len() as u32, postings, bounds }
    }
}

fn quantize_terms<'a>(terms: &[(f64, &'a TestTerm)]) -> QuantizedTerms<'a> {
    QuantizedTerms::new(terms.iter().map(|&(weight, term)| TermSummary {
        weight,
        density: term.df as f32 / DOCUMENT_COUNT as f32,
        column: Postings::parse(&term.postings, DOCUMENT_COUNT).unwrap().column,
        bounds: Bounds::parse(&term.bounds, term.df, DOCUMENT_COUNT).unwrap(),
    }))
}

fn sum_bounds(
    query: &QuantizedTerms<'_>,
    window: &Window<'_>,
    is_required: bool,
) -> UpperBoundSums {
    let mut sums = UpperBoundSums::ZERO;
    for term in &query.terms {
        let base = sums.clone();
        dispatch!(Level::new(), simd => sums.assign_sum(simd, window, &base, term.block_max, is_required));
    }
    sums
}

fn create_window<'a>(filter: Option<&'a DocFilter<'a>>, threshold: i16) -> Window<'a> {
    dispatch!(Level::new(), simd => Window::new(simd, DOCS, filter, threshold))
}

fn count_rare(doc: u32) -> u32 {
    u32::from(hash(doc).is_multiple_of(300))
}

fn count_frequent(doc: u32) -> u32 {
    u32::from(hash(doc).is_multiple_of(40)) * (1 + doc % 20)
}

#[test]
fn impact_bounds_are_close_upper_bounds_for_every_count() {
    let tfs = [Tf::Raw, Tf::Binary, Tf::Ln, Tf::Log10];
    for weighting in tfs
        .map(|tf| Weighting::vector(tf, Idf::None, Norm::L2))
        .into_iter()
        .chain([Weighting::BM25])
    {
        let segment = TestSegment::new(weighting);
        let term = segment.create_term(|doc| if doc < 128 { 1 + doc * doc / 20 } else { 0 });
        let term_scorer = quantize_terms(&[(2.0, &term)]).terms[0];
        let docs = std::array::from_fn(|index| index as u32);
        let block = Block { docs, counts: docs.map(term.get_count), len: BLOCK };
        let mut scores = [0; BLOCK];
        segment.impact_bound().bound_block(
            Level::new(),
            term_scorer,
            &block,
            0..BLOCK,
            &mut scores,
        );
        for ((doc, count), score) in docs.into_iter().zip(block.counts).zip(scores) {
            let exact = term_scorer.weight * segment.compute_impact(doc, count);
            let bound = score as f32;
            assert!(bound >= exact * 0.999_99 && bound <= exact * 1.03 + 1.0, "{weighting} {doc}");
        }
    }
}

#[test]
fn range_sums_bound_every_score_and_exclude_ranges_without_a_required_term() {
    let segment = TestSegment::new(Weighting::TFIDF);
    let terms = [segment.create_term(count_rare), segment.create_term(count_frequent)];
    let query = quantize_terms(&[(7.0, &terms[0]), (0.5, &terms[1])]);
    assert!(query.terms[0].block_max.is_coarse() && !query.terms[1].block_max.is_coarse());
    let window = create_window(None, 1);
    let [optional, required] =
        [false, true].map(|is_required| sum_bounds(&query, &window, is_required));
    for doc in DOCS {
        let impacts =
            terms.each_ref().map(|term| segment.compute_impact(doc, (term.get_count)(doc)));
        let bound = optional.get_for_doc(doc);
        assert!(
            bound >= query.quantize_threshold(7.0 * impacts[0] + 0.5 * impacts[1])
                || impacts == [0.0; 2]
        );
        let bounds = [0, 1].map(|index| query.terms[index].block_max.get(doc as usize / RANGE));
        assert_eq!(bound, bounds[0] + bounds[1]);
        assert_eq!(required.get_for_doc(doc).max(0), if bounds.contains(&0) { 0 } else { bound });
    }
}

#[test]
fn fewer_terms_are_essential_as_the_threshold_rises() {
    let segment = TestSegment::new(Weighting::BM25);
    let terms = [count_rare, count_frequent, |doc| doc % 2].map(|count| segment.create_term(count));
    let query = quantize_terms(&[(6.0, &terms[0]), (3.0, &terms[1]), (1.0, &terms[2])]);
    let count_essential = |threshold: f32, is_conjunction| {
        let (mut partition, window) =
            (Partition::new(), create_window(None, query.quantize_threshold(threshold)));
        dispatch!(Level::new(), simd => partition.choose(simd, &query, is_conjunction, &window));
        partition.essential_count
    };
    assert_eq!([0.5, 4.5, 9.9].map(|threshold| count_essential(threshold, false)), [2, 1, 0]);
    assert_eq!(count_essential(0.5, true), 1);
}

#[test]
fn sparse_and_dense_accumulators_give_the_same_candidates_and_end_zeroed() {
    let (mut accumulators, mut sweep) = (Accumulators::new(), Sweep::new());
    let mut filter = Bitmap::empty(DOCUMENT_COUNT);
    DOCS.filter(|doc| doc % 7 != 0).for_each(|doc| filter.insert(doc));
    let filter = DocFilter::Bitmap(Cow::Owned(filter));
    let window = create_window(Some(&filter), 120);
    for (stride, is_dense) in [(97, false), (2, true), (101, false)] {
        let docs: Vec<_> = DOCS.step_by(stride).filter(|doc| doc % 7 != 0).collect();
        let scores: Vec<_> = docs.iter().map(|&doc| (hash(doc) % 100) as i32).collect();
        accumulators.add(&window, &docs, &scores);
        accumulators.add(&window, &docs, &scores);
        assert_eq!(accumulators.is_dense(), is_dense);
        let mut candidates = Candidates::new();
        dispatch!(Level::new(), simd => sweep.start(simd, &window, &mut accumulators, &UpperBoundSums::ZERO));
        sweep.finish(&mut accumulators, &mut candidates);
        let sums = docs.into_iter().zip(scores.into_iter().map(|score| score * 2));
        let expected: (Vec<_>, Vec<_>) = sums.filter(|&(_, sum)| sum >= 120).unzip();
        assert_eq!((candidates.docs(), candidates.bounds()), (&expected.0[..], &expected.1[..]));
        assert!(DOCS.clone().all(|doc| accumulators.get(doc) == 0));
    }
}

#[test]
fn draining_merges_each_competitive_document_once_and_zeroes_the_sums() {
    let (mut accumulators, mut candidates) = (Accumulators::new(), Candidates::new());
    let (window, mut expected) = (create_window(None, 120), BTreeMap::new());
    for stride in [90, 135, 210] {
        let docs: Vec<_> = DOCS.step_by(stride).collect();
        let scores: Vec<_> = docs.iter().map(|&doc| (hash(doc) % 160) as i32).collect();
        accumulators.add(&window, &docs, &scores);
        docs.into_iter().zip(scores).for_each(|(doc, s)| *expected.entry(doc).or_insert(0) += s);
    }
    expected.retain(|_, sum| *sum >= 120);
    // The last term's candidates already include their sums.
    for doc in DOCS.step_by(180) {
        candidates.extend_from_range(doc / 64, 1 << (doc % 64), &[900; RANGE], 0);
        expected.insert(doc, 900);
    }
    accumulators.drain_competitive(&window, &UpperBoundSums::ZERO, &mut candidates);
    assert!(candidates.docs().iter().zip(candidates.bounds()).eq(&expected));
    assert!(DOCS.clone().all(|doc| accumulators.get(doc) == 0));
}

#[test]
fn a_sweep_keeps_exactly_the_competitive_documents_of_columns_of_every_width() {
    let counts: [(u32, fn(_) -> _); 3] =
        [(2, |doc| hash(doc) % 3), (4, |doc| hash(doc) % 15), (8, |doc| hash(doc) % 200)];
    for weighting in [Weighting::TFIDF, Weighting::BM25] {
        let segment = TestSegment::new(weighting);
        for (bits, get_count) in counts {
            let term = segment.create_term(get_count);
            let query = quantize_terms(&[(1.0, &term)]);
            let (term, window) = (query.terms[0], create_window(None, 16_000));
            let column = term.column.unwrap();
            assert_eq!(column.bits(), bits);
            let (mut accumulators, mut sweep) = (Accumulators::new(), Sweep::new());
            let bounds = sum_bounds(&query, &window, false);
            dispatch!(Level::new(), simd => sweep.start(simd, &window, &mut accumulators, &bounds));
            let impact_bound = segment.impact_bound();
            let scorer =
                ColumnScorer { term, column, impact_bound, is_required: false, threshold: 16_000 };
            sweep.add_column(&scorer, &mut accumulators);
            let mut candidates = Candidates::new();
            sweep.finish(&mut accumulators, &mut candidates);
            assert!(!candidates.docs().is_empty());
            for doc in DOCS {
                let score = term.weight * segment.compute_impact(doc, get_count(doc));
                let is_kept = candidates.docs().binary_search(&doc).is_ok();
                assert!(if is_kept { score > 15_500.0 } else { score < 16_000.0 }, "{bits} {doc}");
            }
        }
    }
}

#[test]
fn screening_keeps_the_competitive_postings() {
    let segment = TestSegment::new(Weighting::TFIDF);
    let term = segment.create_term(count_frequent);
    let term = quantize_terms(&[(1.0, &term)]).terms[0];
    let mut postings = (0..).filter(|&doc| count_frequent(doc) > 0);
    let docs = [(); BLOCK].map(|()| postings.next().unwrap());
    let block = Block { docs, counts: docs.map(count_frequent), len: BLOCK };
    let (scorer, get_bound) = ((segment.impact_bound(), term), |doc: u32| (doc % 3000) as i16);
    let mut candidates = Candidates::new();
    dispatch!(Level::new(), simd => candidates.extend_from_block(simd, (&block, 5..120), scorer, get_bound, 12_000));
    assert!((1..115).contains(&candidates.docs().len()));
    assert!(candidates.docs().iter().all(|doc| docs[5..120].contains(doc)));
    for &doc in &docs[5..120] {
        let score = term.weight * segment.compute_impact(doc, count_frequent(doc));
        let total = score + f32::from(get_bound(doc));
        assert!(if candidates.docs().contains(&doc) { total > 11_600.0 } else { total < 12_000.0 });
    }
}

#[test]
fn known_counts_are_those_of_the_candidates_until_there_are_too_many() {
    let mut known = KnownCounts::new();
    known.reset(3);
    known.extend(2, &[70_001, 70_005], &[4, 5]);
    known.extend(2, &[70_009], &[6]);
    known.extend(0, &[70_002, 70_005], &[1, 2]);
    let get_counts = |known: &mut KnownCounts, candidates: &[u32]| {
        known.with_candidates(candidates, |known| [0, 1, 2].map(|t| known.get(t).map(Vec::from)))
    };
    assert_eq!(
        get_counts(&mut known, &[70_005, 70_009]),
        [Some(vec![2, 0]), None, Some(vec![5, 6])]
    );
    assert_eq!(get_counts(&mut known, &[70_002]), [Some(vec![1]), None, Some(vec![0])]);
    known.extend(0, &[70_006; 10_000], &[1; 10_000]);
    assert_eq!(get_counts(&mut known, &[70_006]), [None, None, None]);
}

#[test]
fn the_windows_where_a_rare_term_scores_highest_come_first() {
    let term = TestSegment::new(Weighting::SKLEARN)
        .create_term(|doc| count_rare(doc) * [1, 1, 5, 1, 1, 1, 9, 1][doc as usize / WINDOW_SIZE]);
    let starts = schedule::order_windows(&quantize_terms(&[(1.0, &term)]).terms, DOCUMENT_COUNT);
    assert!(starts.map(|start| start as usize / WINDOW_SIZE).eq([6, 2, 0, 1, 3, 4, 5, 7]));
}

#[test]
fn segments_are_ordered_by_maximum_score_and_prime_a_threshold_together() {
    let encoded = [[8.0, 4.0, 2.0], [9.0, 7.0, 3.0]].map(|impacts| {
        let mut bytes = Vec::new();
        bounds::write(&impacts, &impacts[..1], &mut bytes);
        bytes
    });
    assert_eq!(RANKS[..3], [1, 2, 5]);
    let bounds = [Bounds::parse(&encoded[0], 9, 9), None, Bounds::parse(&encoded[1], 9, 9)];
    let order = schedule::order_segments([(2.0, &bounds[..])].into_iter(), 3);
    assert_eq!(order, [(2, 18.0), (0, 16.0), (1, f32::MIN_POSITIVE)]);
    for (k, expected) in [(1, 18.0), (3, 14.0), (4, 8.0), (7, 6.0), (10, 4.0), (11, 0.0)] {
        let mut top = TopK::new(k, f32::MAX);
        prime::prime_threshold(&mut top, 2.0, &bounds, k);
        assert!((top.threshold() - expected).abs() < 0.01, "k={k}");
    }
}

#[test]
fn a_shortlist_keeps_the_bounds_near_the_kth_by_segment() {
    let mut shortlist = Shortlist::new(2, 1, 1.0);
    for (segment, docs, scores) in
        [(1, [8, 9], [10.0, 5.0]), (0, [3, 4], [9.0, 9.9]), (1, [1, 2], [20.0, 9.8])]
    {
        shortlist
            .collect(ScoredBatch {
                segment,
                base: segment as u32 * 10,
                docs: &docs,
                scores: &scores,
            })
            .unwrap();
    }
    let (threshold, segments) = shortlist.finish();
    assert!((9.0..9.8).contains(&threshold));
    assert_eq!(segments, [(0, vec![4]), (1, vec![1, 2, 8])]);
}
