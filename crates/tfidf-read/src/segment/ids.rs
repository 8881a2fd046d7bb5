//! Maps a segment's documents to their ids, and back.

use std::ops::Range;

use tfidf_core::Result;
use tfidf_format::{
    ids::{self, ID_BLOCK, IdDecoder},
    sections::segment::*,
};

use crate::SegmentReader;

impl SegmentReader {
    /// Visits the ids of `docs`, in order.
    pub fn read_ids(&self, docs: Range<u32>, mut visit: impl FnMut(u32, &[u8])) -> Result<()> {
        let (file, mut id) = (self.file(), Vec::with_capacity(64));
        let (offsets, prefix_offsets) =
            (self.packed(ID_OFFSETS)?, self.find_packed(ID_PREFIX_OFFSETS)?);
        for index in docs.start / ID_BLOCK..docs.end.div_ceil(ID_BLOCK) {
            let mut decoder = IdDecoder::new(file.section(IDS).get(offsets.span(index.into())?)?);
            id.clear();
            for doc in index * ID_BLOCK..docs.end.min((index + 1) * ID_BLOCK) {
                let decoded = match &prefix_offsets {
                    Some(offsets) => decoder.read(&mut id, |number| {
                        file.section(ID_PREFIXES).get(offsets.span(number).ok()?).ok()
                    }),
                    None => decoder.read_format_1(&mut id),
                };
                decoded.ok_or_else(|| {
                    file.damaged(format!("the id of document {doc} is malformed"))
                })?;
                if doc >= docs.start {
                    visit(doc, &id);
                }
            }
        }
        Ok(())
    }

    /// The id of a document of the segment.
    pub fn id(&self, doc: u32) -> Result<String> {
        let mut id = Vec::new();
        self.read_ids(doc..doc + 1, |_, bytes| id = bytes.to_vec())?;
        String::from_utf8(id)
            .map_err(|_| self.file().damaged(format!("the id of document {doc} is not UTF-8")))
    }

    /// The documents with this id, deleted or not, ascending.
    pub fn docs_with_id(&self, id: &str) -> Result<Vec<u32>> {
        let order = self.packed(ID_ORDER)?;
        // The hash of a document's id, and whether that id is the requested one.
        let compare_id = |doc: u64| -> Result<(u64, bool)> {
            let doc = doc.min(self.document_count().into()) as u32;
            let mut comparison = (0, false);
            self.read_ids(doc..doc + 1, |_, other| {
                comparison = (ids::key(other, 0), other == id.as_bytes());
            })?;
            Ok(comparison)
        };
        let key = ids::key(id.as_bytes(), 0);
        let mut docs = Vec::new();
        for index in order.partition_point(|doc| Ok(compare_id(doc)?.0 < key))?..order.count() {
            let doc = order.get(index)?;
            match compare_id(doc)? {
                (other_key, _) if other_key != key => break,
                (_, true) => docs.push(doc as u32),
                (_, false) => {}
            }
        }
        Ok(docs)
    }
}
