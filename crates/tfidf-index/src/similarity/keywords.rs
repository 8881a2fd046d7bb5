//! The words that distinguish sets of documents from the rest of an index.
//!
//! A word's weight in a set is the product of three factors, whatever the index's weighting:
//!
//! - the mean over the set's documents of `1 + ln count`, with 0 where the word is absent;
//! - `ln((N + 1) / df)`;
//! - `1 − q / p`, where `p` and `q` are the fractions of the documents inside and outside the set
//!   that contain it. So a word that is as frequent elsewhere is no keyword.

use std::collections::{BTreeMap, HashMap};

use tfidf_core::{CancellationToken, DocId, JoinError, Result};
use tfidf_text::Analyzer;
use tfidf_weight::Tf;

use crate::Index;

/// Up to this many documents, analyzing their stored text is faster than reading every posting.
const MAX_ANALYZED_DOCS: usize = 256;

/// A distinctive word.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
pub struct Keyword {
    /// The word in lower case, as the documents most often spell it.
    pub word: String,
    /// How distinctive it is, above zero.
    pub weight: f64,
}

/// The occurrences of one term in one set.
#[derive(Clone, Copy, Default)]
struct Occurrences {
    doc_count: u64,
    tf_sum: f64,
}

impl Occurrences {
    fn add_document(&mut self, count: u32) {
        self.doc_count += 1;
        self.tf_sum += Tf::Ln.of(count.into(), 1.0);
    }
}

/// The `k` heaviest terms of one set.
struct KeywordCollector {
    k: usize,
    set_len: u64,
    document_count: u64,
    keywords: Vec<Keyword>,
}

impl KeywordCollector {
    fn add_term(&mut self, term: &str, Occurrences { doc_count, tf_sum }: Occurrences, df: u64) {
        let (df, outside_len) =
            (df.max(doc_count), self.document_count.saturating_sub(self.set_len));
        let inside_fraction = doc_count as f64 / self.set_len as f64;
        let outside_fraction = (df - doc_count) as f64 / outside_len.max(1) as f64;
        let idf = ((self.document_count.max(df) + 1) as f64 / df as f64).ln();
        let weight =
            tf_sum / self.set_len as f64 * idf * (1.0 - outside_fraction / inside_fraction);
        if weight > 0.0 && term.chars().any(char::is_alphabetic) {
            self.keywords.push(Keyword { word: term.into(), weight });
            if self.keywords.len() > self.k.saturating_mul(2) {
                self.keep_heaviest();
            }
        }
    }

    fn keep_heaviest(&mut self) {
        self.keywords.sort_by(|a, b| b.weight.total_cmp(&a.weight).then(a.word.cmp(&b.word)));
        self.keywords.truncate(self.k);
    }
}

impl Index {
    /// The `k` words that most distinguish `docs`, taken together, from the other documents.
    ///
    /// They are whole words, heaviest first, under any weighting and analyzer. An index of character
    /// n-grams needs stored text for this.
    pub fn keywords(
        &self,
        docs: &[DocId],
        k: usize,
        cancellation: &CancellationToken,
    ) -> Result<Vec<Keyword>> {
        Ok(self.find_keywords(vec![docs.to_vec()], k, cancellation)?.pop().unwrap_or_default())
    }

    /// For each value of `field` in ascending order, the [keywords](Index::keywords) of the documents
    /// that have it. `docs`, if given, restricts those documents.
    pub fn keywords_by(
        &self,
        field: &str,
        docs: Option<&[DocId]>,
        k: usize,
        cancellation: &CancellationToken,
    ) -> Result<Vec<(String, Vec<Keyword>)>> {
        let mut sets = BTreeMap::<_, Vec<_>>::new();
        for doc in docs.map_or_else(|| self.list_documents(), |docs| Ok(docs.to_vec()))? {
            cancellation.check()?;
            for value in self.read_field(doc, field)? {
                sets.entry(value).or_default().push(doc);
            }
        }
        let (values, sets): (Vec<_>, _) =
            sets.into_iter().map(|(value, docs)| (value.to_string(), docs)).unzip();
        Ok(values.into_iter().zip(self.find_keywords(sets, k, cancellation)?).collect())
    }

