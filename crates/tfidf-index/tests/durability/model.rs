//! The documents that an index should contain, and the comparison of an index with them.

use std::path::Path;

use fastrand::Rng;
use tfidf_index::{Commit, Document, Index, IndexBuilder, IndexWriter, Query, Result};

use crate::{
    corpus,
    reference::{Formula, Reference},
};

pub const SHELVES: [&str; 3] = ["red", "green", ""];

#[derive(Clone, Debug, PartialEq)]
pub struct Doc {
    pub id: String,
    pub text: String,
    /// The values of a filter field.
    pub shelves: Vec<&'static str>,
    /// The value of a stored field.
    pub note: Option<String>,
}

#[derive(Clone, Debug)]
pub enum Edit {
    Add(Doc),
    Delete(String),
    Merge,
    /// Has the commit's deletes erase their documents, which [`stage_edits`] otherwise turns off.
    Erase,
}

/// A builder with the fields of a [`Doc`].
pub fn create_builder() -> IndexBuilder {
    IndexBuilder::new().filter_field("shelf").store_field("note").threads(2)
}

/// Adds a random document under each id.
pub fn generate_additions(rng: &mut Rng, ids: impl IntoIterator<Item = usize>) -> Vec<Edit> {
    let ids: Vec<_> = ids.into_iter().collect();
    let texts = corpus::texts(rng, ids.len());
    let add = |(id, text)| {
        let shelves = SHELVES.into_iter().filter(|_| rng.u8(..3) == 0).collect();
        let note = rng.bool().then(|| format!("é{}", rng.u16(..)));
        Edit::Add(Doc { id: format!("d{id}"), text, shelves, note })
    };
    ids.into_iter().zip(texts).map(add).collect()
}

pub fn generate_deletions(ids: impl IntoIterator<Item = usize>) -> Vec<Edit> {
    ids.into_iter().map(|id| Edit::Delete(format!("d{id}"))).collect()
}

/// The edits of one commit, on the ids below `ids`. An id may be added and deleted in either order,
/// and is added again only once it has been deleted.
pub fn generate_edits(rng: &mut Rng, ids: usize) -> Vec<Edit> {
    let (mut edits, mut added) = (Vec::new(), vec![false; ids]);
    for _ in 0..rng.usize(..5) {
        let (first, count) = (rng.usize(..ids), (ids as f64).powf(rng.f64()) as usize);
        let chosen = (first..ids).chain(0..first).step_by(rng.usize(1..4)).take(count);
        edits.extend(match rng.u8(..16) {
            0 => vec![Edit::Merge],
            1 => vec![Edit::Erase],
            2..7 => generate_deletions(chosen.inspect(|&id| added[id] = false)),
            _ => generate_additions(
                rng,
                chosen.filter(|&id| !std::mem::replace(&mut added[id], true)),
            ),
        });
    }
    edits
}

pub fn stage_edits(writer: &mut IndexWriter, edits: &[Edit]) -> Result<()> {
    writer.erase(false);
    for edit in edits {
        match edit {
            Edit::Add(doc) => {
                let shelves = doc.shelves.iter().map(|&shelf| ("shelf", shelf));
                let fields = shelves.chain(doc.note.as_deref().map(|note| ("note", note)));
                let document = Document::new(&doc.id, &doc.text);
                writer.add(fields.fold(document, |doc, (name, value)| doc.field(name, value)))?;
            }
            Edit::Delete(id) => writer.delete(id),
            Edit::Merge => writer.merge(),
            Edit::Erase => writer.erase(true),
        }
    }
    Ok(())
}

pub fn commit(writer: Result<IndexWriter>, edits: &[Edit]) -> Result<Commit> {
    let mut writer = writer?;
    stage_edits(&mut writer, edits)?;
    writer.commit()
}

/// The live documents in order of arrival.
#[derive(Clone, Debug, Default)]
pub struct Model(pub Vec<Doc>);

impl Model {
    /// Creates an index, and gives it one commit for each list of edits.
    pub fn build(
        builder: &IndexBuilder,
        directory: impl AsRef<Path>,
        history: &[Vec<Edit>],
    ) -> Self {
        for (number, edits) in history.iter().enumerate() {
            let writer =
                if number == 0 { builder.create(&directory) } else { builder.open(&directory) };
            commit(writer, edits).unwrap();
        }
        Self::default().apply(&history.concat())
    }

    pub fn apply(&self, edits: &[Edit]) -> Self {
        let mut docs = self.0.clone();
        for edit in edits {
            match edit {
                Edit::Add(new) => {
                    docs.retain(|doc| doc.id != new.id);
                    docs.push(new.clone());
                }
                Edit::Delete(id) => docs.retain(|doc| doc.id != *id),
                Edit::Merge | Edit::Erase => {}
            }
        }
        Self(docs)
    }

    /// The edits that build the same documents afresh.
    pub fn list_additions(&self) -> Vec<Edit> {
        self.0.iter().cloned().map(Edit::Add).collect()
    }

    /// The index has these documents, and scores a random query as the naive reference does.
    #[track_caller]
    pub fn assert_matches(&self, index: &Index, rng: &mut Rng) {
        let mut ids = Vec::new();
        index.for_each_document(|_, id| ids.push(id.to_owned())).unwrap();
        assert!(ids.iter().eq(self.0.iter().map(|doc| &doc.id)), "the index has {ids:?}");
        for doc in self.0.iter().step_by(self.0.len() / 40 + 1) {
            let stored = index.document(index.doc(&doc.id).unwrap()).unwrap();
            let note = doc.note.clone().map(|note| ("note".to_owned(), vec![note]));
            assert_eq!(stored.text, index.stores_text().then(|| doc.text.clone()));
            assert_eq!(stored.fields, note.as_slice());
        }

        let texts: Vec<_> = self.0.iter().map(|doc| doc.text.clone()).collect();
        for formula in [Formula::Parts("ln", "smooth", "l2"), Formula::random(rng)] {
            let (text, shelf) = (corpus::query(rng), rng.choice(SHELVES).filter(|_| rng.bool()));
            let query = Query::text(&text).weighting(formula.name().parse().unwrap());
            let query = shelf.into_iter().fold(query, |query, shelf| query.filter("shelf", shelf));
            let hits = index.search(&query.top(usize::MAX)).unwrap();
            let mut found: Vec<_> = hits.iter().map(|h| (h.doc(), h.score().into())).collect();
            found.sort_by_key(|&(doc, _): &(_, f64)| doc);

            let scores = self.0.iter().zip(Reference::new(&texts, formula).scores(&text));
            let passes = |doc: &Doc| shelf.is_none_or(|shelf| doc.shelves.contains(&shelf));
            let expected: Vec<_> = scores.filter(|&(doc, s)| s > 0.0 && passes(doc)).collect();
            assert_eq!(found.len(), expected.len(), "{text:?} under {formula:?}");
            for ((found, score), (doc, expected)) in found.into_iter().zip(expected) {
                assert_eq!(index.id(found).unwrap(), doc.id);
                assert!((score - expected).abs() <= 1e-5 * expected, "{score} is not {expected}");
            }
        }
    }
}
