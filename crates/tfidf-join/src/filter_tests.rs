//! Each filter against exact scores, whichever of them a join would select.

use std::cell::OnceCell;

use fastrand::Rng;
use tfidf_text::{Analyzer, Tokenizer};

use crate::{
    Join, Table,
    candidates::Probe,
    prefix::PrefixFilter,
    product::{LANES, Product},
    selection::Selection,
    source::RowSource,
    targets::Targets,
    vectorizer::Vectorizer,
};

const ROW_COUNT: u32 = 2500;

/// Rows of up to `max_len` words from a skewed vocabulary, and a word that all but one contain.
/// A tenth of the rows all tie with each other.
fn generate_table(rng: &mut Rng, max_len: usize, key_count: u8) -> Table {
    let mut table = Table::new();
    for row in 0..ROW_COUNT {
        let len = rng.usize(1..=max_len);
        let words = (0..len).map(|_| format!("w{} ", 3000f64.powf(rng.f64()) as u32));
        let words: String = if row % 10 == 5 { format!("u{row} w1 ") } else { words.collect() };
        let text = words + if row > 0 { "common" } else { "" };
        table.push_with_block(&text, &rng.u8(..key_count).to_string());
    }
    table
}

#[test]
fn candidates_include_every_hit() {
    let cases = [
        ("tfidf", 8, 1, Some(1), 0.0),
        ("sklearn", 30, 1, Some(10), 0.0),
        ("classic", 3, 7, Some(20), 0.0),
        ("tfidf:tf=relative,idf=offset", 5, 1, Some(3), 0.2),
        ("tfidf:tf=binary,idf=none", 200, 2, None, 0.3),
        ("sklearn", 4, 1, None, 0.7),
    ];
    for (seed, (weighting, max_len, key_count, k, min_score)) in (0..).zip(cases) {
        let table = generate_table(&mut Rng::with_seed(seed), max_len, key_count);
        let (tables, join) =
            ([&table], Join::at_least(min_score).weighting(weighting.parse().unwrap()));
        let vectorizer =
            Vectorizer::new(&tables, &Analyzer::new(Tokenizer::Simple), None, &join).unwrap();
        let block = vectorizer.select_all_rows(0).read_block(&(0..ROW_COUNT)).unwrap();
        let (scorer, targets) = (&vectorizer.scorer, Targets::new(block, &join).unwrap());
        let block = &targets.block;
        let create_probe = |row: usize| Probe {
            row: row as u32,
            cells: block.get_cells(row),
            factor: block.get_factor(row),
            key: block.get_key(row),
            first_row: 0,
            own_row: targets.is_unique(row).then_some(row as u32),
            min_score,
            selection: Selection::from_k(k),
            query: OnceCell::new(),
        };
        let probes: Vec<_> = (0..block.len()).map(create_probe).collect();
        let prefix = PrefixFilter::new(scorer, &targets, min_score, &join).unwrap();
        let mut product = Product::new(scorer, &targets, &join.cancellation).unwrap();
        let search_product = |product: &Product| {
            let (mut candidates, mut scratch) = (Vec::new(), Default::default());
            for batch in probes.chunks(LANES) {
                let found = product.search(scorer, block, batch, &mut scratch, &join.cancellation);
                // As with several threads, one batch is searched but not yet complete.
                product.set_completed(candidates.len() as u32);
                candidates.extend(found.unwrap());
            }
            candidates
        };
        let mut product_results = vec![search_product(&product)];
        if let Some(k) = k {
            product.enable_symmetry(&targets, k, min_score, usize::MAX);
            product_results.push(search_product(&product));
        }

        let (mut counts, mut scratch, mut hit_count) =
            (vec![0; scorer.column_count()], Default::default(), 0);
        for probe in probes.iter().step_by(19) {
            let rows =
                targets.representatives.iter().filter(|&&row| probe.is_eligible(row, &block.keys));
            let score_row = |&row: &u32| {
                (scorer.score_row(probe.get_query(scorer), block, row as usize, &mut counts), row)
            };
            let mut hits: Vec<_> = rows.map(score_row).collect();
            hits.sort_by(|a, b| b.0.total_cmp(&a.0));
            let threshold = k.map_or(min_score, |k| hits[k - 1].0.max(min_score));
            let prefix_candidates = prefix.search(scorer, block, probe, &mut scratch).0;
            for (score, row) in hits.iter().take_while(|hit| hit.0 > 0.0 && hit.0 >= threshold) {
                assert!(prefix_candidates.contains(row), "prefix: {weighting}, score={score}");
                for (index, candidates) in product_results.iter().enumerate() {
                    let copy_count =
                        candidates[probe.row as usize].iter().filter(|other| *other == row).count();
                    assert_eq!(copy_count, 1, "product {index}: {weighting}, score={score}");
                }
                hit_count += 1;
            }
        }
        assert!(hit_count > 0, "{weighting}");
    }
}
