//! Recovers a document's terms. The stored text serves as the forward index, so that costs no space.

use std::collections::BTreeMap;

use fst::Streamer;
use tfidf_core::{CancellationToken, Result};
use tfidf_format::{dictionary, stored::Entry};
use tfidf_text::Analyzer;

use crate::SegmentReader;

/// How many terms are processed between two checks of the cancellation token.
const CHECK_INTERVAL: u64 = 1024;

/// A document's distinct terms in byte order, each with its count.
pub type TermCounts = Vec<(String, u32)>;

impl SegmentReader {
    /// A document's terms, at a cost that its length sets. The index must store text.
    ///
    /// Returns `None` if the text does not determine the terms, as when the caller supplied them.
    pub fn analyze_stored_text(
        &self,
        doc: u32,
        analyzer: &Analyzer,
        cancellation: &CancellationToken,
    ) -> Result<Option<TermCounts>> {
        let (mut counts, mut is_pretokenized) = (BTreeMap::<String, u32>::new(), false);
        let (mut token_count, mut status) = (0u64, Ok(()));
        let mut add_term = |term: &str, weight: u8| {
            token_count += 1;
            if token_count.is_multiple_of(CHECK_INTERVAL) && status.is_ok() {
                status = cancellation.check();
            }
            if status.is_ok() {
                let count = counts.entry(term.to_owned()).or_default();
                *count = count.saturating_add(weight.into());
            }
        };
        self.read_entries(doc, |entry| match entry {
            Entry::Pretokenized => is_pretokenized = true,
            Entry::Text(text, weight) if !is_pretokenized => {
                analyzer.for_each_term(text, |term, _| add_term(term, weight));
            }
            _ => {}
        })?;
        status?;
        let length: u64 = counts.values().copied().map(u64::from).sum();
        let is_complete = !is_pretokenized && length == self.lengths()?.get(doc.into())?;
        Ok(is_complete.then(|| counts.into_iter().collect()))
    }

    /// A document's terms, found by looking it up in every posting list.
    pub fn scan_term_counts(
        &self,
        doc: u32,
        cancellation: &CancellationToken,
    ) -> Result<TermCounts> {
        let dictionary = self.lexicon().dictionary()?;
        let (mut terms, mut counts) = (dictionary.stream(), Vec::new());
        let mut remaining_length = self.lengths()?.get(doc.into())?;
        while remaining_length > 0
            && let Some((term, ordinal)) =
                terms.next().filter(|(term, _)| dictionary::is_text(term))
        {
            if ordinal.is_multiple_of(CHECK_INTERVAL) {
                cancellation.check()?;
            }
            let mut count = [0];
            self.lexicon().postings(ordinal)?.cursor().lookup_frequencies(&[doc], &mut count)?;
            if let [count @ (1..)] = count {
                counts.push((String::from_utf8_lossy(term).into_owned(), count));
                remaining_length = remaining_length.saturating_sub(count.into());
            }
        }
        Ok(counts)
    }

    /// The number of live documents that contain the text term with this ordinal.
    pub fn read_live_df(&self, ordinal: u64) -> Result<u32> {
        let deleted = self.deleted_doc_freqs()?;
        let index = deleted.binary_search_by_key(&ordinal, |&[ordinal, _]| ordinal.into());
        let df = self.lexicon().doc_freq(ordinal)?;
        Ok(df.saturating_sub(index.map_or(0, |index| deleted[index][1])))
    }
}
