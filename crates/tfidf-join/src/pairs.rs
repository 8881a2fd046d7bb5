//! Joins of an index with itself.

use tfidf_core::{DocId, Error, Result};
use tfidf_read::Snapshot;

use crate::{
    Join, Match, engine::Engine, groups::find_components, matrix::Matrix, scorer::Scorer,
    selection::Selection,
};

/// Two different documents and their score, which is above zero.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pair {
    /// The document added first or, under [`Join::nearest`], the one whose neighbour `b` is.
    pub a: DocId,
    /// The other document.
    pub b: DocId,
    /// The score of `b` when `a` is the query.
    pub score: f32,
}

/// Finds the pairs that `join` selects, and visits them a few at a time.
pub fn find_pairs<E: From<Error> + Send>(
    snapshot: &Snapshot,
    join: &Join,
    mut visit: impl FnMut(&[Pair]) -> Result<(), E> + Send,
) -> Result<(), E> {
    let (matrix, scorer) = open_matrix(snapshot, join, join.k.is_none())?;
    let (selection, mut pairs) = (Selection::from_k(join.k), Vec::new());
    Engine { join, scorer: &scorer, selection, queries: &matrix, targets: None }.run(|matches| {
        let to_pair = |&Match { a, b, score }: &Match| Pair { a: DocId(a), b: DocId(b), score };
        pairs.clear();
        pairs.extend(matches.iter().map(to_pair));
        visit(&pairs)
    })
}

/// Returns every live document in order, with the first member of its group.
pub fn find_groups(snapshot: &Snapshot, join: &Join) -> Result<Vec<(DocId, DocId)>> {
    let (matrix, scorer) = open_matrix(snapshot, join, true)?;
    let segments = &snapshot.segment_set().segments;
    let groups = find_components(join, &scorer, &matrix, snapshot.get_doc_base(segments.len()))?;
    let mut members = Vec::new();
    for (index, segment) in segments.iter().enumerate() {
        let live = segment.live()?;
        let docs = live.docs().map(|doc| snapshot.get_doc_base(index) + doc);
        members.extend(docs.map(|doc| (DocId(doc), DocId(groups[doc as usize]))));
    }
    Ok(members)
}

fn open_matrix<'a>(
    snapshot: &'a Snapshot,
    join: &Join,
    is_unordered: bool,
) -> Result<(Matrix<'a>, Scorer)> {
    let weighting = join.weighting.unwrap_or(snapshot.default_weighting());
    join.validate(weighting, is_unordered)?;
    let mut matrix = Matrix::new(snapshot, weighting, join.threads, join.cancellation.clone())?;
    let scorer =
        Scorer::new(weighting, snapshot.segment_set().get_statistics().document_count, &matrix.dfs);
    matrix.permute_columns(&scorer.list_columns());
    Ok((matrix, scorer))
}
