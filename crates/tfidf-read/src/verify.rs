//! Checks every checksum of an index, and every invariant that a query relies on.

use std::{fmt::Debug, path::Path};

use fst::Streamer;
use tfidf_core::{Bitmap, CancellationToken, Result, Schema};
use tfidf_format::{
    bounds::MIN_DF, container::Container, dictionary, ids, manifest::MANIFEST,
    sections::segment::ID_ORDER,
};
use tfidf_weight::Weighting;

use crate::{BlockMaxBuilder, SegmentReader, Snapshot, norms};

fn ensure_equal<T: PartialEq + Debug>(
    file: &Container,
    name: &str,
    actual: T,
    expected: T,
) -> Result<()> {
    if actual == expected {
        return Ok(());
    }
    Err(file.damaged(format!("{name}={actual:?}, expected {expected:?}")))
}

/// Compares two sequences, and reports their first difference.
fn ensure_all_equal<T: PartialEq + Debug>(
    file: &Container,
    name: &str,
    actual: impl IntoIterator<Item = T>,
    expected: impl IntoIterator<Item = T>,
) -> Result<()> {
    let (mut actual, mut expected) = (actual.into_iter(), expected.into_iter());
    for index in 0u64.. {
        match (actual.next(), expected.next()) {
            (None, None) => break,
            (actual, expected) if actual == expected => {}
            (actual, expected) => {
                return ensure_equal(file, &format!("{name}[{index}]"), actual, expected);
            }
        }
    }
    Ok(())
}

impl Snapshot {
    /// Verifies every checksum of the snapshot's files that has not been verified yet.
    pub fn verify_checksums(&self) -> Result<()> {
        let mut files = self.shards().iter().flat_map(|shard| shard.files.iter());
        files.try_for_each(|file| file.verify().map(drop))
    }

    /// Reads the whole of the latest commit at `path`. An error names the damaged file.
    pub fn verify(path: &Path) -> Result<()> {
        let snapshot = Self::open(path)?;
        snapshot.verify_checksums()?;
        for segment in &snapshot.segment_set().segments {
            verify_postings(segment)?;
            verify_documents(segment, snapshot.schema())?;
            segment.verify_fields(snapshot.schema())?;
            verify_deletions(segment)?;
        }
        snapshot.check_all_ids()?;
        verify_pivot_sum(&snapshot, path)?;
        let mut weightings = snapshot.shards()[0].weights.iter();
        weightings.try_for_each(|(weighting, _)| verify_weights(&snapshot, *weighting))
    }
}

/// The dictionary numbers its terms in order, and the postings add up to the documents' lengths.
fn verify_postings(segment: &SegmentReader) -> Result<()> {
    let (file, entry) = (segment.file(), segment.entry());
    let dictionary = segment.lexicon().dictionary()?;
    let mut lengths = vec![0u64; segment.document_count() as usize];
    let (mut terms, mut term_count, mut posting_count) = (dictionary.stream(), 0, 0);
    while let Some((term, ordinal)) = terms.next() {
        let is_text = ordinal < entry.term_count.into();
        ensure_equal(file, "ordinal", ordinal, term_count)?;
        ensure_equal(
            file,
            "(ordinal, is_text)",
            (ordinal, dictionary::is_text(term)),
            (ordinal, is_text),
        )?;
        let (postings, mut df) = (segment.lexicon().postings(ordinal)?, 0);
        postings.read(|docs, counts| {
            df += docs.len() as u64;
            for (&doc, &count) in docs.iter().zip(counts).filter(|_| is_text) {
                lengths[doc as usize] += u64::from(count);
            }
        })?;
        ensure_equal(file, "(ordinal, df)", (ordinal, postings.df().into()), (ordinal, df))?;
        posting_count += if is_text { df } else { 0 };
        term_count += 1;
    }
    ensure_equal(file, "term_count", term_count, segment.lexicon().term_count()?)?;
    ensure_equal(file, "posting_count", posting_count, entry.posting_count)?;
    ensure_all_equal(file, "lengths", segment.lengths()?.values()?, lengths)
}

