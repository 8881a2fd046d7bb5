//! Matches of tables against brute force.

use std::collections::HashSet;

use fastrand::Rng;
use tfidf_index::{
    Analyzer, Document, Error, Index, IndexBuilder, Join, JoinError, Match, Matcher, Table,
    TableStatistics, Weighting,
};

use crate::{
    assert_close, create_index, label_components,
    reference::{Formula, Reference},
};

/// Names of a few words from a skewed vocabulary. Some are copies of others, and some have a typo.
fn generate_names(rng: &mut Rng, row_count: usize) -> Vec<String> {
    let generate_word =
        |_| -> String { (0..rng.usize(1..9)).map(|_| rng.char('a'..='p')).collect() };
    let words: Vec<_> = (0..row_count / 2).map(generate_word).collect();
    let mut names: Vec<String> = Vec::new();
    for row in 0..row_count {
        let mut name = if row > 0 && rng.u8(..4) == 0 {
            names[rng.usize(..row)].clone()
        } else {
            let choose_word = |_| words[(words.len() as f64).powf(rng.f64()) as usize - 1].as_str();
            (0..row % 6).map(choose_word).collect::<Vec<_>>().join(" ")
        };
        if rng.u8(..3) == 0 {
            name.insert(rng.usize(..=name.len()), rng.char('a'..='z'));
        }
        names.push(name);
    }
    names
}

/// Spells a name as its padded trigrams, separated by spaces.
fn to_trigrams(name: &str) -> String {
    let padded_words = name.split_whitespace().map(|word| format!("_{word}_"));
    let split_word =
        |word: String| Vec::from_iter((3..=word.len()).map(|end| word[end - 3..end].to_owned()));
    padded_words.flat_map(split_word).collect::<Vec<_>>().join(" ")
}

fn create_table(texts: &[impl AsRef<str>]) -> Table {
    let mut table = Table::new();
    texts.iter().for_each(|text| table.push(text.as_ref()));
    table
}

fn find_matches(matcher: &Matcher, left: &Table, right: Option<&Table>) -> Vec<Match> {
    let mut found = Vec::new();
    let result = matcher.find_matches(left, right, |matches| {
        found.extend(matches);
        Ok::<_, Error>(())
    });
    result.map(|()| found).unwrap()
}

/// Keeps each left row's `k` best matches, in the order of `Join::nearest`.
fn select_nearest(mut matches: Vec<Match>, k: usize) -> Vec<Match> {
    matches.sort_by(|x, y| x.a.cmp(&y.a).then(y.score.total_cmp(&x.score)).then(x.b.cmp(&y.b)));
    matches.chunk_by(|x, y| x.a == y.a).flat_map(|row| row.iter().take(k)).copied().collect()
}

#[test]
fn matches_are_those_of_brute_force() {
    let cosines = [("ln", "smooth"), ("raw", "smooth"), ("log10", "log10"), ("relative", "offset")];
    for seed in 0..10 {
        let rng = &mut Rng::with_seed(seed as u64);
        // Only a large table of targets makes the prefix filter the faster one.
        let (formula, row_count) = match cosines.get(seed) {
            Some(&(tf, idf)) => (Formula::Parts(tf, idf, "l2"), 15_000),
            None => (Formula::random(rng), 700),
        };
        let mut names = generate_names(rng, row_count);
        rng.shuffle(&mut names);
        let trigrams: Vec<_> = names.iter().map(|name| to_trigrams(name)).collect();
        let (reference, left_len) = (Reference::new(&trigrams, formula), 70);
        let (left, right) = (create_table(&names[..left_len]), create_table(&names[left_len..]));
        let weighting: Weighting = formula.name().parse().unwrap();
        let run = |join: Join| {
            find_matches(&Matcher::new(join.weighting(weighting)), &left, Some(&right))
        };

        let all = run(Join::at_least(0.0));
        let mut found = all.iter();
        for (a, query) in trigrams[..left_len].iter().enumerate() {
            let scores = reference.scores(query).into_iter().skip(left_len).enumerate();
            for (b, score) in scores.filter(|&(_, score)| score > 0.0) {
                let pair = found.next().unwrap();
                assert_eq!((pair.a as usize, pair.b as usize), (a, b), "{formula:?}");
                assert_close(pair.score, score);
            }
        }
        assert_eq!(found.next(), None);

        for (k, min_score, memory) in
            [(1, 1e-9, 1 << 30), (10, 1e-9, 1 << 30), (3, 0.5432, row_count * 250)]
        {
            let reaching =
                Vec::from_iter(all.iter().copied().filter(|pair| pair.score >= min_score));
            let join = Join::nearest(k).min_score(min_score).memory(memory).threads(k);
            assert_eq!(run(join), select_nearest(reaching, k), "{formula:?}, k={k}");
        }
        let reaching = Vec::from_iter(all.into_iter().filter(|pair| pair.score >= 0.6543));
        assert_eq!(run(Join::at_least(0.6543)), reaching, "{formula:?}");
    }
}

