//! Completes and corrects a text with the index's own words.

use tfidf_core::{CancellationToken, Result, limits::SUGGEST_BYTES};

use crate::{
    Searcher,
    expansion::{Candidate, Expansion, Pattern},
    response::Suggestion,
    term_table::TermTable,
};

/// The minimum number of frequent terms among which a correction is chosen.
const CORRECTION_CANDIDATES: usize = 64;

/// Up to `k` texts in which misspelt words are corrected and the last word is completed.
///
/// Completions come first, most frequent first. If the index lacks the last word, its corrections
/// follow.
pub fn suggest(
    searcher: &Searcher,
    text: &str,
    k: usize,
    cancellation: &CancellationToken,
) -> Result<Vec<Suggestion>> {
    SUGGEST_BYTES.check(text.len() as u64)?;
    let mut ranges = Vec::new();
    searcher.analyzer().tokenizer().for_each_word(text, |range| ranges.push(range));
    let Some(last) = ranges.pop() else { return Ok(Vec::new()) };
    let (mut leading_text, mut offset) = (String::new(), 0);
    // The words of unspaced scripts overlap, and are too short to be corrected.
    for range in ranges.into_iter().filter(|range| range.end <= last.start) {
        if let Some(correction) =
            find_corrections(searcher, &text[range.clone()], 1, cancellation)?.pop()
            && offset <= range.start
        {
            leading_text.extend([&text[offset..range.start], &correction.word]);
            offset = range.end;
        }
    }
    leading_text.push_str(&text[offset..last.start]);

    let prefix = Pattern::Prefix(searcher.analyzer().normalize_word(&text[last.clone()]));
    let mut candidates = find_candidates(searcher, prefix, k, cancellation)?;
    if candidates.len() < k {
        let mut corrections = find_corrections(searcher, &text[last], k, cancellation)?;
        corrections
            .retain(|correction| candidates.iter().all(|other| other.term != correction.term));
        candidates.extend(corrections);
    }
    let to_suggestion = |Candidate { word, df, .. }| Suggestion {
        text: format!("{leading_text}{word}"),
        count: df,
    };
    Ok(candidates.into_iter().take(k).map(to_suggestion).collect())
}

fn find_candidates(
    searcher: &Searcher,
    pattern: Pattern,
    count: usize,
    cancellation: &CancellationToken,
) -> Result<Vec<Candidate>> {
    Expansion::new(searcher, pattern, cancellation)?.find_most_frequent(
        searcher,
        count,
        cancellation,
    )
}

/// The `count` likeliest corrections of a word; none for a stop word or one that the index has.
fn find_corrections(
    searcher: &Searcher,
    word: &str,
    count: usize,
    cancellation: &CancellationToken,
) -> Result<Vec<Candidate>> {
    let mut table = TermTable::new(searcher.snapshot());
    searcher.analyzer().for_each_term(word, |term, _| _ = table.intern(term));
    table.resolve(cancellation)?;
    if table.ids().all(|id| table[id].df > 0) {
        return Ok(Vec::new());
    }
    let Some(pattern) = Pattern::for_typo(&searcher.analyzer().normalize_word(word)) else {
        return Ok(Vec::new());
    };
    let mut candidates =
        find_candidates(searcher, pattern, count.max(CORRECTION_CANDIDATES), cancellation)?;
    candidates.sort_by_key(|candidate| candidate.edits);
    candidates.truncate(count);
    Ok(candidates)
}
