//! SeekStorm in one shard, with its default index of frequent word pairs and triples.
//! build CORPUS.jsonl INDEXDIR | query INDEXDIR QUERIES.tsv top|count
use std::{
    env, fs,
    hint::black_box,
    io::{BufRead, BufReader},
    path::Path,
    time::Instant,
};

use seekstorm::prelude::*;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

async fn build(corpus: &str, dir: &str) -> Result {
    let config = IndexConfig::new("peer").lexical_similarity(LexicalSimilarity::Bm25f);
    let schema = vec![SchemaField::new("text").store(false)];
    let index = create_index(Path::new(dir), config, &schema, &[]).force_shard_number(1).await?;
    for line in BufReader::new(fs::File::open(corpus)?).lines() {
        let mut document: Document = serde_json::from_str(&line?)?;
        document.retain(|field, _| field == "text");
        // Its tokenizer keeps some signs inside words, and the other engines split there.
        let text = document["text"]
            .as_str()
            .ok_or("no text")?
            .replace(|c: char| !c.is_alphanumeric(), " ");
        document.insert("text".into(), text.into());
        index.index_document(document, FileType::None).await;
    }
    index.commit().await;
    index.close().await;
    println!("{{}}");
    Ok(())
}

async fn query(dir: &str, path: &str, count: bool) -> Result {
    let index = open_index(Path::new(dir)).await?;
    let lines = fs::read_to_string(path)?;
    let queries: Vec<_> = lines.lines().filter_map(|line| Some(line.split_once('\t')?.1)).collect();
    let (mut times, mut hits) = (vec![f64::MAX; queries.len()], 0);
    for pass in 0..6 {
        for (time, &query_string) in times.iter_mut().zip(&queries) {
            let result_type = if count { ResultType::Count } else { ResultType::Topk };
            let request = SearchRequest {
                query_string,
                result_type,
                return_documents: None,
                ..Default::default()
            };
            let start = Instant::now();
            let found = black_box(index.search(request).await);
            *time = time.min(start.elapsed().as_secs_f64() * 1e6);
            if pass == 0 {
                hits += if count { found.count_total } else { found.results.len() };
            }
        }
    }
    let mean = times.iter().sum::<f64>() / times.len() as f64;
    println!("{}", serde_json::json!({"mean": mean, "hits": hits}));
    Ok(())
}

#[tokio::main]
async fn main() -> Result {
    let arguments: Vec<String> = env::args().skip(1).collect();
    match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["build", corpus, dir, ..] => build(corpus, dir).await,
        ["query", dir, queries, mode] => query(dir, queries, mode == "count").await,
        _ => Err("see the top of main.rs for the usage".into()),
    }
}