#[test]
fn within_one_table_a_row_never_matches_itself_and_groups_follow_the_pairs() {
    let table = create_table(&generate_names(&mut Rng::with_seed(1), 1200));
    let statistics = Matcher::new(Join::nearest(1)).count_terms(&table).unwrap();
    let mut all = find_matches(
        &Matcher::new(Join::at_least(0.4)).statistics(statistics),
        &table,
        Some(&table),
    );
    all.retain(|pair| pair.a != pair.b);
    let nearest = Matcher::new(Join::nearest(2).min_score(0.4).memory(200_000));
    assert_eq!(find_matches(&nearest, &table, None), select_nearest(all.clone(), 2));

    all.retain(|pair| pair.a < pair.b);
    let matcher = Matcher::new(Join::at_least(0.4));
    assert_eq!(find_matches(&matcher, &table, None), all);
    let expected =
        label_components(table.len(), all.iter().map(|pair| (pair.a as usize, pair.b as usize)));
    assert!(
        matcher.find_groups(&table).unwrap().into_iter().map(|group| group as usize).eq(expected)
    );
}

#[test]
fn only_rows_with_equal_block_values_match() {
    let rng = &mut Rng::with_seed(2);
    let names = generate_names(rng, 6000);
    let blocks: Vec<_> = names.iter().map(|_| rng.u8(..20)).collect();
    let [left, right] = [(0..200, ""), (200..names.len(), ".0")].map(|(rows, suffix)| {
        let mut table = Table::new();
        for row in rows {
            let block =
                if blocks[row] == 0 { String::new() } else { format!("{}{suffix}", blocks[row]) };
            table.push_with_block(&names[row], &block);
        }
        table
    });
    for weighting in [Weighting::TFIDF, Weighting::BM25] {
        let matcher = Matcher::new(Join::at_least(1e-9).weighting(weighting));
        let mut all = find_matches(
            &matcher,
            &create_table(&names[..200]),
            Some(&create_table(&names[200..])),
        );
        all.retain(|pair| {
            blocks[pair.a as usize] > 0 && blocks[pair.a as usize] == blocks[200 + pair.b as usize]
        });
        let matcher = Matcher::new(Join::nearest(3).min_score(1e-9).weighting(weighting));
        assert_eq!(find_matches(&matcher, &left, Some(&right)), select_nearest(all, 3));
    }
}

#[test]
fn the_spellings_of_a_block_value_agree_in_a_table_and_an_index() {
    let mut left = Table::new();
    ["Z\u{fc}rich", "1999"].into_iter().for_each(|block| left.push_with_block("acme", block));
    for stores_text in [true, false] {
        let directory = tempfile::tempdir().unwrap();
        let builder = IndexBuilder::new().store_text(stores_text).filter_field("block");
        let mut writer = builder.create(&directory).unwrap();
        for block in ["Zurich", "1999.0", "Zu\u{308}rich"] {
            writer.add(Document::new(block, "acme").field("block", block)).unwrap();
        }
        writer.commit().unwrap();
        let right = Index::open(&directory).unwrap().to_table(Some("block")).unwrap();
        let matches = find_matches(&Matcher::new(Join::nearest(3)), &left, Some(&right));
        assert!(matches.iter().map(|pair| (pair.a, pair.b)).eq([(0, 2), (1, 1)]));
    }
}

#[test]
fn one_to_one_is_the_greedy_assignment_over_all_pairs() {
    for (seed, left_len, min_score, memory) in
        [(0, 300, 0.0, 1 << 30), (1, 520, 0.0, 50_000), (2, 100, 0.3, 1 << 30)]
    {
        let rng = &mut Rng::with_seed(seed);
        let mut names = generate_names(rng, 600);
        // Rows that differ in text and tie in score may be assigned in either order.
        let mut seen = HashSet::new();
        names.retain(|name| seen.insert(name.clone()));
        rng.shuffle(&mut names);
        let (left, right) = names.split_at(left_len * names.len() / 600);
        let (left, right) = (create_table(left), create_table(right));
        let matcher = Matcher::new(Join::at_least(min_score).memory(memory));
        let mut expected = find_matches(&matcher, &left, Some(&right));
        expected.sort_by(|x, y| y.score.total_cmp(&x.score).then((x.a, x.b).cmp(&(y.a, y.b))));
        let (mut used_left, mut used_right) = (HashSet::new(), HashSet::new());
        expected.retain(|pair| {
            !used_left.contains(&pair.a) && used_right.insert(pair.b) && used_left.insert(pair.a)
        });
        expected.sort_by_key(|pair| pair.a);
        assert_eq!(find_matches(&matcher.one_to_one(true), &left, Some(&right)), expected);
    }
}

