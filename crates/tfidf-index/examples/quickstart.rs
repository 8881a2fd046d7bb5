//! Builds a small index, searches it, and shows where the best score comes from.

use tfidf_index::{Document, Index, IndexBuilder, Language, Query};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let directory = tempfile::tempdir()?;
    let mut writer = IndexBuilder::new().language(Language::English).create(&directory)?;
    writer.add(Document::new("d1", "the cat sat on the mat"))?;
    writer.add(Document::new("d2", "two cats sat on the sofa"))?;
    writer.add(Document::new("d3", "the dog barked loudly"))?;
    writer.commit()?;

    let index = Index::open(&directory)?;
    let query = Query::text("cat on a mat").top(10);
    for hit in index.search(&query)? {
        println!("{} {:.3}", hit.id()?, hit.score());
        for part in index.explain(&query, hit.doc())?.terms {
            println!("    {:<4} {:.3}", part.term, part.contribution);
        }
    }
    Ok(())
}
