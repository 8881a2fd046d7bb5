//! The words of a stemmed index that a merge keeps: not those that only deleted documents contain.
//!
//! A word disappears with its term. But `johnsons` must also disappear when another document has
//! the term `johnson`, and only the stored text shows that.

use std::{borrow::Cow, collections::HashSet};

use fst::Streamer;
use tfidf_core::{Bitmap, Error, Result, parallel};
use tfidf_format::{container::Container, sections::segment::WORDS, stored::Entry};
use tfidf_read::SegmentReader;
use tfidf_text::Vocabulary;

use super::split_into_jobs;
use crate::context::Context;

/// An FST from normalized word to term ordinal.
pub type Words<'a> = fst::Map<Cow<'a, [u8]>>;

/// All the words of a segment's or a run's file, if it has words.
pub fn open_words(file: &Container) -> Result<Option<Words<'_>>> {
    let Some(section) = file.find_section(WORDS) else { return Ok(None) };
    let words = Words::new(Cow::Borrowed(section.all()?));
    words.map(Some).map_err(|error| report_malformed(file, error))
}

fn report_malformed(file: &Container, error: fst::Error) -> Error {
    file.damaged(format!("its words are malformed: {error}"))
}

/// The words of `segment` that `live` documents may contain, if it has words.
pub fn read_live_words<'a>(
    segment: &'a SegmentReader,
    live: &Bitmap,
    context: &Context,
) -> Result<Option<Words<'a>>> {
    let file = segment.lexicon().file();
    let can_filter = segment.entry().deletions.is_some() && context.schema.stores_text;
    let words = match open_words(file)? {
        Some(words) if can_filter => words,
        words => return Ok(words),
    };
    let report = |error| report_malformed(file, error);
    let live_words = analyze_live_text(segment, live, context)?;
    let (mut words, mut builder) = (words.stream(), fst::MapBuilder::memory());
    while let Some((word, ordinal)) = words.next() {
        if live_words.contains(word) {
            builder.insert(word, ordinal).map_err(report)?;
        }
    }
    builder.into_map().map_data(Cow::Owned).map(Some).map_err(report)
}

fn analyze_live_text(
    segment: &SegmentReader,
    live: &Bitmap,
    context: &Context,
) -> Result<HashSet<Vec<u8>>> {
    let create_vocabulary = |_| Vocabulary::new(context.analyzer.clone());
    let mut vocabularies: Vec<_> = (0..context.threads).map(create_vocabulary).collect();
    let analyze = |vocabulary: &mut Vocabulary, docs| {
        context.directory.cancellation().check()?;
        let mut terms = Vec::new();
        segment.read_records(docs, |doc, mut record| {
            while live.contains(doc)
                && let Some(entry) = Entry::read(&mut record)
            {
                if let Entry::Text(text, _) = entry {
                    terms.clear();
                    vocabulary.analyze(text, &mut terms);
                }
            }
        })
    };
    parallel::map_ordered(&mut vocabularies, split_into_jobs(segment), analyze, Ok)?;
    let words = vocabularies.iter().flat_map(Vocabulary::list_words);
    Ok(words.map(|(word, _)| word.into_bytes()).collect())
}