    fn find_keywords(
        &self,
        mut sets: Vec<Vec<DocId>>,
        k: usize,
        cancellation: &CancellationToken,
    ) -> Result<Vec<Vec<Keyword>>> {
        for docs in &mut sets {
            docs.sort_unstable();
            docs.dedup();
            docs.iter().try_for_each(|&doc| self.locate(doc).map(drop))?;
        }
        let (segment_set, stores_text) =
            (self.snapshot().segment_set(), self.snapshot().schema().stores_text);
        let has_char_grams = self.analyzer().char_grams().is_some();
        let document_count = if has_char_grams {
            self.documents()
        } else {
            segment_set.get_statistics().document_count
        };
        let create_collector = |docs: &Vec<DocId>| KeywordCollector {
            k,
            set_len: docs.len() as u64,
            document_count,
            keywords: Vec::new(),
        };
        let mut collectors: Vec<_> = sets.iter().map(create_collector).collect();

        let word_analyzer = Analyzer::new(self.analyzer().tokenizer());
        if has_char_grams {
            if !stores_text {
                return Err(JoinError::KeywordsWithoutText.into());
            }
            let count_words = |doc| self.count_words(doc, &word_analyzer);
            let words = count_occurrences(&self.list_documents()?, count_words, cancellation)?;
            let get_df = |word: &str| Ok(words.get(word).map_or(0, |word| word.doc_count));
            collect_from_documents(&sets, &mut collectors, count_words, get_df, cancellation)?;
        } else if stores_text && sets.iter().map(Vec::len).sum::<usize>() <= MAX_ANALYZED_DOCS {
            let get_df = |term: &str| segment_set.lookup_df(term.as_bytes());
            collect_from_documents(
                &sets,
                &mut collectors,
                |doc| self.term_counts(doc),
                get_df,
                cancellation,
            )?;
        } else {
            self.collect_from_postings(&sets, &mut collectors, cancellation)?;
        }

        collectors.iter_mut().for_each(KeywordCollector::keep_heaviest);
        let mut keywords: Vec<_> =
            collectors.into_iter().map(|collector| collector.keywords).collect();
        let analyzer = if has_char_grams { &word_analyzer } else { self.analyzer() };
        if stores_text {
            for (docs, keywords) in sets.iter().zip(&mut keywords) {
                self.respell_from_text(keywords, docs, analyzer, cancellation)?;
            }
        } else {
            self.respell_from_word_lists(&mut keywords, cancellation)?;
        }
        Ok(keywords)
    }

    fn count_words(&self, doc: DocId, analyzer: &Analyzer) -> Result<Vec<(String, u32)>> {
        let mut counts = HashMap::new();
        for word in analyzer.terms(&self.document(doc)?.text.unwrap_or_default()) {
            *counts.entry(word).or_default() += 1;
        }
        Ok(counts.into_iter().collect())
    }

    /// Reads each posting list once, for all the sets.
    fn collect_from_postings(
        &self,
        sets: &[Vec<DocId>],
        collectors: &mut [KeywordCollector],
        cancellation: &CancellationToken,
    ) -> Result<()> {
        let (snapshot, segment_set) = (self.snapshot(), self.snapshot().segment_set());
        // The sets of document `d` are `memberships[starts[d]..starts[d + 1]]`.
        let mut memberships = Vec::new();
        for (set, docs) in sets.iter().enumerate() {
            memberships.extend(docs.iter().map(|doc| (doc.0, set)));
        }
        memberships.sort_unstable();
        let find_start = |doc| memberships.partition_point(|&(member, _)| member < doc);
        let starts: Vec<_> =
            (0..=snapshot.get_doc_base(segment_set.segments.len())).map(find_start).collect();

        let (mut occurrences, mut matching_sets) =
            (vec![Occurrences::default(); sets.len()], Vec::new());
        segment_set.read_terms(|term, sources, own_df| {
            cancellation.check()?;
            for source in sources {
                let base = snapshot.get_doc_base(source.source) as usize;
                segment_set.segments[source.source].lexicon().postings(source.value)?.read(
                    |docs, counts| {
                        for (doc, &count) in docs.iter().map(|&doc| base + doc as usize).zip(counts)
                        {
                            for &(_, set) in &memberships[starts[doc]..starts[doc + 1]] {
                                matching_sets
                                    .extend((occurrences[set].doc_count == 0).then_some(set));
                                occurrences[set].add_document(count);
                            }
                        }
                    },
                )?;
            }
            for set in matching_sets.drain(..) {
                let (df, occurrences) =
                    (segment_set.resolve_df(term, own_df)?, std::mem::take(&mut occurrences[set]));
                collectors[set].add_term(&String::from_utf8_lossy(term), occurrences, df);
            }
            Ok(())
        })
    }
}

fn count_occurrences(
    docs: &[DocId],
    count_terms: impl Fn(DocId) -> Result<Vec<(String, u32)>>,
    cancellation: &CancellationToken,
) -> Result<HashMap<String, Occurrences>> {
    let mut terms = HashMap::<_, Occurrences>::new();
    for &doc in docs {
        cancellation.check()?;
        for (term, count) in count_terms(doc)? {
            terms.entry(term).or_default().add_document(count);
        }
    }
    Ok(terms)
}

fn collect_from_documents(
    sets: &[Vec<DocId>],
    collectors: &mut [KeywordCollector],
    count_terms: impl Fn(DocId) -> Result<Vec<(String, u32)>>,
    get_df: impl Fn(&str) -> Result<u64>,
    cancellation: &CancellationToken,
) -> Result<()> {
    for (docs, collector) in sets.iter().zip(collectors) {
        for (term, occurrences) in count_occurrences(docs, &count_terms, cancellation)? {
            cancellation.check()?;
            collector.add_term(&term, occurrences, get_df(&term)?);
        }
    }
    Ok(())
}
