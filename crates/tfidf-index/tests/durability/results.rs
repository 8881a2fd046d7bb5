//! Every way to read an index, with results that do not depend on its segments.

use std::{fmt::Debug, path::Path};

use tfidf_index::{Error, Index, Join, Query, Result, Weighting};

fn format_result(result: Result<impl Debug>) -> Result<String> {
    result.map(|result| format!("{result:?}"))
}

/// The hits of a search, with all their digits and their stored text and fields.
pub fn format_hits(index: &Index, query: &Query<'_>) -> Result<String> {
    let hits = index.search(query)?;
    format_result(
        hits.iter().map(|hit| Ok((hit.document()?, hit.score()))).collect::<Result<Vec<_>>>(),
    )
}

/// The results of the calls that read a small part of the index, about the document `id`.
pub fn run_lookups(index: &Index, id: &str) -> Vec<Result<String>> {
    let (query, doc) = (Query::text("w1 w2 w7 w40 w300"), || index.doc(id));
    vec![
        format_hits(index, &query),
        format_hits(index, &query.clone().exhaustive(true).offset(3)),
        format_hits(index, &query.clone().filter("shelf", "red").without("w3")),
        format_hits(index, &Query::text("w1 w2").all_terms(true)),
        format_result(index.count(&query)),
        format_result(index.find("absent")),
        format_result(doc().and_then(|doc| index.explain(&query, doc))),
        format_result(doc().and_then(|doc| index.vector(doc, index.weighting()))),
        doc().and_then(|doc| format_hits(index, &Query::like(doc))),
    ]
}

/// The results of the calls that pass over all of it.
pub fn run_scans(index: &Index) -> Vec<Result<String>> {
    let (mut rows, mut pairs, mut terms) = (Vec::new(), Vec::new(), Vec::new());
    let exported = index.for_each_row(Weighting::TFIDF, |doc, columns, weights| {
        let sum: f64 = columns.iter().zip(weights).map(|(&c, w)| f64::from(c + 1) * w).sum();
        index.id(doc).map(|id| rows.push((id, sum)))
    });
    let joined = index.pairs(&Join::nearest(1).threads(1), |found| {
        for pair in found {
            pairs.push((index.id(pair.a)?, index.id(pair.b)?, pair.score));
        }
        Ok::<_, Error>(())
    });
    let walked = index.for_each_term(|term, df| terms.push((term.to_owned(), df)));
    vec![
        format_result(exported.map(|()| rows)),
        format_result(joined.map(|()| pairs)),
        format_result(walked.map(|()| terms)),
        format_hits(index, &Query::text("w1 w9").weighting(Weighting::PIVOTED)),
        format_result(index.info().map(|info| (info.documents, info.terms, info.postings))),
        format_result(index.statistics().map(|statistics| statistics.fingerprint())),
    ]
}

/// All the results of an intact index, or `None` if the directory contains no index.
pub fn query_directory(directory: impl AsRef<Path>) -> Option<Vec<String>> {
    let index = match Index::open(directory) {
        Err(Error::NoIndex { .. }) => return None,
        opened => opened.unwrap(),
    };
    let mut last = None;
    index.for_each_document(|_, id| last = Some(id.to_owned())).unwrap();
    let run_lookups = last.into_iter().flat_map(|id| run_lookups(&index, &id));
    Some(run_lookups.chain(run_scans(&index)).map(Result::unwrap).collect())
}
