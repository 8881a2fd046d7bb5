//! Turns terms, which may be stems, back into words.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, HashMap},
};

use tfidf_core::{CancellationToken, DocId, Result};
use tfidf_format::dictionary::SortedTerms;
use tfidf_text::Analyzer;

use super::Keyword;
use crate::Index;

/// Spellings are counted in this many documents, and in more only until every term has one.
const SAMPLE_DOCS: usize = 64;

impl Index {
    /// Replaces each term with its commonest spelling in the stored text of `docs`.
    pub(super) fn respell_from_text(
        &self,
        keywords: &mut [Keyword],
        docs: &[DocId],
        analyzer: &Analyzer,
        cancellation: &CancellationToken,
    ) -> Result<()> {
        let mut spellings: HashMap<_, BTreeMap<String, usize>> =
            keywords.iter().map(|keyword| (keyword.word.clone(), BTreeMap::new())).collect();
        for (index, &doc) in docs.iter().enumerate() {
            cancellation.check()?;
            if index >= SAMPLE_DOCS && spellings.values().all(|counts| !counts.is_empty()) {
                break;
            }
            for value in self.text_values(doc)? {
                analyzer.for_each_term(&value.text, |term, range| {
                    if let Some((counts, text)) = spellings.get_mut(term).zip(value.text.get(range))
                    {
                        let words: Vec<_> = text.split_whitespace().collect();
                        *counts.entry(words.join(" ").to_lowercase()).or_default() += 1;
                    }
                });
            }
        }
        for keyword in keywords {
            let counts = spellings.remove(&keyword.word).unwrap_or_default();
            if let Some((word, _)) =
                counts.into_iter().min_by_key(|(word, count)| (Reverse(*count), word.len()))
            {
                keyword.word = word;
            }
        }
        Ok(())
    }

    /// Replaces each stem with the shortest word that a segment lists for it.
    pub(super) fn respell_from_word_lists(
        &self,
        keywords: &mut [Vec<Keyword>],
        cancellation: &CancellationToken,
    ) -> Result<()> {
        let stems = keywords.iter().flatten().flat_map(|keyword| keyword.word.split(' '));
        let mut words: HashMap<String, Option<String>> =
            stems.map(|stem| (stem.into(), None)).collect();
        for segment in &self.snapshot().segment_set().segments {
            let Some(word_list) = segment.words()? else { continue };
            let mut words_by_ordinal = HashMap::new();
            for (stem, word) in &mut words {
                if let Some(postings) = segment.lexicon().find(stem.as_bytes())? {
                    words_by_ordinal.insert(u64::from(postings.ordinal()), word);
                }
            }
            let mut stream = word_list.stream();
            while let Some((word, ordinal)) = stream.next_term() {
                cancellation.check()?;
                if let Some(shortest) = words_by_ordinal.get_mut(&ordinal)
                    && shortest
                        .as_ref()
                        .is_none_or(|known| (word.len(), word) < (known.len(), known.as_bytes()))
                {
                    **shortest = Some(String::from_utf8_lossy(word).into());
                }
            }
        }
        for keyword in keywords.iter_mut().flatten() {
            let parts = keyword.word.split(' ').map(|stem| words[stem].as_deref().unwrap_or(stem));
            keyword.word = parts.collect::<Vec<_>>().join(" ");
        }
        Ok(())
    }
}