#[test]
fn one_to_one_assigns_copies_in_order() {
    let left = create_table(&vec!["acme trading"; 20_000]);
    let right = create_table(&["acme trade", "acme trading", "acme trading", "zzz"].repeat(5000));
    let matches =
        find_matches(&Matcher::new(Join::nearest(1)).one_to_one(true), &left, Some(&right));
    let expected_rows =
        (0..20_000).filter(|b| matches!(b % 4, 1 | 2)).chain((0..20_000).step_by(4));
    assert!(matches.iter().map(|pair| (pair.a, pair.b)).eq((0..).zip(expected_rows)));
}

#[test]
fn partitions_under_merged_statistics_score_as_the_whole_tables() {
    let names = generate_names(&mut Rng::with_seed(3), 900);
    let parts: Vec<_> = names.chunks(300).map(create_table).collect();
    for weighting in [Weighting::TFIDF, Weighting::BM25, Weighting::PIVOTED] {
        let matcher = Matcher::new(Join::nearest(4).weighting(weighting));
        let mut statistics = TableStatistics::default();
        for part in &parts {
            let json = serde_json::to_string(&matcher.count_terms(part).unwrap()).unwrap();
            statistics.merge(&serde_json::from_str(&json).unwrap());
        }
        let expected = find_matches(&matcher, &parts[0], Some(&create_table(&names[300..])));
        let matcher = matcher.statistics(statistics);
        let mut found = find_matches(&matcher, &parts[0], Some(&parts[1]));
        let second = find_matches(&matcher, &parts[0], Some(&parts[2]));
        found.extend(second.into_iter().map(|pair| Match { b: pair.b + 300, ..pair }));
        assert_eq!(select_nearest(found, 4), expected);
    }
}

#[test]
fn an_index_matches_as_the_table_of_its_texts() {
    let names = generate_names(&mut Rng::with_seed(4), 400);
    let (left, matcher) = (create_table(&names[..100]), Matcher::new(Join::nearest(2)));
    let expected = find_matches(&matcher, &left, Some(&create_table(&names[100..])));
    let unstored = IndexBuilder::new().store_text(false).analyzer(Matcher::default_analyzer());
    for builder in [IndexBuilder::new(), unstored] {
        let right = create_index(&builder, &names[100..]).0.to_table(None).unwrap();
        assert_eq!(find_matches(&matcher, &left, Some(&right)), expected);
    }
}

#[test]
fn invalid_combinations_are_errors() {
    let (plain, mut blocked) = (create_table(&["acme"]), Table::new());
    blocked.push_with_block("acme", "uk");
    let unstored =
        create_index(&IndexBuilder::new().store_text(false), &["acme"]).0.to_table(None).unwrap();
    let get_error = |matcher: Matcher, right| match matcher.find_matches(&plain, right, |_| Ok(()))
    {
        Err(Error::Join(error)) => error,
        other => panic!("{other:?}"),
    };
    let matcher = Matcher::new(Join::nearest(1));
    assert_eq!(get_error(matcher.clone().one_to_one(true), None), JoinError::OneToOneWithinTable);
    assert_eq!(
        get_error(matcher.clone(), Some(&blocked)),
        JoinError::MissingBlocks { side: "left" }
    );
    let other_analyzer = Analyzer::default().with_ngrams(2).unwrap();
    assert_eq!(
        get_error(matcher.analyzer(other_analyzer), Some(&unstored)),
        JoinError::AnalyzerMismatch { side: "right" }
    );
}

#[test]
fn tables_without_terms_have_no_matches() {
    let tables = [Table::new(), create_table(&["", "?!"]), create_table(&["acme"])];
    for (left, right) in [(0, 0), (0, 2), (2, 0), (1, 1), (1, 2), (2, 1)] {
        for is_one_to_one in [false, true] {
            let matcher = Matcher::new(Join::nearest(1)).one_to_one(is_one_to_one);
            assert_eq!(find_matches(&matcher, &tables[left], Some(&tables[right])), []);
        }
    }
    assert_eq!(Matcher::new(Join::at_least(0.5)).find_groups(&tables[1]).unwrap(), [0, 1]);
}
