//! Analysing, decoding, building and searching, on seeded text whose words follow Zipf's law.

use std::{hint::black_box, path::Path};

use criterion::{Criterion, Throughput};
use fastrand::Rng;
use tfidf_format::block::{BLOCK, Block, PADDING};
use tfidf_index::{Analyzer, Document, Index, IndexBuilder, Language, Query, Weighting};
use tfidf_text::Vocabulary;

const DOCUMENTS: usize = 200_000;
const VOCABULARY: f64 = 200_000.0;
const LATIN: &str = "etaoinshrdlcumwfgypb";
const CYRILLIC: &str = "оеаинтсрвлкмдпуяыьгз";

/// A word's rank is drawn with probability 1 / rank, and spelt as a number in the alphabet.
fn generate_text(rng: &mut Rng, alphabet: &str, words: usize) -> String {
    let (letters, mut text): (Vec<char>, _) = (alphabet.chars().collect(), String::new());
    for _ in 0..words {
        let mut rank = VOCABULARY.powf(rng.f64()) as usize * 37;
        while rank > 0 {
            text.push(letters[rank % letters.len()]);
            rank /= letters.len();
        }
        text.push(' ');
    }
    text
}

fn generate_corpus(alphabet: &str, documents: usize) -> (Vec<String>, Throughput) {
    let mut rng = Rng::with_seed(1);
    let lengths: Vec<usize> = (0..documents).map(|_| rng.usize(20..120)).collect();
    let texts: Vec<_> =
        lengths.into_iter().map(|words| generate_text(&mut rng, alphabet, words)).collect();
    let bytes = texts.iter().map(|text| text.len() as u64).sum();
    (texts, Throughput::Bytes(bytes))
}

fn build_index(
    builder: &IndexBuilder,
    texts: &[String],
    directory: &Path,
) -> tfidf_index::Result<()> {
    let mut writer = builder.clone().overwrite(true).create(directory)?;
    let batches = texts.chunks(2000).enumerate().map(|(batch, texts)| {
        let numbered = texts.iter().zip(batch * 2000..);
        Ok(numbered.map(|(text, id)| Document::new(id.to_string(), text)).collect::<Vec<_>>())
    });
    writer.add_batches(batches)?;
    writer.commit().map(drop)
}

fn bench_analysis(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("analyse");
    for (name, alphabet, analyzer) in [
        ("ascii", LATIN, Analyzer::default()),
        ("english", LATIN, Analyzer::default().with_language(Language::English)),
        ("cyrillic", CYRILLIC, Analyzer::default()),
    ] {
        let (texts, bytes) = generate_corpus(alphabet, DOCUMENTS / 10);
        group.throughput(bytes).bench_function(name, |bencher| {
            bencher.iter(|| {
                let (mut vocabulary, mut terms) = (Vocabulary::new(analyzer.clone()), Vec::new());
                for text in &texts {
                    terms.clear();
                    vocabulary.analyze(text, &mut terms);
                }
                vocabulary.len()
            });
        });
    }
}

fn bench_decoding(criterion: &mut Criterion) {
    let (mut group, mut rng) = (criterion.benchmark_group("decode"), Rng::with_seed(2));
    group.throughput(Throughput::Elements(BLOCK as u64));
    for (name, widest_gap, largest_count) in
        [("dense", 20, 2), ("sparse", 50_000, 2), ("large counts", 20, 9)]
    {
        let (mut block, mut doc, mut bytes) = (Block { len: BLOCK, ..Block::default() }, 0, vec![]);
        for slot in 0..BLOCK {
            doc += rng.u32(1..=widest_gap);
            (block.docs[slot], block.counts[slot]) = (doc, rng.u32(1..=largest_count));
        }
        block.encode(0, &mut bytes);
        bytes.extend([0; PADDING]);
        group.bench_function(name, |bencher| {
            bencher.iter(|| block.decode(black_box(&bytes), BLOCK, 0, doc + 1).unwrap());
        });
    }
}

fn bench_building(criterion: &mut Criterion) {
    let ((texts, bytes), directory) =
        (generate_corpus(LATIN, DOCUMENTS), tempfile::tempdir().unwrap());
    let mut group = criterion.benchmark_group("build");
    group.sample_size(10).throughput(bytes);
    let lean = IndexBuilder::new().store_text(false);
    for (name, builder) in [
        ("one thread", lean.clone().threads(1)),
        ("all threads", lean.clone()),
        ("spilling", lean.memory(32 << 20)),
        ("stored text", IndexBuilder::new()),
    ] {
        group.bench_function(name, |b| {
            b.iter(|| build_index(&builder, &texts, directory.path()).unwrap())
        });
    }
}

fn bench_searching(criterion: &mut Criterion) {
    let (directory, mut rng) = (tempfile::tempdir().unwrap(), Rng::with_seed(3));
    let builder = IndexBuilder::new().weighting(Weighting::TFIDF).weighting(Weighting::BM25);
    build_index(&builder, &generate_corpus(LATIN, DOCUMENTS).0, directory.path()).unwrap();
    let index = Index::open(&directory).unwrap();
    let mut group = criterion.benchmark_group("search");
    for (words, k, exhaustive) in
        [(2, 10, false), (7, 10, false), (7, 1000, false), (70, 10, false), (7, 10, true)]
    {
        let texts: Vec<_> = (0..500).map(|_| generate_text(&mut rng, LATIN, words)).collect();
        for weighting in [Weighting::TFIDF, Weighting::BM25] {
            let plan = if exhaustive { "exhaustive" } else { "pruned" };
            let query = |text| Query::text(text).weighting(weighting).top(k).exhaustive(exhaustive);
            let mut queries = texts.iter().map(query).cycle();
            group.bench_function(format!("{weighting}/{words} words/k={k}/{plan}"), |bencher| {
                bencher.iter(|| index.search(&queries.next().unwrap()).unwrap().len());
            });
        }
    }
}

fn main() {
    let mut criterion = Criterion::default().configure_from_args();
    [bench_analysis, bench_decoding, bench_building, bench_searching]
        .into_iter()
        .for_each(|run| run(&mut criterion));
    criterion.final_summary();
}
