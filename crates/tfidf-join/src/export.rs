//! The rows of an index, with their weights.

use tfidf_core::{CancellationToken, DocId, Error, Result, parallel};
use tfidf_read::Snapshot;
use tfidf_weight::Weighting;

use crate::{
    block::{Cell, sum_counts},
    matrix::Matrix,
    source::{BlockLimits, RowSource},
};

/// Visits each live document in order, with its columns and their weights.
pub fn for_each_row<E: From<Error>>(
    snapshot: &Snapshot,
    weighting: Weighting,
    mut visit: impl FnMut(DocId, &[u32], &[f64]) -> Result<(), E>,
) -> Result<(), E> {
    let threads = parallel::get_cpu_count();
    let matrix = Matrix::new(snapshot, weighting, threads, CancellationToken::NEVER)?;
    let document_count = snapshot.segment_set().get_statistics().document_count;
    let idfs: Vec<_> =
        matrix.dfs.iter().map(|&df| weighting.document_idf(document_count, df)).collect();
    let (scheme, mut columns, mut weights) = (weighting.scheme(), Vec::new(), Vec::new());
    for range in matrix.partition(BlockLimits::STREAMING)? {
        // A scheme needs only the cells, from which it derives more digits than a factor has.
        let block =
            if scheme.is_some() { matrix.read_cells(&range) } else { matrix.read_block(&range) }?;
        for (row, &doc) in block.ids.iter().enumerate() {
            let cells = block.get_cells(row);
            let length = sum_counts(cells);
            columns.clear();
            columns.extend(cells.iter().map(|cell| cell.column));
            weights.clear();
            if let Some(scheme) = scheme {
                let get_tf = |cell: &Cell| scheme.tf.of(cell.count.into(), length as f64);
                weights.extend(cells.iter().map(|cell| get_tf(cell) * idfs[cell.column as usize]));
                scheme.norm.normalize(&mut weights);
            } else {
                let split =
                    |cell: &Cell| weighting.tf_and_norm(cell.count, length, block.get_factor(row));
                weights.extend(cells.iter().map(split).map(|(tf, norm)| tf / norm));
            }
            visit(DocId(doc), &columns, &weights)?;
        }
    }
    Ok(())
}
