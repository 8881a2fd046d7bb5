//! TREC runs: the hits of a system for a set of queries.

use std::collections::HashSet;
use std::path::Path;

use indexmap::IndexMap;
use serde::Deserialize;
use tfidf_io::{Encoding, Location, get_display_name, read_text};

use crate::{Error, FileErrorKind};

/// The hits of each query, by descending score. Queries and equal scores keep the file's order.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Run(IndexMap<String, Vec<(String, f64)>>);

#[derive(Deserialize)]
struct RunLine {
    query_id: String,
    id: String,
    score: f64,
}

impl Run {
    /// Reads a file that [`parse`](Self::parse) accepts.
    pub fn read(path: impl AsRef<Path>, encoding: Option<Encoding>) -> Result<Self, Error> {
        Self::parse(&read_text(&path, encoding)?, &get_display_name(&path))
    }

    /// Parses lines of `query Q0 id rank score tag`, or JSON objects with the keys `query_id`, `id`
    /// and `score`. Errors name `file`.
    pub fn parse(text: &str, file: &str) -> Result<Self, Error> {
        let mut queries = IndexMap::<String, Vec<_>>::new();
        for (line, number) in text.lines().map(str::trim).zip(1..) {
            if !line.is_empty() && !line.starts_with('#') {
                let hit = parse_line(line).filter(|hit| hit.score.is_finite());
                let hit =
                    hit.ok_or_else(|| FileErrorKind::InvalidHit.at(Location::line(file, number)))?;
                queries.entry(hit.query_id).or_default().push((hit.id, hit.score));
            }
        }
        for (query, hits) in &mut queries {
            let mut ids = HashSet::with_capacity(hits.len());
            if let Some((id, _)) = hits.iter().find(|(id, _)| !ids.insert(id)) {
                let kind =
                    FileErrorKind::DuplicateHit { query: query.clone(), document: id.clone() };
                return Err(kind.at(Location::file(file)));
            }
            hits.sort_by(|a, b| b.1.total_cmp(&a.1));
        }
        Ok(Self(queries))
    }

    /// The ids of the queries.
    pub fn queries(&self) -> impl ExactSizeIterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    /// The (id, score) hits of `query`: none if the run does not contain it.
    pub fn get_hits(&self, query: &str) -> &[(String, f64)] {
        self.0.get(query).map_or(&[], Vec::as_slice)
    }
}

fn parse_line(line: &str) -> Option<RunLine> {
    if line.starts_with('{') {
        return serde_json::from_str(line).ok();
    }
    let [query_id, _, id, rank, score, ref tag @ ..] = Vec::from_iter(line.split_whitespace())[..]
    else {
        return None;
    };
    // An id with a space would shift the columns.
    rank.parse::<f64>().ok().filter(|_| tag.len() <= 1)?;
    Some(RunLine { query_id: query_id.into(), id: id.into(), score: score.parse().ok()? })
}

/// Appends `query Q0 id rank score tag`, with the fewest digits that represent `score` exactly.
///
/// An id that contains white space or a control character is an error. `tag` is not validated.
pub fn write_run_line(
    run: &mut Vec<u8>,
    query: &str,
    id: &str,
    rank: usize,
    score: f32,
    tag: &str,
) -> Result<(), Error> {
    if let Some(id) = [query, id].into_iter().find(|id| !is_valid_column(id)) {
        return Err(Error::IdInRun(id.into()));
    }
    let (mut rank_digits, mut score_digits) = (itoa::Buffer::new(), zmij::Buffer::new());
    let (rank, score) = (rank_digits.format(rank), score_digits.format(score));
    for part in [query, " Q0 ", id, " ", rank, " ", score, " ", tag, "\n"] {
        run.extend_from_slice(part.as_bytes());
    }
    Ok(())
}

fn is_valid_column(id: &str) -> bool {
    let is_graphic = id.bytes().fold(true, |is_graphic, byte| is_graphic & byte.is_ascii_graphic());
    !id.is_empty() && (is_graphic || !id.chars().any(|c| c.is_whitespace() || c.is_control()))
}
