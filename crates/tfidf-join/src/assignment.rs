//! One-to-one matching: takes pairs greedily, best first, while both rows are unassigned.
//!
//! The result is that of the greedy algorithm over all pairs, but only each left row's few best are
//! listed. The algorithm is right up to the first row that exhausts its list, so what it assigned
//! until then is final. Every row that exhausts its list then gets a longer one, from the right rows
//! that remain, and the algorithm resumes. Rows with the same text are one node with a capacity, so
//! that copies do not compete.

use foldhash::HashMap;
use tfidf_core::{Error, Result};

use crate::{
    Join, Match, Table, engine::Engine, ragged::Ragged, selection::Selection,
    vectorizer::Vectorizer,
};

/// The length of the first lists, and the factor by which they grow.
const INITIAL_K: usize = 4;
const K_GROWTH: usize = 4;
/// The lists of one round may take this fraction of the memory budget.
const LIST_MEMORY_DIVISOR: usize = 8;

/// The rows of one table. A node is the first of the rows that have one text and block value.
struct Side {
    /// For each node, its rows. Empty for a row that is no node.
    copies: Ragged<u32>,
    /// For each node, how many of its rows have a final assignment.
    assigned_counts: Vec<u32>,
}

impl Side {
    fn new(table: &Table, rows: &[u32]) -> Self {
        let mut first_rows = HashMap::default();
        let find_node = |&row: &u32| match table.get_text(row as usize) {
            Some(text) => *first_rows.entry((text, table.get_block(row as usize))).or_insert(row),
            None => row,
        };
        let nodes: Vec<_> = rows.iter().map(find_node).collect();
        let copies =
            Ragged::from_groups(table.len(), || nodes.iter().copied().zip(rows.iter().copied()));
        Self { copies, assigned_counts: vec![0; table.len()] }
    }

    /// The rows of `node` that are unassigned under `assigned_counts`.
    fn get_free_rows(&self, node: u32, assigned_counts: &[u32]) -> &[u32] {
        &self.copies.get(node as usize)[assigned_counts[node as usize] as usize..]
    }

    fn is_open(&self, node: u32) -> bool {
        !self.get_free_rows(node, &self.assigned_counts).is_empty()
    }

    fn list_open_nodes(&self) -> Vec<u32> {
        (0..self.copies.len() as u32).filter(|&node| self.is_open(node)).collect()
    }
}

/// A pair of nodes.
struct Edge {
    pair: Match,
    /// Whether the left node's list ends here, although it may have further pairs.
    truncates_list: bool,
}

/// Matches the two tables of `vectorizer`, and returns the pairs by left row.
pub fn assign_rows(
    vectorizer: &Vectorizer<'_>,
    tables: [&Table; 2],
    join: &Join,
) -> Result<Vec<Match>> {
    let mut sides =
        [0, 1].map(|index| Side::new(tables[index], &vectorizer.select_all_rows(index).rows));
    let (mut pending_nodes, mut k) = (sides[0].list_open_nodes(), INITIAL_K);
    let (mut edges, mut matches) = (Vec::new(), Vec::new());
    while !pending_nodes.is_empty() {
        let engine = Engine {
            join,
            scorer: &vectorizer.scorer,
            selection: Selection::Nearest(k),
            queries: &vectorizer.select_rows(0, pending_nodes),
            targets: Some(&vectorizer.select_rows(1, sides[1].list_open_nodes())),
        };
        engine.run(|pairs| {
            for list in pairs.chunk_by(|x, y| x.a == y.a) {
                edges.extend(
                    (1..).zip(list).map(|(rank, &pair)| Edge { pair, truncates_list: rank == k }),
                );
            }
            Ok::<_, Error>(())
        })?;
        edges.sort_by(|Edge { pair: x, .. }, Edge { pair: y, .. }| {
            y.score.total_cmp(&x.score).then((x.a, x.b).cmp(&(y.a, y.b)))
        });
        join.cancellation.check()?;
        pending_nodes = assign_greedily(&mut sides, &mut edges, &mut matches);
        let max_edges = join.memory / LIST_MEMORY_DIVISOR / size_of::<Edge>();
        k = (k * K_GROWTH).min(max_edges / pending_nodes.len().max(1)).max(INITIAL_K);
    }
    matches.sort_unstable_by_key(|pair| pair.a);
    Ok(matches)
}

/// Runs the greedy algorithm over sorted `edges`, and adds what is final to `sides` and `matches`.
/// Returns the left nodes that need a new list, ascending, and keeps only the edges still needed.
fn assign_greedily(
    sides: &mut [Side; 2],
    edges: &mut Vec<Edge>,
    matches: &mut Vec<Match>,
) -> Vec<u32> {
    let [left, right] = sides;
    let (mut left_counts, mut right_counts) =
        (left.assigned_counts.clone(), right.assigned_counts.clone());
    let mut exhausted_nodes = Vec::new();
    for &Edge { pair: Match { a, b, score }, truncates_list } in &*edges {
        let (left_rows, right_rows) =
            (left.get_free_rows(a, &left_counts), right.get_free_rows(b, &right_counts));
        let count = left_rows.len().min(right_rows.len());
        let is_exhausted = truncates_list && count < left_rows.len();
        left_counts[a as usize] += count as u32;
        right_counts[b as usize] += count as u32;
        if exhausted_nodes.is_empty() {
            matches.extend(left_rows.iter().zip(right_rows).map(|(&a, &b)| Match { a, b, score }));
            left.assigned_counts[a as usize] += count as u32;
            right.assigned_counts[b as usize] += count as u32;
        }
        exhausted_nodes.extend(is_exhausted.then_some(a));
    }
    exhausted_nodes.sort_unstable();
    edges.retain(|&Edge { pair: Match { a, b, .. }, truncates_list }| {
        let is_needed = left.is_open(a) && (truncates_list || right.is_open(b));
        is_needed && exhausted_nodes.binary_search(&a).is_err()
    });
    exhausted_nodes
}
