//! Connected components of the graph whose edges are the pairs at or above a score.
//!
//! A set of n similar rows has n² edges, of which n connect it. So a query stops at [`MAX_DEGREE`]
//! hits, and is then called saturated. Only an edge between two saturated rows can be missing, and
//! it matters only if they are in different components. Later rounds search for just those edges,
//! and each halves the number of components, as in Borůvka's algorithm.

mod disjoint_sets;

use tfidf_core::{Error, Result};

use self::disjoint_sets::DisjointSets;
use crate::{
    Join,
    block::Block,
    engine::Engine,
    scorer::Scorer,
    selection::Selection,
    source::{BlockLimits, BlockRows, RowSource},
};

/// The number of hits at which a query stops.
const MAX_DEGREE: usize = 64;

/// For each id below `id_count`, the smallest id of its group.
pub fn find_components(
    join: &Join,
    scorer: &Scorer,
    rows: &dyn RowSource,
    id_count: u32,
) -> Result<Vec<u32>> {
    let degrees = vec![0; id_count as usize];
    let mut graph = Graph { scorer, components: DisjointSets::new(id_count), degrees };
    graph.add_edges(join, rows, None)?;
    let join = &join.clone().memory(join.memory / 2).on_progress(|_, _| {});
    while let Some(labels) = graph.label_saturated_rows() {
        let ranges = rows.partition(BlockLimits::from_memory(join.memory))?;
        for query_range in &ranges {
            let queries = rows.read_block(query_range)?;
            for range in &ranges {
                let targets = (range != query_range).then(|| rows.read_block(range)).transpose()?;
                let targets = targets.as_ref().unwrap_or(&queries);
                graph.connect_components(join, &labels, &queries, targets)?;
            }
        }
    }
    Ok(graph.components.into_roots())
}

/// Numbers the components that have saturated rows, from 0.
struct Labels {
    /// By id. Only a saturated row has a label.
    labels: Vec<Option<u32>>,
    bit_count: u32,
}

impl Labels {
    /// Selects the rows of `block` whose label has `value` in `bit`.
    fn select_rows<'a>(&self, block: &'a Block, bit: u32, value: u32) -> BlockRows<'a> {
        BlockRows::new(block, |id| self.labels[id as usize].is_some_and(|n| n >> bit & 1 == value))
    }
}

struct Graph<'a> {
    scorer: &'a Scorer,
    components: DisjointSets,
    /// By id, the number of hits in the current round.
    degrees: Vec<u8>,
}

impl Graph<'_> {
    fn add_edges(
        &mut self,
        join: &Join,
        queries: &dyn RowSource,
        targets: Option<&dyn RowSource>,
    ) -> Result<()> {
        let (scorer, selection) = (self.scorer, Selection::Any(MAX_DEGREE));
        Engine { join, scorer, selection, queries, targets }.run(|matches| {
            for pair in matches {
                self.components.unite(pair.a, pair.b);
                self.degrees[pair.a as usize] = self.degrees[pair.a as usize].saturating_add(1);
            }
            Ok::<_, Error>(())
        })
    }

    /// Ends a round. Returns `None` if no edge between components can be missing.
    fn label_saturated_rows(&mut self) -> Option<Labels> {
        let (mut labels, mut label_count) = (vec![None; self.degrees.len()], 0u32);
        let mut root_labels = foldhash::HashMap::default();
        for ((id, degree), label) in (0..).zip(&mut self.degrees).zip(&mut labels) {
            if usize::from(std::mem::take(degree)) >= MAX_DEGREE {
                let root = self.components.find_root(id);
                *label = Some(*root_labels.entry(root).or_insert(label_count));
                label_count = root_labels.len() as u32;
            }
        }
        (label_count > 1).then(|| Labels { labels, bit_count: (label_count - 1).ilog2() + 1 })
    }

    /// Searches for the edges between rows with different labels, which differ in some bit.
    fn connect_components(
        &mut self,
        join: &Join,
        labels: &Labels,
        queries: &Block,
        targets: &Block,
    ) -> Result<()> {
        for bit in 0..labels.bit_count {
            for value in [0, 1] {
                let targets = labels.select_rows(targets, bit, 1 - value);
                self.add_edges(join, &labels.select_rows(queries, bit, value), Some(&targets))?;
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use tfidf_text::Analyzer;

    use super::*;
    use crate::{Table, vectorizer::Vectorizer};

    /// The number of pairs that the first round scores and reports.
    fn count_edges(texts: impl Iterator<Item = String>) -> usize {
        let (mut table, join) = (Table::new(), &Join::at_least(0.5));
        texts.for_each(|text| table.push(&text));
        let tables = [&table];
        let vectorizer = Vectorizer::new(&tables, &Analyzer::default(), None, join).unwrap();
        let (scorer, queries) = (&vectorizer.scorer, &vectorizer.select_all_rows(0));
        let (selection, mut edge_count) = (Selection::Any(MAX_DEGREE), 0);
        let count_matches = |matches: &[_]| {
            edge_count += matches.len();
            Ok::<_, Error>(())
        };
        Engine { join, scorer, selection, queries, targets: None }.run(count_matches).unwrap();
        edge_count
    }

    #[test]
    fn copies_and_near_copies_have_linearly_many_edges() {
        let row_count = 6000;
        let list_words = |row: usize| (0..200).map(move |word| format!("w{}x{word} ", row % 3));
        let copy_edge_count = count_edges((0..row_count).map(|row| list_words(row).collect()));
        assert_eq!(copy_edge_count, row_count - 3 + 3 * MAX_DEGREE);
        let near_copies = (0..row_count).map(|row| list_words(row).chain([format!("u{row}")]));
        let edge_count = count_edges(near_copies.map(String::from_iter));
        assert!((row_count * MAX_DEGREE..row_count * 2 * MAX_DEGREE).contains(&edge_count));
    }
}