/// Every document can be found by its id, and has a stored record if the index stores records.
fn verify_documents(segment: &SegmentReader, schema: &Schema) -> Result<()> {
    let (file, docs) = (segment.file(), 0..segment.document_count());
    let (mut keys, mut malformed_doc) = (Vec::new(), None);
    segment.read_ids(docs.clone(), |doc, id| {
        keys.push(ids::key(id, doc));
        malformed_doc = malformed_doc.or(str::from_utf8(id).is_err().then_some(doc));
    })?;
    keys.sort_unstable();
    let id_order = keys.into_iter().map(|key| u64::from(ids::split_key(key).1));
    ensure_all_equal(file, "id_order", segment.packed(ID_ORDER)?.values()?, id_order)?;
    if schema.stores_records() {
        segment.read_records(docs, |doc, mut record| {
            while malformed_doc.is_none() && !record.is_empty() {
                malformed_doc =
                    tfidf_format::stored::Entry::read(&mut record).is_none().then_some(doc);
            }
        })?;
    }
    let report = |doc| Err(file.damaged(format!("the id or record of doc={doc} is malformed")));
    malformed_doc.map_or(Ok(()), report)
}

/// The counts that are subtracted for the deleted documents are those of their postings.
fn verify_deletions(segment: &SegmentReader) -> Result<()> {
    let (entry, live, lengths) = (segment.entry(), segment.live()?, segment.lengths()?);
    let file = segment.deletions_file().unwrap_or(segment.file());
    let live_length = live.docs().map(|doc| lengths.get(doc.into())).sum::<Result<u64>>()?;
    ensure_equal(file, "live_count", live.count(), entry.live_count)?;
    ensure_equal(file, "live_length", live_length, entry.live_length)?;
    if segment.deletions_file().is_none() {
        return Ok(());
    }
    let mut deleted = Bitmap::full(segment.document_count());
    deleted.subtract(live.words());
    let (actual, expected) =
        (segment.deleted_doc_freqs()?, segment.lexicon().dfs_within(&deleted)?);
    let is_text = |[ordinal, _]: &&[u32; 2]| *ordinal < entry.term_count;
    let (actual, expected) = (actual.iter().filter(is_text), expected.iter().filter(is_text));
    ensure_all_equal(file, "deleted_doc_freqs", actual, expected)
}

fn verify_pivot_sum(snapshot: &Snapshot, path: &Path) -> Result<()> {
    let (segment_set, thread_count) = (snapshot.segment_set(), snapshot.get_thread_count());
    let Some(actual) = segment_set.get_pivot_sum() else { return Ok(()) };
    let expected = norms::compute_pivot_sum(segment_set, thread_count, &CancellationToken::NEVER)?;
    if actual.abs_diff(expected) > expected >> 20 {
        let problem = format!("pivot_sum={actual}, expected {expected}");
        return Err(tfidf_core::Error::damaged(&path.join(MANIFEST), problem));
    }
    Ok(())
}

/// The factors are exact or within their recorded drift, and the bounds are those of the factors.
fn verify_weights(snapshot: &Snapshot, weighting: Weighting) -> Result<()> {
    let Some(weights) = snapshot.stored_weights(weighting) else { return Ok(()) };
    let (segment_set, impact_function) = (snapshot.segment_set(), &weights.impact_function);
    let stale = snapshot.get_stale_weights(weighting);
    let thread_count = snapshot.get_thread_count();
    let exact =
        norms::derive_factors(segment_set, weighting, thread_count, &CancellationToken::NEVER)?;
    for (index, (segment, stored)) in segment_set.segments.iter().zip(&weights.segments).enumerate()
    {
        let (file, factors) = (stored.file().unwrap_or(segment.file()), stored.factors()?);
        for (doc, (&actual, &expected)) in (0..).zip(factors.iter().zip(&exact[index])) {
            let is_valid = match stale.filter(|stale| !stale.is_exact(index)) {
                Some(stale) => {
                    let max_impact =
                        impact_function.impact(1, actual) * stale.get_ratio(index, doc);
                    impact_function.impact(1, expected) <= max_impact
                }
                // Another platform's logarithms may differ in the last bit.
                None => (actual - expected).abs() <= actual.min(expected) * 1e-6,
            };
            if !is_valid {
                ensure_equal(file, &format!("factors[{doc}]"), actual, expected)?;
            }
        }
        let (mut builder, mut expected) = (BlockMaxBuilder::default(), Vec::new());
        for ordinal in 0..segment.entry().term_count {
            let postings = segment.lexicon().postings(ordinal.into())?;
            if postings.df() >= MIN_DF {
                expected.clear();
                builder.compute_bounds(&postings, impact_function, factors, &mut expected)?;
                if stored.bounds(&postings, impact_function)?.get()?.encode() != expected {
                    return Err(file.damaged(format!("the bounds of ordinal={ordinal} are wrong")));
                }
            }
        }
    }
    Ok(())
}
