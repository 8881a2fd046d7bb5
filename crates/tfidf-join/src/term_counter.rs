//! Counts the terms of one row after another.

/// A term's two counters, which are adjacent so that they cost one cache miss.
#[derive(Clone, Copy, Debug, Default)]
struct Counters {
    /// The count in the current row; zero between rows.
    count: u32,
    df: u32,
}

/// The document frequency of each term number, in the rows that it has counted.
#[derive(Debug, Default)]
pub struct TermCounter {
    counters: Vec<Counters>,
}

impl TermCounter {
    /// Appends the distinct terms of a row to `terms`, and the count of each to `counts`, which
    /// has the same length. The row's `tokens` are term numbers below `term_count`.
    pub fn count_row(
        &mut self,
        tokens: &[u32],
        term_count: usize,
        terms: &mut Vec<u32>,
        counts: &mut Vec<u32>,
    ) {
        self.counters.resize(term_count, Counters::default());
        let counters = &mut *self.counters;
        // No store's address depends on a load here, so the cache misses overlap.
        for &term in tokens {
            let count = &mut counters[term as usize].count;
            *count = count.saturating_add(1);
        }

        // Branch-free, because repeats are unpredictable.
        let mut len = terms.len();
        terms.extend_from_slice(tokens);
        counts.extend_from_slice(tokens);
        for &term in tokens {
            let counters = &mut counters[term as usize];
            let count = std::mem::take(&mut counters.count);
            counters.df += u32::from(count > 0);
            (terms[len], counts[len]) = (term, count);
            len += usize::from(count > 0);
        }
        terms.truncate(len);
        counts.truncate(len);
    }

    /// The document frequencies, by term number.
    pub fn iter_dfs(&self) -> impl ExactSizeIterator<Item = u32> {
        self.counters.iter().map(|counters| counters.df)
    }
}
