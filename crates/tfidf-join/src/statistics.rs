//! The statistics of tables, which can be summed over partitions.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use tfidf_weight::CollectionStatistics;

/// What scores depend on beyond the two rows: the row count, and each term's document frequency.
///
/// To match tables in parts, sum the statistics of all the parts, and give the sum to the match of
/// each pair of parts. The scores are then those of one match of the whole tables.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct TableStatistics {
    row_count: u64,
    length_sum: u64,
    /// Zero unless the weighting is `pivoted`.
    pivot_sum: u128,
    doc_freqs: BTreeMap<String, u64>,
}

impl TableStatistics {
    pub(crate) fn new<'a>(
        totals: CollectionStatistics,
        doc_freqs: impl Iterator<Item = (&'a [u8], u64)>,
    ) -> Self {
        Self {
            row_count: totals.document_count,
            length_sum: totals.total_length,
            pivot_sum: totals.pivot_sum,
            doc_freqs: doc_freqs
                .map(|(term, df)| (String::from_utf8_lossy(term).into(), df))
                .collect(),
        }
    }

    /// Adds the statistics of other rows.
    pub fn merge(&mut self, other: &Self) {
        self.row_count = self.row_count.saturating_add(other.row_count);
        self.length_sum = self.length_sum.saturating_add(other.length_sum);
        self.pivot_sum = self.pivot_sum.saturating_add(other.pivot_sum);
        for (term, &df) in &other.doc_freqs {
            let sum = self.doc_freqs.entry(term.clone()).or_default();
            *sum = sum.saturating_add(df);
        }
    }

    pub(crate) fn get_totals(&self) -> CollectionStatistics {
        CollectionStatistics {
            document_count: self.row_count,
            total_length: self.length_sum,
            pivot_sum: self.pivot_sum,
        }
    }

    pub(crate) fn get_df(&self, term: &[u8]) -> Option<u64> {
        self.doc_freqs.get(str::from_utf8(term).ok()?).copied().filter(|&df| df > 0)
    }
}
