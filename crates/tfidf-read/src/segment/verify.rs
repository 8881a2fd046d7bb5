//! Checks the invariants of a segment's positions, text layout, doc values and words.

use fst::Streamer;
use tfidf_core::{FieldType, Result, Schema};
use tfidf_format::{
    field_terms,
    sections::segment::{POSITION_OFFSETS, PRIMARY_FIELD_SET},
};

use super::doc_values::report_malformed;
use crate::{DOC_VALUES_BLOCK, PairPostings, PositionCursor, PositionLists, SegmentReader};

impl SegmentReader {
    /// Reads all the sections that serve phrases and fields, and checks them against the postings.
    pub fn verify_fields(&self, schema: &Schema) -> Result<()> {
        let has_positions = self.file().find_section(POSITION_OFFSETS).is_some();
        self.ensure(has_positions == schema.has_positions, || {
            format!("has_positions={has_positions} differs from the schema's")
        })?;
        self.verify_positions()?;
        self.verify_pairs()?;
        self.verify_text_layout(schema)?;
        self.verify_field_counts(schema)?;
        self.verify_doc_values(schema)?;
        self.verify_words()
    }

    fn ensure(&self, condition: bool, describe: impl FnOnce() -> String) -> Result<()> {
        if condition { Ok(()) } else { Err(self.file().damaged(describe())) }
    }

    /// Each posting has ascending positions, no more than its count, and random access finds them.
    fn verify_positions(&self) -> Result<()> {
        let (mut lists, mut buffer) = (PositionLists::default(), Vec::new());
        for ordinal in 0..self.entry().term_count {
            let postings = self.lexicon().postings(ordinal.into())?;
            let Some(mut cursor) = self.positions(&postings)? else { return Ok(()) };
            // Sums of position + 1, which are equal if both decoders give the same positions.
            let (mut sequential_sum, mut random_sum, mut is_valid) = (0u128, 0u128, true);
            cursor.read_all(&mut buffer, |marked| {
                sequential_sum += marked.iter().map(|&p| u128::from(p >> 1) + 1).sum::<u128>();
            })?;
            postings.read(|docs, counts| {
                is_valid &= cursor.read(docs, &mut lists).is_ok();
                for (positions, &count) in
                    is_valid.then(|| lists.iter().zip(counts)).into_iter().flatten()
                {
                    is_valid &= positions.is_sorted() && positions.len() <= count as usize;
                    random_sum += positions.iter().map(|&p| u128::from(p) + 1).sum::<u128>();
                }
            })?;
            self.ensure(is_valid && sequential_sum == random_sum, || {
                format!("the positions of term ordinal={ordinal} disagree with its postings")
            })?;
        }
        Ok(())
    }

    /// Each document in the postings of a pair has its terms at adjacent positions.
    fn verify_pairs(&self) -> Result<()> {
        let (mut docs, mut lists) = (Vec::new(), PositionLists::default());
        let open = |ordinal| PositionCursor::new(&self.lexicon().postings(ordinal)?);
        for first in self.list_pair_terms()? {
            for second in self.list_pair_terms()? {
                let (mut leading, mut following) = (open(first)?, open(second)?);
                let PairPostings::Stored(postings) = self.find_pair(first as u32, second as u32)?
                else {
                    continue;
                };
                let (mut match_count, mut is_valid) = (0, true);
                postings.read(|block, _| {
                    block.clone_into(&mut docs);
                    is_valid &= leading.read(&docs, &mut lists).is_ok()
                        && following.intersect(1, &mut docs, &mut lists).is_ok();
                    match_count += docs.len();
                })?;
                self.ensure(is_valid && match_count == postings.df() as usize, || {
                    format!("the postings of pair=({first}, {second}) disagree with the positions")
                })?;
            }
        }
        Ok(())
    }

    /// Values ascend, their fields exist, and every primary field is in the segment's set.
    fn verify_text_layout(&self, schema: &Schema) -> Result<()> {
        let Some(set) = self.find_packed(PRIMARY_FIELD_SET)? else { return Ok(()) };
        let set: Vec<u64> = set.values()?.collect();
        let field_count = schema.fields_of(FieldType::Text).count();
        let (layout, mut values) = (self.text_layout()?, Vec::new());
        for doc in 0..self.document_count() {
            layout.value_boundaries(doc, &mut values)?;
            let is_valid = values.is_sorted_by_key(|value| value.end)
                && values.iter().all(|value| value.field < Some(field_count))
                && set.contains(&layout.primary_field(doc)?.map_or(0, |field| field as u64 + 1));
            self.ensure(is_valid, || format!("the text values of document {doc} are malformed"))?;
        }
        Ok(())
    }

    /// A field's weighted count never exceeds the term's total count.
    fn verify_field_counts(&self, schema: &Schema) -> Result<()> {
        let (weights, mut totals) = (schema.text_weights(), Vec::new());
        for ordinal in self.entry().term_count.into()..self.lexicon().term_count()? {
            let field_term = self.term(ordinal)?;
            let Some((field, term)) = field_terms::parse_field_count(&field_term) else { continue };
            let describe = || format!("the field counts of term ordinal={ordinal} are too large");
            let found = self.lexicon().find(term)?.zip(weights.get(field));
            let (postings, &weight) = found.ok_or_else(|| self.file().damaged(describe()))?;
            let (mut cursor, mut is_valid) = (postings.cursor(), true);
            self.lexicon().postings(ordinal)?.read(|docs, counts| {
                totals.resize(docs.len(), 0);
                is_valid &= cursor.lookup_frequencies(docs, &mut totals).is_ok();
                let mut pairs = counts.iter().zip(&totals);
                is_valid &=
                    pairs.all(|(count, &total)| count.saturating_mul(weight.into()) <= total);
            })?;
            self.ensure(is_valid, describe)?;
        }
        Ok(())
    }

    /// Values ascend, ordinals are within their block's bounds, and keywords match their postings.
    fn verify_doc_values(&self, schema: &Schema) -> Result<()> {
        let keywords = self.derive_keywords()?;
        for (field, _) in schema.value_fields() {
            let values = self.doc_values(field)?;
            let (mut previous, mut is_valid) = (None, true);
            for ordinal in 0..values.value_count() {
                let value = Some(values.value(ordinal)?);
                is_valid &= previous < value;
                previous = value;
            }
            let mut bounds = vec![[u32::MAX, 0]; values.block_bounds().len()];
            for doc in 0..self.document_count() {
                let [min, max] = &mut bounds[doc as usize / DOC_VALUES_BLOCK];
                is_valid &= values.doc_ordinals(doc).is_sorted_by(|left, right| left < right);
                for ordinal in values.doc_ordinals(doc) {
                    (*min, *max) = (ordinal.min(*min), ordinal.max(*max));
                }
            }
            if field.field_type == FieldType::Keyword && self.file().version() > 1 {
                let stored = self.read_stored_ordinals(field)?;
                is_valid &= stored == keywords.get(&field.index).map_or(&[][..], Vec::as_slice);
            }
            if !is_valid || bounds != values.block_bounds() {
                return Err(report_malformed(self, field));
            }
        }
        Ok(())
    }

    /// Every word is UTF-8 and maps to a term of the text.
    fn verify_words(&self) -> Result<()> {
        let Some(words) = self.words()? else { return Ok(()) };
        let mut words = words.stream();
        while let Some((word, ordinal)) = words.next() {
            self.ensure(
                str::from_utf8(word).is_ok() && ordinal < self.entry().term_count.into(),
                || format!("the word of term ordinal={ordinal} is malformed"),
            )?;
        }
        Ok(())
    }
}
