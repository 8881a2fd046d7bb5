//! Stop-word lists.

use std::collections::BTreeSet;
use std::sync::Arc;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum StopWords {
    None,
    /// The language's list, matched with accents: French "mais" is a stop word, and "maïs" is not.
    BuiltIn(Arc<BTreeSet<String>>),
    /// The caller's list, matched without accents.
    Custom(Arc<BTreeSet<String>>),
}

/// The entries of a stop-word file, for [`Analyzer::with_stop_words`](crate::Analyzer::with_stop_words).
///
/// A comment starts with `#` (Solr's convention) or `|` (Snowball's), at the start of a line or
/// after white space, and extends to the end of the line.
///
/// ```
/// let entries = tfidf_text::parse_stop_words("# articles\nle | the\nC# # a language\n");
/// assert_eq!(entries.collect::<Vec<_>>(), ["le", "C#"]);
/// ```
pub fn parse_stop_words(file_text: &str) -> impl Iterator<Item = &str> {
    let lines = file_text.trim_start_matches('\u{FEFF}').split(['\n', '\r']);
    lines
        .flat_map(|line| line.split_whitespace().take_while(|entry| !entry.starts_with(['#', '|'])))
}
