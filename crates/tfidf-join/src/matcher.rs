//! Joins of tables of texts.

use tfidf_core::{Error, JoinError, Result, limits::Limit};
use tfidf_text::Analyzer;
use tfidf_weight::Weighting;

use crate::{
    Join, Match, Table, TableStatistics, analysis::Analysis, assignment::assign_rows,
    engine::Engine, groups::find_components, selection::Selection, source::RowSource,
    vectorizer::Vectorizer,
};

const TABLE_ROWS: Limit = Limit { name: "rows in a table", maximum: u32::MAX as u64 };
const SIDE_NAMES: [&str; 2] = ["left", "right"];
/// However large the tables are, the join keeps this fraction of the memory budget.
const MIN_MEMORY_DIVISOR: usize = 4;

/// Matches the rows of two tables, or finds the duplicates in one.
///
/// ```
/// use tfidf_join::{Join, Matcher, Table};
///
/// let (mut left, mut right) = (Table::new(), Table::new());
/// left.push("Sony Turntable PS-LX350H");
/// right.push("Bose Speaker AM53BK");
/// right.push("sony pslx350h turntable system");
///
/// let mut found = Vec::new();
/// Matcher::new(Join::nearest(1)).find_matches(&left, Some(&right), |matches| {
///     found.extend(matches.iter().map(|pair| (pair.a, pair.b)));
///     Ok::<_, tfidf_core::Error>(())
/// })?;
/// assert_eq!(found, [(0, 1)]);
/// # Ok::<(), tfidf_core::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Matcher {
    join: Join,
    analyzer: Option<Analyzer>,
    is_one_to_one: bool,
    statistics: Option<TableStatistics>,
}

impl Matcher {
    /// Finds the pairs that `join` selects, under the statistics of all the rows given.
    pub fn new(join: Join) -> Self {
        Self { join, analyzer: None, is_one_to_one: false, statistics: None }
    }

    /// Character trigrams of each word, without case, accents or punctuation.
    pub fn default_analyzer() -> Analyzer {
        Analyzer::default().with_char_grams(3, 3).expect("3 is a valid length of an n-gram")
    }

    /// How texts become terms. The default is [`default_analyzer`](Self::default_analyzer), unless
    /// a table comes from an index without stored text: then it is that index's.
    pub fn analyzer(mut self, analyzer: Analyzer) -> Self {
        self.analyzer = Some(analyzer);
        self
    }

    /// Uses each row in at most one match. Pairs are taken greedily, best first, and `k` is ignored.
    pub fn one_to_one(mut self, is_one_to_one: bool) -> Self {
        self.is_one_to_one = is_one_to_one;
        self
    }

    /// Scores under these statistics, in place of those of the tables given.
    pub fn statistics(mut self, statistics: TableStatistics) -> Self {
        self.statistics = Some(statistics);
        self
    }

    /// Finds exactly the matches of each row of `left` in `right` or, without one, in `left`.
    ///
    /// `visit` receives them a few at a time, in an order that no thread count changes, and an
    /// error from it stops the match. Under [`Join::nearest`] the order is by left row, then by
    /// descending score, then by right row.
    pub fn find_matches<E: From<Error> + Send>(
        &self,
        left: &Table,
        right: Option<&Table>,
        mut visit: impl FnMut(&[Match]) -> Result<(), E> + Send,
    ) -> Result<(), E> {
        if self.is_one_to_one && right.is_none() {
            return Err(Error::from(JoinError::OneToOneWithinTable).into());
        }
        self.join.validate(self.get_weighting(), right.is_none() && self.join.k.is_none())?;
        let tables: Vec<_> = std::iter::once(left).chain(right).collect();
        let vectorizer = self.create_vectorizer(&tables)?;
        let join = &self.reserve_memory(vectorizer.estimate_bytes());
        if let Some(right) = right.filter(|_| self.is_one_to_one) {
            return assign_rows(&vectorizer, [left, right], join)?.chunks(4096).try_for_each(visit);
        }
        let targets = right.map(|_| vectorizer.select_all_rows(1));
        let engine = Engine {
            join,
            scorer: &vectorizer.scorer,
            selection: Selection::from_k(join.k),
            queries: &vectorizer.select_all_rows(0),
            targets: targets.as_ref().map(|rows| rows as &dyn RowSource),
        };
        engine.run(&mut visit)
    }

    /// Returns for each row the first row of its group. Two rows are in one group if a chain of
    /// pairs at or above the join's `min_score` connects them.
    pub fn find_groups(&self, table: &Table) -> Result<Vec<u32>> {
        self.join.validate(self.get_weighting(), true)?;
        let tables = [table];
        let vectorizer = self.create_vectorizer(&tables)?;
        let join = self.reserve_memory(vectorizer.estimate_bytes());
        find_components(
            &join,
            &vectorizer.scorer,
            &vectorizer.select_all_rows(0),
            table.len() as u32,
        )
    }

    /// Computes the statistics of one table, or of one part of it.
    pub fn count_terms(&self, table: &Table) -> Result<TableStatistics> {
        let analyzer = self.resolve_analyzer(&[table])?;
        Ok(Analysis::new(&[table], &analyzer, &self.join)?.to_statistics())
    }

    fn get_weighting(&self) -> Weighting {
        self.join.weighting.unwrap_or_default()
    }

    fn resolve_analyzer(&self, tables: &[&Table]) -> Result<Analyzer> {
        let mut analyzer = self.analyzer.as_ref();
        for (table, side) in tables.iter().zip(SIDE_NAMES) {
            if let Some(rows) = &table.indexed
                && **analyzer.get_or_insert(&rows.analyzer) != rows.analyzer
            {
                return Err(JoinError::AnalyzerMismatch { side }.into());
            }
        }
        Ok(analyzer.cloned().unwrap_or_else(Self::default_analyzer))
    }

    fn create_vectorizer<'a>(&'a self, tables: &'a [&'a Table]) -> Result<Vectorizer<'a>> {
        let has_blocks = tables.iter().any(|table| table.has_blocks());
        for (table, side) in tables.iter().zip(SIDE_NAMES) {
            TABLE_ROWS.check(table.len() as u64)?;
            if has_blocks && !table.has_blocks() && !table.is_empty() {
                return Err(JoinError::MissingBlocks { side }.into());
            }
        }
        let (analyzer, statistics) = (self.resolve_analyzer(tables)?, self.statistics.as_ref());
        Vectorizer::new(tables, &analyzer, statistics, &self.join)
    }

    /// The options of the join, with `table_bytes` deducted from its memory budget.
    fn reserve_memory(&self, table_bytes: usize) -> Join {
        let budget = self.join.memory;
        self.join
            .clone()
            .memory(budget.saturating_sub(table_bytes).max(budget / MIN_MEMORY_DIVISOR))
    }
}
